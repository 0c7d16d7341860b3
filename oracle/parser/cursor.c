#include "oracle/parser/cursor.h"

#include "common/text.h"
#include "oracle/base/errors.h"
#include "oracle/parser/syntax_hints.h"

static const char RESERVED_KEYWORDS[] =
    "all analyse analyze and any array as asc asymmetric authorization binary both case cast check collate collation "
    "column concurrently constraint create cross default deferrable desc distinct do else end except false fetch for "
    "foreign freeze from full grant group having ilike in initially inner intersect into is isnull join lateral "
    "leading left like limit natural not notnull null offset on only or order outer overlaps placing primary "
    "references returning right similar some symmetric table tablesample then to trailing true union unique using "
    "variadic verbose when where window";

bool is_reserved_keyword(const Token *t)
{
    return token_is_any_of(t, RESERVED_KEYWORDS);
}

const Token *peek_token(const AnalysisContext *ctx, size_t lookahead)
{
    size_t last = ctx->lexed.tokens.len - 1;
    return &ctx->lexed.tokens.items[ctx->token_index + lookahead < last ? ctx->token_index + lookahead : last];
}

uint32_t peek_offset(const AnalysisContext *ctx)
{
    return peek_token(ctx, 0)->start;
}

const char *copy_token_text(const AnalysisContext *ctx, const Token *t)
{
    return arena_strndup(ctx->arena, ctx->sql + t->start, t->end - t->start);
}

bool accept_tokens(AnalysisContext *ctx, const char *sequence)
{
    const Token *start = peek_token(ctx, 0), *t = start;
    bool matches = accept_sequence(&t, sequence);
    ctx->token_index += t - start;
    return matches;
}

ObjectKind parse_object_kind(AnalysisContext *ctx)
{
    const Token *start = peek_token(ctx, 0), *t = start;
    ObjectKind kind = accept_object_kind(&t);
    ctx->token_index += t - start;
    return get_modeled_kind(kind);
}

void expect_tokens(AnalysisContext *ctx, const char *sequence)
{
    if (accept_tokens(ctx, sequence))
        return;
    Strings list = str_split_trim(ctx->arena, sequence, " ");
    vec_each (word, &list)
        if (!accept_tokens(ctx, *word))
            raise_expected(ctx, str_to_upper(ctx->arena, *word));
}

void expect_end(AnalysisContext *ctx)
{
    if (peek_token(ctx, 0)->kind != TOKEN_END && !token_is(peek_token(ctx, 0), ";"))
        raise_expected(ctx, "end of statement");
}

typedef struct Position {
    size_t line, column; /* from 1 */
    size_t line_start, line_end;
} Position;

/* Columns count code points; a tab counts as four. */
static Position compute_position(const AnalysisContext *ctx, size_t offset)
{
    Position p = {.line = 1, .column = 1};
    for (size_t i = 0; i < offset; i++) {
        if (ctx->sql[i] == '\n')
            p = (Position){.line = p.line + 1, .column = 1, .line_start = i + 1};
        else
            p.column += ctx->sql[i] == '\t' ? 4 : (ctx->sql[i] & 0xC0) != 0x80;
    }
    const char *end = memchr(ctx->sql + offset, '\n', ctx->len - offset);
    p.line_end = end ? (size_t)(end - ctx->sql) : ctx->len;
    return p;
}

/* At the end of the input the server counts bytes, and a trailing newline does not start a new line. */
static Position compute_end_position(const AnalysisContext *ctx)
{
    size_t end = ctx->len;
    if (end && ctx->sql[end - 1] == '\n')
        end -= 1 + (end > 1 && ctx->sql[end - 2] == '\r');
    Position p = compute_position(ctx, end);
    p.column = end - p.line_start + 1;
    return p;
}

[[noreturn]] static void raise_parser_error(AnalysisContext *ctx, const char *cause)
{
    record_rule_hit(ctx, RULE_SYNTAX_ERROR);
    raise_error_chain(ctx, ctx->behavior_flags->syntax_sqlstate ? "42601" : "XX000", &cause, 1);
}

void raise_opaque_syntax_error(AnalysisContext *ctx, uint32_t offset, const char *cause, const char *hint)
{
    set_diagnostic(ctx, offset, cause, hint);
    mark_unpredicted(ctx, UNPREDICTED_MESSAGE, "the parser's exact message is not modeled");
    raise_parser_error(ctx, cause);
}

[[noreturn]] static void raise_with_caret(AnalysisContext *ctx, const char *message, Position p)
{
    const char *prefix = ctx_printf(ctx, "LINE %zu: ", p.line);
    const char *cause =
        ctx_printf(ctx, "sql parser error: %s\n%s%.*s\n%*s^", message, prefix, (int)(p.line_end - p.line_start),
                   ctx->sql + p.line_start, (int)(strlen(prefix) + p.column - 1), "");
    raise_parser_error(ctx, cause);
}

void raise_lexer_error(AnalysisContext *ctx)
{
    Position p = compute_position(ctx, ctx->lexed.error_offset);
    bool in_number = strstr(ctx->lexed.error, "literal") && !strstr(ctx->lexed.error, "string");
    set_diagnostic(
        ctx, ctx->lexed.error_offset,
        in_number ? "A number is directly followed by letters." : "A quote, escape or comment is unterminated.",
        in_number ? "Write the number in plain digits, with no unit or separator; quote a name that starts with one."
                  : "Close it, or correct the escape.");
    raise_with_caret(ctx, ctx_printf(ctx, "%s at line %zu, column %zu", ctx->lexed.error, p.line, p.column), p);
}

void raise_syntax_error(AnalysisContext *ctx, const char *message)
{
    const Token *t = peek_token(ctx, 0);
    if (!ctx->prediction->diagnostic.cause)
        set_diagnostic(ctx, t->start, "RisingWave's grammar does not allow this token here.",
                       "Correct the statement at the caret.");
    raise_with_caret(ctx, str_replace(ctx->arena, message, "\n", ": "),
                     t->kind == TOKEN_END ? compute_end_position(ctx) : compute_position(ctx, t->start));
}

static const char *format_found_token(AnalysisContext *ctx, const Token *t)
{
    switch (t->kind) {
    case TOKEN_END: return "EOF";
    case TOKEN_NUMBER: return t->value;
    case TOKEN_STRING: return ctx_printf(ctx, "'%s'", t->value);
    case TOKEN_NATIONAL: return ctx_printf(ctx, "N'%s'", t->value);
    case TOKEN_HEX: return ctx_printf(ctx, "X'%s'", t->value);
    case TOKEN_ESCAPED: return ctx_printf(ctx, "E%s", copy_token_text(ctx, t) + 1);
    default: return token_is(t, "!=") ? "<>" : copy_token_text(ctx, t);
    }
}

void raise_expected(AnalysisContext *ctx, const char *description)
{
    if (!ctx->prediction->diagnostic.cause)
        set_diagnostic(ctx, peek_offset(ctx), ctx_printf(ctx, "RisingWave's grammar expects %s here.", description),
                       suggest_syntax_fix(ctx, peek_token(ctx, 0)));
    raise_syntax_error(
        ctx, ctx_printf(ctx, "expected %s, found: %s", description, format_found_token(ctx, peek_token(ctx, 0))));
}

/* Older releases lex `"a""b"` as two identifiers. */
static bool is_split_identifier(const AnalysisContext *ctx, const Token *t)
{
    return !ctx->behavior_flags->doubled_quotes && t->kind == TOKEN_QUOTED && strchr(t->value, '"');
}

const char *parse_identifier(AnalysisContext *ctx)
{
    const Token *t = peek_token(ctx, 0);
    if (!token_is_name(t))
        raise_expected(ctx, "identifier");
    if (is_split_identifier(ctx, t))
        raise_opaque_syntax_error(ctx, t->start, "This release does not allow a quote inside a quoted name.",
                                  "Choose another name.");
    ctx->token_index++;
    if (diagnose_if(ctx, !*t->value, t->start, "A quoted name is empty.", "Put a name between the quotes."))
        raise_syntax_error(ctx, "zero-length delimited identifier at or near \"\"\"\"");
    return t->value;
}

const char *parse_column_name(AnalysisContext *ctx)
{
    const Token *t = peek_token(ctx, 0);
    const char *name = parse_identifier(ctx);
    if (diagnose_if(ctx, is_reserved_keyword(t), t->start,
                    ctx_printf(ctx, "%s is a reserved word.", str_to_upper(ctx->arena, name)),
                    ctx_printf(ctx, "Write it in double quotes: \"%s\".", name)))
        raise_syntax_error(ctx, ctx_printf(ctx, "syntax error at or near %s", copy_token_text(ctx, t)));
    return name;
}

bool try_parse_object_name(AnalysisContext *ctx, Name *name)
{
    *name = (Name){.offset = peek_offset(ctx)};
    Text source_text = {.arena = ctx->arena};
    do {
        const Token *t = peek_token(ctx, 0);
        if (!token_is_name(t) || !*t->value || is_split_identifier(ctx, t))
            return false;
        if (name->parts.len)
            text_add_char(&source_text, '.');
        text_add_n(&source_text, ctx->sql + t->start, t->end - t->start);
        vec_push(ctx->arena, &name->parts, t->value);
        ctx->token_index++;
    } while (accept_tokens(ctx, "."));
    name->text = text_str(&source_text);
    return true;
}

Name parse_object_name(AnalysisContext *ctx)
{
    Name name;
    while (!try_parse_object_name(ctx, &name))
        parse_identifier(ctx);
    return name;
}

Strings parse_column_list(AnalysisContext *ctx)
{
    Strings names = {};
    if (accept_tokens(ctx, "(")) {
        do
            vec_push(ctx->arena, &names, parse_column_name(ctx));
        while (accept_tokens(ctx, ","));
        expect_tokens(ctx, ")");
    }
    return names;
}

Strings parse_key_columns(AnalysisContext *ctx)
{
    if (!token_is(peek_token(ctx, 0), "("))
        raise_expected(ctx, "a list of columns in parentheses");
    return parse_column_list(ctx);
}

const char *parse_string_literal(AnalysisContext *ctx)
{
    const Token *t = peek_token(ctx, 0);
    if (t->kind != TOKEN_STRING && t->kind != TOKEN_DOLLAR)
        raise_expected(ctx, "literal string");
    ctx->token_index++;
    return t->value;
}

/* Calls `is_end` for each token after the first that is outside brackets and does not follow a `.`. */
static TokenRange consume_token_range(AnalysisContext *ctx, bool is_end(const Token *t, const char *stop_words),
                                      const char *stop_words)
{
    TokenRange range = {.first = ctx->token_index};
    size_t depth = 0;
    for (const Token *t = peek_token(ctx, 0); t->kind != TOKEN_END && !token_is(t, ";"); t++, ctx->token_index++) {
        require_release_support(ctx, !is_split_identifier(ctx, t), "a name with a doubled quote");
        char bracket = t->kind == TOKEN_SYMBOL ? t->value[0] : '\0';
        bool closes = bracket == ')' || bracket == ']' || bracket == '}';
        if (!depth && (closes || (ctx->token_index > range.first && !token_is(t - 1, ".") && is_end(t, stop_words))))
            break;
        depth += (bracket == '(' || bracket == '[' || bracket == '{') - closes;
    }
    range.end = ctx->token_index;
    return range;
}

static bool is_query_end(const Token *t, const char *stop_words)
{
    if (t->kind != TOKEN_WORD || !token_is_any_of(t, stop_words) || token_is(t - 1, "as"))
        return false;
    if (token_is(t, "with"))
        return !token_is_any_of(t + 1, "ordinality ties time");
    return !token_is(t, "emit") || token_is_any_of(t + 1, "on immediately");
}

const Query *parse_query_at_cursor(AnalysisContext *ctx, TokenRange *range)
{
    if (!token_is_any_of(peek_token(ctx, 0), "select with values ("))
        raise_expected(ctx, "SELECT, VALUES, or a subquery in the query body");
    *range = consume_token_range(ctx, is_query_end, "with emit returning");
    ctx->prediction->statement.query_start = ctx->lexed.tokens.items[range->first].start;
    ctx->prediction->statement.query_end = ctx->lexed.tokens.items[range->end - 1].end;
    return parse_query(ctx, *range);
}

static bool is_expression_end(const Token *t, const char *stop_words)
{
    if (token_is(t, "not"))
        return token_is_any_of(t, stop_words) && token_is(t + 1, "null") && !token_is(t - 1, "is");
    if (token_is(t, "with") && token_is(t + 1, "time"))
        return false;
    return token_is(t, ",") || token_is_any_of(t, stop_words);
}

const Syntax *parse_expr_until(AnalysisContext *ctx, const char *stop_words)
{
    TokenRange range = consume_token_range(ctx, is_expression_end, stop_words);
    if (range.first == range.end)
        raise_expected(ctx, "an expression");
    return parse_expression(ctx, range);
}

bool parse_emit_mode(AnalysisContext *ctx)
{
    if (!accept_tokens(ctx, "emit") || accept_tokens(ctx, "immediately"))
        return false;
    if (!accept_tokens(ctx, "on"))
        raise_expected(ctx, "IMMEDIATELY or ON WINDOW CLOSE after EMIT");
    expect_tokens(ctx, "window close");
    return true;
}
