#include "harness/base/printable.h"

#include <glib.h>
#include <string.h>

int text_add_printable(Text *t, const char *start, const char *end)
{
    int width = 0;
    for (const char *c = start; c < end;) {
        gunichar u = g_utf8_get_char_validated(c, end - c);
        bool valid = g_unichar_validate(u);
        const char *next = valid ? g_utf8_next_char(c) : c + 1;
        if (valid && !g_unichar_iscntrl(u))
            text_add_n(t, c, (size_t)(next - c));
        else
            text_add_char(t, u == '\t' || u == '\r' ? ' ' : '?');
        width += !valid ? 1 : g_unichar_iszerowidth(u) ? 0 : 1 + g_unichar_iswide(u);
        c = next;
    }
    return width;
}

const char *str_make_printable(Arena *a, const char *text)
{
    Text printable = {.arena = a};
    text_add_printable(&printable, text, text + strlen(text));
    return text_str(&printable);
}
