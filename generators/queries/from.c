/* FROM clauses. The estimated rows of a query and of the queries around it stay below a limit, which bounds its cost.
 */
#include "generators/queries/typed.h"

constexpr unsigned MAX_BATCH_ROWS = 40'000;
constexpr unsigned MAX_STREAM_ROWS = 12'000;
/* An equality keeps at most about one in this many pairs of rows. */
constexpr unsigned EQUALITY_DIVISOR = 3;
constexpr unsigned MAX_JOINS = 3;

static bool is_affordable(const Gen *g, unsigned row_count)
{
    const TypedQuery *q = typed_get_query(g);
    uint64_t total = (uint64_t)q->evaluation_count * q->row_count * row_count;
    return total <= (gen_is_enabled(g, F_BATCH) ? MAX_BATCH_ROWS : MAX_STREAM_ROWS * EQUALITY_DIVISOR);
}

static unsigned estimate_rows(const Gen *g, const GenRelation *r)
{
    return r->row_count ?: g->has_large_table ? LARGE_ROW_COUNT : SMALL_ROW_COUNT;
}

/* Unqualified references test name resolution. The names of a derived table are unique within the statement; those of
 * a relation can be shadowed or ambiguous. */
static bool add_input(Gen *g, const GenColumns *columns, unsigned row_count, bool is_qualified)
{
    const char *alias = gen_allocate_alias(g);
    gen_add_to_scope(g, is_qualified ? alias : nullptr, columns);
    typed_get_query(g)->row_count *= row_count;
    return gen_append(g, " AS ") && gen_append(g, alias);
}

static GenRelation *pick_relation(Gen *g)
{
    GenRelation *cte = g->cte_count && !gen_flip_coin(g, 30) ? g->ctes[gen_pick_index(g, g->cte_count)] : nullptr;
    if (cte && is_affordable(g, cte->row_count))
        return cte;
    RelationSet excluded = g->stmt.excluded;
    for (unsigned i = 0; i < g->relation_count; i++)
        if (!is_affordable(g, estimate_rows(g, g->relations[i])))
            g->stmt.excluded |= g->relations[i]->self;
    GenRelation *r = gen_pick_upstream(g, K_READABLE & ~K(INDEX));
    g->stmt.excluded = excluded;
    if (!r || !is_affordable(g, estimate_rows(g, r)))
        return nullptr;
    gen_record_read(g, r);
    return r;
}

bool typed_emit_relation(Gen *g)
{
    GenRelation *r = pick_relation(g);
    g->query->last_input = r;
    bool is_qualified = !(gen_flip_coin(g, 2) && gen_is_enabled(g, F_BATCH));
    return r && gen_relation_name(g, r) && add_input(g, &r->columns, estimate_rows(g, r), is_qualified);
}

static bool emit_derived_table(Gen *g, QueryRequest request, Emitter *emitter)
{
    QueryResult result;
    g->budget -= g->budget > 0;
    return gen_append(g, "(") && typed_run_query(g, request, emitter, &result) && gen_append(g, ")")
           && add_input(g, &result.columns, result.row_count, !gen_flip_coin(g, 25));
}

static bool emit_derived(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    return emit_derived_table(g, (QueryRequest){.outer = q->needs_local ? nullptr : q->request.outer}, gen_typed_query);
}

static bool emit_lateral(Gen *g)
{
    QueryRequest request = {.outer = typed_get_query(g), .is_correlated = true};
    static Emitter *const FORMS[] = {gen_typed_query,      gen_typed_query,      gen_typed_query,
                                     gen_typed_single_row, gen_typed_single_row, typed_emit_inputless_select};
    return gen_append(g, "LATERAL ") && emit_derived_table(g, request, FORMS[gen_pick_index(g, COUNT(FORMS))]);
}

static bool emit_time_window(Gen *g)
{
    GenRelation *r = pick_relation(g);
    const GenColumn *time =
        r ? gen_pick_column(g, r->columns.items, r->columns.len, T_TIMESTAMPS, COLUMN_UNBOUNDED) : nullptr;
    if (!time || r->kind == KIND_CTE)
        return false;
    bool is_hop = gen_flip_coin(g, 50);
    gen_append(g, is_hop ? "HOP(" : "TUMBLE(");
    gen_relation_name(g, r);
    text_printf(&g->sql, ", %s, ", time->name);
    EMIT(g, is_hop ? "INTERVAL '{5|10}' MINUTE, INTERVAL '{10|20}' MINUTE" : "INTERVAL '{5' MINUTE|1' DAY|7' HOUR}");
    EMIT(g, "{||||, INTERVAL '1' MINUTE})");
    GenColumns columns = r->columns;
    columns.len = columns.len < MAX_COLUMNS - 2 ? columns.len : MAX_COLUMNS - 2;
    columns.items[columns.len++] =
        (GenColumn){.name = "window_start", .type = time->type, .traits = COLUMN_INDEX_PREFIX};
    columns.items[columns.len++] = (GenColumn){.name = "window_end", .type = time->type};
    return add_input(g, &columns, estimate_rows(g, r) * (is_hop ? 3 : 1), true);
}

EMITTER(emit_table_call, typed_emit_call(g, 1U << CALL_TABLE | 1U << CALL_RECORD_TABLE, nullptr));

/* The function can reference the preceding items. In a stream it must, unless there are none. */
static bool emit_table_function(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    unsigned use_count = q->column_use_count, budget = g->budget;
    bool has_input = q->base.scope.len;
    g->type = typed_pick_type(g, typed_get_call_types(g, 1U << CALL_TABLE));
    GenColumns columns = {.items = {{.name = "element", .type = g->type}}, .len = 1};
    g->budget = 0;
    q->needs_bounded = true;
    bool applied = emit_table_call(g);
    q->needs_bounded = false;
    g->budget = budget;
    return applied && (!has_input || q->column_use_count > use_count || gen_is_enabled(g, F_BATCH))
           && add_input(g, &columns, 3, true) && gen_append(g, " (element)");
}

EMITTER(emit_first_function, !g->query->scope.len && emit_table_function(g));

static bool emit_two_items(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    q->needs_local = !gen_is_enabled(g, F_BATCH);
    if (!gen_typed_from_item(g) || !gen_typed_join(g) || q->has_comma)
        return false;
    /* The columns keep their qualifiers. */
    for (q->base.out.len = 0; q->base.out.len < MAX_COLUMNS && q->base.out.len < q->base.scope.len; q->base.out.len++)
        q->base.out.items[q->base.out.len] =
            q->base.scope
                .fields[q->base.out.len % 2 ? q->base.scope.len - 1 - (q->base.out.len / 2) : q->base.out.len / 2];
    return true;
}

static bool emit_nested_join(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    QueryResult result;
    g->budget -= g->budget > 0;
    if (!q->base.scope.len || !typed_run_query(g, (QueryRequest){}, emit_two_items, &result))
        return false;
    for (unsigned i = 0; i < result.columns.len; i++)
        gen_add_to_scope(g, result.columns.items[i].table, &(GenColumns){.items = {result.columns.items[i]}, .len = 1});
    q->row_count *= result.row_count;
    return true;
}

static const Rule FROM_ITEM[] = {
    RULE("input.relation", 60, F_NONE, "@", typed_emit_relation),
    RULE("input.derived", 34, F_SUBQUERIES | F_MAY_GROW, "@", emit_derived),
    RULE("input.time_window", 4, F_TIME_WINDOWS, "@", emit_time_window),
    RULE("input.function", 1, F_LATERAL | F_VALUES, "@", emit_first_function),
    RULE("input.nested_join", 6, F_JOIN_REORDERING | F_MAY_GROW, "(@)", emit_nested_join),
};
SYMBOL(typed_from_item, FROM_ITEM);

/* ---- Joins ---- */

static bool mark_right_side(Gen *g)
{
    g->query->scope.right = g->query->scope.len;
    return true;
}

EMITTER(emit_right_side, mark_right_side(g) && gen_typed_from_item(g));

static bool emit_side_comparison(Gen *g, bool needs_equality)
{
    TypedQuery *q = typed_get_query(g);
    const GenScope *scope = &q->base.scope;
    GenScope left = {.fields = scope->fields, .len = scope->right};
    GenScope right = {.fields = scope->fields + scope->right, .len = scope->len - scope->right};
    return typed_emit_column_comparison(g, &left, &right, needs_equality);
}

EMITTER(emit_equality, emit_side_comparison(g, true));

EMITTER(emit_inequality, emit_side_comparison(g, false));

static bool apply_selectivity(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    q->row_count = q->row_count > SMALL_ROW_COUNT * EQUALITY_DIVISOR ? q->row_count / EQUALITY_DIVISOR : q->row_count;
    return true;
}

static bool emit_null_safe_equality(Gen *g)
{
    const GenScope *scope = &g->query->scope;
    return typed_emit_column(g, typed_pick_among(g, scope->fields, scope->right, T_SCALARS))
           && gen_append(g, " IS NOT DISTINCT FROM ")
           && typed_emit_column(
               g, typed_pick_among(g, scope->fields + scope->right, scope->len - scope->right, (Types)1 << g->type));
}

/* Compares the right side with the query that this one is a subquery of. */
static bool emit_outer_reference(Gen *g)
{
    const TypedQuery *q = typed_get_query(g);
    const GenScope *scope = &q->base.scope;
    GenScope right = {.fields = scope->fields + scope->right, .len = scope->len - scope->right};
    return q->request.outer
           && typed_emit_column_comparison(g, &right, &q->request.outer->base.scope, gen_flip_coin(g, 60));
}

enum : uint32_t { JOIN_FULL = 1, JOIN_OTHER = 2 };

/* PostgreSQL requires an equality in a full join. */
static const Rule JOIN_CONDITION[] = {
    RULE("match.equality", 40, F_NONE, "@", emit_equality, apply_selectivity),
    RULE("match.two_keys", 7, F_NONE, "@ AND @", emit_equality, emit_equality, apply_selectivity),
    RULE("match.residual", 18, F_NONE, "@ AND @", emit_equality, emit_inequality, apply_selectivity),
    RULE("match.band", 4, F_NONE, "@ AND @ AND @", emit_equality, emit_inequality, emit_inequality, apply_selectivity),
    RULE("match.predicate", 14, F_NONE, "@ AND (@)", emit_equality, gen_typed_predicate, apply_selectivity),
    RULE("match.correlated", 40, F_CORRELATION | F_BATCH, "@ AND @", emit_equality, emit_outer_reference,
         apply_selectivity),
    RULE_FOR(JOIN_OTHER, "match.null_safe", 5, F_NONE, "@", emit_null_safe_equality, apply_selectivity),
    RULE_FOR(JOIN_OTHER, "match.inequality", 8, F_BATCH, "@", emit_inequality),
    RULE_FOR(JOIN_OTHER, "match.disjunction", 3, F_BATCH, "@ OR @", emit_equality, emit_equality),
    RULE_FOR(JOIN_OTHER, "match.any_predicate", 3, F_BATCH, "@", gen_typed_predicate),
};
SYMBOL_FOR(typed_get_query(g)->is_full_join ? JOIN_FULL : JOIN_OTHER, typed_join_condition, JOIN_CONDITION);

/* The server rejects a subquery in a join condition, so few conditions may have one. */
static bool emit_join_condition(Gen *g)
{
    unsigned withheld = gen_flip_coin(g, 3) ? 0 : g->budget;
    g->budget -= withheld;
    bool applied = gen_typed_join_condition(g);
    g->budget += withheld;
    return applied;
}

static bool emit_full_condition(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    q->is_full_join = true;
    bool applied = emit_join_condition(g);
    q->is_full_join = false;
    return applied;
}

static bool emit_using(Gen *g)
{
    const GenScope *scope = &g->query->scope;
    const GenColumn *right = typed_pick_among(g, scope->fields + scope->right, scope->len - scope->right, T_INTEGERS);
    unsigned match_count = 0;
    for (const GenColumn *left = scope->fields; right && left < scope->fields + scope->right; left++) {
        if (left->table != scope->fields[0].table)
            return false;
        match_count += strcmp(left->name, right->name) == 0 && T_INTEGERS >> left->type & 1;
    }
    return match_count == 1 && gen_append(g, right->name) && apply_selectivity(g);
}

EMITTER(emit_right_relation, mark_right_side(g) && typed_emit_relation(g));

static bool defer_condition(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    q->join_filter = typed_capture(g, emit_equality);
    return q->join_filter && apply_selectivity(g);
}

static bool emit_lateral_condition(Gen *g)
{
    return gen_flip_coin(g, 30) && gen_is_enabled(g, F_BATCH) ? emit_inequality(g) : gen_append(g, "true");
}

static bool end_joins(Gen *g)
{
    typed_get_query(g)->has_comma = true;
    return true;
}

/* The right side has only the two compared columns, so the rows that tie in the inequality are equal. */
static bool emit_asof_input(Gen *g)
{
    GenRelation *r = pick_relation(g);
    const GenScope *scope = &g->query->scope;
    if (!r || r->kind == KIND_CTE)
        return false;
    const GenColumn *left[2];
    GenColumns columns = {.len = 2};
    gen_append(g, "(SELECT ");
    for (unsigned i = 0; i < columns.len; i++) {
        left[i] = typed_pick_local(g, T(INT));
        columns.items[i] = *typed_pick_among(g, r->columns.items, r->columns.len, T(INT));
        text_printf(&g->sql, "%s%s AS c%u", i ? ", " : "", columns.items[i].name, i + 1);
        columns.items[i].name = TWO_INTS.items[i].name;
    }
    gen_append(g, " FROM ");
    gen_relation_name(g, r);
    gen_append(g, ")");
    return add_input(g, &columns, 1, true) && gen_append(g, " ON ") && typed_emit_column(g, left[0])
           && gen_append(g, " = ") && typed_emit_column(g, &scope->fields[scope->len - 2]) && gen_append(g, " AND ")
           && typed_emit_column(g, left[1]) && EMIT(g, " {>=|>|<=|<} ")
           && typed_emit_column(g, &scope->fields[scope->len - 1]);
}

static const Rule JOIN[] = {
    RULE("typed.inner_join", 22, F_NONE, " JOIN @ ON @", emit_right_side, emit_join_condition),
    RULE("typed.left_join", 22, F_NONE, " LEFT JOIN @ ON @", emit_right_side, emit_join_condition),
    RULE("typed.right_join", 9, F_JOIN_REORDERING, " RIGHT JOIN @ ON @", emit_right_side, emit_join_condition),
    RULE("typed.full_join", 14, F_NONE, " FULL JOIN @ ON @", emit_right_side, emit_full_condition),
    RULE("typed.using", 3, F_NONE, " {|LEFT |FULL |RIGHT }JOIN @ USING (@)", emit_right_relation, emit_using),
    RULE("typed.comma_join", 5, F_JOIN_REORDERING, ", @", emit_right_side, defer_condition, end_joins),
    RULE("typed.comma_lateral", 4, F_LATERAL, ", @", emit_lateral, end_joins),
    RULE("typed.asof_join", 20, F_SPECIAL_JOINS | F_DIALECT, " ASOF {|LEFT }JOIN @", emit_asof_input),
    RULE("typed.cross_join", 3, F_BATCH, " CROSS JOIN @", emit_right_side),
    RULE("typed.lateral", 7, F_LATERAL, " CROSS JOIN @", emit_lateral),
    RULE("typed.lateral_on", 12, F_LATERAL, " {|LEFT }JOIN @@ ON @", mark_right_side, emit_lateral,
         emit_lateral_condition),
    RULE("typed.function_join", 5, F_LATERAL, " CROSS JOIN @", emit_table_function),
    RULE("typed.left_function_join", 2, F_LATERAL, " LEFT JOIN @ ON true", emit_table_function),
};
SYMBOL(typed_join, JOIN);

/* A comma binds less tightly than JOIN, so it is the last join. */
static bool emit_next_join(Gen *g)
{
    if (!gen_is_enabled(g, F_JOINS | F_MAY_GROW) || typed_get_query(g)->has_comma)
        return false;
    g->budget -= g->budget > 0;
    return gen_typed_join(g);
}

bool typed_emit_from(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    q->row_count = 1;
    q->join_filter = nullptr;
    q->is_computed = q->has_comma = false;
    q->needs_local = !gen_is_enabled(g, F_BATCH);
    bool applied = gen_typed_from_item(g);
    if (applied)
        gen_repeat(g, LIST_JOINS, emit_next_join, 48, MAX_JOINS);
    q->needs_local = false;
    return applied;
}
