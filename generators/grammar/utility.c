/* Self-contained statement sequences that clean up after themselves. They cover the DDL of upstream relations. */
#include "generators/engine/state.h"

#define READ_AND_DROP(kind) \
    "; CREATE MATERIALIZED VIEW scratch_reader AS SELECT * FROM scratch; DROP " kind " scratch CASCADE;"

static const Rule UTILITY_STATEMENT[] = {
    RULE("aside.types", 2, F_ALL_TYPES,
         "CREATE TABLE scratch (id INT CONSTRAINT c NULL, f FLOAT({24|53}), w VARCHAR COLLATE \"C\", e VECTOR(2) "
         "DEFAULT '[1, 2]', l INT[] DEFAULT '\\{1, 2}', CONSTRAINT k PRIMARY KEY (id))" READ_AND_DROP("TABLE")),
    RULE("aside.generated", 2, F_DIALECT,
         "CREATE TABLE scratch (id INT PRIMARY KEY, a INT, b INT AS a + 1); ALTER TABLE scratch DROP COLUMN "
         "{a|b|id}" READ_AND_DROP("TABLE")),
    RULE("aside.table_as", 1, F_DIALECT, "CREATE TABLE scratch (p) AS SELECT 1 AS c1, 2 AS c2" READ_AND_DROP("TABLE")),
    RULE("aside.expiry", 1, F_WATERMARKS,
         "CREATE TABLE scratch (at TIMESTAMP PRIMARY KEY, WATERMARK FOR at AS at WITH TTL)" READ_AND_DROP("TABLE")),
    RULE("aside.included", 3, F_SHARED_SOURCES,
         "CREATE SOURCE scratch (id INT) INCLUDE {key|timestamp AS at|partition|offset AS o|payload|header 'h' AS "
         "h|header 'h' VARCHAR AS h} WITH (@) FORMAT PLAIN ENCODE JSON" READ_AND_DROP("SOURCE"),
         gen_kafka_options),
    RULE("aside.upserted", 1, F_SHARED_SOURCES,
         "CREATE TABLE scratch (id INT, PRIMARY KEY (k)) INCLUDE KEY AS k WITH (@) FORMAT UPSERT ENCODE "
         "JSON" READ_AND_DROP("TABLE"),
         gen_kafka_options),
    RULE("aside.encoded", 1, F_SHARED_SOURCES,
         "CREATE SOURCE scratch (b BYTEA) WITH (@) {FORMAT PLAIN ENCODE BYTES|FORMAT PLAIN ENCODE CSV "
         "(delimiter = ',', without_header = 'true')}" READ_AND_DROP("SOURCE"),
         gen_kafka_options),
    RULE("aside.row_format", 1, F_SHARED_SOURCES | F_BAD_OPTIONS,
         "CREATE SOURCE scratch (b BYTEA) WITH (@) ROW FORMAT JSON" READ_AND_DROP("SOURCE"), gen_kafka_options),
    RULE("aside.nexmark", 1, F_SOURCES,
         "CREATE SOURCE scratch (auction BIGINT, bidder BIGINT, price BIGINT, channel VARCHAR, url VARCHAR, date_time "
         "TIMESTAMP, extra VARCHAR) WITH (connector = 'nexmark', nexmark.table.type = 'Bid', nexmark.event.num = "
         "'0')" READ_AND_DROP("SOURCE")),
    RULE("aside.temporary_twice", 1, F_SOURCES | F_BAD_QUERIES,
         "CREATE TEMPORARY SOURCE scratch (id INT) WITH (@); CREATE TEMPORARY SOURCE scratch (id INT) WITH (@); DROP "
         "SOURCE scratch;",
         gen_datagen_options, gen_datagen_options),
    RULE("aside.broken_view", 1, F_VIEWS | F_CATALOG_CHANGES,
         "CREATE TABLE scratch (id INT, a INT); CREATE VIEW scratch_view AS SELECT {*|id} FROM scratch; ALTER TABLE "
         "scratch ADD COLUMN b INT; EXPLAIN CREATE MATERIALIZED VIEW nope AS SELECT * FROM scratch_view; DROP TABLE "
         "scratch CASCADE;"),
    RULE("aside.order_of_views", 4, F_VIEWS | F_ORDERS,
         "CREATE TABLE scratch (id INT PRIMARY KEY, a INT); CREATE TABLE scratch_other (id INT, a INT); "
         "CREATE VIEW scratch_view AS {SELECT * FROM scratch|SELECT * FROM scratch UNION ALL SELECT * FROM "
         "scratch_other|SELECT 1 AS id, 2 AS a|WITH s AS (SELECT * FROM scratch_other) SELECT * FROM scratch}; "
         "CREATE VIEW scratch_outer AS SELECT * FROM scratch_view{| UNION ALL SELECT * FROM scratch_other}; "
         "EXPLAIN (BACKFILL, FORMAT DOT) CREATE MATERIALIZED VIEW nope WITH (backfill_order = FIXED({scratch_view|"
         "scratch_outer} -> {scratch|scratch_other|scratch_view})) AS SELECT p.id FROM scratch_outer AS p JOIN "
         "scratch_other AS q ON p.a = q.a; DROP VIEW scratch_view CASCADE; DROP TABLE scratch; DROP TABLE "
         "scratch_other;"),
    RULE("aside.local_settings", 1, F_SETTINGS | F_TOP_LEVEL,
         "SET TRANSACTION READ ONLY; SELECT set_config('application_name', 'rwconform', false);"),
    RULE("aside.partial_key", 1, F_SINKS | F_BAD_QUERIES,
         "CREATE TABLE scratch (id INT PRIMARY KEY, a INT); CREATE TABLE scratch_input (a INT); CREATE SINK nope INTO "
         "scratch (a) FROM scratch_input; DROP TABLE scratch CASCADE; DROP TABLE scratch_input;"),
    RULE("aside.schema", 1, F_SCHEMAS,
         "CREATE SCHEMA {|IF NOT EXISTS }scratch{| AUTHORIZATION root}; CREATE SCHEMA {|IF NOT EXISTS }scratch; DROP "
         "SCHEMA scratch;"),
    RULE("aside.same_database", 1, F_DATABASES | F_TOP_LEVEL,
         "CREATE DATABASE IF NOT EXISTS $d; {USE|SET database =} $d;"),
    RULE("aside.transaction", 1, F_TOP_LEVEL,
         "BEGIN READ ONLY, ISOLATION LEVEL {READ COMMITTED|REPEATABLE READ|SERIALIZABLE}; COMMIT AND NO CHAIN; "
         "ROLLBACK;"),
    RULE("aside.variable", 2, F_SETTINGS | F_TOP_LEVEL,
         "SET streaming_parallelism_for_sink = {adaptive|'bounded(2)'|'ratio(0.5)'|'default'}; SET "
         "streaming_parallelism_for_sink TO DEFAULT; SET {TIME ZONE|timezone =} 'UTC';"),
    RULE("aside.explain", 2, F_NONE,
         "EXPLAIN ({TYPE LOGICAL|TYPE PHYSICAL|FORMAT JSON|FORMAT YAML|TRACE true|BACKFILL false|VERBOSE false}) -- a "
         "comment\n/* and /* another */ one */ SELECT E'\\\\{n|x41|101|u00e9|U0001F600|q}', {$$a$$|$t$it's$t$};"),
};
SYMBOL(utility_statement, UTILITY_STATEMENT);
