/* Converts aggregates and window functions to stream operators. */
#include "oracle/base/known_bugs.h"
#include "oracle/ir/functions.h"
#include "oracle/stream/stream_planner.h"

static bool can_use_two_phase(const AnalysisContext *ctx, const Plan *p)
{
    vec_each (call, &p->exprs)
        if (aggregate_has_trait((*call)->text, AGGREGATE_ONE_PHASE) || (*call)->distinct
            || expr_get_part(*call, PART_ORDER).len)
            return false;
    return ctx->settings->two_phase && p->exprs.len;
}

static bool is_first_phase_stateless(const Plan *p, const StreamNode *input)
{
    size_t stateless = count_calls(p, "internal_last_seen_value")
                       + (input->changes == CHANGES_APPEND_ONLY ? count_calls(p, "min") + count_calls(p, "max") : 0);
    vec_each (call, &p->exprs)
        stateless += aggregate_has_trait((*call)->text, AGGREGATE_STATELESS);
    return stateless == p->exprs.len;
}

static StreamNode *make_singleton_node(StreamPlanner *s, StreamKind kind, Plan *p, StreamNode *input)
{
    return node_new(s, kind, p, enforce_dist(s, input, require_single()), nullptr);
}

/* In two-phase aggregation each approx_percentile is a separate operator, and their single-row results are merged. */
static StreamNode *convert_simple_agg(StreamPlanner *s, Plan *p, StreamNode *input)
{
    AnalysisContext *ctx = s->ctx;
    DistributionKind dist_kind = input->distribution.kind;
    bool two_phases = can_use_two_phase(ctx, p)
                      && (dist_kind == DIST_HASH || dist_kind == DIST_UPSTREAM_HASH
                          || (dist_kind == DIST_SOME_SHARD
                              && (is_first_phase_stateless(p, input) || ctx->settings->force_two_phase)));
    if (!two_phases)
        check_shuffle(ctx, input);
    size_t percentiles = two_phases ? count_calls(p, "approx_percentile") : 0;
    if (!percentiles)
        return make_singleton_node(s, STREAM_SIMPLE_AGG, p, input);
    if (p->exprs.len == 1)
        return make_singleton_node(s, STREAM_APPROX_PERCENTILE, p, input);
    record_rule_hit(ctx, RULE_ROW_MERGE);
    /* A stateful first phase bypasses the input's share, so the Now node's state table is counted twice. */
    if (!ctx->explain && p->kind_mask & KIND(NOW) && !is_first_phase_stateless(p, input))
        report_known_bug(ctx, KNOWN_BUG_PERCENTILE_OVER_NOW, ctx->prediction->statement.query_start);
    StreamNode *share = node_new_unary(s, STREAM_SHARE, input->logical, input),
               *first = make_singleton_node(s, STREAM_APPROX_PERCENTILE, p, share);
    return node_new(
        s, STREAM_ROW_MERGE, p, first,
        make_singleton_node(s, percentiles < p->exprs.len ? STREAM_SIMPLE_AGG : STREAM_APPROX_PERCENTILE, p, share));
}

/* With EMIT ON WINDOW CLOSE only the first watermarked group key keeps its watermark, which closes the groups. */
static void apply_eowc_to_agg(StreamPlanner *s, StreamNode *node)
{
    int watermark_group = 0;
    record_rule_hit(s->ctx, RULE_EMIT_ON_CLOSE_AGGREGATE);
    vec_each (group, &node->watermarks) {
        if (*group && watermark_group && *group != watermark_group)
            raise_not_supported(
                s->ctx,
                "Emit-On-Window-Close mode requires that watermark columns in GROUP BY are derived from "
                "the same upstream column.",
                "Please try to remove undesired columns from GROUP BY");
        watermark_group = *group ? *group : watermark_group;
    }
    if (!watermark_group) {
        set_diagnostic(s->ctx, 0, "A group closes when a watermark passes it, and no key of this GROUP BY has one.",
                       "Group by a window over a column with a WATERMARK.");
        raise_not_supported(s->ctx, "Emit-On-Window-Close mode requires a watermark column in GROUP BY.",
                            "Please try to GROUP BY a watermark column");
    }
    close_first_watermark(node);
}

bool is_redundant_distinct(const StreamPlanner *s, const Plan *p)
{
    return s->ctx->behavior_flags->distinct_anti_joins && !s->eowc && p->kind == PLAN_AGGREGATE && !p->exprs.len
           && p->keys.len && p->keys.len == get_input(p)->types.len && get_input(p)->kind == PLAN_JOIN
           && get_input(p)->join == JOIN_ANTI;
}

StreamNode *convert_aggregate(StreamPlanner *s, Plan *p)
{
    AnalysisContext *ctx = s->ctx;
    StreamNode *input = convert_input(s, p);
    if (is_redundant_distinct(s, p))
        return input;
    if (input->changes == CHANGES_APPEND_ONLY && !p->exprs.len && p->keys.len) {
        Plan *dedup = plan_new_unary(ctx, get_input(p), (Plan){.kind = PLAN_DEDUP, .keys = p->keys});
        return node_new_unary(s, STREAM_PROJECT, project_columns(ctx, dedup, p->keys), convert_dedup(s, dedup, input));
    }
    if (count_calls(p, "approx_count_distinct") && input->changes != CHANGES_APPEND_ONLY) {
        diagnose_rule(ctx, RULE_APPROXIMATE_ON_UPDATES, 0,
                      "The sketch of approx_count_distinct does not support retractions.",
                      "Use count(DISTINCT ...), or read an append-only relation.");
        raise_not_implemented(ctx, 0, "Streaming `APPROX_COUNT_DISTINCT` is only supported in append-only stream");
    }
    reject_upsert_input(s, input);
    if (!p->keys.len) {
        StreamNode *node = convert_simple_agg(s, p, input);
        if (s->eowc)
            raise_error(
                ctx, "Invalid input syntax: `EMIT ON WINDOW CLOSE` cannot be used for aggregation without `GROUP BY`");
        return node;
    }
    if (ctx->settings->force_two_phase && count_calls(p, "approx_percentile") && can_use_two_phase(ctx, p)) {
        const Distribution *input_dist = &enforce_concrete_dist(s, input)->distribution;
        if (input_dist->kind != DIST_SINGLE && !is_dist_satisfied(input_dist, require_shard_by_key(ctx, p->keys)))
            raise_not_implemented(ctx, 0,
                                  "two-phase streaming approx percentile aggregation with group key, please use single "
                                  "phase aggregation instead");
    }
    StreamNode *node =
        node_new_unary(s, STREAM_HASH_AGG, p, enforce_dist(s, input, require_shard_by_key(ctx, p->keys)));
    node->changes = CHANGES_RETRACT;
    node->emits_on_close = false;
    if (s->eowc)
        apply_eowc_to_agg(s, node);
    return node;
}

void raise_empty_partition(AnalysisContext *ctx)
{
    diagnose_rule(ctx, RULE_WINDOW_WITHOUT_PARTITION, 0,
                  "A window function without PARTITION BY would run on a single worker.",
                  "Add PARTITION BY; a constant such as 1::int is sufficient.");
    raise_not_implemented(
        ctx, 11505,
        "Window function with empty PARTITION BY is not supported because of potential bad performance. If you really "
        "need this, please workaround with something like `PARTITION BY 1::int`.");
}

/* The watermark of the ORDER BY column closes each row's window. */
static void check_eowc_order_column(AnalysisContext *ctx, const Plan *p, const StreamNode *input)
{
    Exprs order = expr_get_part(p->exprs.items[0], PART_ORDER);
    if (order.len != 1 || order.items[0]->index)
        raise_error(
            ctx, "Invalid input syntax: Only support window functions order by single column and in ascending order");
    int column = order.items[0]->args.items[0]->index;
    const char *label = get_column_label(ctx, get_input(p), column);
    if (!input->watermarks.items[column] && !label)
        raise_opaque_error(ctx, 0,
                           "With EMIT ON WINDOW CLOSE, a window must be ordered by a column that has a watermark.",
                           "Order it by the watermark column.");
    if (!input->watermarks.items[column])
        raise_error(ctx, "Invalid input syntax: The ORDER BY column `%s` must be a watermark column", label);
}

/* Returns the partition key, and the first ORDER BY column if a new row affects no row with a lower value in it. */
static Ints get_window_watermark_columns(AnalysisContext *ctx, const Plan *p)
{
    Ints partition = get_partition_key(ctx, p->exprs.items[0]);
    Exprs order = expr_get_part(p->exprs.items[0], PART_ORDER);
    bool descending = order.len && order.items[0]->index & 1;
    bool is_forwarded = order.len && order.items[0]->index >> 1 == descending;
    vec_each (call, &p->exprs)
        is_forwarded &= !(descending ? (*call)->has_preceding : (*call)->has_following);
    return is_forwarded ? ints_concat(ctx->arena, partition, exprs_get_columns(ctx, order.items[0]->args)) : partition;
}

StreamNode *convert_window(StreamPlanner *s, Plan *p)
{
    AnalysisContext *ctx = s->ctx;
    Ints partition = get_partition_key(ctx, p->exprs.items[0]);
    if (!partition.len)
        raise_empty_partition(ctx);
    record_rule_hit(ctx, RULE_OVER_WINDOW);
    StreamNode *input = enforce_dist(s, convert_input(s, p), require_shard_by_key(ctx, partition));
    if (s->eowc) {
        check_eowc_order_column(ctx, p, input);
        if (input->changes != CHANGES_APPEND_ONLY)
            raise_unsupported(ctx, "a window function with EMIT ON WINDOW CLOSE over a stream that is not append-only");
        input = node_new_unary(s, STREAM_EOWC_SORT, input->logical, input);
    }
    vec_each (call, &p->exprs)
        if ((*call)->index < 0 && !s->eowc)
            raise_not_implemented(ctx, 0,
                                  "Session frame is not yet supported in general streaming mode. Please consider using "
                                  "Emit-On-Window-Close mode.");
    reject_upsert_input(s, input);
    StreamNode *node = node_new(s, STREAM_OVER_WINDOW, p, input, nullptr);
    node->distribution = input->distribution;
    node->changes = s->eowc ? CHANGES_APPEND_ONLY : CHANGES_RETRACT;
    node->emits_on_close = s->eowc;
    if (!s->eowc && ctx->behavior_flags->ordered_watermarks)
        forward_watermarks(node, get_window_watermark_columns(ctx, p));
    return node;
}
