/* Internal interface of subquery unnesting. */
#pragma once

#include "oracle/optimizer/rewrite.h"

/* Whether `p` is VALUES with one row and no columns. */
[[nodiscard]] bool is_empty_row(const Plan *p);
/* Maps the outer references of `c` in `list` to domain columns, and adds `shift` to the other column indices. */
[[nodiscard]] Exprs remap_to_domain(AnalysisContext *ctx, Exprs list, const Correlation *c, int shift);
/* Returns an inner Apply of the domain of `apply` to `right`. */
[[nodiscard]] Plan *make_inner_apply(AnalysisContext *ctx, const Plan *apply, Plan *right, Exprs cond);
/* Joins `left` to an inner Apply of `domain` to `right`, matching `columns` of `left` with the domain's columns. */
[[nodiscard]] Plan *join_to_domain(AnalysisContext *ctx, Plan *left, Plan *domain, Plan *right, const Plan *apply,
                                   Ints columns);
