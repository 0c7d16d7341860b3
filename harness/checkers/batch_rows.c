/* Checks that a streaming materialized view has the same rows as its query run as a batch. */
#include "harness/checkers/views.h"

static void check_views(CheckContext *ctx, const Statement *next)
{
    Views views = views_need_check(ctx, next) ? views_begin_check(ctx, false, !next) : (Views){};
    vec_each (view, &views) {
        (*view)->trusts_rows = (*view)->object->has_verified_rows;
        if (view_await_backfill(ctx, *view, !next))
            view_compare_with_query(ctx, *view);
    }
}

const Checker BATCH_ROWS_CHECKER = {.name = "batch-rows",
                                    .group = CHECKS_ROWS,
                                    .needs_rows = true,
                                    .state_size = sizeof(ViewTracker),
                                    .between_steps = check_views,
                                    .after_create = views_track};
