/* Traversal of a stream plan that visits each node once, including nodes of shared subplans. */
#pragma once

#include "oracle/stream/stream.h"

typedef Vec(const StreamNode *) StreamNodes;

typedef struct PlanVisitor {
    StreamNodes preorder;  /* depth-first, left input first */
    StreamNodes postorder; /* every node after its inputs */
    size_t id_limit;       /* exclusive upper bound of node ids */
} PlanVisitor;

[[nodiscard]] PlanVisitor walk_stream_plan(Arena *a, const StreamPlan *plan);
/* Whether `node` backfills from a relation, and so can appear in a backfill order. */
[[nodiscard]] bool is_orderable_scan(const StreamNode *node);
/* Returns the first node of `kind` in preorder, or null. */
[[nodiscard]] const StreamNode *find_node_of_kind(const PlanVisitor *walk, StreamKind kind);
