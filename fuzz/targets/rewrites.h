/* Metamorphic SQL rewrites with a known effect on the prediction. Each returns null if it does not apply. */
#pragma once

#include "common/map.h"
#include "oracle/base/prediction.h"

/* FIXED(e1, ..., en) becomes FIXED(en, ..., e1). */
[[nodiscard]] const char *reverse_fixed_edges(Arena *a, const char *sql);
/* FIXED(e1, ..., en) becomes FIXED(e1, ..., en, e1). */
[[nodiscard]] const char *repeat_fixed_edge(Arena *a, const char *sql);
/* Adds an unused CTE to the query at offset `query_start`. The CTE reads `table` unless that is null. */
[[nodiscard]] const char *add_unused_cte(Arena *a, const char *sql, size_t query_start, const char *table);

/* Adds a prefix to each identifier, quoted or not, that is a key of `names`. Never returns null. */
[[nodiscard]] const char *add_name_prefixes(Arena *a, const char *sql, const Map *names);
/* Removes those prefixes from `text`. Returns null if `text` is null. */
[[nodiscard]] const char *strip_name_prefixes(Arena *a, const char *text);
