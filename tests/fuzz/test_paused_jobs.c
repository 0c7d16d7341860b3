/* The server creates a job with a VALUES node in the foreground, where a backfill rate limit of zero blocks forever. */
#include "generators/generator.h"
#include "harness/base/cli.h"
#include "harness/script/sessions.h"
#include "tests/testing.h"

/* Returns the number of accepted jobs that `script` creates with a paused backfill. */
static unsigned check_paused_jobs(Arena *a, const Case *script)
{
    Sessions sessions =
        sessions_create(a, (OracleConfig){.database = "dev", .release = RELEASE_NEWEST, .license_error = ""});
    unsigned count = 0;
    bool is_paused = false;
    vec_each (step, &script->steps) {
        Prediction p = sessions_predict(&sessions, a, step, true);
        if (is_paused && bitset_contains(&p.statement.operators, STREAM_VALUES))
            fail_msg("a paused job has a VALUES node: %s", step->sql);
        count += is_paused && p.statement.creates_job;
        is_paused = strcmp(step->sql, "SET backfill_rate_limit = 0") == 0;
    }
    sessions_close(&sessions);
    return count;
}

static void test_paused_job_has_no_values_node(void **)
{
    Features features;
    assert_null(features_parse("ring3,lives,background", &features));
    unsigned job_count = 0;
    for (unsigned n = 0; n < 6000; n++) {
        g_auto(Arena) a = {};
        GeneratedCase generated = generate_case(&a, choices_from_seed(3, n), (GeneratorConfig){.features = features});
        bool has_paused_job = false;
        vec_each (step, &generated.script.steps)
            has_paused_job |= strcmp(step->sql, "SET backfill_rate_limit = 0") == 0;
        job_count += has_paused_job ? check_paused_jobs(&a, &generated.script) : 0;
    }
    assert_in_range(job_count, 100, 6000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_paused_job_has_no_values_node)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
