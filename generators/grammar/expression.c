/* Typed expressions. Each reads a column, so the planner cannot constant-fold it or raise an error by doing so. */
#include "generators/engine/state.h"

static bool emit_nested(Gen *g, ColumnType type, Emitter *emitter)
{
    g->nesting++;
    bool applied = gen_with_type(g, type, emitter);
    g->nesting--;
    return applied;
}

#define ARGUMENT(name, type) EMITTER(name, emit_nested(g, type, gen_expression))

ARGUMENT(emit_same_type, g->type);
ARGUMENT(emit_int, TY_INT);
ARGUMENT(emit_bigint, TY_BIGINT);
ARGUMENT(emit_smallint, TY_SMALLINT);
ARGUMENT(emit_decimal, TY_DECIMAL);
ARGUMENT(emit_double, TY_DOUBLE);
ARGUMENT(emit_text, TY_VARCHAR);
ARGUMENT(emit_boolean, TY_BOOLEAN);
ARGUMENT(emit_date, TY_DATE);
ARGUMENT(emit_timestamp, TY_TIMESTAMP);
ARGUMENT(emit_timestamptz, TY_TIMESTAMPTZ);
ARGUMENT(emit_bytea, TY_BYTEA);
ARGUMENT(emit_array, TY_ARRAY);
ARGUMENT(emit_struct, TY_STRUCT);
ARGUMENT(emit_jsonb, TY_JSONB);
ARGUMENT(emit_map, TY_MAP);

EMITTER(emit_condition, emit_nested(g, TY_BOOLEAN, gen_predicate));

EMITTER(emit_scalar_field, gen_field_of_type(g, T_SCALARS));

/* Emits a column of any scalar type and preserves g->type. */
EMITTER(emit_any_field, gen_with_type(g, g->type, emit_scalar_field));

EMITTER(emit_int_field, gen_with_type(g, TY_INT, gen_typed_field));

EMITTER(emit_comparison, gen_with_type(g, g->type, gen_comparison));

/* Every expression is a column, a call or parenthesized, so operator precedence never matters. */
static const Rule EXPRESSION[] = {
    RULE("expression.column", 24, F_NONE, "@", gen_typed_field),
    RULE("expression.call", 6, F_EXPRESSIONS | F_MAY_NEST, "@", gen_call),
    RULE_FOR(T_SCALARS, "expression.case", 1, F_EXPRESSIONS | F_MAY_NEST, "CASE WHEN @ THEN @ ELSE @ END",
             emit_condition, emit_same_type, gen_typed_literal),
    RULE_FOR(T_SCALARS, "expression.simple_case", 1, F_EXPRESSIONS | F_MAY_NEST, "CASE @ WHEN {1|2} THEN @ END",
             emit_int, emit_same_type),
    RULE_FOR(T_KEYS, "expression.coalesce", 2, F_EXPRESSIONS | F_MAY_NEST, "coalesce(@, @)", emit_same_type,
             gen_typed_literal),
    RULE_FOR(T_SCALARS, "expression.choice", 1, F_EXPRESSIONS | F_MAY_NEST, "{nullif|greatest|least}(@, @)",
             emit_same_type, gen_typed_literal),
};
SYMBOL_FOR((Types)1 << g->type, expression, EXPRESSION);

/* CALL(result types, the type that must be in scope, ...) */
#define CALL(results, reads, name, weight, ...) RULE_IN_SCOPE(results, T(reads), name, weight, F_NONE, __VA_ARGS__)

static const Rule CALLS[] = {
    CALL(T(INT), INT, "call.arithmetic", 8, "(@ {+|-|*|/|%} {1|2|3})", emit_int),
    CALL(T(INT), INT, "call.sum_of_two", 4, "(@ {+|-|&} @)", emit_int, emit_int),
    CALL(T(INT), INT, "call.sign", 2, "{abs|-}(@)", emit_int),
    CALL(T(INT), VARCHAR, "call.length", 3, "{length|char_length|octet_length|ascii}(@)", emit_text),
    CALL(T(INT), VARCHAR, "call.position", 1, "position('a' IN @)", emit_text),
    CALL(T(INT), SMALLINT, "call.widen", 2, "(@ + 1)", emit_smallint),
    CALL(T(INT), BOOLEAN, "call.boolean_to_int", 2, "CAST(@ AS INT)", emit_boolean),
    CALL(T(INT), DATE, "call.days_between", 2, "(@ - DATE '2020-01-01')", emit_date),
    CALL(T(INT), BYTEA, "call.byte_length", 2, "octet_length(@)", emit_bytea),
    CALL(T(INT), ARRAY, "call.subscript", 3, "(@)[{1|2}]", emit_array),
    CALL(T(INT), ARRAY, "call.array_length", 2, "{array_length|cardinality}(@)", emit_array),
    CALL(T(INT), STRUCT, "call.member", 4, "(@).p", emit_struct),
    CALL(T(INT), MAP, "call.map_access", 4, "(@)['a']", emit_map),
    CALL(T_NUMBERS & ~(T(INT) | T(SMALLINT)), INT, "call.cast", 4, "CAST(@ AS @)", emit_int, gen_type_name),
    CALL(T(SMALLINT), INT, "call.narrow", 4, "(@ % 100)::SMALLINT", emit_int),
    CALL(T(BIGINT), BIGINT, "call.bigint_arithmetic", 6, "(@ {+|-|*|/} {1|2})", emit_bigint),
    CALL(T(DECIMAL), DECIMAL, "call.round", 4, "{round|ceil|floor|abs}(@)", emit_decimal),
    CALL(T(DECIMAL), INT, "call.decimal_arithmetic", 2, "(@ {*|+} 1.5)", emit_int),
    CALL(T(DECIMAL), TIMESTAMP, "call.extract", 4, "EXTRACT({YEAR|MINUTE|EPOCH} FROM @)", emit_timestamp),
    CALL(T(DOUBLE), DOUBLE, "call.float_function", 6, "{abs|floor|ceil|round}(@)", emit_double),
    CALL(T(VARCHAR), INT, "call.to_text", 2, "CAST(@ AS VARCHAR)", emit_int),
    CALL(T(VARCHAR), VARCHAR, "call.text_function", 6, "{lower|upper|md5|trim|reverse}(@)", emit_text),
    CALL(T(VARCHAR), VARCHAR, "call.concatenate", 3, "(@ || '{x|-}')", emit_text),
    CALL(T(VARCHAR), VARCHAR, "call.concat", 2, "{concat(|concat_ws('-', }@, @)", emit_text, emit_int),
    CALL(T(VARCHAR), VARCHAR, "call.substring", 2, "{substr|left|right|repeat}(@, {1|2})", emit_text),
    CALL(T(VARCHAR), VARCHAR, "call.replace", 2, "{replace|regexp_replace|translate}(@, 'a', 'b')", emit_text),
    CALL(T(VARCHAR), TIMESTAMP, "call.to_char", 2, "to_char(@, 'YYYY-MM-DD')", emit_timestamp),
    CALL(T(VARCHAR), JSONB, "call.json_text", 6, "(@ ->> 'a')", emit_jsonb),
    CALL(T(VARCHAR), STRUCT, "call.text_member", 3, "(@).q", emit_struct),
    CALL(T(BOOLEAN), INT, "call.condition", 4, "(@)", emit_condition),
    CALL(T(TIMESTAMP), TIMESTAMP, "call.shift", 4, "(@ {+|-} INTERVAL '1' {HOUR|DAY})", emit_timestamp),
    CALL(T(TIMESTAMP), TIMESTAMP, "call.date_trunc", 3, "date_trunc('{day|hour|month}', @)", emit_timestamp),
    CALL(T(TIMESTAMP), TIMESTAMPTZ, "call.at_time_zone", 3, "(@ AT TIME ZONE 'UTC')", emit_timestamptz),
    CALL(T(TIMESTAMPTZ), TIMESTAMPTZ, "call.shift_instant", 4, "(@ + INTERVAL '1' {HOUR|MINUTE})", emit_timestamptz),
    CALL(T(TIMESTAMPTZ), INT, "call.to_timestamp", 1, "to_timestamp(@)", emit_int),
    CALL(T(DATE) | T(TIME) | T(TIMESTAMPTZ), TIMESTAMP, "call.from_timestamp", 3, "CAST(@ AS @)", emit_timestamp,
         gen_type_name),
    CALL(T(DATE), DATE, "call.add_days", 4, "(@ + {1|30})", emit_date),
    CALL(T(INTERVAL), INT, "call.scale_interval", 2, "(@ * INTERVAL '1' SECOND)", emit_int),
    CALL(T(INTERVAL), TIMESTAMP, "call.time_between", 3, "(@ - @)", emit_timestamp, emit_timestamp),
    CALL(T(BYTEA), VARCHAR, "call.digest", 2, "sha256(CAST(md5(@) AS BYTEA))", emit_text),
    CALL(T(ARRAY), INT, "call.array", 2, "ARRAY[@, @]", emit_int, emit_int),
    CALL(T(ARRAY), ARRAY, "call.array_append", 3, "array_append(@, @)", emit_array, emit_int),
    CALL(T(STRUCT), INT, "call.row", 2, "CAST(ROW(@, 'a') AS @)", emit_int, gen_type_name),
    CALL(T(JSONB), INT, "call.to_jsonb", 2, "{to_jsonb(|jsonb_build_object('a', }@)", emit_int),
    CALL(T(JSONB), JSONB, "call.json_member", 3, "(@ -> 'a')", emit_jsonb),
    RULE_IN_SCOPE(T(ARRAY), T(ARRAY), "call.lambda", 2, F_DIALECT, "array_transform(@, |e| e {*|+} 2)", emit_array),
};
SYMBOL_FOR((Types)1 << g->type, call, CALLS);

static const Rule PREDICATE[] = {
    RULE("predicate.comparison", 6, F_NONE, "@ {=|<>|<|>=} {1|2|3}", emit_int),
    RULE("predicate.two_columns", 4, F_NONE, "(@ {=|<|<>|IS DISTINCT FROM} @)", emit_scalar_field, gen_typed_field),
    RULE("predicate.null_test", 5, F_NONE, "@ IS {NOT |}NULL", gen_key_field),
    RULE("predicate.in_list", 2, F_NONE, "@ {|NOT }IN (@, @)", emit_scalar_field, gen_literal, gen_literal),
    RULE("predicate.between", 2, F_NONE, "@ {|NOT }BETWEEN 1 AND {2|4}", emit_int),
    RULE("predicate.not", 2, F_MAY_NEST, "NOT (@)", emit_condition),
    RULE("predicate.connective", 3, F_MAY_NEST, "((@) {OR|AND} (@))", emit_condition, emit_condition),
    RULE_IN_SCOPE(ANY_KEY, T(VARCHAR), "predicate.pattern", 4, F_NONE, "@ {LIKE|NOT LIKE|ILIKE|~} '{a%|%b|a}'",
                  emit_text),
    RULE_IN_SCOPE(ANY_KEY, T(BOOLEAN), "predicate.truth", 5, F_NONE, "@{| IS TRUE| IS NOT FALSE}", emit_boolean),
    RULE_IN_SCOPE(ANY_KEY, T(ARRAY), "predicate.any", 4, F_NONE, "@ {= ANY|<> ALL}(@)", emit_int, emit_array),
    RULE_IN_SCOPE(ANY_KEY, T(JSONB), "predicate.json_key", 4, F_NONE, "@ ? 'a'", emit_jsonb),
};
SYMBOL(predicate, PREDICATE);

constexpr Types T_ORDERED = T_SCALARS & ~T(BOOLEAN);

static const Rule AGGREGATE[] = {
    RULE_FOR(T(BIGINT), "aggregate.count_all", 12, F_NONE, "count(*)"),
    RULE_FOR(T_ORDERED, "aggregate.extreme", 8, F_NONE, "{max|min}(@)", emit_same_type),
    RULE_FOR(T(BIGINT), "aggregate.count", 3, F_NONE, "count(@)", emit_any_field),
    RULE_FOR(T(BIGINT), "aggregate.sum", 8, F_NONE, "sum(@)", emit_int),
    RULE_FOR(T(BIGINT), "aggregate.distinct", 4, F_NONE, "{count|sum}(DISTINCT @)", emit_int_field),
    RULE_FOR(T(BIGINT), "aggregate.filter", 2, F_EXPRESSIONS, "count(*) FILTER (WHERE @)", emit_comparison),
    RULE_FOR(T(INT), "aggregate.cast_count", 6, F_EXPRESSIONS, "CAST(count(*) AS INT)"),
    RULE_FOR(T(INT), "aggregate.bits", 1, F_EXPRESSIONS, "{bit_or|bit_and|bit_xor}(@)", emit_int),
    RULE_FOR(T_SCALARS, "aggregate.end_value", 1, F_DIALECT, "{first_value|last_value}(@ ORDER BY @)", gen_typed_field,
             gen_same_field),
    RULE_FOR(T(DECIMAL), "aggregate.average", 6, F_NONE, "{avg|avg|var_pop}(@)", emit_int),
    RULE_FOR(T(BOOLEAN), "aggregate.truth", 4, F_NONE, "{bool_and|bool_or}(@)", emit_comparison),
    RULE_FOR(T(VARCHAR), "aggregate.string", 3, F_EXPRESSIONS, "string_agg(@, ',' ORDER BY @)", gen_typed_field,
             gen_same_field),
    RULE_FOR(T(ARRAY), "aggregate.array", 4, F_NONE, "array_agg(@ ORDER BY @{| DESC})", emit_int_field, gen_same_field),
    RULE_FOR(T(DOUBLE), "aggregate.float_sum", 2, F_NONE, "sum(@)", emit_double),
    RULE_FOR(T(DOUBLE), "aggregate.percentile", 4, F_DIALECT, "approx_percentile(0.5, 0.01) WITHIN GROUP (ORDER BY @)",
             emit_int_field),
};
SYMBOL_FOR((Types)1 << g->type, aggregate, AGGREGATE);

static const Rule WINDOW_CALL[] = {
    RULE_FOR(T(BIGINT), "window.rank", 8, F_NONE,
             "{rank|dense_rank|row_number}() OVER (PARTITION BY @ ORDER BY @{| DESC})", emit_int_field, emit_any_field),
    RULE_FOR(T(BIGINT), "window.partition_total", 6, F_NONE, "{sum|count}(@) OVER (PARTITION BY @)", emit_int_field,
             emit_any_field),
    RULE_FOR(T(BIGINT), "window.running", 3, F_NONE, "{sum|count}(@) OVER (PARTITION BY @ ORDER BY @)", emit_int_field,
             emit_int_field, emit_any_field),
    RULE_FOR(T(BIGINT), "window.frame", 3, F_NONE,
             "sum(@) OVER (PARTITION BY @ ORDER BY @ {ROWS|RANGE} BETWEEN {1|UNBOUNDED} PRECEDING AND {CURRENT ROW|1 "
             "FOLLOWING})",
             emit_int_field, emit_int_field, emit_int_field),
    RULE_FOR(T_ORDERED, "window.extreme", 3, F_NONE, "{max|min}(@) OVER (PARTITION BY @)", gen_typed_field,
             emit_int_field),
    RULE("window.offset", 3, F_NONE, "{lag|lead|first_value|last_value}(@) OVER (PARTITION BY @ ORDER BY @)",
         gen_typed_field, emit_int_field, emit_any_field),
    RULE("window.ignore_nulls", 1, F_DIALECT,
         "{first_value|last_value}(@ IGNORE NULLS) OVER (PARTITION BY @ ORDER BY @)", gen_typed_field, emit_int_field,
         emit_int_field),
};
SYMBOL_FOR((Types)1 << g->type, window_call, WINDOW_CALL);
