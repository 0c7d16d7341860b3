/* The domain of a lateral join. The server deduplicates the outer columns of each right-side expression and
 * concatenates the lists. The domain is therefore unsorted, which affects index selection, and has a duplicate for a
 * column that two expressions reference, which prevents its elimination. */
#include "oracle/planner/planner.h"

typedef struct OuterRefCollector {
    AnalysisContext *ctx;
    const Correlation *correlation;
    Ints columns;
} OuterRefCollector;

static void collect_query_refs(OuterRefCollector *r, const Bound *q);

static void collect_nested_refs(OuterRefCollector *r, const Expr *e)
{
    consume_budget(r->ctx, 1, 0);
    if (e->kind == EXPR_OUTER && e->correlation == r->correlation)
        vec_push(r->ctx->arena, &r->columns, e->index);
    if (e->kind == EXPR_SUBQUERY)
        collect_query_refs(r, e->subquery->query);
    if (expr_has(e, EXPR_OUTER) || expr_has(e, EXPR_SUBQUERY))
        vec_each (arg, &e->args)
            collect_nested_refs(r, *arg);
}

static void collect_expr_refs(OuterRefCollector *r, const Expr *e)
{
    if (!e)
        return;
    OuterRefCollector nested = {.ctx = r->ctx, .correlation = r->correlation};
    collect_nested_refs(&nested, e);
    Ints unique = ints_sort_unique(r->ctx->arena, nested.columns);
    vec_extend(r->ctx->arena, &r->columns, &unique);
}

static void collect_from_refs(OuterRefCollector *r, const BoundFrom *f)
{
    if (!f)
        return;
    collect_expr_refs(r, f->on);
    collect_expr_refs(r, f->call);
    collect_from_refs(r, f->left);
    collect_from_refs(r, f->right);
    collect_query_refs(r, f->query);
    if (f->shared && f->shared->plan && f->shared->plan->kind_mask & KIND(CORRELATED))
        collect_query_refs(r, f->shared->query);
}

static void collect_query_refs(OuterRefCollector *r, const Bound *q)
{
    if (!q)
        return;
    consume_budget(r->ctx, 1, 0);
    Exprs items = exprs_concat(r->ctx, q->items, q->group);
    vec_each (e, &items)
        collect_expr_refs(r, *e);
    collect_expr_refs(r, q->where);
    collect_expr_refs(r, q->having);
    collect_from_refs(r, q->from);
    collect_query_refs(r, q->left);
    collect_query_refs(r, q->right);
    vec_each (e, &q->extra_order_exprs)
        collect_expr_refs(r, *e);
}

Ints get_lateral_domain(AnalysisContext *ctx, const BoundFrom *join)
{
    OuterRefCollector collector = {.ctx = ctx, .correlation = join->correlation};
    collect_from_refs(&collector, join->right);
    return ints_concat(ctx->arena, collector.columns,
                       ints_subtract(ctx->arena, join->correlation->columns, collector.columns));
}
