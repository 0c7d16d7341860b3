/* Column types and their literals. Ordinary values are few, so that rows match in joins and groups, and their
 * timestamps are years from the current date, so that no row is near the boundary of a now() filter. */
#include "generators/engine/state.h"

typedef struct TypeInfo {
    const char *name, *ordinary, *boundary; /* templates */
} TypeInfo;

static const TypeInfo TYPES[TY_COUNT] = {
    [TY_INT] = {"{INT|INTEGER|int|INT4}", "{1|2|3|1|2|0|3|4}",
                "{2147483647|-2147483647|-1|32768|CAST(-2147483648 AS INT)}"},
    [TY_VARCHAR] = {"{VARCHAR|TEXT|CHARACTER VARYING}", "'{a|b|ab|c}'", "'{| |it''s|é|%|NULL|a,b}'"},
    [TY_TIMESTAMP] =
        {"TIMESTAMP", "TIMESTAMP '{2020-01-01|2020-01-02|2100-01-01} 00:0{0|1|7}:00'",
         "TIMESTAMP '{1970-01-01 00:00:00|1969-12-31 23:59:59.999999|9999-12-31 23:59:59|0001-01-01 00:00:00}'"},
    [TY_BIGINT] = {"{BIGINT|INT8}", "{1|2|3|0|4}",
                   "{9223372036854775807|-9223372036854775807|2147483648|-1|CAST(-9223372036854775808 AS BIGINT)}"},
    [TY_TIMESTAMPTZ] = {"{TIMESTAMPTZ|TIMESTAMP WITH TIME ZONE}",
                        "TIMESTAMP WITH TIME ZONE '{2020-01-01|2020-01-02|2100-01-01} 00:0{0|1|7}:00+00:00'",
                        "TIMESTAMP WITH TIME ZONE '{1970-01-01 00:00:00+00:00|9999-12-31 00:00:00-12:00}'"},
    [TY_BOOLEAN] = {"{BOOLEAN|BOOL}", "{true|false}", "{true|false}"},
    [TY_SMALLINT] = {"{SMALLINT|INT2}", "{1|2|3|0}", "{32767|-32767|-32768}"},
    [TY_DECIMAL] = {"{DECIMAL|NUMERIC}", "{1.5|2.0|0.25|3.0}",
                    "CAST('{NaN|Infinity|-Infinity|0.0000000001|9999999999999999999999999999}' AS DECIMAL)"},
    [TY_REAL] = {"{REAL|FLOAT4}", "{1.5|2.0|0.25}", "CAST('{NaN|Infinity|-Infinity|3.4e38}' AS REAL)"},
    [TY_DOUBLE] = {"{DOUBLE PRECISION|FLOAT8|DOUBLE}", "{1.5|2.0|0.25}",
                   "CAST('{NaN|Infinity|-Infinity|1e308}' AS DOUBLE PRECISION)"},
    [TY_DATE] = {"DATE", "DATE '{2020-01-01|2020-02-29|2100-01-01}'", "DATE '{0001-01-01|9999-12-31|1970-01-01}'"},
    [TY_TIME] = {"TIME", "TIME '{01|12|18}:30:00'", "TIME '{00:00:00|23:59:59.999999}'"},
    [TY_INTERVAL] = {"INTERVAL", "INTERVAL '{1|2|5}' {MINUTE|HOUR|SECOND}", "INTERVAL '{0 seconds|-1 day|1000 years}'"},
    [TY_BYTEA] = {"BYTEA", "CAST('{a|b|ab}' AS BYTEA)", "CAST('' AS BYTEA)"},
    [TY_ARRAY] = {"INT[]", "ARRAY[{1|1, 2|3, 2, 1}]", "CAST(ARRAY[{|NULL|1, NULL}] AS INT[])"},
    [TY_STRUCT] = {"STRUCT<p INT, q VARCHAR>", "CAST(ROW({1|2|3}, '{a|b}') AS STRUCT<p INT, q VARCHAR>)",
                   "CAST(ROW(NULL, NULL) AS STRUCT<p INT, q VARCHAR>)"},
    [TY_JSONB] = {"JSONB", "CAST('\\{\"a\": {1|2|\"b\"}}' AS JSONB)", "CAST('{null|[]|0}' AS JSONB)"},
    [TY_MAP] = {"MAP(VARCHAR, INT)", "MAP \\{'{a|b}': {1|2}}", "MAP \\{'': CAST(NULL AS INT)}"},
};

/* The values of a query test. Each is exact in binary, so that sums do not depend on the order of the rows. */
static const char *const VARIED_VALUES[TY_COUNT] = {
    [TY_INT] = "{1|2|3|0|4|1|2|3|5|-1|1|2}",
    [TY_VARCHAR] = "'{a|ab|abc|b|a|ab|abd|abcd|ba|B|Ab||a_c|a%|a\\b| a|a,b}'",
    [TY_TIMESTAMP] = ("TIMESTAMP '{2020-01-31 00:00:00|2020-01-31 00:07:00|2020-01-31 00:05:00|2020-02-29 00:00:00|"
                      "2020-03-08 07:30:45.5|2021-01-03 23:59:59|2100-01-01 12:00:00}'"),
    [TY_BIGINT] = "{1|2|3|0|4|5|-2|1|2}",
    [TY_TIMESTAMPTZ] =
        ("TIMESTAMP WITH TIME ZONE '{2020-01-31 00:00:00+00|2020-01-31 00:07:00+00|2020-01-30 19:05:00-05|"
         "2020-02-29 00:00:00+00|2020-03-08 07:30:45.5+00|2020-11-01 05:30:00+00|2100-01-01 12:00:00+00}'"),
    [TY_BOOLEAN] = "{true|false}",
    [TY_SMALLINT] = "{1|2|3|0|-1|4}",
    [TY_DECIMAL] = "{1.5|2.0|1.0|0.25|3.00|2.5|-1.5|0.0|2.00}",
    [TY_REAL] = "{1.5|2.0|1.0|0.25|-2.5|0.0}",
    [TY_DOUBLE] = "{1.5|2.0|1.0|0.25|-2.5|0.0|0.5}",
    [TY_DATE] = "DATE '{2020-01-31|2020-02-29|2020-03-08|2021-01-03|1999-12-31|2100-01-01}'",
    [TY_TIME] = "TIME '{01:30:00|12:00:00|18:45:30.25|00:00:00|23:30:00}'",
    [TY_INTERVAL] = "INTERVAL '{1 hour|5 minutes|2 days|1 month|-3 hours|1 year 2 months|1 day 01:30:00|00:00:00.5}'",
    [TY_BYTEA] = "CAST('{a|b|ab|abc||\\x00ff}' AS BYTEA)",
    [TY_ARRAY] = "CAST(ARRAY[{1|1, 2|3, 2, 1||2, 2|1, NULL|0, 1, 2, 3}] AS INT[])",
    [TY_STRUCT] = "CAST(ROW({1|2|3|NULL}, {'a'|'b'|NULL}) AS STRUCT<p INT, q VARCHAR>)",
    [TY_MAP] = "MAP \\{'{a|b}': {1|2}, 'c': 3}",
};

/* The datagen connector accepts a column of an unsupported type and then fails permanently at run time. */
ColumnType gen_pick_type(Gen *g, GenKind owner)
{
    constexpr Types BASIC_TYPES = T(BOOLEAN) - 1;
    constexpr Types DATAGEN_TYPES = BASIC_TYPES | (T_NUMBERS & ~T(DECIMAL)) | T(ARRAY) | T(STRUCT);
    Types types = gen_flip_coin(g, 50) && gen_is_enabled(g, F_ALL_TYPES) ? T_ALL & ~BASIC_TYPES : BASIC_TYPES;
    return gen_pick_bit(g, (K_SOURCES | K(CONNECTOR_TABLE)) >> owner & 1 ? types & DATAGEN_TYPES : types);
}

bool gen_with_type(Gen *g, ColumnType type, Emitter *emitter)
{
    ColumnType outer = g->type;
    g->type = type;
    bool applied = emitter(g);
    g->type = outer;
    return applied;
}

bool gen_type_name(Gen *g)
{
    return EMIT(g, TYPES[g->type].name);
}

/* Emits an uncast literal, so the `1` for a BIGINT has type INT. */
bool gen_literal(Gen *g)
{
    return EMIT(g, TYPES[g->type].ordinary);
}

/* Only for contexts that do no arithmetic on the value, since that could overflow. */
bool gen_boundary_literal(Gen *g)
{
    bool boundary = gen_flip_coin(g, 6) && gen_is_enabled(g, F_BOUNDARIES);
    return boundary ? gen_extreme_literal(g) : gen_literal(g);
}

bool gen_varied_literal(Gen *g)
{
    static const char *const JSON_VALUES[] = {"\\{\"a\": {1|2|\"b\"|null}}",
                                              "\\{\"a\": [1, 2], \"b\": \\{\"a\": true}}",
                                              "[{1, 2|\"a\", null|[0], 3|}]", "{1|\"a\"|null|true|\"\"}"};
    if (g->type != TY_JSONB)
        return EMIT(g, VARIED_VALUES[g->type]);
    return gen_append(g, "CAST('") && EMIT(g, JSON_VALUES[gen_pick_index(g, COUNT(JSON_VALUES))])
           && gen_append(g, "' AS JSONB)");
}

bool gen_extreme_literal(Gen *g)
{
    return EMIT(g, TYPES[g->type].boundary);
}

bool gen_typed_literal(Gen *g)
{
    constexpr Types UNTYPED = (T_NUMBERS & ~(T(INT) | T(DECIMAL))) | T(VARCHAR);
    return UNTYPED >> g->type & 1 ? EMIT(g, "CAST(@ AS @)", gen_literal, gen_type_name) : gen_literal(g);
}

bool gen_nullable_literal(Gen *g)
{
    return gen_flip_coin(g, 12) ? gen_append(g, "NULL") : gen_boundary_literal(g);
}
