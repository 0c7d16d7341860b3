/* Selects the join tree for a group of inner joins, using only the graph of their equalities. */
#pragma once

#include "oracle/ir/plan.h"

typedef struct JoinTree JoinTree;
struct JoinTree {
    const JoinTree *left, *right;
    int input; /* of a leaf */
    int height;
};

/* An equality between two inputs, `low` < `high`. */
typedef struct JoinEdge {
    int low, high;
} JoinEdge;
typedef Vec(JoinEdge) JoinEdges;

constexpr int MIN_BUSHY_INPUTS = 4;
constexpr int MAX_BUSHY_INPUTS = 10;

/* `edges` are sorted and distinct. */
[[nodiscard]] const JoinTree *build_left_deep_tree(AnalysisContext *ctx, int input_count, JoinEdges edges);
[[nodiscard]] const JoinTree *build_bushy_tree(AnalysisContext *ctx, int input_count, JoinEdges edges);
