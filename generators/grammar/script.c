/* The start symbol: a case is a lifecycle test, a workload, a query test, or one schema shared by many standalone
 * statements. */
#include "generators/workload/workload.h"

constexpr unsigned MAX_STANDALONE_STEPS = 250;

bool gen_standalone_jobs(Gen *g)
{
    bool applied = gen_standalone_job(g);
    gen_repeat(g, LIST_STANDALONE_JOBS, gen_standalone_job, 80, 7);
    return applied;
}

static bool emit_with_role(Gen *g, StepRole role, Emitter *emitter)
{
    g->step.role = role;
    bool applied = emitter(g);
    g->step.role = STEP_SETUP;
    return applied;
}

EMITTER(emit_catalog_change, emit_with_role(g, STEP_LIFECYCLE, gen_statement_on_any));

EMITTER(emit_new_upstream, gen_without_features(g, F_ERROR_PRONE, gen_upstream));

static bool emit_reload_source(Gen *g)
{
    text_printf(&g->sql, "CREATE SOURCE s%u", ++g->name_counter);
    return EMIT(g, " (id INT) WITH (@, @) FORMAT PLAIN ENCODE JSON;", gen_datagen_options, gen_reload_option);
}

EMITTER(emit_standalone_source, emit_with_role(g, STEP_STANDALONE, emit_reload_source));

static bool emit_on_any_target(Gen *g, StepRole role, Kinds kinds, Emitter *emitter)
{
    g->step.role = role;
    bool applied =
        gen_with_target(g, gen_pick_relation(g, gen_get_relations(g, kinds)), emitter) && gen_end_statement(g);
    g->step.role = STEP_SETUP;
    return applied;
}

EMITTER(emit_bad_definition, emit_on_any_target(g, STEP_STANDALONE, K_TABLES, gen_bad_definition));

EMITTER(emit_bad_command, emit_on_any_target(g, STEP_LIFECYCLE, K_LOCAL, gen_bad_command));

EMITTER(emit_utility_statement, emit_with_role(g, STEP_LIFECYCLE, gen_utility_statement));

/* Any step except a standalone statement must wait for the preceding jobs, which takes a server 1 to 2 seconds. */
static const Rule STANDALONE_STEP[] = {
    RULE("step.probe", 238, F_NONE, "@", gen_standalone_job),
    RULE("step.setting", 4, F_SETTINGS, "@", gen_setting),
    RULE("step.catalog_change", 3, F_CATALOG_CHANGES, "@", emit_catalog_change),
    RULE("step.new_upstream", 1, F_CATALOG_CHANGES, "@", emit_new_upstream),
    RULE("step.reloaded_source", 1, F_REFRESH | F_SOURCES | F_BAD_OPTIONS, "@", emit_standalone_source),
    RULE("step.bad_definition", 6, F_BAD_OPTIONS | F_DIALECT, "@", emit_bad_definition),
    RULE("step.bad_command", 2, F_BAD_OPTIONS | F_DIALECT, "@", emit_bad_command),
    RULE("step.aside", 1, F_CATALOG_CHANGES | F_DIALECT, "@", emit_utility_statement),
};
SYMBOL(standalone_step, STANDALONE_STEP);

/* Only a zero choice ends the list early, so a seed gives a long case and a fuzzer input one that scales with it. */
static bool emit_standalone_case(Gen *g)
{
    g->features |= F_STANDALONE;
    gen_schema(g);
    gen_standalone_job(g);
    gen_repeat(g, LIST_STEPS, gen_standalone_step, 100, MAX_STANDALONE_STEPS);
    return true;
}

static bool emit_lifecycle_case(Gen *g)
{
    g->features |= F_LIFECYCLE;
    g->result.is_lifecycle = true;
    return gen_lifecycle_test(g);
}

EMITTER(emit_batch_query_test, gen_without_features(g, F_VIEW_QUERIES, gen_query_test));

EMITTER(emit_view_query_test, gen_without_features(g, F_BATCH_QUERIES, gen_query_test));

static const Rule SCRIPT[] = {
    RULE("case.probes", 1, F_NONE, "@", emit_standalone_case),
    RULE("case.life", 3, F_LIFECYCLE_TESTS, "@", emit_lifecycle_case),
    RULE("case.batch_queries", 1, F_BATCH_QUERIES, "@", emit_batch_query_test),
    RULE("case.view_queries", 1, F_VIEW_QUERIES, "@", emit_view_query_test),
    RULE("case.workload", 1, F_WORKLOADS, "@", gen_workload_case),
};
SYMBOL(script, SCRIPT);
