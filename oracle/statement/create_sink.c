/* CREATE SINK from a query, from a relation or into a table, and REPLACE SINK.
 * External systems are assumed to be reachable and compatible with the sink. */
#include "oracle/statement/columns.h"
#include "oracle/statement/connector_options.h"
#include "oracle/statement/job.h"

static const char CONNECTORS[] =
    "azblob bigquery blackhole cassandra clickhouse deltalake doris dynamodb elasticsearch gcs google_pubsub http "
    "iceberg jdbc kafka kinesis mongodb mqtt nats opensearch postgres pulsar redis redshift s3 snowflake snowflake_v2 "
    "sqlserver starrocks turbopuffer webhdfs";

typedef struct SinkStatement {
    Job job;
    bool if_not_exists, from_relation, emit_on_window_close;
    Name into; /* `parts` is empty if the sink has no target table */
    Strings columns;
    const Query *query;
    Encoding encoding;
    const char *connector;
    const Relation *connection;   /* or null */
    const Column **input_columns; /* for each target column, the query column that supplies it, or null */
} SinkStatement;

/* [IF NOT EXISTS] name [INTO table [columns]] (FROM name | AS query) [emit] [WITH options] [encoding] */
static SinkStatement parse_sink(AnalysisContext *ctx, bool replace)
{
    SinkStatement s = {.job.kind = OBJECT_SINK, .if_not_exists = accept_tokens(ctx, "if not exists")};
    s.job.name = parse_object_name(ctx);
    if (accept_tokens(ctx, "into")) {
        s.into = parse_object_name(ctx);
        s.columns = parse_column_list(ctx);
    }
    TokenRange range = {.first = ctx->token_index + 1};
    if ((s.from_relation = accept_tokens(ctx, "from"))) {
        parse_object_name(ctx);
        range.end = ctx->token_index;
        s.query = parse_select_all(ctx, range);
    } else if (accept_tokens(ctx, "as")) {
        s.query = parse_query_at_cursor(ctx, &range);
    } else {
        if (token_is(peek_token(ctx, 0), "with"))
            set_diagnostic(ctx, peek_offset(ctx), "A sink's options come after its query.",
                           "Move WITH (...) to the end.");
        raise_expected(ctx,
                       replace ? "FROM or AS after REPLACE SINK sink_name" : "FROM or AS after CREATE SINK sink_name");
    }
    s.emit_on_window_close = parse_emit_mode(ctx);
    if (!s.into.parts.len && !token_is(peek_token(ctx, 0), "with"))
        raise_expected(ctx, "WITH");
    s.job.options = parse_with_options(ctx);
    s.encoding = parse_format_encode(ctx);
    finish_parsing(ctx, &s.job.options);
    return s;
}

[[noreturn]] static void raise_replace_sink_into_error(AnalysisContext *ctx, uint32_t location)
{
    set_diagnostic(ctx, location, "A sink into a table cannot be replaced.", "Drop it and create it again.");
    raise_not_supported(ctx, "REPLACE SINK INTO TABLE is not supported yet", "replace ordinary sinks first");
}

static Relation *resolve_replaced_sink(AnalysisContext *ctx, const SinkStatement *s)
{
    const Name *name = &s->job.name;
    const Option *snapshot = find_option(&s->job.options, "snapshot");
    if (diagnose_if(ctx, s->if_not_exists, name->offset, "The sink to replace must exist.", "Remove IF NOT EXISTS."))
        raise_invalid_input(ctx, "REPLACE SINK does not support IF NOT EXISTS");
    if (diagnose_if(ctx, !s->from_relation, name->offset, "A sink can be replaced only by one that reads a relation.",
                    "Create a materialized view for the query, and name it after FROM."))
        raise_not_supported(ctx, "REPLACE SINK currently only supports REPLACE SINK ... FROM table_or_mv",
                            "use REPLACE SINK name FROM existing_relation ...");
    if (s->into.parts.len)
        raise_replace_sink_into_error(ctx, s->into.offset);
    if (diagnose_if(ctx, snapshot && !option_has_value(&s->job.options, "snapshot", "false"), snapshot->key_location,
                    "A replacement sink resumes from the old sink's position.", "Remove the option."))
        raise_invalid_input(ctx, "REPLACE SINK must not enable snapshot backfill");
    Relation *old = lookup_relation(ctx, name, OBJECTS(SINK), "sink");
    require_known_layout(ctx, old);
    if (old->target)
        raise_replace_sink_into_error(ctx, name->offset);
    if (strcmp(old->connector, "iceberg") == 0)
        raise_unsupported(ctx, "replacing an Iceberg sink is not modeled");
    return old;
}

static void bind_sink_connector(AnalysisContext *ctx, SinkStatement *s)
{
    Options *options = &s->job.options;
    s->connection = resolve_option_references(ctx, options);
    if (find_option(options, "since_timestamp") || option_has_value(options, "auto.schema.change", "true"))
        raise_unsupported(ctx, "since_timestamp and auto.schema.change are not modeled");
    consume_rate_limits(ctx, options);
    const Option *connector = find_option(options, "connector");
    if (diagnose_if(ctx, connector && s->into.parts.len, connector->key_location,
                    "A sink into a table has no connector.", "Remove the option."))
        raise_error(ctx,
                    "Bind error: In the case of sinking into table, the 'connector' parameter should not be provided.");
    if (diagnose_if(ctx, !connector && !s->into.parts.len, options->all.items[0].key_location,
                    "The connector option is missing.", "Add connector = '...'."))
        raise_error(ctx, "Bind error: missing field 'connector'");
    s->connector = connector ? connector->value : "table";
    if (str_in_list(str_to_lower(ctx->arena, s->connector),
                    is_release_at_least(ctx, RELEASE_3_2_0) ? "fs test lancedb firestore" : "fs test"))
        raise_unsupported(ctx, "whether the connector %s is enabled depends on the server's configuration",
                          s->connector);
}

static void check_encoding(AnalysisContext *ctx, SinkStatement *s)
{
    static const struct {
        const char *connectors, *plain, *upsert, *debezium;
    } ENCODES[] = {
        {"kafka", "json avro protobuf bytes", "json avro protobuf", "json"},
        {"kinesis pulsar", "json", "json", "json"},
        {"s3 snowflake gcs azblob webhdfs", "parquet json", "", ""},
        {"google_pubsub", "json", "", ""},
        {"mqtt", "json protobuf", "", ""},
        {"redis", "json template", "json template", ""},
    };
    Encoding *e = &s->encoding;
    const Option *type = find_option(&s->job.options, "type");
    if (!e->format && type && !str_in_list(type->value, "append-only upsert debezium")) {
        set_diagnostic(ctx, type->value_location, "The sink type is invalid.",
                       "Write 'append-only', 'upsert' or 'debezium'.");
        const char *causes[] = {"Sink error", "config error",
                                ctx_printf(ctx, "sink type unsupported: %s", type->value)};
        raise_error_chain(ctx, "XX000", causes, COUNT(causes));
    }
    if (!e->format)
        return;
    size_t row = 0;
    while (row < COUNT(ENCODES) && !str_in_list(s->connector, ENCODES[row].connectors))
        row++;
    if (diagnose_if(ctx, row == COUNT(ENCODES), e->location, "This connector has a fixed format.",
                    "Remove FORMAT ... ENCODE ..."))
        raise_error(ctx, "Bind error: connector %s is not supported by FORMAT ... ENCODE ... syntax", s->connector);
    const char *encodes = strcmp(e->format, "plain") == 0      ? ENCODES[row].plain
                          : strcmp(e->format, "upsert") == 0   ? ENCODES[row].upsert
                          : strcmp(e->format, "debezium") == 0 ? ENCODES[row].debezium
                                                               : "";
    require_encode(ctx, "Bind error", s->connector, e, encodes);
    reject_if(ctx, e->key_encode && !str_in_list(e->key_encode, "text bytes"), e->location,
              "KEY ENCODE must be TEXT or BYTES.", "Correct it, or remove it.");
    check_options(ctx, &e->options);
    resolve_option_references(ctx, &e->options);
}

static void bind_sink_target(AnalysisContext *ctx, SinkStatement *s)
{
    s->job.target = lookup_alterable_table(ctx, &s->into);
    const Columns *columns = &s->job.target->layout.columns;
    s->input_columns = arena_array(ctx->arena, const Column *, columns->len);
    Ints indexes = find_column_indexes(ctx->arena, columns, &s->columns);
    for (size_t i = 0; !s->columns.len && i < columns->len && indexes.len < s->job.query->columns.len; i++)
        if (!columns->items[i].generated || !ctx->behavior_flags->sink_skips_generated)
            vec_push(ctx->arena, &indexes, (int)i);
    for (size_t i = 0; i < indexes.len; i++) {
        if (diagnose_if(ctx, indexes.items[i] < 0, s->into.offset,
                        ctx_printf(ctx, "The target has no column %s.", s->columns.items[i]), "Correct the list."))
            raise_error(ctx, "Bind error: Column %s not found in table %s", s->columns.items[i], s->job.target->name);
        s->input_columns[indexes.items[i]] = &s->job.query->columns.items[i];
    }
}

static bool parse_ignore_delete(AnalysisContext *ctx, const Options *options)
{
    const Option *force = find_option(options, "force_append_only"), *ignore = find_option(options, "ignore_delete");
    require_release_support(ctx, !ignore || is_release_at_least(ctx, RELEASE_2_8), "ignore_delete");
    if (diagnose_if(ctx, force && ignore, ignore->key_location, "force_append_only is an alias of ignore_delete.",
                    "Remove one of them."))
        raise_invalid_input(ctx,
                            "`force_append_only` is an alias of `ignore_delete`, only one of them can be specified.");
    const Option *option = force ? force : ignore;
    if (diagnose_if(ctx,
                    option && !option_has_value(options, option->key, "true")
                        && !option_has_value(options, option->key, "false"),
                    option->value_location, "The option is a boolean.", "Write 'true' or 'false'."))
        raise_invalid_input(ctx, "`%s` must be true or false", option->key);
    return option && option_has_value(options, option->key, "true");
}

/* Rejects a sink type that is incompatible with the stream kind. Returns whether the sink is append-only. */
static bool check_sink_type(AnalysisContext *ctx, const SinkStatement *s, StreamChangeKind stream_kind)
{
    const Option *option = find_option(&s->job.options, "type");
    const char *type = s->encoding.format ? s->encoding.format : option ? option->value : nullptr;
    bool ignore_delete = parse_ignore_delete(ctx, s->encoding.format ? &s->encoding.options : &s->job.options);
    if (!type)
        return stream_kind == CHANGES_APPEND_ONLY;
    uint32_t location = s->encoding.format ? s->encoding.location : option->value_location;
    bool append_only = str_in_list(type, "plain append-only");
    if (append_only && stream_kind != CHANGES_APPEND_ONLY && !ignore_delete) {
        bool in_encoding = s->encoding.format || str_in_list(s->connector, "kafka kinesis pulsar");
        set_diagnostic(ctx, location, "The query can update or delete rows, but the sink is append-only.",
                       "Add force_append_only = 'true', or make it an upsert sink.");
        mark_message_unpredicted_unless(ctx, ctx->behavior_flags->stream_kinds);
        raise_invalid_input(
            ctx,
            "The sink of %s stream cannot be append-only. Please add \"force_append_only='true'\" in %s "
            "options to force the sink to be append-only. Notice that this will cause the sink executor to "
            "drop DELETE messages and convert UPDATE messages to INSERT.",
            stream_kind == CHANGES_UPSERT ? "upsert" : "retract", in_encoding ? "FORMAT ENCODE" : "WITH");
    }
    if (!append_only && (ignore_delete || stream_kind == CHANGES_UPSERT)
        && (strcmp(type, "upsert") != 0 || !is_release_at_least(ctx, RELEASE_2_8)))
        raise_unsupported(ctx, "a retract sink that ignores deletes or reads an upsert stream is not modeled");
    return append_only;
}

static void check_downstream_key(AnalysisContext *ctx, const SinkStatement *s, const Strings *names,
                                 StreamChangeKind stream_kind)
{
    const Option *option = find_option(&s->job.options, "primary_key");
    if (!option)
        return;
    Map columns = {};
    vec_each (name, names)
        map_put(ctx->arena, &columns, *name, ctx);
    Strings key = str_split_trim(ctx->arena, option->value, ",");
    vec_each (name, &key) {
        if (map_get(&columns, *name))
            continue;
        if (strpbrk(*name, ".#$") || str_has_prefix(*name, "_"))
            raise_unsupported(ctx, "a sink's key on a hidden column is not modeled");
        set_diagnostic(ctx, option->value_location, ctx_printf(ctx, "The sink has no column %s.", *name),
                       "Correct the key.");
        raise_invalid_input(
            ctx,
            "Sink primary key column not found: %s. Please use ',' as the delimiter for different primary "
            "key columns.",
            *name);
    }
    if (!key.len || (stream_kind == CHANGES_UPSERT && !ctx->session->variables.upsert_key_mismatch))
        raise_unsupported(ctx, "an empty key, or a key on an upsert stream, is not modeled");
}

/* A blackhole sink asserts that a primary key that covers the stream key equals the stream key. */
static void detect_sink_key_bug(AnalysisContext *ctx, const SinkStatement *s, const Strings *names)
{
    const Option *option = find_option(&s->job.options, "primary_key");
    const StreamPlan *plan = &s->job.plan;
    if (!option || ctx->explain || strcmp(s->connector, "blackhole") != 0
        || option_has_value(&s->job.options, "force_compaction", "true"))
        return;
    Strings key_names = str_split_trim(ctx->arena, option->value, ",");
    Ints key = {};
    vec_each (name, &key_names)
        for (size_t i = 0; i < names->len; i++)
            if (strcmp(*name, names->items[i]) == 0)
                vec_push(ctx->arena, &key, plan->output_columns.items[i]);
    if (ints_is_subset(plan->stream_key, key) && !ints_equal(plan->stream_key, key))
        report_known_bug(ctx, KNOWN_BUG_SINK_KEY_SUPERSET, option->value_location);
}

static void check_target(AnalysisContext *ctx, const SinkStatement *s, bool append_only, StreamChangeKind stream_kind)
{
    const Layout *table = &s->job.target->layout;
    bool keyless = has_row_id(table);
    if (diagnose_if(ctx, !append_only && (keyless || table->append_only), s->into.offset,
                    "The query can update or delete rows, but the target table accepts only inserts.",
                    "Add type = 'append-only', force_append_only = 'true'."))
        raise_error(
            ctx,
            "Bind error: Only append-only sinks can sink to a %s. please try to add type = 'append-only' in the "
            "with option. e.g. create sink s into t as select * from t1 with (type = 'append-only')",
            keyless ? "table without primary keys" : "append only table");
    for (size_t i = 0; !append_only && i < table->key.len; i++) {
        const SortKey *key = &table->key.items[i];
        if (table->columns.items[key->column].generated || stream_kind == CHANGES_UPSERT)
            raise_unsupported(ctx, "a sink into a table with an upsert stream or a generated key is not modeled");
        if (diagnose_if(ctx, !s->input_columns[key->column], s->into.offset,
                        "The sink does not supply every primary key column of the table.",
                        "Select every column of the key."))
            raise_invalid_input(
                ctx, "When using non append only sink into table, the primary key of the table must be included in "
                     "the sink result.");
    }
    for (int i = 0; !table->columns.items[i].system; i++) {
        const Column *column = &table->columns.items[i];
        const Column *input = column->generated ? nullptr : s->input_columns[i];
        if (!input || type_equal(input->type, column->type))
            continue;
        const char *expected_type = type_get_debug_name(column->type), *actual_type = type_get_debug_name(input->type);
        if (column->type->kind == input->type->kind)
            raise_unsupported(ctx, "a sink into a column of a similar nested type is not modeled");
        set_diagnostic(ctx, s->into.offset,
                       ctx_printf(ctx, "The target's column %s is %s, but the query's column %s is %s.", column->name,
                                  format_type_name(ctx->arena, column->type), input->name,
                                  format_type_name(ctx->arena, input->type)),
                       column->hidden ? "The query has more columns than the table." : "Cast the query's column.");
        mark_unpredicted(ctx, UNPREDICTED_MESSAGE, "the error message uses the stream plan's column name");
        raise_error(ctx, "column type mismatch: %s vs %s, column name: \"%s\"", expected_type ? expected_type : "?",
                    actual_type ? actual_type : "?", input->name);
    }
}

/* Returns the column names if the sink sends updates to an external system, otherwise an empty list. */
static Strings plan_sink_job(AnalysisContext *ctx, SinkStatement *s, bool replace)
{
    Job *job = &s->job;
    bool into = s->into.parts.len;
    job->query = bind_query(ctx, s->query, QUERY_STREAM);
    if (into || s->emit_on_window_close || find_option(&job->options, "primary_key"))
        require_known_columns(ctx, job->query);
    Strings names = resolve_output_names(ctx, job->query, &s->columns, into);
    check_encoding(ctx, s);
    LogicalPlan logical = plan_query(ctx, job->query);
    check_name_count(ctx, job, &names);
    bool skips_snapshot = option_has_value(&job->options, "snapshot", "false");
    if (diagnose_if(ctx, skips_snapshot && !s->from_relation && !ctx->behavior_flags->snapshotless_queries,
                    find_option(&job->options, "snapshot")->key_location,
                    "In this release only a sink FROM a relation can skip its snapshot.",
                    "Create a materialized view for the query, and name it after FROM."))
        raise_error(ctx, "Bind error: `snapshot = false` only support `CREATE SINK FROM MV or TABLE`");
    if (into)
        bind_sink_target(ctx, s);
    Backfill backfill = replace || skips_snapshot ? BACKFILL_NONE
                        : into                    ? BACKFILL_ARRANGEMENT
                                                  : choose_backfill(ctx, &logical);
    job->plan = plan_stream(ctx, &logical, backfill, s->emit_on_window_close);
    StreamChangeKind stream_kind = job->plan.root->changes;
    bool append_only = check_sink_type(ctx, s, stream_kind);
    plan_sink(ctx, &job->plan, &names);
    check_downstream_key(ctx, s, &names, stream_kind);
    if (into) {
        check_target(ctx, s, append_only, stream_kind);
    } else if (diagnose_if(ctx, !str_in_list(str_to_lower(ctx->arena, s->connector), CONNECTORS),
                           find_option(&job->options, "connector")->value_location, "There is no such sink connector.",
                           "Correct its name."))
        raise_invalid_input(ctx, "unsupported sink type %s", str_to_lower(ctx->arena, s->connector));
    return into || append_only ? (Strings){} : names;
}

/* The remaining connector checks require the external system. */
static void check_connector_options(AnalysisContext *ctx, const SinkStatement *s)
{
    const Options *options = &s->job.options;
    const Option *type = find_option(options, "type");
    bool upserts = type ? str_in_list(type->value, "upsert debezium")
                        : s->encoding.format && strcmp(s->encoding.format, "plain") != 0;
    reject_if(ctx,
              upserts && str_in_list(s->connector, "jdbc postgres kafka kinesis pulsar")
                  && !find_option(options, "primary_key"),
              type ? type->value_location : s->encoding.location, "An upsert sink requires a primary key.",
              "Add primary_key = '...'.");
    reject_if(ctx, str_in_list(s->connector, "kafka kinesis pulsar") && !type && !s->encoding.format,
              s->encoding.location, "This sink requires a format.",
              "Add a clause such as FORMAT PLAIN ENCODE JSON after the options.");
    const Columns *columns = &s->job.query->columns;
    reject_if(ctx,
              s->encoding.format && strcmp(s->encoding.encode, "bytes") == 0 && !has_external_columns(columns)
                  && (columns->len != 1 || columns->items[0].type->kind != TYPE_BYTEA),
              s->encoding.location, "ENCODE BYTES requires exactly one column, of type bytea.",
              "Select one bytea column.");
    if (!s->into.parts.len)
        check_sink_options(ctx, options, str_to_lower(ctx->arena, s->connector), s->connection);
}

void handle_create_sink(AnalysisContext *ctx, bool replace)
{
    SinkStatement s = parse_sink(ctx, replace);
    Job *job = &s.job;
    Relation *old = replace ? resolve_replaced_sink(ctx, &s) : nullptr;
    if (!old && !ctx->explain) {
        require_new_name(ctx, &job->name, s.if_not_exists);
        reject_reserved_prefix(ctx, &job->name, "Sink", "__iceberg_sink_");
    }
    if (ctx->behavior_flags->job_resources && !ctx->explain)
        consume_resource_options(ctx, job);
    require_local_name(ctx, &job->name);
    bind_sink_connector(ctx, &s);
    job->schema = require_writable_schema(ctx, resolve_creation_schema(ctx, &job->name), job->name.offset);
    job->schema = old ? old->schema : job->schema;
    set_statement_target(ctx, job->schema, vec_last(&job->name.parts));
    Strings upsert_columns = plan_sink_job(ctx, &s, replace);
    submit_job(ctx, job, ctx->behavior_flags->sink_order);
    if (!ctx->assume_success)
        check_connector_options(ctx, &s);
    if (upsert_columns.len)
        detect_sink_key_bug(ctx, &s, &upsert_columns);
    record_rule_hit(ctx, job->target ? RULE_CREATE_SINK_INTO : RULE_CREATE_SINK);

    Oracle *o = begin_mutation(ctx);
    if (old)
        relation_remove(o, old);
    Relation *r = add_job(ctx, job);
    r->connector = str_to_lower(&o->arena, s.connector);
    r->decoupled = ctx->session->variables.sink_decouple;
    r->target = job->target;
    if (r->target) {
        vec_push(&o->arena, &r->target->incoming_sinks, r);
        r->target->has_connector |= r->has_connector;
    }
}
