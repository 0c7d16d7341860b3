#include "harness/target/layout.h"

#include "common/text.h"
#include "harness/base/strutil.h"

#include <inttypes.h>

constexpr uint64_t MIB = 1 << 20;
/* A compute node reserves 512 MiB of its budget. The budget only limits its caches, so servers can share a machine. */
constexpr uint64_t MIN_NODE_MEMORY_BYTES = 1024 * MIB;
constexpr uint64_t MAX_NODE_MEMORY_BYTES = 6144 * MIB;
constexpr uint64_t MIN_COMPACTOR_MEMORY_BYTES = 256 * MIB;

/* The `mem` backend loses every table, and the server aborts, if a canceled request closes its only connection. */
#define META_STORE "meta.db"

/* docs/clusters.md gives the reason for each setting. A release ignores the keys that it does not know. */
#define CONFIG                                                \
    "[server]\n"                                              \
    "telemetry_enabled = false\n"                             \
    "[server.heap_profiling]\n"                               \
    "enable_auto = false\n"                                   \
    "[system]\n"                                              \
    "barrier_interval_ms = %u\n"                              \
    "max_concurrent_creating_streaming_jobs = 0\n"            \
    "sstable_size_mb = 32\n"                                  \
    "[meta]\n"                                                \
    "max_heartbeat_interval_secs = 600\n"                     \
    "parallelism_control_trigger_first_delay_sec = 1\n"       \
    "parallelism_control_trigger_period_sec = 1\n"            \
    "[streaming]\n"                                           \
    "async_stack_trace = \"On\"\n"                            \
    "in_flight_barrier_nums = 4\n"                            \
    "snapshot_backfill_barrier_amplification_factor = 2500\n" \
    "snapshot_backfill_finish_max_lagged_barriers = 10000\n"  \
    "[streaming.developer]\n"                                 \
    "enable_actor_tokio_metrics = false\n"                    \
    "[storage]\n"                                             \
    "compactor_memory_limit_mb = %" PRIu64 "\n"               \
    "disable_remote_compactor = %s\n"                         \
    "[storage.object_store.s3]\n"                             \
    "recv_buffer_size = 65536\n"

bool layout_parse(const char *text, ClusterLayout *layout, GError **error)
{
    *layout = (ClusterLayout){.is_persistent = text && !g_str_equal(text, "memory")};
    if (!layout->is_persistent || g_str_equal(text, "persistent"))
        return true;
    guint64 count = DEFAULT_COMPUTE_COUNT;
    if (!g_str_equal(text, "distributed")
        && !(g_str_has_prefix(text, "distributed:")
             && g_ascii_string_to_unsigned(strchr(text, ':') + 1, 10, 1, MAX_COMPUTE_COUNT, &count, nullptr)))
        return error_set(error, STATUS_USAGE,
                         "--cluster must be memory, persistent, distributed, or distributed:N with 1 to %u compute "
                         "nodes, not '%.40s'",
                         MAX_COMPUTE_COUNT, text);
    layout->compute_count = count;
    return true;
}

/* A node panics if its budget exceeds the machine's memory. */
static uint64_t get_node_memory_bytes(const ClusterSpec *cluster)
{
    uint64_t share = cluster->memory_bytes / 3 / MAX(cluster->layout.compute_count, 1);
    return MIN(CLAMP(share, MIN_NODE_MEMORY_BYTES, MAX_NODE_MEMORY_BYTES), cluster->memory_bytes);
}

const char *layout_format_config(Arena *a, const ClusterSpec *cluster)
{
    uint64_t compactor_bytes = MAX(get_node_memory_bytes(cluster) / 6, MIN_COMPACTOR_MEMORY_BYTES);
    return arena_printf(a, CONFIG, BARRIER_INTERVAL_MS, compactor_bytes / MIB,
                        cluster->layout.compute_count ? "false" : "true");
}

static const char *format_store(Arena *a, const ClusterSpec *cluster)
{
    if (!cluster->layout.is_persistent)
        return "hummock+memory";
    /* The server splits its options as a shell does. */
    return str_move(a, g_shell_quote(arena_printf(a, "hummock+fs://%s/store", cluster->directory)));
}

static const char *format_worker_options(Arena *a, const ClusterSpec *cluster, const NodeSpec *node)
{
    return arena_printf(
        a, "--listen-addr 127.0.0.1:%u --meta-address http://127.0.0.1:%u --prometheus-listener-addr 127.0.0.1:%u",
        node->ports[PORT_WORKER], cluster->meta_port, node->ports[PORT_WORKER_METRICS]);
}

/* A single service runs in standalone mode too, which names its threads after the service. */
Strings layout_build_arguments(Arena *a, const ClusterSpec *cluster, const NodeSpec *node)
{
    Strings arguments = {};
    bool has_all = node->kind == NODE_ALL;
    vec_push(a, &arguments, "standalone");
    vec_push(a, &arguments, "--config-path=" CONFIG_FILE);
    if (has_all || node->kind == NODE_META)
        vec_push(a, &arguments,
                 arena_printf(a,
                              "--meta-opts=--listen-addr 127.0.0.1:%u --advertise-addr 127.0.0.1:%u --backend sqlite "
                              "--sql-endpoint " META_STORE " --state-store %s --data-directory %s",
                              cluster->meta_port, cluster->meta_port, format_store(a, cluster),
                              cluster->data_directory));
    if (has_all || node->kind == NODE_COMPUTE)
        vec_push(a, &arguments,
                 arena_printf(a, "--compute-opts=%s --parallelism 2 --total-memory-bytes %" PRIu64,
                              format_worker_options(a, cluster, node), get_node_memory_bytes(cluster)));
    if (node->kind == NODE_COMPACTOR)
        vec_push(a, &arguments,
                 arena_printf(a, "--compactor-opts=%s --compactor-meta-cache-memory-bytes %" PRIu64,
                              format_worker_options(a, cluster, node), 16 * MIB));
    if (has_all || node->kind == NODE_FRONTEND)
        vec_push(a, &arguments,
                 arena_printf(a,
                              "--frontend-opts=--listen-addr 127.0.0.1:%u --meta-addr http://127.0.0.1:%u "
                              "--prometheus-listener-addr 127.0.0.1:%u",
                              node->ports[PORT_SQL], cluster->meta_port, node->ports[PORT_FRONTEND_METRICS]));
    return arguments;
}

Strings layout_build_environment(Arena *a, const NodeSpec *node)
{
    Strings env = {};
    vec_push(a, &env, "ENABLE_TELEMETRY=false");
    vec_push(a, &env, arena_printf(a, "RW_WEBHOOK_LISTEN_ADDR=127.0.0.1:%u", node->ports[PORT_WEBHOOK]));
    vec_push(a, &env, arena_printf(a, "RW_HEALTH_CHECK_LISTENER_ADDR=127.0.0.1:%u", node->ports[PORT_HEALTH]));
    /* The user's environment overrides these. The `pgwire` targets log every connection and every rejected statement.
     * Batch refresh jobs log the start and end of each refresh. An unoptimized build overflows the default stack size.
     */
    static const char *const DEFAULTS[][2] = {
        {"RUST_LOG", "warn,pgwire=off,pgwire_slow_query_log=off,risingwave_sqlparser=off,foyer=warn,sqlx=off,"
                     "risingwave_meta::barrier::checkpoint::independent_job::batch_refresh_job=info"},
        {"RUST_BACKTRACE", "0"},
        {"RUST_MIN_STACK", "67108864"}};
    for (size_t i = 0; i < COUNT(DEFAULTS); i++)
        if (!g_getenv(DEFAULTS[i][0]))
            vec_push(a, &env, arena_printf(a, "%s=%s", DEFAULTS[i][0], DEFAULTS[i][1]));
    return env;
}
