/* Simplifies conditions that the server proves always false, or true for every non-NULL value. */
#include "oracle/ir/analysis.h"
#include "oracle/optimizer/rewrite.h"

static bool is_negation_of(const Expr *x, const Expr *y)
{
    return expr_is(x, OP_NOT) && expr_equal(x->args.items[0], y);
}

static bool is_constant_bool(const Expr *e, bool expected)
{
    int64_t value;
    return expr_is_constant(e) && fold_integer(e, &value) == FOLDED_VALUE && value == expected;
}

static const Expr *simplify_predicate(AnalysisContext *ctx, const Expr *e, void *)
{
    Exprs columns = get_strict_columns(ctx, e);
    if (columns.len > 1)
        return e;
    if (columns.len && is_null_given(e, (Ints){}))
        return make_bool(ctx, false);
    if (!expr_is(e, OP_OR) && !expr_is(e, OP_AND))
        return e;
    const Expr *x = e->args.items[0], *y = e->args.items[1];
    bool is_or = e->op == OP_OR;
    if (is_constant_bool(x, is_or) || expr_is_bool(y, is_or))
        return make_bool(ctx, is_or);
    if (x->kind != EXPR_CALL || y->kind != EXPR_CALL || !(is_negation_of(x, y) || is_negation_of(y, x)))
        return e;
    return is_or && columns.len ? make_predicate(ctx, OP_IS_NOT_NULL, columns.items[0], nullptr)
                                : make_bool(ctx, is_or);
}

Exprs simplify_conjuncts(AnalysisContext *ctx, Exprs cond)
{
    Exprs simpler = exprs_rewrite(ctx, cond, simplify_predicate, nullptr);
    return simpler.items == cond.items ? cond : cond_simplify(ctx, simpler);
}

Plan *simplify_filter(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_FILTER)
        return nullptr;
    Exprs cond = p->cond;
    vec_each (e, &p->cond)
        if (expr_is(*e, OP_NOT) && exprs_find(p->cond, (*e)->args.items[0]) >= 0)
            cond = EXPRS(ctx, make_bool(ctx, false));
    cond = simplify_conjuncts(ctx, cond);
    return cond.items == p->cond.items && cond.len ? nullptr : plan_filter(ctx, get_input(p), cond);
}

/* The server evaluates any constant conjunct. A false one removes the plan below it, and with it a correlation that
 * could not be unnested. */
Plan *require_evaluated_constants(AnalysisContext *ctx, Plan *p)
{
    int64_t value;
    vec_each (e, &p->cond)
        if (p->kind == PLAN_FILTER && (*e)->kind != EXPR_LITERAL && expr_is_constant(*e)
            && fold_integer(*e, &value) == FOLDED_UNKNOWN)
            raise_unsupported(ctx, "the value of a constant condition decides whether a subquery must be unnested");
    return nullptr;
}

/* Batch queries only: a streaming job keeps the scans below an always-false filter. */
Plan *eliminate_false_filter(AnalysisContext *ctx, Plan *p)
{
    vec_each (e, &p->cond)
        if (p->kind == PLAN_FILTER && (expr_is_bool(*e, false) || is_constant_bool(*e, false)))
            return plan_new(ctx, (Plan){.kind = PLAN_VALUES, .types = p->types});
    return nullptr;
}
