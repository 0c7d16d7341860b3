/* A failure that a step injects into a cluster that rwconform started. */
#pragma once

#include "common/arena.h"

typedef enum FaultAction {
    ACTION_NONE,
    ACTION_RECOVER,
    ACTION_KILL,    /* SIGKILL, then a restart on the same store */
    ACTION_PAUSE,   /* SIGSTOP, then SIGCONT */
    ACTION_ADD,     /* starts another node */
    ACTION_REMOVE,  /* stops a node gracefully */
    ACTION_UPGRADE, /* replaces the old binary with the new one */
} FaultAction;

typedef enum NodeKind { NODE_ALL, NODE_META, NODE_COMPUTE, NODE_FRONTEND, NODE_COMPACTOR } NodeKind;

/* X(identifier, name, action, node) */
#define FAULT_LIST(X)                                    \
    X(NONE, "none", NONE, ALL)                           \
    X(RECOVER, "recover", RECOVER, ALL)                  \
    X(KILL_ALL, "kill-all", KILL, ALL)                   \
    X(KILL_META, "kill-meta", KILL, META)                \
    X(KILL_COMPUTE, "kill-compute", KILL, COMPUTE)       \
    X(KILL_FRONTEND, "kill-frontend", KILL, FRONTEND)    \
    X(KILL_COMPACTOR, "kill-compactor", KILL, COMPACTOR) \
    X(PAUSE_ALL, "pause-all", PAUSE, ALL)                \
    X(PAUSE_META, "pause-meta", PAUSE, META)             \
    X(PAUSE_COMPUTE, "pause-compute", PAUSE, COMPUTE)    \
    X(PAUSE_FRONTEND, "pause-frontend", PAUSE, FRONTEND) \
    X(ADD_COMPUTE, "add-compute", ADD, COMPUTE)          \
    X(REMOVE_COMPUTE, "remove-compute", REMOVE, COMPUTE) \
    X(UPGRADE, "upgrade", UPGRADE, ALL)

typedef enum FaultKind {
#define X(id, ...) FAULT_##id,
    FAULT_LIST(X)
#undef X
        FAULT_KIND_COUNT
} FaultKind;

/* What the cluster is doing when a failure is injected. */
typedef enum FaultPhase {
    PHASE_ANY,
    PHASE_CREATE,   /* a CREATE statement is in flight */
    PHASE_BACKFILL, /* a job is backfilling */
    PHASE_REFRESH,  /* a batch refresh view is refreshing */
    PHASE_DROP,     /* a DROP statement is in flight */
    PHASE_COUNT,
} FaultPhase;

typedef struct Fault {
    FaultKind kind;
    FaultPhase phase;   /* the step waits for this phase, up to a timeout */
    unsigned offset_ms; /* and then for this long */
} Fault;

/* The SQL of every step with a fault. It is the nearest equivalent for sqllogictest and for the oracle. */
#define FAULT_SQL "RECOVER"

typedef struct FaultInfo {
    const char *name;
    FaultAction action;
    NodeKind node;
} FaultInfo;

[[nodiscard]] const FaultInfo *fault_get_info(FaultKind kind);
[[nodiscard]] const char *fault_get_phase_name(FaultPhase phase);
/* Returns `kill-all`, `kill-compute during drop` or `kill-compute during drop +120ms`. */
[[nodiscard]] const char *fault_format(Arena *a, Fault fault);
/* The inverse of fault_format. Returns false if `text` does not describe a fault. */
[[nodiscard]] bool fault_parse(Arena *a, const char *text, Fault *fault);
