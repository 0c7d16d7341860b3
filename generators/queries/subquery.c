/* Subqueries in expressions, and their correlations. A streaming plan has no nested-loop join, so there a subquery is
 * correlated by an equality, unless it is the operand of IN or of a dynamic filter. */
#include "generators/queries/typed.h"

static const GenColumn *pick_partner(Gen *g, const GenScope *scope, const GenColumn *column)
{
    Types types = gen_flip_coin(g, 35) ? typed_get_comparable_types(column) : (Types)1 << column->type;
    return typed_pick_among(g, scope->fields, scope->len, types)
               ?: typed_pick_among(g, scope->fields, scope->len, typed_get_comparable_types(column));
}

static bool emit_key_operand(Gen *g, const GenColumn *column)
{
    bool is_computed = T_INTEGERS >> column->type & 1 && gen_flip_coin(g, 10) && gen_is_enabled(g, F_EXPRESSION_KEYS);
    return typed_emit_column(g, column) && (!is_computed || EMIT(g, "{ % 2| / 2| % 3}"));
}

bool typed_emit_column_comparison(Gen *g, const GenScope *left, const GenScope *right, bool needs_equality)
{
    constexpr unsigned MAX_ATTEMPTS = 4;
    const GenColumn *first = nullptr, *second = nullptr;
    for (unsigned attempt = 0; attempt < MAX_ATTEMPTS && (!second || first == second); attempt++) {
        bool prefers_integer = attempt % 2 == 0 && !gen_flip_coin(g, 35);
        first = typed_pick_among(g, left->fields, left->len, prefers_integer ? T_INTEGERS : T_SORTABLE);
        second = first ? pick_partner(g, right, first) : nullptr;
    }
    return second && first != second && emit_key_operand(g, first)
           && EMIT(g, needs_equality ? " = " : " {<=|>=|<>|<|>|=|IS DISTINCT FROM|IS NOT DISTINCT FROM} ")
           && emit_key_operand(g, second);
}

static bool emit_outer_comparison(Gen *g, bool needs_equality)
{
    const TypedQuery *q = typed_get_query(g);
    const GenScope *own = &q->base.scope, *outer = &q->request.outer->base.scope;
    return gen_flip_coin(g, 30) ? typed_emit_column_comparison(g, outer, own, needs_equality)
                                : typed_emit_column_comparison(g, own, outer, needs_equality);
}

EMITTER(emit_outer_equality, emit_outer_comparison(g, true));

EMITTER(emit_outer_inequality, emit_outer_comparison(g, false));

static bool emit_outer_range(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    q->subject = typed_pick_outer(g, T_SCALARS);
    return q->subject && gen_typed_range(g);
}

static const Rule CORRELATION[] = {
    RULE("correlation.equality", 20, F_NONE, "@", emit_outer_equality),
    RULE("correlation.two_columns", 5, F_NONE, "@ AND @", emit_outer_equality, emit_outer_inequality),
    RULE("correlation.outer_filter", 2, F_NONE, "@ AND @", emit_outer_equality, emit_outer_range),
    RULE("correlation.inequality", 10, F_BATCH, "@", emit_outer_inequality),
    RULE("correlation.disjunction", 3, F_BATCH, "(@ OR @)", emit_outer_equality, emit_outer_inequality),
    RULE("correlation.outer_only", 1, F_BATCH, "@", emit_outer_range),
};
SYMBOL(typed_correlation, CORRELATION);

typedef enum Correlation { UNCORRELATED, CORRELATED_IN_STREAM, USUALLY_CORRELATED } Correlation;

/* Emits a query in parentheses, with one column of the current type if `has_value`. */
static bool emit_subquery(Gen *g, Emitter *emitter, bool has_value, Correlation correlation)
{
    TypedQuery *q = typed_get_query(g);
    bool is_required = correlation == CORRELATED_IN_STREAM && !gen_is_enabled(g, F_BATCH);
    bool may_correlate =
        correlation != UNCORRELATED && !q->is_computed && q->base.scope.len && gen_is_enabled(g, F_CORRELATION);
    if (is_required && !may_correlate)
        return false;
    GenColumns expected = {.items = {{.type = g->type}}, .len = 1};
    QueryRequest request = {.expected = has_value ? &expected : nullptr, .output_types = T_SORTABLE};
    request.is_correlated = may_correlate && (is_required || !gen_flip_coin(g, 25));
    if (request.is_correlated)
        request.outer = q;
    else if (gen_is_enabled(g, F_BATCH) && !q->needs_local)
        request.outer = q->request.outer;
    QueryResult result;
    g->budget -= g->budget > 0;
    if (!gen_append(g, "(") || !typed_run_query(g, request, emitter, &result))
        return false;
    q->is_unbounded |= result.columns.items[0].traits & COLUMN_UNBOUNDED;
    return gen_append(g, ")");
}

bool typed_emit_scalar_subquery(Gen *g)
{
    return emit_subquery(g, gen_typed_single_row, true, CORRELATED_IN_STREAM);
}

static bool emit_ordered_elements(Gen *g)
{
    return EMIT(g, "SELECT ~@ ORDER BY 1{| DESC}", typed_emit_items, typed_emit_source);
}

EMITTER(emit_array_elements, emit_subquery(g, emit_ordered_elements, true, CORRELATED_IN_STREAM));

bool typed_emit_array_subquery(Gen *g)
{
    return gen_append(g, "ARRAY") && gen_with_type(g, TY_INT, emit_array_elements);
}

EMITTER(emit_any_rows, emit_subquery(g, gen_typed_query, false, CORRELATED_IN_STREAM));

EMITTER(emit_correlated_values, emit_subquery(g, gen_typed_query, true, CORRELATED_IN_STREAM));

EMITTER(emit_values, emit_subquery(g, gen_typed_query, true, gen_flip_coin(g, 40) ? USUALLY_CORRELATED : UNCORRELATED));

EMITTER(emit_uncorrelated_value, emit_subquery(g, gen_typed_single_row, true, UNCORRELATED));

static bool emit_operand(Gen *g)
{
    const GenColumn *column = typed_pick_local(g, gen_flip_coin(g, 35) ? T_SCALARS : T_INTEGERS);
    if (!column || gen_flip_coin(g, 10)) {
        g->type = gen_flip_coin(g, 50) ? TY_BIGINT : TY_INT;
        return typed_emit_literal(g);
    }
    typed_emit_column(g, column);
    if (gen_flip_coin(g, 20))
        g->type = gen_pick_bit(g, typed_get_comparable_types(column));
    return true;
}

/* Valid anywhere, except that the server supports IN only as a conjunct. It has no ANY or ALL of a subquery. */
static const Rule SUBQUERY_TEST[] = {
    RULE("nested.exists", 20, F_NONE, "{||NOT }EXISTS @", emit_any_rows),
    RULE("nested.scalar", 16, F_NONE, "@ {<=|>=|<>|<|>|=|IS DISTINCT FROM} @", emit_operand,
         typed_emit_scalar_subquery),
    RULE("nested.in", 1, F_NONE, "@ IN @", emit_operand, emit_correlated_values),
};
SYMBOL(typed_subquery_test, SUBQUERY_TEST);

/* Valid as a conjunct of WHERE. */
static const Rule SUBQUERY_FILTER[] = {
    RULE("filter.nested", 20, F_NONE, "@", gen_typed_subquery_test),
    RULE("filter.in", 12, F_NONE, "@ IN @", emit_operand, emit_values),
    RULE("filter.not_in", 2, F_NONE, "@ NOT IN @", emit_operand, emit_values),
    RULE("filter.dynamic", 6, F_DYNAMIC_FILTERS, "`.{i|i|l|m|s|n} {<=|>=|<|>|=} @", emit_uncorrelated_value),
};
SYMBOL(typed_subquery_filter, SUBQUERY_FILTER);
