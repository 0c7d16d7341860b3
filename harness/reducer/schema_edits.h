/* Simplifications of the tables and indexes under a query. */
#pragma once

#include "harness/reducer/rewrites.h"

/* Deletes every column that is not in a key and that only INSERT statements mention. */
[[nodiscard]] Script delete_unused_columns(Arena *a, const Script *script);
/* Deletes one constraint, option or index key from the CREATE at `step`. */
[[nodiscard]] Rewrites list_constraint_rewrites(Arena *a, const Script *script, size_t step);
/* Changes the columns of every type, or of one type, to `int`, and their values to their ranks. */
[[nodiscard]] Rewrites list_type_rewrites(Arena *a, const Script *script);
