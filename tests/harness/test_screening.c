/* Tests the triage of many wrong results, on a target whose views are wrong if they call one function. */
#include "harness/base/json.h"
#include "harness/base/strutil.h"
#include "harness/executor/incremental.h"
#include "harness/triage/campaign.h"
#include "tests/harness/split_script.h"
#include "tests/scratch.h"

/* Wraps the model target. Every query returns the row 1, except that a view that calls `abs` returns 2. */
typedef struct TestTarget {
    Target target;
    Target *model;
    Strings steps; /* every one that was sent */
} TestTarget;

typedef struct TestEnvironment {
    CaseEnvironment base, *model;
    bool is_view_wrong;
} TestEnvironment;

static CaseEnvironment *open_environment(Target *t, const Script *script)
{
    TestTarget *target = (TestTarget *)t;
    TestEnvironment *env = g_new0(TestEnvironment, 1);
    env->model = target->model->ops->open(target->model, script);
    env->base = (CaseEnvironment){.target = t, .database = env->model->database};
    vec_push(&t->arena, &target->steps, "(open)");
    return &env->base;
}

static Response execute_request(CaseEnvironment *base, Arena *a, const Request *request)
{
    TestEnvironment *env = (TestEnvironment *)base;
    const char *sql = request->sql;
    if (request->purpose == PURPOSE_STEP)
        vec_push(&base->target->arena, &((TestTarget *)base->target)->steps, str_copy(&base->target->arena, sql));
    if (request->purpose == PURPOSE_FLAGS) {
        /* The row checks need the ID of the job, which the model does not have. */
        Response flags = env->model->target->ops->execute(env->model, a, request);
        const char *row = arena_printf(a, "public|m|1|%s|1", response_get_text(&flags, 0, 3));
        return (Response){.kind = RESPONSE_OK, .column_count = 5, .cells = str_split(a, row, '|')};
    }
    if (str_has_prefix(sql, "SELECT") && !strstr(sql, "rw_")) {
        bool is_wrong = env->is_view_wrong && str_has_prefix(sql, "SELECT * FROM public.m");
        return (Response){.kind = RESPONSE_OK, .column_count = 1, .cells = str_split(a, is_wrong ? "2" : "1", '|')};
    }
    if (request->purpose == PURPOSE_INSPECT || request->purpose == PURPOSE_MAINTENANCE)
        return (Response){.kind = RESPONSE_OK};
    if (str_has_prefix(sql, "CREATE MATERIALIZED VIEW m "))
        env->is_view_wrong = strstr(sql, "abs(");
    Response response = env->model->target->ops->execute(env->model, a, request);
    return response.kind == RESPONSE_UNKNOWN ? (Response){.kind = RESPONSE_OK} : response;
}

static CrashInfo close_environment(CaseEnvironment *base, Arena *a)
{
    TestEnvironment *env = (TestEnvironment *)base;
    CrashInfo crash = env->model->target->ops->close(env->model, a);
    g_free(env);
    return crash;
}

static TestTarget create_target(Target *model)
{
    static const TargetOps OPS = {.open = open_environment, .execute = execute_request, .close = close_environment};
    return (TestTarget){.target = {.ops = &OPS,
                                   .name = "test target",
                                   .release = RELEASE_NEWEST,
                                   .live = true,
                                   .disposable = true,
                                   .has_rows = true},
                        .model = model};
}

static void test_only_the_steps_that_differ_are_sent(void **state)
{
    static const char *const SCRIPTS[][2] = {
        {"CREATE TABLE t (a int); INSERT INTO t VALUES (1); SELECT a FROM t",
         "(open); CREATE TABLE t (a int); INSERT INTO t VALUES (1); SELECT a FROM t"},
        {"CREATE TABLE t (a int); INSERT INTO t VALUES (1); SELECT 1 FROM t", "SELECT 1 FROM t"},
        {"CREATE TABLE t (a int); INSERT INTO t VALUES (1); CREATE INDEX i ON t (a); SELECT 1 FROM t",
         "CREATE INDEX i ON t (a); SELECT 1 FROM t"},
        {"CREATE TABLE t (a int); INSERT INTO t VALUES (2); SELECT 1 FROM t",
         "DROP INDEX i; FLUSH; DELETE FROM t; FLUSH; INSERT INTO t VALUES (2); SELECT 1 FROM t"},
        {"CREATE TABLE t (b int); SELECT 1 FROM t", "(open); CREATE TABLE t (b int); SELECT 1 FROM t"},
        {"CREATE TABLE t (b int); CREATE SINK s FROM t WITH (connector = 'blackhole'); SELECT 1",
         "CREATE SINK s FROM t WITH (connector = 'blackhole'); SELECT 1"},
        {"CREATE TABLE t (b int); CREATE SINK s FROM t WITH (connector = 'blackhole'); SELECT 2", "SELECT 2"},
        {"CREATE TABLE t (b int); SELECT 2", "(open); CREATE TABLE t (b int); SELECT 2"},
    };
    g_autoptr(Target) model = target_open_model(RELEASE_NEWEST, false, nullptr);
    TestTarget target = create_target(model);
    ExecuteOptions options = {.release = RELEASE_NEWEST};
    IncrementalExecution *execution = incremental_new(&target.target, &options);
    for (size_t i = 0; i < COUNT(SCRIPTS); i++) {
        Script script = split_script(*state, SCRIPTS[i][0]);
        target.steps.len = 0;
        assert_int_equal(incremental_run(execution, &script, nullptr).response.kind, RESPONSE_OK);
        assert_string_equal(strlist_join(*state, &target.steps, "; "), SCRIPTS[i][1]);
    }
    incremental_free(execution);
    arena_free(&target.target.arena);
}

static bool load_next_case(void *context, Arena *a, Script *script)
{
    Strings *queries = context;
    if (!queries->len)
        return false;
    *script = split_script(
        a, arena_printf(a, "CREATE TABLE t (a int); INSERT INTO t VALUES (1); CREATE MATERIALIZED VIEW m AS %s",
                        *queries->items++));
    queries->len--;
    return true;
}

static void test_known_trigger_does_not_hide_a_new_bug(void **state)
{
    assert_true(file_write("findings/known.slt",
                           "# rwconform case 1\n# title: known\n# kind: wrong-rows\n# recognize: syntax=call:round\n\n"
                           "statement ok\nSELECT round(1.5)\n",
                           nullptr));
    g_autoptr(Target) model = target_open_model(RELEASE_NEWEST, false, nullptr);
    TestTarget target = create_target(model);
    Strings queries = str_split(*state, "SELECT round(abs(a)) AS x FROM t;SELECT abs(a) AS y FROM t WHERE a > 1", ';');
    CampaignOptions options = {
        .target = &target.target, .release = RELEASE_NEWEST, .corpus = ".", .output_directory = "out", .quiet = true};
    Campaign *campaign = campaign_open(&options, nullptr);
    campaign_run(campaign, load_next_case, &queries);
    (void)campaign_close(campaign);
    arena_free(&target.target.arena);
    json_auto_t *summary = json_load_file("out/summary.json", 0, nullptr);
    Strings results = {};
    for (size_t i = 0; i < json_array_size(json_object_get(summary, "findings")); i++) {
        const json_t *finding = json_array_get(json_object_get(summary, "findings"), i);
        if (g_str_equal(json_get_string(*state, finding, "kind"), "wrong-rows"))
            vec_push(*state, &results,
                     arena_printf(*state, "%s, %lld hits", json_get_string(*state, finding, "title"),
                                  json_integer_value(json_object_get(finding, "hits"))));
    }
    assert_string_equal(strlist_join(*state, &results, "; "), "Wrong rows: streaming job with abs(), 2 hits");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_only_the_steps_that_differ_are_sent),
        scratch_test(test_known_trigger_does_not_hide_a_new_bug),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
