#include "harness/base/memory.h"

#include "common/arena.h"

#include <errno.h>
#include <glib.h>
#include <jansson.h>
#include <signal.h>

/* Jansson reports a failed allocation like invalid JSON, or silently omits the value. */
static void *allocate_or_exit(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        exit_out_of_memory();
    return memory;
}

static void handle_glib_error(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
    if (strstr(message, "failed to allocate") || strstr(message, "creating thread"))
        exit_out_of_memory();
    g_log_default_handler(domain, level, message, data);
}

/* GLib aborts without logging if it cannot allocate a slice. If it cannot allocate the log message either, it recurses
 * until the stack overflows. */
static void handle_fatal_signal(int signal_number)
{
    if (errno == ENOMEM)
        exit_out_of_memory();
    (void)raise(signal_number);
}

void memory_install_handlers(void)
{
    json_set_alloc_funcs(allocate_or_exit, free);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, handle_glib_error, nullptr);
    /* ASan needs its own signal handlers, and reports a failed allocation itself. */
    if (__has_feature(address_sanitizer))
        return;
    static char signal_stack[64 << 10];
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, nullptr);
    const struct sigaction action = {.sa_handler = handle_fatal_signal, .sa_flags = SA_RESETHAND | SA_ONSTACK};
    sigaction(SIGABRT, &action, nullptr);
    sigaction(SIGSEGV, &action, nullptr);
}
