/* Tests the detection of job plans that a server has not run yet. */
#include "common/strutil.h"
#include "harness/base/cli.h"
#include "harness/triage/novelty.h"
#include "tests/testing.h"

#include <glib.h>

enum { AGG = 1 << STREAM_HASH_AGG, JOIN = 1 << STREAM_HASH_JOIN, UNION = 1 << STREAM_UNION };

#define VIEW(operator_mask, flag_mask, refreshes) \
    &(Prediction){.flags = (flag_mask),           \
                  .statement = {.object = OBJECT_MVIEW, .operators = {{operator_mask}}, .has_refresh = (refreshes)}}

static void test_job_is_new_until_recorded(void **)
{
    g_autofree PlanCoverage *n = g_new0(PlanCoverage, 1);
    assert_int_equal(novelty_classify(n, VIEW(AGG | JOIN, 2, false)), NOVELTY_FEATURE);
    assert_int_equal(novelty_classify(n, VIEW(AGG | JOIN, 2, false)), NOVELTY_FEATURE);
    novelty_record(n, VIEW(AGG | JOIN, 2, false));
    assert_int_equal(novelty_classify(n, VIEW(AGG | JOIN, 2, false)), NOVELTY_NONE);
    assert_int_equal(novelty_classify(n, VIEW(AGG | JOIN, 3, false)), NOVELTY_FEATURE);
    assert_int_equal(novelty_classify(n, VIEW(AGG | JOIN, 2, true)), NOVELTY_FEATURE);
}

static void test_new_combination_of_known_pairs_is_new_plan(void **)
{
    g_autofree PlanCoverage *n = g_new0(PlanCoverage, 1);
    novelty_record(n, VIEW(AGG | JOIN, 2, false));
    novelty_record(n, VIEW(JOIN | UNION, 2, false));
    assert_int_equal(novelty_classify(n, VIEW(AGG | JOIN | UNION, 2, false)), NOVELTY_FEATURE);
    novelty_record(n, VIEW(AGG | UNION, 2, false));
    assert_int_equal(novelty_classify(n, VIEW(AGG | JOIN | UNION, 2, false)), NOVELTY_PLAN);
}

static size_t record_plan(PlanCoverage *n, const char *text)
{
    g_auto(Arena) a = {};
    Response plan = {.kind = RESPONSE_OK, .column_count = 1, .cells = str_split(&a, text, '\n')};
    return novelty_record_server_plan(n, &plan, &(NewPlanShapes){});
}

#define JOIN_PLAN(type, table)                                   \
    "BatchExchange { order: [], dist: Single }\n"                \
    "└─BatchHashJoin { type: " type ", predicate: a.n = b.n }\n" \
    "  ├─BatchProject { exprs: [1] }\n"                          \
    "  │ └─BatchFilter { predicate: (a.n > 1:Int32) }\n"         \
    "  │   └─BatchScan { table: " table " }\n"                   \
    "  └─BatchScan { table: b }"

static void test_server_plan_shapes_are_operator_paths_without_names(void **)
{
    g_autofree PlanCoverage *n = g_new0(PlanCoverage, 1);
    /* Three operators, the edges join-filter, filter-scan and join-scan, and the path join-filter-scan. */
    assert_int_equal(record_plan(n, JOIN_PLAN("Inner", "a")), 7);
    assert_int_equal(record_plan(n, JOIN_PLAN("Inner", "c")), 0);
    assert_int_equal(record_plan(n, JOIN_PLAN("FullOuter", "a")), 4);
    assert_int_equal(record_plan(n, "StreamTopN { limit: 1 }"), 1);
    assert_int_equal(record_plan(n, "StreamTopN [append_only] { limit: 1 }"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_job_is_new_until_recorded),
        cmocka_unit_test(test_new_combination_of_known_pairs_is_new_plan),
        cmocka_unit_test(test_server_plan_shapes_are_operator_paths_without_names),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
