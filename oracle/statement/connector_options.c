#include "oracle/statement/connector_options.h"

/* `keys` is separated by spaces, and the aliases of one key by `|`. */
typedef struct RequiredOptions {
    const char *connector, *keys;
} RequiredOptions;

#define KAFKA_KEYS "topic|kafka.topic properties.bootstrap.server|kafka.brokers"
#define KINESIS_KEYS "stream|kinesis.stream.name aws.region|kinesis.stream.region"
#define PULSAR_KEYS "topic|pulsar.topic service.url|pulsar.service.url"

static const RequiredOptions SOURCE_OPTIONS[] = {
    {"azblob", "azblob.container_name azblob.endpoint_url"},
    {"gcs", "gcs.bucket_name"},
    {"google_pubsub", "pubsub.subscription"},
    {"iceberg", "table.name"},
    {"kafka", KAFKA_KEYS},
    {"kinesis", KINESIS_KEYS},
    {"mongodb-cdc", "mongodb.url collection.name"},
    {"mqtt", "url topic"},
    {"nats", "server_url subject connect_mode stream consumer.durable_name"},
    {"pulsar", PULSAR_KEYS},
    {"s3", "s3.region_name s3.bucket_name"},
};

static const RequiredOptions SINK_OPTIONS[] = {
    {"azblob", "azblob.container_name azblob.path azblob.endpoint_url"},
    {"bigquery", "bigquery.project bigquery.dataset bigquery.table type"},
    {"clickhouse", "clickhouse.url clickhouse.user clickhouse.password clickhouse.database clickhouse.table type"},
    {"deltalake", "location type"},
    {"doris", "doris.url doris.user doris.password doris.database doris.table type"},
    {"dynamodb", "table|dynamodb.table"},
    {"gcs", "gcs.bucket_name gcs.path"},
    {"google_pubsub", "pubsub.topic pubsub.endpoint"},
    {"iceberg", "table.name type"},
    {"jdbc", "jdbc.url table.name"},
    {"kafka", KAFKA_KEYS},
    {"kinesis", KINESIS_KEYS},
    {"mongodb", "mongodb.url collection.name type"},
    {"mqtt", "url"},
    {"nats", "server_url subject connect_mode type"},
    {"postgres", "host port user password database table type"},
    {"pulsar", PULSAR_KEYS},
    {"redis", "redis.url"},
    {"s3", "s3.region_name|snowflake.aws_region s3.bucket_name|snowflake.s3_bucket"},
    {"sqlserver",
     "sqlserver.host sqlserver.port sqlserver.user sqlserver.password sqlserver.database sqlserver.table type"},
    {"starrocks", "starrocks.host starrocks.mysqlport|starrocks.query_port starrocks.httpport|starrocks.http_port "
                  "starrocks.user starrocks.password starrocks.database starrocks.table type"},
    {"webhdfs", "webhdfs.endpoint webhdfs.path"},
};

/* Every key that a Kafka source or table takes in some release. */
static const char KAFKA_SOURCE_KEYS[] =
    "debug_splits access_key arn aws.credentials.access_key_id aws.credentials.role.arn "
    "aws.credentials.role.external_id "
    "aws.credentials.secret_access_key aws.credentials.session_token aws.endpoint_url aws.msk.signer_timeout_sec "
    "aws.profile aws.region backfill_order backfill_rate_limit broker.rewrite.endpoints bytes.per.second connection "
    "connection.name connector dml_rate_limit endpoint endpoint_url external_id group.id.prefix kafka.brokers "
    "kafka.bytes.per.second kafka.max.num.messages kafka.scan.startup.mode kafka.time.offset kafka.topic "
    "max.num.messages privatelink.endpoint privatelink.targets profile properties.auto.commit.interval.ms "
    "properties.bootstrap.server properties.client.id properties.enable.auto.commit properties.enable.metrics.push "
    "properties.enable.ssl.certificate.verification properties.fetch.max.bytes properties.fetch.message.max.bytes "
    "properties.fetch.min.bytes properties.fetch.queue.backoff.ms properties.fetch.wait.max.ms "
    "properties.message.max.bytes properties.queued.max.messages.kbytes properties.queued.min.messages "
    "properties.receive.message.max.bytes properties.reconnect.backoff.max.ms properties.reconnect.backoff.ms "
    "properties.retry.backoff.max.ms properties.retry.backoff.ms properties.sasl.kerberos.keytab "
    "properties.sasl.kerberos.kinit.cmd properties.sasl.kerberos.min.time.before.relogin "
    "properties.sasl.kerberos.principal properties.sasl.kerberos.service.name properties.sasl.mechanism "
    "properties.sasl.oauthbearer.client.id properties.sasl.oauthbearer.client.secret "
    "properties.sasl.oauthbearer.config properties.sasl.oauthbearer.extensions properties.sasl.oauthbearer.method "
    "properties.sasl.oauthbearer.scope properties.sasl.oauthbearer.token.endpoint.url properties.sasl.password "
    "properties.sasl.username properties.security.protocol properties.socket.connection.setup.timeout.ms "
    "properties.socket.keepalive.enable properties.ssl.ca.location properties.ssl.ca.pem "
    "properties.ssl.certificate.location properties.ssl.certificate.pem "
    "properties.ssl.endpoint.identification.algorithm properties.ssl.key.location properties.ssl.key.password "
    "properties.ssl.key.pem properties.statistics.interval.ms properties.sync.call.timeout refresh_mode region "
    "resource_group retention_seconds s3.access.key s3.endpoint s3.region s3.secret.key scan.startup.mode "
    "scan.startup.timestamp.millis scan.startup.timestamp_millis secret_key session_token sink_rate_limit "
    "source_rate_limit topic upsert";

static void check_connection(AnalysisContext *ctx, const Options *options, const char *connector,
                             const Relation *connection)
{
    reject_if(ctx, connection->connector && strcmp(connection->connector, connector) != 0, 0,
              ctx_printf(ctx, "The connection %s has the type %s, not %s.", connection->name, connection->connector,
                         connector),
              "Use a connection of the connector's type. That of a schema registry comes after ENCODE.");
    vec_each (option, &options->all)
        reject_if(ctx, strlist_contains(&connection->option_keys, option->key), option->key_location,
                  ctx_printf(ctx, "The connection %s already sets %s.", connection->name, option->key),
                  "Remove the option.");
}

static void check_required_options(AnalysisContext *ctx, const Options *options, const char *connector,
                                   const Relation *connection, const RequiredOptions *table, size_t row_count)
{
    if (connection)
        check_connection(ctx, options, connector, connection);
    Strings keys = {};
    for (size_t i = 0; i < row_count; i++)
        keys = strcmp(table[i].connector, connector) == 0 ? str_split(ctx->arena, table[i].keys, ' ') : keys;
    vec_each (key, &keys) {
        const char *aliases = str_replace(ctx->arena, *key, "|", " ");
        /* The options of a connection that was read from a server are not known. */
        bool is_set = has_any_option(options, aliases) || (connection && !connection->option_keys.len);
        for (size_t i = 0; connection && i < connection->option_keys.len; i++)
            is_set |= str_in_list(connection->option_keys.items[i], aliases);
        int length = (int)strcspn(*key, "|");
        reject_if(ctx, !is_set, find_option(options, "connector")->key_location,
                  ctx_printf(ctx, "The connector %s requires the option %.*s.", connector, length, *key),
                  ctx_printf(ctx, "Add %.*s = '...', or correct its spelling.", length, *key));
    }
}

static void check_kafka_source_options(AnalysisContext *ctx, const Options *options)
{
    vec_each (option, &options->all) {
        /* An Iceberg table consumes further options. */
        reject_if(ctx, !str_in_list(option->key, KAFKA_SOURCE_KEYS) && !find_token(ctx->lexed.tokens.items, "iceberg"),
                  option->key_location, ctx_printf(ctx, "A Kafka source has no option %s.", option->key),
                  "Correct its spelling. The options of an encoding come after ENCODE.");
        if (option->kind != OPTION_TEXT)
            continue;
        reject_if(ctx,
                  str_in_list(option->key, "scan.startup.mode kafka.scan.startup.mode")
                      && !str_in_list(str_to_lower(ctx->arena, option->value), "earliest latest"),
                  option->value_location, "The startup mode is invalid.",
                  "Write 'earliest' or 'latest', or use scan.startup.timestamp.millis.");
        reject_if(
            ctx,
            str_in_list(option->key, "scan.startup.timestamp.millis scan.startup.timestamp_millis kafka.time.offset")
                && parse_rust_signed(option->value, INT64_MAX, &(int64_t){}),
            option->value_location, "The startup timestamp must be an integer.", "Write the milliseconds since 1970.");
    }
}

void check_source_options(AnalysisContext *ctx, const Options *options, const char *connector,
                          const Relation *connection)
{
    check_required_options(ctx, options, connector, connection, SOURCE_OPTIONS, COUNT(SOURCE_OPTIONS));
    if (strcmp(connector, "kafka") == 0)
        check_kafka_source_options(ctx, options);
}

void check_sink_options(AnalysisContext *ctx, const Options *options, const char *connector, const Relation *connection)
{
    check_required_options(ctx, options, connector, connection, SINK_OPTIONS, COUNT(SINK_OPTIONS));
    reject_if(
        ctx,
        ctx->session->variables.sink_decouple_off
            && str_in_list(connector, "s3 gcs azblob webhdfs snowflake turbopuffer"),
        0, ctx_printf(ctx, "The connector %s requires sink decoupling, which this session has turned off.", connector),
        "SET sink_decouple = true before this statement.");
}

void check_cdc_options(AnalysisContext *ctx, const Options *options, const char *connector)
{
    bool is_supported = str_in_list(connector, "mysql-cdc mariadb-cdc postgres-cdc");
    vec_each (option, &options->all) {
        const char *key = option->key, *value = option->kind == OPTION_TEXT ? option->value : "";
        uint32_t location = option->value_location;
        bool is_switch = str_in_list(key, "transactional auto.schema.change");
        reject_if(ctx, is_switch && !str_in_list(value, "true false"), location,
                  ctx_printf(ctx, "The option %s is a boolean.", key), "Write 'true' or 'false'.");
        reject_if(ctx, is_switch && !is_supported && strcmp(value, "true") == 0, location,
                  ctx_printf(ctx, "The connector %s does not support %s.", connector, key), "Remove the option.");
        reject_if(ctx, strcmp(key, "cdc.source.needs.offset.commit.on.checkpoint") == 0, location,
                  "Only RisingWave itself sets this option.", "Remove it.");
        uint64_t interval = 0;
        reject_if(ctx,
                  strcmp(key, "debezium.heartbeat.interval.ms") == 0 && strcmp(connector, "mongodb-cdc") != 0
                      && (parse_rust_unsigned(value, UINT64_MAX, &interval) || !interval),
                  location, "The heartbeat interval must be a positive integer.", "Write a number of milliseconds.");
    }
}
