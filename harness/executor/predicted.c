/* Executes EXPECT_ORACLE steps. Standalone statements, queries and views run in concurrent batches, with one flags
 * query per batch. */
#include "harness/executor/executor.h"

/* Each running job adds server work to every barrier. */
constexpr size_t MAX_RUNNING_JOBS = 16;
/* The dispatcher decides on a step when it joins a batch, so this bounds the work that follows a deadline. */
constexpr size_t MAX_INDEPENDENT_BATCH = 32;
/* Planning is most of the cost of a batch query, so the plan of only one in this many is recorded. */
constexpr unsigned QUERY_PLAN_SAMPLE_PERIOD = 5;

static const char FLAGS_QUERY_NAME[] = "the fragments query of the flag, row and leak checks";
static const char FLAGS_SQL[] = "SELECT s.name, r.name, f.fragment_id, f.flags, r.id FROM rw_catalog.rw_fragments f "
                                "JOIN rw_catalog.rw_relations r ON r.id = f.table_id "
                                "JOIN rw_catalog.rw_schemas s ON s.id = r.schema_id";

static size_t get_slot_count(Executor *ex, const Step *step)
{
    const ScriptConnection *c = case_get_connection(&ex->state, step);
    return ex->context.options->quick && ex->context.target->live && !c->pinned ? POOL_SIZE - c->closed_count : 1;
}

/* An independent step does not use slot 0, the script's own session, because a panic closes the connection. */
static unsigned get_first_slot(Executor *ex, const Step *step)
{
    return is_role_independent(step->role) && get_slot_count(ex, step) > 1;
}

/* Acquires an idle pooled connection and syncs its session variables with the connection of `step`. */
static Step acquire_slot(Executor *ex, const Step *step)
{
    ScriptConnection *c = case_get_connection(&ex->state, step);
    unsigned slot = get_first_slot(ex, step);
    /* Closed slots can leave fewer connections than there are fibers. */
    while (c->busy[slot]) {
        if (++slot < POOL_SIZE)
            continue;
        fiber_sleep(0.01);
        slot = get_first_slot(ex, step);
    }
    c->busy[slot] = true;
    Step conn_step = *step;
    conn_step.connection += slot * SLOT_STRIDE;
    if (slot && c->synced[slot] < c->settings.len) {
        Strings unsynced = {c->settings.items + c->synced[slot], c->settings.len - c->synced[slot], 0};
        c->synced[slot] = c->settings.len;
        Response response = executor_query(ex, &conn_step, PURPOSE_MAINTENANCE, "copying the session variables",
                                           strlist_join(ex->context.arena, &unsynced, "\n;"));
        ex->state.stopped |= response.kind == RESPONSE_ERROR;
    }
    return conn_step;
}

static void release_slot(Executor *ex, const Step *step, const Step *conn_step, bool is_closed)
{
    ScriptConnection *c = case_get_connection(&ex->state, step);
    unsigned slot = conn_step->connection / SLOT_STRIDE;
    c->busy[slot] = is_closed && slot;
    c->closed_count += c->busy[slot];
}

/* Sends a step or its EXPLAIN, stores the response in the step's Observation, and passes it to the checkers. */
static void send_and_check(Executor *ex, const PendingStep *s, Request request, const Prediction *p)
{
    bool in_explain = request.purpose == PURPOSE_EXPLAIN;
    Response *response = in_explain ? &s->result->explained : &s->result->response;
    *response = executor_send(ex, request);
    Exchange exchange = {request, response, describe_step(&ex->state, s->record, &s->statement), .prediction = p};
    exchange.is_explain = in_explain || s->statement.header.is_explain;
    exchange.is_independent = is_role_independent(s->step->role);
    if (in_explain) {
        exchange.description.operation = "explain";
        exchange.description.sql = request.sql;
        exchange.description.position = (FailurePosition){s->record, true, false, p->outcome == OUTCOME_UNKNOWN};
    }
    if (executor_check_response(ex, &exchange) && exchange.is_explain)
        s->result->has_order = order_parse_response(ex->context.arena, response, &s->result->order);
}

static void run_explain(Executor *ex, const PendingStep *s, const Step *conn_step)
{
    const char *sql = arena_printf(ex->context.arena, EXPLAIN_ORDER "%s", s->result->sql);
    Prediction p = executor_predict(ex, s->step, sql);
    /* Some known bugs are triggered during planning. */
    if (!s->send && p.known_bug && p.outcome != OUTCOME_ACCEPT)
        return;
    send_and_check(ex, s, build_request(PURPOSE_EXPLAIN, sql, s->record, conn_step), &p);
    s->result->explained_prediction = arena_copy(ex->context.arena, &p, sizeof p);
}

static void update_counters(Executor *ex, const PendingStep *s)
{
    ExecutionCounters *t = &ex->context.run->counters;
    Observation *result = s->result;
    bool explained = result->response.kind == RESPONSE_NONE;
    const Response *response = explained ? &result->explained : &result->response;
    /* DML and FLUSH only prepare data for other statements; the oracle does not predict them. */
    if (s->step->role == STEP_SETUP || !(response_is_completed(response) || response->kind == RESPONSE_PANIC)
        || s->result->prediction.statement.kind == STATEMENT_DML || statement_starts_with(&s->statement, "flush"))
        return;
    s->result->counted = true;
    t->compared++;
    t->expect_accepted += response->kind == RESPONSE_OK;
    t->expect_unknown += (explained ? result->explained_prediction : &result->prediction)->outcome == OUTCOME_UNKNOWN;
    t->explained += explained;
    t->jobs_sent += !explained && s->explain;
    t->jobs_created += !explained && s->explain && s->created;
}

static Object *register_accepted_step(Executor *ex, const PendingStep *s)
{
    vec_each (notice, &s->result->response.notices)
        if (g_str_has_suffix(*notice, "already exists, skipping"))
            return nullptr;
    if (s->step->role == STEP_QUERY)
        return nullptr;
    if (s->step->role != STEP_STANDALONE && s->result->prediction.outcome != OUTCOME_REJECT)
        return executor_apply_step(ex, s->record, &s->statement);

    /* The oracle does not track this job, so it must be dropped before another statement can observe it. */
    Object *created = objects_apply(ex->context.arena, &(Objects){}, s->step, &s->statement, &s->result->prediction);
    if (created) {
        created->record = s->record;
        vec_push(ex->context.arena, &ex->state.standalone_jobs, created);
    } else if (s->step->role != STEP_STANDALONE && !ex->context.options->observe_only) {
        ex->state.stopped = true;
    }
    return created;
}

/* The EXPLAIN follows the step, because a panic in it would close the step's connection. */
static void record_server_plan(Executor *ex, const PendingStep *s, const Step *conn_step)
{
    const ExecuteOptions *options = ex->context.options;
    if (!options->record_plan || s->step->role == STEP_SETUP || s->result->response.kind != RESPONSE_OK
        || !(s->statement.verb == VERB_QUERY || statement_creates(&s->statement, OBJECT_MVIEW)))
        return;
    if (s->step->role == STEP_QUERY && g_str_hash(s->step->sql) % QUERY_PLAN_SAMPLE_PERIOD)
        return;
    const char *sql = arena_printf(ex->context.arena, "EXPLAIN %s", s->result->sql);
    Response plan = executor_query(ex, conn_step, PURPOSE_INSPECT, nullptr, sql);
    if (plan.kind == RESPONSE_OK)
        options->record_plan(options->context, &plan);
}

static void send_step(Executor *ex, PendingStep *s)
{
    if (ex->state.stopped)
        return;
    const Prediction *p = &s->result->prediction;
    Step conn_step = acquire_slot(ex, s->step);
    /* A CREATE that the frontend rejects tests more than its EXPLAIN at the same cost. */
    bool rejected = p->outcome == OUTCOME_REJECT && !ex->context.options->observe_only;
    if (s->explain
        && (!s->send || ex->context.target->recorded
            || (!rejected && (p->statement.has_order || !ex->context.options->quick))))
        run_explain(ex, s, &conn_step);
    bool is_closed = s->result->explained.kind == RESPONSE_PANIC;
    if (s->send && !ex->state.stopped && !is_closed) {
        CALL_CHECKERS(ex, before_send, s->record);
        send_and_check(ex, s, build_request(PURPOSE_STEP, s->result->sql, s->record, &conn_step), p);
        /* When the oracle is the target, an unknown response is treated as success. */
        if (s->result->response.kind == RESPONSE_OK || s->result->response.kind == RESPONSE_UNKNOWN)
            s->created = register_accepted_step(ex, s);
        record_server_plan(ex, s, &conn_step);
    }
    release_slot(ex, s->step, &conn_step, is_closed || s->result->response.kind == RESPONSE_PANIC);
    update_counters(ex, s);
}

static void store_fragments(Executor *ex, Object *job, const Response *response)
{
    Observation *result = &ex->context.run->steps[job->record];
    for (size_t row = 0; row < response_count_rows(response); row++) {
        const char *schema = response_get_cell(response, row, 0), *name = response_get_cell(response, row, 1);
        if ((name && !g_str_equal(name, job->info.name))
            || (schema && job->info.schema && !g_str_equal(schema, job->info.schema)))
            continue;
        result->has_flags = true;
        result->flags |= flags_parse(ex->context.arena, response_get_text(response, row, 3));
        job->id = response_get_cell(response, row, 4);
        if (response_get_cell(response, row, 2))
            vec_push(ex->context.arena, &job->fragment_ids, response_get_cell(response, row, 2));
    }
}

static void read_fragments(Executor *ex, const PendingStep *pending_steps, size_t count)
{
    Response response = {};
    for (const PendingStep *s = pending_steps; s < pending_steps + count; s++) {
        Object *job = s->created;
        if (!job || !object_is_relation(job->info.object) || job->info.object == OBJECT_VIEW
            || job->info.object == OBJECT_SUBSCRIPTION || (job->step.role == STEP_SETUP && ex->context.options->quick))
            continue;
        Step conn_step = {.connection = CATALOG_CONNECTION, .other_database = job->step.other_database};
        if (response.kind == RESPONSE_NONE)
            response = executor_query(ex, &conn_step, PURPOSE_FLAGS, FLAGS_QUERY_NAME, FLAGS_SQL);
        store_fragments(ex, job, &response);
        /* Some releases list a background sink or index only once its backfill has finished. */
        if (response.kind == RESPONSE_OK && job->info.creates_job
            && (s->result->has_flags || !ex->state.uses_background_ddl))
            executor_count_query(ex, "finding the fragments of a new job",
                                 s->result->has_flags ? nullptr : "rw_fragments has no row for the job");
        CALL_CHECKERS(ex, after_create, job);
    }
}

static void send_from_batch(void *context, size_t i)
{
    send_step(context, &((Executor *)context)->batch.items[i]);
}

void flush_batch(Executor *ex)
{
    if (!ex->batch.len)
        return;
    const Step *first = ex->batch.items[0].step;
    fiber_run_parallel(ex->batch.len, get_slot_count(ex, first) - get_first_slot(ex, first), send_from_batch, ex);
    read_fragments(ex, ex->batch.items, ex->batch.len);
    ex->batch.len = 0;
}

static void drop_standalone_job(void *context, size_t i)
{
    Executor *ex = context;
    Object *job = ex->state.standalone_jobs.items[i];
    Step conn_step = acquire_slot(ex, &job->step);
    Response response = executor_query(ex, &conn_step, PURPOSE_MAINTENANCE, "dropping a checked job",
                                       object_build_drop(ex->context.arena, job, false).sql);
    release_slot(ex, &job->step, &conn_step, false);
    ex->context.run->steps[job->record].dropped = response.kind == RESPONSE_OK;
    ex->state.stopped |= response.kind == RESPONSE_ERROR && ex->context.target->live;
    vec_push(ex->context.arena, &ex->state.dropped_jobs, job);
}

void drop_standalone_jobs(Executor *ex)
{
    size_t slot_count = POOL_SIZE;
    vec_each (job, &ex->state.standalone_jobs)
        slot_count = MIN(slot_count, get_slot_count(ex, &(*job)->step));
    fiber_run_parallel(ex->state.standalone_jobs.len, slot_count, drop_standalone_job, ex);
    ex->state.standalone_jobs.len = 0;
}

static bool can_create_job(const PendingStep *s)
{
    return s->send && s->result->prediction.outcome != OUTCOME_REJECT;
}

/* An index changes other jobs' plans, and two sinks into tables can form a cycle that neither forms alone. */
static bool has_conflict(const Statement *left, const Statement *right)
{
    return statement_creates(left, OBJECT_INDEX) || statement_creates(right, OBJECT_INDEX)
           || (statement_creates_sink_into(left) && statement_creates_sink_into(right));
}

/* True if `s` can run concurrently with the batched statements and the running standalone jobs. */
static bool can_add_to_batch(Executor *ex, const PendingStep *s)
{
    const char *name = s->result->prediction.statement.name;
    size_t job_count = ex->state.standalone_jobs.len + can_create_job(s);
    vec_each (other, &ex->batch) {
        job_count += can_create_job(other);
        if (case_get_connection(&ex->state, s->step) != case_get_connection(&ex->state, other->step)
            || has_conflict(&s->statement, &other->statement)
            || (other->send && name && g_strcmp0(other->result->prediction.statement.name, name) == 0))
            return false;
    }
    vec_each (job, &ex->state.standalone_jobs)
        if (g_strcmp0((*job)->info.name, name) == 0 || has_conflict(&s->statement, &(*job)->statement))
            return false;
    return job_count <= MAX_RUNNING_JOBS;
}

bool needs_batch_flush(Executor *ex, const Step *step, const Statement *statement)
{
    if (ex->batch.len && ex->batch.items[0].step->role != step->role)
        return true;
    if (!is_role_independent(step->role))
        return step->role != STEP_STANDALONE;
    vec_each (other, &ex->batch) {
        const char *name = other->result->prediction.statement.name;
        if (case_get_connection(&ex->state, step) != case_get_connection(&ex->state, other->step)
            || (step->role == STEP_VIEW && name && statement_references(statement, name))
            /* An index changes the plans of views. */
            || statement_creates(statement, OBJECT_INDEX) != statement_creates(&other->statement, OBJECT_INDEX))
            return true;
    }
    return !ex->batch.len || ex->batch.len >= MAX_INDEPENDENT_BATCH;
}

void run_predicted(Executor *ex, PendingStep pending)
{
    if (is_role_independent(pending.step->role) && get_slot_count(ex, pending.step) > 1) {
        vec_push(ex->context.arena, &ex->batch, pending);
        return;
    }
    if (pending.step->role == STEP_STANDALONE && get_slot_count(ex, pending.step) > 1) {
        if (!can_add_to_batch(ex, &pending)) {
            flush_batch(ex);
            drop_standalone_jobs(ex);
        }
        vec_push(ex->context.arena, &ex->batch, pending);
        return;
    }
    flush_batch(ex);
    send_step(ex, &pending);
    read_fragments(ex, &pending, 1);
    if (pending.step->role == STEP_STANDALONE || pending.result->prediction.outcome == OUTCOME_REJECT)
        drop_standalone_jobs(ex);
}
