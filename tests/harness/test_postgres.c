/* Tests the life cycle of the reference server, and the reference-rows checker through the binary. The mock server
 * stands in for RisingWave; PostgreSQL is real. */
#include "harness/base/files.h"
#include "harness/target/postgres_process.h"
#include "tests/harness/scripted_replay.h"

#define QUERY "SELECT n + 1 FROM a"
#define ROWS(table, query)                                     \
    RULE("^SELECT . FROM public.a$", "'results': [" table "]") \
    "," RULE("^SELECT n . 1 FROM a$", "'results': [" query "]")

static void test_wrong_query_is_stored_with_the_expected_rows(void **state)
{
    ScriptedReplay replay = {.sql = TABLES_SQL QUERY,
                             .rules = ROWS("[['1'], ['2']]", "[['2']]"),
                             .command = "replay case.sql --postgres private"};
    expect_replay_status(state, 1, replay);
    assert_string_equal(get_finding_field(state, "kind"), "wrong-rows");
    assert_int_equal(get_summary_count("reference_queries_nonempty"), 1);
    const char *finding =
        read_contents(state, arena_printf(*state, "rwconform-out/%s", get_finding_field(state, "path")));
    assert_contains(finding, "FLUSH");
    assert_contains(finding, "rowsort\n" QUERY "\n----\n2\n3\n");
}

static void test_missing_reference_is_reported_first(void **state)
{
    ProgramResult result = expect_replay_status(state, 0, (ScriptedReplay){.sql = TABLES_SQL QUERY});
    assert_true(g_str_has_prefix(result.out, "The reference-rows check did not run"));
    assert_contains(read_contents(state, "rwconform-out/summary.json"), "The reference-rows check did not run");
}

static void test_unusable_server_is_an_error_without_its_password(void **state)
{
    scratch_write_file("case.sql", QUERY);
    g_autofree char *directory = g_get_current_dir();
    ProgramResult result = expect_status(
        state, 3,
        arena_printf(*state, "replay case.sql --risingwave ./none --postgres 'host=%s password=hunter2'", directory));
    assert_contains(result.err, "--postgres: cannot connect");
    assert_null(strstr(result.err, "hunter2"));
}

static Strings list_postgres_databases(void **state, const Address *address)
{
    Connection *conn = connection_open(address, nullptr, 60, nullptr);
    Response databases = connection_execute(conn, *state, "SELECT datname FROM pg_database", 60);
    connection_close(conn);
    assert_int_equal(databases.kind, RESPONSE_OK);
    return databases.cells;
}

static void test_named_server_is_left_as_it_was(void **state)
{
    PostgresProcess process = {};
    Address address;
    assert_true(postgres_process_find(*state, &process, nullptr)
                && postgres_process_start(*state, &process, &address, nullptr));
    size_t database_count = list_postgres_databases(state, &address).len;
    const char *command =
        arena_printf(*state, "replay case.sql --postgres 'host=%s user=rwconform'", process.directory);
    expect_replay_status(
        state, 0,
        (ScriptedReplay){.sql = TABLES_SQL, .rules = ROWS("[['1'], ['2']]", "[['3'], ['2']]"), .command = command});
    assert_true(get_summary_count("reference_relations_nonempty") > 0);
    assert_int_equal(list_postgres_databases(state, &address).len, database_count);
    postgres_process_stop(&process);
}

/* Returns the directory in /proc of a child of `parent`, or null. */
static const char *find_child_directory(void **state, GPid parent)
{
    g_auto(Arena) a = {};
    Strings paths;
    assert_true(directory_list(&a, "/proc", &paths, nullptr));
    vec_each (path, &paths)
        if (str_contains(file_read(&a, arena_printf(&a, "%s/status", *path), 1 << 16, &(size_t){}, nullptr),
                         arena_printf(&a, "PPid:\t%d\n", parent)))
            return str_copy(*state, *path);
    return nullptr;
}

static void test_private_server_ends_with_a_killed_parent(void **state)
{
    scratch_write_file("case.sql", TABLES_SQL "SELECT 'stall'");
    MockServer s = start_mock_server(state, "MOCK_STALL=stall");
    GPid pid = spawn_shell(arena_printf(
        *state, "exec \"$0\" replay case.sql --server %s --disposable --timeout 10m --postgres private >/dev/null",
        s.server));
    const char *supervisor;
    wait_until((supervisor = find_child_directory(state, pid)));
    const char *socket_path = arena_printf(*state, "%s/cwd/.s.PGSQL.5432", supervisor);
    wait_until(g_file_test(socket_path, G_FILE_TEST_EXISTS));
    g_autofree char *directory = g_file_read_link(arena_printf(*state, "%s/cwd", supervisor), nullptr);
    const char *server = str_match_group(
        *state, read_contents(state, arena_printf(*state, "%s/data/postmaster.pid", directory)), "^(\\d+)");
    signal_and_wait(pid, SIGKILL);
    wait_until(!g_file_test(directory, G_FILE_TEST_EXISTS));
    assert_false(g_file_test(arena_printf(*state, "/proc/%s", server), G_FILE_TEST_EXISTS));
    signal_and_wait(s.pid, SIGKILL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_wrong_query_is_stored_with_the_expected_rows, scratch_setup,
                                        scratch_teardown),
        cmocka_unit_test_setup_teardown(test_missing_reference_is_reported_first, scratch_setup, scratch_teardown),
        cmocka_unit_test_setup_teardown(test_unusable_server_is_an_error_without_its_password, scratch_setup,
                                        scratch_teardown),
        cmocka_unit_test_setup_teardown(test_named_server_is_left_as_it_was, scratch_setup, scratch_teardown),
        cmocka_unit_test_setup_teardown(test_private_server_ends_with_a_killed_parent, scratch_setup, scratch_teardown),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
