/* Tests which failures are classified as having the same cause. */
#include "harness/finding/change.h"
#include "harness/triage/triage.h"
#include "tests/testing.h"

#define SET(...) {(const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__})), 0}
#define CRASH(line, text, name) {.kind = FAILURE_CRASH, .location = (line), .observed = (text), .frame = (name)}
#define WRONG_ROWS(...) {.kind = FAILURE_ROWS, .field = FIELD_ROWS, __VA_ARGS__}
#define ERROR(cause) "Failed to run the query\n\nCaused by:\n  " cause "\n"
#define CATALOG(cause)                                                                                                 \
    "Failed to run the query\n\nCaused by these errors (recent errors listed first):\n  1: Catalog error\n  2: " cause \
    "\n"

static Failure build_mismatch(const char *field, const char *expected, const char *observed)
{
    Failure failure = {.expected = expected, .observed = observed};
    failure_parse_field(&failure, field);
    return failure;
}

static void assert_same_cause(Failure known, Failure actual)
{
    assert_true(failure_matches(&known, &actual));
    assert_int_equal(failure_compute_signature(&known), failure_compute_signature(&actual));
}

static void assert_different_causes(Failure known, Failure actual)
{
    assert_false(failure_matches(&known, &actual));
    assert_int_not_equal(failure_compute_signature(&known), failure_compute_signature(&actual));
}

static void test_signature_ignores_names_and_numbers(void **)
{
    assert_same_cause(
        build_mismatch("outcome", ERROR("Table or source 'orders' specified in backfill_order is not used"), "ok"),
        build_mismatch("outcome", ERROR("Table or source 'App.\"it's\"' specified in backfill_order is not used"),
                       "ok"));
    assert_same_cause(build_mismatch("outcome", "ok", CATALOG("table not found: a")),
                      build_mismatch("outcome", "ok", CATALOG("table not found: My Table")));
    assert_same_cause(build_mismatch("outcome", ERROR("fragment {id} has nodes"), "ok"),
                      build_mismatch("outcome", ERROR("fragment 12 has nodes"), "ok"));
    assert_different_causes(build_mismatch("outcome", "ok", CATALOG("table not found: a")),
                            build_mismatch("outcome", "ok", CATALOG("schema not found: a")));
    assert_different_causes(build_mismatch("outcome", "ok", CATALOG("table not found: a")),
                            build_mismatch("outcome", CATALOG("table not found: a"), "ok"));
}

static void test_rewording_is_same_cause_across_messages(void **)
{
    assert_same_cause(
        build_mismatch("message", CATALOG("table with name a exists"), CATALOG("table named a already exists")),
        build_mismatch("message", CATALOG("materialized view with name b exists"),
                       CATALOG("materialized view named b already exists")));
    assert_same_cause(build_mismatch("message", ERROR("Invalid Parameter Value: Duplicated option: a"),
                                     ERROR("Invalid parameter value: Duplicated option: a")),
                      build_mismatch("message", ERROR("Invalid Parameter Value: only strings"),
                                     ERROR("Invalid parameter value: only strings")));
}

static void test_removed_check_matches_errors_it_masked(void **)
{
    Failure removed_check =
        build_mismatch("outcome", ERROR("Protocol error: unexpected options in WITH clause: [\"a\"]"), "ok");
    Failure later = build_mismatch("message", removed_check.expected, ERROR("Backfill order strategy has a cycle"));
    assert_true(failure_matches(&removed_check, &later));
}

static void test_new_bug_does_not_reuse_known_bug_slug(void **)
{
    g_auto(Arena) a = {};
    Finding old = {.slug = "old", .known = true, .failure = CRASH("src/a.rs:1", "one", nullptr)}, *all = &old;
    old.failure.known_bug = "old";
    Triage triage = {.target = target_open_model(RELEASE_NEWEST, false, nullptr),
                     .release = RELEASE_NEWEST,
                     .known = &(Findings){&all, 1, 1}};
    Reproduction reproduction = {.failure = old.failure};
    assert_string_equal(triage_build_finding(&a, &triage, &reproduction, 1, 1).slug, "old");
    reproduction.failure.observed = "another";
    assert_string_equal(triage_build_finding(&a, &triage, &reproduction, 1, 1).slug, "server-crash-another");
    target_free(triage.target);
}

static void test_panic_survives_new_line_file_and_frame(void **)
{
    Failure known = CRASH("src/a.rs:10", "no actor 7 in Fragment { id: 3 }", "f");
    assert_same_cause(known, (Failure)CRASH("src/a.rs:99", "no actor 12 in Fragment { id: 4 }", nullptr));
    assert_same_cause(known, (Failure)CRASH("src/other/b.rs:99", "no actor 12 in Fragment { id: 4 }", "g"));
    assert_different_causes(known, (Failure)CRASH("src/a.rs:10", "no worker 7 in Fragment { id: 3 }", "f"));
}

static void test_generic_message_needs_same_site_and_shape(void **)
{
    static const char *const MESSAGES[] = {
        "called `Option::unwrap()` on a `None` value", "assertion failed: x.is_empty()",
        "index out of bounds: the len is 1 but the index is 1", "assertion `left == right` failed", "should exist"};
    for (size_t i = 0; i < COUNT(MESSAGES); i++) {
        Failure known = CRASH("src/barrier/info.rs:476", MESSAGES[i], "f");
        known.operation = "create-index";
        Failure actual = known;
        actual.location = "src/graph/info/mod.rs:500";
        actual.frame = "g";
        assert_same_cause(known, actual);
        actual.operation = "create-subscription";
        assert_different_causes(known, actual);
        actual.operation = known.operation;
        actual.location = "src/barrier/edges.rs:476";
        assert_different_causes(known, actual);
        actual.frame = known.frame;
        assert_true(failure_matches(&known, &actual));
    }
}

static void test_generic_frontend_panic_needs_same_clauses(void **)
{
    Failure known = {FAILURE_PANIC, .operation = "explain", .location = "src/mapping.rs:156",
                     .observed = "index out of bounds: the len is 1 but the index is 1",
                     .sql = "SELECT max(a) OVER () FROM t"};
    Failure actual = known;
    actual.location = "src/mapping.rs:157";
    actual.operation = "select";
    actual.sql = "SELECT * FROM v";
    assert_different_causes(known, actual);
    actual.earlier_sql = (Strings)SET("CREATE VIEW v AS SELECT min(b) OVER () FROM u");
    assert_same_cause(known, actual);
}

static void test_disabled_recovery_panic_does_not_merge_jobs(void **)
{
    Failure known = CRASH("src/worker.rs:822", "database 3 failure reported from 1 but recovery not enabled", "f");
    Failure actual = known;
    known.traits.operators = (Strings)SET("HashJoin");
    actual.traits.operators = (Strings)SET("TopN");
    assert_different_causes(known, actual);
}

static void test_sqlstate_change_is_one_cause_per_error_class(void **)
{
    Failure known = build_mismatch("sqlstate", "XX000", "42601"), actual = known;
    known.error_message = ERROR("sql parser error: expected AS, found: x");
    actual.error_message = ERROR("sql parser error: Unterminated string literal");
    assert_same_cause(known, actual);
    actual.error_message = ERROR("Bind error: failed to bind expression: a");
    assert_different_causes(known, actual);
    g_auto(Arena) a = {};
    BehaviorChange change = failure_describe_change(&a, &known);
    assert_string_equal(change.title, "SQLSTATE changed from XX000 to 42601 (sql parser error)");
    assert_string_equal(change.old_text, "XX000");
    assert_string_equal(change.new_text, "42601");
}

static void test_behavior_row_is_one_cause(void **)
{
    Failure known = build_mismatch("outcome", ERROR("unexpected option"), "ok"),
            actual = build_mismatch("flags", "A", "B");
    known.difference = actual.difference = "batch_refresh";
    assert_same_cause(known, actual);
    actual = known;
    actual.difference = nullptr;
    assert_true(failure_matches(&known, &actual));
    actual.difference = "replace_sink";
    assert_different_causes(known, actual);
}

static void test_mismatches_are_classified(void **)
{
    Failure edges = build_mismatch("order", "a -> b", ""), planner = edges, bug = edges;
    planner.plan_check = PLAN_AGREES;
    bug.plan_check = PLAN_DISAGREES;
    Failure reworded = build_mismatch("message", ERROR("no such view"), ERROR("no such relation")),
            internal = build_mismatch("message", ERROR("no such view"), ERROR("internal error: no plan"));
    assert_true(failure_is_change(&planner) && failure_is_change(&reworded));
    assert_false(failure_is_change(&edges) || failure_is_change(&bug) || failure_is_change(&internal));
    Failure rejected = build_mismatch("outcome", SUCCESS_TEXT, ERROR("no such view")),
            meta_error =
                build_mismatch("outcome", SUCCESS_TEXT,
                               "Failed to run the query\n\nCaused by these errors (recent errors listed first):\n"
                               "  1: gRPC request to meta service failed: Internal error\n"
                               "  2: failed to parse the stored definition\n");
    assert_true(failure_is_change(&rejected));
    assert_false(failure_is_change(&meta_error));
    assert_false(failure_is_change(&(Failure){.kind = FAILURE_PANIC, .difference = "batch_refresh"}));
    assert_different_causes(planner, bug);
    assert_different_causes(planner, edges);
}

static void test_wrong_rows_match_by_reduced_case_traits(void **)
{
    Failure known = WRONG_ROWS(.traits = {SET("refresh-view"), SET("HashAgg"), {}});
    Failure actual = WRONG_ROWS(.traits = {SET("refresh-view"), SET("HashAgg", "TopN"), SET("retract")});
    assert_true(failure_matches(&known, &actual));
    assert_false(failure_matches(&actual, &known));
    actual.traits.objects = (Strings)SET("materialized-view");
    assert_different_causes(known, actual);
}

static void test_trigger_match_is_limited_to_finding_traits(void **)
{
    Failure known = {
        .kind = FAILURE_CRASH, .operation = "create-index", .traits.objects = SET("index", "refresh-view")};
    Failure step = {.operation = "create-index", .traits = {SET("index", "refresh-view"), {}, SET("recover")}};
    assert_true(failure_matches_trigger(&known, &step));
    step.traits.objects = (Strings)SET("index", "table");
    assert_false(failure_matches_trigger(&known, &step));
    Failure any_view = {.kind = FAILURE_CRASH,
                        .operation = "create-materialized-view",
                        .traits.objects = SET("materialized-view", "table")};
    assert_false(failure_matches_trigger(&any_view, &any_view));
}

static Failure build_recovery(const char *reason, bool has_join, const char *known_bug)
{
    static const char *join[] = {"HashJoin"};
    return (Failure){
        .kind = FAILURE_RECOVERY, .observed = reason, .traits.operators = {join, has_join, 0}, .known_bug = known_bug};
}

static void test_recovery_is_identified_by_reason_or_known_bug(void **)
{
    assert_same_cause(build_recovery("failed over: model not found for job 3", true, nullptr),
                      build_recovery("failed over: model not found for job 41", false, nullptr));
    assert_different_causes(build_recovery("failed over: model not found for job 3", true, nullptr),
                            build_recovery("failed over: job id not found", true, nullptr));
    const char *generic_reason = "failed over: database 4 report failure from 1";
    Failure known = build_recovery(generic_reason, false, "one"), same = build_recovery(generic_reason, true, "one"),
            other = build_recovery(generic_reason, true, nullptr);
    assert_true(failure_matches(&known, &same));
    assert_false(failure_matches(&known, &other));
    Failure rows = {.kind = FAILURE_ROWS, .field = FIELD_ROWS, .known_bug = "one"},
            with_reason = build_recovery("failed over: job id not found", true, "one");
    assert_true(failure_matches(&rows, &same));
    assert_false(failure_matches(&rows, &other));
    assert_false(failure_matches(&rows, &with_reason));
}

static void test_known_hang_does_not_mask_other_hangs(void **)
{
    Failure known = {.kind = FAILURE_HANG, .operation = "create-materialized-view", .known_bug = "one"}, same = known,
            other = known;
    other.known_bug = nullptr;
    assert_true(failure_matches(&known, &same));
    assert_false(failure_matches(&known, &other));
}

static Failure build_wrong_rows(const char *query, const char *expected, const char *observed)
{
    static const char *view[] = {"CREATE VIEW totals AS SELECT k, sum(v) AS total FROM t GROUP BY k"};
    return (Failure)WRONG_ROWS(.sql = query, .expected = expected, .observed = observed, .earlier_sql = {view, 1, 0});
}

static void test_zero_instead_of_null_needs_sum_in_that_column(void **)
{
    Failure known = build_wrong_rows("SELECT k, sum(v) FROM t GROUP BY k", "1 NULL", "1 0");
    assert_same_cause(
        known, build_wrong_rows("SELECT s, k FROM (SELECT k, sum(v) AS s FROM t) x", "2 3\nNULL 4", "0.00 4\n2 3"));
    assert_same_cause(known, build_wrong_rows("SELECT total FROM totals", "NULL", "0"));
    assert_different_causes(known, build_wrong_rows(known.sql, "1 NULL", "1 10"));
    assert_different_causes(known, build_wrong_rows(known.sql, "NULL 1", "0 1"));
    assert_different_causes(known, build_wrong_rows(known.sql, "1 0\n2 NULL", "1 NULL\n2 NULL"));
    assert_different_causes(known, build_wrong_rows("SELECT k, max(v) FROM t GROUP BY k", "1 NULL", "1 0"));
    assert_different_causes(known, build_wrong_rows("SELECT k FROM totals", "NULL", "0"));
}

static void test_boolean_instead_of_null_needs_boolean_aggregate(void **)
{
    Failure known = build_wrong_rows("SELECT k, bool_or(b) FROM t GROUP BY k", "1 NULL", "1 f");
    assert_same_cause(known, build_wrong_rows("SELECT bool_and(b) FROM t", "NULL", "t"));
    assert_different_causes(known, build_wrong_rows(known.sql, "1 NULL", "1 0"));
    assert_different_causes(known, build_wrong_rows(known.sql, "1 t", "1 f"));
    assert_different_causes(known, build_wrong_rows("SELECT k, k NOT IN (SELECT v FROM u) FROM t", "1 NULL", "1 t"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_signature_ignores_names_and_numbers),
        cmocka_unit_test(test_rewording_is_same_cause_across_messages),
        cmocka_unit_test(test_removed_check_matches_errors_it_masked),
        cmocka_unit_test(test_new_bug_does_not_reuse_known_bug_slug),
        cmocka_unit_test(test_panic_survives_new_line_file_and_frame),
        cmocka_unit_test(test_generic_message_needs_same_site_and_shape),
        cmocka_unit_test(test_generic_frontend_panic_needs_same_clauses),
        cmocka_unit_test(test_disabled_recovery_panic_does_not_merge_jobs),
        cmocka_unit_test(test_sqlstate_change_is_one_cause_per_error_class),
        cmocka_unit_test(test_behavior_row_is_one_cause),
        cmocka_unit_test(test_mismatches_are_classified),
        cmocka_unit_test(test_wrong_rows_match_by_reduced_case_traits),
        cmocka_unit_test(test_trigger_match_is_limited_to_finding_traits),
        cmocka_unit_test(test_recovery_is_identified_by_reason_or_known_bug),
        cmocka_unit_test(test_zero_instead_of_null_needs_sum_in_that_column),
        cmocka_unit_test(test_boolean_instead_of_null_needs_boolean_aggregate),
        cmocka_unit_test(test_known_hang_does_not_mask_other_hangs),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
