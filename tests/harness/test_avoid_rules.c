/* Tests the `avoid` rules of findings: their syntax, what they match, and the rules that triage writes. */
#include "harness/checkers/registry.h"
#include "harness/finding/finding.h"
#include "harness/script/slt.h"
#include "tests/harness/processes.h"
#include "tests/harness/split_script.h"

#define SETUP                                                                                                      \
    "CREATE TABLE t (k int, v int); CREATE VIEW ranked AS SELECT k, rank() OVER (PARTITION BY k ORDER BY v) AS r " \
    "FROM t;"                                                                                                      \
    "CREATE MATERIALIZED VIEW b WITH (refresh.interval.sec = 9) AS SELECT k FROM t;"

typedef struct RuleProbe {
    const AvoidRule *rule;
    size_t match_count;
} RuleProbe;

static Dispatch count_matches(void *context, const Step *step, const Prediction *p, const Failure *description)
{
    RuleProbe *probe = context;
    g_auto(Arena) a = {};
    probe->match_count += avoid_rule_matches(probe->rule, &(CandidateStep){&a, step->role, p, description, {}, {}});
    return DISPATCH_SEND;
}

/* Returns how many statements of `script` the rule matches, when the model executes them. */
static size_t count_avoided(Arena *a, const AvoidRule *rule, const Script *script)
{
    g_autoptr(Target) target = target_open_model(RELEASE_3_2_0_ALPHA, false, nullptr);
    RuleProbe probe = {.rule = rule};
    ExecuteOptions options = {.release = target->release,
                              .observe_only = true,
                              .dispatch = count_matches,
                              .context = &probe,
                              .checkers = checkers_select(a, CHECKS_LIVENESS)};
    Script steps = {.name = script->name};
    vec_each (record, &script->records)
        if (record->part == PART_CASE || record->is_failing)
            vec_push(a, &steps.records, (Record){.step = record->step});
    (void)execute_script(a, target, &steps, &options);
    return probe.match_count;
}

static void test_each_key_selects_statements(void **state)
{
    static const char *const CASES[][3] = {
        {"statement=create-index object=refresh-view", "CREATE INDEX i ON b (k)", "CREATE INDEX i ON t (k)"},
        {"statement=create-sink", "EXPLAIN CREATE SINK s FROM t", "EXPLAIN SELECT 1"},
        {"operator=TopN|Dedup", "CREATE MATERIALIZED VIEW m AS SELECT k FROM t ORDER BY k LIMIT 1",
         "SELECT k FROM t LIMIT 1"},
        {"statement=select function=rank", "SELECT * FROM ranked", "SELECT k AS rank FROM t"},
        {"token=asof\ntoken=17", "SELECT 17", "SELECT 170"},
        {"statement=select setting=enable_share_plan:false", "SET enable_share_plan TO off; SELECT 1",
         "SET enable_share_plan = false; SET enable_share_plan = true; SELECT 1"},
        {"statement=select earlier-statement=alter-rename", "ALTER TABLE t RENAME TO u; SELECT 1",
         "SELECT 1; ALTER TABLE t RENAME TO u"},
        {"statement=select earlier-token=42", "INSERT INTO t VALUES (42); SELECT 1", "SELECT 42"},
        {"hazard", "CREATE INDEX i ON b (k)", "CREATE SUBSCRIPTION s FROM b WITH (retention = '1D')"}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        AvoidRule rule;
        assert_null(avoid_rule_parse(*state, CASES[i][0], "index-on-refresh-view-crashes-server", &rule));
        for (size_t side = 1; side <= 2; side++) {
            Script script = split_script(*state, arena_printf(*state, SETUP "%s", CASES[i][side]));
            if (count_avoided(*state, &rule, &script) != (side == 1))
                fail_msg("`%s` is wrong for `%s`", CASES[i][0], CASES[i][side]);
        }
    }
}

static void test_malformed_rule_is_a_usage_error(void **state)
{
    static const char *const CASES[][2] = {
        {"statment=select", "unknown key 'statment'; the keys are statement, object"},
        {"statement=create-indx", "'create-indx' is not a statement kind"},
        {"operator=Hashjoin", "'Hashjoin' is not an operator"},
        {"object=views", "'views' is not an object kind"},
        {"setting=timezone", "'timezone' is not a lowercase NAME:VALUE"},
        {"token=a|", "'token=a|' is not `hazard` or KEY=VALUE"},
        {"hazard", "`hazard` needs a `hazard` field"},
        {"", "it is empty"}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        scratch_write_file(
            "x.slt",
            arena_printf(*state, SLT_MAGIC "1\n# kind: crash\n# avoid: %s\n\nstatement ok\nSELECT 1\n", CASES[i][0]));
        expect_failure(state, 2, "replay x.slt", arena_printf(*state, "x.slt: invalid `avoid` rule: %s", CASES[i][1]));
    }
}

static void test_derived_rule_has_each_feature_of_the_trigger(void **state)
{
    Script script =
        split_script(*state, "CREATE TABLE t (k int); SET streaming_parallelism = 2; ALTER TABLE t ADD v int;"
                             "CREATE MATERIALIZED VIEW m (a) WITH (backfill_order = FIXED()) AS SELECT abs(k) "
                             "FROM t GROUP BY k; INSERT INTO t VALUES (1)");
    Failure failure = {FAILURE_CRASH, FIELD_WAITING,
                       .traits = {str_split(*state, "materialized-view", ' '), str_split(*state, "HashAgg", ' '),
                                  str_split(*state, "alter-add set-streaming_parallelism", ' ')}};
    assert_string_equal(
        avoid_rule_derive(*state, &script, &failure),
        "statement=create-materialized-view operator=HashAgg token=backfill_order function=abs token=group "
        "setting=streaming_parallelism:2 earlier-statement=alter-add");
    script = split_script(*state, "CREATE TABLE t (k int); CREATE MATERIALIZED VIEW m AS SELECT k FROM t");
    assert_null(avoid_rule_derive(*state, &script, &(Failure){FAILURE_CRASH, .operation = "create-materialized-view"}));
}

/* The stored rule, and the one that triage would write without the model's help, each match the reproducer. */
static void test_corpus_rules_match_their_reproducers(void **state)
{
    Findings findings = {};
    assert_true(corpus_load(*state, SOURCES "/corpus", &findings, nullptr));
    Strings errors = {};
    vec_each (it, &findings) {
        Finding *f = *it;
        if (!f->reproduced || !(failure_is_cluster_wide(&f->failure) || f->failure.kind == FAILURE_PANIC)
            || script_contains(&f->script, CASE_KAFKA))
            continue;
        if (!count_avoided(*state, &f->avoid_rule, &f->script))
            vec_push(*state, &errors, f->slug);
        f->failure.known_bug = nullptr;
        const char *text = avoid_rule_derive(*state, &f->script, &f->failure);
        AvoidRule rule;
        if (text && (avoid_rule_parse(*state, text, nullptr, &rule) || !count_avoided(*state, &rule, &f->script)))
            vec_push(*state, &errors, arena_printf(*state, "%s: %s", f->slug, text));
    }
    assert_string_equal(strlist_join(*state, &errors, "\n"), "");
}

static void test_next_run_avoids_a_new_finding_unless_it_is_fixed(void **state)
{
    static const char *const FAULTS[] = {"MOCK_ACCEPTED_ONLY=1 MOCK_CRASH='^CREATE MAT.* INTERSECT '",
                                         "MOCK_PANIC='CREATE MAT.*backfill_order.* INTERSECT '"};
    /* With concurrent cases, timing would decide which statements are sent as jobs. */
    static const char RUN[] =
        "run --jobs 1 --seed 1 --cases 4 --features ring1,-bad-options --risingwave ./server --corpus corpus";
    for (size_t i = 0; i < COUNT(FAULTS); i++) {
        directory_remove("corpus");
        write_server_script(state, FAULTS[i]);
        expect_status(state, 1, arena_printf(*state, "%s --save --out first", RUN));
        Findings findings = {};
        assert_true(corpus_load(*state, "corpus", &findings, nullptr));
        assert_int_equal(findings.len, 1);
        Script *script = &findings.items[0]->script;
        assert_contains(script_get_header(script, "avoid"), "token=intersect");

        directory_remove("rwconform-out");
        expect_status(state, 0, RUN);
        assert_true(get_summary_count("steered") > 0);
        assert_int_equal(get_summary_count("findings") + get_summary_count("restarts"), 0);

        script_set_header(*state, script, "fixed-in", "3.1.0");
        scratch_write_file(script->name, slt_write(*state, script));
        expect_status(state, 1, arena_printf(*state, "%s --out fixed", RUN));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_each_key_selects_statements),
        scratch_test(test_malformed_rule_is_a_usage_error),
        scratch_test(test_derived_rule_has_each_feature_of_the_trigger),
        scratch_test(test_corpus_rules_match_their_reproducers),
        scratch_test(test_next_run_avoids_a_new_finding_unless_it_is_fixed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
