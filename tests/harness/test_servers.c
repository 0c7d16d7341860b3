/* Tests the commands against a mock server: connections, supervision, signals and cleanup. */
#include "tests/harness/processes.h"

#define SMALL_RUN "run --seed 1 --features ring1,-bad-options --corpus . "

static void test_missing_server_prints_one_line_error(void **state)
{
    expect_failure(state, 3, arena_printf(*state, "run --server 'host=127.0.0.1 port=%u'", find_free_port()),
                   "Connection refused");
    expect_failure(state, 3, "run --risingwave ./nope", "no such program");
    expect_failure(state, 3, "run --risingwave /bin/false", "exited with status 1");
    expect_failure(state, 2, "run --risingwave x --recording y", "name one target");
}

static void test_non_risingwave_server_is_rejected(void **state)
{
    MockServer s = start_mock_server(state, "MOCK_VERSION='PostgreSQL 15.4 on x86_64'");
    expect_failure(state, 3, arena_printf(*state, "run --server %s", s.server), "is not RisingWave");
    assert_int_equal(list_databases(state, s).len, 1);
    signal_and_wait(s.pid, SIGKILL);
}

static void test_password_is_not_written_to_any_output(void **state)
{
    MockServer s = start_mock_server(state, "MOCK_PASSWORD=hunter2");
    const char *const passwords[] = {"hunter3", "hunter2", "hunter@2", "hunter/2", "hunter%2"};
    const int statuses[] = {3, 0, 2, 2, 2};
    for (size_t i = 0; i < COUNT(passwords); i++) {
        const char *server = str_replace(*state, s.server, "//", arena_printf(*state, "//root:%s@", passwords[i]));
        ProgramResult result = expect_status(
            state, statuses[i], arena_printf(*state, SMALL_RUN "--cases 1 --record r.jsonl --server %s", server));
        assert_false(str_contains(result.out, "hunter") || str_contains(result.err, "hunter"));
        assert_contains(result.err, i == 0 ? "Invalid password" : i == 1 ? "Seed 1" : "malformed");
    }
    assert_false(str_contains(read_contents(state, "rwconform-out/summary.json"), "hunter")
                 || str_contains(read_contents(state, "r.jsonl"), "hunter"));
    signal_and_wait(s.pid, SIGKILL);
}

static void test_non_disposable_server_receives_no_test_jobs(void **state)
{
    MockServer s = start_mock_server(
        state,
        "MOCK_CRASH='^(RECOVER|ALTER SYSTEM|CREATE (MAT|SINK).*(backfill_order|refresh\\.interval.sec = [^0]))'");
    const char *command = "run --seed 1 --corpus . --features ring1,-bad-options,lives,recovery --cases 5";
    ProgramResult result = expect_status(state, 0, arena_printf(*state, "%s --server %s", command, s.server));
    assert_contains(result.out, "Jobs were not tested");
    assert_contains(result.out, "Shared sources were skipped");
    assert_true(get_summary_count("compared") > 100);
    assert_int_equal(get_summary_count("jobs_created"), 0);
    assert_int_equal(list_databases(state, s).len, 1);
    signal_and_wait(s.pid, SIGKILL);
}

static void test_script_cannot_access_foreign_database(void **state)
{
    MockServer s = start_mock_server(state, "MOCK_CRASH='\\bdev\\b'");
    scratch_write_file("x.sql", "USE dev; SET database TO dev; DROP DATABASE IF EXISTS dev; CREATE TABLE t (v int);");
    expect_output(state, 0, arena_printf(*state, "replay x.sql --disposable --server %s", s.server), "not sent");
    signal_and_wait(s.pid, SIGKILL);
}

static void test_crash_is_attributed_and_reported_once(void **state)
{
    write_server_script(state, "MOCK_ACCEPTED_ONLY=1 MOCK_CRASH='^CREATE MAT.*refresh\\.interval.* INTERSECT '");
    ProgramResult result = expect_status(state, 1, SMALL_RUN "--cases 30 --risingwave ./server");
    assert_contains(result.out, "Server crash in src/injected.rs: no entry for key _");
    assert_contains(result.out, "1 new finding.");
    assert_int_equal(get_summary_count("findings"), 1);
    assert_int_equal(get_summary_count("cases"), 30);
    assert_true(get_summary_count("restarts") > 0);
    expect_output(state, 0, "replay --risingwave ./server rwconform-out/findings", "reproduced ");
    /* Timing decides which case crashes first, so the reduced size is asserted on a fixed case. Its first view triggers
     * an unrelated known bug, and removing that view changes the join's operators. */
    expect_output(state, 0, "reduce --risingwave ./server rwconform-out/findings/*.slt", " INTERSECT ");
    scratch_write_file("x.sql", "CREATE TABLE t (id int); CREATE MATERIALIZED VIEW u AS SELECT * FROM t LIMIT 1; "
                                "CREATE MATERIALIZED VIEW m WITH (refresh.interval.sec = 3600) AS "
                                "SELECT id FROM u INTERSECT SELECT 1 FROM t;");
    result = expect_status(state, 0, "reduce --risingwave ./server x.sql");
    assert_in_range(count_occurrences(result.out, ";\n"), 1, 2);

    write_server_script(state, "");
    expect_output(state, 0, "replay --risingwave ./server rwconform-out/findings", "no longer reproduces");
    expect_status(state, 0, "replay --update --risingwave ./server rwconform-out/findings");
    write_server_script(state, "MOCK_CRASH=INTERSECT");
    expect_output(state, 1, "replay --risingwave ./server rwconform-out/findings", "regression of a fixed finding");
}

static void test_panic_and_hang_are_detected_with_spawn(void **state)
{
    unsigned port = find_free_port();
    scratch_write_file("x.sql", "CREATE TABLE t (v int); CREATE TABLE u (v int); "
                                "CREATE MATERIALIZED VIEW m AS SELECT v FROM t WHERE v > 1;");
    const char *const faults[][2] = {{"PANIC", "Frontend panic in src/injected.rs: injected panic"}, {"STALL", "Hang"}};
    for (size_t i = 0; i < COUNT(faults); i++) {
        const char *spawn = arena_printf(*state, "MOCK_%s='^CREATE MAT' '%s' %u", faults[i][0], MOCK_SERVER, port);
        const char *target = arena_printf(*state, "--server 127.0.0.1:%u --spawn \"%s 2>server.log &\"", port, spawn);
        ProgramResult result = expect_status(
            state, 0,
            arena_printf(*state, "reduce x.sql --timeout 2s --log '*.log' --stop 'touch stopped' %s", target));
        assert_contains(result.err, faults[i][1]);
        assert_string_equal(result.out, i ? "CREATE TABLE t (v int);\nCREATE MATERIALIZED VIEW m AS SELECT * FROM t;\n"
                                          : "CREATE MATERIALIZED VIEW m AS SELECT 1 AS a;\n");
        assert_int_equal(remove("stopped"), 0);
    }
}

static void test_server_exits_when_run_is_killed(void **state)
{
    write_server_script(state, "");
    GPid run = spawn_shell("TMPDIR=$PWD exec \"$0\" " SMALL_RUN "--time 10m --risingwave ./server 2>run.log");
    wait_until(g_file_test("rwconform-out/summary.json", G_FILE_TEST_EXISTS));
    const char *status = arena_printf(*state, "/proc/%s/cwd", read_contents(state, "server.pid"));
    assert_true(g_file_test(status, G_FILE_TEST_EXISTS));
    signal_and_wait(run, SIGKILL);
    wait_until(!g_file_test(status, G_FILE_TEST_EXISTS));
    assert_int_equal(get_summary_count("complete"), 0);
}

static void test_only_orphaned_databases_are_dropped(void **state)
{
    MockServer s = start_mock_server(state, "MOCK_STALL=^CREATE.SINK");
    scratch_write_file("x.sql", "CREATE TABLE t (v int);");
    scratch_write_file("stall.sql", "CREATE SINK s AS SELECT 1 AS a WITH (connector = 'blackhole');");
    GPid killed_pid = spawn_shell(
        arena_printf(*state, "exec \"$0\" replay stall.sql --timeout 10m --disposable --server %s", s.server));
    wait_until(list_databases(state, s).len == 3);
    const char *killed_lease = list_databases(state, s).items[1];
    GPid running_pid = spawn_shell(arena_printf(
        *state, "exec \"$0\" " SMALL_RUN "--time 10m --timeout 10m --jobs 1 --disposable --server %s >run.log 2>&1",
        s.server));
    wait_until(list_databases(state, s).len == 5);
    const char *running_lease = list_databases(state, s).items[3];
    signal_and_wait(killed_pid, SIGKILL);

    expect_status(state, 0, arena_printf(*state, "replay x.sql --server %s", s.server));
    Strings remaining = list_databases(state, s);
    assert_false(strlist_contains(&remaining, killed_lease));
    assert_true(strlist_contains(&remaining, running_lease));

    /* SIGTERM is a graceful shutdown: the run writes its summary and drops its databases. */
    assert_true(signal_and_wait(running_pid, SIGTERM) >= 0);
    assert_int_equal(get_summary_count("interrupted"), 1);
    assert_int_equal(list_databases(state, s).len, 1);
    signal_and_wait(s.pid, SIGKILL);
}

static void test_unwritable_output_prints_one_line_error(void **state)
{
    write_server_script(state, "");
    scratch_write_file("file", "");
    expect_failure(state, 3, SMALL_RUN "--cases 1 --risingwave ./server --out file/out",
                   "cannot create directory file/out");
    /* The limit is 1024 bytes: the server's configuration fits, and the summary does not. */
    GPid run = spawn_shell("ulimit -f 2; exec \"$0\" " SMALL_RUN "--cases 1 --risingwave ./server 2>run.log");
    assert_int_equal(signal_and_wait(run, 0), 3);
    assert_string_equal(read_contents(state, "run.log"),
                        "rwconform: cannot write rwconform-out/summary.json: File too large\n");
}

static void test_update_rewrites_expectations(void **state)
{
    write_server_script(state, "");
    scratch_write_file("x.slt", "# Kept.\nstatement ok\nDROP TABLE nope\n\nstatement error\nCREATE TABLE t (v int)\n");
    expect_output(state, 1, "replay --risingwave ./server x.slt", "line 2");
    expect_output(state, 0, "replay --update --risingwave ./server x.slt", "2 records changed");
    assert_contains(read_contents(state, "x.slt"),
                    "# Kept.\n# replay: sqlstate 42704\nstatement error\nDROP TABLE nope\n----\ndb error: ");
    expect_status(state, 0, "replay --risingwave ./server x.slt");
}

static void test_shards_partition_cases(void **state)
{
    write_server_script(state, "");
    const char *recordings = "";
    for (int shard = 1; shard <= 2; shard++) {
        const char *command = SMALL_RUN "--cases 5 --risingwave ./server --record r.jsonl";
        expect_status(state, 0, arena_printf(*state, "%s --shard %d/2", command, shard));
        recordings = arena_printf(*state, "%s%s", recordings, read_contents(state, "r.jsonl"));
    }
    for (int n = 0; n <= 5; n++)
        assert_int_equal(count_occurrences(recordings, arena_printf(*state, "\"seed 1, case %d\"", n)), n < 5);
}

static void test_fuzzer_inputs_are_executed(void **state)
{
    write_server_script(state, "");
    scratch_write_file("campaign/inputs/one", "\x01\x20\x33\x44");
    scratch_write_file("campaign/inputs/two", "\x02\x30\x43\x54");
    expect_status(state, 0, SMALL_RUN "--inputs campaign --risingwave ./server --record r.jsonl");
    assert_int_equal(get_summary_count("cases"), 2);
    assert_contains(read_contents(state, "r.jsonl"), "\"input two\"");
    expect_failure(state, 2, "run --inputs nowhere", "--inputs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_missing_server_prints_one_line_error),
        scratch_test(test_non_risingwave_server_is_rejected),
        scratch_test(test_password_is_not_written_to_any_output),
        scratch_test(test_non_disposable_server_receives_no_test_jobs),
        scratch_test(test_script_cannot_access_foreign_database),
        scratch_test(test_crash_is_attributed_and_reported_once),
        scratch_test(test_panic_and_hang_are_detected_with_spawn),
        scratch_test(test_server_exits_when_run_is_killed),
        scratch_test(test_only_orphaned_databases_are_dropped),
        scratch_test(test_unwritable_output_prints_one_line_error),
        scratch_test(test_update_rewrites_expectations),
        scratch_test(test_shards_partition_cases),
        scratch_test(test_fuzzer_inputs_are_executed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
