#include "oracle/fragment/fragment.h"

#include "oracle/catalog/lookup.h"

uint32_t get_fragment_flags(const AnalysisContext *ctx, const StreamNode *node)
{
    static const uint32_t FLAGS[STREAM_KIND_COUNT] = {
        [STREAM_TABLE_SCAN] = FLAG(STREAM_SCAN),
        [STREAM_SOURCE_SCAN] = FLAG(SOURCE_SCAN),
        [STREAM_SOURCE] = FLAG(SOURCE),
        [STREAM_FS_FETCH] = FLAG(FS_FETCH),
        [STREAM_VALUES] = FLAG(VALUES),
        [STREAM_NOW] = FLAG(NOW),
        [STREAM_LOCALITY_PROVIDER] = FLAG(LOCALITY_PROVIDER),
        [STREAM_MATERIALIZE] = FLAG(MVIEW),
        [STREAM_SINK] = FLAG(SINK),
    };
    uint32_t flags = FLAGS[node->kind];
    if (node->kind != STREAM_TABLE_SCAN)
        return flags;
    if (relation_is_in_other_database(ctx, node->relation))
        return flags | FLAG(CROSS_DB_SNAPSHOT_BACKFILL_STREAM_SCAN);
    return node->backfill == BACKFILL_SNAPSHOT ? flags | FLAG(SNAPSHOT_BACKFILL_STREAM_SCAN) : flags;
}

/* A StreamShare is read through exchanges, so it starts a fragment even if the plan omits them. */
Fragments split_into_fragments(AnalysisContext *ctx, const PlanVisitor *walk)
{
    Fragments fragments = {};
    /* 1-based; 0 if the node starts a fragment. */
    size_t *fragment_numbers = arena_array(ctx->arena, size_t, walk->id_limit);
    vec_each (item, &walk->preorder) {
        const StreamNode *node = *item;
        if (!fragment_numbers[node->id] || node->kind == STREAM_SHARE) {
            vec_push(ctx->arena, &fragments, (Fragment){});
            fragment_numbers[node->id] = fragments.len;
        }
        Fragment *fragment = &fragments.items[fragment_numbers[node->id] - 1];
        uint32_t flags = get_fragment_flags(ctx, node);
        fragment->mask |= flags;
        if (flags)
            vec_push(ctx->arena, &fragment->flagged_nodes, node);
        if (node->kind != STREAM_EXCHANGE)
            vec_each (input, &node->inputs)
                fragment_numbers[(*input)->id] = fragment_numbers[node->id];
    }
    return fragments;
}

const StreamNode *find_node_with_flags(const AnalysisContext *ctx, const Fragments *fragments, uint32_t flags)
{
    vec_each (fragment, fragments)
        if (fragment->mask & flags)
            vec_each (node, &fragment->flagged_nodes)
                if (get_fragment_flags(ctx, *node) & flags)
                    return *node;
    return nullptr;
}
