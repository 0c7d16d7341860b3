/* The stages that build a stream plan, and its root operator. */
#include "oracle/ir/dependencies.h"
#include "oracle/ir/nulls.h"
#include "oracle/stream/stream_planner.h"

/* A hidden column's name includes every upstream view, so a chain of views would need quadratic memory. */
constexpr size_t MAX_HIDDEN_NAME_LENGTH = 128;

/* If no operator emits on window close, a sort buffers the rows by the first watermark column. */
static StreamNode *add_eowc_sort(StreamPlanner *s, StreamNode *root)
{
    StreamNode *sort = node_new_unary(s, STREAM_EOWC_SORT, root->logical, root);
    close_first_watermark(sort);
    if (!sort->emits_on_close) {
        diagnose_rule(s->ctx, RULE_EMIT_ON_CLOSE_NO_WATERMARK, 0,
                      "No output column has a watermark, so no window would ever close.",
                      "Define a WATERMARK on the table or source, and select that column.");
        raise_not_supported(s->ctx, "The query cannot be executed in Emit-On-Window-Close mode.",
                            "Try define a watermark column in the source, or avoid aggregation without GROUP BY");
    }
    return sort;
}

StreamPlan plan_distributed_stream(AnalysisContext *ctx, const LogicalPlan *plan, Backfill backfill, bool eowc,
                                   Ints dist_key)
{
    StreamPlanner s = {.ctx = ctx, .backfill = backfill, .eowc = eowc};
    uint64_t max_rows = plan->root->rows.max;
    check_key_types(ctx, plan->root);
    RemappedPlan keyed = add_keys_and_providers(&s, optimize_plan(ctx, plan->root, QUERY_STREAM));
    s.traversal_id = begin_traversal(ctx, keyed.plan);
    StreamNode *root = convert_plan(&s, keyed.plan,
                                    dist_key.len ? require_dist(DIST_HASH, ints_map(ctx->arena, dist_key, keyed.map))
                                                 : (RequiredDist){});
    if (eowc && !root->emits_on_close)
        root = add_eowc_sort(&s, root);
    Ints outputs = ints_map(ctx->arena, plan->output_columns, keyed.map);
    StreamPlan stream = {root,    s.node_count, order_map(ctx->arena, plan->order, keyed.map),
                         outputs, root->key,    max_rows};
    check_stream_scans(ctx, &stream);
    check_provider_license(&s);
    return stream;
}

StreamPlan plan_stream(AnalysisContext *ctx, const LogicalPlan *plan, Backfill backfill, bool emit_on_window_close)
{
    return plan_distributed_stream(ctx, plan, backfill, emit_on_window_close, (Ints){});
}

/* Rejects duplicates in `names`, and returns the names as a set. */
static Map check_unique_names(AnalysisContext *ctx, const Strings *names)
{
    Map seen = {};
    vec_each (name, names) {
        if (map_get(&seen, *name)) {
            diagnose_rule(ctx, RULE_REPEATED_OUTPUT_NAME, 0,
                          ctx_printf(ctx, "Two columns of the result are named %s.", *name),
                          "Give one of them an alias.");
            raise_error(ctx, "Invalid input syntax: column \"%s\" specified more than once", *name);
        }
        map_put(ctx->arena, &seen, *name, (void *)name);
    }
    return seen;
}

/* A hidden column is named by its label, with a numeric suffix if the label is in `used_names`. */
static const char *make_hidden_name(AnalysisContext *ctx, const Plan *root, int column, Map *used_names)
{
    const char *label = get_column_label(ctx, root, column), *name = label;
    if (!label || strlen(label) > MAX_HIDDEN_NAME_LENGTH)
        return ctx_printf(ctx, "$expr#%d", column);
    for (int count = 1; map_get(used_names, name); count++)
        name = ctx_printf(ctx, "%s#%d", label, count);
    map_put(ctx->arena, used_names, name, ctx);
    return name;
}

static void add_root_node(AnalysisContext *ctx, StreamPlan *plan, StreamKind kind, RequiredDist r, bool always_exchange)
{
    StreamPlanner s = {.ctx = ctx, .node_count = plan->node_count};
    StreamNode *input =
        always_exchange ? add_exchange(&s, plan->root, r.distribution) : enforce_dist(&s, plan->root, r);
    plan->root = node_new_unary(&s, kind, input->logical, input);
    plan->node_count = s.node_count;
}

void plan_sink(AnalysisContext *ctx, StreamPlan *plan, const Strings *names)
{
    (void)check_unique_names(ctx, names);
    check_shuffle(ctx, plan->root);
    add_root_node(ctx, plan, STREAM_SINK, (RequiredDist){}, false);
}

/* The storage key is the ORDER BY columns, possibly only until they cover the stream key, and the rest of that key. */
static void derive_storage_key(AnalysisContext *ctx, const StreamPlan *plan, Layout *layout)
{
    Order order = minimize_order(ctx, plan->root->logical, plan->order, plan->root->distribution.keys), key = {};
    Ints missing = ints_shift(ctx->arena, layout->stream_key, 0);
    vec_each (part, &order) {
        vec_push(ctx->arena, &key, *part);
        int index = ints_find(missing, part->column);
        if (index >= 0)
            vec_remove(&missing, (size_t)index);
        if (index >= 0 && !missing.len && ctx->behavior_flags->trimmed_storage_key)
            break;
    }
    layout->order_length = key.len;
    vec_each (column, &missing)
        vec_push(ctx->arena, &key, (SortKey){.column = *column});
    layout->key = key;
}

/* A join's distribution may be skewed, so its rows are shuffled by their stream key, unless that changes nothing. */
static bool needs_rebalancing(const AnalysisContext *ctx, const StreamNode *root)
{
    if (ctx->behavior_flags->distinct_anti_joins && root->kind == STREAM_HASH_JOIN && root->logical->join == JOIN_ANTI
        && root->key.len == root->logical->types.len && root->distribution.kind == DIST_HASH
        && ints_is_subset(root->key, root->distribution.keys))
        return false;
    return root->kind == STREAM_HASH_JOIN || root->kind == STREAM_TEMPORAL_JOIN || root->kind == STREAM_DELTA_JOIN;
}

Layout plan_distributed_materialize(AnalysisContext *ctx, StreamPlan *plan, const Strings *names, Ints dist_key)
{
    Map used_names = check_unique_names(ctx, names);

    bool needs_hash = !dist_key.len && plan->root->distribution.kind != DIST_SINGLE;
    add_root_node(ctx, plan, STREAM_MATERIALIZE,
                  needs_hash ? require_shard_by_key(ctx, plan->stream_key) : (RequiredDist){},
                  needs_hash && needs_rebalancing(ctx, plan->root));
    const StreamNode *root = plan->root;
    Layout layout = {.stream_key = ints_union(ctx->arena, dist_key, plan->stream_key),
                     .distribution = root->distribution.keys,
                     .append_only = root->changes == CHANGES_APPEND_ONLY,
                     .max_rows = plan->max_rows};
    derive_storage_key(ctx, plan, &layout);
    reject_variant_key(ctx, root->logical->types, order_get_columns(ctx->arena, layout.key));
    Ints selected = ints_invert(ctx->arena, ints_sort_unique(ctx->arena, plan->output_columns), root->watermarks.len);
    for (int i = 0; i < get_width(root->logical); i++) {
        bool hidden = selected.items[i] < 0;
        Column column = {
            .type = root->logical->types.items[i], .hidden = hidden, .watermark = root->watermarks.items[i]};
        column.not_null = is_never_null(ctx, root->logical, i);
        column.name = hidden ? make_hidden_name(ctx, root->logical, i, &used_names) : names->items[selected.items[i]];
        vec_push(ctx->arena, &layout.columns, column);
    }
    add_system_columns(ctx, &layout.columns);
    return layout;
}

Layout plan_materialize(AnalysisContext *ctx, StreamPlan *plan, const Strings *names)
{
    return plan_distributed_materialize(ctx, plan, names, (Ints){});
}
