/* Injects faults into the responses to a workload, and checks that the history checkers find them and nothing else. */
#include "tests/harness/workload_cases.h"

static void replay_workload(void **state, int status, const char *slt, const char *rules)
{
    expect_replay_status(state, status, (ScriptedReplay){.slt = slt, .rules = rules, .uses_reference = true});
}

static void expect_finding(void **state, const char *checker, const char *field, const char *slt, const char *rules)
{
    replay_workload(state, 1, slt, rules);
    assert_int_equal(get_checker_count(checker, "failed"), 1);
    assert_int_equal(get_summary_count("findings"), 1);
    assert_string_equal(get_finding_field(state, "field"), field);
}

static void test_lost_row_is_found(void **state)
{
    expect_finding(state, "final-rows", "rows", STREAMING_WORKLOAD, SERVER_WITH_VIEW(IDS_TO_3));
    assert_string_equal(get_finding_field(state, "expected"), "row count 4, of which 1 missing:\n4");
}

static void test_doubled_row_is_found(void **state)
{
    expect_finding(state, "final-rows", "rows", STREAMING_WORKLOAD,
                   SERVER_WITH_VIEW("[['1'], ['2'], ['3'], ['3'], ['4']]"));
    assert_string_equal(get_finding_field(state, "actual"), "row count 5, of which 1 unexpected:\n3");
}

#define RECOVERY ON_CONNECTION(3, "RECOVER")
#define RECOVERED_SERVER(table, view)                        \
    RULE("rw_recovery_status", "'results': [[['RUNNING']]]") \
    "," CURRENT_JOBS "," TABLE_READS(table) "," VIEW_READS(view)

static void test_unflushed_write_may_be_lost_or_kept(void **state)
{
    replay_workload(state, 0, WORKLOAD_START("") RECOVERY, RECOVERED_SERVER(TABLE_TO_2, IDS_TO_2));
    assert_int_equal(get_checker_count("final-rows", "passed"), 2);
    assert_int_equal(get_summary_count("writes_acknowledged"), 1);
    assert_int_equal(get_summary_count("writes_in_doubt"), 1);
    replay_workload(state, 0, WORKLOAD_START("") RECOVERY, RECOVERED_SERVER(TABLE_TO_4, IDS_TO_4));
    assert_int_equal(get_checker_count("final-rows", "passed"), 2);
}

static void test_view_must_agree_with_table_on_write_in_doubt(void **state)
{
    expect_finding(state, "final-rows", "rows", WORKLOAD_START("") RECOVERY, RECOVERED_SERVER(TABLE_TO_2, IDS_TO_4));
}

static void test_lost_flushed_write_is_found(void **state)
{
    expect_finding(state, "final-rows", "rows", STREAMING_WORKLOAD RECOVERY, RECOVERED_SERVER(TABLE_TO_2, IDS_TO_2));
    assert_string_equal(get_finding_field(state, "expected"), "row count 4, of which 2 missing:\n3 0\n4 0");
}

static void test_refused_write_has_no_effect(void **state)
{
    replay_workload(state, 0, STREAMING_WORKLOAD "statement error\n" INSERT_IDS(5, 6) "\n",
                    RULE("series.5", "'error': 'refused'") "," SERVER_WITH_VIEW(IDS_TO_4));
    assert_int_equal(get_checker_count("final-rows", "passed"), 2);
    assert_int_equal(get_summary_count("writes_refused"), 1);
}

static void test_racing_writes_are_not_judged(void **state)
{
    replay_workload(state, 0, WORKLOAD_START("") ON_CONNECTION(3, "DELETE FROM t WHERE id BETWEEN 4 AND 9"),
                    SERVER_WITH_VIEW(IDS_TO_4));
    assert_int_equal(get_checker_count("final-rows", "passed"), 0);
    assert_int_equal(get_checker_count("final-rows", "skipped"), 2);
}

static void test_refresh_view_may_lag(void **state)
{
    replay_workload(state, 0, REFRESH_WORKLOAD READ_M READ_M, SERVER_WITH_VIEW(IDS_TO_2 "," IDS_TO_4));
    assert_int_equal(get_summary_count("reads_checked"), 2);
}

static void test_streaming_view_may_not_lag(void **state)
{
    expect_finding(state, "committed-reads", "stale-read", STREAMING_WORKLOAD READ_M,
                   SERVER_WITH_VIEW(IDS_TO_2 "," IDS_TO_4));
}

static void test_torn_refresh_is_found(void **state)
{
    expect_finding(state, "committed-reads", "torn-read", REFRESH_WORKLOAD READ_M,
                   SERVER_WITH_VIEW(IDS_TO_3 "," IDS_TO_4));
}

static void test_refresh_that_goes_back_is_found(void **state)
{
    expect_finding(state, "committed-reads", "read-goes-back", REFRESH_WORKLOAD READ_M READ_M,
                   SERVER_WITH_VIEW(IDS_TO_4 "," IDS_TO_2 "," IDS_TO_4));
}

/* The read has the second writer's rows without those that the first had flushed before. */
static void test_state_must_respect_flush_order_across_writers(void **state)
{
    expect_finding(state, "committed-reads", "torn-read",
                   REFRESH_WORKLOAD ON_CONNECTION(4, INSERT_IDS(5, 5)) READ_M ON_CONNECTION(4, "FLUSH"),
                   CURRENT_JOBS
                   "," TABLE_READS("[['1', '0'], ['2', '0'], ['3', '0'], ['4', '0'], ['5', '0']]") "," VIEW_READS(
                       "[['1'], ['2'], ['5']], [['1'], ['2'], ['3'], ['4'], ['5']]"));
}

static void test_early_refresh_is_found(void **state)
{
    expect_finding(state, "refresh-schedule", "early-refresh", SAMPLED_REFRESH_WORKLOAD,
                   SERVER_WITH_REFRESH(EPOCH_10, EPOCH_11));
    replay_workload(state, 0, SAMPLED_REFRESH_WORKLOAD, SERVER_WITH_REFRESH(EPOCH_10, EPOCH_12));
    assert_int_equal(get_summary_count("refreshes_checked"), 1);
}

static void test_missing_refresh_is_found(void **state)
{
    expect_replay_status(
        state, 1,
        (ScriptedReplay){.slt = REFRESH_WORKLOAD,
                         .rules = JOB_SAMPLES(JOB_SAMPLE(EPOCH_10, EPOCH_13)) "," TABLE_READS(TABLE_TO_4),
                         .uses_reference = true,
                         .command = "replay case.slt --timeout 1s"});
    assert_string_equal(get_finding_field(state, "kind"), "hang");
    assert_string_equal(get_finding_field(state, "field"), "refresh");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_lost_row_is_found),
        scratch_test(test_doubled_row_is_found),
        scratch_test(test_unflushed_write_may_be_lost_or_kept),
        scratch_test(test_view_must_agree_with_table_on_write_in_doubt),
        scratch_test(test_lost_flushed_write_is_found),
        scratch_test(test_refused_write_has_no_effect),
        scratch_test(test_racing_writes_are_not_judged),
        scratch_test(test_refresh_view_may_lag),
        scratch_test(test_streaming_view_may_not_lag),
        scratch_test(test_torn_refresh_is_found),
        scratch_test(test_refresh_that_goes_back_is_found),
        scratch_test(test_state_must_respect_flush_order_across_writers),
        scratch_test(test_early_refresh_is_found),
        scratch_test(test_missing_refresh_is_found),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
