/* Crashes, panics and stalls on the statements that match the MOCK_ patterns. */
#include "tests/harness/mock/mock.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

bool matches_fault_pattern(const char *variable, const char *sql)
{
    return g_getenv(variable) && g_regex_match_simple(g_getenv(variable), sql, 0, 0);
}

bool inject_fault(Client *c, const char *sql)
{
    if (g_getenv("MOCK_ACCEPTED_ONLY")
        && oracle_preview(c->session, &c->arena, sql, strlen(sql)).outcome != OUTCOME_ACCEPT)
        return false;
    if (matches_fault_pattern("MOCK_KILL", sql))
        (void)raise(SIGKILL);
    if (matches_fault_pattern("MOCK_CRASH", sql)) {
        (void)fprintf(stderr, "thread 'rw-main' (%d) panicked at src/meta/src/injected.rs:%d:9:\nno entry for key %d\n",
                      getpid(), 1 + (getpid() % 97), getpid());
        _exit(134);
    }
    if (matches_fault_pattern("MOCK_PANIC", sql)) {
        (void)fputs("thread 'rw-main' panicked at src/frontend/src/injected.rs:7:9:\ninjected panic\n", stderr);
        write_error_or_notice(c, 'E', "XX000", "Panicked when handling the request: injected panic\nThis is a bug.");
        flush_output(c);
        shutdown(c->socket, SHUT_RDWR);
        return true;
    }
    if (matches_fault_pattern("MOCK_STALL", sql)) {
        (void)fputs("WARN mock: stalled\n", stderr);
        (void)receive_bytes(c, 1);
        return true;
    }
    return false;
}
