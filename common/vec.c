#include "common/vec.h"

void *vec_grow(Arena *a, const void *items, size_t len, size_t *cap, size_t item_size)
{
    *cap = len < 4 ? 8 : len * 2;
    void *grown = arena_alloc(a, *cap, item_size);
    return len ? memcpy(grown, items, len * item_size) : grown;
}
