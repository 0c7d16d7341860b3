#include "harness/finding/reproducer.h"

#include "harness/executor/expect.h"
#include "harness/executor/objects.h"
#include "harness/target/order.h"

static void add_step(Arena *a, Script *s, Step step)
{
    vec_push(a, &s->records, (Record){.step = step});
}

static Step wrap_in_explain(Arena *a, Step step)
{
    step.sql = arena_printf(a, EXPLAIN_ORDER "%s", step.sql);
    return step;
}

/* Returns for each record whether it is an independent step that cannot affect `failure`: a query or view that is not
 * the failure's own statement, that no remaining statement reads, and that cannot have disturbed the cluster. */
static bool *find_unrelated_steps(Arena *a, const Script *script, const Execution *run, const Failure *failure)
{
    bool *is_unrelated = arena_array(a, bool, script->records.len);
    Vec(Statement) related = {};
    for (size_t i = script->records.len; failure && i-- > 0;) {
        const Observation *result = &run->steps[i];
        StepRole role = script->records.items[i].step.role;
        const char *name = result->prediction.statement.name;
        if (!result->sql)
            continue;
        bool is_subject =
            g_strcmp0(result->sql, failure->sql) == 0 || (i == failure->position.record && !failure_is_in_job(failure));
        bool is_suspect =
            failure_is_cluster_wide(failure) && (role == STEP_VIEW || response_is_aborted(&result->response));
        /* An index affects the statements that read its table, and every write needs its table. */
        ObjectKind object = result->prediction.statement.object;
        bool is_schema = role == STEP_VIEW && (object == OBJECT_TABLE || object == OBJECT_INDEX);
        is_unrelated[i] = is_role_independent(role) && !is_subject && !is_suspect && !is_schema;
        vec_each (later, &related)
            is_unrelated[i] &= !(role == STEP_VIEW && name && statement_references(later, name));
        if (!is_unrelated[i] && role != STEP_SETUP && role != STEP_STANDALONE)
            vec_push(a, &related, statement_parse(a, result->sql));
    }
    return is_unrelated;
}

Script build_retry_script(Arena *a, const Script *script, const Execution *run, const Failure *failure)
{
    Script s = {.name = script->name};
    const Step recover = {.sql = "RECOVER", .role = STEP_LIFECYCLE};
    bool cluster_wide = failure_is_cluster_wide(failure);
    const bool *is_unrelated = find_unrelated_steps(a, script, run, failure);
    for (size_t i = 0; i < script->records.len && (i <= failure->position.record || cluster_wide); i++) {
        const Observation *result = &run->steps[i];
        Step step = script->records.items[i].step;
        bool is_failing = i == failure->position.record
                          && (!failure->reproducer.assertions.len || !cluster_wide || !failure->position.after_steps);
        bool in_flight = response_is_aborted(&result->response);
        /* A recovery is detected only after the last step, when the job that caused it may already be dropped. */
        bool job_exists =
            result->response.kind == RESPONSE_OK && (!result->dropped || failure->kind == FAILURE_RECOVERY);
        if (result->after_recovery && (cluster_wide || failure_is_in_job(failure)))
            add_step(a, &s, recover);
        if (is_unrelated[i])
            continue;
        if (step.role == STEP_STANDALONE ? !is_failing && !(cluster_wide && (in_flight || job_exists))
                                         : !is_failing && (result->response.kind == RESPONSE_NONE || result->dropped))
            continue;
        /* A rejected step has no effect on later responses. */
        if (!is_failing && failure->kind == FAILURE_MISMATCH && result->response.kind == RESPONSE_ERROR)
            continue;
        step.role =
            step.role == STEP_STANDALONE && (is_failing || !result->dropped || job_exists) ? STEP_LIFECYCLE : step.role;
        if (is_failing && failure->position.in_explain)
            add_step(a, &s, wrap_in_explain(a, step));
        else if (result->response.kind != RESPONSE_NONE)
            add_step(a, &s, step);
    }
    if (run->recovered && cluster_wide)
        add_step(a, &s, recover);
    return s;
}

/* Returns the expectation that the failing step would satisfy without the bug. */
static Expect expect_correct_response(Arena *a, const Execution *run, const Prediction *p, const Failure *failure)
{
    Expect e = {.kind = EXPECT_OK};
    if (p->outcome == OUTCOME_UNKNOWN
        || (failure->kind != FAILURE_MISMATCH && failure->kind != FAILURE_INTERNAL && p->known_bug))
        e = (Expect){.kind = failure->kind != FAILURE_INTERNAL ? EXPECT_COMPLETED : EXPECT_OK,
                     .likely_rejected = failure->kind == FAILURE_PANIC};
    else if (p->outcome == OUTCOME_REJECT)
        e = expect_rejection(a, run, p->sqlstate, p->unpredicted & UNPREDICTED_MESSAGE ? nullptr : p->message);
    else if (failure_is_fatal(failure))
        e = (Expect){.kind = EXPECT_COMPLETED};
    e.has_notices = failure->field == FIELD_NOTICES;
    e.notices = e.has_notices ? p->notices : (Strings){};
    return e;
}

typedef struct ReproducerBuilder {
    Arena *arena;
    Script script;
    Objects objects;
    bool is_workload;
} ReproducerBuilder;

static Record *add_record(ReproducerBuilder *builder, Record record)
{
    vec_push(builder->arena, &builder->script.records, record);
    return &vec_last(&builder->script.records);
}

static void add_drop(ReproducerBuilder *builder, const Object *object, bool cascade)
{
    Step drop = object_build_drop(builder->arena, object, cascade);
    add_record(builder, (Record){.step = drop, .expect.kind = EXPECT_OK, .part = PART_CLEANUP});
}

static void track_accepted_step(ReproducerBuilder *builder, const Step *step, const Observation *result, size_t record)
{
    Statement statement = statement_parse(builder->arena, result->sql);
    Object *created = objects_apply(builder->arena, &builder->objects, step, &statement, &result->prediction);
    if (created)
        created->record = record;
    /* A check would wait for a concurrent failure, which could then not interrupt the following steps. */
    if (statement_starts_with(&statement, "recover") && !step->concurrent)
        add_record(builder,
                   build_check_record(step, RECOVERY_STATUS_SQL, expect_one_row(builder->arena, "RUNNING", 120)))
            ->delay = 0.5;
}

/* True if the response to a step of a workload can depend on the progress of backfills, refreshes or other steps. */
static bool depends_on_timing(const Step *step, const Observation *result)
{
    StatementKind kind = result->prediction.statement.kind;
    return kind == STATEMENT_ALTER || (kind == STATEMENT_QUERY && !step->topic)
           || (result->response.kind == RESPONSE_ERROR && result->prediction.outcome != OUTCOME_REJECT);
}

static void add_observed_step(ReproducerBuilder *builder, const Execution *run, const Record *record, size_t i,
                              bool with_checks)
{
    Arena *a = builder->arena;
    const Observation *result = &run->steps[i];
    const StatementInfo *info = &result->prediction.statement;
    bool expect_accepted = result->response.kind == RESPONSE_OK;
    if (with_checks && result->explained.kind != RESPONSE_NONE && (info->has_order || result->skip_reason)) {
        Observation explained = {.response = result->explained, .has_order = true};
        add_record(builder, (Record){.step = wrap_in_explain(a, record->step),
                                     .expect = expect_observation(a, run, &explained, true),
                                     .part = PART_CHECK});
    }
    if (!response_is_completed(&result->response))
        return;
    Record *added = add_record(builder, (Record){.step = record->step, .comments = record->comments});
    added->expect = expect_observation(a, run, result, with_checks && result->response.column_count);
    if (builder->is_workload && depends_on_timing(&record->step, result))
        added->expect = (Expect){.kind = EXPECT_COMPLETED, .likely_rejected = !expect_accepted};
    if (expect_accepted && with_checks && result->has_flags && info->object != OBJECT_TABLE)
        add_record(builder, build_flags_record(a, &record->step, info, result->flags));
    if (expect_accepted && result->dropped)
        add_drop(builder, &(Object){.info = *info, .step = record->step}, false);
    else if (expect_accepted)
        track_accepted_step(builder, &record->step, result, i);
}

static void add_failing_record(ReproducerBuilder *builder, const Execution *run, const Record *record,
                               const Failure *failure)
{
    const Observation *result = &run->steps[failure->position.record];
    const Prediction *p = failure->position.in_explain && result->explained_prediction ? result->explained_prediction
                                                                                       : &result->prediction;
    Step step = failure->position.in_explain ? wrap_in_explain(builder->arena, record->step) : record->step;
    Record *added = add_record(builder, (Record){.step = step});
    /* An assertion without SQL applies to the failing step's own response. */
    bool applies_to_step = failure->reproducer.assertions.len && !failure->reproducer.assertions.items[0].step.sql;
    added->expect = applies_to_step ? failure->reproducer.assertions.items[0].expect
                                    : expect_correct_response(builder->arena, run, p, failure);
    added->is_failing = !failure->reproducer.assertions.len || applies_to_step;
    if (!failure->position.in_explain && added->expect.kind != EXPECT_ERROR && !added->expect.likely_rejected)
        track_accepted_step(builder, &record->step, result, failure->position.record);
}

/* CASCADE drops most jobs with their upstream relations. Two kinds are dropped first: a refresh view, which can abort
 * the server if dropped with the last table, and a job still being created, which blocks CASCADE. */
static void add_drops(ReproducerBuilder *builder, bool first)
{
    bool background = false;
    vec_each (record, &builder->script.records)
        background |= strcasestr(record->step.sql, "background_ddl") != nullptr;
    for (size_t i = builder->objects.len; i-- > 0;) {
        const Object *o = builder->objects.items[i];
        bool early = o->info.has_refresh || (background && o->has_dependency && o->info.creates_job);
        if (!o->dropped && (first ? early : !early && !o->has_dependency))
            add_drop(builder, o, true);
    }
}

static void add_liveness_check(ReproducerBuilder *builder, bool is_failing)
{
    Record check = build_check_record(&vec_last(&builder->script.records).step, "SELECT 1",
                                      expect_one_row(builder->arena, "1", 1));
    check.is_failing = is_failing;
    check.delay = is_failing ? 2 : 0;
    add_record(builder, check);
}

/* A crash or hang in a workload can need the statements that were in flight with the failing one. */
static void add_aborted_step(ReproducerBuilder *builder, const Execution *run, const Record *record, size_t i)
{
    if (builder->is_workload && response_is_aborted(&run->steps[i].response))
        add_record(builder, (Record){.step = record->step, .expect.kind = EXPECT_COMPLETED});
}

/* Adds the steps that were sent while the concurrent step `failing_index` ran. */
static void add_overlapping_steps(ReproducerBuilder *builder, const Script *script, const Execution *run,
                                  size_t failing_index)
{
    for (size_t i = failing_index + 1; i < script->records.len; i++) {
        add_aborted_step(builder, run, &script->records.items[i], i);
        if (run->steps[i].sql && script->records.items[i].part == PART_CASE)
            add_observed_step(builder, run, &script->records.items[i], i, false);
    }
}

Script build_reproducer(Arena *a, const Script *script, const Execution *run, const Failure *failure)
{
    ReproducerBuilder builder = {.arena = a, .script.name = script->name, .is_workload = script_is_workload(script)};
    bool in_cleanup = failure && failure->field == FIELD_CLEANUP;
    bool has_later_assertion =
        failure && failure->reproducer.assertions.len && failure->reproducer.assertions.items[0].step.sql;
    size_t last = failure ? failure->position.record : SIZE_MAX;
    const bool *is_unrelated = find_unrelated_steps(a, script, run, failure);
    for (size_t i = 0; i < script->records.len && i <= last; i++) {
        /* A script can stop while earlier steps are still queued. */
        if (is_unrelated[i] || !run->steps[i].sql)
            continue;
        const Record *record = &script->records.items[i];
        bool succeeded = run->steps[i].response.kind == RESPONSE_OK;
        if (failure && i != last)
            add_aborted_step(&builder, run, record, i);
        if (i == last && !in_cleanup && !(has_later_assertion && (succeeded || failure->kind != FAILURE_RECOVERY)))
            add_failing_record(&builder, run, record, failure);
        else if (!failure || record->step.role != STEP_STANDALONE || i == last || failure_is_cluster_wide(failure))
            add_observed_step(&builder, run, record, i, !failure);
        if (failure && failure->reproducer.setup.step.sql && failure->reproducer.setup_after == i)
            add_record(&builder, failure->reproducer.setup);
    }
    if (has_later_assertion) {
        vec_extend(a, &builder.script.records, &failure->reproducer.assertions);
        vec_last(&builder.script.records).is_failing = true;
    }
    if (failure && failure->kind == FAILURE_HANG && builder.script.records.len
        && !vec_last(&builder.script.records).expect.attempts)
        vec_last(&builder.script.records).expect.timeout = 20;
    if (failure && failure_is_cluster_wide(failure) && !has_later_assertion && !in_cleanup && last < script->records.len
        && script->records.items[last].step.concurrent)
        add_overlapping_steps(&builder, script, run, last);
    if (failure && failure_is_fatal(failure) && !in_cleanup)
        add_liveness_check(&builder, false);
    add_drops(&builder, true);
    add_drops(&builder, false);
    if (in_cleanup && builder.script.records.len)
        add_liveness_check(&builder, true);
    return builder.script;
}
