#include "harness/target/postgres_process.h"

#include "harness/base/fiber.h"
#include "harness/base/files.h"
#include "harness/base/strutil.h"

#include <fcntl.h>
#include <glob.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

constexpr double START_TIMEOUT_SECONDS = 180;

/* $1 is the program directory, and $2 the server's directory. SIGQUIT is an immediate shutdown; it is repeated because
 * a background command ignores it until it installs its handlers. */
static const char SUPERVISOR_SCRIPT[] =
    "trap 'while kill -QUIT $server 2>/dev/null; do sleep 0.05; done; rm -rf \"$2\"; exit' TERM\n"
    "unset PGHOST PGHOSTADDR PGPORT PGOPTIONS PGSERVICE PGDATESTYLE PGCLIENTENCODING\n"
    "\"$1/initdb\" -D data --no-sync --no-instructions --auth=trust --username=administrator --locale=C "
    "--encoding=UTF8 >/dev/null || exit\n"
    "echo 'CREATE ROLE rwconform LOGIN CREATEDB' | \"$1/postgres\" --single -F -D data postgres >/dev/null || exit\n"
    "\"$1/postgres\" -D data -k \"$2\" -p 5432 -c listen_addresses= -c max_connections=400 -c fsync=off "
    "-c synchronous_commit=off -c full_page_writes=off -c wal_level=minimal -c max_wal_senders=0 -c max_wal_size=64MB "
    "-c shared_buffers=32MB -c dynamic_shared_memory_type=mmap -c temp_file_limit=1GB -c autovacuum_naptime=10 "
    "-c log_min_messages=fatal -c log_min_error_statement=panic &\n"
    "server=$!\n"
    "wait\n";

bool postgres_process_find(Arena *a, PostgresProcess *p, GError **error)
{
    /* Debian and Ubuntu keep the server's programs off PATH. */
    const char *newest = nullptr;
    glob_t found = {};
    (void)glob("/usr/lib/postgresql/*/bin/initdb", 0, nullptr, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (!newest || strverscmp(found.gl_pathv[i], newest) > 0)
            newest = found.gl_pathv[i];
    g_autofree char *program = newest ? g_strdup(newest) : g_find_program_in_path("initdb");
    globfree(&found);
    if (program)
        p->program_directory = str_move(a, g_path_get_dirname(program));
    return program || error_set(error, STATUS_INCOMPLETE, "PostgreSQL is not installed (the package `postgresql`)");
}

/* Sets every key whose PG* variable may be meant for RisingWave. libpq treats an empty value as unset, so the empty
 * `hostaddr` is written as a list of two. */
static Address build_address(Arena *a, const char *directory)
{
    const char *const settings[][2] = {{"host", arena_printf(a, "%s,%s", directory, directory)},
                                       {"hostaddr", ","},
                                       {"port", "5432"},
                                       {"user", "rwconform"},
                                       {"dbname", "postgres"},
                                       {"options", "-c jit=off"}};
    Address address = {.host_port = "the private PostgreSQL"};
    for (size_t i = 0; i < COUNT(settings); i++) {
        vec_push(a, &address.keys, settings[i][0]);
        vec_push(a, &address.values, settings[i][1]);
    }
    return address;
}

static bool start_supervisor(Arena *a, PostgresProcess *p, GError **error)
{
    /* PostgreSQL refuses to run as root, and root's TMPDIR may be closed to other users. */
    bool is_root = geteuid() == 0;
    const struct passwd *user = is_root ? getpwnam("nobody") : nullptr;
    if (is_root && !user)
        return error_set(error, STATUS_INCOMPLETE, "PostgreSQL cannot run as root, and there is no user `nobody`");
    char *directory = arena_printf(a, "%s/rwconform-pg-XXXXXX", is_root ? P_tmpdir : g_get_tmp_dir());
    p->directory = g_mkdtemp(directory);
    int log = p->directory ? open(arena_printf(a, "%s/log", directory), O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    bool is_prepared = log >= 0 && (!user || chown(directory, user->pw_uid, user->pw_gid) == 0);
    if (is_prepared) {
        const char *argv[] = {"/bin/sh", "-c", SUPERVISOR_SCRIPT, "rwconform-postgres", p->program_directory,
                              directory};
        Invocation command = {
            .argv = {argv, COUNT(argv), 0}, .directory = directory, .death_signal = SIGTERM, .user = user};
        p->supervisor = subprocess_start(&command, log, error);
    } else {
        error_set(error, STATUS_INCOMPLETE, "cannot create %s for PostgreSQL: %s", directory, g_strerror(errno));
    }
    if (log >= 0)
        close(log);
    return p->supervisor;
}

bool postgres_process_start(Arena *a, PostgresProcess *p, Address *address, GError **error)
{
    if (!start_supervisor(a, p, error))
        return false;
    *address = build_address(a, p->directory);
    double deadline = fiber_get_time() + START_TIMEOUT_SECONDS;
    while (!subprocess_wait(p->supervisor, 0.05, nullptr) && fiber_get_time() < deadline && !fiber_is_stopping()) {
        Connection *conn = connection_open(address, nullptr, deadline - fiber_get_time(), nullptr);
        bool is_ready = conn;
        connection_close(conn);
        if (is_ready)
            return true;
    }
    const char *log = file_read(a, arena_printf(a, "%s/log", p->directory), 1 << 20, &(size_t){}, nullptr);
    return error_set(error, STATUS_INCOMPLETE, "the private PostgreSQL did not start: %s",
                     log && *log ? str_collapse_spaces(a, log) : "its log is empty");
}

void postgres_process_stop(PostgresProcess *p)
{
    subprocess_stop(p->supervisor, 30);
    if (p->directory)
        directory_remove(p->directory);
    p->supervisor = nullptr;
    p->directory = nullptr;
}
