/* Tests the reading of sqlsmith's log. */
#include "common/strutil.h"
#include "tests/bench/sqlsmith.h"
#include "tests/scratch.h"

#define RECORD(text) "2027-01-01T00:00:00Z  INFO runner: " text "\n"
#define START                                                  \
    RECORD("[EXECUTING CREATE TABLE]: CREATE TABLE t (a INT)") \
    RECORD("[RUN CREATE MVIEW id=0]: first")                   \
    RECORD("[PASSED DIFF id=0, rows_compared=1]")              \
    RECORD("[PASSED DIFF id=1, rows_compared=2]")              \
    RECORD("[RUN CREATE MVIEW id=2]: two\nlines")              \
    RECORD("[RUN - BATCH QUERY id=2]: batch") "\nthread 'main' panicked at main.rs:1:1:\n"

static void test_errors_are_merged_and_wrong_results_are_not(void **state)
{
    static const char *const LOGS[] = {START "no table t1", START "no table t2",
                                       START "Different results for batch and stream",
                                       START "Different results for batch and stream"};
    SqlsmithResult result = {};
    for (size_t i = 0; i < COUNT(LOGS); i++)
        sqlsmith_parse_log(*state, LOGS[i], true, &result);
    assert_int_equal(result.nonempty_view_count, 4);
    assert_int_equal(result.failures.len, 3);
    assert_string_equal(result.failures.items[0].cause, "no table _");
    assert_string_equal(strlist_join(*state, &result.failures.items[1].statements, "|"),
                        "CREATE TABLE t (a INT)|two\nlines|batch");
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(test_errors_are_merged_and_wrong_results_are_not)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
