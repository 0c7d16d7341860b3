#include "oracle/statement/columns.h"

#include "oracle/ir/analysis.h"

/* The error message contains the constraint in the server's formatting, which is modeled only for UNIQUE. */
[[noreturn]] static void raise_constraint_error(AnalysisContext *ctx, uint32_t location, const char *context,
                                                const char *text)
{
    set_diagnostic(ctx, location, "RisingWave supports only PRIMARY KEY and NOT NULL constraints.",
                   "Remove the constraint.");
    const char *upper = str_to_upper(ctx->arena, text);
    if (strcmp(upper, "UNIQUE") != 0)
        mark_unpredicted(ctx, UNPREDICTED_MESSAGE,
                         "the error message contains the constraint in the server's formatting");
    raise_not_implemented(ctx, 0, ctx_printf(ctx, "%s \"%s\"", context, strcmp(upper, "UNIQUE") == 0 ? upper : text));
}

Column bind_column_definition(AnalysisContext *ctx, const ColumnDefinition *c)
{
    if (c->unsupported_constraint)
        raise_constraint_error(ctx, c->location, "column constraints", c->unsupported_constraint);
    if (diagnose_if(ctx, !c->type, c->location, ctx_printf(ctx, "The column %s has no type.", c->name),
                    "Add a data type after the column name."))
        raise_invalid_input(ctx, "data type is not specified");
    check_column_name(ctx, c->name);
    check_type(ctx, c->type, c->location);
    reject_if(ctx, c->has_invalid_collation, c->location,
              "Only a string can have a collation, and only \"C\" or \"POSIX\".", "Remove COLLATE.");
    return (Column){.name = c->name,
                    .type = c->type,
                    .generated = c->generated,
                    .not_null = c->not_null,
                    .has_default = c->default_value};
}

Columns bind_columns(AnalysisContext *ctx, const Definition *d)
{
    Columns columns = {};
    vec_each (c, &d->columns)
        vec_push(ctx->arena, &columns, bind_column_definition(ctx, c));
    return columns;
}

Strings bind_key_names(AnalysisContext *ctx, const Definition *d)
{
    size_t key_count = d->keys.len;
    Strings key = key_count ? d->keys.items[0] : (Strings){};
    if (d->unsupported_constraint)
        raise_constraint_error(ctx, d->constraint_location, "table constraint", d->unsupported_constraint);
    uint32_t location = d->constraint_location;
    vec_each (c, &d->columns) {
        key_count += c->primary_key_count;
        if (c->primary_key_count) {
            location = c->location;
            vec_push(ctx->arena, &key, c->name);
        }
    }
    if (diagnose_if(ctx, key_count > 1, location, "The primary key is declared more than once.",
                    "Declare it once, as PRIMARY KEY (a, b)."))
        raise_error(ctx, "Bind error: multiple primary keys are not allowed");
    return key;
}

static void bind_primary_key(AnalysisContext *ctx, const Definition *d, Layout *layout, const Strings *key)
{
    Map by_name = {};
    const char *duplicate_name = nullptr;
    vec_each (column, &layout->columns) {
        if (!duplicate_name && map_get(&by_name, column->name))
            duplicate_name = column->name;
        map_put(ctx->arena, &by_name, column->name, column);
    }
    bool *in_key = arena_array(ctx->arena, bool, layout->columns.len);
    vec_each (name, key) {
        const Column *column = map_get(&by_name, *name);
        if (diagnose_if(ctx, !column, d->constraint_location, ctx_printf(ctx, "There is no column %s.", *name),
                        "Correct the key."))
            raise_error(ctx, "Bind error: column \"%s\" named in key does not exist", *name);
        int index = (int)(column - layout->columns.items);
        reject_if(ctx, type_contains_variant(column->type), d->constraint_location,
                  "A variant value cannot be part of a primary key.", "Use another column.");
        if (in_key[index] || column->type->kind == TYPE_VECTOR)
            raise_unsupported(ctx, "a key with a repeated column or a vector is not modeled");
        in_key[index] = true;
        vec_push(ctx->arena, &layout->stream_key, index);
    }
    if (diagnose_if(ctx, duplicate_name, d->name.offset, ctx_printf(ctx, "Two columns are named %s.", duplicate_name),
                    "Rename one of them."))
        raise_invalid_input(ctx, "column \"%s\" specified more than once", duplicate_name);
    if (!key->len) {
        vec_push(ctx->arena, &layout->stream_key, (int)layout->columns.len);
        vec_push(ctx->arena, &layout->columns,
                 (Column){.name = "_row_id", .type = get_scalar_type(TYPE_SERIAL), .hidden = true});
    }
    vec_each (index, &layout->stream_key) {
        vec_push(ctx->arena, &layout->key, (SortKey){.column = *index});
        vec_push(ctx->arena, &layout->distribution, *index);
    }
}

static void bind_watermark(AnalysisContext *ctx, const Definition *d, Layout *layout)
{
    int index = find_column_index(&layout->columns, d->watermark_column);
    if (diagnose_if(ctx, index < 0, d->watermark_location,
                    ctx_printf(ctx, "There is no column %s.", d->watermark_column), "Specify the event time column."))
        raise_error(ctx, "Item not found: Invalid column: %s", d->watermark_column);
    Column *column = &layout->columns.items[index];
    const Type *type = bind_column_expr(ctx, d->watermark, &layout->columns, nullptr)->type;
    if (diagnose_if(ctx, !type_equal(type, column->type), d->watermark_location,
                    "The watermark's expression and its column differ in type.", "Cast the expression."))
        raise_error(ctx,
                    "Bind error: The return value type of the watermark expression must be identical to the watermark "
                    "column data type. Current data type of watermark return value: `%s`, column `%s`",
                    format_type_name(ctx->arena, type), format_type_name(ctx->arena, column->type));
    column->watermark = true;
    if (d->watermark_ttl && !ints_has(layout->stream_key, index))
        vec_push(ctx->arena, &layout->stream_key, index);
}

void bind_default(AnalysisContext *ctx, const ColumnDefinition *c)
{
    if (c->default_value)
        (void)bind_column_expr(ctx, c->default_value, &(Columns){}, c->type);
}

[[noreturn]] static void raise_generated_now_error(AnalysisContext *ctx, const ColumnDefinition *c)
{
    const char *causes[] = {
        ctx_printf(ctx, "%s expression in generated column \"%s\"",
                   ctx->behavior_flags->plain_wording ? "failed to bind the" : "fail to bind", c->name),
        "Failed to bind expression: now()",
        "Invalid input syntax: Cannot use `NOW()` function in generated columns. Do you want `PROCTIME()`?"};
    const Token *t = &ctx->lexed.tokens.items[c->generated->token];
    if (c->generated->kind != SYNTAX_CALL || strncmp(ctx->sql + t->start, "now(", strlen("now(")) != 0)
        mark_unpredicted(ctx, UNPREDICTED_MESSAGE, "the server quotes the expression in a form that is not modeled");
    set_diagnostic(ctx, c->location, "A generated column cannot call now().",
                   "Call proctime(), which is the time at which the row arrives.");
    raise_error_chain(ctx, "XX000", causes, COUNT(causes));
}

/* Whether `e` never decreases, as proctime() does. The server derives a watermark from such a column. */
static bool follows_clock(const AnalysisContext *ctx, const Expr *e)
{
    bool drops_utc_zone = ctx->settings->utc && expr_is(e, OP_CAST) && e->type->kind == TYPE_TIMESTAMP;
    return analyze_monotonicity(ctx, drops_utc_zone ? e->args.items[0] : e).direction == MONO_INCREASING;
}

/* A generated column can reference only non-generated columns. */
static void bind_generated_columns(AnalysisContext *ctx, const Definition *d, const Layout *layout)
{
    Columns stored = {};
    vec_each (column, &layout->columns)
        if (!column->generated)
            vec_push(ctx->arena, &stored, *column);
    vec_each (c, &d->columns) {
        const Expr *e = c->generated ? bind_column_expr(ctx, c->generated, &stored, c->type) : nullptr;
        if (e && expr_has(e, EXPR_NOW))
            raise_generated_now_error(ctx, c);
        vec_each (column, &layout->columns)
            if (e && strcmp(column->name, c->name) == 0)
                column->watermark |= follows_clock(ctx, e);
        bind_default(ctx, c);
    }
    bool generated_key = false;
    vec_each (key, &layout->key)
        generated_key |= layout->columns.items[key->column].generated;
    vec_each (mention, &d->mentions)
        if (generated_key
            && str_in_list(mention->identifier,
                           "proctime now random gen_random_uuid clock_timestamp current_timestamp"))
            raise_unsupported(ctx, "a key that may be generated by an impure expression is not modeled");
}

Layout bind_layout(AnalysisContext *ctx, const Definition *d, Columns columns, const Strings *key)
{
    Layout layout = {.columns = columns, .max_rows = UNBOUNDED_ROWS};
    bind_primary_key(ctx, d, &layout, key);
    if (d->watermark)
        bind_watermark(ctx, d, &layout);
    bind_generated_columns(ctx, d, &layout);
    return layout;
}

bool has_row_id(const Layout *layout)
{
    return layout->columns.items[layout->key.items[0].column].hidden;
}

Layout bind_external_layout(AnalysisContext *ctx, const Definition *d, Columns known, bool has_key)
{
    Layout layout = {.max_rows = UNBOUNDED_ROWS, .append_only = !has_key};
    vec_push(ctx->arena, &layout.columns, (Column){.name = "", .type = get_scalar_type(TYPE_VARCHAR)});
    vec_each (c, &d->columns)
        if (c->type)
            vec_push(ctx->arena, &layout.columns, bind_column_definition(ctx, c));
    vec_extend(ctx->arena, &layout.columns, &known);
    vec_each (column, &layout.columns)
        column->watermark = d->watermark && strcmp(column->name, d->watermark_column) == 0;
    bind_primary_key(ctx, d, &layout, &(Strings){.items = (const char *[]){""}, .len = has_key});
    return layout;
}
