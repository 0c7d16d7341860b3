/* Arena-allocated ASCII strings and string lists. */
#pragma once

#include "common/vec.h"

/* Returns null if `text` is null. */
[[nodiscard]] const char *str_copy(Arena *a, const char *text);
[[nodiscard]] Strings strlist_copy(Arena *a, const Strings *list);
[[nodiscard]] const char *str_replace(Arena *a, const char *text, const char *old, const char *new);
/* Removes leading and trailing whitespace. */
[[nodiscard]] const char *str_trim(Arena *a, const char *text);
/* Trims `text` and replaces each inner run of whitespace with one space. */
[[nodiscard]] const char *str_collapse_spaces(Arena *a, const char *text);
/* True if `text`, which may be null, contains `part`. */
[[nodiscard]] bool str_contains(const char *text, const char *part);
/* Returns the non-empty parts; none if `text` is null. */
[[nodiscard]] Strings str_split(Arena *a, const char *text, char separator);
[[nodiscard]] const char *strlist_join(Arena *a, const Strings *list, const char *separator);
void strlist_sort(Strings *list);
[[nodiscard]] bool strlist_contains(const Strings *list, const char *item);
/* Appends `item` unless `list` contains it. */
void strlist_add_unique(Arena *a, Strings *list, const char *item);
/* Multiset difference: each item of `other` removes one equal item from `list`. */
[[nodiscard]] Strings strlist_subtract(Arena *a, const Strings *list, const Strings *other);

[[nodiscard]] bool str_has_prefix(const char *text, const char *prefix);
/* Whether `word` is one of the space-separated words of `list`. */
[[nodiscard]] bool str_in_list(const char *word, const char *list);
[[nodiscard]] char *str_to_lower(Arena *a, const char *text);
[[nodiscard]] char *str_to_upper(Arena *a, const char *text);
/* Splits `text` at `separator`, trims each item and omits empty items. */
[[nodiscard]] Strings str_split_trim(Arena *a, const char *text, const char *separator);
/* Joins the first few `items` with commas, for diagnostics. */
[[nodiscard]] const char *strlist_abbreviate(Arena *a, const Strings *items);
