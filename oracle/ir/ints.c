#include "oracle/ir/ints.h"

#include <stdlib.h>

/* The capacity is 0, so a later push copies the array and does not affect its aliases. */
static Ints alloc_ints(Arena *a, size_t len)
{
    return (Ints){arena_array(a, int, len), len, 0};
}

Ints ints_make_range(Arena *a, int first, int end)
{
    Ints result = alloc_ints(a, end > first ? (size_t)(end - first) : 0);
    vec_each (item, &result)
        *item = first++;
    return result;
}

Ints ints_concat(Arena *a, Ints x, Ints y)
{
    Ints result = alloc_ints(a, x.len + y.len);
    for (size_t i = 0; i < result.len; i++)
        result.items[i] = i < x.len ? x.items[i] : y.items[i - x.len];
    return result;
}

Ints ints_union(Arena *a, Ints x, Ints y)
{
    x.cap = 0;
    vec_each (item, &y)
        if (!ints_has(x, *item))
            vec_push(a, &x, *item);
    x.cap = 0;
    return x;
}

Ints ints_shift(Arena *a, Ints x, int delta)
{
    Ints result = alloc_ints(a, x.len);
    for (size_t i = 0; i < x.len; i++)
        result.items[i] = x.items[i] + delta;
    return result;
}

static int compare_ints(const void *x, const void *y)
{
    return *(const int *)x - *(const int *)y;
}

Ints ints_sort_unique(Arena *a, Ints x)
{
    Ints result = ints_shift(a, x, 0);
    qsort(result.items, result.len, sizeof(int), compare_ints);
    result.len = 0;
    for (size_t i = 0; i < x.len; i++)
        if (!result.len || vec_last(&result) != result.items[i])
            result.items[result.len++] = result.items[i];
    return result;
}

Ints ints_make_one(Arena *a, int item)
{
    return ints_make_range(a, item, item + 1);
}

int ints_find(Ints x, int item)
{
    for (size_t i = 0; i < x.len; i++)
        if (x.items[i] == item)
            return (int)i;
    return -1;
}

bool ints_has(Ints x, int item)
{
    return ints_find(x, item) >= 0;
}

bool ints_is_subset(Ints x, Ints superset)
{
    vec_each (item, &x)
        if (!ints_has(superset, *item))
            return false;
    return true;
}

bool ints_equal(Ints x, Ints y)
{
    return x.len == y.len && (!x.len || memcmp(x.items, y.items, x.len * sizeof(int)) == 0);
}

bool ints_is_identity(Ints x, size_t width)
{
    for (size_t i = 0; i < x.len; i++)
        if (x.items[i] != (int)i)
            return false;
    return x.len == width;
}

Ints ints_invert(Arena *a, Ints kept, size_t width)
{
    Ints map = alloc_ints(a, width);
    vec_each (item, &map)
        *item = -1;
    for (size_t i = 0; i < kept.len; i++)
        if (kept.items[i] >= 0)
            map.items[kept.items[i]] = (int)i;
    return map;
}

Ints ints_map(Arena *a, Ints x, Ints map)
{
    Ints result = alloc_ints(a, x.len);
    for (size_t i = 0; i < x.len; i++)
        result.items[i] = x.items[i] >= 0 && (size_t)x.items[i] < map.len ? map.items[x.items[i]] : -1;
    return result;
}

Ints ints_filter_map(Arena *a, Ints x, Ints map)
{
    Ints kept = ints_map(a, x, map);
    kept.len = 0;
    for (size_t i = 0; i < x.len; i++)
        if (kept.items[i] >= 0)
            kept.items[kept.len++] = kept.items[i];
    return kept;
}

Ints order_get_columns(Arena *a, Order order)
{
    Ints result = alloc_ints(a, order.len);
    for (size_t i = 0; i < order.len; i++)
        result.items[i] = order.items[i].column;
    return result;
}

Ints index_get_columns(Arena *a, IndexItems items)
{
    Ints result = alloc_ints(a, items.len);
    for (size_t i = 0; i < items.len; i++)
        result.items[i] = items.items[i].column;
    return result;
}

Order order_map(Arena *a, Order order, Ints map)
{
    Order result = {arena_copy(a, order.items, order.len * sizeof(SortKey)), order.len, 0};
    vec_each (key, &result)
        key->column = map.items[key->column];
    return result;
}

Ints ints_subtract(Arena *a, Ints x, Ints y)
{
    Ints all = ints_union(a, y, x);
    return all.len > y.len ? (Ints){all.items + y.len, all.len - y.len, 0} : (Ints){};
}
