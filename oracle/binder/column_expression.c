/* Expressions outside a query: generated columns, defaults, watermarks and DML. */
#include "oracle/binder/binder.h"

typedef struct ColumnExpression {
    const Syntax *syntax;
    const Columns *columns;
    const Type *type;
    const Expr *bound;
} ColumnExpression;

static void bind_step(AnalysisContext *ctx, void *data)
{
    ColumnExpression *c = data;
    Binder b = create_binder(ctx, QUERY_BATCH);
    b.allow_proctime = ctx->prediction->statement.kind != STATEMENT_DML;
    Scope scope;
    enter_scope(&b, &scope, false);
    scope.clause = CLAUSE_WHERE;
    add_range(&b, (Range){.name = ctx->prediction->statement.name}, *c->columns, &(AliasSyntax){});
    const Expr *e = bind_expression(&b, c->syntax);
    if (c->type)
        e = coerce_expr(ctx, e, c->type, CAST_ASSIGN);
    check_constants(ctx, EXPRS(ctx, e));
    c->bound = e;
}

const Expr *bind_column_expr(AnalysisContext *ctx, const Syntax *expression, const Columns *columns, const Type *target)
{
    ColumnExpression c = {expression, columns, target, nullptr};
    run_with_opaque_errors(ctx, bind_step, &c);
    return c.bound;
}

typedef struct InsertCheck {
    const Bound *query;
    const Types *targets;
} InsertCheck;

static void check_insert_step(AnalysisContext *ctx, void *data)
{
    const InsertCheck *check = data;
    const Bound *q = check->query;
    if (q->columns.len > check->targets->len)
        raise_unsupported(ctx, "more values than columns");
    for (size_t i = 0; i < (q->insert_values.len ? q->insert_values.len : q->columns.len); i++) {
        const Expr *value =
            q->insert_values.len ? q->insert_values.items[i] : make_column(ctx, (int)i, q->columns.items[i].type);
        check_constants(ctx,
                        EXPRS(ctx, coerce_expr(ctx, value, check->targets->items[i % q->columns.len], CAST_ASSIGN)));
    }
}

void check_insertable(AnalysisContext *ctx, const BoundQuery *query, const Types *targets)
{
    run_with_opaque_errors(ctx, check_insert_step, &(InsertCheck){query->bound, targets});
}
