/* End-to-end tests against responses recorded from a real server. */
#include "harness/base/strutil.h"
#include "harness/finding/finding.h"
#include "harness/script/sessions.h"
#include "harness/script/slt.h"
#include "harness/usersql/load.h"
#include "tests/cli/program.h"

#define GENERATED_RECORDING "--recording \"$SOURCES/corpus/recordings/3.2.0-alpha/generated.jsonl\" "
#define REGRESS_RECORDING "--recording \"$SOURCES/corpus/recordings/3.2.0-alpha/regress.jsonl\" "
#define NEWEST_RECORDING(name) "--recording \"$SOURCES/corpus/recordings/3.3.0-alpha/" name ".jsonl\" "

static void test_oracle_matches_recorded_server(void **state)
{
    expect_output(state, 0, "run " GENERATED_RECORDING, "No server was used");
    json_auto_t *summary = json_load_file("rwconform-out/summary.json", 0, nullptr);
    assert_false(json_is_true(json_object_get(summary, "live")));
    json_int_t compared = json_integer_value(json_object_get(summary, "compared"));
    assert_true(compared > 200);
    assert_true(json_integer_value(json_object_get(summary, "unknown")) < compared / 20);
    const char *const counts[] = {"jobs_created", "refresh_views", "orders"};
    for (size_t i = 0; i < COUNT(counts); i++)
        assert_true(json_integer_value(json_object_get(summary, counts[i])) > 10);
    const char *text = read_contents(state, "rwconform-out/summary.json");
    assert_contains(text, "specified in backfill_order is not used in the query");
    assert_contains(text, "must not depend on sources directly");
}

static void test_other_release_reports_differences(void **state)
{
    ProgramResult result = expect_status(state, 1, "run --release 3.0 " GENERATED_RECORDING);
    assert_int_equal(count_occurrences(result.out, "NEW "), count_occurrences(result.out, "Behavior `"));
    assert_int_equal(count_occurrences(result.out, "Behavior `batch_refresh` changed"), 1);
}

static void test_regression_cases_pass_on_recording(void **state)
{
    ProgramResult result = expect_status(state, 0, "replay " REGRESS_RECORDING "\"$SOURCES/corpus/regress\"");
    assert_false(str_contains(result.out, "skipped"));
    expect_status(state, 0, "run " REGRESS_RECORDING);
}

static void test_newest_recordings_pass(void **state)
{
    expect_output(state, 0, "run " NEWEST_RECORDING("generated"), "predicting release 3.3.0-alpha");
    ProgramResult result = expect_status(state, 0, "replay " NEWEST_RECORDING("regress") "\"$SOURCES/corpus/regress\"");
    assert_false(str_contains(result.out, "skipped"));
}

static void test_corpus_files_round_trip(void **state)
{
    Strings paths = {};
    assert_true(script_find_files(*state, SOURCES "/corpus", &paths, nullptr));
    assert_true(paths.len > 50);
    vec_each (path, &paths) {
        Script script;
        if (!script_is_slt(*path))
            continue;
        assert_true(script_load(*state, *path, &script, nullptr));
        assert_int_equal(script.sanitized_count, 0);
        assert_string_equal(slt_write(*state, &script), read_contents(state, *path));
    }
}

static bool affect_same_release(const Finding *left, const Finding *right)
{
    for (Release release = 0; release < RELEASE_COUNT; release++)
        if (finding_get_presence(left, release) == BUG_PRESENT && finding_get_presence(right, release) == BUG_PRESENT)
            return true;
    return false;
}

static void test_findings_are_distinct_and_documented(void **state)
{
    Findings findings = {};
    assert_true(corpus_load(*state, SOURCES "/corpus", &findings, nullptr));
    assert_true(findings.len > 0);
    const char *page = arena_printf(*state, "%s%s", read_contents(state, SOURCES "/docs/findings.md"),
                                    read_contents(state, SOURCES "/docs/query-findings.md"));
    vec_each (f, &findings) {
        assert_contains(page, arena_printf(*state, "corpus/findings/%s.slt", (*f)->slug));
        /* Two findings may share a message only if their versions, a rule or the oracle tell them apart. */
        vec_each (other, &findings) {
            Findings pair = {(Finding *[]){*f, *other}, 2, 0};
            if (f != other && !(*f)->recognize_rule.len && affect_same_release(*f, *other)
                && failure_matches(&(*f)->failure, &(*other)->failure)
                && !((*f)->failure.known_bug
                     && findings_find_match(&pair, RELEASE_3_2_0_ALPHA, &(*other)->failure) == *other))
                fail_msg("%s explains %s", (*f)->slug, (*other)->slug);
        }
    }
}

static bool is_known_bug_reported(Arena *a, const char *slug)
{
    Script script;
    Sessions sessions;
    bool reported = false;
    assert_true(script_load(a, arena_printf(a, SOURCES "/corpus/findings/%s.slt", slug), &script, nullptr));
    sessions_open(&sessions, a, &script, (OracleConfig){.release = RELEASE_3_2_0_ALPHA, .database = "dev"});
    vec_each (record, &script.records) {
        const Step *step = &record->step;
        if (!step->sql)
            continue;
        OracleSession *session = sessions_get(&sessions, step->connection, step->other_database);
        reported |= g_strcmp0(oracle_run(session, a, step->sql, strlen(step->sql)).known_bug, slug) == 0;
    }
    sessions_close(&sessions);
    return reported;
}

static void test_each_finding_triggers_its_known_bug(void **state)
{
    Findings findings = {};
    size_t known_bug_count = 0;
    assert_true(corpus_load(*state, SOURCES "/corpus", &findings, nullptr));
    vec_each (f, &findings) {
        known_bug_count += (*f)->failure.known_bug != nullptr;
        if ((*f)->failure.known_bug && !is_known_bug_reported(*state, (*f)->slug))
            fail_msg("the oracle does not report known bug %s", (*f)->slug);
    }
    assert_true(known_bug_count > 30);
}

static void test_invalid_input_prints_one_line_error(void **state)
{
    scratch_write_file("bad.slt", "statement ok\nSELECT 1\n\nnonsense\n");
    scratch_write_file("latin.sql", "SELECT 1;\nSELECT '\xE9';");
    scratch_write_file("empty.sql", "-- nothing\n");
    scratch_write_file("corpus/findings/x.slt", "statement ok\nSELECT 1\n");
    expect_failure(state, 2, "replay bad.slt", "bad.slt:4: expected a record");
    expect_failure(state, 2, "replay latin.sql", "latin.sql:2: byte 0xE9 is not UTF-8 text");
    expect_failure(state, 2, "reduce empty.sql", "contains no executable statement");
    expect_failure(state, 2, "reduce missing.sql", "cannot read missing.sql");
    expect_failure(state, 2, "run --recording bad.slt", "not a recording");
    expect_failure(state, 2, "run --corpus corpus " GENERATED_RECORDING, "is not a finding");
    expect_failure(state, 2, "run --corpus nowhere " GENERATED_RECORDING, "is not a directory");
    scratch_write_file("other.sql", "SELECT 1;");
    expect_failure(state, 3, "replay other.sql " GENERATED_RECORDING, "nothing was compared");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_oracle_matches_recorded_server),       scratch_test(test_other_release_reports_differences),
        scratch_test(test_regression_cases_pass_on_recording),   scratch_test(test_corpus_files_round_trip),
        scratch_test(test_findings_are_distinct_and_documented), scratch_test(test_each_finding_triggers_its_known_bug),
        scratch_test(test_invalid_input_prints_one_line_error),  scratch_test(test_newest_recordings_pass),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
