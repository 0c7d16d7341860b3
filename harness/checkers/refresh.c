/* Checks that a refresh view equals its query after a refresh, and that a refresh is neither early nor missing. */
#include "harness/checkers/views.h"

constexpr uint64_t MIN_LONG_INTERVAL = 3600; /* seconds; from this interval, no refresh may occur in a case */

static void check_unchanged(CheckContext *ctx, View *view, bool at_end)
{
    bool has_later_writes = ctx->case_state->write_count > view->object->prior_write_count;
    if (at_end && view->has_baseline && has_later_writes && ctx->target->live)
        fiber_sleep(ctx->options->quick ? 1 : 3);
    Response rows = view_read_rows(ctx, view);
    if (rows.kind != RESPONSE_OK)
        return;
    if (view->has_baseline && view_are_rows_equal(ctx, view, &view->baseline, &rows)) {
        check_pass(ctx);
    } else if (view->has_baseline) {
        Failure failure = view_describe_rows(ctx, view, &view->baseline, &rows);
        failure.field = FIELD_OPERATION;
        failure.operation = "early-refresh";
        failure.expected_behavior = "The rows from before the writes, as no refresh is due:";
        check_fail(ctx, failure);
    }
    view->baseline = rows;
    view->has_baseline = true;
}

static void check_view(CheckContext *ctx, View *view, const char *epoch, bool at_end)
{
    bool awaited = view_has_short_interval(view), is_comparable = view->query && !view->object->is_query_stale;
    if ((awaited && !epoch) || !view_await_backfill(ctx, view, at_end))
        return;
    if (awaited && (!(at_end || is_comparable) || !view_await_epoch(ctx, view, epoch, true)))
        return;
    if (awaited || ctx->case_state->write_count == view->object->prior_write_count)
        view_compare_with_query(ctx, view);
    if (view->query && view->object->info.refresh_seconds >= MIN_LONG_INTERVAL)
        check_unchanged(ctx, view, at_end);
}

static void check_views(CheckContext *ctx, bool at_end)
{
    Views views = views_begin_check(ctx, true, at_end);
    bool awaited = false;
    vec_each (view, &views)
        awaited |= view_has_short_interval(*view);
    Response epoch =
        awaited ? check_query(ctx, nullptr, QUERY_READ, "the committed epoch query", TABLES_EPOCH_SQL) : (Response){};
    vec_each (view, &views)
        check_view(ctx, *view, response_get_cell(&epoch, 0, 0), at_end);
}

/* Reads the baseline rows of a view with a long interval before any further write. */
static void track_view(CheckContext *ctx, const Object *job)
{
    views_track(ctx, job);
    const Views *views = &((ViewTracker *)ctx->state)->views;
    if (views->len && vec_last(views)->object == job && vec_last(views)->query
        && job->info.refresh_seconds >= MIN_LONG_INTERVAL)
        check_views(ctx, false);
}

static void check_after_writes(CheckContext *ctx, const Statement *next)
{
    if (views_need_check(ctx, next))
        check_views(ctx, !next);
}

const Checker REFRESH_CHECKER = {.name = "refresh",
                                 .group = CHECKS_ROWS,
                                 .needs_rows = true,
                                 .state_size = sizeof(ViewTracker),
                                 .between_steps = check_after_writes,
                                 .after_create = track_view};
