/* Tests that a campaign loses no failure: after a crash or recovery, with a full queue, and after a stop signal. */
#include "harness/base/json.h"
#include "harness/base/strutil.h"
#include "harness/triage/campaign.h"
#include "tests/scratch.h"

#include <signal.h>

/* Wraps the model target. A statement that contains `fault_NAME` fails as `fault` says, with NAME in the message. */
typedef enum TestFault { CRASH, RECOVERY, REJECT_ONCE, REJECT_AND_STOP } TestFault;

typedef struct TestTarget {
    Target target;
    Target *model;
    TestFault fault;
    unsigned open_count;
} TestTarget;

typedef struct TestEnvironment {
    CaseEnvironment base, *model;
    bool is_first;
    char fault_name[32];
} TestEnvironment;

static CaseEnvironment *open_environment(Target *t, const Script *script)
{
    TestTarget *target = (TestTarget *)t;
    TestEnvironment *env = g_new0(TestEnvironment, 1);
    env->model = target->model->ops->open(target->model, script);
    env->base = (CaseEnvironment){.target = t, .database = env->model->database};
    env->is_first = !target->open_count++;
    return &env->base;
}

static Response execute_request(CaseEnvironment *base, Arena *a, const Request *request)
{
    TestEnvironment *env = (TestEnvironment *)base;
    TestFault fault = ((TestTarget *)base->target)->fault;
    if (fault == RECOVERY && *env->fault_name && strstr(request->sql, "rw_event_logs")) {
        const char *row = arena_printf(a, "1|DATABASE_RECOVERY_START|{\"reason\": \"failed over: %s\"}|%s",
                                       env->fault_name, base->database);
        return (Response){.kind = RESPONSE_OK, .column_count = 4, .cells = str_split(a, row, '|')};
    }
    if (request->purpose == PURPOSE_INSPECT || request->purpose == PURPOSE_MAINTENANCE)
        return (Response){.kind = RESPONSE_OK};
    const char *name = request->purpose == PURPOSE_STEP ? str_match_group(a, request->sql, "fault_([a-z]+)") : nullptr;
    if (name && (fault == CRASH || fault == RECOVERY)) {
        g_strlcpy(env->fault_name, name, sizeof env->fault_name);
        fiber_sleep(0.05); /* so that the cases overlap */
    }
    if (name && fault == CRASH)
        return (Response){.kind = RESPONSE_DISCONNECTED};
    if (name && fault == REJECT_AND_STOP)
        (void)raise(SIGTERM);
    if (name && fault != RECOVERY && env->is_first)
        return (Response){
            .kind = RESPONSE_ERROR, .sqlstate = "XX000", .message = arena_printf(a, "internal error: %s", name)};
    return env->model->target->ops->execute(env->model, a, request);
}

static CrashInfo diagnose_crash(CaseEnvironment *base, Arena *a, const Response *)
{
    const char *name = ((TestEnvironment *)base)->fault_name;
    return (CrashInfo){.crashed = true,
                       .location = arena_printf(a, "src/%s.rs:1", name),
                       .message = arena_printf(a, "the %s is missing", name)};
}

static CrashInfo close_environment(CaseEnvironment *base, Arena *a)
{
    TestEnvironment *env = (TestEnvironment *)base;
    CrashInfo crash = env->model->target->ops->close(env->model, a);
    g_free(env);
    return crash;
}

/* `context` is a list of cases, each with one standalone statement for each line. */
static bool load_next_case(void *context, Arena *a, Script *script)
{
    Strings *cases = context;
    if (!cases->len)
        return false;
    Strings statements = str_split(a, cases->items[--cases->len], '\n');
    *script = (Script){.name = arena_printf(a, "case %zu", cases->len)};
    vec_each (sql, &statements)
        vec_push(a, &script->records, (Record){.step = {.sql = *sql, .role = STEP_STANDALONE}});
    return true;
}

/* Runs `cases`, separated by semicolons, concurrently. Returns the summary. */
static json_t *run_cases(Arena *a, TestFault fault, const char *cases, Status expected_status)
{
    static const TargetOps OPS = {open_environment, execute_request, diagnose_crash, close_environment, nullptr};
    g_autoptr(Target) model = target_open_model(RELEASE_NEWEST, false, nullptr);
    TestTarget target = {{.ops = &OPS,
                          .name = "test target",
                          .release = RELEASE_NEWEST,
                          .live = true,
                          .disposable = true,
                          .has_rows = true},
                         model,
                         fault,
                         0};
    Strings list = str_split(a, cases, ';');
    CampaignOptions options = {.target = &target.target,
                               .release = RELEASE_NEWEST,
                               .corpus = ".",
                               .output_directory = "out",
                               .quiet = true,
                               .jobs = list.len};
    Campaign *campaign = campaign_open(&options, nullptr);
    assert_non_null(campaign);
    campaign_run(campaign, load_next_case, &list);
    assert_int_equal(campaign_close(campaign), expected_status);
    arena_free(&target.target.arena);
    return json_load_file("out/summary.json", 0, nullptr);
}

static void assert_both_causes_found(Arena *a, TestFault fault)
{
    json_auto_t *summary = run_cases(a, fault,
                                     "CREATE VIEW fault_alpha AS SELECT 1 AS a;CREATE VIEW v AS SELECT 1 AS a;CREATE "
                                     "VIEW fault_beta AS SELECT 1 AS a",
                                     STATUS_FOUND);
    const json_t *findings = json_object_get(summary, "findings");
    assert_int_equal(json_array_size(findings), 2);
    const char *titles = arena_printf(a, "%s %s", json_get_string(a, json_array_get(findings, 0), "title"),
                                      json_get_string(a, json_array_get(findings, 1), "title"));
    assert_contains(titles, "alpha");
    assert_contains(titles, "beta");
    assert_int_equal(json_array_size(json_object_get(summary, "unconfirmed")), 0);
}

static void test_distinct_failures_of_one_recovery_are_all_reported(void **state)
{
    assert_both_causes_found(*state, RECOVERY);
}

static void test_distinct_failures_of_one_crash_are_all_reported(void **state)
{
    assert_both_causes_found(*state, CRASH);
}

static void test_full_queue_keeps_distinct_failures(void **state)
{
    constexpr unsigned FAILURE_COUNT = 210;
    Strings statements = {};
    for (unsigned i = 0; i < FAILURE_COUNT; i++)
        vec_push(*state, &statements,
                 arena_printf(*state, "CREATE VIEW fault_%c%c AS SELECT 1 AS a", 'a' + (i / 26), 'a' + (i % 26)));
    json_auto_t *summary = run_cases(*state, REJECT_ONCE, strlist_join(*state, &statements, "\n"), STATUS_CLEAN);
    assert_int_equal(json_array_size(json_object_get(summary, "unconfirmed")), FAILURE_COUNT);
}

static void test_failure_before_sigterm_is_stored_as_pending(void **state)
{
    fiber_catch_signals();
    json_auto_t *summary =
        run_cases(*state, REJECT_AND_STOP, "CREATE VIEW fault_alpha AS SELECT 1 AS a", STATUS_INCOMPLETE);
    const char *path = nullptr;
    int pending = 0, attempts = 1;
    assert_int_equal(
        json_unpack(summary, "{s[{sb si ss}!]}", "unconfirmed", "pending", &pending, "tries", &attempts, "path", &path),
        0);
    assert_true(pending);
    assert_int_equal(attempts, 0);
    size_t len;
    assert_contains(file_read(*state, arena_printf(*state, "out/%s", path), 1 << 20, &len, nullptr),
                    "# unconfirmed: the run stopped before");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_distinct_failures_of_one_recovery_are_all_reported),
        scratch_test(test_distinct_failures_of_one_crash_are_all_reported),
        scratch_test(test_full_queue_keeps_distinct_failures),
        /* This one is last, because the stop request stays set. */
        scratch_test(test_failure_before_sigterm_is_stored_as_pending),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
