/* The planner, which converts a bound query to an unoptimized logical plan. */
#pragma once

#include "oracle/binder/bound.h"

typedef struct LogicalPlan {
    Plan *root;
    Order order;         /* the query's ORDER BY */
    Ints output_columns; /* the columns of `root` that the query selects */
} LogicalPlan;

[[nodiscard]] LogicalPlan plan_query(AnalysisContext *ctx, const BoundQuery *query);

typedef struct Planner {
    AnalysisContext *ctx;
    Relations *planned;
    bool is_streaming;
    int depth; /* nesting depth of CTEs and views */
} Planner;

/* build_query.c */
[[nodiscard]] LogicalPlan plan_bound_query(Planner *p, const Bound *q);
/* Plans `q` and outputs only its selected columns. */
[[nodiscard]] Plan *plan_subquery(Planner *p, const Bound *q);

/* build_from.c */
[[nodiscard]] Plan *plan_from(Planner *p, const BoundFrom *f);

/* build_subquery.c */
[[nodiscard]] Plan *plan_where(Planner *p, Plan *input, const Expr *condition);
/* Replaces the subqueries in `*items` with references to columns of the returned plan. */
[[nodiscard]] Plan *plan_select_subqueries(Planner *p, Plan *input, Exprs *items);

/* build_aggregate.c: rewrites `*items` to reference the aggregate's output. */
[[nodiscard]] Plan *plan_grouping(AnalysisContext *ctx, Plan *input, Exprs keys, ExprsList sets, Exprs *items);
typedef const Expr *CallHandler(AnalysisContext *ctx, const Expr *call, void *data);
/* Rewrites avg, variance and arg_min/arg_max calls to simpler aggregates, and passes each to `handler`. */
[[nodiscard]] const Expr *expand_aggregate(AnalysisContext *ctx, const Expr *call, CallHandler *handler, void *data);
/* Adds the items of `part` to `*projection`, and returns `call` with references to them. */
[[nodiscard]] const Expr *project_call_part(AnalysisContext *ctx, Exprs *projection, const Expr *call, CallPart part,
                                            const char *clause);

/* build_window.c */
[[nodiscard]] Plan *plan_windows(AnalysisContext *ctx, Plan *input, Exprs *items);
/* Returns a projection, or one ProjectSet for each nesting level of the table functions in `items`. */
[[nodiscard]] Plan *plan_project_set(AnalysisContext *ctx, Plan *input, Exprs items);
[[nodiscard]] bool is_ranking(const Expr *window_call);
/* Returns the left columns in the domain of the lateral `join`, whose right side must already be planned. */
[[nodiscard]] Ints get_lateral_domain(AnalysisContext *ctx, const BoundFrom *join);
