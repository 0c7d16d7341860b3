/* Fault injection tests. Each injects one fault between the harness and the oracle target; the run must find it, reduce
 * it and report it once. */
#include "harness/base/json.h"
#include "harness/base/strutil.h"
#include "harness/finding/change.h"
#include "harness/finding/finding.h"
#include "harness/target/order.h"
#include "harness/target/plan.h"
#include "harness/triage/campaign.h"
#include "tests/scratch.h"

typedef enum TargetFaultKind {
    NO_FAULT,
    EDIT_MESSAGE,  /* replaces `from` with `to` in an error message */
    EDIT_SQLSTATE, /* sets the SQLSTATE of an error containing `from` to `to` */
    ACCEPT,        /* replaces an error containing `from` with success */
    REJECT,        /* replaces success with the error `to` */
    EDIT_CELLS,    /* replaces `from` with `to` in the response rows */
    DROP_EDGE,
    ADD_EDGE,
    REVERSE_EDGES,
    DROP_NOTICE,
    ADD_NOTICE,
    DROP_ROW,
    DUPLICATE_ROW,
    NEVER_REFRESH,
    LEAK_ACTORS,
    TRIGGER_RECOVERY,
    DISCONNECT,
    HANG,
    PANIC,
    CRASH,
} TargetFaultKind;

typedef struct InjectedFault {
    const char *name;
    TargetFaultKind fault_kind;
    const char *trigger; /* a pattern for the statement or the view's CREATE; null matches any */
    const char *from, *to;
    const char *kind; /* of the finding */
    size_t max_statements;
} InjectedFault;

static const InjectedFault FAULTS[] = {
    {"no fault produces no finding", NO_FAULT, nullptr, nullptr, nullptr, nullptr, 0},
    {"a changed word", EDIT_MESSAGE, nullptr, "is not used in", "is not read in", "mismatch", 3},
    {"a changed prefix of many messages", EDIT_MESSAGE, nullptr, "Invalid parameter value", "Invalid Parameter Value",
     "mismatch", 2},
    {"a changed first line of every error", EDIT_MESSAGE, nullptr, "Failed to run", "Failed to execute", "mismatch", 2},
    {"a changed mask error", EDIT_MESSAGE, nullptr, "sources directly", "sources at all", "mismatch", 4},
    {"a changed SQLSTATE", EDIT_SQLSTATE, nullptr, "not found", "XX000", "mismatch", 2},
    {"an accepted cycle", ACCEPT, nullptr, "has a cycle", nullptr, "mismatch", 3},
    {"an accepted unused relation", ACCEPT, nullptr, "Table or source '", nullptr, "mismatch", 3},
    {"an accepted source under a refresh view", ACCEPT, nullptr, "must not depend on sources", nullptr, "mismatch", 4},
    {"a rejected full join", REJECT, "^CREATE MAT.* FULL ", nullptr, "Not supported: that join", "mismatch", 3},
    {"an internal error", REJECT, "^CREATE MAT.* INTERSECT ", nullptr, "internal error: no plan", "internal-error", 3},
    {"a missing edge", DROP_EDGE, nullptr, nullptr, nullptr, "mismatch", 4},
    {"an added edge", ADD_EDGE, "FIXED", nullptr, nullptr, "mismatch", 3},
    {"a reversed edge", REVERSE_EDGES, "AUTO", nullptr, nullptr, "mismatch", 4},
    {"a missing flag", EDIT_CELLS, nullptr, ",SNAPSHOT_BACKFILL_STREAM_SCAN", "", "mismatch", 2},
    {"a wrong flag", EDIT_CELLS, nullptr, "{SINK", "{NOW,SINK", "mismatch", 2},
    {"a missing notice", DROP_NOTICE, nullptr, "has a cycle", nullptr, "mismatch", 3},
    {"an added notice", ADD_NOTICE, "^CREATE MAT.* EXCEPT ", nullptr, "Backfill order strategy has a cycle", "mismatch",
     3},
    {"a missing row", DROP_ROW, " GROUP BY ", nullptr, nullptr, "wrong-rows", 3},
    {"a duplicate row", DUPLICATE_ROW, "refresh\\.interval", nullptr, nullptr, "wrong-rows", 3},
    {"a missing refresh", NEVER_REFRESH, nullptr, nullptr, nullptr, "hang", 3},
    {"leaked actors", LEAK_ACTORS, "^CREATE SINK", nullptr, nullptr, "leak", 3},
    {"a recovery", TRIGGER_RECOVERY, "^CREATE SINK", nullptr, nullptr, "recovery", 3},
    {"a job that fails as it starts", REJECT, "^CREATE SINK \\w+ FROM (?!.*backfill_order)", nullptr,
     "internal error: database 1 report failure from 2", "recovery", 3},
    {"a dropped connection", DISCONNECT, "^ALTER .* RENAME TO", nullptr, nullptr, "panic", 3},
    {"a hang", HANG, "^CREATE SINK.*AUTO", nullptr, nullptr, "hang", 2},
    {"a panic", PANIC, "^CREATE MAT.* LIMIT ", nullptr, nullptr, "panic", 2},
    {"a crash", CRASH, "^CREATE MAT.*refresh\\.interval.* JOIN ", nullptr, nullptr, "crash", 3},
};

/* Wraps the oracle target with mock rows, mock progress and one injected fault. */
typedef struct FaultyTarget {
    Target target;
    Target *model;
    const InjectedFault *fault;
} FaultyTarget;

typedef struct FaultyEnvironment {
    CaseEnvironment env;
    CaseEnvironment *model;
    Arena arena;
    bool triggered, crashed; /* by the last statement */
    Strings matched_creates; /* the CREATE statements that matched `trigger` */
    bool recovered;
} FaultyEnvironment;

static CaseEnvironment *open_environment(Target *t, const Script *script)
{
    Target *model = ((FaultyTarget *)t)->model;
    FaultyEnvironment *env = g_new0(FaultyEnvironment, 1);
    env->model = model->ops->open(model, script);
    env->env = (CaseEnvironment){t, .database = env->model->database, env->model->kafka};
    return &env->env;
}

static Response build_rows_response(Arena *a, const char *cells, size_t columns)
{
    return (Response){.kind = RESPONSE_OK, .column_count = columns, .cells = str_split(a, cells, ' ')};
}

#define build_error(response_kind, text)                                \
    (Response)                                                          \
    {                                                                   \
        .kind = (response_kind), .sqlstate = "XX000", .message = (text) \
    }

static Response mock_harness_query(FaultyEnvironment *env, Arena *a, TargetFaultKind fault_kind, const char *sql)
{
    const char *view = str_match_group(a, sql, "^SELECT \\* FROM \\w+\\.\"?(\\w+)\"?$");
    bool is_affected = false;
    const char *pattern =
        arena_printf(a, "^CREATE MATERIALIZED VIEW [^(]*?\\b%s\\b\"? (\\(|WITH|AS)", view ? view : "");
    vec_each (create, &env->matched_creates)
        is_affected |= view && g_regex_match_simple(pattern, *create, 0, 0);
    /* The model prints no plan. */
    if (g_str_has_prefix(sql, EXPLAIN_PLAN))
        return (Response){};
    /* All definitions are equal, and so are their plans. */
    if (g_str_has_prefix(sql, "SHOW CREATE "))
        return build_rows_response(a, "name definition", 2);
    /* No row is in the difference of two equivalent forms, or belongs to a dropped job. */
    if (strstr(sql, " AS surplus ") || strstr(sql, "rw_depend"))
        return build_rows_response(a, "", 1);
    if (strstr(sql, "v.status"))
        return build_rows_response(a, fault_kind == NEVER_REFRESH && strstr(sql, "committed_epoch") ? "f" : "t", 1);
    if (strstr(sql, "rw_event_logs"))
        return build_rows_response(a, env->recovered ? "1 DATABASE_RECOVERY_START {} rwconform" : "", 4);
    if (strstr(sql, "FROM rw_actors"))
        return build_rows_response(a, fault_kind == LEAK_ACTORS ? "7" : "", 1);
    if (strstr(sql, "rw_streaming_jobs") || strstr(sql, "internal_backfill_progress"))
        return build_rows_response(a, "", 1);
    const char *faulty_rows = fault_kind == DROP_ROW ? "1" : fault_kind == DUPLICATE_ROW ? "1 2 2" : "1 2";
    return build_rows_response(a, is_affected ? faulty_rows : "1 2", 1);
}

static void inject_row_fault(Arena *a, const InjectedFault *fault, Response *response)
{
    Edges order;
    if (fault->fault_kind == EDIT_CELLS) {
        response->cells = strlist_copy(a, &response->cells);
        vec_each (cell, &response->cells)
            *cell = *cell && **cell == '{' ? str_replace(a, *cell, fault->from, fault->to) : *cell;
    }
    if (!order_parse_response(a, response, &order))
        return;
    order.len -= fault->fault_kind == DROP_EDGE && order.len;
    if (fault->fault_kind == ADD_EDGE)
        vec_push(a, &order, (Edge){"public.x", "public.y"});
    vec_each (edge, &order)
        *edge = fault->fault_kind == REVERSE_EDGES ? (Edge){edge->after, edge->before} : *edge;
    response->cells = order_format_dot(a, &order);
}

static void inject_response_fault(Arena *a, const InjectedFault *fault, Response *response)
{
    bool hit = fault->from && str_contains(response->message, fault->from), ok = response->kind == RESPONSE_OK;
    if (fault->fault_kind == EDIT_MESSAGE && hit)
        response->message = str_replace(a, response->message, fault->from, fault->to);
    if (fault->fault_kind == EDIT_SQLSTATE && hit && g_str_equal(response->sqlstate, "42704"))
        response->sqlstate = fault->to;
    if (fault->fault_kind == ACCEPT && hit)
        *response = (Response){.kind = RESPONSE_OK, .notices = response->notices, .unpredicted = UNPREDICTED_ORDER};
    if (fault->fault_kind == DROP_NOTICE && response->notices.len
        && str_contains(vec_last(&response->notices), fault->from))
        response->notices.len--;
    if (fault->fault_kind == ADD_NOTICE && ok)
        vec_push(a, &response->notices, fault->to);
    if (fault->fault_kind >= DISCONNECT && ok)
        *response = (Response){.kind = fault->fault_kind == HANG ? RESPONSE_TIMEOUT : RESPONSE_DISCONNECTED};
    if (fault->fault_kind == PANIC && ok)
        *response = build_error(RESPONSE_PANIC, "Panicked when handling the request: index 3 is out of range");
    inject_row_fault(a, fault, response);
}

/* Uses EXPLAIN, which leaves the model's catalog unchanged. */
static bool is_accepted_by_model(FaultyEnvironment *env, Arena *a, Request request)
{
    request.purpose = PURPOSE_EXPLAIN;
    request.sql = arena_printf(a, "EXPLAIN %s", request.sql);
    return env->model->target->ops->execute(env->model, a, &request).kind != RESPONSE_ERROR;
}

static Response execute_request(CaseEnvironment *base, Arena *a, const Request *request)
{
    FaultyEnvironment *env = (FaultyEnvironment *)base;
    const InjectedFault *fault = ((FaultyTarget *)base->target)->fault;
    if (request->purpose == PURPOSE_INSPECT)
        return mock_harness_query(env, a, fault->fault_kind, request->sql);
    /* A twin is created in one request with its settings, which the model cannot execute. */
    if (strstr(request->sql, "rwconform_twin"))
        return (Response){.kind = RESPONSE_OK};
    if (fault->fault_kind == REJECT && request->purpose == PURPOSE_STEP
        && g_regex_match_simple(fault->trigger, request->sql, 0, 0) && is_accepted_by_model(env, a, *request))
        return build_error(RESPONSE_ERROR, arena_printf(a, "Failed to run the query\n\nCaused by:\n  %s\n", fault->to));
    Response response = env->model->target->ops->execute(env->model, a, request);
    if (request->purpose == PURPOSE_FLAGS && response.cells.len) {
        const char *const *job = response.cells.items;
        const char *const row[] = {job[0], job[1], env->triggered ? "7" : "8", job[3], job[1]};
        response = (Response){
            .kind = RESPONSE_OK, .column_count = COUNT(row), .cells = {arena_copy(a, row, sizeof row), COUNT(row), 0}};
    } else if (request->purpose != PURPOSE_FLAGS) {
        env->triggered = request->purpose != PURPOSE_MAINTENANCE
                         && (!fault->trigger || g_regex_match_simple(fault->trigger, request->sql, 0, 0));
    }
    if (env->triggered && request->purpose == PURPOSE_STEP && response.kind == RESPONSE_OK) {
        vec_push(&env->arena, &env->matched_creates, str_copy(&env->arena, request->sql));
        env->recovered |= fault->fault_kind == TRIGGER_RECOVERY;
    }
    if (env->triggered && (request->purpose != PURPOSE_FLAGS || fault->fault_kind == EDIT_CELLS))
        inject_response_fault(a, fault, &response);
    env->crashed |= fault->fault_kind == CRASH && response.kind == RESPONSE_DISCONNECTED;
    return response;
}

static CrashInfo get_crash_info(CaseEnvironment *env, Arena *a, const Response *)
{
    /* The line number and fragment ID are random, so the signature must ignore them. */
    if (!((FaultyEnvironment *)env)->crashed)
        return (CrashInfo){};
    return (CrashInfo){.crashed = true,
                       .location = arena_printf(a, "src/meta/src/injected.rs:%d", g_random_int_range(1, 999)),
                       .message = arena_printf(a, "fragment %d is missing", g_random_int_range(1, 999))};
}

static CrashInfo close_environment(CaseEnvironment *base, Arena *a)
{
    FaultyEnvironment *env = (FaultyEnvironment *)base;
    CrashInfo crash = env->model->target->ops->close(env->model, a);
    arena_free(&env->arena);
    g_free(env);
    return crash;
}

typedef struct CaseSource {
    GeneratorConfig generator;
    uint64_t next;
} CaseSource;

static bool generate_next_case(void *context, Arena *a, Script *script)
{
    CaseSource *source = context;
    GeneratedCase generated = generate_case(a, choices_from_seed(1, source->next), source->generator);
    *script = script_convert_case(a, "a generated case", &generated.script);
    return source->next++ < 40;
}

static Status run_campaign(FaultyTarget *faulty, const char *corpus, const char *out)
{
    CampaignOptions options = {.target = &faulty->target,
                               .release = RELEASE_NEWEST,
                               .corpus = corpus,
                               .output_directory = out,
                               .quiet = true,
                               .timeout = 0.001};
    Campaign *campaign = campaign_open(&options, nullptr);
    assert_non_null(campaign);
    Features features;
    assert_null(features_parse("ring1,lives", &features));
    CaseSource source = {campaign_configure_generator(campaign, features), 0};
    campaign_run(campaign, generate_next_case, &source);
    return campaign_close(campaign);
}

static void test_fault_is_reported_once(void **state)
{
    const InjectedFault *fault = *state;
    assert_int_equal(scratch_setup(state), 0);
    Arena *a = *state;
    static const TargetOps OPS = {open_environment, execute_request, get_crash_info, close_environment, nullptr};
    g_autoptr(Target) model = target_open_model(RELEASE_NEWEST, false, nullptr);
    Target target = {.ops = &OPS, .name = "fault injection", .release = RELEASE_NEWEST, .kafka = model->kafka};
    target.disposable = target.has_rows = true;
    FaultyTarget faulty = {target, model, fault};

    Status status = run_campaign(&faulty, ".", "out");
    json_auto_t *summary = json_load_file("out/summary.json", 0, nullptr);
    const json_t *listed = json_object_get(summary, "findings");
    for (size_t i = 0; i < json_array_size(listed); i++)
        print_message("%s\n%s", json_get_string(a, json_array_get(listed, i), "title"),
                      json_get_string(a, json_array_get(listed, i), "sql"));
    assert_int_equal(status, fault->kind ? STATUS_FOUND : STATUS_CLEAN);
    assert_int_equal(json_array_size(listed), fault->kind != nullptr);
    assert_int_equal(json_array_size(json_object_get(summary, "unconfirmed")), 0);
    assert_true(json_integer_value(json_object_get(summary, "compared")) > 100);

    Findings stored = {};
    assert_true(corpus_load(a, "out", &stored, nullptr));
    assert_int_equal(stored.len, fault->kind != nullptr);
    vec_each (it, &stored) {
        const Finding *f = *it;
        assert_string_equal(failure_get_kind_name(f->failure.kind), fault->kind);
        assert_in_range(script_strip_expectations(a, &f->script).records.len, 1, fault->max_statements);
        assert_int_equal(f->reproduced, f->attempts);
        assert_int_equal(g_file_test(arena_printf(a, "out/findings/%s.md", f->slug), G_FILE_TEST_EXISTS),
                         !failure_is_change(&f->failure));
        /* A finding that is in the corpus is counted but does not fail the run. */
        assert_int_equal(run_campaign(&faulty, "out", "again"), STATUS_CLEAN);
    }
    arena_free(&faulty.target.arena);
    assert_int_equal(scratch_teardown(state), 0);
}

int main(void)
{
    struct CMUnitTest tests[COUNT(FAULTS)];
    for (size_t i = 0; i < COUNT(FAULTS); i++)
        tests[i] =
            (struct CMUnitTest){FAULTS[i].name, test_fault_is_reported_once, nullptr, nullptr, (void *)&FAULTS[i]};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
