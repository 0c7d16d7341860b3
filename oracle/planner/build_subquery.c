/* Converts subqueries in expressions to Apply nodes: joins whose right input may reference the left row. */
#include "oracle/ir/functions.h"
#include "oracle/planner/planner.h"

typedef struct SubqueryList {
    Vec(const Subquery *) subqueries;
    int first_column; /* column index of the first subquery's result */
} SubqueryList;

static const Expr *extract_subquery(AnalysisContext *ctx, const Expr *e, void *data)
{
    SubqueryList *extracted = data;
    if (e->kind != EXPR_SUBQUERY)
        return expr_has(e, EXPR_SUBQUERY) ? nullptr : e;
    vec_push(ctx->arena, &extracted->subqueries, e->subquery);
    return make_column(ctx, extracted->first_column + (int)extracted->subqueries.len - 1, e->type);
}

/* The server's error contains the left operand of IN in debug format, which is modeled only for a column reference. */
[[noreturn]] static void raise_in_as_value(AnalysisContext *ctx, const Subquery *s)
{
    diagnose_rule(ctx, RULE_SUBQUERY_KIND, s->location,
                  "IN with a subquery is supported only as a top-level conjunct of WHERE or HAVING.",
                  "Use EXISTS instead.");
    if (s->in_operand->kind != EXPR_COLUMN)
        raise_diagnosed_error(ctx);
    raise_not_implemented(ctx, 1343, ctx_printf(ctx, "In($%d)", s->in_operand->index));
}

/* Returns a single-column plan that computes the value of subquery `s`. */
static Plan *plan_subquery_value(Planner *p, const Subquery *s)
{
    AnalysisContext *ctx = p->ctx;
    if (s->kind == SYNTAX_ARRAY_QUERY) {
        LogicalPlan rows = plan_bound_query(p, s->query);
        Exprs keys = {};
        vec_each (key, &rows.order)
            vec_push(ctx->arena, &keys,
                     expr_new(ctx, (Expr){.kind = EXPR_SORT,
                                          .args = EXPRS(ctx, make_column_ref(ctx, rows.root, key->column))}));
        const Expr *call =
            build_aggregate_call(ctx, "array_agg", make_column_refs(ctx, rows.root, rows.output_columns));
        Plan *array =
            plan_aggregate(ctx, rows.root, (Ints){}, EXPRS(ctx, expr_replace_part(ctx, call, PART_ORDER, keys)));
        Exprs args = EXPRS(ctx, make_column_ref(ctx, array, 0), make_literal(ctx, call->type, "{}"));
        return plan_project(ctx, array, EXPRS(ctx, make_call(ctx, OP_COALESCE, call->type, args)));
    }
    Plan *rows = plan_subquery(p, s->query);
    if (s->kind == SYNTAX_IN_QUERY)
        raise_in_as_value(ctx, s);
    if (s->kind == SYNTAX_SCALAR_QUERY)
        return rows;
    Plan *count = plan_aggregate(ctx, rows, (Ints){}, EXPRS(ctx, build_aggregate_call(ctx, "count", (Exprs){})));
    const Expr *exists = make_predicate(ctx, OP_GE, make_column_ref(ctx, count, 0), make_integer(ctx, TYPE_INT4, 1));
    return plan_project(ctx, count, EXPRS(ctx, exists));
}

/* `is_array` says that each column of `value` is an ARRAY subquery, which always has a row. */
static Plan *apply_scalar_subquery(AnalysisContext *ctx, Plan *input, Plan *value, Correlation *c, bool is_array)
{
    JoinKind kind = is_array && ctx->behavior_flags->inner_array_subqueries ? JOIN_INNER : JOIN_LEFT;
    return plan_apply(ctx, input, value, (Plan){.join = kind, .correlation = c, .scalar = true});
}

static Plan *apply_predicate_subquery(Planner *p, Plan *input, const Subquery *s, JoinKind kind)
{
    AnalysisContext *ctx = p->ctx;
    record_rule_hit(ctx, kind == JOIN_SEMI ? RULE_SEMI_JOIN : RULE_ANTI_JOIN);
    Plan *rows = plan_subquery(p, s->query);
    if (s->kind != SYNTAX_EXISTS && s->kind != SYNTAX_IN_QUERY) {
        diagnose_rule(ctx, RULE_SUBQUERY_KIND, s->location, "A scalar subquery cannot be a top-level conjunct.",
                      "Compare it with true.");
        raise_not_implemented(ctx, 1343, "Not supported subquery kind: Scalar");
    }
    if (s->in_operand && expr_has(s->in_operand, EXPR_SUBQUERY) && ctx->behavior_flags->subquery_residue_errors) {
        set_diagnostic(ctx, s->location, "The left operand of IN with a subquery cannot contain a subquery.",
                       "Select that operand in a derived table.");
        raise_error(ctx, "internal error: Subquery is not supported in this context.");
    }
    if (s->in_operand && s->in_operand->kind_mask & (1U << EXPR_SUBQUERY | 1U << EXPR_AGGREGATE))
        raise_unsupported(
            ctx, "a subquery or an aggregate on the left of IN, which the server's planner leaves in the plan");
    const Expr *value = s->in_operand ? make_column(ctx, get_width(input), rows->types.items[0]) : nullptr;
    const Expr *on = value ? build_operator_call(ctx, OP_EQ, EXPRS(ctx, s->in_operand, value)) : nullptr;
    return plan_apply(ctx, input, rows,
                      (Plan){.join = kind, .cond = cond_from_expr(ctx, on), .correlation = s->correlation});
}

/* Applies top-level IN and EXISTS first, then their negations, then the subqueries nested in other conjuncts. */
Plan *plan_where(Planner *p, Plan *input, const Expr *condition)
{
    AnalysisContext *ctx = p->ctx;
    Exprs cond = cond_from_expr(ctx, condition), others = {};
    if (!expr_has(condition, EXPR_SUBQUERY))
        return plan_new_unary(ctx, input, (Plan){.kind = PLAN_FILTER, .cond = cond});
    vec_each (e, &cond)
        if ((*e)->kind == EXPR_SUBQUERY)
            input = apply_predicate_subquery(p, input, (*e)->subquery, JOIN_SEMI);
    vec_each (e, &cond) {
        if (expr_is(*e, OP_NOT) && (*e)->args.items[0]->kind == EXPR_SUBQUERY)
            input = apply_predicate_subquery(p, input, (*e)->args.items[0]->subquery, JOIN_ANTI);
        else if ((*e)->kind != EXPR_SUBQUERY)
            vec_push(ctx->arena, &others, *e);
    }
    SubqueryList extracted = {.first_column = get_width(input)};
    others = exprs_rewrite(ctx, others, extract_subquery, &extracted);
    vec_each (s, &extracted.subqueries)
        input = apply_scalar_subquery(ctx, input, plan_subquery_value(p, *s), (*s)->correlation,
                                      (*s)->kind == SYNTAX_ARRAY_QUERY);
    return plan_filter(ctx, input, others);
}

/* Joins the subqueries in `items` to each other first, then adds a single Apply node. */
Plan *plan_select_subqueries(Planner *p, Plan *input, Exprs *items)
{
    AnalysisContext *ctx = p->ctx;
    SubqueryList extracted = {.first_column = get_width(input)};
    *items = exprs_rewrite(ctx, *items, extract_subquery, &extracted);
    Correlation *all = arena_new(ctx->arena, Correlation, .serial = ctx->allocated_nodes);
    Plan *values = nullptr;
    bool is_array = true;
    vec_each (s, &extracted.subqueries) {
        Plan *value = plan_subquery_value(p, *s);
        values = values ? plan_join(ctx, values, value, JOIN_FULL, (Exprs){}) : value;
        is_array &= (*s)->kind == SYNTAX_ARRAY_QUERY;
        (*s)->correlation->merged = all;
        all->columns = ints_sort_unique(ctx->arena, ints_concat(ctx->arena, all->columns, (*s)->correlation->columns));
    }
    return values ? apply_scalar_subquery(ctx, input, values, all, is_array) : input;
}
