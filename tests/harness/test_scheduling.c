/* Tests the time budget of a run and its use of several servers, against mock servers. */
#include "tests/harness/processes.h"

#define SMALL_RUN "run --seed 1 --features ring1,-bad-options --corpus . --risingwave ./server "

static double get_summary_seconds(const char *key)
{
    json_auto_t *summary = json_load_file("rwconform-out/summary.json", 0, nullptr);
    return json_real_value(json_object_get(summary, key));
}

/* The cases on the first server are still waiting for their first response when the budget ends. */
static void test_stalled_server_neither_idles_nor_prolongs_the_run(void **state)
{
    write_server_script(state,
                        arena_printf(*state, "mkdir '%s/started' 2>/dev/null && export MOCK_STALL='^CREATE TABLE';",
                                     str_move(*state, g_get_current_dir())));
    ProgramResult result = expect_status(state, 0, SMALL_RUN "--release 3.2.0-alpha --servers 1 --time 12s");
    assert_contains(result.err, "starting a spare server");
    assert_int_equal(get_summary_count("server_count"), 2);
    assert_int_equal(get_summary_count("interrupted"), 0);
    assert_int_equal(get_summary_count("unconfirmed"), 0);
    assert_in_range(get_summary_seconds("seconds"), 12, 21);
    assert_in_range(get_summary_seconds("longest_idle_seconds"), 6, 11);
}

static void test_cases_run_on_several_servers(void **state)
{
    scratch_write_file("rules.json",
                       "[{\"match\": \"^EXPLAIN CREATE\", \"results\": [[[\"StreamMaterialize\"], "
                       "[\"  StreamTableScan\"]]]}, {\"match\": \"^CREATE DATABASE rw\", \"delay\": 0.3}]");
    write_server_script(state,
                        arena_printf(*state, "MOCK_RESPONSES='%s/rules.json'", str_move(*state, g_get_current_dir())));
    ProgramResult result = expect_status(state, 0, SMALL_RUN "--servers 2 --jobs 1 --cases 4");
    assert_contains(result.out, "Time: 100% standalone. Saw 3 plan shapes");
    assert_int_equal(get_summary_count("server_count"), 2);
    assert_int_equal(get_summary_count("cases"), 4);

    (void)expect_status(state, 0, "report rwconform-out --out report");
    g_autofree char *markdown = nullptr;
    assert_true(g_file_get_contents("report/report.md", &markdown, nullptr, nullptr));
    assert_contains(markdown, "| standalone | 100% | 4 | 3 | 0 |");
}

static void test_several_servers_need_a_binary(void **state)
{
    assert_contains(expect_status(state, 2, "run --servers 2 --recording none.jsonl").err,
                    "--servers requires --risingwave");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_stalled_server_neither_idles_nor_prolongs_the_run),
        scratch_test(test_cases_run_on_several_servers),
        scratch_test(test_several_servers_need_a_binary),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
