#include "generators/generator.h"
#include "generators/plain.h"
#include "tests/testing.h"

#include <xxhash.h>

static const PlaceholderValues VALUES = {"d", "127.0.0.1:9092"};

static const char *format_case(Arena *a, const GeneratedCase *generated)
{
    Text text = {.arena = a};
    plain_format_case(&text, &generated->script, VALUES);
    return text_str(&text);
}

static GeneratedCase generate_seeded(Arena *a, uint64_t seed, uint64_t n, Features features)
{
    return generate_case(a, choices_from_seed(seed, n), (GeneratorConfig){.features = features, .record = true});
}

/* The suite runs under GCC and clang, so one digest verifies that both generate the same bytes.
 * Update the digest after a grammar change. */
static void test_seeded_output_matches_golden_digest(void **)
{
    Arena a = {};
    uint64_t digest = 0;
    for (unsigned n = 0; n < 500; n++) {
        GeneratedCase generated = generate_seeded(&a, 1, n, FEATURES_ALL);
        const char *text = format_case(&a, &generated);
        digest = XXH3_64bits_withSeed(text, strlen(text), digest);
        arena_reset(&a);
    }
    assert_int_equal(digest, 0xa45807ea13ce5cff);
    arena_free(&a);
}

static void test_adjacent_seeds_give_distinct_cases(void **)
{
    Arena a = {};
    const char *texts[36];
    for (unsigned i = 0; i < COUNT(texts); i++) {
        GeneratedCase generated = generate_seeded(&a, i / 6, i % 6, FEATURES_ALL);
        texts[i] = format_case(&a, &generated);
        for (unsigned j = 0; j < i; j++)
            assert_string_not_equal(texts[i], texts[j]);
    }
    arena_free(&a);
}

static void test_recorded_choices_reproduce_case(void **)
{
    Arena a = {};
    for (unsigned n = 0; n < 200; n++) {
        GeneratedCase generated = generate_seeded(&a, 2, n, FEATURES_ALL);
        GeneratedCase replayed = generate_case(&a, choices_from_bytes(generated.choices.items, generated.choices.len),
                                               (GeneratorConfig){.features = FEATURES_ALL});
        assert_string_equal(format_case(&a, &generated), format_case(&a, &replayed));
        arena_reset(&a);
    }
    arena_free(&a);
}

static void test_uniform_choices_replay_as_weighted_choices(void **)
{
    Arena a = {};
    unsigned lifecycle_count = 0;
    for (unsigned seed = 0; seed < 2000; seed++) {
        GeneratorConfig config = {.features = FEATURES_ALL, .record = true};
        GeneratedCase generated = generate_case(&a, choices_from_prefix((const uint8_t[]){0, 0}, 2, seed, 40), config);
        GeneratedCase replayed =
            generate_case(&a, choices_from_bytes(generated.choices.items, generated.choices.len), config);
        assert_string_equal(format_case(&a, &generated), format_case(&a, &replayed));
        lifecycle_count += generated.is_lifecycle;
        arena_reset(&a);
    }
    /* With weighted choices, 3 in 7 cases would be lifecycle tests. */
    assert_in_range(lifecycle_count, 330, 470);
    arena_free(&a);
}

static void test_spans_are_nested(void **)
{
    Arena a = {};
    for (unsigned n = 0; n < 50; n++) {
        GeneratedCase generated = generate_seeded(&a, 3, n, FEATURES_ALL);
        Vec(uint32_t) ends = {};
        vec_push(&a, &ends, generated.choices.len + 1);
        vec_each (span, &generated.spans) {
            while (vec_last(&ends) <= span->start)
                ends.len--;
            assert_in_range(span->end, span->start, vec_last(&ends));
            vec_push(&a, &ends, span->end);
        }
        arena_reset(&a);
    }
    arena_free(&a);
}

static void test_empty_input_gives_simplest_case(void **)
{
    Arena a = {};
    GeneratedCase generated =
        generate_case(&a, choices_from_bytes(nullptr, 0), (GeneratorConfig){.features = FEATURES_ALL});
    assert_int_equal(generated.script.steps.len, 2);
    assert_string_equal(generated.script.steps.items[0].sql, "CREATE TABLE t1 (id INT, a INT)");
    assert_string_equal(generated.script.steps.items[1].sql,
                        "CREATE MATERIALIZED VIEW m2 WITH (backfill_order = AUTO) AS SELECT t1.id FROM t1");
    assert_int_equal(generated.script.steps.items[1].role, STEP_STANDALONE);
    arena_free(&a);
}

/* A repeated byte selects the same rule at every expansion, which would expose unbounded recursion in the grammar. */
static void test_case_size_is_bounded(void **)
{
    Arena a = {};
    static uint8_t bytes[1 << 15];
    for (unsigned byte = 0; byte < 256; byte++) {
        memset(bytes, (int)byte, sizeof bytes);
        GeneratedCase generated =
            generate_case(&a, choices_from_bytes(bytes, sizeof bytes), (GeneratorConfig){.features = FEATURES_ALL});
        assert_in_range(generated.script.steps.len, 1, 2000);
        vec_each (step, &generated.script.steps)
            assert_in_range(strlen(step->sql), 1, 64000);
        arena_reset(&a);
    }
    arena_free(&a);
}

/* In this case a derived table is tried after rolled-back rules have spent the budget. */
static void test_budget_does_not_underflow_after_rollback(void **)
{
    Arena a = {};
    GeneratedCase generated = generate_seeded(&a, 15, 1621, FEATURES_ALL);
    assert_in_range(strlen(format_case(&a, &generated)), 1, 100'000);
    arena_free(&a);
}

static void test_only_placeholders_are_substituted(void **)
{
    Arena a = {};
    Text text = {.arena = &a};
    plain_format_statement(&text, "$$5$$ " CASE_DATABASE "_other '" CASE_KAFKA "' $", VALUES);
    assert_string_equal(text_str(&text), "$$5$$ d_other '127.0.0.1:9092' $");
    arena_free(&a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_seeded_output_matches_golden_digest),
        cmocka_unit_test(test_adjacent_seeds_give_distinct_cases),
        cmocka_unit_test(test_recorded_choices_reproduce_case),
        cmocka_unit_test(test_uniform_choices_replay_as_weighted_choices),
        cmocka_unit_test(test_spans_are_nested),
        cmocka_unit_test(test_empty_input_gives_simplest_case),
        cmocka_unit_test(test_case_size_is_bounded),
        cmocka_unit_test(test_budget_does_not_underflow_after_rollback),
        cmocka_unit_test(test_only_placeholders_are_substituted),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
