/* Aggregate rewrites that change the group key, and therefore index selection for the input. */
#include "oracle/base/known_bugs.h"
#include "oracle/ir/dependencies.h"
#include "oracle/ir/functions.h"
#include "oracle/optimizer/rewrite.h"

static Plan *plan_expand(AnalysisContext *ctx, Plan *input, size_t set_count)
{
    if (set_count > 1)
        return plan_new_unary(ctx, input, (Plan){.kind = PLAN_EXPAND, .limit = set_count});
    Exprs flag = EXPRS(ctx, make_integer(ctx, TYPE_INT8, 0));
    return append_columns(ctx, input, exprs_concat(ctx, make_all_refs(ctx, input), flag));
}

/* Duplicates each row for each grouping set, and adds the set's index to the group key. */
Plan *expand_grouping_sets(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_AGGREGATE || !p->sets.len)
        return nullptr;
    record_rule_hit(ctx, RULE_GROUPING_SETS);
    Plan *rows = plan_expand(ctx, get_input(p), p->sets.len);
    int flag = (int)p->keys.len;
    Exprs calls = {}, out = make_column_refs(ctx, p, ints_make_range(ctx->arena, 0, flag)),
          shifted = exprs_shift(ctx, p->exprs, 0, get_width(get_input(p)));
    Exprs flag_ref = EXPRS(ctx, make_column(ctx, flag, get_scalar_type(TYPE_INT8)));
    vec_each (call, &shifted) {
        if (strcmp((*call)->text, "grouping") == 0) {
            vec_push(ctx->arena, &out, make_call(ctx, OP_CASE, (*call)->type, flag_ref));
        } else {
            vec_push(ctx->arena, &calls, *call);
            vec_push(ctx->arena, &out, make_column(ctx, flag + (int)calls.len, (*call)->type));
        }
    }
    Ints keys = ints_concat(ctx->arena, p->keys, ints_make_one(ctx->arena, get_width(rows) - 1));
    return plan_project(ctx, plan_aggregate(ctx, rows, keys, calls), out);
}

/* Returns the columns of the DISTINCT arguments, or an empty list if `p` cannot be split. */
static Ints get_distinct_operands(AnalysisContext *ctx, const Plan *p)
{
    Ints operands = {};
    bool has_distinct = false;
    vec_each (call, &p->exprs)
        has_distinct |= (*call)->distinct;
    vec_each (call, &p->exprs) {
        if (has_distinct && strcmp((*call)->text, "approx_percentile") == 0)
            raise_frontend_panic(ctx, KNOWN_BUG_PERCENTILE_WITH_DISTINCT, 0,
                                 "We shouldn't see agg kind approx_percentile here");
        if (aggregate_has_trait((*call)->text, AGGREGATE_ONE_PHASE)
            || (expr_get_part(*call, PART_ORDER).len && !aggregate_has_trait((*call)->text, AGGREGATE_IGNORES_ORDER)))
            return (Ints){};
        if ((*call)->distinct)
            operands = ints_union(ctx->arena, operands, exprs_get_columns(ctx, expr_get_part(*call, PART_ARGS)));
    }
    return operands;
}

/* Rewrites count(DISTINCT x) to a GROUP BY x followed by a count of the groups. */
Plan *split_distinct_aggregate(AnalysisContext *ctx, Plan *p)
{
    bool can_split = p->kind == PLAN_AGGREGATE && (!p->keys.len || ctx->settings->split_distinct);
    Ints operands = can_split ? get_distinct_operands(ctx, p) : (Ints){};
    if (!operands.len)
        return nullptr;
    record_rule_hit(ctx, RULE_DISTINCT_AGGREGATE);
    Arena *a = ctx->arena;
    Plan *input = operands.len > 1 ? plan_expand(ctx, get_input(p), operands.len) : get_input(p);
    Ints keys = ints_sort_unique(a, ints_concat(a, ints_concat(a, p->keys, operands),
                                                operands.len > 1 ? ints_make_one(a, get_width(input) - 1) : (Ints){}));
    Ints to_groups = ints_invert(a, keys, input->types.len);
    Exprs partial = {}, total = {};
    vec_each (item, &p->exprs) {
        const Expr *call = *item;
        Exprs args = call->distinct ? exprs_map(ctx, expr_get_part(call, PART_ARGS), to_groups) : (Exprs){};
        if (!call->distinct || expr_get_part(call, PART_FILTER).len) {
            vec_push(a, &partial,
                     call->distinct ? expr_replace_part(ctx, build_aggregate_call(ctx, "count", (Exprs){}), PART_FILTER,
                                                        expr_get_part(call, PART_FILTER))
                                    : call);
            vec_push(a, &args, make_column(ctx, (int)(keys.len + partial.len) - 1, vec_last(&partial)->type));
        }
        vec_push(a, &total, make_aggregate(ctx, call->text, call->type, args));
    }
    return plan_aggregate(ctx, plan_aggregate(ctx, input, keys, partial), ints_map(a, p->keys, to_groups), total);
}

/* If the group key determines all input columns, removes the key columns that the remaining ones determine. */
Plan *shorten_group_key(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_AGGREGATE || !p->keys.len)
        return nullptr;
    Arena *a = ctx->arena;
    Plan *input = get_input(p);
    Ints all_inputs = get_all_columns(ctx, input), keys = p->keys;
    if (!has_functional_dep(ctx, input, keys, all_inputs))
        return nullptr;
    Exprs removed = {};
    vec_each (key, &p->keys) {
        Ints candidate = ints_shift(a, keys, 0);
        vec_remove(&candidate, (size_t)ints_find(candidate, *key));
        if (!has_functional_dep(ctx, input, candidate, all_inputs))
            continue;
        keys = candidate;
        vec_push(a, &removed,
                 make_aggregate(ctx, "internal_last_seen_value", input->types.items[*key],
                                EXPRS(ctx, make_column_ref(ctx, input, *key))));
    }
    if (!removed.len)
        return nullptr;
    record_rule_hit(ctx, RULE_GROUP_KEY_SHORTENED);
    Ints out = get_all_columns(ctx, p);
    for (size_t i = 0, next_removed = keys.len; i < p->keys.len; i++)
        out.items[i] = ints_has(keys, p->keys.items[i]) ? ints_find(keys, p->keys.items[i]) : (int)next_removed++;
    return project_columns(ctx, plan_aggregate(ctx, input, keys, exprs_concat(ctx, removed, p->exprs)), out);
}
