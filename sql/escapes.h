/* The backslash escapes of E'...' strings. */
#pragma once

#include "common/arena.h"

/* Unescapes `text`, given without quotes. On an invalid escape, returns null and sets `error` to the server's text. */
[[nodiscard]] const char *unescape_string(Arena *a, const char *text, size_t len, const char **error);
