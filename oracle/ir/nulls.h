/* Nullability analysis of plan columns. */
#pragma once

#include "oracle/ir/plan.h"

/* Returns the columns of `p` with a NULL from a stored column, a literal or an outer join. Others may be NULL too. */
[[nodiscard]] Ints get_nullable_columns(AnalysisContext *ctx, Plan *p);
/* Whether NOT NULL constraints and conditions guarantee that `column` of `p` has no NULL. */
[[nodiscard]] bool is_never_null(AnalysisContext *ctx, const Plan *p, int column);
