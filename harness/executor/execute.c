#include "harness/executor/executor.h"
#include "harness/executor/expected_rows.h"

constexpr double DEFAULT_TIMEOUT_SECONDS = 30;

Request build_request(Purpose purpose, const char *sql, size_t record, const Step *conn_step)
{
    return (Request){purpose, sql, record, conn_step->connection, conn_step->other_database, 0, false};
}

unsigned get_cluster_generation(const Target *target)
{
    return 2 * (target->cluster.requested_recoveries + target->cluster.restarts) + target->cluster.disruption_count;
}

/* The caller holds the statement lock, so this bypasses executor_send(). */
static void wait_for_recovery(Executor *ex, bool other_database)
{
    Request request = build_request(PURPOSE_INSPECT, RECOVERY_STATUS_SQL, ex->state.step_index,
                                    &(Step){.connection = CATALOG_CONNECTION, .other_database = other_database});
    request.timeout = ex->context.timeout_seconds;
    const Target *t = ex->context.target;
    for (double deadline = target_get_time(t) + request.timeout; target_get_time(t) < deadline; fiber_sleep(0.1)) {
        Response status = ex->context.target->ops->execute(ex->context.environment, ex->context.arena, &request);
        if (status.kind != RESPONSE_OK || g_str_equal(response_get_text(&status, 0, 0), "RUNNING"))
            return;
    }
}

Response executor_send(Executor *ex, Request request)
{
    /* A recovery fails all in-flight statements, so RECOVER takes the statement lock exclusively. */
    Target *t = ex->context.target;
    const ExecuteOptions *options = ex->context.options;
    if (options->before_request)
        options->before_request(options->context, &ex->context.run->counters);
    bool is_step = request.purpose == PURPOSE_STEP,
         recovers = is_step && g_ascii_strcasecmp(request.sql, "RECOVER") == 0
                    && !(t->is_private && ex->context.script->records.items[request.record_index].step.fault.kind);
    request.timeout = request.timeout > 0 ? request.timeout : ex->context.timeout_seconds;
    const Prediction *p = &ex->context.run->steps[request.record_index].prediction;
    bool creates = p->statement.creates_job || (p->outcome == OUTCOME_UNKNOWN && p->statement.kind == STATEMENT_CREATE);
    request.is_job_ddl =
        ((is_step && creates) || g_str_has_prefix(request.sql, "DROP ")) && !case_is_throttled(&ex->state);
    /* Concurrent steps share this connection. */
    bool is_shared = request.connection == CATALOG_CONNECTION;
    if (is_shared)
        rwlock_acquire(&ex->catalog_lock, true);
    rwlock_acquire(&t->cluster.statement_lock, recovers);
    if (is_step && ex->recovery_count != t->cluster.requested_recoveries) {
        ex->context.run->steps[request.record_index].after_recovery = true;
        ex->recovery_count = t->cluster.requested_recoveries;
    }
    ex->state.flushed &= !is_step;
    disruptions_wait(ex);
    double start = fiber_get_time();
    unsigned generation = get_cluster_generation(t);
    Response response = disruptions_execute(ex, &request);
    if (is_step)
        ex->context.run->steps[request.record_index].timing =
            (StepTiming){start, fiber_get_time(), generation, get_cluster_generation(t)};
    double latency = response.kind == RESPONSE_TIMEOUT || t->cluster.disruption_count ? 0 : fiber_get_time() - start;
    ex->context.run->max_latency = MAX(ex->context.run->max_latency, latency);
    if (recovers && t->live) {
        ex->recovery_count = ++t->cluster.requested_recoveries;
        wait_for_recovery(ex, request.other_database);
    }
    rwlock_release(&t->cluster.statement_lock);
    if (is_shared)
        rwlock_release(&ex->catalog_lock);
    ex->state.stopped |= fiber_is_stopping() || t->cluster.failure;
    return response;
}

Response executor_query(Executor *ex, const Step *conn_step, Purpose purpose, const char *name, const char *sql)
{
    if (ex->state.stopped)
        return (Response){};
    Request request = build_request(purpose, sql, ex->state.step_index, conn_step);
    Response response = executor_send(ex, request);
    if (name && response_is_completed(&response) && !response_is_recovery_error(&response))
        executor_count_query(ex, name, response.message);
    if (response_is_aborted(&response))
        executor_check_response(
            ex,
            &(Exchange){request, &response, .description = describe_step(&ex->state, request.record_index, nullptr)});
    return response;
}

Prediction executor_predict(Executor *ex, const Step *step, const char *sql)
{
    OracleSession *session = sessions_get(&ex->sessions, step->connection, step->other_database);
    return oracle_preview(session, ex->context.arena, sql, strlen(sql));
}

Object *executor_apply_step(Executor *ex, size_t record, const Statement *statement)
{
    const Step *step = &ex->context.script->records.items[record].step;
    const char *sql = ex->context.run->steps[record].sql;
    /* The oracle applies only statements that the target accepted, so one misprediction does not cascade. */
    Arena scratch = {};
    (void)oracle_run(sessions_get(&ex->sessions, step->connection, step->other_database), &scratch, sql, strlen(sql));
    arena_free(&scratch);
    return case_apply_step(&ex->state, record, step, statement);
}

/* Returns the reason to skip the step, or null to send it. */
static const char *get_skip_reason(Executor *ex, const Record *rec, PendingStep *pending)
{
    const Observation *result = pending->result;
    const Statement *statement = &pending->statement;
    if (strstr(result->sql, CASE_KAFKA)) {
        pending->explain = false;
        return "it needs a broker (--kafka)";
    }
    if (rec->step.fault.kind && ex->context.target->live && !ex->context.target->is_private)
        return "it injects a failure, which needs a cluster that rwconform started (--risingwave)";
    GuardDecision decision = guard_check_step(&ex->guard, result->sql, rec->step.role, &result->prediction);
    pending->explain &= decision.can_explain;
    if (decision.reason) {
        ex->context.run->counters.withheld += !pending->explain;
        return decision.reason;
    }
    if (!ex->context.options->dispatch || rec->expect.kind != EXPECT_ORACLE)
        return nullptr;
    Failure description = describe_step(&ex->state, pending->record, statement);
    switch (
        ex->context.options->dispatch(ex->context.options->context, &rec->step, &result->prediction, &description)) {
    case DISPATCH_SEND: return nullptr;
    case DISPATCH_EXPLAIN: return pending->explain ? "its EXPLAIN is sufficient" : nullptr;
    case DISPATCH_AVOID: ex->context.run->counters.avoided++; return "it would trigger a known bug";
    case DISPATCH_STOP:
        flush_batch(ex);
        ex->state.stopped = true;
        [[fallthrough]];
    case DISPATCH_SKIP: pending->explain = false; return "it was skipped";
    }
    return nullptr;
}

static void run_asserted(Executor *ex, size_t record, const Statement *statement)
{
    const Record *rec = &ex->context.script->records.items[record];
    const Expect *e = &rec->expect;
    Observation *result = &ex->context.run->steps[record];
    Request request = build_request(PURPOSE_STEP, result->sql, record, &rec->step);
    request.timeout = e->timeout;
    Exchange exchange = {request, &result->response, describe_step(&ex->state, record, statement), .expect = e};
    bool passed = false;
    for (unsigned attempt = 1; !ex->state.stopped; attempt++) {
        result->response = executor_send(ex, request);
        if (!response_is_completed(&result->response) || response_is_recovery_error(&result->response))
            break;
        passed = compare_with_expectation(ex->context.arena, e, &result->response, &(Failure){});
        if (passed || attempt >= e->attempts || !ex->context.target->live)
            break;
        fiber_sleep(e->backoff);
    }
    if (ex->state.stopped)
        return;
    bool accepted = executor_check_response(ex, &exchange);
    if (accepted && !response_is_completed(&result->response)) {
        result->skip_reason = "the target has no response for it";
        ex->state.stopped = !ex->context.options->observe_only;
    }
    if (ex->state.stopped || result->skip_reason)
        return;
    ex->context.run->counters.compared += rec->part == PART_CASE;
    result->has_order = order_parse_response(ex->context.arena, &result->response, &result->order);
    if (result->response.kind == RESPONSE_OK)
        executor_apply_step(ex, record, statement);
    if (passed && e->kind == EXPECT_VALUE)
        expected_rows_bind(ex->context.arena, e, &result->response, &ex->variables);
    ex->state.stopped = !accepted && !ex->context.options->keep_going;
}

void executor_run_step(Executor *ex, size_t record)
{
    const Record *rec = &ex->context.script->records.items[record];
    Observation *result = &ex->context.run->steps[record];
    const char *sql = expand_placeholders(ex->context.arena, rec->step.sql, ex->context.environment->database,
                                          ex->context.environment->kafka);
    sql = expand_variables(ex->context.arena, sql, &ex->variables);
    PendingStep pending = {record, &rec->step, result, .statement = statement_parse(ex->context.arena, sql)};
    const Statement *statement = &pending.statement;
    bool uses_oracle = rec->expect.kind == EXPECT_ORACLE;

    if (!uses_oracle || needs_batch_flush(ex, &rec->step, statement)) {
        flush_batch(ex);
        if (statement->verb != VERB_SET)
            drop_standalone_jobs(ex);
    }
    if (!ex->state.is_workload)
        CALL_CHECKERS(ex, between_steps, statement);
    if (ex->state.stopped)
        return;

    ex->state.step_index = ex->state.is_workload ? MAX(ex->state.step_index, record) : record;
    result->sql = sql;
    result->prediction = executor_predict(ex, &rec->step, sql);
    const StatementInfo *s = &result->prediction.statement;
    pending.explain = uses_oracle && statement->verb == VERB_CREATE
                      && (s->object == OBJECT_MVIEW || s->object == OBJECT_SINK
                          || (s->has_order && (s->object == OBJECT_INDEX || s->object == OBJECT_TABLE)));
    result->skip_reason = get_skip_reason(ex, rec, &pending);
    pending.send = !result->skip_reason;
    RateLimits limits = {};
    if (pending.send && statement->verb == VERB_CREATE)
        rate_limits_update(&limits, statement);
    ex->state.has_throttled_statement = limits.low_mask || (ex->batch.len && ex->state.has_throttled_statement);
    if (ex->context.target->live && rec->delay > 0)
        fiber_sleep(rec->delay);
    if (uses_oracle)
        run_predicted(ex, pending);
    else if (pending.send)
        run_asserted(ex, record, statement);
    else
        ex->state.stopped = true;
}

/* A case without inserts checks no rows, so its jobs can use the minimum parallelism. */
static void minimize_parallelism(Executor *ex)
{
    vec_each (rec, &ex->context.script->records)
        if (strcasestr(rec->step.sql, "parallelism") || strncasecmp(rec->step.sql, "insert", 6) == 0)
            return;
    const char *name = "setting the parallelism";
    if (executor_query(ex, &(Step){}, PURPOSE_MAINTENANCE, name, MIN_PARALLELISM_SQL).kind == RESPONSE_OK)
        vec_push(ex->context.arena, &case_get_connection(&ex->state, &(Step){})->settings, MIN_PARALLELISM_SQL);
}

OracleConfig executor_get_oracle_config(const Executor *ex)
{
    const CheckContext *ctx = &ex->context;
    OracleConfig config = target_get_oracle_config(ctx->target, ctx->options->release);
    config.database = ctx->run->database;
    config.debug_assertions = ctx->options->debug_assertions;
    return config;
}

bool executor_open(Executor *ex)
{
    CheckContext *context = &ex->context;
    Arena *a = context->arena;
    Target *target = context->target;
    disruptions_open(ex);
    const ExecuteOptions *options = context->options;
    Execution *run = context->run;
    context->case_state = &ex->state;
    context->executor = ex;
    /* Concurrent cases slow statements down, and canceling a job can itself destabilize the server. */
    context->timeout_seconds = options->timeout_seconds > 0 ? options->timeout_seconds : DEFAULT_TIMEOUT_SECONDS;
    context->timeout_seconds *= options->quick ? 2 : 1;
    ex->state = (CaseState){.arena = a, .steps = run->steps};
    if (!context->script->records.len || !(context->environment = target->ops->open(target, context->script)))
        return false;
    run->database = str_copy(a, context->environment->database);
    run->kafka = str_copy(a, context->environment->kafka);
    ex->guard = (Guard){run->database, run->kafka, target->disposable, {.arena = a}};
    ex->recovery_count = target->cluster.requested_recoveries;
    run->restarts = target->cluster.restarts;
    sessions_open(&ex->sessions, a, context->script, executor_get_oracle_config(ex));

    ex->state.is_workload = script_is_workload(ex->context.script);
    executor_add_checkers(ex);
    executor_create_topics(ex);
    CALL_CHECKERS(ex, start);
    if (options->quick && target->live)
        minimize_parallelism(ex);
    return true;
}

void executor_close(Executor *ex)
{
    Target *target = ex->context.target;
    CaseEnvironment *environment = ex->context.environment;
    executor_join_steps(ex);
    flush_batch(ex);
    ex->context.run->finished = !ex->state.stopped;
    CALL_CHECKERS(ex, between_steps, nullptr);
    CALL_CHECKERS(ex, finish);
    ex->context.run->recovered = ex->recovery_count != target->cluster.requested_recoveries;
    if (environment->setup_error || environment->setup_count)
        executor_count_query(ex, "the session set-up", environment->setup_error);
    CrashInfo crash = target->ops->close(environment, ex->context.arena);
    executor_delete_topics(ex);
    CALL_CHECKERS(ex, after_close, &crash);
    executor_skip_explained_errors(ex, &crash);
    sessions_close(&ex->sessions);
    disruptions_close(ex);
}

Execution execute_script_once(Arena *a, Target *target, const Script *script, const ExecuteOptions *options)
{
    Execution run = {.steps = arena_array(a, Observation, script->records.len)};
    Executor ex = {.context = {.arena = a, .target = target, .script = script, .options = options, .run = &run}};
    if (!executor_open(&ex))
        return run;
    for (size_t i = 0; i < script->records.len && !ex.state.stopped; i++)
        if (script->records.items[i].part != PART_SCAFFOLD)
            executor_submit_step(&ex, i);
    executor_close(&ex);
    return run;
}

bool script_needs_isolation(const Script *script)
{
    if (script_has_fault(script))
        return false;
    g_auto(Arena) a = {};
    vec_each (record, &script->records) {
        Statement statement = statement_parse(&a, record->step.sql);
        if (statement.verb == VERB_RECOVER || statement_waits_for_all_jobs(&statement))
            return true;
    }
    return false;
}
