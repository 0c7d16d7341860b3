/* Short lists of column indices. In a "map", item i is the new index of column i, or -1 if the column was removed. */
#pragma once

#include "oracle/ir/relation.h"

[[nodiscard]] Ints ints_make_range(Arena *a, int first, int end);
[[nodiscard]] Ints ints_concat(Arena *a, Ints x, Ints y);
#define ints_concat3(a, x, y, z) ints_concat((a), ints_concat((a), (x), (y)), (z))
/* Returns `x` followed by the items of `y` that are not in `x`. */
[[nodiscard]] Ints ints_union(Arena *a, Ints x, Ints y);
[[nodiscard]] Ints ints_shift(Arena *a, Ints x, int delta);
[[nodiscard]] Ints ints_sort_unique(Arena *a, Ints x);
[[nodiscard]] Ints ints_make_one(Arena *a, int item);
/* Returns the first index of `item` in `x`, or -1. */
[[nodiscard]] int ints_find(Ints x, int item);
[[nodiscard]] bool ints_has(Ints x, int item);
[[nodiscard]] bool ints_is_subset(Ints x, Ints superset);
[[nodiscard]] bool ints_equal(Ints x, Ints y);
[[nodiscard]] bool ints_is_identity(Ints x, size_t width);
/* Returns the map from each of `width` columns to its last index in `kept`. Ignores negative items of `kept`. */
[[nodiscard]] Ints ints_invert(Arena *a, Ints kept, size_t width);
[[nodiscard]] Ints ints_map(Arena *a, Ints x, Ints map);
/* Like `ints_map`, but omits the columns that `map` removes. */
[[nodiscard]] Ints ints_filter_map(Arena *a, Ints x, Ints map);
[[nodiscard]] Ints order_get_columns(Arena *a, Order order);
/* Returns, for each index column in `items`, the corresponding column of the indexed relation, or -1. */
[[nodiscard]] Ints index_get_columns(Arena *a, IndexItems items);
[[nodiscard]] Order order_map(Arena *a, Order order, Ints map);

static inline uint64_t min_u64(uint64_t x, uint64_t y)
{
    return x < y ? x : y;
}
/* Returns the distinct items of `x` that are not in `y`. */
[[nodiscard]] Ints ints_subtract(Arena *a, Ints x, Ints y);
