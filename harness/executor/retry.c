/* Gives a script with injected failures a cluster of its own, and reruns a script whose server was killed from outside,
 * which says nothing about the script unless it recurs. */
#include "harness/executor/executor.h"
#include "harness/executor/unchecked.h"
#include "harness/target/cluster.h"

/* After the first attempt the script runs alone, so that no other script can cause the kill. */
constexpr unsigned MAX_ATTEMPTS = 3;

/* Owns the counters of the attempts to start a private cluster. */
static const Checker PRIVATE_CLUSTER = {.name = "private-cluster", .group = CHECKS_ALL};

static void count_start(Arena *a, Execution *run, const GError *error)
{
    vec_push(a, &run->checks, (CheckCounters){.checker = &PRIVATE_CLUSTER});
    QueryCounters *starts = check_counters_get_query(a, &vec_last(&run->checks), "starting a cluster for failures");
    starts->succeeded = !error;
    starts->failed = error != nullptr;
    starts->error = error ? str_copy(a, error->message) : nullptr;
}

static Execution execute_on_private_cluster(Arena *a, Target *target, const Script *script,
                                            const ExecuteOptions *options, bool *was_killed)
{
    g_autoptr(GError) error = nullptr;
    Target *cluster = target_open_private(target, script, &error);
    Execution run = {.steps = arena_array(a, Observation, script->records.len)};
    if (cluster) {
        run = execute_script_once(a, cluster, script, options);
        *was_killed = cluster->cluster.kill_count;
        if (cluster->cluster.failure)
            error_set(&error, STATUS_INCOMPLETE, "%s", cluster->cluster.failure);
        target_close_private(target, cluster);
    }
    if (!fiber_is_stopping())
        count_start(a, &run, error);
    return run;
}

static Execution execute_on_target(Arena *a, Target *target, const Script *script, const ExecuteOptions *options,
                                   bool is_alone, bool *was_killed)
{
    ClusterState *cluster = &target->cluster;
    rwlock_acquire(&cluster->script_lock, is_alone);
    unsigned kill_count = cluster->kill_count;
    Execution run = execute_script_once(a, target, script, options);
    *was_killed = cluster->kill_count != kill_count;
    rwlock_release(&cluster->script_lock);
    return run;
}

Execution execute_script(Arena *a, Target *target, const Script *script, const ExecuteOptions *options)
{
    for (unsigned attempt = 1;; attempt++) {
        bool was_killed = false;
        Execution run = target->binary && script_has_fault(script)
                            ? execute_on_private_cluster(a, target, script, options, &was_killed)
                            : execute_on_target(a, target, script, options, attempt > 1, &was_killed);
        bool was_interrupted = was_killed && (run.failures.len || !run.finished);
        /* A service that ends a job may signal the server too. */
        if (was_interrupted && fiber_is_stopping())
            run.failures.len = run.finished = 0;
        if (!was_interrupted || fiber_is_stopping() || attempt == MAX_ATTEMPTS)
            return run;
    }
}
