#include "sql/lexer.h"

#include "sql/escapes.h"

/* Single-pass scanner. `scan_token` only finds the end of a token, so the splitter allocates no memory. */
typedef struct Scanner {
    const char *text;
    size_t len, offset;
    enum {
        SCAN_OK,
        SCAN_UNTERMINATED_IDENTIFIER,
        SCAN_UNTERMINATED_STRING,
        SCAN_UNTERMINATED_COMMENT,
        SCAN_TRAILING_JUNK,
        SCAN_INCOMPLETE_INTEGER,
        SCAN_INVALID_TAG,
        SCAN_UNTERMINATED_DOLLAR
    } error;
} Scanner;

static char peek_char(const Scanner *s, size_t lookahead)
{
    return s->offset + lookahead < s->len ? s->text[s->offset + lookahead] : '\0';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static char fold_case(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c + ('a' - 'A')) : c;
}

static bool is_word_start(char c)
{
    return (fold_case(c) >= 'a' && fold_case(c) <= 'z') || c == '_';
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static bool is_comment_start(const Scanner *s)
{
    return (peek_char(s, 0) == '-' && peek_char(s, 1) == '-') || (peek_char(s, 0) == '/' && peek_char(s, 1) == '*');
}

static void skip_line(Scanner *s)
{
    const char *end = memchr(s->text + s->offset, '\n', s->len - s->offset);
    s->offset = end ? (size_t)(end - s->text) : s->len;
}

/* Block comments nest, and the server lets a closing and the next opening delimiter share one character. */
static void skip_block_comment(Scanner *s)
{
    s->offset += 2;
    char last = ' ';
    for (size_t depth = 1; depth; last = s->text[s->offset++]) {
        if (s->offset == s->len) {
            s->error = SCAN_UNTERMINATED_COMMENT;
            return;
        }
        depth += last == '/' && peek_char(s, 0) == '*';
        depth -= last == '*' && peek_char(s, 0) == '/';
    }
}

static void skip_whitespace(Scanner *s)
{
    while (!s->error) {
        char c = peek_char(s, 0);
        if (c == ' ' || c == '\n' || c == '\t' || c == '\r')
            s->offset++;
        else if (!is_comment_start(s))
            return;
        else if (c == '-')
            skip_line(s);
        else
            skip_block_comment(s);
    }
}

static void scan_quoted(Scanner *s, char quote, bool allow_escapes)
{
    for (s->offset++; s->offset < s->len; s->offset++) {
        char c = peek_char(s, 0), next = peek_char(s, 1);
        if ((c == quote && next == quote) || (allow_escapes && c == '\\' && (next == quote || next == '\\'))) {
            s->offset++;
        } else if (c == quote) {
            s->offset++;
            return;
        }
    }
    s->error = quote == '"' ? SCAN_UNTERMINATED_IDENTIFIER : SCAN_UNTERMINATED_STRING;
}

static size_t skip_chars(Scanner *s, const char *set)
{
    size_t start = s->offset;
    while (is_one_of(peek_char(s, 0), set))
        s->offset++;
    return s->offset - start;
}

static void scan_number(Scanner *s)
{
    static const char DIGITS[] = "0123456789";
    char radix = peek_char(s, 0) == '0' ? fold_case(peek_char(s, 1)) : '\0';
    if (is_one_of(radix, "xob")) {
        s->offset += 2;
        if (!skip_chars(s, radix == 'x' ? "0123456789abcdefABCDEF" : radix == 'o' ? "01234567" : "01"))
            s->error = SCAN_INCOMPLETE_INTEGER;
    } else {
        skip_chars(s, DIGITS);
        s->offset += peek_char(s, 0) == '.';
        skip_chars(s, DIGITS);
        if (fold_case(peek_char(s, 0)) == 'e') {
            s->offset += 1 + (peek_char(s, 1) == '-');
            skip_chars(s, DIGITS);
        }
    }
    if (!s->error && is_word_start(peek_char(s, 0)))
        s->error = SCAN_TRAILING_JUNK;
}

static TokenKind scan_dollar_token(Scanner *s)
{
    const char *tag = s->text + s->offset++;
    while (is_word_start(peek_char(s, 0)) || is_digit(peek_char(s, 0)))
        s->offset++;
    if (peek_char(s, 0) != '$')
        return TOKEN_PARAMETER;
    if (is_digit(tag[1])) {
        s->error = SCAN_INVALID_TAG;
        return TOKEN_DOLLAR;
    }
    size_t tag_len = (size_t)(s->text + ++s->offset - tag);
    const char *end = memmem(s->text + s->offset, s->len - s->offset, tag, tag_len);
    s->offset = end ? (size_t)(end - s->text) + tag_len : s->len;
    s->error = end ? SCAN_OK : SCAN_UNTERMINATED_DOLLAR;
    return TOKEN_DOLLAR;
}

/* Scans the longest operator. If it has only arithmetic and comparison characters, trailing + and - are excluded. */
static void scan_operator(Scanner *s)
{
    size_t start = s->offset;
    bool has_special_char = false;
    for (; is_one_of(peek_char(s, 0), "+-*/<>=~!@#%^&|`?") && !is_comment_start(s); s->offset++)
        has_special_char |= !is_one_of(peek_char(s, 0), "+-*/<>=");
    while (!has_special_char && s->offset > start + 1 && is_one_of(s->text[s->offset - 1], "+-"))
        s->offset--;
    if (s->offset > start)
        return;
    s->offset += 1 + (peek_char(s, 0) == ':' && peek_char(s, 1) == ':');
    while ((peek_char(s, 0) & 0xC0) == 0x80)
        s->offset++;
}

static TokenKind scan_token(Scanner *s)
{
    char c = peek_char(s, 0);
    if (peek_char(s, 1) == '\'' && is_one_of(c, "NeExX")) {
        s->offset++;
        scan_quoted(s, '\'', fold_case(c) == 'e');
        return c == 'N' ? TOKEN_NATIONAL : fold_case(c) == 'e' ? TOKEN_ESCAPED : TOKEN_HEX;
    }
    if (is_word_start(c)) {
        while (is_word_start(peek_char(s, 0)) || is_digit(peek_char(s, 0)) || peek_char(s, 0) == '$')
            s->offset++;
        return TOKEN_WORD;
    }
    if (c == '\'' || c == '"') {
        scan_quoted(s, c, false);
        return c == '"' ? TOKEN_QUOTED : TOKEN_STRING;
    }
    if (is_digit(c) || (c == '.' && is_digit(peek_char(s, 1)))) {
        scan_number(s);
        return TOKEN_NUMBER;
    }
    if (c == '$')
        return scan_dollar_token(s);
    scan_operator(s);
    return TOKEN_SYMBOL;
}

static const char *unquote_text(Arena *a, const char *text, size_t len)
{
    char *value = arena_strndup(a, text + 1, len - 2), *to = value;
    for (size_t i = 1; i + 1 < len; i += 1 + (text[i] == text[0]))
        *to++ = text[i];
    *to = '\0';
    return value;
}

static const char *decode_token_value(Arena *a, TokenKind kind, const char *text, size_t len, const char **error)
{
    switch (kind) {
    case TOKEN_QUOTED:
    case TOKEN_STRING: return unquote_text(a, text, len);
    case TOKEN_NATIONAL:
    case TOKEN_HEX: return unquote_text(a, text + 1, len - 1);
    case TOKEN_ESCAPED: return unescape_string(a, text + 2, len - 3, error);
    case TOKEN_DOLLAR: {
        size_t tag_len = (size_t)((const char *)memchr(text + 1, '$', len - 1) - text) + 1;
        return arena_strndup(a, text + tag_len, len - 2 * tag_len);
    }
    default: break;
    }
    char *value = arena_strndup(a, text, len);
    size_t fold_len = kind == TOKEN_WORD                     ? len
                      : kind != TOKEN_NUMBER                 ? 0
                      : len > 2 && fold_case(text[1]) == 'x' ? 2
                                                             : len;
    for (size_t i = 0; i < fold_len; i++)
        value[i] = fold_case(value[i]);
    return value;
}

static const char *format_scan_error(Arena *a, const Scanner *s, size_t start)
{
    static const char *const MESSAGES[] = {
        [SCAN_UNTERMINATED_IDENTIFIER] = "Expected close delimiter '\"' before EOF.",
        [SCAN_UNTERMINATED_STRING] = "Unterminated string literal",
        [SCAN_UNTERMINATED_COMMENT] = "Unexpected EOF while in a multi-line comment",
        [SCAN_TRAILING_JUNK] = "trailing junk after numeric literal",
        [SCAN_INCOMPLETE_INTEGER] = "incomplete integer literal",
    };
    if (s->error < SCAN_INVALID_TAG)
        return MESSAGES[s->error];
    const char *tag = s->text + start + 1;
    int len = (int)((const char *)memchr(tag, '$', s->len - start - 1) - tag);
    if (s->error == SCAN_INVALID_TAG)
        return arena_printf(a, "Invalid dollar-quoted string tag \"%.*s\"", len, tag);
    return len ? arena_printf(a, "Unterminated dollar-quoted string at or near \"%.*s\"", len, tag)
               : "Unterminated dollar-quoted string";
}

static size_t count_tokens(Scanner s)
{
    size_t count = 0;
    for (skip_whitespace(&s); !s.error && s.offset < s.len; skip_whitespace(&s), count++)
        scan_token(&s);
    return count;
}

LexResult lex_sql(Arena *a, const char *sql, size_t len)
{
    LexResult result = {};
    Scanner s = {.text = sql, .len = len};
    /* Growing the vector leaves every smaller copy in the arena, which is worth a second pass for a long text. */
    if (len > 1 << 16)
        result.tokens.items = arena_array(a, Token, result.tokens.cap = count_tokens(s) + 1);
    size_t start = 0;
    for (skip_whitespace(&s); !s.error && s.offset < len; skip_whitespace(&s)) {
        start = s.offset;
        TokenKind kind = scan_token(&s);
        const char *value =
            s.error ? nullptr : decode_token_value(a, kind, sql + start, s.offset - start, &result.error);
        if (!value)
            break;
        vec_push(a, &result.tokens, (Token){kind, (uint32_t)start, (uint32_t)s.offset, value});
    }
    if (s.error)
        result.error = format_scan_error(a, &s, start);
    result.error_offset = (uint32_t)s.offset;
    vec_push(a, &result.tokens, (Token){TOKEN_END, (uint32_t)len, (uint32_t)len, ""});
    return result;
}

bool token_is(const Token *t, const char *text)
{
    return t->value[0] == text[0] && (t->kind == TOKEN_WORD || t->kind == TOKEN_SYMBOL) && strcmp(t->value, text) == 0;
}

static void advance_splitter(Splitter *s, size_t to)
{
    for (const char *end; (end = memchr(s->text + s->offset, '\n', to - s->offset));
         s->offset = (size_t)(end - s->text) + 1)
        s->newline_count++;
    s->offset = to;
}

/* Stops at a statement's first token, or at an unterminated comment. */
static void skip_between_statements(Scanner *s)
{
    while (s->offset < s->len) {
        if (is_one_of(peek_char(s, 0), " \n\t\r;")) {
            s->offset++;
        } else if (peek_char(s, 0) == '\xEF' && peek_char(s, 1) == '\xBB' && peek_char(s, 2) == '\xBF') {
            s->offset += 3;
        } else if (peek_char(s, 0) == '\\' || (peek_char(s, 0) == '-' && is_comment_start(s))) {
            skip_line(s);
        } else {
            Scanner lookahead = *s;
            if (is_comment_start(s))
                skip_block_comment(&lookahead);
            if (lookahead.error || lookahead.offset == s->offset)
                return;
            *s = lookahead;
        }
    }
}

bool split_next_statement(Splitter *s, StatementSpan *statement)
{
    Scanner scanner = {.text = s->text, .len = s->len, .offset = s->offset};
    skip_between_statements(&scanner);
    advance_splitter(s, scanner.offset);
    size_t end = s->offset;
    for (skip_whitespace(&scanner); scanner.offset < s->len && peek_char(&scanner, 0) != ';';
         skip_whitespace(&scanner)) {
        scan_token(&scanner);
        end = scanner.offset;
        scanner.error = SCAN_OK;
    }
    if (scanner.error)
        end = s->len;
    *statement = (StatementSpan){.start = s->offset, .len = end - s->offset, .line = s->newline_count + 1};
    advance_splitter(s, scanner.offset);
    return statement->len > 0;
}
