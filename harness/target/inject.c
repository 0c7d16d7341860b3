/* Injects a failure into a private cluster, and waits for the cluster to recover. */
#include "harness/base/strutil.h"
#include "harness/target/cluster.h"
#include "harness/target/server.h"

#include <signal.h>

/* Shorter than the timeouts between the nodes, and several barrier intervals long. */
constexpr double PAUSE_SECONDS = 3;
constexpr double UPGRADE_GRACE_SECONDS = 15;

#define REFRESH_STARTED "initialized logstore consumption"
#define REFRESH_ENDED "logstore done"

bool target_can_inject(const Target *t, FaultKind kind)
{
    unsigned count = process_count_compute_nodes(((const Server *)t)->process);
    return kind == FAULT_ADD_COMPUTE ? count < MAX_COMPUTE_COUNT : kind != FAULT_REMOVE_COMPUTE || count > 1;
}

static bool upgrade_binary(Server *s, Arena *a, GError **error)
{
    Target *t = &s->target;
    process_stop_nodes(s->process, (NodeSelector){}, UPGRADE_GRACE_SECONDS);
    /* A panic during the shutdown cannot be the cause of a later crash. */
    LogPosition position = log_get_position(a, &s->log);
    server_confirm_alive(s, &position);
    t->binary = s->parent->binary;
    t->version = s->parent->version;
    t->release = s->parent->release;
    t->inverted_behaviors = s->parent->inverted_behaviors;
    return process_restart_nodes(s->process, t->binary, error);
}

static bool apply_fault(Server *s, Arena *a, const FaultInfo *fault, GError **error)
{
    Process *p = s->process;
    NodeSelector nodes = {fault->node, s->target.cluster.disruption_count / 2};
    switch (fault->action) {
    case ACTION_NONE: break;
    case ACTION_RECOVER: (void)server_execute_admin(s, a, "RECOVER"); break;
    case ACTION_KILL: process_stop_nodes(p, nodes, 0); return process_restart_nodes(p, nullptr, error);
    case ACTION_PAUSE:
        process_signal_nodes(p, nodes, SIGSTOP);
        fiber_sleep(PAUSE_SECONDS);
        process_signal_nodes(p, nodes, SIGCONT);
        break;
    case ACTION_ADD: return process_set_compute_count(p, process_count_compute_nodes(p) + 1, error);
    case ACTION_REMOVE: return process_set_compute_count(p, process_count_compute_nodes(p) - 1, error);
    case ACTION_UPGRADE: return upgrade_binary(s, a, error);
    }
    return true;
}

/* Returns RESPONSE_OK if the cluster can run any statement in `database`. */
static Response probe_cluster(Server *s, Arena *a, const char *database, double seconds)
{
    if (!connection_is_usable(s->lease_connection)) {
        g_clear_pointer(&s->lease_connection, connection_close);
        s->lease_connection = connection_open(&s->address, s->lease, seconds, nullptr);
    }
    if (!server_has_all_workers(s, s->lease_connection))
        return (Response){.kind = RESPONSE_ERROR, .message = "a compute node has not joined the cluster"};
    /* DDL returns only when the frontend has the new catalog version, so it is subscribed to meta again. */
    const char *sql = arena_printf(a, "CREATE SCHEMA probe_%lu", ++s->database_count);
    Response response = connection_execute(s->lease_connection, a, sql, seconds);
    if (response.kind != RESPONSE_OK)
        return response;
    Connection *conn = connection_open(&s->address, database, seconds, nullptr);
    response = connection_try_execute(conn, a, "FLUSH", seconds);
    connection_close(conn);
    return response;
}

static Response wait_until_recovered(Server *s, Arena *a, const char *database, double seconds)
{
    for (double deadline = server_get_time(s) + seconds;; fiber_sleep(0.1)) {
        if (fiber_is_stopping())
            return (Response){};
        if (s->down || process_get_exit(s->process, a).kind != EXIT_NONE)
            return (Response){.kind = RESPONSE_DISCONNECTED};
        Response response = probe_cluster(s, a, database, seconds);
        if (response.kind == RESPONSE_OK)
            return (Response){.kind = RESPONSE_OK};
        if (server_get_time(s) >= deadline)
            return (Response){.kind = RESPONSE_TIMEOUT};
    }
}

Response target_inject_fault(CaseEnvironment *env, Arena *a, FaultKind kind, double seconds)
{
    Server *s = (Server *)env->target;
    ClusterState *cluster = &s->target.cluster;
    const FaultInfo *fault = fault_get_info(kind);
    rwlock_acquire(&s->supervision_lock, true);
    /* A restart would conceal a crash. */
    if (s->down || process_get_exit(s->process, a).kind != EXIT_NONE) {
        rwlock_release(&s->supervision_lock);
        return (Response){.kind = RESPONSE_DISCONNECTED};
    }
    cluster->disruption_count++;
    cluster->disrupted_at = server_get_time(s);
    if (fault->action == ACTION_UPGRADE
        || (fault->action == ACTION_KILL && (fault->node == NODE_ALL || fault->node == NODE_FRONTEND))) {
        s->frontend_restart_count++;
        server_close_connections(s);
    }
    g_autoptr(GError) error = nullptr;
    Response response = {};
    if (apply_fault(s, a, fault, &error))
        response = wait_until_recovered(s, a, env->database, MAX(seconds, ADMIN_TIMEOUT_SECONDS));
    else
        cluster->failure = str_copy(&s->target.arena, error->message);
    /* The license depends on the resources of all nodes. */
    if (response.kind == RESPONSE_OK)
        server_detect_build(s);
    cluster->disrupted_seconds += server_get_time(s) - cluster->disrupted_at;
    cluster->recovered_timestamp = (double)g_get_real_time() / G_USEC_PER_SEC;
    cluster->disruption_count++;
    cluster->recovered_at = target_get_time(&s->target);
    rwlock_release(&s->supervision_lock);
    return response;
}

LogPosition target_get_log_position(const Target *t, Arena *a)
{
    return log_get_position(a, &((const Server *)t)->log);
}

bool target_is_refreshing(const Target *t, const LogPosition *since)
{
    g_auto(Arena) a = {};
    LogChunks chunks = log_read_after(&a, &((const Server *)t)->log, since);
    const char *start = chunks.len ? g_strrstr(chunks.items[0].text, REFRESH_STARTED) : nullptr;
    return start && !strstr(start, REFRESH_ENDED);
}
