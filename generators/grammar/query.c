/* Queries: WITH, set operations, top-N, the select list and GROUP BY. */
#include "generators/engine/state.h"

/* ---- The select list ---- */

EMITTER(emit_plain_column, gen_typed_field(g) && (g->query->plain_column = g->field));

static bool emit_key_column(Gen *g)
{
    const GenColumns *keys = &g->query->keys;
    return gen_field(g, g->query->plain_column = gen_pick_column(g, keys->items, keys->len, (Types)1 << g->type, 0));
}

EMITTER(emit_scalar_subquery, gen_with_operands(g, gen_scalar_subquery));

EMITTER(emit_call, gen_with_type(g, g->type, gen_call));

static const Rule ITEM[] = {
    RULE("item.column", 60, F_NONE, "@", emit_plain_column),
    RULE("item.expression", 8, F_EXPRESSIONS, "@", gen_expression),
    RULE("item.call", 8, F_EXPRESSIONS, "@", emit_call),
    RULE("item.constant", 3, F_CONSTANTS, "@", gen_typed_literal),
    RULE_FOR(T(INT), "item.subquery", 2, F_MAY_GROW, "@", emit_scalar_subquery),
};
SYMBOL_FOR((Types)1 << g->type, item, ITEM);

static const Rule GROUPED_ITEM[] = {
    RULE("grouped.key", 10, F_NONE, "@", emit_key_column),
    RULE("grouped.aggregate", 10, F_NONE, "@", gen_aggregate),
};
SYMBOL(grouped_item, GROUPED_ITEM);

/* A bare column may keep its name. Any other item gets an alias, since a view's columns must be named. */
static void emit_select_item(Gen *g, ColumnType type, Emitter *item)
{
    GenQuery *q = g->query;
    gen_append(g, q->out.len ? ", " : "");
    q->plain_column = nullptr;
    g->type = type;
    if (!item(g))
        gen_with_type(g, type, gen_typed_literal);

    GenColumn column = {.type = type, .traits = q->plain_column ? q->plain_column->traits & COLUMN_NULL_PADDED : 0};
    if (q->plain_column && !gen_has_column(&q->out, q->plain_column->name) && !gen_flip_coin(g, 40)) {
        column.name = q->plain_column->name;
    } else {
        column.name = gen_pick_column_name(&q->out, false);
        gen_append(g, " AS ");
        gen_append(g, column.name);
    }
    q->out.items[q->out.len++] = column;
}

/* Output types come from `preferred` or from the `candidates` that have a column in scope. */
static bool emit_select_list(Gen *g, Emitter *first, Emitter *others, Types candidates, Types preferred)
{
    GenQuery *q = g->query;
    q->out.len = 0;
    emit_select_item(g, TY_INT, first);
    unsigned count = q->expected ? q->expected->len : 1 + gen_pick_index(g, 3) + (others != first);
    for (unsigned i = 1; i < count; i++) {
        Types types = preferred && gen_flip_coin(g, 55) ? preferred : (q->scope.types & candidates) | T(INT);
        emit_select_item(g, q->expected ? q->expected->items[i].type : gen_pick_bit(g, types), others);
    }
    return true;
}

static bool emit_plain_list(Gen *g)
{
    Types computable = gen_is_enabled(g, F_EXPRESSIONS | F_ALL_TYPES) && gen_flip_coin(g, 20) ? T_KEYS : 0;
    return emit_select_list(g, gen_item, gen_item, gen_is_enabled(g, F_OUTERMOST) ? T_ALL : T_KEYS, computable);
}

EMITTER(emit_distinct_list, emit_select_list(g, gen_item, gen_item, T_KEYS, 0));

static Types pick_aggregate_types(Gen *g)
{
    return gen_flip_coin(g, 25) && gen_is_enabled(g, F_ALL_TYPES) ? T(DECIMAL) | T(BOOLEAN) | T(ARRAY) | T(DOUBLE)
                                                                  : T(BIGINT);
}

EMITTER(emit_key_or_aggregate, emit_key_column(g) || gen_aggregate(g));

static bool emit_grouped_list(Gen *g)
{
    return emit_select_list(g, emit_key_or_aggregate, gen_grouped_item, T_SCALARS, pick_aggregate_types(g));
}

static bool emit_global_list(Gen *g)
{
    g->query->keys.len = 0;
    return emit_grouped_list(g);
}

EMITTER(emit_window_list, emit_select_list(g, gen_item, gen_window_call, T_SCALARS, T(BIGINT)));

EMITTER(emit_constant_list, emit_select_list(g, gen_typed_literal, gen_typed_literal, T_KEYS, T(VARCHAR)));

/* `*` over a single relation, all of whose columns are known and can be keys. */
static bool emit_star_input(Gen *g)
{
    GenQuery *q = g->query;
    if (!gen_from_item(g) || !q->last_input || q->last_input->partial_columns || q->scope.types & ~T_KEYS)
        return false;
    q->out = q->last_input->columns;
    for (unsigned i = 0; i < q->out.len; i++)
        q->out.items[i].traits &= COLUMN_NULL_PADDED;
    return gen_where(g);
}

static bool exclude_last_column(Gen *g)
{
    GenColumns *out = &g->query->out;
    if (out->len < 2)
        return false;
    return gen_append(g, out->items[--out->len].name);
}

/* ---- GROUP BY ---- */

static bool emit_group_key(Gen *g, Types types)
{
    GenColumns *keys = &g->query->keys;
    if (!gen_field_of_type(g, types))
        return false;
    keys->items[keys->len++] = *g->field;
    return true;
}

static bool emit_first_key(Gen *g)
{
    g->query->keys.len = 0;
    return emit_group_key(g, T(INT));
}

EMITTER(emit_next_key, emit_group_key(g, T_KEYS));

static const Rule GROUPING[] = {
    RULE("grouping.one", 20, F_NONE, "@", emit_first_key),
    RULE("grouping.two", 8, F_NONE, "@, @", emit_first_key, emit_next_key),
    RULE("grouping.having", 4, F_NONE, "@ HAVING count(*) {>|>=|<} {1|2}", emit_first_key),
    RULE("grouping.expression", 2, F_EXPRESSION_KEYS, "@, @ {% 2|+ 1}", emit_first_key, gen_int_field),
    RULE("grouping.rollup", 1, F_DIALECT, "{ROLLUP|CUBE} (@, @)", emit_first_key, emit_next_key),
    RULE("grouping.sets", 1, F_DIALECT, "GROUPING SETS ((@), (@){|, ()})", emit_first_key, emit_next_key),
};
SYMBOL(grouping, GROUPING);

/* ---- SELECT ---- */

EMITTER(emit_from_where, gen_from(g) && gen_where(g));

EMITTER(emit_first_output, gen_append(g, g->query->out.items[0].name));

EMITTER(emit_output_names, gen_column_names(g, &g->query->out));

static const Rule SELECT[] = {
    RULE("select.plain", 50, F_NONE, "SELECT ~ FROM @", emit_plain_list, emit_from_where),
    RULE("select.star", 4, F_ANY_COLUMNS, "SELECT * FROM @", emit_star_input),
    RULE("select.star_except", 1, F_ANY_COLUMNS | F_DIALECT, "SELECT * EXCEPT (~) FROM @", exclude_last_column,
         emit_star_input),
    RULE("select.distinct", 5, F_AGGREGATES, "SELECT DISTINCT ~ FROM @", emit_distinct_list, emit_from_where),
    RULE("select.grouped", 18, F_AGGREGATES, "SELECT ~ FROM @ GROUP BY @", emit_grouped_list, emit_from_where,
         gen_grouping),
    RULE("select.global", 12, F_AGGREGATES | F_OUTERMOST, "SELECT ~ FROM @", emit_global_list, emit_from_where),
    RULE("select.inner_global", 3, F_SCAN_PRUNING, "SELECT ~ FROM @", emit_global_list, emit_from_where),
    RULE("select.window", 6, F_OVER_WINDOWS, "SELECT ~ FROM @", emit_window_list, emit_from_where),
};
SYMBOL(select, SELECT);

/* ---- VALUES ---- */

static bool emit_values_row(Gen *g, const GenColumns *columns)
{
    for (unsigned i = 0; i < columns->len; i++) {
        gen_append(g, i ? ", " : "(");
        gen_with_type(g, columns->items[i].type, gen_typed_literal);
    }
    return gen_append(g, ")");
}

bool gen_values(Gen *g)
{
    GenQuery *q = g->query;
    q->out.len = 0;
    for (unsigned count = q->expected ? q->expected->len : 1 + gen_pick_index(g, 2); q->out.len < count; q->out.len++) {
        ColumnType type = q->expected  ? q->expected->items[q->out.len].type
                          : q->out.len ? gen_pick_index(g, TY_BIGINT)
                                       : TY_INT;
        q->out.items[q->out.len] = (GenColumn){.name = gen_pick_column_name(&q->out, false), .type = type};
    }
    gen_append(g, "VALUES ");
    emit_values_row(g, &q->out);
    for (unsigned more = gen_pick_index(g, 3); more; more--) {
        gen_append(g, ", ");
        emit_values_row(g, &q->out);
    }
    return true;
}

/* ---- Set operations and top-N ---- */

static const Rule SET_OPERAND[] = {
    RULE("operand.select", 14, F_NONE, "@", gen_select),
    RULE("operand.nested", 2, F_MAY_GROW, "(@)", gen_query),
    RULE("operand.values", 4, F_VALUES, "@", gen_values),
    RULE("operand.no_from", 2, F_VALUES, "SELECT @", emit_constant_list),
};
SYMBOL(set_operand, SET_OPERAND);

/* The first SELECT determines the column names of the whole query. */
EMITTER(emit_leading_select, gen_with_scope(g, g->query->expected, F_NONE, gen_select, &g->query->out));

static bool emit_first_operand(Gen *g)
{
    g->budget -= g->budget > 0;
    return emit_leading_select(g);
}

EMITTER(emit_next_operand, gen_with_scope(g, &g->query->out, F_NONE, gen_set_operand, nullptr));

bool gen_union_all(Gen *g)
{
    return EMIT(g, "@ UNION ALL @", emit_first_operand, emit_next_operand);
}

/* Sorting by every output column makes the result deterministic. */
static const Rule BODY[] = {
    RULE("query.select", 70, F_NONE, "@", gen_select),
    RULE("query.union_all", 10, F_SET_OPERATIONS | F_MAY_GROW, "@", gen_union_all),
    RULE("query.union", 4, F_SET_OPERATIONS | F_MAY_GROW, "@ UNION @", emit_first_operand, emit_next_operand),
    RULE("query.union_chain", 2, F_SET_OPERATIONS | F_MAY_GROW, "@ {UNION ALL|UNION} @ {UNION ALL|UNION} @",
         emit_first_operand, emit_next_operand, emit_next_operand),
    RULE("query.intersect", 3, F_SET_OPERATIONS | F_MAY_GROW, "@ INTERSECT @", emit_first_operand, emit_next_operand),
    RULE("query.except", 3, F_SET_OPERATIONS | F_MAY_GROW, "@ EXCEPT @", emit_first_operand, emit_next_operand),
    RULE("query.mixed_chain", 2, F_SET_OPERATIONS | F_JOIN_REORDERING | F_MAY_GROW,
         "@ {INTERSECT|EXCEPT|UNION} @ {INTERSECT|EXCEPT} @", emit_first_operand, emit_next_operand, emit_next_operand),
    RULE("query.top_n", 6, F_TOP_N, "@ ORDER BY @{| DESC| NULLS FIRST} LIMIT {2|1|3|10}{||| OFFSET 1}",
         emit_leading_select, emit_output_names),
    RULE("query.top_n_partial", 1, F_TOP_N, "@ ORDER BY @{| DESC} LIMIT {2|1}", emit_leading_select, emit_first_output),
    RULE("query.with_ties", 1, F_TOP_N | F_DIALECT, "@ ORDER BY @ FETCH FIRST {2|1} ROWS WITH TIES",
         emit_leading_select, emit_first_output),
    RULE("query.limit_alone", 1, F_TOP_N | F_DIALECT, "@ LIMIT {2|1|9223372036854775807}", emit_leading_select),
    RULE("query.sorted", 1, F_TOP_N | F_OUTERMOST, "@ ORDER BY @{| DESC}", emit_leading_select, emit_first_output),
    RULE("query.no_from", 1, F_VALUES | F_MAY_FAIL, "SELECT @", emit_constant_list),
};
SYMBOL(body, BODY);

/* ---- WITH ---- */

/* A CTE's inputs count as scanned only where it is referenced. Its inner joins are restricted like a view's. */
static bool emit_cte(Gen *g)
{
    if (g->cte_count == MAX_CTES)
        return false;
    GenRelation *r = arena_new(g->arena, GenRelation, .kind = KIND_CTE, .name = gen_allocate_name(g, KIND_CTE));
    GenStatement outer = g->stmt;
    g->stmt.scans = 0;
    g->stmt.inner_join_count++;
    if (!(gen_append(g, r->name) && gen_append(g, " AS (") && gen_subquery(g, nullptr, &r->columns)))
        return false;
    r->scans = g->stmt.scans;
    g->stmt.scans = outer.scans;
    g->stmt.inner_join_count = outer.inner_join_count;
    g->ctes[g->cte_count++] = r;
    return gen_append(g, ")");
}

static bool emit_with_clause(Gen *g)
{
    unsigned visible = g->cte_count;
    if (gen_flip_coin(g, 25) ? EMIT(g, "WITH @, @ @", emit_cte, emit_cte, gen_body)
                             : EMIT(g, "WITH @ @", emit_cte, gen_body))
        return true;
    g->cte_count = visible;
    return false;
}

static const Rule QUERY[] = {
    RULE("query.bare", 14, F_NONE, "@", gen_body),
    RULE("query.with", 2, F_CTES | F_MAY_GROW, "@", emit_with_clause),
};
SYMBOL(query, QUERY);
