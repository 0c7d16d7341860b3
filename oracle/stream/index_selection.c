/* Replaces a table scan with an index scan, selected by an operator's key or by the scan's predicate. */
#include "oracle/stream/stream_planner.h"

constexpr size_t MAX_ORDERS = 256;
constexpr size_t MAX_NULL_ORDER_KEYS = 3;

Relations get_usable_indexes(const AnalysisContext *ctx, const Plan *scan)
{
    return ctx->settings->index_selection && !scan->no_indexes ? scan->relation->indexes : (Relations){};
}

static const Expr *remap_to_index_column(AnalysisContext *ctx, const Expr *e, void *data)
{
    const IndexItems *items = data;
    for (size_t i = items->len; i--;)
        if (e->kind == EXPR_COLUMN ? items->items[i].column == e->index
                                   : e->kind == EXPR_CALL && items->items[i].expression == e->hash)
            return make_column(ctx, (int)i, e->type);
    return nullptr;
}

Plan *make_covering_scan(AnalysisContext *ctx, const Plan *scan, Relation *index)
{
    Ints covered = index_get_columns(ctx->arena, index->items);
    if (!ints_is_subset(scan->out, covered) || !ints_is_subset(exprs_get_columns(ctx, scan->cond), covered))
        return nullptr;
    if (index->unknown_reason)
        raise_unsupported(ctx, "%s", index->unknown_reason);
    Plan index_scan = *scan;
    index_scan.relation = index;
    index_scan.no_indexes = true;
    index_scan.out =
        ints_map(ctx->arena, scan->out, ints_invert(ctx->arena, covered, scan->relation->layout.columns.len));
    index_scan.cond = exprs_rewrite(ctx, scan->cond, remap_to_index_column, &index->items);
    return plan_new(ctx, index_scan);
}

/* Returns the index of the scan's order among those that the server tries for `columns`, or SIZE_MAX if absent. */
static size_t get_order_rank(AnalysisContext *ctx, const Plan *scan, Ints columns)
{
    const Layout *layout = &scan->relation->layout;
    Ints required = ints_map(ctx->arena, columns, scan->out);
    if (layout->key.len < required.len || !ints_is_subset(layout->distribution, required))
        return SIZE_MAX;
    size_t rank = 0;
    for (size_t i = 0; i < required.len; i++) {
        SortKey key = layout->key.items[i];
        if (key.column != required.items[i]
            || (required.len > MAX_NULL_ORDER_KEYS && key.nulls_first != key.descending))
            return SIZE_MAX;
        rank = required.len > MAX_NULL_ORDER_KEYS ? 2 * rank + key.descending
                                                  : 4 * rank + (key.descending ? 2 : 0) + !key.nulls_first;
        if (rank >= MAX_ORDERS)
            return SIZE_MAX;
    }
    return rank;
}

/* There is no cost model: the lowest order rank is selected, and on a tie the table precedes its indexes. */
static Plan *select_ordered_scan(AnalysisContext *ctx, Plan *scan, Ints columns)
{
    size_t best_rank = get_order_rank(ctx, scan, columns);
    Plan *best = best_rank < SIZE_MAX ? scan : nullptr;
    Relations indexes = get_usable_indexes(ctx, scan);
    vec_each (index, &indexes) {
        Plan *index_scan = make_covering_scan(ctx, scan, *index);
        size_t rank = index_scan ? get_order_rank(ctx, index_scan, columns) : SIZE_MAX;
        if (rank < best_rank) {
            best = index_scan;
            best_rank = rank;
        }
    }
    if (best && best != scan)
        record_rule_hit(ctx, RULE_INDEX_BY_KEY);
    return best;
}

/* An expression that references exactly one column maps to that column. */
static Ints map_to_input_columns(AnalysisContext *ctx, const Plan *p, Ints columns)
{
    Ints below = ints_map(ctx->arena, columns, get_o2i_map(ctx, p));
    for (size_t i = 0; (p->kind == PLAN_PROJECT || p->kind == PLAN_PROJECT_SET) && i < below.len; i++) {
        int expr_index = columns.items[i] - (p->kind == PLAN_PROJECT_SET);
        const Expr *e = expr_index < 0 ? nullptr : p->exprs.items[expr_index];
        if (e && expr_is_pure(e) && !expr_has(e, EXPR_SET) && e->min_column == e->max_column)
            below.items[i] = e->min_column;
    }
    return below;
}

static bool has_key_prefix(Ints key, Ints columns)
{
    return columns.len <= key.len && ints_equal((Ints){key.items, columns.len, 0}, columns);
}

Plan *try_better_locality(AnalysisContext *ctx, Plan *p, Ints columns)
{
    switch (p->kind) {
    case PLAN_SCAN: return select_ordered_scan(ctx, p, columns);
    case PLAN_DEDUP: return ctx->behavior_flags->dedup_locality && has_key_prefix(p->keys, columns) ? p : nullptr;
    case PLAN_AGGREGATE:
    case PLAN_TOP_N: return has_key_prefix(p->keys, columns) ? p : nullptr;
    case PLAN_WINDOW: return has_key_prefix(get_partition_key(ctx, p->exprs.items[0]), columns) ? p : nullptr;
    case PLAN_JOIN:
        if (get_right(p)->kind != PLAN_NOW || !is_dynamic_filter(p))
            return nullptr;
        break;
    case PLAN_FILTER:
    case PLAN_PROJECT:
    case PLAN_PROJECT_SET:
    case PLAN_HOP:
    case PLAN_UNION: break;
    default: return nullptr;
    }
    Ints below = map_to_input_columns(ctx, p, columns);
    Plans inputs = {};
    vec_each (input, &p->inputs) {
        Plan *local = ints_has(below, -1)                  ? nullptr
                      : p->kind == PLAN_JOIN && inputs.len ? *input
                                                           : try_better_locality(ctx, *input, below);
        if (!local)
            return nullptr;
        vec_push(ctx->arena, &inputs, local);
    }
    return plan_replace_inputs(ctx, p, inputs);
}

static Plan *find_cheapest_index(AnalysisContext *ctx, const Plan *scan)
{
    Relations indexes = get_usable_indexes(ctx, scan);
    if (!indexes.len)
        return nullptr;
    ScanCost filtered = estimate_scan_cost(ctx, &scan->relation->layout, scan->cond),
             full_scan = estimate_scan_cost(ctx, &scan->relation->layout, (Exprs){});
    ScanCost min_cost = full_scan.cost < filtered.cost ? full_scan : filtered;
    Plan *best = nullptr;
    vec_each (index, &indexes) {
        Plan *index_scan = min_cost.point_lookup && !best ? nullptr : make_covering_scan(ctx, scan, *index);
        ScanCost cost = index_scan ? estimate_scan_cost(ctx, &(*index)->layout, index_scan->cond) : min_cost;
        if (cost.cost < min_cost.cost) {
            min_cost = cost;
            best = index_scan;
        }
    }
    return best;
}

Plan *optimize_filtered_scan(AnalysisContext *ctx, Plan *scan)
{
    if (!ctx->behavior_flags->index_by_predicate || !ctx->settings->index_selection)
        return nullptr;
    Plan *index = find_cheapest_index(ctx, scan), *split = split_by_key_values(ctx, index ? index : scan);
    if (index)
        record_rule_hit(ctx, RULE_INDEX_BY_PREDICATE);
    return split ? split : index;
}
