/* Expressions of an exact type. Each is an atom or has its own parentheses, so it is valid as any operand. */
#include "generators/queries/typed.h"

/* The names that PostgreSQL accepts too, where it has the type. */
static const struct {
    char letter;
    const char *name;
} TYPE_LETTERS[TYPED_TYPE_COUNT] = {
    [TY_INT] = {'i', "INT"},
    [TY_VARCHAR] = {'s', "TEXT"},
    [TY_TIMESTAMP] = {'m', "TIMESTAMP"},
    [TY_BIGINT] = {'l', "BIGINT"},
    [TY_TIMESTAMPTZ] = {'z', "TIMESTAMPTZ"},
    [TY_BOOLEAN] = {'b', "BOOLEAN"},
    [TY_SMALLINT] = {'h', "SMALLINT"},
    [TY_DECIMAL] = {'n', "DECIMAL"},
    [TY_REAL] = {'r', "REAL"},
    [TY_DOUBLE] = {'f', "FLOAT8"},
    [TY_DATE] = {'d', "DATE"},
    [TY_TIME] = {'t', "TIME"},
    [TY_INTERVAL] = {'v', "INTERVAL"},
    [TY_BYTEA] = {'y', "BYTEA"},
    [TY_ARRAY] = {'a', "INT[]"},
    [TY_STRUCT] = {'u', "STRUCT<p INT, q VARCHAR>"},
    [TY_JSONB] = {'j', "JSONB"},
    [TY_MAP] = {'p', "MAP(VARCHAR, INT)"},
    [TY_TEXT_ARRAY] = {'A', "TEXT[]"},
    [TY_INT256] = {'w', "RW_INT256"},
    [TY_VECTOR] = {'V', "VECTOR(3)"},
    [TY_VARIANT] = {'x', "VARIANT"},
};

const char *typed_get_type_name(ColumnType type)
{
    return TYPE_LETTERS[type].name;
}

/* Parses a letter, or alternatives such as {i|l}, at `*text`. */
static Types parse_type_letter(Gen *g, const char **text)
{
    char letter = *(*text)++;
    if (letter == '{') {
        size_t len = strcspn(*text, "}");
        letter = (*text)[(size_t)2 * gen_pick_index(g, (len + 1) / 2)];
        *text += len + 1;
    }
    for (unsigned type = 0; type < TYPED_TYPE_COUNT; type++)
        if (TYPE_LETTERS[type].letter == letter)
            return (Types)1 << type;
    return letter == 'e' ? (Types)1 << g->type : T_SORTABLE;
}

static bool emit_untyped_literal(Gen *g)
{
    static const char *const INNER_LITERALS[TYPED_TYPE_COUNT - TY_COUNT] = {
        "CAST(ARRAY[{'a'|'a', 'b'|'b', 'ab', 'b'|'a', NULL|}] AS TEXT[])", "CAST({1|2|0|-3|5} AS RW_INT256)",
        "CAST('[{1,2,3|0,-1,0.5|4,0,3}]' AS VECTOR(3))", "CAST('{1|[1, 2]|null|true}' AS VARIANT)"};
    TypedQuery *q = typed_get_query(g);
    if (g->type >= TY_COUNT)
        return EMIT(g, INNER_LITERALS[g->type - TY_COUNT]);
    bool is_extreme = gen_flip_coin(g, 6) && !q->needs_bounded && gen_is_enabled(g, F_BOUNDARIES);
    q->is_unbounded |= is_extreme;
    return is_extreme ? gen_extreme_literal(g) : gen_varied_literal(g);
}

bool typed_emit_literal(Gen *g)
{
    constexpr Types UNTYPED = (T_NUMBERS & ~T(INT)) | T(VARCHAR);
    return UNTYPED >> g->type & 1 ? EMIT(g, "CAST(@ AS `:)", emit_untyped_literal) : emit_untyped_literal(g);
}

/* Emits the subject's stored value number `index`, or a literal if that is NULL or unknown. */
static bool emit_stored_value(Gen *g, unsigned index)
{
    const GenColumn *subject = typed_get_query(g)->subject;
    const char *value =
        subject->values && subject->values->len ? subject->values->items[index % subject->values->len] : nullptr;
    return value ? gen_append(g, value) : gen_with_type(g, subject->type, emit_untyped_literal);
}

bool typed_emit_constant(Gen *g)
{
    if (gen_flip_coin(g, 15))
        return gen_with_type(g, typed_get_query(g)->subject->type, emit_untyped_literal);
    return emit_stored_value(g, gen_pick_index(g, MAX_RECORDED_VALUES));
}

bool typed_emit_pivot(Gen *g)
{
    return emit_stored_value(g, g->stmt.pivot_row);
}

bool typed_emit_expression(Gen *g, ColumnType type)
{
    TypedQuery *q = typed_get_query(g);
    const GenColumn *subject = q->subject;
    bool applied = gen_with_type(g, type, gen_typed_expression);
    q->subject = subject;
    return applied;
}

EMITTER(emit_subject, typed_emit_column(g, typed_get_query(g)->subject));

bool gen_expand_argument(Gen *g, const char **text)
{
    switch (*(*text)++) {
    case '_': return gen_with_type(g, g->type, emit_subject);
    case 'k': return typed_emit_constant(g);
    case 'K': return typed_emit_pivot(g);
    case ':': return gen_append(g, typed_get_type_name(g->type));
    case '.': return typed_emit_column(g, typed_pick_column(g, parse_type_letter(g, text)));
    default: --*text;
    }
    Types types = parse_type_letter(g, text);
    g->nesting++;
    bool applied = typed_emit_expression(g, types == T_SORTABLE ? typed_pick_type(g, types) : gen_pick_bit(g, types));
    g->nesting--;
    return applied;
}

GenColumn typed_capture_column(Gen *g, ColumnType type, Emitter *emitter)
{
    TypedQuery *q = typed_get_query(g);
    ColumnType outer_type = g->type;
    bool was_unbounded = q->is_unbounded;
    q->is_unbounded = false;
    g->type = type;
    GenColumn column = {.name = typed_capture(g, emitter), .type = type};
    /* A computed float can have a rounding error, which makes a sum depend on the order of the rows. */
    column.traits = q->is_unbounded || T_FLOATS >> type & 1 ? COLUMN_UNBOUNDED : 0;
    q->is_unbounded = was_unbounded;
    g->type = outer_type;
    return column;
}

EMITTER(emit_scalar_call, typed_emit_call(g, 1U << CALL_SCALAR, nullptr));

/* A few operations receive extreme values, where the result must be exact or an error. */
static bool run_bounded(Gen *g, Emitter *emitter)
{
    TypedQuery *q = typed_get_query(g);
    bool needs_bounded = q->needs_bounded;
    q->needs_bounded |= !gen_flip_coin(g, 5);
    bool applied = emitter(g);
    q->needs_bounded = needs_bounded;
    return applied;
}

EMITTER(emit_call, run_bounded(g, emit_scalar_call));

EMITTER(emit_cast, run_bounded(g, typed_emit_cast));

EMITTER(emit_terms, EMIT(g, "({|- }`e {+|-|*} `e {+|-|*} `e{|| * 2| / 2| % 3| - 1})"));

EMITTER(emit_arithmetic, run_bounded(g, emit_terms));

static bool emit_predicate(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    bool is_unbounded = q->is_unbounded, applied = EMIT(g, "(@)", gen_typed_predicate);
    q->is_unbounded = is_unbounded;
    return applied;
}

static bool emit_simple_case(Gen *g)
{
    ColumnType type = g->type;
    if (!typed_emit_column(g, typed_pick_column(g, T_SCALARS)))
        return false;
    g->type = type;
    return EMIT(g, " WHEN `k THEN `e WHEN `k THEN `e");
}

static const Rule OPERATION[] = {
    RULE("typed.call", 30, F_NONE, "@", emit_call),
    RULE("typed.cast", 7, F_NONE, "@", emit_cast),
    RULE_FOR(T(INT) | T(BIGINT), "typed.arithmetic", 4, F_NONE, "@", emit_arithmetic),
    RULE("typed.case", 2, F_NONE, "(CASE WHEN `b THEN `e{| ELSE NULL} END)"),
    RULE("typed.case_else", 3, F_NONE, "(CASE WHEN `b THEN `e ELSE `e END)"),
    RULE("typed.simple_case", 1, F_NONE, "(CASE @ ELSE `e END)", emit_simple_case),
    RULE("typed.coalesce", 3, F_NONE, "coalesce(`e, `e)"),
    RULE_FOR(T_SCALARS, "typed.nullif", 2, F_NONE, "nullif(`e, `e)"),
    RULE_FOR(T_SCALARS, "typed.greatest", 2, F_NONE, "{greatest|least}(`e, `e)"),
};
SYMBOL_FOR((Types)1 << g->type, typed_operation, OPERATION);

/* The planner folds an operation on constants, so most operations must read a column. */
static bool emit_operation(Gen *g)
{
    const TypedQuery *q = typed_get_query(g);
    unsigned use_count = q->column_use_count;
    return gen_typed_operation(g) && (q->column_use_count > use_count || gen_flip_coin(g, q->base.scope.len ? 3 : 25));
}

/* Derives a value from an INT column, so that a function gets varying arguments of a type that no table has. */
static bool emit_converted_column(Gen *g)
{
    static const char *const CONVERSIONS[TYPED_TYPE_COUNT] = {
        [TY_TIMESTAMP] = "(TIMESTAMP '2020-01-31 00:00:00' + `_ * INTERVAL '700 hours')",
        [TY_DATE] = "(DATE '2020-02-27' + `_)",
        [TY_INTERVAL] = "(`_ * INTERVAL '{1 month|90 minutes}')",
        [TY_BYTEA] = "convert_to(CAST(`_ AS TEXT), 'UTF8')",
        [TY_ARRAY] = "ARRAY[`_{|, 1|, 2, NULL}]",
        [TY_JSONB] = "{jsonb_build_object('a', |jsonb_build_array(1, |to_jsonb(}`_)",
        [TY_TEXT_ARRAY] = "ARRAY[CAST(`_ AS TEXT), 'a']",
        [TY_MAP] = "map_from_key_values(ARRAY['a'], ARRAY[`_])",
        [TY_VECTOR] = "CAST(CAST(ARRAY[coalesce(`_, 0), 1, 2] AS REAL[]) AS `:)",
        [TY_VARIANT] = "to_variant(ARRAY[`_])",
    };
    constexpr Types CAST_TYPES = (T_NUMBERS & ~T(INT)) | T(VARCHAR) | T(INT256);
    ColumnType type = g->type;
    const char *text = CAST_TYPES >> type & 1 ? "CAST(`_ AS `:)" : CONVERSIONS[type];
    const GenColumn *column = text ? typed_pick_column(g, T(INT)) : nullptr;
    if (!column || column->traits & COLUMN_UNBOUNDED)
        return false;
    typed_get_query(g)->subject = column;
    return EMIT(g, text);
}

constexpr Features F_SUBQUERY = F_SUBQUERIES | F_MAY_GROW;

static const Rule EXPRESSION[] = {
    RULE("typed.column", 100, F_NONE, "`.e"),
    RULE("typed.literal", 10, F_NONE, "@", typed_emit_literal),
    RULE("typed.null", 1, F_CONSTANTS, "CAST(NULL AS `:)"),
    RULE("typed.operation", 50, F_EXPRESSIONS | F_MAY_NEST, "@", emit_operation),
    RULE("typed.converted_column", 14, F_EXPRESSIONS, "@", emit_converted_column),
    RULE_FOR(T(BOOLEAN), "typed.predicate", 40, F_MAY_NEST, "@", emit_predicate),
    RULE_FOR(T(BOOLEAN), "typed.range", 30, F_NONE, "(@)", typed_emit_range),
    RULE_FOR(T_SORTABLE, "typed.scalar_subquery", 18, F_SUBQUERY, "@", typed_emit_scalar_subquery),
    RULE_FOR(T(ARRAY), "typed.array_subquery", 30, F_SUBQUERY, "@", typed_emit_array_subquery),
};
SYMBOL_FOR((Types)1 << g->type, typed_expression, EXPRESSION);
