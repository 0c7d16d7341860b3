#include "common/map.h"
#include "generators/generator.h"
#include "tests/testing.h"

static Features parse_features(const char *list)
{
    Features features = 0;
    assert_null(features_parse(list, &features));
    return features;
}

static bool has_step_containing(Features features, unsigned case_count, const char *text)
{
    Arena a = {};
    bool found = false;
    for (unsigned n = 0; n < case_count && !found; n++) {
        GeneratedCase generated = generate_case(&a, choices_from_seed(4, n), (GeneratorConfig){.features = features});
        vec_each (step, &generated.script.steps)
            found |= strstr(step->sql, text) != nullptr;
        arena_reset(&a);
    }
    arena_free(&a);
    return found;
}

static void test_list_is_parsed_left_to_right(void **)
{
    assert_int_equal(parse_features("all"), FEATURES_ALL);
    assert_int_equal(parse_features("-sinks"), FEATURES_ALL & ~FEATURE(SINKS));
    assert_int_equal(parse_features(" Joins, orders,"), FEATURE(JOINS) | FEATURE(ORDERS));
    assert_int_equal(parse_features("ring2,-ring1,joins") & (FEATURE(JOINS) | FEATURE(SINKS) | FEATURE(INDEXES)),
                     FEATURE(JOINS) | FEATURE(INDEXES));
}

static void test_parse_returns_first_unknown_word(void **)
{
    Features features = 7;
    assert_string_equal(features_parse("joins,ring4,sinks", &features), "ring4,sinks");
    assert_string_equal(features_parse("", &features), "");
    assert_int_equal(features, 7);
}

static void test_ring1_excludes_higher_ring_syntax(void **)
{
    static const char *const OUTER[] = {"RIGHT JOIN", "CREATE INDEX", "PROCTIME", " OVER ",  "JSONB",  "LATERAL",
                                        "VALUES",     " TO DEFAULT",  "ALTER ",   "RECOVER", "_other", "WATERMARK"};
    for (size_t i = 0; i < COUNT(OUTER); i++) {
        assert_false(has_step_containing(parse_features("ring1"), 60, OUTER[i]));
        assert_true(has_step_containing(FEATURES_ALL, 500, OUTER[i]));
    }
}

static void test_only_shared_sources_use_broker(void **)
{
    assert_true(has_step_containing(parse_features("ring1"), 200, CASE_KAFKA));
    assert_false(has_step_containing(parse_features("-shared-sources"), 400, "kafka"));
}

static void test_cluster_wide_statements_require_recovery_feature(void **)
{
    assert_false(has_step_containing(parse_features("-recovery,-failures"), 400, "RECOVER"));
    assert_false(has_step_containing(parse_features("-recovery"), 400, "ALTER DATABASE"));
}

static void test_swarm_enables_and_disables_each_feature(void **)
{
    Arena a = {};
    Features ever_enabled = 0, always_enabled = FEATURES_ALL;
    for (unsigned n = 0; n < 100; n++) {
        GeneratedCase generated =
            generate_case(&a, choices_from_seed(5, n), (GeneratorConfig){.features = FEATURES_ALL});
        ever_enabled |= generated.features;
        always_enabled &= generated.is_lifecycle ? generated.features : generated.features & ~FEATURE(LIFECYCLE_TESTS);
        assert_true(generated.features & (FEATURE(ORDERS) | FEATURE(REFRESH)));
        arena_reset(&a);
    }
    assert_int_equal(ever_enabled, FEATURES_ALL);
    assert_int_equal(always_enabled, 0);
    arena_free(&a);
}

static void test_each_single_feature_generates_job(void **)
{
    for (Feature f = 0; f < FEATURE_COUNT; f++)
        assert_true(has_step_containing((Features)1 << f, 5, "CREATE MATERIALIZED VIEW"));
}

static void test_rule_names_are_distinct(void **)
{
    Arena a = {};
    Map seen = {};
    for (unsigned i = 0; i < grammar_count_rules(); i++) {
        if (map_get(&seen, grammar_get_rule_name(i)))
            fail_msg("two rules are named %s", grammar_get_rule_name(i));
        map_put(&a, &seen, grammar_get_rule_name(i), &seen);
    }
    arena_free(&a);
}

static void test_every_grammar_rule_is_covered(void **)
{
    Arena a = {}, persistent = {};
    uint64_t *counts = arena_array(&persistent, uint64_t, grammar_count_rules());
    unsigned covered = 0;
    for (unsigned n = 0; n < 100'000 && covered < grammar_count_rules(); n++) {
        (void)generate_case(&a, choices_from_seed(6, n),
                            (GeneratorConfig){.features = FEATURES_ALL, .rule_counts = counts});
        while (covered < grammar_count_rules() && counts[covered])
            covered++;
        arena_reset(&a);
    }
    if (covered < grammar_count_rules())
        fail_msg("the rule %s is not covered by any generated case", grammar_get_rule_name(covered));
    arena_free(&a);
    arena_free(&persistent);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_list_is_parsed_left_to_right),
        cmocka_unit_test(test_parse_returns_first_unknown_word),
        cmocka_unit_test(test_ring1_excludes_higher_ring_syntax),
        cmocka_unit_test(test_only_shared_sources_use_broker),
        cmocka_unit_test(test_cluster_wide_statements_require_recovery_feature),
        cmocka_unit_test(test_swarm_enables_and_disables_each_feature),
        cmocka_unit_test(test_each_single_feature_generates_job),
        cmocka_unit_test(test_rule_names_are_distinct),
        cmocka_unit_test(test_every_grammar_rule_is_covered),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
