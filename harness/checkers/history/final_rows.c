/* Checks that after a workload each table holds the acknowledged writes, and each view the right rows for them. */
#include "harness/checkers/history/history.h"
#include "harness/checkers/rows.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

constexpr double POLL_SECONDS = 0.25;
/* The frontend sees a commit slightly later than meta does. */
constexpr double COMMIT_LAG_SECONDS = 1;
/* A reproducer asserts only the row count of a larger result, if that differs. */
constexpr size_t MAX_ASSERTED_ROWS = 40;
constexpr uint64_t MAX_AWAITED_INTERVAL = 10; /* seconds */

static Response read_rows(CheckContext *ctx, const HistoryRelation *relation)
{
    Step step = {.connection = CATALOG_CONNECTION, .other_database = relation->job->step.other_database};
    const char *sql = arena_printf(ctx->arena, "SELECT * FROM %s", relation->name);
    Response rows = check_query(ctx, &step, QUERY_READ, nullptr, sql);
    /* The frontend's catalog also lags behind the end of a backfill. */
    if (rows.kind == RESPONSE_ERROR && history_flush(ctx)) {
        fiber_sleep(COMMIT_LAG_SECONDS);
        rows = check_query(ctx, &step, QUERY_READ, nullptr, sql);
    }
    if (response_is_completed(&rows))
        check_count_query(ctx, relation->job->info.object == OBJECT_TABLE ? "reading a table" : "reading a view",
                          rows.message);
    return rows;
}

/* A backfill discards watermarks, so a window must close only if event time has advanced since the backfill ended. */
static bool must_close_windows(History *h, const HistoryRelation *view)
{
    const Write *last = nullptr;
    vec_each (w, &h->writes)
        last = w->is_applied && w->relation->self & view->bases && w->first_id <= w->last_id ? w : last;
    double created_at = job_monitor_get(&h->monitor, view->job)->created_at;
    return last
           && (last->relation->job->info.object == OBJECT_SOURCE || last->observation->timing.sent_at > created_at);
}

static const char *hash_rows(Arena *a, const Response *rows)
{
    uint64_t sum = 0;
    for (size_t row = 0; row < response_count_rows(rows); row++) {
        uint64_t hash = 0;
        for (size_t column = 0; column < rows->column_count; column++) {
            const char *cell = response_get_text(rows, row, column);
            hash = XXH3_64bits_withSeed(cell, strlen(cell), hash);
        }
        sum += hash;
    }
    return arena_printf(a, "%" PRIx64, sum);
}

/* If another run can lose other writes or close other windows, only `replay` can judge it. */
static void add_assertions(History *h, const HistoryRelation *relation, const Response *expected,
                           const Response *observed, Failure *failure)
{
    CheckContext *ctx = h->context;
    Arena *a = ctx->arena;
    Step step = {.other_database = relation->job->step.other_database};
    if (script_has_other_database(ctx->script))
        failure_add_assertion(a, failure, &(Step){.other_database = true}, "FLUSH", (Expect){.kind = EXPECT_OK});
    job_add_wait_records(ctx, relation->job, failure);
    if (h->has_writes_in_doubt)
        return;
    size_t row_count = response_count_rows(expected);
    RowDifference rows = rows_format_difference(a, relation->name, expected, observed);
    Expect expect = expect_one_row(a, arena_printf(a, "%zu", row_count), relation->is_eventual ? 60 : 4);
    if (row_count > MAX_ASSERTED_ROWS && row_count != response_count_rows(observed)) {
        rows.sql = arena_printf(a, "SELECT count(*) FROM %s", relation->name);
    } else {
        expect.rows = rows.expected;
        expect.sorted = true;
    }
    failure_add_assertion(a, failure, &step, rows.sql, expect);
}

static bool has_right_rows(Arena *a, ReferenceResult *expected, const Response *observed, bool may_lack_rows)
{
    return may_lack_rows ? !diff_rows(a, &expected->rows, observed).extra.len
                         : reference_compare_rows(a, expected, observed) != ROWS_DIFFERENT;
}

/* Expired rows remain readable for an unspecified time, so a table with a TTL has at least the rows at or above its
 * watermark, and at most those that were written. */
static bool compare_unexpired_rows(History *h, const HistoryRelation *table)
{
    CheckContext *ctx = h->context;
    if (h->has_writes_in_doubt)
        return !check_skip(ctx, "expired rows hide which writes in doubt took effect");
    g_auto(Arena) a = {};
    history_select_applied(h);
    ReferenceResult required = history_evaluate(h, &a, table->self, history_format_final_query(&a, h, table));
    ReferenceResult written = history_evaluate(h, &a, table->self, arena_printf(&a, "SELECT * FROM %s", table->name));
    Response observed = required.skip_reason || written.skip_reason ? (Response){} : read_rows(ctx, table);
    if (observed.kind != RESPONSE_OK)
        return false;
    if (diff_rows(&a, &required.rows, &observed).missing.len)
        return !check_fail(ctx, describe_row_diff(ctx, table, &required.rows, &observed));
    if (diff_rows(&a, &written.rows, &observed).extra.len)
        return !check_fail(ctx, describe_row_diff(ctx, table, &written.rows, &observed));
    return check_pass(ctx);
}

/* Wrong rows are a failure once they have stopped changing. Returns true if the rows were compared. */
static bool compare_rows(History *h, const HistoryRelation *relation)
{
    CheckContext *ctx = h->context;
    history_select_applied(h);
    g_auto(Arena) scratch = {};
    ReferenceResult expected =
        history_evaluate(h, &scratch, relation->bases, history_format_final_query(&scratch, h, relation));
    if (expected.skip_reason)
        return false;
    bool may_lack_rows = relation->emits_on_window_close && !must_close_windows(h, relation);
    bool is_eventual = relation->is_eventual && !relation->job->step.other_database;
    StallDetector detector = {.timeout_seconds = is_eventual ? ctx->timeout_seconds / 2 : COMMIT_LAG_SECONDS};
    for (Response observed; (observed = read_rows(ctx, relation)).kind == RESPONSE_OK; fiber_sleep(POLL_SECONDS)) {
        if (has_right_rows(&scratch, &expected, &observed, may_lack_rows))
            return check_pass(ctx);
        WaitState state = stall_detector_update(&detector, ctx, hash_rows(ctx->arena, &observed));
        if (state == WAIT_TOO_SLOW && is_eventual)
            return !check_skip(ctx, "the rows still change, but too slowly to wait for them");
        if (state != WAIT_CONTINUES) {
            Failure failure = describe_row_diff(ctx, relation, &expected.rows, &observed);
            add_assertions(h, relation, &expected.rows, &observed, &failure);
            return !check_fail(ctx, failure);
        }
        if (!history_flush(ctx))
            break;
    }
    return false;
}

static void count_backfill(History *h, const HistoryRelation *view)
{
    const Observation *create = &h->context->run->steps[view->job->record];
    double end = fmax(create->timing.completed_at, job_monitor_get(&h->monitor, view->job)->last_creating_at);
    bool has_concurrent_write = false;
    vec_each (w, &h->writes)
        has_concurrent_write |= w->is_applied && w->relation->self & view->bases
                                && w->observation->timing.completed_at > create->timing.sent_at
                                && w->observation->timing.completed_at < end;
    h->context->run->counters.concurrent_backfills += has_concurrent_write;
    h->context->run->counters.concurrent_orders += has_concurrent_write && create->is_order_observed;
}

static void check_table(History *h, HistoryRelation *table)
{
    CheckContext *ctx = h->context;
    if (h->has_writes_in_doubt && !table->has_ttl) {
        Response rows = read_rows(ctx, table);
        if (rows.kind == RESPONSE_OK)
            history_resolve_writes(h, table, &rows);
        else
            table->skip_reason = "the table could not be read";
    }
    uint64_t failed_count = ctx->counters->failed;
    if (table->skip_reason)
        check_skip(ctx, table->skip_reason);
    else
        ctx->run->counters.rows_checked += table->has_ttl ? compare_unexpired_rows(h, table) : compare_rows(h, table);
    if (ctx->counters->failed != failed_count)
        table->skip_reason = "a table that it reads has wrong rows";
}

static void check_view(History *h, const HistoryRelation *view, uint64_t epoch)
{
    CheckContext *ctx = h->context;
    if (view->job->info.refresh_seconds > MAX_AWAITED_INTERVAL) {
        check_skip(ctx, "the view's refresh interval is too long to wait for it");
    } else if (view->is_eventual && isfinite(rate_limits_get_lowest(&view->job->rate_limits, BACKFILL_LIMITS))) {
        check_skip(ctx, "the job's rate limit is too low to wait for it");
    } else if (job_monitor_await(&h->monitor, ctx, view->job, epoch)) {
        const char *reason = history_get_skip_reason(h, view);
        if (reason) {
            check_skip(ctx, reason);
        } else if (compare_rows(h, view)) {
            ctx->run->counters.rows_checked++;
            count_backfill(h, view);
        }
    }
}

static void check_relations(CheckContext *ctx, const Statement *next)
{
    size_t *checked_step_count = ctx->state;
    History *h = next ? nullptr : history_settle(ctx);
    if (!h || *checked_step_count == h->step_count)
        return;
    *checked_step_count = h->step_count;
    uint64_t epoch = h->monitor.database_epoch;
    /* A relation follows those that it reads. */
    vec_each (it, &h->relations) {
        HistoryRelation *relation = *it;
        ObjectKind kind = relation->job->info.object;
        bool is_gone = relation->job->dropped;
        if (is_gone && kind == OBJECT_TABLE && h->has_writes_in_doubt)
            relation->skip_reason = "the table could not be read";
        if (ctx->case_state->stopped || is_gone || kind == OBJECT_SOURCE || kind == OBJECT_VIEW)
            continue;
        if (kind == OBJECT_TABLE)
            check_table(h, relation);
        else if (!relation->job->step.other_database)
            check_view(h, relation, epoch);
        /* One cause often affects several views, and each failure takes minutes to reduce. */
        ctx->case_state->stopped |= ctx->counters->failed && ctx->options->quick;
    }
    /* The checkers that follow would report the same rows. */
    ctx->case_state->stopped |= ctx->counters->failed > 0;
}

static void start_history(CheckContext *ctx)
{
    (void)history_get(ctx);
}

const Checker FINAL_ROWS_CHECKER = {.name = "final-rows",
                                    .group = CHECKS_ROWS,
                                    .needs_rows = true,
                                    .state_size = sizeof(size_t),
                                    .start = start_history,
                                    .between_steps = check_relations,
                                    .finish = history_close};
