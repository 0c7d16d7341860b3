/* Properties derived from a plan node and its inputs. */
#pragma once

#include "oracle/ir/plan.h"

/* Sets `types`, `key` and `has_key`. */
void derive_columns(AnalysisContext *ctx, Plan *p);
/* Sets `rows`, `kind_mask` and `height`. */
void derive_summary(AnalysisContext *ctx, Plan *p);

/* Returns the type of window_start and window_end for a time column of type `time`, or null if it is invalid. */
[[nodiscard]] const Type *get_window_bound_type(const Type *time);
