#include "tests/cli/program.h"

#define USER_SQL                                                                                                  \
    "CREATE TABLE a (v int);\nCREATE TABLE b (v int, w int);\nCREATE TABLE idle (v int);\n"                       \
    "CREATE SOURCE s (v int) WITH (connector = 'pulsar', auth.token = 'hunter2') FORMAT PLAIN ENCODE JSON;\n"     \
    "CREATE MATERIALIZED VIEW r WITH (refresh.interval.sec = 60) AS SELECT v, w FROM dev.public.b WHERE w > 1;\n" \
    "CREATE VIEW on_r AS SELECT v FROM r;\n"                                                                      \
    "CREATE MATERIALIZED VIEW r2 WITH (refresh.interval.sec = 0) AS SELECT v FROM a;\n"                           \
    "CREATE TABLE a (v int);\n"

static void test_cause_is_reported_once_with_minimal_example(void **state)
{
    scratch_write_file("f.sql", USER_SQL);
    ProgramResult result = expect_status(state, 1, "diff --json --old release:main --new release:3.0 f.sql");
    assert_null(strstr(result.out, "hunter2"));
    json_auto_t *report = json_loads(result.out, 0, nullptr);
    int consequences = 0, expected = 0, rejected = 0, reworded = 0;
    const char *kind, *cause, *example, *location, *second_kind;
    assert_int_equal(json_unpack(report, "{si s[{ss ss sb ss s{si si} s[s]} {ss}!]}", "consequences", &consequences,
                                 "differences", "kind", &kind, "cause", &cause, "expected", &expected, "example",
                                 &example, "statements", "newly refused", &rejected, "reworded", &reworded, "places",
                                 &location, "kind", &second_kind),
                     0);
    assert_string_equal(kind, "newly refused");
    assert_string_equal(cause, "batch_refresh");
    assert_true(expected);
    assert_int_equal(rejected + reworded, 2);
    assert_string_equal(location, "f.sql:5");
    assert_int_equal(count_occurrences(example, "CREATE"), 2);
    assert_null(strstr(example, "WHERE"));
    assert_string_equal(second_kind, "reworded");
    assert_int_equal(consequences, 1);
}

static void test_release_does_not_differ_from_itself(void **state)
{
    expect_output(state, 0, "diff --old release:3.0 --new release:3.0 --cases 3", "No differences.");
}

static void test_model_differences_match_release_table(void **state)
{
    ProgramResult result = expect_status(state, 1, "diff --old release:3.0 --new release:main --cases 5");
    assert_contains(result.out, " Unexplained: 0.");
    assert_int_equal(count_occurrences(result.out, "[batch_refresh]"), 1);
}

static void test_bug_is_listed_apart_from_behavior_changes(void **state)
{
    scratch_write_file("f.sql",
                       "CREATE TABLE t (v int);\nCREATE MATERIALIZED VIEW one AS SELECT count(*) AS n FROM t;\n"
                       "CREATE MATERIALIZED VIEW m AS WITH c AS CHANGELOG FROM one SELECT n FROM c;\n"
                       "CREATE MATERIALIZED VIEW r WITH (refresh.interval.sec = 60) AS SELECT v FROM t;\n");
    const char *out = expect_status(state, 1, "diff --old release:3.0 --new release:main f.sql").out;
    assert_contains(out, "== Fixed bugs ==\n\n1. fixed [changelog-of-one-worker-view-crashes-server]");
    assert_contains(out, "== Behavior changes ==\n\n2. newly accepted [batch_refresh]");
    assert_contains(out, "(bugs: 0, fixed bugs: 1, behavior changes: 1). Unexplained: 0.");
    expect_output(state, 1, "diff --old release:main --new release:3.0 f.sql",
                  "== Bugs of the new version ==\n\n1. newly crashing [changelog-of");
}

static void test_recording_replaces_old_target(void **state)
{
    scratch_write_file("f.sql", USER_SQL);
    expect_status(state, 0, "diff --old release:3.0 --new release:3.0 --record old.jsonl f.sql");
    expect_output(state, 1, "diff --old old.jsonl --new release:main f.sql", "newly accepted [batch_refresh]");
    scratch_write_file("other.sql", "CREATE TABLE other (v int)");
    expect_failure(state, 3, "diff --old old.jsonl --new release:main other.sql", "the recording does not contain");
}

static void test_unpredicted_order_fails(void **state)
{
    scratch_write_file("f.sql",
                       "CREATE TABLE a (v int);\nCREATE MATERIALIZED VIEW m WITH (backfill_order = AUTO) AS SELECT "
                       "pg_get_viewdef(v) AS v FROM a");
    expect_failure(state, 3, "diff --old release:3.0 --new release:3.1 f.sql", "--allow-unknown");
    expect_status(state, 0, "diff --old release:3.0 --new release:3.1 --allow-unknown f.sql");
    expect_failure(state, 2, "diff --old release:3.0 f.sql", "specify both versions");
}

int main()
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_cause_is_reported_once_with_minimal_example),
        scratch_test(test_release_does_not_differ_from_itself),
        scratch_test(test_model_differences_match_release_table),
        scratch_test(test_bug_is_listed_apart_from_behavior_changes),
        scratch_test(test_recording_replaces_old_target),
        scratch_test(test_unpredicted_order_fails),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
