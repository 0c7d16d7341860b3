/* A recording as a target: it replays the server's responses to the recorded scripts. */
#include "harness/target/offline.h"
#include "harness/target/probe.h"
#include "harness/target/recording.h"

typedef struct RecordedTarget {
    Target target;
    Map by_hash; /* maps a script hash to its recorded case */
} RecordedTarget;

typedef struct RecordedEnvironment {
    CaseEnvironment base;
    const RecordedScript *recorded;
    const RecordedStep *last; /* the most recently requested step */
} RecordedEnvironment;

static const char *format_script_key(Arena *a, const Script *script)
{
    return arena_printf(a, "%" G_GINT64_MODIFIER "x", script_hash(script));
}

static CaseEnvironment *open_environment(Target *t, const Script *script)
{
    g_auto(Arena) a = {};
    const RecordedScript *recorded = map_get(&((RecordedTarget *)t)->by_hash, format_script_key(&a, script));
    if (!recorded)
        return nullptr;
    RecordedEnvironment *env = g_new(RecordedEnvironment, 1);
    *env = (RecordedEnvironment){{t, .database = recorded->database, t->kafka}, recorded, recorded->steps};
    return &env->base;
}

static Response execute_request(CaseEnvironment *base, Arena *a, const Request *request)
{
    RecordedEnvironment *env = (RecordedEnvironment *)base;
    if (request->purpose == PURPOSE_INSPECT || request->record_index >= env->recorded->script.records.len)
        return (Response){};
    const RecordedStep *step = env->last = &env->recorded->steps[request->record_index];
    if (request->purpose == PURPOSE_STEP || request->purpose == PURPOSE_EXPLAIN)
        return request->purpose == PURPOSE_STEP ? step->response : step->explained;
    Response response = {.kind = RESPONSE_OK};
    if (request->purpose == PURPOSE_FLAGS && step->has_flags)
        offline_add_job(a, &response, nullptr, nullptr, step->flags);
    return response;
}

static CrashInfo diagnose_crash(CaseEnvironment *env, Arena *, const Response *)
{
    return ((RecordedEnvironment *)env)->last->crash;
}

static CrashInfo close_environment(CaseEnvironment *env, Arena *)
{
    g_free(env);
    return (CrashInfo){};
}

static const TargetOps RECORDED_OPS = {open_environment, execute_request, diagnose_crash, close_environment, nullptr};

Target *recorded_open(const char *path, GError **error)
{
    RecordedTarget *r = g_new0(RecordedTarget, 1);
    g_autoptr(Target) t = &r->target;
    Arena *a = &t->arena;
    t->ops = &RECORDED_OPS;
    Recording recording;
    if (!recording_load(a, path, &recording, error))
        return nullptr;
    t->name = arena_printf(a, "recording %s", path);
    t->version = recording.version;
    t->release = recording.release;
    t->inverted_behaviors = recording.inverted_behaviors;
    t->notes = probe_format_notes(a, t->release, &(ProbeResult){.inverted_behaviors = t->inverted_behaviors});
    t->debug_assertions = recording.debug_assertions;
    t->license = recording.license;
    t->kafka = recording.kafka;
    t->disposable = t->recorded = true;
    vec_each (recorded, &recording.scripts) {
        vec_push(a, &t->scripts, recorded->script);
        map_put(a, &r->by_hash, format_script_key(a, &recorded->script), recorded);
    }
    return g_steal_pointer(&t);
}
