/* The token cursor: consumes a statement's tokens and raises the same errors as the server's parser.
 * Keywords are passed in lower case; multiple keywords in one string are separated by spaces. */
#pragma once

#include "oracle/ir/relation.h"
#include "oracle/parser/query_parser.h"

/* Whether `t` cannot be a column name without quotes. */
[[nodiscard]] bool is_reserved_keyword(const Token *t);
/* The token at cursor index + `lookahead`, or the final TOKEN_END. */
[[nodiscard]] const Token *peek_token(const AnalysisContext *ctx, size_t lookahead);
/* The byte offset of the token at the cursor. */
[[nodiscard]] uint32_t peek_offset(const AnalysisContext *ctx);

[[nodiscard]] const char *copy_token_text(const AnalysisContext *ctx, const Token *t);

/* Consumes `sequence` (keywords or symbols) if all of it matches at the cursor. */
bool accept_tokens(AnalysisContext *ctx, const char *sequence);
void expect_tokens(AnalysisContext *ctx, const char *sequence);
void expect_end(AnalysisContext *ctx);
/* Consumes an object kind such as MATERIALIZED VIEW; returns OBJECT_NONE if there is none. */
ObjectKind parse_object_kind(AnalysisContext *ctx);

/* Raise a syntax error at the cursor: `expected DESCRIPTION, found: TOKEN`, or `message`. */
[[noreturn]] void raise_expected(AnalysisContext *ctx, const char *description);
[[noreturn]] void raise_syntax_error(AnalysisContext *ctx, const char *message);
[[noreturn]] void raise_lexer_error(AnalysisContext *ctx);

const char *parse_identifier(AnalysisContext *ctx);
/* An identifier that is not a reserved keyword. */
const char *parse_column_name(AnalysisContext *ctx);
Name parse_object_name(AnalysisContext *ctx);
/* Like `parse_object_name`, but returns false instead of raising an error. */
[[nodiscard]] bool try_parse_object_name(AnalysisContext *ctx, Name *name);
/* [ '(' column {',' column} ')' ] */
Strings parse_column_list(AnalysisContext *ctx);
/* Like `parse_column_list`, but the list is mandatory. */
Strings parse_key_columns(AnalysisContext *ctx);
const char *parse_string_literal(AnalysisContext *ctx);

/* Each stops at the first token outside parentheses that cannot continue it, or at a keyword in `stop_words`. */
const Query *parse_query_at_cursor(AnalysisContext *ctx, TokenRange *range);
const Syntax *parse_expr_until(AnalysisContext *ctx, const char *stop_words);
/* [EMIT IMMEDIATELY | EMIT ON WINDOW CLOSE]; true for the latter */
bool parse_emit_mode(AnalysisContext *ctx);
