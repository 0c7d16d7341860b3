/* The part of a server's own stream plan on which the backfill order and the fragment masks depend. */
#pragma once

#include "common/vec.h"

typedef struct PrintedNode PrintedNode;

/* The server prints a shared subplan once for each consumer, so the nodes form a tree. */
struct PrintedNode {
    const char *name;      /* such as `StreamHashJoin`, without attributes */
    const char *table;     /* the unqualified name that a table scan reads; otherwise null */
    const char *scan_type; /* of a table scan, such as `SnapshotBackfill`; otherwise null */
    Vec(PrintedNode) inputs;
};

/* Whether `message`, an error or a notice, comes from FIXED, AUTO or the mask check and depends on the plan. */
[[nodiscard]] bool is_order_or_mask_message(const char *message);

/* Returns `sql`, which creates a materialized view or a sink, without its backfill order and refresh options. */
[[nodiscard]] const char *remove_options_under_test(Arena *a, const char *sql);
