/* Assigns cases to servers, and adapts the number of concurrent cases on each to its latency. */
#include "harness/target/cluster.h"
#include "harness/target/machine.h"
#include "harness/triage/private.h"

#include <math.h>
#include <sched.h>

constexpr unsigned INITIAL_CONCURRENCY = 4;
constexpr unsigned MAX_CONCURRENCY = 12;
/* A case's maximum response latency measures server load. The hang timeout is several times these thresholds. */
constexpr double LOW_LATENCY_SECONDS = 6;
constexpr double HIGH_LATENCY_SECONDS = 15;
constexpr double RAMP_UP_INTERVAL_SECONDS = 2;
/* A server on which the running cases have compared nothing for this long is stalled. */
constexpr double STALL_SECONDS = 6;
constexpr double CORES_PER_SERVER = 2;
constexpr double MEMORY_PER_SERVER = 4.0 * (1 << 30);
constexpr unsigned MAX_DEFAULT_SERVERS = 8;

/* Returns the quotient of the numbers in a cgroup file, or its only number; INFINITY if it sets no limit. */
static double read_cgroup_limit(const char *path)
{
    g_autofree char *text = nullptr;
    if (!g_file_get_contents(path, &text, nullptr, nullptr))
        return INFINITY;
    char *end;
    double limit = g_ascii_strtod(text, &end), period = g_ascii_strtod(end, nullptr);
    return limit > 0 ? limit / fmax(period, 1) : INFINITY;
}

static unsigned count_default_servers(void)
{
    cpu_set_t cpus = {};
    (void)sched_getaffinity(0, sizeof cpus, &cpus);
    double cores = fmin(CPU_COUNT(&cpus), read_cgroup_limit("/sys/fs/cgroup/cpu.max"));
    double memory = (double)machine_get_memory_bytes("");
    return (unsigned)CLAMP(fmin(cores / CORES_PER_SERVER, memory / MEMORY_PER_SERVER), 1, MAX_DEFAULT_SERVERS);
}

static void add_server(Scheduler *s, Target *target)
{
    s->servers[s->server_count] =
        (ScheduledServer){.target = target,
                          .index = s->server_count,
                          .concurrency = s->adaptive ? INITIAL_CONCURRENCY : MAX(s->context->options.jobs, 1),
                          .resized_at = fiber_get_time()};
    s->context->summary.server_count = ++s->server_count;
}

Scheduler *scheduler_new(CampaignContext *c)
{
    const CampaignOptions *o = &c->options;
    Scheduler *s = arena_new(&c->arena, Scheduler, .context = c, .adaptive = !o->jobs && o->target->live);
    bool can_start = o->target->binary && o->target_options;
    s->regular_count = !can_start ? 1 : o->server_count ? o->server_count : s->adaptive ? count_default_servers() : 1;
    s->max_server_count = s->regular_count + (can_start && s->adaptive);
    s->worker_count = s->max_server_count * (s->adaptive ? MAX_CONCURRENCY : MAX(o->jobs, 1));
    s->servers = arena_array(&c->arena, ScheduledServer, s->max_server_count);
    add_server(s, o->target);
    return s;
}

void scheduler_free_targets(Scheduler *s)
{
    for (unsigned i = 1; i < s->server_count; i++)
        target_free(s->servers[i].target);
}

uint64_t scheduler_count_restarts(const Scheduler *s)
{
    uint64_t count = 0;
    for (unsigned i = 0; i < s->server_count; i++)
        count += s->servers[i].target->cluster.restarts;
    return count;
}

static void start_server(Scheduler *s)
{
    CampaignContext *c = s->context;
    if (s->server_count == s->regular_count)
        campaign_log(c, "nothing was compared for %.0f s; starting a spare server", STALL_SECONDS);
    g_autoptr(GError) error = nullptr;
    s->is_starting = true;
    Target *target = target_clone(c->options.target, &error);
    s->is_starting = false;
    if (target) {
        add_server(s, target);
        condition_notify_all(&s->slot_available);
    } else if (!fiber_is_stopping()) {
        campaign_log(c, "cannot start another server: %s", error->message);
        s->max_server_count = s->server_count;
    }
}

void scheduler_adapt_concurrency(const Scheduler *s, ScheduledServer *server, const Execution *run)
{
    if (!s->adaptive)
        return;
    bool stalled = false;
    vec_each (failure, &run->failures)
        stalled |= failure->kind == FAILURE_HANG;
    if (stalled || run->max_latency > HIGH_LATENCY_SECONDS)
        server->concurrency = MAX(MIN(server->concurrency, server->in_flight + 1) - 1, 1);
    server->resized_at = stalled || run->max_latency > LOW_LATENCY_SECONDS ? fiber_get_time() : server->resized_at;
}

static bool is_stalled(const ScheduledServer *server)
{
    return server->target->cluster.failure
           || (server->in_flight && fiber_get_time() - server->progress_at > STALL_SECONDS);
}

static bool has_free_slot(const Scheduler *s, ScheduledServer *server)
{
    double now = fiber_get_time();
    if (s->adaptive && server->in_flight >= server->concurrency && server->concurrency < MAX_CONCURRENCY
        && now >= MAX(server->resized_at, server->target->cluster.overloaded_at) + RAMP_UP_INTERVAL_SECONDS
        && !is_stalled(server)) {
        server->concurrency++;
        server->resized_at = now;
    }
    return server->in_flight < server->concurrency && !server->target->cluster.failure;
}

/* Returns the least busy server with a free slot, or null. The spare server takes cases only while all the regular
 * ones are stalled, so that it does not compete with them for the cores. */
static ScheduledServer *select_server(Scheduler *s, bool *needs_server)
{
    ScheduledServer *best = nullptr;
    bool are_all_stalled = true;
    for (unsigned i = 0; i < s->server_count && (i < s->regular_count || are_all_stalled); i++) {
        ScheduledServer *server = &s->servers[i];
        are_all_stalled &= is_stalled(server);
        if (has_free_slot(s, server) && (!best || server->in_flight < best->in_flight))
            best = server;
    }
    *needs_server = s->server_count < s->max_server_count && (s->server_count < s->regular_count || are_all_stalled);
    return best;
}

ScheduledServer *scheduler_acquire_slot(Scheduler *s, bool paused)
{
    bool needs_server = false;
    ScheduledServer *server = paused ? nullptr : select_server(s, &needs_server);
    if (!server) {
        if (needs_server && !s->is_starting)
            start_server(s);
        else
            condition_wait(&s->slot_available, 1);
        return nullptr;
    }
    server->progress_at = server->in_flight++ ? server->progress_at : fiber_get_time();
    rwlock_acquire(&s->case_lock, false);
    return server;
}

void scheduler_release_slot(Scheduler *s, ScheduledServer *server)
{
    rwlock_release(&s->case_lock);
    server->in_flight--;
    condition_notify_all(&s->slot_available);
    /* Yields, because a target that never blocks would starve the other fibers. */
    fiber_sleep(0);
}

void scheduler_wait_for_peers(Scheduler *s, const Occurrence *occurrence)
{
    const GQueue *cases = &occurrence->server->cases;
    while (cases->head && ((InFlightCase *)cases->head->data)->started_at <= s->context->start + occurrence->found_at)
        condition_wait(&s->slot_available, 1);
}
