/* Splits a stream plan into fragments and computes their fragment type masks. */
#pragma once

#include "oracle/backfill_order/walk.h"

enum {
#define X(name) FLAG_BIT_##name,
    FRAGMENT_FLAGS(X)
#undef X
};
#define FLAG(name) (UINT32_C(1) << FLAG_BIT_##name)

typedef struct Fragment {
    uint32_t mask;
    StreamNodes flagged_nodes; /* the nodes that set a bit of `mask` */
} Fragment;
typedef Vec(Fragment) Fragments;

/* Splits the plan at every exchange. The root fragment is first. */
[[nodiscard]] Fragments split_into_fragments(AnalysisContext *ctx, const PlanVisitor *walk);
[[nodiscard]] uint32_t get_fragment_flags(const AnalysisContext *ctx, const StreamNode *node);
/* Returns the first node that sets any of `flags`, in the first fragment whose mask has one; or null. */
[[nodiscard]] const StreamNode *find_node_with_flags(const AnalysisContext *ctx, const Fragments *fragments,
                                                     uint32_t flags);
