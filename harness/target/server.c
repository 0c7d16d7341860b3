/* A live server as a target. */
#include "harness/target/server.h"

#include "harness/base/strutil.h"
#include "sql/header.h"

/* The cluster limit counts actors leaked by dropped jobs. The slow DDL notice, since 2.7, is timing-dependent. */
#define BYPASS_LIMITS_SQL "SET bypass_cluster_limits = true"
static const char SESSION_SETUP_SQL[] = BYPASS_LIMITS_SQL "; SET slow_ddl_notification_secs = 0";

constexpr double INITIAL_JOB_LIMIT = 12;
constexpr unsigned CORES_PER_PRIVATE_CLUSTER = 4;

typedef struct Session {
    unsigned connection;
    bool other_database;
    Connection *conn;
    unsigned frontend_restart_count; /* when it connected */
    Strings settings;                /* on a private cluster: the accepted SET and RESET statements */
} Session;

typedef struct ReportedPanic {
    const char *message; /* of the response; identifies it by address */
    CrashInfo info;
} ReportedPanic;

typedef struct ServerEnvironment {
    CaseEnvironment base;
    Arena arena;
    unsigned generation;
    Strings databases;
    bool may_have_refresh_view; /* a statement that was not rejected may have created a refresh view */
    bool may_have_creating_job; /* a job may still be in the creating state */
    bool awaited_jobs;          /* the creating jobs were waited for after the last step */
    Vec(Session *) sessions;
    Vec(ReportedPanic) panics;
} ServerEnvironment;

static bool is_current_generation(const ServerEnvironment *env)
{
    const Server *s = (const Server *)env->base.target;
    return env->generation == s->generation && !s->down;
}

static CrashInfo diagnose_crash(CaseEnvironment *base, Arena *a, const Response *response)
{
    ServerEnvironment *env = (ServerEnvironment *)base;
    vec_each (panic, &env->panics)
        if (panic->message == response->message)
            return crash_info_copy(a, &panic->info);
    return server_diagnose_crash((Server *)base->target, a, env->generation);
}

static CrashInfo close_environment(CaseEnvironment *base, Arena *a)
{
    ServerEnvironment *env = (ServerEnvironment *)base;
    Server *s = (Server *)base->target;
    vec_each (session, &env->sessions)
        connection_close((*session)->conn);
    CrashInfo crash = {};
    /* A server that is about to be killed needs no cleanup. */
    if (is_current_generation(env) && !(fiber_is_stopping() && s->target.binary)) {
        rwlock_acquire(&s->target.cluster.statement_lock, false);
        vec_each (database, &env->databases)
            if ((env->may_have_refresh_view || env->may_have_creating_job) && is_current_generation(env))
                server_prepare_drop(s, a, *database, env->may_have_creating_job);
        Response response = is_current_generation(env) ? server_drop_databases(s, a, &env->databases)
                                                       : (Response){.kind = RESPONSE_DISCONNECTED};
        rwlock_release(&s->target.cluster.statement_lock);
        if (response.kind != RESPONSE_OK)
            crash = server_diagnose_crash(s, a, env->generation);
        /* A database that cannot be dropped would affect later cases, so the server is restarted. */
        if (response.kind != RESPONSE_OK && is_current_generation(env) && process_is_managed(s->process)) {
            s->down = true;
            s->last_crash = (CrashInfo){.hung = true};
        }
    }
    arena_free(&env->arena);
    g_free(env);
    return crash;
}

static bool ensure_running(Server *s)
{
    rwlock_acquire(&s->supervision_lock, true);
    g_autoptr(GError) error = nullptr;
    if (s->down && !s->target.cluster.failure && !fiber_is_stopping() && !server_start(s, &error)
        && !fiber_is_stopping())
        s->target.cluster.failure = arena_printf(&s->target.arena, "the server is unavailable: %s", error->message);
    rwlock_release(&s->supervision_lock);
    return !s->down;
}

/* Detects a failed --spawn command whose server still responds. Restarts a stalled server, on which waiting for every
 * statement and cleanup to time out would take minutes. */
static void run_watchdog(void *server)
{
    Server *s = server;
    StallDetector detector = {};
    for (; !s->closed; condition_wait(&s->closing, 1)) {
        g_auto(Arena) a = {};
        unsigned generation = s->generation;
        if (!s->down && server_has_failed_process(s))
            (void)server_diagnose_crash(s, &a, generation);
        if (s->down || !server_detect_stall(s, &detector))
            continue;
        server_mark_hung(s, generation, true);
        s->limiter.last_progress_at = fiber_get_time();
        (void)ensure_running(s);
    }
    arena_free(&detector.arena);
}

static Response create_databases(Server *s, ServerEnvironment *env, bool with_other_database)
{
    Arena *a = &env->arena;
    env->base.database = arena_printf(a, "%s_%lu", s->lease, ++s->database_count);
    vec_push(a, &env->databases, env->base.database);
    const char *sql = arena_printf(a, "CREATE DATABASE %s", env->base.database);
    if (with_other_database) {
        vec_push(a, &env->databases, arena_printf(a, "%s_other", env->base.database));
        sql = arena_printf(a, "%s; %s_other", sql, sql);
    }
    rwlock_acquire(&s->target.cluster.statement_lock, false);
    server_wait_until_running(s, a);
    LogPosition position = log_get_position(a, &s->log);
    Response response = server_execute_admin(s, a, sql);
    if (response.kind == RESPONSE_OK && is_current_generation(env))
        server_confirm_alive(s, &position);
    rwlock_release(&s->target.cluster.statement_lock);
    return response;
}

static CaseEnvironment *open_environment(Target *t, const Script *script)
{
    Server *s = (Server *)t;
    limiter_wait_for_capacity(&s->limiter);
    for (int attempt = 1; ensure_running(s) && !fiber_is_stopping(); attempt++) {
        ServerEnvironment *env = g_new(ServerEnvironment, 1);
        *env = (ServerEnvironment){.base = {.target = t, .kafka = t->kafka}, .generation = s->generation};
        Response response = create_databases(s, env, script_has_other_database(script));
        if (response.kind == RESPONSE_OK)
            return &env->base;
        if (attempt == 10)
            t->cluster.failure =
                arena_printf(&t->arena, "the server no longer creates databases: %s",
                             response.message ? str_collapse_spaces(&t->arena, response.message) : "no response");
        g_auto(Arena) a = {};
        (void)server_diagnose_crash(s, &a, env->generation);
        (void)close_environment(&env->base, &a);
        if (t->cluster.failure)
            break;
        fiber_sleep(s->down ? 0 : 1);
    }
    return nullptr;
}

static void connect_session(ServerEnvironment *env, Arena *a, Session *session)
{
    Server *s = (Server *)env->base.target;
    g_clear_pointer(&session->conn, connection_close);
    session->frontend_restart_count = s->frontend_restart_count;
    Connection *conn = server_connect(s, env->databases.items[session->other_database]);
    const char *sql = s->target.release < RELEASE_2_7 ? BYPASS_LIMITS_SQL : SESSION_SETUP_SQL;
    Response setup = connection_try_execute(conn, a, sql, ADMIN_TIMEOUT_SECONDS);
    vec_each (setting, &session->settings)
        if (setup.kind == RESPONSE_OK)
            setup = connection_try_execute(conn, a, *setting, ADMIN_TIMEOUT_SECONDS);
    env->base.setup_count += setup.kind == RESPONSE_OK;
    if (setup.kind == RESPONSE_ERROR)
        env->base.setup_error = str_copy(&env->arena, setup.message);
    session->conn = conn;
}

/* A session outlives an injected restart of the frontend, with its variables. */
static Session *get_session(ServerEnvironment *env, Arena *a, const Request *request)
{
    vec_each (it, &env->sessions) {
        Session *session = *it;
        if (session->connection != request->connection || session->other_database != request->other_database)
            continue;
        if (session->frontend_restart_count != ((Server *)env->base.target)->frontend_restart_count)
            connect_session(env, a, session);
        return session;
    }
    Session *session =
        arena_new(&env->arena, Session, .connection = request->connection, .other_database = request->other_database);
    connect_session(env, a, session);
    vec_push(&env->arena, &env->sessions, session);
    return session;
}

static void record_settings(ServerEnvironment *env, Session *session, const char *sql)
{
    g_auto(Arena) scratch = {};
    Splitter splitter = {.text = sql, .len = strlen(sql)};
    for (StatementSpan span; split_next_statement(&splitter, &span);) {
        Verb verb = header_parse(&scratch, sql + span.start, span.len).verb;
        if (verb == VERB_SET || verb == VERB_RESET)
            vec_push(&env->arena, &session->settings, arena_strndup(&env->arena, sql + span.start, span.len));
    }
}

static Response execute_with_timer(ServerEnvironment *env, Connection *conn, Arena *a, const Request *request)
{
    Server *s = (Server *)env->base.target;
    StatementTimer timer = {.server = s,
                            .arena = a,
                            .database = env->databases.items[request->other_database],
                            .started_at = target_get_time(&s->target),
                            .timeout = request->timeout};
    s->max_timeout = request->purpose == PURPOSE_STEP ? MAX(s->max_timeout, request->timeout) : s->max_timeout;
    connection_set_timeout_handler(conn, server_extend_timeout, &timer);
    Response response = connection_try_execute(conn, a, request->sql, request->timeout);
    connection_set_timeout_handler(conn, nullptr, nullptr);
    if (request->is_job_ddl && response.kind == RESPONSE_OK)
        server_record_job_latency(s, target_get_time(&s->target) - timer.started_at);
    return response;
}

static Response execute_request(CaseEnvironment *base, Arena *a, const Request *request)
{
    ServerEnvironment *env = (ServerEnvironment *)base;
    Session *session = is_current_generation(env) ? get_session(env, a, request) : nullptr;
    Connection *conn = session ? session->conn : nullptr;
    Server *s = (Server *)base->target;
    if (s->target.cluster.failure || fiber_is_stopping())
        return (Response){};
    /* Dropping a creating job cancels it. */
    if (conn && request->purpose == PURPOSE_MAINTENANCE && env->may_have_creating_job && !env->awaited_jobs
        && g_str_has_prefix(request->sql, "DROP ")) {
        (void)server_wait_for_creating_jobs(s, a, env->databases.items[request->other_database]);
        env->awaited_jobs = true;
    }
    env->awaited_jobs &= request->purpose != PURPOSE_STEP;
    ConcurrencyLimiter *limiter = &s->limiter;
    double start = 0;
    if (request->is_job_ddl)
        limiter_acquire(limiter, &start);
    g_auto(Arena) scratch = {};
    LogPosition sent_at = log_get_position(&scratch, &s->log);
    Response response = conn ? execute_with_timer(env, conn, a, request) : (Response){.kind = RESPONSE_DISCONNECTED};
    if (request->is_job_ddl && limiter_release(limiter, &start))
        base->target->cluster.overloaded_at = fiber_get_time();
    if (s->target.is_private && session && response.kind == RESPONSE_OK)
        record_settings(env, session, request->sql);
    /* Every caught panic is claimed at once, so that none is left to be mistaken for the cause of a crash. */
    if (response.kind == RESPONSE_PANIC)
        vec_push(&env->arena, &env->panics,
                 (ReportedPanic){response.message, server_diagnose_panic(s, &env->arena, &sent_at, &response)});
    /* If this fails, either `conn` is unusable or `cluster.failure` is set, so it receives no more statements. */
    if (response_is_completed(&response)
        && str_match_group(&scratch, request->sql, "(?i)\\b(use|database|execute|discard|reset|set_config)\\b"))
        (void)server_verify_database(s, conn, &env->databases);
    env->may_have_creating_job |= !response_is_completed(&response) || strcasestr(request->sql, "background_ddl");
    env->may_have_refresh_view |=
        request->purpose == PURPOSE_STEP && response.kind != RESPONSE_ERROR && strcasestr(request->sql, "refresh");
    return response;
}

static void free_server(Target *t)
{
    Server *s = (Server *)t;
    s->closed = true;
    condition_notify_all(&s->closing);
    g_clear_pointer(&s->watchdog, fiber_join);
    g_clear_pointer(&s->clock, fiber_join);
    target_free(s->old_target);
    g_free(s->evidence);
    if (s->lease_connection && !s->down && !t->binary)
        server_release_lease(s);
    server_close_connections(s);
    g_ptr_array_unref(s->idle_connections);
    process_free(s->process);
    arena_free(&s->generation_arena);
    arena_free(&s->last_crash_arena);
}

static const TargetOps SERVER_OPS = {open_environment, execute_request, diagnose_crash, close_environment, free_server};

Server *server_cast(Target *t)
{
    return t->ops == &SERVER_OPS ? (Server *)t : nullptr;
}

Target *server_open_layout(const TargetOptions *options, ClusterLayout layout, GError **error)
{
    Server *s = g_new0(Server, 1);
    g_autoptr(Target) t = &s->target;
    s->process = process_new(options, layout);
    s->idle_connections = g_ptr_array_new_with_free_func((GDestroyNotify)connection_close);
    s->down = true;
    s->limiter = (ConcurrencyLimiter){.limit = INITIAL_JOB_LIMIT};
    *t = (Target){.ops = &SERVER_OPS,
                  .layout = layout,
                  .max_private_count = MAX(g_get_num_processors() / CORES_PER_PRIVATE_CLUSTER, 1),
                  .live = true,
                  .has_rows = true,
                  .disposable = options->disposable || process_is_managed(s->process)};
    Arena *a = &t->arena;
    s->conninfo = str_copy(a, options->server);
    s->log = (ServerLog){str_copy(a, options->log), -1};
    t->binary = str_copy(a, options->risingwave);
    if (options->disposable && !options->server && !process_is_managed(s->process))
        return error_set_null(error, STATUS_USAGE,
                              "--disposable does not apply to the default address; name the server with --server");
    const char *kafka = options->kafka ? options->kafka : g_getenv("RWCONFORM_KAFKA");
    t->kafka = kafka && *kafka ? str_copy(a, kafka) : nullptr;
    if (t->kafka && !str_match_group(a, t->kafka, "^([\\w.:,\\[\\]-]+)$"))
        return error_set_null(error, STATUS_USAGE, "the broker's address must be HOST:PORT");
    s->clock = t->binary ? fiber_start(server_run_clock, s) : nullptr;
    if (!server_start(s, error))
        return nullptr;
    server_detect_build(s);
    s->watchdog = process_is_managed(s->process) ? fiber_start(run_watchdog, s) : nullptr;
    t->name = options->risingwave ? arena_printf(a, "live server started from %s", options->risingwave)
                                  : arena_printf(a, "live server at %s", s->address.host_port);
    if (!options->skip_probes)
        server_detect_behaviors(s);
    return g_steal_pointer(&t);
}

Target *server_open(const TargetOptions *options, GError **error)
{
    ClusterLayout layout;
    if (!layout_parse(options->cluster, &layout, error))
        return nullptr;
    g_autoptr(Target) old = nullptr;
    if (options->old_binary) {
        TargetOptions old_options = {.risingwave = options->old_binary, .kafka = options->kafka};
        if (!(old = server_open_layout(&old_options, (ClusterLayout){}, error)))
            return nullptr;
        /* Only its identity is needed. */
        ((Server *)old)->down = true;
        process_stop(((Server *)old)->process);
    }
    Target *t = server_open_layout(options, layout, error);
    if (t)
        t->old_target = ((Server *)t)->old_target = g_steal_pointer(&old);
    return t;
}
