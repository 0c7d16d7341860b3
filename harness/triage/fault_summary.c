#include "harness/triage/fault_summary.h"

#include "common/strutil.h"

#include <inttypes.h>

void fault_summary_add_json(json_t *root, const ExecutionCounters *counters)
{
    g_auto(Arena) a = {};
    json_object_set_new(root, "faults_injected", json_integer((json_int_t)counters->faults_injected));
    for (FaultPhase phase = PHASE_ANY + 1; phase < PHASE_COUNT; phase++)
        json_object_set_new(root, arena_printf(&a, "faults_in_%s", fault_get_phase_name(phase)),
                            json_integer((json_int_t)counters->faults_in_phase[phase]));
    json_object_update_new(root, json_pack("{sI sI sI}", "upgrades", (json_int_t)counters->upgrades, "jobs_upgraded",
                                           (json_int_t)counters->jobs_upgraded, "backfills_upgraded",
                                           (json_int_t)counters->backfills_upgraded));
}

static const char *format_count(Arena *a, uint64_t count, const char *noun)
{
    return arena_printf(a, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

void fault_summary_print(const ExecutionCounters *counters, FILE *stream)
{
    g_auto(Arena) a = {};
    Strings phases = {};
    for (FaultPhase phase = PHASE_ANY + 1; phase < PHASE_COUNT; phase++)
        vec_push(
            &a, &phases,
            arena_printf(&a, "%" PRIu64 " in a %s", counters->faults_in_phase[phase], fault_get_phase_name(phase)));
    if (counters->faults_injected)
        (void)fprintf(stream, "Injected %s: %s.\n", format_count(&a, counters->faults_injected, "failure"),
                      strlist_join(&a, &phases, ", "));
    if (counters->upgrades)
        (void)fprintf(stream, "Carried %s over %s, %" PRIu64 " of them in mid-backfill.\n",
                      format_count(&a, counters->jobs_upgraded, "job"), format_count(&a, counters->upgrades, "upgrade"),
                      counters->backfills_upgraded);
}
