/* Tests that deep, wide or exponential queries yield a prediction, or a reason that names the exceeded limit. */
#include "common/text.h"
#include "tests/oracle/session.h"

static const char *build_nested_sql(Arena *a, const char *open, const char *core, const char *close, int depth)
{
    Text text = {.arena = a};
    for (int i = 0; i < depth; i++)
        text_add(&text, open);
    text_add(&text, core);
    for (int i = 0; i < depth; i++)
        text_add(&text, close);
    return text_str(&text);
}

static const char *format_explain_view(Cluster *c, const char *query)
{
    return arena_printf(&c->arena, "EXPLAIN CREATE MATERIALIZED VIEW m WITH (backfill_order = AUTO) AS %s", query);
}

static void test_nesting_limit_is_enforced_and_reported(void **)
{
    static const struct {
        const char *before, *open, *core, *close;
    } SHAPES[] = {
        {"SELECT n FROM a WHERE n = ", "(", "1", ")"},
        {"SELECT n FROM a WHERE n = ", "abs(", "n", ")"},
        {"SELECT n FROM a WHERE n = ", "n + ", "n", ""},
        {"SELECT n FROM a WHERE n = ", "CASE WHEN n = 1 THEN ", "n", " END"},
        {"SELECT n FROM a WHERE ", "NOT ", "n = 1", ""},
        {"SELECT n FROM a WHERE ", "(n = 1) IS DISTINCT FROM ", "true", ""},
        {"", "SELECT n FROM (", "SELECT n FROM a", ") AS t"},
        {"", "SELECT n FROM a UNION ALL ", "SELECT n FROM b", ""},
    };
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    for (size_t i = 0; i < COUNT(SHAPES); i++) {
        const char *shallow = build_nested_sql(&c.arena, SHAPES[i].open, SHAPES[i].core, SHAPES[i].close, 100);
        const char *deep = build_nested_sql(&c.arena, SHAPES[i].open, SHAPES[i].core, SHAPES[i].close, 1000);
        expect_accepted(&c, format_explain_view(&c, arena_printf(&c.arena, "%s%s", SHAPES[i].before, shallow)));
        assert_contains(
            expect_unknown(&c, format_explain_view(&c, arena_printf(&c.arena, "%s%s", SHAPES[i].before, deep))).reason,
            "the limit of 300");
    }
}

/* The join is not on the stream key, so the key's length doubles at each level. */
static void test_order_is_predicted_for_thirty_self_joins(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    Text query = {.arena = &c.arena};
    text_add(&query,
             "CREATE MATERIALIZED VIEW m WITH (backfill_order = FIXED(a -> b)) AS WITH t0 AS (SELECT n FROM a)");
    for (int i = 0; i < 30; i++)
        text_printf(&query, ", t%d AS (SELECT x.n FROM t%d AS x JOIN t%d AS y ON x.n = y.n)", i + 1, i, i);
    text_add(&query, " SELECT b.n FROM t30 JOIN b ON t30.n = b.n");
    Prediction p = expect_accepted(&c, text_str(&query));
    assert_int_equal(p.unpredicted, 0);
    assert_int_equal(p.order.len, 1);
}

static void test_oversized_cube_reports_limit(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    assert_contains(expect_unknown(&c, format_explain_view(
                                           &c, "SELECT 1 AS x FROM a GROUP BY CUBE (n, n, n, n, n, n, n, n, n, n, n)"))
                        .reason,
                    "the limit of 10");
}

static void test_stacked_windows_report_known_bug(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    Prediction p = run_sql(
        &c, format_explain_view(&c, "SELECT sum(s) OVER (PARTITION BY n ORDER BY n) AS t FROM (SELECT n, sum(n) "
                                    "OVER (PARTITION BY n ORDER BY n) AS s FROM (VALUES (1)) v (n)) w"));
    assert_int_equal(p.outcome, OUTCOME_UNKNOWN);
    assert_string_equal(p.known_bug, "stacked-windows-panic-frontend");
}

static void test_ties_on_constant_order_report_known_bug(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    Prediction p = expect_rejected(
        &c, format_explain_view(&c, "SELECT n FROM a WHERE n = 1 ORDER BY n FETCH FIRST 2 ROWS WITH TIES"));
    assert_string_equal(p.known_bug, "with-ties-on-constant-order-panics-frontend");
    assert_null(expect_accepted(&c, format_explain_view(&c, "SELECT n FROM a ORDER BY n FETCH FIRST 2 ROWS WITH TIES"))
                    .known_bug);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_nesting_limit_is_enforced_and_reported),
        cmocka_unit_test(test_order_is_predicted_for_thirty_self_joins),
        cmocka_unit_test(test_oversized_cube_reports_limit),
        cmocka_unit_test(test_stacked_windows_report_known_bug),
        cmocka_unit_test(test_ties_on_constant_order_report_known_bug),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
