#include "harness/target/postgres.h"

#include "harness/base/fiber.h"
#include "harness/base/strutil.h"
#include "harness/target/postgres_process.h"

/* pg_database_owner and infinite numerics exist since 14. RisingWave reports 13. */
constexpr unsigned MIN_VERSION = 140'000;

/* The role has no privilege outside the database, even if the user who logged in is a superuser. */
static const char SESSION_SQL[] =
    "SET ROLE pg_database_owner; SET statement_timeout = '20s'; SET timezone = 'UTC'; SET datestyle = 'ISO, MDY';"
    "SET intervalstyle = postgres; SET bytea_output = hex; SET extra_float_digits = 1; SET jit = off;"
    "SET standard_conforming_strings = on; SET client_min_messages = error; SET synchronous_commit = off;"
    "SET max_parallel_workers_per_gather = 0; SET search_path = pg_catalog";

struct Postgres {
    Arena arena;
    PostgresProcess process; /* has no `program_directory` if the server is the user's */
    Address address;
    const char *database; /* null until it is created */
    bool has_schema;
    GError *start_error;
    RwLock start_lock;
    Vec(Connection *) idle_connections;
};

static bool execute_setup(Connection *conn, Arena *a, const char *sql, const char *action, GError **error)
{
    Response response = connection_execute(conn, a, sql, POSTGRES_TIMEOUT_SECONDS);
    return response.kind == RESPONSE_OK
           || error_set(error, STATUS_INCOMPLETE, "cannot %s on PostgreSQL: %s", action,
                        response.message ? response.message : "the connection was closed or timed out");
}

static bool check_version(Postgres *p, Connection *conn, GError **error)
{
    Response version = connection_execute(conn, &p->arena, "SHOW server_version_num", POSTGRES_TIMEOUT_SECONDS);
    return g_ascii_strtoull(response_get_text(&version, 0, 0), nullptr, 10) >= MIN_VERSION
           || error_set(error, STATUS_USAGE, "%s is not PostgreSQL 14 or later", p->address.host_port);
}

static bool create_database(Postgres *p, GError **error)
{
    Arena *a = &p->arena;
    const char *name = arena_printf(a, "rwconform_reference_%08x%08x", g_random_int(), g_random_int());
    const char *sql = arena_printf(a, "CREATE DATABASE %s TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'", name);
    Connection *conn = connection_open(&p->address, nullptr, POSTGRES_TIMEOUT_SECONDS, error);
    if (conn && check_version(p, conn, error) && execute_setup(conn, a, sql, "create a database", error))
        p->database = name;
    connection_close(conn);
    return p->database;
}

Postgres *postgres_open(const char *conninfo, GError **error)
{
    g_autoptr(Postgres) p = g_rc_box_new0(Postgres);
    bool is_usable = conninfo
                         ? address_parse_postgres(&p->arena, conninfo, &p->address, error) && create_database(p, error)
                         : postgres_process_find(&p->arena, &p->process, error);
    return is_usable ? g_steal_pointer(&p) : nullptr;
}

Postgres *postgres_share(Postgres *p)
{
    return p ? g_rc_box_acquire(p) : nullptr;
}

static void clear_postgres(void *postgres)
{
    Postgres *p = postgres;
    vec_each (conn, &p->idle_connections)
        connection_close(*conn);
    if (p->database && !p->process.program_directory) {
        g_autoptr(GError) error = nullptr;
        Connection *conn = connection_open(&p->address, nullptr, POSTGRES_TIMEOUT_SECONDS, &error);
        const char *sql = arena_printf(&p->arena, "DROP DATABASE %s (FORCE)", p->database);
        if (!conn || !execute_setup(conn, &p->arena, sql, "drop a database", &error))
            cli_warn("the database %s remains: %s", p->database, error->message);
        connection_close(conn);
    }
    postgres_process_stop(&p->process);
    g_clear_error(&p->start_error);
    arena_free(&p->arena);
}

void postgres_close(Postgres *p)
{
    if (p)
        g_rc_box_release_full(p, clear_postgres);
}

static Connection *open_session(Postgres *p, const char *schema_sql, GError **error)
{
    g_auto(Arena) a = {};
    Connection *conn = connection_open(&p->address, p->database, POSTGRES_TIMEOUT_SECONDS, error);
    if (conn && execute_setup(conn, &a, SESSION_SQL, "configure a session", error)
        && (p->has_schema || execute_setup(conn, &a, schema_sql, "create the compatibility functions", error))) {
        p->has_schema = true;
        return conn;
    }
    connection_close(conn);
    return nullptr;
}

static void prepare_server(Postgres *p, const char *schema_sql)
{
    GError **error = &p->start_error;
    bool has_database =
        p->database
        || (postgres_process_start(&p->arena, &p->process, &p->address, error) && create_database(p, error));
    Connection *conn = has_database ? open_session(p, schema_sql, error) : nullptr;
    if (conn)
        vec_push(&p->arena, &p->idle_connections, conn);
}

Connection *postgres_acquire(Postgres *p, const char *schema_sql, GError **error)
{
    rwlock_acquire(&p->start_lock, true);
    if (!p->has_schema && !p->start_error)
        prepare_server(p, schema_sql);
    rwlock_release(&p->start_lock);
    if (p->start_error)
        return error_set_null(error, STATUS_INCOMPLETE, "%s", p->start_error->message);
    return p->idle_connections.len ? p->idle_connections.items[--p->idle_connections.len]
                                   : open_session(p, schema_sql, error);
}

void postgres_release(Postgres *p, Connection *conn)
{
    g_auto(Arena) a = {};
    if (connection_execute(conn, &a, "ROLLBACK; DISCARD TEMP", POSTGRES_TIMEOUT_SECONDS).kind == RESPONSE_OK)
        vec_push(&p->arena, &p->idle_connections, conn);
    else
        connection_close(conn);
}
