/* A parsed query, with the text that its tokens point into. */
#pragma once

#include "oracle/base/context.h"
#include "oracle/ir/type.h"
#include "oracle/parser/query_tree.h"

/* Evaluates to `condition`, and if it holds calls `set_diagnostic` with the other arguments. */
#define diagnose_if(ctx, condition, ...) ((condition) && (set_diagnostic((ctx), __VA_ARGS__), true))

typedef struct Query {
    SelectSyntax *select;
    const char *sql;
    const Token *tokens;
    TokenRange range;
    const bool *is_column_start; /* per token, even for a name that is also a keyword; may be null */
} Query;

/* Like `raise_opaque_error`, with the SQLSTATE of a syntax error. */
[[noreturn]] void raise_opaque_syntax_error(AnalysisContext *ctx, uint32_t offset, const char *cause, const char *hint);

/* Parses `sql`, a query outside the current statement, such as a view definition. */
[[nodiscard]] const Query *parse_query_text(AnalysisContext *ctx, const char *sql);

/* These parse tokens of the current statement. If libpg_query cannot parse them, they raise a syntax error
 * if RisingWave's grammar does not allow them either, and otherwise unsupported. */
[[nodiscard]] const Query *parse_query(AnalysisContext *ctx, TokenRange range);
[[nodiscard]] const Syntax *parse_expression(AnalysisContext *ctx, TokenRange range);
/* Builds `SELECT * FROM name` for the name in `range`. */
[[nodiscard]] const Query *parse_select_all(AnalysisContext *ctx, TokenRange range);
/* Parses the data type at `*token_index` and advances. On a syntax error, returns null and stops at the invalid token.
 */
[[nodiscard]] const Type *try_parse_type(AnalysisContext *ctx, size_t *token_index);
/* Like `try_parse_type`, but raises the syntax error. */
[[nodiscard]] const Type *parse_type(AnalysisContext *ctx, size_t *token_index);

/* The clause item `s` in the server's canonical form, or null if that form is not modeled. */
[[nodiscard]] const char *format_server_expr(AnalysisContext *ctx, const Query *query, const Syntax *s);
/* Like `format_server_expr`, for the `x` of `(x).field`. */
[[nodiscard]] const char *format_struct_operand(AnalysisContext *ctx, const Query *query, const Syntax *s);
