/* The tables of a query test. The first two columns of each are `id INT` and `a INT`. */
#include "generators/queries/typed.h"

constexpr unsigned MAX_EXTRA_COLUMNS = 5;
constexpr unsigned MAX_KEY_COLUMNS = 3;

static GenColumns *get_new_columns(Gen *g)
{
    return &g->stmt.created->columns;
}

static bool declare_table(Gen *g)
{
    gen_declare_relation(g, KIND_TABLE);
    g->stmt.created->row_count = SMALL_ROW_COUNT;
    return true;
}

static GenColumn *define_column(Gen *g, ColumnType type)
{
    GenColumns *columns = get_new_columns(g);
    GenColumn column = {.name = gen_pick_column_name(columns, true), .type = type};
    column.values = arena_array(g->arena, Strings, 1);
    text_printf(&g->sql, "%s%s %s", columns->len ? ", " : "", column.name, typed_get_type_name(type));
    columns->items[columns->len++] = column;
    return &vec_last(columns);
}

static bool add_trait(Gen *g, unsigned traits)
{
    vec_last(get_new_columns(g)).traits |= traits;
    return true;
}

EMITTER(mark_unbounded, add_trait(g, COLUMN_UNBOUNDED));

EMITTER(mark_not_null, add_trait(g, COLUMN_NOT_NULL));

EMITTER(mark_generated, add_trait(g, COLUMN_GENERATED));

/* The server discards a row whose NOT NULL generated column is NULL. */
static const Rule COLUMN_OPTION[] = {
    RULE("stored.plain", 60, F_NONE, ""),
    RULE("stored.extremes", 22, F_BOUNDARIES, "", mark_unbounded),
    RULE("stored.not_null", 8, F_NONE, " NOT NULL", mark_not_null),
    RULE_FOR(T(INT), "stored.generated", 30, F_NONE, "{||| NOT NULL} AS {a % 2|id / 2|a + id}", mark_generated),
};
SYMBOL_FOR((Types)1 << g->type, typed_column_option, COLUMN_OPTION);

static bool emit_extra_column(Gen *g)
{
    constexpr Types COMMON_TYPES = T(INT) | T(VARCHAR) | T(BIGINT) | T(BOOLEAN) | T(TIMESTAMP);
    Types types = gen_flip_coin(g, 4) && gen_is_enabled(g, F_DIALECT) ? T_ALL & ~T_PORTABLE : T_PORTABLE;
    if (get_new_columns(g)->len == 2 && !gen_flip_coin(g, 35))
        types = T(VARCHAR);
    else if (!gen_flip_coin(g, 60) || !gen_is_enabled(g, F_ALL_TYPES))
        types = COMMON_TYPES;
    g->type = define_column(g, gen_pick_bit(g, types))->type;
    return gen_typed_column_option(g);
}

static bool emit_columns(Gen *g)
{
    define_column(g, TY_INT);
    define_column(g, TY_INT);
    gen_repeat(g, LIST_COLUMNS, emit_extra_column, 92, MAX_EXTRA_COLUMNS);
    return true;
}

static bool emit_key(Gen *g)
{
    GenColumns *columns = get_new_columns(g), key = {};
    do {
        unsigned len = gen_flip_coin(g, 45) ? columns->len : 2;
        const GenColumn *column = gen_pick_column(g, columns->items, len, T_SCALARS, COLUMN_KEY | COLUMN_GENERATED);
        if (!column)
            break;
        columns->items[column - columns->items].traits |= COLUMN_KEY;
        key.items[key.len++] = *column;
        /* A key without `id` has few values, so it usually gets another column. */
    } while (key.len < MAX_KEY_COLUMNS && gen_flip_coin(g, columns->items[0].traits & COLUMN_KEY ? 40 : 85));
    return gen_append(g, ", PRIMARY KEY (") && gen_column_names(g, &key) && gen_append(g, ")");
}

static bool mark_append_only(Gen *g)
{
    g->stmt.created->append_only = true;
    return true;
}

static bool mark_merges_rows(Gen *g)
{
    g->stmt.created->merges_rows = true;
    return true;
}

EMITTER(require_plain_version, !(get_new_columns(g)->items[1].traits & COLUMN_KEY));

/* The delay exceeds the spread of the times within one round of writes, so no row is late. */
static bool emit_watermark(Gen *g)
{
    GenColumn *column = define_column(g, gen_flip_coin(g, 40) ? TY_TIMESTAMP : TY_INT);
    text_printf(&g->sql, ", WATERMARK FOR %s AS %s - %s", column->name, column->name,
                column->type == TY_INT ? "5" : "INTERVAL '5' MINUTE");
    return add_trait(g, COLUMN_WATERMARK);
}

static const Rule TABLE[] = {
    RULE("shared.keyless", 10, F_NONE, "CREATE TABLE @ (@);", declare_table, emit_columns),
    RULE("shared.keyed", 18, F_NONE, "CREATE TABLE @ (@@);", declare_table, emit_columns, emit_key),
    RULE("shared.append_only", 4, F_NONE, "CREATE TABLE @ (@) APPEND ONLY@;", declare_table, emit_columns,
         mark_append_only),
    RULE("shared.keyed_append_only", 1, F_DIALECT, "CREATE TABLE @ (@@) APPEND ONLY@;", declare_table, emit_columns,
         emit_key, mark_append_only),
    RULE("shared.on_conflict", 4, F_DIALECT,
         "CREATE TABLE @ (@@) ON CONFLICT {DO NOTHING|DO UPDATE IF NOT NULL|DO UPDATE FULL}@;", declare_table,
         emit_columns, emit_key, mark_merges_rows),
    RULE("shared.versioned", 2, F_DIALECT, "CREATE TABLE @ (@@) ON CONFLICT DO UPDATE FULL WITH VERSION COLUMN (a)@@;",
         declare_table, emit_columns, emit_key, require_plain_version, mark_merges_rows),
    RULE("shared.watermark", 4, F_WATERMARKS, "CREATE TABLE @ (@@) APPEND ONLY@;", declare_table, emit_columns,
         emit_watermark, mark_append_only),
};
SYMBOL(typed_table, TABLE);

static bool mark_large(Gen *g)
{
    g->stmt.created->row_count = LARGE_ROW_COUNT;
    return true;
}

static bool emit_unique_key(Gen *g)
{
    GenColumns *columns = get_new_columns(g);
    unsigned count = gen_pick_index(g, 3);
    for (unsigned i = 0; i < count; i++)
        columns->items[i].traits |= COLUMN_KEY;
    return gen_append(g, (const char *[]){"", ", PRIMARY KEY (id)", ", PRIMARY KEY (a, id)"}[count]);
}

bool typed_emit_tables(Gen *g)
{
    gen_typed_table(g);
    gen_repeat(g, LIST_TABLES, gen_typed_table, 88, 2);
    if (gen_flip_coin(g, 45) && gen_is_enabled(g, F_BOUNDARIES))
        EMIT(g, "CREATE TABLE @ (@@)@;", declare_table, emit_columns, emit_unique_key, mark_large);
    return true;
}

/* ---- A table that only a sink writes to ---- */

static bool emit_sink_columns(Gen *g)
{
    define_column(g, TY_INT)->traits = COLUMN_KEY;
    if (gen_flip_coin(g, 40))
        gen_append(g, ", g INT AS id % 2");
    define_column(g, TY_INT);
    g->stmt.created->is_sink_target = true;
    return true;
}

static bool emit_sink_query(Gen *g)
{
    if (!EMIT(g, " FROM @", typed_emit_relation))
        return false;
    const GenColumn *key = typed_pick_local(g, T(INT)), *value = typed_pick_local(g, T(INT));
    if (gen_flip_coin(g, 50))
        EMIT(g, " WHERE @", typed_emit_key_filter);
    gen_append(g, " GROUP BY ");
    g->query->keys = (GenColumns){.items = {*key, *value}, .len = 2};
    return typed_emit_column(g, key);
}

static bool emit_sink_items(Gen *g)
{
    const GenColumns *keys = &g->query->keys;
    return typed_emit_column(g, &keys->items[0]) && EMIT(g, " AS id, CAST({max|min|count}(")
           && typed_emit_column(g, &keys->items[1]) && gen_append(g, ") AS INT) AS a");
}

EMITTER(emit_sink_select, EMIT(g, "SELECT ~@", emit_sink_items, emit_sink_query));

/* The query has one row for each value of the table's key. */
bool typed_emit_sink_table(Gen *g)
{
    EMIT(g, "CREATE TABLE @ (@, PRIMARY KEY (id));", declare_table, emit_sink_columns);
    GenRelation *table = g->relations[g->relation_count - 1];
    table->columns.items[0].traits |= COLUMN_UNBOUNDED;
    table->columns.items[1].traits |= COLUMN_UNBOUNDED;
    for (unsigned i = 0; i < g->relation_count; i++)
        if (g->relations[i]->row_count > SMALL_ROW_COUNT || g->relations[i]->is_sink_target)
            g->stmt.excluded |= g->relations[i]->self;
    gen_append(g, "CREATE SINK ");
    gen_declare_relation(g, KIND_SINK);
    g->stmt.created->columns = table->columns;
    text_printf(&g->sql, " INTO %s%s AS ", table->name, gen_flip_coin(g, 50) ? " (id, a)" : "");
    typed_run_query(g, (QueryRequest){}, emit_sink_select, nullptr);
    return gen_end_statement(g);
}
