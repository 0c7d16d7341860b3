/* Starts, monitors and stops the processes of a server. */
#pragma once

#include "harness/target/machine.h"
#include "harness/target/target.h"

typedef struct Process Process;

typedef enum ExitKind {
    EXIT_NONE,   /* running, not started, or a command that left a daemon running */
    EXIT_CLEAN,  /* status 0, which is how the server responds to SIGTERM */
    EXIT_KILLED, /* by a signal that only another process sends */
    EXIT_FAULT,  /* by any other signal except SIGABRT */
    EXIT_ERROR,  /* by SIGABRT, or with any other status */
} ExitKind;

typedef struct ProcessExit {
    ExitKind kind;
    const char *description; /* null for EXIT_NONE */
} ProcessExit;

/* If `options` has neither a binary nor a command, the Process is not managed and never starts. */
[[nodiscard]] Process *process_new(const TargetOptions *options, ClusterLayout layout);
void process_free(Process *p);

[[nodiscard]] bool process_is_managed(const Process *p);
/* Starts a stopped server with an empty store. For a binary, sets `*conninfo` to its listen address. `*output_fd`
 * receives the stdout and stderr of every node, and is valid until process_stop(). */
[[nodiscard]] bool process_start(Process *p, Arena *a, const char **conninfo, int *output_fd, GError **error);
/* Also removes the store. */
void process_stop(Process *p);
/* Waits at most `seconds` for a node to exit. */
void process_wait(const Process *p, double seconds);
/* Describes the first node that has exited. A shell or a container runtime reports signal n as status 128 + n, which is
 * classified like the signal. */
[[nodiscard]] ProcessExit process_get_exit(const Process *p, Arena *a);
/* Call when the server has responded: a command that has exited with status 0 by then started a daemon. */
void process_confirm_alive(Process *p);
/* Returns the system parameter `data_directory` of a started binary, which is unique to each start. */
[[nodiscard]] const char *process_get_data_directory(const Process *p);
[[nodiscard]] SchedulerTimes process_get_scheduler_times(const Process *p);

/* The rest applies only to a started binary. */

[[nodiscard]] unsigned process_count_compute_nodes(const Process *p);
/* Returns the output of `risingwave ctl ARGUMENTS`, which is stopped after `seconds`. */
[[nodiscard]] const char *process_run_ctl(const Process *p, Arena *a, Strings arguments, double seconds);

/* Selects the nodes of `kind`. Of several compute nodes, only number `compute_index` modulo their count is selected. */
typedef struct NodeSelector {
    NodeKind kind;
    unsigned compute_index;
} NodeSelector;

void process_signal_nodes(const Process *p, NodeSelector nodes, int signal_number);
/* Sends SIGKILL, after SIGTERM if `grace_seconds` is positive. The store remains. */
void process_stop_nodes(Process *p, NodeSelector nodes, double grace_seconds);
/* Starts the stopped nodes at their addresses, from `binary`, or from the same binary if that is null. */
[[nodiscard]] bool process_restart_nodes(Process *p, const char *binary, GError **error);
/* Starts or gracefully stops compute nodes until there are `count`. Every node must be a process of its own. */
[[nodiscard]] bool process_set_compute_count(Process *p, unsigned count, GError **error);
