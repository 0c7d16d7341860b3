/* Static analysis of expressions. */
#pragma once

#include "oracle/ir/expr.h"

/* Whether `e` is always NULL when `null_columns` are NULL. */
[[nodiscard]] bool is_null_given(const Expr *e, Ints null_columns);

typedef struct Monotonicity {
    enum { MONO_UNKNOWN, MONO_CONSTANT, MONO_INCREASING, MONO_DECREASING, MONO_FOLLOWS, MONO_INVERSE } direction;
    int column; /* the input column, for MONO_FOLLOWS and MONO_INVERSE */
} Monotonicity;

/* Returns the monotonicity of `e` with respect to now() or an input column. */
[[nodiscard]] Monotonicity analyze_monotonicity(const AnalysisContext *ctx, const Expr *e);

/* Returns the columns that `cond` restricts to a single value. */
[[nodiscard]] Ints get_fixed_columns(AnalysisContext *ctx, Exprs cond);
/* Returns the server's name for the last outermost node in `list` whose kind is in `kind_mask`, or null. The mask holds
 * EXPR_IMPURE, and optionally EXPR_NOW. */
[[nodiscard]] const char *describe_last_impure(AnalysisContext *ctx, Exprs list, unsigned kind_mask);

typedef enum FoldResult { FOLDED_VALUE, FOLDED_NULL, FOLDED_ERROR, FOLDED_UNKNOWN } FoldResult;

/* Evaluates constant integer arithmetic into `*value`; comparisons yield 0 or 1. */
[[nodiscard]] FoldResult fold_integer(const Expr *e, int64_t *value);
[[nodiscard]] bool is_in_integer_range(int64_t value, TypeKind kind);

/* Calls raise_unsupported if the server's constant folding might fail on an expression in `list`. */
void check_constants(AnalysisContext *ctx, Exprs list);
