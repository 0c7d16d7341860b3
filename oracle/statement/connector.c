#include "oracle/statement/connector.h"

#include "common/text.h"
#include "oracle/statement/connector_options.h"

#include <inttypes.h>
#include <strings.h>

static const char BATCH_POSIX_FS[] = "__for_testing_only_batch_posix_fs";

typedef struct ConnectorSpec {
    const char *names;
    SourceKind kind;
    const char *plain, *upsert, *debezium; /* the supported encodes of each format */
    const char *native_format;             /* connector-specific format; its encode has the same name or is JSON */
    const char *includes;
} ConnectorSpec;

static const ConnectorSpec CONNECTORS[] = {
    {"datagen", SOURCE_PLAIN, "bytes json", "", "", "native", ""},
    {"kafka", SOURCE_SHARED, "json protobuf avro bytes csv", "json avro protobuf", "json avro", "debezium_mongo",
     "key timestamp partition offset header payload"},
    {"pulsar", SOURCE_PLAIN, "json protobuf avro bytes", "json avro", "json", "",
     "key partition offset payload message_id_data header"},
    {"kinesis", SOURCE_PLAIN, "json protobuf avro bytes csv", "json avro", "json", "",
     "key partition offset timestamp payload"},
    {"google_pubsub", SOURCE_PLAIN, "json protobuf avro bytes", "", "json", "", "partition offset"},
    {"nats", SOURCE_PLAIN, "json protobuf bytes", "", "", "", "partition offset payload subject header"},
    {"mqtt", SOURCE_PLAIN, "json protobuf bytes", "", "", "", "offset partition"},
    {"s3 gcs azblob posix_fs", SOURCE_FILES, "csv json parquet", "", "", "", "file offset payload"},
    {BATCH_POSIX_FS, SOURCE_FILES, "csv", "", "", "", ""},
    {"nexmark", SOURCE_PLAIN, "bytes", "", "", "native", ""},
    {"mysql-cdc mariadb-cdc postgres-cdc sqlserver-cdc", SOURCE_CDC, "json", "", "json", "", ""},
    {"mongodb-cdc", SOURCE_PLAIN, "", "", "", "debezium_mongo", "timestamp database_name collection_name"},
    {"iceberg adbc_snowflake", SOURCE_FILES, "", "", "", "none", ""},
};

static const ConnectorSpec *find_connector_spec(const char *name)
{
    for (size_t i = 0; i < COUNT(CONNECTORS); i++)
        if (str_in_list(name, CONNECTORS[i].names))
            return &CONNECTORS[i];
    return nullptr;
}

static bool needs_schema_location(const Encoding *e, const char *formats)
{
    return str_in_list(e->format, formats) && str_in_list(e->encode, "avro protobuf");
}

static void require_one_schema_location(AnalysisContext *ctx, const Encoding *e)
{
    bool registry = find_option(&e->options, "schema.registry"), file = find_option(&e->options, "schema.location");
    if (diagnose_if(ctx, registry == file, e->location,
                    "This encoding requires exactly one of schema.location and schema.registry.",
                    "Specify schema.location after the encoding."))
        raise_error(ctx, "Protocol error: %s",
                    file ? "only need either the schema location or the schema registry"
                         : "missing either a schema location or a schema registry");
}

static bool uses_pulsar_schema(const Encoding *e)
{
    return has_any_option(&e->options, "schema.pulsar.url");
}

/* Only the Kafka connector supports a schema registry. */
static void check_no_schema_registry(AnalysisContext *ctx, Encoding *e)
{
    bool defers_location = ctx->behavior_flags->late_schema_location;
    bool uses_registry = strcmp(e->format, "debezium") == 0 && strcmp(e->encode, "avro") == 0;
    if (needs_schema_location(e, defers_location ? "plain upsert" : "plain")) {
        check_options(ctx, &e->options);
        if (!defers_location)
            require_one_schema_location(ctx, e);
        uses_registry = find_option(&e->options, "schema.registry") && !find_option(&e->options, "schema.location");
    }
    if (diagnose_if(ctx, uses_registry, e->location, "This format needs a schema registry, which only Kafka can use.",
                    "Use another encoding, or Kafka."))
        raise_error(ctx, "Protocol error: The connector must be kafka when schema registry is used");
}

static void check_format(AnalysisContext *ctx, Definition *d, const Option *option, const char *name)
{
    bool is_future = strcmp(name, "mariadb-cdc") == 0 && !is_release_at_least(ctx, RELEASE_3_2_0);
    const ConnectorSpec *spec = is_future ? nullptr : find_connector_spec(name);
    if (str_in_list(name, is_release_at_least(ctx, RELEASE_3_2_0) ? "test s3_v2 oracle-cdc" : "test s3_v2 citus-cdc"))
        raise_unsupported(ctx, "the connector %s is not modeled", name);
    reject_if(ctx, !spec, option->value_location, ctx_printf(ctx, "There is no source connector '%s'.", option->value),
              "Correct its name, such as kafka, kinesis, pulsar, s3, iceberg, mysql-cdc or postgres-cdc.");
    Encoding *e = &d->encoding;
    if (strcmp(name, "kafka") != 0 && !uses_pulsar_schema(e))
        check_no_schema_registry(ctx, e);
    reject_if(ctx, uses_pulsar_schema(e) && (strcmp(name, "pulsar") != 0 || strcmp(e->format, "plain") != 0),
              e->location, "schema.pulsar.url requires the pulsar connector and FORMAT PLAIN.",
              "Use schema.registry or schema.location.");
    const char *encodes = strcmp(e->format, "plain") == 0               ? spec->plain
                          : strcmp(e->format, "upsert") == 0            ? spec->upsert
                          : strcmp(e->format, "debezium") == 0          ? spec->debezium
                          : strcmp(e->format, spec->native_format) != 0 ? ""
                          : str_in_list(e->format, "native none")       ? e->format
                                                                        : "json";
    require_release_support(ctx, is_release_at_least(ctx, RELEASE_3_1_0) || !str_in_list(e->format, "maxwell canal"),
                            "this format");
    require_encode(ctx, "Protocol error", name, e, encodes);
}

static const Option *parse_reload_interval(AnalysisContext *ctx, Options *options)
{
    const Option *option = consume_option(ctx, options, "refresh_interval_sec");
    int64_t seconds = 1;
    const ParseIntError *error = option ? parse_rust_signed(option->value, INT64_MAX, &seconds) : nullptr;
    if (!option || (!error && seconds > 0))
        return option;
    set_diagnostic(ctx, option->value_location,
                   "refresh_interval_sec must be a positive integer number of seconds, with no unit.",
                   "For example: refresh_interval_sec = 600");
    if (error)
        raise_invalid_parameter(
            ctx, "`refresh_interval_sec` must be a positive integer and larger than 0, but got: %s (error: %s)",
            option->value, error->message);
    raise_invalid_parameter(ctx, "`refresh_interval_sec` must be larger than 0, but got: %" PRId64, seconds);
}

static void parse_refresh_mode(AnalysisContext *ctx, Options *options, Connector *c, bool is_source)
{
    const Option *interval = parse_reload_interval(ctx, options);
    bool streaming = option_has_value(options, "refresh_mode", "streaming");
    c->full_reload = option_has_value(options, "refresh_mode", "full_reload");
    const Option *mode = consume_option(ctx, options, "refresh_mode");
    if (diagnose_if(ctx, mode && !streaming && !c->full_reload, mode->value_location,
                    "The refresh_mode value is invalid.", "Write 'STREAMING' or 'FULL_RELOAD'."))
        raise_invalid_parameter(
            ctx, "Invalid key `refresh_mode`: %s, accepted values are 'STREAMING' and 'FULL_RELOAD'", mode->value);
    if (diagnose_if(ctx, interval && !c->full_reload, interval->key_location,
                    "refresh_interval_sec applies only to a FULL_RELOAD table.",
                    "Add refresh_mode = 'FULL_RELOAD', or remove the interval."))
        raise_invalid_parameter(ctx, "`refresh_interval_sec` is not allowed when `refresh_mode` is %s",
                                mode ? "'STREAMING'" : "not 'FULL_RELOAD'");
    bool must_reload = strcmp(c->name, BATCH_POSIX_FS) == 0 || strcmp(c->name, "adbc_snowflake") == 0;
    if (must_reload && !c->full_reload) {
        require_release_support(ctx, is_release_at_least(ctx, RELEASE_2_8),
                                "a refreshable connector without refresh_mode");
        set_diagnostic(ctx, find_option(options, "connector")->value_location,
                       "This connector supports only full reloads.", "Add refresh_mode = 'FULL_RELOAD'.");
        raise_invalid_parameter(ctx,
                                "Refreshable source %s must be refreshed with 'FULL_RELOAD' refresh mode. Please set "
                                "`refresh_mode` to 'FULL_RELOAD'.",
                                c->name);
    }
    if (mode && c->full_reload && !must_reload && !str_in_list(c->name, "s3 gcs iceberg")) {
        require_release_support(ctx, ctx->behavior_flags->connector_gates, "FULL_RELOAD on a streaming connector");
        set_diagnostic(ctx, mode->value_location, "This streaming connector does not support FULL_RELOAD.",
                       "Remove refresh_mode.");
        raise_invalid_parameter(ctx,
                                "FULL_RELOAD refresh mode is only supported for connectors: s3, gcs, %s, iceberg, "
                                "adbc_snowflake, but got: %s",
                                BATCH_POSIX_FS, c->name);
    }
    if (diagnose_if(ctx, mode && is_source, mode->key_location, "A source stores no rows and cannot be refreshed.",
                    "Use CREATE TABLE."))
        raise_error(ctx, "Protocol error: `refresh_mode` only supported for CREATE TABLE");
}

[[noreturn]] static void raise_direct_cdc_error(AnalysisContext *ctx, const Option *option, const char *name)
{
    if (strcmp(name, "sqlserver-cdc") == 0 && get_license_state(ctx) != LICENSE_VALID)
        mark_unpredicted(ctx, UNPREDICTED_MESSAGE, "without a license the server rejects the connector itself");
    set_diagnostic(
        ctx, option->value_location, "A table can no longer use this connector directly.",
        "Move the options to a CREATE SOURCE, and write CREATE TABLE ... FROM that source TABLE 'database.table'.");
    raise_error(
        ctx,
        "Protocol error: directly creating a CDC table for connector %s is no longer supported; please `CREATE SOURCE` "
        "to create a shared CDC source first, then `CREATE TABLE ... FROM <source> TABLE '<database>.<table>'`",
        name);
}

Connector bind_connector(AnalysisContext *ctx, Definition *d, bool is_source)
{
    const Option *option = find_option(&d->options, "connector");
    if (diagnose_if(ctx, !option, d->name.offset, "The connector option is missing.", "Add connector = '...'."))
        raise_error(ctx, "Protocol error: missing field 'connector'");
    Connector c = {.name = str_to_lower(ctx->arena, option->value)};
    check_format(ctx, d, option, c.name);
    if (ctx->behavior_flags->refresh_modes)
        parse_refresh_mode(ctx, &d->options, &c, is_source);
    c.kind = find_connector_spec(c.name)->kind;
    if (c.kind == SOURCE_SHARED && !(is_source && ctx->session->variables.shared_sources))
        c.kind = SOURCE_PLAIN;
    if (c.kind == SOURCE_CDC && !is_source) {
        if (ctx->behavior_flags->cdc_by_source)
            raise_direct_cdc_error(ctx, option, c.name);
        c.kind = SOURCE_PLAIN;
    }
    if (ctx->behavior_flags->connector_gates && strstr(c.name, "posix_fs") && !ctx->config->debug_assertions
        && !ctx->assume_success)
        raise_unsupported(ctx, "whether local files may be read depends on the server's configuration");
    c.connection = resolve_option_references(ctx, &d->options);
    if (strstr(c.name, "-cdc") && ctx->behavior_flags->cdc_option_checks && !ctx->assume_success)
        check_cdc_options(ctx, &d->options, c.name);
    if (ctx->behavior_flags->early_schema_check)
        require_writable_schema(ctx, resolve_creation_schema(ctx, &d->name), d->name.offset);

    check_options(ctx, &d->encoding.options);
    resolve_option_references(ctx, &d->encoding.options);
    if (needs_schema_location(&d->encoding, "plain upsert") && !find_option(&d->encoding.options, "aws.glue.schema_arn")
        && !find_first_reference(&d->encoding.options) && !uses_pulsar_schema(&d->encoding))
        require_one_schema_location(ctx, &d->encoding);
    return c;
}

static const Type *get_included_type(AnalysisContext *ctx, const IncludeClause *inclusion)
{
    const char *kind = inclusion->column_kind;
    if (strcmp(kind, "header") == 0 && !inclusion->field)
        return make_list_type(ctx->arena,
                              make_entry_type(ctx, get_scalar_type(TYPE_VARCHAR), get_scalar_type(TYPE_BYTEA)));
    TypeKind type = str_in_list(kind, "key header message_id_data") ? TYPE_BYTEA
                    : strcmp(kind, "timestamp") == 0                ? TYPE_TIMESTAMPTZ
                    : strcmp(kind, "payload") == 0                  ? TYPE_JSONB
                                                                    : TYPE_VARCHAR;
    return inclusion->type ? inclusion->type : get_scalar_type(type);
}

static Column build_included_column(AnalysisContext *ctx, const char *connector, const IncludeClause *inclusion)
{
    reject_if(ctx, inclusion->field && strcmp(inclusion->column_kind, "header") != 0, 0,
              "Only INCLUDE header takes a field.", "Remove the string.");
    if (inclusion->field && !inclusion->alias)
        raise_unsupported(ctx, "INCLUDE of a header field without AS is not modeled");
    const char *name =
        inclusion->alias ? inclusion->alias : ctx_printf(ctx, "_rw_%s_%s", connector, inclusion->column_kind);
    return (Column){.name = name, .type = get_included_type(ctx, inclusion), .included = true};
}

static const IncludeClause *find_inclusion(const Definition *d, const char *column_kind)
{
    vec_each (inclusion, &d->includes)
        if (strcmp(inclusion->column_kind, column_kind) == 0)
            return inclusion;
    return nullptr;
}

/* Appends the INCLUDE columns in reverse declaration order. */
static void add_inclusions(AnalysisContext *ctx, const Definition *d, const char *connector, const char *allowed,
                           Columns *columns)
{
    for (size_t i = d->includes.len; i-- > 0;) {
        const IncludeClause *inclusion = &d->includes.items[i];
        const char *kind = inclusion->column_kind;
        bool is_recent = str_in_list(kind, "header message_id_data") && strcmp(connector, "kafka") != 0;
        if (!*allowed || (is_recent && !is_release_at_least(ctx, RELEASE_NEWEST)))
            raise_unsupported(ctx, "INCLUDE %s is not modeled for this connector", kind);
        reject_if(ctx, !str_in_list(kind, allowed), d->name.offset,
                  ctx_printf(ctx, "The connector %s cannot INCLUDE %s.", connector, kind),
                  ctx_printf(ctx, "Use one of these: %s.", allowed));
        reject_if(ctx, strcmp(kind, "payload") == 0 && strcmp(d->encoding.encode, "json") != 0, d->name.offset,
                  "INCLUDE payload requires ENCODE JSON.", "Remove the clause.");
        vec_push(ctx->arena, columns, build_included_column(ctx, connector, inclusion));
    }
}

static void check_cdc_columns(AnalysisContext *ctx, const Definition *d, const Strings *key)
{
    reject_if(ctx, d->wildcard && d->columns.len, d->name.offset, "A CDC table has either * or a list of columns.",
              "Remove one of them.");
    reject_if(ctx, !d->wildcard && !key->len, d->name.offset, "A CDC table requires a primary key.",
              "Declare the upstream table's key, or write (*).");
    reject_if(ctx, d->watermark && !d->watermark_ttl, d->watermark_location,
              "A CDC table takes a watermark only WITH TTL.", "Remove the watermark, or add WITH TTL.");
    bool follows_generated = false;
    vec_each (c, &d->columns) {
        reject_if(ctx, c->not_null || c->default_value, c->location,
                  "A column of a CDC table takes neither NOT NULL nor DEFAULT.", "Remove the constraint.");
        reject_if(ctx, follows_generated && !c->generated, c->location,
                  "The generated columns of a CDC table must come last.", "Move them to the end.");
        follows_generated |= c->generated != nullptr;
    }
}

Relation *bind_cdc_table(AnalysisContext *ctx, const Definition *d, const Name *upstream, Layout *layout)
{
    Strings key = bind_key_names(ctx, d);
    if (!ctx->assume_success)
        check_cdc_columns(ctx, d, &key);
    Relation *source = lookup_relation(ctx, upstream, OBJECTS(SOURCE), "source");
    require_known_layout(ctx, source);
    reject_if(ctx, source->source != SOURCE_CDC || source->kind != OBJECT_SOURCE, upstream->offset,
              ctx_printf(ctx, "%s is not a shared CDC source.", upstream->text),
              "Name a source with a connector such as postgres-cdc.");
    Columns columns = d->wildcard ? (Columns){} : bind_columns(ctx, d);
    vec_each (column, &columns)
        reject_if(ctx, type_contains_variant(column->type), d->name.offset, "A CDC table cannot have a variant column.",
                  "Declare it as jsonb.");
    add_inclusions(ctx, d, source->connector, "timestamp database_name schema_name table_name", &columns);
    *layout = d->wildcard ? bind_external_layout(ctx, d, columns, true) : bind_layout(ctx, d, columns, &key);
    return source;
}

static bool has_registry(const Encoding *e)
{
    return str_in_list(e->encode, "avro protobuf none")
           || has_any_option(&e->options, "schema.registry schema.location schema.pulsar.url connection");
}

/* Whether the statement leaves the names or the types of some columns to an external system. */
static bool is_schema_external(AnalysisContext *ctx, const Definition *d)
{
    bool declared = false, is_untyped = false;
    vec_each (column, &d->columns) {
        declared |= !column->generated;
        is_untyped |= !column->type;
    }
    bool is_iceberg = strcmp(d->encoding.encode, "none") == 0;
    reject_if(ctx, is_iceberg && declared && !ctx->behavior_flags->iceberg_source_columns, d->name.offset,
              "In this release the connector infers all columns.", "Remove the column list.");
    return has_registry(&d->encoding) && (!declared || (is_iceberg && is_untyped));
}

/* A Kafka source always has position and timestamp columns, hidden unless listed in INCLUDE. */
static void add_included_columns(AnalysisContext *ctx, const Definition *d, const Connector *c, bool is_source,
                                 Columns *columns)
{
    static const char *const IMPLICIT_COLUMNS[] = {"timestamp", "partition", "offset"};
    add_inclusions(ctx, d, c->name, find_connector_spec(c->name)->includes, columns);
    if (diagnose_if(ctx, !columns->len && !is_schema_external(ctx, d), d->name.offset,
                    "The statement defines no columns.", "List the columns after the name."))
        raise_error(ctx, "Protocol error: Schema definition is required, either from SQL or schema registry.");
    size_t implicit_count = !is_source || strcmp(c->name, "kafka") != 0 ? 0
                            : c->kind == SOURCE_SHARED                  ? COUNT(IMPLICIT_COLUMNS)
                                                                        : 1;
    for (size_t i = 0; i < implicit_count; i++) {
        if (find_inclusion(d, IMPLICIT_COLUMNS[i]))
            continue;
        vec_push(ctx->arena, columns,
                 build_included_column(ctx, c->name, &(IncludeClause){.column_kind = IMPLICIT_COLUMNS[i]}));
        vec_last(columns).hidden = true;
    }
}

/* Changelog formats require a primary key; for FORMAT UPSERT it must be the message key. */
static void check_format_key(AnalysisContext *ctx, const Definition *d, const Connector *c, const Strings *key,
                             bool is_source)
{
    const char *format = d->encoding.format;
    const IncludeClause *included = find_inclusion(d, "key");
    reject_if(ctx,
              strcmp(format, "upsert") == 0
                  && (!included || key->len != 1
                      || strcmp(key->items[0], build_included_column(ctx, c->name, included).name) != 0),
              d->encoding.location, "With FORMAT UPSERT the primary key must be the message's key.",
              "Add INCLUDE KEY AS k, and PRIMARY KEY (k).");
    reject_if(ctx, str_has_prefix(format, "debezium") && is_source, d->encoding.location,
              "A source does not support changelog formats.", "Use CREATE TABLE.");
    bool is_debezium = strcmp(format, "debezium") == 0;
    reject_if(ctx, is_debezium && d->includes.len, d->encoding.location, "FORMAT DEBEZIUM takes no INCLUDE clause.",
              "Remove it.");
    reject_if(ctx, is_debezium && !key->len && strcmp(d->encoding.encode, "json") == 0, d->encoding.location,
              "FORMAT DEBEZIUM requires a primary key.", "Declare the upstream table's key as PRIMARY KEY.");
}

/* Checks the columns that an encoding fixes. */
static void check_encoded_columns(AnalysisContext *ctx, const Definition *d, const Columns *columns)
{
    const Encoding *e = &d->encoding;
    Columns stored = {};
    vec_each (column, columns) {
        reject_if(ctx, type_contains_variant(column->type) && !str_in_list(e->encode, "none parquet"), e->location,
                  "Only Parquet files and Iceberg tables can supply a variant column.", "Declare it as jsonb.");
        if (!column->generated)
            vec_push(ctx->arena, &stored, *column);
    }
    reject_if(ctx, strcmp(e->encode, "bytes") == 0 && (stored.len != 1 || stored.items[0].type->kind != TYPE_BYTEA),
              e->location, "ENCODE BYTES requires exactly one column, of type bytea.",
              "Declare one bytea column, and derive the others from it.");
    if (strcmp(e->format, "debezium_mongo") != 0)
        return;
    TypeKind id = stored.len && strcmp(stored.items[0].name, "_id") == 0 ? stored.items[0].type->kind : TYPE_BOOL;
    bool has_payload =
        stored.len == 2 && strcmp(stored.items[1].name, "payload") == 0 && stored.items[1].type->kind == TYPE_JSONB;
    reject_if(ctx,
              (id != TYPE_JSONB && id != TYPE_VARCHAR && id != TYPE_INT4 && id != TYPE_INT8)
                  || !(has_payload || has_any_option(&e->options, "strong_schema")),
              e->location, "A MongoDB table has the columns _id (jsonb, varchar, int or bigint) and payload (jsonb).",
              "Declare exactly these two columns.");
}

Layout bind_connector_layout(AnalysisContext *ctx, Definition *d, const Connector *c, bool is_source)
{
    const Encoding *e = &d->encoding;
    bool is_external = is_schema_external(ctx, d);
    reject_if(ctx, d->wildcard && !is_external, d->name.offset,
              "* stands for the columns of an external schema, and allows only generated columns beside it.",
              "List the columns instead of *.");
    Strings key = bind_key_names(ctx, d);
    reject_if(ctx,
              is_source && key.len && strcmp(c->name, "iceberg") == 0
                  && !has_any_option(&d->options, "streaming_updates") && is_release_at_least(ctx, RELEASE_3_0_0),
              d->constraint_location, "An append-only Iceberg source cannot have a primary key.",
              "Remove PRIMARY KEY.");
    if (!key.len && strcmp(e->format, "debezium_mongo") == 0)
        vec_push(ctx->arena, &key, "_id");
    Columns columns = is_external ? (Columns){} : bind_columns(ctx, d);
    if (!is_external)
        check_encoded_columns(ctx, d, &columns);
    add_included_columns(ctx, d, c, is_source, &columns);
    check_format_key(ctx, d, c, &key, is_source);
    if (is_external)
        return bind_external_layout(ctx, d, columns, key.len || strcmp(e->format, "debezium") == 0);
    if (!key.len && strcmp(e->format, "debezium") == 0)
        raise_unsupported(ctx, "the primary key is defined by an external system");
    Layout layout = bind_layout(ctx, d, columns, &key);
    layout.append_only = has_row_id(&layout);
    return layout;
}

/* Nexmark events have fixed columns. Only the column names are compared. */
static void require_nexmark_columns(AnalysisContext *ctx, const Definition *d)
{
    static const char *const EVENTS[][2] = {
        {"", "event_type person auction bid"},
        {"person", "id name email_address credit_card city state date_time extra"},
        {"auction", "id item_name description initial_bid reserve date_time expires seller category extra"},
        {"bid", "auction bidder price channel url date_time extra"},
    };
    const Option *event = find_option(&d->options, "nexmark.table.type");
    Text names = {.arena = ctx->arena};
    vec_each (column, &d->columns)
        if (!column->generated)
            text_printf(&names, "%s%s", names.len ? " " : "", column->name);
    for (size_t i = 0; i < COUNT(EVENTS); i++)
        if (strcasecmp(event ? event->value : "", EVENTS[i][0]) == 0 && strcmp(text_str(&names), EVENTS[i][1]) == 0)
            return;
    raise_unsupported(ctx, "a nexmark source whose columns differ from its event schema is not modeled");
}

void require_connector_options(AnalysisContext *ctx, const Definition *d, const Connector *c)
{
    if (strcmp(c->name, "nexmark") == 0)
        require_nexmark_columns(ctx, d);
    if (ctx->assume_success)
        return;
    const Encoding *e = &d->encoding;
    bool is_csv = strcmp(e->encode, "csv") == 0;
    const Option *without_header = find_option(&e->options, "without_header");
    reject_if(ctx, is_csv && !find_option(&e->options, "delimiter"), e->location, "ENCODE CSV requires a delimiter.",
              "Add (delimiter = ',') after ENCODE CSV.");
    reject_if(
        ctx,
        is_csv && strcmp(c->name, "kafka") == 0 && (!without_header || strcmp(without_header->value, "false") == 0),
        e->location, "A CSV message from Kafka cannot have a header.", "Add without_header = 'true' after ENCODE CSV.");
    if (!ctx->explain)
        check_source_options(ctx, &d->options, c->name, c->connection);
}

void relation_set_connector(Oracle *o, Relation *r, const Definition *d, const Connector *c)
{
    r->has_connector = true;
    r->connector = arena_strdup(&o->arena, c->name);
    r->encode = arena_strdup(&o->arena, d->encoding.encode);
    r->has_registry = has_registry(&d->encoding);
    r->is_full_reload = c->full_reload;
    r->source = c->kind;
    r->may_gain_columns =
        strcmp(c->name, "iceberg") == 0 || option_has_value(&d->options, "auto.schema.change", "true");
}
