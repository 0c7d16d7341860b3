/* Tests that the harness lets a background job finish before it drops the job or its database. */
#include "harness/target/target.h"
#include "tests/harness/scripted_replay.h"

#define CREATING_JOBS "^SELECT j.id FROM rw_catalog.rw_streaming_jobs .*j.database_id"
#define CREATING_JOBS_2_5 "^SELECT j.job FROM rw_catalog.rw_streaming_jobs j JOIN rw_catalog.rw_relations"
#define FINISHING_JOB(query) RULE(query, "'results': [[['7']], [['7']], []]")
#define PAUSED_JOB(query) RULE(query, "'results': [[['7']]]")

/* Starts a background job on a server that crashes if the job is canceled, sends the harness's `drop` unless it is
 * null, and drops the database. Returns whether the server crashed. */
static bool run_cleanup(void **state, const char *version, const char *rules, const char *drop)
{
    scratch_write_file("rules.json", arena_printf(*state, "[%s]", str_replace(*state, rules, "'", "\"")));
    unlink("server.pid");
    MockServer s = start_mock_server(state, arena_printf(*state,
                                                         "MOCK_RESPONSES=rules.json MOCK_CRASH='^CANCEL JOBS 7$' "
                                                         "MOCK_VERSION='PostgreSQL 13.14.0-RisingWave-%s (mock)'",
                                                         version));
    Target *t = target_open(&(TargetOptions){.server = (char *)s.server, .skip_probes = true}, nullptr);
    assert_non_null(t);
    CaseEnvironment *env = t->ops->open(t, &(Script){});
    Request request = {.purpose = PURPOSE_STEP, .sql = "SET background_ddl = true", .timeout = 60};
    assert_int_equal(t->ops->execute(env, *state, &request).kind, RESPONSE_OK);
    if (drop) {
        request = (Request){.purpose = PURPOSE_MAINTENANCE, .sql = drop, .timeout = 60};
        assert_int_equal(t->ops->execute(env, *state, &request).kind, RESPONSE_OK);
    }
    (void)t->ops->close(env, *state);
    target_free(t);
    signal_and_wait(s.pid, SIGKILL);
    return strstr(read_contents(state, "server.log"), "panicked");
}

static void test_finishing_job_is_not_canceled(void **state)
{
    assert_false(run_cleanup(state, "3.1.2", FINISHING_JOB(CREATING_JOBS), nullptr));
}

static void test_paused_job_is_canceled_with_each_releases_catalog_sql(void **state)
{
    assert_true(run_cleanup(state, "2.6.0", PAUSED_JOB(CREATING_JOBS), nullptr));
    assert_true(run_cleanup(state, "2.5.0", BROKEN("j[.]id|database_id") "," PAUSED_JOB(CREATING_JOBS_2_5), nullptr));
}

/* The DROP fails unless a FLUSH has preceded it. */
static void test_drop_of_job_waits_for_checkpoints(void **state)
{
    const char *rules = RULE("^DROP MAT", "'after': '^FLUSH'") "," BROKEN("^DROP MAT") "," FINISHING_JOB(CREATING_JOBS);
    assert_false(run_cleanup(state, "3.1.2", rules, "DROP MATERIALIZED VIEW IF EXISTS m"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_finishing_job_is_not_canceled),
        scratch_test(test_paused_job_is_canceled_with_each_releases_catalog_sql),
        scratch_test(test_drop_of_job_waits_for_checkpoints),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
