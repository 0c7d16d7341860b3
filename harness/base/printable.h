/* Makes text from a user's files safe for a terminal. */
#pragma once

#include "common/text.h"

/* Appends [start, end) with control characters and invalid UTF-8 replaced, and returns its terminal width. */
int text_add_printable(Text *t, const char *start, const char *end);
/* Returns `text` with those replacements, on one line. */
[[nodiscard]] const char *str_make_printable(Arena *a, const char *text);
