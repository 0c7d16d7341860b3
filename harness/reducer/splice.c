#include "harness/reducer/splice.h"

#include "common/strutil.h"
#include "common/text.h"

#include <stdlib.h>

static int compare_splices(const void *left, const void *right)
{
    const Token *left_first = ((const Splice *)left)->first, *right_first = ((const Splice *)right)->first;
    return (left_first > right_first) - (left_first < right_first);
}

/* Appends `part` without its outer whitespace, and with a space before it unless punctuation makes that needless. */
static void append_part(Text *text, const char *part)
{
    part = str_trim(text->arena, part);
    if (text->len && *part && !strchr("([", text->data[text->len - 1]) && !strchr(")],:[", *part))
        text_add_char(text, ' ');
    text_add(text, part);
}

const char *apply_splices(Arena *a, const char *sql, Splices *splices)
{
    if (splices->len)
        qsort(splices->items, splices->len, sizeof(Splice), compare_splices);
    Text text = {.arena = a};
    const Token *next = nullptr;
    vec_each (splice, splices) {
        size_t start = next ? next->start : 0;
        if (splice->first != next && splice->first->start > start)
            append_part(&text, arena_strndup(a, sql + start, splice->first->start - start));
        append_part(&text, splice->text);
        next = splice->end;
    }
    append_part(&text, !next ? sql : next->kind == TOKEN_END ? "" : sql + next->start);
    return text_str(&text);
}

const char *apply_splice(Arena *a, const char *sql, Splice splice)
{
    return apply_splices(a, sql, &(Splices){&splice, 1, 1});
}

void add_item_deletions(Arena *a, Splices *splices, const OutlineNodes *items, const bool *is_deleted)
{
    bool follows_kept_item = false;
    for (size_t i = 0; i < items->len; i++) {
        if (is_deleted[i] && follows_kept_item)
            vec_push(a, splices, (Splice){items->items[i - 1]->end, items->items[i]->end, ""});
        else if (is_deleted[i] && i + 1 < items->len)
            vec_push(a, splices, (Splice){items->items[i]->first, items->items[i + 1]->first, ""});
        follows_kept_item |= !is_deleted[i];
    }
}
