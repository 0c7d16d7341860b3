/* SELECT, INSERT, UPDATE and DELETE are bound and planned; data-dependent runtime errors are not modeled. */
#include "oracle/statement/statement.h"

static void check_batch_step(AnalysisContext *ctx, void *plan)
{
    check_batch_plan(ctx, plan);
}

const BoundQuery *plan_batch_query(AnalysisContext *ctx, const BoundQuery *bound)
{
    LogicalPlan plan = plan_query(ctx, bound);
    if (try_analysis_step(ctx, check_batch_step, &plan))
        return bound;
    vec_each (r, &bound->dependencies)
        if ((*r)->is_iceberg || ((*r)->kind == OBJECT_SOURCE && strcmp((*r)->connector, "iceberg") == 0))
            raise_unsupported(ctx, "DataFusion may run a query on Iceberg that the batch planner does not support");
    propagate_error(ctx);
}

const BoundQuery *check_batch_query(AnalysisContext *ctx, const Query *query)
{
    return plan_batch_query(ctx, bind_query(ctx, query, QUERY_BATCH));
}

/* Batch reads of a source depend on its connector. */
static void require_no_source_reads(AnalysisContext *ctx, const BoundQuery *query)
{
    vec_each (upstream, &query->dependencies)
        if ((*upstream)->kind == OBJECT_SOURCE && !ctx->explain)
            raise_unsupported(ctx, "running a query on a source is not modeled");
}

void run_batch_query(AnalysisContext *ctx, const Query *query)
{
    require_no_source_reads(ctx, check_batch_query(ctx, query));
}

/* `SELECT * FROM` a system relation is valid although the model does not know its columns. */
static bool is_system_relation_scan(AnalysisContext *ctx)
{
    size_t start = ctx->token_index;
    Name name;
    bool matches = accept_tokens(ctx, "select * from") && try_parse_object_name(ctx, &name)
                   && peek_token(ctx, 0)->kind == TOKEN_END && is_system_relation_name(&name);
    ctx->token_index = start;
    return matches && is_release_at_least(ctx, RELEASE_3_1_0) && !ctx->explain;
}

void handle_query(AnalysisContext *ctx)
{
    if (is_system_relation_scan(ctx) || try_handle_set_config(ctx))
        return;
    const Query *query = parse_query_at_cursor(ctx, &(TokenRange){});
    finish_parsing(ctx, nullptr);
    run_batch_query(ctx, query);
}

static const Relation *resolve_dml_target(AnalysisContext *ctx, const Name *name)
{
    require_local_name(ctx, name);
    const Relation *r = find_relation(ctx, name, STORED_KINDS) ? nullptr : find_relation_of_any_kind(ctx, name);
    r = r ? r : lookup_relation(ctx, name, STORED_KINDS, "table");
    require_creation_finished(ctx, r);
    set_statement_target(ctx, r->schema, r->name);
    if (diagnose_if(ctx, r->kind != OBJECT_TABLE, name->offset, "Only a table can be modified.",
                    "Write to the upstream table."))
        raise_wrong_object_type(ctx,
                                ctx_printf(ctx, "cannot change %s \"%s\"", get_object_kind_name(r->kind), r->name));
    require_known_layout(ctx, r);
    return r;
}

/* Resolves the table of an UPDATE or DELETE, and binds `condition`, which may be null. */
static const Relation *resolve_modified_table(AnalysisContext *ctx, const Name *name, const Syntax *condition)
{
    const Relation *r = resolve_dml_target(ctx, name);
    if (diagnose_if(ctx, r->layout.append_only, name->offset, "The table is APPEND ONLY.", "Only insert into it."))
        raise_error(ctx, "Bind error: append-only table does not support update or delete");
    if (condition)
        (void)bind_column_expr(ctx, condition, &r->layout.columns, get_scalar_type(TYPE_BOOL));
    return r;
}

typedef struct Returning {
    bool present;
    Vec(const Syntax *) items; /* excludes `*` */
} Returning;

/* [RETURNING item {',' item}], which ends the statement */
static Returning parse_returning(AnalysisContext *ctx)
{
    Returning returning = {.present = accept_tokens(ctx, "returning")};
    for (bool more = returning.present; more; more = accept_tokens(ctx, ","))
        if (!accept_tokens(ctx, "*"))
            vec_push(ctx->arena, &returning.items, parse_expr_until(ctx, ""));
    finish_parsing(ctx, nullptr);
    return returning;
}

static void finish_dml(AnalysisContext *ctx, const Relation *table, const Returning *returning)
{
    vec_each (column, &table->layout.columns)
        if (diagnose_if(ctx, returning->present && column->generated, 0,
                        "Generated columns are computed after the statement has returned.", "Remove RETURNING."))
            raise_error(ctx, "Bind error: `RETURNING` clause is not supported for tables with generated columns");
    Exprs items = {};
    vec_each (item, &returning->items)
        vec_push(ctx->arena, &items, bind_column_expr(ctx, *item, &table->layout.columns, nullptr));
    Ints columns = exprs_get_columns(ctx, items);
    if (diagnose_if(ctx,
                    ctx->behavior_flags->vnode_column && columns.len
                        && table->layout.columns.items[vec_last(&columns)].system,
                    0, "A system column has no value until the row is stored.", "Remove it from RETURNING."))
        raise_error(ctx, "Bind error: system columns are not supported in the `RETURNING` list");
    if (!ctx->explain)
        require_read_write(ctx);
}

/* Returns the indexes of the INSERT's target columns, in statement order. */
static Ints bind_insert_targets(AnalysisContext *ctx, const Relation *table, const Name *name,
                                const Strings *column_names)
{
    const Columns *columns = &table->layout.columns;
    Ints targets = find_column_indexes(ctx->arena, columns, column_names);
    bool *seen = arena_array(ctx->arena, bool, columns->len);
    vec_each (column, column_names) {
        int index = targets.items[column - column_names->items];
        reject_if(ctx, index >= 0 && columns->items[index].generated, name->offset,
                  ctx_printf(ctx, "%s is a generated column.", *column), "Remove it from the list.");
        if (diagnose_if(ctx, index < 0 || columns->items[index].hidden, name->offset,
                        ctx_printf(ctx, "The table has no column %s.", *column), "Correct the list."))
            raise_error(ctx, "Bind error: Column %s not found in table %s", *column, table->name);
        if (diagnose_if(ctx, seen[index], name->offset, ctx_printf(ctx, "%s is listed twice.", *column),
                        "List it once."))
            raise_error(ctx, "Bind error: Column specified more than once");
        seen[index] = true;
    }
    for (int i = 0; !column_names->len && !columns->items[i].hidden && !columns->items[i].generated; i++)
        vec_push(ctx->arena, &targets, i);
    return targets;
}

/* A NOT NULL column is safe if it is omitted and has a default, or if the query reads no relation and has no NULL at
 * that column's index. The index of a NULL is known only in a VALUES list. */
static void require_no_nulls(AnalysisContext *ctx, const Relation *table, const Ints *targets, const BoundQuery *rows,
                             TokenRange range)
{
    const Column *columns = table->layout.columns.items;
    size_t missing_count = 0, not_null_count = 0;
    vec_each (column, &table->layout.columns)
        missing_count += column->not_null && !column->has_default;
    vec_each (target, targets) {
        not_null_count += columns[*target].not_null;
        missing_count -= columns[*target].not_null && !columns[*target].has_default;
    }
    bool safe = !missing_count && !(not_null_count && rows->dependencies.len),
         is_values = token_is(&ctx->lexed.tokens.items[range.first], "values");
    size_t depth = 0, value_index = 0;
    for (size_t i = range.first; not_null_count && i < range.end; i++) {
        const Token *t = &ctx->lexed.tokens.items[i];
        depth += token_is_any_of(t, "( [ {") - token_is_any_of(t, ") ] }");
        value_index = depth ? value_index + (depth == 1 && token_is(t, ",")) : 0;
        if (token_is_any_of(t, "null nullif"))
            safe &= is_values && value_index < targets->len && !columns[targets->items[value_index]].not_null;
    }
    if (!safe && !ctx->explain)
        raise_unsupported(ctx, "whether a NOT NULL column receives NULL depends on the data");
}

void handle_insert(AnalysisContext *ctx)
{
    expect_tokens(ctx, "into");
    Name name = parse_object_name(ctx);
    Strings column_names = parse_column_list(ctx);
    TokenRange range;
    const Query *query = parse_query_at_cursor(ctx, &range);
    Returning returning = parse_returning(ctx);

    const Relation *table = resolve_dml_target(ctx, &name);
    Ints targets = bind_insert_targets(ctx, table, &name, &column_names);
    const BoundQuery *rows = plan_batch_query(ctx, bind_query(ctx, query, QUERY_INSERT_SOURCE));
    require_known_columns(ctx, rows);
    if (rows->columns.len > targets.len || (column_names.len && rows->columns.len < targets.len)) {
        set_diagnostic(ctx, name.offset,
                       ctx_printf(ctx, "There are %zu values for %zu columns.", rows->columns.len, targets.len),
                       "Specify one value for each column.");
        bool too_many_values = rows->columns.len > targets.len;
        vec_each (column, &table->layout.columns)
            if (column->generated && too_many_values && !column_names.len)
                raise_error(ctx,
                            "Invalid insert operation: cannot insert a non-DEFAULT value into column \"%s\"\n  DETAIL: "
                            "Column \"%s\" is a generated column.",
                            column->name, column->name);
        raise_error(ctx, "Bind error: INSERT has more %s",
                    too_many_values ? "expressions than target columns" : "target columns than expressions");
    }
    targets.len = rows->columns.len;
    Types types = {};
    vec_each (target, &targets)
        vec_push(ctx->arena, &types, table->layout.columns.items[*target].type);
    check_insertable(ctx, rows, &types);
    require_no_source_reads(ctx, rows);
    require_no_nulls(ctx, table, &targets, rows, range);
    finish_dml(ctx, table, &returning);
}

/* The server rejects every keyword as an assignment target. This lists the likely column names. */
static const char KEYWORD_COLUMNS[] =
    "action at avg begin cache cardinality chain close cluster comment condition config connection count current "
    "cycle data database date day directory dynamic element engine error event file filter first floor format free "
    "function gap global header hold hour identity index indicator internal interval job json key keys language "
    "large last level link local location lower map match max member merge message meta method min minute module "
    "month new next object old open option out owner parameter partition percent period plan position power "
    "precision range rank read ref release result retention row rowid rows runtime schema scope search second "
    "secret sequence session snapshot sort source start static string subscription sum system temp text time "
    "timestamp top transaction trigger ttl type update upper usage user uuid value values version view work year "
    "zone";

typedef struct Assignment {
    const char *column;
    const Syntax *value; /* null for DEFAULT */
    bool literal;        /* a numeric or string literal, hence not NULL */
    uint32_t location;
} Assignment;

static void check_assignment(AnalysisContext *ctx, const Relation *table, const Assignment *a, bool *assigned)
{
    const Layout *layout = &table->layout;
    int index = find_column_index(&layout->columns, a->column);
    const Column *column = index < 0 ? nullptr : &layout->columns.items[index];
    bool in_key = false, generated_key = false;
    vec_each (key, &layout->key) {
        in_key |= key->column == index;
        generated_key |= layout->columns.items[key->column].generated;
    }
    reject_if(ctx, !column && !table->may_gain_columns, a->location,
              ctx_printf(ctx, "The table has no column %s.", a->column), "Correct the name.");
    reject_if(ctx, column && (column->generated || assigned[index]), a->location,
              ctx_printf(ctx, "%s is generated, or is assigned twice.", a->column), "Remove the assignment.");
    if (!column || column->hidden || generated_key)
        raise_unsupported(ctx, "this assignment to %s is not modeled", a->column);
    assigned[index] = true;
    if (a->value)
        (void)bind_column_expr(ctx, a->value, &layout->columns, column->type);
    if (diagnose_if(ctx, in_key, a->location, ctx_printf(ctx, "%s is part of the primary key.", a->column),
                    "Delete the row and insert a new one."))
        raise_error(ctx, "Bind error: update modifying the PK column is unsupported");
    if (column->not_null && !a->literal && !ctx->explain)
        raise_unsupported(ctx, "whether a NOT NULL column receives NULL depends on the data");
}

void handle_update(AnalysisContext *ctx)
{
    Name name = parse_object_name(ctx);
    expect_tokens(ctx, "set");
    Vec(Assignment) assignments = {};
    do {
        if (!token_is_name(peek_token(ctx, 0)) || !token_is(peek_token(ctx, 1), "="))
            raise_unsupported(ctx, "only assignments to one column at a time are modeled");
        if (diagnose_if(ctx, token_is_any_of(peek_token(ctx, 0), KEYWORD_COLUMNS), peek_offset(ctx),
                        "In an assignment a keyword cannot name a column.", "Write it in double quotes."))
            raise_expected(ctx, "=");
        Assignment a = {.location = peek_offset(ctx)};
        a.column = parse_identifier(ctx);
        expect_tokens(ctx, "=");
        const Token *first = peek_token(ctx, 0);
        a.value = accept_tokens(ctx, "default") ? nullptr : parse_expr_until(ctx, "where returning");
        a.literal = peek_token(ctx, 0) == first + 1 && (first->kind == TOKEN_NUMBER || first->kind == TOKEN_STRING);
        vec_push(ctx->arena, &assignments, a);
    } while (accept_tokens(ctx, ","));
    const Syntax *condition = accept_tokens(ctx, "where") ? parse_expr_until(ctx, "returning") : nullptr;
    Returning returning = parse_returning(ctx);

    const Relation *table = resolve_modified_table(ctx, &name, condition);
    bool *assigned = arena_array(ctx->arena, bool, table->layout.columns.len);
    vec_each (a, &assignments)
        check_assignment(ctx, table, a, assigned);
    finish_dml(ctx, table, &returning);
}

void handle_delete(AnalysisContext *ctx)
{
    if (accept_tokens(ctx, "meta"))
        raise_unsupported(ctx, "DELETE META SNAPSHOT is not modeled");
    expect_tokens(ctx, "from");
    Name name = parse_object_name(ctx);
    const Syntax *condition = accept_tokens(ctx, "where") ? parse_expr_until(ctx, "returning") : nullptr;
    Returning returning = parse_returning(ctx);

    const Relation *table = resolve_modified_table(ctx, &name, condition);
    finish_dml(ctx, table, &returning);
}
