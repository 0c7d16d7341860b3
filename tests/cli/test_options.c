#include "harness/base/options.h"
#include "tests/testing.h"

static long parse_milliseconds(const char *text)
{
    double seconds = 0;
    return option_parse_duration("time", text, &seconds) ? (long)(seconds * 1000) : -1;
}

static void test_duration_components_are_summed(void **)
{
    assert_int_equal(parse_milliseconds("90"), 90'000);
    assert_int_equal(parse_milliseconds("500ms"), 500);
    assert_int_equal(parse_milliseconds("10min"), 600'000);
    assert_int_equal(parse_milliseconds("1.5h"), 5'400'000);
    assert_int_equal(parse_milliseconds("1h30m"), 5'400'000);
}

static void test_invalid_durations_are_rejected(void **)
{
    for (const char **text = (const char *[]){"", "0", "-1s", "1h30", "m", "1e3", "1..2s", "10x", "999d", nullptr};
         *text; text++)
        assert_int_equal(parse_milliseconds(*text), -1);
}

static void test_shard_index_is_one_based(void **)
{
    Shard shard = {1, 1};
    assert_true(option_parse_shard("2/3", &shard));
    for (const char **text = (const char *[]){"0/2", "3/2", "1", "1/0", "1/2/3", "a/b", "", nullptr}; *text; text++)
        assert_false(option_parse_shard(*text, &shard));
    assert_int_equal(shard.index, 2);
    assert_int_equal(shard.count, 3);
}

static void test_absent_option_keeps_default(void **)
{
    uint64_t number = 7;
    assert_true(option_parse_number("seed", nullptr, 0, UINT64_MAX, &number));
    assert_false(option_parse_number("seed", "-1", 0, UINT64_MAX, &number));
    assert_int_equal(number, 7);
    assert_true(option_parse_number("seed", "18446744073709551615", 0, UINT64_MAX, &number));
    assert_true(number == UINT64_MAX);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_duration_components_are_summed),
        cmocka_unit_test(test_invalid_durations_are_rejected),
        cmocka_unit_test(test_shard_index_is_one_based),
        cmocka_unit_test(test_absent_option_keeps_default),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
