#include "harness/target/connection.h"

#include "harness/base/fiber.h"
#include "harness/base/strutil.h"

#include <libpq-fe.h>
#include <math.h>
#include <poll.h>

struct Connection {
    PGconn *pg_conn;
    bool broken, needs_no_cleanup;
    Arena *arena;       /* allocates `response` */
    Response *response; /* being read, or null */
    const double *excluded_seconds;
    double (*extend_timeout)(void *context);
    void *timeout_context;
};

static double get_time(const Connection *conn)
{
    return fiber_get_time() - (conn->excluded_seconds ? *conn->excluded_seconds : 0);
}

/* `deadline` is on the clock of get_time(), so it may not have passed when this returns false. */
static bool wait_for_socket(const Connection *conn, short events, double deadline)
{
    return fiber_wait_fd(PQsocket(conn->pg_conn), events, fiber_get_time() + deadline - get_time(conn));
}

static const char *get_setting(const Address *address, const char *key, const char *variable)
{
    for (size_t i = 0; i < address->keys.len; i++)
        if (g_str_equal(address->keys.items[i], key))
            return address->values.items[i];
    const char *value = g_getenv(variable);
    return value && *value ? value : nullptr;
}

static const char *get_or_default_setting(Arena *a, Address *address, const char *key, const char *variable,
                                          const char *default_value)
{
    const char *value = get_setting(address, key, variable);
    if (value || get_setting(address, "service", "PGSERVICE"))
        return value ? value : "(by service)";
    vec_push(a, &address->keys, key);
    vec_push(a, &address->values, default_value);
    return default_value;
}

typedef struct AddressDefaults {
    const char *port, *database, *user;
} AddressDefaults;

static bool parse_with_defaults(Arena *a, const char *conninfo, AddressDefaults defaults, Address *address,
                                GError **error)
{
    *address = (Address){};
    bool has_address = !conninfo, has_empty_address = false;
    conninfo = conninfo ? conninfo : "";
    /* Accepts `host:port` as a shorthand. */
    if (str_match_group(a, conninfo, "^([\\w.-]+:\\d+)$"))
        conninfo = arena_printf(a, "postgresql://%s", conninfo);
    PQconninfoOption *options = PQconninfoParse(conninfo, nullptr);
    bool parsed = options;
    for (PQconninfoOption *o = options; o && o->keyword; o++) {
        if (o->val && str_in_list(o->keyword, "host hostaddr port service"))
            *(*o->val ? &has_address : &has_empty_address) = true;
        if (o->val && *o->val) {
            vec_push(a, &address->keys, str_copy(a, o->keyword));
            vec_push(a, &address->values, str_copy(a, o->val));
        }
    }
    PQconninfoFree(options);

    const char *host = get_setting(address, "hostaddr", "PGHOSTADDR");
    host = host ? host : get_or_default_setting(a, address, "host", "PGHOST", "127.0.0.1");
    const char *port = get_or_default_setting(a, address, "port", "PGPORT", defaults.port);
    const char *database = get_or_default_setting(a, address, "dbname", "PGDATABASE", defaults.database);
    get_or_default_setting(a, address, "user", "PGUSER", defaults.user);
    get_or_default_setting(a, address, "gssencmode", "PGGSSENCMODE", "disable");
    get_or_default_setting(a, address, "sslmode", "PGSSLMODE", "prefer");
    address->host_port = arena_printf(a, "%s:%s", host, port);

    /* A URI whose password has an unescaped @ or / parses, but with part of the password as its host, port or database.
     * libpq's error message would quote that part, as it does for an unparsable string. */
    bool misparsed = strchr(host + 1, '@') || (strstr(conninfo, "://") && strchr(database, '@'))
                     || (*port != '(' && port[strspn(port, "0123456789,")]);
    if (!parsed || misparsed)
        return error_set(error, STATUS_USAGE,
                         "the connection string is malformed; write `host=H port=P user=U` or "
                         "`postgresql://U:PASSWORD@H:P/DB`, with any @, / or space in the password percent-encoded");
    /* An unset shell variable must not select the default address. */
    return (has_address && !has_empty_address)
           || error_set(error, STATUS_USAGE,
                        "the connection string names no host or port, or an empty one; write `host=H port=P` or `H:P`");
}

bool address_parse(Arena *a, const char *conninfo, Address *address, GError **error)
{
    return parse_with_defaults(a, conninfo, (AddressDefaults){"4566", "dev", "root"}, address, error);
}

bool address_parse_postgres(Arena *a, const char *conninfo, Address *address, GError **error)
{
    return parse_with_defaults(a, conninfo, (AddressDefaults){"5432", "postgres", g_get_user_name()}, address, error);
}

static void handle_notice(void *context, const PGresult *notice)
{
    Connection *conn = context;
    const char *text = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
    if (conn->response && text)
        vec_push(conn->arena, &conn->response->notices, str_copy(conn->arena, text));
}

static PGconn *start_connecting(const Address *address, const char *database)
{
    g_auto(Arena) a = {};
    Address all = {};
    vec_extend(&a, &all.keys, &address->keys);
    vec_extend(&a, &all.values, &address->values);
    const char *const overrides[][2] = {{"dbname", database}, {"client_encoding", "UTF8"}, {}};
    for (size_t i = 0; i < COUNT(overrides); i++) {
        vec_push(&a, &all.keys, overrides[i][0]);
        vec_push(&a, &all.values, overrides[i][1]);
    }
    return PQconnectStartParams(all.keys.items, all.values.items, false);
}

bool address_is_listening(const Address *address, double seconds)
{
    PGconn *c = start_connecting(address, nullptr);
    for (double deadline = fiber_get_time() + seconds;
         PQstatus(c) == CONNECTION_STARTED && fiber_get_time() < deadline;)
        if (fiber_wait_fd(PQsocket(c), POLLOUT, deadline))
            PQconnectPoll(c);
    bool is_listening = PQstatus(c) != CONNECTION_BAD && PQstatus(c) != CONNECTION_STARTED;
    PQfinish(c);
    return is_listening;
}

Connection *connection_open(const Address *address, const char *database, double seconds, GError **error)
{
    Connection *conn = g_new0(Connection, 1);
    PGconn *c = conn->pg_conn = start_connecting(address, database);
    conn->needs_no_cleanup = address->needs_no_cleanup;
    PQsetNoticeReceiver(c, handle_notice, conn);
    conn->excluded_seconds = address->excluded_seconds;
    double deadline = get_time(conn) + seconds;
    PostgresPollingStatusType state = PQstatus(c) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
    while (state != PGRES_POLLING_OK && state != PGRES_POLLING_FAILED && get_time(conn) < deadline)
        if (wait_for_socket(conn, state == PGRES_POLLING_READING ? POLLIN : POLLOUT, deadline))
            state = PQconnectPoll(c);
    if (state == PGRES_POLLING_OK && PQsetnonblocking(c, true) == 0)
        return conn;

    g_auto(Arena) a = {};
    const char *cause = str_replace_regex(&a, PQerrorMessage(c), "(?s)^connection to server .*? failed: |\\n\\t.*", "");
    error_set(error, STATUS_INCOMPLETE, "cannot connect to %s: %s", address->host_port,
              state == PGRES_POLLING_FAILED ? str_collapse_spaces(&a, cause) : "timed out");
    /* libpq provides no SQLSTATE for a failed authentication. */
    if (strcasestr(cause, "password"))
        error_mark_permanent(error);
    connection_close(conn);
    return nullptr;
}

void connection_close(Connection *conn)
{
    if (conn)
        PQfinish(conn->pg_conn);
    g_free(conn);
}

void connection_set_timeout_handler(Connection *conn, double (*extend)(void *context), void *context)
{
    conn->extend_timeout = extend;
    conn->timeout_context = context;
}

bool connection_is_usable(const Connection *conn)
{
    return conn && !conn->broken;
}

/* Runs in a thread: before libpq 17, PQcancel blocks until the server accepts it, which a hung server never does. */
static void *send_cancel_request(void *request)
{
    char ignored[256];
    PQcancel(request, ignored, sizeof ignored);
    PQfreeCancel(request);
    return nullptr;
}

/* Keeps the first error: after a panic message, libpq reports the closed socket as a second error. */
static void store_result(Arena *a, Response *response, const PGresult *result)
{
    if (response->kind != RESPONSE_OK)
        return;
    if (PQresultStatus(result) == PGRES_FATAL_ERROR) {
        response->sqlstate = str_copy(a, PQresultErrorField(result, PG_DIAG_SQLSTATE));
        const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
        /* An error without an SQLSTATE comes from libpq itself. */
        if (!response->sqlstate
            && str_match_group(a, PQresultErrorMessage(result), "^(out of memory|cannot allocate memory)"))
            exit_out_of_memory();
        response->message = message ? str_move(a, g_utf8_make_valid(message, -1)) : nullptr;
        response->kind = !response->sqlstate || !message                       ? RESPONSE_DISCONNECTED
                         : g_str_has_prefix(message, "Panicked when handling") ? RESPONSE_PANIC
                                                                               : RESPONSE_ERROR;
        return;
    }
    response->affected_rows = g_ascii_strtoull(PQcmdTuples((PGresult *)result), nullptr, 10);
    response->column_count = PQnfields(result);
    unsigned *types = arena_array(a, unsigned, response->column_count);
    for (int column = 0; column < PQnfields(result); column++)
        types[column] = PQftype(result, column);
    response->column_types = types;
    response->cells = (Strings){};
    for (int row = 0; row < PQntuples(result); row++)
        for (int column = 0; column < PQnfields(result); column++)
            vec_push(a, &response->cells,
                     PQgetisnull(result, row, column) ? nullptr : str_copy(a, PQgetvalue(result, row, column)));
}

/* Discards the available COPY rows, which no check reads. */
static bool is_still_copying(PGconn *c)
{
    char *row;
    int len;
    while ((len = PQgetCopyData(c, &row, true)) > 0)
        PQfreemem(row);
    return len == 0;
}

/* Extends `*deadline` if the handler asks for that. The response may arrive while the handler runs. */
static bool has_timed_out(const Connection *conn, double *deadline)
{
    if (get_time(conn) < *deadline)
        return false;
    double seconds = conn->extend_timeout ? conn->extend_timeout(conn->timeout_context) : 0;
    *deadline = seconds > 0 ? get_time(conn) + seconds : -INFINITY;
    return seconds <= 0;
}

/* Returns RESPONSE_OK when the server is ready for the next query, otherwise the kind of failure. */
static ResponseKind send_and_receive(Connection *conn, const char *sql, double deadline, bool interruptible)
{
    PGconn *c = conn->pg_conn;
    if (!PQsendQuery(c, sql))
        return RESPONSE_DISCONNECTED;
    for (bool open = true, copying = false;;) {
        while (!(copying = copying && is_still_copying(c)) && !PQisBusy(c)) {
            PGresult *result = PQgetResult(c);
            if (!result)
                return PQstatus(c) == CONNECTION_OK ? RESPONSE_OK : RESPONSE_DISCONNECTED;
            ExecStatusType status = PQresultStatus(result);
            store_result(conn->arena, conn->response, result);
            PQclear(result);
            copying = status == PGRES_COPY_OUT;
            if (status == PGRES_COPY_IN || conn->response->kind == RESPONSE_PANIC)
                return RESPONSE_DISCONNECTED;
        }
        int unsent = PQflush(c);
        if (!open || unsent < 0)
            return RESPONSE_DISCONNECTED;
        if (interruptible && fiber_is_stopping())
            return RESPONSE_NONE;
        short events = unsent ? POLLIN | POLLOUT : POLLIN;
        if (wait_for_socket(conn, events, deadline)
            || (has_timed_out(conn, &deadline) && wait_for_socket(conn, events, deadline)))
            open = PQconsumeInput(c);
        else if (isinf(deadline) && deadline < 0)
            return RESPONSE_TIMEOUT;
    }
}

static Response execute_query(Connection *conn, Arena *a, const char *sql, double seconds, bool interruptible)
{
    if (!connection_is_usable(conn))
        return (Response){.kind = RESPONSE_DISCONNECTED};
    Response response = {.kind = RESPONSE_OK};
    conn->arena = a;
    conn->response = &response;
    ResponseKind end = send_and_receive(conn, sql, get_time(conn) + seconds, interruptible);
    conn->response = nullptr;
    if (end == RESPONSE_TIMEOUT || end == RESPONSE_NONE)
        g_thread_unref(g_thread_new("cancel", send_cancel_request, PQgetCancel(conn->pg_conn)));
    conn->broken = end != RESPONSE_OK;
    return end == RESPONSE_OK || response.kind == RESPONSE_PANIC ? response
                                                                 : (Response){.kind = end, .notices = response.notices};
}

Response connection_execute(Connection *conn, Arena *a, const char *sql, double seconds)
{
    return execute_query(conn, a, sql, seconds, conn && conn->needs_no_cleanup);
}

Response connection_try_execute(Connection *conn, Arena *a, const char *sql, double seconds)
{
    return fiber_is_stopping() ? (Response){} : execute_query(conn, a, sql, seconds, true);
}
