#include "harness/executor/statement.h"

static const Token *get_token(const Statement *s, size_t i)
{
    return &s->header.lexed.tokens.items[MIN(i, s->header.lexed.tokens.len - 1)];
}

Statement statement_parse(Arena *a, const char *sql)
{
    StatementHeader h = header_parse(a, sql, strlen(sql));
    return (Statement){h, h.is_explain ? VERB_OTHER : h.verb, header_format_kind(a, &h)};
}

bool statement_starts_with(const Statement *s, const char *keywords)
{
    return token_is_any_of(get_token(s, 0), keywords);
}

bool statement_creates(const Statement *s, ObjectKind kind)
{
    return s->verb == VERB_CREATE && s->header.object == kind && !s->header.is_temporary;
}

bool statement_creates_sink_into(const Statement *s)
{
    return statement_creates(s, OBJECT_SINK) && statement_has_keyword(s, "into");
}

bool statement_has_keyword(const Statement *s, const char *keyword)
{
    return find_token(get_token(s, 0), keyword);
}

bool statement_references(const Statement *s, const char *name)
{
    static const char BEFORE_NAME[] =
        "from join on into update table view index sink source subscription exists with describe fragments . , (";
    for (const Token *t = get_token(s, 1); t->kind != TOKEN_END; t++)
        if ((t->kind == TOKEN_WORD || t->kind == TOKEN_QUOTED) && g_str_equal(t->value, name)
            && token_is_any_of(t - 1, BEFORE_NAME))
            return true;
    return false;
}

const char *statement_get_last_token(const Statement *s)
{
    return get_token(s, MAX(s->header.lexed.tokens.len, 2) - 2)->value;
}

bool statement_is_cluster_wide(const Statement *s)
{
    return statement_starts_with(s, "recover cancel kill grant revoke backup vacuum wait")
           || (statement_starts_with(s, "create alter drop delete")
               && token_is_any_of(get_token(s, 1), "system user role fragment meta"));
}

bool statement_waits_for_all_jobs(const Statement *s)
{
    return statement_starts_with(s, "wait") && !token_is_name(get_token(s, 1));
}
