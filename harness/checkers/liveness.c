/* Checks that no request panics, crashes or hangs the server. */
#include "harness/executor/checker.h"

#include <math.h>

/* A job can scan a relation several times, and each scan has the rate limit. */
constexpr double MAX_SCANS_PER_RELATION = 4;

/* Makes the reproducer repeat a harness query. The cause is usually a running job rather than the query. */
static void add_query_assertion(CheckContext *ctx, const Request *request, ResponseKind kind, Failure *failure)
{
    Step conn_step = {.connection = request->connection < SLOT_STRIDE ? request->connection : 0,
                      .other_database = request->other_database};
    const char *sql = request->connection == CATALOG_CONNECTION && kind != RESPONSE_PANIC
                          ? "FLUSH"
                          : str_replace(ctx->arena, request->sql, ctx->environment->database, CASE_DATABASE);
    Record *assertion = failure_add_assertion(ctx->arena, failure, &conn_step, sql, (Expect){.kind = EXPECT_COMPLETED});
    assertion->delay = kind == RESPONSE_DISCONNECTED ? 5 : 0;
    if (request->purpose == PURPOSE_MAINTENANCE) {
        assertion->part = PART_CASE;
        failure->field = FIELD_OPERATION;
        failure->operation = statement_parse(ctx->arena, request->sql).kind;
    }
}

/* True if a rate limit can account for the timeout of `request`. Any other timeout is reported as a hang, which the
 * commands then retry alone. */
static bool is_timeout_expected(CheckContext *ctx, const Request *request)
{
    Arena *a = ctx->arena;
    Statement statement = statement_parse(a, request->sql);
    Step conn_step = {.connection = request->connection % SLOT_STRIDE, .other_database = request->other_database};
    Objects upstream = {};
    double rate = case_get_rate_limit(ctx->case_state, &conn_step, &statement, &upstream), row_count = 0;
    if (isinf(rate) || rate == 0 || !upstream.len)
        return isfinite(rate);
    vec_each (it, &upstream) {
        const Object *o = *it;
        if (o->info.object == OBJECT_SOURCE)
            return true;
        if (o->info.object != OBJECT_TABLE && o->info.object != OBJECT_MVIEW)
            continue;
        const char *sql = arena_printf(a, "SELECT count(*) FROM %s", sql_quote_name(a, o->info.schema, o->info.name));
        conn_step = (Step){.connection = CATALOG_CONNECTION, .other_database = o->step.other_database};
        /* A view that is still backfilling cannot be read; its upstream relations are counted instead. */
        Response count = check_query(ctx, &conn_step, QUERY_PASSIVE,
                                     o->info.object == OBJECT_TABLE ? "the row count query" : nullptr, sql);
        row_count += g_ascii_strtod(response_get_text(&count, 0, 0), nullptr);
    }
    return MAX_SCANS_PER_RELATION * row_count / rate > (request->timeout > 0 ? request->timeout : ctx->timeout_seconds);
}

/* True if a frontend panic has closed only a pooled connection, so that the script's own session is intact. */
static bool is_panic_isolated(const Exchange *exchange, const CrashInfo *crash)
{
    unsigned connection = exchange->request.connection;
    return exchange->is_independent && exchange->response->kind == RESPONSE_PANIC && !crash->crashed
           && connection >= SLOT_STRIDE;
}

static bool check_completed(CheckContext *ctx, const Exchange *exchange)
{
    const Response *response = exchange->response;
    CaseState *state = ctx->case_state;
    /* A recovery error does not depend on the statement. The recovery checker attributes it after the last step. */
    if (response_is_recovery_error(response)) {
        state->stopped = ctx->run->hit_recovery = true;
        return !check_skip(ctx, "a recovery interrupted the statement");
    }
    if (!response_is_aborted(response))
        return response_is_completed(response) ? check_pass(ctx) : true;
    Failure failure = exchange->description;
    CrashInfo crash = ctx->target->ops->diagnose_crash(ctx->environment, ctx->arena, response);
    ctx->run->steps[failure.position.record].crash = crash;
    bool is_consequence = state->stopped && response->kind != RESPONSE_PANIC;
    state->stopped |= !is_panic_isolated(exchange, &crash);
    ctx->run->hit_recovery |= response->kind == RESPONSE_DISCONNECTED && crash.hung && !crash.stalled;
    bool hung = response->kind == RESPONSE_TIMEOUT || crash.stalled;
    if (is_consequence || ctx->run->hit_recovery)
        return !check_skip(ctx, "an earlier failure or a recovery explains the aborted statement");
    if (hung && !crash.crashed && !crash.hung && is_timeout_expected(ctx, &exchange->request))
        return !check_skip(ctx, "the statement cannot finish within the timeout at its rate limit");

    failure.kind = crash.crashed ? FAILURE_CRASH : hung ? FAILURE_HANG : FAILURE_PANIC;
    /* A hang is often caused by a previously created job. */
    if (hung && !failure.known_bug)
        failure.known_bug = describe_step(state, failure.position.record, nullptr).known_bug;
    failure.location = crash.location;
    failure.frame = crash.frame;
    failure.disconnected = !crash.message && !crash.crashed && !hung && response->kind == RESPONSE_DISCONNECTED;
    failure.observed = crash.message || crash.crashed     ? crash.message
                       : response->kind == RESPONSE_PANIC ? response->message
                       : failure.disconnected             ? DISCONNECTED_TEXT
                                                          : "no answer";
    if (failure.position.after_steps)
        add_query_assertion(ctx, &exchange->request, response->kind, &failure);
    return check_fail(ctx, failure);
}

/* A crash can be detected shortly after the error or hang that it caused, in which case it replaces that failure. */
static void check_cleanup(CheckContext *ctx, const CrashInfo *crash)
{
    if (!crash->crashed)
        return;
    vec_each (earlier, &ctx->run->failures)
        if (earlier->kind == FAILURE_CRASH)
            return;
    Failure failure = describe_step(ctx->case_state, ctx->case_state->step_index, nullptr);
    failure.field = FIELD_CLEANUP;
    if (ctx->run->failures.len && ctx->case_state->stopped)
        failure = ctx->run->failures.items[--ctx->run->failures.len];
    failure.kind = FAILURE_CRASH;
    failure.observed = crash->message;
    failure.disconnected = false;
    failure.expected_behavior = nullptr;
    failure.location = crash->location;
    failure.frame = crash->frame;
    check_fail(ctx, failure);
}

const Checker LIVENESS_CHECKER = {
    .name = "liveness", .group = CHECKS_LIVENESS, .after_response = check_completed, .after_close = check_cleanup};
