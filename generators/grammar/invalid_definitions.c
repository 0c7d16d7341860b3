/* CREATE statements with one error each. They reference no relation of the case except the target. */
#include "generators/engine/state.h"

#define TABLE(name, rest) RULE("bad_table." name, 1, F_NONE, "CREATE TABLE scratch " rest)

static const Rule BAD_TABLE[] = {
    TABLE("constraint", "(id INT {UNIQUE|CHECK (id > 0)|CONSTRAINT c UNIQUE|CONSTRAINT c})"),
    TABLE("reference", "(id INT REFERENCES nope{| (id)}{| ON DELETE CASCADE| ON UPDATE SET NULL| ON DELETE NOTHING})"),
    TABLE("table_constraint",
          "(id INT, {|CONSTRAINT c }{UNIQUE (id)|CHECK (id > 0)|FOREIGN KEY (id) REFERENCES nope (id)|PRIMARY KEY})"),
    TABLE("unnamed_constraint", "(id INT, CONSTRAINT c nope)"),
    TABLE("no_type", "(id)"),
    TABLE("two_keys", "(id INT PRIMARY KEY, a INT{ PRIMARY KEY|, PRIMARY KEY (a)})"),
    TABLE("unknown_key", "(id INT, PRIMARY KEY (nope))"),
    TABLE("column_twice", "(id INT, {id|ID|\"id\"} INT)"),
    TABLE("field_twice",
          "(id INT, r STRUCT<p INT, {p VARCHAR|P INT|q STRUCT<a INT, a INT>}>{|[]}); DROP TABLE IF EXISTS scratch"),
    TABLE("column_list", "({id INT a INT|1|id INT,, a INT|*, *|id INT, 'a'})"),
    TABLE("watermark_column", "(at TIMESTAMP, WATERMARK FOR nope AS at) APPEND ONLY"),
    TABLE("watermark_type", "(id INT, at TIMESTAMP, WATERMARK FOR at AS {id|ARRAY[id]|ROW(id, id)}) APPEND ONLY"),
    TABLE("two_watermarks", "(at TIMESTAMP, WATERMARK FOR at AS at, WATERMARK FOR at AS at) APPEND ONLY"),
    TABLE("needs_append_only", "(at TIMESTAMP{, WATERMARK FOR at AS at)|) WITH (retention_seconds = 60)}"),
    TABLE("version_column", "(id INT PRIMARY KEY, j JSONB) ON CONFLICT DO UPDATE FULL WITH VERSION COLUMN ({nope|j})"),
    TABLE("conflict", "(id INT PRIMARY KEY, a INT) {APPEND ONLY ON CONFLICT DO UPDATE FULL|ON CONFLICT DO NOTHING WITH "
                      "VERSION COLUMN (a)}"),
    TABLE("include", "(id INT) INCLUDE {key|timestamp AS at|header 'h' VARCHAR AS h}"),
    TABLE("too_many_names", "(p, q) AS SELECT 1 AS c1"),
    TABLE("typed_names", "(p INT) AS SELECT 1 AS c1"),
    TABLE("watermark_on_query", "(p, WATERMARK FOR p AS p) AS SELECT 1 AS c1"),
    TABLE("no_query", "AS {nope|}"),
    TABLE("no_default", "(id INT DEFAULT)"),
    RULE("bad_table.manner", 1, F_NONE, "CREATE {OR REPLACE|TEMPORARY} TABLE scratch (id INT)"),
    RULE("bad_table.name", 2, F_NONE,
         "CREATE TABLE {select|\"\"|1|N'a'|X'05'|E'a'|'a'|a.b.c.d|nowhere.scratch|nodb.public.scratch} (id INT)"),
    RULE("bad_table.reload_without_key", 1, F_SOURCES | F_REFRESH,
         "CREATE TABLE scratch (id INT) WITH (@, refresh_mode = 'FULL_RELOAD') FORMAT PLAIN ENCODE JSON",
         gen_datagen_options),
    RULE("bad_table.changing_format", 1, F_SHARED_SOURCES,
         "CREATE TABLE scratch (id INT PRIMARY KEY) APPEND ONLY WITH (@) FORMAT DEBEZIUM ENCODE JSON",
         gen_kafka_options),
    RULE("bad_table.upsert_key", 1, F_SHARED_SOURCES,
         "CREATE TABLE scratch (id INT PRIMARY KEY){| INCLUDE KEY AS k} WITH (@) FORMAT UPSERT ENCODE JSON",
         gen_kafka_options),
};
SYMBOL(bad_table, BAD_TABLE);

#define SOURCE(name, before, after) \
    RULE("bad_source." name, 1, F_NONE, "CREATE SOURCE " before " WITH (@)" after, gen_datagen_options)
#define KAFKA(name, before, after) \
    RULE("bad_source." name, 1, F_SHARED_SOURCES, "CREATE SOURCE " before " WITH (@)" after, gen_kafka_options)

/* An external connector appears only in statements that the parser rejects, and without an address. */
static const Rule BAD_SOURCE[] = {
    SOURCE("not_null", "scratch (id INT NOT NULL)", ""),
    SOURCE("expiry", "scratch (at TIMESTAMP, WATERMARK FOR at AS at WITH TTL)", ""),
    SOURCE("reserved_name", "__iceberg_source_scratch (id INT)", ""),
    SOURCE("format", "scratch (id INT)", " FORMAT {UPSERT|DEBEZIUM|DEBEZIUM_MONGO|NOPE} ENCODE {JSON|AVRO|CSV|NOPE}"),
    SOURCE("encode", "scratch (id INT)", " FORMAT PLAIN ENCODE {CSV|PARQUET|TEMPLATE|JSON KEY ENCODE TEXT}"),
    SOURCE("no_columns", "scratch", " FORMAT PLAIN ENCODE JSON"),
    KAFKA("no_format", "scratch (id INT)", ""),
    KAFKA("changing_format", "scratch (id INT PRIMARY KEY)", " FORMAT DEBEZIUM ENCODE JSON"),
    KAFKA("upsert_key", "scratch (id INT)", " FORMAT UPSERT ENCODE JSON"),
    RULE("bad_source.no_connector", 2, F_NONE,
         "CREATE SOURCE scratch (id INT){| WITH (topic = 'a')| WITH (connector = 'nope')| WITH topic} FORMAT PLAIN "
         "ENCODE JSON"),
    RULE("bad_source.wrong_form", 1, F_NONE,
         "CREATE SOURCE scratch (id INT) WITH (connector = '{webhook|mysql-cdc|postgres-cdc}')"),
    RULE("bad_source.materialized", 1, F_NONE, "CREATE MATERIALIZED SOURCE scratch (id INT)"),
};
SYMBOL(bad_source, BAD_SOURCE);

#define SINK(name, rest) RULE("bad_sink." name, 1, F_NONE, "CREATE SINK scratch " rest)

static const Rule BAD_SINK[] = {
    SINK("no_input", "{WITH (connector = 'blackhole')|nope|}"),
    SINK("no_options", "FROM $t"),
    SINK("connector", "FROM $t WITH (connector = 'nope')"),
    SINK("type", "FROM $t WITH (connector = 'blackhole', type = 'nope')"),
    SINK("format", "FROM $t WITH (connector = 'blackhole') FORMAT PLAIN ENCODE JSON"),
    SINK("switch", "FROM $t WITH (connector = 'blackhole', type = 'append-only', {force_append_only = 'maybe'|"
                   "ignore_delete = 'maybe'|ignore_delete = 'true', force_append_only = 'true'})"),
    SINK("emit", "FROM $t EMIT SOON WITH (connector = 'blackhole')"),
    SINK("connector_into", "INTO $t AS SELECT 1 WITH (connector = 'blackhole')"),
    SINK("unknown_column", "INTO $t (nope) AS SELECT 1"),
    SINK("column_type", "INTO $t ($t.k) AS SELECT CAST('a' AS VARCHAR) AS c1 WITH (type = 'append-only')"),
    SINK("updates", "INTO $t (a) AS SELECT CAST(count(*) AS INT) AS c1 FROM (VALUES (1)) AS s (n) GROUP BY n"),
    RULE("bad_sink.encode", 1, F_SHARED_SOURCES,
         "CREATE SINK scratch FROM $t WITH (@) FORMAT {PLAIN ENCODE CSV|UPSERT ENCODE TEMPLATE|DEBEZIUM ENCODE "
         "AVRO|NATIVE ENCODE JSON}",
         gen_kafka_options),
    RULE("bad_sink.no_key", 1, F_SHARED_SOURCES,
         "CREATE SINK scratch FROM $t WITH (@) FORMAT UPSERT ENCODE JSON{| KEY ENCODE TEXT}", gen_kafka_options),
    RULE("bad_sink.or_replace", 1, F_NONE, "CREATE OR REPLACE SINK scratch FROM $t WITH (connector = 'blackhole')"),
};
SYMBOL(bad_sink, BAD_SINK);

static const Rule BAD_DEFINITION[] = {
    RULE("bad_create.table", 12, F_NONE, "@", gen_bad_table),
    RULE("bad_create.source", 6, F_SOURCES, "@", gen_bad_source),
    RULE("bad_create.sink", 7, F_SINKS, "@", gen_bad_sink),
    RULE("bad_create.view", 1, F_VIEWS,
         "CREATE VIEW scratch {(p, q)|WITH (password = SECRET nope)} AS SELECT $t.k FROM $t"),
    RULE("bad_create.unique_index", 1, F_INDEXES, "CREATE UNIQUE INDEX scratch ON $t ($t.k)"),
    RULE("bad_create.index_method", 1, F_INDEXES, "CREATE INDEX scratch ON $t USING {btree|hash} ($t.k)"),
    RULE("bad_create.index_key", 1, F_INDEXES, "CREATE INDEX scratch ON $t {(random())|(id) DISTRIBUTED BY (a)}"),
    RULE("bad_create.subscription", 1, F_NONE,
         "CREATE SUBSCRIPTION scratch {FROM nope WITH (retention = '1D')|FROM nope|nope}"),
    RULE("bad_create.retention", 1, F_NONE, "CREATE SUBSCRIPTION scratch FROM $t WITH (nope = 1)"),
    RULE("bad_create.schema", 1, F_SCHEMAS, "CREATE SCHEMA {public|pg_scratch|a.b.c|nodb.scratch}"),
    RULE("bad_create.database", 1, F_DATABASES, "CREATE DATABASE $d"),
    RULE("bad_create.object", 1, F_NONE, "CREATE {|OR REPLACE }{THING scratch|1|}"),
    RULE("bad_create.order_as_text", 1, F_ORDERS,
         "CREATE MATERIALIZED VIEW scratch WITH ({backfill|backfill.order|order_of_backfill} = 'a -> b') AS SELECT "
         "$t.k FROM $t"),
};
SYMBOL(bad_definition, BAD_DEFINITION);
