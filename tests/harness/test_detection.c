/* Tests that probes of a mock server, whose behaviors differ from those of its version, configure each command. */
#include "tests/harness/processes.h"

#define VERSION "MOCK_VERSION='PostgreSQL 13.14.0-RisingWave-3.1.2 (mock)'"
#define MODIFIED VERSION " MOCK_INVERTED='plain_wording duplicate_wording batch_refresh'"
#define RUN "run --seed 1 --cases 3 --features ring1,-shared-sources --corpus . --disposable "

static const char *get_behavior_differences(void **state)
{
    json_auto_t *summary = json_load_file("rwconform-out/summary.json", 0, nullptr);
    g_autofree char *text = json_dumps(json_object_get(summary, "behavior_differences"), JSON_COMPACT | JSON_SORT_KEYS);
    return str_copy(*state, text);
}

static void test_run_and_its_recording_use_probed_behaviors(void **state)
{
    static const char EXPECTED[] = "{\"batch_refresh\":false,\"duplicate_wording\":false,\"plain_wording\":false}";
    MockServer s = start_mock_server(state, MODIFIED);
    ProgramResult result = expect_status(state, 0, arena_printf(*state, RUN "--record r.jsonl --server %s", s.server));
    assert_contains(result.out, "Unlike 3.1.2, the server lacks the behavior batch_refresh");
    assert_string_equal(get_behavior_differences(state), EXPECTED);
    assert_int_equal(list_databases(state, s).len, 1);
    signal_and_wait(s.pid, SIGKILL);

    expect_status(state, 0, "run --corpus . --recording r.jsonl");
    assert_string_equal(get_behavior_differences(state), EXPECTED);
    expect_status(state, 1, "run --corpus . --recording r.jsonl --release 3.1.2");
    assert_string_equal(get_behavior_differences(state), "{}");
}

static void test_release_option_sends_no_probe(void **state)
{
    MockServer s = start_mock_server(state, VERSION " MOCK_CRASH=c_by_n");
    expect_status(state, 0, arena_printf(*state, RUN "--release 3.1 --server %s", s.server));
    assert_string_equal(get_behavior_differences(state), "{}");
    signal_and_wait(s.pid, SIGKILL);
}

static void test_check_uses_read_only_probes(void **state)
{
    MockServer s = start_mock_server(state, MODIFIED " MOCK_CRASH='^(?!SELECT|SHOW|EXPLAIN)'");
    scratch_write_file("a.sql", "CREATE TABLE t (n int) WITH (x = 1, x = 1)");
    ProgramResult probed = expect_status(state, 1, arena_printf(*state, "check --server %s a.sql", s.server));
    assert_contains(probed.out, "Invalid Parameter Value");
    ProgramResult forced =
        expect_status(state, 1, arena_printf(*state, "check --release 3.1 --server %s a.sql", s.server));
    assert_contains(forced.out, "Invalid parameter value");
    signal_and_wait(s.pid, SIGKILL);
}

static void test_diff_attributes_change_to_probed_behavior(void **state)
{
    MockServer s = start_mock_server(state, MODIFIED);
    scratch_write_file("a.sql", "CREATE TABLE t (n int); CREATE TABLE t (n int)");
    ProgramResult result =
        run_rwconform(state, arena_printf(*state, "diff --old %s --new release:3.1.2 a.sql", s.server));
    assert_contains(result.out, "[duplicate_wording]");
    signal_and_wait(s.pid, SIGKILL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_run_and_its_recording_use_probed_behaviors),
        scratch_test(test_release_option_sends_no_probe),
        scratch_test(test_check_uses_read_only_probes),
        scratch_test(test_diff_attributes_change_to_probed_behavior),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
