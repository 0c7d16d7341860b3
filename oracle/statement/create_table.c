/* CREATE TABLE: plain, with a connector, from a CDC source, or AS a query. */
#include "oracle/statement/connector.h"
#include "oracle/statement/job.h"
#include "oracle/statement/table_engines.h"

typedef enum ConflictBehavior { CONFLICT_UNSPECIFIED, CONFLICT_OVERWRITE, CONFLICT_IGNORE } ConflictBehavior;

typedef struct TableStatement {
    Definition def;
    bool append_only;
    ConflictBehavior conflict;
    Strings version_columns;
    const Query *query;
    Name cdc_source; /* `parts` is empty unless the table is FROM a CDC source */
    Connector connector;
    Webhook webhook;
    bool is_iceberg;
    Layout layout;
} TableStatement;

static ConflictBehavior parse_on_conflict(AnalysisContext *ctx)
{
    if (!accept_tokens(ctx, "on conflict"))
        return CONFLICT_UNSPECIFIED;
    if (accept_tokens(ctx, "ignore") || accept_tokens(ctx, "do nothing"))
        return CONFLICT_IGNORE;
    return accept_tokens(ctx, "overwrite") || accept_tokens(ctx, "do update if not null")
                   || accept_tokens(ctx, "do update full")
               ? CONFLICT_OVERWRITE
               : CONFLICT_UNSPECIFIED;
}

static TableStatement parse_table(AnalysisContext *ctx)
{
    TableStatement t = {.def = parse_table_definition(ctx)};
    if ((t.append_only = accept_tokens(ctx, "append")))
        expect_tokens(ctx, "only");
    t.conflict = parse_on_conflict(ctx);
    if (accept_tokens(ctx, "with version column")) {
        if (!token_is(peek_token(ctx, 0), "("))
            raise_expected(ctx, "(");
        t.version_columns = parse_column_list(ctx);
        vec_each (name, &t.version_columns)
            vec_push(ctx->arena, &t.def.mentions, (ColumnMention){.identifier = *name});
    }
    parse_include_clauses(ctx, &t.def);
    t.def.options = parse_with_options(ctx);
    const char *connector = find_connector_option(&t.def);
    t.webhook.is_present = connector && strstr(connector, "webhook");
    if (connector && !t.webhook.is_present)
        parse_source_encoding(ctx, &t.def, false);
    if (accept_tokens(ctx, "as")) {
        if (t.def.watermark)
            raise_syntax_error(ctx, "Watermarks can't be defined on table created by CREATE TABLE AS");
        t.query = parse_query_at_cursor(ctx, &(TokenRange){});
    }
    if (accept_tokens(ctx, "from"))
        t.cdc_source = parse_cdc_table_reference(ctx);
    parse_webhook_validation(ctx, &t.webhook);
    t.is_iceberg = parse_table_engine(ctx);
    finish_parsing(ctx, &t.def.options);
    return t;
}

static void bind_table_as(AnalysisContext *ctx, TableStatement *t)
{
    const BoundQuery *query = bind_query(ctx, t->query, QUERY_BATCH);
    require_known_columns(ctx, query);
    ctx->used_objects.len = 0; /* the query runs once */
    if (diagnose_if(ctx, t->def.columns.len > query->columns.len, t->def.name.offset,
                    "The list names more columns than the query has.", "Shorten the list."))
        raise_invalid_input(ctx, "too many column names were specified");
    Columns columns = {};
    for (size_t i = 0; i < query->columns.len; i++) {
        const Column *c = &query->columns.items[i];
        const char *name = i < t->def.columns.len ? t->def.columns.items[i].name : c->name;
        if (str_has_prefix(name, "_r"))
            raise_unsupported(ctx, "CREATE TABLE AS with a column that may have a reserved name is not modeled");
        vec_push(ctx->arena, &columns, (Column){.name = name, .type = c->type});
    }
    consume_rate_limits(ctx, &t->def.options);
    reject_option_references(ctx, &t->def.options, "options for CREATE TABLE AS");
    t->layout = bind_layout(ctx, &(Definition){.name = t->def.name}, columns, &(Strings){});
}

/* The table is created before its query runs, and remains if the query fails. */
static void plan_initial_rows(AnalysisContext *ctx, void *query)
{
    (void)check_batch_query(ctx, query);
}

static Relation *bind_cdc_source(AnalysisContext *ctx, TableStatement *t)
{
    reject_if(ctx, t->append_only || t->def.encoding.format, t->def.name.offset,
              "A CDC table takes neither APPEND ONLY nor FORMAT.", "Remove the clause.");
    return bind_cdc_table(ctx, &t->def, &t->cdc_source, &t->layout);
}

static void bind_connector_table(AnalysisContext *ctx, TableStatement *t)
{
    const Encoding *e = &t->def.encoding;
    if (diagnose_if(ctx, t->append_only && !str_in_list(e->format, "plain native"), e->location,
                    "This format can update rows, but the table is append-only.", "Remove APPEND ONLY."))
        raise_error(ctx, "Bind error: Append only table does not support format %s.",
                    str_to_upper(ctx->arena, e->format));
    t->connector = bind_connector(ctx, &t->def, false);
    consume_rate_limits(ctx, &t->def.options);
    t->layout = bind_connector_layout(ctx, &t->def, &t->connector, false);
}

static void bind_plain_table(AnalysisContext *ctx, TableStatement *t)
{
    if (diagnose_if(ctx, t->def.includes.len, t->def.name.offset, "INCLUDE adds columns that a connector supplies.",
                    "Remove it, or add a connector."))
        raise_invalid_input(ctx, "INCLUDE should be used with a connector");
    if (t->webhook.is_present)
        check_webhook(ctx, &t->def, &t->webhook);
    consume_rate_limits(ctx, &t->def.options);
    Columns columns = bind_columns(ctx, &t->def);
    reject_option_references(ctx, &t->def.options, "options when creating table without external source");
    Strings key = bind_key_names(ctx, &t->def);
    t->layout = bind_layout(ctx, &t->def, columns, &key);
}

static void require_append_only(AnalysisContext *ctx, const TableStatement *t, uint32_t location, const char *feature)
{
    if (diagnose_if(ctx, !t->append_only, location, "This feature requires an append-only table.",
                    "Add APPEND ONLY after the columns."))
        raise_not_supported(ctx, ctx_printf(ctx, "Defining %s on table requires the table to be append only.", feature),
                            "Use the key words `APPEND ONLY`");
}

static void check_conflict_clauses(AnalysisContext *ctx, const TableStatement *t)
{
    uint32_t location = t->def.name.offset;
    vec_each (name, &t->version_columns) {
        int index = find_column_index(&t->layout.columns, *name);
        if (index < 0 && has_external_columns(&t->layout.columns))
            continue;
        TypeKind kind = index < 0 ? TYPE_BOOL : t->layout.columns.items[index].type->kind;
        if (kind != TYPE_BOOL && kind != TYPE_JSONB && kind != TYPE_LIST && kind != TYPE_STRUCT && kind != TYPE_BYTEA
            && kind != TYPE_VARIANT)
            continue;
        set_diagnostic(ctx, location, "A version column must be a table column of a comparable type.",
                       "Specify such a column.");
        mark_message_unpredicted_unless(ctx, is_release_at_least(ctx, RELEASE_2_6));
        raise_invalid_input(ctx, "Version column %s %s", *name,
                            index < 0 ? "not found" : "must be of a comparable data type");
    }
    bool keyed_append_only = t->append_only && !has_row_id(&t->layout);
    if (diagnose_if(ctx, keyed_append_only && t->conflict == CONFLICT_OVERWRITE, location,
                    "An append-only table cannot overwrite a row.", "Write ON CONFLICT DO NOTHING."))
        raise_invalid_input(
            ctx, "When PRIMARY KEY constraint applied to an APPEND ONLY table, the ON CONFLICT behavior must be "
                 "DO NOTHING.");
    if (diagnose_if(ctx,
                    t->version_columns.len && (t->append_only ? keyed_append_only : t->conflict == CONFLICT_IGNORE),
                    location, "A version column decides which row to keep, but this table always keeps the first.",
                    "Remove WITH VERSION COLUMN, or let conflicts update the row."))
        raise_invalid_parameter(
            ctx, "The with version column syntax cannot be used with the ignore behavior of on conflict");
}

static void check_table(AnalysisContext *ctx, const TableStatement *t)
{
    if (t->def.watermark && !t->def.watermark_ttl)
        require_append_only(ctx, t, t->def.watermark_location, "watermarks");
    const Option *retention = find_option(&t->def.options, "retention_seconds");
    uint64_t seconds;
    if (retention && !parse_rust_unsigned(retention->value, UINT32_MAX, &seconds) && seconds
        && !ctx->session->variables.any_retention)
        require_append_only(ctx, t, retention->key_location, "retention seconds");
    check_conflict_clauses(ctx, t);
    if (diagnose_if(ctx, t->connector.full_reload && has_row_id(&t->layout), t->def.name.offset,
                    "FULL_RELOAD matches new rows to existing rows by primary key.", "Declare a primary key."))
        raise_error(
            ctx, "Bind error: Refreshable tables must have a PRIMARY KEY. Please define a primary key for the table.");
    if (t->connector.name)
        require_connector_options(ctx, &t->def, &t->connector);
}

static void check_table_modifiers(AnalysisContext *ctx, const TableStatement *t, bool or_replace, bool temporary)
{
    if (diagnose_if(ctx, or_replace || temporary, 0, "RisingWave does not support OR REPLACE or TEMPORARY for tables.",
                    "Write plain CREATE TABLE."))
        raise_not_implemented(ctx, 0, or_replace ? "CREATE OR REPLACE TABLE" : "CREATE TEMPORARY TABLE");
    vec_each (c, &t->def.columns)
        if (diagnose_if(ctx, t->query && c->type, c->location, "The column types are inferred from the query.",
                        "List only their names."))
            raise_invalid_input(ctx, "Should not specify data type in CREATE TABLE AS");
    require_new_name(ctx, &t->def.name, t->def.if_not_exists);
}

void handle_create_table(AnalysisContext *ctx, bool or_replace, bool temporary)
{
    TableStatement t = parse_table(ctx);
    if (!ctx->explain)
        check_table_modifiers(ctx, &t, or_replace, temporary);
    else if (t.query)
        raise_unsupported(ctx, "EXPLAIN of CREATE TABLE AS is not modeled");
    Relation *cdc_source = nullptr;
    if (t.query)
        bind_table_as(ctx, &t);
    else if (t.cdc_source.parts.len)
        cdc_source = bind_cdc_source(ctx, &t);
    else if (t.def.encoding.format)
        bind_connector_table(ctx, &t);
    else
        bind_plain_table(ctx, &t);
    Job job = {.kind = OBJECT_TABLE, .name = t.def.name, .options = t.def.options};
    job.schema = require_writable_schema(ctx, resolve_creation_schema(ctx, &job.name), job.name.offset);
    check_table(ctx, &t);
    if (t.is_iceberg && !ctx->explain && !ctx->assume_success)
        check_iceberg_engine(ctx, t.def.name.offset);
    submit_fixed_job(ctx, &job,
                     FLAG(SOURCE) | FLAG(MVIEW) | FLAG(DML)
                         | (ctx->behavior_flags->sink_union ? FLAG(UPSTREAM_SINK_UNION) : 0)
                         | (t.connector.kind == SOURCE_FILES ? FLAG(FS_FETCH) : 0));
    if (cdc_source || t.is_iceberg)
        mark_unpredicted(ctx, UNPREDICTED_FLAGS, "the fragments of a CDC or Iceberg table are not modeled");
    size_t object_count = ctx->used_objects.len;
    if (t.query && !try_analysis_step(ctx, plan_initial_rows, (void *)t.query))
        raise_unsupported(ctx, "the table is created, but its query may fail");
    ctx->used_objects.len = object_count;
    record_rule_hit(ctx, RULE_CREATE_TABLE);

    Oracle *o = ctx->session->oracle;
    Relation *r = add_job(ctx, &job);
    t.layout.append_only = t.append_only;
    add_system_columns(ctx, &t.layout.columns);
    relation_set_layout(o, r, &t.layout);
    vec_each (m, &t.def.mentions)
        vec_push(&o->arena, &r->mentions,
                 (ColumnMention){arena_strdup(&o->arena, m->identifier),
                                 m->generated_column ? arena_strdup(&o->arena, m->generated_column) : nullptr});
    if (t.connector.name)
        relation_set_connector(o, r, &t.def, &t.connector);
    r->has_connector |= t.webhook.is_present;
    if (t.is_iceberg)
        relation_set_iceberg(o, r);
    if (cdc_source) {
        r->may_gain_columns = cdc_source->may_gain_columns;
        r->has_connector = true;
        r->source = SOURCE_CDC;
        relation_add_dependency(o, r, cdc_source, true);
    }
}
