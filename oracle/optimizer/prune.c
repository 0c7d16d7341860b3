/* Column pruning. It determines which indexes cover a scan, and which aggregates become empty. */
#include "oracle/optimizer/rewrite.h"

/* A share keeps the columns that any parent requires. The first pass collects them; the second prunes. */
typedef struct SharePruneState {
    int visit_count;
    Ints columns;
    Plan *pruned; /* the replacement share */
    bool rebuilt; /* set in the second pass */
} SharePruneState;

typedef struct Pruner {
    AnalysisContext *ctx;
    size_t traversal_id;
    bool needs_second_pass;
} Pruner;

/* Returns a plan that outputs exactly the columns `required`, which must be ascending. */
static Plan *prune_node(Pruner *w, Plan *p, Ints required);

Plan *project_if_needed(AnalysisContext *ctx, Plan *p, Ints columns)
{
    return ints_is_identity(columns, p->types.len) ? p : project_columns(ctx, p, columns);
}

static RemappedPlan prune_input(Pruner *w, Plan *input, Ints required)
{
    required = ints_sort_unique(w->ctx->arena, required);
    if (required.len && required.items[0] < 0)
        required = (Ints){required.items + 1, required.len - 1, 0};
    return (RemappedPlan){prune_node(w, input, required), ints_invert(w->ctx->arena, required, input->types.len)};
}

static Plan *prune_share(Pruner *w, Plan *p, Ints required)
{
    AnalysisContext *ctx = w->ctx;
    if (p->traversal_id != w->traversal_id)
        return project_if_needed(ctx, p, required);
    if (p->parent_count == 1)
        return prune_node(w, get_input(p), required);
    SharePruneState *shared = p->memo ? p->memo : (p->memo = arena_new(ctx->arena, SharePruneState));
    if (shared->pruned) {
        if (!shared->rebuilt)
            shared->pruned =
                plan_share(ctx, prune_node(w, get_input(shared->pruned), get_all_columns(ctx, shared->pruned)));
        shared->rebuilt = true;
        Ints map = ints_invert(ctx->arena, shared->columns, p->types.len);
        return project_if_needed(ctx, shared->pruned, ints_map(ctx->arena, required, map));
    }
    shared->columns = ints_sort_unique(ctx->arena, ints_concat(ctx->arena, shared->columns, required));
    if (++shared->visit_count == p->parent_count) {
        shared->pruned = plan_share(ctx, prune_node(w, get_input(p), shared->columns));
        w->needs_second_pass = true;
    }
    return project_if_needed(ctx, p, required);
}

static Plan *prune_values(AnalysisContext *ctx, Plan *p, Ints required)
{
    Plan values = {.kind = PLAN_VALUES, .limit = p->limit};
    vec_each (column, &required)
        vec_push(ctx->arena, &values.types, p->types.items[*column]);
    for (size_t first = 0; first < p->exprs.len; first += p->types.len)
        vec_each (column, &required)
            vec_push(ctx->arena, &values.exprs, p->exprs.items[first + (size_t)*column]);
    return plan_new(ctx, values);
}

static Plan *prune_join(Pruner *w, Plan *p, Ints required)
{
    AnalysisContext *ctx = w->ctx;
    Plan copy = *p;
    copy.out = ints_map(ctx->arena, required, p->out);
    Ints referenced = ints_concat(ctx->arena, copy.out, exprs_get_columns(ctx, p->cond)), sides[2] = {};
    int left_width = get_width(get_left(p));
    vec_each (column, &referenced)
        vec_push(ctx->arena, &sides[*column >= left_width], *column >= left_width ? *column - left_width : *column);
    RemappedPlan left = prune_input(w, get_left(p), sides[0]);
    return remap_join(ctx, &copy, left, prune_input(w, get_right(p), sides[1])).plan;
}

/* Removes the calls and expressions that are not in `*required`, and remaps `*required` accordingly. */
static Plan *drop_unused_exprs(AnalysisContext *ctx, Plan *p, Ints *required)
{
    int first = get_width(p) - (int)p->exprs.len;
    Plan copy = *p;
    copy.exprs = (Exprs){};
    Ints kept = ints_make_range(ctx->arena, 0, first);
    for (int i = first; i < get_width(p); i++) {
        if (ints_has(*required, i) || p->exprs.items[i - first]->kind == EXPR_SET) {
            vec_push(ctx->arena, &copy.exprs, p->exprs.items[i - first]);
            vec_push(ctx->arena, &kept, i);
        }
    }
    if (kept.len == p->types.len)
        return p;
    *required = ints_map(ctx->arena, *required, ints_invert(ctx->arena, kept, p->types.len));
    return p->kind == PLAN_WINDOW && !copy.exprs.len ? get_input(p) : plan_new(ctx, copy);
}

static Plan *prune_operator(Pruner *w, Plan *p, Ints required)
{
    AnalysisContext *ctx = w->ctx;
    Arena *a = ctx->arena;
    Ints used = ints_concat(a, ints_concat(a, exprs_get_columns(ctx, exprs_concat(ctx, p->exprs, p->cond)), p->keys),
                            order_get_columns(a, p->order));
    used = ints_concat(a, used, ints_map(a, required, get_o2i_map(ctx, p)));
    if (p->kind == PLAN_EXPAND)
        used = ints_concat(a, used, ints_map(a, required, get_all_columns(ctx, get_input(p))));
    Plan copy = *p;
    if (p->kind == PLAN_HOP) {
        copy.out = ints_map(a, required, p->out);
        required = ints_make_range(a, 0, (int)required.len);
    }
    RemappedPlan result = remap_unary(ctx, &copy, prune_input(w, get_input(p), used));
    return project_if_needed(ctx, result.plan, ints_map(a, required, result.map));
}

static Plan *prune_node(Pruner *w, Plan *p, Ints required)
{
    AnalysisContext *ctx = w->ctx;
    switch (p->kind) {
    case PLAN_SCAN: {
        Plan scan = *p;
        scan.out = ints_map(ctx->arena, required, p->out);
        return plan_new(ctx, scan);
    }
    case PLAN_VALUES: return prune_values(ctx, p, required);
    case PLAN_NOW: return required.len ? p : plan_new(ctx, (Plan){.kind = PLAN_VALUES});
    case PLAN_JOIN: return prune_join(w, p, required);
    case PLAN_SHARE: return prune_share(w, p, required);
    case PLAN_UNION: {
        Plans inputs = {};
        vec_each (input, &p->inputs)
            vec_push(ctx->arena, &inputs, prune_node(w, *input, required));
        return plan_replace_inputs(ctx, p, inputs);
    }
    case PLAN_PROJECT:
    case PLAN_PROJECT_SET:
    case PLAN_AGGREGATE:
    case PLAN_WINDOW: {
        Plan *reduced = drop_unused_exprs(ctx, p, &required);
        return reduced == get_input(p) ? prune_node(w, reduced, required) : prune_operator(w, reduced, required);
    }
    default: return p->inputs.len ? prune_operator(w, p, required) : project_if_needed(ctx, p, required);
    }
}

Plan *prune_columns(AnalysisContext *ctx, Plan *root)
{
    Pruner w = {.ctx = ctx, .traversal_id = begin_traversal(ctx, root)};
    root = prune_node(&w, root, get_all_columns(ctx, root));
    return w.needs_second_pass ? prune_node(&w, root, get_all_columns(ctx, root)) : root;
}
