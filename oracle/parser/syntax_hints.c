#include "oracle/parser/syntax_hints.h"

#include "oracle/parser/cursor.h"

/* The first row that matches applies. A null list matches any token. */
static const struct {
    const char *previous, *current; /* the token before the invalid one, and the invalid one */
    const char *hint;
} HINTS[] = {
    {",", ", ) ] ; from where group order having limit union on", "Remove the comma before it."},
    {"varchar varying text string", "(", "Remove the length: write varchar."},
    {"timestamp timestamptz time interval", "(", "Remove the precision."},
    {"int integer bigint smallint tinyint double", "(", "Remove the display width."},
    {"enum", "(", "Use varchar."},
    {"any some all", "(", "Use IN or EXISTS with a subquery; ANY and ALL take only an array."},
    {"union intersect except", "distinct", "Remove DISTINCT, which is the default."},
    {"interval", nullptr, "Write the interval as a string, as in INTERVAL '1 day'."},
    {"lateral", nullptr, "Remove LATERAL: a function in FROM can always reference the items before it."},
    {"as", "materialized not", "Remove MATERIALIZED."},
    {"offset", nullptr, "OFFSET takes only a number."},
    {"qualify", nullptr, "Select the window function in a subquery, and filter on it with WHERE."},
    {nullptr, "qualify", "Select the window function in a subquery, and filter on it with WHERE."},
    {nullptr, "top", "Write LIMIT at the end of the query."},
    {nullptr, "for",
     "Remove the clause. FOR SYSTEM_TIME AS OF comes directly after the table's name, before its alias."},
    {nullptr, "separator", "Use string_agg(value, separator)."},
    {nullptr, "regexp rlike", "Use the operator ~."},
    {nullptr, "isnull notnull", "Write IS NULL or IS NOT NULL."},
    {nullptr, "unsigned zerofill", "Remove it, and use a wider type if necessary."},
    {nullptr, "auto_increment autoincrement generated identity",
     "Remove it. A generated column is written `name type AS expression`; there are no sequences."},
    {nullptr, "comment", "Use a separate COMMENT ON statement."},
    {nullptr, "default", "Omit the column from the INSERT's column list to get its default."},
    {nullptr, "{", "Render the template before checking it."},
};

const char *suggest_syntax_fix(AnalysisContext *ctx, const Token *t)
{
    const Token *first = ctx->lexed.tokens.items, *previous = t > first ? t - 1 : t;
    for (const Token *earlier = first; earlier <= t; earlier++)
        if (earlier->kind == TOKEN_SYMBOL && strchr(earlier->value, '`'))
            return "Quote a name with double quotes, not with backticks.";
    if (token_is(t, "on") && token_is_any_of(t + 1, "conflict duplicate"))
        return "Remove the clause. The table's own ON CONFLICT behavior applies, which overwrites by default.";
    if (token_is(t, ",") && previous > first && token_is(previous - 1, "limit"))
        return "Write LIMIT count OFFSET start.";
    if (t->kind == TOKEN_END && token_is(previous, ","))
        return "Remove the last comma.";
    for (size_t i = 0; i < COUNT(HINTS); i++)
        if ((!HINTS[i].previous || token_is_any_of(previous, HINTS[i].previous))
            && (!HINTS[i].current || token_is_any_of(t, HINTS[i].current)))
            return HINTS[i].hint;
    return "Correct the statement at the caret.";
}
