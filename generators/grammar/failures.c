/* Injected failures. */
#include "generators/engine/state.h"

/* No other step uses this connection, so the failures of a case occur one after the other. */
constexpr unsigned FAILURE_CONNECTION = 99;
constexpr unsigned FAILURE_PERCENT = 50;

/* A kind's weight is its number of occurrences. */
static const FaultKind KINDS[] = {FAULT_RECOVER,        FAULT_RECOVER,        FAULT_RECOVER,      FAULT_KILL_ALL,
                                  FAULT_KILL_ALL,       FAULT_KILL_ALL,       FAULT_KILL_ALL,     FAULT_KILL_META,
                                  FAULT_KILL_META,      FAULT_KILL_COMPUTE,   FAULT_KILL_COMPUTE, FAULT_KILL_COMPUTE,
                                  FAULT_KILL_FRONTEND,  FAULT_KILL_COMPACTOR, FAULT_PAUSE_ALL,    FAULT_PAUSE_META,
                                  FAULT_PAUSE_FRONTEND, FAULT_PAUSE_COMPUTE,  FAULT_ADD_COMPUTE,  FAULT_ADD_COMPUTE,
                                  FAULT_REMOVE_COMPUTE};

/* The offset is within the usual duration of the phase. */
static const unsigned OFFSET_STEP_MS[PHASE_COUNT] = {
    [PHASE_ANY] = 100, [PHASE_CREATE] = 60, [PHASE_BACKFILL] = 80, [PHASE_REFRESH] = 10, [PHASE_DROP] = 3};

bool gen_failure(Gen *g, FaultPhase phase)
{
    if (!gen_is_enabled(g, F_FAILURES) || !gen_flip_coin(g, FAILURE_PERCENT))
        return false;
    Step step = {.sql = FAULT_SQL, .role = STEP_LIFECYCLE, .connection = FAILURE_CONNECTION, .concurrent = true};
    step.fault = (Fault){.kind = KINDS[gen_pick_index(g, COUNT(KINDS))], .phase = phase};
    step.fault.offset_ms = OFFSET_STEP_MS[phase] * gen_pick_index(g, 16);
    vec_push(g->arena, &g->result.script.steps, step);
    return true;
}
