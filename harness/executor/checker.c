/* Runs the checkers' hooks and queries, and records their results. */
#include "harness/executor/executor.h"
#include "harness/executor/unchecked.h"
#include "harness/target/cluster.h"

constexpr glong MAX_ERROR_CHARS = 300;

/* Owns the counters of the queries that belong to no checker. */
static const Checker EXECUTOR = {.name = "executor", .group = CHECKS_ALL};

void executor_add_checkers(Executor *ex)
{
    vec_each (checker, &ex->context.options->checkers)
        vec_push(ex->context.arena, &ex->context.run->checks, (CheckCounters){.checker = *checker});
    vec_push(ex->context.arena, &ex->context.run->checks, (CheckCounters){.checker = &EXECUTOR});
    vec_each (counters, &ex->context.run->checks) {
        const Checker *checker = counters->checker;
        CheckContext ctx = ex->context;
        ctx.state = arena_array(ex->context.arena, char, checker->state_size);
        ctx.counters = counters;
        if (checker->needs_rows && !ex->context.target->has_rows)
            check_skip(&ctx, "the target has no rows");
        else if (checker->needs_disposable && !ex->context.target->disposable)
            check_skip(&ctx, "the server is not declared --disposable");
        else
            vec_push(ex->context.arena, &ex->checkers, ctx);
    }
}

bool executor_check_response(Executor *ex, const Exchange *exchange)
{
    if (exchange->request.purpose == PURPOSE_STEP && ex->context.run->steps[exchange->request.record_index].interrupted)
        return true;
    vec_each (ctx, &ex->checkers)
        if (ctx->counters->checker->after_response && !ctx->counters->checker->after_response(ctx, exchange))
            return false;
    return true;
}

static void count_query(Arena *a, CheckCounters *counters, const char *name, const char *error)
{
    QueryCounters *query = check_counters_get_query(a, counters, name);
    query->succeeded += !error;
    query->failed += error != nullptr;
    if (error && !query->error) {
        error = str_collapse_spaces(a, error);
        query->error = str_move(a, g_utf8_substring(error, 0, MIN(g_utf8_strlen(error, -1), MAX_ERROR_CHARS)));
    }
}

void check_count_query(CheckContext *ctx, const char *name, const char *error)
{
    count_query(ctx->arena, ctx->counters, name, error);
}

void executor_count_query(Executor *ex, const char *name, const char *error)
{
    /* An offline target responds only to the requests that it can predict or has recorded. */
    if (ex->context.target->live)
        count_query(ex->context.arena, &vec_last(&ex->context.run->checks), name, error);
}

void executor_skip_explained_errors(Executor *ex, const CrashInfo *crash)
{
    const Execution *run = ex->context.run;
    bool explained =
        run->hit_recovery || crash->crashed || crash->hung || run->restarts != ex->context.target->cluster.restarts;
    vec_each (failure, &run->failures)
        explained |= failure_is_cluster_wide(failure);
    vec_each (counters, &run->checks)
        vec_each (query, &counters->queries)
            if (explained && query->failed) {
                *query = (QueryCounters){query->name, .succeeded = query->succeeded};
                check_skip(&(CheckContext){ex->context.arena, .counters = counters},
                           "a crash, hang or recovery made a query fail");
            }
}

Response check_query(CheckContext *ctx, const Step *conn_step, QueryMode mode, const char *name, const char *sql)
{
    const Step *step = conn_step ? conn_step : &(Step){.connection = CATALOG_CONNECTION};
    Purpose purpose = mode == QUERY_MODIFY ? PURPOSE_MAINTENANCE : PURPOSE_INSPECT;
    Response response = mode == QUERY_PASSIVE ? executor_send(ctx->executor, build_request(purpose, sql, 0, step))
                                              : executor_query(ctx->executor, step, purpose, nullptr, sql);
    if (response_is_recovery_error(&response)) {
        check_skip(ctx, "a recovery interrupted a query");
        return (Response){};
    }
    if (name && response_is_completed(&response))
        check_count_query(ctx, name, response.message);
    else if (name && mode == QUERY_PASSIVE && response_is_aborted(&response))
        check_count_query(ctx, name,
                          response.message                    ? response.message
                          : response.kind == RESPONSE_TIMEOUT ? "it timed out"
                                                              : DISCONNECTED_TEXT);
    return response;
}

OracleSession *check_get_oracle_session(CheckContext *ctx, const Step *step)
{
    return sessions_get(&ctx->executor->sessions, step->connection, step->other_database);
}

bool check_pass(CheckContext *ctx)
{
    ctx->counters->passed++;
    return true;
}

bool check_skip(CheckContext *ctx, const char *reason)
{
    check_counters_add_skips(ctx->arena, ctx->counters, reason, 1);
    return true;
}

bool check_fail(CheckContext *ctx, Failure failure)
{
    ctx->counters->failed++;
    failure.checker = ctx->counters->checker;
    if (failure.kind == FAILURE_HANG)
        failure.evidence = target_collect_evidence(ctx->target, ctx->arena, ctx->run->restarts);
    vec_push(ctx->arena, &ctx->run->failures, failure);
    return false;
}

bool check_that(CheckContext *ctx, bool holds, const Failure *failure)
{
    return holds ? check_pass(ctx) : check_fail(ctx, *failure);
}
