/* A set of small integers, such as enum values, copied by value. A zero-initialized Bitset is empty. */
#pragma once

#include <stdint.h>

constexpr unsigned BITSET_CAPACITY = 256;

typedef struct Bitset {
    uint64_t words[BITSET_CAPACITY / 64];
} Bitset;

static inline void bitset_add(Bitset *set, unsigned member)
{
    set->words[member / 64] |= UINT64_C(1) << member % 64;
}

static inline void bitset_toggle(Bitset *set, unsigned member)
{
    set->words[member / 64] ^= UINT64_C(1) << member % 64;
}

[[nodiscard]] static inline bool bitset_contains(const Bitset *set, unsigned member)
{
    return set->words[member / 64] >> member % 64 & 1;
}
