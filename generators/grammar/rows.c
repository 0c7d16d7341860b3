/* INSERT, UPDATE and DELETE on the target. */
#include "generators/engine/state.h"

static GenColumns get_writable_columns(const Gen *g)
{
    const GenColumns *all = &g->target.relation->columns;
    GenColumns columns = {};
    for (unsigned i = 0; i < all->len; i++)
        if (!(all->items[i].traits & COLUMN_GENERATED))
            columns.items[columns.len++] = all->items[i];
    return columns;
}

static bool emit_column_list(Gen *g)
{
    GenColumns columns = get_writable_columns(g);
    return gen_column_names(g, &columns);
}

/* Keys come from a wider range than other values, so that a table grows and some rows are still overwritten. */
static bool emit_value(Gen *g, const GenColumn *column)
{
    if (column->traits & COLUMN_KEY)
        return EMIT(g, "{1|2|3|4|0|5}");
    bool required = column->traits & (COLUMN_NOT_NULL | COLUMN_WATERMARK);
    return gen_with_type(g, column->type, required ? gen_literal : gen_nullable_literal);
}

/* If `series` is true, each INT column takes the generate_series column `n`. */
static bool emit_row(Gen *g, bool series)
{
    GenColumns columns = get_writable_columns(g);
    for (unsigned i = 0; i < columns.len; i++) {
        gen_append(g, i ? ", " : "");
        if (!series)
            emit_value(g, &columns.items[i]);
        else if (columns.items[i].type == TY_INT)
            gen_append(g, "n");
        else
            gen_with_type(g, columns.items[i].type, gen_typed_literal);
    }
    return true;
}

EMITTER(emit_next_row, gen_append(g, ", (") && emit_row(g, false) && gen_append(g, ")"));

static bool emit_rows(Gen *g)
{
    gen_append(g, "(");
    emit_row(g, false);
    gen_append(g, ")");
    gen_repeat(g, LIST_ROWS, emit_next_row, 80, 4);
    return true;
}

EMITTER(emit_seeded_rows, gen_with_substream(g, emit_rows));

EMITTER(emit_series_row, emit_row(g, true));

static bool mark_large_table(Gen *g)
{
    g->has_large_table = true;
    return true;
}

static bool emit_assignment(Gen *g)
{
    const GenColumns *all = &g->target.relation->columns;
    const GenColumn *column = gen_pick_column(g, all->items, all->len, T_ALL, COLUMN_KEY | COLUMN_GENERATED);
    return column && gen_append(g, column->name) && gen_append(g, " = ") && emit_value(g, column);
}

enum : uint32_t { APPEND_ONLY = 1, UPDATABLE = 2 };

/* 300 rows exceed one stream chunk. */
static const Rule WRITE[] = {
    RULE("write.insert", 20, F_NONE, "INSERT INTO $t (@) VALUES @", emit_column_list, emit_seeded_rows),
    RULE("write.insert_returning", 1, F_DIALECT, "INSERT INTO $t (@) VALUES @ RETURNING $t.k", emit_column_list,
         emit_seeded_rows),
    RULE("write.insert_series", 2, F_NONE, "INSERT INTO $t (@) SELECT @ FROM generate_series(1, {4|8}) AS s (n)",
         emit_column_list, emit_series_row),
    RULE("write.insert_many", 1, F_BOUNDARIES | F_TOP_LEVEL,
         "INSERT INTO $t (@) SELECT @ FROM generate_series(1, 300) AS s (n)", emit_column_list, emit_series_row,
         mark_large_table),
    RULE_FOR(UPDATABLE, "write.update", 8, F_NONE, "UPDATE $t SET @ WHERE $t.k {<|>=|=|<>} {2|3|1}", emit_assignment),
    RULE_FOR(UPDATABLE, "write.update_all", 2, F_NONE, "UPDATE $t SET @", emit_assignment),
    RULE_FOR(UPDATABLE, "write.delete", 8, F_NONE, "DELETE FROM $t WHERE $t.k {<|>=|=} {2|3|1}"),
    RULE_FOR(UPDATABLE, "write.delete_all", 2, F_NONE, "DELETE FROM $t"),
    RULE_FOR(APPEND_ONLY, "write.refused_delete", 1, F_BAD_QUERIES, "DELETE FROM $t"),
};
SYMBOL_FOR(g->target.relation->append_only ? APPEND_ONLY : UPDATABLE, write, WRITE);

static bool emit_initial_insert(Gen *g)
{
    return EMIT(g, "INSERT INTO $t (@) VALUES @@@;", emit_column_list, emit_rows, emit_next_row, emit_next_row);
}

EMITTER(emit_initial_rows, gen_with_substream(g, emit_initial_insert));

constexpr Kinds K_WRITABLE = K_TABLES | K(CROSS_DB_TABLE);

/* The second database has its own barriers, so it needs a separate FLUSH. */
static bool write_table(Gen *g, GenRelation *table, Emitter *emitter)
{
    if (!table)
        return false;
    g->step.other_database = table->kind == KIND_CROSS_DB_TABLE;
    bool applied =
        gen_with_target(g, table, emitter) && gen_end_statement(g) && (!g->step.other_database || EMIT(g, "FLUSH;"));
    g->step.other_database = false;
    return applied;
}

/* Some tables stay empty: their backfill finishes immediately, which a backfill order must handle. */
bool gen_load_rows(Gen *g)
{
    for (RelationSet remaining = gen_get_relations(g, K_WRITABLE); remaining; remaining &= remaining - 1)
        if (!gen_flip_coin(g, 12))
            write_table(g, g->relations[__builtin_ctzll(remaining)], emit_initial_rows);
    return EMIT(g, "FLUSH;");
}

static RelationSet get_upstream_tables(const Gen *g)
{
    RelationSet upstreams = g->main_job ? g->main_job->deps : 0;
    for (unsigned i = g->relation_count; i--;)
        if (upstreams >> i & 1)
            upstreams |= g->relations[i]->deps;
    RelationSet tables = gen_get_relations(g, K_WRITABLE);
    return upstreams & tables ? upstreams & tables : tables;
}

EMITTER(emit_write, write_table(g, gen_pick_relation(g, get_upstream_tables(g)), gen_write));

/* writes := write {write} FLUSH */
bool gen_write_rows(Gen *g)
{
    if (!emit_write(g))
        return false;
    gen_repeat(g, LIST_WRITES, emit_write, 35, 2);
    return EMIT(g, "FLUSH;");
}
