/* Rewrites set operations to joins, unions and aggregates. */
#include "oracle/optimizer/rewrite.h"

/* For EXCEPT, only the first input is flattened. */
Plan *flatten_set_operation(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_UNION && p->kind != PLAN_INTERSECT && p->kind != PLAN_EXCEPT)
        return nullptr;
    Plans inputs = {};
    vec_each (input, &p->inputs) {
        if ((*input)->kind == p->kind && (*input)->all == p->all
            && (p->kind != PLAN_EXCEPT || input == p->inputs.items))
            vec_extend(ctx->arena, &inputs, &(*input)->inputs);
        else
            vec_push(ctx->arena, &inputs, *input);
    }
    return inputs.len > p->inputs.len ? plan_replace_inputs(ctx, p, inputs) : nullptr;
}

Plan *convert_set_op_to_join(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_INTERSECT && p->kind != PLAN_EXCEPT)
        return nullptr;
    record_rule_hit(ctx, p->kind == PLAN_INTERSECT ? RULE_INTERSECT : RULE_EXCEPT);
    Plan *join = get_left(p);
    for (size_t i = 1; i < p->inputs.len; i++)
        join = plan_join(ctx, join, p->inputs.items[i], p->kind == PLAN_INTERSECT ? JOIN_SEMI : JOIN_ANTI,
                         make_null_safe_cond(ctx, join, get_all_columns(ctx, join)));
    return plan_distinct(ctx, join);
}

Plan *convert_union_to_distinct(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_UNION || p->all)
        return nullptr;
    record_rule_hit(ctx, RULE_UNION_DISTINCT);
    return plan_distinct(ctx, plan_union_all(ctx, p->inputs));
}
