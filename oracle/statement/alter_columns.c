/* ALTER operations that change the columns of a table or source, or otherwise replan a table. */
#include "oracle/statement/alter.h"
#include "oracle/statement/columns.h"

/* The meta service's checks on replacing a table's job. */
static void check_replacement(AnalysisContext *ctx, Relation *table, uint32_t location)
{
    require_read_write(ctx);
    vec_each (sink, &table->incoming_sinks)
        require_creation_finished(ctx, *sink);
    const Dependents *dependents = get_live_dependents(table);
    vec_each (dependent, dependents) {
        const Relation *r = dependent->relation;
        require_creation_finished(ctx, r);
        if (r->unknown_reason && ctx->behavior_flags->batch_refresh && (r->may_refresh || r->refresh_seconds))
            raise_unsupported(ctx, "%s may be a batch refresh view that reads it", format_relation_name(ctx->arena, r));
    }
    vec_each (dependent, dependents)
        if (diagnose_if(ctx, dependent->relation->refresh_seconds, location,
                        ctx_printf(ctx, "The batch refresh view %s reads the table, which then cannot be replanned.",
                                   format_relation_name(ctx->arena, dependent->relation)),
                        "Drop that view, alter the table, and create the view again."))
            raise_meta_denied(ctx,
                              "replacing a table with dependent batch refresh materialized views is not supported");
}

/* Adds `delta` to every column index >= `from` in `r` and in its indexes. */
static void shift_columns(Relation *r, int from, int delta)
{
    vec_each (key, &r->layout.key)
        key->column += key->column >= from ? delta : 0;
    vec_each (index, &r->layout.stream_key)
        *index += *index >= from ? delta : 0;
    vec_each (index, &r->layout.distribution)
        *index += *index >= from ? delta : 0;
    vec_each (index, &r->indexes)
        vec_each (item, &(*index)->items)
            item->column += item->column >= from ? delta : 0;
}

/* Inserts `column` after the declared columns of a table, or after all columns of a source. */
static void insert_column(Oracle *o, Relation *r, Column column)
{
    Columns *columns = &r->layout.columns;
    size_t index = r->kind == OBJECT_SOURCE ? columns->len : 0;
    while (index < columns->len && !columns->items[index].hidden && !columns->items[index].included)
        index++;
    column.name = arena_strdup(&o->arena, column.name);
    column.type = type_copy(&o->arena, column.type);
    vec_push(&o->arena, columns, column);
    memmove(columns->items + index + 1, columns->items + index, (columns->len - 1 - index) * sizeof column);
    columns->items[index] = column;
    shift_columns(r, (int)index, 1);
}

static Relation *resolve_alterable_source(AnalysisContext *ctx, const AlterStatement *a)
{
    Relation *r = lookup_object(ctx, &a->name, OBJECT_SOURCE);
    require_known_layout(ctx, r);
    if (diagnose_if(ctx, r->kind == OBJECT_TABLE, a->name.offset, "This is a table with a connector.",
                    "Write ALTER TABLE."))
        raise_not_supported(ctx, "alter table with connector with ALTER SOURCE statement",
                            "try to use ALTER TABLE instead");
    if (diagnose_if(ctx, str_in_list(r->encode, "native none"), a->name.offset,
                    "ADD COLUMN requires a source whose encoding has a parser.", "Drop it and create it again."))
        raise_not_supported(ctx, ctx_printf(ctx, "alter source with encode %s", format_encoding_name(ctx, r->encode)),
                            "Only source with encode JSON | BYTES | CSV | PARQUET can be altered");
    if (str_in_list(r->encode, "avro protobuf") || r->source == SOURCE_CDC || r->source == SOURCE_CDC_TABLE)
        raise_unsupported(ctx, "altering a source with an externally defined schema is not modeled");
    return r;
}

static void add_column(AnalysisContext *ctx, const AlterStatement *a)
{
    reject_if(ctx,
              a->kind == OBJECT_TABLE && token_is_any_of(peek_token(ctx, 0), "constraint primary unique foreign check"),
              a->name.offset, "A constraint cannot be added later.", "Declare the primary key in CREATE TABLE.");
    accept_tokens(ctx, "column");
    accept_tokens(ctx, "if not exists");
    ColumnDefinition c = parse_column_definition(ctx, &(ColumnMentions){});
    finish_alter_parsing(ctx, a);
    bool to_table = a->kind == OBJECT_TABLE;
    Relation *r = to_table ? lookup_alterable_table(ctx, &a->name) : resolve_alterable_source(ctx, a);
    int index = find_column_index(&r->layout.columns, c.name);
    if (diagnose_if(ctx, index >= 0 && (!to_table || !r->layout.columns.items[index].hidden), c.location,
                    "A column of this name exists, and IF NOT EXISTS would not change that.", "Remove the statement."))
        raise_invalid_input(ctx, "column \"%s\" of %s \"%s\" already exists", c.name, get_object_kind_name(a->kind),
                            a->name.text);
    if (diagnose_if(ctx, to_table && c.generated, c.location, "A generated column cannot be added later.",
                    "Compute it in a view."))
        raise_invalid_input(ctx, "alter table add generated columns is not supported");
    if (diagnose_if(ctx, to_table && c.not_null && !c.default_value, c.location,
                    "Existing rows would have no value for the column.", "Add a DEFAULT."))
        raise_invalid_input(ctx, "alter table add NOT NULL columns must have default value");
    reject_if(ctx, index >= 0, c.location, "The table has a hidden column of this name.", "Choose another name.");
    reject_if(ctx, to_table && c.primary_key_count && !has_row_id(&r->layout), c.location,
              "The table already has a primary key.", "Remove PRIMARY KEY.");
    if (c.primary_key_count || c.generated || (r->encode && str_in_list(r->encode, "avro protobuf bytes")))
        raise_unsupported(ctx,
                          "adding a key or generated column, or a column to a fixed-schema encoding, is not modeled");
    Column column = bind_column_definition(ctx, &c);
    bind_default(ctx, &c);
    if (to_table)
        check_replacement(ctx, r, a->name.offset);
    require_read_write(ctx);
    record_rule_hit(ctx, RULE_ALTER_COLUMN);
    insert_column(begin_mutation(ctx), r, column);
    add_object_dependencies(ctx, r);
}

static int resolve_declared_column(AnalysisContext *ctx, const AlterStatement *a, const Relation *table,
                                   const char *name, bool if_exists)
{
    int index = find_column_index(&table->layout.columns, name);
    if (index >= 0 && !table->layout.columns.items[index].hidden && !table->layout.columns.items[index].included)
        return index;
    if (if_exists)
        finish_as_noop(ctx);
    set_diagnostic(ctx, a->name.offset, ctx_printf(ctx, "The table declares no column %s.", name), "Correct its name.");
    raise_invalid_input(ctx, "column \"%s\" of table \"%s\" does not exist", name, a->name.text);
}

static void check_column_not_required(AnalysisContext *ctx, const Relation *table, int index, uint32_t location)
{
    const char *name = table->layout.columns.items[index].name;
    bool required = false;
    vec_each (mention, &table->mentions) {
        if (strcmp(mention->identifier, name) != 0)
            continue;
        required = true;
        if (diagnose_if(ctx, mention->generated_column, location,
                        ctx_printf(ctx, "%s is generated from it.", mention->generated_column),
                        "Drop that column first."))
            raise_error(ctx, "failed to drop column \"%s\" because it's referenced by a generated column \"%s\"", name,
                        mention->generated_column);
    }
    reject_if(ctx, required || ints_has(order_get_columns(ctx->arena, table->layout.key), index), location,
              "The table's primary key, watermark or version column references this column.",
              "Create a new table without it.");
    if (table->connector && table->layout.columns.items[1].hidden)
        raise_unsupported(ctx, "dropping the last column of a table with a connector is not modeled");
}

static void check_column_not_referenced(AnalysisContext *ctx, Relation *table, int index, uint32_t location)
{
    const char *name = table->layout.columns.items[index].name;
    const Dependents *dependents = get_live_dependents(table);
    vec_each (dependent, dependents) {
        const Relation *r = dependent->relation;
        if (r->kind != OBJECT_VIEW
            && (!dependent->is_definite || r->unknown_reason || r->schema->database != table->schema->database))
            raise_unsupported(ctx, "%s may read the column", format_relation_name(ctx->arena, r));
        if (diagnose_if(ctx, strlist_contains(&dependent->columns, name), location,
                        ctx_printf(ctx, "%s reads the column.", format_relation_name(ctx->arena, r)),
                        "Drop the dependent object first."))
            raise_meta_invalid(
                ctx, "unable to drop the column due to being referenced by downstream materialized views or sinks");
        vec_each (item, &r->items)
            if (item->expression)
                raise_unsupported(ctx, "dropping a column under an index on an expression is not modeled");
    }
}

static void drop_column(AnalysisContext *ctx, const AlterStatement *a)
{
    accept_tokens(ctx, "column");
    bool if_exists = accept_tokens(ctx, "if exists");
    uint32_t location = peek_offset(ctx);
    const char *name = parse_column_name(ctx);
    bool cascade = accept_tokens(ctx, "cascade");
    finish_alter_parsing(ctx, a);
    Relation *table = lookup_alterable_table(ctx, &a->name);
    if (diagnose_if(ctx, table->incoming_sinks.len, location,
                    ctx_printf(ctx, "The sink %s writes into the table.", table->incoming_sinks.items[0]->name),
                    "Drop that sink first."))
        raise_invalid_input(ctx, "dropping columns in target table of sinks is not supported");
    if (diagnose_if(ctx, cascade, location, "DROP COLUMN does not support CASCADE.",
                    "Drop the dependent objects first, and remove CASCADE."))
        raise_not_implemented(ctx, 6903, "drop column cascade");
    int index = resolve_declared_column(ctx, a, table, name, if_exists);
    check_column_not_required(ctx, table, index, location);
    check_replacement(ctx, table, a->name.offset);
    check_column_not_referenced(ctx, table, index, location);
    record_rule_hit(ctx, RULE_ALTER_COLUMN);
    begin_mutation(ctx);
    vec_each (mention, &table->mentions)
        if (mention->generated_column && strcmp(mention->generated_column, name) == 0)
            mention->identifier = "";
    vec_remove(&table->layout.columns, index);
    shift_columns(table, index, -1);
}

/* Returns the operation as the server formats it, or null unless the default is a numeric literal. */
static const char *parse_new_default(AnalysisContext *ctx)
{
    const Token *t = peek_token(ctx, 0);
    (void)parse_expr_until(ctx, "");
    return t->kind == TOKEN_NUMBER && peek_token(ctx, 0) == t + 1 ? ctx_printf(ctx, "SET DEFAULT %s", t->value)
                                                                  : nullptr;
}

static bool contains_struct(const Type *type)
{
    return type->kind == TYPE_STRUCT || (type->parts.len && contains_struct(vec_last(&type->parts)));
}

/* Whether `type` differs from `old` only by added, removed or reordered struct fields. */
static bool differs_only_in_fields(const Type *old, const Type *type)
{
    bool compatible = old->kind == type->kind && old->dimensions == type->dimensions;
    for (size_t i = 0; compatible && i < old->parts.len; i++)
        for (size_t k = 0; k < type->parts.len; k++)
            if (old->kind == TYPE_STRUCT ? strcmp(old->names.items[i], type->names.items[k]) == 0 : i == k)
                compatible &= differs_only_in_fields(old->parts.items[i], type->parts.items[k]);
    return compatible;
}

static void alter_struct_fields(AnalysisContext *ctx, const AlterStatement *a, Relation *table, int index,
                                const Type *type)
{
    Column *column = &table->layout.columns.items[index];
    reject_if(ctx, !differs_only_in_fields(column->type, type), a->name.offset,
              "A struct's fields can be added or removed, but a field's type cannot change.",
              "Add a field of the new type.");
    bool is_plain = !table->connector && !table->incoming_sinks.len && !table->indexes.len && !column->has_default
                    && !column->generated && !ints_has(order_get_columns(ctx->arena, table->layout.key), index);
    vec_each (mention, &table->mentions)
        is_plain &= strcmp(mention->identifier, column->name) != 0;
    if (!is_plain)
        raise_unsupported(
            ctx, "altering a struct that a key, an expression, an index, a sink or a connector uses is not modeled");
    check_replacement(ctx, table, a->name.offset);
    require_read_write(ctx);
    column->type = type_copy(&begin_mutation(ctx)->arena, type);
}

static void alter_column(AnalysisContext *ctx, const AlterStatement *a)
{
    accept_tokens(ctx, "column");
    const char *name = parse_column_name(ctx), *operation = nullptr;
    const Type *type = nullptr;
    if (accept_tokens(ctx, "set not null"))
        operation = "SET NOT NULL";
    else if (accept_tokens(ctx, "drop not null"))
        operation = "DROP NOT NULL";
    else if (accept_tokens(ctx, "drop default"))
        operation = "DROP DEFAULT";
    else if (accept_tokens(ctx, "set default"))
        operation = parse_new_default(ctx);
    else if (accept_tokens(ctx, "set data type") || accept_tokens(ctx, "type"))
        type = parse_type(ctx, &ctx->token_index);
    else
        raise_expected(ctx, "SET/DROP NOT NULL, SET DEFAULT, SET DATA TYPE after ALTER COLUMN");
    if (type && accept_tokens(ctx, "using")) {
        (void)parse_expr_until(ctx, "");
        type = nullptr;
    }
    finish_alter_parsing(ctx, a);
    Relation *table = lookup_alterable_table(ctx, &a->name);
    if (type)
        check_type(ctx, type, a->name.offset);
    if (!type) {
        set_diagnostic(ctx, a->name.offset, "A column's constraints and default cannot be changed.",
                       "Replace it with a new column.");
        if (!operation)
            mark_unpredicted(ctx, UNPREDICTED_MESSAGE,
                             "the error message contains the expression in the server's formatting");
        raise_not_implemented(ctx, 6903, operation ? operation : "ALTER COLUMN");
    }
    int index = resolve_declared_column(ctx, a, table, name, false);
    const Type *old = table->layout.columns.items[index].type;
    if (!type_equal(old, type) && contains_struct(old)) {
        alter_struct_fields(ctx, a, table, index, type);
        return;
    }
    if (diagnose_if(ctx, !type_equal(old, type), a->name.offset, "Only the fields of a struct can change.",
                    "Add a column of the new type."))
        raise_error(ctx, "column \"%s\" cannot be altered; only types containing struct can be altered", name);
    check_replacement(ctx, table, a->name.offset);
}

static void rename_column(AnalysisContext *ctx, const AlterStatement *a)
{
    bool constraint = accept_tokens(ctx, "constraint");
    accept_tokens(ctx, "column");
    const Token *old = peek_token(ctx, 0);
    parse_column_name(ctx);
    expect_tokens(ctx, "to");
    parse_column_name(ctx);
    finish_alter_parsing(ctx, a);
    set_diagnostic(ctx, old->start, "RisingWave cannot rename a column or a constraint.",
                   "Use a column alias in a view.");
    raise_not_implemented(ctx, 0,
                          ctx_printf(ctx, "Unhandled statement: ALTER TABLE %s RENAME %s %s TO %s", a->name.text,
                                     constraint ? "CONSTRAINT" : "COLUMN", copy_token_text(ctx, old),
                                     copy_token_text(ctx, old + 2)));
}

static void drop_connector(AnalysisContext *ctx, const AlterStatement *a)
{
    finish_alter_parsing(ctx, a);
    Relation *table = lookup_object(ctx, &a->name, a->kind);
    require_known_layout(ctx, table);
    if (diagnose_if(ctx, !table->connector, a->name.offset, "The table has no connector.", "Remove the statement."))
        raise_error(ctx, "Protocol error: Table %s is not associated with a connector", table->name);
    bool has_watermark = false;
    vec_each (column, &table->layout.columns)
        has_watermark |= column->watermark;
    if (table->is_full_reload
        || (!is_release_at_least(ctx, RELEASE_3_2_0) && (has_watermark || table->source == SOURCE_FILES)))
        raise_unsupported(ctx,
                          "dropping the connector of a table with more than one internal table is not modeled here");
    check_replacement(ctx, table, a->name.offset);
    begin_mutation(ctx);
    table->connector = table->encode = nullptr;
    vec_each (column, &table->layout.columns)
        column->included = false;
}

static void alter_watermark(AnalysisContext *ctx, const AlterStatement *a)
{
    const char *name = parse_column_name(ctx);
    expect_tokens(ctx, "as");
    const Syntax *expression = parse_expr_until(ctx, "with");
    if (!is_release_at_least(ctx, RELEASE_3_0_0) || accept_tokens(ctx, "with ttl"))
        raise_unsupported(ctx, "this form of ALTER WATERMARK is not modeled");
    finish_alter_parsing(ctx, a);
    Relation *table = lookup_alterable_table(ctx, &a->name);
    const Columns *columns = &table->layout.columns;
    int index = find_column_index(columns, name);
    if (diagnose_if(ctx, index < 0 || !columns->items[index].watermark, a->name.offset,
                    "A watermark can be changed, but not added.", "Specify the column that has the watermark."))
        raise_invalid_input(ctx, "no watermark defined on column \"%s\" of table \"%s\"", name, a->name.text);
    if (!table->layout.append_only
        || !type_equal(bind_column_expr(ctx, expression, columns, nullptr)->type, columns->items[index].type))
        raise_unsupported(ctx, "altering a watermark with a TTL, or to another type, is not modeled");
    check_replacement(ctx, table, a->name.offset);
}

bool try_alter_columns(AnalysisContext *ctx, const AlterStatement *a)
{
    static const struct {
        const char *keywords;
        void (*handler)(AnalysisContext *ctx, const AlterStatement *a);
    } OPERATIONS[] = {
        {"add", add_column},     {"drop connector", drop_connector},
        {"drop", drop_column},   {"alter watermark for", alter_watermark},
        {"alter", alter_column}, {"rename", rename_column},
    };
    if (a->kind == OBJECT_SOURCE && accept_tokens(ctx, "add")) {
        add_column(ctx, a);
        return true;
    }
    for (size_t i = 0; a->kind == OBJECT_TABLE && i < COUNT(OPERATIONS); i++) {
        if (accept_tokens(ctx, OPERATIONS[i].keywords)) {
            OPERATIONS[i].handler(ctx, a);
            return true;
        }
    }
    return false;
}
