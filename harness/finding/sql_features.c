#include "harness/finding/sql_features.h"

#include "harness/base/strutil.h"

StatementHeader parse_header(Arena *a, const char *sql)
{
    return header_parse(a, sql, strlen(sql));
}

const char *format_planned_kind(Arena *a, const StatementHeader *h)
{
    if (h->is_explain && header_is_create(h))
        return arena_printf(a, "create-%s", str_replace(a, get_object_kind_name(h->object), " ", "-"));
    return header_format_kind(a, h);
}

const char *format_setting(Arena *a, const StatementHeader *h)
{
    if ((h->verb != VERB_SET && h->verb != VERB_RESET) || !h->variable)
        return nullptr;
    const char *value = h->verb == VERB_RESET ? "default" : str_to_lower(a, (&vec_last(&h->lexed.tokens) - 1)->value);
    value = str_in_list(value, "on t yes") ? "true" : str_in_list(value, "off f no") ? "false" : value;
    return arena_printf(a, "%s:%s", h->variable, str_replace_regex(a, value, "[\\s|]", "_"));
}

static bool mentions_name(const StatementHeaders *statements, const char *name)
{
    vec_each (statement, statements)
        vec_each (t, &statement->lexed.tokens)
            if (token_is_name(t) && strcmp(t->value, name) == 0)
                return true;
    return false;
}

StatementHeaders lex_with_views(Arena *a, const Failure *failure)
{
    StatementHeaders statements = {};
    const char *sql = failure->sql ? failure->sql : "";
    vec_push(a, &statements, parse_header(a, sql));
    for (size_t i = failure->earlier_sql.len; i-- > 0;) {
        StatementHeader h = parse_header(a, failure->earlier_sql.items[i]);
        if (header_is_create(&h) && h.object == OBJECT_VIEW && mentions_name(&statements, header_get_name_part(&h, 0)))
            vec_push(a, &statements, h);
    }
    return statements;
}

Strings list_query_clauses(Arena *a, const Failure *failure)
{
    static const char CLAUSES[] = "join full asof using natural lateral over union intersect except corresponding "
                                  "group distinct limit ties changelog system_time emit analyze";
    StatementHeaders statements = lex_with_views(a, failure);
    Strings clauses = {};
    vec_each (statement, &statements)
        vec_each (t, &statement->lexed.tokens)
            if (token_is_any_of(t, CLAUSES))
                strlist_add_unique(a, &clauses, t->value);
    return clauses;
}

bool token_is_function_call(const Token *t)
{
    return t->kind == TOKEN_WORD && !is_query_keyword(t) && token_is(t + 1, "(");
}
