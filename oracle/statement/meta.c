/* The meta service's checks of a new job. */
#include "oracle/statement/job.h"

static const char *get_rpc_method(const Job *job)
{
    return job->kind == OBJECT_SINK    ? "CreateSink"
           : job->kind == OBJECT_INDEX ? "CreateIndex"
                                       : "CreateMaterializedView";
}

/* Returns the name of `r`, plus the view through which the query reads it. Sets `*offset` to the reference. */
static const char *describe_reference(AnalysisContext *ctx, const Job *job, Relation *r, uint32_t *offset)
{
    *offset = job->name.offset;
    const char *path = format_relation_name(ctx->arena, r);
    if (!job->query)
        return path;
    const RelationReference *found = nullptr;
    const Dependents *readers = get_live_dependents(r);
    uint64_t mark = ++ctx->session->oracle->last_id;
    vec_each (reader, readers)
        reader->relation->mark = mark;
    vec_each (use, &job->query->references) {
        const Relation *used = use->relation;
        if (used == r || (!found && used && used->kind == OBJECT_VIEW && used->mark == mark))
            found = use;
    }
    if (!found)
        return path;
    *offset = ctx->lexed.tokens.items[found->name.first].start;
    return found->relation == r
               ? path
               : ctx_printf(ctx, "%s (behind the view %s)", path, format_relation_name(ctx->arena, found->relation));
}

void reject_temporary_sources(AnalysisContext *ctx, const Job *job, const char *method)
{
    vec_each (read, &job->query->dependencies) {
        if (!(*read)->temporary)
            continue;
        uint32_t offset;
        const char *reference = describe_reference(ctx, job, *read, &offset);
        set_diagnostic(ctx, offset,
                       ctx_printf(ctx, "%s is a temporary source, which only queries can read.", reference),
                       "Create the source without TEMPORARY.");
        mark_unpredicted(ctx, UNPREDICTED_MESSAGE, "the last cause's text depends on the meta store's database");
        raise_meta_error(ctx, method, "Foreign Key Constraint Violated: FOREIGN KEY constraint failed");
    }
}

/* A CreateIndex request lists no dependencies, so it always passes. */
static void check_dependencies(AnalysisContext *ctx, const Job *job)
{
    if (!job->query)
        return;
    vec_each (read, &job->query->dependencies) {
        if (!(*read)->refresh_seconds)
            continue;
        uint32_t offset;
        const char *reference = describe_reference(ctx, job, *read, &offset);
        diagnose_rule(ctx, RULE_META_READS_REFRESH_VIEW, offset,
                      ctx_printf(ctx, "%s is a batch refresh view, and no streaming job can read one.", reference),
                      "Read that view's upstream relations, or use a non-materialized view.");
        raise_meta_denied(ctx, "creating streaming jobs on batch refresh materialized views is not supported");
    }
    if (job->target) {
        Oracle *o = ctx->session->oracle;
        Relation *target = job->target;
        (void)collect_downstream(o, ctx->arena, &(Relations){.items = &target, .len = 1}, TRAVERSE_DATA_FLOW);
        vec_each (read, &job->query->dependencies)
            if (diagnose_if(ctx, (*read)->mark == o->last_id, job->name.offset,
                            ctx_printf(ctx, "The sink reads %s, which gets its rows from the sink's own target.",
                                       format_relation_name(ctx->arena, *read)),
                            "Write into another table."))
                raise_meta_error(ctx, get_rpc_method(job), "Creating such a sink will result in circular dependency.");
    }
    reject_temporary_sources(ctx, job, get_rpc_method(job));
}

static void check_parallelism(AnalysisContext *ctx, const Job *job)
{
    const SessionVariables *v = &ctx->session->variables;
    const int parallelism_by_kind[] = {[OBJECT_TABLE] = v->table_parallelism,
                                       [OBJECT_MVIEW] = v->mview_parallelism,
                                       [OBJECT_INDEX] = v->index_parallelism,
                                       [OBJECT_SOURCE] = v->source_parallelism,
                                       [OBJECT_SINK] = v->sink_parallelism};
    int parallelism =
        parallelism_by_kind[job->kind] == DEFAULT_PARALLELISM ? v->parallelism : parallelism_by_kind[job->kind];
    bool backfills = false;
    vec_each (node, &job->walk.preorder)
        backfills |= is_orderable_scan(*node) && (*node)->backfill != BACKFILL_NONE;
    bool too_many = parallelism > v->max_parallelism;
    if (diagnose_if(ctx, too_many || (backfills && v->backfill_parallelism > v->max_parallelism), job->name.offset,
                    "The session's parallelism exceeds streaming_max_parallelism.",
                    "Lower the parallelism, or raise streaming_max_parallelism."))
        raise_meta_invalid(ctx, "specified %sparallelism %d should not exceed max parallelism %d",
                           too_many ? "" : "backfill ", too_many ? parallelism : v->backfill_parallelism,
                           v->max_parallelism);
}

static bool has_subscription(AnalysisContext *ctx, Relation *r)
{
    const Dependents *dependents = get_live_dependents(r);
    vec_each (dependent, dependents) {
        if (dependent->relation->kind == OBJECT_SUBSCRIPTION) {
            require_known_layout(ctx, dependent->relation);
            return true;
        }
    }
    return false;
}

static void check_scans(AnalysisContext *ctx, const Job *job)
{
    bool snapshot = false, other = false;
    vec_each (node, &job->walk.preorder) {
        if ((*node)->kind == STREAM_TABLE_SCAN && !relation_is_in_other_database(ctx, (*node)->relation))
            *((*node)->backfill == BACKFILL_SNAPSHOT ? &snapshot : &other) = true;
    }
    if (snapshot && other) {
        set_diagnostic(ctx, job->name.offset, "Some of the job's scans would use snapshot backfill and some cannot.",
                       "SET streaming_use_snapshot_backfill = false before this statement.");
        ctx->prediction->statement.rejected_by_meta = true;
        raise_diagnosed_error(ctx);
    }
    vec_each (node, &job->walk.preorder) {
        Relation *r = (*node)->relation;
        if ((*node)->kind != STREAM_TABLE_SCAN || !relation_is_in_other_database(ctx, r)
            || ctx->behavior_flags->cross_db_auto_subscription || has_subscription(ctx, r))
            continue;
        uint32_t offset;
        const char *reference = describe_reference(ctx, job, r, &offset);
        set_diagnostic(ctx, offset, ctx_printf(ctx, "%s is in another database and has no subscription.", reference),
                       "In its database, CREATE SUBSCRIPTION ... FROM it WITH (retention = '1 day').");
        raise_meta_denied(ctx, "Some upstream tables are not subscribed");
    }
}

void check_refresh_masks(AnalysisContext *ctx, const Job *job)
{
    const StreamNode *source = find_node_with_flags(ctx, &job->fragments, FLAG(SOURCE) | FLAG(SOURCE_SCAN));
    bool has_snapshot = find_node_with_flags(ctx, &job->fragments, FLAG(SNAPSHOT_BACKFILL_STREAM_SCAN));
    if (source) {
        uint32_t offset;
        const char *reference = describe_reference(ctx, job, source->relation, &offset);
        set_diagnostic(ctx, offset,
                       ctx_printf(ctx,
                                  "The query reads the source %s. A batch refresh view can only read "
                                  "tables, materialized views and indexes.",
                                  reference),
                       "Put the source's rows in a table or a materialized view, and read that.");
    } else if (!has_snapshot) {
        set_diagnostic(ctx, job->name.offset,
                       "The plan scans no table, materialized view or index of this database, so there is "
                       "nothing to refresh from.",
                       "Remove refresh.interval.sec, or read such a relation.");
    }
    if (!has_snapshot) {
        record_rule_hit(ctx, RULE_META_NO_SNAPSHOT_SCAN);
        raise_meta_error(ctx, get_rpc_method(job),
                         "batch refresh materialized view must have snapshot backfill upstream");
    }
    if (source) {
        record_rule_hit(ctx, RULE_META_SOURCE_MASK);
        raise_meta_error(ctx, get_rpc_method(job),
                         "batch refresh materialized views must not depend on sources directly; fragment "
                         "{id} has source/source-backfill nodes");
    }
    record_rule_hit(ctx, RULE_REFRESH_ACCEPTED);
}

void meta_check_job(AnalysisContext *ctx, const Job *job)
{
    if (job->serverless)
        reject_serverless_backfill(ctx, job);
    check_dependencies(ctx, job);
    check_parallelism(ctx, job);
    check_scans(ctx, job);
    if (job->refresh_seconds)
        check_refresh_masks(ctx, job);
}
