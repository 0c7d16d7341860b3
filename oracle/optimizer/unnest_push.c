/* General unnesting, middle step: pushes an Apply of a domain below the root of its right input. */
#include "oracle/optimizer/unnest.h"

typedef struct DomainMapping {
    const Correlation *correlation;
    int shift;
} DomainMapping;

static const Expr *remap_domain_ref(AnalysisContext *ctx, const Expr *e, void *data)
{
    const DomainMapping *r = data;
    if (e->kind == EXPR_OUTER && expr_is_correlated(e, r->correlation)) {
        int last = (int)r->correlation->columns.len - 1;
        while (last >= 0 && r->correlation->columns.items[last] != e->index)
            last--;
        return make_column(ctx, last, e->type);
    }
    return e->kind == EXPR_COLUMN ? make_column(ctx, e->index + r->shift, e->type) : nullptr;
}

Exprs remap_to_domain(AnalysisContext *ctx, Exprs list, const Correlation *c, int shift)
{
    return exprs_rewrite(ctx, list, remap_domain_ref, &(DomainMapping){c, shift});
}

Plan *make_inner_apply(AnalysisContext *ctx, const Plan *apply, Plan *right, Exprs cond)
{
    return plan_apply(ctx, get_left(apply), right,
                      (Plan){.cond = cond, .correlation = apply->correlation, .translated = true});
}

static Exprs remap_for_apply(AnalysisContext *ctx, const Plan *apply, Exprs list)
{
    return remap_to_domain(ctx, list, apply->correlation, get_width(get_left(apply)));
}

static Plan *transpose_filter(AnalysisContext *ctx, Plan *p, Plan *filter)
{
    Exprs rest = filter->cond, correlated = exprs_extract(ctx, &rest, 0, p->correlation);
    /* Keep the filter even if it is empty, so that the current pass continues to the Apply below it. */
    return plan_new_unary(
        ctx, make_inner_apply(ctx, p, get_input(filter), cond_and(ctx, p->cond, remap_for_apply(ctx, p, correlated))),
        (Plan){.kind = PLAN_FILTER, .cond = remap_for_apply(ctx, p, rest)});
}

static Plan *transpose_projection(AnalysisContext *ctx, Plan *p, Plan *project)
{
    Exprs exprs = exprs_concat(ctx, make_all_refs(ctx, get_left(p)), remap_for_apply(ctx, p, project->exprs));
    int domain_width = get_width(get_left(p));
    if (project->kind == PLAN_PROJECT)
        return plan_project(
            ctx,
            make_inner_apply(ctx, p, get_input(project), cond_simplify(ctx, exprs_substitute(ctx, p->cond, exprs))),
            exprs);
    if (ints_has(exprs_get_columns(ctx, p->cond), domain_width))
        raise_unsupported(ctx, "a correlated condition on the ordinality of a table function");
    Exprs cond = cond_simplify(ctx, exprs_substitute(ctx, exprs_shift(ctx, p->cond, domain_width + 1, -1), exprs));
    if (exprs_have(cond, EXPR_SET))
        return nullptr;
    Plan *rows = plan_new_unary(ctx, make_inner_apply(ctx, p, get_input(project), cond),
                                (Plan){.kind = PLAN_PROJECT_SET, .exprs = exprs});
    Ints out = ints_make_range(ctx->arena, 1, domain_width + 1); /* the row number follows the domain */
    return project_columns(ctx, rows, ints_union(ctx->arena, out, get_all_columns(ctx, rows)));
}

/* An aggregate without keys returns a row for empty input, so the domain is left-joined and never eliminated. */
static Plan *left_join_domain(AnalysisContext *ctx, Plan *p, Plan *input, Exprs *calls)
{
    Plan *marked = append_columns(ctx, input, EXPRS(ctx, make_integer(ctx, TYPE_INT4, 1)));
    Plan *rows =
        join_to_domain(ctx, get_left(p), get_left(p), marked, &(Plan){.join = JOIN_LEFT, .correlation = p->correlation},
                       get_all_columns(ctx, get_left(p)));
    const Expr *mark = make_column_ref(ctx, rows, get_width(rows) - 1);
    *calls = exprs_clone(ctx, *calls);
    vec_each (call, calls) {
        if (!expr_get_part(*call, PART_ARGS).len)
            *call = expr_replace_part(ctx, *call, PART_ARGS, EXPRS(ctx, mark));
        else if (strcmp((*call)->text, "array_agg") == 0 || strncmp((*call)->text, "jsonb_", 6) == 0)
            *call = expr_replace_part(ctx, *call, PART_FILTER,
                                      exprs_concat(ctx, expr_get_part(*call, PART_FILTER),
                                                   EXPRS(ctx, make_predicate(ctx, OP_IS_NOT_NULL, mark, nullptr))));
    }
    return rows;
}

/* Adds the domain columns to the group or partition key of `right`. */
static Plan *transpose_grouping(AnalysisContext *ctx, Plan *p, Plan *right)
{
    Arena *a = ctx->arena;
    int domain_width = get_width(get_left(p));
    Plan copy = *right;
    copy.exprs = remap_for_apply(ctx, p, right->exprs);
    copy.order =
        order_map(a, right->order, ints_make_range(a, domain_width, domain_width + get_width(get_input(right))));
    Plan *input = right->kind == PLAN_AGGREGATE && !right->keys.len
                      ? left_join_domain(ctx, p, get_input(right), &copy.exprs)
                      : make_inner_apply(ctx, p, get_input(right), (Exprs){});
    if (right->kind == PLAN_LIMIT) {
        copy.kind = PLAN_TOP_N;
        vec_push(a, &copy.order, (SortKey){});
    }
    if (right->kind == PLAN_WINDOW) {
        copy.exprs = exprs_clone(ctx, copy.exprs);
        vec_each (call, &copy.exprs)
            *call = expr_replace_part(
                ctx, *call, PART_PARTITION,
                exprs_concat(ctx, make_all_refs(ctx, get_left(p)), expr_get_part(*call, PART_PARTITION)));
    } else if (right->kind == PLAN_HOP) {
        copy.out = ints_make_range(a, 0, get_width(input) + 2);
    } else if (right->kind != PLAN_EXPAND) {
        copy.keys = ints_concat(a, ints_make_range(a, 0, domain_width), ints_shift(a, right->keys, domain_width));
    }
    Plan *result = plan_new_unary(ctx, input, copy);
    if (right->kind == PLAN_EXPAND)
        result = remove_columns(ctx, result, get_width(input), domain_width);
    return plan_filter(ctx, result, p->cond);
}

Plan *push_apply_down(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_APPLY)
        return nullptr;
    Plan *right = get_right(p);
    switch (right->kind) {
    case PLAN_FILTER: return transpose_filter(ctx, p, right);
    case PLAN_PROJECT:
    case PLAN_PROJECT_SET: return transpose_projection(ctx, p, right);
    case PLAN_UNION: {
        Plans inputs = {};
        vec_each (input, &right->inputs)
            vec_push(ctx->arena, &inputs, make_inner_apply(ctx, p, *input, p->cond));
        return plan_replace_inputs(ctx, right, inputs);
    }
    case PLAN_AGGREGATE:
    case PLAN_DEDUP:
    case PLAN_TOP_N:
    case PLAN_LIMIT:
    case PLAN_WINDOW:
    case PLAN_HOP:
    case PLAN_EXPAND: return transpose_grouping(ctx, p, right);
    default: return nullptr;
    }
}

Plan *push_apply_into_share(AnalysisContext *ctx, Plan *p)
{
    bool applies = p->kind == PLAN_APPLY && get_right(p)->kind == PLAN_SHARE;
    return applies ? make_inner_apply(ctx, p, get_input(get_right(p)), p->cond) : nullptr;
}
