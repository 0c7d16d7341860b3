/* Tests the reduction of wrong results. A predicate on the script's text stands for the server's bug. */
#include "harness/base/strutil.h"
#include "harness/finding/syntax_pattern.h"
#include "harness/reducer/reduce.h"
#include "harness/reducer/schema_edits.h"
#include "harness/reducer/slice.h"
#include "harness/reducer/syntax_edits.h"
#include "tests/harness/split_script.h"
#include "tests/scratch.h"

static const char *format_script(Arena *a, Script script)
{
    Strings statements = {};
    vec_each (record, &script.records)
        vec_push(a, &statements, record->step.sql);
    return strlist_join(a, &statements, "; ");
}

typedef struct SimulatedBug {
    const char *pattern; /* that the last statement must match */
    const char *text;    /* that the script must contain */
} SimulatedBug;

static bool triggers_bug(void *context, const Script *script)
{
    const SimulatedBug *bug = context;
    g_auto(Arena) a = {};
    Failure failure = {.sql = vec_last(&script->records).step.sql};
    for (size_t i = 0; i + 1 < script->records.len; i++)
        vec_push(&a, &failure.earlier_sql, script->records.items[i].step.sql);
    Constructs constructs = list_constructs(&a, &failure);
    return syntax_pattern_matches(&a, bug->pattern, &constructs) && script_contains(script, bug->text);
}

static const char *reduce_case(Arena *a, const char *sql, SimulatedBug bug)
{
    Reducer reducer = {.test = triggers_bug, .context = &bug, .configs[1].release = RELEASE_NEWEST};
    Script script = split_script(a, sql);
    return format_script(a, reduce_greedily(a, &reducer, &script, REDUCE_EVERYTHING));
}

static void test_query_rows_and_columns_are_reduced(void **state)
{
    assert_string_equal(
        reduce_case(*state,
                    "SET query_mode = local; CREATE TABLE t (a int, b int, c varchar, PRIMARY KEY (b)) APPEND ONLY;"
                    "CREATE TABLE u (a int); CREATE INDEX i ON t (a DESC); INSERT INTO u VALUES (1);"
                    "INSERT INTO t VALUES (1, 2, 'x'), (3, 4, 'y'), (77, 6, 'z'), (7, 8, 'w'); FLUSH;"
                    "SELECT x.b, count(*) FROM t AS x LEFT JOIN u ON u.a = x.a WHERE x.c <> 'q' AND (x.b > 1 OR "
                    "abs(x.a + 2) < 5) GROUP BY 1 ORDER BY 2, 1 LIMIT 10",
                    (SimulatedBug){"call:abs/column+type:int", "(77"}),
        "CREATE TABLE t (a int); INSERT INTO t VALUES (77); FLUSH; SELECT abs(x.a) AS a FROM t AS x");
}

static void test_series_bound_is_bisected(void **state)
{
    assert_contains(reduce_case(*state,
                                "CREATE TABLE t (a int); INSERT INTO t SELECT n FROM generate_series(1, 4000) AS s (n);"
                                "FLUSH; SELECT a FROM t",
                                (SimulatedBug){"table", "generate_series(1, "}),
                    "generate_series(1, 1)");
}

static void test_slice_keeps_dependencies_and_their_flush(void **state)
{
    Script script = split_script(
        *state,
        "SET x = 1; CREATE TABLE t (a int); CREATE TABLE u (a int); CREATE TABLE w (a int);"
        "CREATE INDEX i ON t (a); CREATE INDEX k ON w (a); CREATE SINK s INTO t FROM u; INSERT INTO u VALUES (1);"
        "FLUSH; INSERT INTO w VALUES (1); FLUSH; CREATE MATERIALIZED VIEW m AS SELECT * FROM t; SELECT * FROM m;"
        "CREATE VIEW v AS SELECT * FROM t; SELECT * FROM v");
    assert_string_equal(format_script(*state, slice_script(*state, &script, script.records.len - 1)),
                        "SET x = 1; CREATE TABLE t (a int); CREATE TABLE u (a int); CREATE INDEX i ON t (a); "
                        "CREATE SINK s INTO t FROM u; INSERT INTO u VALUES (1); FLUSH; "
                        "CREATE VIEW v AS SELECT * FROM t; SELECT * FROM v");
}

static void test_view_becomes_a_batch_query_after_the_writes(void **state)
{
    Script script = split_script(*state, "CREATE TABLE t (a int); CREATE MATERIALIZED VIEW m AS SELECT a FROM t;"
                                         "INSERT INTO t VALUES (1)");
    assert_string_equal(format_script(*state, move_subject_to_end(*state, &script, 1, true)),
                        "CREATE TABLE t (a int); INSERT INTO t VALUES (1); FLUSH; SELECT a FROM t");
}

static void test_values_become_their_ranks(void **state)
{
    Script script = split_script(*state, "CREATE TABLE t (k int, d date); INSERT INTO t (d, k) VALUES "
                                         "(DATE '2021-01-01', 9), ('2020-01-01', 8), (NULL, 7);"
                                         "SELECT k FROM t WHERE d < '2021-01-01'::date LIMIT 5");
    assert_string_equal(format_script(*state, list_type_rewrites(*state, &script).items[0].script),
                        "CREATE TABLE t (k int, d int); INSERT INTO t (d, k) VALUES (2, 9), (1, 8), (NULL, 7); "
                        "SELECT k FROM t WHERE d < 2 LIMIT 5");
}

static void test_edits_keep_related_clauses_consistent(void **state)
{
    static const char *const EDITS[][2] = {
        {"SELECT a, b, c FROM t UNION SELECT 1, 2, 3 ORDER BY 3, 2, 1",
         "SELECT a, c FROM t UNION SELECT 1, 3 ORDER BY 2, 1"},
        {"SELECT x FROM (VALUES (1, 2), (3, 4)) AS v (x, y)", "SELECT x FROM (VALUES (1), (3)) AS v (x)"},
        {"SELECT 1 WHERE (a, b) IN (SELECT c, d FROM t)", "SELECT 1 WHERE (b) IN (SELECT d FROM t)"},
        {"WITH c (x) AS (SELECT 1) SELECT x FROM c AS d", "SELECT x FROM (SELECT 1) AS d (x)"},
        {"SELECT (a, b) < (c, d)", "SELECT b < d"},
        {"SELECT 2 * abs(a + 1)", "SELECT 2 * (a + 1)"},
        {"SELECT 1 FROM t FULL OUTER JOIN u ON a", "SELECT 1 FROM t LEFT JOIN u ON a"},
    };
    for (size_t i = 0; i < COUNT(EDITS); i++) {
        Outline outline = outline_parse(*state, EDITS[i][0]);
        Strings all = {};
        vec_each (node, &outline.nodes) {
            Strings edits = list_syntax_edits(*state, &outline, *node);
            vec_extend(*state, &all, &edits);
        }
        if (!strlist_contains(&all, EDITS[i][1]))
            fail_msg("no edit yields '%s' among:\n%s", EDITS[i][1], strlist_join(*state, &all, "\n"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_query_rows_and_columns_are_reduced),
        scratch_test(test_series_bound_is_bisected),
        scratch_test(test_slice_keeps_dependencies_and_their_flush),
        scratch_test(test_view_becomes_a_batch_query_after_the_writes),
        scratch_test(test_values_become_their_ranks),
        scratch_test(test_edits_keep_related_clauses_consistent),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
