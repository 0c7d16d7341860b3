#include "common/map.h"

#include <string.h>
#include <xxhash.h>

static MapSlot *find_slot(const Map *m, const char *key, uint64_t hash)
{
    for (size_t i = hash;; i++) {
        MapSlot *slot = &m->slots[i & (m->cap - 1)];
        if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0))
            return slot;
    }
}

void *map_get(const Map *m, const char *key)
{
    return m->cap ? find_slot(m, key, XXH3_64bits(key, strlen(key)))->value : nullptr;
}

static void grow_table(Arena *a, Map *m)
{
    Map grown = {.cap = m->cap ? m->cap * 2 : 16};
    grown.slots = arena_array(a, MapSlot, grown.cap);
    map_each (slot, m) {
        *find_slot(&grown, slot->key, slot->hash) = *slot;
        grown.used++;
    }
    *m = grown;
}

void map_put(Arena *a, Map *m, const char *key, void *value)
{
    if (m->used * 2 >= m->cap)
        grow_table(a, m);
    uint64_t hash = XXH3_64bits(key, strlen(key));
    MapSlot *slot = find_slot(m, key, hash);
    m->used += !slot->key;
    *slot = (MapSlot){key, value, hash};
}

MapSlot *map_next(const Map *m, const MapSlot *slot)
{
    for (size_t i = slot ? (size_t)(slot - m->slots) + 1 : 0; i < m->cap; i++)
        if (m->slots[i].value)
            return &m->slots[i];
    return nullptr;
}
