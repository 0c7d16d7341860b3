/* Flattens adjacent inner joins, and rebuilds them in the server's join order. */
#include "oracle/ir/functions.h"
#include "oracle/optimizer/join_tree.h"
#include "oracle/optimizer/rewrite.h"

#include <stdlib.h>

/* Column indices refer to the concatenation of `inputs`. */
typedef struct JoinGroup {
    Plans inputs;
    Ints owners; /* the input index of each column */
    Exprs cond;
} JoinGroup;

static bool can_flatten(const Plan *p)
{
    if (p->kind == PLAN_JOIN)
        return p->join == JOIN_INNER && !p->reordered && !(p->kind_mask & KIND(PROCTIME));
    vec_each (e, &p->exprs)
        if ((*e)->kind != EXPR_COLUMN)
            return false;
    return p->kind == PLAN_FILTER || p->kind == PLAN_PROJECT;
}

static size_t count_inputs(const Plan *p)
{
    if (!can_flatten(p))
        return 1;
    return count_inputs(get_left(p)) + (p->kind == PLAN_JOIN ? count_inputs(get_right(p)) : 0);
}

/* Adds `p` to `g`, and returns the index in `g` of each column of `p`. */
static Ints flatten_joins(AnalysisContext *ctx, JoinGroup *g, Plan *p)
{
    Arena *a = ctx->arena;
    if (!can_flatten(p)) {
        for (int i = 0; i < get_width(p); i++)
            vec_push(a, &g->owners, (int)g->inputs.len);
        vec_push(a, &g->inputs, p);
        return ints_make_range(a, (int)g->owners.len - get_width(p), (int)g->owners.len);
    }
    Ints below = flatten_joins(ctx, g, get_left(p));
    if (p->kind == PLAN_JOIN)
        below = ints_concat(a, below, flatten_joins(ctx, g, get_right(p)));
    Exprs cond = exprs_map(ctx, p->cond, below);
    vec_extend(a, &g->cond, &cond);
    return p->kind == PLAN_FILTER ? below : ints_map(a, p->kind == PLAN_JOIN ? p->out : get_o2i_map(ctx, p), below);
}

static int compare_edges(const void *x, const void *y)
{
    const JoinEdge *e = x, *f = y;
    return e->low != f->low ? e->low - f->low : e->high - f->high;
}

static JoinEdges sort_unique_edges(JoinEdges edges)
{
    if (edges.len)
        qsort(edges.items, edges.len, sizeof *edges.items, compare_edges);
    size_t kept = 0;
    vec_each (edge, &edges)
        if (!kept || compare_edges(&edges.items[kept - 1], edge) != 0)
            edges.items[kept++] = *edge;
    edges.len = kept;
    return edges;
}

/* Returns the `column = column` conjuncts between two inputs, as column pairs, or input pairs if `of_inputs`. */
static JoinEdges collect_equalities(AnalysisContext *ctx, const JoinGroup *g, bool of_inputs)
{
    JoinEdges edges = {};
    vec_each (e, &g->cond) {
        const Expr *x, *y;
        if (match_column_pair(*e, OP_EQ, &x, &y) && g->owners.items[x->index] != g->owners.items[y->index])
            vec_push(ctx->arena, &edges,
                     of_inputs ? (JoinEdge){g->owners.items[x->index], g->owners.items[y->index]}
                               : (JoinEdge){x->index, y->index});
    }
    return sort_unique_edges(edges);
}

static const Expr *make_group_column(AnalysisContext *ctx, const JoinGroup *g, int column)
{
    int owner = g->owners.items[column];
    return make_column(ctx, column, g->inputs.items[owner]->types.items[column - ints_find(g->owners, owner)]);
}

/* Derives y = z from x = y and x = z, in a single pass (no transitive closure). */
static void add_implied_equalities(AnalysisContext *ctx, JoinGroup *g)
{
    JoinEdges edges = collect_equalities(ctx, g, false), implied = {};
    consume_budget(ctx, edges.len * edges.len / 4, 0);
    for (size_t i = 0; i < edges.len; i++) {
        for (size_t k = i + 1; k < edges.len; k++) {
            JoinEdge e = edges.items[i], f = edges.items[k];
            JoinEdge pair = e.low == f.low     ? (JoinEdge){e.high, f.high}
                            : e.high == f.low  ? (JoinEdge){e.low, f.high}
                            : e.high == f.high ? (JoinEdge){e.low, f.low}
                                               : e;
            if (!bsearch(&pair, edges.items, edges.len, sizeof pair, compare_edges))
                vec_push(ctx->arena, &implied, pair);
        }
    }
    implied = sort_unique_edges(implied);
    vec_each (pair, &implied) {
        const Expr *low = make_group_column(ctx, g, pair->low);
        vec_push(ctx->arena, &g->cond,
                 build_operator_call(ctx, OP_EQ, EXPRS(ctx, low, make_group_column(ctx, g, pair->high))));
    }
}

/* Appends the index in `g` of each output column to `*columns`. */
static Plan *build_join_plan(AnalysisContext *ctx, const JoinGroup *g, const JoinTree *tree, Ints *columns)
{
    if (!tree->left) {
        Plan *input = g->inputs.items[tree->input];
        for (int i = 0, first = ints_find(g->owners, tree->input); i < get_width(input); i++)
            vec_push(ctx->arena, columns, first + i);
        return input;
    }
    Plan *left = build_join_plan(ctx, g, tree->left, columns), *right = build_join_plan(ctx, g, tree->right, columns);
    Plan *join = plan_join(ctx, left, right, JOIN_INNER, (Exprs){});
    join->reordered = true;
    return join;
}

Plan *order_joins(AnalysisContext *ctx, Plan *p)
{
    int input_count = (int)count_inputs(p);
    if (input_count <= 2)
        return nullptr;
    consume_budget(ctx, 0, input_count);
    JoinGroup g = {};
    Ints out = flatten_joins(ctx, &g, p), columns = {};
    bool bushy = ctx->settings->bushy_joins && input_count >= MIN_BUSHY_INPUTS && input_count <= MAX_BUSHY_INPUTS;
    record_rule_hit(ctx, bushy ? RULE_BUSHY_ORDER : RULE_LEFT_DEEP_ORDER);
    if (bushy)
        add_implied_equalities(ctx, &g);
    JoinEdges edges = collect_equalities(ctx, &g, true);
    Plan *tree =
        build_join_plan(ctx, &g, (bushy ? build_bushy_tree : build_left_deep_tree)(ctx, input_count, edges), &columns);
    tree = project_columns(ctx, tree, ints_invert(ctx->arena, columns, columns.len));
    return project_columns(ctx, plan_filter(ctx, tree, g.cond), out);
}
