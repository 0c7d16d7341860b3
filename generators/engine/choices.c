/* The choice stream. The mapping from bytes to values is monotonic, so zero selects the simplest alternative. */
#include "generators/engine/state.h"

constexpr uint64_t GOLDEN_GAMMA = 0x9e3779b97f4a7c15;

/* Picking every rule uniformly would make nearly every statement invalid. */
constexpr unsigned UNIFORM_PICK_PERIOD = 6;

/* SplitMix64's finalizer. Maps 0 to 0. */
uint64_t gen_mix_bits(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

Choices choices_from_seed(uint64_t seed, uint64_t case_number)
{
    return (Choices){.state = gen_mix_bits(gen_mix_bits(seed + GOLDEN_GAMMA) + case_number) | 1,
                     .random_count = SIZE_MAX};
}

Choices choices_from_bytes(const uint8_t *bytes, size_t len)
{
    return (Choices){.bytes = bytes, .len = len};
}

Choices choices_from_prefix(const uint8_t *bytes, size_t len, uint64_t seed, size_t count)
{
    return (Choices){.bytes = bytes, .len = len, .state = seed, .random_count = count, .uniform = true};
}

static bool is_next_choice_random(const Gen *g)
{
    return g->choice_index >= g->choices.len && g->choice_index - g->choices.len < g->choices.random_count;
}

static uint64_t get_random_bits(const Gen *g)
{
    return gen_mix_bits(g->choices.state + g->choice_index * GOLDEN_GAMMA);
}

static unsigned record_choice(Gen *g, uint8_t byte)
{
    g->choice_index++;
    if (g->config.record)
        vec_push(g->arena, &g->result.choices, byte);
    return byte;
}

static unsigned read_byte(Gen *g)
{
    const Choices *c = &g->choices;
    return record_choice(g, is_next_choice_random(g)   ? get_random_bits(g) >> 56
                            : g->choice_index < c->len ? c->bytes[g->choice_index]
                                                       : 0);
}

unsigned gen_pick_index(Gen *g, unsigned n)
{
    if (n <= 1)
        return 0;
    unsigned high = read_byte(g);
    return n <= 256 ? high * n >> 8 : (high << 8 | read_byte(g)) * n >> 16;
}

/* Records the bytes that gen_pick_index(g, n) would decode as `value`. */
static void record_value(Gen *g, unsigned value, unsigned n)
{
    unsigned code = ((value << (n <= 256 ? 8 : 16)) + n - 1) / n;
    if (n > 256)
        record_choice(g, code >> 8);
    record_choice(g, code & UINT8_MAX);
}

unsigned gen_pick_rule(Gen *g, const Rule *rules, uint64_t candidates, unsigned total_weight)
{
    unsigned index = __builtin_ctzll(candidates), sum = 0;
    if (!(candidates & (candidates - 1)))
        return index;
    bool uniform = g->choices.uniform && is_next_choice_random(g)
                   && (g->choice_index <= g->choices.len + 1 || get_random_bits(g) % UNIFORM_PICK_PERIOD == 0);
    unsigned draw =
        uniform ? (get_random_bits(g) >> 32) % __builtin_popcountll(candidates) : gen_pick_index(g, total_weight);
    for (unsigned step; draw >= (step = uniform ? 1 : rules[index].weight); index = __builtin_ctzll(candidates)) {
        draw -= step;
        sum += rules[index].weight;
        candidates &= candidates - 1;
    }
    if (uniform)
        record_value(g, sum, total_weight);
    return index;
}

bool gen_flip_coin(Gen *g, unsigned percent)
{
    unsigned byte = read_byte(g);
    return byte && byte * 100 >= (100 - percent) * 256;
}

unsigned gen_pick_bit(Gen *g, uint64_t bits)
{
    for (unsigned skip = gen_pick_index(g, __builtin_popcountll(bits)); skip; skip--)
        bits &= bits - 1;
    return __builtin_ctzll(bits);
}

bool gen_with_substream(Gen *g, Emitter *emitter)
{
    unsigned seed = gen_pick_index(g, 1U << 16);
    Choices outer = g->choices;
    size_t choice_index = g->choice_index;
    bool record = g->config.record;

    g->choices = seed ? choices_from_seed(seed, 0) : (Choices){};
    g->choice_index = 0;
    g->config.record = false;
    bool applied = emitter(g);
    g->choices = outer;
    g->choice_index = choice_index;
    g->config.record = record;
    return applied;
}
