/* Tests how behavior changes are reported and accepted. The mock server responds as the newest release. */
#include "harness/script/slt.h"
#include "harness/triage/listing.h"
#include "harness/triage/triage.h"
#include "tests/harness/processes.h"

#define NEWEST_VERSION "MOCK_VERSION='PostgreSQL 13.14.0-RisingWave-3.3.0-alpha (mock)' "
#define SERVER "--risingwave ./server "
/* Before 3.1, a duplicate name has this error. */
#define OLD_DUPLICATE(name)                                                                                 \
    "statement ok\nCREATE TABLE " name " (v int)\n\nstatement error\nCREATE TABLE " name " (v int)\n----\n" \
    "db error: ERROR: Failed to run the query\n\nCaused by these errors (recent errors listed first):\n"    \
    "  1: Catalog error\n  2: table with name " name " exists\n\n\n"

/* Writes the run `out`, with one bug and two occurrences of one change. */
static ProgramResult write_mixed_run(void **state)
{
    write_server_script(state, NEWEST_VERSION "MOCK_PANIC=INTERSECT");
    scratch_write_file("cases/a.sql", "CREATE TABLE t (v int); CREATE TABLE t (v int);");
    scratch_write_file("cases/b.sql", "CREATE VIEW v AS SELECT 1 AS a; CREATE VIEW v AS SELECT 1 AS a;");
    scratch_write_file("cases/c.sql", "SELECT 1 INTERSECT SELECT 1;");
    return expect_status(state, 1, "replay --release 3.0 --out out cases " SERVER);
}

static void assert_in_order(const char *text, const char *first, const char *second)
{
    assert_contains(text, first);
    assert_contains(text ? strstr(text, first) : nullptr, second);
}

static const char *list_files(void **state, const char *directory)
{
    Strings paths;
    assert_true(directory_list(*state, directory, &paths, nullptr));
    return strlist_join(*state, &paths, "\n");
}

static void test_reports_list_bugs_before_changes(void **state)
{
    assert_in_order(write_mixed_run(state).out, "Bugs:\nNEW         Frontend panic",
                    "Behavior changes:\nNEW         Behavior `duplicate_wording`");
    const char *out = expect_status(state, 1, "report --out r out").out;
    assert_in_order(out, "Bugs:\n  new: Frontend panic", "Behavior changes:\n  new: Behavior `duplicate_wording`");
    assert_true(g_regex_match_simple("with name \\w exists +\\| .* already exists", out, 0, 0));
    assert_in_order(read_contents(state, "r/report.html"), "<h2>Bugs</h2>", "<h2>Behavior changes</h2>");
    assert_in_order(read_contents(state, "r/report.html"), "<h3>Old</h3>", "<h3>New</h3>");
    assert_in_order(read_contents(state, "r/report.md"), "### Bugs", "### Behavior changes");
    assert_in_order(read_contents(state, "r/report.md"), "### Behavior changes", "| Old | New |");
    assert_in_order(read_contents(state, "r/junit.xml"), "name=\"Bugs\" tests=\"1\" failures=\"1\"",
                    "name=\"Behavior changes\" tests=\"1\" failures=\"1\"");
    for (const char *const *directory = (const char *const[]){"out", "r", nullptr}; *directory; directory++) {
        json_auto_t *summary = json_load_file(arena_printf(*state, "%s/summary.json", *directory), 0, nullptr);
        const char *first = nullptr, *second = nullptr, *new = nullptr;
        int hits = 0;
        assert_int_equal(json_unpack(summary, "{s[{ss}{ss ss si}!]}", "findings", "category", &first, "category",
                                     &second, "new", &new, "hits", &hits),
                         0);
        assert_string_equal(first, "bug");
        assert_string_equal(second, "change");
        assert_contains(new, "already exists");
        assert_int_equal(hits, 2);
        const char *files = list_files(state, arena_printf(*state, "%s/findings", *directory));
        assert_int_equal(count_occurrences(files, ".slt"), 2);
        assert_int_equal(count_occurrences(files, ".md"), 1);
    }
}

static void test_bug_is_accepted_only_by_name(void **state)
{
    write_mixed_run(state);
    assert_contains(expect_status(state, 0, "accept out --corpus corpus").out,
                    "not accepted (new bug): Frontend panic");
    const char *path = list_files(state, "corpus/findings"), *text = read_contents(state, path);
    assert_contains(text, "# status: intended\n");
    assert_contains(expect_status(state, 0, "accept out --corpus corpus").out, "already accepted: ");
    assert_string_equal(list_files(state, "corpus/findings"), path);
    assert_string_equal(read_contents(state, path), text);
    assert_contains(expect_status(state, 1, "report --corpus corpus out").out, "1 new finding. ");

    expect_failure(state, 2, "accept out nonsense --corpus corpus", "the run has no finding 'nonsense'");
    expect_status(state, 0, "accept out out/findings/frontend-panic*.slt --corpus corpus");
    assert_contains(expect_status(state, 0, "report --corpus corpus out").out, "2 known findings");
}

static void test_accept_edits_only_status_of_saved_finding(void **state)
{
    write_mixed_run(state);
    expect_status(state, 0,
                  "version; mkdir -p corpus/findings; cp out/findings/behavior*.slt corpus/findings/saved.slt");
    const char *saved = read_contents(state, "corpus/findings/saved.slt");
    expect_status(state, 0, "accept out --corpus corpus");
    assert_string_equal(read_contents(state, list_files(state, "corpus/findings")),
                        str_replace(*state, saved, "# status: open", "# status: intended"));
}

static void test_accepted_change_covers_regression_files(void **state)
{
    write_mixed_run(state);
    scratch_write_file("old.slt", OLD_DUPLICATE("first") OLD_DUPLICATE("second"));
    scratch_write_file("broken.slt", OLD_DUPLICATE("first") "statement ok\nDROP TABLE missing\n");
    expect_status(state, 1, "replay old.slt " SERVER);
    expect_status(state, 0, "accept out --corpus corpus");
    assert_contains(expect_status(state, 0, "replay --corpus corpus old.slt " SERVER).out,
                    "accepted   old.slt: Behavior `duplicate_wording`");
    assert_contains(expect_status(state, 1, "replay --corpus corpus broken.slt " SERVER).out, "DROP TABLE missing");
}

static void test_run_without_categories_is_classified(void **state)
{
    scratch_write_file(
        "out/summary.json",
        "{\"format\": 1, \"target\": \"test\", \"release\": \"main\", \"compared\": 1, \"findings\": "
        "[{\"kind\": \"mismatch\", \"title\": \"Mismatch\", \"path\": \"findings/x.slt\", \"known\": false}]}");
    scratch_write_file("out/findings/x.md", "# Mismatch\n");
    scratch_write_file("out/findings/x.slt",
                       SLT_MAGIC "1\n# title: Mismatch\n# kind: mismatch\n# status: open\n# field: sqlstate\n"
                                 "# expected: XX000\n# observed: 42601\n\nstatement error\nSELEC\n");
    assert_contains(expect_status(state, 1, "report --out r out").out,
                    "Behavior changes:\n  new: SQLSTATE changed from XX000 to 42601");
    assert_string_equal(list_files(state, "r/findings"), "r/findings/x.slt");
    expect_status(state, 0, "accept out --corpus corpus");
    expect_status(state, 0, "report --corpus corpus out");
}

static void test_fixed_known_bug_is_a_change(void **state)
{
    write_server_script(state, NEWEST_VERSION);
    scratch_write_file("x.sql", "CREATE MATERIALIZED VIEW m WITH (backfill_rate_limit = 'x') AS SELECT 1 AS a;");
    assert_contains(expect_status(state, 1, "replay --release 3.1.2 x.sql " SERVER).out,
                    "Behavior changes:\nNEW         Known bug `bad-rate-limit-panics-frontend` is fixed");
}

static void test_internal_error_is_a_change_only_if_newer_release_intends_it(void **state)
{
    static const char SQL[] = "CREATE MATERIALIZED VIEW m WITH (refresh.interval.sec = 60) AS SELECT 1 AS a";
    g_autoptr(Target) target = target_open_model(RELEASE_NEWEST, false, nullptr);
    Triage triage = {.target = target, .release = RELEASE_3_0_0};
    Script steps = {};
    vec_push(*state, &steps.records, (Record){.step.sql = SQL});
    const char *const messages[CATEGORY_COUNT] = {
        [CATEGORY_BUG] = "internal error: no plan",
        [CATEGORY_CHANGE] = "batch refresh materialized view must have snapshot backfill upstream"};
    for (Category category = 0; category < CATEGORY_COUNT; category++) {
        Failure failure = {
            .kind = FAILURE_INTERNAL, .field = FIELD_OUTCOME, .sql = SQL, .observed = messages[category]};
        triage_attribute_mismatch(*state, &triage, &steps, &failure);
        assert_int_equal(failure_get_category(&failure), category);
    }
}

static void test_drift_is_green_after_one_accept(void **state)
{
    write_server_script(state, NEWEST_VERSION);
    const char *out =
        expect_status(
            state, 1,
            "run --release 3.1.2 --seed 1 --cases 2 --features ring1  --corpus . --out out --record r.jsonl " SERVER)
            .out;
    assert_contains(out, "New: 0 bugs, ");
    expect_status(state, 1, "run --release 3.1.2 --recording r.jsonl --corpus .");
    expect_status(state, 0, "accept out --corpus corpus");
    expect_status(state, 0, "run --release 3.1.2 --recording r.jsonl --corpus corpus");
    assert_contains(expect_status(state, 0, "replay out --corpus corpus " SERVER).out, "reproduced ");
    expect_status(state, 0, "report out --corpus corpus");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_reports_list_bugs_before_changes),
        scratch_test(test_bug_is_accepted_only_by_name),
        scratch_test(test_accept_edits_only_status_of_saved_finding),
        scratch_test(test_accepted_change_covers_regression_files),
        scratch_test(test_run_without_categories_is_classified),
        scratch_test(test_fixed_known_bug_is_a_change),
        scratch_test(test_internal_error_is_a_change_only_if_newer_release_intends_it),
        scratch_test(test_drift_is_green_after_one_accept),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
