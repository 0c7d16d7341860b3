/* The casts between scalar types. */
#include "generators/queries/typed.h"

constexpr Types T_TEXT_FORMS = T_PORTABLE | T(INT256) | T(VECTOR) | T(VARIANT) | T(TEXT_ARRAY);

/* The source types of each target type, other than VARCHAR. */
static const Types SOURCES[TYPED_TYPE_COUNT] = {
    [TY_BOOLEAN] = T(INT) | T(JSONB),
    [TY_SMALLINT] = T_NUMBERS | T(JSONB),
    [TY_INT] = T_NUMBERS | T(BOOLEAN) | T(JSONB),
    [TY_BIGINT] = T_NUMBERS | T(JSONB),
    [TY_DECIMAL] = T_NUMBERS | T(JSONB),
    [TY_REAL] = T_NUMBERS | T(JSONB),
    [TY_DOUBLE] = T_NUMBERS | T(JSONB) | T(INT256),
    [TY_DATE] = T_TIMESTAMPS,
    [TY_TIMESTAMP] = T(DATE) | T_TIMESTAMPS,
    [TY_TIMESTAMPTZ] = T(DATE) | T_TIMESTAMPS,
    [TY_TIME] = T_TIMESTAMPS | T(INTERVAL),
    [TY_INTERVAL] = T(TIME),
    [TY_VARCHAR] = T_TEXT_FORMS,
    [TY_JSONB] = T(VARIANT),
    [TY_INT256] = T_INTEGERS,
    [TY_VARIANT] = T(JSONB),
};

static Types get_source_types(ColumnType to)
{
    return (SOURCES[to] | (T_TEXT_FORMS >> to & 1 ? T(VARCHAR) : 0)) & ~((Types)1 << to);
}

bool typed_has_cast(ColumnType from, ColumnType to)
{
    return get_source_types(to) >> from & 1;
}

/* Most text and JSON values are not valid for the target type, so the operand is converted from that type first. The
 * scale of a decimal is not part of its value, so it is removed before the text can reveal it. */
static bool emit_operand(Gen *g, ColumnType from, ColumnType to)
{
    if (from == TY_VARCHAR)
        return EMIT(g, "CAST(`e AS TEXT)");
    if (from == TY_JSONB && to != TY_VARCHAR && to != TY_VARIANT)
        return EMIT(g, "to_jsonb(`e)");
    g->type = from;
    return EMIT(g, from == TY_DECIMAL && to == TY_VARCHAR ? "trim_scale(`e)" : "`e");
}

bool typed_emit_cast(Gen *g)
{
    ColumnType to = g->type;
    Types sources = get_source_types(to) & (gen_is_enabled(g, F_DIALECT) ? ~(Types)0 : T_PORTABLE | T(TEXT_ARRAY));
    if (!sources)
        return false;
    ColumnType from = gen_pick_bit(g, sources);
    gen_append(g, "CAST(");
    bool applied = emit_operand(g, from, to);
    g->type = to;
    return applied && EMIT(g, " AS `:)");
}
