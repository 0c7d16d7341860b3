/* Checks the backfill order at run time: no scan advances before its predecessors finish.
 *
 * The server's percentages use stale statistics, so only row counts are compared. If a scan has read rows in one sample
 * and its predecessor's row count grows in a later sample, the predecessor had not finished. */
#include "harness/executor/checker.h"

#include <inttypes.h>

constexpr double SAMPLE_SECONDS = 0.4;
constexpr unsigned MONITOR_CONNECTION = CATALOG_CONNECTION + 1;
/* Once every successor has started, a job is sampled until this many samples in a row show no change. */
constexpr unsigned MAX_IDLE_SAMPLES = 20;

static const char SAMPLE_QUERY_NAME[] = "the backfill progress query";

#define SCAN_JOINS                                                                                        \
    "JOIN rw_relations j ON j.id = b.job_id JOIN rw_relations u ON u.id = b.backfill_target_relation_id " \
    "JOIN rw_schemas s ON s.id = u.schema_id"
/* A snapshot backfill also counts the changes that it replays afterward; the order does not apply to those. */
#define SCANS_SQL                                                                                              \
    "FROM internal_backfill_progress() p JOIN rw_backfill_info b ON b.fragment_id = p.fragment_id " SCAN_JOINS \
    " WHERE (p.min_epoch IS NULL OR p.min_epoch <= b.backfill_epoch)"

typedef struct MonitoredEdge {
    Edge edge;
    bool started;          /* a sample has shown rows of the successor */
    int64_t baseline_rows; /* the predecessor's row count in that sample */
} MonitoredEdge;

typedef struct MonitoredJob {
    size_t record;
    Vec(MonitoredEdge) edges;
    const char *sample_sql; /* null until the catalog lists the job's scans */
    const char *last_sample;
    unsigned idle_count;
    bool is_done;
    const MonitoredEdge *violated;
    size_t violation_step; /* the current step when `violated` was set */
} MonitoredJob;

typedef struct OrderMonitor {
    Vec(MonitoredJob *) jobs;
    Fiber *fiber;
    Condition waiters;
    bool stop_requested;
} OrderMonitor;

static Response run_monitor_query(CheckContext *ctx, const char *name, const char *sql)
{
    return check_query(ctx, &(Step){.connection = MONITOR_CONNECTION}, QUERY_PASSIVE, name, sql);
}

/* internal_backfill_progress() reads every job of the cluster at their oldest epoch, which fails while two jobs are at
 * different epochs. A sample therefore reads the job's own state tables. */
static const char *build_sample_query(CheckContext *ctx, const StatementInfo *job)
{
    Arena *a = ctx->arena;
    const char *sql = arena_printf(
        a,
        "SELECT s.name || '.' || u.name, js.name, i.name, b.backfill_epoch FROM rw_backfill_info b " SCAN_JOINS
        " JOIN rw_internal_tables i ON i.id = b.backfill_state_table_id JOIN rw_schemas js ON js.id = "
        "i.schema_id WHERE b.backfill_type <> 'SOURCE' AND j.name = %s",
        sql_quote_string(a, job->name));
    Response scans = run_monitor_query(ctx, "listing a job's scans", sql);
    Strings parts = {};
    for (size_t row = 0; row < response_count_rows(&scans); row++) {
        uint64_t epoch = g_ascii_strtoull(response_get_text(&scans, row, 3), nullptr, 10);
        vec_push(a, &parts,
                 arena_printf(a, "SELECT %s, sum(row_count) FROM %s%s",
                              sql_quote_string(a, response_get_text(&scans, row, 0)),
                              sql_quote_name(a, response_get_text(&scans, row, 1), response_get_text(&scans, row, 2)),
                              epoch ? arena_printf(a, " HAVING coalesce(min(epoch), 0) <= %" PRIu64, epoch) : ""));
    }
    return parts.len ? strlist_join(a, &parts, " UNION ALL ") : nullptr;
}

/* Returns -1 if `sample` has no scan of `relation`. */
static int64_t get_scanned_rows(const Response *sample, const char *relation)
{
    int64_t count = -1;
    for (size_t row = 0; row < response_count_rows(sample); row++)
        if (g_str_equal(response_get_text(sample, row, 0), relation))
            count = MAX(count, 0) + g_ascii_strtoll(response_get_text(sample, row, 1), nullptr, 10);
    return count;
}

static void check_sample(CheckContext *ctx, MonitoredJob *job, const Response *sample)
{
    const char *counts = "";
    bool have_all_started = true;
    vec_each (e, &job->edges) {
        int64_t before = get_scanned_rows(sample, e->edge.before), after = get_scanned_rows(sample, e->edge.after);
        counts = arena_printf(ctx->arena, "%s %" PRId64 " %" PRId64, counts, before, after);
        ctx->run->steps[job->record].is_order_observed |= before > 0 && after == 0;
        if (e->started && before > e->baseline_rows) {
            job->violated = e;
            job->violation_step = ctx->case_state->step_index;
        }
        if (!e->started && before >= 0 && after > 0) {
            e->started = true;
            e->baseline_rows = before;
        }
        have_all_started &= e->started || before < 0;
    }
    job->idle_count = g_strcmp0(counts, job->last_sample) == 0 ? job->idle_count + 1 : 0;
    job->last_sample = counts;
    job->is_done |= job->violated || (have_all_started && job->idle_count >= MAX_IDLE_SAMPLES);
}

static void sample_job(CheckContext *ctx, MonitoredJob *job)
{
    const Observation *create = &ctx->run->steps[job->record];
    bool has_response = create->response.kind != RESPONSE_NONE;
    job->sample_sql = job->sample_sql ? job->sample_sql : build_sample_query(ctx, &create->prediction.statement);
    if (!job->sample_sql) {
        job->is_done |= has_response;
        return;
    }
    Response sample = run_monitor_query(ctx, nullptr, job->sample_sql);
    /* A state table is unreadable before its first commit, and once its job is dropped or renamed. */
    bool is_missing = str_contains(sample.message, "not found"),
         is_uncommitted = str_contains(sample.message, "may have been dropped");
    job->is_done |= is_missing || response_is_aborted(&sample);
    if (response_is_completed(&sample) && !is_missing && !is_uncommitted)
        check_count_query(ctx, SAMPLE_QUERY_NAME, sample.message);
    if (sample.kind == RESPONSE_OK)
        check_sample(ctx, job, &sample);
}

static void sample_progress(void *context)
{
    CheckContext *ctx = context;
    OrderMonitor *monitor = ctx->state;
    while (!monitor->stop_requested && !fiber_is_stopping()) {
        /* The list can grow during a sample. */
        for (size_t i = 0; i < monitor->jobs.len && !monitor->stop_requested; i++)
            if (!monitor->jobs.items[i]->is_done)
                sample_job(ctx, monitor->jobs.items[i]);
        if (!monitor->stop_requested)
            condition_wait(&monitor->waiters, SAMPLE_SECONDS);
    }
}

static void start_monitor(CheckContext *ctx, size_t record)
{
    const Prediction *p = &ctx->run->steps[record].prediction;
    const Step *step = &ctx->script->records.items[record].step;
    const CaseState *state = ctx->case_state;
    OrderMonitor *monitor = ctx->state;
    if (step->role != STEP_LIFECYCLE || step->other_database || p->outcome != OUTCOME_ACCEPT
        || !p->statement.creates_job || p->unpredicted & UNPREDICTED_ORDER || !p->order.len)
        return;
    if (!(case_is_throttled(state) || state->is_workload) || !state->write_count) {
        check_skip(ctx, "without rows and a rate limit, a backfill finishes before it can be sampled");
        return;
    }
    if (!monitor->fiber)
        monitor->fiber = fiber_start(sample_progress, ctx);
    MonitoredJob *job = arena_new(ctx->arena, MonitoredJob, .record = record);
    vec_each (edge, &p->order)
        vec_push(ctx->arena, &job->edges, (MonitoredEdge){.edge = *edge});
    vec_push(ctx->arena, &monitor->jobs, job);
    ctx->run->counters.orders_monitored++;
}

/* True if a statement or a failure gave the job new actors before the violation. */
static bool was_rescheduled(const CheckContext *ctx, const MonitoredJob *job)
{
    const char *name = ctx->run->steps[job->record].prediction.statement.name;
    for (size_t i = job->record + 1; i <= job->violation_step; i++) {
        const Observation *step = &ctx->run->steps[i];
        FaultAction action = fault_get_info(ctx->script->records.items[i].step.fault.kind)->action;
        if (action == ACTION_ADD || action == ACTION_REMOVE
            || (step->response.kind == RESPONSE_OK && step->prediction.statement.kind == STATEMENT_ALTER
                && g_strcmp0(step->prediction.statement.name, name) == 0 && strcasestr(step->sql, "parallelism")))
            return true;
    }
    return false;
}

static const char *format_scanned_rows_query(Arena *a, const StatementInfo *job, const char *relation)
{
    return arena_printf(
        a, "(SELECT coalesce(sum(p.current_row_count), 0) %s AND j.name = %s AND s.name || '.' || u.name = %s)",
        SCANS_SQL, sql_quote_string(a, job->name), sql_quote_string(a, relation));
}

static void report_violation(CheckContext *ctx, const MonitoredJob *monitored)
{
    Arena *a = ctx->arena;
    const MonitoredEdge *e = monitored->violated;
    const Prediction *p = &ctx->run->steps[monitored->record].prediction;
    const Step *step = &ctx->script->records.items[monitored->record].step;
    Object job = {p->statement, .record = monitored->record, .known_bug = p->known_bug,
                  .known_bug_mask = p->known_bugs};
    Failure failure = describe_job(ctx->case_state, &job, FAILURE_ORDER, FIELD_ORDER);
    failure.position.record = monitored->violation_step;
    if (was_rescheduled(ctx, monitored)) {
        failure.field = FIELD_OPERATION;
        failure.operation = "order-after-reschedule";
    }
    failure.expected = arena_printf(a, "%s -> %s", e->edge.before, e->edge.after);
    failure.observed =
        arena_printf(a, "the scan of %s advanced before that of %s had finished", e->edge.after, e->edge.before);

    const char *before = format_scanned_rows_query(a, &p->statement, e->edge.before);
    const char *after = format_scanned_rows_query(a, &p->statement, e->edge.after);
    const char *sql = arena_printf(a, "SELECT %s > 0 OR NOT EXISTS (SELECT 1 FROM rw_ddl_progress)", after);
    failure_add_assertion(a, &failure, step, sql, expect_one_row(a, "t", 240));
    sql = arena_printf(a, "SELECT %s", before);
    failure_add_assertion(a, &failure, step, sql, (Expect){.kind = EXPECT_VALUE, .variable = "level"});
    sql = arena_printf(a, "SELECT %s <= ${level}", before);
    failure_add_assertion(a, &failure, step, sql, expect_one_row(a, "t", 1))->delay = 1.5;
    check_fail(ctx, failure);
}

static void stop_monitor(CheckContext *ctx)
{
    OrderMonitor *monitor = ctx->state;
    if (!monitor->fiber)
        return;
    monitor->stop_requested = true;
    condition_notify_all(&monitor->waiters);
    fiber_join(monitor->fiber);
    vec_each (job, &monitor->jobs) {
        /* After ALTER ... SWAP, the names in the samples and in the order refer to different relations. */
        if (ctx->case_state->has_swap)
            check_skip(ctx, "relations were swapped");
        else if ((*job)->violated)
            report_violation(ctx, *job);
        else if (!ctx->run->steps[(*job)->record].is_order_observed)
            check_skip(ctx, "no sample showed a scan that waits for its predecessor");
        else
            check_pass(ctx);
    }
}

const Checker RUNTIME_ORDER_CHECKER = {.name = "runtime-order",
                                       .group = CHECKS_ROWS,
                                       .needs_rows = true,
                                       .state_size = sizeof(OrderMonitor),
                                       .before_send = start_monitor,
                                       .finish = stop_monitor};
