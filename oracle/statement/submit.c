/* Turns a stream plan into a catalog job: backfill order, fragmentation and the meta service call. */
#include "oracle/backfill_order/order.h"
#include "oracle/statement/job.h"

#include <xxhash.h>

static void record_plan_summary(AnalysisContext *ctx, const Job *job)
{
    StatementInfo *info = &ctx->prediction->statement;
    uint64_t *hashes = arena_array(ctx->arena, uint64_t, job->walk.id_limit);
    vec_each (item, &job->walk.postorder) {
        const StreamNode *node = *item;
        uint64_t hash = node->kind + 1;
        vec_each (input, &node->inputs)
            hash = XXH3_64bits_withSeed(&hashes[(*input)->id], sizeof hash, hash);
        info->plan_hash = hashes[node->id] = hash;
        bitset_add(&info->operators, node->kind);
    }
    info->is_deterministic = job->query && job->query->is_deterministic && !job->emit_on_window_close;
}

/* An index whose existence or completion is unknown may be scanned instead of its table. */
static void check_uncertain_indexes(AnalysisContext *ctx, const Job *job)
{
    vec_each (node, &job->walk.preorder) {
        const Relation *r = (*node)->kind == STREAM_TABLE_SCAN ? (*node)->relation : nullptr;
        const Relation *index = r ? (r->primary_table ? r->primary_table : r)->possible_index : nullptr;
        if (!index || index->dropped || !ctx->settings->index_selection)
            continue;
        const char *reason = ctx_printf(ctx, "the plan may use the index %s, whose state is unknown", index->name);
        if (!ctx->behavior_flags->table_covers_index && job->options.strategy.edges.len)
            raise_unsupported(ctx, "%s", reason);
        if (job->options.strategy.kind == STRATEGY_AUTO)
            mark_unpredicted(ctx, UNPREDICTED_ORDER | UNPREDICTED_NOTICES, reason);
        else if (job->options.strategy.edges.len)
            mark_unpredicted(ctx, UNPREDICTED_ORDER, reason);
    }
}

static OrderGraph plan_backfill_order(AnalysisContext *ctx, const Job *job)
{
    const Strategy *strategy = &job->options.strategy;
    OrderGraph order = {.ctx = ctx};
    check_uncertain_indexes(ctx, job);
    if (strategy->kind == STRATEGY_AUTO)
        order = plan_auto_strategy(ctx, &job->walk);
    else if (strategy->kind == STRATEGY_FIXED && !ctx->assume_success)
        order = plan_fixed_strategy(ctx, strategy, &job->walk, job->query);
    ctx->prediction->order = graph_get_sorted_edges(&order);
    ctx->prediction->has_order = true;
    return order;
}

[[noreturn]] static void explain_job(AnalysisContext *ctx, const Job *job)
{
    const ExplainOptions *e = ctx->explain;
    if (strcmp(e->type, "distsql") == 0 && job->plan.root) {
        detect_fragmenter_bugs(ctx, job);
        check_stream_expressions(ctx, &job->plan);
    }
    if (strcmp(e->type, "physical") == 0 && strcmp(e->format, "dot") == 0 && e->backfill) {
        OrderGraph order = plan_backfill_order(ctx, job);
        clear_known_bugs(ctx);
        ctx->prediction->diagnostic = (Diagnostic){};
        if (diagnose_if(ctx, !ctx->behavior_flags->order_views && graph_has_source_edge(&order),
                        job->options.strategy.location,
                        "EXPLAIN cannot print an edge at a source, though the order is valid.",
                        "Run the statement without EXPLAIN."))
            raise_not_found(ctx, "table id", "{id}");
    }
    finish_as_noop(ctx);
}

static void build_fragments(AnalysisContext *ctx, Job *job)
{
    Prediction *p = ctx->prediction;
    check_stream_expressions(ctx, &job->plan);
    job->fragments = split_into_fragments(ctx, &job->walk);

    vec_each (fragment, &job->fragments) {
        p->flags |= fragment->mask;
        vec_each (node, &fragment->flagged_nodes) {

            const char *relation = (*node)->relation ? format_relation_name(ctx->arena, (*node)->relation) : nullptr;
            vec_push(ctx->arena, &p->flag_sources,
                     (FlagSource){get_stream_kind_name((*node)->kind), relation, get_fragment_flags(ctx, *node)});
        }
    }
    if (diagnose_if(ctx, p->flags & FLAG(SOURCE_SCAN) && p->flags & FLAG(SNAPSHOT_BACKFILL_STREAM_SCAN),
                    job->name.offset, "One job cannot backfill both from a snapshot and from a shared source.",
                    "SET streaming_use_snapshot_backfill = false before this statement."))
        raise_not_supported(ctx, "Snapshot backfill with shared source backfill is not supported",
                            "`SET streaming_use_shared_source = false` to disable shared source backfill, or `SET "
                            "streaming_use_snapshot_backfill = false` to disable snapshot backfill");
    const StreamNode *cross_db_scan =
        find_node_with_flags(ctx, &job->fragments, FLAG(CROSS_DB_SNAPSHOT_BACKFILL_STREAM_SCAN));
    if (cross_db_scan && p->order.len) {
        diagnose_rule(
            ctx, RULE_ORDER_ACROSS_DATABASES, job->options.strategy.location,
            ctx_printf(ctx,
                       "The query reads %s in another database, and a cross-database job cannot have a backfill order.",
                       format_relation_name(ctx->arena, cross_db_scan->relation)),
            "Remove backfill_order.");
        raise_not_supported(ctx, "Backfill order control with cross-db snapshot backfill is not supported",
                            "Please remove backfill order specification from your query");
    }
}

static void call_meta_service(AnalysisContext *ctx, Job *job)
{
    require_read_write(ctx);
    if (!ctx->assume_success)
        meta_check_job(ctx, job);
    if (job->resource_group && !ctx->assume_success
        && (get_license_state(ctx) != LICENSE_VALID || strcmp(job->resource_group, "default") != 0))
        raise_unsupported(ctx, "the outcome depends on a license for resource groups and on the workers in the group");

    ctx->prediction->statement.creates_job = true;
}

bool *get_scanned_columns(AnalysisContext *ctx, const StreamNode *scan)
{
    bool *scanned = arena_array(ctx->arena, bool, scan->relation->layout.columns.len);
    Ints columns = ints_concat(ctx->arena, scan->logical->out, exprs_get_columns(ctx, scan->logical->cond));
    vec_each (column, &columns)
        scanned[*column] = true;
    return scanned;
}

void diagnose_ignored_order(AnalysisContext *ctx, const Options *options)
{
    if (options->strategy.kind != STRATEGY_NONE)
        set_diagnostic(ctx, options->strategy.location, "This statement parses a backfill order and then ignores it.",
                       ctx->behavior_flags->sink_order ? "Only materialized views and sinks support backfill_order."
                                                       : "Only materialized views support backfill_order.");
}

void submit_job(AnalysisContext *ctx, Job *job, bool supports_order)
{
    job->walk = walk_stream_plan(ctx->arena, &job->plan);
    record_plan_summary(ctx, job);
    detect_planning_bugs(ctx, job);
    if (ctx->explain)
        explain_job(ctx, job);
    if (supports_order)
        (void)plan_backfill_order(ctx, job);
    else
        diagnose_ignored_order(ctx, &job->options);
    detect_fragmenter_bugs(ctx, job);
    build_fragments(ctx, job);
    call_meta_service(ctx, job);
    detect_job_start_bugs(ctx, job);
}

void submit_fixed_job(AnalysisContext *ctx, Job *job, uint32_t flags)
{
    if (ctx->explain)
        explain_job(ctx, job);
    call_meta_service(ctx, job);
    diagnose_ignored_order(ctx, &job->options);
    ctx->prediction->flags = flags;
}

static bool is_background_job(const AnalysisContext *ctx, const Job *job)
{
    return ctx->session->variables.background_ddl && !ctx->assume_success && job->plan.root
           && !find_node_of_kind(&job->walk, STREAM_VALUES);
}

/* Records the scanned columns, which cannot be dropped while the job (the table's last dependent) exists. */
static void record_scanned_columns(AnalysisContext *ctx, const StreamNode *scan)
{
    Relation *table = scan->relation;
    const bool *scanned = get_scanned_columns(ctx, scan);
    for (size_t i = 0; i < table->layout.columns.len; i++)
        if (scanned[i])
            vec_push(&ctx->session->oracle->arena, &vec_last(&table->dependents).columns,
                     table->layout.columns.items[i].name);
}

Relation *add_job(AnalysisContext *ctx, const Job *job)
{
    detect_data_dependent_bugs(ctx, job);
    Oracle *o = begin_mutation(ctx);
    Relation *r = relation_add(o, job->kind, job->schema, vec_last(&job->name.parts));
    add_object_dependencies(ctx, r);
    if (job->query)
        vec_each (upstream, &job->query->dependencies) {
            relation_add_dependency(o, r, *upstream, true);
            if (job->refresh_seconds && !(*upstream)->is_refresh_upstream)
                vec_push(&o->arena, &o->refresh_upstreams, *upstream);
            (*upstream)->is_refresh_upstream |= job->refresh_seconds != 0;
        }
    vec_each (node, &job->walk.preorder) {
        Relation *upstream = (*node)->relation;
        if (!upstream)
            continue;
        relation_add_dependency(o, r, upstream, true);
        vec_last(&upstream->dependents).in_plan = true;
        if (upstream->kind == OBJECT_TABLE && (*node)->kind == STREAM_TABLE_SCAN)
            record_scanned_columns(ctx, *node);
        r->has_connector |= upstream->has_connector;
        r->has_snapshot_backfill |=
            (*node)->kind == STREAM_TABLE_SCAN && get_fragment_flags(ctx, *node) & FLAG(SNAPSHOT_BACKFILL_STREAM_SCAN);
        r->has_backfill |= is_orderable_scan(*node);
        if (upstream->possible_index)
            relation_add_dependency(o, r, upstream->possible_index, false);
    }
    r->max_parallelism = ctx->session->variables.max_parallelism;
    r->refresh_seconds = job->refresh_seconds;
    r->creating = is_background_job(ctx, job);
    if (r->creating)
        vec_push(&o->arena, &o->background_jobs, r);
    return r;
}
