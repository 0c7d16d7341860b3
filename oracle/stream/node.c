/* Stream nodes, and the exchanges between them. */
#include "oracle/base/known_bugs.h"
#include "oracle/stream/stream_planner.h"

StreamNode *node_new(StreamPlanner *s, StreamKind kind, Plan *logical, StreamNode *first, StreamNode *second)
{
    Arena *a = s->ctx->arena;
    consume_budget(s->ctx, 1, 0);
    StreamNode *node =
        arena_new(a, StreamNode, .kind = kind, .id = s->node_count++, .logical = logical, .changes = CHANGES_RETRACT);
    node->key = first && first->logical == logical ? first->key : get_converted_key(s, logical);
    node->watermarks = (Ints){arena_array(a, int, logical->types.len), logical->types.len, 0};
    if (first)
        vec_push(a, &node->inputs, first);
    if (second)
        vec_push(a, &node->inputs, second);
    return node;
}

Distribution distribution_map(AnalysisContext *ctx, Distribution d, Ints map)
{
    d.keys = ints_map(ctx->arena, d.keys, map);
    return ints_has(d.keys, -1) ? (Distribution){.kind = DIST_SOME_SHARD} : d;
}

StreamNode *node_new_unary(StreamPlanner *s, StreamKind kind, Plan *logical, StreamNode *input)
{
    StreamNode *node = node_new(s, kind, logical, input, nullptr);
    Ints o2i_map = logical == input->logical ? get_all_columns(s->ctx, logical) : get_o2i_map(s->ctx, logical);
    node->changes = input->changes;
    node->emits_on_close = input->emits_on_close;
    node->distribution =
        distribution_map(s->ctx, input->distribution, ints_invert(s->ctx->arena, o2i_map, input->watermarks.len));
    for (size_t i = 0; i < o2i_map.len; i++)
        node->watermarks.items[i] = o2i_map.items[i] < 0 ? 0 : input->watermarks.items[o2i_map.items[i]];
    return node;
}

RequiredDist require_shard_by_key(AnalysisContext *ctx, Ints columns)
{
    if (!columns.len)
        raise_unsupported(ctx, "a stream for which the server's planner would use an empty distribution key");
    return (RequiredDist){REQUIRE_SHARD_BY_KEY, {DIST_HASH, ints_sort_unique(ctx->arena, columns)}};
}

RequiredDist require_dist(DistributionKind kind, Ints keys)
{
    return (RequiredDist){REQUIRE_EXACT, {kind, keys}};
}

bool is_dist_satisfied(const Distribution *d, RequiredDist r)
{
    if (r.kind == REQUIRE_SHARD_BY_KEY)
        return (d->kind == DIST_HASH || d->kind == DIST_UPSTREAM_HASH) && ints_is_subset(d->keys, r.distribution.keys);
    return r.kind == REQUIRE_ANY || (d->kind == r.distribution.kind && ints_equal(d->keys, r.distribution.keys));
}

static bool has_filtered_ordered_scan(AnalysisContext *ctx, const Plan *p)
{
    consume_budget(ctx, 1, 0);
    vec_each (input, &p->inputs)
        if (has_filtered_ordered_scan(ctx, *input))
            return true;
    return p->key_has_order && p->cond.len;
}

void check_shuffle(AnalysisContext *ctx, const StreamNode *input)
{
    if (input->changes == CHANGES_APPEND_ONLY || ints_is_subset(input->distribution.keys, input->key))
        return;
    bool lost_storage_key = is_bug_present(ctx, KNOWN_BUG_LOST_KEY) && has_filtered_ordered_scan(ctx, input->logical);
    raise_frontend_panic(ctx, lost_storage_key ? KNOWN_BUG_LOST_KEY : KNOWN_BUG_NARROWED_KEY,
                         ctx->prediction->statement.query_start, nullptr);
}

StreamNode *add_exchange(StreamPlanner *s, StreamNode *input, Distribution d)
{
    /* Most singleton exchanges follow a first aggregation phase, which the server does not check. */
    if (d.kind != DIST_SINGLE)
        check_shuffle(s->ctx, input);
    StreamNode *node = node_new_unary(s, STREAM_EXCHANGE, input->logical, input);
    node->distribution = d;
    node->nondecreasing = input->nondecreasing;
    return node;
}

StreamNode *enforce_dist(StreamPlanner *s, StreamNode *input, RequiredDist r)
{
    return is_dist_satisfied(&input->distribution, r) ? input : add_exchange(s, input, r.distribution);
}

StreamNode *enforce_concrete_dist(StreamPlanner *s, StreamNode *input)
{
    return input->distribution.kind == DIST_SOME_SHARD
               ? enforce_dist(s, input, require_shard_by_key(s->ctx, input->key))
               : input;
}

void reject_upsert_input(StreamPlanner *s, const StreamNode *input)
{
    if (input->changes != CHANGES_UPSERT)
        return;
    set_diagnostic(
        s->ctx, 0,
        "A join, aggregate, top-N or window needs the old value of each changed row, which an upsert stream lacks.",
        "Read a table instead.");
    raise_diagnosed_error(s->ctx);
}

void close_first_watermark(StreamNode *node)
{
    node->changes = CHANGES_APPEND_ONLY;
    vec_each (group, &node->watermarks) {
        *group = node->emits_on_close ? 0 : *group;
        node->emits_on_close |= *group;
    }
}

void forward_watermarks(StreamNode *node, Ints columns)
{
    vec_each (column, &columns)
        node->watermarks.items[*column] = node->inputs.items[0]->watermarks.items[*column];
}
