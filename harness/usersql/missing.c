#include "harness/usersql/missing.h"

#include "harness/base/cli.h"
#include "harness/base/strutil.h"

void missing_objects_add(MissingObjects *m, const char *name, void *cause)
{
    if (name && (cause || map_get(&m->causes, name)))
        map_put(m->arena, &m->causes, arena_strdup(m->arena, name), cause);
}

void missing_objects_update(MissingObjects *m, const StatementHeader *header, void *cause)
{
    if (header->is_explain)
        return;
    if (header_is_create(header))
        missing_objects_add(m, header_get_name_part(header, 0), cause);
    const Token *t = header->end;
    if (header->verb == VERB_ALTER
        && (accept_sequence(&t, "rename to") || accept_sequence(&t, "add column") || accept_sequence(&t, "add"))) {
        (void)accept_sequence(&t, "if not exists");
        missing_objects_add(m, token_is_name(t) ? t->value : nullptr, cause);
    }
}

bool may_be_lookup_error(const char *message)
{
    g_auto(Arena) a = {};
    return !message || str_match_group(&a, message, "(?i)(not found|does not exist|invalid column)");
}

void *missing_objects_find(const MissingObjects *m, const StatementHeader *header, const char *message)
{
    if (!m->causes.used || !may_be_lookup_error(message))
        return nullptr;
    g_auto(Arena) a = {};
    /* The error for `s.t` names only `s` if the schema is missing too. */
    const char *root =
        message ? str_match_group(&a, message, "(?im)^(.*(?:not found|does not exist|invalid column).*)$") : nullptr;
    Strings words = str_split(&a, root ? str_replace_regex(&a, root, "[^\\w\\x80-\\xff$]+", " ") : nullptr, ' ');
    for (const Token *t = header->lexed.tokens.items; t->kind != TOKEN_END;) {
        const Token *end = MAX(skip_name(t), t + 1);
        void *cause = nullptr;
        bool is_named = !root;
        for (const Token *part = t; part < end && token_is_name(part); part += 2) {
            cause = cause ?: map_get(&m->causes, part->value);
            is_named |= strlist_contains(&words, part->value)
                        || (part->kind == TOKEN_QUOTED && str_contains(root, part->value));
        }
        if (cause && is_named && !(t == header->name && header_is_create(header) && end == t + 1))
            return cause;
        t = end;
    }
    return nullptr;
}
