#include "common/strutil.h"

#include "common/map.h"
#include "common/text.h"

#include <stdlib.h>

const char *str_copy(Arena *a, const char *text)
{
    return text ? arena_strdup(a, text) : nullptr;
}

Strings strlist_copy(Arena *a, const Strings *list)
{
    Strings copy = {};
    vec_each (item, list)
        vec_push(a, &copy, str_copy(a, *item));
    return copy;
}

const char *str_replace(Arena *a, const char *text, const char *old, const char *new)
{
    if (!*old || !strstr(text, old))
        return text;
    Text result = {.arena = a};
    for (const char *match; (match = strstr(text, old)); text = match + strlen(old))
        text_printf(&result, "%.*s%s", (int)(match - text), text, new);
    text_add(&result, text);
    return text_str(&result);
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

const char *str_trim(Arena *a, const char *text)
{
    while (is_space(*text))
        text++;
    size_t len = strlen(text);
    while (len && is_space(text[len - 1]))
        len--;
    return arena_strndup(a, text, len);
}

const char *str_collapse_spaces(Arena *a, const char *text)
{
    char *result = arena_strdup(a, text), *out = result;
    for (; *text; text++)
        if (!is_space(*text))
            *out++ = *text;
        else if (out > result && text[1] && !is_space(text[1]))
            *out++ = ' ';
    *out = '\0';
    return result;
}

bool str_contains(const char *text, const char *part)
{
    return text && strstr(text, part);
}

Strings str_split(Arena *a, const char *text, char separator)
{
    Strings parts = {};
    while (text && *text) {
        const char *end = strchrnul(text, separator);
        if (end > text)
            vec_push(a, &parts, arena_strndup(a, text, end - text));
        text = *end ? end + 1 : end;
    }
    return parts;
}

const char *strlist_join(Arena *a, const Strings *list, const char *separator)
{
    Text text = {.arena = a};
    vec_each (item, list) {
        text_add(&text, item == list->items ? "" : separator);
        text_add(&text, *item);
    }
    return text_str(&text);
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void strlist_sort(Strings *list)
{
    if (list->len)
        qsort(list->items, list->len, sizeof *list->items, compare_strings);
}

bool strlist_contains(const Strings *list, const char *item)
{
    vec_each (other, list)
        if (*other == item || (*other && item && strcmp(*other, item) == 0))
            return true;
    return false;
}

void strlist_add_unique(Arena *a, Strings *list, const char *item)
{
    if (!strlist_contains(list, item))
        vec_push(a, list, item);
}

Strings strlist_subtract(Arena *a, const Strings *list, const Strings *other)
{
    Map counts = {};
    vec_each (item, other) {
        size_t *count = map_get(&counts, *item);
        if (!count)
            map_put(a, &counts, *item, count = arena_array(a, size_t, 1));
        ++*count;
    }
    Strings remaining = {};
    vec_each (item, list) {
        size_t *count = map_get(&counts, *item);
        if (count && *count)
            --*count;
        else
            vec_push(a, &remaining, *item);
    }
    return remaining;
}

bool str_has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool str_in_list(const char *word, const char *list)
{
    size_t len = strlen(word);
    for (const char *match = list; len && (match = strstr(match, word)); match += len)
        if ((match == list || match[-1] == ' ') && (!match[len] || match[len] == ' '))
            return !memchr(word, ' ', len);
    return false;
}

static char *convert_case(Arena *a, const char *text, char from, char to)
{
    char *copy = arena_strdup(a, text);
    for (char *c = copy; *c; c++)
        if (*c >= from && *c <= from + ('z' - 'a'))
            *c += to - from;
    return copy;
}

char *str_to_lower(Arena *a, const char *text)
{
    return convert_case(a, text, 'A', 'a');
}

char *str_to_upper(Arena *a, const char *text)
{
    return convert_case(a, text, 'a', 'A');
}

Strings str_split_trim(Arena *a, const char *text, const char *separator)
{
    Strings items = {};
    while (text) {
        const char *end = strstr(text, separator);
        const char *item = str_trim(a, arena_strndup(a, text, end ? (size_t)(end - text) : strlen(text)));
        if (*item)
            vec_push(a, &items, item);
        text = end ? end + strlen(separator) : nullptr;
    }
    return items;
}

const char *strlist_abbreviate(Arena *a, const Strings *items)
{
    constexpr size_t MAX_LISTED = 12;
    Text t = {.arena = a};
    for (size_t i = 0; i < items->len && i < MAX_LISTED; i++)
        text_printf(&t, "%s%s", i ? ", " : "", items->items[i]);
    if (items->len > MAX_LISTED)
        text_printf(&t, " and %zu more", items->len - MAX_LISTED);
    return text_str(&t);
}
