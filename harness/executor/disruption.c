#include "harness/executor/executor.h"
#include "harness/target/cluster.h"

/* After a recovery, the frontend can still hold connections to a node that was killed. */
constexpr double RECONNECT_SECONDS = 15;
constexpr double RETRY_SECONDS = 0.25;
/* A job that survived a failure can take this multiple of the timeout, as a statement that makes progress can. */
constexpr double CREATION_TIMEOUT_FACTOR = 4;

void disruptions_open(Executor *ex)
{
    const Target *t = ex->context.target;
    Disruptions *d = &ex->disruptions;
    if (!t->is_private)
        return;
    d->options = *ex->context.options;
    ex->context.options = &d->options;
    if (target_runs_old_binary(t)) {
        d->options.release = t->release;
        d->options.debug_assertions = t->debug_assertions;
    }
    d->config = executor_get_oracle_config(ex);
}

void disruptions_close(Executor *ex)
{
    vec_each (sessions, &ex->disruptions.retired_sessions)
        sessions_close(sessions);
}

void disruptions_update_oracle(Executor *ex)
{
    const CheckContext *ctx = &ex->context;
    Disruptions *d = &ex->disruptions;
    OracleConfig config = executor_get_oracle_config(ex);
    if (config.release == d->config.release && config.debug_assertions == d->config.debug_assertions
        && g_strcmp0(config.license_error, d->config.license_error) == 0
        && memcmp(&config.inverted_behaviors, &d->config.inverted_behaviors, sizeof(Bitset)) == 0)
        return;
    d->config = config;
    vec_push(ctx->arena, &d->retired_sessions, ex->sessions);
    sessions_open(&ex->sessions, ctx->arena, ctx->script, config);
    for (size_t i = 0; i < ctx->script->records.len; i++) {
        const Step *step = &ctx->script->records.items[i].step;
        const Observation *result = &ctx->run->steps[i];
        if (result->response.kind == RESPONSE_OK && step->role != STEP_STANDALONE && step->role != STEP_QUERY)
            oracle_assume(sessions_get(&ex->sessions, step->connection, step->other_database), result->sql,
                          strlen(result->sql));
    }
}

void disruptions_wait(const Executor *ex)
{
    while (target_is_disrupted(ex->context.target))
        fiber_sleep(0.02);
}

static bool is_connection_error(const Response *response)
{
    return response->kind == RESPONSE_ERROR
           && g_regex_match_simple("transport error|currently unavailable|connection (refused|reset|closed|error)|"
                                   "broken pipe|h2 protocol error|vnode mapping|no worker|channel closed",
                                   response->message, G_REGEX_CASELESS, 0);
}

/* Sends `request` while the cluster is running. Returns false if an injected failure explains that it failed. */
static bool try_execute(Executor *ex, const Request *request, Verb verb, Response *response)
{
    Target *t = ex->context.target;
    disruptions_wait(ex);
    unsigned count = t->cluster.disruption_count;
    FaultPhase phase = verb == VERB_CREATE ? PHASE_CREATE : verb == VERB_DROP ? PHASE_DROP : PHASE_ANY;
    ex->disruptions.in_flight[phase]++;
    *response = t->ops->execute(ex->context.environment, ex->context.arena, request);
    ex->disruptions.in_flight[phase]--;
    if (response->kind != RESPONSE_ERROR && response->kind != RESPONSE_DISCONNECTED)
        return true;
    /* This counts as a failure of its own, so that a write is in doubt. */
    if (count && count == t->cluster.disruption_count && is_connection_error(response)
        && target_get_time(t) - t->cluster.recovered_at < RECONNECT_SECONDS)
        t->cluster.disruption_count += 2;
    return count == t->cluster.disruption_count;
}

static bool has_message(const Response *response, const char *pattern)
{
    bool found = response->message && g_regex_match_simple(pattern, response->message, 0, 0);
    vec_each (notice, &response->notices)
        found |= g_regex_match_simple(pattern, *notice, 0, 0);
    return found;
}

static bool creates_in_background(Executor *ex, const Request *request)
{
    Step conn_step = {.connection = request->connection % SLOT_STRIDE, .other_database = request->other_database};
    bool is_background = false;
    vec_each (setting, &case_get_connection(&ex->state, &conn_step)->settings)
        if (strcasestr(*setting, "background_ddl"))
            is_background = g_regex_match_simple("\\b(true|on)\\b", *setting, G_REGEX_CASELESS, 0);
    return is_background;
}

typedef enum Repetition {
    REPETITION_DECIDES,   /* the interrupted statement had no effect, or the same one */
    REPETITION_REDUNDANT, /* it took effect */
    REPETITION_PREMATURE, /* its job is still being created */
} Repetition;

static Repetition classify_repetition(Executor *ex, const Request *request, Verb verb, const Response *response)
{
    if (request->purpose == PURPOSE_STEP
        && ex->context.run->steps[request->record_index].prediction.outcome == OUTCOME_REJECT)
        return REPETITION_DECIDES;
    if (verb == VERB_CREATE && has_message(response, "still being created|under creation|still creating"))
        return creates_in_background(ex, request) ? REPETITION_REDUNDANT : REPETITION_PREMATURE;
    bool is_redundant = ((verb == VERB_CREATE || verb == VERB_ALTER) && has_message(response, "\\bexists\\b"))
                        || ((verb == VERB_DROP || verb == VERB_ALTER) && has_message(response, "not found|not exist"));
    return is_redundant ? REPETITION_REDUNDANT : REPETITION_DECIDES;
}

static Response substitute_response(Executor *ex, const Request *request, ResponseKind kind)
{
    if (request->purpose == PURPOSE_STEP)
        ex->context.run->steps[request->record_index].interrupted = true;
    if (kind == RESPONSE_OK)
        return (Response){.kind = RESPONSE_OK};
    return (Response){.kind = kind, .sqlstate = "08007", .message = "an injected failure interrupted the statement"};
}

Response disruptions_execute(Executor *ex, const Request *request)
{
    const CheckContext *ctx = &ex->context;
    Target *t = ctx->target;
    if (!t->is_private)
        return t->ops->execute(ctx->environment, ctx->arena, request);
    if (request->purpose == PURPOSE_STEP && ctx->script->records.items[request->record_index].step.fault.kind)
        return disruptions_inject(ex, request, ctx->script->records.items[request->record_index].step.fault);

    g_auto(Arena) scratch = {};
    Statement statement = statement_parse(&scratch, request->sql);
    Verb verb = statement.verb;
    Response response;
    if (try_execute(ex, request, verb, &response))
        return response;
    /* Nothing tells whether these took effect, and a repetition would not be harmless. */
    bool swaps = verb == VERB_ALTER && statement.header.action == ALTER_ACTION_SWAP;
    ex->state.stopped |= swaps;
    if (swaps || verb == VERB_INSERT || verb == VERB_UPDATE || verb == VERB_DELETE)
        return substitute_response(ex, request, RESPONSE_ERROR);

    for (double deadline = target_get_time(t) + (CREATION_TIMEOUT_FACTOR * request->timeout);;) {
        fiber_sleep(RETRY_SECONDS);
        if (!try_execute(ex, request, verb, &response))
            continue;
        Repetition repetition = classify_repetition(ex, request, verb, &response);
        if (repetition != REPETITION_PREMATURE)
            return repetition == REPETITION_DECIDES ? response : substitute_response(ex, request, RESPONSE_OK);
        if (target_get_time(t) >= deadline)
            return (Response){.kind = RESPONSE_TIMEOUT};
    }
}
