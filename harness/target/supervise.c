/* Starts a server or waits for it, and ensures that a managed server is the process that this run started. */
#include "harness/base/strutil.h"
#include "harness/target/server.h"

constexpr double BINARY_START_SECONDS = 120;
constexpr double COMMAND_START_SECONDS = 900;   /* the command may pull an image first */
constexpr double EXTERNAL_RESTART_SECONDS = 15; /* for a server that is restarted externally */
constexpr double STOP_SECONDS = 15;             /* for a stopped server to close its port */
constexpr double CONNECT_SECONDS = 10;
constexpr unsigned BINARY_START_ATTEMPTS = 3;

typedef enum StartResult { START_READY, START_PENDING, START_FAILED, START_PORT_IN_USE } StartResult;

static const char *find_exit_message(Server *s, Arena *a)
{
    LogChunks chunks = log_read_after(a, &s->log, &s->start_position);
    Panics panics = parse_log_panics(a, &chunks);
    Strings lines = {};
    for (size_t i = 0; i < chunks.len && !lines.len; i++)
        lines = str_split(a, str_move(a, g_utf8_make_valid(chunks.items[i].text, -1)), '\n');
    return panics.len ? panics.items[0].info.message : lines.len ? vec_last(&lines) : "the log is empty";
}

/* Another process can bind a free port before the binary does. */
static bool is_foreign_server(Server *s, Connection *conn)
{
    Response parameters = connection_execute(conn, &s->generation_arena, "SHOW PARAMETERS", ADMIN_TIMEOUT_SECONDS);
    const char *directory = find_parameter(&parameters, "data_directory");
    return parameters.kind == RESPONSE_ERROR
           || (directory && !g_str_equal(directory, process_get_data_directory(s->process)));
}

bool server_has_all_workers(Server *s, Connection *conn)
{
    g_auto(Arena) a = {};
    const char *sql = arena_printf(&a,
                                   "SELECT count(*) FROM rw_catalog.rw_worker_nodes WHERE type LIKE '%%COMPUTE_NODE' "
                                   "AND state = 'RUNNING' HAVING count(*) <> %u",
                                   process_count_compute_nodes(s->process));
    Response response = connection_execute(conn, &a, sql, ADMIN_TIMEOUT_SECONDS);
    return response_is_completed(&response) && !response_count_rows(&response);
}

static StartResult check_process(Server *s, GError **error)
{
    ProcessExit exit = process_get_exit(s->process, &s->generation_arena);
    /* A command that exits with status 0 may have started a daemon. */
    if (exit.kind == EXIT_NONE || (exit.kind == EXIT_CLEAN && !s->target.binary))
        return START_PENDING;
    const char *message = find_exit_message(s, &s->generation_arena);
    g_clear_error(error);
    error_set(error, STATUS_INCOMPLETE, "the server did not start: %s: %.300s", exit.description, message);
    return str_contains(message, "in use") ? START_PORT_IN_USE : START_FAILED;
}

/* Sets `*error` unless the result is START_READY. */
static StartResult try_acquire_server(Server *s, GError **error)
{
    Connection *conn = connection_open(&s->address, nullptr, CONNECT_SECONDS, error);
    bool is_foreign = conn && s->target.binary && is_foreign_server(s, conn);
    if (is_foreign)
        error_set(error, STATUS_INCOMPLETE, "another server listens at %s, a port that was free", s->address.host_port);
    bool identified = conn && !is_foreign && server_read_version(s, conn, error);
    if (identified && s->target.binary && !server_has_all_workers(s, conn))
        identified = error_set(error, STATUS_INCOMPLETE, "a compute node did not join the cluster");
    StartResult result = is_foreign ? START_PORT_IN_USE : check_process(s, error);
    if (result == START_PENDING && identified && server_acquire_lease(s, conn, error))
        result = START_READY;
    connection_close(conn);
    return result;
}

static StartResult wait_until_up(Server *s, double seconds, GError **error)
{
    for (double deadline = server_get_time(s) + seconds;; fiber_sleep(0.05)) {
        g_clear_error(error);
        StartResult result = try_acquire_server(s, error);
        if (result != START_PENDING)
            return result;
        if (error_is_permanent(*error) || server_get_time(s) >= deadline || fiber_is_stopping())
            return START_FAILED;
    }
}

/* A server that listens before the --spawn command runs is not the command's, so it is not disposable. */
static bool require_free_address(Server *s, bool is_restart, GError **error)
{
    double deadline = fiber_get_time() + (is_restart * STOP_SECONDS);
    for (; address_is_listening(&s->address, CONNECT_SECONDS); fiber_sleep(0.1))
        if (fiber_get_time() >= deadline || fiber_is_stopping())
            return error_set(error, STATUS_INCOMPLETE, "a server %s listens at %s, so --spawn cannot start one; %s",
                             is_restart ? "still" : "already", s->address.host_port,
                             is_restart ? "specify a --stop command that stops it"
                                        : "stop it, or give --server another port");
    return true;
}

static StartResult start_once(Server *s, bool is_restart, GError **error)
{
    Arena *a = &s->generation_arena;
    arena_reset(a);
    s->caught_panics = (CaughtPanics){};
    s->start_position = s->ready_position = s->alive_position = (LogPosition){};
    s->peak_job_seconds = 0;
    const char *conninfo = s->conninfo;
    bool managed = process_is_managed(s->process);
    s->log.output_fd = -1;
    process_stop(s->process);
    /* Other fibers use the previous address until it is replaced, so it is not in `generation_arena`. */
    if (!s->target.binary
        && !(address_parse(&s->target.arena, conninfo, &s->address, error)
             && (!managed || require_free_address(s, is_restart, error))))
        return START_FAILED;
    s->start_position = log_get_position(a, &s->log);
    if (managed
        && !(process_start(s->process, a, &conninfo, &s->log.output_fd, error)
             && address_parse(&s->target.arena, conninfo, &s->address, error)))
        return START_FAILED;
    s->address.needs_no_cleanup = s->target.binary;
    s->address.excluded_seconds = &s->target.cluster.starved_seconds;
    double seconds = !managed           ? is_restart * EXTERNAL_RESTART_SECONDS
                     : s->target.binary ? BINARY_START_SECONDS
                                        : COMMAND_START_SECONDS;
    return wait_until_up(s, seconds, error);
}

bool server_start(Server *s, GError **error)
{
    bool is_restart = s->generation > 0;
    server_close_connections(s);
    s->generation++;
    s->target.cluster.restarts += is_restart;
    for (unsigned attempt = 1;; attempt++) {
        g_autoptr(GError) cause = nullptr;
        StartResult result = start_once(s, is_restart, &cause);
        if (result == START_READY)
            break;
        if (result != START_PORT_IN_USE || !s->target.binary || attempt == BINARY_START_ATTEMPTS)
            return error_set(error, cause->code, "%s", cause->message);
    }
    /* A command may have truncated the log files of the previous server. */
    s->start_position = s->ready_position = log_get_position(&s->generation_arena, &s->log);
    s->down = false;
    return true;
}
