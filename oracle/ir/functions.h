/* Builds typed function and operator calls. Each casts its arguments or raises an error, as the server does. */
#pragma once

#include "oracle/ir/expr.h"

typedef enum FunctionKind {
    FUNCTION_UNKNOWN,
    FUNCTION_SCALAR,
    FUNCTION_TABLE,
    FUNCTION_AGGREGATE,
    FUNCTION_WINDOW
} FunctionKind;

typedef enum AggregateTrait {
    AGGREGATE_IGNORES_ORDER = 1,    /* ORDER BY does not affect the result */
    AGGREGATE_IGNORES_DISTINCT = 2, /* DISTINCT does not affect the result */
    AGGREGATE_ONE_PHASE = 4,        /* two-phase aggregation is not possible */
    AGGREGATE_STATELESS = 8,        /* the first phase stores no rows */
    AGGREGATE_NEEDS_ORDER = 16,
    AGGREGATE_ORDERED_SET = 32, /* requires WITHIN GROUP */
    AGGREGATE_SUMS = 64,        /* floating-point rounding depends on the row order */
    AGGREGATE_APPROXIMATE = 128,
} AggregateTrait;

[[nodiscard]] FunctionKind get_function_kind(const char *name);
[[nodiscard]] bool aggregate_has_trait(const char *name, AggregateTrait trait);

/* A scalar or table function. */
[[nodiscard]] const Expr *build_function_call(AnalysisContext *ctx, const char *name, Exprs args);
/* An aggregate or window function, as an EXPR_AGGREGATE with only its arguments. */
[[nodiscard]] const Expr *build_aggregate_call(AnalysisContext *ctx, const char *name, Exprs args);
[[nodiscard]] const Expr *build_operator_call(AnalysisContext *ctx, Op op, Exprs args);
/* `symbol` is the operator's text in the syntax tree. */
[[nodiscard]] const Expr *build_symbol_call(AnalysisContext *ctx, const char *symbol, Exprs args);
/* Returns struct<key `key`, value `value`>. */
[[nodiscard]] const Type *make_entry_type(AnalysisContext *ctx, const Type *key, const Type *value);
