#include "fuzz/targets/rewrites.h"

#include "common/strutil.h"
#include "common/text.h"
#include "sql/keywords.h"

#include <strings.h>

/* Sorts before every generated name, so renaming some relations changes their sort order. */
static const char PREFIX[] = "aq9_";

typedef struct EdgeList {
    size_t start, end; /* inside the parentheses */
    Strings edges;
} EdgeList;

/* Finds the last FIXED list, which takes precedence. Returns false if it is empty or malformed. */
static bool find_edges(Arena *a, const char *sql, EdgeList *list)
{
    LexResult lexed = lex_sql(a, sql, strlen(sql));
    const Token *open = nullptr;
    vec_each (t, &lexed.tokens)
        if (t->kind != TOKEN_END && strcasecmp(t->value, "fixed") == 0 && token_is(t + 1, "("))
            open = t + 1;
    if (!open || lexed.error)
        return false;

    *list = (EdgeList){.start = open->end};
    unsigned arrows = 0;
    for (const Token *first = open + 1, *t = first; t->kind != TOKEN_END; t++) {
        arrows += token_is(t, "->");
        if (!token_is(t, ",") && !token_is(t, ")"))
            continue;
        if (arrows != 1)
            return false;
        vec_push(a, &list->edges, arena_strndup(a, sql + first->start, t[-1].end - first->start));
        list->end = t->start;
        if (token_is(t, ")"))
            return true;
        first = t + 1;
        arrows = 0;
    }
    return false;
}

const char *reverse_fixed_edges(Arena *a, const char *sql)
{
    EdgeList list;
    if (!find_edges(a, sql, &list) || list.edges.len < 2)
        return nullptr;
    Text out = {.arena = a};
    text_add_n(&out, sql, list.start);
    for (size_t i = list.edges.len; i--;)
        text_printf(&out, "%s%s", list.edges.items[i], i ? ", " : "");
    text_add(&out, sql + list.end);
    return text_str(&out);
}

const char *repeat_fixed_edge(Arena *a, const char *sql)
{
    EdgeList list;
    if (!find_edges(a, sql, &list))
        return nullptr;
    return arena_printf(a, "%.*s, %s%s", (int)list.end, sql, list.edges.items[0], sql + list.end);
}

const char *add_unused_cte(Arena *a, const char *sql, size_t query_start, const char *table)
{
    const char *query = sql + query_start;
    if (strncasecmp(query, "WITH RECURSIVE ", strlen("WITH RECURSIVE ")) == 0)
        return nullptr;
    bool has_list = strncasecmp(query, "WITH ", strlen("WITH ")) == 0;
    return arena_printf(a, "%.*sWITH unused AS (SELECT 1 AS one%s%s)%s%s", (int)query_start, sql, table ? " FROM " : "",
                        table ? table : "", has_list ? "," : " ", has_list ? query + strlen("WITH") : query);
}

const char *add_name_prefixes(Arena *a, const char *sql, const Map *names)
{
    LexResult lexed = lex_sql(a, sql, strlen(sql));
    Text out = {.arena = a};
    size_t copied = 0;
    vec_each (t, &lexed.tokens) {
        if (!token_is_name(t) || !map_get(names, t->value))
            continue;
        size_t offset = t->start + (t->kind == TOKEN_QUOTED);
        text_add_n(&out, sql + copied, offset - copied);
        text_add(&out, PREFIX);
        copied = offset;
    }
    text_add(&out, sql + copied);
    return text_str(&out);
}

const char *strip_name_prefixes(Arena *a, const char *text)
{
    return text ? str_replace(a, text, PREFIX, "") : nullptr;
}
