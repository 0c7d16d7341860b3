/* A slow server is not reported as a hang, and a hang comes with evidence. */
#include "harness/target/machine.h"
#include "tests/harness/clusters.h"

#define CREATE_SLT "statement ok\nCREATE MATERIALIZED VIEW m AS SELECT 1 AS a\n"
#define REPLAY "replay x.slt --risingwave ./server --release 3.2.0-alpha --timeout 1s --out rwconform-out"
#define PROGRESS(results) RULE("rw_ddl_progress", "'results': [" results "]")

static void test_clock_speed_follows_share_of_cpu(void **)
{
    static const struct {
        SchedulerTimes delta;
        double speed;
    } CASES[] = {{{0, 0}, 1},        /* blocked, as in a deadlock */
                 {{1, 0}, 1},        /* a busy loop on an idle machine */
                 {{0.5, 1.5}, 0.25}, /* two busy threads share half a core */
                 {{0.01, 0.1}, 0.9}, /* mostly idle on a loaded machine */
                 {{-3, -1}, 1}};     /* a thread has exited */
    for (size_t i = 0; i < COUNT(CASES); i++)
        assert_float_equal(machine_compute_speed(CASES[i].delta, 1), CASES[i].speed, 1e-6);
}

static void test_advancing_backfill_extends_timeout(void **state)
{
    scratch_write_file("x.slt", CREATE_SLT);
    write_cluster_script(state, "server", "",
                         RULE("^CREATE MAT", "'delay': 2.5") "," PROGRESS("[['7: 10%']], [['7: 40%']], [['7: 80%']]"));
    expect_status(state, 0, REPLAY);
    assert_int_equal(count_in_file(state, "statements.log", "CREATE MAT"), 1);
}

static void test_slow_earlier_job_extends_timeout(void **state)
{
    scratch_write_file("x.slt", "# replay: deadline 60s\nstatement ok\nCREATE TABLE t (v int)\n\n" CREATE_SLT);
    write_cluster_script(state, "server", "", RULE("^CREATE (MAT|TABLE t )", "'delay': 1.5"));
    expect_status(state, 0, REPLAY);
    assert_int_equal(count_in_file(state, "statements.log", "CREATE MAT"), 1);
}

static void test_hang_has_progress_log_lines_and_await_tree(void **state)
{
    scratch_write_file("x.sql", "CREATE MATERIALIZED VIEW m AS SELECT 1 AS a;");
    write_cluster_script(state, "server", "MOCK_STALL=^CREATE.MAT", PROGRESS("[['7: 10%']]"));
    expect_status(state, 0,
                  "reduce x.sql --risingwave ./server --release 3.2.0-alpha --timeout 300ms --time 1ms --slt hang.slt");
    const char *finding = read_contents(state, "hang.slt");
    assert_contains(finding, "# kind: hang\n");
    assert_contains(finding, "#  | Jobs being created:\n#  |   7: 10%\n");
    assert_contains(finding, "#  | Last warnings and errors:\n#  |   WARN mock: stalled\n");
    assert_contains(finding, "#  | Await tree, Actor Traces:\n#  |   Actor 1 [!!! 99.000s]\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_clock_speed_follows_share_of_cpu),
        scratch_test(test_advancing_backfill_extends_timeout),
        scratch_test(test_slow_earlier_job_extends_timeout),
        scratch_test(test_hang_has_progress_log_lines_and_await_tree),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
