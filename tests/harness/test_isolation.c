/* Tests over libpq that a case cannot leave its database. The mock server crashes on a statement that must not arrive.
 */
#include "tests/harness/processes.h"

/* Replays the .slt file `text` on a mock server with the environment `variables`. */
static ProgramResult replay_case(void **state, const char *variables, const char *text, int expected_status)
{
    MockServer s = start_mock_server(state, variables);
    scratch_write_file("x.slt", text);
    ProgramResult result = expect_status(
        state, expected_status,
        arena_printf(*state, "replay x.slt --disposable --out out --record r.jsonl --server %s", s.server));
    assert_true(strlist_contains((Strings[]){list_databases(state, s)}, "dev"));
    signal_and_wait(s.pid, SIGKILL);
    return result;
}

static void test_second_statement_is_checked(void **state)
{
    const char *text = "statement ok\nSET background_ddl = false; USE dev; DROP TABLE orders CASCADE\n";
    assert_contains(replay_case(state, "MOCK_CRASH='dev|orders'", text, 3).out,
                    "it accesses a database outside the case");
}

static void test_substituted_text_is_checked(void **state)
{
    const char *text = "control substitution on\n\nlet name\nSELECT current_database()\n\nstatement ok\nUSE ${name}\n\n"
                       "let n\nSELECT 1\n\nstatement ok\nSELECT future_${n}(${n})\n";
    assert_contains(replay_case(state, "MOCK_CRASH=future", text, 3).out, "it calls future_1()");
}

static void test_call_with_credentials_is_neither_sent_nor_stored(void **state)
{
    ProgramResult result =
        replay_case(state, "MOCK_CRASH=later_release", "statement ok\nSELECT later_release('hunter2')\n", 3);
    assert_contains(result.out, "it calls later_release()");
    const char *recording = file_read(*state, "r.jsonl", 1 << 20, &(size_t){}, nullptr);
    assert_contains(recording, "later_release('*******')");
    assert_false(str_contains(recording, "hunter2") || str_contains(result.out, "hunter2")
                 || str_contains(result.err, "hunter2"));
}

static void test_connection_routed_to_another_database_receives_nothing(void **state)
{
    ProgramResult result =
        replay_case(state, "MOCK_REDIRECT=current_database MOCK_CRASH=orders", "statement ok\nDROP TABLE orders\n", 3);
    assert_contains(result.err, "is in database dev");
}

static void test_case_stops_when_server_changes_its_database(void **state)
{
    const char *text = "statement ok\nDISCARD ALL\n\nstatement ok\nDROP TABLE orders\n";
    assert_contains(replay_case(state, "MOCK_REDIRECT=DISCARD MOCK_CRASH=orders", text, 3).err, "is in database dev");
}

int main()
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_second_statement_is_checked),
        scratch_test(test_substituted_text_is_checked),
        scratch_test(test_call_with_credentials_is_neither_sent_nor_stored),
        scratch_test(test_connection_routed_to_another_database_receives_nothing),
        scratch_test(test_case_stops_when_server_changes_its_database),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
