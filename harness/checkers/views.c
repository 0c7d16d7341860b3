#include "harness/checkers/views.h"

#include "harness/checkers/rows.h"

#include <math.h>

constexpr uint64_t MAX_AWAITED_INTERVAL = 2; /* seconds; wait for a refresh up to this interval */
constexpr double POLL_SECONDS = 0.25;
constexpr double THROTTLED_SECONDS = 5;
constexpr unsigned MAX_READ_ATTEMPTS = 3;

static const char READY_QUERY_NAME[] = "the view status query";
static const char READ_QUERY_NAME[] = "reading a view";
static const char LOST_VIEW_REASON[] = "the view was dropped or renamed indirectly";

void views_track(CheckContext *ctx, const Object *job)
{
    ViewTracker *tracker = ctx->state;
    const StatementInfo *s = &job->info;
    if (s->object != OBJECT_MVIEW || !is_role_tracked(job->step.role)
        || ctx->run->steps[job->record].prediction.outcome == OUTCOME_REJECT)
        return;
    View *view = arena_new(ctx->arena, View, .object = job);
    /* Changes propagate to another database asynchronously. */
    if (s->is_deterministic && s->query_end > s->query_start && !script_has_other_database(ctx->script))
        view->query =
            arena_strndup(ctx->arena, ctx->run->steps[job->record].sql + s->query_start, s->query_end - s->query_start);
    tracker->has_new_view |= view->query && ctx->case_state->write_count;
    vec_push(ctx->arena, &tracker->views, view);
}

bool views_need_check(const CheckContext *ctx, const Statement *next)
{
    const ViewTracker *tracker = ctx->state;
    bool changed = tracker->has_new_view || tracker->checked_write_count != ctx->case_state->write_count;
    return !next || (changed && !statement_starts_with(next, "insert update delete flush"));
}

Views views_begin_check(CheckContext *ctx, bool refresh_views, bool at_end)
{
    ViewTracker *tracker = ctx->state;
    CaseState *state = ctx->case_state;
    tracker->has_new_view = false;
    tracker->checked_write_count = state->write_count;
    Views views = {};
    vec_each (view, &tracker->views) {
        const Object *o = (*view)->object;
        /* After the last step, even a view without a deterministic result must finish its backfill and refresh. */
        if ((o->info.refresh_seconds > 0) != refresh_views || o->dropped || o->has_wrong_rows
            || !((*view)->query || at_end) || (!state->write_count && ctx->options->quick && !refresh_views))
            continue;
        if (o->step.other_database)
            check_skip(ctx, "the view is in the second database");
        else if (!o->id || !o->info.schema)
            check_skip(ctx, "the view was not found in the catalog");
        else if (case_get_connection(state, &o->step)->in_transaction)
            check_skip(ctx, "the view's connection is in a transaction");
        else
            vec_push(ctx->arena, &views, *view);
    }
    if (views.len && !state->flushed)
        state->flushed = check_query(ctx, nullptr, QUERY_READ, "FLUSH", "FLUSH").kind == RESPONSE_OK;
    return state->flushed ? views : (Views){};
}

/* The query returns `t` once `view` is created and, unless `epoch` is null, has committed `epoch`. */
static const char *format_ready_query(const CheckContext *ctx, const Object *view, const char *epoch)
{
    Arena *a = ctx->arena;
    /* rw_materialized_views has `status` since 2.8. */
    bool has_status = ctx->target->release >= RELEASE_2_8;
    const char *condition = has_status ? "v.status = 'Created'" : "j.status = 'CREATED'";
    const char *join =
        has_status ? "" : arena_printf(a, " JOIN rw_streaming_jobs j ON j.%s = v.id", get_job_id_column(ctx->target));
    if (epoch) {
        condition = arena_printf(a, "%s AND committed_epoch >= %s", condition, epoch);
        join = arena_printf(a, "%s LEFT JOIN rw_hummock_snapshot ON table_id = v.id", join);
    }
    return arena_printf(a,
                        "SELECT %s FROM rw_materialized_views v JOIN rw_schemas s ON s.id = v.schema_id%s "
                        "WHERE v.name = %s AND s.name = %s",
                        condition, join, sql_quote_string(a, view->info.name), sql_quote_string(a, view->info.schema));
}

static const char *format_view_name(Arena *a, const View *view)
{
    return sql_quote_name(a, view->object->info.schema, view->object->info.name);
}

bool view_has_short_interval(const View *view)
{
    return view->object->info.refresh_seconds && view->object->info.refresh_seconds <= MAX_AWAITED_INTERVAL;
}

void view_add_wait_records(CheckContext *ctx, const View *view, Failure *failure)
{
    Arena *a = ctx->arena;
    const CaseState *state = ctx->case_state;
    const Step *step = &view->object->step;
    bool awaits_refresh = view_has_short_interval(view);
    Statement last = statement_parse(a, state->steps[state->step_index].sql);
    if (state->write_count && !statement_starts_with(&last, "flush"))
        failure_add_assertion(a, failure, step, "FLUSH", (Expect){.kind = EXPECT_OK});
    if (awaits_refresh)
        failure_add_assertion(a, failure, step, TABLES_EPOCH_SQL, (Expect){.kind = EXPECT_VALUE, .variable = "epoch"});
    if (view->object->info.object == OBJECT_MVIEW
        && (awaits_refresh || failure->kind == FAILURE_HANG || ctx->case_state->uses_background_ddl))
        failure_add_assertion(a, failure, step,
                              format_ready_query(ctx, view->object, awaits_refresh ? "${epoch}" : nullptr),
                              expect_one_row(a, "t", failure->kind == FAILURE_HANG ? 80 : 240));
}

bool view_await_epoch(CheckContext *ctx, const View *view, const char *epoch, bool wait)
{
    Arena *a = ctx->arena;
    Statement waiting = statement_parse(a, arena_printf(a, "WAIT MATERIALIZED VIEW %s", format_view_name(a, view)));
    bool throttled = isfinite(case_get_rate_limit(ctx->case_state, &view->object->step, &waiting, &(Objects){}));
    double deadline = target_get_time(ctx->target) + (!wait ? 0 : throttled ? THROTTLED_SECONDS : ctx->timeout_seconds);
    Step catalog = {.connection = CATALOG_CONNECTION, .other_database = view->object->step.other_database};
    for (const char *sql = format_ready_query(ctx, view->object, epoch);; fiber_sleep(POLL_SECONDS)) {
        Response response = check_query(ctx, &catalog, QUERY_READ, nullptr, sql);
        bool is_missing = response.kind == RESPONSE_OK && !response.cells.len;
        if (is_missing && ctx->case_state->may_have_lost_objects)
            check_skip(ctx, LOST_VIEW_REASON);
        else if (response_is_completed(&response))
            check_count_query(ctx, READY_QUERY_NAME,
                              is_missing ? "the catalog has no row for the view" : response.message);
        if (!response.cells.len)
            return false;
        if (g_str_equal(response_get_text(&response, 0, 0), "t"))
            return true;
        if (target_get_time(ctx->target) >= deadline)
            break;
    }
    if (!wait || throttled)
        return !check_skip(ctx, "the view's backfill or refresh is still running");
    Failure failure = describe_job(ctx->case_state, view->object, FAILURE_HANG, epoch ? FIELD_REFRESH : FIELD_BACKFILL);
    failure.observed = epoch ? "the view is not refreshed" : "the view's backfill does not finish";
    view_add_wait_records(ctx, view, &failure);
    ctx->case_state->stopped = true;
    return check_fail(ctx, failure);
}

bool view_await_backfill(CheckContext *ctx, const View *view, bool at_end)
{
    return !ctx->case_state->stopped
           && (!ctx->case_state->uses_background_ddl || view_await_epoch(ctx, view, nullptr, at_end));
}

/* True if a statement of the case can explain it, and the catalog has no view with the tracked name and ID. Without an
 * ID, the statement suffices. */
static bool is_view_lost(CheckContext *ctx, const Object *view)
{
    if (!ctx->case_state->may_have_lost_objects)
        return false;
    if (!view->id || !view->info.schema || view->info.object != OBJECT_MVIEW || view->step.other_database)
        return true;
    Arena *a = ctx->arena;
    const char *sql = arena_printf(a,
                                   "SELECT v.id FROM rw_materialized_views v JOIN rw_schemas s ON s.id = v.schema_id "
                                   "WHERE v.name = %s AND s.name = %s",
                                   sql_quote_string(a, view->info.name), sql_quote_string(a, view->info.schema));
    Response ids = check_query(ctx, nullptr, QUERY_READ, "the view lookup query", sql);
    return ids.kind == RESPONSE_OK && !g_str_equal(response_get_text(&ids, 0, 0), view->id);
}

static void report_internal_error(CheckContext *ctx, View *view, const char *sql, const char *message)
{
    Failure failure = describe_job(ctx->case_state, view->object, FAILURE_INTERNAL, FIELD_OUTCOME);
    failure.expected = SUCCESS_TEXT;
    failure.observed = message;
    failure.position.after_steps = true;
    view_add_wait_records(ctx, view, &failure);
    failure_add_assertion(ctx->arena, &failure, &view->object->step, sql, (Expect){.kind = EXPECT_OK});
    view->query = nullptr;
    check_fail(ctx, failure);
}

Response view_read_rows(CheckContext *ctx, View *view)
{
    const char *sql = arena_printf(ctx->arena, "SELECT * FROM %s", format_view_name(ctx->arena, view));
    Response response = check_query(ctx, &view->object->step, QUERY_READ, nullptr, sql);
    if (response.kind == RESPONSE_ERROR && is_view_lost(ctx, view->object))
        check_skip(ctx, LOST_VIEW_REASON);
    else if (is_internal_error(&response))
        report_internal_error(ctx, view, sql, response.message);
    else if (response_is_completed(&response))
        check_count_query(ctx, READ_QUERY_NAME, response.message);
    return response;
}

/* Returns why a query that is valid in a stream can fail as a batch with `response`, or null. A stream yields NULL for
 * a failing expression, where a batch query fails. */
static const char *explain_batch_error(const Response *response)
{
    static const char *const UNSUPPORTED[] = {
        "Not supported: ", "Feature is not yet implemented: ", "can only be converted to stream"};
    if (is_data_error(response))
        return "the batch query fails on its data";
    for (size_t i = 0; i < COUNT(UNSUPPORTED); i++)
        if (strstr(response->message, UNSUPPORTED[i]))
            return "the batch engine does not support the query";
    return nullptr;
}

static Response run_batch_query(CheckContext *ctx, const View *view)
{
    Response response = check_query(ctx, &view->object->step, QUERY_READ, nullptr, view->query);
    const char *reason = response.kind == RESPONSE_ERROR ? explain_batch_error(&response) : nullptr;
    if (reason)
        check_skip(ctx, reason);
    else if (response_is_completed(&response))
        check_count_query(ctx, "a view's batch query", response.message);
    return response;
}

bool view_are_rows_equal(CheckContext *ctx, View *view, const Response *left, const Response *right)
{
    bool equal = rows_are_equal(left, right, &view->column_types);
    if (equal || view->column_types.len || !rows_have_struct(right))
        return equal;
    /* RisingWave parses an unqualified `position` as the start of the function. */
    const char *sql = arena_printf(
        ctx->arena, "SELECT data_type FROM rw_columns c WHERE relation_id = %s AND NOT is_hidden ORDER BY c.position",
        view->object->id);
    view->column_types = check_query(ctx, nullptr, QUERY_READ, "the column types query", sql).cells;
    return rows_are_equal(left, right, &view->column_types);
}

Failure view_describe_rows(CheckContext *ctx, View *view, const Response *expected, const Response *observed)
{
    Arena *a = ctx->arena;
    RowDifference difference = rows_format_difference(a, format_view_name(a, view), expected, observed);
    Failure failure = describe_job(ctx->case_state, view->object, FAILURE_ROWS, FIELD_ROWS);
    failure.expected = strlist_join(a, &difference.expected, "\n");
    failure.observed = strlist_join(a, &difference.observed, "\n");
    view_add_wait_records(ctx, view, &failure);
    Expect rows = {.kind = EXPECT_ROWS, .types = "T", .rows = difference.expected, .sorted = true};
    Record *assertion = failure_add_assertion(a, &failure, &view->object->step, difference.sql, rows);
    assertion->delay = view->has_baseline ? 3 : view_has_short_interval(view) ? 0.5 : 0;
    view->query = nullptr;
    return failure;
}

/* The view equals the reference, so its query is wrong as a batch. */
static Failure describe_wrong_batch(CheckContext *ctx, View *view, const Response *view_rows,
                                    const Response *batch_rows)
{
    Arena *a = ctx->arena;
    const char *relation = arena_printf(a, "(%s) AS q", view->query);
    Failure failure = view_describe_rows(ctx, view, view_rows, batch_rows);
    RowDifference difference = rows_format_difference(a, relation, view_rows, batch_rows);
    vec_last(&failure.reproducer.assertions).step.sql = difference.sql;
    failure.expected_behavior = "The rows of the view and of PostgreSQL, from the same query as a batch:";
    return failure;
}

/* The frontend sees a commit slightly later than meta, so a difference is reported only if it persists while the
 * query's result is stable. */
bool view_compare_with_query(CheckContext *ctx, View *view)
{
    if (!view->query || view->object->is_query_stale)
        return check_skip(ctx, "the view has no comparable query");
    Response first = {}, expected = {}, observed = {};
    for (unsigned attempt = 0; attempt < MAX_READ_ATTEMPTS; attempt++) {
        if (attempt)
            fiber_sleep(ctx->target->live ? POLL_SECONDS * attempt : 0);
        /* The view is read first: if a CASCADE has dropped it, the relations of its query are gone too. */
        if ((observed = view_read_rows(ctx, view)).kind != RESPONSE_OK
            || (expected = run_batch_query(ctx, view)).kind != RESPONSE_OK)
            return true;
        ctx->run->counters.rows_checked += !attempt;
        first = attempt ? first : expected;
        if (view_are_rows_equal(ctx, view, &expected, &observed))
            return check_pass(ctx);
        if (attempt && !view_are_rows_equal(ctx, view, &expected, &first))
            return check_skip(ctx, "the query's result is not stable");
    }
    return check_fail(ctx, view->trusts_rows ? describe_wrong_batch(ctx, view, &observed, &expected)
                                             : view_describe_rows(ctx, view, &expected, &observed));
}
