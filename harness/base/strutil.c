#include "harness/base/strutil.h"

const char *str_move(Arena *a, char *text)
{
    const char *copy = str_copy(a, text);
    g_free(text);
    return copy;
}

static const GRegex *get_cached_regex(const char *pattern)
{
    static GHashTable *cache;
    if (!cache)
        cache = g_hash_table_new(nullptr, nullptr);
    GRegex *regex = g_hash_table_lookup(cache, pattern);
    if (!regex) {
        /* G_REGEX_RAW, because server logs and messages may be invalid UTF-8. */
        regex = g_regex_new(pattern, G_REGEX_RAW, 0, nullptr);
        g_hash_table_insert(cache, (void *)pattern, regex);
    }
    return regex;
}

const char *str_replace_regex(Arena *a, const char *text, const char *pattern, const char *replacement)
{
    const char *result = str_move(a, g_regex_replace(get_cached_regex(pattern), text, -1, 0, replacement, 0, nullptr));
    return result ? result : text;
}

bool str_matches_regex(const char *text, const char *pattern)
{
    return g_regex_match(get_cached_regex(pattern), text, 0, nullptr);
}

const char *str_match_group(Arena *a, const char *text, const char *pattern)
{
    g_autoptr(GMatchInfo) match = nullptr;
    return g_regex_match(get_cached_regex(pattern), text, 0, &match) ? str_move(a, g_match_info_fetch(match, 1))
                                                                     : nullptr;
}
