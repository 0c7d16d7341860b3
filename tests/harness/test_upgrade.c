/* The upgrade command, and the cases that it builds. */
#include "harness/diff/upgrade.h"
#include "tests/harness/clusters.h"
#include "tests/harness/split_script.h"

#define OLD_VERSION "MOCK_VERSION='PostgreSQL 13.14.0-RisingWave-3.0.6 (mock)'"
#define UPGRADE "upgrade --old ./old --new ./new --corpus . "
#define USER_SQL                                                                                           \
    "CREATE TABLE t (id int PRIMARY KEY, v varchar) WITH (connector = 'kinesis', secret_key = 'hunter2') " \
    "FORMAT PLAIN ENCODE JSON; CREATE MATERIALIZED VIEW m AS SELECT id FROM t;"

static void test_rows_follow_column_types_and_key(void **state)
{
    RowTable table;
    assert_true(
        row_table_parse(*state,
                        "CREATE TABLE s.\"T\" (a bigint, s struct<x int, y struct<z int, w int>>, b numeric(9, 2), "
                        "c int AS a + 1, l int[], \"D\" date NOT NULL, PRIMARY KEY (a, \"D\")) APPEND ONLY",
                        &table));
    assert_true(table.is_append_only);
    assert_string_equal(row_table_format_insert(*state, &table, 1, 5),
                        "INSERT INTO s.\"T\" (a, b, \"D\") SELECT n, (n % 10 + 1), DATE '2024-01-01' + n "
                        "FROM generate_series(1, 5) AS g(n)");
    assert_string_equal(row_table_format_delete(*state, &table, 3), "DELETE FROM s.\"T\" WHERE a = (3)");
    assert_false(row_table_parse(*state, "CREATE TABLE u AS SELECT 1", &table));
    assert_false(row_table_parse(*state, "CREATE TABLE u (", &table));
}

static void test_only_unreferenced_view_backfills_during_upgrade(void **state)
{
    Script script = split_script(
        *state, "CREATE TABLE t (a int, b int); ALTER TABLE t DROP COLUMN b; "
                "CREATE MATERIALIZED VIEW m AS SELECT a FROM t; CREATE MATERIALIZED VIEW leaf AS SELECT a FROM m");
    upgrade_convert_definitions(*state, &script, (OracleConfig){.release = RELEASE_NEWEST});
    const char *sql = script_format_sql(*state, &script);
    assert_contains(sql, "SET backfill_rate_limit = 0;\nCREATE MATERIALIZED VIEW leaf ");
    assert_int_equal(count_occurrences(sql, "SET background_ddl = true"), 1);
    assert_contains(
        sql, "ALTER MATERIALIZED VIEW leaf SET BACKFILL_RATE_LIMIT = 1;\n"
             "-- stands for the injected failure upgrade\nRECOVER;\nDELETE FROM t WHERE a = (10);\nINSERT INTO t (a) ");
    assert_contains(sql, "= DEFAULT;\nWAIT MATERIALIZED VIEW leaf;\n");
    assert_false(script_is_workload(&script));
}

static void test_failure_in_backfill_becomes_only_upgrade(void **state)
{
    Script script = {};
    const FaultPhase phases[] = {PHASE_CREATE, PHASE_BACKFILL, PHASE_REFRESH};
    for (size_t i = 0; i < COUNT(phases); i++) {
        Step step = {.sql = "RECOVER", .role = STEP_LIFECYCLE, .fault = {.kind = FAULT_KILL_META, .phase = phases[i]}};
        vec_push(*state, &script.records, (Record){.step = step});
    }
    assert_true(upgrade_convert_generated(*state, &script));
    assert_int_equal(script.records.len, 1);
    assert_int_equal(script.records.items[0].step.fault.kind, FAULT_UPGRADE);
    assert_int_equal(script.records.items[0].step.fault.phase, PHASE_BACKFILL);
}

static void test_jobs_are_carried_over_without_users_connectors(void **state)
{
    write_cluster_script(state, "old", OLD_VERSION, nullptr);
    write_cluster_script(state, "new", "", nullptr);
    scratch_write_file("x.sql", USER_SQL);
    ProgramResult result = expect_status(state, 0, UPGRADE "x.sql");
    assert_contains(result.out, "Carried 2 jobs over 1 upgrade, 0 of them in mid-backfill.");
    assert_int_equal(get_summary_count("jobs_upgraded"), 2);
    const char *log = read_contents(state, "statements.log");
    assert_contains(log, "RisingWave-3.0.6 (mock): CREATE MATERIALIZED VIEW m AS SELECT id FROM t\n");
    assert_contains(log, "RisingWave-3.2.0-alpha (mock): WAIT MATERIALIZED VIEW m\n");
    assert_false(str_contains(log, "kinesis") || str_contains(log, "hunter2"));
}

static void test_new_version_that_crashes_on_old_store_is_finding(void **state)
{
    write_cluster_script(state, "old", OLD_VERSION, nullptr);
    write_cluster_script(state, "new", "grep -qs 'VIEW m AS SELECT' journal && export MOCK_CRASH=^FLUSH;", nullptr);
    scratch_write_file("x.sql", USER_SQL);
    expect_output(state, 1, UPGRADE "x.sql", "Server crash in src/injected.rs");
    assert_contains(get_finding_field(state, "reproduce"), " --upgrade-from ");
    expect_output(state, 0, "replay --risingwave ./new --upgrade-from ./old rwconform-out/findings", "reproduced ");
}

static void test_invalid_upgrade_is_rejected_with_its_cause(void **state)
{
    write_cluster_script(state, "new", "", nullptr);
    scratch_write_file("empty.sql", "-- nothing\n");
    expect_failure(state, 2, "upgrade --new ./new", "--old and --new");
    expect_failure(state, 2, UPGRADE "--cluster memory", "cannot be memory");
    expect_failure(state, 2, UPGRADE "empty.sql", "statement");
    expect_failure(state, 3, UPGRADE, "cannot start ./old: no such program");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_rows_follow_column_types_and_key),
        scratch_test(test_only_unreferenced_view_backfills_during_upgrade),
        scratch_test(test_failure_in_backfill_becomes_only_upgrade),
        scratch_test(test_jobs_are_carried_over_without_users_connectors),
        scratch_test(test_new_version_that_crashes_on_old_store_is_finding),
        scratch_test(test_invalid_upgrade_is_rejected_with_its_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
