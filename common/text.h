/* Arena-allocated string builder: `Text t = {.arena = a}`. */
#pragma once

#include "common/arena.h"

typedef struct Text {
    Arena *arena;
    char *data; /* null until the first append, then NUL-terminated */
    size_t len, cap;
} Text;

void text_add_n(Text *t, const char *s, size_t len);
void text_add(Text *t, const char *s);
void text_add_char(Text *t, char c);
[[gnu::format(printf, 2, 3)]] void text_printf(Text *t, const char *format, ...);
/* Appends `s` enclosed in `quote`, doubling embedded quotes as in SQL identifiers and string literals. */
void text_add_quoted(Text *t, const char *s, char quote);
void text_truncate(Text *t, size_t len);
[[nodiscard, gnu::returns_nonnull]] const char *text_str(const Text *t);
