/* Times the injection of a failure, and counts the phases in which it lands. */
#include "harness/executor/executor.h"
#include "harness/target/cluster.h"

/* If the phase has not begun by then, the failure is injected anyway. */
constexpr double PHASE_TIMEOUT_SECONDS = 10;

typedef struct Injection {
    Executor *ex;
    const Request *request;
    LogPosition log_position; /* when the step began */
} Injection;

/* Sends `sql` on the connection of the step, which is otherwise idle. */
static Response send_query(const Injection *injection, const char *name, const char *sql)
{
    Request request = *injection->request;
    request.purpose = PURPOSE_INSPECT;
    request.sql = sql;
    Response response = disruptions_execute(injection->ex, &request);
    if (response_is_completed(&response) && !response_is_recovery_error(&response))
        executor_count_query(injection->ex, name, response.message);
    return response;
}

/* The cluster has only the jobs of this script. */
static Strings list_jobs(const Injection *injection, const char *status)
{
    const CheckContext *ctx = &injection->ex->context;
    const char *sql = arena_printf(ctx->arena, "SELECT %s FROM rw_streaming_jobs WHERE status = '%s'",
                                   get_job_id_column(ctx->target), status);
    return send_query(injection, "listing the jobs before a failure", sql).cells;
}

static bool is_in_phase(const Injection *injection, FaultPhase phase)
{
    switch (phase) {
    case PHASE_BACKFILL: return list_jobs(injection, "CREATING").len;
    case PHASE_REFRESH: return target_is_refreshing(injection->ex->context.target, &injection->log_position);
    default: return phase == PHASE_ANY || injection->ex->disruptions.in_flight[phase];
    }
}

static void wait_for_phase(const Injection *injection, Fault fault)
{
    const Executor *ex = injection->ex;
    /* A DROP takes only tens of milliseconds. */
    double interval = fault.phase == PHASE_BACKFILL ? 0.25 : fault.phase == PHASE_REFRESH ? 0.02 : 0.004;
    for (double deadline = target_get_time(ex->context.target) + PHASE_TIMEOUT_SECONDS;
         !is_in_phase(injection, fault.phase) && target_get_time(ex->context.target) < deadline && !ex->state.stopped
         && !fiber_is_stopping();)
        fiber_sleep(interval);
    if (fault.offset_ms)
        fiber_sleep(fault.offset_ms / 1000.0);
}

static size_t count_common(Arena *a, const Strings *left, const Strings *right)
{
    return left->len - strlist_subtract(a, left, right).len;
}

static void finish_upgrade(const Injection *injection, const Strings *created, const Strings *creating)
{
    Executor *ex = injection->ex;
    const CheckContext *ctx = &ex->context;
    ex->disruptions.options.release = ctx->target->release;
    ex->disruptions.options.debug_assertions = ctx->target->debug_assertions;
    disruptions_update_oracle(ex);
    /* In this order, a job that finishes between the queries is in at least one list. */
    Strings jobs = list_jobs(injection, "CREATING"), finished = list_jobs(injection, "CREATED");
    vec_extend(ctx->arena, &jobs, &finished);
    size_t backfill_count = count_common(ctx->arena, creating, &jobs);
    ctx->run->counters.upgrades++;
    ctx->run->counters.jobs_upgraded += count_common(ctx->arena, created, &jobs) + backfill_count;
    ctx->run->counters.backfills_upgraded += backfill_count;
}

Response disruptions_inject(Executor *ex, const Request *request, Fault fault)
{
    const CheckContext *ctx = &ex->context;
    Injection injection = {ex, request, target_get_log_position(ctx->target, ctx->arena)};
    bool upgrades = fault.kind == FAULT_UPGRADE;
    if (!target_can_inject(ctx->target, fault.kind))
        return (Response){.kind = RESPONSE_OK};
    /* The checkers of a script without concurrency expect every accepted write to survive. */
    if (upgrades && !script_is_workload(ctx->script))
        (void)send_query(&injection, "FLUSH", "FLUSH");
    wait_for_phase(&injection, fault);

    /* A query could outlast a short phase. */
    bool may_query = upgrades || fault.phase == PHASE_ANY || fault.phase == PHASE_BACKFILL;
    Strings created = upgrades ? list_jobs(&injection, "CREATED") : (Strings){};
    Strings creating = may_query ? list_jobs(&injection, "CREATING") : (Strings){};
    disruptions_wait(ex);
    if (ex->state.stopped || fiber_is_stopping())
        return (Response){};
    ExecutionCounters *counters = &ctx->run->counters;
    counters->faults_injected++;
    for (FaultPhase phase = PHASE_ANY + 1; phase < PHASE_COUNT; phase++)
        counters->faults_in_phase[phase] += phase == PHASE_BACKFILL ? creating.len > 0 : is_in_phase(&injection, phase);
    Response response = target_inject_fault(ctx->environment, ctx->arena, fault.kind, request->timeout);
    if (response.kind == RESPONSE_OK && upgrades)
        finish_upgrade(&injection, &created, &creating);
    else if (response.kind == RESPONSE_OK)
        disruptions_update_oracle(ex);
    return response;
}
