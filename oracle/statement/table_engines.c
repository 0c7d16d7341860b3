#include "oracle/statement/table_engines.h"

void parse_webhook_validation(AnalysisContext *ctx, Webhook *webhook)
{
    uint32_t location = peek_offset(ctx);
    if (!accept_tokens(ctx, "validate"))
        return;
    if (!webhook->is_present)
        raise_opaque_syntax_error(ctx, location, "Only a webhook table takes VALIDATE.", "Add connector = 'webhook'.");
    if (accept_tokens(ctx, "secret"))
        webhook->secret = parse_object_name(ctx);
    expect_tokens(ctx, "as");
    webhook->validation = parse_expr_until(ctx, "engine");
}

static void check_webhook_columns(AnalysisContext *ctx, const Definition *d, bool is_single_jsonb)
{
    if (!ctx->behavior_flags->typed_webhooks) {
        reject_if(ctx, !is_single_jsonb, d->name.offset,
                  "In this release a webhook table has exactly one column, of type jsonb.",
                  "Declare only that column.");
        return;
    }
    vec_each (c, &d->columns) {
        bool has_constraint = c->not_null || c->primary_key_count || c->unsupported_constraint;
        if (diagnose_if(ctx, c->generated || c->default_value || has_constraint, c->location,
                        "A column of a webhook table takes no constraint, default or generating expression.",
                        "Remove it. A key can be declared separately, as PRIMARY KEY (column)."))
            raise_invalid_input(ctx, "%s for webhook tables",
                                c->generated       ? "generated columns are not supported"
                                : c->default_value ? "default values are not supported"
                                                   : "only NULL column option is supported");
    }
}

void check_webhook(AnalysisContext *ctx, const Definition *d, const Webhook *webhook)
{
    if (ctx->assume_success)
        return;
    const ColumnDefinition *first = d->columns.items;
    bool is_single_jsonb = d->columns.len == 1 && first->type && first->type->kind == TYPE_JSONB;
    check_webhook_columns(ctx, d, is_single_jsonb);
    if (!webhook->validation) {
        require_release_support(ctx, is_release_at_least(ctx, RELEASE_2_8), "a webhook table without VALIDATE");
        return;
    }
    Columns arguments = {};
    vec_push(ctx->arena, &arguments, (Column){.name = "headers", .type = get_scalar_type(TYPE_JSONB)});
    vec_push(ctx->arena, &arguments,
             (Column){.name = is_single_jsonb ? first->name : "payload", .type = get_scalar_type(TYPE_BYTEA)});
    if (webhook->secret.parts.len) {
        Relation *secret = lookup_named_object(ctx, &webhook->secret, OBJECT_SECRET);
        vec_push(ctx->arena, &ctx->used_objects, secret);
        vec_push(ctx->arena, &arguments, (Column){.name = secret->name, .type = get_scalar_type(TYPE_VARCHAR)});
    }
    const Expr *call = bind_column_expr(ctx, webhook->validation, &arguments, nullptr);
    if (diagnose_if(ctx, call->kind != EXPR_CALL || !call->text || strcmp(call->text, "secure_compare") != 0,
                    d->name.offset, "VALIDATE requires a call of secure_compare.",
                    "Write secure_compare(received signature, expected signature)."))
        raise_invalid_input(ctx, "The signature verification function must be SECURE_COMPARE()");
}

bool parse_table_engine(AnalysisContext *ctx)
{
    if (!accept_tokens(ctx, "engine"))
        return false;
    expect_tokens(ctx, "=");
    Name name = parse_object_name(ctx);
    const char *engine = name.parts.len == 1 ? str_to_lower(ctx->arena, name.parts.items[0]) : "";
    if (!str_in_list(engine, "hummock iceberg"))
        raise_opaque_syntax_error(ctx, name.offset, ctx_printf(ctx, "RisingWave has no engine %s.", name.text),
                                  "Remove ENGINE, or write ENGINE = iceberg.");
    return strcmp(engine, "iceberg") == 0;
}

void check_iceberg_engine(AnalysisContext *ctx, uint32_t location)
{
    const OracleSession *s = ctx->session;
    reject_if(ctx, s->variables.sink_decouple_off, location,
              "An Iceberg table requires sink decoupling, which this session has turned off.",
              "SET sink_decouple = true before this statement.");
    const char *text = s->iceberg_connection ? s->iceberg_connection : s->oracle->iceberg_connection;
    Name name = {str_split(ctx->arena, text, '.'), text, location};
    reject_if(ctx, name.parts.len != 2, location, "An Iceberg table requires the variable iceberg_engine_connection.",
              "Create an Iceberg connection, and SET iceberg_engine_connection = 'schema.connection'.");
    Relation *connection = lookup_named_object(ctx, &name, OBJECT_CONNECTION);
    reject_if(ctx, connection->connector && strcmp(connection->connector, "iceberg") != 0, location,
              ctx_printf(ctx, "%s is not an Iceberg connection.", text),
              "Set iceberg_engine_connection to one with type = 'iceberg'.");
    vec_push(ctx->arena, &ctx->used_objects, connection);
}

/* Jobs read an append-only table's files from Iceberg, and any other table from Hummock. */
void relation_set_iceberg(Oracle *o, Relation *table)
{
    table->is_iceberg = table->has_connector = true;
    if (!table->layout.append_only)
        return;
    Relation *source =
        relation_new(o, OBJECT_SOURCE, table->schema, arena_printf(&o->arena, "__iceberg_source_%s", table->name));
    relation_set_layout(o, source, &table->layout);
    vec_each (column, &source->layout.columns)
        column->watermark = false;
    source->source = SOURCE_FILES;
    source->has_connector = true;
    table->stream_source = source;
}
