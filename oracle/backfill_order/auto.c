/* AUTO backfills the right side of each hash join before its left side.
 * The server traverses the plan as a tree and passes down the predecessor scans. Their edges always end at the
 * subplan's terminal scans, so each join is independent and a shared subplan needs only one visit. */
#include "oracle/backfill_order/order.h"

static bool is_unsupported_node(const StreamNode *node)
{
    return node->inputs.len > 1 && node->kind != STREAM_HASH_JOIN && node->kind != STREAM_UNION;
}

OrderGraph plan_auto_strategy(AnalysisContext *ctx, const PlanVisitor *walk)
{
    const OrderGraph empty = {.ctx = ctx};
    vec_each (node, &walk->preorder) {
        if (!is_unsupported_node(*node))
            continue;
        record_rule_hit(ctx, RULE_AUTO_UNSUPPORTED);
        add_notice(ctx, ctx_printf(ctx, "Backfill order strategy is not supported for %s",
                                   get_stream_kind_name((*node)->kind)));
        return empty;
    }
    OrderGraph g = build_scan_graph(ctx, walk);
    Ints *terminal_scans = arena_array(ctx->arena, Ints, walk->id_limit);
    const StreamNode **listed_by = arena_array(ctx->arena, const StreamNode *, g.vertices.len);
    vec_each (item, &walk->postorder) {
        const StreamNode *node = *item;
        Ints *terminals = &terminal_scans[node->id];
        if (is_orderable_scan(node)) {
            vec_push(ctx->arena, terminals, graph_get_or_add_vertex(&g, node->relation));
        } else if (node->kind == STREAM_UNION) {
            vec_each (input, &node->inputs) {
                vec_each (scan, &terminal_scans[(*input)->id]) {
                    if (listed_by[*scan] != node)
                        vec_push(ctx->arena, terminals, *scan);
                    listed_by[*scan] = node;
                }
            }
        } else if (node->inputs.len) {
            *terminals = terminal_scans[node->inputs.items[0]->id];
            if (node->kind == STREAM_HASH_JOIN)
                graph_add_edges(&g, &terminal_scans[node->inputs.items[1]->id], terminals);
        }
    }
    graph_deduplicate_edges(&g);
    if (graph_find_cycle(&g).len) {
        record_rule_hit(ctx, RULE_AUTO_CYCLE);
        add_notice(ctx, CYCLE_MESSAGE);
        return empty;
    }
    record_rule_hit(ctx, RULE_AUTO_EDGES);
    return g;
}
