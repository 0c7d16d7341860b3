/* Tests that an error of the harness's own SQL is never a pass, and that only facts turn one into a skip. */
#include "harness/executor/execute.h"
#include "tests/harness/scripted_replay.h"

#define BACKGROUND_SQL TABLES_SQL "SET background_ddl = true; CREATE MATERIALIZED VIEW m AS SELECT n FROM a; "
#define RESULT(pattern, type, rows) RULE(pattern, "'types': [" #type "], 'results': [" rows "]")

static ProgramResult replay_with_rules(void **state, int status, const char *sql, const char *rules)
{
    return expect_replay_status(state, status, (ScriptedReplay){.sql = sql, .rules = rules});
}

static void test_run_reports_broken_query_first_and_exits_3(void **state)
{
    ScriptedReplay run = {.rules = BROKEN("f.fragment_id, f.flags"),
                          .command = "run --seed 1 --cases 1 --features ring1,-bad-options --corpus ."};
    const char *output = expect_replay_status(state, 3, run).out;
    assert_true(g_str_has_prefix(strchr(output, '\n'), "\nNOT CHECKED: executor: the fragments query"));
    assert_int_equal(get_summary_count("status"), 3);
    assert_int_equal(get_checker_count("flags", "passed"), 0);
}

static void test_replay_reports_broken_query_first(void **state)
{
    const char *output = replay_with_rules(state, 3, VIEW_SQL, BROKEN("^FLUSH")).out;
    assert_true(g_str_has_prefix(output, "NOT CHECKED: "));
    assert_contains(output, "partial    case.sql");
}

static void test_reduce_and_diff_report_broken_query(void **state)
{
    scratch_write_file("case.sql", VIEW_SQL);
    scratch_write_file("rules.json", str_replace(*state, "[" BROKEN("f.fragment_id, f.flags") "]", "'", "\""));
    MockServer s = start_mock_server(state, "MOCK_RESPONSES=rules.json");
    ProgramResult reduce =
        run_rwconform(state, arena_printf(*state, "reduce case.sql --server %s --disposable", s.server));
    ProgramResult diff =
        run_rwconform(state, arena_printf(*state, "diff case.sql --old %s --new %s --disposable", s.server, s.server));
    signal_and_wait(s.pid, SIGKILL);
    assert_int_equal(reduce.status, 3);
    assert_contains(reduce.err, "NOT CHECKED: executor: the fragments query");
    assert_int_equal(diff.status, 3);
    assert_true(g_str_has_prefix(diff.out, "NOT CHECKED: executor: the fragments query"));
}

static void test_every_broken_query_exits_3(void **state)
{
    static const struct {
        const char *sql, *rules, *message;
    } CASES[] = {
        {VIEW_SQL, BROKEN("^FLUSH"), "batch-rows: FLUSH never succeeded"},
        {VIEW_SQL, BROKEN(BATCH_QUERY), "batch query never succeeded"},
        {VIEW_SQL, RULE("f.fragment_id, f.flags", "'results': [[]]"), "rw_fragments has no row"},
        {VIEW_SQL "DROP TABLE b", BROKEN(READ_VIEW), "reading a view never succeeded"},
        {VIEW_SQL "DROP MATERIALIZED VIEW m", BROKEN("FROM rw_streaming_jobs$"), "running jobs never succeeded"},
        {BACKGROUND_SQL, BROKEN("v.status"), "status query never succeeded"},
        {BACKGROUND_SQL, RULE("v.status", "'results': [[]]"), "no row for the view"},
    };
    for (size_t i = 0; i < COUNT(CASES); i++)
        assert_contains(replay_with_rules(state, 3, CASES[i].sql, CASES[i].rules).err, CASES[i].message);
}

static void test_explained_errors_are_skips(void **state)
{
    static const struct {
        const char *sql, *rules, *reason;
    } CASES[] = {
        {VIEW_SQL, RULE(BATCH_QUERY, "'error': 'Expr error: Division by zero'"), "fails on its data"},
        {VIEW_SQL, RULE("^FLUSH", "'error': 'The cluster is recovering'"), "a recovery interrupted a query"},
        {VIEW_SQL "DROP TABLE b CASCADE",
         RULE(READ_VIEW, "'after': '^DROP TABLE', 'error': 'table not found: m'") "," RULE("^SELECT v.id",
                                                                                           "'results': [[]]"),
         "dropped or renamed indirectly"},
    };
    for (size_t i = 0; i < COUNT(CASES); i++)
        assert_contains(replay_with_rules(state, 0, CASES[i].sql, CASES[i].rules).out, CASES[i].reason);
}

static void test_internal_error_from_view_is_finding_with_failing_reproducer(void **state)
{
    const char *rules = RULE(READ_VIEW, "'error': 'internal error: injected'");
    replay_with_rules(state, 1, VIEW_SQL, rules);
    assert_string_equal(get_finding_field(state, "kind"), "internal-error");
    scratch_write_file("finding.slt", read_contents(state, arena_printf(*state, "rwconform-out/%s",
                                                                        get_finding_field(state, "path"))));
    ScriptedReplay replay = {.rules = rules, .command = "replay finding.slt"};
    assert_contains(expect_replay_status(state, 0, replay).out, "1 reproduced");
}

static void test_type_oids_decide_whether_scale_matters(void **state)
{
    replay_with_rules(state, 0, VIEW_SQL,
                      RESULT(READ_VIEW, 1700, "[['1.10']]") "," RESULT(BATCH_QUERY, 1700, "[['1.1']]"));
    replay_with_rules(state, 1, VIEW_SQL,
                      RESULT(READ_VIEW, 1043, "[['1.10']]") "," RESULT(BATCH_QUERY, 1043, "[['1.1']]"));
    replay_with_rules(state, 0, VIEW_SQL,
                      RESULT(READ_VIEW, 2249, "[['(1.10)']]") "," RESULT(BATCH_QUERY, 2249, "[['(1.1)']]") "," RESULT(
                          "FROM rw_columns c .* ORDER BY c.position$", 1043, "[['struct<n numeric>']]"));
}

static void test_null_differs_from_null_text_in_reproducer(void **state)
{
    replay_with_rules(state, 1, VIEW_SQL,
                      RESULT(READ_VIEW, 1043, "[['NULL']]") "," RESULT(BATCH_QUERY, 1043, "[[null]]"));
    const char *reproducer =
        read_contents(state, arena_printf(*state, "rwconform-out/%s", get_finding_field(state, "path")));
    assert_contains(reproducer, "SELECT '\"' || c1::varchar || '\"' FROM (SELECT * FROM ");
    assert_contains(reproducer, "----\nNULL\n");
    assert_string_equal(get_finding_field(state, "actual"), "\"NULL\"");
}

/* The rules reject the columns and the variable that each release lacks. */
static void test_older_releases_get_their_own_catalog_sql(void **state)
{
#define BEFORE_2_8 BROKEN("v[.]status")
#define BEFORE_2_7 BEFORE_2_8 "," BROKEN("slow_ddl_notification_secs = 0")
    static const char *const RELEASES[][2] = {
        {"2.5", BEFORE_2_7 "," BROKEN("SELECT id FROM rw_streaming_jobs|j[.]id = v")},
        {"2.6", BEFORE_2_7 "," BROKEN("SELECT job|j[.]job")},
        {"2.7", BEFORE_2_8 "," BROKEN("SELECT job|j[.]job")}};
    for (size_t i = 0; i < COUNT(RELEASES); i++) {
        const char *variables =
            arena_printf(*state, "MOCK_VERSION='PostgreSQL 13.14.0-RisingWave-%s.0 (mock)'", RELEASES[i][0]);
        expect_replay_status(state, 0,
                             (ScriptedReplay){.sql = BACKGROUND_SQL "DROP MATERIALIZED VIEW m",
                                              .rules = RELEASES[i][1],
                                              .variables = variables});
        assert_int_equal(get_checker_count("batch-rows", "passed"), 1);
        assert_int_equal(get_checker_count("leaks", "passed"), 1);
    }
}

static void test_timeout_is_hang_unless_rate_limit_explains_it(void **state)
{
#define THROTTLED_SQL(rate) \
    TABLES_SQL "SET backfill_rate_limit = " #rate "; CREATE MATERIALIZED VIEW m AS SELECT n FROM a; "
    static const struct {
        const char *sql, *stall;
        bool is_hang;
    } CASES[] = {
        {THROTTLED_SQL(50), "^CREATE MATERIALIZED VIEW m AS SELECT n FROM a", true},
        {THROTTLED_SQL(1), "^CREATE MATERIALIZED VIEW m AS SELECT n FROM a", false},
        {THROTTLED_SQL(0), "^CREATE MATERIALIZED VIEW m AS SELECT n FROM a", false},
        {THROTTLED_SQL(0) "DROP MATERIALIZED VIEW m", "^DROP MATERIALIZED VIEW m$", true},
        {THROTTLED_SQL(0) "WAIT MATERIALIZED VIEW m", "^WAIT MATERIALIZED VIEW m$", false},
        {THROTTLED_SQL(0) "ALTER MATERIALIZED VIEW m SET BACKFILL_RATE_LIMIT = DEFAULT; WAIT MATERIALIZED VIEW m",
         "^WAIT MATERIALIZED VIEW m$", true},
    };
    for (size_t i = 0; i < COUNT(CASES); i++) {
        ScriptedReplay replay = {.sql = CASES[i].sql,
                                 .rules = RULE("^SELECT count... FROM (public.)?a$", "'results': [[['2']]]"),
                                 .variables = arena_printf(*state, "MOCK_STALL='%s'", CASES[i].stall),
                                 .command = "replay case.sql --timeout 1s"};
        ProgramResult result = expect_replay_status(state, CASES[i].is_hang ? 1 : 3, replay);
        assert_contains(result.out, CASES[i].is_hang ? "Hang" : "at its rate limit");
    }
}

static void test_only_wait_for_all_jobs_needs_isolation(void **state)
{
    static const struct {
        const char *sql;
        bool is_isolated;
    } CASES[] = {{"wait", true},
                 {"WAIT;", true},
                 {"recover", true},
                 {"WAIT MATERIALIZED VIEW m", false},
                 {"SELECT 'RECOVER'", false}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        Script script = {};
        vec_push(*state, &script.records, (Record){.step.sql = CASES[i].sql});
        assert_int_equal(script_needs_isolation(&script), CASES[i].is_isolated);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_run_reports_broken_query_first_and_exits_3),
        scratch_test(test_replay_reports_broken_query_first),
        scratch_test(test_reduce_and_diff_report_broken_query),
        scratch_test(test_every_broken_query_exits_3),
        scratch_test(test_explained_errors_are_skips),
        scratch_test(test_internal_error_from_view_is_finding_with_failing_reproducer),
        scratch_test(test_type_oids_decide_whether_scale_matters),
        scratch_test(test_null_differs_from_null_text_in_reproducer),
        scratch_test(test_older_releases_get_their_own_catalog_sql),
        scratch_test(test_timeout_is_hang_unless_rate_limit_explains_it),
        scratch_test(test_only_wait_for_all_jobs_needs_isolation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
