/* Child processes. Each leads its own process group, so only the parent receives Ctrl-C and decides when it stops. */
#pragma once

#include "common/vec.h"
#include "harness/base/error.h"

#include <pwd.h>

typedef struct Subprocess Subprocess;

typedef struct Invocation {
    Strings argv, env;         /* `env` holds NAME=VALUE, added to the parent's environment */
    const char *directory;     /* the working directory; null for the parent's */
    unsigned cpu_seconds;      /* CPU time limit; 0 for no limit */
    const struct passwd *user; /* the user to run as, which requires root; null for the parent's */
    int death_signal;          /* sent to the child when the parent dies */
} Invocation;

/* Starts `command` with stdout and stderr redirected to `output_fd`. */
[[nodiscard]] Subprocess *subprocess_start(const Invocation *command, int output_fd, GError **error);
/* Returns whether `p` exits within `seconds`, and if so sets `*wait_status`, which may be null. */
bool subprocess_wait(const Subprocess *p, double seconds, int *wait_status);
/* Returns the ID of the process and of its group, or 0 if it exited at once. */
[[nodiscard]] int subprocess_get_id(const Subprocess *p);
/* Sends a signal to the process group. */
void subprocess_signal(const Subprocess *p, int signal_number);
/* Sends SIGTERM to the process group, and SIGKILL after at most `grace_seconds`. Frees `p`, which may be null. */
void subprocess_stop(Subprocess *p, double grace_seconds);
