#include "oracle/ir/dependencies.h"

typedef struct Dependency {
    Ints from, to;
} Dependency;

struct Dependencies {
    Vec(Dependency) list;
};

static const Dependencies *get_dependencies(AnalysisContext *ctx, Plan *p);

static void add_dependency(AnalysisContext *ctx, Dependencies *d, Ints from, Ints to)
{
    consume_budget(ctx, 1, 0);
    vec_push(ctx->arena, &d->list, (Dependency){from, to});
}

static void add_equivalence(AnalysisContext *ctx, Dependencies *d, int x, int y)
{
    add_dependency(ctx, d, ints_make_one(ctx->arena, x), ints_make_one(ctx->arena, y));
    add_dependency(ctx, d, ints_make_one(ctx->arena, y), ints_make_one(ctx->arena, x));
}

/* Drops a dependency if `map` removes any of its `from` columns, even if other dependencies imply it. */
static void add_mapped_dependencies(AnalysisContext *ctx, Dependencies *d, const Dependencies *source, Ints map)
{
    vec_each (dependency, &source->list) {
        Ints from = ints_map(ctx->arena, dependency->from, map), to = ints_filter_map(ctx->arena, dependency->to, map);
        if (to.len && !ints_has(from, -1))
            add_dependency(ctx, d, from, to);
    }
}

static void add_equalities(AnalysisContext *ctx, Dependencies *d, Exprs cond)
{
    vec_each (e, &cond) {
        const Expr *x, *y;
        if (match_const_comparison(*e, &x, &y) == OP_EQ)
            add_dependency(ctx, d, (Ints){}, ints_make_one(ctx->arena, x->index));
        else if (match_column_pair(*e, OP_EQ, &x, &y))
            add_equivalence(ctx, d, x->index, y->index);
    }
}

static void add_join_dependencies(AnalysisContext *ctx, Dependencies *d, Plan *p)
{
    Dependencies inner = {};
    bool is_inner = p->join == JOIN_INNER || p->join == JOIN_ASOF;
    if (is_inner)
        add_equalities(ctx, &inner, p->cond);
    if (p->join != JOIN_RIGHT && p->join != JOIN_FULL)
        add_mapped_dependencies(ctx, &inner, get_dependencies(ctx, get_left(p)), get_all_columns(ctx, get_left(p)));
    if (is_inner || p->join == JOIN_RIGHT)
        add_mapped_dependencies(ctx, &inner, get_dependencies(ctx, get_right(p)),
                                ints_make_range(ctx->arena, get_width(get_left(p)), get_internal_width(p)));
    add_mapped_dependencies(ctx, d, &inner, ints_invert(ctx->arena, p->out, (size_t)get_internal_width(p)));
}

static const Dependencies *get_dependencies(AnalysisContext *ctx, Plan *p)
{
    if (p->dependencies)
        return p->dependencies;
    Dependencies *d = arena_new(ctx->arena, Dependencies);
    if (p->has_key && (p->relation || p->kind == PLAN_AGGREGATE || p->kind == PLAN_APPLY || p->kind == PLAN_GAP_FILL))
        add_dependency(ctx, d, p->key, get_all_columns(ctx, p));
    if (p->kind == PLAN_JOIN)
        add_join_dependencies(ctx, d, p);
    else if (p->inputs.len == 1 && p->kind != PLAN_GAP_FILL)
        add_mapped_dependencies(ctx, d, get_dependencies(ctx, get_input(p)), get_i2o_map(ctx, p));
    if (p->kind == PLAN_FILTER)
        add_equalities(ctx, d, p->cond);
    int start = p->kind == PLAN_HOP ? get_width(get_input(p)) : -1;
    if (start >= 0 && ints_has(p->out, start) && ints_has(p->out, start + 1))
        add_equivalence(ctx, d, ints_find(p->out, start), ints_find(p->out, start + 1));
    return p->dependencies = d;
}

bool has_functional_dep(AnalysisContext *ctx, Plan *p, Ints from, Ints to)
{
    const Dependencies *d = get_dependencies(ctx, p);
    for (size_t known_count = SIZE_MAX; known_count != from.len;) {
        known_count = from.len;
        consume_budget(ctx, 1 + d->list.len / 16, 0);
        vec_each (dependency, &d->list)
            if (ints_is_subset(dependency->from, from))
                from = ints_union(ctx->arena, from, dependency->to);
    }
    return ints_is_subset(to, from);
}

Order minimize_order(AnalysisContext *ctx, Plan *p, Order order, Ints keep)
{
    Ints needed = {};
    vec_each (key, &order)
        if (!has_functional_dep(ctx, p, needed, ints_make_one(ctx->arena, key->column)))
            vec_push(ctx->arena, &needed, key->column);
    Order shortest = {};
    vec_each (key, &order)
        if (ints_has(needed, key->column) || ints_has(keep, key->column))
            vec_push(ctx->arena, &shortest, *key);
    return shortest;
}
