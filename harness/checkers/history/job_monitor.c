#include "harness/checkers/history/job_monitor.h"

#include "harness/checkers/views.h"

#include <inttypes.h>
#include <math.h>

constexpr double SAMPLE_SECONDS = 0.5;
constexpr unsigned MONITOR_CONNECTION = CATALOG_CONNECTION + 16;
/* A wait needs this many checkpoints without progress, for each second of its timeout, to count as stalled. */
constexpr double STALL_CHECKPOINTS_PER_SECOND = 0.5;
/* A wait that still makes progress after this many timeouts is abandoned. */
constexpr double MAX_TIMEOUTS = 5;
constexpr double THROTTLED_SECONDS = 4;

#define JOBS_SQL "FROM rw_streaming_jobs j JOIN rw_databases d ON d.id = j.database_id"

static const char SAMPLE_SQL[] =
    "SELECT j.name, j.status, s.committed_epoch, p.progress " JOBS_SQL " LEFT JOIN rw_hummock_snapshot s ON "
    "s.table_id = j.id LEFT JOIN rw_ddl_progress p ON p.ddl_id = j.id WHERE d.name = current_database()";

static JobStatus *get_status(JobMonitor *monitor, const char *name)
{
    Arena *a = monitor->context->arena;
    vec_each (job, &monitor->jobs)
        if (g_str_equal((*job)->name, name))
            return *job;
    vec_push(a, &monitor->jobs, arena_new(a, JobStatus, .name = name, .progress = ""));
    return vec_last(&monitor->jobs);
}

JobStatus *job_monitor_get(JobMonitor *monitor, const Object *job)
{
    return get_status(monitor, job->info.name);
}

static uint64_t get_epoch(const Response *sample, size_t row)
{
    return g_ascii_strtoull(response_get_text(sample, row, 2), nullptr, 10);
}

bool job_monitor_sample(JobMonitor *monitor)
{
    CheckContext *ctx = monitor->context;
    double requested_at = fiber_get_time();
    Response sample =
        check_query(ctx, &(Step){.connection = MONITOR_CONNECTION}, QUERY_PASSIVE, "the job status query", SAMPLE_SQL);
    if (sample.kind != RESPONSE_OK)
        return false;
    vec_each (job, &monitor->jobs)
        (*job)->is_listed = false;
    for (size_t row = 0; row < response_count_rows(&sample); row++)
        monitor->database_epoch = MAX(monitor->database_epoch, get_epoch(&sample, row));
    for (size_t row = 0; row < response_count_rows(&sample); row++) {
        JobStatus *job = get_status(monitor, response_get_text(&sample, row, 0));
        job->is_listed = true;
        job->is_created = g_str_equal(response_get_text(&sample, row, 1), "CREATED");
        job->progress = response_get_text(&sample, row, 3);
        if (!job->is_created) {
            job->last_creating_at = requested_at;
            continue;
        }
        job->created_at = job->created_at > 0 ? job->created_at : fiber_get_time();
        if (get_epoch(&sample, row))
            vec_push(ctx->arena, &job->epochs, (EpochSample){get_epoch(&sample, row), monitor->database_epoch});
    }
    return true;
}

static bool has_jobs(const CaseState *state)
{
    vec_each (object, &state->objects)
        if ((*object)->info.object != OBJECT_TABLE && (*object)->info.object != OBJECT_SOURCE)
            return true;
    return false;
}

static void run_monitor(void *context)
{
    JobMonitor *monitor = context;
    const CaseState *state = monitor->context->case_state;
    while (!monitor->stop_requested && !state->stopped) {
        if (has_jobs(state))
            job_monitor_sample(monitor);
        if (!monitor->stop_requested)
            condition_wait(&monitor->wakeup, SAMPLE_SECONDS);
    }
}

void job_monitor_start(JobMonitor *monitor, CheckContext *ctx)
{
    monitor->context = ctx;
    monitor->fiber = fiber_start(run_monitor, monitor);
}

void job_monitor_stop(JobMonitor *monitor)
{
    monitor->stop_requested = true;
    condition_notify_all(&monitor->wakeup);
    g_clear_pointer(&monitor->fiber, fiber_join);
}

WaitState stall_detector_update(StallDetector *detector, CheckContext *ctx, const char *progress)
{
    double now = target_get_time(ctx->target);
    detector->started_at = detector->progress ? detector->started_at : now;
    if (g_strcmp0(detector->progress, progress) != 0) {
        detector->progress = progress;
        detector->progress_at = now;
        detector->checkpoint_count = 0;
    }
    if (++detector->checkpoint_count > STALL_CHECKPOINTS_PER_SECOND * detector->timeout_seconds
        && now - detector->progress_at >= detector->timeout_seconds)
        return WAIT_STALLED;
    return now - detector->started_at > MAX_TIMEOUTS * detector->timeout_seconds ? WAIT_TOO_SLOW : WAIT_CONTINUES;
}

void job_add_wait_records(CheckContext *ctx, const Object *job, Failure *failure)
{
    Arena *a = ctx->arena;
    const Step *step = &(Step){};
    const char *name = sql_quote_string(a, job->info.name);
    failure_add_assertion(a, failure, step, "FLUSH", (Expect){.kind = EXPECT_OK});
    const char *sql =
        arena_printf(a, "SELECT j.status " JOBS_SQL " WHERE d.name = current_database() AND j.name = %s", name);
    if (ctx->case_state->uses_background_ddl && job->info.object != OBJECT_TABLE)
        failure_add_assertion(a, failure, step, sql, expect_one_row(a, "CREATED", 240));
    if (!job->info.refresh_seconds)
        return;
    failure_add_assertion(a, failure, step, TABLES_EPOCH_SQL, (Expect){.kind = EXPECT_VALUE, .variable = "epoch"});
    sql = arena_printf(
        a,
        "SELECT committed_epoch >= ${epoch} FROM rw_hummock_snapshot JOIN rw_materialized_views v ON v.id = "
        "table_id WHERE v.name = %s",
        name);
    failure_add_assertion(a, failure, step, sql, expect_one_row(a, "t", 240));
}

static void report_hang(CheckContext *ctx, const Object *job, const JobStatus *status)
{
    Failure failure =
        describe_job(ctx->case_state, job, FAILURE_HANG, status->is_created ? FIELD_REFRESH : FIELD_BACKFILL);
    failure.observed = status->is_created ? "the view is not refreshed" : "the view's backfill does not finish";
    job_add_wait_records(ctx, job, &failure);
    check_fail(ctx, failure);
}

bool job_monitor_await(JobMonitor *monitor, CheckContext *ctx, const Object *job, uint64_t epoch)
{
    const JobStatus *status = job_monitor_get(monitor, job);
    bool is_throttled = isfinite(rate_limits_get_lowest(&job->rate_limits, BACKFILL_LIMITS));
    StallDetector detector = {.timeout_seconds = ctx->timeout_seconds};
    for (;;) {
        uint64_t job_epoch = status->epochs.len ? vec_last(&status->epochs).job : 0;
        if (status->is_created && (!job->info.refresh_seconds || job_epoch >= epoch))
            return true;
        if (!status->is_listed)
            return !check_skip(ctx, "the catalog does not list the job");
        WaitState state = stall_detector_update(
            &detector, ctx, arena_printf(ctx->arena, "%" PRIu64 " %s", job_epoch, status->progress));
        if (is_throttled
            && (state != WAIT_CONTINUES || target_get_time(ctx->target) - detector.started_at > THROTTLED_SECONDS))
            return !check_skip(ctx, "the job's rate limit is too low to wait for it");
        if (state == WAIT_STALLED)
            report_hang(ctx, job, status);
        else if (state == WAIT_TOO_SLOW)
            check_skip(ctx, "the job makes progress, but too slowly to wait for it");
        /* The checkers that follow would wait for the same job. */
        ctx->case_state->stopped |= state != WAIT_CONTINUES;
        if (check_query(ctx, nullptr, QUERY_READ, "FLUSH", "FLUSH").kind != RESPONSE_OK)
            return false;
        fiber_sleep(SAMPLE_SECONDS / 2);
        if (!job_monitor_sample(monitor))
            return false;
    }
}
