/* Custom mutator for AFL++, loaded into afl-fuzz as a shared library. */
#include "fuzz/mutator.h"

#include <stdlib.h>

typedef struct Mutator {
    Arena arena;
    uint64_t seed;
} Mutator;

void *afl_custom_init(void *afl, unsigned seed);
size_t afl_custom_fuzz(void *state, uint8_t *data, size_t len, const uint8_t **out, uint8_t *donor, size_t donor_len,
                       size_t max_len);
void afl_custom_deinit(void *state);

void *afl_custom_init(void *, unsigned seed)
{
    Mutator *m = calloc(1, sizeof *m);
    if (m)
        m->seed = (uint64_t)seed << 32;
    return m;
}

/* AFL++ passes `donor` on every call; one mutation in four uses it for crossover. */
size_t afl_custom_fuzz(void *state, uint8_t *data, size_t len, const uint8_t **out, uint8_t *donor, size_t donor_len,
                       size_t max_len)
{
    Mutator *m = state;
    arena_reset(&m->arena);
    m->seed++;
    Bytes other = donor && m->seed % 4 == 0 ? (Bytes){donor, donor_len} : (Bytes){};
    Bytes mutant =
        mutate_choices(&m->arena, (Bytes){data, len}, other, max_len < MAX_CHOICES ? max_len : MAX_CHOICES, m->seed);
    *out = mutant.data;
    return mutant.len;
}

void afl_custom_deinit(void *state)
{
    Mutator *m = state;
    arena_free(&m->arena);
    free(m);
}
