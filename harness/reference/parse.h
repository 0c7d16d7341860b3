/* Runs the oracle's parser outside the oracle. Every query is read with PostgreSQL's operator precedence. */
#pragma once

#include "oracle/parser/query_parser.h"

/* Returns a context whose cursor is at the first token of `sql`, for try_analysis_step(). */
[[nodiscard]] AnalysisContext create_parser_context(Arena *a, const char *sql);
/* Returns null if `sql` is not one query that the parser supports. */
[[nodiscard]] const Query *reference_parse_query(Arena *a, const char *sql);
/* Returns null if `name` is not a data type that the parser supports. */
[[nodiscard]] const Type *parse_type_name(Arena *a, const char *name);
