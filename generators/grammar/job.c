/* The statements under test: materialized views and sinks, with their backfill orders and refresh options. */
#include "generators/engine/state.h"

/* ---- The query ---- */

/* Excludes each relation of one of `kinds`, and each view over such a relation. */
static void exclude_kinds(Gen *g, Kinds kinds)
{
    RelationSet leaves = gen_get_relations(g, kinds);
    for (unsigned i = 0; leaves && i < g->relation_count; i++)
        if (g->relations[i]->scans & leaves)
            g->stmt.excluded |= g->relations[i]->self;
}

/* Most jobs exclude the upstreams that would cause a rejection or that add little coverage. */
static bool prepare_query(Gen *g, unsigned max_budget)
{
    bool rare = gen_flip_coin(g, 15), may_fail = gen_is_enabled(g, F_MAY_FAIL);
    exclude_kinds(g, (rare && may_fail ? 0 : K(REFRESH_VIEW)) | (rare || g->result.is_lifecycle ? 0 : K(CROSS_DB_TABLE))
                         | (rare ? 0 : K(INDEX)));
    g->budget = g->stmt.needs_two_scans + gen_pick_index(g, max_budget + 1);
    return gen_get_relations(g, K_READABLE) & ~g->stmt.excluded || g->stmt.first_input;
}

bool gen_stored_query(Gen *g)
{
    g->stmt.disabled |= F_MAY_FAIL;
    return prepare_query(g, 2) && gen_with_scope(g, nullptr, F_NONE, gen_query, &g->stmt.created->columns);
}

EMITTER(emit_plain_query, gen_with_scope(g, nullptr, F_OUTERMOST, gen_query, &g->stmt.created->columns));

static bool set_partial_columns(Gen *g)
{
    g->stmt.created->partial_columns = true;
    g->stmt.created->columns = ONE_INT;
    return true;
}

static bool emit_eowc_query(Gen *g)
{
    RelationSet watermarked = 0;
    for (unsigned i = 0; i < g->relation_count; i++)
        if (vec_last(&g->relations[i]->columns).traits & COLUMN_WATERMARK)
            watermarked |= g->relations[i]->self;
    if (!g->stmt.first_input)
        g->stmt.first_input = gen_pick_relation(g, watermarked & g->existing & ~g->stmt.excluded);
    return (watermarked || gen_flip_coin(g, 10)) && gen_with_operands(g, gen_eowc_query) && set_partial_columns(g);
}

static bool emit_bad_query(Gen *g)
{
    g->stmt.expects_error = true;
    return gen_with_operands(g, gen_bad_query) && set_partial_columns(g);
}

EMITTER(emit_sample_cte, gen_with_operands(g, gen_sample_cte) && set_partial_columns(g));

EMITTER(emit_inner_query, gen_with_scope(g, nullptr, F_NONE, gen_query, nullptr));

/* A materialized view overwrites a duplicate row with the same key, so only a count reveals the duplicate. */
static bool emit_count_query(Gen *g)
{
    g->stmt.created->columns = ONE_INT;
    return EMIT(g, "SELECT CAST(count(*) AS INT) AS c1 FROM (@) AS counted", emit_inner_query);
}

static const Rule JOB_QUERY[] = {
    RULE("job.query", 84, F_NONE, "@", emit_plain_query),
    RULE("job.counted", 36, F_LIFECYCLE, "@", emit_count_query),
    RULE("job.typed", 40, F_LIFECYCLE | F_EXPRESSIONS | F_CONSTANTS, "@", gen_typed_stored_query),
    RULE("job.emit_on_close", 8, F_WATERMARKS, "@ EMIT ON WINDOW CLOSE", emit_eowc_query),
    RULE("job.bad_query", 6, F_BAD_QUERIES, "@", emit_bad_query),
    RULE("job.rare_query", 7, F_DIALECT | F_ALL_TYPES | F_MAY_FAIL, "@ @", emit_sample_cte, gen_rare_query),
    RULE("job.misbound_query", 3, F_DIALECT | F_BAD_QUERIES | F_STANDALONE, "@ @", emit_sample_cte,
         gen_bind_error_query, gen_expect_error),
    RULE("job.fringe_query", 1, F_DIALECT | F_BAD_QUERIES | F_BOUNDARIES | F_STANDALONE, "@ @", emit_sample_cte,
         gen_unmodeled_query, gen_expect_error),
};
SYMBOL(job_query, JOB_QUERY);

bool gen_statement_query(Gen *g)
{
    return prepare_query(g, g->result.is_lifecycle ? 3 : 4) && gen_job_query(g);
}

static bool emit_order_query(Gen *g)
{
    g->stmt.needs_two_scans = true;
    return gen_statement_query(g);
}

static bool read_view_first(Gen *g)
{
    return !g->stmt.first_input && (g->stmt.first_input = gen_pick_relation(g, gen_get_relations(g, K(VIEW))));
}

EMITTER(emit_view_order_query, read_view_first(g) && emit_order_query(g));

/* Most refresh views read only relations that support snapshot backfill. */
static bool restrict_for_refresh(Gen *g)
{
    if (!(gen_flip_coin(g, 35) && gen_is_enabled(g, F_MAY_FAIL))) {
        exclude_kinds(g, K_SOURCES);
        g->stmt.disabled |= F_ARRANGEMENT;
    }
    return true;
}

EMITTER(emit_refresh_query, restrict_for_refresh(g) && gen_statement_query(g));

EMITTER(emit_order_refresh_query, restrict_for_refresh(g) && emit_order_query(g));

/* ---- The name ---- */

EMITTER(emit_new_name, gen_declare_relation(g, g->job_kind));

/* Later emitters still need g->stmt.created, although the relation is never created. */
static bool declare_rejected_job(Gen *g)
{
    g->stmt.created = arena_new(g->arena, GenRelation, .kind = g->job_kind, .name = "nope");
    g->stmt.expects_error = true;
    return true;
}

static bool emit_existing_name(Gen *g)
{
    GenRelation *r = gen_pick_relation(g, gen_get_relations(g, K_LOCAL));
    return r && gen_relation_name(g, r) && declare_rejected_job(g);
}

static const Rule JOB_NAME[] = {
    RULE("job.new_name", 120, F_NONE, "@", emit_new_name),
    RULE("job.if_not_exists", 4, F_NONE, "IF NOT EXISTS @", emit_new_name),
    RULE("job.skipped", 1, F_BAD_OPTIONS, "IF NOT EXISTS @", emit_existing_name),
    RULE("job.taken_name", 2, F_BAD_OPTIONS, "@", emit_existing_name),
    RULE("job.bad_schema", 1, F_BAD_OPTIONS | F_SCHEMAS, "{nowhere|rw_catalog|nodb.public|a.b.c}.nope",
         declare_rejected_job),
};
SYMBOL(job_name, JOB_NAME);

static bool declare_job(Gen *g, GenKind kind)
{
    g->job_kind = kind;
    return gen_job_name(g);
}

EMITTER(declare_mview, declare_job(g, KIND_MVIEW));

EMITTER(declare_refresh_view, declare_job(g, KIND_REFRESH_VIEW));

EMITTER(declare_sink, declare_job(g, KIND_SINK));

EMITTER(declare_table, gen_declare_relation(g, KIND_TABLE));

/* ---- The options ---- */

EMITTER(emit_order_options, EMIT(g, "@@", gen_order, gen_job_option));

static bool emit_both_options(Gen *g)
{
    return gen_flip_coin(g, 50) ? EMIT(g, "@, @@", gen_order, gen_refresh, gen_job_option)
                                : EMIT(g, "@, @@", gen_refresh, gen_order, gen_job_option);
}

EMITTER(emit_optional_order, !gen_is_enabled(g, F_ORDERS) || EMIT(g, ", @", gen_order));

EMITTER(emit_sink_options, EMIT(g, "@@@", gen_sink_option, emit_optional_order, gen_job_option));

static bool emit_column_list(Gen *g)
{
    GenRelation *r = g->stmt.created;
    GenColumns renamed = {};
    bool add_extra = gen_flip_coin(g, 20) && gen_is_enabled(g, F_BAD_QUERIES);
    for (; renamed.len < r->columns.len; renamed.len++)
        renamed.items[renamed.len] =
            (GenColumn){.name = gen_pick_column_name(&renamed, true), .type = r->columns.items[renamed.len].type};
    r->columns = renamed;
    g->stmt.expects_error |= add_extra;
    return !r->partial_columns && gen_append(g, "(") && gen_column_names(g, &renamed)
           && gen_append(g, add_extra ? ", extra" : "") && EMIT(g, ") WITH (@)", emit_order_options);
}

/* ---- Sinks ---- */

static bool emit_sink_input(Gen *g)
{
    GenRelation *r = prepare_query(g, 0) ? gen_pick_upstream(g, K_READABLE) : nullptr;
    if (!r)
        return false;
    gen_record_read(g, r);
    g->stmt.created->columns = r->columns;
    return gen_relation_name(g, r);
}

/* INTO table (two columns) AS query. The query avoids that table and its dependents, which would form a cycle. */
static bool emit_sink_table(Gen *g)
{
    GenRelation *table = g->stmt.sink_table ? g->stmt.sink_table : gen_pick_relation(g, gen_get_relations(g, K_TABLES));
    if (!table || table->columns.len < 2 || table->columns.items[1].type != TY_INT)
        return false;
    if (!(gen_flip_coin(g, 10) && gen_is_enabled(g, F_BAD_QUERIES)))
        g->stmt.excluded |= table->self | gen_get_dependents(g, table->self);
    g->stmt.needs_two_scans = true;
    gen_relation_name(g, table);
    text_printf(&g->sql, " (%s, %s) AS ", table->columns.items[0].name, table->columns.items[1].name);
    bool applied = prepare_query(g, 2) && gen_with_scope(g, &TWO_INTS, F_NONE, gen_query, &g->stmt.created->columns);
    g->stmt.deps |= table->self;
    return applied;
}

/* A sink that forwards updates requires a primary key in its target table. */
static bool emit_keyed_sink_table(Gen *g)
{
    if (!g->stmt.sink_table)
        g->stmt.sink_table = gen_pick_relation(g, gen_get_relations(g, K_TABLES));
    return g->stmt.sink_table && g->stmt.sink_table->columns.items[0].traits & COLUMN_KEY && emit_sink_table(g);
}

static bool emit_first_column(Gen *g)
{
    return *g->stmt.created->columns.items[0].name != '"' && gen_append(g, g->stmt.created->columns.items[0].name);
}

bool gen_sink_into(Gen *g)
{
    return EMIT(g, "CREATE SINK @ INTO @ WITH (type = 'append-only', force_append_only = 'true'@)", declare_sink,
                emit_sink_table, emit_optional_order);
}

bool gen_sink_from(Gen *g)
{
    return EMIT(g, "CREATE SINK @ FROM @ WITH (@)", declare_sink, emit_sink_input, emit_sink_options);
}

EMITTER(emit_table_index, gen_with_target(g, gen_pick_relation(g, gen_get_relations(g, K_TABLES)), gen_index));

static const Rule JOB[] = {
    RULE("job.ordered", 84, F_ORDERS, "CREATE MATERIALIZED VIEW @ WITH (~) AS @", declare_mview, emit_order_options,
         emit_order_query),
    RULE("job.ordered_over_view", 16, F_ORDERS | F_VIEWS | F_MAY_FAIL, "CREATE MATERIALIZED VIEW @ WITH (~) AS @",
         declare_mview, emit_order_options, emit_view_order_query),
    RULE("job.refresh", 32, F_REFRESH, "CREATE MATERIALIZED VIEW @ WITH (@@) AS @", declare_refresh_view, gen_refresh,
         gen_job_option, emit_refresh_query),
    RULE("job.ordered_refresh", 30, F_ORDERS | F_REFRESH, "CREATE MATERIALIZED VIEW @ WITH (~) AS @",
         declare_refresh_view, emit_both_options, emit_order_refresh_query),
    RULE("job.living_refresh", 70, F_REFRESH | F_LIFECYCLE, "CREATE MATERIALIZED VIEW @ WITH (@) AS @",
         declare_refresh_view, gen_refresh, emit_refresh_query),
    RULE("job.plain", 3, F_NONE, "CREATE MATERIALIZED VIEW @ AS @", declare_mview, gen_statement_query),
    RULE("job.column_list", 3, F_ORDERS, "CREATE MATERIALIZED VIEW @ ~ AS @", declare_mview, emit_column_list,
         emit_order_query),
    RULE("job.sink_as", 16, F_SINKS, "CREATE SINK @ AS @ WITH (@)", declare_sink, emit_order_query, emit_sink_options),
    RULE("job.sink_from", 4, F_SINKS, "@", gen_sink_from),
    RULE("job.sink_into", 4, F_SINKS, "@", gen_sink_into),
    RULE("job.upsert_into", 3, F_SINKS | F_ORDERS, "CREATE SINK @ INTO @ WITH (@)", declare_sink, emit_keyed_sink_table,
         gen_order),
    RULE("job.upsert_sink", 2, F_SINKS | F_MAY_FAIL,
         "CREATE SINK @ AS @ WITH (connector = 'blackhole', type = 'upsert', primary_key = '@'@)", declare_sink,
         emit_order_query, emit_first_column, emit_optional_order),
    RULE("job.or_replace", 1, F_BAD_OPTIONS | F_ORDERS | F_STANDALONE,
         "CREATE OR REPLACE MATERIALIZED VIEW @ WITH (~) AS @", declare_mview, gen_order, emit_order_query),
    RULE("job.options_after_query", 1, F_BAD_OPTIONS | F_ORDERS | F_STANDALONE,
         "CREATE MATERIALIZED VIEW @ AS @ WITH (@)", declare_mview, emit_order_query, gen_order),
    RULE("job.index", 1, F_INDEXES | F_STANDALONE, "@", emit_table_index),
    RULE("job.ordered_table", 1, F_ORDERS | F_DIALECT | F_STANDALONE, "CREATE TABLE @ (id INT) WITH (@)", declare_table,
         gen_order),
    RULE("job.reloaded_table", 2, F_REFRESH | F_SOURCES | F_BAD_OPTIONS | F_STANDALONE,
         "CREATE TABLE @ (id INT PRIMARY KEY) WITH (@, @) FORMAT PLAIN ENCODE JSON", declare_table, gen_datagen_options,
         gen_reload_option),
};
SYMBOL(job, JOB);

bool gen_standalone_job(Gen *g)
{
    StepRole saved_role = g->step.role;
    g->step.role = STEP_STANDALONE;
    bool applied = gen_job(g);
    gen_end_statement(g);
    g->step.role = saved_role;
    return applied;
}

/* A lifecycle test is useless if its job is rejected, so most of its jobs disable F_ERROR_PRONE. */
bool gen_lifecycle_job(Gen *g)
{
    if (!gen_flip_coin(g, 8))
        g->stmt.disabled |= F_ERROR_PRONE;
    bool applied = gen_job(g);
    GenRelation *job = g->stmt.created;
    gen_end_statement(g);
    if (applied && job && job->self)
        g->main_job = job;
    return applied;
}
