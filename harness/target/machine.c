#include "harness/target/machine.h"

#include "harness/base/files.h"
#include "harness/base/strutil.h"

#include <math.h>
#include <unistd.h>

static const char *read_text(Arena *a, const char *path)
{
    char *text = nullptr;
    return g_file_get_contents(path, &text, nullptr, nullptr) ? str_move(a, text) : "";
}

/* Each ancestor of `cgroup` limits it too. In a container only the root may exist. */
static uint64_t read_cgroup_limit(Arena *a, const char *mount_point, const char *cgroup, const char *file_name)
{
    uint64_t least = UINT64_MAX;
    for (char *path = arena_strdup(a, cgroup), *slash = path + strlen(path); slash; slash = strrchr(path, '/')) {
        *slash = '\0';
        const char *text = read_text(a, arena_printf(a, "%s%s/%s", mount_point, path, file_name));
        uint64_t limit = g_ascii_strtoull(text, nullptr, 10);
        least = limit ? MIN(least, limit) : least;
    }
    return least;
}

uint64_t machine_get_memory_bytes(const char *root)
{
    g_auto(Arena) a = {};
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    const char *cgroups = read_text(&a, arena_printf(&a, "%s/proc/self/cgroup", root));
    const char *v1 = str_match_group(&a, cgroups, "(?m)^\\d+:memory:(.*)$");
    const char *v2 = str_match_group(&a, cgroups, "(?m)^0::(.*)$");
    const char *mount_point = arena_printf(&a, "%s/sys/fs/cgroup", root);
    uint64_t limit = v1 ? read_cgroup_limit(&a, arena_printf(&a, "%s/memory", mount_point), v1, "memory.limit_in_bytes")
                        : read_cgroup_limit(&a, mount_point, v2 ? v2 : "", "memory.max");
    return MIN(bytes, limit);
}

void machine_add_scheduler_times(pid_t pid, SchedulerTimes *times)
{
    g_auto(Arena) a = {};
    Strings threads = {};
    directory_list(&a, arena_printf(&a, "/proc/%d/task", pid), &threads, nullptr);
    vec_each (thread, &threads) {
        char *rest;
        times->running_seconds += g_ascii_strtod(read_text(&a, arena_printf(&a, "%s/schedstat", *thread)), &rest) / 1e9;
        times->waiting_seconds += g_ascii_strtod(rest, nullptr) / 1e9;
    }
}

double machine_compute_speed(SchedulerTimes delta, double seconds)
{
    /* The totals decrease when a thread exits. */
    double running = fmax(delta.running_seconds, 0), waiting = delta.waiting_seconds;
    /* Threads that wait at the same time delay the process only once, and a mostly idle process loses at most the time
     * that it waited. */
    return waiting > 0 ? fmax(running / (running + waiting), 1 - (waiting / seconds)) : 1;
}
