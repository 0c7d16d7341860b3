/* A backfill order: a directed graph on relations. */
#pragma once

#include "oracle/backfill_order/walk.h"

typedef struct Vertex {
    Relation *relation;
    Ints scans;      /* the scanned vertices that its name resolves to; empty if the plan does not read it */
    Ints successors; /* may contain duplicates until `graph_deduplicate_edges` */
} Vertex;

typedef struct OrderGraph {
    AnalysisContext *ctx;
    uint64_t mark;
    Vec(Vertex) vertices;
} OrderGraph;

/* Builds an edgeless graph of the scanned relations. Only the most recently built graph can get or add vertices. */
[[nodiscard]] OrderGraph build_scan_graph(AnalysisContext *ctx, const PlanVisitor *walk);
[[nodiscard]] int graph_get_or_add_vertex(OrderGraph *g, Relation *r);
/* Adds an edge from each vertex in `before` to each vertex in `after`. */
void graph_add_edges(OrderGraph *g, const Ints *before, const Ints *after);
void graph_deduplicate_edges(OrderGraph *g);
/* Returns the vertices of one cycle in order, or an empty vector. */
[[nodiscard]] Ints graph_find_cycle(const OrderGraph *g);
[[nodiscard]] Edges graph_get_sorted_edges(const OrderGraph *g);
[[nodiscard]] bool graph_has_source_edge(const OrderGraph *g);
