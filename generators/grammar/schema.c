/* Schemas: tables, sources, views and indexes. Most are streaming jobs, which are expensive, so a schema has few. */
#include "generators/engine/state.h"

EMITTER(declare_table, gen_declare_relation(g, KIND_TABLE));
EMITTER(declare_connector_table, gen_declare_relation(g, KIND_CONNECTOR_TABLE));
EMITTER(declare_cross_db_table, gen_declare_relation(g, KIND_CROSS_DB_TABLE));
EMITTER(declare_source, gen_declare_relation(g, KIND_SOURCE));
EMITTER(declare_view, gen_declare_relation(g, KIND_VIEW));
EMITTER(declare_mview, gen_declare_relation(g, KIND_MVIEW));
EMITTER(declare_refresh_view, gen_declare_relation(g, KIND_REFRESH_VIEW));
EMITTER(declare_index, gen_declare_relation(g, KIND_INDEX));

static GenColumns *get_new_columns(Gen *g)
{
    return &g->stmt.created->columns;
}

static bool define_column(Gen *g, ColumnType type)
{
    GenColumns *defined = get_new_columns(g);
    const char *name = gen_pick_column_name(defined, true);
    if (defined->len == 2 && gen_flip_coin(g, 10) && gen_is_enabled(g, F_QUOTED_NAMES))
        name = "\"Odd col\"";
    gen_append(g, defined->len ? ", " : "");
    defined->items[defined->len++] = (GenColumn){.name = name, .type = type};
    g->type = type;
    return gen_append(g, name) && EMIT(g, " @", gen_type_name);
}

static bool mark_last_column(Gen *g, ColumnTrait trait)
{
    vec_last(get_new_columns(g)).traits |= trait;
    return true;
}

EMITTER(mark_not_null, mark_last_column(g, COLUMN_NOT_NULL));

EMITTER(mark_generated, mark_last_column(g, COLUMN_GENERATED));

static const Rule COLUMN_OPTION[] = {
    RULE("column.plain", 20, F_NONE, ""),
    RULE("column.not_null", 1, F_ALL_TYPES, " NOT NULL", mark_not_null),
    RULE_FOR(T_SCALARS, "column.default", 1, F_ALL_TYPES, " DEFAULT @", gen_literal),
    RULE_FOR(T(INT) | T(BIGINT), "column.generated", 3, F_DIALECT, " AS {a % 2|id / 2}", mark_generated),
};
SYMBOL_FOR((Types)1 << g->type, column_option, COLUMN_OPTION);

static bool emit_next_column(Gen *g)
{
    return define_column(g, gen_pick_type(g, g->stmt.created->kind))
           && (g->stmt.created->kind != KIND_TABLE || gen_column_option(g));
}

/* columns := id INT, a INT {, column} */
static bool emit_columns(Gen *g)
{
    define_column(g, TY_INT);
    define_column(g, TY_INT);
    gen_repeat(g, LIST_COLUMNS, emit_next_column, 75, 4);
    return true;
}

static bool mark_key_columns(Gen *g, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        get_new_columns(g)->items[i].traits |= COLUMN_KEY;
    return true;
}

EMITTER(mark_single_key, mark_key_columns(g, 1));

EMITTER(mark_compound_key, mark_key_columns(g, 2));

static bool emit_keyed_columns(Gen *g)
{
    define_column(g, TY_INT);
    gen_append(g, " PRIMARY KEY");
    define_column(g, TY_INT);
    gen_repeat(g, LIST_COLUMNS, emit_next_column, 75, 4);
    return mark_single_key(g);
}

static bool emit_watermark(Gen *g)
{
    ColumnType type = gen_flip_coin(g, 40) ? TY_TIMESTAMPTZ : TY_TIMESTAMP;
    define_column(g, type);
    g->field = &vec_last(get_new_columns(g));
    return mark_last_column(g, COLUMN_WATERMARK)
           && EMIT(g, ", WATERMARK FOR @ AS @ - INTERVAL '{5|1}' {SECOND|MINUTE}", gen_same_field, gen_same_field);
}

static bool mark_append_only(Gen *g)
{
    g->stmt.created->append_only = true;
    return true;
}

/* A connector that needs no external system and emits no rows. */
bool gen_datagen_options(Gen *g)
{
    return gen_append(g, "connector = 'datagen', datagen.rows.per.second = '0'");
}

bool gen_kafka_options(Gen *g)
{
    return gen_append(g, "connector = 'kafka', topic = 'empty', properties.bootstrap.server = '" CASE_KAFKA "'");
}

static const Rule TABLE[] = {
    RULE("table.keyless", 10, F_NONE, "CREATE TABLE @ (@)", declare_table, emit_columns),
    RULE("table.keyed", 14, F_NONE, "CREATE TABLE @ (@)", declare_table, emit_keyed_columns),
    RULE("table.compound_key", 3, F_NONE, "CREATE TABLE @ (@, PRIMARY KEY ({id, a|a, id}))", declare_table,
         emit_columns, mark_compound_key),
    RULE("table.append_only", 4, F_NONE, "CREATE TABLE @ (@) APPEND ONLY", declare_table, emit_columns,
         mark_append_only),
    RULE("table.connector", 3, F_SOURCES, "CREATE TABLE @ (@) WITH (@){| FORMAT PLAIN ENCODE JSON}",
         declare_connector_table, emit_columns, gen_datagen_options),
    RULE("table.watermark", 4, F_WATERMARKS, "CREATE TABLE @ (@@) APPEND ONLY", declare_table, emit_columns,
         emit_watermark, mark_append_only),
    RULE("table.on_conflict", 2, F_DIALECT,
         "CREATE TABLE @ (@, PRIMARY KEY (id)) ON CONFLICT {DO NOTHING|DO UPDATE FULL|DO UPDATE IF NOT NULL|DO UPDATE "
         "FULL WITH VERSION COLUMN (a)}",
         declare_table, emit_columns, mark_single_key),
};
SYMBOL(table, TABLE);

/* Emits a column that the index does not list yet. The first one gets COLUMN_INDEX_PREFIX in the table. */
static bool emit_index_column(Gen *g)
{
    GenColumns *listed = get_new_columns(g), *all = &g->target.relation->columns;
    Types types = gen_flip_coin(g, 30) ? T_KEYS : T(INT);
    const GenColumn *column = gen_pick_column(g, all->items, all->len, types, 0);
    if (gen_has_column(listed, column->name))
        return true;
    if (!listed->len && g->step.role != STEP_STANDALONE)
        all->items[column - all->items].traits |= COLUMN_INDEX_PREFIX;
    gen_append(g, listed->len ? ", " : "");
    listed->items[listed->len++] = *column;
    return gen_append(g, column->name);
}

static bool emit_index_columns(Gen *g)
{
    emit_index_column(g);
    gen_repeat(g, LIST_INDEX_COLUMNS, emit_index_column, 50, 2);
    return true;
}

EMITTER(emit_leading_column, gen_append(g, get_new_columns(g)->items[0].name));

/* A query on an index references only the column that every index form contains. */
static bool finish_index(Gen *g)
{
    GenRelation *index = g->stmt.created;
    index->schema = g->target.relation->schema;
    index->partial_columns = true;
    index->columns = (GenColumns){.items = {{.name = g->target.key->name}}, .len = 1};
    return true;
}

static const Rule INDEX[] = {
    RULE("index.covering", 12, F_NONE, "CREATE INDEX @ ON $t (@)", declare_index, emit_index_columns, finish_index),
    RULE("index.narrow", 4, F_NONE, "CREATE INDEX @ ON $t (@) INCLUDE ($t.k)", declare_index, emit_index_columns,
         finish_index),
    RULE("index.distributed", 2, F_NONE, "CREATE INDEX {|IF NOT EXISTS }@ ON $t (@) DISTRIBUTED BY (@)", declare_index,
         emit_index_columns, emit_leading_column, finish_index),
    RULE("index.descending", 3, F_SPECIAL_INDEXES, "CREATE INDEX @ ON $t (@ {DESC|ASC NULLS FIRST|DESC NULLS LAST})",
         declare_index, emit_index_columns, finish_index),
    RULE("index.functional", 2, F_SPECIAL_INDEXES, "CREATE INDEX @ ON $t ({abs(|(1 + |(2 * }$t.v))", declare_index,
         finish_index),
    RULE("index.ordered", 1, F_ORDERS | F_DIALECT, "CREATE INDEX @ ON $t (@) WITH (@)", declare_index,
         emit_index_columns, gen_order, finish_index),
};
SYMBOL(index, INDEX);

EMITTER(emit_any_index, gen_with_target(g, gen_pick_relation(g, gen_get_relations(g, K_TABLES | K(MVIEW))), gen_index));

/* A view is inlined and its inner joins would merge with the reader's, so they require F_JOIN_REORDERING. */
static bool emit_view_query(Gen *g)
{
    g->stmt.inner_join_count++;
    return gen_stored_query(g);
}

bool gen_view(Gen *g)
{
    return EMIT(g, "CREATE VIEW @ AS @", declare_view, emit_view_query);
}

/* Without a broker, emits a datagen source from the same choices, so that the rest of the case is unchanged. */
static bool emit_shared_source(Gen *g)
{
    if (!gen_is_enabled(g, F_SHARED_SOURCES))
        return EMIT(g, "CREATE SOURCE @ (@) WITH (@)", declare_source, emit_columns, gen_datagen_options)
               && gen_is_enabled(g, F_SOURCES);
    gen_append(g, "CREATE SOURCE ");
    return gen_declare_relation(g, KIND_SHARED_SOURCE) && EMIT(g, " (@)", emit_columns)
           && EMIT(g, " WITH (@) FORMAT PLAIN ENCODE JSON", gen_kafka_options);
}

static bool mark_non_shared(Gen *g)
{
    g->stmt.created->kind = KIND_SOURCE;
    return true;
}

static bool emit_cross_db_table(Gen *g)
{
    g->step.other_database = true;
    EMIT(g, "CREATE TABLE @ (@)", declare_cross_db_table, emit_keyed_columns);
    GenRelation *table = g->stmt.created;
    gen_end_statement(g);
    if (!gen_flip_coin(g, 15)) {
        text_printf(&g->sql, "CREATE SUBSCRIPTION sub%u FROM %s WITH (retention = '1D')", ++g->name_counter,
                    table->name);
        gen_end_statement(g);
    }
    g->step.other_database = false;
    return true;
}

static bool emit_table_query(Gen *g)
{
    g->stmt.excluded = ~gen_get_relations(g, K_TABLES);
    g->stmt.disabled |= F_ARRANGEMENT | F_VALUES;
    return gen_stored_query(g);
}

static const Rule UPSTREAM[] = {
    RULE("upstream.table", 6, F_NONE, "@;", gen_table),
    RULE("upstream.view", 10, F_VIEWS, "@;", gen_view),
    RULE("upstream.mview", 5, F_VIEWS, "CREATE MATERIALIZED VIEW @ AS @;", declare_mview, gen_stored_query),
    RULE("upstream.refresh_view", 2, F_VIEWS | F_REFRESH,
         "CREATE MATERIALIZED VIEW @ WITH (refresh.interval.sec = 86400) AS @;", declare_refresh_view,
         emit_table_query),
    RULE("upstream.source", 8, F_SOURCES, "CREATE SOURCE @ (@) WITH (@){| FORMAT PLAIN ENCODE JSON};", declare_source,
         emit_columns, gen_datagen_options),
    RULE("upstream.watermarked_source", 1, F_SOURCES | F_WATERMARKS, "CREATE SOURCE @ (@@) WITH (@);", declare_source,
         emit_columns, emit_watermark, gen_datagen_options),
    RULE("upstream.shared_source", 4, F_NONE, "@;", emit_shared_source),
    RULE("upstream.unshared_kafka", 1, F_SETTINGS | F_SOURCES,
         "SET streaming_use_shared_source = false; @@; SET streaming_use_shared_source TO DEFAULT;", emit_shared_source,
         mark_non_shared),
    RULE("upstream.index", 12, F_INDEXES, "@;", emit_any_index),
    RULE("upstream.foreign_table", 2, F_DATABASES | F_STANDALONE, "@", emit_cross_db_table),
    RULE("upstream.living_foreign_table", 6, F_DATABASES | F_LIFECYCLE, "@", emit_cross_db_table),
};
SYMBOL(upstream, UPSTREAM);

static bool emit_next_schema(Gen *g)
{
    unsigned index = g->schemas[1] ? 2 : 1;
    g->schemas[index] = index == 1 ? "app" : gen_is_enabled(g, F_QUOTED_NAMES) ? "\"My Schema\"" : "mart";
    return gen_append(g, "CREATE SCHEMA ") && gen_append(g, g->schemas[index]) && gen_end_statement(g);
}

EMITTER(emit_next_table, EMIT(g, "@;", gen_table));

static bool emit_relations(Gen *g)
{
    bool lifecycle = g->result.is_lifecycle;
    emit_next_table(g);
    gen_repeat(g, LIST_TABLES, emit_next_table, lifecycle ? 65 : 92, 2);
    gen_repeat(g, LIST_UPSTREAMS, gen_upstream, lifecycle ? 50 : 90, lifecycle ? 2 : 5);
    return true;
}

/* schema := {CREATE SCHEMA} table {table} {upstream} */
bool gen_schema(Gen *g)
{
    if (gen_is_enabled(g, F_SCHEMAS))
        gen_repeat(g, LIST_SCHEMAS, emit_next_schema, 40, MAX_SCHEMAS - 1);
    return gen_without_features(g, F_ERROR_PRONE, emit_relations);
}
