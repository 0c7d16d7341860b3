/* Runs three tests for every registered checker, through the binary and over libpq: it passes on a correct server, it
 * finds an injected fault, and the command fails if SQL that it depends on is broken. */
#include "harness/checkers/registry.h"
#include "tests/harness/workload_cases.h"

#define SLOW_CREATE RULE("^CREATE MATERIALIZED", "'delay': 0.7") ","
#define SCANS                                                                                                          \
    RULE("FROM rw_backfill_info", "'results': [[['public.a', 'public', 'x', '0'], ['public.b', 'public', 'y', '0']]]") \
    ","
#define PROGRESS(a1, b1, a2, b2)                                                                   \
    SCANS RULE("sum.row_count", "'results': [[['public.a', '" #a1 "'], ['public.b', '" #b1 "']], " \
                                "[['public.a', '" #a2 "'], ['public.b', '" #b2 "']]]")
#define QUERY_ROWS RULE("SELECT n FROM a", "'results': [[['1'], ['2']]]")
#define TWO_ROWS "'results': [[['1'], ['2']]]"
#define TABLE_ROWS RULE("^SELECT . FROM public.a$", TWO_ROWS) ","
#define WRONG_ROWS RULE(READ_VIEW, "'results': [[['1']]]") "," RULE(BATCH_QUERY, "'results': [[['1'], ['2']]]")

/* The model does not support a national string, so only the server's plan can decide the response. */
#define UNKNOWN_VIEW_SQL \
    "CREATE MATERIALIZED VIEW m WITH (backfill_order = FIXED(a -> b)) AS SELECT N'national' FROM a, b"
#define SCAN(table)                                            \
    "{\\'name\\': \\'StreamTableScan\\', \\'children\\': [], " \
    "\\'fields\\': {\\'table\\': \\'" table "\\', \\'stream_scan_type\\': \\'SnapshotBackfill\\'}}"
#define JOIN_NODE "{\\'name\\': \\'StreamHashJoin\\', \\'children\\': [" SCAN("a") ", " SCAN("b") "]}"
#define PLAN \
    RULE("FORMAT JSON", "'results': [[['{\\'name\\': \\'StreamMaterialize\\', \\'children\\': [" JOIN_NODE "]}']]]") ","
#define EDGES \
    RULE("^EXPLAIN.*national", "'results': [[['digraph G {'], ['  \\'public.a\\' -> \\'public.b\\';'], ['}']]]")
#define UNUSED_ERROR "Table or source \\u0027b\\u0027 specified in backfill_order is not used in the query"

typedef struct CheckerTest {
    const char *checker, *sql;
    const char *correct;                 /* the rules of a correct server; may be null */
    const char *fault, *fault_variables; /* at least one is set */
    const char *kind;                    /* of the finding for the fault */
    const char *broken;                  /* rules that reject SQL on which the checker depends */
    const char *slt;                     /* replaces `sql` with a workload, which needs the reference database */
    int broken_status;                   /* for `broken`: 3, or 1 if the oracle predicts the response to that SQL */
    bool uses_reference;                 /* `sql` needs the reference database */
} CheckerTest;

static const CheckerTest CHECKER_TESTS[] = {
    {"liveness", VIEW_SQL, .fault_variables = "MOCK_PANIC='^CREATE MATERIALIZED'", .kind = "panic",
     .broken = BROKEN("^SET bypass_cluster_limits = true$"), .broken_status = 3},
    {"server-plan", TABLES_SQL UNKNOWN_VIEW_SQL, .correct = PLAN EDGES,
     .fault = PLAN EDGES "," RULE("^CREATE MATERIALIZED.*national", "'error': '" UNUSED_ERROR "'"), .kind = "mismatch",
     .broken = BROKEN("FORMAT JSON") "," EDGES, .broken_status = 3},
    {"response", VIEW_SQL, .fault = RULE("^CREATE MATERIALIZED", "'error': 'internal error: injected'"),
     .kind = "internal-error", .broken = BROKEN("^SET slow_ddl_notification_secs = 0$"), .broken_status = 3},
    {"order", TABLES_SQL ORDERED_VIEW_SQL,
     .fault = RULE("FIXED", "'after': '^INSERT', 'results': [[['digraph G {'], ['}']]]"), .kind = "mismatch",
     .broken = RULE("^EXPLAIN", "'after': '^INSERT', 'error': 'Invalid column: renamed'"), .broken_status = 1},
    {"flags", VIEW_SQL,
     .fault = RULE("f.fragment_id, f.flags",
                   "'after': '^CREATE MATERIALIZED', 'results': [[['public', 'm', '9', '{MVIEW}', '9']]]"),
     .kind = "mismatch", .broken = BROKEN("f.fragment_id, f.flags"), .broken_status = 3},
    {"reference-rows", VIEW_SQL,
     .correct = TABLE_ROWS RULE(READ_VIEW, TWO_ROWS) "," RULE("^(?!EXPLAIN|CREATE).*SELECT n FROM a", TWO_ROWS),
     .fault = TABLE_ROWS WRONG_ROWS, .kind = "wrong-rows", .broken = TABLE_ROWS BROKEN(READ_VIEW), .broken_status = 3,
     .uses_reference = true},
    {"batch-rows", VIEW_SQL, .fault = WRONG_ROWS, .kind = "wrong-rows", .broken = BROKEN(READ_VIEW),
     .broken_status = 3},
    {"refresh", TABLES_SQL "CREATE MATERIALIZED VIEW m WITH (refresh.interval.sec = 1) AS SELECT n FROM a",
     .fault = WRONG_ROWS, .kind = "wrong-rows", .broken = BROKEN("max.committed_epoch"), .broken_status = 3},
    {"equivalence", TABLES_SQL "FLUSH; SELECT n FROM a", .correct = QUERY_ROWS,
     .fault = RULE("IS NULL", "'results': [[['1']]]") "," QUERY_ROWS, .kind = "wrong-rows",
     .broken = BROKEN("^SHOW query_mode") "," QUERY_ROWS, .broken_status = 3},
    {"catalog", TABLES_SQL "ALTER TABLE b ADD COLUMN c int",
     .fault = RULE("^SHOW CREATE TABLE public.b", "'after': '^ALTER', 'results': [[['b', 'CREATE TABLE b (c int)']]]"),
     .kind = "wrong-catalog", .broken = BROKEN("^SHOW CREATE"), .broken_status = 3},
    {"final-rows", .slt = STREAMING_WORKLOAD, .correct = SERVER_WITH_VIEW(IDS_TO_4),
     .fault = SERVER_WITH_VIEW(IDS_TO_3), .kind = "wrong-rows",
     .broken = BROKEN(READ_VIEW) "," SERVER_WITH_VIEW(IDS_TO_4), .broken_status = 3},
    {"committed-reads", .slt = REFRESH_WORKLOAD READ_M, .correct = SERVER_WITH_VIEW(IDS_TO_2 "," IDS_TO_4),
     .fault = SERVER_WITH_VIEW(IDS_TO_3 "," IDS_TO_4), .kind = "wrong-rows", .broken = BROKEN(JOB_STATUS_QUERY),
     .broken_status = 3},
    {"refresh-schedule", .slt = SAMPLED_REFRESH_WORKLOAD, .correct = SERVER_WITH_REFRESH(EPOCH_10, EPOCH_12),
     .fault = SERVER_WITH_REFRESH(EPOCH_10, EPOCH_11), .kind = "wrong-rows", .broken = BROKEN(JOB_STATUS_QUERY),
     .broken_status = 3},
    {"runtime-order", TABLES_SQL "SET backfill_rate_limit = 1; " ORDERED_VIEW_SQL,
     .correct = SLOW_CREATE PROGRESS(1, 0, 2, 1), .fault = SLOW_CREATE PROGRESS(1, 1, 2, 1), .kind = "wrong-order",
     .broken = SCANS BROKEN("sum.row_count"), .broken_status = 3},
    {"leaks", VIEW_SQL "DROP MATERIALIZED VIEW m",
     .fault = RULE("f.fragment_id, f.flags",
                   "'after': '^CREATE MATERIALIZED', 'results': [[['public', 'm', '99', "
                   "'{MVIEW,SNAPSHOT_BACKFILL_STREAM_SCAN,STREAM_SCAN}', '99']]]") "," RULE("FROM rw_actors",
                                                                                            "'results': [[['99']]]"),
     .kind = "leak", .broken = BROKEN("FROM rw_actors"), .broken_status = 3},
    {"recovery", VIEW_SQL,
     .fault =
         RULE("_RECOVERY_START",
              "'after': '^CREATE MATERIALIZED', 'results': [[['e1', 'DATABASE_RECOVERY_START', '{}', '{database}']]]"),
     .kind = "recovery", .broken = BROKEN("_RECOVERY_START"), .broken_status = 3},
};

/* The fixture replaces the initial state, so setup_checker_test() saves it here. */
static const Checker *checker;
static const CheckerTest *test;

static int setup_checker_test(void **state)
{
    checker = *state;
    for (test = CHECKER_TESTS; test < CHECKER_TESTS + COUNT(CHECKER_TESTS); test++)
        if (g_str_equal(test->checker, checker->name) && test->broken && (test->fault || test->fault_variables))
            return scratch_setup(state);
    print_error("CHECKER_TESTS has no complete row for the %s checker\n", checker->name);
    return -1;
}

static void test_correct_server_passes(void **state)
{
    expect_replay_status(state, 0,
                         (ScriptedReplay){.sql = test->sql,
                                          .slt = test->slt,
                                          .uses_reference = test->slt || test->uses_reference,
                                          .rules = test->correct});
    assert_true(get_checker_count(checker->name, "passed") > 0);
}

static void test_injected_fault_is_found(void **state)
{
    expect_replay_status(state, 1,
                         (ScriptedReplay){.sql = test->sql,
                                          .slt = test->slt,
                                          .uses_reference = test->slt || test->uses_reference,
                                          .rules = test->fault,
                                          .variables = test->fault_variables});
    assert_int_equal(get_checker_count(checker->name, "failed"), 1);
    assert_int_equal(get_summary_count("findings"), 1);
    assert_string_equal(get_finding_field(state, "kind"), test->kind);
}

static void test_broken_sql_fails_the_command(void **state)
{
    assert_int_not_equal(test->broken_status, 0);
    ProgramResult result = expect_replay_status(state, test->broken_status,
                                                (ScriptedReplay){.sql = test->sql,
                                                                 .slt = test->slt,
                                                                 .uses_reference = test->slt || test->uses_reference,
                                                                 .rules = test->broken});
    assert_contains(result.out, "Invalid column: renamed");
    if (test->broken_status == 3)
        assert_contains(result.err, "NOT CHECKED");
}

int main(void)
{
    static const struct CMUnitTest TEMPLATES[] = {cmocka_unit_test(test_correct_server_passes),
                                                  cmocka_unit_test(test_injected_fault_is_found),
                                                  cmocka_unit_test(test_broken_sql_fails_the_command)};
    g_auto(Arena) a = {};
    CheckerList checkers = checkers_select(&a, CHECKS_ALL);
    Vec(struct CMUnitTest) tests = {};
    vec_each (c, &checkers)
        for (size_t i = 0; i < COUNT(TEMPLATES); i++)
            vec_push(&a, &tests,
                     (struct CMUnitTest){arena_printf(&a, "%s: %s", (*c)->name, TEMPLATES[i].name),
                                         TEMPLATES[i].test_func, setup_checker_test, scratch_teardown, (void *)*c});
    return _cmocka_run_group_tests("checkers", tests.items, tests.len, nullptr, nullptr);
}
