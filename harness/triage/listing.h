/* Lists findings as plain text, bugs first and behavior changes second. */
#pragma once

#include "harness/finding/change.h"

typedef enum Category { CATEGORY_BUG, CATEGORY_CHANGE, CATEGORY_COUNT } Category;

typedef struct CategoryInfo {
    const char *name, *heading; /* in summary.json; in a report */
} CategoryInfo;

[[nodiscard]] Category failure_get_category(const Failure *failure);
[[nodiscard]] const CategoryInfo *category_get_info(Category category);
/* Returns text such as `1 bug, 2 behavior changes`. */
[[nodiscard]] const char *format_category_counts(Arena *a, const size_t counts[CATEGORY_COUNT]);
/* Returns the old and the new behavior in two columns, each line after `indent` spaces. */
[[nodiscard]] const char *format_change_columns(Arena *a, const Failure *change, int indent);
