/* Rewrites a filter on now() to a semi join with a Now node. */
#include "oracle/ir/analysis.h"
#include "oracle/optimizer/rewrite.h"

Plan *split_now_conjuncts(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_FILTER || p->cond.len == 1 || !exprs_have(p->cond, EXPR_NOW))
        return nullptr;
    Exprs rest = p->cond, now_exprs = exprs_extract(ctx, &rest, 1U << EXPR_NOW, nullptr);
    Plan *plan = plan_filter(ctx, get_input(p), rest);
    vec_each (e, &now_exprs)
        plan = plan_filter(ctx, plan, EXPRS(ctx, *e));
    return plan;
}

/* Rewrites `x > now() OR y` to the union of the rows that satisfy y and the remaining rows with x > now(). */
Plan *split_now_disjunct(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_FILTER || p->cond.len != 1 || !expr_is(p->cond.items[0], OP_OR)
        || !expr_has(p->cond.items[0], EXPR_NOW))
        return nullptr;
    Exprs rest = split_operands(ctx, p->cond.items[0], OP_OR),
          now_exprs = exprs_extract(ctx, &rest, 1U << EXPR_NOW, nullptr);
    if (now_exprs.len != 1)
        return nullptr;
    record_rule_hit(ctx, RULE_NOW_UNDER_OR);
    const Expr *other = combine_operands(ctx, rest, OP_OR);
    Plan *share = plan_share(ctx, get_input(p));
    vec_push(ctx->arena, &now_exprs, make_predicate(ctx, OP_IS_NOT_TRUE, other, nullptr));
    Plan *now_branch = plan_filter(ctx, share, cond_simplify(ctx, now_exprs));
    return plan_union_all(ctx, make_plan_list(ctx, now_branch, plan_filter(ctx, share, cond_from_expr(ctx, other))));
}

static const Expr *replace_now_with_column(AnalysisContext *ctx, const Expr *e, void *data)
{
    return e->kind == EXPR_NOW ? make_column(ctx, *(int *)data, e->type) : nullptr;
}

/* Returns `e` with its column operand first if the other operand is non-decreasing in now(); otherwise null. */
static const Expr *match_now_comparison(AnalysisContext *ctx, const Expr *e)
{
    if (!expr_has(e, EXPR_NOW) || !(is_inequality(e) || expr_is(e, OP_EQ)))
        return nullptr;
    bool mirrored = expr_has(e->args.items[0], EXPR_NOW);
    const Expr *value = e->args.items[mirrored], *now_expr = e->args.items[!mirrored];
    if (expr_has(value, EXPR_NOW) || !expr_has(value, EXPR_COLUMN) || expr_has(now_expr, EXPR_COLUMN)
        || analyze_monotonicity(ctx, now_expr).direction != MONO_INCREASING)
        return nullptr;
    return make_predicate(ctx, mirrored ? mirror_comparison(e->op) : e->op, value, now_expr);
}

/* After `split_now_conjuncts`, a filter on now() has exactly one conjunct. */
Plan *convert_now_filter_to_join(AnalysisContext *ctx, Plan *p)
{
    const Expr *comparison =
        p->kind == PLAN_FILTER && p->cond.len == 1 ? match_now_comparison(ctx, p->cond.items[0]) : nullptr;
    if (!comparison)
        return nullptr;
    record_rule_hit(ctx, RULE_NOW_FILTER);
    int now_column = get_width(p);
    Plan *now = plan_new(ctx, (Plan){.kind = PLAN_NOW});
    return plan_join(ctx, get_input(p), now, JOIN_SEMI,
                     EXPRS(ctx, expr_rewrite(ctx, comparison, replace_now_with_column, &now_column)));
}
