/* Type coercion of expressions. */
#pragma once

#include "oracle/ir/expr.h"

/* Casts `e` to `to` if necessary; raises the server's error if `context` does not allow the cast. */
[[nodiscard]] const Expr *coerce_expr(AnalysisContext *ctx, const Expr *e, const Type *to, CastContext context);
/* The type to which every expression in `list` can be cast implicitly, or null. */
[[nodiscard]] const Type *find_common_type(Exprs list);
/* Casts every expression in `list` to the common type, or raises an error. */
[[nodiscard]] const Type *align_types(AnalysisContext *ctx, Exprs *list);
