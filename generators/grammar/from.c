/* FROM clauses: their items and joins. */
#include "generators/engine/state.h"

/* ---- Items ---- */

static bool emit_alias(Gen *g, const GenColumns *columns)
{
    const char *alias = gen_allocate_alias(g);
    gen_add_to_scope(g, alias, columns);
    g->query->last_input = nullptr;
    return gen_append(g, " AS ") && gen_append(g, alias);
}

static bool emit_aliased(Gen *g, GenRelation *r, const char *suffix)
{
    gen_record_read(g, r);
    gen_relation_name(g, r);
    gen_append(g, suffix);
    emit_alias(g, &r->columns);
    g->query->last_input = r;
    return true;
}

/* A relation that the statement has not referenced yet needs no alias. */
static bool emit_relation(Gen *g)
{
    GenRelation *r = gen_pick_upstream(g, K_READABLE | K(CROSS_DB_TABLE));
    if (!r)
        return false;
    if (g->stmt.deps & r->self || r->name_is_shared || gen_flip_coin(g, 50))
        return emit_aliased(g, r, "");
    gen_record_read(g, r);
    gen_add_to_scope(g, r->name, &r->columns);
    g->query->last_input = r;
    return gen_relation_name(g, r);
}

EMITTER(emit_cte_reference, emit_aliased(g, g->ctes[g->cte_count - 1 - gen_pick_index(g, g->cte_count)], ""));

static bool emit_derived(Gen *g, Emitter *query)
{
    GenColumns columns;
    return gen_append(g, "(") && gen_with_scope(g, nullptr, F_NONE, query, &columns) && gen_append(g, ")")
           && emit_alias(g, &columns);
}

static bool emit_derived_table(Gen *g)
{
    /* A rule that was tried first and rolled back may have spent the rest of the budget. */
    g->budget -= g->budget > 0;
    return emit_derived(g, gen_query);
}

EMITTER(emit_derived_union, emit_derived(g, gen_union_all));

static bool emit_derived_values(Gen *g)
{
    GenColumns columns;
    return gen_append(g, "(") && gen_with_scope(g, nullptr, F_NONE, gen_values, &columns) && gen_append(g, ")")
           && emit_alias(g, &columns) && gen_append(g, " (") && gen_column_names(g, &columns) && gen_append(g, ")");
}

EMITTER(emit_column_alias, emit_alias(g, &ONE_INT) && gen_append(g, " (c1)"));

static bool emit_idiom(Gen *g)
{
    return gen_append(g, "(") && gen_with_operands(g, gen_idiom) && gen_append(g, ")") && emit_alias(g, &TWO_INTS);
}

/* TUMBLE and HOP add the window's bounds to the relation's columns. */
static bool emit_time_window(Gen *g, const char *sizes)
{
    GenRelation *r = gen_pick_upstream(g, K_READABLE);
    const GenColumn *time = r ? gen_pick_column(g, r->columns.items, r->columns.len, T_TIMESTAMPS, 0) : nullptr;
    if (!time || gen_has_column(&r->columns, "window_start") || gen_has_column(&r->columns, "window_end"))
        return false;
    gen_record_read(g, r);
    gen_relation_name(g, r);
    gen_append(g, ", ");
    gen_append(g, time->name);
    EMIT(g, sizes);
    emit_alias(g, &r->columns);
    GenColumns bounds = {
        .items = {{.name = "window_start", .type = time->type}, {.name = "window_end", .type = time->type}}, .len = 2};
    gen_add_to_scope(g, g->query->scope.fields[g->query->scope.len - 1].table, &bounds);
    return true;
}

EMITTER(emit_tumble, emit_time_window(g, ", INTERVAL '{1|5}' {MINUTE|DAY})"));

EMITTER(emit_hop, emit_time_window(g, ", INTERVAL '1' MINUTE, INTERVAL '{2|3}' MINUTE)"));

enum : uint32_t { NO_CTE = 1, HAS_CTE = 2 };

static const Rule FROM_ITEM[] = {
    RULE("from.relation", 64, F_NONE, "@", emit_relation),
    RULE_FOR(HAS_CTE, "from.cte", 80, F_NONE, "@", emit_cte_reference),
    RULE("from.derived", 10, F_SUBQUERIES | F_MAY_GROW, "@", emit_derived_table),
    RULE("from.derived_union", 7, F_SUBQUERIES | F_SET_OPERATIONS | F_MAY_GROW, "@", emit_derived_union),
    RULE("from.tumble", 4, F_TIME_WINDOWS, "TUMBLE(@", emit_tumble),
    RULE("from.hop", 3, F_TIME_WINDOWS, "HOP(@", emit_hop),
    RULE("from.values", 2, F_VALUES, "@", emit_derived_values),
    RULE("from.series", 1, F_LATERAL, "{generate_series(1, 3)|unnest(ARRAY[1, 2])}@", emit_column_alias),
    RULE("from.idiom", 8, F_MAY_GROW, "@", emit_idiom),
};
SYMBOL_FOR(g->cte_count ? HAS_CTE : NO_CTE, from_item, FROM_ITEM);

/* ---- Join conditions ---- */

static const GenColumn *pick_left_field(Gen *g, Types types)
{
    const GenScope *s = &g->query->scope;
    return gen_pick_column(g, s->fields + s->left, s->right - s->left, types, 0);
}

static const GenColumn *pick_right_field(Gen *g, Types types)
{
    const GenScope *s = &g->query->scope;
    return gen_pick_column(g, s->fields + s->right, s->len - s->right, types, 0);
}

EMITTER(emit_left_int, gen_field(g, pick_left_field(g, T(INT))));

EMITTER(emit_right_int, gen_field(g, pick_right_field(g, T(INT))));

EMITTER(emit_left_non_int, gen_field(g, pick_left_field(g, T_KEYS & ~T(INT))));

EMITTER(emit_left_number, gen_field(g, pick_left_field(g, T_NUMBERS & ~T(INT))));

EMITTER(emit_right_same_type, gen_field(g, pick_right_field(g, (Types)1 << g->type)));

static bool emit_equality(Gen *g)
{
    return gen_flip_coin(g, 20) ? EMIT(g, "@ = @", emit_right_int, emit_left_int)
                                : EMIT(g, "@ = @", emit_left_int, emit_right_int);
}

/* Emits an INT column that is a key or index prefix, which lets the planner use that index or a delta join. */
static bool emit_prefix_field(Gen *g, unsigned from, unsigned to)
{
    const GenColumn *fields = g->query->scope.fields;
    while (to-- > from)
        if (fields[to].type == TY_INT && fields[to].traits & (COLUMN_KEY | COLUMN_INDEX_PREFIX))
            return gen_field(g, &fields[to]);
    return false;
}

EMITTER(emit_left_prefix, emit_prefix_field(g, g->query->scope.left, g->query->scope.right));

EMITTER(emit_right_prefix, emit_prefix_field(g, g->query->scope.right, g->query->scope.len));

static const Rule JOIN_CONDITION[] = {
    RULE("on.equality", 60, F_NONE, "@", emit_equality),
    RULE("on.leading_columns", 14, F_INDEXES, "@ = @", emit_left_prefix, emit_right_prefix),
    RULE("on.other_type", 8, F_NONE, "@ = @", emit_left_non_int, emit_right_same_type),
    RULE("on.two_keys", 8, F_JOIN_REORDERING, "@ AND @", emit_equality, emit_equality),
    RULE("on.inequality", 3, F_JOIN_REORDERING, "@ AND @ {<|>=|<>} @", emit_equality, emit_left_int, emit_right_int),
    RULE("on.left_filter", 2, F_JOIN_REORDERING, "@ AND @ {>|=|<>} @", emit_equality, emit_left_int, gen_literal),
    RULE("on.right_filter", 3, F_JOIN_REORDERING, "@ AND @ {>|=|<>} @", emit_equality, emit_right_int, gen_literal),
    RULE("on.null_safe", 2, F_EXPRESSION_KEYS, "@ IS NOT DISTINCT FROM @", emit_left_int, emit_right_int),
    RULE("on.expression", 4, F_EXPRESSION_KEYS, "@{ + 1| % 2|} = @{ - 1| / 2}", emit_left_int, emit_right_int),
    RULE("on.cast", 2, F_EXPRESSION_KEYS, "@ = @", emit_left_number, emit_right_int),
    RULE("on.constant_key", 1, F_CONSTANTS | F_MAY_FAIL, "@ = {1|2} AND @ = {1|2}", emit_left_int, emit_right_int),
    RULE("on.constant", 1, F_CONSTANTS | F_MAY_FAIL, "@ AND {true|1 = 1|1 = 0|false}", emit_equality),
};
SYMBOL(join_condition, JOIN_CONDITION);

/* Emits an equality for each right-side column with `trait`, up to `max_count`. Returns false if there is none. */
static bool emit_equalities(Gen *g, ColumnTrait trait, unsigned max_count)
{
    const GenScope *s = &g->query->scope;
    unsigned count = 0;
    for (const GenColumn *c = s->fields + s->right; c < s->fields + s->len && count < max_count; c++) {
        if (!(c->traits & trait))
            continue;
        gen_append(g, count++ ? " AND " : "");
        if (!(gen_field(g, pick_left_field(g, (Types)1 << c->type)) && gen_append(g, " = ") && gen_field(g, c)))
            return false;
    }
    return count;
}

EMITTER(match_primary_key, emit_equalities(g, COLUMN_KEY, MAX_COLUMNS));

EMITTER(match_index_prefix, emit_equalities(g, COLUMN_INDEX_PREFIX, 1));

static const Rule LOOKUP_CONDITION[] = {
    RULE("lookup.key", 10, F_NONE, "@", match_primary_key),
    RULE("lookup.index", 12, F_NONE, "@", match_index_prefix),
    RULE("lookup.key_and_more", 2, F_NONE, "@ AND @ {=|>} @", match_primary_key, emit_left_int, emit_right_int),
    RULE("lookup.any", 1, F_MAY_FAIL, "@", gen_join_condition),
};
SYMBOL(lookup_condition, LOOKUP_CONDITION);

/* ---- Joins ---- */

static bool mark_null_padded(Gen *g, unsigned from, unsigned to)
{
    for (unsigned i = from; i < to; i++)
        g->query->scope.fields[i].traits |= COLUMN_NULL_PADDED;
    return true;
}

EMITTER(pad_right_side, mark_null_padded(g, g->query->scope.right, g->query->scope.len));

EMITTER(pad_left_side, mark_null_padded(g, g->query->scope.left, g->query->scope.right));

/* Without F_JOIN_REORDERING a statement has at most one inner join, so the planner cannot reorder joins. */
EMITTER(emit_inner_item, (g->stmt.inner_join_count++ == 0 || gen_is_enabled(g, F_JOIN_REORDERING)) && gen_from_item(g));

/* Applies if the left side is a single item and both sides start with a column of the same name. */
static bool emit_using_column(Gen *g)
{
    const GenScope *s = &g->query->scope;
    const GenColumn *left = &s->fields[s->left], *right = &s->fields[s->right];
    return left->table == right[-1].table && strcmp(left->name, right->name) == 0 && gen_append(g, left->name);
}

static bool has_lookup_key(const GenRelation *r)
{
    for (unsigned i = 0; i < r->columns.len; i++)
        if (r->columns.items[i].traits & (COLUMN_KEY | COLUMN_INDEX_PREFIX))
            return true;
    return false;
}

static bool emit_lookup_item(Gen *g)
{
    GenRelation *r = gen_pick_upstream(g, K_TABLES | K(MVIEW));
    return r && (has_lookup_key(r) || gen_flip_coin(g, 10)) && emit_aliased(g, r, " FOR SYSTEM_TIME AS OF PROCTIME()");
}

static bool emit_join(Gen *g)
{
    g->budget -= g->budget > 0;
    g->query->scope.right = g->query->scope.len;
    return gen_join(g);
}

static bool emit_nested_join(Gen *g)
{
    GenScope *s = &g->query->scope;
    unsigned left = s->left, right = s->right;
    s->left = right;
    bool applied = gen_from_item(g) && emit_join(g);
    s->left = left;
    s->right = right;
    return applied;
}

EMITTER(emit_lateral_query, gen_with_operands(g, gen_lateral));

EMITTER(emit_left_array, gen_field(g, pick_left_field(g, T(ARRAY))));

static const Rule JOIN[] = {
    RULE("join.inner", 30, F_NONE, " {JOIN|JOIN|INNER JOIN} @ ON @", emit_inner_item, gen_join_condition),
    RULE("join.delta", 150, F_DELTA_JOIN, " JOIN @ ON @ = @", emit_relation, emit_left_prefix, emit_right_prefix),
    RULE("join.left", 22, F_NONE, " LEFT {|OUTER }JOIN @ ON @", gen_from_item, gen_join_condition, pad_right_side),
    RULE("join.full", 7, F_NONE, " FULL {|OUTER }JOIN @ ON @", gen_from_item, gen_join_condition, pad_left_side,
         pad_right_side),
    RULE("join.right", 7, F_JOIN_REORDERING, " RIGHT JOIN @ ON @", gen_from_item, gen_join_condition, pad_left_side),
    RULE("join.using", 4, F_JOIN_REORDERING, " {|LEFT |RIGHT |FULL }JOIN @ USING (@)", gen_from_item,
         emit_using_column),
    RULE("join.nested", 4, F_MAY_GROW, " LEFT JOIN (@) ON @", emit_nested_join, emit_equality, pad_right_side),
    RULE("join.nested_inner", 2, F_MAY_GROW | F_JOIN_REORDERING, " JOIN (@) ON @", emit_nested_join, emit_equality),
    RULE("join.temporal", 9, F_SPECIAL_JOINS | F_ARRANGEMENT, " {|LEFT }JOIN @ ON @", emit_lookup_item,
         gen_lookup_condition),
    RULE("join.broadcast", 3, F_SPECIAL_JOINS | F_ARRANGEMENT | F_DIALECT | F_MAY_FAIL,
         " BROADCAST LEFT {|OUTER }JOIN @ ON @", emit_lookup_item, gen_lookup_condition),
    RULE("join.asof", 3, F_SPECIAL_JOINS, " ASOF {|LEFT }JOIN @ ON @ AND @ {>=|<|>|<=} @", gen_from_item, emit_equality,
         emit_left_int, emit_right_int),
    RULE("join.lateral", 3, F_LATERAL | F_MAY_FAIL, " {|LEFT }JOIN LATERAL (~)@ ON true", emit_lateral_query,
         emit_column_alias),
    RULE("join.unnest", 4, F_LATERAL, " CROSS JOIN unnest(@)@", emit_left_array, emit_column_alias),
    RULE("join.series", 1, F_LATERAL, " CROSS JOIN generate_series(1, @ % 3)@", emit_left_int, emit_column_alias),
};
SYMBOL(join, JOIN);

static bool emit_join_tree(Gen *g)
{
    if (!gen_from_item(g))
        return false;
    bool needs_input = g->stmt.needs_two_scans && !(g->stmt.scans & (g->stmt.scans - 1));
    if (gen_is_enabled(g, F_JOINS | F_MAY_GROW) && gen_repeat(g, LIST_JOINS, emit_join, needs_input ? 85 : 30, 1))
        gen_repeat(g, LIST_JOINS, emit_join, 30, g->budget);
    return true;
}

static bool emit_next_relation(Gen *g)
{
    g->query->scope.right = g->query->scope.len;
    return emit_relation(g);
}

/* Up to 11 inputs, since the planner uses one reordering algorithm for 4 to 10 inputs and another for more. */
static bool emit_multi_join(Gen *g)
{
    unsigned joins =
        2 + (gen_flip_coin(g, 10) && gen_is_enabled(g, F_STANDALONE) ? gen_pick_index(g, 9) : gen_pick_index(g, 3));
    g->budget = 0;
    bool applied = emit_relation(g);
    for (; applied && joins; joins--)
        applied = EMIT(g, " JOIN @ ON @", emit_next_relation, emit_equality);
    return applied;
}

/* a, b, c WHERE a.x = b.x AND ... */
static bool emit_comma_join(Gen *g)
{
    GenScope *s = &g->query->scope;
    unsigned starts[5] = {}, count = 2 + gen_pick_index(g, 3);
    g->budget = 0;
    for (unsigned i = 0; i < count; i++) {
        if (!(gen_append(g, i ? ", " : "") && emit_relation(g)))
            return false;
        starts[i + 1] = s->len;
    }
    for (unsigned i = 1; i < count; i++) {
        s->right = starts[i];
        s->len = starts[i + 1];
        EMIT(g, "@@", gen_where_or_and, emit_equality);
    }
    return true;
}

static const Rule FROM[] = {
    RULE("from.joined", 30, F_NONE, "@", emit_join_tree),
    RULE("from.many_inner", 2, F_JOINS | F_JOIN_REORDERING | F_MAY_GROW, "@", emit_multi_join),
    RULE("from.comma_list", 1, F_JOINS | F_JOIN_REORDERING | F_MAY_GROW, "@", emit_comma_join),
};
SYMBOL(from, FROM);
