/* Which server a command may use, what it leaves there, and how it explains the server's exit. */
#include "harness/commands/target_options.h"
#include "harness/target/server.h"
#include "tests/harness/processes.h"

static const char VIEW_SQL[] = "CREATE TABLE t (v int); CREATE MATERIALIZED VIEW m AS SELECT v FROM t;";

/* Writes a --risingwave executable that runs the shell code `first_start` once, before it starts the mock server. */
static void write_script_with_first_start(void **state, const char *first_start)
{
    const char *directory = ((Scratch *)*state)->directory;
    scratch_write_file("server", arena_printf(*state,
                                              "#!/bin/sh\ncd '%s'\nMOCK='%s'\n"
                                              "if mkdir started 2>/dev/null; then %s; fi\nexec \"$MOCK\" \"$@\"\n",
                                              directory, MOCK_SERVER, first_start));
    assert_int_equal(chmod("server", 0700), 0);
}

static void test_spawn_rejects_server_that_already_listens(void **state)
{
    MockServer s = start_mock_server(state, "MOCK_CRASH=.");
    scratch_write_file("x.sql", VIEW_SQL);
    expect_failure(state, 3,
                   arena_printf(*state, "replay x.sql --server %s --spawn 'touch ran' --stop 'touch ran'", s.server),
                   "already listens");
    assert_false(g_file_test("ran", G_FILE_TEST_EXISTS));
    assert_string_equal(read_contents(state, "server.log"), "");
    signal_and_wait(s.pid, SIGKILL);
}

static void test_spawn_fails_if_its_command_fails(void **state)
{
    scratch_write_file("x.sql", VIEW_SQL);
    scratch_write_file("slow.slt", "statement ok\nSELECT 1\n\nsleep 4s\n\nstatement ok\nSELECT 1\n");
    unsigned port = find_free_port();
    const char *target = arena_printf(*state, "--server 127.0.0.1:%u --spawn", port);
    expect_failure(state, 3,
                   arena_printf(*state, "replay x.sql %s \"(sleep 1; '%s' %u) & exit 7\"", target, MOCK_SERVER, port),
                   "exited with status 7");
    ProgramResult result = expect_status(
        state, 3, arena_printf(*state, "replay slow.slt %s \"'%s' %u & sleep 2; exit 7\"", target, MOCK_SERVER, port));
    assert_contains(arena_printf(*state, "%s%s", result.out, result.err), "exited with status 7");
}

static void test_restart_rejects_server_that_still_listens(void **state)
{
    unsigned port = find_free_port();
    /* The server leaves the command's process group, so only a --stop command could stop it. */
    char *spawn = arena_printf(*state, "MOCK_PID=server.pid setsid '%s' %u &", MOCK_SERVER, port);
    TargetOptions options = {.server = arena_printf(*state, "127.0.0.1:%u", port), .spawn = spawn};
    Target *target = target_open(&options, nullptr);
    assert_non_null(target);
    g_autoptr(GError) error = nullptr;
    ((Server *)target)->down = true;
    bool restarted = server_start((Server *)target, &error);
    kill((pid_t)g_ascii_strtoll(read_contents(state, "server.pid"), nullptr, 10), SIGKILL);
    target_free(target);
    assert_false(restarted);
    assert_contains(error->message, "still listens");
}

static void test_binary_is_restarted_if_another_server_takes_its_port(void **state)
{
    scratch_write_file("x.sql", VIEW_SQL);
    write_script_with_first_start(state, "MOCK_CRASH=CREATE exec \"$MOCK\" 2>foreign.log "
                                         "$(echo \"$@\" | sed 's/.*--listen-addr 127.0.0.1:\\([0-9]*\\).*/\\1/')");
    expect_status(state, 0, "replay x.sql --risingwave ./server");
    assert_string_equal(read_contents(state, "foreign.log"), "");
}

/* PGHOST moves the default address to a socket that does not exist in the test's directory. */
static void expect_usage_error(void **state, const char *command, const char *cause)
{
    int status =
        signal_and_wait(spawn_shell(arena_printf(*state, "export PGHOST=$PWD; exec 2>error.log; %s", command)), 0);
    assert_contains(read_contents(state, "error.log"), cause);
    assert_int_equal(status, 2);
}

static void test_empty_target_is_usage_error(void **state)
{
    static const char *const CASES[][2] = {
        {"replay x.sql --server '' --disposable", "--server has an empty value"},
        {"run --server ' '", "--server has an empty value"},
        {"run --risingwave ''", "--risingwave has an empty value"},
        {"run --recording ''", "--recording has an empty value"},
        {"reduce x.sql --spawn ''", "--spawn has an empty value"},
        {"diff --old '' --new release:main x.sql", "--old has an empty value"},
        {"check --server '' x.sql", "--server has an empty value"},
        {"run --server postgresql://", "names no host or port"},
        {"run --server 'user=root dbname=dev'", "names no host or port"},
        {"run --server \"host='' port=1\"", "names no host or port"},
        {"diff --old dbname=dev --new release:main x.sql", "names no host or port"},
        {"run --disposable", "name the server with --server"},
        {"replay x.sql --disposable", "name the server with --server"},
    };
    scratch_write_file("x.sql", VIEW_SQL);
    for (size_t i = 0; i < COUNT(CASES); i++)
        expect_usage_error(state, arena_printf(*state, "\"$0\" %s", CASES[i][0]), CASES[i][1]);
}

static void test_reproduce_command_needs_its_variable(void **state)
{
    const TargetOptions options[] = {{.server = "h:1", .disposable = true}, {.spawn = "start"}};
    for (size_t i = 0; i < COUNT(options); i++) {
        const char *arguments = str_move(*state, target_options_format(&options[i]));
        assert_string_equal(arguments, "--server \"${RWCONFORM_SERVER:?}\" --disposable");
        GPid shell = spawn_shell(arena_printf(*state, "exec 2>error.log; echo %s >ran", arguments));
        assert_int_not_equal(signal_and_wait(shell, 0), 0);
        assert_contains(read_contents(state, "error.log"), "RWCONFORM_SERVER");
    }
}

static const char *get_parameters(void **state, MockServer s)
{
    Response response = query_mock_server(state, s, "SHOW PARAMETERS");
    return arena_printf(*state, "%s %s", find_parameter(&response, "barrier_interval_ms"),
                        find_parameter(&response, "max_concurrent_creating_streaming_jobs"));
}

static Target *open_disposable(MockServer s)
{
    Target *target = target_open(&(TargetOptions){.server = (char *)s.server, .disposable = true}, nullptr);
    assert_non_null(target);
    return target;
}

static void test_last_of_overlapping_runs_restores_parameters(void **state)
{
    MockServer s = start_mock_server(state, "MOCK_PARAMETERS=1");
    Target *first = open_disposable(s), *second = open_disposable(s);
    target_free(first);
    assert_string_equal(get_parameters(state, s), "500 0");
    target_free(second);
    assert_string_equal(get_parameters(state, s), "1000 1");
    assert_int_equal(list_databases(state, s).len, 1);
    signal_and_wait(s.pid, SIGKILL);
}

static void test_next_run_restores_parameters_of_killed_run(void **state)
{
    MockServer s = start_mock_server(state, "MOCK_PARAMETERS=1 MOCK_STALL=^CREATE.MAT");
    scratch_write_file("x.sql", VIEW_SQL);
    GPid run =
        spawn_shell(arena_printf(*state, "exec \"$0\" replay x.sql --timeout 10m --disposable --server %s", s.server));
    wait_until(g_str_equal(get_parameters(state, s), "500 0"));
    signal_and_wait(run, SIGKILL);
    query_mock_server(state, s, "ALTER SYSTEM SET max_concurrent_creating_streaming_jobs = 4");
    target_free(open_disposable(s));
    assert_string_equal(get_parameters(state, s), "1000 4");
    signal_and_wait(s.pid, SIGKILL);
}

static void test_server_killed_once_is_not_a_crash(void **state)
{
    static const char *const FIRST_STARTS[] = {
        "export MOCK_KILL=^CREATE.MAT",
        "MOCK_KILL=^CREATE.MAT \"$MOCK\" \"$@\"; exit 137",
        "MOCK_KILL=^CREATE.MAT \"$MOCK\" \"$@\"; kill -TERM $$",
        /* The status of a graceful shutdown. */
        "MOCK_KILL=^CREATE.MAT \"$MOCK\" \"$@\"; exit 0",
    };
    scratch_write_file("x.sql", VIEW_SQL);
    for (size_t i = 0; i < COUNT(FIRST_STARTS); i++) {
        write_script_with_first_start(state, FIRST_STARTS[i]);
        assert_contains(expect_status(state, 0, "replay x.sql --risingwave ./server").err, "killed from outside");
        assert_int_equal(remove("started"), 0);
    }
}

static void test_only_case_that_always_kills_server_is_reported(void **state)
{
    scratch_write_file("cases/innocent.slt", "statement ok\nSELECT 1\n\nsleep 500ms\n\nstatement ok\nSELECT 1\n");
    scratch_write_file("cases/large.slt", "statement ok\nCREATE TABLE large (v int)\n");
    write_server_script(state, "MOCK_KILL=large");
    ProgramResult result = expect_status(state, 1, "replay cases --risingwave ./server");
    assert_contains(result.out, "killed from outside whenever this case runs");
    assert_non_null(str_match_group(*state, result.out, "(?m)^(ok) .*innocent"));
}

static void test_crash_is_not_attributed_to_caught_panic(void **state)
{
    write_server_script(state, "MOCK_PANIC=caught MOCK_CRASH=fatal");
    TargetOptions options = {.risingwave = "./server"};
    g_autoptr(Target) target = target_open(&options, nullptr);
    CaseEnvironment *env = target->ops->open(target, &(Script){});
    Response caught = target->ops->execute(env, *state, &(Request){.sql = "SELECT 'caught'", .timeout = 60});
    Response fatal =
        target->ops->execute(env, *state, &(Request){.sql = "SELECT 'fatal'", .connection = 1, .timeout = 60});
    assert_contains(target->ops->diagnose_crash(env, *state, &fatal).location, "src/meta/");
    assert_string_equal(target->ops->diagnose_crash(env, *state, &caught).location, "src/frontend/src/injected.rs:7");
    target->ops->close(env, *state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_spawn_rejects_server_that_already_listens),
        scratch_test(test_spawn_fails_if_its_command_fails),
        scratch_test(test_restart_rejects_server_that_still_listens),
        scratch_test(test_binary_is_restarted_if_another_server_takes_its_port),
        scratch_test(test_empty_target_is_usage_error),
        scratch_test(test_reproduce_command_needs_its_variable),
        scratch_test(test_last_of_overlapping_runs_restores_parameters),
        scratch_test(test_next_run_restores_parameters_of_killed_run),
        scratch_test(test_server_killed_once_is_not_a_crash),
        scratch_test(test_only_case_that_always_kills_server_is_reported),
        scratch_test(test_crash_is_not_attributed_to_caught_panic),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
