#include "harness/checkers/definition.h"

typedef struct DefinitionPart {
    const Token *first, *end;
    const char *clause; /* the keyword that starts its clause; empty in the column list */
} DefinitionPart;
typedef Vec(DefinitionPart) DefinitionParts;

/* Adds the items in the parentheses at `open`. */
static void add_items(Arena *a, DefinitionParts *parts, const Token *open, const char *clause)
{
    const Token *close = skip_group(open) - 1, *first = open + 1;
    int struct_depth = 0;
    for (const Token *t = first; first < close; t = skip_group(t)) {
        struct_depth += (token_is(t, "<") && token_is(t - 1, "struct"))
                        - (struct_depth ? token_is(t, ">") + (2 * token_is(t, ">>")) : 0);
        if (t < close && (struct_depth > 0 || !token_is(t, ",")))
            continue;
        vec_push(a, parts, (DefinitionPart){first, t, clause});
        first = t + 1;
    }
}

static DefinitionParts split_definition(Arena *a, const char *sql)
{
    static const char CLAUSE_KEYWORDS[] = "append on include with format row engine emit as from into";
    DefinitionParts parts = {};
    const Token *t = header_parse(a, sql, strlen(sql)).end;
    if (token_is(t, "(")) {
        add_items(a, &parts, t, "");
        t = skip_group(t);
    }
    while (t->kind != TOKEN_END) {
        const Token *first = t;
        if (token_is(t, "with") && token_is(t + 1, "(")) {
            add_items(a, &parts, t + 1, "options");
            t = skip_group(t + 1);
            continue;
        }
        do
            t = skip_group(t);
        while (t->kind != TOKEN_END && !token_is_any_of(t, CLAUSE_KEYWORDS));
        vec_push(a, &parts, (DefinitionPart){first, t, first->value});
    }
    return parts;
}

static bool contains_value(const Token *first, const Token *end, const char *value)
{
    for (; first < end; first++)
        if (g_ascii_strcasecmp(first->value, value) == 0)
            return true;
    return false;
}

/* True if `alter` may change or remove `part`. */
static bool is_altered(const DefinitionPart *part, const Statement *alter)
{
    const StatementHeader *h = &alter->header;
    const Token *end = &vec_last(&h->lexed.tokens);
    if (h->action == ALTER_ACTION_RENAME || h->action == ALTER_ACTION_SWAP)
        return contains_value(part->first, part->end, h->end[-1].value)
               || contains_value(part->first, part->end, statement_get_last_token(alter));
    if (token_is(h->end, "refresh") || token_is(h->end, "format"))
        return true;
    if (statement_has_keyword(alter, "connector")) {
        bool is_in_include = token_is(part->first, "as") && !find_token(part->first, "select");
        return is_in_include || str_in_list(part->clause, "options include format row");
    }
    /* A column, the watermark and an option all start with the name by which an ALTER refers to them. */
    return (!*part->clause || g_str_equal(part->clause, "options")) && contains_value(h->end, end, part->first->value);
}

static const char *get_part_text(Arena *a, const char *sql, const DefinitionPart *part)
{
    return arena_strndup(a, sql + part->first->start,
                         part->end > part->first ? part->end[-1].end - part->first->start : 0);
}

const char *definition_find_lost_part(Arena *a, const char *before, const char *after, const Statement *alter)
{
    DefinitionParts old_parts = split_definition(a, before), new_parts = split_definition(a, after);
    Strings kept = {}, remaining = {};
    vec_each (part, &old_parts)
        if (!is_altered(part, alter))
            vec_push(a, &kept, get_part_text(a, before, part));
    vec_each (part, &new_parts)
        vec_push(a, &remaining, get_part_text(a, after, part));
    Strings lost = strlist_subtract(a, &kept, &remaining);
    return lost.len ? lost.items[0] : nullptr;
}
