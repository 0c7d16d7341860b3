/* Converts joins to stream operators. */
#include "oracle/base/known_bugs.h"
#include "oracle/stream/stream_planner.h"

/* If `cond` is a single inequality between a left and a right column, returns its operator; otherwise OP_NAMED. */
static Op match_single_inequality(Exprs cond, int left_width, const Expr **left, const Expr **right)
{
    const Expr *e = cond.len == 1 ? cond.items[0] : nullptr;
    if (!e || !is_inequality(e) || !match_column_pair(e, e->op, left, right) || (*left)->index >= left_width
        || (*right)->index < left_width)
        return OP_NAMED;
    return *left == e->args.items[0] ? e->op : mirror_comparison(e->op);
}

bool is_dynamic_filter(const Plan *join)
{
    const Expr *left, *right;
    int left_width = get_width(get_left(join));
    vec_each (column, &join->out)
        if (*column >= left_width)
            return false;
    return (join->join == JOIN_INNER || join->join == JOIN_SEMI) && get_right(join)->rows.max <= 1
           && get_width(get_right(join)) == 1 && match_single_inequality(join->cond, left_width, &left, &right)
           && type_equal(left->type, right->type);
}

static StreamNode *convert_dynamic_filter(StreamPlanner *s, Plan *p)
{
    record_rule_hit(s->ctx, RULE_DYNAMIC_FILTER);
    StreamNode *left = enforce_concrete_dist(s, convert_input(s, p)),
               *right = convert_plan(s, get_right(p), require_dist(DIST_BROADCAST, (Ints){}));
    if (right->inputs.items[0]->distribution.kind != DIST_SINGLE)
        raise_frontend_panic(s->ctx, KNOWN_BUG_DISTRIBUTED_BOUND, s->ctx->prediction->statement.query_start, nullptr);
    reject_upsert_input(s, left);
    const Expr *column = nullptr, *bound;
    Op op = match_single_inequality(p->cond, get_width(get_left(p)), &column, &bound);
    bool is_upper_bound = op == OP_LT || op == OP_LE;
    StreamNode *node = node_new(s, STREAM_DYNAMIC_FILTER, p, left, right);
    node->distribution = distribution_map(s->ctx, left->distribution, get_i2o_map(s->ctx, p));
    node->changes = is_upper_bound && right->nondecreasing ? left->changes : CHANGES_RETRACT;
    int group = !is_upper_bound && right->watermarks.items[0] ? ++s->watermark_count : 0;
    for (size_t i = 0; column && i < p->out.len; i++)
        node->watermarks.items[i] = p->out.items[i] == column->index ? group : 0;
    return node;
}

static Distribution map_across_join_keys(AnalysisContext *ctx, Distribution d, Ints from, Ints to, int from_width)
{
    Ints key_indices = ints_map(ctx->arena, d.keys, ints_invert(ctx->arena, from, (size_t)from_width));
    return (Distribution){DIST_HASH, ints_map(ctx->arena, key_indices, to)};
}

/* Co-partitions the inputs: by the right input's hash distribution, else by the left input's, else on all `keys`. */
static StreamNode *make_equi_join_node(StreamPlanner *s, StreamKind kind, Plan *p, JoinKeys keys)
{
    AnalysisContext *ctx = s->ctx;
    StreamNode *right = convert_plan(s, get_right(p), require_shard_by_key(ctx, keys.right)), *left;
    if (right->distribution.kind == DIST_HASH) {
        Distribution d = map_across_join_keys(ctx, right->distribution, keys.right, keys.left, get_width(get_right(p)));
        left = convert_plan(s, get_left(p), (RequiredDist){REQUIRE_EXACT, d});
    } else {
        left = convert_plan(s, get_left(p), require_shard_by_key(ctx, keys.left));
        left =
            left->distribution.kind == DIST_HASH ? left : add_exchange(s, left, (Distribution){DIST_HASH, keys.left});
        right = add_exchange(
            s, right, map_across_join_keys(ctx, left->distribution, keys.left, keys.right, get_width(get_left(p))));
    }
    StreamNode *node = node_new(s, kind, p, left, right);
    node->distribution = p->join == JOIN_FULL ? (Distribution){.kind = DIST_SOME_SHARD}
                                              : distribution_map(ctx, left->distribution, get_i2o_map(ctx, p));
    bool keeps_matches = p->join == JOIN_INNER || (p->join == JOIN_ASOF && !ctx->behavior_flags->outer_join_watermarks);
    if (keeps_matches && left->changes == CHANGES_APPEND_ONLY && right->changes == CHANGES_APPEND_ONLY)
        node->changes = CHANGES_APPEND_ONLY;
    return node;
}

/* The watermark groups of a join's concatenated inputs. */
typedef struct JoinWatermarks {
    StreamPlanner *s;
    const StreamNode *join;
    Ints inputs, outputs;
} JoinWatermarks;

/* A watermark says nothing about the NULL with which an outer join pads a column. */
static bool can_have_watermark(const JoinWatermarks *w, int column)
{
    const Plan *p = w->join->logical;
    return !w->s->ctx->behavior_flags->outer_join_watermarks
           || !(column < get_width(get_left(p)) ? pads_left(p->join) : pads_right(p->join));
}

/* Derives the watermarks of the equal columns `pair`. Returns whether both have one in the inputs. */
static bool add_equal_watermarks(JoinWatermarks *w, const int pair[static 2])
{
    int left = w->inputs.items[pair[0]], right = w->inputs.items[pair[1]], group = 0;
    bool merges = w->s->ctx->behavior_flags->equal_join_watermarks;
    for (size_t i = 0; left && right && i < 2; i++) {
        if (!can_have_watermark(w, pair[i]))
            continue;
        if (!group || !merges)
            group = left == right ? left : ++w->s->watermark_count;
        int previous = merges ? w->outputs.items[pair[i]] : 0;
        vec_each (other, &w->outputs)
            *other = previous && *other == previous ? group : *other;
        w->outputs.items[pair[i]] = group;
    }
    return left && right;
}

/* Derives the output watermarks of `join`. Returns whether it uses an inequality, as an interval join does. */
static bool derive_join_watermarks(StreamPlanner *s, StreamNode *join, JoinKeys keys)
{
    Arena *a = s->ctx->arena;
    int left_width = get_width(get_left(join->logical));
    JoinWatermarks w = {s, join,
                        .inputs = ints_concat(a, join->inputs.items[0]->watermarks, join->inputs.items[1]->watermarks)};
    w.outputs = (Ints){arena_array(a, int, w.inputs.len), w.inputs.len, 0};
    bool has_key_watermark = false, uses_inequality = false;
    for (size_t i = 0; i < keys.left.len; i++)
        has_key_watermark |= add_equal_watermarks(&w, (int[]){keys.left.items[i], left_width + keys.right.items[i]});
    vec_each (e, &keys.rest) {
        const Expr *x, *y;
        Op op = match_single_inequality((Exprs){e, 1, 0}, left_width, &x, &y);
        if (!op || !w.inputs.items[x->index] || !w.inputs.items[y->index])
            continue;
        int larger = op == OP_GT || op == OP_GE ? x->index : y->index;
        uses_inequality |= !has_key_watermark || !w.outputs.items[larger];
        if (join->kind == STREAM_ASOF_JOIN && !s->ctx->behavior_flags->outer_join_watermarks)
            add_equal_watermarks(&w, (int[]){x->index, y->index});
        else if (!w.outputs.items[larger] && can_have_watermark(&w, larger))
            w.outputs.items[larger] = ++s->watermark_count;
    }
    join->watermarks = ints_map(a, join->logical->out, w.outputs);
    return uses_inequality;
}

static StreamNode *convert_equi_join(StreamPlanner *s, Plan *p, JoinKeys keys, bool asof)
{
    AnalysisContext *ctx = s->ctx;
    StreamNode *join = make_equi_join_node(s, asof ? STREAM_ASOF_JOIN : STREAM_HASH_JOIN, p, keys);
    int left_width = get_width(get_left(p));
    const Expr *x, *y;
    if (asof && !match_single_inequality(keys.rest, left_width, &x, &y)) {
        diagnose_rule(ctx, RULE_ASOF_MALFORMED, 0,
                      "Besides equalities, an ASOF join requires exactly one <, <=, > or >= between its two sides.",
                      nullptr);
        if (keys.rest.len == 1 && is_inequality(keys.rest.items[0])
            && match_column_pair(keys.rest.items[0], keys.rest.items[0]->op, &x, &y))
            raise_error(ctx, "inequal condition from the same side should be push down in optimizer");
        raise_error(ctx, "Invalid input syntax: AsOf join requires exactly 1 ineuquality condition");
    }
    record_rule_hit(ctx, asof ? RULE_ASOF_JOIN : RULE_HASH_JOIN);
    vec_each (input, &join->inputs)
        reject_upsert_input(s, *input);
    bool interval = derive_join_watermarks(s, join, keys);
    /* The non-equi conjuncts of an inner join become a filter above it. */
    bool filtered = p->join == JOIN_INNER && keys.rest.len && !interval;
    if (p->join == JOIN_INNER && (filtered || !keys.rest.len))
        try_delta_join(s, join, keys);
    return filtered ? node_new_unary(s, STREAM_FILTER, p, join) : join;
}

StreamNode *convert_join(StreamPlanner *s, Plan *p)
{
    AnalysisContext *ctx = s->ctx;
    if (exprs_have(p->cond, EXPR_NOW)) {
        diagnose_rule(
            ctx, RULE_NOW_IN_JOIN, 0,
            "A condition on now() that references both join inputs, or an outer join's preserved side, cannot become "
            "a temporal filter.",
            "Filter one side before the join.");
        raise_not_supported(
            ctx,
            "optimizer has tried to separate the temporal predicate(with now() expression) from the on condition, but "
            "it still reminded in on join's condition. Considering move it into WHERE clause?",
            "please refer to https://docs.risingwave.com/processing/sql/temporal-filters for more information");
    }
    JoinKeys keys = extract_join_keys(ctx, p->cond, get_width(get_left(p)));
    bool asof = p->join == JOIN_ASOF || p->join == JOIN_ASOF_LEFT;
    if (asof && !keys.left.len) {
        diagnose_rule(ctx, RULE_ASOF_MALFORMED, 0, "An ASOF join requires at least one equality condition.",
                      "Add an equality between its two sides.");
        raise_error(ctx, "Invalid input syntax: AsOf join requires at least 1 equal condition");
    }
    for (size_t i = 0; i < keys.left.len; i++)
        if (!type_equal(get_left(p)->types.items[keys.left.items[i]], get_right(p)->types.items[keys.right.items[i]]))
            raise_opaque_error(ctx, 0, "The join keys have different types, and the planner does not cast them.",
                               "Cast both keys to one type.");
    if (!asof && is_temporal_join(p))
        return convert_temporal_join(s, p, keys);
    if (keys.left.len)
        return convert_equi_join(s, p, keys, asof);
    if (is_dynamic_filter(p))
        return convert_dynamic_filter(s, p);
    diagnose_rule(ctx, RULE_NESTED_LOOP_JOIN, 0,
                  "A join, or a subquery rewritten to a join, has no equality between its two sides.",
                  "Join on an equality, or compare one column with a one-row subquery by <, <=, > or >=.");
    raise_not_supported(
        ctx, "streaming nested-loop join",
        "The non-equal join in the query requires a nested-loop join executor, which could be very expensive to run. "
        "Consider rewriting the query to use dynamic filter as a substitute if possible.\n"
        "See also: https://docs.risingwave.com/processing/sql/dynamic-filters");
}
