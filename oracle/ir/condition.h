/* Conditions: lists of conjuncts, kept in the server's normal form. The empty list is true. */
#pragma once

#include "oracle/ir/expr.h"

/* Pushes NOT down, folds boolean literals, splits AND, factors common conjuncts out of OR and removes duplicates. */
[[nodiscard]] Exprs cond_simplify(AnalysisContext *ctx, Exprs conjuncts);
[[nodiscard]] Exprs cond_from_expr(AnalysisContext *ctx, const Expr *e);
[[nodiscard]] Exprs cond_and(AnalysisContext *ctx, Exprs x, Exprs y);
[[nodiscard]] Exprs cond_map(AnalysisContext *ctx, Exprs cond, Ints map);

/* Returns the operands of a tree of `op`, which is OP_AND or OP_OR. */
[[nodiscard]] Exprs split_operands(AnalysisContext *ctx, const Expr *e, Op op);
/* Returns a balanced tree of `op` over `operands`. */
[[nodiscard]] const Expr *combine_operands(AnalysisContext *ctx, Exprs operands, Op op);

/* Removes from `*cond`, and returns, the conjuncts that reference none of `columns`. */
[[nodiscard]] Exprs cond_extract_disjoint(AnalysisContext *ctx, Exprs *cond, Ints columns);

/* Whether `e` is `op` on two column references; `*low` receives the one with the lower index. */
[[nodiscard]] bool match_column_pair(const Expr *e, Op op, const Expr **low, const Expr **high);
/* If `e` compares a column with a constant, returns the operator with the column on the left; otherwise OP_NAMED. */
[[nodiscard]] Op match_const_comparison(const Expr *e, const Expr **column, const Expr **constant);
/* Whether `e` is `column IN (constants)` or `column = ANY (ARRAY[constants])`. */
[[nodiscard]] bool match_const_list(const Expr *e, const Expr **column, Exprs *constants);
/* Whether `e` is <, <=, > or >=. */
[[nodiscard]] bool is_inequality(const Expr *e);
[[nodiscard]] Op mirror_comparison(Op op);

/* Returns the columns that `e` references outside IS predicates, as the server's single-column simplifications do. */
[[nodiscard]] Exprs get_strict_columns(AnalysisContext *ctx, const Expr *e);

/* A join condition split into equi-join keys and other conjuncts. `right` is relative to the right input. */
typedef struct JoinKeys {
    Ints left, right;
    Exprs rest;
} JoinKeys;

[[nodiscard]] JoinKeys extract_join_keys(AnalysisContext *ctx, Exprs cond, int left_width);
