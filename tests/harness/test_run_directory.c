/* Tests runs that share an output directory, and reports of directories with damaged files. */
#include "tests/harness/processes.h"

static json_int_t count_runs(void)
{
    json_auto_t *summary = json_load_file("rwconform-report/summary.json", 0, nullptr);
    return (json_int_t)json_array_size(json_object_get(summary, "runs"));
}

static void test_second_run_keeps_earlier_findings(void **state)
{
    write_server_script(state, "MOCK_PANIC='^CREATE MAT'");
    expect_status(
        state, 1,
        "run --seed 1 --cases 1 --features ring1 --corpus . --risingwave ./server --out out --record r.jsonl");
    json_auto_t *first = json_load_file("out/summary.json", 0, nullptr);
    const char *name = nullptr;
    assert_int_equal(json_unpack(first, "{s[{ss}!]}", "findings", "path", &name), 0);
    const char *path = arena_printf(*state, "out/%s", name), *reduced = read_contents(state, path);

    /* A run on a recording finds the same panic, and cannot reduce it. */
    expect_status(state, 1, "run --recording r.jsonl --corpus . --out out");
    assert_string_equal(read_contents(state, path), reduced);

    write_server_script(state, "");
    scratch_write_file("ok.slt", "statement ok\nCREATE TABLE t (v int)\n");
    expect_status(state, 0, "replay --risingwave ./server --out out ok.slt");
    assert_contains(read_contents(state, "out/summary.json"), "\"findings\": []");
    assert_contains(expect_status(state, 1, "report out").out, "1 new finding. 3 runs");
    assert_string_equal(read_contents(state, arena_printf(*state, "rwconform-report/%s", name)), reduced);
}

static void test_concurrent_runs_keep_their_summaries(void **state)
{
    write_server_script(state, "MOCK_PANIC=INTERSECT");
    scratch_write_file("slow.slt", "sleep 2s\n\nstatement ok\nSELECT 1 INTERSECT SELECT 1\n");
    scratch_write_file("fast.slt", "statement ok\nCREATE TABLE t (v int)\n");
    expect_status(
        state, 1,
        "replay --risingwave ./server --out out slow.slt & until test -e out/summary.json; do sleep 0.1; done; "
        "\"$0\" replay --risingwave ./server --out out fast.slt; wait $!");
    assert_contains(read_contents(state, "out/summary.json"), "\"findings\": []");
    ProgramResult result = expect_status(state, 1, "report out");
    assert_contains(result.out, "1 new finding. 2 runs");
    assert_string_equal(result.err, "");
}

static void test_summary_without_id_is_kept(void **state)
{
    scratch_write_file("out/summary.json",
                       "{\"format\": 1, \"target\": \"test\", \"release\": \"main\", \"compared\": 1, "
                       "\"findings\": [{\"kind\": \"crash\", \"title\": \"earlier crash\", \"known\": false}]}");
    write_server_script(state, "");
    scratch_write_file("ok.slt", "statement ok\nCREATE TABLE t (v int)\n");
    expect_status(state, 0, "replay --risingwave ./server --out out ok.slt");
    assert_contains(expect_status(state, 1, "report out").out, "new: earlier crash");
}

static void test_truncated_summary_does_not_hide_other_runs(void **state)
{
    scratch_write_file("night/1/summary.json", "{\"format\": 1,\n\"tar");
    scratch_write_file(
        "night/2/summary.json",
        "{\"format\": 1, \"target\": \"test\", \"release\": \"main\", \"compared\": 1, \"findings\": []}");
    expect_failure(state, 3, "report night", "night/1/summary.json:2: ");
    assert_int_equal(count_runs(), 1);
    assert_contains(read_contents(state, "rwconform-report/junit.xml"),
                    "<error message=\"Left out of this report: night/1/");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_second_run_keeps_earlier_findings),
        scratch_test(test_concurrent_runs_keep_their_summaries),
        scratch_test(test_summary_without_id_is_kept),
        scratch_test(test_truncated_summary_does_not_hide_other_runs),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
