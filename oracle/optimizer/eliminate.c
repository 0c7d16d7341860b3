/* Rewrites that eliminate a relation referenced by the query from the plan. */
#include "oracle/optimizer/rewrite.h"

/* An aggregate with no keys and no calls returns one empty row for any input. */
Plan *drop_empty_aggregate(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_AGGREGATE || get_width(p))
        return nullptr;
    if (p->kind_mask & (KIND(SCAN) | KIND(SOURCE)))
        record_rule_hit(ctx, RULE_EMPTY_AGGREGATE);
    return plan_empty_row(ctx);
}

Plan *fold_constant_projection(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_PROJECT || p->rows.min != p->rows.max || p->rows.max == UNBOUNDED_ROWS)
        return nullptr;
    vec_each (e, &p->exprs)
        if (!expr_is_constant(*e))
            return nullptr;
    if (p->kind_mask & (KIND(SCAN) | KIND(SOURCE)))
        record_rule_hit(ctx, RULE_CONSTANT_PROJECTION);
    Exprs cells = {};
    for (uint64_t row = 0; row < p->rows.max; row++) {
        consume_budget(ctx, 1, 0);
        vec_extend(ctx->arena, &cells, &p->exprs);
    }
    return plan_new(ctx, (Plan){.kind = PLAN_VALUES, .exprs = cells, .limit = p->rows.max, .types = p->types});
}

Plan *merge_union_of_values(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_UNION || !p->all)
        return nullptr;
    Plan values = {.kind = PLAN_VALUES, .types = p->types};
    vec_each (input, &p->inputs) {
        if ((*input)->kind != PLAN_VALUES)
            return nullptr;
        vec_extend(ctx->arena, &values.exprs, &(*input)->exprs);
        values.limit += (*input)->limit;
    }
    return plan_new(ctx, values);
}

const char *explain_missing_scan(AnalysisContext *ctx, const BoundQuery *query, const Relation *relation)
{
    bool planned = false;
    vec_each (other, &query->bound->planned_relations)
        planned |= *other == relation;
    if (planned && bitset_contains(&ctx->prediction->rules, RULE_EMPTY_AGGREGATE))
        return "It is under an aggregate whose results are all unused, which the planner replaces by one empty row.";
    if (planned)
        return "It is under a constant select list with a known number of rows, which the planner replaces by VALUES.";
    if (bitset_contains(&ctx->prediction->rules, RULE_LITERAL_ABSORBS_SUBQUERY))
        return "It is in a subquery that a literal TRUE or FALSE makes irrelevant, or in an unused CTE.";
    if (bitset_contains(&ctx->prediction->rules, RULE_CONSTANT_CASE))
        return "It is in an unreachable branch of a constant CASE, or in an unused CTE.";
    return "It is only in an unused CTE.";
}
