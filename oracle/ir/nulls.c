#include "oracle/ir/nulls.h"

#include "oracle/ir/analysis.h"

static bool is_null_rejecting(AnalysisContext *ctx, Exprs cond, int column)
{
    vec_each (e, &cond)
        if (is_null_given(expr_is(*e, OP_IS_NOT_NULL) ? (*e)->args.items[0] : *e, ints_make_one(ctx->arena, column)))
            return true;
    return false;
}

/* Returns the indices in `outputs` of the `candidates` for which `cond` does not reject NULL. */
static Ints filter_nullable(AnalysisContext *ctx, Ints outputs, Ints candidates, Exprs cond)
{
    Ints indices = {};
    for (size_t i = 0; i < outputs.len; i++)
        if (ints_has(candidates, outputs.items[i]) && !is_null_rejecting(ctx, cond, outputs.items[i]))
            vec_push(ctx->arena, &indices, (int)i);
    return indices;
}

static Ints derive_scan_nulls(AnalysisContext *ctx, const Plan *scan)
{
    Ints columns = {};
    vec_each (index, &scan->out) {
        const Column *column = &scan->relation->layout.columns.items[*index];
        if (!column->not_null && !column->generated && !column->included && !column->hidden)
            vec_push(ctx->arena, &columns, *index);
    }
    return filter_nullable(ctx, scan->out, columns, scan->cond);
}

static Ints derive_join_nulls(AnalysisContext *ctx, Plan *p)
{
    bool matches = p->join == JOIN_INNER || p->join == JOIN_SEMI || p->join == JOIN_ASOF;
    Ints left = pads_left(p->join) ? get_all_columns(ctx, get_left(p)) : get_nullable_columns(ctx, get_left(p)),
         right = pads_right(p->join) ? get_all_columns(ctx, get_right(p)) : get_nullable_columns(ctx, get_right(p));
    return filter_nullable(ctx, p->out,
                           ints_concat(ctx->arena, left, ints_shift(ctx->arena, right, get_width(get_left(p)))),
                           matches ? p->cond : (Exprs){});
}

static Ints derive_nulls(AnalysisContext *ctx, Plan *p)
{
    if (p->relation || p->kind == PLAN_JOIN)
        return p->relation ? derive_scan_nulls(ctx, p) : derive_join_nulls(ctx, p);
    Ints input_nulls = {}, columns = {};
    vec_each (input, &p->inputs)
        input_nulls = ints_union(ctx->arena, input_nulls, get_nullable_columns(ctx, *input));
    if (p->kind != PLAN_PROJECT)
        return input_nulls.len ? filter_nullable(ctx, get_o2i_map(ctx, p), input_nulls, p->cond) : input_nulls;
    for (size_t i = 0; i < p->exprs.len; i++)
        if (is_null_given(p->exprs.items[i], input_nulls))
            vec_push(ctx->arena, &columns, (int)i);
    return columns;
}

Ints get_nullable_columns(AnalysisContext *ctx, Plan *p)
{
    if (!p->nullable) {
        Ints columns = derive_nulls(ctx, p);
        p->nullable = arena_copy(ctx->arena, &columns, sizeof columns);
    }
    return *p->nullable;
}

static bool is_expr_never_null(AnalysisContext *ctx, const Plan *input, const Expr *e)
{
    if (e->kind != EXPR_CALL)
        return e->kind == EXPR_COLUMN ? is_never_null(ctx, input, e->index) : e->kind == EXPR_LITERAL && e->text;
    if (e->op == OP_COALESCE)
        return is_expr_never_null(ctx, input, vec_last(&e->args));
    bool keeps_values = (e->op >= OP_EQ && e->op <= OP_NOT) || (e->op >= OP_ADD && e->op <= OP_NEGATE)
                        || (e->op == OP_CAST && e->args.items[0]->type->kind != TYPE_JSONB);
    for (size_t i = 0; keeps_values && i < e->args.len; i++)
        keeps_values = is_expr_never_null(ctx, input, e->args.items[i]);
    return keeps_values;
}

bool is_never_null(AnalysisContext *ctx, const Plan *p, int column)
{
    consume_budget(ctx, 1, 0);
    switch (p->kind) {
    case PLAN_SCAN:
        return p->relation->layout.columns.items[p->out.items[column]].not_null
               || is_null_rejecting(ctx, p->cond, p->out.items[column]);
    case PLAN_PROJECT: return is_expr_never_null(ctx, get_input(p), p->exprs.items[column]);
    case PLAN_JOIN: {
        int index = p->out.items[column], left_width = get_width(get_left(p));
        return index < left_width ? !pads_left(p->join) && is_never_null(ctx, get_left(p), index)
                                  : !pads_right(p->join) && is_never_null(ctx, get_right(p), index - left_width);
    }
    case PLAN_UNION:
        vec_each (input, &p->inputs)
            if (!is_never_null(ctx, *input, column))
                return false;
        return true;
    case PLAN_FILTER: return is_null_rejecting(ctx, p->cond, column) || is_never_null(ctx, get_input(p), column);
    case PLAN_AGGREGATE:
        if (column >= (int)p->keys.len)
            return strcmp(p->exprs.items[column - p->keys.len]->text, "count") == 0;
        return !p->sets.len && is_never_null(ctx, get_input(p), p->keys.items[column]);
    case PLAN_SHARE:
    case PLAN_TOP_N:
    case PLAN_DEDUP:
    case PLAN_LOCALITY:
    case PLAN_WINDOW: return column < get_width(get_input(p)) && is_never_null(ctx, get_input(p), column);
    default: return false;
    }
}
