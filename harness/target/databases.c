/* Creates and drops a run's databases, including those left by a killed run. */
#include "harness/base/strutil.h"
#include "harness/target/server.h"
#include "sql/quote.h"

/* A lease newer than this may belong to a run that has created it but not yet connected. */
constexpr gint64 LEASE_GRACE_SECONDS = 60;
/* A background job without a rate limit finishes within this many checkpoints on a case's few rows. */
constexpr int MAX_BACKFILL_CHECKPOINTS = 8;

static const char DATABASES_SQL[] = "SELECT name FROM rw_catalog.rw_databases";
static const char CREATING_JOBS_SQL[] = "SELECT j.id FROM rw_catalog.rw_streaming_jobs j JOIN rw_catalog.rw_databases "
                                        "d ON d.id = j.database_id WHERE d.name = '%s' AND j.status <> 'CREATED'";
/* Before 2.6, rw_streaming_jobs has no database column; rw_relations lists only the current database. */
static const char CREATING_JOBS_2_5_SQL[] = "SELECT j.job FROM rw_catalog.rw_streaming_jobs j JOIN "
                                            "rw_catalog.rw_relations r ON r.id = j.job WHERE j.status <> 'CREATED'";
static const char REFRESH_VIEWS_SQL[] =
    "SELECT s.name, v.name FROM rw_catalog.rw_materialized_views v JOIN rw_catalog.rw_schemas s ON s.id = v.schema_id "
    "WHERE v.definition ILIKE '%refresh%sec%'";

static bool is_hung(const Server *s)
{
    return s->down && s->hung_generation == s->generation;
}

bool server_verify_database(Server *s, Connection *conn, const Strings *databases)
{
    g_auto(Arena) a = {};
    Response response = connection_execute(conn, &a, "SELECT current_database()", ADMIN_TIMEOUT_SECONDS);
    const char *actual = response_get_cell(&response, 0, 0);
    if (strlist_contains(databases, actual))
        return true;
    if (response_is_completed(&response) && !s->target.cluster.failure)
        s->target.cluster.failure =
            arena_printf(&s->target.arena, "a connection for database %s is in %s%s, so nothing more is sent",
                         databases->items[0], actual ? "database " : "an unknown database", actual ? actual : "");
    return false;
}

Connection *server_connect(Server *s, const char *database)
{
    Connection *conn = connection_open(&s->address, database, ADMIN_TIMEOUT_SECONDS, nullptr);
    if (!server_verify_database(s, conn, &(Strings){&database, 1, 1}))
        g_clear_pointer(&conn, connection_close);
    return conn;
}

Response server_execute_admin(Server *s, Arena *a, const char *sql)
{
    unsigned generation = s->generation;
    if (is_hung(s))
        return (Response){.kind = RESPONSE_DISCONNECTED};
    const char *database = s->lease_connection ? s->lease : nullptr;
    Connection *conn = s->idle_connections->len
                           ? g_ptr_array_steal_index_fast(s->idle_connections, 0)
                           : connection_open(&s->address, database, ADMIN_TIMEOUT_SECONDS, nullptr);
    Response response = connection_execute(conn, a, sql, ADMIN_TIMEOUT_SECONDS);
    /* Meta can deadlock while canceling a job, which requires a restart. */
    if (response.kind == RESPONSE_TIMEOUT && process_is_managed(s->process))
        server_mark_hung(s, generation, false);
    if (connection_is_usable(conn) && generation == s->generation)
        g_ptr_array_add(s->idle_connections, conn);
    else
        connection_close(conn);
    return response;
}

void server_wait_until_running(Server *s, Arena *a)
{
    for (double deadline = server_get_time(s) + ADMIN_TIMEOUT_SECONDS; server_get_time(s) < deadline;
         fiber_sleep(0.25)) {
        Response status = server_execute_admin(s, a, "SELECT rw_recovery_status()");
        if (!response_count_rows(&status) || g_str_equal(response_get_text(&status, 0, 0), "RUNNING"))
            return;
    }
}

/* Returns the IDs of the jobs that are being created in `database`, to which `conn` is connected. */
static Strings list_creating_jobs(Server *s, Arena *a, Connection *conn, const char *database)
{
    return s->target.release < RELEASE_2_6
               ? connection_execute(conn, a, CREATING_JOBS_2_5_SQL, ADMIN_TIMEOUT_SECONDS).cells
               : server_execute_admin(s, a, arena_printf(a, CREATING_JOBS_SQL, database)).cells;
}

/* The wait is counted in checkpoints rather than seconds, so that it also suffices on an overloaded server. */
Strings server_wait_for_creating_jobs(Server *s, Arena *a, const char *database)
{
    Connection *conn = is_hung(s) ? nullptr : server_connect(s, database);
    Strings jobs = list_creating_jobs(s, a, conn, database);
    for (int i = 0; jobs.len && i < MAX_BACKFILL_CHECKPOINTS; i++) {
        (void)connection_execute(conn, a, "FLUSH", ADMIN_TIMEOUT_SECONDS);
        fiber_sleep(0.25);
        jobs = list_creating_jobs(s, a, conn, database);
    }
    connection_close(conn);
    return jobs;
}

/* Meta can abort if a refresh view or a creating job is dropped together with the last table of its database, or if a
 * command is still queued for a dropped database. */
void server_prepare_drop(Server *s, Arena *a, const char *database, bool has_creating_jobs)
{
    /* Waits for a job whose statement was canceled: canceling it twice can start a recovery. */
    for (int attempt = 0; has_creating_jobs && attempt < 2; attempt++) {
        Strings jobs = server_wait_for_creating_jobs(s, a, database);
        if (!jobs.len)
            break;
        (void)server_execute_admin(s, a, arena_printf(a, "CANCEL JOBS %s", strlist_join(a, &jobs, ", ")));
    }
    Connection *conn = is_hung(s) ? nullptr : server_connect(s, database);
    Response views = connection_execute(conn, a, REFRESH_VIEWS_SQL, ADMIN_TIMEOUT_SECONDS);
    for (size_t row = 0; row < response_count_rows(&views); row++) {
        const char *name = sql_quote_name(a, response_get_text(&views, row, 0), response_get_text(&views, row, 1));
        (void)connection_execute(conn, a, arena_printf(a, "DROP MATERIALIZED VIEW IF EXISTS %s CASCADE", name),
                                 ADMIN_TIMEOUT_SECONDS);
    }
    if (has_creating_jobs)
        (void)connection_execute(conn, a, "FLUSH", ADMIN_TIMEOUT_SECONDS);
    connection_close(conn);
}

Response server_drop_databases(Server *s, Arena *a, const Strings *databases)
{
    /* A dependent job in another database, a creating job or a recovery can block a drop, so drops are retried. */
    Strings remaining = *databases;
    Response failure = {.kind = RESPONSE_OK};
    for (int attempt = 0; attempt < 8 && remaining.len; attempt++) {
        if (attempt > 1)
            fiber_sleep(0.25 * attempt);
        Strings rejected = {};
        if (!attempt)
            server_wait_until_running(s, a);
        vec_each (name, &remaining) {
            Response response = server_execute_admin(s, a, arena_printf(a, "DROP DATABASE IF EXISTS %s", *name));
            if (response.kind == RESPONSE_OK)
                continue;
            if (response.kind != RESPONSE_ERROR)
                return response;
            failure = response;
            vec_push(a, &rejected, *name);
            server_prepare_drop(s, a, *name, true);
        }
        remaining = rejected;
    }
    return remaining.len ? failure : (Response){.kind = RESPONSE_OK};
}

static const char *parse_lease_name(Arena *a, const char *database)
{
    return str_match_group(a, database, "^(" LEASE_PATTERN ")(_[0-9]+(_other)?)?$");
}

/* Returns the leases that have a session. Query the databases first: a run that starts in between then has a session
 * and no database, never the reverse. */
static Strings list_active_leases(Server *s, Arena *a)
{
    Response sessions = server_execute_admin(s, a, "SHOW PROCESSLIST");
    Strings active = {};
    vec_each (cell, &sessions.cells)
        if (*cell && parse_lease_name(a, *cell))
            strlist_add_unique(a, &active, parse_lease_name(a, *cell));
    return active;
}

/* Drops the databases of terminated runs and of this run, except its lease. */
static void drop_stale_databases(Server *s, Arena *a)
{
    Response databases = server_execute_admin(s, a, DATABASES_SQL);
    Strings active = list_active_leases(s, a), stale = {}, used = {};
    /* A process list that lacks this run's session is unreliable for other runs too. */
    bool trusted = strlist_contains(&active, s->lease);
    vec_each (name, &databases.cells) {
        const char *lease = parse_lease_name(a, *name);
        if (lease && !g_str_equal(lease, *name)
            && (g_str_equal(lease, s->lease) || (trusted && !strlist_contains(&active, lease)))) {
            vec_push(a, &stale, *name);
            strlist_add_unique(a, &used, lease);
            server_prepare_drop(s, a, *name, true);
        }
    }
    vec_each (name, &databases.cells) {
        if (!trusted || g_strcmp0(parse_lease_name(a, *name), *name) != 0 || strlist_contains(&active, *name))
            continue;
        gint64 created_at = g_ascii_strtoll(arena_strndup(a, *name + strlen("rwconform_"), 8), nullptr, 16);
        if (strlist_contains(&used, *name) || g_get_real_time() / G_USEC_PER_SEC - created_at > LEASE_GRACE_SECONDS)
            vec_push(a, &stale, *name);
    }
    (void)server_drop_databases(s, a, &stale);
}

/* Returns whether no other run is active. */
static bool restore_parameters_if_alone(Server *s, Arena *a)
{
    Response databases = server_execute_admin(s, a, DATABASES_SQL);
    Strings active = list_active_leases(s, a);
    vec_each (lease, &active)
        if (!g_str_equal(*lease, s->lease) && strlist_contains(&databases.cells, *lease))
            return false;
    server_restore_parameters(s, a, &databases.cells);
    return true;
}

bool server_acquire_lease(Server *s, Connection *conn, GError **error)
{
    Arena *a = &s->generation_arena;
    if (!s->lease)
        s->lease = arena_printf(&s->target.arena, "rwconform_%08x%08x", (unsigned)(g_get_real_time() / G_USEC_PER_SEC),
                                g_random_int());
    Response response = connection_execute(conn, a, arena_printf(a, "CREATE DATABASE IF NOT EXISTS %s", s->lease),
                                           ADMIN_TIMEOUT_SECONDS);
    if (response.kind != RESPONSE_OK)
        return error_set(error, STATUS_INCOMPLETE, "cannot create a working database on %s: %s", s->address.host_port,
                         response.message ? str_collapse_spaces(a, response.message) : "no response");
    if (!(s->lease_connection = connection_open(&s->address, s->lease, ADMIN_TIMEOUT_SECONDS, error)))
        return false;
    if (!server_verify_database(s, s->lease_connection, &(Strings){&s->lease, 1, 1}) && s->target.cluster.failure)
        return error_set(error, STATUS_INCOMPLETE, "%s", s->target.cluster.failure) || error_mark_permanent(error);
    drop_stale_databases(s, a);
    if (restore_parameters_if_alone(s, a) && s->target.disposable)
        server_lower_parameters(s, a);
    return true;
}

void server_close_connections(Server *s)
{
    g_clear_pointer(&s->lease_connection, connection_close);
    g_ptr_array_set_size(s->idle_connections, 0);
}

void server_release_lease(Server *s)
{
    Arena *a = &s->generation_arena;
    drop_stale_databases(s, a);
    server_close_connections(s);
    (void)server_drop_databases(s, a, &(Strings){&s->lease, 1, 1});
    /* Each run drops its lease before it looks for others, so of several runs that end together, one finds none. */
    restore_parameters_if_alone(s, a);
}
