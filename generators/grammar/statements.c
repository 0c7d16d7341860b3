/* The statements that can reference the target relation. The statement kinds are those of RisingWave's parser. */
#include "generators/engine/state.h"

bool gen_with_target(Gen *g, GenRelation *target, Emitter *emitter)
{
    if (!target)
        return false;
    Operand outer = g->target;
    GenKind stated_kind = g->stated_kind;
    g->target = gen_make_operand(g, target);
    g->stated_kind = target->kind;
    bool applied = emitter(g);
    g->target = outer;
    g->stated_kind = stated_kind;
    return applied;
}

bool gen_statement_on_any(Gen *g)
{
    return gen_with_target(g, gen_pick_relation(g, gen_get_relations(g, K_LOCAL)), gen_statement);
}

/* Emits the unqualified name. */
bool gen_target_name(Gen *g)
{
    return gen_append(g, g->target.relation->name);
}

bool gen_is_kind_correct(const Gen *g)
{
    return strcmp(gen_get_kind_sql(g->stated_kind), gen_get_kind_sql(g->target.relation->kind)) == 0;
}

/* ---- Creating dependents ---- */

EMITTER(declare_table, gen_declare_relation(g, KIND_TABLE));
EMITTER(declare_subscription, gen_declare_relation(g, KIND_SUBSCRIPTION));

static bool read_from_target(Gen *g)
{
    g->stmt.first_input = g->target.relation;
    return true;
}

static bool sink_into_target(Gen *g)
{
    g->stmt.sink_table = g->target.relation;
    return true;
}

static bool copy_target_columns(Gen *g)
{
    g->stmt.created->columns = g->target.relation->columns;
    return true;
}

static bool copy_key_column(Gen *g)
{
    g->stmt.created->columns = (GenColumns){.items = {{.name = g->target.key->name}}, .len = 1};
    return true;
}

/* Creates a job on the target and leaves g->main_job unchanged. */
static bool emit_side_job(Gen *g)
{
    GenRelation *main_job = g->main_job;
    bool applied = read_from_target(g) && gen_lifecycle_job(g);
    g->main_job = main_job;
    return applied;
}

static bool emit_sink_input(Gen *g)
{
    GenRelation *r = gen_pick_relation(g, gen_get_relations(g, K_TABLES | K(MVIEW)));
    if (r)
        g->target.relation->deps = r->self;
    return r && gen_relation_name(g, r);
}

static const Rule DEPENDENT[] = {
    RULE_FOR(K_TABLES | K_MVIEWS, "build.index", 12, F_NONE, "@", gen_index),
    RULE_FOR(K_READABLE, "build.job", 8, F_LIFECYCLE, "@", emit_side_job),
    RULE_FOR(K_READABLE, "build.view", 5, F_NONE, "@@", read_from_target, gen_view),
    RULE_FOR(K_READABLE, "build.sink_from", 4, F_SINKS, "@@", read_from_target, gen_sink_from),
    RULE_FOR(K_TABLES, "build.sink_into", 4, F_SINKS, "@@", sink_into_target, gen_sink_into),
    RULE_FOR(K_TABLES | K_MVIEWS, "build.subscription", 8, F_NONE,
             "CREATE SUBSCRIPTION @ FROM $t WITH (retention = '1D')", declare_subscription, copy_target_columns),
    RULE_FOR(K_STORED, "build.table_as", 2, F_LIFECYCLE, "CREATE TABLE @ AS SELECT $t.k FROM $t", declare_table,
             copy_key_column),
    RULE_FOR(K(SINK), "build.replace_sink", 8, F_NONE,
             "REPLACE SINK $t FROM @ WITH (connector = 'blackhole'{|, backfill_order = AUTO})", emit_sink_input),
};
SYMBOL_FOR((Kinds)1 << g->stated_kind, dependent, DEPENDENT);

/* ---- DROP ---- */

/* A case of standalone statements keeps its first table, so that it always has a relation to read. */
static bool remove_relations(Gen *g, RelationSet dropped)
{
    dropped |= gen_get_dependents(g, dropped);
    if (!g->result.is_lifecycle && dropped & 1)
        return false;
    if (gen_is_kind_correct(g))
        g->existing &= ~dropped;
    return true;
}

EMITTER(remove_cascade, remove_relations(g, g->target.relation->self));

/* Indexes are dropped with their table. With any other dependent, the server rejects the statement. */
static bool remove_restrict(Gen *g)
{
    return gen_get_dependents(g, g->target.relation->self) & ~g->by_kind[KIND_INDEX] || remove_cascade(g);
}

static bool emit_dropped_schema(Gen *g)
{
    unsigned schema = g->target.relation->schema;
    RelationSet inside = 0;
    for (unsigned i = 0; i < g->relation_count; i++)
        if (g->relations[i]->schema == schema)
            inside |= g->relations[i]->self;
    if (!schema || !gen_is_kind_correct(g) || !remove_relations(g, inside))
        return false;
    gen_append(g, g->schemas[schema]);
    g->schemas[schema] = nullptr;
    return true;
}

static const Rule DROP[] = {
    RULE("drop.restrict", 10, F_NONE, "DROP $k {||IF EXISTS }$t", remove_restrict),
    RULE("drop.cascade", 8, F_NONE, "DROP $k $t CASCADE", remove_cascade),
    RULE("drop.schema", 2, F_SCHEMAS | F_TOP_LEVEL, "DROP SCHEMA @ CASCADE", emit_dropped_schema),
    RULE("drop.missing", 1, F_MAY_FAIL, "DROP $k {IF EXISTS |}nope"),
};
SYMBOL(drop, DROP);

/* ---- Queries and other statements ---- */

constexpr Kinds K_WAITABLE = K_STORED | K(SINK);

static bool emit_rejected_job(Gen *g)
{
    g->stmt.expects_error = true;
    return emit_side_job(g);
}

static const Rule INSPECT[] = {
    RULE_FOR(K_STORED, "inspect.select", 6, F_NONE, "SELECT {count(*)|*} FROM $t"),
    RULE_FOR(K_STORED, "inspect.lookup", 3, F_NONE, "SELECT * FROM $t WHERE $t.k {=|>} 1"),
    RULE_FOR(K_STORED, "inspect.self_join", 2, F_NONE, "SELECT count(*) FROM $t AS p JOIN $t AS q ON p.$t.k = q.$t.v"),
    RULE_FOR(K_STORED, "inspect.time_travel", 2, F_DIALECT,
             "SELECT count(*) FROM $t FOR SYSTEM_TIME AS OF now() - '1' SECOND"),
    RULE_FOR(K_STORED, "inspect.visibility", 2, F_SETTINGS,
             "SET visibility_mode = {all|checkpoint}; SELECT count(*) FROM $t; SET visibility_mode TO DEFAULT"),
    RULE_FOR(
        K_STORED, "inspect.latest_committed", 2, F_SETTINGS,
        "SET batch_read_latest_committed = true; SELECT count(*) FROM $t; SET batch_read_latest_committed TO DEFAULT"),
    RULE_FOR(K_STORED, "inspect.vnode", 2, F_DIALECT, "SELECT count(_rw_vnode) FROM $t"),
    RULE_FOR(K_STORED, "inspect.query_mode", 2, F_SETTINGS,
             "SET query_mode = {distributed|local}; SELECT count(*) FROM $t; SET query_mode TO DEFAULT"),
    RULE_FOR(K_STORED, "inspect.transaction", 2, F_TOP_LEVEL,
             "{BEGIN|START TRANSACTION} READ ONLY; SELECT count(*) FROM $t; {COMMIT|ROLLBACK|ABORT}"),
    RULE_FOR(K_STORED, "inspect.job_in_transaction", 1, F_TOP_LEVEL | F_MAY_FAIL, "BEGIN READ ONLY; @ROLLBACK",
             emit_rejected_job),
    RULE_FOR(K_STORED, "inspect.cursor", 2, F_TOP_LEVEL,
             "BEGIN READ ONLY; DECLARE cur CURSOR FOR SELECT * FROM $t; FETCH 2 FROM cur; CLOSE cur; COMMIT"),
    RULE_FOR(K(SUBSCRIPTION), "inspect.subscription_cursor", 30, F_NONE,
             "DECLARE cur SUBSCRIPTION CURSOR FOR $t{| FULL| SINCE now()| SINCE begin()}; FETCH 5 FROM cur; CLOSE cur"),
    RULE_FOR(K_STORED, "inspect.prepare", 1, F_NONE, "PREPARE p AS SELECT * FROM $t; EXECUTE p; DEALLOCATE p"),
    RULE_FOR(K_STORED, "inspect.copy", 1, F_NONE, "COPY (SELECT * FROM $t) TO STDOUT"),
    RULE_FOR(K_READABLE, "inspect.explain", 2, F_NONE,
             "EXPLAIN {|(VERBOSE) |(DISTSQL) }{|CREATE MATERIALIZED VIEW nope AS }SELECT $t.k FROM $t"),
    RULE_FOR(K_WAITABLE, "inspect.explain_analyze", 4, F_NONE, "EXPLAIN ANALYZE (DURATION_SECS 1) $k $t"),
    RULE_FOR(K_LOCAL & ~K(SUBSCRIPTION), "inspect.describe", 2, F_NONE, "{DESCRIBE|SHOW COLUMNS FROM} $t"),
    RULE_FOR(K_JOBS, "inspect.describe_fragments", 4, F_NONE, "DESCRIBE FRAGMENTS $t"),
    RULE("inspect.show_create", 3, F_NONE, "SHOW CREATE $k $t"),
    RULE_FOR(K_TABLES | K_MVIEWS, "inspect.show_indexes", 1, F_NONE, "SHOW INDEXES FROM $t"),
    RULE("inspect.show", 2, F_NONE, "SHOW {JOBS|MATERIALIZED VIEWS|INTERNAL TABLES|SINKS|SUBSCRIPTIONS|TABLES}"),
    RULE("inspect.catalog", 5, F_NONE,
         "SELECT * FROM "
         "rw_catalog.{rw_ddl_progress|rw_fragment_backfill_progress|rw_backfill_info|rw_streaming_jobs|rw_streaming_"
         "parallelism|"
         "rw_fragment_parallelism|rw_table_fragments|rw_actors|rw_rate_limit|rw_depend|rw_relation_info|rw_table_"
         "stats}"),
    RULE_FOR(K_TABLES | K_MVIEWS, "inspect.comment", 2, F_NONE,
             "COMMENT ON {TABLE|MATERIALIZED VIEW} $t IS {'note'|NULL}"),
    RULE_FOR(K_TABLES | K_MVIEWS, "inspect.comment_column", 1, F_NONE, "COMMENT ON COLUMN $t\\.$t.c IS 'note'"),
    RULE_FOR(K_LOCAL & ~K(INDEX), "inspect.grant", 2, F_NONE,
             "GRANT {SELECT|ALL} ON $k $t TO postgres; REVOKE ALL ON $k $t FROM postgres"),
    RULE_FOR(K_WAITABLE, "inspect.wait", 3, F_MAY_WAIT, "WAIT $k $t"),
    RULE_FOR(K_STORED, "inspect.maintain", 4, F_MAY_FAIL,
             "{REFRESH TABLE|TRUNCATE TABLE|ANALYZE|VACUUM|VACUUM FULL|REFRESH MATERIALIZED VIEW} $t"),
    RULE_FOR(K_LOCAL & ~K_TABLES, "inspect.write", 2, F_MAY_FAIL, "@", gen_write),
};
SYMBOL_FOR((Kinds)1 << g->stated_kind, inspect, INSPECT);

/* Emits a statement for one relation kind on a relation of another kind. */
static bool emit_wrong_kind(Gen *g)
{
    GenKind saved_kind = g->stated_kind;
    g->stated_kind = gen_pick_bit(g, K_LOCAL);
    g->stmt.expects_error = true;
    bool applied = gen_without_features(g, F_BAD_QUERIES, gen_statement);
    g->stated_kind = saved_kind;
    return applied;
}

static const Rule STATEMENT[] = {
    RULE("act.alter", 38, F_NONE, "@;", gen_alter),
    RULE("act.build_on", 26, F_MAY_WAIT, "@;", gen_dependent),
    RULE("act.inspect", 22, F_LIFECYCLE, "@;", gen_inspect),
    RULE("act.drop", 6, F_NONE, "@;", gen_drop),
    RULE("act.drop_between_probes", 16, F_STANDALONE, "@;", gen_drop),
    RULE("act.wrong_kind", 4, F_BAD_QUERIES, "@", emit_wrong_kind),
};
SYMBOL(statement, STATEMENT);
