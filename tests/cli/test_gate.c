/* Tests what a CI step needs from `check` and `diff`: accepted bugs, changed files, SARIF, and no pass on nothing. */
#include "tests/cli/program.h"

#define BUG "index-on-refresh-view-crashes-server"
#define TABLE "CREATE TABLE a (v int);\n"
#define REFRESH_VIEW TABLE "CREATE MATERIALIZED VIEW r WITH (refresh.interval.sec = 5) AS SELECT v FROM a;\n"
#define CYCLE "CREATE MATERIALIZED VIEW m WITH (backfill_order = FIXED(a -> a)) AS SELECT v FROM a;\n"
#define UNKNOWN "ALTER SYSTEM SET rwconform_has_no_model_of_this = 1;\n"
#define DIFF "diff --old release:3.1 --new release:3.1 "

static void run_shell(const char *command)
{
    char *argv[] = {"/bin/sh", "-c", (char *)command, nullptr};
    char *environment[] = {"PATH=/usr/bin:/bin", nullptr};
    int status = -1;
    assert_true(g_spawn_sync(nullptr, argv, environment, 0, nullptr, nullptr, nullptr, nullptr, &status, nullptr));
    assert_int_equal(status, 0);
}

static void test_comment_accepts_bug_of_its_own_statement(void **state)
{
    static const struct {
        const char *sql;
        int status;
    } CASES[] = {
        {"-- rwconform: accept " BUG " (tested)\r\nCREATE INDEX i ON r (v);", 0},
        {"CREATE INDEX i /* rwconform: accept other, " BUG " */ ON r (v);", 0},
        {"CREATE INDEX i ON r (v); -- rwconform: accept " BUG "\nSELECT 1", 0},
        {"CREATE INDEX i ON r (v) -- rwconform: accept " BUG, 0},
        {"SELECT 1; -- rwconform: accept " BUG "\nCREATE INDEX i ON r (v);", 1},
        {"CREATE INDEX i ON r (v);\n-- rwconform: accept " BUG "\nSELECT 1", 1},
        {"CREATE INDEX \"rwconform: accept " BUG " \" ON r (v);", 1},
        {"-- rwconform: accept " BUG "\nCREATE INDEX i ON r (missing);", 1},
    };
    for (size_t i = 0; i < COUNT(CASES); i++) {
        scratch_write_file("f.sql", arena_printf(*state, REFRESH_VIEW "%s", CASES[i].sql));
        expect_status(state, CASES[i].status, "check --release 3.1 f.sql");
    }
}

static void test_wrong_acceptance_is_a_warning(void **state)
{
    scratch_write_file("f.sql", "-- rwconform: accept " BUG ", no-such-bug\n" TABLE);
    const char *out = expect_status(state, 0, "check f.sql").out;
    assert_contains(out, "f.sql:2:1: warning: the comment accepts `" BUG "`, which the statement does not trigger\n");
    assert_contains(out, "`no-such-bug`, which is not the name of a known bug\n");
}

static void test_strict_fails_on_any_unknown(void **state)
{
    scratch_write_file("f.sql", TABLE UNKNOWN);
    expect_output(state, 0, "check f.sql", "1 unknown");
    expect_failure(state, 3, "check --strict f.sql", "cannot predict 1 statement, and --strict allows none");
    expect_failure(state, 2, "check --strict --allow-unknown f.sql", "mutually exclusive");
    expect_status(state, 0, DIFF "f.sql");
    expect_failure(state, 3, DIFF "--strict f.sql", "--strict allows none");
}

static void test_empty_input_does_not_pass(void **state)
{
    scratch_write_file("f.sql", "-- nothing\n");
    expect_failure(state, 3, "check f.sql", "the input has no statements");
}

static void test_dependents_share_one_line(void **state)
{
    scratch_write_file("f.sql",
                       TABLE CYCLE "CREATE VIEW x AS SELECT v FROM m;\nCREATE VIEW y AS SELECT v FROM public.x;\n"
                                   "CREATE VIEW z AS SELECT v AS m FROM misspelt;\n");
    const char *out = expect_status(state, 1, "check f.sql").out;
    assert_int_equal(count_occurrences(out, ": error: "), 2);
    assert_contains(out, "f.sql:2:1: note: its rejection also fails 2 dependent statements: f.sql:3, f.sql:4\n");
    assert_int_equal(count_occurrences(expect_status(state, 1, "check --json f.sql").out,
                                       "\"depends_on\": {\"file\": \"f.sql\", \"line\": 2}"),
                     2);
}

static void test_nothing_is_rejected_for_an_omitted_statement(void **state)
{
    scratch_write_file(
        "f.sql",
        "CREATE TABLE ${schema}.t (v int);\nCREATE VIEW x AS SELECT v FROM t;\nCREATE VIEW y AS SELECT v FROM x;\n");
    ProgramResult result = expect_status(state, 3, "check f.sql");
    assert_contains(result.out, "f.sql:1:1: unknown: not analyzed: ${schema} has no value (--define)\n");
    assert_contains(result.out, " 0 accepted, 0 rejected, 3 unknown");
    expect_status(state, 0, "check --allow-unknown f.sql");
    expect_output(state, 0, "check --define schema=public f.sql", " 3 accepted");

    result = expect_status(state, 3, DIFF "f.sql");
    assert_contains(result.out, "f.sql:3: not compared: it depends on f.sql:1, which was not created\n");
    assert_contains(result.out, "Compared 0 statements");
    expect_output(state, 0, DIFF "--define schema=public f.sql", "Compared 3 statements");
}

static void test_diff_does_not_count_readers_of_unsent_table(void **state)
{
    scratch_write_file("f.sql", TABLE "CREATE TABLE hook (payload jsonb) WITH (connector = 'webhook') VALIDATE AS "
                                      "secure_compare(headers->>'s', 'hunter2');\n"
                                      "CREATE MATERIALIZED VIEW h AS SELECT payload FROM hook;\n");
    expect_output(state, 0, DIFF "f.sql", "Compared 3 statements in 1 case; both sides rejected 0 identically.");
    scratch_write_file("f.sql",
                       TABLE "CREATE TABLE c (*) FROM upstream TABLE 'public.c';\nCREATE VIEW x AS SELECT * FROM c;\n");
    const char *out = expect_status(state, 3, DIFF "f.sql").out;
    assert_contains(
        out,
        "Compared 1 statements in 1 case; both sides rejected 0 identically.\nNot compared: 0 unknown, 2 not sent");
    assert_contains(out, "the comparison is incomplete");
    expect_status(state, 0, DIFF "--allow-unknown f.sql");
}

static void test_context_is_applied_but_not_reported(void **state)
{
    scratch_write_file("m/V1__a.sql", TABLE CYCLE);
    scratch_write_file("m/V2__b.sql", "CREATE VIEW b AS SELECT v FROM m;");
    scratch_write_file("m/V10__c.sql", "CREATE VIEW c AS SELECT missing FROM b;");
    const char *out = expect_status(state, 0, "check --context m m/V2__b.sql").out;
    assert_contains(out, "Assumed 2 statements outside the selected files to succeed, against the prediction: "
                         "m/V1__a.sql:2, m/V10__c.sql:1\n");
    assert_contains(out, "1 statement on release 3.3.0-alpha: 1 accepted");
    expect_output(state, 1, "check --context m/ ./m/V10__c.sql m/V2__b.sql", "m/V10__c.sql:1:25: error: ");
    expect_failure(state, 2, "check --context m m/V3__gone.sql", "cannot read m/V3__gone.sql");
}

static void test_shell_pattern_is_ordered_like_its_directory(void **state)
{
    scratch_write_file("m/V2__a.sql", TABLE);
    scratch_write_file("m/V10__b.sql", "CREATE VIEW b AS SELECT v FROM a;");
    scratch_write_file("m/U10__b.sql", "DROP VIEW b;");
    expect_output(state, 0, "check m/*.sql", "2 accepted");
    expect_output(state, 1, "check m/V10__b.sql m/V2__a.sql", "not found: a");
}

static void test_changed_since_uses_git(void **state)
{
    scratch_write_file("m/V1__a.sql", TABLE CYCLE);
    scratch_write_file("m/V2__b.sql", "SELECT 1");
    run_shell("git init -q . && git add m && git -c user.name=t -c user.email=t@example.com commit -qm first");
    expect_output(state, 0, "check --changed-since HEAD m", "0 statements");
    scratch_write_file("m/V3__new é.sql", "CREATE VIEW b AS SELECT v FROM a;");
    scratch_write_file("m/V2__b.sql", "SELECT 2");
    expect_output(state, 0, "check --changed-since HEAD m", "2 statements on release 3.3.0-alpha: 2 accepted");
    expect_failure(state, 2, "check --changed-since missing m", "--changed-since: git failed");
    expect_failure(state, 2, "check --changed-since=--output=written m", "--changed-since: git failed");
    unlink("m/V2__b.sql");
    expect_output(state, 1, "check --changed-since HEAD m", "Reported every file, because a change of m/V2__b.sql");
}

static void test_sarif_has_one_result_per_problem(void **state)
{
    scratch_write_file("a b#.sql", REFRESH_VIEW
                       "CREATE INDEX i ON r (v); -- rwconform: accept " BUG "\n"
                       "CREATE VIEW x AS SELECT 1 FROM \"[a](b){0}\";\nCREATE VIEW y AS SELECT 1 FROM x;\n"
                       "CREATE SINK k FROM a WITH (connector = 'jdbc', password = 'hunter2' backfill_order = 'a')");
    ProgramResult result = expect_status(state, 1, "check --release 3.1 --sarif 'a b#.sql'");
    assert_null(strstr(result.out, "hunter2"));
    assert_null(strstr(result.err, "hunter2"));
    json_auto_t *log = json_loads(result.out, 0, nullptr);
    const char *bug, *suppression, *rule, *level, *text, *uri;
    int line = 0, column = 0;
    assert_int_equal(json_unpack(log, "{s[{s[{ss s[{ss}]} {ss ss s{ss} s[{s{s{ss} s{si si}}}]} {}!]}]}", "runs",
                                 "results", "ruleId", &bug, "suppressions", "kind", &suppression, "ruleId", &rule,
                                 "level", &level, "message", "text", &text, "locations", "physicalLocation",
                                 "artifactLocation", "uri", &uri, "region", "startLine", &line, "startColumn", &column),
                     0);
    assert_string_equal(arena_printf(*state, "%s %s %s %s %s:%d:%d", bug, suppression, rule, level, uri, line, column),
                        BUG " inSource rejected-statement error a%20b%23.sql:4:32");
    assert_contains(text, "not found: [a] (b){{0}}\n");
}

static void test_slt_expectations_are_respected(void **state)
{
    scratch_write_file(
        "a.slt", "include setup.slt.part\n\nstatement error\nSELECT missing FROM a\n\nsystem ok\ntouch ran\n\n"
                 "statement error\nCREATE TABLE b (v int)\n\nstatement ok\nCREATE TABLE b (v int);\nSELECT v FROM b\n");
    scratch_write_file("setup.slt.part", "statement ok\n" TABLE);
    const char *out = expect_status(state, 0, "check a.slt a.slt").out;
    assert_contains(out, "a.slt:10:1: warning: the record expects an error");
    assert_contains(out, "10 statements on release 3.3.0-alpha: 8 accepted, 2 rejected (2 as expected)");
    scratch_write_file("setup.slt.part", "statement ok\n" TABLE "\nstatement ok\nSELECT 1;\n  SELECT missing FROM a\n");
    expect_output(state, 1, "check a.slt", "setup.slt.part:6:10: error: ");
    assert_false(g_file_test("ran", G_FILE_TEST_EXISTS));
}

static void test_system_record_may_create_objects(void **state)
{
    scratch_write_file("a.slt", "statement error\nSELECT 1 FROM a\n\nsystem ok\ntouch ran\n\n"
                                "statement ok\nSELECT 1 FROM a\n\nstatement error\nSELECT 1,\n");
    const char *out = expect_status(state, 3, "check a.slt").out;
    assert_contains(out,
                    "a.slt:8:1: unknown: not analyzed: table or source not found: a, but a.slt:4 was not analyzed");
    assert_contains(out, "0 accepted, 2 rejected (2 as expected), 1 unknown");
}

static void test_sibling_file_may_create_objects(void **state)
{
    static const struct {
        const char *sibling, *text;
        int status;
    } CASES[] = {
        {"statement ok\n" TABLE, "statement ok\nDROP TABLE a\n", 3},
        {"statement ok\n" TABLE, "statement error\nDROP TABLE a\n", 3},
        {"statement ok\n" TABLE "\ninclude x.slt\n\nstatement ok\nDROP TABLE a\n", "statement ok\nSELECT v FROM a\n",
         3},
        {"statement ok\n" TABLE "DROP TABLE a\n", "statement ok\nDROP TABLE a\n", 1},
        {"statement error\n" TABLE, "statement ok\nDROP TABLE a\n", 1},
        {"statement ok\n" TABLE, "statement ok\nDROP TABLE b\n", 1},
        {"statement ok\n" TABLE, "statement ok\n" TABLE "DROP TABLE a;\nDROP TABLE a\n", 1},
        {"statement ok\n" TABLE, "# rwconform case 1\n# kind: test\n\nstatement ok\nDROP TABLE a\n", 1},
        {"statement maybe\n", "statement ok\nDROP TABLE a\n", 1},
    };
    for (size_t i = 0; i < COUNT(CASES); i++) {
        scratch_write_file("setup.slt", CASES[i].sibling);
        scratch_write_file("x.slt", CASES[i].text);
        expect_output(state, CASES[i].status, "check x.slt",
                      CASES[i].status == 3 ? "it needs a, which exists if ./setup.slt runs first" : "table not found");
    }
}

static void test_record_with_syntax_error_executes_nothing(void **state)
{
    scratch_write_file("a.slt", "statement error\n" TABLE "# not a comment in SQL\n\nstatement ok\n" TABLE);
    expect_output(state, 0, "check a.slt", "1 accepted, 1 rejected (1 as expected)");
}

#define LOCAL_SOURCE \
    "CREATE SOURCE s (v int) WITH (connector = 'posix_fs', posix_fs.root = '.') FORMAT PLAIN ENCODE JSON;\n"

static void test_unknown_record_has_its_expected_effect(void **state)
{
    scratch_write_file("a.slt", "statement ok\n" LOCAL_SOURCE "\nstatement ok\nCREATE VIEW w AS SELECT v FROM s\n\n"
                                "statement error\nSELECT missing FROM s\n");
    expect_output(state, 0, "check a.slt", "1 accepted, 1 rejected (1 as expected), 1 unknown");
}

static void test_debug_build_changes_predictions(void **state)
{
    scratch_write_file("f.sql", LOCAL_SOURCE TABLE "CREATE MATERIALIZED VIEW m AS SELECT v FROM a;\n"
                                                   "ALTER MATERIALIZED VIEW m AS SELECT v FROM a WHERE v > 0");
    expect_output(state, 1, "check f.sql", "2 accepted, 1 rejected, 1 unknown");
    expect_output(state, 0, "check --debug-build f.sql", "3 accepted, 0 rejected, 1 unknown");
}

static void test_unreadable_file_does_not_end_replay(void **state)
{
    scratch_write_file("cases/bad.slt", "statement maybe\n");
    scratch_write_file("cases/shell.slt", "system ok\ntouch ran\n\nstatement ok\nSELECT 1\n");
    const char *out =
        expect_status(state, 2, "replay --recording $SOURCES/corpus/recordings/3.3.0-alpha/regress.jsonl cases").out;
    assert_contains(out, "unreadable cases/bad.slt:1: expected `statement ok`");
    assert_contains(out, "skipped    cases/shell.slt: line 1 needs a `system` command");
    assert_false(g_file_test("ran", G_FILE_TEST_EXISTS));
    expect_output(state, 3, DIFF "cases", "cases/shell.slt: not sent: line 1 needs a `system` command");
    expect_output(state, 3, "check cases", "cases/bad.slt:1:1: unknown: not analyzed: ");
}

int main()
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_comment_accepts_bug_of_its_own_statement),
        scratch_test(test_wrong_acceptance_is_a_warning),
        scratch_test(test_strict_fails_on_any_unknown),
        scratch_test(test_empty_input_does_not_pass),
        scratch_test(test_dependents_share_one_line),
        scratch_test(test_nothing_is_rejected_for_an_omitted_statement),
        scratch_test(test_diff_does_not_count_readers_of_unsent_table),
        scratch_test(test_context_is_applied_but_not_reported),
        scratch_test(test_shell_pattern_is_ordered_like_its_directory),
        scratch_test(test_changed_since_uses_git),
        scratch_test(test_sarif_has_one_result_per_problem),
        scratch_test(test_slt_expectations_are_respected),
        scratch_test(test_system_record_may_create_objects),
        scratch_test(test_sibling_file_may_create_objects),
        scratch_test(test_record_with_syntax_error_executes_nothing),
        scratch_test(test_unknown_record_has_its_expected_effect),
        scratch_test(test_debug_build_changes_predictions),
        scratch_test(test_unreadable_file_does_not_end_replay),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
