/* The rows of a query test. Each stored value is recorded with its column, as a source of constants for predicates.
 * A round writes each table at most once and ends with FLUSH, so no write reads an uncommitted row. */
#include "generators/queries/typed.h"

/* Event times advance by this many units in each round, and differ by less than 5 within one. */
constexpr unsigned TIME_STEP = 4;

static bool is_written(const GenColumn *column)
{
    return !(column->traits & COLUMN_GENERATED);
}

static bool emit_event_time(Gen *g)
{
    unsigned time = (g->write_round * TIME_STEP) + gen_pick_index(g, 5);
    text_printf(&g->sql, g->type == TY_INT ? "%u" : "TIMESTAMP '2020-01-01 00:%02u:00'", time);
    return true;
}

EMITTER(emit_wide_key, EMIT(g, "{1|2|3|4|5|0|6|7|8|9|10|11|12|-1|1|2|3}"));

static void record_value(Gen *g, const GenColumn *column, const char *value)
{
    if (column->values->len < MAX_RECORDED_VALUES)
        vec_push(g->arena, column->values, value);
}

static bool emit_value(Gen *g, const GenColumn *column)
{
    if (!(column->traits & (COLUMN_NOT_NULL | COLUMN_WATERMARK))
        && gen_flip_coin(g, column->traits & COLUMN_KEY ? 6 : 14)) {
        record_value(g, column, nullptr);
        return gen_append(g, "NULL");
    }
    Emitter *emitter = gen_varied_literal;
    if (column->traits & COLUMN_WATERMARK)
        emitter = emit_event_time;
    else if (column->traits & COLUMN_UNBOUNDED && gen_flip_coin(g, 35))
        emitter = gen_extreme_literal;
    else if (column == g->target.relation->columns.items && column->traits & COLUMN_KEY)
        emitter = emit_wide_key;
    g->type = column->type;
    const char *value = typed_capture(g, emitter);
    record_value(g, column, value);
    return gen_append(g, value);
}

typedef bool ValueEmitter(Gen *g, const GenColumn *column);

static bool emit_for_columns(Gen *g, ValueEmitter *emitter)
{
    const GenColumns *columns = &g->target.relation->columns;
    for (unsigned i = 0; i < columns->len; i++)
        if (is_written(&columns->items[i]) && gen_append(g, i ? ", " : ""))
            emitter(g, &columns->items[i]);
    return true;
}

static bool emit_name(Gen *g, const GenColumn *column)
{
    return gen_append(g, column->name);
}

EMITTER(emit_column_list, emit_for_columns(g, emit_name));

EMITTER(emit_row, gen_append(g, "(") && emit_for_columns(g, emit_value) && gen_append(g, ")"));

static bool emit_rows(Gen *g, unsigned count)
{
    const char *row = nullptr;
    for (unsigned i = 0; i < count; i++) {
        row = row && gen_flip_coin(g, 12) ? row : typed_capture(g, emit_row);
        gen_append(g, i ? ", " : "");
        gen_append(g, row);
    }
    return true;
}

EMITTER(emit_many_rows, emit_rows(g, 10 + gen_pick_index(g, 10)));

EMITTER(emit_few_rows, emit_rows(g, 1 + gen_pick_index(g, 6)));

EMITTER(emit_seeded_rows, gen_with_substream(g, g->write_round ? emit_few_rows : emit_many_rows));

/* `id` is unique, and `a` is 1 in more than 1,024 rows. Any other column cycles through a few values. */
static bool emit_series_value(Gen *g, const GenColumn *column)
{
    size_t index = column - g->target.relation->columns.items;
    if (index < 2)
        return EMIT(g, index ? "CASE WHEN n % 100 = 0 THEN nullif(n / 100 % 6, 5) ELSE 1 END" : "n - 3");
    unsigned count = 2 + gen_pick_index(g, 4);
    text_printf(&g->sql, "CASE n %% %u", count);
    for (unsigned i = 0; i < count; i++) {
        text_printf(&g->sql, " WHEN %u THEN CAST(", i);
        emit_value(g, column);
        text_printf(&g->sql, " AS %s)", typed_get_type_name(column->type));
    }
    return gen_append(g, " END");
}

EMITTER(emit_series_values, emit_for_columns(g, emit_series_value));

EMITTER(emit_seeded_series, gen_with_substream(g, emit_series_values));

static bool emit_insert(Gen *g)
{
    if (g->write_round || g->target.relation->row_count < LARGE_ROW_COUNT)
        return EMIT(g, "INSERT INTO $t (@) VALUES @", emit_column_list, emit_seeded_rows);
    return EMIT(g, "INSERT INTO $t (@) SELECT @ FROM generate_series(1, {1100|1400|1045}) AS s (n)", emit_column_list,
                emit_seeded_series);
}

/* A range cannot fail on its data, so the outcome of the write is known. */
static bool emit_row_filter(Gen *g)
{
    gen_add_to_scope(g, nullptr, &g->target.relation->columns);
    return EMIT(g, "(@)", typed_emit_key_filter);
}

EMITTER(emit_where, gen_append(g, " WHERE ") && typed_run_query(g, (QueryRequest){}, emit_row_filter, nullptr));

static const GenColumn *pick_assigned_column(Gen *g, Types types)
{
    const GenColumns *columns = &g->target.relation->columns;
    return gen_pick_column(g, columns->items, columns->len, types, COLUMN_KEY | COLUMN_GENERATED);
}

static bool emit_assignment(Gen *g)
{
    const GenColumn *column = pick_assigned_column(g, T_ALL);
    return column && emit_name(g, column) && gen_append(g, " = ") && emit_value(g, column);
}

/* Moves rows between groups, or exchanges their join partners. */
static bool emit_permutation(Gen *g)
{
    const GenColumn *column = pick_assigned_column(g, T(INT));
    if (!column || column->traits & (COLUMN_UNBOUNDED | COLUMN_NOT_NULL))
        return false;
    text_printf(&g->sql, "%s = ", column->name);
    EMIT(g, "{1 + |3 - |4 - }");
    return emit_name(g, column);
}

enum : uint32_t { MAY_INSERT = 1, MAY_DELETE = 2, MAY_UPDATE = 4 };

static uint32_t get_allowed_writes(const GenRelation *table)
{
    return MAY_INSERT | (table->append_only ? 0 : table->merges_rows ? MAY_DELETE : MAY_DELETE | MAY_UPDATE);
}

static const Rule WRITE[] = {
    RULE("round.insert", 30, F_NONE, "@", emit_insert),
    RULE_FOR(MAY_UPDATE, "round.update", 14, F_NONE, "UPDATE $t SET @@", emit_assignment, emit_where),
    RULE_FOR(MAY_UPDATE, "round.permute", 10, F_NONE, "UPDATE $t SET @", emit_permutation),
    RULE_FOR(MAY_DELETE, "round.delete", 8, F_NONE, "DELETE FROM $t WHERE {id % 3|a|id % 4} = {0|1|2}"),
    RULE_FOR(MAY_DELETE, "round.delete_range", 5, F_NONE, "DELETE FROM $t@ AND id % 2 = {0|1}", emit_where),
};
SYMBOL_FOR(get_allowed_writes(g->target.relation), typed_write, WRITE);

static bool write_tables(Gen *g, Emitter *emitter, unsigned skip_percent)
{
    for (RelationSet tables = gen_get_relations(g, K(TABLE)); tables; tables &= tables - 1) {
        GenRelation *table = g->relations[__builtin_ctzll(tables)];
        if (!table->is_sink_target && !gen_flip_coin(g, skip_percent) && gen_with_target(g, table, emitter))
            gen_end_statement(g);
    }
    g->write_round++;
    return EMIT(g, "FLUSH;");
}

/* The third table sometimes stays empty until the next round. */
static bool emit_initial_insert(Gen *g)
{
    const GenRelation *table = g->target.relation;
    return !(table == g->relations[2] && table->row_count == SMALL_ROW_COUNT && gen_flip_coin(g, 10)) && emit_insert(g);
}

bool typed_emit_initial_rows(Gen *g)
{
    return write_tables(g, emit_initial_insert, 0);
}

bool typed_emit_write_round(Gen *g)
{
    return write_tables(g, gen_typed_write, 15);
}
