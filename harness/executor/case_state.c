#include "harness/executor/case_state.h"

#include <math.h>

static double get_lowest_rate_limit(const CaseState *state, unsigned mask)
{
    double lowest = INFINITY;
    vec_each (c, &state->connections)
        lowest = fmin(lowest, rate_limits_get_lowest(&(*c)->rate_limits, mask));
    vec_each (o, &state->objects)
        lowest = (*o)->dropped ? lowest : fmin(lowest, rate_limits_get_lowest(&(*o)->rate_limits, mask));
    return lowest;
}

bool case_is_throttled(const CaseState *state)
{
    return state->has_throttled_statement || isfinite(get_lowest_rate_limit(state, BACKFILL_LIMITS | BARRIER_LIMITS));
}

double case_get_rate_limit(CaseState *state, const Step *conn_step, const Statement *statement, Objects *upstream)
{
    bool waits = statement_starts_with(statement, "wait");
    bool backfills = header_is_create(&statement->header)
                     || (statement->verb == VERB_ALTER && statement->header.action != ALTER_ACTION_SET);
    RateLimits own = backfills ? case_get_connection(state, conn_step)->rate_limits : (RateLimits){};
    rate_limits_update(&own, statement);
    double lowest = fmin(get_lowest_rate_limit(state, BARRIER_LIMITS), rate_limits_get_lowest(&own, BARRIER_LIMITS));
    if (isfinite(lowest) || !(waits || backfills))
        return lowest;
    lowest = rate_limits_get_lowest(&own, BACKFILL_LIMITS);
    /* An object follows its upstream objects, so one backward pass finds the transitive closure. */
    for (size_t i = state->objects.len; i-- > 0;) {
        Object *o = state->objects.items[i];
        bool is_upstream = statement_waits_for_all_jobs(statement) || statement_references(statement, o->info.name);
        vec_each (downstream, upstream)
            is_upstream |= statement_references(&(*downstream)->statement, o->info.name);
        if (o->dropped || !is_upstream)
            continue;
        vec_push(state->arena, upstream, o);
        /* A table inherits the session's limits, but has no backfill. */
        if (o->info.object != OBJECT_TABLE)
            lowest = fmin(lowest, rate_limits_get_lowest(&o->rate_limits, BACKFILL_LIMITS));
    }
    return lowest;
}

ScriptConnection *case_get_connection(CaseState *state, const Step *step)
{
    vec_each (c, &state->connections)
        if ((*c)->number == step->connection && (*c)->other_database == step->other_database)
            return *c;
    ScriptConnection c = {.number = step->connection, .other_database = step->other_database};
    vec_push(state->arena, &state->connections, arena_copy(state->arena, &c, sizeof c));
    return vec_last(&state->connections);
}

Object *case_apply_step(CaseState *state, size_t record, const Step *step, const Statement *statement)
{
    const Observation *result = &state->steps[record];
    ScriptConnection *c = case_get_connection(state, step);
    if (statement->verb == VERB_SET || statement->verb == VERB_RESET) {
        state->uses_background_ddl |= statement_has_keyword(statement, "background_ddl");
        vec_push(state->arena, &c->settings, result->sql);
        rate_limits_update(&c->rate_limits, statement);
    }
    if (statement_starts_with(statement, "begin start commit rollback abort end"))
        c->in_transaction = statement_starts_with(statement, "begin start");
    c->pinned |= c->in_transaction || statement->verb == VERB_USE || statement_has_keyword(statement, "temporary");
    AlterAction action = statement->header.action;
    state->has_swap |= action == ALTER_ACTION_SWAP;
    state->may_have_lost_objects |= statement_starts_with(statement, "drop cancel recover")
                                    || action == ALTER_ACTION_SWAP || action == ALTER_ACTION_RENAME
                                    || action == ALTER_ACTION_SET_SCHEMA;

    bool retracts = statement->verb == VERB_UPDATE || statement->verb == VERB_DELETE;
    if (!statement_starts_with(statement, "insert flush select explain (")
        && !statement_creates(statement, OBJECT_TABLE) && !statement_creates(statement, OBJECT_MVIEW)
        && !statement_creates(statement, OBJECT_VIEW) && !statement_creates(statement, OBJECT_SCHEMA))
        strlist_add_unique(state->arena, &state->statement_kinds, retracts ? "retract" : statement->kind);
    vec_push(state->arena, &state->accepted_sql, result->sql);
    Object *created = objects_apply(state->arena, &state->objects, step, statement, &result->prediction);
    if (created) {
        created->record = record;
        created->prior_write_count = state->write_count;
        created->rate_limits = c->rate_limits;
        rate_limits_update(&created->rate_limits, statement);
    }
    state->write_count +=
        retracts || statement->verb == VERB_INSERT || statement_creates_sink_into(statement)
        || (created && created->info.object == OBJECT_TABLE && statement_has_keyword(statement, "as"));
    return created;
}

static FailureTraits build_traits(const CaseState *state, Strings classes, Strings operators)
{
    Strings kinds = strlist_copy(state->arena, &state->statement_kinds);
    strlist_sort(&classes);
    strlist_sort(&operators);
    strlist_sort(&kinds);
    return (FailureTraits){classes, operators, kinds};
}

Failure describe_step(const CaseState *state, size_t record, const Statement *statement)
{
    Arena *a = state->arena;
    const Prediction *p = &state->steps[record].prediction;
    Strings classes = {}, operators = {};
    const char *known_bug = statement ? p->known_bug : nullptr;
    bool creates = statement && statement->verb == VERB_CREATE;
    if (creates) {
        strlist_add_unique(a, &classes, object_format_class(a, &p->statement));
        add_operators(a, &operators, &p->statement);
    }
    Objects all = {};
    vec_each (o, &state->objects)
        if (!(*o)->dropped)
            vec_push(a, &all, *o);
    if (!statement)
        vec_extend(a, &all, &state->standalone_jobs);
    bool references_any = creates;
    vec_each (it, &all)
        references_any |= statement && statement_references(statement, (*it)->info.name);
    vec_each (it, &all) {
        const Object *o = *it;
        bool is_job = o->info.object == OBJECT_MVIEW || o->info.object == OBJECT_SINK || o->info.object == OBJECT_INDEX;
        if (references_any ? statement_references(statement, o->info.name) : is_job)
            strlist_add_unique(a, &classes, object_format_class(a, &o->info));
        if (!creates)
            add_operators(a, &operators, &o->info);
        if (!statement && !known_bug)
            known_bug = o->known_bug;
    }
    return (Failure){.field = statement ? FIELD_OPERATION : FIELD_WAITING,
                     .operation = statement ? statement->kind : nullptr,
                     .sql = state->steps[record].sql,
                     .traits = build_traits(state, classes, operators),
                     .known_bug = known_bug,
                     .earlier_sql = state->accepted_sql,
                     .known_bug_mask = statement ? p->known_bugs : (Bitset){},
                     .position = {record, .after_steps = !statement, .unpredicted = p->outcome == OUTCOME_UNKNOWN}};
}

Failure describe_job(const CaseState *state, const Object *job, FailureKind kind, FailureField field)
{
    Strings classes = {}, operators = {};
    vec_push(state->arena, &classes, object_format_class(state->arena, &job->info));
    add_operators(state->arena, &operators, &job->info);
    Failure failure = {kind, field, .sql = state->steps[job->record].sql, .position.record = state->step_index};
    failure.traits = build_traits(state, classes, operators);
    failure.earlier_sql = state->accepted_sql;
    failure.known_bug = job->known_bug;
    failure.known_bug_mask = job->known_bug_mask;
    return failure;
}
