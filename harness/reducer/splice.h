/* Replaces token ranges of a statement with text. */
#pragma once

#include "sql/outline.h"

typedef struct Splice {
    const Token *first, *end;
    const char *text;
} Splice;

typedef Vec(Splice) Splices;

/* The ranges must not overlap. Sorts `splices`. */
[[nodiscard]] const char *apply_splices(Arena *a, const char *sql, Splices *splices);
[[nodiscard]] const char *apply_splice(Arena *a, const char *sql, Splice splice);
/* Adds the splices that delete, with their commas, those of `items` whose `is_deleted` is set. At least one must stay.
 */
void add_item_deletions(Arena *a, Splices *splices, const OutlineNodes *items, const bool *is_deleted);
