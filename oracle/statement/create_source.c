/* CREATE [TEMPORARY] SOURCE. */
#include "oracle/statement/connector.h"
#include "oracle/statement/job.h"

/* Sets `*upstream` to the name after FROM in a CDC table source. */
static Definition parse_source(AnalysisContext *ctx, Name *upstream)
{
    Definition d = parse_table_definition(ctx);
    parse_include_clauses(ctx, &d);
    d.options = parse_with_options(ctx);
    const char *connector = find_connector_option(&d);
    if (diagnose_if(ctx,
                    connector && strstr(connector, "-cdc") && (d.columns.len || d.keys.len || d.unsupported_constraint),
                    d.name.offset, "A CDC source represents an entire database.",
                    "Define the columns in CREATE TABLE ... FROM this source."))
        raise_syntax_error(ctx, "CDC source cannot define columns and constraints");
    if (ctx->behavior_flags->cdc_table_sources && accept_tokens(ctx, "from"))
        *upstream = parse_cdc_table_reference(ctx);
    else
        parse_source_encoding(ctx, &d, true);
    finish_parsing(ctx, &d.options);
    return d;
}

static Layout bind_cdc_layout(AnalysisContext *ctx, const Definition *d)
{
    Columns columns = {};
    vec_push(ctx->arena, &columns, (Column){.name = "payload", .type = get_scalar_type(TYPE_JSONB)});
    vec_push(ctx->arena, &columns, (Column){.name = "_rw_offset", .type = get_scalar_type(TYPE_VARCHAR)});
    vec_push(ctx->arena, &columns, (Column){.name = "_rw_table_name", .type = get_scalar_type(TYPE_VARCHAR)});
    return bind_layout(ctx, d, columns, &(Strings){});
}

static Layout bind_source_layout(AnalysisContext *ctx, Definition *d, const Connector *connector)
{
    Layout layout =
        connector->kind == SOURCE_CDC ? bind_cdc_layout(ctx, d) : bind_connector_layout(ctx, d, connector, true);
    if (diagnose_if(ctx, d->watermark_ttl, d->watermark_location, "A source stores no rows, so a TTL does not apply.",
                    "Remove WITH TTL, or use CREATE TABLE."))
        raise_not_supported(ctx, "WITH TTL is not supported in WATERMARK clause for CREATE SOURCE.",
                            "Use `CREATE TABLE ... WATERMARK ... WITH TTL` instead.");
    if (d->watermark && !has_row_id(&layout)) {
        require_release_support(ctx, is_release_at_least(ctx, RELEASE_2_8), "a watermark on a source with a key");
        set_diagnostic(ctx, d->watermark_location,
                       "A source with a primary key is not append-only, so it cannot have a watermark.",
                       "Remove the key or the watermark.");
        raise_not_supported(ctx, "Defining watermarks on source requires the source connector to be append only.",
                            "Use the key words `FORMAT PLAIN`");
    }
    return layout;
}

/* A source on one table of a shared CDC source. */
static void create_cdc_table_source(AnalysisContext *ctx, const Definition *d, const Job *job, const Name *upstream,
                                    bool temporary)
{
    set_diagnostic(ctx, d->name.offset, "A source on a CDC table is permanent and has no watermark.",
                   "Remove the clause that the error names.");
    if (temporary)
        raise_not_supported(ctx, "temporary CDC table sources are not supported", "Remove the TEMPORARY clause");
    if (diagnose_if(ctx, d->options.all.len != 1 || !option_has_value(&d->options, "snapshot", "false"), d->name.offset,
                    "A source on a CDC table reads only new changes.", "Write exactly WITH (snapshot = 'false')."))
        raise_invalid_input(ctx, "CDC table sources currently require exactly `WITH (snapshot = 'false')`");
    if (d->watermark)
        raise_not_supported(ctx, "watermarks on CDC table sources are not supported", "Remove the WATERMARK clause");
    ctx->prediction->diagnostic = (Diagnostic){};
    vec_each (column, &d->columns)
        reject_if(ctx, column->generated, column->location, "A source on a CDC table cannot have a generated column.",
                  "Compute it in the query that reads the source.");
    Layout layout;
    Relation *source = bind_cdc_table(ctx, d, upstream, &layout);
    require_read_write(ctx);
    Oracle *o = begin_mutation(ctx);
    Relation *r = add_job(ctx, job);
    relation_set_layout(o, r, &layout);
    relation_add_dependency(o, r, source, true);
    r->connector = source->connector;
    r->encode = source->encode;
    r->source = SOURCE_CDC_TABLE;
    r->has_connector = r->has_registry = r->upserts = true;
}

/* The creation of these sources waits for their first offset. `rate` is the source_rate_limit option, or null. */
static void check_initial_offset_rate(AnalysisContext *ctx, const Definition *d, const Option *rate)
{
    const char *connector = find_connector_option(d);
    uint64_t limit;
    if (!rate || !connector || parse_rust_unsigned(rate->value, UINT32_MAX, &limit) || limit)
        return;
    connector = str_to_lower(ctx->arena, connector);
    if (diagnose_if(ctx,
                    ctx->behavior_flags->cdc_rejects_zero_rate
                        && str_in_list(connector, "mysql-cdc mariadb-cdc sqlserver-cdc oracle-cdc"),
                    rate->value_location, "With a rate limit of 0 the source would never read its first offset.",
                    "Create the source, and then ALTER its source_rate_limit."))
        raise_invalid_parameter(ctx,
                                "`source_rate_limit` cannot be 0 when creating a `%s` source because source creation "
                                "must wait for the initial CDC offset.",
                                connector);
}

static Relation *add_temporary_source(AnalysisContext *ctx, const Job *job)
{
    const char *name = vec_last(&job->name.parts);
    const Relation *old = map_get(&ctx->session->temporary_sources, name);
    if (old) {
        require_known_layout(ctx, old);
        set_diagnostic(ctx, job->name.offset, "The session has a temporary source of this name.",
                       "Drop it first, or choose another name.");
        raise_duplicate(ctx, "source", name);
    }
    Oracle *o = begin_mutation(ctx);
    Relation *r = relation_new(o, OBJECT_SOURCE, job->schema, name);
    r->temporary = true;
    map_put(&o->arena, &ctx->session->temporary_sources, r->name, r);
    return r;
}

void handle_create_source(AnalysisContext *ctx, bool temporary)
{
    Name upstream = {};
    Definition d = parse_source(ctx, &upstream);
    const Option *rate = find_option(&d.options, "source_rate_limit");
    if (!ctx->behavior_flags->cdc_table_sources)
        consume_rate_limits(ctx, &d.options);
    Job job = {.kind = OBJECT_SOURCE, .name = d.name, .schema = require_new_name(ctx, &d.name, d.if_not_exists)};
    reject_reserved_prefix(ctx, &d.name, "Source", "__iceberg_source_");
    if (upstream.parts.len) {
        create_cdc_table_source(ctx, &d, &job, &upstream, temporary);
        return;
    }
    consume_rate_limits(ctx, &d.options);
    if (diagnose_if(ctx, !map_next(&d.options.text_options, nullptr) && !find_first_reference(&d.options),
                    d.name.offset, "The connector option is missing.", "Add WITH (connector = '...')."))
        raise_invalid_input(ctx, "missing WITH clause");
    check_initial_offset_rate(ctx, &d, rate);
    Connector connector = bind_connector(ctx, &d, true);
    vec_each (column, &d.columns)
        if (diagnose_if(ctx, column->not_null, column->location, "A source cannot enforce NOT NULL.",
                        "Remove NOT NULL, or use CREATE TABLE."))
            raise_invalid_input(ctx, "NOT NULL constraint is not supported in source schema");
    require_writable_schema(ctx, job.schema, d.name.offset);
    Layout layout = bind_source_layout(ctx, &d, &connector);
    require_connector_options(ctx, &d, &connector);
    bool shared = connector.kind == SOURCE_SHARED || connector.kind == SOURCE_CDC;
    if (shared && !temporary)
        submit_fixed_job(ctx, &job, FLAG(SOURCE));
    else if (!temporary)
        require_read_write(ctx);
    record_rule_hit(ctx, shared ? RULE_CREATE_SHARED_SOURCE : RULE_CREATE_SOURCE);

    Relation *r = temporary ? add_temporary_source(ctx, &job) : add_job(ctx, &job);
    relation_set_layout(ctx->session->oracle, r, &layout);
    relation_set_connector(ctx->session->oracle, r, &d, &connector);
    r->upserts = !has_row_id(&layout);
}
