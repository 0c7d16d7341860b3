/* The oracle as a target: each response is the prediction for a release. */
#include "harness/base/strutil.h"
#include "harness/script/sessions.h"
#include "harness/target/offline.h"
#include "harness/target/order.h"

typedef struct ModelEnvironment {
    CaseEnvironment base;
    Arena arena;
    Sessions sessions;
    Response jobs; /* for PURPOSE_FLAGS; only the newest job with a given name is used */
} ModelEnvironment;

void offline_add_job(Arena *a, Response *response, const char *schema, const char *name, uint32_t flags)
{
    Strings names = flags_get_names(a, flags);
    const char *const row[] = {schema, name, nullptr, arena_printf(a, "{%s}", strlist_join(a, &names, ","))};
    response->kind = RESPONSE_OK;
    response->column_count = COUNT(row);
    for (size_t i = 0; i < COUNT(row); i++)
        vec_push(a, &response->cells, row[i]);
}

static CaseEnvironment *open_environment(Target *t, const Script *script)
{
    ModelEnvironment *env = g_new0(ModelEnvironment, 1);
    env->base = (CaseEnvironment){t, .database = "rwconform", t->kafka};
    OracleConfig config = target_get_oracle_config(t, t->release);
    config.database = env->base.database;
    sessions_open(&env->sessions, &env->arena, script, config);
    return &env->base;
}

static Response execute_request(CaseEnvironment *base, Arena *a, const Request *request)
{
    ModelEnvironment *env = (ModelEnvironment *)base;
    if (request->purpose == PURPOSE_INSPECT || request->purpose == PURPOSE_FLAGS)
        return request->purpose == PURPOSE_FLAGS ? env->jobs : (Response){};
    OracleSession *session = sessions_get(&env->sessions, request->connection, request->other_database);
    Prediction p = oracle_run(session, a, request->sql, strlen(request->sql));
    if (request->purpose == PURPOSE_STEP) {
        env->jobs = (Response){.kind = RESPONSE_OK};
        if (p.outcome == OUTCOME_ACCEPT && p.statement.creates_job && !(p.unpredicted & UNPREDICTED_FLAGS))
            offline_add_job(a, &env->jobs, p.statement.schema, p.statement.name, p.flags);
    }

    Response response = {.kind = RESPONSE_OK, .notices = p.notices, .unpredicted = p.unpredicted};
    if (p.outcome == OUTCOME_UNKNOWN)
        return (Response){.kind = RESPONSE_UNKNOWN, .message = p.reason};
    if (p.outcome == OUTCOME_REJECT) {
        response.kind = RESPONSE_ERROR;
        response.sqlstate = p.sqlstate;
        response.message = str_replace(a, p.message ? p.message : "", "{id}", "1");
    } else if (p.statement.kind == STATEMENT_EXPLAIN && p.has_order && !(p.unpredicted & UNPREDICTED_ORDER)) {
        response.column_count = 1;
        response.cells = order_format_dot(a, &p.order);
    }
    return response;
}

static CrashInfo diagnose_crash(CaseEnvironment *, Arena *, const Response *)
{
    return (CrashInfo){};
}

static CrashInfo close_environment(CaseEnvironment *base, Arena *)
{
    ModelEnvironment *env = (ModelEnvironment *)base;
    sessions_close(&env->sessions);
    arena_free(&env->arena);
    g_free(env);
    return (CrashInfo){};
}

static const TargetOps MODEL_OPS = {open_environment, execute_request, diagnose_crash, close_environment, nullptr};

Target *target_open_model(Release release, bool debug_assertions, const char *kafka)
{
    Target *t = g_new(Target, 1);
    *t = (Target){.ops = &MODEL_OPS, .release = release, .debug_assertions = debug_assertions, .disposable = true};
    t->name = arena_printf(&t->arena, "the oracle's model of %s", release_get_name(release));
    t->kafka = str_copy(&t->arena, kafka ? kafka : MODEL_KAFKA);
    return t;
}
