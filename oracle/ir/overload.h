/* Overload resolution. */
#pragma once

#include "oracle/ir/function_table.h"

/* Casts `args` to the best signature of `function` and returns its result type, which is null for `!`. */
[[nodiscard]] const Type *resolve_overload(AnalysisContext *ctx, const Function *function, Exprs *args);
