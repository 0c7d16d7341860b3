/* Unnests subqueries that convert to a plain join without duplicating the outer side. */
#include "oracle/ir/analysis.h"
#include "oracle/optimizer/unnest.h"

/* If `*p` is a projection, advances it to its input and returns its expressions; otherwise returns the identity. */
static Exprs unwrap_projection(AnalysisContext *ctx, Plan **p)
{
    Plan *top = *p;
    if (top->kind != PLAN_PROJECT)
        return make_all_refs(ctx, top);
    *p = get_input(top);
    return top->exprs;
}

bool is_empty_row(const Plan *p)
{
    return p->kind == PLAN_VALUES && p->limit == 1 && !get_width(p);
}

typedef struct PullUpState {
    const Correlation *correlation;
    Exprs *projection; /* if not null, receives each referenced inner column */
    int first;         /* index in the join of the first column of `projection` */
} PullUpState;

static const Expr *pull_up_reference(AnalysisContext *ctx, const Expr *e, void *data)
{
    const PullUpState *state = data;
    if (e->kind == EXPR_OUTER && expr_is_correlated(e, state->correlation))
        return make_column(ctx, e->index, e->type);
    if (e->kind != EXPR_COLUMN || !state->projection)
        return nullptr;
    vec_push(ctx->arena, state->projection, e);
    return make_column(ctx, state->first + (int)state->projection->len - 1, e->type);
}

static Plan *try_build_join(AnalysisContext *ctx, const Plan *apply, Plan *right, Exprs pulled_up)
{
    if (plan_is_correlated(ctx, right, apply->correlation))
        return nullptr;
    return plan_projected_join(ctx, get_left(apply), right, apply->join, cond_and(ctx, apply->cond, pulled_up),
                               apply->out);
}

/* Moves the correlated conjuncts of the subquery's WHERE clause into the join condition. */
Plan *pull_up_predicate(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_APPLY || p->scalar)
        return nullptr;
    Plan *filter = get_right(p);
    Exprs projection = unwrap_projection(ctx, &filter), rest = filter->cond;
    if (filter->kind != PLAN_FILTER)
        return nullptr;
    Exprs pulled_up = exprs_rewrite(ctx, exprs_extract(ctx, &rest, 0, p->correlation), pull_up_reference,
                                    &(PullUpState){p->correlation, &projection, get_width(get_left(p))});
    Plan *join =
        try_build_join(ctx, p, plan_project(ctx, plan_filter(ctx, get_input(filter), rest), projection), pulled_up);
    if (join && pulled_up.len)
        record_rule_hit(ctx, RULE_UNNEST_PREDICATE);
    return join;
}

/* Replaces a subquery without FROM, such as (SELECT outer.x + 1), with its expression. */
Plan *pull_up_value(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_APPLY || !p->scalar || p->cond.len || get_right(p)->kind != PLAN_PROJECT)
        return nullptr;
    if (!is_empty_row(get_input(get_right(p))))
        return nullptr;
    Exprs rest = get_right(p)->exprs;
    Exprs pulled_up = exprs_rewrite(ctx, exprs_extract(ctx, &rest, 0, p->correlation), pull_up_reference,
                                    &(PullUpState){.correlation = p->correlation});
    return append_columns(ctx, get_left(p), exprs_concat(ctx, pulled_up, rest));
}

/* Returns the columns of `projection`, numbered from `first`, that are NULL if `aggregate` has no input rows. Clears
 * `*has_null_call` if no call is NULL then. */
static Ints get_empty_group_nulls(AnalysisContext *ctx, const Plan *aggregate, Exprs projection, int first,
                                  bool *has_null_call)
{
    const char *counts = ctx->behavior_flags->exists_keeps_empty_group ? "count approx_count_distinct" : "count";
    Ints null_calls = {}, null_outputs = {};
    for (size_t i = 0; i < aggregate->exprs.len; i++)
        if (!str_in_list(aggregate->exprs.items[i]->text, counts))
            vec_push(ctx->arena, &null_calls, (int)i);
    for (size_t i = 0; i < projection.len; i++)
        if (is_null_given(projection.items[i], null_calls))
            vec_push(ctx->arena, &null_outputs, first + (int)i);
    *has_null_call = null_calls.len;
    return null_outputs;
}

static bool rejects_nulls(Exprs cond, Ints null_columns)
{
    vec_each (e, &cond)
        if (is_null_given(*e, null_columns))
            return true;
    return false;
}

/* Rewrites an aggregate filtered by equalities with outer columns to one grouped by their inner operands. */
Plan *pull_up_aggregate(AnalysisContext *ctx, Plan *p)
{
    Exprs cond_above = p->kind == PLAN_FILTER ? p->cond : (Exprs){};
    Plan *apply = p->kind == PLAN_FILTER ? get_input(p) : p;
    const BehaviorFlags *flags = ctx->behavior_flags;
    if (apply->kind != PLAN_APPLY || (apply->scalar && !flags->scalar_aggregate_joins))
        return nullptr;
    Plan *aggregate = get_right(apply);
    Exprs top = unwrap_projection(ctx, &aggregate);
    if (aggregate->kind != PLAN_AGGREGATE || aggregate->keys.len)
        return nullptr;
    Plan *filter = get_input(aggregate);
    Exprs bottom = unwrap_projection(ctx, &filter), rest = filter->cond, on = {};
    int first = get_width(get_left(apply)), operand_count = (int)bottom.len;
    /* Grouping omits the row of an empty group, so that row must be all NULL or be filtered out. */
    bool has_null_call;
    Ints nulls = get_empty_group_nulls(ctx, aggregate, top, first, &has_null_call);
    bool is_filtered = rejects_nulls(cond_above, nulls);
    bool can_omit = flags->exists_keeps_empty_group && is_semi_or_anti(apply->join)
                        ? rejects_nulls(apply->cond, nulls)
                        : is_filtered || nulls.len == top.len;
    if (filter->kind != PLAN_FILTER || !has_null_call || !can_omit)
        return nullptr;
    Exprs equalities = exprs_extract(ctx, &rest, 0, apply->correlation);
    top = exprs_shift(ctx, top, 0, (int)equalities.len);
    vec_each (equality, &equalities) {
        bool outer_first = expr_is(*equality, OP_EQ) && (*equality)->args.items[0]->kind == EXPR_OUTER;
        if (!expr_is(*equality, OP_EQ) || (*equality)->args.items[outer_first]->kind != EXPR_COLUMN
            || (*equality)->args.items[!outer_first]->kind != EXPR_OUTER)
            return nullptr;
        const Expr *inner = (*equality)->args.items[outer_first], *outer = (*equality)->args.items[!outer_first];
        vec_push(ctx->arena, &bottom, inner);
        vec_push(ctx->arena, &top, make_column(ctx, (int)on.len, inner->type));
        vec_push(ctx->arena, &on,
                 make_predicate(ctx, OP_EQ, make_column(ctx, outer->index, outer->type),
                                make_column(ctx, first + (int)top.len - 1, inner->type)));
    }
    Plan *grouped = plan_aggregate(ctx, plan_project(ctx, plan_filter(ctx, get_input(filter), rest), bottom),
                                   ints_make_range(ctx->arena, operand_count, (int)bottom.len), aggregate->exprs);
    Plan outer = *apply;
    if (flags->scalar_aggregate_joins && apply->join == JOIN_INNER && !is_filtered) {
        outer.join = JOIN_LEFT;
        outer.cond = (Exprs){};
        cond_above = cond_and(ctx, cond_above, apply->cond);
    }
    Plan *join = try_build_join(ctx, &outer, plan_project(ctx, grouped, top), on);
    if (join && on.len)
        record_rule_hit(ctx, RULE_UNNEST_AGGREGATE);
    return join ? plan_filter(ctx, join, cond_above) : nullptr;
}

Plan *add_max_one_row(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_APPLY || !p->scalar)
        return nullptr;
    Plan *right = get_right(p);
    if (right->rows.max > 1) {
        bool only_system =
            (right->kind_mask & (KIND(SYSTEM) | KIND(SCAN) | KIND(SOURCE) | KIND(VALUES) | KIND(FUNCTION)))
            == KIND(SYSTEM);
        right = plan_new_unary(ctx, right, (Plan){.kind = only_system ? PLAN_LIMIT : PLAN_ONE_ROW, .limit = 1});
    }
    return plan_apply(ctx, get_left(p), right, (Plan){.join = p->join, .cond = p->cond, .correlation = p->correlation});
}

/* Rewrites `FROM t, unnest(t.x)` to a ProjectSet without a join. */
Plan *convert_lateral_function(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_APPLY || p->join != JOIN_INNER || p->cond.len || get_right(p)->kind != PLAN_PROJECT)
        return nullptr;
    Plan *left = get_left(p), *set = get_input(get_right(p));
    if (set->kind != PLAN_PROJECT_SET || !is_empty_row(get_input(set)) || !plan_is_correlated(ctx, set, p->correlation))
        return nullptr;
    record_rule_hit(ctx, RULE_UNNEST_LATERAL_FUNCTION);
    Exprs left_refs = make_all_refs(ctx, left),
          calls = exprs_rewrite(ctx, set->exprs, pull_up_reference, &(PullUpState){.correlation = p->correlation});
    Plan *rows =
        plan_new_unary(ctx, left, (Plan){.kind = PLAN_PROJECT_SET, .exprs = exprs_concat(ctx, left_refs, calls)});
    return plan_project(ctx, rows,
                        exprs_concat(ctx, exprs_shift(ctx, left_refs, 0, 1),
                                     exprs_shift(ctx, get_right(p)->exprs, 1, get_width(left))));
}

Plan *convert_apply_to_join(AnalysisContext *ctx, Plan *p)
{
    bool uncorrelated = p->kind == PLAN_APPLY && !p->correlation->columns.len;
    return uncorrelated ? plan_join(ctx, get_left(p), get_right(p), p->join, p->cond) : nullptr;
}
