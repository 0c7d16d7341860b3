#include "sql/keywords.h"

#include "common/strutil.h"

#include <stdlib.h>

/* Sorted. Any other word is passed to libpg_query as a quoted identifier. */
static const char *const KEYWORDS[] = {
    "all",        "analyse",    "analyze",       "and",         "any",        "array",        "as",         "asc",
    "asymmetric", "at",         "authorization", "between",     "binary",     "both",         "by",         "case",
    "cast",       "check",      "collate",       "collation",   "column",     "concurrently", "constraint", "create",
    "cross",      "cube",       "current",       "default",     "deferrable", "desc",         "distinct",   "do",
    "else",       "end",        "escape",        "except",      "exclude",    "exists",       "extract",    "false",
    "fetch",      "filter",     "first",         "following",   "for",        "foreign",      "freeze",     "from",
    "full",       "grant",      "group",         "grouping",    "groups",     "having",       "ilike",      "in",
    "initially",  "inner",      "intersect",     "into",        "is",         "isnull",       "join",       "last",
    "lateral",    "leading",    "left",          "like",        "limit",      "natural",      "next",       "no",
    "not",        "notnull",    "null",          "nulls",       "offset",     "on",           "only",       "or",
    "order",      "ordinality", "others",        "outer",       "over",       "overlaps",     "overlay",    "partition",
    "placing",    "position",   "preceding",     "primary",     "range",      "recursive",    "references", "returning",
    "right",      "rollup",     "row",           "rows",        "select",     "sets",         "similar",    "some",
    "substring",  "symmetric",  "table",         "tablesample", "then",       "ties",         "time",       "to",
    "trailing",   "trim",       "true",          "unbounded",   "union",      "unique",       "unknown",    "using",
    "values",     "variadic",   "verbose",       "when",        "where",      "window",       "with",       "within",
    "zone",
};

static int compare_keyword(const void *word, const void *keyword)
{
    return strcmp(word, *(const char *const *)keyword);
}

bool is_query_keyword(const Token *t)
{
    return t->kind == TOKEN_WORD
           && bsearch(t->value, (const void *)KEYWORDS, COUNT(KEYWORDS), sizeof *KEYWORDS, compare_keyword);
}

bool token_is_any_of(const Token *t, const char *words)
{
    return (t->kind == TOKEN_WORD || t->kind == TOKEN_SYMBOL) && str_in_list(t->value, words);
}

bool can_end_operand(const Token *t)
{
    if (t->kind == TOKEN_SYMBOL)
        return token_is_any_of(t, ") ] }");
    return !is_query_keyword(t) || token_is_any_of(t, "end null true false");
}

bool is_item_end(const Token *t, const Token *last)
{
    if (token_is(t, "from"))
        return !token_is(t - 1, "distinct");
    if (token_is_any_of(t, "left right"))
        return !token_is(t + 1, "(");
    if (token_is(t, "group"))
        return !token_is(t - 1, "within");
    bool alias = (t->kind == TOKEN_QUOTED || (t->kind == TOKEN_WORD && !is_query_keyword(t))) && last
                 && can_end_operand(last) && !(token_is_any_of(t, INTERVAL_UNITS) && token_is(last - 1, "interval"));
    return alias
           || token_is_any_of(t, ", as where having order limit offset fetch union intersect except window join inner "
                                 "full cross natural on asc desc nulls");
}

bool token_is_name(const Token *t)
{
    return t->kind == TOKEN_WORD || t->kind == TOKEN_QUOTED;
}

bool token_is_string(const Token *t)
{
    return t->kind == TOKEN_STRING || t->kind == TOKEN_ESCAPED || t->kind == TOKEN_DOLLAR || t->kind == TOKEN_NATIONAL
           || t->kind == TOKEN_HEX;
}

const Token *skip_name(const Token *t)
{
    if (!token_is_name(t))
        return t;
    while (token_is(t + 1, ".") && token_is_name(t + 2))
        t += 2;
    return t + 1;
}

const Token *skip_group(const Token *t)
{
    int depth = 0;
    while (t->kind != TOKEN_END) {
        depth += token_is_any_of(t, "( [") - token_is_any_of(t, ") ]");
        t++;
        if (depth <= 0)
            break;
    }
    return t;
}

const Token *find_token(const Token *t, const char *words)
{
    while (t->kind != TOKEN_END && !token_is_any_of(t, words))
        t++;
    return t->kind == TOKEN_END ? nullptr : t;
}

bool accept_sequence(const Token **cursor, const char *sequence)
{
    const Token *t = *cursor;
    for (; *sequence; t++) {
        if ((t->kind != TOKEN_WORD && t->kind != TOKEN_SYMBOL) || t->value[0] != sequence[0])
            return false;
        size_t len = strcspn(sequence, " ");
        if (strncmp(t->value, sequence, len) != 0 || t->value[len])
            return false;
        sequence += len + (sequence[len] == ' ');
    }
    *cursor = t;
    return true;
}
