/* Token-level facts about a failure's SQL. They need no prediction, so they hold for statements outside the model. */
#pragma once

#include "harness/executor/failure.h"
#include "sql/header.h"

typedef Vec(StatementHeader) StatementHeaders;

[[nodiscard]] StatementHeader parse_header(Arena *a, const char *sql);
/* Like header_format_kind, but an EXPLAIN of a CREATE has the kind of that CREATE. */
[[nodiscard]] const char *format_planned_kind(Arena *a, const StatementHeader *h);
/* Returns `name:value` for a SET or RESET, else null. */
[[nodiscard]] const char *format_setting(Arena *a, const StatementHeader *h);

/* Lexes the failing statement and then the non-materialized views that it reads, directly or not. */
[[nodiscard]] StatementHeaders lex_with_views(Arena *a, const Failure *failure);
/* Lists the keywords in those statements that each add an operator to the plan, such as `join` and `over`. */
[[nodiscard]] Strings list_query_clauses(Arena *a, const Failure *failure);
[[nodiscard]] bool token_is_function_call(const Token *t);
