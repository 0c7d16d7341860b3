/* Rebuilds an operator after its input columns have been reordered, removed or added. */
#include "oracle/optimizer/rewrite.h"

/* Returns `input.map` extended with the `added_count` columns that the operator appends. */
static Ints extend_input_map(AnalysisContext *ctx, RemappedPlan input, int added_count)
{
    return ints_concat(ctx->arena, input.map,
                       ints_make_range(ctx->arena, get_width(input.plan), get_width(input.plan) + added_count));
}

static Ints shift_map(AnalysisContext *ctx, Ints map, int delta)
{
    Ints shifted = ints_shift(ctx->arena, map, 0);
    vec_each (column, &shifted)
        *column += *column < 0 ? 0 : delta;
    return shifted;
}

/* Drops the outputs whose columns `inner_map` removes. */
static RemappedPlan remap_outputs(AnalysisContext *ctx, Plan copy, Ints inner_map)
{
    Ints mapped = ints_map(ctx->arena, copy.out, inner_map), map = ints_shift(ctx->arena, mapped, 0);
    copy.out = (Ints){};
    vec_each (column, &map) {
        if (*column < 0)
            continue;
        vec_push(ctx->arena, &copy.out, *column);
        *column = (int)copy.out.len - 1;
    }
    return (RemappedPlan){plan_new(ctx, copy), map};
}

RemappedPlan remap_unary(AnalysisContext *ctx, Plan *p, RemappedPlan input)
{
    Arena *a = ctx->arena;
    Plan copy = *p;
    copy.inputs = make_plan_list(ctx, input.plan, nullptr);
    copy.exprs = exprs_map(ctx, p->exprs, input.map);
    copy.cond = cond_map(ctx, p->cond, input.map);
    copy.keys = ints_map(a, p->keys, input.map);
    copy.order = order_map(a, p->order, input.map);
    Ints map;
    switch (p->kind) {
    case PLAN_HOP: return remap_outputs(ctx, copy, extend_input_map(ctx, input, 2));
    case PLAN_MATCH:
    case PLAN_PROJECT:
    case PLAN_PROJECT_SET: map = get_all_columns(ctx, p); break;
    case PLAN_AGGREGATE: {
        Ints sorted = ints_sort_unique(a, copy.keys);
        map = ints_concat(a, ints_map(a, copy.keys, ints_invert(a, sorted, input.plan->types.len)),
                          ints_make_range(a, (int)sorted.len, (int)(sorted.len + p->exprs.len)));
        copy.keys = sorted;
        break;
    }
    case PLAN_EXPAND:
        map = ints_concat(a, ints_concat(a, input.map, shift_map(ctx, input.map, get_width(input.plan))),
                          ints_make_one(a, 2 * get_width(input.plan)));
        break;
    default: map = extend_input_map(ctx, input, get_width(p) - get_width(get_input(p)));
    }
    return (RemappedPlan){plan_new(ctx, copy), map};
}

RemappedPlan remap_join(AnalysisContext *ctx, Plan *p, RemappedPlan left, RemappedPlan right)
{
    Ints map = ints_concat(ctx->arena, left.map, shift_map(ctx, right.map, get_width(left.plan)));
    Plan copy = *p;
    copy.inputs = make_plan_list(ctx, left.plan, right.plan);
    copy.cond = cond_map(ctx, p->cond, map);
    return remap_outputs(ctx, copy, map);
}
