/* Tests the rewriting of a query into equivalent forms. */
#include "harness/checkers/query_forms.h"
#include "tests/scratch.h"

static const Outline *parse_outline(void **state, const char *sql)
{
    Outline outline = outline_parse(*state, sql);
    return arena_copy(*state, &outline, sizeof outline);
}

static void test_result_is_partitioned_by_one_of_its_values(void **state)
{
    const char *cells[] = {"it's", nullptr, "a"};
    Response rows = {.column_count = 1, .column_types = (unsigned[]){1043}, .cells = {cells, 3, 3}};
    assert_string_equal(form_partition_result(*state, "SELECT s FROM t", &rows, 5),
                        "(SELECT * FROM (SELECT s FROM t) AS q(c1) WHERE (c1 < 'it''s'::varchar)) UNION ALL "
                        "(SELECT * FROM (SELECT s FROM t) AS q(c1) WHERE NOT (c1 < 'it''s'::varchar)) UNION ALL "
                        "(SELECT * FROM (SELECT s FROM t) AS q(c1) WHERE (c1 < 'it''s'::varchar) IS NULL)");
}

static void test_filter_is_partitioned_only_if_rows_are_independent(void **state)
{
    const char *whole = nullptr;
    assert_string_equal(
        form_partition_filter(*state, parse_outline(state, "SELECT a FROM t WHERE b AND c < 1"), &whole),
        "(SELECT a FROM t WHERE b AND (c < 1)) UNION ALL (SELECT a FROM t WHERE b AND NOT (c < 1)) "
        "UNION ALL (SELECT a FROM t WHERE b AND (c < 1) IS NULL)");
    assert_string_equal(whole, "SELECT a FROM t WHERE b AND true");
    static const char *const QUERIES[] = {"SELECT count(*) FROM t WHERE b",
                                          "SELECT DISTINCT a FROM t WHERE b",
                                          "SELECT a FROM t WHERE b LIMIT 1",
                                          "SELECT rank() OVER (ORDER BY a) FROM t WHERE b",
                                          "SELECT (SELECT max(t.a)) FROM t WHERE b",
                                          "SELECT a FROM t, u WHERE t.a = u.a",
                                          "SELECT a FROM t WHERE a IN (SELECT a FROM u)",
                                          "SELECT a FROM t WHERE b UNION SELECT 1"};
    for (size_t i = 0; i < COUNT(QUERIES); i++)
        assert_null(form_partition_filter(*state, parse_outline(state, QUERIES[i]), &whole));
}

static void test_typed_constants_become_columns(void **state)
{
    assert_string_equal(
        form_constants_as_columns(*state, parse_outline(state, "SELECT f(1.5, 'a', 'b'::text, -2 ^ 2)")),
        "SELECT f((constant_1), 'a', (constant_2), -2 ^ (constant_3)) FROM (VALUES (1.5, 'b'::text, 2)) "
        "AS constants(constant_1, constant_2, constant_3)");
    assert_string_equal(
        form_constants_as_columns(*state,
                                  parse_outline(state, "SELECT sum(a) + 1 FROM t WHERE s LIKE 'a_' ORDER BY 1")),
        "SELECT sum(a) + 1 FROM t, (VALUES ('a_')) AS constants(constant_1) WHERE s LIKE (constant_1) ORDER BY 1");
    assert_null(form_constants_as_columns(*state, parse_outline(state, "SELECT * FROM t WHERE a = 1")));
}

static void test_impure_filter_is_removed_only_if_that_adds_rows(void **state)
{
    assert_string_equal(
        form_without_impure_filter(*state, parse_outline(state, "SELECT a FROM t WHERE random() < 0.5 AND b")),
        "SELECT a FROM t WHERE true AND b");
    assert_string_equal(
        form_without_impure_filter(*state, parse_outline(state, "SELECT sum(a) FROM t HAVING random() < 0.5")),
        "SELECT sum(a) FROM t HAVING true");
    assert_null(form_without_impure_filter(*state, parse_outline(state, "SELECT sum(a) FROM t WHERE random() < 0.5")));
    assert_null(
        form_without_impure_filter(*state, parse_outline(state, "SELECT a FROM t WHERE random() < 0.5 LIMIT 1")));
}

static void test_clock_is_replaced_in_every_spelling(void **state)
{
    assert_string_equal(form_replace_clock(*state, "SELECT now, NOW(), 'now()', current_timestamp", "x"),
                        "SELECT now, x, 'now()', x");
    assert_null(form_replace_clock(*state, "SELECT now", "x"));
}

static void test_closed_windows_are_final_only_in_the_outermost_select(void **state)
{
    const Outline *query =
        parse_outline(state, "SELECT count(*), window_end FROM TUMBLE(t, ts, INTERVAL '1' HOUR) GROUP BY window_end");
    assert_true(query_has_single_window_level(query));
    assert_int_equal(query_find_window_column(query), 2);
    assert_false(query_has_single_window_level(
        parse_outline(state, "SELECT count(*) FROM (SELECT ts FROM t GROUP BY ts) AS w")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_result_is_partitioned_by_one_of_its_values),
        scratch_test(test_filter_is_partitioned_only_if_rows_are_independent),
        scratch_test(test_typed_constants_become_columns),
        scratch_test(test_impure_filter_is_removed_only_if_that_adds_rows),
        scratch_test(test_clock_is_replaced_in_every_spelling),
        scratch_test(test_closed_windows_are_final_only_in_the_outermost_select),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
