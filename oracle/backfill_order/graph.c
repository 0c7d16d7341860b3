#include "oracle/backfill_order/graph.h"

#include <stdlib.h>

int graph_get_or_add_vertex(OrderGraph *g, Relation *r)
{
    if (r->mark != g->mark) {
        r->mark = g->mark;
        r->traversal_index = g->vertices.len;
        vec_push(g->ctx->arena, &g->vertices, (Vertex){.relation = r});
    }
    return (int)r->traversal_index;
}

OrderGraph build_scan_graph(AnalysisContext *ctx, const PlanVisitor *walk)
{
    OrderGraph g = {.ctx = ctx, .mark = ++ctx->session->oracle->last_id};
    vec_each (node, &walk->preorder)
        if (is_orderable_scan(*node))
            (void)graph_get_or_add_vertex(&g, (*node)->relation);
    for (int scan = 0, count = (int)g.vertices.len; scan < count; scan++) {
        vec_push(ctx->arena, &g.vertices.items[scan].scans, scan);
        Relation *indexed = g.vertices.items[scan].relation->primary_table;
        if (indexed && ctx->behavior_flags->table_covers_index) {
            int table = graph_get_or_add_vertex(&g, indexed);
            vec_push(ctx->arena, &g.vertices.items[table].scans, scan);
        }
    }
    return g;
}

void graph_add_edges(OrderGraph *g, const Ints *before, const Ints *after)
{
    constexpr size_t MAX_EDGES = 1 << 16;
    if (before->len * after->len > MAX_EDGES)
        raise_unsupported(g->ctx, "one step of the backfill order has over %zu edges", MAX_EDGES);
    vec_each (from, before)
        vec_extend(g->ctx->arena, &g->vertices.items[*from].successors, after);
}

void graph_deduplicate_edges(OrderGraph *g)
{
    const Vertex **reached_from = arena_array(g->ctx->arena, const Vertex *, g->vertices.len);
    vec_each (vertex, &g->vertices) {
        size_t kept = 0;
        vec_each (to, &vertex->successors) {
            if (reached_from[*to] != vertex)
                vertex->successors.items[kept++] = *to;
            reached_from[*to] = vertex;
        }
        vertex->successors.len = kept;
    }
}

Ints graph_find_cycle(const OrderGraph *g)
{
    Arena *a = g->ctx->arena;
    size_t *next_edge = arena_array(a, size_t, g->vertices.len);
    size_t *depth = arena_array(a, size_t, g->vertices.len); /* 1-based while the vertex is on the DFS path, else 0 */
    Ints path = {};
    for (int start = 0; start < (int)g->vertices.len; start++) {
        vec_push(a, &path, start);
        while (path.len) {
            int from = vec_last(&path);
            const Ints *later = &g->vertices.items[from].successors;
            bool done = next_edge[from] == later->len;
            depth[from] = done ? 0 : path.len;
            if (done) {
                path.len--;
                continue;
            }
            int to = later->items[next_edge[from]++];
            if (depth[to])
                return (Ints){.items = path.items + depth[to] - 1, .len = path.len - depth[to] + 1};
            vec_push(a, &path, to);
        }
    }
    return path;
}

static int compare_edges(const void *left, const void *right)
{
    const Edge *x = left, *y = right;
    int order = strcmp(x->before, y->before);
    return order ? order : strcmp(x->after, y->after);
}

Edges graph_get_sorted_edges(const OrderGraph *g)
{
    Arena *a = g->ctx->arena;
    Edges edges = {};
    vec_each (vertex, &g->vertices)
        vec_each (to, &vertex->successors)
            vec_push(a, &edges,
                     (Edge){format_relation_name(a, vertex->relation),
                            format_relation_name(a, g->vertices.items[*to].relation)});
    if (edges.len)
        qsort(edges.items, edges.len, sizeof *edges.items, compare_edges);
    return edges;
}

bool graph_has_source_edge(const OrderGraph *g)
{
    vec_each (vertex, &g->vertices)
        vec_each (to, &vertex->successors)
            if (vertex->relation->kind == OBJECT_SOURCE || g->vertices.items[*to].relation->kind == OBJECT_SOURCE)
                return true;
    return false;
}
