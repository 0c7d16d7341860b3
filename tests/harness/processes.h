/* Starts mock servers and background runs for a test. */
#pragma once

#include "harness/base/strutil.h"
#include "harness/target/connection.h"
#include "tests/cli/program.h"

#include <arpa/inet.h>
#include <sys/prctl.h>
#include <sys/stat.h>

static inline void set_parent_death_signal(void *)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* Starts `command` in a shell, with $0 set to the rwconform binary. */
static inline GPid spawn_shell(const char *command)
{
    char *argv[] = {"/bin/sh", "-c", (char *)command, PROGRAM, nullptr};
    GPid pid;
    assert_true(g_spawn_async(nullptr, argv, (char *[]){NO_POSTGRES, nullptr}, G_SPAWN_DO_NOT_REAP_CHILD,
                              set_parent_death_signal, nullptr, &pid, nullptr));
    return pid;
}

static inline int signal_and_wait(GPid pid, int signal)
{
    int status = 0;
    kill(pid, signal);
    waitpid(pid, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static inline unsigned find_free_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int s = socket(AF_INET, SOCK_STREAM, 0);
    assert_true(s >= 0 && bind(s, (struct sockaddr *)&address, size) == 0
                && getsockname(s, (struct sockaddr *)&address, &size) == 0);
    close(s);
    return ntohs(address.sin_port);
}

#define wait_until(condition)                           \
    for (int tries = 0; !(condition); g_usleep(10'000)) \
        if (++tries > 12'000)                           \
    fail_msg("timed out waiting for %s", #condition)

typedef struct MockServer {
    GPid pid;
    const char *server; /* a connection string */
} MockServer;

static inline MockServer start_mock_server(void **state, const char *variables)
{
    unsigned port = find_free_port();
    GPid pid = spawn_shell(
        arena_printf(*state, "%s MOCK_PID=server.pid exec '%s' %u 2>server.log", variables, MOCK_SERVER, port));
    wait_until(g_file_test("server.pid", G_FILE_TEST_EXISTS));
    return (MockServer){pid, arena_printf(*state, "postgresql://127.0.0.1:%u", port)};
}

static inline Response query_mock_server(void **state, MockServer s, const char *sql)
{
    Address address;
    assert_true(address_parse(*state, s.server, &address, nullptr));
    Connection *connection = connection_open(&address, nullptr, 60, nullptr);
    assert_non_null(connection);
    Response response = connection_execute(connection, *state, sql, 60);
    connection_close(connection);
    return response;
}

static inline Strings list_databases(void **state, MockServer s)
{
    return query_mock_server(state, s, "SELECT name FROM rw_catalog.rw_databases").cells;
}

static inline json_int_t get_summary_count(const char *key)
{
    json_auto_t *summary = json_load_file("rwconform-out/summary.json", 0, nullptr);
    const json_t *value = json_object_get(summary, key);
    assert_non_null(value);
    return json_is_array(value) ? (json_int_t)json_array_size(value) : json_integer_value(value) + json_is_true(value);
}

/* Writes an executable for --risingwave that starts the mock server with the environment `variables`. */
static inline void write_server_script(void **state, const char *variables)
{
    g_autofree char *current_directory = g_get_current_dir();
    scratch_write_file("server", arena_printf(*state, "#!/bin/sh\n%s MOCK_PID='%s/server.pid' exec '%s' \"$@\"\n",
                                              variables, current_directory, MOCK_SERVER));
    assert_int_equal(chmod("server", 0700), 0);
}
