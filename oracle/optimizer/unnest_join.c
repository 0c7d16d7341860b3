/* General unnesting: pushes an Apply of a domain into the join inputs that require it. */
#include "oracle/optimizer/unnest.h"

typedef struct ApplySplit {
    int domain_width, left_width;
    bool to_left, to_right;
    Exprs left, right, above; /* the Apply's conjuncts, by destination */
} ApplySplit;

/* The preserved side of an outer join always gets the domain, so that its rows exist for every domain value. */
static void choose_sides(AnalysisContext *ctx, const Plan *apply, const Plan *join, ApplySplit *s)
{
    s->to_left = plan_is_correlated(ctx, get_left(join), apply->correlation);
    s->to_right = plan_is_correlated(ctx, get_right(join), apply->correlation);
    s->to_left |= join->join == JOIN_INNER || join->join == JOIN_ASOF ? !s->to_right : join->join != JOIN_RIGHT;
    s->to_right |= pads_left(join->join);
}

static void partition_conjuncts(AnalysisContext *ctx, Exprs cond, ApplySplit *s)
{
    Ints left_columns = ints_make_range(ctx->arena, s->domain_width, s->domain_width + s->left_width);
    vec_each (e, &cond) {
        Exprs conjunct = {e, 1, 0};
        if (s->to_left && (*e)->max_column < s->domain_width + s->left_width)
            vec_push(ctx->arena, &s->left, *e);
        else if (s->to_right && cond_extract_disjoint(ctx, &conjunct, left_columns).len)
            vec_push(ctx->arena, &s->right, exprs_shift(ctx, EXPRS(ctx, *e), s->domain_width, -s->left_width).items[0]);
        else
            vec_push(ctx->arena, &s->above, *e);
    }
}

Plan *push_apply_through_join(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_APPLY || get_right(p)->kind != PLAN_JOIN
        || !plan_is_correlated(ctx, get_right(p), p->correlation))
        return nullptr;
    Arena *a = ctx->arena;
    Plan *join = get_right(p);
    if (!ints_is_identity(join->out, (size_t)get_internal_width(join))) {
        Plan *full = plan_join(ctx, get_left(join), get_right(join), join->join, join->cond);
        return make_inner_apply(ctx, p, project_columns(ctx, full, join->out), p->cond);
    }
    ApplySplit s = {.domain_width = get_width(get_left(p)), .left_width = get_width(get_left(join))};
    choose_sides(ctx, p, join, &s);
    partition_conjuncts(ctx, p->cond, &s);
    Plan *left = s.to_left ? make_inner_apply(ctx, p, get_left(join), s.left) : get_left(join);
    Plan *right = s.to_right ? make_inner_apply(ctx, p, get_right(join), s.right) : get_right(join);
    /* Maps the Apply's columns (domain, left, right) to those of the new join. */
    int domain_start = s.to_left ? 0 : s.left_width, left_start = s.to_left ? s.domain_width : 0,
        end = get_width(left) + get_width(right);
    Ints map = ints_concat3(a, ints_make_range(a, domain_start, domain_start + s.domain_width),
                            ints_make_range(a, left_start, left_start + s.left_width),
                            ints_make_range(a, end - get_width(get_right(join)), end));
    vec_each (e, &join->cond)
        if (!s.to_left && expr_is_correlated(*e, p->correlation))
            raise_unsupported(ctx, "a correlated join condition that the server's planner maps to the wrong columns");
    if (s.to_right && s.above.len)
        raise_unsupported(
            ctx, "a correlated condition over both sides of a join, which the server's planner remaps incorrectly");
    Exprs cond = exprs_map(ctx, remap_to_domain(ctx, join->cond, p->correlation, s.domain_width), map);
    if (s.to_left && s.to_right)
        cond = exprs_concat(ctx, cond, make_null_safe_cond(ctx, left, get_all_columns(ctx, get_left(p))));
    map.len = p->types.len;
    return plan_filter(ctx, plan_projected_join(ctx, left, right, join->join, cond, map), s.above);
}
