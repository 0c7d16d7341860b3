/* Tests the verdicts of `replay`, and the files that `replay --update` and `reduce` write, against the mock server. */
#include "tests/harness/processes.h"

#define REPLAY "replay --risingwave ./server "
#define SLOW_CASE "statement ok\nCREATE TABLE t (v int)\n\nsleep 1s\n\nstatement ok\nCREATE TABLE u (v int)\n"

static void test_crash_is_blamed_only_on_its_case(void **state)
{
    write_server_script(state, "MOCK_CRASH=culprit");
    scratch_write_file("cases/innocent.slt", SLOW_CASE);
    scratch_write_file("cases/crash.slt", "sleep 200ms\n\nstatement ok\nCREATE TABLE culprit (v int)\n");
    const char *out = expect_status(state, 1, REPLAY "cases").out;
    assert_contains(out, "FAILED     cases/crash.slt");
    assert_contains(out, "ok         cases/innocent.slt\n");
    assert_contains(out, "1 ok, 1 FAILED, on ");
}

/* The count includes `dev`, the lease database and one database for each case in flight. */
static void test_failure_beside_other_cases_is_unconfirmed(void **state)
{
    write_server_script(state, "");
    scratch_write_file("cases/other.slt", SLOW_CASE);
    scratch_write_file("cases/sensitive.slt", "sleep 300ms\n\nquery I\nSELECT count(*) FROM rw_databases\n----\n3\n");
    const char *out = expect_status(state, 0, REPLAY "--out out cases").out;
    assert_contains(out, "ok         cases/sensitive.slt\n");
    assert_contains(out, "unconfirmed cases/sensitive.slt: it failed only while other cases ran");
    assert_contains(out, "in flight: cases/other.slt\n");
    json_auto_t *summary = json_load_file("out/summary.json", 0, nullptr);
    const char *actual = nullptr, *peer = nullptr, *path = nullptr;
    assert_int_equal(json_unpack(summary, "{s[!] s[{ss ss s[s!]}!]}", "findings", "unconfirmed", "actual", &actual,
                                 "path", &path, "in_flight", &peer),
                     0);
    assert_string_equal(actual, "4");
    assert_string_equal(peer, "cases/other.slt");
    assert_contains(read_contents(state, arena_printf(*state, "out/%s", path)), "# in-flight: cases/other.slt\n");
}

static void test_timeout_under_rate_limit_is_retried_alone(void **state)
{
    /* Only the first server process stalls, and it crashes on the other case. */
    scratch_write_file("first", "");
    write_server_script(
        state, arena_printf(*state, "rm '%s/first' 2>/dev/null && export MOCK_STALL=throttled MOCK_CRASH=restart;",
                            ((Scratch *)*state)->directory));
    scratch_write_file("cases/restart.slt", "sleep 2s\n\nstatement ok\nCREATE TABLE restart (v int)\n");
    scratch_write_file("cases/slow.slt", "statement ok\nSET backfill_rate_limit = 1\n\nstatement ok\nCREATE "
                                         "MATERIALIZED VIEW throttled AS SELECT 1 AS a\n");
    assert_contains(expect_status(state, 0, REPLAY "--timeout 1s cases").out, "ok         cases/slow.slt\n");
}

static void test_failure_before_sigterm_is_pending(void **state)
{
    write_server_script(state, arena_printf(*state, "MOCK_LOG='%s/statements.log'", ((Scratch *)*state)->directory));
    scratch_write_file("cases/a.slt", "statement ok\nDROP TABLE missing\n");
    scratch_write_file("cases/b.slt", "sleep 1s\n\nstatement ok\nCREATE TABLE t (v int)\n");
    scratch_write_file("cases/c.slt", "sleep 100s\n\nstatement ok\nCREATE TABLE t (v int)\n");
    const char *out =
        expect_status(state, 3,
                      REPLAY "--out out cases >log & until grep -qs 'CREATE TABLE t (v int)' statements.log; do sleep "
                             "0.1; done; kill $!; wait $!; status=$?; cat log; exit $status")
            .out;
    assert_contains(out, "not run    cases/a.slt: interrupted");
    assert_contains(out, "pending    cases/a.slt: the replay stopped before the case ran alone");
    assert_contains(expect_status(state, 3, "report out").out, "  pending: ");
}

static void test_case_with_withheld_statement_is_partial(void **state)
{
    write_server_script(state, "");
    scratch_write_file("x.sql", "CREATE TABLE t (v int); DROP DATABASE dev;");
    const char *out = expect_status(state, 0, REPLAY "x.sql").out;
    assert_contains(out, "partial    x.sql\n  not checked: 1 statement was not sent");
}

static void test_update_replaces_only_its_own_output(void **state)
{
    static const char UNRELATED[] = "statement ok\nCREATE TABLE unrelated (v int)\n";
    write_server_script(state, "");
    scratch_write_file("x.sql", "CREATE TABLE t (v int);");
    scratch_write_file("x.slt", UNRELATED);
    expect_failure(state, 2, REPLAY "--update x.sql", "x.slt exists and was not written from x.sql");
    assert_string_equal(read_contents(state, "x.slt"), UNRELATED);

    assert_int_equal(remove("x.slt"), 0);
    expect_status(state, 0, REPLAY "--update x.sql");
    scratch_write_file("x.sql", "CREATE TABLE edited (v int);");
    expect_status(state, 0, REPLAY "--update x.sql");
    assert_contains(read_contents(state, "x.slt"), "CREATE TABLE edited");
}

static void test_reduce_replaces_only_its_own_output(void **state)
{
    write_server_script(state, "");
    scratch_write_file("a/x.sql", "CREATE TABLE t (v int); DROP TABLE missing;");
    scratch_write_file("b/x.sql", "DROP VIEW missing;");
    for (int i = 0; i < 2; i++)
        expect_status(state, 0, "reduce --risingwave ./server a/x.sql --slt out.slt");
    const char *reduced = read_contents(state, "out.slt");
    expect_failure(state, 2, "reduce --risingwave ./server b/x.sql --slt out.slt", "was not written from b/x.sql");
    assert_string_equal(read_contents(state, "out.slt"), reduced);
}

static void test_mismatch_after_sanitized_statement_is_skipped(void **state)
{
#define SECRET_RECORD "statement ok\nCREATE SECRET s WITH (backend = 'meta') AS 'x'\n\n"
#define FAILING_RECORD "statement ok\nDROP TABLE missing\n\n"
    write_server_script(state, "");
    scratch_write_file("cases/after.slt", SECRET_RECORD FAILING_RECORD);
    scratch_write_file("cases/before.slt", FAILING_RECORD SECRET_RECORD);
    const char *out = expect_status(state, 1, REPLAY "cases").out;
    assert_contains(out, "skipped    cases/after.slt: the failure at line 4 is inconclusive, because line 1 was");
    assert_contains(out, "FAILED     cases/before.slt");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_crash_is_blamed_only_on_its_case),
        scratch_test(test_failure_beside_other_cases_is_unconfirmed),
        scratch_test(test_timeout_under_rate_limit_is_retried_alone),
        scratch_test(test_failure_before_sigterm_is_pending),
        scratch_test(test_case_with_withheld_statement_is_partial),
        scratch_test(test_mismatch_after_sanitized_statement_is_skipped),
        scratch_test(test_update_replaces_only_its_own_output),
        scratch_test(test_reduce_replaces_only_its_own_output),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
