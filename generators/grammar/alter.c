/* Every ALTER that RisingWave's parser accepts for a relation, applied to the target. */
#include "generators/engine/state.h"

static bool rename_target(Gen *g)
{
    GenRelation *r = g->target.relation;
    const char *name = gen_allocate_name(g, r->kind);
    if (gen_is_kind_correct(g))
        r->name = name;
    return gen_append(g, name);
}

/* A table's indexes move with it. */
static bool move_to_schema(Gen *g)
{
    GenRelation *moved = g->target.relation;
    unsigned schema = (moved->schema + 1 + gen_pick_index(g, MAX_SCHEMAS - 1)) % MAX_SCHEMAS;
    if (!g->schemas[schema])
        schema = moved->schema ? 0 : 1;
    if (!g->schemas[schema] || moved->name_is_shared)
        return false;
    for (unsigned i = 0; gen_is_kind_correct(g) && i < g->relation_count; i++) {
        GenRelation *r = g->relations[i];
        if (r == moved || (r->kind == KIND_INDEX && r->deps == moved->self))
            r->schema = schema;
    }
    return gen_append(g, g->schemas[schema]);
}

static bool swap_names(Gen *g)
{
    GenRelation *r = g->target.relation;
    Kinds same_kinds = K_TABLES >> r->kind & 1 ? K_TABLES : K_MVIEWS >> r->kind & 1 ? K_MVIEWS : (Kinds)1 << r->kind;
    GenRelation *other = gen_pick_relation(g, gen_get_relations(g, same_kinds) & ~r->self);
    if (!other || other->schema != r->schema || r->name_is_shared || other->name_is_shared
        || !gen_relation_name(g, other))
        return false;
    if (gen_is_kind_correct(g)) {
        const char *name = r->name;
        r->name = other->name;
        other->name = name;
    }
    return true;
}

static bool rename_schema(Gen *g)
{
    unsigned schema = g->target.relation->schema;
    if (!schema)
        return false;
    const char *name = arena_printf(g->arena, "app%u", ++g->name_counter);
    text_printf(&g->sql, "%s RENAME TO %s", g->schemas[schema], name);
    g->schemas[schema] = name;
    return true;
}

/* A dependent job may make the server reject the change; in that case the new column is never referenced. */
static bool add_column(Gen *g)
{
    GenRelation *r = g->target.relation;
    GenColumn column = {.name = arena_printf(g->arena, "n%u", ++g->name_counter)};
    g->type = column.type = gen_pick_type(g, r->kind);
    bool certain =
        gen_is_kind_correct(g) && !(gen_get_dependents(g, r->self) & gen_get_relations(g, K(REFRESH_VIEW) | K(VIEW)));
    if (certain && r->columns.len < MAX_COLUMNS)
        r->columns.items[r->columns.len++] = column;
    else
        r->partial_columns = true;
    return gen_append(g, column.name) && EMIT(g, " @", gen_type_name);
}

EMITTER(emit_scalar_default, !(T_SCALARS >> g->type & 1) || EMIT(g, " DEFAULT @", gen_literal));

/* Whether or not the server accepts the statement, the column is never referenced again. */
static bool drop_last_column(Gen *g)
{
    GenRelation *r = g->target.relation;
    if (r->columns.len <= 2 || vec_last(&r->columns).traits & (COLUMN_NOT_NULL | COLUMN_WATERMARK))
        return false;
    r->partial_columns = true;
    return gen_append(g, r->columns.items[--r->columns.len].name);
}

static bool emit_compatible_query(Gen *g)
{
    g->stmt.excluded = g->target.relation->self | gen_get_dependents(g, g->target.relation->self);
    g->stmt.disabled |= F_MAY_FAIL;
    g->budget = 1;
    return gen_get_relations(g, K_READABLE) & ~g->stmt.excluded
           && gen_with_scope(g, &g->target.relation->columns, F_NONE, gen_query, nullptr);
}

static bool drop_connector(Gen *g)
{
    g->target.relation->partial_columns = true;
    return true;
}

static const Rule ALTER_DEFINITION[] = {
    RULE_FOR(K_TABLES | K_SOURCES, "alter.add_column", 12, F_NONE, "ALTER $k $t ADD {COLUMN |}@", add_column),
    RULE_FOR(K_TABLES, "alter.add_default_column", 4, F_NONE, "ALTER TABLE $t ADD COLUMN @@", add_column,
             emit_scalar_default),
    RULE_FOR(K_TABLES, "alter.drop_column", 8, F_NONE, "ALTER TABLE $t DROP COLUMN {|IF EXISTS }@", drop_last_column),
    RULE_FOR(K_TABLES, "alter.rename_column", 1, F_MAY_FAIL, "ALTER TABLE $t RENAME COLUMN $t.c TO renamed"),
    RULE_FOR(K_TABLES, "alter.column_type", 1, F_MAY_FAIL, "ALTER TABLE $t ALTER COLUMN $t.v TYPE {BIGINT|INT}"),
    RULE_FOR(K_TABLES, "alter.column_option", 1, F_MAY_FAIL,
             "ALTER TABLE $t ALTER COLUMN $t.v {SET DEFAULT 1|DROP DEFAULT|SET NOT NULL|DROP NOT NULL}"),
    RULE_FOR(K_TABLES, "alter.constraint", 1, F_MAY_FAIL,
             "ALTER TABLE $t {ADD PRIMARY KEY (id)|RENAME CONSTRAINT p TO q}"),
    RULE_FOR(K_TABLES, "alter.watermark", 4, F_WATERMARKS,
             "ALTER TABLE $t ALTER WATERMARK FOR $t.w AS $t.w - INTERVAL '{1|10}' HOUR"),
    RULE_FOR(K(CONNECTOR_TABLE), "alter.drop_connector", 4, F_NONE, "ALTER TABLE $t DROP CONNECTOR", drop_connector),
    RULE_FOR(K(CONNECTOR_TABLE) | K_SOURCES, "alter.refresh_schema", 1, F_MAY_FAIL, "ALTER $k $t REFRESH SCHEMA"),
    RULE_FOR(K_SOURCES, "alter.format", 1, F_MAY_FAIL, "ALTER SOURCE $t FORMAT PLAIN ENCODE JSON"),
    RULE_FOR(K_SOURCES, "alter.reset_source", 1, F_MAY_FAIL, "ALTER SOURCE $t RESET"),
    RULE_FOR(K(CONNECTOR_TABLE) | K_SOURCES | K(SINK), "alter.connector", 1, F_MAY_FAIL,
             "ALTER $k $t CONNECTOR WITH ({properties.sync.call.timeout = '10s'|backfill_order = AUTO})"),
    RULE_FOR(K_MVIEWS, "alter.as_query", 2, F_MAY_FAIL, "ALTER MATERIALIZED VIEW $t AS @", emit_compatible_query),
};
SYMBOL_FOR((Kinds)1 << g->stated_kind, alter_definition, ALTER_DEFINITION);

constexpr Kinds K_BACKFILLED = K_MVIEWS | K(SINK);
constexpr Kinds K_GROUPED = K_BACKFILLED | K(INDEX);

/* A rate limit of zero is reset immediately, since it pauses the job by design. */
static const Rule ALTER[] = {
    RULE("alter.rename", 10, F_NONE, "ALTER $k $t RENAME TO @", rename_target),
    RULE_FOR(K_LOCAL & ~K(INDEX), "alter.set_schema", 6, F_SCHEMAS, "ALTER $k $t SET SCHEMA @", move_to_schema),
    RULE_FOR(K_LOCAL & ~K(INDEX), "alter.swap", 6, F_NONE, "ALTER $k $t SWAP WITH @", swap_names),
    RULE("alter.rename_schema", 2, F_SCHEMAS | F_TOP_LEVEL, "ALTER SCHEMA @", rename_schema),
    RULE_FOR(K_TABLES | K_SOURCES, "alter.shape", 20, F_NONE, "@", gen_alter_definition),
    RULE_FOR(K_BACKFILLED, "alter.definition", 3, F_LIFECYCLE, "@", gen_alter_definition),
    RULE_FOR(K_LOCAL & ~K(INDEX), "alter.owner", 3, F_LIFECYCLE, "ALTER $k $t OWNER TO {postgres|root}"),
    RULE_FOR(K_JOBS, "alter.parallelism", 14, F_LIFECYCLE,
             "ALTER $k $t SET PARALLELISM {=|TO} {2|1|3|ADAPTIVE}{||| DEFERRED}"),
    RULE_FOR(K_JOBS, "alter.parallelism_limit", 1, F_LIFECYCLE | F_BOUNDARIES,
             "ALTER $k $t SET PARALLELISM = {0|DEFAULT|32769|4294967296}"),
    RULE_FOR(K_JOBS, "alter.backfill_parallelism", 6, F_LIFECYCLE,
             "ALTER $k $t SET BACKFILL_PARALLELISM = {2|1|ADAPTIVE|DEFAULT}{|| DEFERRED}"),
    RULE_FOR(K_GROUPED, "alter.resource_group", 4, F_LIFECYCLE,
             "ALTER $k $t {SET RESOURCE_GROUP TO 'default'|RESET RESOURCE_GROUP}{| DEFERRED}"),
    RULE_FOR(K_BACKFILLED, "alter.backfill_rate", 8, F_LIFECYCLE,
             "ALTER $k $t SET BACKFILL_RATE_LIMIT {=|TO} {1000|DEFAULT|2147483647}"),
    RULE_FOR(K_BACKFILLED, "alter.backfill_pause", 3, F_LIFECYCLE,
             "ALTER $k $t SET BACKFILL_RATE_LIMIT = 0; ALTER $k $t SET BACKFILL_RATE_LIMIT = DEFAULT"),
    RULE_FOR(K(CONNECTOR_TABLE) | K_SOURCES, "alter.source_rate", 5, F_LIFECYCLE,
             "ALTER $k $t SET SOURCE_RATE_LIMIT = {1000|0|DEFAULT}"),
    RULE_FOR(K_TABLES, "alter.dml_rate", 4, F_LIFECYCLE, "ALTER TABLE $t SET DML_RATE_LIMIT = {1000|DEFAULT}"),
    RULE_FOR(K(SINK), "alter.sink_rate", 5, F_LIFECYCLE, "ALTER SINK $t SET SINK_RATE_LIMIT = {1000|DEFAULT}"),
    RULE_FOR(K_JOBS & ~K(INDEX), "alter.any_rate", 2, F_LIFECYCLE | F_MAY_FAIL,
             "ALTER $k $t SET {SOURCE|BACKFILL|DML|SINK}_RATE_LIMIT = 1000"),
    RULE_FOR(K_BACKFILLED, "alter.unaligned_join", 3, F_LIFECYCLE,
             "ALTER $k $t SET STREAMING_ENABLE_UNALIGNED_JOIN TO {true|false}"),
    RULE_FOR(K_JOBS, "alter.set_config", 5, F_LIFECYCLE,
             "ALTER $k $t SET CONFIG (streaming.developer.{chunk_size = 2|chunk_size = 64|join_encoding_type = "
             "'cpu_optimized'})"),
    RULE_FOR(K_JOBS, "alter.reset_config", 2, F_LIFECYCLE, "ALTER $k $t RESET CONFIG (streaming.developer.chunk_size)"),
    RULE_FOR(K_JOBS, "alter.config_not_streaming", 1, F_LIFECYCLE | F_BAD_OPTIONS,
             "ALTER $k $t SET CONFIG ({backfill_order = AUTO|refresh.interval.sec = 5})"),
    RULE_FOR(K(SUBSCRIPTION), "alter.retention", 8, F_NONE, "ALTER SUBSCRIPTION $t SET RETENTION TO '{1H|2D}'"),
};
SYMBOL_FOR((Kinds)1 << g->stated_kind, alter, ALTER);
