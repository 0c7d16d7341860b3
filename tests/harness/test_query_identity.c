/* Tests the signatures of wrong results, and the rules that recognize them. */
#include "harness/base/strutil.h"
#include "harness/finding/finding.h"
#include "harness/finding/syntax_pattern.h"
#include "tests/scratch.h"

static Failure build_wrong_result(const char *sql)
{
    static const char *schema[] = {"CREATE TABLE t (k int PRIMARY KEY, d date)", "CREATE TABLE u (a int, n numeric)",
                                   "CREATE TABLE w (b int)", "CREATE VIEW v AS SELECT max(a) AS m FROM u"};
    return (Failure){FAILURE_ROWS,    FIELD_ROWS,      .sql = sql,
                     .expected = "1", .observed = "2", .earlier_sql = {schema, COUNT(schema), 0}};
}

static uint64_t compute_signature(const char *sql)
{
    Failure failure = build_wrong_result(sql);
    return failure_compute_signature(&failure);
}

static void test_equivalent_reductions_have_one_signature(void **)
{
    assert_true(compute_signature("SELECT x.a FROM u x LEFT JOIN w ON x.a < w.b")
                == compute_signature("SELECT 1 AS c FROM (SELECT b FROM w) AS d RIGHT OUTER JOIN u ON (7 >= b)"));
}

static void test_equal_values_do_not_merge_different_features(void **)
{
    static const char *const QUERIES[] = {
        "SELECT abs(a) FROM u",
        "SELECT abs(n) FROM u",
        "SELECT round(n) FROM u",
        "CREATE MATERIALIZED VIEW m AS SELECT abs(a) FROM u",
        "SELECT (SELECT 1 FROM w WHERE b = 1) FROM u",
        "SELECT (SELECT 1 FROM w WHERE b = a) FROM u",
    };
    for (size_t i = 0; i < COUNT(QUERIES); i++)
        for (size_t k = 0; k < i; k++)
            assert_true(compute_signature(QUERIES[i]) != compute_signature(QUERIES[k]));
    Failure plain = build_wrong_result("SELECT a FROM u"), other = build_wrong_result(QUERIES[0]);
    assert_false(failure_matches(&plain, &other));
}

static void test_title_names_the_features(void **state)
{
    Failure failure = build_wrong_result("SELECT round(n) FROM u WHERE a NOT IN (SELECT b FROM w)");
    assert_string_equal(failure_format_title(*state, &failure),
                        "Wrong rows: batch query with round(), numeric, where, not in subquery");
}

static void test_patterns_follow_the_structure(void **state)
{
    static const struct {
        const char *pattern;
        bool matches;
    } CASES[] = {
        {"batch/left-join>on/exists+correlated", true},
        {"stream/left-join", false},
        {"left-join>exists", false},
        {"exists/where>equal>outer-column+key-column", true},
        {"exists/outer-column+type:date", false},
        {"select>type:date,type:numeric", true},
        {"table+view/global-aggregation/call:max", true},
        {"join+!outer-join", false},
        {"operator:at-greater", true},
    };
    Failure failure = build_wrong_result("SELECT d, ARRAY[1] @> ARRAY[m] FROM t LEFT JOIN v ON EXISTS (SELECT 1 FROM u "
                                         "WHERE (a = k))");
    Constructs constructs = list_constructs(*state, &failure);
    for (size_t i = 0; i < COUNT(CASES); i++) {
        assert_true(syntax_pattern_is_valid(CASES[i].pattern));
        if (syntax_pattern_matches(*state, CASES[i].pattern, &constructs) != CASES[i].matches)
            fail_msg("the result for '%s' is wrong", CASES[i].pattern);
    }
    assert_false(syntax_pattern_is_valid("left-jion"));
    assert_false(syntax_pattern_is_valid("join//on"));
}

static void test_trigger_alone_does_not_make_a_result_known(void **state)
{
    Script script = {.name = "known.slt"};
    script_set_header(*state, &script, "kind", "wrong-rows");
    script_set_header(*state, &script, "recognize", "syntax=not-in-subquery !syntax=join observed=^2$");
    Finding *finding = nullptr;
    assert_true(finding_parse_header(*state, &script, &finding, nullptr));
    Findings findings = {&finding, 1, 1};
    Failure failure = build_wrong_result("SELECT a FROM u WHERE a NOT IN (SELECT b FROM w)");
    assert_null(findings_find_match(&findings, RELEASE_NEWEST, &failure));
    assert_ptr_equal(findings_find_reduced_match(&findings, RELEASE_NEWEST, &failure), finding);
    failure.observed = "3";
    assert_null(findings_find_reduced_match(&findings, RELEASE_NEWEST, &failure));
    failure = build_wrong_result("SELECT a FROM u, t WHERE a NOT IN (SELECT b FROM w)");
    assert_null(findings_find_reduced_match(&findings, RELEASE_NEWEST, &failure));
}

/* A rule that matches another finding's reproducer would merge two bugs. */
static void test_each_corpus_rule_recognizes_only_its_own_finding(void **state)
{
    Findings findings = {};
    assert_true(corpus_load(*state, SOURCES "/corpus", &findings, nullptr));
    Strings errors = {};
    vec_each (known, &findings)
        vec_each (other, &findings) {
            CandidateStep step = {.scratch = *state, .description = &(*other)->failure};
            if ((*known)->recognize_rule.len && (*known)->failure.kind == FAILURE_ROWS
                && (*other)->failure.kind == FAILURE_ROWS
                && avoid_rule_matches(&(*known)->recognize_rule, &step) != (known == other))
                vec_push(*state, &errors, arena_printf(*state, "%s on %s", (*known)->slug, (*other)->slug));
        }
    assert_string_equal(strlist_join(*state, &errors, "\n"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_equivalent_reductions_have_one_signature),
        cmocka_unit_test(test_equal_values_do_not_merge_different_features),
        scratch_test(test_title_names_the_features),
        scratch_test(test_patterns_follow_the_structure),
        scratch_test(test_trigger_alone_does_not_make_a_result_known),
        scratch_test(test_each_corpus_rule_recognizes_only_its_own_finding),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
