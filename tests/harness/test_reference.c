/* Tests the translation to PostgreSQL against a real PostgreSQL, with no RisingWave. */
#include "harness/base/strutil.h"
#include "harness/reference/differences.h"
#include "harness/reference/reference.h"
#include "tests/scratch.h"

#include <unistd.h>

static Postgres *postgres;
static const Step STEP = {};

typedef struct Example {
    const char *setup;    /* statements that the server accepted */
    const char *subject;  /* a query, or the name of a relation */
    const char *expected; /* sorted rows separated by `|`, or `skip: ` and a part of the reason */
} Example;

static const char *evaluate(Arena *a, Reference *r, const char *subject)
{
    ReferenceResult result = strchr(subject, ' ') ? reference_evaluate_query(r, a, &STEP, subject)
                                                  : reference_evaluate_relation(r, a, &STEP, subject);
    Strings rows = response_format_rows(a, &result.rows, !result.is_ordered);
    return result.skip_reason ? arena_printf(a, "skip: %s %s", result.skip_reason, result.error ? result.error : "")
                              : strlist_join(a, &rows, "|");
}

static void check_examples(const Example *examples, size_t count)
{
    size_t failure_count = 0;
    for (const Example *e = examples; e < examples + count; e++) {
        g_auto(Arena) a = {};
        Reference *r = reference_open(&a, &(ReferenceOptions){.postgres = postgres, .database = "dev"});
        reference_apply(r, &STEP, e->setup);
        const char *actual = evaluate(&a, r, e->subject);
        reference_close(r);
        if (g_str_has_prefix(e->expected, "skip: ")
                ? !g_str_has_prefix(actual, "skip: ") || !strstr(actual, e->expected + strlen("skip: "))
                : !g_str_equal(actual, e->expected)) {
            print_error("%s\n  after    %s\n  expected %s\n  actual   %s\n", e->subject, e->setup, e->expected, actual);
            failure_count++;
        }
    }
    assert_int_equal(failure_count, 0);
}

#define CHECK_EXAMPLES(...) check_examples((const Example[]){__VA_ARGS__}, COUNT(((const Example[]){__VA_ARGS__})))

#define KEYED(clauses) "CREATE TABLE t (k int PRIMARY KEY, v int, w int) " clauses ";"
#define CONFLICTS \
    "INSERT INTO t VALUES (1, 5, 1), (NULL, 1, 1), (1, 3, NULL); INSERT INTO t VALUES (NULL, NULL, 2), (1, 4, NULL);"

static void test_conflicts_follow_the_table_behavior(void **)
{
    CHECK_EXAMPLES(
        {KEYED("") CONFLICTS, "t", "1 4 NULL|NULL NULL 2"},
        {KEYED("ON CONFLICT DO NOTHING") CONFLICTS, "t", "1 5 1|NULL 1 1"},
        {KEYED("ON CONFLICT DO UPDATE IF NOT NULL") CONFLICTS "FLUSH; UPDATE t SET v = 0, w = NULL", "t",
         "1 0 1|NULL 0 2"},
        {KEYED("ON CONFLICT OVERWRITE WITH VERSION COLUMN (v)") CONFLICTS "FLUSH; UPDATE t SET v = 2", "t",
         "1 5 1|NULL 2 1"},
        {KEYED("ON CONFLICT DO NOTHING") CONFLICTS "FLUSH; UPDATE t SET v = 2", "t", "1 2 1|NULL 2 1"},
        {KEYED("APPEND ONLY") CONFLICTS, "t", "1 5 1|NULL 1 1"},
        {KEYED("ON CONFLICT DO UPDATE IF NOT NULL") CONFLICTS, "t", "1 4 1|NULL 1 2"},
        {KEYED("ON CONFLICT OVERWRITE WITH VERSION COLUMN (v)") CONFLICTS, "t", "1 5 1|NULL 1 1"},
        {KEYED("ON CONFLICT DO UPDATE IF NOT NULL WITH VERSION COLUMN (v)") "INSERT INTO t VALUES (1, 2, 7), (1, 1, "
                                                                            "8), (1, 2, NULL), (1, 3, NULL)",
         "t", "1 3 7"},
        {KEYED("") "INSERT INTO t SELECT n % 2, n FROM generate_series(1, 4) AS s (n)", "t", "skip: no defined order"},
        {KEYED("") "INSERT INTO t SELECT n % 2, 7 FROM generate_series(1, 4) AS s (n)", "t", "0 7 NULL|1 7 NULL"});
}

#define GENERATED "CREATE TABLE t (k int PRIMARY KEY, n int DEFAULT 4, twice int NOT NULL AS n * 2);"

static void test_writes_pass_defaults_generated_columns_and_filters(void **)
{
    CHECK_EXAMPLES(
        {GENERATED "INSERT INTO t (k) VALUES (1); INSERT INTO t VALUES (2, NULL), (3, 1)", "t", "1 4 8|3 1 2"},
        {GENERATED "INSERT INTO t VALUES (1, 1), (2, 2), (3, 3); FLUSH; UPDATE t SET n = n + 5 WHERE k > 1; FLUSH;"
                   "DELETE FROM t WHERE t.n = (SELECT max(n) FROM t)",
         "t", "1 1 2|2 7 14"},
        {GENERATED "INSERT INTO t VALUES (1, 1); DELETE FROM t", "t", "skip: no FLUSH"},
        {GENERATED "SET implicit_flush = true; INSERT INTO t VALUES (1, 1); UPDATE t SET n = DEFAULT", "t", "1 4 8"},
        {GENERATED "INSERT INTO t VALUES (1, 1); RECOVER", "t", "skip: recovery"},
        {GENERATED "INSERT INTO t VALUES (1, (random() * 9)::int)", "t", "skip: volatile"},
        {"CREATE TABLE t (n int, m map(int, int)); INSERT INTO t VALUES (1, MAP {1: 2})", "SELECT n FROM t", "1"},
        {"CREATE TABLE t (n int, m map(int, int)); INSERT INTO t VALUES (1, MAP {1: 2})", "t", "skip: no map"});
}

#define WATERMARKED "CREATE TABLE t (at int, WATERMARK FOR at AS at - 5) APPEND ONLY; INSERT INTO t VALUES (100), (1);"

static void test_late_rows_are_dropped_only_where_that_is_certain(void **)
{
    CHECK_EXAMPLES({WATERMARKED "FLUSH; INSERT INTO t VALUES (94), (95), (NULL)", "t", "1|100|95"},
                   {WATERMARKED "INSERT INTO t VALUES (95)", "t", "1|100|95"},
                   {WATERMARKED "INSERT INTO t VALUES (94)", "t", "skip: late row"});
}

#define PAIRS "CREATE TABLE t (k int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 10), (2, 10), (3, NULL); FLUSH;"

static void test_definitions_survive_renames_and_new_columns(void **)
{
    CHECK_EXAMPLES(
        {PAIRS "CREATE MATERIALIZED VIEW m AS SELECT * FROM t WHERE k = 1; ALTER TABLE t ADD COLUMN z int DEFAULT 7;"
               "ALTER TABLE t RENAME TO u",
         "SELECT * FROM m, u WHERE u.k = 3", "1 10 3 NULL 7"},
        {PAIRS "ALTER TABLE t DROP COLUMN v; ALTER TABLE t ADD v varchar; INSERT INTO t VALUES (1, 'a')", "t",
         "1 a|2 NULL|3 NULL"},
        {PAIRS "CREATE SCHEMA s; SET search_path TO s, public; CREATE VIEW t (n) AS SELECT count(*) FROM public.t",
         "SELECT n FROM t", "3"},
        {PAIRS "CREATE TABLE u (k int); ALTER TABLE t SWAP WITH u; CREATE INDEX i ON u (v DESC)",
         "SELECT max(k) FROM u", "3"},
        {PAIRS "CREATE MATERIALIZED VIEW m AS SELECT 1 FROM t; DROP TABLE t CASCADE", "m", "skip: unknown"},
        {PAIRS
         "CREATE TABLE u (v int, twice int AS v * 2, k int PRIMARY KEY); CREATE SINK s INTO u AS SELECT v, k FROM t;"
         "DELETE FROM t WHERE k = 1",
         "u", "10 20 2|NULL NULL 3"},
        {PAIRS "CREATE TABLE u (k int, v int PRIMARY KEY); CREATE SINK s INTO u FROM t", "u", "skip: can conflict"},
        {"CREATE TABLE t (s struct<a float, b varchar[]>); INSERT INTO t VALUES (ROW(1e15, ARRAY['x y'])), (ROW(NULL, "
         "NULL))",
         "SELECT s, (s).a, s IS NULL FROM t", "(,) NULL t|(1000000000000000,\"{\"\"x y\"\"}\") 1000000000000000 f"});
}

#define TIMES "CREATE TABLE t (at timestamp); INSERT INTO t VALUES ('1969-12-31 23:59:30.5'), (NULL);"
#define PRICES "CREATE TABLE p (k int, at int, price int); INSERT INTO p VALUES (1, 5, 50), (1, 8, 80), (1, 11, 110);"
#define TEMPORAL                                                                                   \
    "CREATE TABLE e (k int) APPEND ONLY; INSERT INTO e VALUES (1); CREATE MATERIALIZED VIEW m AS " \
    "SELECT v FROM e JOIN t FOR SYSTEM_TIME AS OF PROCTIME() ON e.k = t.k;"

static void test_dialect_is_rewritten(void **)
{
    CHECK_EXAMPLES(
        {TIMES, "SELECT * FROM tumble(t, at, INTERVAL '1' MINUTE)",
         "1969-12-31 23:59:30.500 1969-12-31 23:59:00 1970-01-01 00:00:00|NULL NULL NULL"},
        {TIMES,
         "SELECT h.window_end FROM hop(t, at, INTERVAL '1 minute', INTERVAL '2 minutes', INTERVAL '10 seconds') AS h",
         "1970-01-01 00:00:10|1970-01-01 00:01:10"},
        {PAIRS PRICES, "SELECT t.k, p.at FROM t ASOF LEFT JOIN p ON t.k = p.k AND t.v >= p.at", "1 8|2 NULL|3 NULL"},
        {PAIRS PRICES, "SELECT price FROM t ASOF JOIN p ON t.k = p.k AND p.at > t.v", "skip: ASOF"},
        {PAIRS TEMPORAL "INSERT INTO e VALUES (2)", "m", "10|10"},
        {PAIRS TEMPORAL "DELETE FROM t", "m", "skip: temporal"},
        {PAIRS, "SELECT x.k, y.k FROM t AS x FULL JOIN t AS y ON x.k > y.k + 1", "1 NULL|2 NULL|3 1|NULL 2|NULL 3"},
        {PAIRS, "SELECT * EXCEPT (k) FROM t WHERE k = 1 UNION ALL CORRESPONDING SELECT 5 AS k, 6 AS v", "10|6"},
        {PAIRS, "SELECT first_value(v ORDER BY k), last_value(v ORDER BY k), arg_max(k, k) FROM t", "10 NULL 3"},
        {PAIRS, "SELECT k FROM t WHERE k <> ALL (ARRAY[1]) AND k = ANY ((ARRAY[1, 2, 3])[:2])", "2"},
        {"", "SELECT NULL IS DISTINCT FROM true AND false, 1 NOT IN (SELECT NULL::int)", "f NULL"},
        {"CREATE TABLE t (at timestamptz); INSERT INTO t VALUES ('2020-01-01'), ('2200-01-01')",
         "SELECT at FROM t WHERE at < now()", "2020-01-01 00:00:00+00:00"},
        {PAIRS, "SELECT * FROM t MATCH_RECOGNIZE (ORDER BY k MEASURES a.k AS n PATTERN (a) DEFINE a AS true)",
         "skip: "},
        {"", "SELECT concat_ws('-', VARIADIC ARRAY[1, 2])", "1-2"}, {"", "SELECT now()", "skip: within an hour"});
}

static void test_intended_differences_are_reproduced_or_skipped_by_value(void **)
{
    CHECK_EXAMPLES({"", "SELECT 2 / 3.0, 100 / 3.0", "0.6666666666666666666666666667 33.333333333333333333333333333"},
                   {PAIRS, "SELECT avg(k) FROM t WHERE k < 3", "1.5"},
                   {"", "SELECT 0.1234567890123456 * 0.1234567890123456", "skip: 28 digits"},
                   {"", "SELECT 1.5::float::varchar, 'at ' || TIME '01:02:03.4'", "1.5 at 01:02:03.400"},
                   {"", "SELECT 1e15::float::varchar", "skip: exponent"},
                   {"", "SELECT '{\"b\": 1.50, \"aa\": 2}'::jsonb, 0.00001::float, 1e16::float",
                    "{\"aa\": 2, \"b\": 1.5} 0.00001 1e+16"},
                   {"", "SELECT '1'::jsonb < '\"a\"'::jsonb", "skip: sort order"},
                   {"SET timezone = 'Asia/Tokyo'", "SELECT '2020-01-01'::timestamptz", "skip: time zone"},
                   {"SET timezone = 'Asia/Tokyo'", "SELECT 1 + 1", "2"}, {"", "SELECT 'é' ~ '\\w'", "skip: Unicode"},
                   {"", "SELECT 'é' ~ '.', 'e' ~* '\\w', trim_scale(1.50)::varchar", "t t 1.5"},
                   {"", "SELECT array_ndims(NULL::int[]), array_sort(ARRAY[1, NULL, 2], true)", "1 {2,1,NULL}"},
                   {"", "SELECT round(CAST(sqrt(2.0) AS DECIMAL), 6)", "1.414214"},
                   {"", "SELECT sqrt(2.0)", "skip: another algorithm"},
                   {"", "SELECT 1 / 0", "skip: fails on the data"});
}

static void test_only_results_without_ties_are_compared(void **)
{
    CHECK_EXAMPLES({PAIRS, "SELECT v FROM t ORDER BY k DESC LIMIT 2", "NULL|10"},
                   {PAIRS, "SELECT v FROM t ORDER BY v LIMIT 1", "10"},
                   {PAIRS, "SELECT k FROM t ORDER BY v LIMIT 1", "skip: LIMIT"},
                   {PAIRS, "SELECT k FROM t ORDER BY v FETCH FIRST 1 ROWS WITH TIES", "1|2"},
                   {PAIRS, "SELECT count(*) FROM (SELECT * FROM t LIMIT 2)", "2"},
                   {PAIRS, "SELECT count(*) FROM (SELECT * FROM t LIMIT 2) WHERE k = 1", "skip: LIMIT"},
                   {PAIRS, "SELECT count(*) FROM t GROUP BY v ORDER BY v LIMIT 1", "2"},
                   {PAIRS, "SELECT DISTINCT ON (v) k FROM t ORDER BY v, k DESC", "2|3"},
                   {PAIRS, "SELECT DISTINCT ON (v) k FROM t", "skip: DISTINCT ON"},
                   {PAIRS, "SELECT v FROM (SELECT *, row_number() OVER (ORDER BY v) AS n FROM t) WHERE n = 2", "10"},
                   {PAIRS, "SELECT k, row_number() OVER (ORDER BY v) FROM t", "skip: window"},
                   {PAIRS, "SELECT k, rank() OVER (ORDER BY v) FROM t", "1 1|2 1|3 3"},
                   {PAIRS, "SELECT sum(k) OVER (ORDER BY v ROWS 1 PRECEDING) FROM t", "skip: window"},
                   {PAIRS, "SELECT array_agg(v ORDER BY k) FROM t", "{10,10,NULL}"},
                   {PAIRS, "SELECT array_agg(k ORDER BY v) FROM t", "skip: aggregate"},
                   {PAIRS, "SELECT sum(v::float) FROM t", "skip: floating-point"});
}

static void test_queries_reach_no_file_or_setting(void **)
{
    CHECK_EXAMPLES({"", "SELECT pg_read_file('PG_VERSION')", "skip: not built in"},
                   {"", "SELECT set_config('role', 'none', false)", "skip: not built in"},
                   {"", "SELECT ('PG_VERSION'::text).pg_read_file", "skip: rejects"},
                   {"", "SELECT rolname FROM pg_roles", "skip: system catalog"},
                   {"CREATE TABLE \"a\"\"; --\" (\"'\" text); INSERT INTO \"a\"\"; --\" VALUES (E'\\\\''); --')",
                    "SELECT * FROM \"a\"\"; --\"", "\\'); --"});
}

static void test_savepoint_undoes_writes(void **)
{
    g_auto(Arena) a = {};
    Reference *r = reference_open(&a, &(ReferenceOptions){.postgres = postgres, .database = "dev"});
    reference_apply(r, &STEP, PAIRS "CREATE TABLE u (n int)");
    reference_push_savepoint(r);
    reference_apply(r, &STEP, "DELETE FROM t WHERE k > 1; INSERT INTO u VALUES (1 / 0)");
    assert_string_equal(evaluate(&a, r, "t"), "1 10");
    reference_pop_savepoint(r);
    assert_string_equal(evaluate(&a, r, "SELECT count(*), (SELECT count(*) FROM u) FROM t"), "3 0");
    reference_close(r);
}

static Response read_two_rows(void *, bool, const char *)
{
    static const char *cells[] = {"7", "8"};
    return (Response){.kind = RESPONSE_OK, .column_count = 1, .cells = {cells, COUNT(cells), 0}};
}

static void test_underivable_table_is_copied_and_then_follows_writes(void **)
{
    g_auto(Arena) a = {};
    Reference *r = reference_open(&a, &(ReferenceOptions){postgres, "dev", read_two_rows, nullptr});
    reference_apply(r, &STEP, "CREATE TABLE t (n int); INSERT INTO t VALUES (rw_vnode(256, 1)); FLUSH");
    assert_string_equal(evaluate(&a, r, "SELECT sum(n) FROM t"), "15");
    reference_apply(r, &STEP, "DELETE FROM t WHERE n = 7");
    assert_string_equal(evaluate(&a, r, "t"), "8");
    reference_close(r);
}

static RowsVerdict compare_rows(const char *sql, const char *observed_cells)
{
    g_auto(Arena) a = {};
    Reference *r = reference_open(&a, &(ReferenceOptions){.postgres = postgres, .database = "dev"});
    ReferenceResult expected = reference_evaluate_query(r, &a, &STEP, sql);
    reference_close(r);
    assert_null(expected.skip_reason);
    Response observed = {.kind = RESPONSE_OK, .column_count = 1, .cells = str_split(&a, observed_cells, '|')};
    return reference_compare_rows(&a, &expected, &observed);
}

static void test_values_are_compared_and_not_their_spelling(void **)
{
    assert_int_equal(compare_rows("VALUES (1.50), (2)", "2.0|1.5"), ROWS_EQUAL);
    assert_int_equal(compare_rows("VALUES (1), (1)", "1"), ROWS_DIFFERENT);
    assert_int_equal(compare_rows("VALUES ('1.50')", "1.5"), ROWS_DIFFERENT);
    assert_int_equal(compare_rows("VALUES (NULL)", "NULL"), ROWS_DIFFERENT);
    assert_int_equal(compare_rows("VALUES (0.1::float)", "0.10000000000000002"), ROWS_DIFFERENT);
    assert_int_equal(compare_rows("VALUES ('9007199254740993'::jsonb)", "9007199254740992"), ROWS_DIFFERENT);
    assert_int_equal(compare_rows("VALUES (1), (2) ORDER BY 1 DESC", "1|2"), ROWS_MISORDERED);
    assert_int_equal(compare_rows("SELECT INTERVAL '1 day'", "24:00:00"), ROWS_DIFFERENT);
    assert_int_equal(compare_rows("SELECT INTERVAL '1 day' UNION SELECT INTERVAL '24 hours'", "24:00:00"), ROWS_EQUAL);
    assert_int_equal(compare_rows("SELECT ROW(1.50, 1)", "(1.5,1)"), ROWS_UNDECIDED);
}

static void test_manual_lists_every_difference(void **)
{
    g_autofree char *manual = nullptr;
    assert_true(g_file_get_contents("docs/reference.md", &manual, nullptr, nullptr));
    for (Difference d = DIFFERENCE_NONE + 1; d < DIFFERENCE_END; d++) {
        g_autofree char *row = g_strdup_printf("| `%s` |", get_difference_info(d)->name);
        assert_contains(manual, row);
        assert_contains(manual, get_difference_info(d)->source);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_conflicts_follow_the_table_behavior),
        cmocka_unit_test(test_writes_pass_defaults_generated_columns_and_filters),
        cmocka_unit_test(test_late_rows_are_dropped_only_where_that_is_certain),
        cmocka_unit_test(test_definitions_survive_renames_and_new_columns),
        cmocka_unit_test(test_dialect_is_rewritten),
        cmocka_unit_test(test_intended_differences_are_reproduced_or_skipped_by_value),
        cmocka_unit_test(test_only_results_without_ties_are_compared),
        cmocka_unit_test(test_queries_reach_no_file_or_setting),
        cmocka_unit_test(test_savepoint_undoes_writes),
        cmocka_unit_test(test_underivable_table_is_copied_and_then_follows_writes),
        cmocka_unit_test(test_values_are_compared_and_not_their_spelling),
        cmocka_unit_test(test_manual_lists_every_difference),
    };
    g_autoptr(GError) error = nullptr;
    g_autoptr(Postgres) server = postgres = postgres_open(nullptr, &error);
    return server ? cmocka_run_group_tests(tests, nullptr, nullptr) : (int)error_print(error);
}
