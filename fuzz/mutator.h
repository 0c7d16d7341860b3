/* Grammar-aware mutator for choice streams: it replaces, splices, repeats and deletes whole rules. */
#pragma once

#include "common/arena.h"

#include <stdint.h>

/* Maximum input length: a schema and a few statements. Longer inputs are slower and add no coverage. */
constexpr size_t MAX_CHOICES = 256;

typedef struct Bytes {
    const uint8_t *data;
    size_t len;
} Bytes;

/* Returns a mutant of `input` of at most `max_len` bytes, allocated in `a`; a crossover if `donor` is not empty. The
 * result is deterministic. */
[[nodiscard]] Bytes mutate_choices(Arena *a, Bytes input, Bytes donor, size_t max_len, uint64_t seed);
