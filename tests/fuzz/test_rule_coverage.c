/* Cross-checks the grammar and the oracle on seeded cases. */
#include "generators/generator.h"
#include "harness/base/cli.h"
#include "harness/script/sessions.h"
#include "tests/testing.h"

typedef struct PredictionStats {
    Bitset rules;
    unsigned statements, expect_accepted, expect_unknown; /* excluding setup steps */
    char first_error[4096]; /* the first statement with a syntax or type error, and its message */
} PredictionStats;

static void count_step(PredictionStats *c, const Step *step, const Prediction *p)
{
    static const char *const ERROR_PATTERNS[] = {
        "sql parser error", "Failed to bind", "Invalid column", "cannot be matched", "must appear in the GROUP BY",
        "more than once"};
    for (size_t word = 0; word < COUNT(p->rules.words); word++)
        c->rules.words[word] |= p->rules.words[word];
    for (size_t i = 0; i < COUNT(ERROR_PATTERNS) && p->message && !*c->first_error; i++)
        if (strstr(p->message, ERROR_PATTERNS[i]) && !strstr(p->message, "Catalog error"))
            g_snprintf(c->first_error, sizeof c->first_error, "%s\n%s", step->sql, p->message);
    if (step->role != STEP_SETUP) {
        c->statements++;
        c->expect_accepted += p->outcome == OUTCOME_ACCEPT;
        c->expect_unknown += p->outcome == OUTCOME_UNKNOWN;
    }
}

static void count_case(PredictionStats *c, uint64_t seed, uint64_t n, Features features)
{
    g_auto(Arena) a = {};
    GeneratedCase generated = generate_case(&a, choices_from_seed(seed, n), (GeneratorConfig){.features = features});
    Sessions predictor =
        sessions_create(&a, (OracleConfig){.database = "dev", .release = RELEASE_NEWEST, .license_error = ""});
    vec_each (step, &generated.script.steps) {
        Prediction p = sessions_predict(&predictor, &a, step, step->role != STEP_STANDALONE);
        count_step(c, step, &p);
    }
    sessions_close(&predictor);
}

static void count_cases(PredictionStats *c, const char *list, unsigned case_count)
{
    Features features;
    assert_null(features_parse(list, &features));
    for (unsigned n = 0; n < case_count; n++)
        count_case(c, 7, n, features);
}

static void test_every_oracle_rule_is_covered(void **)
{
    PredictionStats c = {};
    unsigned covered = 0;
    for (unsigned n = 0; n < 8000 && covered < get_rule_count(); n++) {
        count_case(&c, 8, n, FEATURES_ALL & ~(FEATURE(BATCH_QUERIES) | FEATURE(VIEW_QUERIES)));
        while (covered < get_rule_count() && bitset_contains(&c.rules, covered))
            covered++;
    }
    for (unsigned rule = covered; rule < get_rule_count(); rule++)
        if (!bitset_contains(&c.rules, rule))
            print_error("no generated statement covers the rule %s\n", get_rule_name(rule));
    assert_int_equal(covered, get_rule_count());
}

static void test_most_statements_are_accepted_and_few_are_unknown(void **)
{
    PredictionStats c = {};
    count_cases(&c, "-batch-queries,-view-queries,-workloads", 300);
    assert_in_range(c.expect_accepted, c.statements / 2, c.statements);
    assert_in_range(c.expect_unknown, 0, c.statements / 100);
}

/* Typed queries call functions that the oracle does not model, and a constant call can fail in the planner. */
static void test_query_tests_are_mostly_predicted_and_accepted(void **)
{
    PredictionStats c = {};
    count_cases(&c, "batch-queries,view-queries", 30);
    assert_in_range(c.expect_accepted, c.statements * 88 / 100, c.statements);
    assert_in_range(c.expect_unknown, 0, c.statements * 7 / 100);
}

static void test_ring1_has_no_unknown_predictions(void **)
{
    PredictionStats c = {};
    count_cases(&c, "ring1", 100);
    assert_in_range(c.statements, 1000, UINT_MAX);
    assert_int_equal(c.expect_unknown, 0);
}

static void test_valid_features_give_no_syntax_or_type_errors(void **)
{
    PredictionStats c = {};
    count_cases(&c, "ring3,boundaries,-bad-orders,-bad-options,-bad-queries", 100);
    assert_string_equal(c.first_error, "");
    count_cases(&c, "ring1", 20);
    assert_string_not_equal(c.first_error, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_oracle_rule_is_covered),
        cmocka_unit_test(test_most_statements_are_accepted_and_few_are_unknown),
        cmocka_unit_test(test_query_tests_are_mostly_predicted_and_accepted),
        cmocka_unit_test(test_ring1_has_no_unknown_predictions),
        cmocka_unit_test(test_valid_features_give_no_syntax_or_type_errors),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
