/* Predicates. A predicate has no parentheses of its own. */
#include "generators/queries/typed.h"

#define COMPARISON "{<=|>=|<>|<|>|=}"

/* ---- Ranges: the predicates on one column that a planner can turn into scan ranges ---- */

static bool is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Derives a pattern from a value of the subject, so that it matches some rows and nearly matches others. */
static bool emit_pattern(Gen *g)
{
    const char *value = typed_capture(g, typed_emit_pivot);
    char escape = gen_flip_coin(g, 15) ? '#' : '\\';
    if (*value != '\'')
        return false;
    EMIT(g, "'{||||%}");
    for (const char *c = value + 1; c[1]; c++) {
        if (is_word_character(*c) && gen_flip_coin(g, 30)) {
            if (gen_flip_coin(g, 40))
                break;
            EMIT(g, "{_|_|%}");
            continue;
        }
        if (*c == escape || ((*c == '%' || *c == '_') && !gen_flip_coin(g, 25))
            || (is_word_character(*c) && gen_flip_coin(g, 4)))
            text_add_char(&g->sql, escape);
        text_add_char(&g->sql, *c);
    }
    return EMIT(g, "{%|%|||_|_%|__|%_}'") && EMIT(g, escape == '#' ? " ESCAPE '#'" : "");
}

static const Rule RANGE[] = {
    RULE("range.inclusive", 24, F_NONE, "`_ {<=|>=} `K"),
    RULE("range.exclusive", 12, F_NONE, "`_ {<>|<|>} `k"),
    RULE("range.equal", 10, F_NONE, "`_ = `K"),
    RULE("range.reversed", 4, F_NONE, "`K {<=|>=|=|<|>} `_"),
    RULE("range.null", 8, F_NONE, "`_ IS {NOT NULL|NOT NULL|NULL}"),
    RULE("range.between", 4, F_NONE, "`_ {||NOT }BETWEEN `K AND `k"),
    RULE("range.list", 7, F_NONE, "`_ {|||NOT }IN (`k, `K, `k{|||||, NULL})"),
    RULE("range.distinct", 3, F_NONE, "`_ IS {|NOT }DISTINCT FROM `K"),
    RULE("range.null_constant", 1, F_CONSTANTS, "`_ {=|>|IS DISTINCT FROM|IS NOT DISTINCT FROM} NULL"),
    RULE_FOR(T_INTEGERS, "range.other_type", 6, F_BOUNDARIES,
             "`_ " COMPARISON " {1.5|2.0|-0.5|32768|-32769|2147483648|-2147483649|9223372036854775808}"),
    RULE_FOR(T_INTEGERS, "range.cast", 3, F_EXPRESSIONS, "CAST(`_ AS {BIGINT|DECIMAL}) {<=|>=|=|<>} `K"),
    RULE_FOR(T(DATE) | T_TIMESTAMPS, "range.other_time", 5, F_EXPRESSIONS,
             "`_ " COMPARISON " {DATE|TIMESTAMP} '2020-{01-31|02-29}'"),
    RULE_FOR(T(VARCHAR), "range.like", 45, F_NONE, "`_ {LIKE|LIKE|LIKE|LIKE|NOT LIKE|ILIKE|NOT ILIKE} @", emit_pattern),
    RULE_FOR(T(BOOLEAN), "range.truth", 40, F_NONE, "{|NOT }`_{||| IS TRUE| IS NOT FALSE| IS NOT TRUE| IS UNKNOWN}"),
};
SYMBOL_FOR((Types)1 << typed_get_query(g)->subject->type, typed_range, RANGE);

static bool select_subject(Gen *g, const GenColumn *column)
{
    typed_get_query(g)->subject = column;
    return column;
}

bool typed_emit_range(Gen *g)
{
    return select_subject(g, typed_pick_column(g, T_SORTABLE)) && gen_typed_range(g);
}

/* Returns another column of the subject's relation, which is usually the next one of a key or an index. */
static const GenColumn *pick_sibling(Gen *g, const GenColumn *subject)
{
    const GenScope *scope = &g->query->scope;
    GenColumn *siblings = arena_array(g->arena, GenColumn, MAX_COLUMNS);
    unsigned count = 0;
    for (const GenColumn *c = scope->fields; c < scope->fields + scope->len && count < MAX_COLUMNS; c++)
        if (c->table == subject->table && c->name != subject->name)
            siblings[count++] = *c;
    return typed_pick_among(g, siblings, count, T_SORTABLE);
}

static bool emit_sibling_range(Gen *g)
{
    const GenColumn *subject = typed_get_query(g)->subject;
    return select_subject(g, pick_sibling(g, subject)) && gen_typed_range(g) && select_subject(g, subject);
}

static bool emit_disjunct(Gen *g)
{
    switch (gen_pick_index(g, 6)) {
    case 3: return EMIT(g, "(`_ {>|>=} `k AND `_ {<|<=} `K)");
    case 4: return EMIT(g, "(`_ = `K AND @)", emit_sibling_range);
    case 5: return EMIT(g, "(@ AND @)", gen_typed_range, emit_sibling_range);
    default: return gen_typed_range(g);
    }
}

EMITTER(emit_next_disjunct, EMIT(g, " OR @", emit_disjunct));

/* The ranges are on one column, so they often overlap. */
static bool emit_range_union(Gen *g)
{
    bool applied = select_subject(g, typed_pick_local(g, T_SCALARS)) && emit_disjunct(g) && emit_next_disjunct(g);
    return applied && (!gen_flip_coin(g, 40) || emit_next_disjunct(g));
}

EMITTER(emit_range_intersection,
        select_subject(g, typed_pick_local(g, T_SCALARS)) && EMIT(g, "@ AND @", gen_typed_range, gen_typed_range));

static bool emit_row_comparison(Gen *g)
{
    const GenColumn *first = typed_pick_local(g, T_SCALARS), *second = first ? pick_sibling(g, first) : nullptr;
    if (!second)
        return false;
    EMIT(g, "{|ROW}(");
    typed_emit_column(g, first);
    gen_append(g, ", ");
    typed_emit_column(g, second);
    return select_subject(g, first) && EMIT(g, ") " COMPARISON " (`K, ") && select_subject(g, second) && EMIT(g, "`K)");
}

bool typed_emit_key_filter(Gen *g)
{
    return gen_flip_coin(g, 25) ? emit_range_union(g) : typed_emit_range(g);
}

/* ---- General predicates ---- */

static bool select_type(Gen *g)
{
    g->type = typed_pick_type(g, T_SORTABLE);
    return true;
}

/* Two equal operands would make most comparisons false for every row. */
static bool emit_comparison(Gen *g)
{
    g->nesting++;
    select_type(g);
    const char *left = typed_capture_column(g, g->type, gen_typed_expression).name;
    const char *right = typed_capture_column(g, g->type, gen_typed_expression).name;
    g->nesting--;
    return (strcmp(left, right) != 0 || gen_flip_coin(g, 10)) && gen_append(g, left)
           && EMIT(g, " {<=|>=|<>|<|>|=|IS DISTINCT FROM|IS NOT DISTINCT FROM} ") && gen_append(g, right);
}

EMITTER(emit_two_columns, typed_emit_column_comparison(g, &g->query->scope, &g->query->scope, false));

static bool emit_nested(Gen *g)
{
    g->nesting++;
    bool applied = EMIT(g, "(@)", gen_typed_predicate);
    g->nesting--;
    return applied;
}

/* An operand of a chain without parentheses, in which only precedence decides the grouping. */
static const Rule OPERAND[] = {
    RULE("operand.boolean", 5, F_NONE, "{||NOT }`b"),
    RULE("operand.range", 6, F_NONE, "{|||NOT }@", typed_emit_range),
    RULE("operand.distinct", 5, F_NONE, "{|||NOT }`b IS {|NOT }DISTINCT FROM `b"),
    RULE("operand.test", 3, F_NONE, "{||NOT }`b IS {NULL|NOT NULL|TRUE|NOT TRUE|FALSE|NOT FALSE|NOT UNKNOWN}"),
    RULE("operand.tested_comparison", 3, F_NONE, "`i " COMPARISON " `i IS {NULL|NOT NULL|NOT FALSE|TRUE}"),
    RULE("operand.compared_booleans", 2, F_NONE, "{|NOT }`b {=|<>|<} {||NOT }`b"),
    RULE("operand.sum", 2, F_NONE, "`i / 2 {+|-} 1 {IS DISTINCT FROM|<=|BETWEEN 0 AND} `i"),
    RULE("operand.compared_test", 2, F_NONE, "`b {=|<>} `i {BETWEEN 1 AND 3|IN (1, 2)|NOT IN (0, 3)}"),
    RULE("operand.concatenation", 2, F_NONE, "`s || `s {|NOT }LIKE '{a|%b}' || '%'"),
};
SYMBOL(typed_operand, OPERAND);

constexpr Features F_CALL = F_EXPRESSIONS | F_MAY_NEST;

static const Rule PREDICATE[] = {
    RULE("test.range", 36, F_NONE, "@", typed_emit_range),
    RULE("test.range_union", 12, F_NONE, "@", emit_range_union),
    RULE("test.range_intersection", 3, F_NONE, "@", emit_range_intersection),
    RULE("test.row", 5, F_NONE, "@", emit_row_comparison),
    RULE("test.columns", 7, F_NONE, "@", emit_two_columns),
    RULE("test.comparison", 12, F_MAY_NEST, "@", emit_comparison),
    RULE("test.null", 2, F_MAY_NEST, "`* IS {NOT NULL|NULL}"),
    RULE("test.list", 2, F_CALL, "@`e {|NOT }IN (`e, `e)", select_type),
    RULE("test.between", 1, F_CALL, "@`e {|NOT }BETWEEN `e AND `e", select_type),
    RULE("test.rows", 1, F_CALL, "(`i, `s) " COMPARISON " (`i, `s)"),
    RULE("test.quantified", 2, F_CALL, "`i " COMPARISON " {ANY|ALL|SOME} (CAST(`a AS INT[]))"),
    RULE("test.like", 2, F_CALL, "`s {|NOT }{LIKE|ILIKE} (`s || '%')"),
    RULE("test.boolean", 4, F_CALL, "`b"),
    RULE("test.constant", 1, F_CONSTANTS, "{true|true|1 = 1|2 > 1|false|CAST(NULL AS BOOLEAN)}"),
    RULE("test.or", 12, F_MAY_NEST, "@ OR @", emit_nested, emit_nested),
    RULE("test.and", 2, F_MAY_NEST, "@ AND @", emit_nested, emit_nested),
    RULE("test.not", 4, F_MAY_NEST, "NOT @", emit_nested),
    RULE("test.precedence", 5, F_CALL, "@ {OR|OR|AND} @", gen_typed_operand, gen_typed_operand),
    RULE("test.long_precedence", 2, F_CALL, "@ {OR|AND} @ {OR|AND} @", gen_typed_operand, gen_typed_operand,
         gen_typed_operand),
    RULE("test.subquery", 14, F_SUBQUERIES | F_MAY_GROW, "@", gen_typed_subquery_test),
    /* It always applies, so that a query with an empty scope has a predicate. */
    RULE("test.literals", 1, F_NONE, "{1|2} {<=|<>} {2|1}"),
};
SYMBOL(typed_predicate, PREDICATE);

/* ---- WHERE ---- */

EMITTER(emit_conjunct, gen_where_or_and(g) && gen_typed_conjunct(g));

EMITTER(emit_local_timestamp, typed_emit_column(g, typed_pick_local(g, T(TIMESTAMPTZ))));

/* Stored timestamps are years from the current date. */
static const Rule CONJUNCT[] = {
    RULE("conjunct.predicate", 60, F_NONE, "(@)", gen_typed_predicate),
    RULE("conjunct.subquery", 40, F_SUBQUERIES | F_MAY_GROW, "@", gen_typed_subquery_filter),
    RULE("conjunct.now", 2, F_DYNAMIC_FILTERS, "@ {<|>|<=} now(){| - INTERVAL '1 day'}", emit_local_timestamp),
};
SYMBOL(typed_conjunct, CONJUNCT);

bool typed_emit_where(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    q->base.has_where = false;
    if (q->request.is_correlated && !(gen_where_or_and(g) && gen_typed_correlation(g)))
        return false;
    if (q->join_filter && gen_where_or_and(g))
        gen_append(g, q->join_filter);
    if (gen_flip_coin(g, q->base.has_where                                             ? 25
                         : q->request.is_outermost && q->base.scope.len <= MAX_COLUMNS ? 58
                                                                                       : 32))
        emit_conjunct(g);
    if (q->base.has_where && gen_flip_coin(g, 8))
        emit_conjunct(g);
    return true;
}
