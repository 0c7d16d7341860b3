#include "oracle/optimizer/join_tree.h"

static const JoinTree *make_branch(AnalysisContext *ctx, const JoinTree *left, const JoinTree *right)
{
    return !left ? right
                 : arena_new(ctx->arena, JoinTree, .left = left, .right = right,
                             .height = 1 + (left->height > right->height ? left->height : right->height));
}

/* Iterates over `edges` to a fixed point, appending the unvisited endpoint of each edge that has a visited one. */
static Ints collect_component(AnalysisContext *ctx, JoinEdge start, JoinEdges edges, bool *visited, size_t *edge_count)
{
    Ints order = {};
    vec_push(ctx->arena, &order, start.low);
    visited[start.low] = true;
    for (size_t before = 0; before < order.len;) {
        before = order.len;
        consume_budget(ctx, 1 + edges.len / 16, 0);
        vec_each (edge, &edges) {
            if (visited[edge->low] == visited[edge->high])
                continue;
            vec_push(ctx->arena, &order, visited[edge->low] ? edge->high : edge->low);
            visited[vec_last(&order)] = true;
        }
    }
    *edge_count = 0;
    vec_each (edge, &edges)
        *edge_count += ints_has(order, edge->low);
    return order;
}

/* Orders connected components by descending edge count; inputs without edges come last. */
const JoinTree *build_left_deep_tree(AnalysisContext *ctx, int input_count, JoinEdges edges)
{
    typedef struct Component {
        Ints order;
        size_t edge_count;
    } Component;
    Vec(Component) components = {};
    bool *visited = arena_array(ctx->arena, bool, (size_t)input_count);
    vec_each (edge, &edges) {
        if (visited[edge->low])
            continue;
        Component component;
        component.order = collect_component(ctx, *edge, edges, visited, &component.edge_count);
        vec_push(ctx->arena, &components, component);
        for (size_t i = components.len - 1; i && components.items[i - 1].edge_count < component.edge_count; i--) {
            components.items[i] = components.items[i - 1];
            components.items[i - 1] = component;
        }
    }
    const JoinTree *tree = nullptr;
    vec_each (component, &components)
        vec_each (input, &component->order)
            tree = make_branch(ctx, tree, arena_new(ctx->arena, JoinTree, .input = *input));
    for (int i = 0; i < input_count; i++)
        if (!visited[i])
            tree = make_branch(ctx, tree, arena_new(ctx->arena, JoinTree, .input = i));
    return tree;
}

typedef struct Forest {
    unsigned roots;
    unsigned neighbors[MAX_BUSHY_INPUTS];
    int heights[MAX_BUSHY_INPUTS];
    struct {
        int from, into; /* `into` is -1 for a disconnected component */
    } steps[MAX_BUSHY_INPUTS];
    int step_count;
} Forest;

typedef struct Search {
    AnalysisContext *ctx;
    Forest best;
    int best_height;
} Search;

static bool is_connected(const Forest *f)
{
    unsigned reached = f->roots & -f->roots;
    for (unsigned before = 0; before != reached;) {
        before = reached;
        for (int i = 0; i < MAX_BUSHY_INPUTS; i++)
            reached |= before >> i & 1 ? f->neighbors[i] : 0;
    }
    return reached == f->roots;
}

/* Returns the minimum of `nodes` by degree (if `by_degree`), then height, then index. */
static int find_min_node(const Forest *f, unsigned nodes, bool by_degree)
{
    int best = -1, best_rank = 0;
    for (int i = 0; i < MAX_BUSHY_INPUTS; i++) {
        int rank = (by_degree ? __builtin_popcount(f->neighbors[i]) * MAX_BUSHY_INPUTS : 0) + f->heights[i];
        if (nodes >> i & 1 && (best < 0 || rank < best_rank)) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

static Forest merge_nodes(Forest f, int from, int into)
{
    f.roots &= ~(1U << from);
    f.steps[f.step_count].from = from;
    f.steps[f.step_count++].into = into;
    if (into < 0)
        return f;
    for (int i = 0; i < MAX_BUSHY_INPUTS; i++)
        if (f.neighbors[i] >> from & 1)
            f.neighbors[i] = (f.neighbors[i] & ~(1U << from)) | 1U << into;
    f.neighbors[into] = (f.neighbors[into] | f.neighbors[from]) & ~(1U << into);
    f.heights[into] = 1 + (f.heights[from] > f.heights[into] ? f.heights[from] : f.heights[into]);
    return f;
}

/* Returns a lower bound on the height of a tree that contains all subtrees of `f`. */
static int get_min_height(const Forest *f)
{
    int leaves = 0, height = 0;
    for (int i = 0; i < MAX_BUSHY_INPUTS; i++)
        leaves += f->roots >> i & 1 ? 1 << f->heights[i] : 0;
    while (1 << height < leaves)
        height++;
    return height;
}

/* Depth-first search. It finds the same first minimum-height tree as the server's breadth-first search. */
static void search_join_trees(Search *s, const Forest *f)
{
    consume_budget(s->ctx, 1, 0);
    if (is_connected(f) && get_min_height(f) >= s->best_height)
        return;
    int node = find_min_node(f, f->roots, true);
    if (f->roots == 1U << node) {
        s->best = *f;
        s->best_height = f->heights[node];
        return;
    }
    unsigned remaining = f->neighbors[node];
    do {
        int into = find_min_node(f, remaining, false);
        Forest next = merge_nodes(*f, node, into);
        search_join_trees(s, &next);
        remaining &= into < 0 ? 0 : ~(1U << into);
    } while (remaining);
}

const JoinTree *build_bushy_tree(AnalysisContext *ctx, int input_count, JoinEdges edges)
{
    Forest start = {.roots = (1U << input_count) - 1};
    vec_each (edge, &edges) {
        start.neighbors[edge->low] |= 1U << edge->high;
        start.neighbors[edge->high] |= 1U << edge->low;
    }
    Search s = {.ctx = ctx, .best_height = MAX_BUSHY_INPUTS + 1};
    search_join_trees(&s, &start);
    const JoinTree *trees[MAX_BUSHY_INPUTS] = {};
    for (int i = 0; i < input_count; i++)
        trees[i] = arena_new(ctx->arena, JoinTree, .input = i);
    for (int i = 0; i < s.best.step_count; i++)
        if (s.best.steps[i].into >= 0)
            trees[s.best.steps[i].into] = make_branch(ctx, trees[s.best.steps[i].from], trees[s.best.steps[i].into]);
    const JoinTree *tree = trees[find_min_node(&s.best, s.best.roots, false)];
    for (int i = 0; i < s.best.step_count; i++)
        if (s.best.steps[i].into < 0)
            tree = make_branch(ctx, tree, trees[s.best.steps[i].from]);
    return tree;
}
