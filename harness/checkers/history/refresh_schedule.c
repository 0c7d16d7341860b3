/* Checks that no refresh in a workload starts before its interval has passed. The `final-rows` checker waits for the
 * last refresh, and so detects a missing one.
 *
 * A refresh brings a view up to the epoch that its database had committed when the refresh started. If a view commits
 * a later epoch than its database had in an earlier sample, a refresh has therefore started since that sample. */
#include "harness/checkers/history/history.h"

#include <inttypes.h>

/* An epoch is a time in milliseconds, shifted by this many bits. */
constexpr unsigned EPOCH_TIME_SHIFT = 16;

/* Returns the longest time that can separate the view's state in `earlier` from the end of its refresh in `later`. */
static uint64_t get_elapsed_ms(const EpochSample *earlier, const EpochSample *later)
{
    return (later->database >> EPOCH_TIME_SHIFT) - (earlier->job >> EPOCH_TIME_SHIFT);
}

static void report_early_refresh(CheckContext *ctx, const Object *view, uint64_t elapsed_ms)
{
    Failure failure = describe_job(ctx->case_state, view, FAILURE_ROWS, FIELD_OPERATION);
    failure.operation = "early-refresh";
    failure.expected_behavior = "The time between two refreshes:";
    failure.expected = arena_printf(ctx->arena, "at least %" PRIu64 " s", view->info.refresh_seconds);
    failure.observed = arena_printf(ctx->arena, "at most %" PRIu64 " ms", elapsed_ms);
    check_fail(ctx, failure);
}

static void check_view(CheckContext *ctx, const Object *view, const JobStatus *status)
{
    const EpochSample *samples = status->epochs.items;
    for (size_t later = 1, last_refresh = 0; later < status->epochs.len; later++) {
        if (samples[later].job <= samples[last_refresh].database)
            continue;
        size_t earlier = later - 1;
        while (samples[later].job <= samples[earlier].database)
            earlier--;
        last_refresh = later;
        uint64_t elapsed_ms = get_elapsed_ms(&samples[earlier], &samples[later]);
        if (elapsed_ms / 1000 < view->info.refresh_seconds) {
            report_early_refresh(ctx, view, elapsed_ms);
            return;
        }
        ctx->run->counters.refreshes_checked += check_pass(ctx);
    }
}

static void check_views(CheckContext *ctx)
{
    History *h = history_get(ctx);
    if (!h)
        return;
    job_monitor_stop(&h->monitor);
    const Objects objects = ctx->case_state->objects;
    vec_each (object, &objects) {
        size_t namesake_count = 0;
        vec_each (other, &objects)
            namesake_count += g_str_equal((*other)->info.name, (*object)->info.name);
        if ((*object)->info.refresh_seconds && namesake_count == 1 && !ctx->case_state->has_swap)
            check_view(ctx, *object, job_monitor_get(&h->monitor, *object));
    }
}

const Checker REFRESH_SCHEDULE_CHECKER = {
    .name = "refresh-schedule", .group = CHECKS_ROWS, .needs_rows = true, .finish = check_views};
