/* Checks invariants of the catalog: SHOW CREATE recreates an object, an ALTER keeps the rest of a definition, a
 * dependent blocks a DROP, and a dropped job leaves no internal tables or dependencies. */
#include "harness/checkers/definition.h"
#include "harness/checkers/sampling.h"
#include "harness/target/order.h"
#include "sql/outline.h"

constexpr unsigned DEFINITION_SAMPLE_PERIOD = 8;
constexpr unsigned DROP_SAMPLE_PERIOD = 4;
constexpr unsigned MAX_READ_ATTEMPTS = 3;

static const char EXPLAIN_VERBOSE[] = "EXPLAIN (VERBOSE) ";
static const char REMAINS_SQL[] =
    "SELECT id, location FROM (SELECT objid AS id, 'rw_depend' AS location FROM rw_catalog.rw_depend UNION "
    "SELECT i.job_id, 'rw_internal_tables' FROM rw_catalog.rw_internal_tables i) AS r "
    "WHERE id IN (${job}) AND id NOT IN (SELECT id FROM rw_catalog.rw_relations)";

typedef struct CatalogState {
    size_t visited_count; /* of CaseState.objects, whose definitions were checked */
    /* These describe the last step if it is an ALTER: */
    size_t alter_record;
    const Object *altered;
    const char *old_definition;
    Objects dependents; /* those of a renamed object whose definitions were valid */
} CatalogState;

static bool is_enabled(const CheckContext *ctx)
{
    return !ctx->case_state->stopped && sample_is_checker_needed(ctx) && !ctx->case_state->is_workload;
}

static bool is_checked_object(CheckContext *ctx, const Object *o)
{
    return object_is_relation(o->info.object) && o->info.schema && !o->dropped
           && !case_get_connection(ctx->case_state, &o->step)->in_transaction;
}

static Failure describe_violation(const CheckContext *ctx, const Object *o, const char *name, const char *behavior)
{
    Failure failure = describe_job(ctx->case_state, o, FAILURE_CATALOG, FIELD_OPERATION);
    failure.operation = name;
    failure.expected_behavior = behavior;
    failure.known_bug = nullptr;
    failure.known_bug_mask = (Bitset){};
    failure.position.record = o->step.role == STEP_STANDALONE ? o->record : failure.position.record;
    return failure;
}

/* Returns a query for `expression` over the row of `o` in rw_relations. */
static const char *format_catalog_query(Arena *a, const Object *o, const char *expression)
{
    return arena_printf(a,
                        "SELECT %s FROM rw_catalog.rw_relations WHERE name = %s AND schema_id = "
                        "(SELECT id FROM rw_catalog.rw_schemas WHERE name = %s)",
                        expression, sql_quote_string(a, o->info.name), sql_quote_string(a, o->info.schema));
}

/* Returns null if the definition is unavailable. */
static const char *read_definition(CheckContext *ctx, const Object *o)
{
    Arena *a = ctx->arena;
    const CaseState *state = ctx->case_state;
    const char *sql = arena_printf(a, "SHOW CREATE %s %s", get_object_kind_sql(o->info.object),
                                   sql_quote_name(a, o->info.schema, o->info.name));
    Step conn_step = {.connection = CATALOG_CONNECTION, .other_database = o->step.other_database};
    Response response = check_query(ctx, &conn_step, QUERY_READ, nullptr, sql);
    const char *definition = response_get_cell(&response, 0, 1);
    if (response.kind == RESPONSE_ERROR && (state->uses_background_ddl || state->may_have_lost_objects))
        check_skip(ctx, "the object is still being created, or was dropped or renamed indirectly");
    else if (response_is_completed(&response))
        check_count_query(ctx, "SHOW CREATE", response.message ?: definition ? nullptr : "it printed no definition");
    return definition;
}

/* Returns the offset of the text to explain in `definition`. A view has no plan of its own. */
static size_t get_explained_offset(Arena *a, const Object *o, const char *definition)
{
    const OutlineNode *query = o->info.object == OBJECT_VIEW ? outline_parse(a, definition).query : nullptr;
    return query ? query->first->start : 0;
}

/* Returns RESPONSE_NONE if planning would trigger a known bug. */
static Response explain_definition(CheckContext *ctx, const Object *o, const char *explain, const char *definition)
{
    Arena *a = ctx->arena;
    const char *sql = arena_printf(a, "%s%s", explain, definition + get_explained_offset(a, o, definition));
    Prediction p = oracle_preview(check_get_oracle_session(ctx, &o->step), a, sql, strlen(sql));
    return p.known_bug && p.outcome != OUTCOME_ACCEPT ? (Response){}
                                                      : check_query(ctx, &o->step, QUERY_READ, nullptr, sql);
}

/* The reproducer reads the definition again, so that it passes once the server prints a correct one. */
static void report_definition(CheckContext *ctx, const Object *o, Failure failure, const char *explain,
                              const char *definition, Expect expect)
{
    Arena *a = ctx->arena;
    size_t offset = get_explained_offset(a, o, definition);
    const char *text = offset
                           ? arena_printf(a, "substr(definition, %ld)", g_utf8_strlen(definition, (gssize)offset) + 1)
                           : "definition";
    failure_add_assertion(a, &failure, &o->step, format_catalog_query(a, o, text),
                          (Expect){.kind = EXPECT_VALUE, .variable = "definition"});
    failure_add_assertion(a, &failure, &o->step, arena_printf(a, "%s${definition}", explain), expect);
    check_fail(ctx, failure);
}

static const char *format_plan(Arena *a, const Response *plan)
{
    Strings lines = response_format_rows(a, plan, false);
    return plan->message ?: strlist_join(a, &lines, "\n");
}

/* EXPLAIN ignores the query of CREATE TABLE AS, whose definition has the resulting columns instead. */
static bool has_comparable_plan(Arena *a, const Object *o, const char *sql)
{
    ObjectKind kind = o->info.object;
    return kind != OBJECT_SOURCE && kind != OBJECT_SUBSCRIPTION
           && !(kind == OBJECT_TABLE && outline_parse(a, sql).query);
}

/* Planning a definition tests it as creating it would, at a fraction of the cost. */
static void check_definition(CheckContext *ctx, const Object *o)
{
    Arena *a = ctx->arena;
    const char *sql = ctx->run->steps[o->record].sql;
    if (!is_enabled(ctx) || !is_checked_object(ctx, o) || o->is_query_stale
        || !sample_is_selected(ctx, sql, "show-create", DEFINITION_SAMPLE_PERIOD) || !has_comparable_plan(a, o, sql))
        return;
    const char *definition = read_definition(ctx, o);
    Response expected = definition ? explain_definition(ctx, o, EXPLAIN_VERBOSE, sql) : (Response){};
    if (expected.kind == RESPONSE_ERROR)
        check_skip(ctx, "the statement cannot be explained");
    if (expected.kind != RESPONSE_OK)
        return;
    Failure failure = describe_violation(ctx, o, "show-create", "The plan of the statement that created the object:");
    failure.expected = format_plan(a, &expected);
    /* A plan can contain the time, or depend on the order of a hash table. */
    for (unsigned attempt = 0; attempt < MAX_READ_ATTEMPTS; attempt++) {
        Response observed = explain_definition(ctx, o, EXPLAIN_VERBOSE, definition);
        if (!response_is_completed(&observed))
            return;
        failure.observed = format_plan(a, &observed);
        failure.field = observed.kind == RESPONSE_ERROR ? FIELD_OUTCOME : FIELD_OPERATION;
        if (g_str_equal(failure.expected, failure.observed)) {
            check_pass(ctx);
            return;
        }
        Response repeated = explain_definition(ctx, o, EXPLAIN_VERBOSE, sql);
        if (!g_str_equal(failure.expected, format_plan(a, &repeated))) {
            check_skip(ctx, "the statement's plan is not stable");
            return;
        }
    }
    Expect plan = {.kind = EXPECT_ROWS, .types = "T", .rows = response_format_rows(a, &expected, false)};
    report_definition(ctx, o, failure, EXPLAIN_VERBOSE, definition,
                      failure.field == FIELD_OUTCOME ? (Expect){.kind = EXPECT_OK} : plan);
}

static void check_standalone_definition(CheckContext *ctx, const Object *job)
{
    if (job->step.role == STEP_STANDALONE)
        check_definition(ctx, job);
}

/* Returns the only object named `name`, or null. */
static const Object *find_unique_object(CheckContext *ctx, const char *name)
{
    const Object *found = nullptr;
    size_t count = 0;
    vec_each (o, &ctx->case_state->objects)
        if (!(*o)->dropped && g_strcmp0((*o)->info.name, name) == 0) {
            found = *o;
            count++;
        }
    return count == 1 && is_checked_object(ctx, found) ? found : nullptr;
}

static void save_definitions(CheckContext *ctx, size_t record)
{
    CatalogState *state = ctx->state;
    const Observation *step = &ctx->run->steps[record];
    const StatementInfo *info = &step->prediction.statement;
    if (info->kind != STATEMENT_ALTER || step->prediction.outcome == OUTCOME_REJECT || !is_enabled(ctx))
        return;
    const Object *o = find_unique_object(ctx, info->name);
    state->old_definition = o && o->info.object == info->object ? read_definition(ctx, o) : nullptr;
    state->altered = state->old_definition ? o : nullptr;
    state->alter_record = record;
    state->dependents.len = 0;
    if (!state->altered || statement_parse(ctx->arena, step->sql).header.action != ALTER_ACTION_RENAME)
        return;
    vec_each (it, &ctx->case_state->objects) {
        const char *definition =
            (*it)->has_dependency && *it != o && is_checked_object(ctx, *it) ? read_definition(ctx, *it) : nullptr;
        Statement statement = statement_parse(ctx->arena, definition ?: "");
        if (definition && statement_references(&statement, o->info.name)
            && explain_definition(ctx, *it, (*it)->info.has_order ? EXPLAIN_ORDER : EXPLAIN_VERBOSE, definition).kind
                   == RESPONSE_OK)
            vec_push(ctx->arena, &state->dependents, *it);
    }
}

static void check_renamed_reference(CheckContext *ctx, const Object *dependent)
{
    const char *definition = read_definition(ctx, dependent);
    Response plan = definition ? explain_definition(ctx, dependent, EXPLAIN_VERBOSE, definition) : (Response){};
    /* Only EXPLAIN_ORDER resolves the names in a backfill order. */
    bool checks_order = plan.kind == RESPONSE_OK && dependent->info.has_order;
    if (checks_order)
        plan = explain_definition(ctx, dependent, EXPLAIN_ORDER, definition);
    if (plan.kind == RESPONSE_OK)
        check_pass(ctx);
    if (plan.kind != RESPONSE_ERROR)
        return;
    Failure failure =
        describe_violation(ctx, dependent, checks_order ? "renamed-in-backfill-order" : "renamed-reference",
                           "The definition stays valid after the rename.");
    failure.observed = plan.message;
    failure.traits = checks_order ? (FailureTraits){} : failure.traits;
    report_definition(ctx, dependent, failure, checks_order ? EXPLAIN_ORDER : EXPLAIN_VERBOSE, definition,
                      (Expect){.kind = EXPECT_OK});
}

static void check_altered_definition(CheckContext *ctx, const CatalogState *state)
{
    Arena *a = ctx->arena;
    const Object *o = state->altered;
    const char *definition = read_definition(ctx, o);
    if (!definition)
        return;
    Statement alter = statement_parse(a, ctx->run->steps[state->alter_record].sql);
    const char *lost = definition_find_lost_part(a, state->old_definition, definition, &alter);
    Failure failure = describe_violation(ctx, o, "altered-definition", "The definition keeps this part:");
    failure.traits.operators = (Strings){};
    failure.expected = lost;
    failure.observed = definition;
    const char *test = arena_printf(a, "strpos(definition, %s) > 0", sql_quote_string(a, lost ?: ""));
    failure_add_assertion(a, &failure, &o->step, format_catalog_query(a, o, test), expect_one_row(a, "t", 1));
    check_that(ctx, !lost, &failure);
    vec_each (dependent, &state->dependents)
        check_renamed_reference(ctx, *dependent);
}

/* Returns an object that the query of `o` certainly reads, or null. The server does not bind an unused CTE. */
static const Object *find_upstream(CheckContext *ctx, const Object *o)
{
    Outline outline = outline_parse(ctx->arena, ctx->run->steps[o->record].sql);
    const Object *upstream = nullptr;
    vec_each (node, &outline.nodes) {
        if (outline_has_label(*node, "cte"))
            return nullptr;
        const Object *candidate = outline_has_label(*node, "table") ? find_unique_object(ctx, (*node)->name) : nullptr;
        upstream = candidate && candidate->record < o->record ? candidate : upstream;
    }
    return upstream;
}

static void check_drop_is_blocked(CheckContext *ctx, const Object *dependent, const Object *upstream)
{
    Arena *a = ctx->arena;
    Step drop = object_build_drop(a, upstream, false);
    /* The oracle knows which references the planner removes. */
    if (oracle_preview(check_get_oracle_session(ctx, &drop), a, drop.sql, strlen(drop.sql)).outcome == OUTCOME_ACCEPT)
        return;
    const char *lookup = format_catalog_query(a, dependent, "id");
    if (!check_query(ctx, &dependent->step, QUERY_READ, "the object lookup query", lookup).cells.len)
        return;
    Response response = check_query(ctx, &drop, QUERY_MODIFY, nullptr, drop.sql);
    if (response.kind == RESPONSE_ERROR)
        check_pass(ctx);
    if (response.kind != RESPONSE_OK)
        return;
    Failure failure =
        describe_violation(ctx, dependent, "unblocked-drop", "The DROP is rejected, because an object depends on it.");
    failure.observed = SUCCESS_TEXT;
    failure_add_assertion(a, &failure, &drop, drop.sql, (Expect){.kind = EXPECT_ERROR});
    ctx->case_state->stopped = true;
    check_fail(ctx, failure);
}

static void check_dependencies(CheckContext *ctx)
{
    vec_each (it, &ctx->case_state->objects) {
        const Object *o = *it;
        bool is_selected =
            is_enabled(ctx) && o->has_dependency && o->info.object != OBJECT_INDEX && !o->is_query_stale
            && is_checked_object(ctx, o)
            && sample_is_selected(ctx, ctx->run->steps[o->record].sql, "unblocked-drop", DROP_SAMPLE_PERIOD);
        const Object *upstream = is_selected ? find_upstream(ctx, o) : nullptr;
        if (upstream && upstream->info.object != OBJECT_INDEX)
            check_drop_is_blocked(ctx, o, upstream);
    }
}

static void report_remains(CheckContext *ctx, const Object *job, const char *location)
{
    Arena *a = ctx->arena;
    Failure failure = describe_violation(ctx, job, "dropped-job", "Nothing of a dropped job remains in the catalog.");
    failure.observed = arena_printf(a, "%s still has rows of the job", location);
    Object created = {.info = ctx->run->steps[job->record].prediction.statement};
    failure.reproducer.setup_after = job->record;
    failure.reproducer.setup = build_check_record(&job->step, format_catalog_query(a, &created, "id"),
                                                  (Expect){.kind = EXPECT_VALUE, .variable = "job"});
    failure_add_assertion(a, &failure, &job->step, REMAINS_SQL,
                          (Expect){.kind = EXPECT_ROWS, .types = "T", .attempts = 8, .backoff = 0.25});
    check_fail(ctx, failure);
}

/* The leaks checker looks for the fragments and actors. */
static void check_dropped_jobs(CheckContext *ctx)
{
    Arena *a = ctx->arena;
    Map jobs = {};
    Strings ids = {};
    vec_each (o, &ctx->case_state->objects)
        if ((*o)->dropped && (*o)->id && (*o)->info.schema && !(*o)->step.other_database) {
            map_put(a, &jobs, (*o)->id, *o);
            vec_push(a, &ids, (*o)->id);
        }
    if (!ids.len)
        return;
    const char *sql = str_replace(a, REMAINS_SQL, "${job}", strlist_join(a, &ids, ", "));
    Response remains = {};
    for (unsigned attempt = 0; attempt < MAX_READ_ATTEMPTS && (!attempt || remains.cells.len); attempt++) {
        fiber_sleep(0.5 * attempt);
        remains = check_query(ctx, nullptr, QUERY_READ, "the query for the remains of dropped jobs", sql);
    }
    const Object *job = map_get(&jobs, response_get_text(&remains, 0, 0));
    if (job)
        report_remains(ctx, job, response_get_text(&remains, 0, 1));
    else if (remains.kind == RESPONSE_OK)
        check_pass(ctx);
}

static void check_catalog(CheckContext *ctx, const Statement *next)
{
    CatalogState *state = ctx->state;
    const Objects *objects = &ctx->case_state->objects;
    if (state->altered && ctx->run->steps[state->alter_record].response.kind == RESPONSE_OK && is_enabled(ctx))
        check_altered_definition(ctx, state);
    state->altered = nullptr;
    while (state->visited_count < objects->len)
        check_definition(ctx, objects->items[state->visited_count++]);
    if (!next && is_enabled(ctx)) {
        check_dropped_jobs(ctx);
        check_dependencies(ctx);
    }
}

const Checker CATALOG_CHECKER = {.name = "catalog",
                                 .group = CHECKS_CATALOG,
                                 .needs_rows = true,
                                 .needs_disposable = true,
                                 .retry_groups = CHECKS_CATALOG,
                                 .state_size = sizeof(CatalogState),
                                 .between_steps = check_catalog,
                                 .before_send = save_definitions,
                                 .after_create = check_standalone_definition};
