/* Splits a scan whose predicate enumerates key values into a union with one branch per value. */
#include "oracle/ir/analysis.h"
#include "oracle/stream/stream_planner.h"

/* The constraint that the conjuncts impose on one key column. */
typedef struct KeyConstraint {
    Exprs values; /* literals of the column's type, if `has_values` */
    bool has_values, bounded;
    bool closed_below, closed_above; /* by an inclusive integer bound */
    int64_t min, max;
} KeyConstraint;

/* Scan ranges that are equalities on a key prefix. `prefixes` is empty if there is no range, or one of another kind. */
typedef struct PointRanges {
    ExprsList prefixes;
    Exprs rest;
    Exprs range_prefix; /* the equalities before the bounded column of another kind of range */
} PointRanges;

/* Returns `constant` as a literal of `type`, or null if the server keeps the conjunct as a filter. */
static const Expr *cast_key_value(AnalysisContext *ctx, const Expr *constant, const Type *type)
{
    int64_t value;
    if (!type_is_integer(type))
        return can_cast(constant->type, type, CAST_IMPLICIT) && !expr_is_null(constant) ? constant : nullptr;
    bool is_integer = type_is_integer(constant->type) && fold_integer(constant, &value) == FOLDED_VALUE;
    return is_integer && is_in_integer_range(value, type->kind) ? make_integer(ctx, type->kind, value) : nullptr;
}

static bool intersect_values(AnalysisContext *ctx, KeyConstraint *k, const Expr *column, Exprs constants)
{
    Exprs values = {};
    vec_each (constant, &constants) {
        const Expr *value = cast_key_value(ctx, *constant, column->type);
        if (!value && !expr_is_null(*constant)
            && !(type_is_integer(column->type) && type_is_integer((*constant)->type)))
            return false;
        if (value && (!k->has_values || exprs_find(k->values, value) >= 0))
            exprs_intern(ctx, &values, value);
    }
    k->values = values;
    k->has_values = true;
    return true;
}

static void apply_bound(KeyConstraint *k, Op op, const Expr *bound)
{
    int64_t value;
    k->bounded = true;
    if (!type_is_integer(bound->type) || fold_integer(bound, &value) != FOLDED_VALUE || value == INT64_MIN
        || value == INT64_MAX)
        return;
    value += (op == OP_GT) - (op == OP_LT);
    if ((op == OP_GT || op == OP_GE) && value > k->min) {
        k->min = value;
        k->closed_below = op == OP_GE;
    } else if ((op == OP_LT || op == OP_LE) && value < k->max) {
        k->max = value;
        k->closed_above = op == OP_LE;
    }
}

/* Removes the conjuncts on column `key` from `*cond`, and returns their constraint. */
static KeyConstraint extract_key_constraint(AnalysisContext *ctx, Exprs *cond, int key)
{
    KeyConstraint k = {.min = INT64_MIN, .max = INT64_MAX};
    Exprs rest = {}, constants;
    vec_each (e, cond) {
        const Expr *column, *constant, *bound;
        bool on_key = (*e)->min_column == key && (*e)->max_column == key, consumed = false;
        Op op = on_key ? match_const_comparison(*e, &column, &constant) : OP_NAMED;
        if (op == OP_EQ) {
            consumed = intersect_values(ctx, &k, column, EXPRS(ctx, constant));
        } else if (op && (bound = cast_key_value(ctx, constant, column->type))) {
            apply_bound(&k, op, bound);
            consumed = true;
        } else if (on_key && match_const_list(*e, &column, &constants)) {
            consumed = intersect_values(ctx, &k, column, constants);
        } else if (on_key && expr_is(*e, OP_IS_NULL) && (*e)->args.items[0]->kind == EXPR_COLUMN) {
            k.values = k.has_values ? (Exprs){} : EXPRS(ctx, make_literal(ctx, (*e)->args.items[0]->type, nullptr));
            k.has_values = consumed = true;
        }
        if (!consumed)
            vec_push(ctx->arena, &rest, *e);
    }
    *cond = rest;
    for (size_t i = k.values.len; i--;) {
        int64_t value;
        if (type_is_integer(k.values.items[i]->type) && fold_integer(k.values.items[i], &value) == FOLDED_VALUE
            && (value < k.min || value > k.max))
            vec_remove(&k.values, i);
    }
    return k;
}

static PointRanges extract_points(AnalysisContext *ctx, const Layout *layout, Exprs cond);

static bool is_overlapping(Exprs x, Exprs y)
{
    for (size_t i = 0; i < x.len && i < y.len; i++)
        if (!expr_equal(x.items[i], y.items[i]))
            return false;
    return true;
}

static PointRanges extract_disjunction_points(AnalysisContext *ctx, const Layout *layout, Exprs cond)
{
    PointRanges all = {};
    ExprsList range_prefixes = {};
    Exprs disjuncts = split_operands(ctx, cond.items[0], OP_OR);
    vec_each (disjunct, &disjuncts) {
        PointRanges ranges = extract_points(ctx, layout, split_operands(ctx, *disjunct, OP_AND));
        if (!ranges.prefixes.len && !(ranges.range_prefix.len && ctx->behavior_flags->merged_key_ranges))
            return (PointRanges){};
        if (!ranges.prefixes.len)
            vec_push(ctx->arena, &range_prefixes, ranges.range_prefix);
        all.rest = ranges.rest.len || !ranges.prefixes.len ? cond : all.rest;
        vec_each (prefix, &ranges.prefixes) {
            size_t i = 0;
            consume_budget(ctx, all.prefixes.len / 16, 0);
            while (i < all.prefixes.len && !is_overlapping(all.prefixes.items[i], *prefix))
                i++;
            if (i == all.prefixes.len)
                vec_push(ctx->arena, &all.prefixes, *prefix);
            else if (prefix->len < all.prefixes.items[i].len)
                all.prefixes.items[i] = *prefix;
        }
    }
    vec_each (range, &range_prefixes) {
        bool is_absorbed = false;
        vec_each (prefix, &all.prefixes)
            is_absorbed |= prefix->len <= range->len && is_overlapping(*prefix, *range);
        if (!is_absorbed)
            return (PointRanges){};
    }
    return all;
}

static PointRanges extract_points(AnalysisContext *ctx, const Layout *layout, Exprs cond)
{
    if (cond.len == 1 && expr_is(cond.items[0], OP_OR))
        return extract_disjunction_points(ctx, layout, cond);
    PointRanges points = {.rest = cond};
    Exprs prefix = {};
    vec_each (key, &layout->key) {
        KeyConstraint k = extract_key_constraint(ctx, &points.rest, key->column);
        const Type *type = layout->columns.items[key->column].type;
        if (!k.has_values && !prefix.len && k.closed_below && k.closed_above && k.min <= k.max
            && (uint64_t)k.max - (uint64_t)k.min < (uint64_t)ctx->settings->split_range_gap) {
            for (int64_t value = k.min; value <= k.max; value++)
                vec_push(ctx->arena, &k.values, make_integer(ctx, type->kind, value));
        } else if (!k.has_values && !k.bounded) {
            break;
        }
        if (k.values.len == 1 && k.has_values) {
            prefix = exprs_concat(ctx, prefix, k.values);
            continue;
        }
        vec_each (value, &k.values)
            vec_push(ctx->arena, &points.prefixes, exprs_concat(ctx, prefix, EXPRS(ctx, *value)));
        points.range_prefix = k.has_values ? (Exprs){} : prefix;
        return points;
    }
    if (prefix.len)
        vec_push(ctx->arena, &points.prefixes, prefix);
    return points;
}

Plan *split_by_key_values(AnalysisContext *ctx, Plan *scan)
{
    const Layout *layout = &scan->relation->layout;
    PointRanges points = extract_points(ctx, layout, scan->cond);
    if (points.prefixes.len < 2)
        return nullptr;
    record_rule_hit(ctx, RULE_SCAN_SPLIT_BY_KEY);
    Plans branches = {};
    vec_each (prefix, &points.prefixes) {
        Plan branch = *scan;
        branch.cond = (Exprs){};
        for (size_t i = 0; i < prefix->len; i++) {
            int key = layout->key.items[i].column;
            const Expr *column = make_column(ctx, key, layout->columns.items[key].type);
            bool tests_null = expr_is_null(prefix->items[i]) && ctx->behavior_flags->merged_key_ranges;
            vec_push(
                ctx->arena, &branch.cond,
                make_predicate(ctx, tests_null ? OP_IS_NULL : OP_EQ, column, tests_null ? nullptr : prefix->items[i]));
        }
        vec_extend(ctx->arena, &branch.cond, &points.rest);
        vec_push(ctx->arena, &branches, plan_new(ctx, branch));
    }
    return plan_union_all(ctx, branches);
}
