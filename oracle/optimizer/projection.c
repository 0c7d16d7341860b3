/* Moves and merges projections, which determines the direct input of a join or aggregate that later rules match. */
#include "oracle/optimizer/rewrite.h"

static void count_column_refs(Exprs list, int *ref_counts)
{
    vec_each (e, &list) {
        if ((*e)->kind == EXPR_COLUMN)
            ref_counts[(*e)->index]++;
        else if (expr_has(*e, EXPR_COLUMN))
            count_column_refs((*e)->args, ref_counts);
    }
}

/* Does not apply if the merged projection would evaluate a call twice. */
Plan *merge_projections(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_PROJECT || get_input(p)->kind != PLAN_PROJECT)
        return nullptr;
    Plan *inner = get_input(p);
    int *ref_counts = arena_array(ctx->arena, int, inner->exprs.len);
    count_column_refs(p->exprs, ref_counts);
    for (size_t i = 0; i < inner->exprs.len; i++)
        if (ref_counts[i] > 1 && inner->exprs.items[i]->kind == EXPR_CALL)
            return nullptr;
    return plan_project(ctx, get_input(inner), exprs_substitute(ctx, p->exprs, inner->exprs));
}

Plan *drop_identity_projection(AnalysisContext *ctx, Plan *p)
{
    bool is_identity = p->kind == PLAN_PROJECT && ints_is_identity(get_o2i_map(ctx, p), get_input(p)->types.len);
    return is_identity ? get_input(p) : nullptr;
}

/* Whether `side` is a projection whose outputs in `referenced` are all plain column references. */
static bool can_pull_up_projection(const Plan *side, int first, Ints referenced)
{
    if (side->kind != PLAN_PROJECT)
        return false;
    vec_each (column, &referenced)
        if (*column >= first && *column < first + get_width(side)
            && side->exprs.items[*column - first]->kind != EXPR_COLUMN)
            return false;
    return true;
}

Plan *pull_up_join_projections(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_JOIN || p->join == JOIN_FULL)
        return nullptr;
    Plan *left = get_left(p), *right = get_right(p);
    Ints referenced = exprs_get_columns(ctx, p->cond);
    bool from_left = p->join != JOIN_RIGHT && can_pull_up_projection(left, 0, referenced);
    bool from_right =
        p->join != JOIN_LEFT && !is_semi_or_anti(p->join) && can_pull_up_projection(right, get_width(left), referenced);
    if (!from_left && !from_right)
        return nullptr;
    Exprs left_exprs = from_left ? left->exprs : make_all_refs(ctx, left);
    Exprs right_exprs = from_right ? right->exprs : make_all_refs(ctx, right);
    left = from_left ? get_input(left) : left;
    right = from_right ? get_input(right) : right;
    Exprs both = exprs_concat(ctx, left_exprs, exprs_shift(ctx, right_exprs, 0, get_width(left))), out = {};
    vec_each (column, &p->out)
        vec_push(ctx->arena, &out, both.items[*column]);
    return plan_project(
        ctx, plan_join(ctx, left, right, p->join, cond_simplify(ctx, exprs_substitute(ctx, p->cond, both))), out);
}

Plan *merge_projection_into_join(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_PROJECT || get_input(p)->kind != PLAN_JOIN)
        return nullptr;
    Plan *join = get_input(p);
    Ints sources = get_o2i_map(ctx, p);
    if (ints_has(sources, -1) || ints_sort_unique(ctx->arena, sources).len < sources.len)
        return nullptr;
    return plan_projected_join(ctx, get_left(join), get_right(join), join->join, join->cond,
                               ints_map(ctx->arena, sources, join->out));
}

/* After this rule the group key is in input column order, not in GROUP BY order. */
Plan *merge_projection_into_aggregate(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_AGGREGATE || get_input(p)->kind != PLAN_PROJECT)
        return nullptr;
    Ints sources = get_o2i_map(ctx, get_input(p));
    if (ints_has(sources, -1))
        return nullptr;
    RemappedPlan merged = remap_unary(ctx, p, (RemappedPlan){get_input(get_input(p)), sources});
    return project_if_needed(ctx, merged.plan, merged.map);
}
