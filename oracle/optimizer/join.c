/* Normalizes joins for the stream operators: keys are column references, and there are no right outer joins. */
#include "oracle/ir/coerce.h"
#include "oracle/optimizer/rewrite.h"

static bool is_key_comparison(const Expr *e)
{
    return (is_inequality(e) || expr_is(e, OP_EQ) || expr_is(e, OP_NOT_DISTINCT)) && !expr_has(e, EXPR_NOW);
}

/* If `e` compares the two join inputs, stores its operands in `pair`, left first. A constant matches either input. */
static Op match_join_comparison(const Expr *e, int left_width, const Expr *pair[static 2])
{
    for (int mirrored = 0; is_key_comparison(e) && mirrored < 2; mirrored++) {
        pair[0] = e->args.items[mirrored];
        pair[1] = e->args.items[!mirrored];
        if (pair[0]->max_column < left_width && pair[1]->min_column >= left_width)
            return mirrored ? mirror_comparison(e->op) : e->op;
    }
    return OP_NAMED;
}

Plan *compute_keys_below_join(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_JOIN)
        return nullptr;
    int left_width = get_width(get_left(p));
    typedef struct ComputedKey {
        size_t conjunct;
        Op op;
        int columns[2];
    } ComputedKey;
    Vec(ComputedKey) computed = {};
    Exprs sides[2] = {};
    for (size_t i = 0; i < p->cond.len; i++) {
        const Expr *pair[2];
        ComputedKey c = {.conjunct = i, .op = match_join_comparison(p->cond.items[i], left_width, pair)};
        if (!c.op
            || (pair[0]->kind == EXPR_COLUMN && pair[1]->kind == EXPR_COLUMN
                && type_equal(pair[0]->type, pair[1]->type)))
            continue;
        Exprs operands = EXPRS(ctx, pair[0], exprs_shift(ctx, EXPRS(ctx, pair[1]), 0, -left_width).items[0]);
        (void)align_types(ctx, &operands);
        for (size_t side = 0; side < 2; side++) {
            const Expr *e = operands.items[side];
            c.columns[side] =
                e->kind == EXPR_COLUMN ? e->index : get_width(p->inputs.items[side]) + (int)sides[side].len;
            if (e->kind != EXPR_COLUMN)
                vec_push(ctx->arena, &sides[side], e);
        }
        vec_push(ctx->arena, &computed, c);
    }
    if (!computed.len)
        return nullptr;
    record_rule_hit(ctx, RULE_COMPUTED_JOIN_KEY);
    RemappedPlan inputs[2];
    for (size_t side = 0; side < 2; side++) {
        Plan *input = p->inputs.items[side];
        inputs[side].map = get_all_columns(ctx, input);
        inputs[side].plan = sides[side].len ? append_columns(ctx, input, sides[side]) : input;
    }
    Plan *left = inputs[0].plan, *right = inputs[1].plan;
    Exprs cond = exprs_shift(ctx, exprs_clone(ctx, p->cond), left_width, get_width(left) - left_width);
    vec_each (c, &computed)
        cond.items[c->conjunct] =
            make_predicate(ctx, c->op, make_column_ref(ctx, left, c->columns[0]),
                           make_column(ctx, get_width(left) + c->columns[1], right->types.items[c->columns[1]]));
    return plan_projected_join(ctx, left, right, p->join, cond, remap_join(ctx, p, inputs[0], inputs[1]).plan->out);
}

Plan *commute_right_join(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_JOIN || p->join != JOIN_RIGHT)
        return nullptr;
    record_rule_hit(ctx, RULE_RIGHT_JOIN_SWAPPED);
    int right = get_width(get_right(p));
    Ints map = ints_concat(ctx->arena, ints_make_range(ctx->arena, right, get_internal_width(p)),
                           ints_make_range(ctx->arena, 0, right));
    return plan_projected_join(ctx, get_right(p), get_left(p), JOIN_LEFT, cond_map(ctx, p->cond, map),
                               ints_map(ctx->arena, p->out, map));
}
