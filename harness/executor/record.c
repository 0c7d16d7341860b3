#include "harness/executor/record.h"

void record_execution(Recorder *recorder, const Script *script, const Execution *run)
{
    if (!recorder || !run->database)
        return;
    g_autofree RecordedStep *steps = g_new(RecordedStep, script->records.len);
    for (size_t i = 0; i < script->records.len; i++) {
        const Observation *step = &run->steps[i];
        steps[i] = (RecordedStep){step->response, step->explained, step->has_flags, step->flags, step->crash};
    }
    recorder_add(recorder, &(RecordedScript){*script, run->database, steps});
}
