/* Rewrites window functions to self-joins or top-N where possible. */
#include "oracle/base/known_bugs.h"
#include "oracle/ir/analysis.h"
#include "oracle/ir/functions.h"
#include "oracle/optimizer/rewrite.h"
#include "oracle/planner/planner.h"

/* Creates one operator per window definition, and a separate one per ranking function. */
Plan *split_windows(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_WINDOW || p->exprs.len == 1)
        return nullptr;
    Plan *plan = get_input(p);
    int first = get_width(plan);
    Ints out = ints_concat(ctx->arena, get_all_columns(ctx, plan), ints_invert(ctx->arena, (Ints){}, p->exprs.len));
    for (size_t i = 0; i < p->exprs.len; i++) {
        const Expr *first_call = p->exprs.items[i];
        Exprs calls = {};
        for (size_t k = i; k < p->exprs.len; k++) {
            const Expr *call = p->exprs.items[k];
            int *out_index = &out.items[first + (int)k];
            bool can_merge = calls.len && !is_ranking(first_call) && !is_ranking(call);
            if (*out_index < 0 && (k == i || (can_merge && is_same_window(first_call, call)))) {
                *out_index = get_width(plan) + (int)calls.len;
                vec_push(ctx->arena, &calls, call);
            }
        }
        if (calls.len == p->exprs.len)
            return nullptr;
        plan = calls.len ? plan_new_unary(ctx, plan, (Plan){.kind = PLAN_WINDOW, .exprs = calls}) : plan;
    }
    return ints_is_identity(out, out.len) ? plan : project_columns(ctx, plan, out);
}

Plan *merge_windows(AnalysisContext *ctx, Plan *p)
{
    Plan *merged = nullptr;
    for (; p->kind == PLAN_WINDOW && get_input(p)->kind == PLAN_WINDOW
           && is_same_window(p->exprs.items[0], get_input(p)->exprs.items[0]);
         p = merged) {
        Plan *below = get_input(get_input(p));
        if (!ints_is_subset(exprs_get_columns(ctx, p->exprs), get_all_columns(ctx, below)))
            report_known_bug(ctx, KNOWN_BUG_STACKED_WINDOWS, 0);
        merged = plan_new_unary(ctx, below,
                                (Plan){.kind = PLAN_WINDOW, .exprs = exprs_concat(ctx, get_input(p)->exprs, p->exprs)});
    }
    return merged;
}

/* Rewrites whole-partition aggregates to a join of the input with its own aggregate. */
Plan *convert_window_to_join(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_WINDOW)
        return nullptr;
    Exprs keys = expr_get_part(p->exprs.items[0], PART_PARTITION), items = keys;
    vec_each (call, &p->exprs) {
        if ((*call)->index || expr_get_part(*call, PART_ORDER).len
            || aggregate_has_trait((*call)->text, AGGREGATE_NEEDS_ORDER))
            return nullptr;
        vec_push(ctx->arena, &items,
                 make_aggregate(ctx, (*call)->text, (*call)->type, expr_get_part(*call, PART_ARGS)));
    }
    record_rule_hit(ctx, RULE_WINDOW_SELF_JOIN);
    Plan *share = plan_share(ctx, get_input(p)), *totals = plan_grouping(ctx, share, keys, (ExprsList){}, &items);
    if (totals->types.len != items.len)
        raise_unsupported(
            ctx, "a window that repeats a partition key or a call, whose columns the server's planner miscounts");
    Plan *join =
        plan_join(ctx, share, totals, JOIN_INNER, make_null_safe_cond(ctx, share, exprs_to_indices(ctx, keys)));
    return remove_columns(ctx, join, get_width(share), (int)keys.len);
}

/* Rewrites `rank - 1 < 3` to `rank < 4`. */
static const Expr *move_constants_right(AnalysisContext *ctx, const Expr *e, void *)
{
    if (e->kind != EXPR_CALL || e->op < OP_EQ || e->op > OP_GE)
        return nullptr;
    bool mirrored = !expr_is_constant(e->args.items[1]);
    const Expr *sum = e->args.items[mirrored], *bound = e->args.items[!mirrored];
    if (!expr_is(sum, OP_ADD) && !expr_is(sum, OP_SUBTRACT))
        return nullptr;
    bool constant_first = sum->op == OP_ADD && !expr_is_constant(sum->args.items[1]);
    const Expr *term = sum->args.items[!constant_first];
    const Type *type = bound->type->kind > term->type->kind ? bound->type : term->type;
    int64_t value;
    if (!type_is_integer(sum->type) || !type_is_integer(type)
        || fold_integer(make_call(ctx, sum->op == OP_ADD ? OP_SUBTRACT : OP_ADD, type, EXPRS(ctx, bound, term)), &value)
               != FOLDED_VALUE)
        return nullptr;
    const Expr *moved = make_integer(ctx, type->kind, value);
    return expr_rewrite(
        ctx, make_predicate(ctx, mirrored ? mirror_comparison(e->op) : e->op, sum->args.items[constant_first], moved),
        move_constants_right, nullptr);
}

/* The server's arithmetic on rank bounds wraps on overflow. */
static int64_t subtract_wrapping(int64_t x, int64_t y)
{
    return (int64_t)((uint64_t)x - (uint64_t)y);
}

/* Sets the limit and offset of `top` from `rank_conds`, which must all compare the rank with an integer. */
static bool extract_rank_bounds(Exprs rank_conds, Plan *top)
{
    int64_t min_rank = INT64_MIN, max_rank = INT64_MAX, exact = 0;
    bool has_exact = false, has_lower = false, has_upper = false;
    vec_each (e, &rank_conds) {
        const Expr *column, *constant;
        int64_t value;
        Op op = match_const_comparison(*e, &column, &constant);
        if (!op || !type_is_integer(constant->type) || fold_integer(constant, &value) != FOLDED_VALUE
            || (op == OP_EQ && has_exact && exact != value))
            return false;
        value = subtract_wrapping(value, (op == OP_LT) - (op == OP_GT));
        bool upper = op == OP_LT || op == OP_LE, lower = op == OP_GT || op == OP_GE;
        has_exact |= op == OP_EQ;
        has_upper |= upper;
        has_lower |= lower;
        exact = op == OP_EQ ? value : exact;
        max_rank = upper && value < max_rank ? value : max_rank;
        min_rank = lower && value > min_rank ? value : min_rank;
    }
    if (!rank_conds.len || (has_exact && (exact < 1 || exact < min_rank || exact > max_rank)))
        return false;
    int64_t skipped = has_exact ? exact - 1 : has_lower ? subtract_wrapping(min_rank, 1) : 0;
    int64_t limit = has_exact ? 1 : has_upper ? subtract_wrapping(max_rank, skipped) : (int64_t)NO_LIMIT;
    top->offset = skipped < 0 ? 0 : (uint64_t)skipped;
    top->limit = limit < 0 ? 0 : (uint64_t)limit;
    return true;
}

/* Rewrites a filter on row_number or rank. The window operator remains above the top-N only if the rank is used. */
Plan *convert_window_to_top_n(AnalysisContext *ctx, Plan *p)
{
    Plan *project = p->kind == PLAN_PROJECT ? p : nullptr, *filter = project ? get_input(p) : p;
    Plan *window = filter->kind == PLAN_FILTER ? get_input(filter) : nullptr;
    if (!window || window->kind != PLAN_WINDOW || window->exprs.len != 1 || !is_ranking(window->exprs.items[0])
        || window->exprs.items[0]->text[0] == 'd')
        return nullptr;
    const Expr *call = window->exprs.items[0];
    Ints rank = ints_make_one(ctx->arena, get_width(window) - 1);
    Exprs rank_conds = cond_simplify(ctx, exprs_rewrite(ctx, filter->cond, move_constants_right, nullptr)),
          others = cond_extract_disjoint(ctx, &rank_conds, rank);
    Plan top = {.kind = PLAN_TOP_N, .keys = get_partition_key(ctx, call), .with_ties = strcmp(call->text, "rank") == 0};
    if (!extract_rank_bounds(rank_conds, &top) || (top.offset && top.with_ties))
        return nullptr;
    record_rule_hit(ctx, RULE_WINDOW_TOP_N);
    Exprs order = expr_get_part(call, PART_ORDER);
    vec_each (key, &order)
        vec_push(ctx->arena, &top.order,
                 (SortKey){(*key)->args.items[0]->index, (*key)->index & 1, (*key)->index >> 1});
    Plan *plan = plan_filter(ctx, plan_new_unary(ctx, get_input(window), top), others);
    if (!project || ints_is_subset(rank, exprs_get_columns(ctx, project->exprs))) {
        plan = plan_replace_input(ctx, window, plan);
        Exprs columns = make_all_refs(ctx, plan);
        vec_last(&columns) = make_call(
            ctx, OP_ADD, call->type, EXPRS(ctx, vec_last(&columns), make_integer(ctx, TYPE_INT8, (int64_t)top.offset)));
        plan = top.offset ? plan_project(ctx, plan, columns) : plan;
    }
    return project ? plan_replace_input(ctx, project, plan) : plan;
}
