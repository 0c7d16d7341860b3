/* The string helpers that need GLib. */
#pragma once

#include "common/strutil.h"

#include <glib.h>

/* Copies the GLib-allocated `text` to the arena and frees it. */
[[nodiscard]] const char *str_move(Arena *a, char *text);
/* Replaces every match of `pattern`, which must be a string literal: compiled patterns are cached by address. */
[[nodiscard]] const char *str_replace_regex(Arena *a, const char *text, const char *pattern, const char *replacement);
/* Whether `text` contains a match of `pattern`, which must have static storage duration. */
[[nodiscard]] bool str_matches_regex(const char *text, const char *pattern);
/* Returns group 1 of the first match of the literal `pattern`, or null. */
[[nodiscard]] const char *str_match_group(Arena *a, const char *text, const char *pattern);
