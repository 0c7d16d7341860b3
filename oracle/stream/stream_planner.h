/* Internal interface of the stream planner, which converts an optimized logical plan to stream operators. */
#pragma once

#include "oracle/optimizer/rewrite.h"
#include "oracle/stream/stream.h"

typedef struct StreamPlanner {
    AnalysisContext *ctx;
    Backfill backfill;
    bool eowc; /* EMIT ON WINDOW CLOSE */
    size_t node_count;
    int watermark_count;  /* watermark groups allocated */
    bool adds_providers;  /* locality backfill is in effect */
    bool lacks_license;   /* there are too many providers, in a release that does not replan without them */
    bool keys_may_differ; /* `get_converted_key` may differ from a plan's `key` */
    size_t traversal_id;
} StreamPlanner;

/* The distribution that an operator requires of its input. */
typedef struct RequiredDist {
    enum { REQUIRE_ANY, REQUIRE_SHARD_BY_KEY, REQUIRE_EXACT } kind; /* BY_KEY: a subset of the keys */
    Distribution distribution;
} RequiredDist;

/* keys.c: adds stream key columns to each node's output, and selects indexes. */
[[nodiscard]] RemappedPlan add_stream_keys(StreamPlanner *s, Plan *root);
/* Returns the key of the stream operator that `p` is converted to. */
[[nodiscard]] Ints get_converted_key(StreamPlanner *s, Plan *p);

/* locality.c: calls `add_stream_keys`, with locality providers if the settings and the license allow them. */
[[nodiscard]] RemappedPlan add_keys_and_providers(StreamPlanner *s, Plan *root);
void check_provider_license(const StreamPlanner *s);

/* index_selection.c */
/* Returns `p` with its scan replaced by one that is stored in the order of `columns`, or null. */
[[nodiscard]] Plan *try_better_locality(AnalysisContext *ctx, Plan *p, Ints columns);
/* Returns a cheaper index scan for the filtered `scan`, a union of scans of its key ranges, or null. */
[[nodiscard]] Plan *optimize_filtered_scan(AnalysisContext *ctx, Plan *scan);
/* Returns the equivalent of `scan` on `index`, or null if `index` lacks a referenced column. */
[[nodiscard]] Plan *make_covering_scan(AnalysisContext *ctx, const Plan *scan, Relation *index);
[[nodiscard]] Relations get_usable_indexes(const AnalysisContext *ctx, const Plan *scan);

/* scan_cost.c and scan_ranges.c */
typedef struct ScanCost {
    uint64_t cost;
    bool point_lookup;
} ScanCost;
[[nodiscard]] uint64_t estimate_row_size(const Layout *layout);
[[nodiscard]] ScanCost estimate_scan_cost(AnalysisContext *ctx, const Layout *layout, Exprs cond);
/* Returns a union of one scan per key prefix value if the predicate lists several; otherwise null. */
[[nodiscard]] Plan *split_by_key_values(AnalysisContext *ctx, Plan *scan);

/* node.c */
/* Creates a node that inherits the properties of `input` for the columns that `logical` outputs. */
[[nodiscard]] StreamNode *node_new_unary(StreamPlanner *s, StreamKind kind, Plan *logical, StreamNode *input);
[[nodiscard]] StreamNode *node_new(StreamPlanner *s, StreamKind kind, Plan *logical, StreamNode *first,
                                   StreamNode *second);
[[nodiscard]] Distribution distribution_map(AnalysisContext *ctx, Distribution d, Ints map);
[[nodiscard]] RequiredDist require_shard_by_key(AnalysisContext *ctx, Ints columns);
[[nodiscard]] RequiredDist require_dist(DistributionKind kind, Ints keys);
#define require_single() require_dist(DIST_SINGLE, (Ints){})
[[nodiscard]] bool is_dist_satisfied(const Distribution *d, RequiredDist r);
/* Predicts the server's planner panic on a shuffle of `input` whose key lacks a distribution column. */
void check_shuffle(AnalysisContext *ctx, const StreamNode *input);
[[nodiscard]] StreamNode *add_exchange(StreamPlanner *s, StreamNode *input, Distribution d);
[[nodiscard]] StreamNode *enforce_dist(StreamPlanner *s, StreamNode *input, RequiredDist r);
[[nodiscard]] StreamNode *enforce_concrete_dist(StreamPlanner *s, StreamNode *input);
/* Makes `node`, which must not yet emit on window close, do so by its first watermark, and drops the others. */
void close_first_watermark(StreamNode *node);
/* Copies the watermarks of `columns` from the input of `node`, where they have the same indices. */
void forward_watermarks(StreamNode *node, Ints columns);
void reject_upsert_input(StreamPlanner *s, const StreamNode *input);

/* convert.c, convert_join.c and convert_aggregate.c */
[[nodiscard]] StreamNode *convert_plan(StreamPlanner *s, Plan *p, RequiredDist r);
#define convert_input(s, p) convert_plan((s), get_input(p), (RequiredDist){})
[[nodiscard]] StreamNode *convert_scan(StreamPlanner *s, Plan *p, Backfill backfill);
[[nodiscard]] StreamNode *convert_join(StreamPlanner *s, Plan *p);
[[nodiscard]] StreamNode *convert_aggregate(StreamPlanner *s, Plan *p);
[[nodiscard]] StreamNode *convert_window(StreamPlanner *s, Plan *p);
[[nodiscard]] StreamNode *convert_dedup(StreamPlanner *s, Plan *p, StreamNode *input);
/* Whether `p` is a DISTINCT that is not converted, because its input is an anti join, whose rows are unique. */
[[nodiscard]] bool is_redundant_distinct(const StreamPlanner *s, const Plan *p);
[[noreturn]] void raise_empty_partition(AnalysisContext *ctx);
[[nodiscard]] bool is_dynamic_filter(const Plan *join);

/* lookup_join.c */
[[nodiscard]] StreamNode *convert_temporal_join(StreamPlanner *s, Plan *p, JoinKeys keys);
/* Returns the equalities by which the temporal `join` looks up rows, in key order. It evaluates the others per row. */
[[nodiscard]] Exprs get_lookup_equalities(AnalysisContext *ctx, const Plan *join);
void try_delta_join(StreamPlanner *s, StreamNode *join, JoinKeys keys);

/* checks.c */
/* Rejects the statement if one of `columns`, which index `types`, contains a variant. */
void reject_variant_key(AnalysisContext *ctx, Types types, Ints columns);
void check_key_types(AnalysisContext *ctx, Plan *root);
void check_stream_scans(AnalysisContext *ctx, const StreamPlan *plan);

/* stream_plan.c: the final stages with a user-specified distribution key, as for an index. `dist_key` may be empty. */
[[nodiscard]] StreamPlan plan_distributed_stream(AnalysisContext *ctx, const LogicalPlan *plan, Backfill backfill,
                                                 bool eowc, Ints dist_key);
[[nodiscard]] Layout plan_distributed_materialize(AnalysisContext *ctx, StreamPlan *plan, const Strings *names,
                                                  Ints dist_key);
