#include "fuzz/mutator.h"
#include "generators/generator.h"
#include "harness/base/cli.h"
#include "tests/testing.h"

static const GeneratorConfig CONFIG = {.features = FEATURES_ALL, .record = true};

static GeneratedCase generate_from_bytes(Arena *a, Bytes input)
{
    return generate_case(a, choices_from_bytes(input.data, input.len), CONFIG);
}

/* Returns the first 1000 choices of a seeded case of standalone statements. */
static Bytes make_standalone_input(Arena *a, uint64_t seed)
{
    for (uint64_t n = 0;; n++) {
        GeneratedCase generated = generate_case(a, choices_from_seed(seed, n), CONFIG);
        if (!generated.is_lifecycle && !generated.is_query_test && generated.choices.len > 1000)
            return (Bytes){generated.choices.items, 1000};
    }
}

/* Returns the text from AS on, since a job's name changes whenever an earlier statement is added or removed. */
static const char *get_query_text(const Step *step)
{
    const char *query = step->role == STEP_STANDALONE ? strstr(step->sql, " AS SELECT") : nullptr;
    return query ? query : "";
}

static size_t count_kept_queries(const GeneratedCase *old, const GeneratedCase *new)
{
    size_t kept = 0;
    vec_each (step, &old->script.steps) {
        bool found = false;
        vec_each (other, &new->script.steps)
            found |= *get_query_text(step) && strcmp(get_query_text(step), get_query_text(other)) == 0;
        kept += found;
    }
    return kept;
}

static void test_same_seed_gives_same_mutant(void **)
{
    g_auto(Arena) a = {};
    Bytes input = make_standalone_input(&a, 1), donor = make_standalone_input(&a, 2);
    for (uint64_t seed = 0; seed < 40; seed++) {
        Bytes other = seed % 2 ? donor : (Bytes){};
        Bytes first = mutate_choices(&a, input, other, 2000, seed),
              second = mutate_choices(&a, input, other, 2000, seed);
        assert_int_equal(first.len, second.len);
        assert_memory_equal(first.data, second.data, first.len);
    }
}

static void test_mutant_length_is_within_bounds(void **)
{
    g_auto(Arena) a = {};
    uint8_t bytes[64];
    Bytes input = {};
    for (uint64_t seed = 0; seed < 3000; seed++) {
        size_t max_len = 1 + seed % sizeof bytes;
        Bytes mutant = mutate_choices(&a, input, seed % 5 ? (Bytes){} : input, max_len, seed);
        assert_in_range(mutant.len, 1, max_len);
        input = (Bytes){memcpy(bytes, mutant.data, mutant.len), mutant.len};
        arena_reset(&a);
    }
}

/* Inserting or deleting one byte shifts every later choice; the mutator exists to avoid that. */
static void test_mutation_keeps_more_queries_than_byte_deletion(void **)
{
    g_auto(Arena) a = {}, persistent = {};
    size_t query_count = 0, kept_by_mutator = 0, kept_by_deletion = 0, changed = 0;
    /* The counts vary widely between inputs, so they are summed over several. */
    Bytes inputs[8];
    for (size_t i = 0; i < COUNT(inputs); i++)
        inputs[i] = make_standalone_input(&persistent, 3 + i);
    for (uint64_t seed = 0; seed < 200; seed++) {
        Bytes input = inputs[seed % COUNT(inputs)];
        GeneratedCase old = generate_from_bytes(&a, input);
        query_count += count_kept_queries(&old, &old);
        Bytes mutant = mutate_choices(&a, input, (Bytes){}, 2000, seed);
        GeneratedCase new = generate_from_bytes(&a, mutant);
        kept_by_mutator += count_kept_queries(&old, &new);
        changed += mutant.len != input.len || memcmp(mutant.data, input.data, input.len) != 0;

        uint8_t *shortened = arena_copy(&a, input.data, input.len);
        memmove(shortened + seed * 4, shortened + seed * 4 + 1, input.len - seed * 4 - 1);
        new = generate_from_bytes(&a, (Bytes){shortened, input.len - 1});
        kept_by_deletion += count_kept_queries(&old, &new);
        arena_reset(&a);
    }
    assert_in_range(changed, 180, 200);
    assert_in_range(kept_by_mutator, query_count * 6 / 10, query_count);
    assert_in_range(kept_by_deletion, 0, kept_by_mutator * 3 / 4);
}

static void test_crossover_copies_donor_choices(void **)
{
    g_auto(Arena) a = {};
    Bytes donor = make_standalone_input(&a, 4);
    size_t crossed = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        Bytes mutant = mutate_choices(&a, (Bytes){}, donor, 2000, seed);
        size_t zeros = 0;
        while (zeros < mutant.len && !mutant.data[zeros])
            zeros++;
        assert_non_null(memmem(donor.data, donor.len, mutant.data + zeros, mutant.len - zeros));
        crossed += mutant.len - zeros > 4;
    }
    assert_in_range(crossed, 20, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_same_seed_gives_same_mutant),
        cmocka_unit_test(test_mutant_length_is_within_bounds),
        cmocka_unit_test(test_mutation_keeps_more_queries_than_byte_deletion),
        cmocka_unit_test(test_crossover_copies_donor_choices),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
