/* Formats expressions as they appear in the server's error messages. */
#include "common/text.h"
#include "oracle/parser/query_parser.h"

/* The server prints its AST, which retains all parentheses, so normalizing the tokens produces the same text. */
typedef struct Printer {
    const Query *query;
    Text out;
    const Token *cursor, *end;
    const Token *last; /* the last token printed */
    bool omit_space;   /* before the next token */
    bool failed;
} Printer;

/* Sentinel for `last`: at the start of the output, and after the type name of a typed string. */
static const Token NO_OPERAND = {.kind = TOKEN_SYMBOL, .end = 1, .value = ","};

/* Sentinel for `last` after a column name, even one that is also a keyword. */
static const Token OPERAND[] = {{.kind = TOKEN_QUOTED, .value = ""}, {.kind = TOKEN_QUOTED, .value = ""}};

static bool is_column(const Printer *p, const Token *t)
{
    return p->query->is_column_start && p->query->is_column_start[t - p->query->tokens];
}

static uint32_t find_first_token(const Syntax *s)
{
    uint32_t first = s->token;
    vec_each (arg, &s->args) {
        uint32_t inner = find_first_token(*arg);
        first = inner < first ? inner : first;
    }
    return first;
}

static void print_span(Printer *p, const char *text, size_t len, bool upper)
{
    if (!p->omit_space)
        text_add_char(&p->out, ' ');
    for (size_t i = 0; i < len; i++)
        text_add_char(&p->out, upper && text[i] >= 'a' && text[i] <= 'z' ? (char)(text[i] - 'a' + 'A') : text[i]);
    p->omit_space = false;
}

static void print_text(Printer *p, const char *text)
{
    print_span(p, text, strlen(text), false);
}

static void print_source_token(Printer *p, const Token *t, bool upper)
{
    print_span(p, p->query->sql + t->start, t->end - t->start, upper);
}

static void print_type(Printer *p)
{
    static const char *const CANONICAL_NAMES[][2] = {
        {"int integer", "INT"},      {"varchar string", "CHARACTER VARYING"},
        {"bool boolean", "BOOLEAN"}, {"numeric decimal dec", "NUMERIC"},
        {"double", "DOUBLE"},
    };
    const Token *t = p->cursor++;
    size_t i = 0;
    while (i < COUNT(CANONICAL_NAMES) && !token_is_any_of(t, CANONICAL_NAMES[i][0]))
        i++;
    if (i < COUNT(CANONICAL_NAMES))
        print_text(p, CANONICAL_NAMES[i][1]);
    else
        print_source_token(p, t, !token_is_any_of(t, "timestamptz int2 int4 int8 float4 float8 rw_int256"));
    p->cursor += token_is(p->cursor, "precision");
    if (token_is_any_of(p->cursor, "with without") && token_is(p->cursor + 1, "time")) {
        if (token_is(p->cursor, "with"))
            print_text(p, "WITH TIME ZONE");
        p->cursor += 3;
    }
    for (; token_is(p->cursor, "["); p->cursor += 2)
        text_add(&p->out, "[]");
    p->failed |= token_is_any_of(t, "struct map vector char character") || token_is(p->cursor, "(");
    p->last = t;
}

/* Optional keywords that the canonical form omits. */
static bool is_noise_word(const Token *t)
{
    return (token_is_any_of(t, "inner outer") && token_is(t + 1, "join"))
           || (token_is(t, "distinct") && token_is_any_of(t - 1, "union intersect except"))
           || (token_is(t, "all") && token_is(t - 1, "select"));
}

static void print_word(Printer *p, const Token *t, bool in_query)
{
    if (is_noise_word(t))
        return;
    bool dotted = token_is(t - 1, ".") || token_is(t + 1, ".");
    bool name = dotted || !is_query_keyword(t) || token_is(t - 1, "as")
                || (token_is_any_of(t, "left right grouping") && token_is(t + 1, "("));
    if (!dotted && t[1].kind == TOKEN_STRING && name && !token_is(t - 1, "as")) {
        p->cursor--;
        print_type(p);
        return;
    }
    if (p->last->kind == TOKEN_STRING && token_is_any_of(t, INTERVAL_UNITS) && token_is(p->last - 1, "interval")) {
        print_source_token(p, t, true);
        return;
    }
    p->failed |= !dotted
                 && token_is_any_of(t, "system_time asof fetch session lateral using window trim "
                                       "overlay extract position substring map");
    bool alias = name && in_query && (can_end_operand(p->last) || token_is(t - 1, "as"));
    if (alias && !token_is(t - 1, "as"))
        print_text(p, "AS");
    bool follows_is = token_is(t - 1, "is") || (token_is(t - 1, "not") && token_is(t - 2, "is"));
    if (token_is_any_of(t, "true false") && !dotted && !follows_is)
        print_text(p, t->value);
    else if (token_is(t, "any") && !dotted)
        print_text(p, "SOME");
    else
        print_source_token(p, t, !name);
    bool call =
        name
        || (token_is_any_of(t, "cast row any all some array") && !token_is_any_of(t - 1, "union intersect except"));
    p->omit_space = token_is(t + 1, "(") && !alias && call;
}

/* Prints x::t as CAST(x AS t); `operand_offset` is the start of x in the output. */
static void print_cast(Printer *p, size_t operand_offset)
{
    operand_offset += text_str(&p->out)[operand_offset] == ' ';
    const char *x = arena_strdup(p->out.arena, text_str(&p->out) + operand_offset);
    text_truncate(&p->out, operand_offset);
    text_printf(&p->out, "CAST(%s AS", x);
    print_type(p);
    text_add_char(&p->out, ')');
}

static void print_symbol(Printer *p, const Token *t)
{
    if (token_is_any_of(t, ", . ] [") && !(token_is(t, "[") && token_is_any_of(t - 1, "[ ,")))
        p->omit_space = true;
    bool sign = token_is_any_of(t, "- +") && !can_end_operand(p->last) && t[1].kind == TOKEN_NUMBER;
    p->failed |= token_is_any_of(t, ": | { }") || (sign && (token_is(t, "+") || token_is(t + 2, "::")));
    print_text(p, token_is(t, "!=") ? "<>" : t->value);
    p->omit_space = sign || token_is_any_of(t, ". [");
}

/* Prints up to a closing parenthesis or, if `stop_at_item_end`, the end of the clause item. */
static void print_tokens(Printer *p, bool stop_at_item_end, bool in_query, bool in_cast)
{
    size_t operand_offset = p->out.len;
    for (int bracket_depth = 0; p->cursor < p->end && !token_is(p->cursor, ")")
                                && !(stop_at_item_end && !bracket_depth && is_item_end(p->cursor, p->last));) {
        const Token *t = p->cursor++;
        bracket_depth += token_is(t, "[") - token_is(t, "]");
        if (!token_is_any_of(t, ". ::") && !token_is(t - 1, ".")
            && !(token_is(t, "(") && p->omit_space && p->last->kind != TOKEN_SYMBOL))
            operand_offset = p->out.len;
        if (token_is(t, "::")) {
            p->failed |= token_is_any_of(t - 1, "] end")
                         || (t[-1].kind == TOKEN_STRING && t[-2].kind == TOKEN_WORD && !is_query_keyword(t - 2));
            print_cast(p, operand_offset);
            continue;
        }
        if (in_cast && token_is(t, "as")) {
            print_text(p, "AS");
            print_type(p);
            continue;
        }
        if (token_is(t, "(")) {
            p->failed |= token_is(t + 1, "with");
            print_text(p, "(");
            p->omit_space = true;
            p->last = t;
            print_tokens(p, false, token_is(t + 1, "select") || (in_query && token_is_any_of(t - 1, "from join")),
                         token_is(t - 1, "cast"));
            text_add_char(&p->out, ')');
            p->omit_space = false;
            p->cursor += p->cursor < p->end;
        } else if (t->kind == TOKEN_SYMBOL)
            print_symbol(p, t);
        else if (token_is_name(t) && !is_column(p, t))
            print_word(p, t, in_query);
        else if (t->kind == TOKEN_NUMBER)
            print_text(p, t->value);
        else
            print_source_token(p, t, false);
        p->last =
            is_column(p, t) ? &OPERAND[1]
            : p->cursor[-1].kind == TOKEN_WORD && p->cursor->kind == TOKEN_STRING && !is_query_keyword(p->cursor - 1)
                ? &NO_OPERAND
                : p->cursor - 1;
    }
}

static const char *format_item(AnalysisContext *ctx, const Query *query, const Token *start)
{
    Printer p = {.query = query, .out = {.arena = ctx->arena}, .cursor = start, .last = &NO_OPERAND};
    p.end = &query->tokens[query->range.end];
    p.omit_space = true;
    print_tokens(&p, true, false, false);
    return p.failed ? nullptr : text_str(&p.out);
}

/* The first token of the item that contains `token`, in a column list of CREATE INDEX. */
static const Token *find_item_start(const Token *first, const Token *token)
{
    const Token *start = token;
    int depth = 0;
    for (const Token *t = first; t < token; t++) {
        depth += token_is_any_of(t, "( [") - token_is_any_of(t, ") ]");
        if (depth == 1 && token_is_any_of(t, "( ,"))
            start = t + 1;
    }
    return start;
}

const char *format_server_expr(AnalysisContext *ctx, const Query *query, const Syntax *s)
{
    const Token *first = &query->tokens[query->range.first], *start = &query->tokens[find_first_token(s)];
    if (token_is_any_of(first, "create explain"))
        return format_item(ctx, query, find_item_start(first, start));
    while (start > first
           && !token_is_any_of(start - 1,
                               ", ) select distinct all where having by on limit values except rollup cube sets"))
        start--;
    /* The first item of a parenthesized list starts after the list's opening parenthesis. */
    bool starts_list = start > first && token_is(start, "(")
                       && (token_is_any_of(start - 1, "values except rollup cube")
                           || (start > first + 1 && token_is(start - 1, "on") && token_is(start - 2, "distinct")));
    if (start == first || token_is(start - 1, "sets")
        || (token_is(start, "(") && token_is(start - 1, ",") && token_is(start - 2, ")") && !s->query))
        return nullptr;
    return format_item(ctx, query, start + starts_list);
}

const char *format_struct_operand(AnalysisContext *ctx, const Query *query, const Syntax *s)
{
    const Token *start = &query->tokens[find_first_token(s)];
    return s->kind == SYNTAX_COLUMN && token_is(start - 1, "(") ? format_item(ctx, query, start) : nullptr;
}
