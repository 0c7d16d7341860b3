/* The functions of sessions.h that take a Script. They are separate so that the fuzz targets do not need GLib. */
#include "harness/script/script.h"
#include "harness/script/sessions.h"

void sessions_open(Sessions *s, Arena *a, const Script *script, OracleConfig config)
{
    *s = sessions_create(a, config);
    if (script_has_other_database(script))
        (void)sessions_get(s, 0, true);
}

Prediction *predict_script(Arena *a, const Script *script, OracleConfig config, StandaloneMode mode)
{
    Sessions sessions;
    sessions_open(&sessions, a, script, config);
    Prediction *predictions = arena_array(a, Prediction, script->records.len);
    for (size_t i = 0; i < script->records.len; i++) {
        const Step *step = &script->records.items[i].step;
        if (script->records.items[i].part != PART_SCAFFOLD)
            predictions[i] =
                sessions_predict(&sessions, a, step, mode == KEEP_STANDALONE || step->role != STEP_STANDALONE);
    }
    sessions_close(&sessions);
    return predictions;
}
