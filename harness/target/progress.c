/* Tells a slow server from one that hangs. Timeouts run on a clock that stops while the server waits for a CPU, and
 * they are extended while other jobs are as slow, or while a backfill advances. */
#include "harness/base/strutil.h"
#include "harness/target/server.h"

/* Bounds the time until a busy loop on a loaded machine is reported. */
constexpr double MIN_CLOCK_SPEED = 0.1;
/* A statement may take this many times as long as the slowest recent job. */
constexpr double LATENCY_FACTOR = 4;
/* Progress extends a timeout to at most this multiple. A snapshot backfill can advance and yet never catch up. */
constexpr double MAX_TIMEOUT_FACTOR = 4;
constexpr double SAMPLE_INTERVAL_SECONDS = 5;
constexpr double MIN_STALL_SECONDS = 20;

/* While a snapshot backfill replays the barriers of its upstream, only its epoch advances. */
static const char PROGRESS_SQL[] =
    "SELECT concat(p.ddl_id, ': ', p.progress, CASE WHEN p.progress ~ '^(LogStore|Upstream|Finishing)' "
    "THEN concat(', committed epoch ', h.committed_epoch) END) FROM rw_catalog.rw_ddl_progress p "
    "LEFT JOIN rw_catalog.rw_hummock_snapshot h ON h.table_id = p.ddl_id";
static const char DATABASE_FILTER_SQL[] = " JOIN rw_catalog.rw_streaming_jobs j ON j.id = p.ddl_id JOIN "
                                          "rw_catalog.rw_databases d ON d.id = j.database_id WHERE d.name = '%s'";

double server_get_time(const Server *s)
{
    return fiber_get_time() - s->target.cluster.starved_seconds;
}

void server_run_clock(void *server)
{
    Server *s = server;
    SchedulerTimes previous = {};
    for (double sampled_at = fiber_get_time(); !s->closed;) {
        condition_wait(&s->closing, 1);
        SchedulerTimes times = process_get_scheduler_times(s->process);
        SchedulerTimes delta = {times.running_seconds - previous.running_seconds,
                                times.waiting_seconds - previous.waiting_seconds};
        double seconds = fiber_get_time() - sampled_at, speed = machine_compute_speed(delta, seconds);
        s->target.cluster.starved_seconds += seconds * (1 - MAX(speed, MIN_CLOCK_SPEED));
        previous = times;
        sampled_at += seconds;
    }
}

void server_record_job_latency(Server *s, double seconds)
{
    s->peak_job_seconds = MAX(seconds, 0.9 * s->peak_job_seconds);
}

const char *server_read_progress(Server *s, Arena *a, const char *database)
{
    const char *filter = database ? arena_printf(a, DATABASE_FILTER_SQL, database) : "";
    Connection *conn = connection_open(&s->address, s->lease, SAMPLE_INTERVAL_SECONDS, nullptr);
    Response response =
        connection_try_execute(conn, a, arena_printf(a, "%s%s", PROGRESS_SQL, filter), SAMPLE_INTERVAL_SECONDS);
    connection_close(conn);
    Strings jobs = {};
    for (size_t row = 0; row < response_count_rows(&response); row++)
        vec_push(a, &jobs, response_get_text(&response, row, 0));
    strlist_sort(&jobs);
    return strlist_join(a, &jobs, "\n");
}

/* Returns whether the wait should continue until the next sample. `*previous` is null before the first one. */
static bool sample_progress(Server *s, Arena *a, const char *database, const char **previous)
{
    const char *progress = server_read_progress(s, a, database);
    bool may_advance = *progress && g_strcmp0(progress, *previous) != 0;
    *previous = progress;
    return may_advance;
}

double server_extend_timeout(void *statement_timer)
{
    StatementTimer *timer = statement_timer;
    Server *s = timer->server;
    double elapsed = target_get_time(&s->target) - timer->started_at, limit = MAX_TIMEOUT_FACTOR * timer->timeout;
    double allowed = CLAMP(LATENCY_FACTOR * s->peak_job_seconds, timer->timeout, limit);
    if (s->down)
        return 0;
    if (elapsed < allowed || target_is_disrupted(&s->target))
        return MAX(allowed - elapsed, 0.1);
    if (elapsed < limit && sample_progress(s, timer->arena, timer->database, &timer->progress))
        return MAX(timer->timeout / 4, MIN(timer->timeout, SAMPLE_INTERVAL_SECONDS));
    /* Canceling the statement destroys the evidence. */
    server_update_evidence(s);
    return 0;
}

bool server_detect_stall(Server *s, StallDetector *detector)
{
    double waiting_since = limiter_get_wait_start(&s->limiter), now = target_get_time(&s->target);
    if (waiting_since != detector->waiting_since || waiting_since == 0) {
        arena_reset(&detector->arena);
        *detector = (StallDetector){.arena = detector->arena, .waiting_since = waiting_since, .started_at = now};
    }
    double allowed = MAX(MAX(MIN_STALL_SECONDS, s->max_timeout / 3), LATENCY_FACTOR * s->peak_job_seconds);
    if (now - detector->started_at < allowed || target_is_disrupted(&s->target))
        return false;
    if (sample_progress(s, &detector->arena, nullptr, &detector->progress)) {
        detector->started_at = target_get_time(&s->target) - (allowed / 2);
        return false;
    }
    return waiting_since == limiter_get_wait_start(&s->limiter);
}
