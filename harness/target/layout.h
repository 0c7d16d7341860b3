/* The processes of a cluster that is started from a binary, with their configuration and command lines. */
#pragma once

#include "common/fault.h"
#include "common/vec.h"
#include "harness/base/error.h"

#include <stdint.h>

/* Jobs wait for barriers, but each barrier adds work for every database with a job. Set once at startup: ALTER SYSTEM
 * under load was followed by a stall of the meta service. */
constexpr unsigned BARRIER_INTERVAL_MS = 500;
constexpr unsigned DEFAULT_COMPUTE_COUNT = 2;
constexpr unsigned MAX_COMPUTE_COUNT = 8;

/* Zero-initialized, it is one process that keeps its rows in memory. */
typedef struct ClusterLayout {
    bool is_persistent;     /* the store survives a restart */
    unsigned compute_count; /* if nonzero, every node is a process of its own, and the store is persistent */
} ClusterLayout;

/* Parses `memory`, `persistent`, `distributed` or `distributed:N`. A null `text` means `memory`. */
[[nodiscard]] bool layout_parse(const char *text, ClusterLayout *layout, GError **error);

enum {
    PORT_SQL,
    PORT_FRONTEND_METRICS,
    PORT_WEBHOOK,
    PORT_HEALTH,
    PORT_META,
    PORT_WORKER, /* of a compute node or a compactor */
    PORT_WORKER_METRICS,
    PORT_COUNT
};

/* One process. NODE_ALL contains every service. */
typedef struct NodeSpec {
    NodeKind kind;
    unsigned ports[PORT_COUNT]; /* on loopback */
} NodeSpec;

typedef struct ClusterSpec {
    ClusterLayout layout;
    uint64_t memory_bytes;      /* of the machine */
    const char *directory;      /* the working directory of every process */
    const char *data_directory; /* the system parameter */
    unsigned meta_port;
} ClusterSpec;

#define CONFIG_FILE "risingwave.toml"

/* Returns the contents of CONFIG_FILE. */
[[nodiscard]] const char *layout_format_config(Arena *a, const ClusterSpec *cluster);
/* Returns the arguments that follow the name of the binary. */
[[nodiscard]] Strings layout_build_arguments(Arena *a, const ClusterSpec *cluster, const NodeSpec *node);
/* Returns the variables to set, as NAME=VALUE. */
[[nodiscard]] Strings layout_build_environment(Arena *a, const NodeSpec *node);
