/* Literal construction and validation. */
#pragma once

#include "oracle/ir/expr.h"

/* A string literal, or NULL if `text` is null. */
[[nodiscard]] const Expr *build_untyped_literal(AnalysisContext *ctx, const char *text);
[[nodiscard]] const Expr *build_number_literal(AnalysisContext *ctx, const char *text);
/* Parses `text` as a literal of `type`. Returns null if it is invalid or its format is not modeled. */
[[nodiscard]] const Expr *parse_typed_literal(AnalysisContext *ctx, const char *text, const Type *type);

typedef struct Interval {
    int64_t parts[3]; /* months, days and microseconds */
} Interval;

[[nodiscard]] bool parse_interval(const char *text, Interval *interval);
/* Returns the first word of the interval `text` that follows a number and is not one of the server's units, or null. */
[[nodiscard]] const char *find_invalid_interval_unit(Arena *a, const char *text);
/* Whether `text` is a valid timestamp of the form 2024-01-31 23:59:59. */
[[nodiscard]] bool is_iso_timestamp(const char *text);
