/* Rewrites a table function in FROM to a Now node, or to a ProjectSet over one empty row. */
#include "oracle/optimizer/rewrite.h"

Plan *convert_series_to_now(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_FUNCTION || strcmp(p->exprs.items[0]->text, "generate_series") != 0)
        return nullptr;
    Exprs args = p->exprs.items[0]->args;
    if (args.len != 3 || args.items[1]->kind != EXPR_NOW)
        return nullptr;
    for (size_t i = 0; i < args.len; i += 2)
        if (!expr_is_constant(args.items[i]) || expr_is_null(args.items[i]))
            return nullptr;
    if (p->has_row_number)
        raise_unsupported(ctx,
                          "generate_series up to now() WITH ORDINALITY, whose last column the server's planner drops");
    record_rule_hit(ctx, RULE_SERIES_TO_NOW);
    return plan_new(ctx, (Plan){.kind = PLAN_NOW, .series = true, .exprs = EXPRS(ctx, args.items[0], args.items[2])});
}

Plan *convert_table_function(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_FUNCTION)
        return nullptr;
    if (exprs_have(p->exprs.items[0]->args, EXPR_SET))
        raise_unsupported(ctx, "a table function as the argument of one in FROM");
    Plan *rows = plan_new_unary(ctx, plan_empty_row(ctx), (Plan){.kind = PLAN_PROJECT_SET, .exprs = p->exprs});
    Exprs items = flatten_struct(ctx, make_column_ref(ctx, rows, 1));
    if (p->has_row_number)
        vec_push(ctx->arena, &items,
                 make_call(ctx, OP_ADD, get_scalar_type(TYPE_INT8),
                           EXPRS(ctx, make_column_ref(ctx, rows, 0), make_integer(ctx, TYPE_INT8, 1))));
    return plan_project(ctx, rows, items);
}
