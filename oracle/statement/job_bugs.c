/* Known bugs that are detectable from a job's final stream plan. */
#include "oracle/ir/nulls.h"
#include "oracle/statement/job.h"

static bool has_partial_key_lookup(AnalysisContext *ctx, const StreamNode *node)
{
    if (node->kind != STREAM_TEMPORAL_JOIN || !ctx->behavior_flags->replicated_lookups)
        return false;
    const StreamNode *lookup = node->inputs.items[1]->inputs.items[0];
    const bool *scanned = get_scanned_columns(ctx, lookup);
    vec_each (key, &lookup->relation->layout.key)
        if (!scanned[key->column])
            return true;
    return false;
}

/* A functionally dependent GROUP BY column is computed by internal_last_seen_value, which ignores NULL. */
static bool has_stale_group_key(AnalysisContext *ctx, const StreamNode *node)
{
    if ((node->kind != STREAM_HASH_AGG && node->kind != STREAM_SIMPLE_AGG)
        || node->inputs.items[0]->changes == CHANGES_APPEND_ONLY)
        return false;
    vec_each (call, &node->logical->exprs)
        if (strcmp((*call)->text, "internal_last_seen_value") == 0
            && !is_never_null(ctx, get_input(node->logical), expr_get_part(*call, PART_ARGS).items[0]->index))
            return true;
    return false;
}

static bool has_nullable_sort_column(AnalysisContext *ctx, const StreamNode *node)
{
    for (int i = 0; node->kind == STREAM_EOWC_SORT && i < get_width(node->logical); i++)
        if (node->watermarks.items[i])
            return ints_has(get_nullable_columns(ctx, node->logical), i);
    return false;
}

static bool has_nullable_percentile_arg(AnalysisContext *ctx, const StreamNode *node)
{
    if (node->kind != STREAM_APPROX_PERCENTILE)
        return false;
    Ints nullable = get_nullable_columns(ctx, get_input(node->logical));
    vec_each (call, &node->logical->exprs)
        if (strcmp((*call)->text, "approx_percentile") == 0
            && ints_is_subset(exprs_get_columns(ctx, expr_get_part(*call, PART_ARGS)), nullable))
            return true;
    return false;
}

/* A delta join replaces a hash join after its consumers were planned for the hash join's distribution. */
static bool has_delta_join_input(const StreamNode *node)
{
    vec_each (input, &node->inputs) {
        const StreamNode *child = *input;
        while (child->kind == STREAM_PROJECT || child->kind == STREAM_PROJECT_SET || child->kind == STREAM_FILTER
               || child->kind == STREAM_SHARE || child->kind == STREAM_HOP_WINDOW)
            child = child->inputs.items[0];
        if (child->kind == STREAM_DELTA_JOIN)
            return true;
    }
    return false;
}

static bool is_stateful(StreamKind kind)
{
    return kind == STREAM_HASH_AGG || kind == STREAM_OVER_WINDOW || kind == STREAM_GROUP_TOP_N || kind == STREAM_DEDUP
           || kind == STREAM_DYNAMIC_FILTER || kind == STREAM_EOWC_SORT;
}

/* An unaligned join's log store is a table, which requires a distribution. */
static bool has_undistributed_log_store(const AnalysisContext *ctx, const StreamNode *node)
{
    return ctx->session->variables.unaligned_joins
           && (node->kind == STREAM_DELTA_JOIN
               || (node->kind == STREAM_HASH_JOIN && node->distribution.kind == DIST_SOME_SHARD));
}

/* A nested share is rebuilt for each consumer with the same id, which must be unique within a fragment. */
static bool has_duplicate_nested_share(const StreamNode *node, const StreamNode *fragment, const StreamNode **consumers)
{
    vec_each (input, &node->inputs) {
        const StreamNode *child = *input;
        if (child->kind == STREAM_SHARE && child->inputs.items[0]->kind == STREAM_SHARE) {
            if (consumers[child->id] == fragment)
                return true;
            consumers[child->id] = fragment;
        }
        if (child->kind != STREAM_SHARE && child->kind != STREAM_EXCHANGE
            && has_duplicate_nested_share(child, fragment, consumers))
            return true;
    }
    return false;
}

void detect_planning_bugs(AnalysisContext *ctx, const Job *job)
{
    vec_each (node, &job->walk.preorder)
        if (((*node)->kind == STREAM_HASH_JOIN || (*node)->kind == STREAM_ASOF_JOIN) && has_delta_join_input(*node))
            raise_frontend_panic(ctx, KNOWN_BUG_ABOVE_DELTA_JOIN, ctx->prediction->statement.query_start, nullptr);
}

void detect_fragmenter_bugs(AnalysisContext *ctx, const Job *job)
{
    static const char PANIC_MESSAGE[] = "cannot obtain distribution columns for SomeShard";
    uint32_t location = ctx->prediction->statement.query_start;
    vec_each (node, &job->walk.preorder) {
        if (is_stateful((*node)->kind) && has_delta_join_input(*node))
            raise_frontend_panic(ctx, KNOWN_BUG_ABOVE_DELTA_JOIN, location, PANIC_MESSAGE);
        if (has_undistributed_log_store(ctx, *node))
            raise_frontend_panic(ctx, KNOWN_BUG_UNALIGNED_JOIN, location, PANIC_MESSAGE);
    }
}

void detect_job_start_bugs(AnalysisContext *ctx, const Job *job)
{
    const StreamNode **consumers = arena_array(ctx->arena, const StreamNode *, job->walk.id_limit);
    uint32_t location = ctx->prediction->statement.query_start;
    vec_each (it, &job->walk.preorder) {
        const StreamNode *node = *it;

        if ((node == job->plan.root || node->kind == STREAM_EXCHANGE || node->kind == STREAM_SHARE)
            && has_duplicate_nested_share(node, node, consumers))
            report_known_bug(ctx, KNOWN_BUG_NESTED_SHARES, location);
        if (has_partial_key_lookup(ctx, node))
            report_known_bug(ctx, KNOWN_BUG_TEMPORAL_INDEX, location);
        if (node->kind == STREAM_TEMPORAL_JOIN && node->inputs.items[0]->distribution.kind == DIST_SINGLE
            && node->inputs.items[0]->changes != CHANGES_APPEND_ONLY)
            report_known_bug(ctx, KNOWN_BUG_TEMPORAL_SINGLETON, location);
        if (node->kind == STREAM_CHANGELOG && node->inputs.items[0]->distribution.kind == DIST_SINGLE)
            report_known_bug(ctx, KNOWN_BUG_CHANGELOG_SINGLETON, location);
    }
}

void detect_data_dependent_bugs(AnalysisContext *ctx, const Job *job)
{
    uint32_t location = ctx->prediction->statement.query_start;
    vec_each (node, &job->walk.preorder) {
        if (has_nullable_sort_column(ctx, *node))
            report_known_bug(ctx, KNOWN_BUG_NULL_WATERMARK, location);
        if (has_nullable_percentile_arg(ctx, *node))
            report_known_bug(ctx, KNOWN_BUG_NULL_PERCENTILE, location);
        if (has_stale_group_key(ctx, *node))
            report_known_bug(ctx, KNOWN_BUG_STALE_GROUP_KEY, location);
    }
}
