/* Custom mutator for libFuzzer, which looks up these two functions in the target binary. */
#include "fuzz/mutator.h"

#include <string.h>

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t len, size_t max_len, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t len, const uint8_t *donor, size_t donor_len, uint8_t *out,
                                 size_t max_len, unsigned seed);

static Arena arena;

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t len, const uint8_t *donor, size_t donor_len, uint8_t *out,
                                 size_t max_len, unsigned seed)
{
    arena_reset(&arena);
    Bytes mutant = mutate_choices(&arena, (Bytes){data, len}, (Bytes){donor, donor_len}, max_len, seed);
    memcpy(out, mutant.data, mutant.len);
    return mutant.len;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t len, size_t max_len, unsigned seed)
{
    return LLVMFuzzerCustomCrossOver(data, len, nullptr, 0, data, max_len, seed);
}
