/* RisingWave's tokens, and the splitting of a file into statements. */
#pragma once

#include "common/vec.h"

#include <stdint.h>

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_WORD,   /* a keyword or an unquoted name */
    TOKEN_QUOTED, /* "name" */
    TOKEN_NUMBER,
    TOKEN_STRING,   /* 'text' */
    TOKEN_ESCAPED,  /* E'text' */
    TOKEN_DOLLAR,   /* $tag$text$tag$ */
    TOKEN_NATIONAL, /* N'text' */
    TOKEN_HEX,      /* X'00' */
    TOKEN_PARAMETER,
    TOKEN_SYMBOL, /* punctuation, an operator, or a character that starts no token */
} TokenKind;

typedef struct Token {
    TokenKind kind;
    uint32_t start, end; /* byte offsets in the text */
    const char *value;   /* a word in lower case, a quoted identifier or string without quotes, else the source text */
} Token;

typedef struct LexResult {
    Vec(Token) tokens;     /* excludes whitespace and comments; the last is always TOKEN_END */
    const char *error;     /* the server's lexer error message, or null; `tokens` ends before the error */
    uint32_t error_offset; /* the byte offset that the server reports */
} LexResult;

[[nodiscard]] LexResult lex_sql(Arena *a, const char *sql, size_t len);

/* Whether `t` is the unquoted word (in lower case) or the symbol `text`. */
[[nodiscard]] bool token_is(const Token *t, const char *text);

/* Iterates over a file's statements: `Splitter s = {.text = text, .len = len}`. Skips a BOM, empty statements, comments
 * between statements and psql meta-commands. An unterminated quote or comment extends to EOF. */
typedef struct Splitter {
    const char *text;
    size_t len;
    size_t offset;        /* where the search for the next statement starts */
    size_t newline_count; /* before `offset` */
} Splitter;

typedef struct StatementSpan {
    size_t start, len; /* from the first token to the last, without the semicolon */
    size_t line;       /* of the first token, 1-based */
} StatementSpan;

[[nodiscard]] bool split_next_statement(Splitter *s, StatementSpan *statement);
