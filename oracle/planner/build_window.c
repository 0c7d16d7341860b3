/* Plans the window functions and table functions of a select list. */
#include "oracle/planner/planner.h"

#include "common/text.h"

typedef struct WindowBuilder {
    Exprs projection; /* the input's columns come first */
    Exprs calls;
    int first_call; /* column index of the first call's result, or 0 while `projection` is being built */
} WindowBuilder;

bool is_ranking(const Expr *window_call)
{
    return strcmp(window_call->text, "row_number") == 0 || strstr(window_call->text, "rank");
}

[[noreturn]] static void raise_unordered_ranking(AnalysisContext *ctx, const Expr *call)
{
    diagnose_rule(ctx, RULE_RANK_WITHOUT_ORDER, 0, "A ranking function requires ORDER BY.",
                  "Add ORDER BY to its window.");
    Text partition = {.arena = ctx->arena};
    Ints columns = get_partition_key(ctx, call);
    if (ints_has(columns, -1))
        raise_opaque_error(ctx, 0, "A ranking function requires ORDER BY in its window.",
                           "Add ORDER BY to the OVER clause.");
    vec_each (column, &columns)
        text_printf(&partition, "%s$%d", partition.len ? ", " : "PARTITION BY ", *column);
    raise_error(ctx, "Invalid input syntax: window rank function without order by: %s() OVER(%s)", call->text,
                text_str(&partition));
}

static const Expr *add_window_call(AnalysisContext *ctx, const Expr *call, void *data)
{
    WindowBuilder *w = data;
    if (w->first_call && is_ranking(call) && !expr_get_part(call, PART_ORDER).len)
        raise_unordered_ranking(ctx, call);
    call = project_call_part(ctx, &w->projection, call, PART_ARGS, "args");
    call = project_call_part(ctx, &w->projection, call, PART_PARTITION, "partition_by");
    call = project_call_part(ctx, &w->projection, call, PART_ORDER, "order_by");
    return make_column(ctx, w->first_call + exprs_intern(ctx, &w->calls, call), call->type);
}

static const Expr *extract_window_call(AnalysisContext *ctx, const Expr *e, void *data)
{
    return e->kind == EXPR_WINDOW     ? expand_aggregate(ctx, e, add_window_call, data)
           : expr_has(e, EXPR_WINDOW) ? nullptr
                                      : e;
}

Plan *plan_windows(AnalysisContext *ctx, Plan *input, Exprs *items)
{
    WindowBuilder w = {.projection = make_all_refs(ctx, input)};
    (void)exprs_rewrite(ctx, *items, extract_window_call, &w);
    w.first_call = (int)w.projection.len;
    if (!w.first_call)
        raise_unsupported(ctx, "a window function whose input has no columns");
    *items = exprs_rewrite(ctx, *items, extract_window_call, &w);
    return plan_new_unary(ctx, plan_project(ctx, input, w.projection), (Plan){.kind = PLAN_WINDOW, .exprs = w.calls});
}

static const Expr *extract_table_function(AnalysisContext *ctx, const Expr *e, void *data)
{
    Exprs *below = data;
    if (e->kind != EXPR_SET)
        return expr_has(e, EXPR_SET) ? nullptr : e;
    vec_push(ctx->arena, below, e);
    return make_column(ctx, (int)below->len - 1, e->type);
}

Plan *plan_project_set(AnalysisContext *ctx, Plan *input, Exprs items)
{
    if (!exprs_have(items, EXPR_SET))
        return plan_project(ctx, input, items);
    record_rule_hit(ctx, RULE_PROJECT_SET);
    Exprs below = make_all_refs(ctx, input);
    items = exprs_clone(ctx, items);
    vec_each (e, &items)
        *e = expr_replace_args(ctx, *e, exprs_rewrite(ctx, (*e)->args, extract_table_function, &below));
    if (below.len > input->types.len) {
        input = plan_project_set(ctx, input, below);
        if (input->kind != PLAN_PROJECT_SET)
            raise_unsupported(ctx, "table functions nested more than two levels deep");
        items = exprs_shift(ctx, items, 0, 1);
    }
    return plan_new_unary(
        ctx, input, (Plan){.kind = exprs_have(items, EXPR_SET) ? PLAN_PROJECT_SET : PLAN_PROJECT, .exprs = items});
}
