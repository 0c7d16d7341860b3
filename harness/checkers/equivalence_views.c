/* After the last step, compares a view with a twin that is created differently. Also checks the views whose rows are
 * not simply those of their query: those that read the clock or another database, or emit on window close. */
#include "harness/checkers/equivalence.h"
#include "harness/checkers/rows.h"
#include "harness/checkers/views.h"
#include "oracle/base/printed_plan.h"

/* A twin is a job, which costs as much as dozens of queries. */
constexpr unsigned TWIN_SAMPLE_PERIOD = 6;
constexpr unsigned REFRESH_TWIN_SAMPLE_PERIOD = 2;
/* The frontend sees a commit slightly later than meta. */
constexpr double COMMIT_DELAY_SECONDS = 1;

#define TWIN_NAME "rwconform_twin"
#define AGGREGATE_KEYWORDS "count sum min max avg"

static const SettingVariant SETTING_VARIANTS[] = {
    {"twin-backfill-mode", "streaming_use_snapshot_backfill", {"false", "true"}, nullptr, nullptr},
    {"twin-parallelism", "streaming_parallelism", {"1", "2"}, nullptr, nullptr},
    {"twin-join-ordering", "enable_join_ordering", {"false", "true"}, "join", nullptr},
    {"twin-join-filter", "streaming_force_filter_inside_join", {"true", "false"}, "join", nullptr},
    {"twin-join-encoding", "streaming_join_encoding", {"cpu_optimized", "memory_optimized"}, "join", nullptr},
    {"twin-plan-sharing", "enable_share_plan", {"false", "true"}, "with exists union", nullptr},
    {"twin-one-phase-agg", "enable_two_phase_agg", {"false", nullptr}, AGGREGATE_KEYWORDS, "force_two_phase_agg"},
    {"twin-two-phase-agg", "force_two_phase_agg", {"true", nullptr}, AGGREGATE_KEYWORDS, "enable_two_phase_agg"},
    {"twin-split-distinct-agg", "force_split_distinct_agg", {"true", "false"}, "distinct", nullptr},
    {"twin-window-cache", "streaming_over_window_cache_policy", {"recent", "full"}, "over", nullptr},
};
static const SettingVariant FOREGROUND_DDL = {.variable = "background_ddl", .values = {"false", "false"}};

typedef struct ComparedView {
    View view;
    const char *create_sql;
    Outline query;
    const char *read_sql;
    size_t column_count;
} ComparedView;

static bool flush_databases(CheckContext *ctx)
{
    CaseState *state = ctx->case_state;
    if (!state->flushed && script_has_other_database(ctx->script))
        (void)check_query(ctx, &(Step){.connection = CATALOG_CONNECTION, .other_database = true}, QUERY_READ, "FLUSH",
                          "FLUSH");
    if (!state->flushed)
        state->flushed = check_query(ctx, nullptr, QUERY_READ, "FLUSH", "FLUSH").kind == RESPONSE_OK;
    return state->flushed;
}

/* Waits until the view reflects every write, and reads its number of columns. */
static bool prepare_view(CheckContext *ctx, ComparedView *v)
{
    const Object *o = v->view.object;
    if (!flush_databases(ctx) || !view_await_backfill(ctx, &v->view, true))
        return false;
    if (o->info.refresh_seconds && ctx->case_state->write_count != o->prior_write_count) {
        Response epoch = check_query(ctx, &o->step, QUERY_READ, "the committed epoch query", TABLES_EPOCH_SQL);
        if (!epoch.cells.len || !view_await_epoch(ctx, &v->view, epoch.cells.items[0], true))
            return false;
    }
    Response rows = view_read_rows(ctx, &v->view);
    v->column_count = rows.column_count;
    return rows.kind == RESPONSE_OK && rows.column_count && equivalence_can_subtract(ctx, &rows);
}

static EquivalenceCheck begin_check(CheckContext *ctx, const ComparedView *v, const char *name, const char *behavior)
{
    const Object *o = v->view.object;
    EquivalenceCheck check = {.ctx = ctx, .conn_step = o->step};
    check.failure = describe_job(ctx->case_state, o, FAILURE_ROWS, FIELD_OPERATION);
    check.failure.operation = name;
    check.failure.expected_behavior = behavior;
    view_add_wait_records(ctx, &v->view, &check.failure);
    return check;
}

static void run_on_oracle(OracleSession *session, const Strings *statements)
{
    g_auto(Arena) scratch = {};
    vec_each (sql, statements)
        (void)oracle_run(session, &scratch, *sql, strlen(*sql));
}

/* True if the twin `sql` is neither rejected nor the trigger of a known bug. */
static bool can_create_twin(const EquivalenceCheck *check, const Object *view, const char *sql)
{
    CheckContext *ctx = check->ctx;
    OracleSession *session = check_get_oracle_session(ctx, &view->step);
    run_on_oracle(session, &check->settings);
    Prediction p = oracle_preview(session, ctx->arena, sql, strlen(sql));
    run_on_oracle(session, &check->restores);
    Statement statement = statement_parse(ctx->arena, sql);
    Failure description = describe_step(ctx->case_state, view->record, &statement);
    description.sql = sql;
    const ExecuteOptions *options = ctx->options;
    return p.outcome != OUTCOME_REJECT && !p.known_bug
           && (!options->dispatch
               || options->dispatch(options->context, &(Step){.sql = sql, .role = STEP_LIFECYCLE}, &p, &description)
                      == DISPATCH_SEND);
}

typedef struct Twin {
    const char *sql;
    const SettingVariant *setting; /* or null */
} Twin;

static void compare_with_twin(CheckContext *ctx, const ComparedView *v, const char *name, const Twin *twin)
{
    EquivalenceCheck check = begin_check(ctx, v, name, "No rows, because the view and its twin have the same query:");
    if ((twin->setting && !equivalence_add_setting(&check, twin->setting))
        || (ctx->case_state->uses_background_ddl && !equivalence_add_setting(&check, &FOREGROUND_DDL)))
        return;
    if (!can_create_twin(&check, v->view.object, twin->sql)) {
        check_skip(ctx, "the twin would be rejected or would trigger a known bug");
        return;
    }
    if (equivalence_send(&check, QUERY_MODIFY, twin->sql).kind != RESPONSE_OK)
        return;
    equivalence_add_assertion(&check, twin->sql, (Expect){.kind = EXPECT_OK});
    check.settings.len = 0;
    equivalence_expect_no_rows(
        &check, form_difference(ctx->arena, v->read_sql, "SELECT * FROM " TWIN_NAME, v->column_count, RELATION_EQUAL),
        COMMIT_DELAY_SECONDS);
    (void)check_query(ctx, &check.conn_step, QUERY_MODIFY, "dropping a twin", "DROP MATERIALIZED VIEW " TWIN_NAME);
}

/* Returns `sql`, which has no backfill order, with the order AUTO; or null if that needs an edit of its options. */
static const char *add_automatic_order(Arena *a, const char *sql)
{
    Statement statement = statement_parse(a, sql);
    const Token *t = statement.header.end;
    t = token_is(t, "(") ? skip_group(t) : t;
    return token_is(t, "as")
               ? arena_printf(a, "%.*sWITH (backfill_order = AUTO) %s", (int)t->start, sql, sql + t->start)
               : nullptr;
}

static void compare_with_twins(CheckContext *ctx, ComparedView *v, unsigned sample_period)
{
    Arena *a = ctx->arena;
    const Object *o = v->view.object;
    const char *sql =
        arena_printf(a, "CREATE MATERIALIZED VIEW " TWIN_NAME " %s", v->create_sql + o->statement.header.end->start);
    Strings names = {};
    Vec(Twin) twins = {};
    size_t table_count = 0;
    vec_each (node, &v->query.nodes)
        table_count += outline_has_label(*node, "table");
    const char *other_options = o->info.has_refresh || o->info.has_order ? remove_options_under_test(a, sql)
                                : table_count > 1                        ? add_automatic_order(a, sql)
                                                                         : nullptr;
    if (other_options) {
        vec_push(a, &names, o->info.has_refresh ? "twin-without-refresh" : "twin-backfill-order");
        vec_push(a, &twins, (Twin){.sql = other_options});
    }
    for (const SettingVariant *s = SETTING_VARIANTS; s < SETTING_VARIANTS + COUNT(SETTING_VARIANTS); s++)
        if (!o->info.has_refresh && setting_applies(s, &v->query)) {
            vec_push(a, &names, s->name);
            vec_push(a, &twins, (Twin){sql, s});
        }
    SampleIndexes selected = sample_select(ctx, v->create_sql, &names, sample_period);
    vec_each (index, &selected)
        if (!equivalence_has_failed(ctx, v->create_sql))
            compare_with_twin(ctx, v, names.items[*index], &twins.items[*index]);
}

/* The view's clock differs from the query's, so they are compared only if no row is near a boundary. */
static void compare_clock_view(CheckContext *ctx, ComparedView *v)
{
    static const char *const TIMES[] = {"now()", "(now() - INTERVAL '10' MINUTE)", "(now() + INTERVAL '10' MINUTE)"};
    EquivalenceCheck check = begin_check(ctx, v, "clock", nullptr);
    Response results[COUNT(TIMES)];
    for (size_t i = 0; i < COUNT(TIMES); i++) {
        results[i] = equivalence_send(&check, QUERY_READ, form_replace_clock(ctx->arena, v->query.sql, TIMES[i]));
        if (results[i].kind != RESPONSE_OK)
            return;
        if (!rows_are_equal(&results[0], &results[i], &(Strings){})) {
            check_skip(ctx, "the view's result depends on the exact time");
            return;
        }
    }
    v->view.query = v->query.sql;
    view_compare_with_query(ctx, &v->view);
}

/* Changes propagate to another database asynchronously. */
static void compare_cross_database_view(CheckContext *ctx, const ComparedView *v)
{
    EquivalenceCheck check =
        begin_check(ctx, v, "cross-database", "No rows, because the view reaches its query's result:");
    equivalence_expect_no_rows(&check,
                               form_difference(ctx->arena, v->read_sql, v->query.sql, v->column_count, RELATION_EQUAL),
                               ctx->timeout_seconds);
}

/* The watermark is not observable, but the view must hold final rows, and every window up to its last one. */
static void compare_closed_windows(CheckContext *ctx, const ComparedView *v)
{
    Arena *a = ctx->arena;
    bool reads_plain_view = false;
    vec_each (o, &ctx->case_state->objects)
        reads_plain_view |=
            (*o)->info.object == OBJECT_VIEW && statement_references(&v->view.object->statement, (*o)->info.name);
    if (reads_plain_view || !query_has_single_window_level(&v->query)) {
        check_skip(ctx, "the view reads the closed windows of a subquery, so its rows need not be final");
        return;
    }
    size_t column = query_find_window_column(&v->query);
    const char *closed = !column ? v->query.sql
                                 : arena_printf(a, "%s WHERE c%zu <= (SELECT max(c%zu) FROM (%s) AS emitted)",
                                                form_number_columns(a, v->query.sql, v->column_count), column, column,
                                                form_number_columns(a, v->read_sql, v->column_count));
    EquivalenceCheck check =
        begin_check(ctx, v, "closed-windows", "No rows, because a closed window has its query's rows:");
    equivalence_expect_no_rows(
        &check, form_difference(a, v->read_sql, closed, v->column_count, column ? RELATION_EQUAL : RELATION_SUBSET),
        COMMIT_DELAY_SECONDS);
}

static bool is_comparable(CheckContext *ctx, const Object *o)
{
    CaseState *state = ctx->case_state;
    bool is_current = !o->info.has_refresh || state->write_count == o->prior_write_count
                      || view_has_short_interval(&(View){.object = o});
    return o->info.object == OBJECT_MVIEW && is_role_tracked(o->step.role) && o->id && o->info.schema && !o->dropped
           && !o->is_query_stale && is_current && !o->has_wrong_rows
           && !case_get_connection(state, &o->step)->in_transaction;
}

static void check_view(CheckContext *ctx, const Object *o)
{
    Arena *a = ctx->arena;
    ComparedView v = {.view.object = o, .create_sql = ctx->run->steps[o->record].sql};
    Outline create = outline_parse(a, v.create_sql);
    if (!create.query || equivalence_has_failed(ctx, v.create_sql))
        return;
    const Token *end = create.query->end;
    bool emits_on_close = accept_sequence(&end, "emit on window close");
    if (end->kind != TOKEN_END)
        return;
    v.query = outline_parse(a, outline_get_text(a, &create, create.query));
    v.read_sql = arena_printf(a, "SELECT * FROM %s", sql_quote_name(a, o->info.schema, o->info.name));
    const char *at_fixed_time = form_replace_clock(a, v.query.sql, "CAST('2020-01-01 00:00:00+00:00' AS timestamptz)");
    bool is_cross_database = script_has_other_database(ctx->script);
    unsigned period = o->info.has_refresh ? REFRESH_TWIN_SAMPLE_PERIOD : TWIN_SAMPLE_PERIOD;
    size_t special_count = emits_on_close + (at_fixed_time != nullptr) + is_cross_database;
    if (special_count > 1 || (!special_count && (o->known_bug || !sample_includes(ctx, v.create_sql, period)))
        || !equivalence_is_deterministic(ctx, &o->step, at_fixed_time ?: v.query.sql) || !prepare_view(ctx, &v))
        return;
    if (emits_on_close)
        compare_closed_windows(ctx, &v);
    else if (at_fixed_time)
        compare_clock_view(ctx, &v);
    else if (is_cross_database)
        compare_cross_database_view(ctx, &v);
    else
        compare_with_twins(ctx, &v, period);
}

void equivalence_check_views(CheckContext *ctx, const Statement *next)
{
    const CaseState *state = ctx->case_state;
    if (next || !state->write_count || !sample_is_checker_needed(ctx) || state->is_workload)
        return;
    if (case_is_throttled(state)) {
        check_skip(ctx, "a low rate limit delays the views");
        return;
    }
    vec_each (o, &state->objects)
        if (!state->stopped && is_comparable(ctx, *o))
            check_view(ctx, *o);
}
