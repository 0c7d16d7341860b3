/* Converts each logical operator to stream operators, adding exchanges where an input's distribution must change. */
#include "oracle/base/known_bugs.h"
#include "oracle/catalog/lookup.h"
#include "oracle/ir/analysis.h"
#include "oracle/stream/stream_planner.h"

static StreamNode *make_scan_node(StreamPlanner *s, StreamKind kind, Plan *p)
{
    const Layout *layout = &p->relation->layout;
    StreamNode *node = node_new(s, kind, p, nullptr, nullptr);
    node->relation = p->relation;
    node->changes = layout->append_only ? CHANGES_APPEND_ONLY : CHANGES_RETRACT;
    for (size_t i = 0; i < p->out.len; i++)
        node->watermarks.items[i] = layout->columns.items[p->out.items[i]].watermark ? ++s->watermark_count : 0;
    return node;
}

StreamNode *convert_scan(StreamPlanner *s, Plan *p, Backfill backfill)
{
    AnalysisContext *ctx = s->ctx;
    const Layout *layout = &p->relation->layout;
    if (backfill == BACKFILL_NONE && relation_is_in_other_database(ctx, p->relation))
        raise_not_supported(ctx,
                            "We currently do not support cross database scan in replicated or without-snapshot mode.",
                            "Please ensure the source table is in the same database.");
    StreamNode *scan = make_scan_node(s, STREAM_TABLE_SCAN, p);
    scan->backfill = backfill;
    if (backfill == BACKFILL_NONE && !layout->append_only)
        scan->changes = CHANGES_UPSERT;
    scan->distribution = distribution_map(
        ctx, (Distribution){layout->distribution.len ? DIST_UPSTREAM_HASH : DIST_SINGLE, layout->distribution},
        ints_invert(ctx->arena, p->out, layout->columns.len));
    return p->cond.len && backfill != BACKFILL_LOOKUP ? node_new_unary(s, STREAM_FILTER, p, scan) : scan;
}

static StreamNode *convert_source(StreamPlanner *s, Plan *p)
{
    const Relation *source = p->relation;
    StreamNode *node = make_scan_node(s, source->source == SOURCE_SHARED ? STREAM_SOURCE_SCAN : STREAM_SOURCE, p);
    node->changes = source->upserts ? CHANGES_UPSERT : CHANGES_APPEND_ONLY;
    node->distribution.kind = DIST_SOME_SHARD;
    if (source->source == SOURCE_CDC_TABLE)
        mark_unpredicted(s->ctx, UNPREDICTED_FLAGS | UNPREDICTED_NOTICES,
                         "the fragments of a CDC scan are not modeled");
    if (source->source == SOURCE_FILES)
        node = node_new_unary(s, STREAM_FS_FETCH, p, add_exchange(s, node, node->distribution));
    if (p->key.len == 1 && p->types.items[p->key.items[0]]->kind == TYPE_SERIAL)
        node->distribution = (Distribution){DIST_HASH, p->key};
    return node;
}

static StreamNode *convert_leaf(StreamPlanner *s, Plan *p)
{
    StreamNode *node = node_new(s, p->kind == PLAN_NOW ? STREAM_NOW : STREAM_VALUES, p, nullptr, nullptr);
    node->changes = p->kind == PLAN_NOW && !p->series ? CHANGES_RETRACT : CHANGES_APPEND_ONLY;
    node->emits_on_close = p->series;
    node->nondecreasing = p->kind == PLAN_NOW;
    if (node->nondecreasing)
        node->watermarks.items[0] = ++s->watermark_count;
    return node;
}

static StreamNode *convert_projection(StreamPlanner *s, Plan *p)
{
    AnalysisContext *ctx = s->ctx;
    if (p->kind == PLAN_PROJECT_SET && exprs_have(p->exprs, EXPR_NOW)) {
        diagnose_rule(ctx, RULE_NOW_IN_TABLE_FUNCTION, 0,
                      "The only table function that may reference now() is generate_series(constant, now(), constant).",
                      nullptr);
        raise_not_supported(
            ctx, "General `now()` function in streaming queries",
            "Streaming `now()` is currently only supported in GenerateSeries and TemporalFilter patterns.");
    }
    StreamNode *input = convert_input(s, p);
    if (p->kind == PLAN_PROJECT && exprs_have(p->exprs, EXPR_IMPURE) && input->changes == CHANGES_RETRACT
        && !ctx->settings->impure_allowed)
        input = enforce_concrete_dist(s, input);
    StreamNode *node = node_new_unary(s, p->kind == PLAN_PROJECT ? STREAM_PROJECT : STREAM_PROJECT_SET, p, input);
    for (size_t i = 0; i < p->exprs.len; i++) {
        Monotonicity monotonicity = analyze_monotonicity(ctx, p->exprs.items[i]);
        if (monotonicity.direction == MONO_FOLLOWS)
            node->watermarks.items[i + (p->kind == PLAN_PROJECT_SET)] = input->watermarks.items[monotonicity.column];
        node->nondecreasing |=
            i == 0 && monotonicity.direction == MONO_FOLLOWS && monotonicity.column == 0 && input->nondecreasing;
    }
    return node;
}

static StreamNode *convert_filter(StreamPlanner *s, Plan *p)
{
    StreamNode *input = convert_input(s, p);
    if (exprs_have(p->cond, EXPR_NOW)) {
        diagnose_rule(s->ctx, RULE_NOW_BAD_FORM, 0,
                      "A filter on now() must compare a column expression with a non-decreasing expression of now(); a "
                      "cast or a time zone prevents the monotonicity analysis.",
                      "Write it like `ts > now() - INTERVAL '1 day'`.");
        raise_error(s->ctx,
                    "Conditions containing now must be in the form of `input_expr cmp now_expr` or `now_expr cmp "
                    "input_expr`, where `input_expr` references a column and contains no `now()`, and `now_expr` is a "
                    "non-decreasing expression contains `now()`.");
    }
    StreamNode *node = node_new_unary(s, STREAM_FILTER, p, input);
    node->nondecreasing = input->nondecreasing;
    return node;
}

static StreamNode *enforce_group_dist(StreamPlanner *s, StreamNode *input, Ints keys)
{
    return enforce_dist(s, input, keys.len ? require_shard_by_key(s->ctx, keys) : require_single());
}

static StreamNode *make_top_n_node(StreamPlanner *s, Plan *p, StreamNode *input)
{
    reject_upsert_input(s, input);
    StreamNode *node = node_new(s, p->keys.len ? STREAM_GROUP_TOP_N : STREAM_TOP_N, p, input, nullptr);
    node->distribution = input->distribution;
    Ints forwarded = {p->keys.items, p->keys.len > 0, 0};
    if (s->ctx->behavior_flags->ordered_watermarks) {
        const SortKey *first = p->order.len ? p->order.items : nullptr;
        bool is_ascending = first && !first->descending && !first->nulls_first;
        forwarded =
            is_ascending ? ints_concat(s->ctx->arena, p->keys, ints_make_one(s->ctx->arena, first->column)) : p->keys;
    }
    forward_watermarks(node, forwarded);
    return node;
}

static StreamNode *convert_top_n(StreamPlanner *s, Plan *p)
{
    AnalysisContext *ctx = s->ctx;
    if (p->offset && p->limit == NO_LIMIT) {
        diagnose_rule(ctx, RULE_OFFSET_WITHOUT_LIMIT, 0,
                      "A streaming top-N or a filter on a rank requires an upper bound.", "Add a LIMIT.");
        raise_error(ctx, "Invalid input syntax: OFFSET without LIMIT in streaming mode");
    }
    if (!p->limit) {
        diagnose_rule(ctx, RULE_LIMIT_ZERO, 0,
                      "A streaming top-N, including a filter on a rank, must keep at least one row.",
                      "Use WHERE false for an empty result.");
        raise_error(ctx, "Invalid input syntax: LIMIT 0 in streaming mode");
    }
    return make_top_n_node(s, p, enforce_group_dist(s, convert_input(s, p), p->keys));
}

StreamNode *convert_dedup(StreamPlanner *s, Plan *p, StreamNode *input)
{
    input = enforce_dist(s, input, require_dist(DIST_HASH, p->keys));
    return input->changes == CHANGES_APPEND_ONLY ? node_new_unary(s, STREAM_DEDUP, p, input)
                                                 : make_top_n_node(s, p, input);
}

static StreamNode *convert_union(StreamPlanner *s, Plan *p)
{
    StreamNode *node = node_new(s, STREAM_UNION, p, nullptr, nullptr);
    node->distribution = (Distribution){DIST_HASH, p->key};
    node->changes = CHANGES_APPEND_ONLY;
    node->emits_on_close = true;
    vec_each (group, &node->watermarks)
        *group = ++s->watermark_count;
    vec_each (input, &p->inputs) {
        StreamNode *branch = convert_plan(s, *input, require_dist(DIST_HASH, p->key));
        vec_push(s->ctx->arena, &node->inputs, branch);
        node->changes = branch->changes > node->changes ? branch->changes : node->changes;
        node->emits_on_close &= branch->emits_on_close;
        for (size_t i = 0; i < node->watermarks.len; i++)
            node->watermarks.items[i] = branch->watermarks.items[i] ? node->watermarks.items[i] : 0;
    }
    return node;
}

static StreamNode *convert_hop(StreamPlanner *s, Plan *p)
{
    StreamNode *input = convert_input(s, p), *node = node_new_unary(s, STREAM_HOP_WINDOW, p, input);
    for (size_t i = 0; i < p->out.len; i++)
        if (p->out.items[i] >= get_width(get_input(p)))
            node->watermarks.items[i] = input->watermarks.items[p->exprs.items[0]->index];
    return node;
}

static StreamNode *convert_changelog(StreamPlanner *s, Plan *p)
{
    AnalysisContext *ctx = s->ctx;
    StreamNode *input = convert_input(s, p);
    if (p->keys.len)
        input = enforce_dist(s, input, require_dist(DIST_HASH, p->keys));
    if (input->distribution.kind == DIST_SOME_SHARD) {
        if (!ctx->behavior_flags->changelog_shuffles)
            raise_error(ctx, "Bind error: ChangeLog requires input to be hash distributed, single, but got SomeShard");
        input = add_exchange(s, input, (Distribution){DIST_HASH, input->key});
    }
    StreamNode *node = node_new_unary(s, STREAM_CHANGELOG, p, input);
    node->changes = CHANGES_APPEND_ONLY;
    if (input->distribution.kind != DIST_SINGLE || is_bug_present(ctx, KNOWN_BUG_CHANGELOG_SINGLETON))
        node->distribution = (Distribution){DIST_HASH, p->key};
    return node;
}

static void check_time_is_key(AnalysisContext *ctx, Ints key, int time)
{
    if (key.len == 1 && key.items[0] == time)
        return;
    Strings indices = {};
    vec_each (column, &key)
        vec_push(ctx->arena, &indices, ctx_printf(ctx, "%d", *column));
    set_diagnostic(ctx, 0, "GAP_FILL identifies a row by its time alone.", "Make the time column the primary key.");
    raise_not_supported(ctx, "GAP_FILL requires the time column to be the sole primary key.",
                        ctx_printf(ctx,
                                   "The time column (index %d) must be the only primary key. Found stream key: [%s]",
                                   time, strlist_join(ctx->arena, &indices, ", ")));
}

static StreamNode *convert_gap_fill(StreamPlanner *s, Plan *p)
{
    AnalysisContext *ctx = s->ctx;
    StreamNode *input = enforce_group_dist(s, convert_input(s, p), p->keys);
    int time = p->exprs.items[0]->index;
    bool is_partitioned = ctx->behavior_flags->partitioned_gap_fill;

    if (!is_partitioned)
        check_time_is_key(ctx, input->key, time);
    if (s->eowc && !input->watermarks.items[time])
        raise_not_supported(ctx, "GAP_FILL with EMIT ON WINDOW CLOSE requires a watermark on the time column.",
                            ctx_printf(ctx, "Please define a watermark on the time column (column index %d).", time));
    StreamNode *node = node_new(s, STREAM_GAP_FILL, p, input, nullptr);
    node->distribution = (Distribution){p->keys.len ? DIST_HASH : DIST_SINGLE, p->keys};
    node->changes = s->eowc ? CHANGES_APPEND_ONLY : input->changes;
    node->emits_on_close = s->eowc;
    if (!is_partitioned)
        forward_watermarks(node, get_all_columns(ctx, p));
    return node;
}

static StreamNode *convert_match(StreamPlanner *s, Plan *p)
{
    AnalysisContext *ctx = s->ctx;
    StreamNode *input = convert_input(s, p);
    reject_if(ctx, input->changes != CHANGES_APPEND_ONLY, 0, "MATCH_RECOGNIZE requires an append-only input.",
              "Read a source or an APPEND ONLY table.");
    reject_if(ctx, !input->watermarks.items[p->order.items[0].column], 0,
              "MATCH_RECOGNIZE requires a watermark on its first ORDER BY column.",
              "Add WATERMARK FOR that column to the table or source.");
    StreamNode *node =
        node_new(s, STREAM_MATCH_RECOGNIZE, p, enforce_dist(s, input, require_dist(DIST_HASH, p->keys)), nullptr);
    node->distribution = (Distribution){DIST_HASH, ints_make_range(ctx->arena, 0, (int)p->keys.len)};
    node->changes = CHANGES_APPEND_ONLY;
    node->emits_on_close = true;
    return node;
}

static StreamNode *convert_share(StreamPlanner *s, Plan *p)
{
    if (p->traversal_id != s->traversal_id || !p->memo) {
        StreamNode *input = convert_input(s, p), *node = node_new_unary(s, STREAM_SHARE, p, input);
        node->nondecreasing = input->nondecreasing;
        p->traversal_id = s->traversal_id;
        p->memo = node;
    }
    return p->memo;
}

static StreamNode *convert_operator(StreamPlanner *s, Plan *p)
{
    switch (p->kind) {
    case PLAN_SCAN: return convert_scan(s, p, s->backfill);
    case PLAN_SOURCE: return convert_source(s, p);
    case PLAN_VALUES:
    case PLAN_NOW: return convert_leaf(s, p);
    case PLAN_PROJECT:
    case PLAN_PROJECT_SET: return convert_projection(s, p);
    case PLAN_FILTER: return convert_filter(s, p);
    case PLAN_JOIN: return convert_join(s, p);
    case PLAN_AGGREGATE: return convert_aggregate(s, p);
    case PLAN_WINDOW: return convert_window(s, p);
    case PLAN_TOP_N: return convert_top_n(s, p);
    case PLAN_DEDUP: return convert_dedup(s, p, convert_input(s, p));
    case PLAN_UNION: return convert_union(s, p);
    case PLAN_HOP: return convert_hop(s, p);
    case PLAN_GAP_FILL: return convert_gap_fill(s, p);
    case PLAN_MATCH: return convert_match(s, p);
    case PLAN_CHANGELOG: return convert_changelog(s, p);
    case PLAN_SHARE: return convert_share(s, p);
    case PLAN_EXPAND: {
        StreamNode *node = node_new_unary(s, STREAM_EXPAND, p, convert_input(s, p));
        if (node->distribution.kind != DIST_SINGLE)
            node->distribution = (Distribution){.kind = DIST_SOME_SHARD};
        return node;
    }
    case PLAN_LOCALITY:
        record_rule_hit(s->ctx, RULE_LOCALITY_PROVIDER);
        return node_new_unary(s, STREAM_LOCALITY_PROVIDER, p,
                              add_exchange(s, convert_input(s, p), require_shard_by_key(s->ctx, p->keys).distribution));
    default: raise_unsupported(s->ctx, "an operator that has no streaming implementation");
    }
}

StreamNode *convert_plan(StreamPlanner *s, Plan *p, RequiredDist r)
{
    return enforce_dist(s, convert_operator(s, p), r);
}
