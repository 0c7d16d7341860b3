/* Calls of aggregate and window functions. */
#include "oracle/binder/binder.h"

#include <math.h>
#include <stdlib.h>

static Exprs bind_sort_keys(Binder *b, SortSyntaxes keys)
{
    Exprs bound = {};
    vec_each (key, &keys) {
        const Expr *e = bind_expression(b, key->expression);
        vec_push(b->ctx->arena, &bound,
                 expr_new(b->ctx, (Expr){.kind = EXPR_SORT,
                                         .index = key->descending + 2 * key->nulls_first,
                                         .args = EXPRS(b->ctx, e)}));
    }
    return bound;
}

static Exprs bind_filter(Binder *b, const Syntax *filter)
{
    if (!filter)
        return (Exprs){};
    Clause clause = b->scope->clause;
    b->scope->clause = CLAUSE_FILTER;
    const Expr *e = require_boolean(b, bind_expression(b, filter), "FILTER");
    b->scope->clause = clause;
    if (expr_has(e, EXPR_SUBQUERY))
        raise_not_implemented(b->ctx, 0, "subquery in filter clause");
    if (expr_has(e, EXPR_AGGREGATE))
        raise_not_implemented(b->ctx, 0, "aggregation function in filter clause");
    return cond_from_expr(b->ctx, e);
}

/* Returns the value of a number literal or of a sum of them, or NaN. */
static double evaluate_fraction(const Expr *e)
{
    if (expr_is(e, OP_ADD))
        return evaluate_fraction(e->args.items[0]) + evaluate_fraction(e->args.items[1]);
    return e->kind == EXPR_LITERAL && e->text && type_is_numeric(e->type) ? strtod(e->text, nullptr) : NAN;
}

static bool is_null_constant(const Expr *e)
{
    return (e->untyped || type_is_numeric(e->type)) && expr_is_constant(e) && is_null_given(e, (Ints){});
}

/* For f(fractions) WITHIN GROUP (ORDER BY x), replaces `args` with x. Returns a hash of the fractions and order. */
static int bind_ordered_set_args(AnalysisContext *ctx, const Syntax *s, const char *name, Exprs *args, Exprs order)
{
    size_t max_arg_count = strcmp(name, "mode") == 0 ? 0 : name[0] == 'p' ? 1 : 2;
    reject_if(ctx, !s->within_group, 0, ctx_printf(ctx, "%s requires WITHIN GROUP.", name),
              "Write the value in WITHIN GROUP (ORDER BY value), after the call.");
    if (s->distinct || order.len != 1 || args->len > max_arg_count || (max_arg_count && !args->len))
        raise_unsupported(ctx, "%s without a valid WITHIN GROUP clause", name);
    vec_each (arg, args) {
        if (max_arg_count == 1 && is_null_constant(*arg))
            continue;
        double fraction = evaluate_fraction(*arg);
        if (!(fraction >= 0 && fraction <= 1) || (arg > args->items && (fraction == 0 || fraction == 1)))
            raise_unsupported(ctx, "a fraction of %s that is not a number from 0 to 1", name);
    }
    const Expr *value = order.items[0]->args.items[0];
    if (strcmp(name, "percentile_cont") == 0 && !value->untyped
        && !can_cast(value->type, get_scalar_type(TYPE_FLOAT8), CAST_IMPLICIT))
        raise_error(ctx, "Invalid input syntax: arg in `percentile_cont` must be castable to float64");
    int fractions_hash = (int)make_expr_list(ctx, *args)->hash + order.items[0]->index;
    *args = order.items[0]->args;
    return fractions_hash;
}

static void check_distinct(AnalysisContext *ctx, const char *name, Exprs args, Exprs order)
{
    bool valid = args.len && strcmp(name, "approx_count_distinct") != 0;
    for (size_t i = 1; i < args.len; i++)
        valid &= args.items[i]->kind == EXPR_LITERAL;
    vec_each (key, &order)
        valid &= exprs_find(args, (*key)->args.items[0]) >= 0;
    if (!valid)
        raise_opaque_error(ctx, 0, "A DISTINCT aggregate takes one column argument, and can be ordered only by it.",
                           "Remove the duplicates in a subquery.");
}

/* Whether the result of `call` is independent of the input row order. */
static bool is_deterministic_aggregate(const Expr *call)
{
    Exprs args = expr_get_part(call, PART_ARGS), order = expr_get_part(call, PART_ORDER);
    if (aggregate_has_trait(call->text, AGGREGATE_APPROXIMATE))
        return false;
    if (aggregate_has_trait(call->text, AGGREGATE_SUMS) && args.len)
        return type_is_integer(args.items[0]->type) && !str_has_prefix(call->text, "stddev")
               && !str_has_prefix(call->text, "var");
    if (aggregate_has_trait(call->text, AGGREGATE_IGNORES_ORDER) || !args.len)
        return true;
    vec_each (key, &order)
        if (expr_equal((*key)->args.items[0], args.items[0]))
            return args.len == 1 || args.items[1]->kind == EXPR_LITERAL;
    return false;
}

const Expr *bind_aggregate(Binder *b, const Syntax *s, const char *name, Exprs args, const Expr *resolved)
{
    AnalysisContext *ctx = b->ctx;
    Clause clause = b->scope->clause;
    if (clause == CLAUSE_WHERE || clause == CLAUSE_VALUES || clause == CLAUSE_FROM || clause == CLAUSE_JOIN_ON) {
        diagnose_rule(ctx, RULE_AGGREGATE_IN_CLAUSE, get_token_offset(b, s->token),
                      "Aggregates are evaluated after this clause.", "Move the condition to HAVING.");
        raise_not_allowed_in_clause(b, "aggregate");
    }
    bool ordered_set = aggregate_has_trait(name, AGGREGATE_ORDERED_SET);
    if (s->ignore_nulls || (s->within_group && !ordered_set))
        raise_opaque_error(ctx, 0, "This aggregate takes neither IGNORE NULLS nor WITHIN GROUP.",
                           "Write ORDER BY inside its parentheses, and FILTER (WHERE x IS NOT NULL) after them.");
    Exprs order = bind_sort_keys(b, s->order);
    int fractions_hash = ordered_set ? bind_ordered_set_args(ctx, s, name, &args, order) : 0;
    if (s->distinct)
        check_distinct(ctx, name, args, order);
    Exprs filter = bind_filter(b, s->filter);
    Expr call = *expr_replace_part(
        ctx, expr_replace_part(ctx, resolved ? resolved : build_aggregate_call(ctx, name, args), PART_ORDER, order),
        PART_FILTER, filter);
    call.distinct = s->distinct;
    call.index += fractions_hash;
    b->result->is_deterministic &= is_deterministic_aggregate(&call);
    return expr_new(ctx, call);
}

static const WindowSyntax *resolve_window(Binder *b, const WindowSyntax *over)
{
    if (!over->name)
        return over;
    if (b->scope->select)
        vec_each (window, &b->scope->select->windows)
            if (strcmp((*window)->name, over->name) == 0)
                return *window;
    raise_error(
        b->ctx,
        "Invalid input syntax: Window '%s' is not defined. Please ensure the window is defined in the WINDOW clause.",
        over->name);
}

static void check_interval_offset(AnalysisContext *ctx, const Expr *offset, const Type *order_type)
{
    Interval length;
    if (!parse_interval(offset->text, &length))
        raise_unsupported(ctx, "the interval '%s' in a frame", offset->text);
    if (order_type->kind == TYPE_TIMESTAMPTZ && (length.parts[0] || length.parts[1]))
        raise_opaque_error(ctx, 0, "A frame over timestamptz cannot have an offset of days or months.",
                           "Write the interval in hours.");
}

/* Validates the frame of `w` and returns its identifying hash: 0 for the whole partition, negative for SESSION. */
static int bind_frame(Binder *b, const WindowSyntax *w, Exprs order)
{
    AnalysisContext *ctx = b->ctx;
    if (w->unit == FRAME_DEFAULT)
        return order.len > 0;
    const Type *order_type = get_scalar_type(TYPE_INT8), *offset_type = order_type;
    if (w->unit != FRAME_ROWS) {
        if (order.len != 1)
            raise_error(ctx, "Invalid input syntax: there should be exactly one ordering column for `%s` frame",
                        w->unit == FRAME_RANGE ? "RANGE" : "SESSION");
        offset_type = order_type = order.items[0]->args.items[0]->type;
        if (offset_type->kind == TYPE_TIMESTAMP || offset_type->kind == TYPE_TIMESTAMPTZ)
            offset_type = get_scalar_type(TYPE_INTERVAL);
        else if (!type_is_numeric(offset_type))
            raise_opaque_error(ctx, 0, "A RANGE or SESSION frame must be ordered by a number or a timestamp.",
                               "Use a ROWS frame, or cast the ORDER BY column.");
    }
    uint64_t hash = (uint64_t)w->frame_options;
    const Syntax *bounds[] = {w->start, w->end};
    for (size_t i = 0; i < COUNT(bounds); i++) {
        const Expr *e = bounds[i] ? bind_expression(b, bounds[i]) : nullptr;
        if (e
            && (e->kind != EXPR_LITERAL || !e->text || strchr(e->text, '-')
                || !(e->untyped || can_cast(e->type, offset_type, CAST_IMPLICIT))))
            raise_unsupported(ctx, "a frame offset that is not a non-negative literal of the offset type");
        if (e && offset_type->kind == TYPE_INTERVAL)
            check_interval_offset(ctx, e, order_type);
        hash = hash_mix(hash, e ? e->hash : 0);
    }
    int frame_id = (int)(hash >> 40) | 2;
    return w->whole_partition ? 0 : w->unit == FRAME_SESSION ? -frame_id : frame_id;
}

const Expr *bind_window_call(Binder *b, const Syntax *s, const char *name, Exprs args, const Expr *resolved)
{
    AnalysisContext *ctx = b->ctx;
    FunctionKind kind = get_function_kind(name);
    reject_if(ctx, s->distinct || s->order.len || s->within_group, 0,
              "A window function takes no DISTINCT, ORDER BY or WITHIN GROUP in its arguments.",
              "Aggregate with GROUP BY in a subquery, and join it.");
    if (aggregate_has_trait(name, AGGREGATE_ORDERED_SET))
        raise_unsupported(ctx, "an ordered-set aggregate as a window function");
    if (b->scope->clause != CLAUSE_NONE)
        raise_not_allowed_in_clause(b, "window");
    const WindowSyntax *w = resolve_window(b, s->over);
    if (s->ignore_nulls && strcmp(name, "first_value") != 0 && strcmp(name, "last_value") != 0)
        raise_opaque_error(ctx, 0, "Only first_value and last_value take IGNORE NULLS.", "Remove IGNORE NULLS.");
    if (s->filter)
        raise_not_implemented(ctx, 0, "`FILTER` is not supported yet");
    Exprs partition = bind_expressions(b, w->partition), order = bind_sort_keys(b, w->order);
    int frame = bind_frame(b, w, order);
    bool has_preceding = w->has_preceding, has_following = w->has_following || !frame;
    if (kind == FUNCTION_WINDOW) {
        int64_t offset = 1;
        reject_if(ctx, args.len == 3 && str_in_list(name, "lag lead"), 0,
                  ctx_printf(ctx, "%s does not take a default value.", name), "Wrap the call in coalesce.");
        if (args.len > 2
            || (args.len == 2
                && (!type_is_integer(args.items[1]->type) || fold_integer(args.items[1], &offset) != FOLDED_VALUE)))
            raise_unsupported(ctx, "%s with a default or a non-integer offset", name);
        frame = (int)(hash_mix(0, (uint64_t)offset) >> 40) | 2;
        has_following = strcmp(name, "lead") == 0 ? offset > 0 : offset < 0;
        has_preceding = !has_following;
    }
    Expr call = *expr_replace_part(
        ctx, expr_replace_part(ctx, resolved ? resolved : build_aggregate_call(ctx, name, args), PART_ORDER, order),
        PART_PARTITION, partition);
    call.kind = EXPR_WINDOW;
    call.index = frame;
    call.text = resolved ? ctx_printf(ctx, "user_defined_%d", resolved->index) : call.text;
    call.has_preceding = has_preceding;
    call.has_following = has_following;
    call.distinct = s->ignore_nulls;
    bool is_tie_invariant = strcmp(name, "rank") == 0 || strcmp(name, "dense_rank") == 0;
    b->result->is_deterministic &=
        is_tie_invariant || (kind == FUNCTION_AGGREGATE && !frame && is_deterministic_aggregate(&call));
    return expr_new(ctx, call);
}
