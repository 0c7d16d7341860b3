/* Plans GROUP BY and aggregate calls: a projection of their operands, and an aggregate over it. */
#include "oracle/ir/functions.h"
#include "oracle/planner/planner.h"

typedef struct Grouping {
    Exprs projection; /* the first `key_count` items are the group keys */
    size_t key_count;
    bool has_sets, in_filter;
    Exprs calls;
} Grouping;

/* Adds `e` to `*projection`, the input of an aggregate or window, and returns a reference to its column. */
static const Expr *add_to_projection(AnalysisContext *ctx, Exprs *projection, const Expr *e, const char *clause)
{
    static const struct {
        ExprKind kind;
        const char *name;
    } FORBIDDEN[] = {{EXPR_SUBQUERY, "subquery"},
                     {EXPR_AGGREGATE, "aggregate function"},
                     {EXPR_SET, "table function"},
                     {EXPR_WINDOW, "window function"}};
    for (size_t i = 0; i < COUNT(FORBIDDEN); i++)
        if (expr_has(e, FORBIDDEN[i].kind))
            raise_not_implemented(ctx, 0, ctx_printf(ctx, "%s inside %s", FORBIDDEN[i].name, clause));
    return make_column(ctx, exprs_intern(ctx, projection, e), e->type);
}

/* Adds each item of `list` to `*projection` and returns references to them, preserving EXPR_SORT wrappers. */
static Exprs add_all_to_projection(AnalysisContext *ctx, Exprs *projection, Exprs list, const char *clause)
{
    Exprs columns = exprs_clone(ctx, list);
    vec_each (e, &columns)
        *e = (*e)->kind == EXPR_SORT
                 ? expr_replace_args(ctx, *e, add_all_to_projection(ctx, projection, (*e)->args, clause))
                 : add_to_projection(ctx, projection, *e, clause);
    return columns;
}

const Expr *project_call_part(AnalysisContext *ctx, Exprs *projection, const Expr *call, CallPart part,
                              const char *clause)
{
    return expr_replace_part(ctx, call, part,
                             add_all_to_projection(ctx, projection, expr_get_part(call, part), clause));
}

static const Expr *derive_aggregate_call(AnalysisContext *ctx, const Expr *call, const char *name, Exprs args)
{
    const Expr *typed = build_aggregate_call(ctx, name, args);
    Expr copy = *expr_replace_part(ctx, call, PART_ARGS, expr_get_part(typed, PART_ARGS));
    copy.text = typed->text;
    copy.type = typed->type;
    return expr_new(ctx, copy);
}

const Expr *expand_aggregate(AnalysisContext *ctx, const Expr *call, CallHandler *handler, void *data)
{
    Exprs args = expr_get_part(call, PART_ARGS), parts = {};
    if (str_has_prefix(call->text, "arg_m")) {
        if (call->kind == EXPR_WINDOW || args.items[1]->type->kind == TYPE_JSONB
            || !type_is_scalar(args.items[1]->type))
            raise_unsupported(ctx, "%s as a window function, or by a composite value", call->text);
        const Expr *key =
            expr_new(ctx, (Expr){.kind = EXPR_SORT, .index = call->text[5] == 'a', .args = EXPRS(ctx, args.items[1])});
        const Expr *first =
            expr_replace_part(ctx, derive_aggregate_call(ctx, call, "first_value", EXPRS(ctx, args.items[0])),
                              PART_ORDER, exprs_concat(ctx, EXPRS(ctx, key), expr_get_part(call, PART_ORDER)));
        vec_each (arg, &args)
            vec_push(ctx->arena, &parts, make_predicate(ctx, OP_IS_NOT_NULL, *arg, nullptr));
        Exprs filter = cond_and(ctx, expr_get_part(call, PART_FILTER), parts);
        return handler(ctx, expr_replace_part(ctx, first, PART_FILTER, filter), data);
    }
    bool is_variance = str_has_prefix(call->text, "stddev_") || str_has_prefix(call->text, "var_");
    if (!is_variance && !str_has_prefix(call->text, "avg"))
        return handler(ctx, call, data);
    if (is_variance) {
        const Expr *square = build_operator_call(ctx, OP_MULTIPLY, EXPRS(ctx, args.items[0], args.items[0]));
        vec_push(ctx->arena, &parts, handler(ctx, derive_aggregate_call(ctx, call, "sum", EXPRS(ctx, square)), data));
    }
    vec_push(ctx->arena, &parts, handler(ctx, derive_aggregate_call(ctx, call, "sum", args), data));
    vec_push(ctx->arena, &parts, handler(ctx, derive_aggregate_call(ctx, call, "count", args), data));
    /* An opaque call replaces the formula: later rewrites depend only on the columns that it references. */
    return expr_new(ctx, (Expr){.kind = EXPR_CALL, .text = call->text, .type = call->type, .args = parts});
}

static const Expr *rewrite_grouped_expr(AnalysisContext *ctx, const Expr *e, void *data);

static const Expr *add_call(AnalysisContext *ctx, const Expr *call, void *data)
{
    Grouping *g = data;
    g->in_filter = true;
    Exprs filter = exprs_rewrite(ctx, expr_get_part(call, PART_FILTER), rewrite_grouped_expr, g);
    g->in_filter = false;
    call = expr_replace_part(ctx, call, PART_FILTER, cond_simplify(ctx, filter));
    call = project_call_part(ctx, &g->projection, call, PART_ARGS, "aggregation calls");
    call = project_call_part(ctx, &g->projection, call, PART_ORDER, "aggregation calls order by");
    return make_column(ctx, (int)g->key_count + exprs_intern(ctx, &g->calls, call), call->type);
}

static int find_group_key(const Grouping *g, const Expr *e)
{
    return exprs_find((Exprs){g->projection.items, g->key_count, 0}, e);
}

static const Expr *rewrite_call(AnalysisContext *ctx, const Expr *call, Grouping *g)
{
    if (aggregate_has_trait(call->text, AGGREGATE_NEEDS_ORDER) && !expr_get_part(call, PART_ORDER).len)
        raise_error(ctx, "Invalid input syntax: Aggregation function %s requires ORDER BY clause", call->text);
    if (str_has_prefix(call->text, "grouping")) {
        if (!g->has_sets)
            raise_not_supported(ctx, "GROUPING must be used in a query with grouping sets",
                                "try to use grouping sets instead");
        Exprs args = expr_get_part(call, PART_ARGS);
        if (args.len >= 32)
            raise_error(ctx, "Invalid input syntax: GROUPING must have fewer than 32 arguments");
        vec_each (arg, &args)
            if (find_group_key(g, *arg) < 0)
                raise_error(
                    ctx, "Invalid input syntax: arguments to GROUPING must be grouping expressions of the associated "
                         "query level");
    }
    Expr normalized = aggregate_has_trait(call->text, AGGREGATE_IGNORES_ORDER)
                          ? *expr_replace_part(ctx, call, PART_ORDER, (Exprs){})
                          : *call;
    normalized.distinct &= !aggregate_has_trait(call->text, AGGREGATE_IGNORES_DISTINCT);
    return expand_aggregate(ctx, expr_new(ctx, normalized), add_call, g);
}

static void check_subquery(AnalysisContext *ctx, const Subquery *s, const Grouping *g)
{
    if (s->correlation->columns.len) {
        diagnose_rule(
            ctx, RULE_CORRELATED_ABOVE_AGGREGATE, s->location,
            "A subquery in HAVING, or in a select list with aggregates, cannot reference the outer query's columns.",
            "Aggregate in a derived table, and move the subquery to the enclosing query.");
        raise_not_implemented(ctx, 2275, "correlated subquery in HAVING or SELECT with agg");
    }
    /* The server does not remap the left operand of IN, so it is correct only if each key keeps its column index. */
    Ints columns = s->in_operand ? exprs_get_columns(ctx, EXPRS(ctx, s->in_operand)) : (Ints){};
    vec_each (column, &columns)
        if ((size_t)*column >= g->key_count || g->projection.items[*column]->kind != EXPR_COLUMN
            || g->projection.items[*column]->index != *column)
            raise_unsupported(
                ctx, "IN with a subquery above an aggregate, where the server's planner reads the wrong column");
}

static const Expr *rewrite_grouped_expr(AnalysisContext *ctx, const Expr *e, void *data)
{
    Grouping *g = data;
    if (e->kind == EXPR_AGGREGATE)
        return rewrite_call(ctx, e, g);
    if (e->kind == EXPR_SUBQUERY)
        check_subquery(ctx, e->subquery, g);
    int key = e->kind == EXPR_CALL || e->kind == EXPR_COLUMN ? find_group_key(g, e) : -1;
    if (key >= 0)
        return make_column(ctx, key, e->type);
    if (e->kind != EXPR_COLUMN)
        return nullptr;
    if (g->in_filter)
        return add_to_projection(ctx, &g->projection, e, "FILTER");
    diagnose_rule(ctx, RULE_UNGROUPED_COLUMN, ctx->prediction->diagnostic.offset,
                  "A selected column is neither a group key nor an aggregate argument.",
                  "Add it to GROUP BY, or wrap it in an aggregate.");
    raise_error(ctx,
                "Invalid input syntax: column must appear in the GROUP BY clause or be used in an aggregate function");
}

Plan *plan_grouping(AnalysisContext *ctx, Plan *input, Exprs keys, ExprsList sets, Exprs *items)
{
    Grouping g = {.has_sets = sets.len};
    Plan aggregate = {.kind = PLAN_AGGREGATE};
    (void)add_all_to_projection(ctx, &g.projection, keys, "GROUP BY");
    vec_each (set, &sets) {
        Ints columns = exprs_to_indices(ctx, add_all_to_projection(ctx, &g.projection, *set, "GROUP BY"));
        vec_push(ctx->arena, &aggregate.sets, ints_sort_unique(ctx->arena, columns));
    }
    g.key_count = g.projection.len;
    *items = exprs_rewrite(ctx, *items, rewrite_grouped_expr, &g);
    aggregate.keys = ints_make_range(ctx->arena, 0, (int)g.key_count);
    aggregate.exprs = g.calls;
    return plan_new_unary(ctx, plan_project(ctx, input, g.projection), aggregate);
}
