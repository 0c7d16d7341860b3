/* An index is a materialized projection of its table, ordered and distributed by its keys. */
#include "oracle/binder/binder.h"
#include "oracle/stream/stream_planner.h"

static const Expr *bind_index_item(Binder *b, const Syntax *s)
{
    const Expr *e = bind_top_level_expr(b, s);
    if (e->kind == EXPR_LITERAL || expr_is_constant(e)
        || e->kind_mask & ~(1U << EXPR_COLUMN | 1U << EXPR_LITERAL | 1U << EXPR_CALL))
        raise_opaque_error(b->ctx, 0, "An index key must be a deterministic expression of the table's columns.",
                           "Index a column, or compute the value in a materialized view.");
    return e;
}

/* The server names an expression column after its function, with a numeric suffix for duplicates. */
static const char *format_item_name(AnalysisContext *ctx, const Relation *table, const Expr *e, size_t index)
{
    return e->kind == EXPR_COLUMN ? table->layout.columns.items[e->index].name
                                  : ctx_printf(ctx, "EXPRESSION%zu", index);
}

static int find_base_column(AnalysisContext *ctx, const Plan *p, int column)
{
    return column < 0             ? -1
           : p->kind == PLAN_SCAN ? p->out.items[column]
                                  : find_base_column(ctx, get_input(p), get_o2i_map(ctx, p).items[column]);
}

StreamPlan plan_index(AnalysisContext *ctx, const IndexDefinition *index, Backfill backfill, Layout *layout,
                      IndexItems *items)
{
    Arena *a = ctx->arena;
    Relation *table = index->table;
    Binder b = create_binder(ctx, QUERY_STREAM);
    b.query = b.statement_query =
        &(Query){.sql = ctx->sql, .tokens = ctx->lexed.tokens.items, .range = {0, ctx->lexed.tokens.len - 1}};
    Scope scope;
    enter_scope(&b, &scope, false);
    add_range(&b, (Range){.name = table->name}, table->layout.columns, &(AliasSyntax){});
    Exprs index_exprs = {}, dist_exprs = {};
    LogicalPlan plan = {};
    vec_each (key, &index->keys) {
        const Expr *e = bind_index_item(&b, key->expression);
        if (e->kind == EXPR_COLUMN && exprs_find(index_exprs, e) >= 0)
            continue;
        vec_push(a, &plan.order, (SortKey){(int)index_exprs.len, key->descending, key->nulls_first});
        vec_push(a, &index_exprs, e);
    }
    vec_each (s, &index->include)
        exprs_intern(ctx, &index_exprs, bind_index_item(&b, *s));
    for (size_t i = 0; !index->include.len && i < scope.columns.len; i++)
        if (!scope.columns.items[i].hidden)
            exprs_intern(ctx, &index_exprs, make_column(ctx, (int)i, scope.columns.items[i].type));
    vec_each (s, &index->distributed_by)
        exprs_intern(ctx, &dist_exprs, bind_index_item(&b, *s));
    for (size_t i = 0; i < dist_exprs.len; i++)
        if (i >= plan.order.len || !expr_equal(dist_exprs.items[i], index_exprs.items[i]))
            raise_error(ctx, "Invalid input syntax: Distributed by columns should be a prefix of index columns");

    Plan *scan = plan_scan(ctx, table, false);
    scan->no_indexes = true;
    plan.root = plan_project(ctx, scan, index_exprs);
    plan.output_columns = get_all_columns(ctx, plan.root);
    Ints dist_key = ints_make_range(a, 0, dist_exprs.len ? (int)dist_exprs.len : 1);
    StreamPlan stream = plan_distributed_stream(ctx, &plan, backfill, false, dist_key);
    Strings names = {};
    for (size_t i = 0; i < index_exprs.len; i++)
        vec_push(a, &names, format_item_name(ctx, table, index_exprs.items[i], i));
    *layout = plan_distributed_materialize(ctx, &stream, &names, dist_key);
    *items = (IndexItems){};
    for (int i = 0; i < get_width(stream.root->logical); i++) {
        const Expr *e = (size_t)i < index_exprs.len ? index_exprs.items[i] : nullptr;
        vec_push(a, items,
                 (IndexItem){find_base_column(ctx, stream.root->logical, i), e && e->kind == EXPR_CALL ? e->hash : 0});
    }
    vec_push(a, items, (IndexItem){.column = -1});
    return stream;
}
