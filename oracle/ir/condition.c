#include "oracle/ir/condition.h"

static bool is_and_or(const Expr *e)
{
    return expr_is(e, OP_AND) || expr_is(e, OP_OR);
}

static bool is_bool_literal(const Expr *e)
{
    return expr_is_bool(e, true) || expr_is_bool(e, false);
}

static const Expr *push_not(AnalysisContext *ctx, const Expr *e, void *)
{
    if (!expr_is(e, OP_NOT))
        return e->kind == EXPR_CALL ? nullptr : e;
    const Expr *inner = e->args.items[0];
    if (expr_is(inner, OP_NOT))
        return expr_rewrite(ctx, inner->args.items[0], push_not, nullptr);
    if (!is_and_or(inner))
        return nullptr;
    const Expr *x = make_predicate(ctx, OP_NOT, inner->args.items[0], nullptr),
               *y = make_predicate(ctx, OP_NOT, inner->args.items[1], nullptr);
    return expr_rewrite(ctx, make_predicate(ctx, inner->op == OP_AND ? OP_OR : OP_AND, x, y), push_not, nullptr);
}

static const Expr *fold_unary_predicate(AnalysisContext *ctx, const Expr *e, const Expr *x)
{
    bool known = is_bool_literal(x) || expr_is_null(x);
    switch (e->op) {
    case OP_NOT: return is_bool_literal(x) ? make_bool(ctx, expr_is_bool(x, false)) : e;
    case OP_IS_TRUE:
    case OP_IS_FALSE: return known ? make_bool(ctx, expr_is_bool(x, e->op == OP_IS_TRUE)) : e;
    case OP_IS_NOT_TRUE:
    case OP_IS_NOT_FALSE: return known ? make_bool(ctx, !expr_is_bool(x, e->op == OP_IS_NOT_TRUE)) : e;
    case OP_IS_NULL: return expr_is_null(x) ? make_bool(ctx, true) : e;
    case OP_IS_NOT_NULL: return x->kind == EXPR_LITERAL ? make_bool(ctx, !expr_is_null(x)) : e;
    default: return e;
    }
}

static const Expr *fold_literals(AnalysisContext *ctx, const Expr *e, void *)
{
    if (e->kind != EXPR_CALL || !expr_has(e, EXPR_LITERAL))
        return e;
    Exprs args = exprs_rewrite(ctx, e->args, fold_literals, nullptr);
    if (args.items != e->args.items)
        e = expr_replace_args(ctx, e, args);
    if (!is_and_or(e))
        return args.len == 1 ? fold_unary_predicate(ctx, e, args.items[0]) : e;
    int literal = is_bool_literal(args.items[0]) ? 0 : is_bool_literal(args.items[1]) ? 1 : -1;
    if (literal < 0)
        return e;
    bool absorbs = expr_is_bool(args.items[literal], e->op == OP_OR);
    if (absorbs && expr_has(args.items[!literal], EXPR_SUBQUERY))
        record_rule_hit(ctx, RULE_LITERAL_ABSORBS_SUBQUERY);
    return args.items[absorbs ? literal : !literal];
}

static void collect_strict_columns(AnalysisContext *ctx, const Expr *e, Exprs *columns)
{
    if (e->kind == EXPR_COLUMN)
        exprs_intern(ctx, columns, e);
    else if (e->kind == EXPR_CALL && (e->op < OP_IS_NULL || e->op > OP_IS_NOT_FALSE))
        vec_each (arg, &e->args)
            collect_strict_columns(ctx, *arg, columns);
}

Exprs get_strict_columns(AnalysisContext *ctx, const Expr *e)
{
    Exprs columns = {};
    collect_strict_columns(ctx, e, &columns);
    return columns;
}

static const Expr *drop_self_equality(AnalysisContext *ctx, const Expr *e)
{
    if (!expr_is(e, OP_EQ) || !expr_equal(e->args.items[0], e->args.items[1]))
        return e;
    Exprs columns = get_strict_columns(ctx, e);
    return columns.len > 1 ? e
           : columns.len   ? make_predicate(ctx, OP_IS_NOT_NULL, columns.items[0], nullptr)
                           : make_bool(ctx, true);
}

static void append_operands(AnalysisContext *ctx, const Expr *e, Op op, Exprs *operands)
{
    if (!expr_is(e, op))
        vec_push(ctx->arena, operands, e);
    else
        vec_each (arg, &e->args)
            append_operands(ctx, *arg, op, operands);
}

Exprs split_operands(AnalysisContext *ctx, const Expr *e, Op op)
{
    Exprs operands = {};
    append_operands(ctx, e, op, &operands);
    return operands;
}

const Expr *combine_operands(AnalysisContext *ctx, Exprs operands, Op op)
{
    if (!operands.len)
        return make_bool(ctx, op == OP_AND);
    while (operands.len > 1) {
        Exprs pairs = {};
        for (size_t i = 0; i < operands.len; i += 2)
            vec_push(ctx->arena, &pairs,
                     i + 1 < operands.len ? make_predicate(ctx, op, operands.items[i], operands.items[i + 1])
                                          : operands.items[i]);
        operands = pairs;
    }
    return operands.items[0];
}

/* Rewrites (a AND b) OR (a AND c) to the conjuncts a and (b OR c). */
static Exprs factor_disjunction(AnalysisContext *ctx, const Expr *e)
{
    Exprs disjuncts = split_operands(ctx, e, OP_OR), common = split_operands(ctx, vec_last(&disjuncts), OP_AND);
    vec_each (disjunct, &disjuncts) {
        Exprs factors = split_operands(ctx, *disjunct, OP_AND);
        for (size_t i = common.len; i--;)
            if (exprs_find(factors, common.items[i]) < 0)
                vec_remove(&common, i);
    }
    vec_each (disjunct, &disjuncts) {
        Exprs factors = split_operands(ctx, *disjunct, OP_AND), remaining = {};
        vec_each (factor, &factors)
            if (exprs_find(common, *factor) < 0)
                vec_push(ctx->arena, &remaining, *factor);
        *disjunct = combine_operands(ctx, remaining, OP_AND);
    }
    vec_push(ctx->arena, &common, combine_operands(ctx, disjuncts, OP_OR));
    return exprs_rewrite(ctx, common, fold_literals, nullptr);
}

Exprs cond_simplify(AnalysisContext *ctx, Exprs conjuncts)
{
    Exprs flat = {}, result = {};
    vec_each (e, &conjuncts) {
        const Expr *folded = expr_rewrite(ctx, expr_rewrite(ctx, *e, push_not, nullptr), fold_literals, nullptr);
        append_operands(ctx, drop_self_equality(ctx, folded), OP_AND, &flat);
    }
    vec_each (e, &flat) {
        Exprs factors =
            expr_is(*e, OP_OR) && !expr_has(*e, EXPR_SUBQUERY) ? factor_disjunction(ctx, *e) : (Exprs){e, 1, 0};
        vec_each (factor, &factors) {
            if (expr_is_bool(*factor, false)) {
                if (exprs_have(flat, EXPR_SUBQUERY))
                    record_rule_hit(ctx, RULE_LITERAL_ABSORBS_SUBQUERY);
                return EXPRS(ctx, *factor);
            }
            if (expr_has(*factor, EXPR_SUBQUERY))
                vec_push(ctx->arena, &result, *factor);
            else if (!expr_is_bool(*factor, true))
                exprs_intern(ctx, &result, *factor);
        }
    }
    result.cap = 0;
    return result;
}

Exprs cond_from_expr(AnalysisContext *ctx, const Expr *e)
{
    return e ? cond_simplify(ctx, split_operands(ctx, e, OP_AND)) : (Exprs){};
}

Exprs cond_and(AnalysisContext *ctx, Exprs x, Exprs y)
{
    return cond_simplify(ctx, exprs_concat(ctx, x, y));
}

Exprs cond_map(AnalysisContext *ctx, Exprs cond, Ints map)
{
    return cond_simplify(ctx, exprs_map(ctx, cond, map));
}

Exprs cond_extract_disjoint(AnalysisContext *ctx, Exprs *cond, Ints columns)
{
    Exprs extracted = {}, remaining = {};
    vec_each (e, cond) {
        Ints referenced = columns.len ? exprs_get_columns(ctx, (Exprs){e, 1, 0}) : (Ints){};
        bool intersects = false;
        vec_each (column, &referenced)
            intersects |= ints_has(columns, *column);
        vec_push(ctx->arena, intersects ? &remaining : &extracted, *e);
    }
    *cond = remaining;
    return extracted;
}

bool match_column_pair(const Expr *e, Op op, const Expr **low, const Expr **high)
{
    if (!expr_is(e, op) || e->args.items[0]->kind != EXPR_COLUMN || e->args.items[1]->kind != EXPR_COLUMN)
        return false;
    bool ascending = e->args.items[0]->index < e->args.items[1]->index;
    *low = e->args.items[!ascending];
    *high = e->args.items[ascending];
    return true;
}

bool is_inequality(const Expr *e)
{
    return e->kind == EXPR_CALL && e->op >= OP_LT && e->op <= OP_GE;
}

Op mirror_comparison(Op op)
{
    return op == OP_LT ? OP_GT : op == OP_GT ? OP_LT : op == OP_LE ? OP_GE : op == OP_GE ? OP_LE : op;
}

Op match_const_comparison(const Expr *e, const Expr **column, const Expr **constant)
{
    if (!expr_is(e, OP_EQ) && !is_inequality(e))
        return OP_NAMED;
    bool mirrored = e->args.items[0]->kind != EXPR_COLUMN;
    *column = e->args.items[mirrored];
    *constant = e->args.items[!mirrored];
    if ((*column)->kind != EXPR_COLUMN || !expr_is_constant(*constant))
        return OP_NAMED;
    return mirrored ? mirror_comparison(e->op) : e->op;
}

bool match_const_list(const Expr *e, const Expr **column, Exprs *constants)
{
    bool is_any = expr_is(e, OP_ANY) && e->index == OP_EQ && expr_is(e->args.items[1], OP_ARRAY);
    if (is_any ? !expr_is_constant(e->args.items[1]) : !expr_is(e, OP_IN))
        return false;
    *constants = is_any ? e->args.items[1]->args : (Exprs){e->args.items + 1, e->args.len - 1, 0};
    *column = e->args.items[0];
    return (*column)->kind == EXPR_COLUMN;
}

JoinKeys extract_join_keys(AnalysisContext *ctx, Exprs cond, int left_width)
{
    JoinKeys keys = {};
    vec_each (e, &cond) {
        const Expr *x, *y;
        if ((match_column_pair(*e, OP_EQ, &x, &y) || match_column_pair(*e, OP_NOT_DISTINCT, &x, &y))
            && x->index < left_width && y->index >= left_width) {
            vec_push(ctx->arena, &keys.left, x->index);
            vec_push(ctx->arena, &keys.right, y->index - left_width);
        } else {
            vec_push(ctx->arena, &keys.rest, *e);
        }
    }
    return keys;
}
