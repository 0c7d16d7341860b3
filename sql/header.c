#include "sql/header.h"

static const struct {
    const char *keywords, *sql;
    bool is_relation;
} OBJECT_KINDS[] = {
    [OBJECT_TABLE] = {"table", "TABLE", true},
    [OBJECT_MVIEW] = {"materialized view", "MATERIALIZED VIEW", true},
    [OBJECT_INDEX] = {"index", "INDEX", true},
    [OBJECT_SOURCE] = {"source", "SOURCE", true},
    [OBJECT_SINK] = {"sink", "SINK", true},
    [OBJECT_VIEW] = {"view", "VIEW", true},
    [OBJECT_SUBSCRIPTION] = {"subscription", "SUBSCRIPTION", true},
    [OBJECT_SCHEMA] = {"schema", "SCHEMA", false},
    [OBJECT_DATABASE] = {"database", "DATABASE", false},
    [OBJECT_FUNCTION] = {.keywords = "function"},
    [OBJECT_SECRET] = {.keywords = "secret"},
    [OBJECT_CONNECTION] = {.keywords = "connection"},
    [OBJECT_USER] = {.keywords = "user"},
};

ObjectKind accept_object_kind(const Token **t)
{
    for (ObjectKind kind = 0; kind < COUNT(OBJECT_KINDS); kind++)
        if (OBJECT_KINDS[kind].keywords && accept_sequence(t, OBJECT_KINDS[kind].keywords))
            return kind;
    return accept_sequence(t, "aggregate") ? OBJECT_FUNCTION : OBJECT_NONE;
}

bool object_is_relation(ObjectKind kind)
{
    return OBJECT_KINDS[kind].is_relation;
}

bool object_is_namespace(ObjectKind kind)
{
    return kind == OBJECT_SCHEMA || kind == OBJECT_DATABASE;
}

const char *get_object_kind_sql(ObjectKind kind)
{
    return OBJECT_KINDS[kind].sql ? OBJECT_KINDS[kind].sql : "";
}

const char *get_object_kind_name(ObjectKind kind)
{
    return OBJECT_KINDS[kind].keywords ? OBJECT_KINDS[kind].keywords : "object";
}

static Verb get_verb(const Token *t)
{
    static const char *const KEYWORDS[] = {
        [VERB_CREATE] = "create", [VERB_REPLACE] = "replace", [VERB_ALTER] = "alter",
        [VERB_DROP] = "drop",     [VERB_SET] = "set",         [VERB_RESET] = "reset",
        [VERB_USE] = "use",       [VERB_INSERT] = "insert",   [VERB_UPDATE] = "update",
        [VERB_DELETE] = "delete", [VERB_RECOVER] = "recover", [VERB_QUERY] = "select with values (",
    };
    for (Verb verb = 0; verb < COUNT(KEYWORDS); verb++)
        if (KEYWORDS[verb] && token_is_any_of(t, KEYWORDS[verb]))
            return verb;
    return VERB_OTHER;
}

static AlterAction get_alter_action(const Token *t)
{
    return accept_sequence(&t, "rename to")                      ? ALTER_ACTION_RENAME
           : accept_sequence(&t, "set schema")                   ? ALTER_ACTION_SET_SCHEMA
           : accept_sequence(&t, "swap with")                    ? ALTER_ACTION_SWAP
           : token_is_any_of(t, "set reset")                     ? ALTER_ACTION_SET
           : token_is_any_of(t, "add drop alter format refresh") ? ALTER_ACTION_COLUMNS
           : token_is(t, "connector")                            ? ALTER_ACTION_CONNECTOR
                                                                 : ALTER_ACTION_OTHER;
}

static const char *get_word(const Token *t)
{
    return t->kind == TOKEN_WORD ? t->value : nullptr;
}

static void parse_target(StatementHeader *h, const Token *t)
{
    for (; token_is_any_of(t, "or replace temp temporary unique"); t++)
        h->is_temporary |= token_is_any_of(t, "temp temporary");
    if (t->kind != TOKEN_WORD)
        return;
    h->object_keyword = t;
    h->object = accept_object_kind(&t);
    if (!h->object && !accept_sequence(&t, "materialized source"))
        t++;
    if (!accept_sequence(&t, "if not exists") && !accept_sequence(&t, "if exists"))
        accept_sequence(&t, h->object == OBJECT_SCHEMA ? "authorization" : "only");
    h->name = t;
    h->end = skip_name(t);
}

StatementHeader header_parse(Arena *a, const char *sql, size_t len)
{
    StatementHeader h = {.lexed = lex_sql(a, sql, len)};
    const Token *t = h.lexed.tokens.items;
    h.is_explain = accept_sequence(&t, "explain");
    while (h.is_explain && token_is_any_of(t, "( analyze verbose"))
        t = skip_group(t);
    h.verb = get_verb(t);
    h.name = h.end = t;
    if (h.verb == VERB_CREATE || h.verb == VERB_REPLACE || h.verb == VERB_ALTER || h.verb == VERB_DROP)
        parse_target(&h, t + 1);
    if (h.verb == VERB_ALTER)
        h.action = get_alter_action(h.end);
    if (h.verb == VERB_SET || h.verb == VERB_RESET)
        h.variable = get_word(t + 1 + token_is_any_of(t + 1, "session local"));
    else if (h.action == ALTER_ACTION_SET)
        h.variable = get_word(h.end + 1);
    return h;
}

bool header_is_create(const StatementHeader *h)
{
    return (h->verb == VERB_CREATE || h->verb == VERB_REPLACE) && h->end > h->name;
}

const char *header_get_name_part(const StatementHeader *h, size_t index)
{
    return 2 * index < (size_t)(h->end - h->name) ? (h->end - 1 - 2 * index)->value : nullptr;
}

static const char *format_alter_kind(Arena *a, const Token *t)
{
    t = find_token(t, "set reset rename swap add drop owner as refresh connector");
    if (t && token_is_any_of(t, "set reset") && get_word(t + 1))
        return arena_printf(a, "alter-%s-%s", t->value, t[1].value);
    return t ? arena_printf(a, "alter-%s", t->value) : "alter";
}

const char *header_format_kind(Arena *a, const StatementHeader *h)
{
    const Token *first = h->lexed.tokens.items, *kind = h->object_keyword;
    if (first->kind != TOKEN_WORD)
        return "select";
    if (token_is(first, "alter"))
        return format_alter_kind(a, first + 1);
    if (!token_is_any_of(first, "create replace drop"))
        return h->variable && !h->is_explain ? arena_printf(a, "set-%s", h->variable) : first->value;
    if (!kind)
        return arena_printf(a, "%s-", first->value);
    kind -= h->is_temporary;
    if (token_is_any_of(kind, "materialized temporary temp") && get_word(kind + 1))
        return arena_printf(a, "%s-%s-%s", first->value, kind->value, kind[1].value);
    bool is_sink_into = h->object == OBJECT_SINK && find_token(kind, "into");
    return arena_printf(a, "%s-%s%s", first->value, kind->value, is_sink_into ? "-into" : "");
}
