/* A query translated for libpg_query, so that no prediction depends on that library's version or lexer.
 * Each name, string, number and type is replaced by its token index. RisingWave-specific syntax is either omitted, for
 * `pg_tree.c` to recover from the tokens, or encoded as a name that starts with `@`. */
#pragma once

#include "oracle/parser/query_tree.h"
#include "sql/lexer.h"

/* Applies to brackets, subqueries and chains of operators or joins. */
constexpr int MAX_NESTING_DEPTH = 300;

typedef struct PgText {
    Arena *arena;
    const Token *tokens; /* of the whole statement */
    const char *text;
    Vec(uint32_t) token_by_offset;            /* the token index for each byte of `text` */
    const struct Type **types;                /* indexed by the type's first token */
    bool *is_column_start;                    /* per token: it was parsed as the start of a column reference */
    bool *is_broadcast;                       /* per token: it starts the right table of a BROADCAST join */
    const struct MatchClause **match_clauses; /* indexed by the token MATCH_RECOGNIZE */
} PgText;

struct AnalysisContext;

/* Translates tokens [`first`, `end`) and prepends `prefix`. If `prefix` is empty, the tokens form a query. */
[[nodiscard]] PgText translate_for_pg(struct AnalysisContext *ctx, const char *prefix, size_t first, size_t end);

/* Returns null and sets `error` if `text` is invalid or uses syntax that the oracle does not support. */
[[nodiscard]] SelectSyntax *parse_pg_text(const PgText *text, const char **error, bool *is_syntax_error);

/* Whether `t` starts a MATCH_RECOGNIZE clause, in a release that has it. */
[[nodiscard]] bool is_match_clause(const struct AnalysisContext *ctx, const Token *t);
