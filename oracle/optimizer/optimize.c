/* The order of the rewrite passes. It determines the plan shape, so it must match the server's. */
#include "oracle/base/known_bugs.h"
#include "oracle/optimizer/rewrite.h"

#define TOP_DOWN(kinds, ...) run_pass(ctx, p, &(Pass){.needs = (kinds), .rules = {__VA_ARGS__}}, nullptr)
#define BOTTOM_UP(kinds, ...) \
    run_pass(ctx, p, &(Pass){.needs = (kinds), .bottom_up = true, .rules = {__VA_ARGS__}}, nullptr)

static Plan *remove_redundant_operators(AnalysisContext *ctx, Plan *p)
{
    p = TOP_DOWN(KIND(AGGREGATE), drop_empty_aggregate);
    return BOTTOM_UP(KIND(PROJECT) | KIND(UNION), merge_projections, drop_identity_projection, fold_constant_projection,
                     merge_union_of_values, pull_up_join_projections, merge_projection_into_join,
                     merge_projection_into_aggregate);
}

[[noreturn]] static void raise_multiple_rows(AnalysisContext *ctx, const char *prefix)
{
    diagnose_rule(
        ctx, RULE_SCALAR_MANY_ROWS, 0,
        "A streaming query cannot check at run time that a scalar subquery returns one row, and the planner cannot "
        "prove it.",
        "Aggregate in the subquery, or add LIMIT 1.");
    raise_error(ctx, "%sScalar subquery might produce more than one row.", prefix);
}

/* Returns the last outermost Apply node in `p`, or null. */
static const Plan *find_remaining_apply(const Plan *p)
{
    for (size_t i = p->inputs.len; p->kind != PLAN_APPLY && i--;) {
        const Plan *found =
            p->inputs.items[i]->kind_mask & KIND(APPLY) ? find_remaining_apply(p->inputs.items[i]) : nullptr;
        if (found)
            return found;
    }
    return p->kind == PLAN_APPLY ? p : nullptr;
}

static Plan *unnest_subqueries(AnalysisContext *ctx, Plan *p, QueryMode mode)
{
    static const Pass PUSH_DOWN = {.needs = KIND(APPLY) | KIND(JOIN),
                                   .rules = {eliminate_apply, push_apply_down, push_apply_through_join,
                                             eliminate_cross_join, push_apply_into_share}};
    if (!(p->kind_mask & KIND(APPLY)))
        return p;
    p = BOTTOM_UP(KIND(APPLY), pull_up_predicate, pull_up_value, pull_up_aggregate, add_max_one_row,
                  convert_lateral_function, convert_apply_to_join);
    p = push_predicates(ctx, p);
    p = TOP_DOWN(KIND(CORRELATED), extract_correlated_values);
    bool is_batch = mode != QUERY_STREAM && ctx->behavior_flags->scalar_aggregate_joins;
    p = TOP_DOWN(KIND(APPLY), is_batch ? translate_batch_apply : translate_apply);
    for (bool changed = true; changed;)
        p = run_pass(ctx, p, &PUSH_DOWN, &changed);
    const Plan *remaining = find_remaining_apply(p);
    if (remaining && get_right(remaining)->kind == PLAN_ONE_ROW)
        raise_multiple_rows(ctx, "internal error: ");
    if (remaining) {
        set_diagnostic(ctx, 0,
                       "A subquery references the outer query below an operator that the planner cannot decorrelate.",
                       "Rewrite the subquery as an explicit join.");
        raise_error(ctx, "internal error: Subquery %s be unnested.",
                    ctx->behavior_flags->plain_wording ? "cannot" : "can not");
    }

    if (p->kind_mask & KIND(CORRELATED))
        raise_unsupported(ctx, "a correlated column that the server's planner leaves in the plan");
    return p;
}

static Plan *convert_windows(AnalysisContext *ctx, Plan *p, QueryMode mode)
{
    p = TOP_DOWN(KIND(WINDOW), split_windows);
    p = push_predicates(ctx, p);
    p = TOP_DOWN(KIND(PROJECT) | KIND(UNION) | KIND(WINDOW), merge_projections, drop_identity_projection,
                 fold_constant_projection, merge_union_of_values, convert_window_to_join,
                 mode == QUERY_STREAM ? convert_window_to_top_n : nullptr);
    if (mode == QUERY_BATCH)
        p = TOP_DOWN(KIND(WINDOW), convert_window_to_top_n);
    return TOP_DOWN(KIND(WINDOW), merge_windows);
}

Plan *optimize_plan(AnalysisContext *ctx, Plan *p, QueryMode mode)
{
    p = TOP_DOWN(KIND(AGGREGATE), expand_grouping_sets);
    if (mode == QUERY_STREAM)
        p = remove_redundant_operators(ctx, p);
    if (!ctx->settings->share_plans && mode == QUERY_STREAM && p->kind == PLAN_SHARE
        && is_bug_present(ctx, KNOWN_BUG_UNSHARED_VIEW))
        raise_frontend_panic(
            ctx, KNOWN_BUG_UNSHARED_VIEW, 0,
            "not implemented: call predicate_pushdown of the PlanRef instead of calling directly on LogicalShare");
    if (mode == QUERY_STREAM)
        p = ctx->settings->share_plans ? share_equal_subplans(ctx, p) : share_only_sources(ctx, p);
    p = BOTTOM_UP(KIND(UNION) | KIND(INTERSECT) | KIND(EXCEPT), flatten_set_operation);
    p = BOTTOM_UP(KIND(INTERSECT) | KIND(EXCEPT), convert_set_op_to_join);
    if (mode == QUERY_BATCH)
        p = p->kind_mask & KIND(APPLY) ? TOP_DOWN(KIND(FILTER), require_evaluated_constants, eliminate_false_filter)
                                       : TOP_DOWN(KIND(FILTER), eliminate_false_filter);
    p = TOP_DOWN(KIND(FUNCTION), convert_series_to_now, convert_table_function);
    p = unnest_subqueries(ctx, p, mode);
    if (p->kind_mask & KIND(ONE_ROW) && mode == QUERY_STREAM)
        raise_multiple_rows(ctx, "");
    p = TOP_DOWN(KIND(FILTER), simplify_filter);
    p = push_predicates(ctx, p);
    if (ctx->settings->join_ordering)
        p = TOP_DOWN(KIND(JOIN), order_joins);
    p = push_predicates(ctx, p);
    p = TOP_DOWN(KIND(FILTER), split_now_conjuncts, split_now_disjunct, convert_now_filter_to_join);
    p = TOP_DOWN(KIND(JOIN), compute_keys_below_join);
    p = convert_windows(ctx, p, mode);
    p = TOP_DOWN(KIND(UNION) | KIND(AGGREGATE), convert_union_to_distinct, split_distinct_aggregate);
    if (mode != QUERY_STREAM || is_bug_present(ctx, KNOWN_BUG_STALE_GROUP_KEY))
        p = TOP_DOWN(KIND(AGGREGATE), shorten_group_key);
    p = TOP_DOWN(KIND(JOIN), commute_right_join);
    p = prune_columns(ctx, p);
    p = push_predicates(ctx, p);
    return remove_redundant_operators(ctx, p);
}
