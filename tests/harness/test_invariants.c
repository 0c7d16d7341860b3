/* Injects a fault for each check of the equivalence and catalog checkers, and tests the reproducer's assertions. */
#include "harness/checkers/definition.h"
#include "tests/harness/scripted_replay.h"

#define TWO_ROWS "[['1'], ['2']]"
#define READ_ROWS RULE("^SELECT (. FROM public.m|n FROM a)$", "'results': [" TWO_ROWS "]")
#define SURPLUS(pattern) RULE("AS surplus .*" pattern, "'results': [[['2', '1']]]") ","
#define EVENTS_SQL                                                                 \
    "CREATE TABLE a (n int, ts timestamptz, WATERMARK FOR ts AS ts) APPEND ONLY; " \
    "INSERT INTO a VALUES (1, '2001-01-01 00:00:00+00'); FLUSH; "
#define DEFINITION(name, after, sql) \
    RULE("^SHOW CREATE .* public." name, "'after': '" after "', 'results': [[['" name "', '" sql "']]]")

typedef struct InjectedFault {
    const char *checker, *field, *sql, *rules;
    const char *assertion; /* a part of the reproducer */
} InjectedFault;

static const InjectedFault FAULTS[] = {
    {"equivalence", "distributed-mode", TABLES_SQL "FLUSH; SELECT n FROM a",
     RULE(BATCH_QUERY, "'after': '^SET query_mode = .distributed', 'results': [[['1']], " TWO_ROWS
                       ", [['1']], " TWO_ROWS "]") "," READ_ROWS,
     "SET query_mode = 'distributed'\n"},
    {"equivalence", "impure-filter", TABLES_SQL "FLUSH; SELECT n FROM a WHERE random() < 0.5",
     SURPLUS("random") RULE("^SELECT n FROM a WHERE", "'results': [[['2']]]"), "GROUP BY c1 HAVING sum(n) > 0\n----\n"},
    {"equivalence", "twin-parallelism", VIEW_SQL,
     RULE("AS surplus", "'after': '^SET streaming_parallelism', 'results': [[['2', '1']]]") "," READ_ROWS,
     "CREATE MATERIALIZED VIEW rwconform_twin AS SELECT n FROM a\n"},
    {"equivalence", "twin-without-refresh",
     TABLES_SQL "FLUSH; CREATE MATERIALIZED VIEW m WITH (refresh.interval.sec = 600) AS SELECT n FROM a",
     SURPLUS("rwconform_twin") READ_ROWS, "(SELECT * FROM rwconform_twin)"},
    {"equivalence", "rows", EVENTS_SQL "CREATE MATERIALIZED VIEW m AS SELECT n FROM a WHERE ts < now()",
     RULE(READ_VIEW, "'results': [[['2']]]") "," RULE("^SELECT n FROM a WHERE", "'results': [[['1']]]"),
     "SELECT * FROM public.m\n----\n1\n"},
    {"equivalence", "closed-windows",
     EVENTS_SQL "CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM a GROUP BY ts EMIT ON WINDOW CLOSE",
     SURPLUS("GROUP BY ts") READ_ROWS, "HAVING sum(n) > 0\n----\n"},
    {"catalog", "show-create", VIEW_SQL,
     DEFINITION("m", "^CREATE MATERIALIZED", "CREATE MATERIALIZED VIEW m AS SELECT n FROM b") "," RULE(
         "^EXPLAIN .VERBOSE. .* FROM a$", "'results': [[['StreamTableScan a']]]"),
     "EXPLAIN (VERBOSE) ${definition}\n----\nStreamTableScan a\n"},
    {"catalog", "outcome", VIEW_SQL,
     DEFINITION("m", "^CREATE MATERIALIZED", "CREATE MATERIALIZED VIEW m AS SELECT lost FROM a"),
     "EXPLAIN (VERBOSE) ${definition}"},
    {"catalog", "renamed-reference", VIEW_SQL "ALTER TABLE a RENAME TO z",
     DEFINITION("z", "^ALTER", "CREATE TABLE z (n int)") "," DEFINITION(
         "m", "^ALTER", "CREATE MATERIALIZED VIEW m AS SELECT n FROM a"),
     "EXPLAIN (VERBOSE) ${definition}"},
    {"catalog", "unblocked-drop", VIEW_SQL,
     RULE("^SELECT id FROM rw_catalog.rw_relations", "'results': [[['9']]]") "," RULE("^DROP TABLE public.a$",
                                                                                      "'results': [[]]"),
     "statement error\nDROP TABLE public.a\n"},
    {"catalog", "dropped-job", VIEW_SQL "DROP MATERIALIZED VIEW m",
     RULE(
         "f.fragment_id, f.flags",
         "'after': '^CREATE MATERIALIZED', 'results': [[['public', 'm', '99', "
         "'{MVIEW,SNAPSHOT_BACKFILL_STREAM_SCAN,STREAM_SCAN}', '99']]]") "," RULE("rw_depend",
                                                                                  "'results': [[['99', 'rw_depend']]]"),
     "WHERE id IN (${job})"},
};

/* The fixture replaces the initial state, so setup_fault_test() saves it here. */
static const InjectedFault *fault;

static int setup_fault_test(void **state)
{
    fault = *state;
    return scratch_setup(state);
}

static void test_fault_is_found_and_asserted(void **state)
{
    expect_replay_status(
        state, 1,
        (ScriptedReplay){.sql = fault->sql, .rules = fault->rules, .command = "replay case.sql --postgres none"});
    assert_int_equal(get_checker_count(fault->checker, "failed"), 1);
    assert_int_equal(get_summary_count("findings"), 1);
    assert_string_equal(get_finding_field(state, "field"), fault->field);
    g_autofree char *reproducer = nullptr;
    assert_true(g_file_get_contents(arena_printf(*state, "rwconform-out/%s", get_finding_field(state, "path")),
                                    &reproducer, nullptr, nullptr));
    assert_contains(reproducer, fault->assertion);
}

static void test_alter_may_change_only_its_own_part(void **state)
{
#define COLUMNS "CREATE TABLE t (n INT, s STRUCT<a INT, b INT>, "
#define CONNECTOR " WITH (connector = 'datagen') FORMAT PLAIN ENCODE JSON"
    static const char BEFORE[] = COLUMNS "WATERMARK FOR n AS n - 5) APPEND ONLY" CONNECTOR;
    static const char *const CASES[][3] = {
        {"DROP CONNECTOR", COLUMNS "WATERMARK FOR n AS n - 5) APPEND ONLY", ""},
        {"DROP CONNECTOR", COLUMNS "m INT) APPEND ONLY", "WATERMARK FOR n AS n - 5"},
        {"ADD COLUMN m INT", COLUMNS "m INT, WATERMARK FOR n AS n - 5)" CONNECTOR, "APPEND ONLY"},
        {"ADD COLUMN m INT", COLUMNS "m INT, WATERMARK FOR n AS n - 5) APPEND ONLY", "connector = 'datagen'"},
        {"DROP COLUMN s", "CREATE TABLE t (n INT, WATERMARK FOR n AS n - 5) APPEND ONLY" CONNECTOR, ""},
        {"RENAME TO u", "CREATE TABLE u (n INT, WATERMARK FOR n AS n - 5) APPEND ONLY" CONNECTOR,
         "s STRUCT<a INT, b INT>"},
    };
    for (size_t i = 0; i < COUNT(CASES); i++) {
        Statement alter = statement_parse(*state, arena_printf(*state, "ALTER TABLE t %s", CASES[i][0]));
        assert_string_equal(definition_find_lost_part(*state, BEFORE, CASES[i][1], &alter) ?: "", CASES[i][2]);
    }
}

static void test_table_created_from_a_query_is_not_compared_by_plan(void **state)
{
    expect_replay_status(
        state, 0,
        (ScriptedReplay){.sql = "CREATE TABLE t AS SELECT 1 AS n",
                         .rules =
                             RULE("^EXPLAIN .VERBOSE. .* AS SELECT", "'results': [[['no columns']]]") "," DEFINITION(
                                 "t", "^CREATE TABLE", "CREATE TABLE t (n int)")});
    assert_int_equal(get_checker_count("catalog", "failed"), 0);
}

int main(void)
{
    struct CMUnitTest tests[COUNT(FAULTS) + 2] = {scratch_test(test_table_created_from_a_query_is_not_compared_by_plan),
                                                  scratch_test(test_alter_may_change_only_its_own_part)};
    for (size_t i = 0; i < COUNT(FAULTS); i++)
        tests[i + 2] = (struct CMUnitTest){FAULTS[i].field, test_fault_is_found_and_asserted, setup_fault_test,
                                           scratch_teardown, (void *)&FAULTS[i]};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
