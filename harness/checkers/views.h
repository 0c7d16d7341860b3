/* Tracks, awaits and reads materialized views, for the checkers that compare rows. */
#pragma once

#include "harness/executor/checker.h"

/* After a FLUSH, every write is in this epoch or an earlier one. */
#define TABLES_EPOCH_SQL \
    "SELECT coalesce(max(committed_epoch), 0) FROM rw_hummock_snapshot JOIN rw_tables ON id = table_id"

typedef struct View {
    const Object *object;
    const char *query; /* the query whose result the view must equal, or null */
    bool trusts_rows;  /* if the view and `query` differ, the batch query is wrong */
    bool has_baseline;
    Strings column_types; /* SQL type names, read only for a view with a struct column */
    Response baseline;    /* the last read of a view that must not refresh during the case */
} View;

typedef Vec(View *) Views;

/* The private state of a checker of views. */
typedef struct ViewTracker {
    Views views;
    size_t checked_write_count; /* CaseState.write_count at the last check */
    bool has_new_view;          /* a comparable view was created over existing rows since then */
} ViewTracker;

void views_track(CheckContext *ctx, const Object *job);
/* True if `next` is null, or if it ends a sequence of writes and rows or views changed since the last check. */
[[nodiscard]] bool views_need_check(const CheckContext *ctx, const Statement *next);
/* Flushes the writes, and returns the readable refresh views or the readable other views. */
[[nodiscard]] Views views_begin_check(CheckContext *ctx, bool refresh_views, bool at_end);

/* True if the refresh interval is short enough to wait for a refresh. */
[[nodiscard]] bool view_has_short_interval(const View *view);
/* True if `view` has finished its backfill. Waits only if `at_end`, so that later steps run during the backfill. */
[[nodiscard]] bool view_await_backfill(CheckContext *ctx, const View *view, bool at_end);
/* True if `view` is created and has committed `epoch`, which may be null. If `wait`, a timeout is a hang. */
[[nodiscard]] bool view_await_epoch(CheckContext *ctx, const View *view, const char *epoch, bool wait);
/* Selects all rows of `view`. An error is reported as a failure, a skip or a failed query, so the caller only returns.
 */
[[nodiscard]] Response view_read_rows(CheckContext *ctx, View *view);
[[nodiscard]] bool view_are_rows_equal(CheckContext *ctx, View *view, const Response *left, const Response *right);
/* Adds the records that make a reproducer wait for the state in which `view` was read. */
void view_add_wait_records(CheckContext *ctx, const View *view, Failure *failure);
/* Describes wrong rows, and excludes `view` from further comparisons. */
[[nodiscard]] Failure view_describe_rows(CheckContext *ctx, View *view, const Response *expected,
                                         const Response *observed);
bool view_compare_with_query(CheckContext *ctx, View *view);
