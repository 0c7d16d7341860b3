/* Arena-allocated hash map from strings to pointers. A zero-initialized Map is empty.
 * Keys are not copied. Storing a null value removes the key. */
#pragma once

#include "common/arena.h"

#include <stdint.h>

typedef struct MapSlot {
    const char *key; /* null in a slot never used */
    void *value;     /* null after removal */
    uint64_t hash;
} MapSlot;

typedef struct Map {
    MapSlot *slots;
    size_t used, cap; /* cap is zero or a power of two */
} Map;

[[nodiscard]] void *map_get(const Map *m, const char *key);
void map_put(Arena *a, Map *m, const char *key, void *value);
/* Returns the next occupied slot after `slot`, or the first one if `slot` is null. */
[[nodiscard]] MapSlot *map_next(const Map *m, const MapSlot *slot);

// NOLINTNEXTLINE(bugprone-macro-parentheses): `slot` is a declarator
#define map_each(slot, m) for (MapSlot *slot = map_next((m), nullptr); slot; slot = map_next((m), slot))
