/* Plans SELECT, VALUES and set operations, clause by clause. */
#include "oracle/base/errors.h"
#include "oracle/base/known_bugs.h"
#include "oracle/ir/dependencies.h"
#include "oracle/planner/planner.h"

static bool has_projected_row_id(AnalysisContext *ctx, const Plan *p)
{
    const char *label = p->kind_mask & KIND(PROJECT_SET) && get_width(p) ? get_column_label(ctx, p, 0) : nullptr;
    return label && strcmp(label, "projected_row_id") == 0;
}

static void check_distinct_order(AnalysisContext *ctx, const Bound *q, Exprs items)
{
    if (q->distinct && q->extra_order_exprs.len) {
        diagnose_rule(ctx, RULE_DISTINCT_ORDER, q->location,
                      "With SELECT DISTINCT, ORDER BY can reference only selected columns.",
                      "Add the expression to the select list, or sort by a selected column.");
        raise_error(ctx, "Invalid input syntax: for SELECT DISTINCT, ORDER BY expressions must appear in select list");
    }
    /* The server matches a subquery in DISTINCT ON with one in the select list or in ORDER BY by its text. */
    vec_each (e, &q->distinct_on)
        if (ctx->behavior_flags->distinct_on_subqueries && expr_has(*e, EXPR_SUBQUERY)
            && exprs_have(exprs_find(q->items, *e) < 0 ? items : q->extra_order_exprs, EXPR_SUBQUERY))
            raise_unsupported(ctx, "a subquery in DISTINCT ON that may repeat another subquery");
    Exprs uncovered = {};
    vec_each (e, &q->distinct_on)
        exprs_intern(ctx, &uncovered, *e);
    for (size_t i = 0; uncovered.len && i < q->order.len; i++) {
        const Expr *key = items.items[q->order.items[i].column];
        if (exprs_find(q->distinct_on, key) < 0) {
            record_rule_hit(ctx, RULE_DISTINCT_ORDER);
            raise_error(ctx,
                        "Invalid input syntax: the SELECT DISTINCT ON expressions must match the leftmost ORDER BY "
                        "expressions");
        }
        if (exprs_find(uncovered, key) >= 0)
            vec_remove(&uncovered, (size_t)exprs_find(uncovered, key));
    }
}

/* Appends the index in `*items` of each expression of `on` to `*keys`, adding the expressions that are absent. */
static void intern_distinct_keys(AnalysisContext *ctx, Exprs on, Exprs *items, Ints *keys)
{
    items->cap = 0;
    vec_each (e, &on)
        vec_push(ctx->arena, keys, exprs_intern(ctx, items, *e));
}

/* The distinct key is the items `keys`, followed by the expressions `on`. */
static Plan *plan_distinct_on(AnalysisContext *ctx, const Bound *q, Plan *input, Exprs items, Ints keys, Exprs on)
{
    if (exprs_have(items, EXPR_SET) || exprs_have(on, EXPR_SET) || exprs_have(on, EXPR_SUBQUERY)
        || exprs_have(on, EXPR_WINDOW) || exprs_have(on, EXPR_AGGREGATE))
        raise_opaque_error(ctx, 0,
                           "DISTINCT ON cannot be combined with a table function, or use a subquery, a window function "
                           "or an aggregate here.",
                           "Compute that expression in a subquery in FROM.");
    intern_distinct_keys(ctx, on, &items, &keys);
    Plan first_row = {
        .kind = q->order.len ? PLAN_TOP_N : PLAN_DEDUP, .keys = keys, .order = q->order, .limit = q->order.len > 0};
    Plan *plan = plan_new_unary(ctx, plan_project(ctx, input, items), first_row);
    int selected_count = (int)(q->items.len + q->extra_order_exprs.len);
    return get_width(plan) > selected_count ? project_columns(ctx, plan, ints_make_range(ctx->arena, 0, selected_count))
                                            : plan;
}

static Exprs pop_exprs(Exprs *list, size_t count)
{
    list->len -= count;
    list->cap = 0;
    return count ? (Exprs){list->items + list->len, count, 0} : (Exprs){};
}

static Plan *plan_select(Planner *p, const Bound *q)
{
    AnalysisContext *ctx = p->ctx;
    Exprs items = exprs_concat(ctx, q->items, q->extra_order_exprs), on = q->distinct_on,
          having = q->having ? EXPRS(ctx, q->having) : (Exprs){};
    check_distinct_order(ctx, q, items);
    Ints distinct_keys = {};
    if (ctx->behavior_flags->distinct_on_subqueries)
        intern_distinct_keys(ctx, pop_exprs(&on, on.len), &items, &distinct_keys);
    Plan *plan = q->from ? plan_from(p, q->from) : plan_empty_row(ctx);
    if (q->where)
        plan = plan_where(p, plan, q->where);
    if (q->group.len || q->grouping_sets.len || q->having || exprs_have(items, EXPR_AGGREGATE)) {
        require_release_support(ctx, !on.len || ctx->behavior_flags->grouped_distinct_on, "DISTINCT ON with grouping");
        set_diagnostic(ctx, q->location, nullptr, nullptr);
        items = exprs_concat(ctx, exprs_concat(ctx, items, on), having);
        plan = plan_grouping(ctx, plan, q->group, q->grouping_sets, &items);
        set_diagnostic(ctx, 0, nullptr, nullptr);
        having = pop_exprs(&items, having.len);
        on = pop_exprs(&items, on.len);
    }
    if (having.len)
        plan = plan_where(p, plan, having.items[0]);
    if (exprs_have(items, EXPR_SUBQUERY))
        plan = plan_select_subqueries(p, plan, &items);
    if (exprs_have(items, EXPR_WINDOW))
        plan = plan_windows(ctx, plan, &items);
    if (q->distinct_on.len)
        return plan_distinct_on(ctx, q, plan, items, distinct_keys, on);
    plan = plan_project_set(ctx, plan, items);
    Ints selected = ints_make_range(ctx->arena, q->distinct && has_projected_row_id(ctx, plan), get_width(plan));
    return q->distinct ? plan_aggregate(ctx, plan, selected, (Exprs){}) : plan;
}

static Plan *plan_body(Planner *p, const Bound *q);

static Plan *plan_operand(Planner *p, const Bound *q, Ints corresponding)
{
    AnalysisContext *ctx = p->ctx;
    Plan *plan = plan_body(p, q);
    if (corresponding.len)
        plan = project_columns(ctx, plan, corresponding);
    return has_projected_row_id(ctx, plan) ? remove_columns(ctx, plan, 0, 1) : plan;
}

static Plan *plan_body(Planner *p, const Bound *q)
{
    AnalysisContext *ctx = p->ctx;
    if (q->kind == SELECT_PLAIN)
        return plan_select(p, q);
    if (q->kind == SELECT_NESTED)
        return plan_subquery(p, q->left);
    if (q->kind == SELECT_VALUES) {
        Plan values = {.kind = PLAN_VALUES, .exprs = q->items, .limit = q->items.len / q->columns.len};
        vec_each (column, &q->columns)
            vec_push(ctx->arena, &values.types, column->type);
        return plan_new(ctx, values);
    }
    Plan *left = plan_operand(p, q->left, q->left_columns), *right = plan_operand(p, q->right, q->right_columns);
    if (get_width(left) != get_width(right))
        raise_unsupported(ctx, "a set operation whose inputs have different column counts in the server's planner");
    for (size_t i = 0; i < q->left_columns.len; i++)
        if (!type_equal(left->types.items[i], right->types.items[i]))
            raise_frontend_panic(ctx, KNOWN_BUG_CORRESPONDING_TYPES, q->right->location,
                                 "assertion failed: Schema::all_type_eq(inputs.iter().map(|x| x.schema()))");
    PlanKind kind = q->kind == SELECT_UNION ? PLAN_UNION : q->kind == SELECT_INTERSECT ? PLAN_INTERSECT : PLAN_EXCEPT;
    return plan_new(ctx, (Plan){.kind = kind, .inputs = make_plan_list(ctx, left, right), .all = q->all});
}

LogicalPlan plan_bound_query(Planner *p, const Bound *q)
{
    AnalysisContext *ctx = p->ctx;
    LogicalPlan plan = {.root = plan_body(p, q), .order = q->order};
    if (q->has_limit) {
        plan.order = minimize_order(ctx, plan.root, plan.order, (Ints){});
        if (q->with_ties && !q->order.len)
            raise_unsupported(ctx, "WITH TIES without ORDER BY");
        if (q->with_ties && !plan.order.len)
            raise_frontend_panic(ctx, KNOWN_BUG_CONSTANT_TIES, q->location, "assertion failed: !with_ties");
        if (q->with_ties && q->offset) {
            record_rule_hit(ctx, RULE_TIES_WITH_OFFSET);
            raise_not_implemented(ctx, 0, "WITH TIES is not supported with OFFSET");
        }
        Plan top = {.order = plan.order, .limit = q->limit, .offset = q->offset, .with_ties = q->with_ties};
        top.kind = plan.order.len ? PLAN_TOP_N : PLAN_LIMIT;
        plan.root = plan_new_unary(ctx, plan.root, top);
    }
    plan.output_columns = ints_make_range(ctx->arena, has_projected_row_id(ctx, plan.root),
                                          get_width(plan.root) - (int)q->extra_order_exprs.len);
    if (plan.output_columns.len != q->columns.len)
        raise_unsupported(ctx, "a query whose columns the server's planner miscounts");
    return plan;
}

Plan *plan_subquery(Planner *p, const Bound *q)
{
    LogicalPlan plan = plan_bound_query(p, q);
    return plan.output_columns.len == plan.root->types.len ? plan.root
                                                           : project_columns(p->ctx, plan.root, plan.output_columns);
}

LogicalPlan plan_query(AnalysisContext *ctx, const BoundQuery *query)
{
    Planner planner = {.ctx = ctx, .planned = &query->bound->planned_relations, .is_streaming = query->is_streaming};
    return plan_bound_query(&planner, query->bound);
}
