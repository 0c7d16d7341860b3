/* The checked-in seeds pass their fuzz targets. They include each input that once failed, named for its bug. */
#include "fuzz/driver/driver.h"
#include "tests/scratch.h"

static FuzzCounters counters;

static void replay_seeds(Scratch *scratch, const char *kind, FuzzTarget *target)
{
    Arena *a = &scratch->arena;
    g_auto(Arena) per_input = {};
    Strings files = fuzz_list_files(a, arena_printf(a, "%s/corpus/seeds/%s", scratch->original_directory, kind));
    assert_in_range(files.len, 5, 1000);
    vec_each (file, &files) {
        size_t len;
        const char *bytes = file_read(&per_input, *file, 1 << 20, &len, nullptr);
        assert_non_null(bytes);
        FuzzIteration t = {.arena = &per_input, .counters = &counters, .temp_dir = scratch->directory};
        target(&t, (Bytes){(const uint8_t *)bytes, len});
        if (t.violation)
            fail_msg("%s: %s", *file, t.violation);
        arena_reset(&per_input);
    }
}

static void test_choice_seeds_pass(void **state)
{
    replay_seeds(*state, "choices", fuzz_cases);
}

static void test_sql_seeds_pass(void **state)
{
    replay_seeds(*state, "sql", fuzz_sql);
}

static void test_format_seeds_pass(void **state)
{
    replay_seeds(*state, "formats", fuzz_formats);
}

static void test_grammar_rule_count_fits_counters(void **)
{
    assert_in_range(grammar_count_rules(), 1, MAX_GRAMMAR_RULES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_choice_seeds_pass),
        scratch_test(test_sql_seeds_pass),
        scratch_test(test_format_seeds_pass),
        cmocka_unit_test(test_grammar_rule_count_fits_counters),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
