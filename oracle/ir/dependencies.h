/* Functional dependencies between a plan's columns, which let the server shorten group and sort keys. */
#pragma once

#include "oracle/ir/plan.h"

/* Whether the columns `from` of `p` functionally determine all of `to`. */
[[nodiscard]] bool has_functional_dep(AnalysisContext *ctx, Plan *p, Ints from, Ints to);
/* Returns `order` without the columns that earlier columns determine, except those in `keep`. */
[[nodiscard]] Order minimize_order(AnalysisContext *ctx, Plan *p, Order order, Ints keep);
