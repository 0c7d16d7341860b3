/* The stream plan: a DAG from which the backfill order and the fragment masks are derived. */
#pragma once

#include "oracle/planner/planner.h"

typedef enum Backfill {
    BACKFILL_ARRANGEMENT,
    BACKFILL_SNAPSHOT,
    BACKFILL_NONE,   /* a sink with snapshot = 'false' */
    BACKFILL_LOOKUP, /* the lookup side of a temporal or delta join */
} Backfill;

/* The kind of changes that a node emits. A union's is the maximum over its inputs. */
typedef enum StreamChangeKind { CHANGES_APPEND_ONLY, CHANGES_RETRACT, CHANGES_UPSERT } StreamChangeKind;

typedef enum DistributionKind {
    DIST_SINGLE,
    DIST_SOME_SHARD,    /* sharded, but not by any output column */
    DIST_HASH,          /* by `keys` */
    DIST_UPSTREAM_HASH, /* by `keys`, with the scanned relation's distribution */
    DIST_BROADCAST,
} DistributionKind;

typedef struct Distribution {
    DistributionKind kind;
    Ints keys;
} Distribution;

typedef struct StreamNode StreamNode;

struct StreamNode {
    StreamKind kind;
    size_t id;                /* unique and less than the plan's `node_count`; indexes visited sets */
    Vec(StreamNode *) inputs; /* only a share has several parents */
    Relation *relation;       /* the relation that a scan or source reads */
    Backfill backfill;        /* of a table scan */
    StreamChangeKind changes;
    Distribution distribution;
    Plan *logical;       /* defines the output schema */
    Ints key;            /* identifies a row */
    Ints watermarks;     /* watermark group id of each column, or 0 for none */
    bool nondecreasing;  /* the first column is non-decreasing in now() */
    bool emits_on_close; /* a row is emitted only after its window has closed */
};

/* Runs the remaining checks of CREATE VIEW, SELECT and INSERT on a batch plan. */
void check_batch_plan(AnalysisContext *ctx, const LogicalPlan *plan);

typedef struct SnapshotBlocker {
    enum { BLOCKER_NONE, BLOCKER_TEMPORAL_JOIN, BLOCKER_SHARED_SOURCE } kind;
    const char *message; /* the server's text */
} SnapshotBlocker;

/* Returns the reason why the unoptimized `plan` cannot use snapshot backfill. */
[[nodiscard]] SnapshotBlocker find_snapshot_blocker(AnalysisContext *ctx, const LogicalPlan *plan);

typedef struct StreamPlan {
    StreamNode *root;
    size_t node_count;
    Order order;
    Ints output_columns;
    Ints stream_key;   /* of `root` */
    uint64_t max_rows; /* as in Layout */
} StreamPlan;

/* Optimizes `plan`, consuming it, and converts it to stream operators. */
[[nodiscard]] StreamPlan plan_stream(AnalysisContext *ctx, const LogicalPlan *plan, Backfill backfill,
                                     bool emit_on_window_close);

/* Both add their operator as the root of `plan`, after rejecting duplicates in `names`. */
[[nodiscard]] Layout plan_materialize(AnalysisContext *ctx, StreamPlan *plan, const Strings *names);
void plan_sink(AnalysisContext *ctx, StreamPlan *plan, const Strings *names);

/* Rejects impure expressions, as the server does when it serializes the plan into fragments, after planning the
 * backfill order. A plain EXPLAIN does not reach this check. */
void check_stream_expressions(AnalysisContext *ctx, const StreamPlan *plan);

typedef struct IndexKey {
    const Syntax *expression;
    bool descending, nulls_first;
} IndexKey;

typedef struct IndexDefinition {
    Relation *table;
    Vec(IndexKey) keys;
    Vec(const Syntax *) include, distributed_by;
} IndexDefinition;

/* Binds and plans a non-vector index. The results are allocated in `ctx->arena`. */
[[nodiscard]] StreamPlan plan_index(AnalysisContext *ctx, const IndexDefinition *index, Backfill backfill,
                                    Layout *layout, IndexItems *items);
