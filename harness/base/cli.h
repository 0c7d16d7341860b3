/* Shared by all commands: exit statuses, one-line error messages, and the data directory. */
#pragma once

#include "common/arena.h"

#include <glib.h>

/* `g_auto(Arena) arena = {}` */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arena, arena_free)

typedef enum Status {
    STATUS_CLEAN = 0,      /* no new finding */
    STATUS_FOUND = 1,      /* a new finding, a failing case, a difference, a rejected statement or a known bug */
    STATUS_USAGE = 2,      /* bad usage or input */
    STATUS_INCOMPLETE = 3, /* the command could not complete */
} Status;

/* Prints `rwconform: MESSAGE` to stderr as one line, with whitespace collapsed, and returns `status`. */
[[gnu::format(printf, 2, 3)]] Status cli_fail(Status status, const char *format, ...);
/* Prints a non-fatal warning in the same format. */
#define cli_warn(...) ((void)cli_fail(STATUS_CLEAN, __VA_ARGS__))

[[nodiscard]] const char *cli_get_version(void);
/* Returns the path of `name`, such as "corpus", in the install tree, else in the sources. Free it with g_free. */
[[nodiscard]] char *cli_get_data_path(const char *name);
