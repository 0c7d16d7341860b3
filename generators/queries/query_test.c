/* A query test: a few tables with rows, many views and batch queries on them, and rounds of writes. */
#include "generators/queries/typed.h"

constexpr unsigned MAX_UPSTREAM_VIEWS = 4;
constexpr unsigned MAX_INDEXES = 4;
constexpr unsigned MAX_ROUNDS = 3;
constexpr unsigned MAX_GROUP_VIEWS = 10;
constexpr unsigned MAX_GROUP_QUERIES = 30;
constexpr unsigned MAX_REFRESH_VIEWS = 2;
/* A relation that later statements must not read. */
constexpr unsigned UNREADABLE_ROW_COUNT = UINT16_MAX;

/* ---- The query of a statement ---- */

/* Returns the relations that have more than `row_count` rows, or that have no estimate. */
static RelationSet find_larger_relations(const Gen *g, unsigned row_count)
{
    RelationSet found = 0;
    for (unsigned i = 0; i < g->relation_count; i++)
        if (g->relations[i]->row_count > row_count || !g->relations[i]->row_count)
            found |= g->relations[i]->self;
    return found;
}

/* Most statements are small and portable: they reduce better, and PostgreSQL can run them. */
static bool prepare_statement(Gen *g, unsigned max_budget)
{
    static const uint8_t BUDGETS[] = {0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5};
    RelationSet unreadable = find_larger_relations(g, LARGE_ROW_COUNT * 2);
    RelationSet large = find_larger_relations(g, LARGE_ROW_COUNT - 1) & ~unreadable & gen_get_relations(g, K_READABLE);
    g->stmt.first_input = gen_flip_coin(g, gen_is_enabled(g, F_BATCH) ? 20 : 8) ? gen_pick_relation(g, large) : nullptr;
    g->stmt.excluded = g->stmt.first_input ? unreadable : unreadable | large;
    bool reads_large = g->stmt.first_input;
    if (gen_flip_coin(g, 50))
        g->stmt.first_input = nullptr;
    g->stmt.disabled |= gen_flip_coin(g, 10) ? F_NONE : F_DIALECT;
    g->stmt.pivot_row = gen_pick_index(g, 8);
    unsigned budget = BUDGETS[gen_pick_index(g, COUNT(BUDGETS))];
    g->budget = budget < max_budget ? budget : max_budget;
    return reads_large;
}

static bool emit_derived_query(Gen *g, QueryResult *result)
{
    return typed_run_query(g, (QueryRequest){}, gen_typed_query, result);
}

/* Summarizes a large result. A count also reveals duplicate rows, which a view's key would hide. */
static bool emit_summary(Gen *g)
{
    QueryResult inner;
    size_t start = g->sql.len;
    if (!emit_derived_query(g, &inner))
        return false;
    const char *query = arena_strdup(g->arena, g->sql.data + start);
    text_truncate(&g->sql, start);
    gen_append(g, "SELECT count(*) AS c1");
    for (unsigned i = 0; i < inner.columns.len; i++) {
        const GenColumn *column = &inner.columns.items[i];
        text_printf(&g->sql, ", count(%s) AS n%u", column->name, i + 1);
        if (T_INTEGERS >> column->type & 1 && !(column->traits & COLUMN_UNBOUNDED))
            text_printf(&g->sql, ", coalesce(sum(%s), 0) AS s%u", column->name, i + 1);
    }
    text_printf(&g->sql, " FROM (%s) AS summarized", query);
    return true;
}

EMITTER(emit_outermost, typed_run_query(g, (QueryRequest){.is_outermost = true}, gen_typed_query, nullptr));

static bool emit_checked_query(Gen *g)
{
    bool reads_large = prepare_statement(g, UINT8_MAX);
    return gen_flip_coin(g, reads_large ? 70 : 4) ? emit_summary(g) : emit_outermost(g);
}

bool gen_typed_stored_query(Gen *g)
{
    QueryResult result;
    if (!typed_run_query(g, (QueryRequest){.is_stored = true, .is_outermost = true}, gen_typed_query, &result))
        return false;
    g->stmt.created->columns = result.columns;
    g->stmt.created->row_count = result.row_count;
    return true;
}

/* ---- Views ---- */

static bool declare_view(Gen *g, GenKind kind)
{
    gen_declare_relation(g, kind);
    g->stmt.created->columns = ONE_INT;
    g->stmt.created->row_count = UNREADABLE_ROW_COUNT;
    return true;
}

EMITTER(declare_mview, declare_view(g, KIND_MVIEW));

EMITTER(declare_plain_view, declare_view(g, KIND_VIEW));

static bool declare_refresh_view(Gen *g)
{
    g->stmt.disabled |= F_VALUES;
    return __builtin_popcountll(g->by_kind[KIND_REFRESH_VIEW]) < (int)MAX_REFRESH_VIEWS && !g->needs_arrangement
           && declare_view(g, KIND_REFRESH_VIEW);
}

/* The first grammar has the streaming operators that PostgreSQL lacks, such as temporal joins and changelogs. */
static bool emit_planner_query(Gen *g)
{
    g->stmt.excluded = find_larger_relations(g, SMALL_ROW_COUNT) | ~gen_get_relations(g, K_TABLES);
    return gen_statement_query(g);
}

/* Only an upstream view is registered, so that the others do not fill the generator's catalog. */
static bool end_leaf_view(Gen *g)
{
    if (g->stmt.created->kind != KIND_REFRESH_VIEW)
        g->stmt.created = nullptr;
    return gen_end_statement(g);
}

static const Rule VIEW[] = {
    RULE("view.plain", 70, F_NONE, "CREATE MATERIALIZED VIEW @ AS @", declare_mview, emit_checked_query, end_leaf_view),
    RULE("view.ordered", 14, F_ORDERS, "CREATE MATERIALIZED VIEW @ WITH (~) AS @", declare_mview, gen_order,
         emit_checked_query, end_leaf_view),
    RULE("view.refresh", 8, F_REFRESH, "CREATE MATERIALIZED VIEW @ WITH (refresh.interval.sec = {1|2}) AS @",
         declare_refresh_view, emit_checked_query, end_leaf_view),
    RULE("view.planner", 8, F_NONE, "CREATE MATERIALIZED VIEW @ AS @", declare_mview, emit_planner_query,
         end_leaf_view),
};
SYMBOL(typed_view, VIEW);

/* Many statements read an upstream view, so it is small and calls no function that could fail. */
static bool emit_upstream_query(Gen *g)
{
    prepare_statement(g, 1);
    g->stmt.disabled |= F_DIALECT | F_DYNAMIC_FILTERS | F_EXPRESSIONS;
    return gen_typed_stored_query(g);
}

/* The order of a view is a prefix of its storage key. */
static bool emit_sorted_copy(Gen *g)
{
    GenRelation *table = gen_pick_relation(g, gen_get_relations(g, K(TABLE))), *view = g->stmt.created;
    view->columns = table->columns;
    view->row_count = table->row_count;
    gen_record_read(g, table);
    text_printf(&g->sql, "SELECT ");
    gen_column_names(g, &view->columns);
    text_printf(&g->sql, " FROM %s ORDER BY ", table->name);
    for (unsigned i = 0, count = 1 + gen_pick_index(g, 3); i < count; i++) {
        const GenColumn *column = gen_pick_column(g, view->columns.items, view->columns.len, T_SCALARS, 0);
        view->columns.items[column - view->columns.items].traits |= COLUMN_INDEX_PREFIX;
        text_printf(&g->sql, "%s%s", i ? ", " : "", column->name);
        EMIT(g, "{| DESC| DESC| NULLS FIRST| DESC NULLS LAST}");
    }
    return true;
}

static const Rule UPSTREAM_VIEW[] = {
    RULE("base.mview", 10, F_NONE, "CREATE MATERIALIZED VIEW @ AS @;", declare_mview, emit_upstream_query),
    RULE("base.sorted_copy", 6, F_NONE, "CREATE MATERIALIZED VIEW @ AS @;", declare_mview, emit_sorted_copy),
    RULE("base.view", 3, F_NONE, "CREATE VIEW @ AS @;", declare_plain_view, emit_upstream_query),
};
SYMBOL(typed_upstream_view, UPSTREAM_VIEW);

static bool emit_index(Gen *g)
{
    RelationSet candidates = gen_get_relations(g, K(TABLE) | K(MVIEW)) & ~find_larger_relations(g, LARGE_ROW_COUNT);
    return gen_with_target(g, gen_pick_relation(g, candidates), gen_index) && gen_end_statement(g);
}

/* ---- Batch queries ---- */

/* The filter must not move below an operator that combines rows, so each row is one that the unfiltered query has. */
static bool emit_sampled_query(Gen *g)
{
    prepare_statement(g, 1);
    return emit_derived_query(g, nullptr);
}

static const Rule BATCH_QUERY[] = {
    RULE("batch.query", 97, F_NONE, "@;", emit_checked_query),
    RULE("batch.impure_filter", 3, F_NONE, "SELECT * FROM (@) AS sampled WHERE random() < 0.5;", emit_sampled_query),
};
SYMBOL(typed_batch_query, BATCH_QUERY);

/* ---- Groups of statements with the same session variables ---- */

static bool repeat_with_role(Gen *g, StepRole role, ListId list, Emitter *emitter, unsigned max_count)
{
    g->step.role = role;
    emitter(g);
    gen_repeat(g, list, emitter, 100, max_count - 1);
    g->step.role = STEP_SETUP;
    return true;
}

EMITTER(emit_views, repeat_with_role(g, STEP_VIEW, LIST_VIEWS, gen_typed_view, MAX_GROUP_VIEWS));

static bool emit_arrangement_views(Gen *g)
{
    g->needs_arrangement = true;
    emit_views(g);
    g->needs_arrangement = false;
    return true;
}

static bool emit_queries(Gen *g)
{
    g->features |= F_BATCH;
    repeat_with_role(g, STEP_QUERY, LIST_QUERIES, gen_typed_batch_query, MAX_GROUP_QUERIES);
    g->features &= ~F_BATCH;
    return true;
}

#define SETTING(prefix, variable, values, emitter) \
    RULE(prefix variable, 1, F_SETTINGS, "SET " variable " = " values "; @SET " variable " TO DEFAULT;", emitter)
#define VIEW_SETTING(variable, values) SETTING("views.", variable, values, emit_views)
#define QUERY_SETTING(variable, values) SETTING("queries.", variable, values, emit_queries)

static const Rule VIEW_GROUP[] = {
    RULE("views.default", 12, F_NONE, "@", emit_views),
    SETTING("views.", "streaming_use_snapshot_backfill", "false", emit_arrangement_views),
    VIEW_SETTING("enable_join_ordering", "false"),
    VIEW_SETTING("enable_share_plan", "false"),
    VIEW_SETTING("enable_two_phase_agg", "false"),
    VIEW_SETTING("force_two_phase_agg", "true"),
    VIEW_SETTING("force_split_distinct_agg", "true"),
    VIEW_SETTING("locality_backfill_mode", "always"),
    VIEW_SETTING("streaming_force_filter_inside_join", "true"),
    VIEW_SETTING("streaming_over_window_cache_policy", "{recent|recent_first_n|recent_last_n}"),
    RULE("views.delta_join", 2, F_SETTINGS | F_SPECIAL_INDEXES,
         "SET streaming_enable_delta_join = true; SET streaming_use_snapshot_backfill = false; @"
         "SET streaming_use_snapshot_backfill TO DEFAULT; SET streaming_enable_delta_join TO DEFAULT;",
         emit_arrangement_views),
};
SYMBOL(typed_view_group, VIEW_GROUP);

static const Rule QUERY_GROUP[] = {
    RULE("queries.default", 14, F_NONE, "@", emit_queries), QUERY_SETTING("batch_enable_lookup_join", "false"),
    QUERY_SETTING("batch_enable_sort_agg", "false"),        QUERY_SETTING("batch_parallelism", "{1|3}"),
    QUERY_SETTING("enable_join_ordering", "false"),         QUERY_SETTING("enable_index_selection", "false"),
    QUERY_SETTING("enable_two_phase_agg", "false"),         QUERY_SETTING("force_two_phase_agg", "true"),
    QUERY_SETTING("force_split_distinct_agg", "true"),      QUERY_SETTING("max_split_range_gap", "{0|200}"),
};
SYMBOL(typed_query_group, QUERY_GROUP);

/* ---- The case ---- */

static bool emit_view_group(Gen *g)
{
    return !gen_is_enabled(g, F_VIEW_QUERIES) || gen_typed_view_group(g);
}

/* The views are compared before the first statement that is not a write, so a round without queries ends with one. */
static bool emit_query_groups(Gen *g)
{
    if (gen_is_enabled(g, F_BATCH_QUERIES))
        return EMIT(g, "SET query_mode = local; @SET query_mode = distributed; @SET query_mode TO DEFAULT;",
                    gen_typed_query_group, gen_typed_query_group);
    return EMIT(g, "SET query_mode = {auto|local|distributed};");
}

static bool emit_round(Gen *g)
{
    typed_emit_write_round(g);
    return emit_query_groups(g) && (g->write_round > 2 || emit_view_group(g));
}

static bool emit_schema_additions(Gen *g)
{
    if (gen_flip_coin(g, 30) && gen_is_enabled(g, F_SINKS))
        typed_emit_sink_table(g);
    g->step.role = STEP_VIEW;
    if (gen_is_enabled(g, F_VIEWS))
        gen_repeat(g, LIST_UPSTREAMS, gen_typed_upstream_view, 85, MAX_UPSTREAM_VIEWS);
    if (gen_is_enabled(g, F_INDEXES))
        gen_repeat(g, LIST_INDEXES, emit_index, 70, MAX_INDEXES);
    g->step.role = STEP_SETUP;
    return true;
}

/* query_test := tables rows [sink] {upstream_view} {index} views views queries {writes queries [views]} */
static bool emit_query_test(Gen *g)
{
    /* Each actor and each virtual node adds work to every barrier. */
    EMIT(g, "SET streaming_parallelism = {1|2|2|3}; SET streaming_max_parallelism = {4|4|8|16|4|5|8|256};");
    g->step.role = STEP_VIEW;
    typed_emit_tables(g);
    g->step.role = STEP_SETUP;
    typed_emit_initial_rows(g);
    emit_schema_additions(g);
    EMIT(g, "FLUSH; @@@", emit_view_group, emit_view_group, emit_query_groups);
    gen_repeat(g, LIST_ROUNDS, emit_round, 100, MAX_ROUNDS);
    return true;
}

bool gen_query_test(Gen *g)
{
    g->result.is_query_test = true;
    return gen_without_features(g, F_ERROR_PRONE | F_SCHEMAS | F_QUOTED_NAMES, emit_query_test);
}
