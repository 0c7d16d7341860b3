#include "tests/cli/program.h"

#define TABLES "CREATE TABLE a (v int);\nCREATE TABLE b (v int);\n"
#define JOIN "SELECT a.v FROM a JOIN b ON a.v = b.v"

static void test_json_has_one_line_per_statement(void **state)
{
    scratch_write_file("f.sql", TABLES "CREATE MATERIALIZED VIEW m WITH (backfill_order = FIXED(a -> a)) AS " JOIN ";\n"
                                       "CREATE MATERIALIZED VIEW m WITH (backfill_order = FIXED(b -> a)) AS " JOIN);
    ProgramResult result = expect_status(state, 1, "check --json - <f.sql");
    assert_int_equal(count_occurrences(result.out, "\n"), 4);
    assert_contains(result.out,
                    "{\"file\": \"-\", \"line\": 3, \"outcome\": \"reject\", \"sqlstate\": \"XX000\", \"message\": "
                    "\"Failed to run the query\\n\\nCaused by:\\n  Backfill order strategy has a cycle\\n\"");
    assert_contains(
        result.out,
        "{\"file\": \"-\", \"line\": 4, \"outcome\": \"accept\", \"order\": [[\"public.b\", \"public.a\"]], "
        "\"flags\": [\"MVIEW\", \"SNAPSHOT_BACKFILL_STREAM_SCAN\", \"STREAM_SCAN\"], \"notices\": []}\n");
}

static void test_rejection_prints_location_and_fix(void **state)
{
    scratch_write_file("f.sql",
                       TABLES "CREATE MATERIALIZED VIEW \"é\"\r\n\tWITH (backfill_order = 'a -> b') AS " JOIN ";\r\n");
    ProgramResult result = expect_status(state, 1, "check f.sql");
    assert_contains(result.out, "f.sql:4:25: error: sql parser error: expected backfill order strategy\n"
                                "       4 |  WITH (backfill_order = 'a -> b') AS " JOIN "\n"
                                "         |                         ^\n");
    assert_contains(result.out, "FIXED(a -> b)");
    assert_contains(result.out,
                    "3 statements on release 3.3.0-alpha: 2 accepted, 1 rejected, 0 unknown, 0 with known bugs\n");
}

static void test_examples_match_their_documentation(void **state)
{
    expect_output(state, 0, "check --explain $SOURCES/examples/migrations",
                  "order: public.customers -> public.orders_by_customer\n");
    expect_output(state, 0, "check --dot $SOURCES/examples/migrations",
                  "  \"public.customers\" -> \"public.orders_by_customer\";\n");
    ProgramResult result = expect_status(state, 1, "check $SOURCES/examples/migrations $SOURCES/examples/mistakes.sql");
    assert_int_equal(count_occurrences(result.out, ": error: "), 4);
    assert_int_equal(count_occurrences(result.out, "    fix: "), 4);
    expect_status(state, 1, "check --release v3.0.3 $SOURCES/examples/migrations");
}

static void test_only_unpredicted_order_or_refresh_fails(void **state)
{
    scratch_write_file("plain.sql", TABLES "CREATE MATERIALIZED VIEW m AS SELECT pg_get_viewdef(v) AS v FROM a");
    scratch_write_file(
        "order.sql",
        TABLES "CREATE MATERIALIZED VIEW m WITH (backfill_order = AUTO) AS SELECT pg_get_viewdef(v) AS v FROM a");
    expect_output(state, 0, "check plain.sql", "plain.sql:3:1: note: not predicted: ");
    expect_failure(state, 3, "check order.sql", "--allow-unknown");
    expect_status(state, 0, "check --allow-unknown order.sql");
}

static void test_known_bug_fails_check(void **state)
{
    scratch_write_file(
        "f.sql", TABLES
        "CREATE MATERIALIZED VIEW r WITH (refresh.interval.sec = 5) AS SELECT v FROM a;\nCREATE INDEX i ON r (v)");
    expect_output(state, 1, "check f.sql", "f.sql:4:");
    expect_output(state, 1, "check --json f.sql", "\"hazard\": \"");
}

static void test_password_is_not_printed(void **state)
{
    scratch_write_file("f.sql", TABLES
                       "CREATE SINK k FROM a WITH (connector = 'jdbc', password = 'hunter2', backfill_order = 'a')");
    static const char *const COMMANDS[] = {"check f.sql", "check --json f.sql",
                                           "check --sever=postgres://u:hunter2@h f.sql",
                                           "check --server 'postgres://u:hunter2@[' f.sql", "postgres://u:hunter2@h"};
    for (size_t i = 0; i < COUNT(COMMANDS); i++) {
        ProgramResult result = run_rwconform(state, COMMANDS[i]);
        assert_int_not_equal(result.status, 0);
        assert_null(strstr(result.out, "hunter2"));
        assert_null(strstr(result.err, "hunter2"));
    }
}

static void test_errors_print_one_line_and_set_status(void **state)
{
    scratch_write_file("f.sql", TABLES);
    expect_failure(state, 2, "", "specify a command");
    expect_failure(state, 2, "check", "specify a file");
    expect_failure(state, 2, "check missing.sql", "cannot read missing.sql");
    expect_failure(state, 2, "check --release 2.4 f.sql", "from 2.5 to 3.3.0-alpha");
    expect_failure(state, 3, "check f.sql >/dev/full", "cannot write to standard output");
    expect_failure(state, 3, "check --help >/dev/full", "cannot write to standard output");
    expect_failure(state, 3, "check --server \"host=$PWD\" f.sql", "cannot connect");
}

int main()
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_json_has_one_line_per_statement),
        scratch_test(test_rejection_prints_location_and_fix),
        scratch_test(test_examples_match_their_documentation),
        scratch_test(test_only_unpredicted_order_or_refresh_fails),
        scratch_test(test_known_bug_fails_check),
        scratch_test(test_password_is_not_printed),
        scratch_test(test_errors_print_one_line_and_set_status),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
