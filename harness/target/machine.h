/* The resources of the machine on which servers are started. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Returns the least of the physical memory and the limits of this process's cgroups. `root` is prepended to the paths
 * under /proc and /sys. */
[[nodiscard]] uint64_t machine_get_memory_bytes(const char *root);

/* Totals over the live threads of a process. */
typedef struct SchedulerTimes {
    double running_seconds;
    double waiting_seconds; /* runnable, but not on a CPU */
} SchedulerTimes;

/* Adds the times of `pid` to `times`. Adds nothing if the kernel does not provide them. */
void machine_add_scheduler_times(pid_t pid, SchedulerTimes *times);
/* Returns the part of an interval of `seconds` that a process would have needed on an idle machine to do the same
 * work, between 0 and 1. `delta` is the increase of its times in that interval. */
[[nodiscard]] double machine_compute_speed(SchedulerTimes delta, double seconds);
