/* Tests the tree of token ranges that outline_parse() builds. */
#include "common/strutil.h"
#include "common/text.h"
#include "sql/outline.h"
#include "tests/testing.h"

/* Prints a node as `label(children)`, a leaf expression as its text, and a node without a label as its children. */
static void format_node(Text *text, const Outline *outline, const OutlineNode *node)
{
    bool is_leaf = !node->children.len;
    text_add(text, is_leaf ? outline_get_text(text->arena, outline, node) : node->label);
    text_add(text, *node->label && !is_leaf ? "(" : "");
    vec_each (child, &node->children) {
        text_add(text, child > node->children.items ? " " : "");
        format_node(text, outline, *child);
    }
    text_add(text, *node->label && !is_leaf ? ")" : "");
}

static void test_outline_follows_the_grammar(void **)
{
    static const char *const CASES[][2] = {
        {"SELECT a + b * -1, NOT a = b AND c IS NOT NULL OR d",
         "select(add(a multiply(b -1)) or(and(not(equal(a b)) is-not-null(c)) d))"},
        {"SELECT x BETWEEN 1 AND 2 AND y NOT IN (1, 2) AND (x, y) IN (SELECT 1, 2)",
         "select(and(and(between(x 1 2) not-in-list(y 1 2)) in-subquery(row(x y) select(1 2))))"},
        {"SELECT CAST(a AS double precision), b::int[], DATE '2020-01-01', extract(year FROM d), l[1]",
         "select(cast(a) cast(b) DATE '2020-01-01' call(year d) subscript(l 1))"},
        {"SELECT CASE WHEN a THEN 1 ELSE 2 END, sum(DISTINCT a) FILTER (WHERE b) OVER (ORDER BY c DESC ROWS 1 "
         "PRECEDING)",
         "select(case(when(a 1) else(2)) call(DISTINCT a filter(b) over(order(c DESC) ROWS 1 PRECEDING)))"},
        {"SELECT * FROM t a LEFT JOIN (u JOIN v USING (k)) ON true, LATERAL (SELECT a.k) AS d (k) WHERE k > 1",
         "select(*) from(left-join(t a parentheses(inner-join(u v using(k))) on(true)) "
         "derived-table(LATERAL select(a.k) column-list(k))) where(inequality(k 1))"},
        {"CREATE MATERIALIZED VIEW m WITH (a = 1) AS WITH c AS (VALUES (1), (2)) (SELECT 1) UNION ALL SELECT 2 "
         "INTERSECT SELECT 3 ORDER BY 1 LIMIT 2 EMIT ON WINDOW CLOSE",
         "with(cte(values(values-row(1) values-row(2)))) union-all(select(1) intersect(select(2) select(3))) "
         "order(1) limit(2)"},
        {"SELECT ((SELECT 1) + 1) > ALL (SELECT 2)",
         "select(inequality(parentheses(add(scalar-subquery(select(1)) 1)) all-subquery(select(2))))"},
        {"UPDATE t SET a = 1 WHERE EXISTS (SELECT 1)", "set(equal(a 1)) where(exists(select(1)))"},
    };
    Arena a = {};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        Outline outline = outline_parse(&a, CASES[i][0]);
        Text text = {.arena = &a};
        format_node(&text, &outline, outline.root);
        assert_string_equal(text_str(&text), CASES[i][1]);
    }
    arena_free(&a);
}

static void assert_ranges_nest(Arena *a, const char *sql)
{
    Outline outline = outline_parse(a, sql);
    vec_each (node, &outline.nodes) {
        const OutlineNode *parent = (*node)->parent;
        assert_true((*node)->first <= (*node)->end);
        assert_true(!parent || (parent->first <= (*node)->first && (*node)->end <= parent->end));
    }
}

static void test_truncated_and_deep_statements_have_nested_ranges(void **)
{
    static const char SQL[] = "WITH c (x) AS (SELECT MAP {1: 2}) SELECT DISTINCT ON (a) CASE a WHEN 1 THEN f(b) OVER "
                              "(PARTITION BY a ROWS 1 PRECEDING EXCLUDE TIES) END::struct<a int> FROM (t JOIN u ON a "
                              "LIKE 'x' ESCAPE '') GROUP BY ROLLUP (a) FETCH FIRST 1 ROW WITH TIES";
    Arena a = {};
    for (size_t len = 0; len < sizeof SQL; len++)
        assert_ranges_nest(&a, arena_strndup(&a, SQL, len));
    static const char *const REPEATED[] = {"(", "(SELECT ", "1 + ", "NOT ", "1 UNION SELECT ", "1 FROM (SELECT "};
    for (size_t i = 0; i < COUNT(REPEATED); i++) {
        Text text = {.arena = &a};
        text_add(&text, "SELECT ");
        for (unsigned n = 0; n < 1000; n++)
            text_add(&text, REPEATED[i]);
        assert_ranges_nest(&a, text_str(&text));
    }
    arena_free(&a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_outline_follows_the_grammar),
        cmocka_unit_test(test_truncated_and_deep_statements_have_nested_ranges),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
