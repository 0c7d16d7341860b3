/* WHERE clauses. */
#include "generators/engine/state.h"

/* A filter on a null-padded column changes the type of its outer join, which requires F_JOIN_REORDERING. */
static bool emit_filter_field(Gen *g, Types types)
{
    const GenScope *s = &g->query->scope;
    unsigned excluded = gen_is_enabled(g, F_JOIN_REORDERING) ? 0 : COLUMN_NULL_PADDED;
    return gen_field(g, gen_pick_column(g, s->fields, s->len, types, excluded));
}

EMITTER(emit_any_field, emit_filter_field(g, T_SCALARS));

EMITTER(emit_int_field, emit_filter_field(g, T(INT)));

EMITTER(emit_timestamp_field, emit_filter_field(g, T_TIMESTAMPS));

bool gen_comparison(Gen *g)
{
    return EMIT(g, "@ {>|=|=|<|>=|<=|<>} @", emit_any_field, gen_boundary_literal);
}

EMITTER(emit_int_query, gen_subquery(g, &ONE_INT, nullptr));

static const Rule SUBQUERY_CONDITION[] = {
    RULE("subquery.dynamic", 12, F_DYNAMIC_FILTERS, "@ {>|<|>=|<=} (SELECT {max|min}($x.v) FROM $x)", emit_int_field),
    RULE("subquery.dynamic_count", 2, F_DYNAMIC_FILTERS, "@ {>|<=} (SELECT {count|sum|avg}($x.v){| + 1} FROM $x)",
         emit_int_field),
    RULE("subquery.dynamic_reversed", 2, F_DYNAMIC_FILTERS, "(SELECT $x.v FROM $x ORDER BY $x.v LIMIT 1) {<|>=} @",
         emit_int_field),
    RULE("subquery.equal", 4, F_DYNAMIC_FILTERS, "@ = (SELECT {max|min}($x.v) FROM $x)", emit_int_field),
    RULE("subquery.exists", 12, F_CORRELATION, "{|NOT }EXISTS (SELECT {1|*} FROM $x WHERE $x.k = @)", emit_int_field),
    RULE("subquery.exists_filtered", 3, F_CORRELATION,
         "{|NOT }EXISTS (SELECT 1 FROM $x WHERE @ = $x.k AND $x.v {>|=} {1|2})", emit_int_field),
    RULE("subquery.correlated_in", 4, F_CORRELATION, "@ {|NOT }IN (SELECT $x.v FROM $x WHERE $x.k = @)", emit_int_field,
         emit_int_field),
    RULE("subquery.correlated_aggregate", 6, F_CORRELATION,
         "@ {>|=|<=} (SELECT {max|min|sum}($x.v) FROM $x WHERE $x.k = @)", emit_int_field, emit_int_field),
    RULE("subquery.correlated_count", 3, F_LATERAL, "@ {>|=} (SELECT {count|avg}($x.v) FROM $x WHERE $x.k = @)",
         emit_int_field, emit_int_field),
    RULE("subquery.correlated_inequality", 2, F_LATERAL | F_MAY_FAIL,
         "EXISTS (SELECT 1 FROM $x WHERE $x.k {=|=|<} @ AND $x.v {>|<>} @)", emit_int_field, emit_int_field),
    RULE("subquery.correlated_join", 2, F_LATERAL | F_MAY_FAIL,
         "{|NOT }EXISTS (SELECT 1 FROM $x {|LEFT }JOIN $y ON $x.v = $y.k WHERE $x.k = @)", emit_int_field),
    RULE("subquery.correlated_twice", 1, F_LATERAL | F_MAY_FAIL,
         "EXISTS (SELECT 1 FROM $x WHERE $x.k = @ AND $x.v IN (SELECT $y.v FROM $y WHERE $y.k = @))", emit_int_field,
         emit_int_field),
    RULE("subquery.absorbed_by_false", 3, F_SCAN_PRUNING,
         "{false|NOT true|NULL IS TRUE} AND @ IN (SELECT $x.v FROM $x)", emit_int_field),
    RULE("subquery.absorbed_by_true", 3, F_SCAN_PRUNING,
         "({true|NOT false|1 IS NOT NULL} OR EXISTS (SELECT 1 FROM $x))"),
    RULE("subquery.not_absorbed", 1, F_SCAN_PRUNING, "{1 = 0|true} AND @ IN (SELECT $x.v FROM $x)", emit_int_field),
};
SYMBOL(subquery_condition, SUBQUERY_CONDITION);

EMITTER(emit_subquery_condition, gen_with_operands(g, gen_subquery_condition));

static const Rule NOW_CONDITION[] = {
    RULE("now.recent", 10, F_NONE, "@ {>|>=} now() - INTERVAL '{1|7}' {DAY|HOUR}", emit_timestamp_field),
    RULE("now.past", 4, F_NONE, "@ {<|<=} {now()|NOW()|CURRENT_TIMESTAMP}", emit_timestamp_field),
    RULE("now.shifted", 2, F_NONE, "@ + INTERVAL '1' HOUR > now()", emit_timestamp_field),
    RULE("now.between", 2, F_NONE, "@ BETWEEN now() - INTERVAL '1' DAY AND now() + INTERVAL '1' DAY",
         emit_timestamp_field),
    RULE("now.equal", 1, F_NONE, "@ = now()", emit_timestamp_field),
    RULE("now.under_or", 3, F_NONE, "(@ > now() - INTERVAL '1' DAY OR @)", emit_timestamp_field, gen_comparison),
};
SYMBOL(now_condition, NOW_CONDITION);

/* The IN lists and ranges exercise index selection. */
static const Rule CONJUNCT[] = {
    RULE("where.comparison", 36, F_NONE, "@", gen_comparison),
    RULE("where.in_subquery", 14, F_SUBQUERIES | F_MAY_GROW, "@ {||NOT }IN (@)", emit_int_field, emit_int_query),
    RULE("where.in_list", 5, F_INDEXES, "@ IN (@, @{|, 7|, 7, 8, 9})", emit_int_field, gen_literal, gen_literal),
    RULE("where.range", 4, F_INDEXES, "@ BETWEEN {1|0|3} AND {3|100|8}", emit_int_field),
    RULE("where.or", 4, F_INDEXES, "(@ OR @)", gen_comparison, gen_comparison),
    RULE("where.predicate", 12, F_EXPRESSIONS, "@", gen_predicate),
    RULE("where.subquery", 24, F_MAY_GROW, "@", emit_subquery_condition),
    RULE_FOR(T_TIMESTAMPS, "where.now", 12, F_DYNAMIC_FILTERS, "@", gen_now_condition),
    RULE("where.boolean_literal", 2, F_SCAN_PRUNING | F_MAY_FAIL, "{true|false}"),
    RULE("where.constant", 1, F_CONSTANTS | F_MAY_FAIL, "{1 = 1|1 = 0|NULL|2 > 1}"),
    RULE("where.contradiction", 1, F_CONSTANTS | F_MAY_FAIL, "@ > 3 AND {NOT |NOT |NULL = }(@ > 3)", emit_int_field,
         gen_same_field),
};
SYMBOL_FOR(g->query->scope.types, conjunct, CONJUNCT);

bool gen_where_or_and(Gen *g)
{
    gen_append(g, g->query->has_where ? " AND " : " WHERE ");
    g->query->has_where = true;
    return true;
}

static bool emit_next_conjunct(Gen *g)
{
    size_t len = g->sql.len;
    bool has_where = g->query->has_where;
    if (gen_where_or_and(g) && gen_conjunct(g))
        return true;
    text_truncate(&g->sql, len);
    g->query->has_where = has_where;
    return false;
}

bool gen_where(Gen *g)
{
    gen_repeat(g, LIST_CONJUNCTS, emit_next_conjunct, 33, 3);
    return true;
}
