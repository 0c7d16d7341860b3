/* Tests the division of a run's time among the kinds of case. */
#include "harness/triage/case_mix.h"
#include "tests/testing.h"

typedef struct SimulatedKind {
    CaseKind kind;
    double seconds;
    size_t plan_shape_count, finding_count;
} SimulatedKind;

/* Offers the two kinds in turn for an hour, one case at a time. Returns the first one's percentage of the time. */
static int simulate_run(SimulatedKind first, SimulatedKind second)
{
    CaseMix mix = {};
    double now = 0;
    for (unsigned n = 0; now < 3600; n++) {
        const SimulatedKind *k = n % 2 ? &second : &first;
        if (!case_mix_select(&mix, k->kind, now))
            continue;
        case_mix_start_case(&mix, k->kind, now);
        now += k->seconds;
        case_mix_end_case(&mix, k->kind, now);
        case_mix_add_yield(&mix, k->kind, k->plan_shape_count, k->finding_count);
    }
    assert_true(mix.kinds[first.kind].seconds + mix.kinds[second.kind].seconds == now);
    return (int)(100 * mix.kinds[first.kind].seconds / now);
}

static void test_equal_yield_gives_equal_time_to_slow_and_fast_cases(void **)
{
    assert_in_range(simulate_run((SimulatedKind){CASE_LIFECYCLE, 8, 8, 0}, (SimulatedKind){CASE_STANDALONE, 1, 1, 0}),
                    47, 53);
}

static void test_kind_without_yield_keeps_its_minimum_share(void **)
{
    SimulatedKind unproductive = {CASE_LIFECYCLE, 2, 0, 0};
    assert_in_range(simulate_run(unproductive, (SimulatedKind){CASE_BATCH_QUERIES, 2, 100, 0}), 24, 28);
    assert_in_range(simulate_run(unproductive, (SimulatedKind){CASE_WORKLOAD, 2, 0, 1}), 24, 28);
}

static void test_only_kind_is_never_skipped(void **)
{
    CaseMix mix = {};
    for (int second = 0; second < 100; second++) {
        assert_true(case_mix_select(&mix, CASE_LIFECYCLE, second));
        case_mix_start_case(&mix, CASE_LIFECYCLE, second);
    }
}

static void test_kind_that_is_no_longer_generated_does_not_block_the_run(void **)
{
    CaseMix mix = {};
    case_mix_start_case(&mix, CASE_WORKLOAD, 0);
    case_mix_end_case(&mix, CASE_WORKLOAD, 0);
    case_mix_start_case(&mix, CASE_LIFECYCLE, 0);
    while (!case_mix_select(&mix, CASE_LIFECYCLE, 100))
        continue;
    assert_int_equal(mix.kinds[CASE_LIFECYCLE].skipped_cases, 24);
}

static void test_case_with_a_view_and_more_queries_is_a_batch_case(void **)
{
    Record records[] = {{.step.role = STEP_VIEW}, {.step.role = STEP_QUERY}, {.step.role = STEP_QUERY}};
    assert_int_equal(script_get_case_kind(&(Script){.records = {records, 3, 3}}), CASE_BATCH_QUERIES);
    assert_int_equal(script_get_case_kind(&(Script){.records = {records, 1, 3}}), CASE_VIEW_QUERIES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_equal_yield_gives_equal_time_to_slow_and_fast_cases),
        cmocka_unit_test(test_kind_without_yield_keeps_its_minimum_share),
        cmocka_unit_test(test_case_with_a_view_and_more_queries_is_a_batch_case),
        cmocka_unit_test(test_only_kind_is_never_skipped),
        cmocka_unit_test(test_kind_that_is_no_longer_generated_does_not_block_the_run),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
