/* Functions in FROM: TUMBLE, HOP, GAP_FILL and table functions. */
#include "oracle/binder/binder.h"
#include "oracle/ir/properties.h"

bool has_relation_argument(const FromSyntax *f)
{
    return str_in_list(f->call->names.items[0], "tumble hop gap_fill");
}

/* Binds the relation `name` in `scope`, which remains the current scope. */
static BoundFrom *bind_input_relation(Binder *b, const Syntax *name, BoundFromKind kind, Scope *scope)
{
    enter_scope(b, scope, false);
    size_t use_count = b->result->references.len;
    BoundFrom *input = bind_relation_by_name(b, &(FromSyntax){.names = name->names, .token = name->token});
    if (b->result->references.len > use_count)
        vec_last(&b->result->references).aliased = true;
    return arena_new(b->ctx->arena, BoundFrom, .kind = kind, .left = input);
}

/* The function's result has the table name of its input. */
static void add_input_range(Binder *b, const FromSyntax *f, const Scope *input)
{
    const Syntax *s = f->call->args.items[0];
    Name name = build_name(b, s->names, s->token);
    require_local_name(b->ctx, &name);
    add_range(b, (Range){.schema = input->ranges.items[0].schema, .name = vec_last(&s->names)}, input->columns,
              &f->alias);
}

[[noreturn]] static void raise_window_argument_error(Binder *b, const char *ordinal, const char *expected_text)
{
    raise_error(b->ctx, "Bind error: The %s arg of window table function should be a %s", ordinal, expected_text);
}

#define VIEW_AS_WORKAROUND ". Consider using an intermediate CTE or view as workaround."

/* window := (TUMBLE | HOP) '(' relation ',' time_column {',' interval} ')' */
static BoundFrom *bind_window(Binder *b, const FromSyntax *f, BoundFromKind kind)
{
    AnalysisContext *ctx = b->ctx;
    Syntaxes args = f->call->args;
    if (f->ordinality)
        raise_error(ctx, "Invalid input syntax: WITH ORDINALITY for window table function %s", f->call->names.items[0]);
    if (!args.len || args.items[0]->kind != SYNTAX_COLUMN)
        raise_window_argument_error(b, "1st",
                                    "table name (incl. source, CTE, view) but not complex structure (subquery, join, "
                                    "another table function)" VIEW_AS_WORKAROUND);
    Scope scope;
    BoundFrom *window = bind_input_relation(b, args.items[0], kind, &scope);
    window->call = args.len > 1 ? bind_expression(b, args.items[1]) : nullptr;
    if (!window->call || window->call->kind != EXPR_COLUMN)
        raise_window_argument_error(b, "2st", "column name but not complex expression" VIEW_AS_WORKAROUND);
    const Type *end = get_window_bound_type(window->call->type);
    if (!end)
        raise_window_argument_error(b, "2st", "column of type timestamp with time zone, timestamp or date.");
    leave_scope(b);
    vec_each (column, &scope.columns)
        if (strcmp(column->name, "window_start") == 0 || strcmp(column->name, "window_end") == 0)
            raise_error(ctx, "Bind error: column names `window_start` and `window_end` are not allowed in window table "
                             "function's input.");
    vec_push(ctx->arena, &scope.columns, (Column){.name = "window_start", .type = end});
    vec_push(ctx->arena, &scope.columns, (Column){.name = "window_end", .type = end});
    add_input_range(b, f, &scope);
    window->args = bind_expressions(b, (Syntaxes){args.items + 2, args.len - 2, 0});
    return window;
}

static void bind_partition(Binder *b, const Syntax *s, BoundFrom *fill)
{
    if (!s->args.len)
        raise_error(b->ctx, "Bind error: PARTITION_BY requires at least one column argument");
    vec_each (arg, &s->args) {
        const Expr *e = bind_expression(b, *arg);
        if (e->kind != EXPR_COLUMN)
            raise_error(b->ctx, "Bind error: PARTITION_BY argument must be a column reference");
        if (e->index == fill->call->index)
            raise_error(b->ctx, "Bind error: PARTITION_BY cannot include the time column");
        fill->partition = ints_union(b->ctx->arena, fill->partition, ints_make_one(b->ctx->arena, e->index));
    }
}

static void bind_fill_strategy(Binder *b, const Syntax *s, const char *name, BoundFrom *fill)
{
    AnalysisContext *ctx = b->ctx;
    if (!str_in_list(name, "interpolate locf keepnull"))
        raise_error(ctx, "Bind error: Unsupported fill strategy: %s", name);
    if (s->args.len != 1)
        raise_error(ctx, "Bind error: Fill strategy function %s expects exactly one argument", name);
    const Expr *e = bind_expression(b, s->args.items[0]);
    if (e->kind != EXPR_COLUMN)
        raise_error(ctx, "Bind error: Fill strategy argument must be a column reference");
    if (e->index == fill->call->index && ctx->behavior_flags->partitioned_gap_fill)
        raise_error(ctx, "Bind error: Cannot apply a fill strategy to the time column");
    if (name[0] == 'i' && !type_is_numeric(e->type))
        raise_error(ctx, "Bind error: INTERPOLATE only supports numeric types, got %s",
                    format_type_name(ctx->arena, e->type));
    vec_push(ctx->arena, &fill->args, e);
}

static void check_fill_step(AnalysisContext *ctx, const Expr *step)
{
    if (step->type->kind != TYPE_INTERVAL)
        raise_error(ctx, "Bind error: The 3rd arg of GAP_FILL should be an interval");
    Interval length;
    if (step->kind != EXPR_LITERAL || !step->text || !parse_interval(step->text, &length))
        raise_unsupported(ctx, "a GAP_FILL interval that is not a plain literal");
    bool is_strict = ctx->behavior_flags->partitioned_gap_fill;
    if (!is_strict && !length.parts[0] && !length.parts[1] && !length.parts[2])
        raise_error(ctx, "Bind error: The gap fill interval cannot be zero");
    if (is_strict && ((double)length.parts[0] * 30 + (double)length.parts[1]) * 86400e6 + (double)length.parts[2] <= 0)
        raise_error(ctx, "Bind error: The gap fill interval must be positive");
}

/* gap_fill := GAP_FILL '(' relation ',' time_column ',' interval {',' (strategy | PARTITION_BY) '(' columns ')'} ')' */
static BoundFrom *bind_gap_fill(Binder *b, const FromSyntax *f)
{
    AnalysisContext *ctx = b->ctx;
    Syntaxes args = f->call->args;
    if (f->ordinality)
        raise_error(ctx, "Invalid input syntax: WITH ORDINALITY for gap_fill");
    if (args.len < 3)
        raise_error(ctx, "Bind error: GAP_FILL requires at least 3 arguments: input, time_col, interval");
    if (args.items[0]->kind != SYNTAX_COLUMN)
        raise_error(ctx, "Bind error: The 1st arg of GAP_FILL should be a table name");
    Scope scope;
    BoundFrom *fill = bind_input_relation(b, args.items[0], BOUND_GAP_FILL, &scope);
    fill->call = bind_expression(b, args.items[1]);
    if (fill->call->kind != EXPR_COLUMN)
        raise_error(ctx, "Bind error: The 2nd arg of GAP_FILL should be a column name");
    if (fill->call->type->kind != TYPE_TIMESTAMP && fill->call->type->kind != TYPE_TIMESTAMPTZ)
        raise_error(ctx, "Bind error: The 2nd arg of GAP_FILL should be a column of type timestamp or timestamptz");
    check_fill_step(ctx, bind_expression(b, args.items[2]));
    bool has_partitions = ctx->behavior_flags->partitioned_gap_fill;
    for (size_t i = 3; i < args.len; i++) {
        const Syntax *s = args.items[i];
        if (s->kind != SYNTAX_CALL || s->has_special_syntax)
            raise_error(ctx, "Bind error: Fill strategy must be a function call like LOCF(col)%s",
                        has_partitions ? " or PARTITION_BY(col)" : "");
        const char *name = str_to_lower(ctx->arena, s->names.items[0]);
        if (has_partitions && strcmp(name, "partition_by") == 0)
            bind_partition(b, s, fill);
        else
            bind_fill_strategy(b, s, name, fill);
    }
    vec_each (filled, &fill->args)
        if (ints_has(fill->partition, (*filled)->index))
            raise_error(ctx, "Bind error: Cannot apply a fill strategy to a PARTITION_BY column");
    leave_scope(b);
    add_input_range(b, f, &scope);
    b->result->is_deterministic = false;
    return fill;
}

BoundFrom *bind_from_function(Binder *b, const FromSyntax *f)
{
    AnalysisContext *ctx = b->ctx;
    const char *name = f->call->names.items[0];
    if (has_relation_argument(f))
        return name[0] == 'g' ? bind_gap_fill(b, f) : bind_window(b, f, name[0] == 't' ? BOUND_TUMBLE : BOUND_HOP);
    Scope scope;
    enter_scope(b, &scope, false);
    scope.clause = CLAUSE_FROM;
    if (str_in_list(name, "rw_table watermark"))
        raise_unsupported(ctx, "the table function %s is not modeled", name);
    const Expr *call = bind_call(b, f->call);
    leave_scope(b);
    if (expr_has(call, EXPR_SUBQUERY))
        raise_unsupported(ctx, "a subquery as the argument of a function in FROM");
    Columns columns = {};
    if (call->type->kind != TYPE_STRUCT)
        vec_push(ctx->arena, &columns, (Column){.name = f->alias.name ? f->alias.name : name, .type = call->type});
    for (size_t i = 0; i < call->type->names.len; i++)
        vec_push(ctx->arena, &columns,
                 (Column){.name = call->type->names.items[i], .type = call->type->parts.items[i]});
    if (f->ordinality)
        vec_push(ctx->arena, &columns, (Column){.name = "ordinality", .type = get_scalar_type(TYPE_INT8)});
    add_range(b, (Range){.name = name}, columns, &f->alias);
    BoundFrom *bound =
        arena_new(ctx->arena, BoundFrom, .kind = BOUND_FUNCTION, .call = call, .ordinality = f->ordinality);
    vec_each (column, &columns)
        vec_push(ctx->arena, &bound->types, column->type);
    return bound;
}
