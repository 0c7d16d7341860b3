/* Tests that one corpus serves every version: version headers, other manifestations and per-version responses. */
#include "harness/checkers/registry.h"
#include "harness/commands/update.h"
#include "harness/finding/finding.h"
#include "harness/script/sessions.h"
#include "tests/harness/parse_slt.h"
#include "tests/harness/processes.h"

static const char *format_crash_case(Arena *a, const char *fields)
{
    return arena_printf(a,
                        SLT_MAGIC "1\n# kind: crash\n%s# field: create-view\n# place: src/meta/src/injected.rs:1\n"
                                  "# observed: no entry for key 1\n\n# replay: fails here\nstatement ok\n"
                                  "CREATE VIEW trigger AS SELECT 1 AS a\n\nstatement ok\nSELECT 1\n",
                        fields);
}

static Finding *find_in_corpus(Arena *a, const char *slug)
{
    Findings findings = {};
    assert_true(corpus_load(a, SOURCES "/corpus", &findings, nullptr));
    vec_each (f, &findings)
        if (g_str_equal((*f)->slug, slug))
            return *f;
    fail_msg("no finding %s", slug);
    return nullptr;
}

static void test_presence_follows_backports(void **state)
{
    Script s =
        parse_slt(*state, format_crash_case(*state, "# affects: 3.0\n# fixed-in: 3.0.6 3.1.2 3.2.0 3.3.0-alpha\n"));
    static const struct {
        Release release;
        BugPresence presence;
    } CASES[] = {{RELEASE_2_8, BUG_NOT_INTRODUCED}, {RELEASE_3_0_5, BUG_PRESENT},
                 {RELEASE_3_0_6, BUG_FIXED},        {RELEASE_3_1_1, BUG_PRESENT},
                 {RELEASE_3_1_2, BUG_FIXED},        {RELEASE_3_2_0_ALPHA, BUG_PRESENT},
                 {RELEASE_3_2_0, BUG_FIXED},        {RELEASE_3_3_0_ALPHA, BUG_FIXED_IN_LATER_BUILDS}};
    for (size_t i = 0; i < COUNT(CASES); i++)
        assert_int_equal(script_get_bug_presence(&s, CASES[i].release), CASES[i].presence);
    script_set_fixed(*state, &s, RELEASE_3_1_1);
    assert_string_equal(script_get_header(&s, "fixed-in"), "3.0.6 3.1.1 3.2.0 3.3.0-alpha");
}

static void test_fields_of_first_format_keep_their_meaning(void **state)
{
    Script s = parse_slt(*state, format_crash_case(*state, "# releases: 3.1 main\n# status: fixed\n"));
    assert_null(script_explain_unsupported(*state, &s, RELEASE_3_1_2));
    assert_null(script_explain_unsupported(*state, &s, RELEASE_3_2_0_ALPHA));
    assert_non_null(script_explain_unsupported(*state, &s, RELEASE_3_0_6));
    Finding *f;
    assert_true(finding_parse_header(*state, &s, &f, nullptr));
    assert_false(finding_matches(f, RELEASE_3_1_2, &f->failure));
}

static void test_replay_expects_the_result_of_the_servers_version(void **state)
{
    static const struct {
        const char *version;
        bool crashes;
        int status;
        const char *output;
    } CASES[] = {{"2.8.5", true, 3, "it requires release 3.0 or later"},
                 {"3.0.6", false, 0, "ok "},
                 {"3.1.0", true, 0, "reproduced "},
                 {"3.1.0", false, 0, "no longer reproduces"},
                 {"3.1.2", false, 0, "ok "},
                 {"3.1.2", true, 1, "regression of a fixed finding"},
                 {"3.3.0-alpha", true, 0, "fixed in later builds"}};
    scratch_write_file("x.slt",
                       format_crash_case(*state, "# requires: 3.0\n# affects: 3.1\n# fixed-in: 3.1.1 3.3.0-alpha\n"));
    for (size_t i = 0; i < COUNT(CASES); i++) {
        write_server_script(state, arena_printf(*state, "MOCK_VERSION=PostgreSQL-RisingWave-%s %s", CASES[i].version,
                                                CASES[i].crashes ? "MOCK_CRASH=trigger" : ""));
        const char *out = expect_status(state, CASES[i].status, "replay --risingwave ./server x.slt").out;
        assert_contains(out, CASES[i].output);
        assert_false(str_contains(out, "reproduced ") && str_contains(out, "not checked"));
    }
    scratch_write_file("x.slt", format_crash_case(*state, "# fixed-in: 3.2 3.1\n"));
    expect_failure(state, 2, "replay x.slt", "x.slt: `fixed-in` must list the first version of each branch");
}

/* The model must accept each finding's set-up, and report its bug on exactly the versions that have it. */
static void test_model_follows_the_corpus_headers(void **state)
{
    Findings findings = {};
    assert_true(corpus_load(*state, SOURCES "/corpus", &findings, nullptr));
    Strings errors = {};
    vec_each (it, &findings) {
        const Finding *f = *it;
        for (Release release = 0; release < RELEASE_COUNT; release++) {
            g_auto(Arena) a = {};
            if (script_explain_unsupported(&a, &f->script, release))
                continue;
            Script script = script_select_release(&a, &f->script, release);
            const Prediction *p =
                predict_script(&a, &script, (OracleConfig){.release = release, .database = "dev"}, KEEP_STANDALONE);
            bool reported = false, rejected = false;
            for (size_t i = 0; i < script.records.len; i++) {
                reported |= has_known_bug(p[i].known_bugs, f->slug);
                rejected |= i < f->failure.position.record && p[i].outcome == OUTCOME_REJECT
                            && script.records.items[i].expect.kind == EXPECT_OK;
            }
            bool present = finding_get_presence(f, release) == BUG_PRESENT;
            /* A reproducer was reduced on one version, and an older planner may not reach the bug with it. */
            if (rejected || (reported && !present)
                || (!reported && present && f->failure.known_bug && release >= RELEASE_3_1_0))
                vec_push(*state, &errors,
                         arena_printf(*state, "%s on %s: rejected %d, reported %d", f->slug, release_get_name(release),
                                      rejected, reported));
        }
    }
    assert_string_equal(strlist_join(*state, &errors, "\n"), "");
}

static void test_check_knows_the_fix(void **state)
{
    scratch_write_file("x.sql", "CREATE TABLE t (v int); CREATE MATERIALIZED VIEW c AS SELECT count(*) AS n FROM t;"
                                "CREATE MATERIALIZED VIEW m AS WITH s AS CHANGELOG FROM c SELECT n FROM s;");
    expect_output(state, 1, "check --release 3.1 x.sql", "changelog-of-one-worker-view-crashes-server");
    expect_output(state, 0, "check --release 3.2 x.sql", "0 with known bugs");
}

static void test_manifestation_needs_the_trigger_outside_replay(void **state)
{
    Finding *f = find_in_corpus(*state, "greatest-of-jsonb-recovers-cluster");
    Failure crash = {.kind = FAILURE_CRASH,
                     .location = "src/meta/src/barrier/worker.rs:822",
                     .observed = "database 7 failure reported from 1 but recovery not enabled"};
    assert_true(finding_matches_replay(*state, f, &crash));
    assert_false(finding_matches(f, RELEASE_NEWEST, &crash));
    crash.known_bug = f->slug;
    assert_true(finding_matches(f, RELEASE_NEWEST, &crash));
    crash.observed = "attempt to multiply with overflow";
    assert_false(finding_matches_replay(*state, f, &crash));
    f = find_in_corpus(*state, "refresh-interval-overflows");
    assert_true(finding_matches_replay(*state, f, &crash) && finding_is_cluster_wide(f));
}

static void test_moved_crash_explains_the_cases_that_it_aborts(void **state)
{
    Finding *f = find_in_corpus(*state, "index-on-refresh-view-crashes-server");
    Failure cause = f->failure, aborted = {.kind = FAILURE_CRASH, .operation = "drop-view", .observed = cause.observed};
    cause.location = aborted.location = "src/meta/src/barrier/info.rs:500";
    assert_false(finding_matches(f, RELEASE_NEWEST, &aborted));
    assert_true(finding_matches(f, RELEASE_NEWEST, &cause));
    assert_true(finding_matches(f, RELEASE_NEWEST, &aborted));
}

/* Returns the number of records that the model of `release` fails, and updates `script` from it. */
static size_t update_from_model(Arena *a, Script *script, Release release)
{
    g_autoptr(Target) target = target_open_model(release, false, nullptr);
    target->version = arena_printf(a, "model-RisingWave-%s", release_get_name(release));
    Script selected = script_select_release(a, script, release);
    ExecuteOptions options = {.release = release, .keep_going = true, .checkers = checkers_select(a, CHECKS_RESPONSES)};
    Execution run = execute_script(a, target, &selected, &options);
    size_t changed = update_expectations(a, script, &run, target);
    *script = parse_slt(a, slt_write(a, script));
    return changed;
}

static void test_update_keeps_the_responses_of_other_versions(void **state)
{
    Script s = parse_slt(
        *state, SLT_MAGIC
        "1\n# answered-by: model-RisingWave-3.0.6\n\nstatement ok\nCREATE TABLE t (v int)\n\n"
        "# Kept.\nstatement ok\nCREATE MATERIALIZED VIEW m WITH (refresh.interval.sec = 1) AS SELECT v FROM t\n");
    assert_int_equal(update_from_model(*state, &s, RELEASE_3_0_6), 1);
    assert_int_equal(s.records.items[1].older.len, 0);
    assert_int_equal(update_from_model(*state, &s, RELEASE_NEWEST), 1);
    const char *text = slt_write(*state, &s);
    assert_contains(text, "# Kept.\n# replay: sqlstate XX000\nonlyif before-3.1.0\nstatement error\nCREATE MAT");
    assert_contains(text, "\nskipif before-3.1.0\nstatement ok\nCREATE MAT");
    assert_int_equal(s.records.len, 2);
    for (Release release = RELEASE_3_0_6; release < RELEASE_COUNT; release++)
        assert_int_equal(update_from_model(*state, &s, release), 0);
}

static void test_incomplete_version_conditions_are_rejected(void **state)
{
    static const char *const CASES[][2] = {
        {"onlyif before-3.1.0\nstatement ok\nSELECT 1\n", "no record for the later releases"},
        {"skipif before-3.1.0\nstatement ok\nSELECT 1\n", "x.slt:2: a record with `onlyif before-V`"},
        {"onlyif before-3.1.0\nstatement ok\nSELECT 1\n\nskipif before-3.1.0\nstatement ok\nSELECT 2\n",
         "x.slt:6: a record"},
        {"onlyif before-main\nstatement ok\nSELECT 1\n", "x.slt:1: 'main' is not a version"}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        scratch_write_file("x.slt", CASES[i][0]);
        expect_failure(state, 2, "replay x.slt", CASES[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_presence_follows_backports),
        scratch_test(test_fields_of_first_format_keep_their_meaning),
        scratch_test(test_replay_expects_the_result_of_the_servers_version),
        scratch_test(test_model_follows_the_corpus_headers),
        scratch_test(test_check_knows_the_fix),
        scratch_test(test_manifestation_needs_the_trigger_outside_replay),
        scratch_test(test_moved_crash_explains_the_cases_that_it_aborts),
        scratch_test(test_update_keeps_the_responses_of_other_versions),
        scratch_test(test_incomplete_version_conditions_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
