#include "generators/generator.h"

#include "generators/workload/workload.h"

constexpr Features F_QUERY_TESTS = F_BATCH_QUERIES | F_VIEW_QUERIES;

/* A list that names only query tests runs nothing else, and has every feature of their queries and rows. */
static bool has_only_query_tests(Features allowed)
{
    return allowed && !(allowed & ~F_QUERY_TESTS);
}

/* Likewise for a list that names only workloads and the features that need more than a server. */
static bool has_only_workloads(Features allowed)
{
    return allowed & F_WORKLOADS && !(allowed & ~(F_WORKLOADS | F_FAILURES | F_RECOVERY | F_SHARED_SOURCES));
}

static Features get_query_features(void)
{
    Features features = F_BOUNDARIES;
    for (Feature f = 0; f < FEATURE_COUNT; f++)
        features |= (Features)(feature_get_info(f)->ring > 0) << f;
    return features;
}

/* Swarm testing: two choices select about a quarter of `allowed` to disable; zeros disable none.
 * F_ORDERS and F_REFRESH, the main features under test, are never both disabled, and neither are the two
 * kinds of query test. */
static Features pick_swarm_features(Gen *g, Features allowed)
{
    uint64_t draw = gen_mix_bits(gen_pick_index(g, 1U << 16));
    Features enabled = allowed & ~(draw & gen_mix_bits(draw));
    Features core = F_ORDERS | F_REFRESH;
    enabled |= enabled & F_QUERY_TESTS ? 0 : allowed & F_QUERY_TESTS;
    return enabled | (allowed & F_LIFECYCLE_TESTS) | (enabled & core ? 0 : allowed & core);
}

GeneratedCase generate_case(Arena *a, Choices choices, GeneratorConfig config)
{
    GenQuery no_query = {};
    Gen g = {
        .arena = a,
        .choices = choices,
        .config = config,
        .sql.arena = a,
        .query = &no_query,
        .schemas = {"public"},
    };
    Features allowed = config.features & FEATURES_ALL;
    bool is_query_test = has_only_query_tests(allowed);
    bool is_workload = has_only_workloads(allowed);
    allowed |= is_query_test ? get_query_features() : is_workload ? get_query_features() & ~F_SHARED_SOURCES : 0;
    g.result.features = pick_swarm_features(&g, allowed);
    g.features = g.result.features | F_MAY_FAIL | F_ARRANGEMENT | F_MAY_WAIT | F_TOP_LEVEL;
    gen_assign_rule_ids(&g);
    (is_query_test ? gen_query_test : is_workload ? gen_workload_case : gen_script)(&g);
    for (size_t i = 0; config.rule_counts && i < g.result.uses.len; i++)
        config.rule_counts[g.result.uses.items[i].rule]++;
    return g.result;
}
