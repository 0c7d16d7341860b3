#include "common/text.h"

#include <string.h>

void text_add_n(Text *t, const char *s, size_t len)
{
    if (!t->data || t->cap - t->len <= len) {
        t->cap = 2 * (t->len + len) + 64;
        char *grown = arena_alloc(t->arena, t->cap, 1);
        t->data = t->data ? memcpy(grown, t->data, t->len) : grown;
    }
    if (len)
        memcpy(t->data + t->len, s, len);
    t->len += len;
    t->data[t->len] = '\0';
}

void text_add(Text *t, const char *s)
{
    text_add_n(t, s, strlen(s));
}

void text_add_char(Text *t, char c)
{
    text_add_n(t, &c, 1);
}

void text_printf(Text *t, const char *format, ...)
{
    text_add(t, arena_printf_varargs(t->arena, format));
}

void text_add_quoted(Text *t, const char *s, char quote)
{
    text_add_char(t, quote);
    for (; *s; s++) {
        if (*s == quote)
            text_add_char(t, quote);
        text_add_char(t, *s);
    }
    text_add_char(t, quote);
}

void text_truncate(Text *t, size_t len)
{
    if (len < t->len) {
        t->len = len;
        t->data[len] = '\0';
    }
}

const char *text_str(const Text *t)
{
    return t->data ? t->data : "";
}
