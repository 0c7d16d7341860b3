/* The logical optimizer: the server's rules that affect which relations a plan scans, and where, in its order. */
#pragma once

#include "oracle/binder/bound.h"

/* optimize.c */
[[nodiscard]] Plan *optimize_plan(AnalysisContext *ctx, Plan *p, QueryMode mode);

/* Returns the replacement for `p`, or null if the rule does not apply. */
typedef Plan *RewriteRule(AnalysisContext *ctx, Plan *p);

typedef struct Pass {
    unsigned needs; /* KIND bits: a subtree that contains none of them is skipped */
    bool bottom_up;
    RewriteRule *rules[8]; /* each is tried once per node, on the result of the previous rule */
} Pass;

/* pass.c: if `changed` is not null, it receives whether any rule applied. */
[[nodiscard]] Plan *run_pass(AnalysisContext *ctx, Plan *root, const Pass *pass, bool *changed);

/* Passes that implement their own traversal. */
[[nodiscard]] Plan *share_equal_subplans(AnalysisContext *ctx, Plan *root);
[[nodiscard]] Plan *share_only_sources(AnalysisContext *ctx, Plan *root);
[[nodiscard]] Plan *push_predicates(AnalysisContext *ctx, Plan *root);
[[nodiscard]] Plan *prune_columns(AnalysisContext *ctx, Plan *root);

/* Returns a projection of `columns`, or `p` if they are all its columns in order. */
[[nodiscard]] Plan *project_if_needed(AnalysisContext *ctx, Plan *p, Ints columns);

/* renumber.c */
typedef struct RemappedPlan {
    Plan *plan;
    Ints map; /* old output index to new output index */
} RemappedPlan;

/* Rebuilds the single-input operator `p` over the remapped `input`. Not for joins and set operations. */
[[nodiscard]] RemappedPlan remap_unary(AnalysisContext *ctx, Plan *p, RemappedPlan input);
[[nodiscard]] RemappedPlan remap_join(AnalysisContext *ctx, Plan *p, RemappedPlan left, RemappedPlan right);

/* projection.c */
RewriteRule merge_projections, drop_identity_projection, pull_up_join_projections, merge_projection_into_join,
    merge_projection_into_aggregate;
/* eliminate.c */
RewriteRule drop_empty_aggregate, fold_constant_projection, merge_union_of_values;
/* set_operation.c */
RewriteRule flatten_set_operation, convert_set_op_to_join, convert_union_to_distinct;
/* table_function.c */
RewriteRule convert_series_to_now, convert_table_function;
/* unnest_simple.c */
RewriteRule pull_up_predicate, pull_up_value, pull_up_aggregate, add_max_one_row, convert_lateral_function,
    convert_apply_to_join;
/* unnest_domain.c, unnest_push.c and unnest_join.c */
RewriteRule extract_correlated_values, translate_apply, translate_batch_apply, eliminate_apply, push_apply_down,
    push_apply_into_share, push_apply_through_join, eliminate_cross_join;
/* filter.c */
RewriteRule simplify_filter, require_evaluated_constants, eliminate_false_filter;
[[nodiscard]] Exprs simplify_conjuncts(AnalysisContext *ctx, Exprs cond);
/* join_order.c and join.c */
RewriteRule order_joins, compute_keys_below_join, commute_right_join;
/* now_filter.c */
RewriteRule split_now_conjuncts, split_now_disjunct, convert_now_filter_to_join;
/* window.c */
RewriteRule split_windows, convert_window_to_join, convert_window_to_top_n, merge_windows;
/* aggregate.c */
RewriteRule expand_grouping_sets, split_distinct_aggregate, shorten_group_key;

/* Explains why `relation`, which `query` references, is not in the stream plan. Call after `plan_stream`. */
[[nodiscard]] const char *explain_missing_scan(AnalysisContext *ctx, const BoundQuery *query, const Relation *relation);
