#include "common/case.h"
#include "harness/usersql/isolate.h"
#include "harness/usersql/redact.h"
#include "tests/scratch.h"

/* Valid and malformed statements, each with `hunter2` as a sensitive value. */
static const char *const SENSITIVE[] = {
    "CREATE SOURCE s (v int) WITH (connector = 'kafka', properties.sasl.password = 'hunter2') FORMAT PLAIN ENCODE JSON",
    "CREATE SOURCE s (v int) WITH (connector = 'kafka', properties.bootstrap.server = 'hunter2:9092')",
    "create table t (v int) with (\"Connector\" = 'mysql-cdc', password = hunter2)",
    "CREATE TABLE t (v int) WITH (connector = 'kafka' password = 'hunter2')",
    "CREATE TABLE t (v int) WITH (connector = 'pulsar', password 'hunter2')",
    "CREATE TABLE t (v int) WITH (connector = 'pulsar', user = 'bob, password = 'hunter2')",
    "CREATE TABLE t (v int) WITH (connector = 'pulsar', password = 'hunter2",
    "CREATE TABLE t (v int) WITH (connector = 'pulsar'), password = E'hunter2')",
    "CREATE TABLE t (v int) WITH (conector = 'pulsar', password = $$hunter2$$)",
    "CREATE TABLE t (v int) WITH connector = 'pulsar', password = 'hunter2'",
    ("CREATE TABLE t (v int) WITH (connector = 'datagen') FORMAT PLAIN ENCODE AVRO (schema.registry = "
     "'http://u:hunter2@h')"),
    "CREATE SINK k FROM t WITH (connector = 'jdbc', jdbc.url = 'jdbc:x://h?password=hunter2', backfill_order = AUTO)",
    "EXPLAIN CREATE SINK k AS SELECT v FROM t WITH (\n  connector = 'redis',\n  redis.url = 'redis://:hunter2@h'\n)",
    "CREATE SECRET p WITH (backend = 'meta') AS 'hunter2'",
    "ALTER SECRET p AS 'hunter2'",
    "CREATE CONNECTION c WITH (type = 'kafka', properties.bootstrap.server = 'hunter2')",
    "ALTER SINK k CONNECTOR WITH (password = 'hunter2')",
    "ALTER SOURCE s CONNECTOR WITH (properties.sync.call.timeout = '1s', properties.bootstrap.server = 'hunter2')",
    "ALTER SOURCE s CONNECTOR WITH (properties.sync.call.timeout = '1s' host = 'hunter2')",
    "ALTER SOURCE s CONNECTOR WITH host = 'hunter2'",
    "CREATE SOURCE s (v int) WITH connector = 'kafka', properties.bootstrap.server = hunter2",
    "ALTER SOURCE s CONNECTOR WITH host 'hunter2'",
    "ALTER SOURCE s CONNECTOR WITH host hunter2",
    "ALTER SINK k CONNECTOR WITH 'host' = 'hunter2'",
    "ALTER SINK k CONNECTOR (password = 'hunter2')",
    "ALTER TABLE t CONNECTOR password = hunter2",
    "CREATE SOURCE s (v int) (host = 'hunter2', connector = 'kafka') FORMAT PLAIN ENCODE JSON",
    "CREATE SINK k AS SELECT v FROM t WIHT (connector = 'jdbc', host = hunter2)",
    "CREATE TABLE t (v int) WITH connector 'pulsar', host 'hunter2'",
    "CREATE TABLE t (v int) WITH (connector 'pulsar', host = 'hunter2')",
    "CREATE CONNECTION c (type = 'kafka', properties.bootstrap.server = 'hunter2')",
    "CREATE SINK k FROM t (conector = 'jdbc', password = 'hunter2')",
    "CREATE USER u WITH PASSWORD 'hunter2'",
    "CREATE FUNCTION f(int) RETURNS int AS f USING LINK 'http://hunter2'",
    "SELECT * FROM postgres_query('h', '5432', 'u', 'hunter2', 'd', 'select 1')",
};

static void test_sensitive_values_are_redacted(void **state)
{
    for (size_t i = 0; i < COUNT(SENSITIVE); i++) {
        Redacted r = redact_sql(*state, SENSITIVE[i], strlen(SENSITIVE[i]));
        const char *message =
            redact_message(*state, &r, arena_printf(*state, "syntax error\nLINE 1: %s\n^", SENSITIVE[i]));
        if (strstr(r.sql, "hunter2") || strstr(message, "hunter2"))
            fail_msg("%s", message);
        assert_int_equal(strlen(r.sql), strlen(SENSITIVE[i]));
    }
}

static void test_sanitized_sql_has_no_sensitive_values(void **state)
{
    for (size_t i = 0; i < 2 * COUNT(SENSITIVE); i++) {
        SanitizedSql sanitized =
            sanitize_sql(*state, &(SqlFunctions){.arena = *state}, SENSITIVE[i / 2], strlen(SENSITIVE[i / 2]), i % 2);
        if (!sanitized.change || (sanitized.sql && strstr(sanitized.sql, "hunter2")))
            fail_msg("%s", sanitized.sql);
    }
}

static void test_alter_connector_without_option_list_is_skipped(void **state)
{
    const char *sql = "ALTER SOURCE s CONNECTOR WITH host 'hunter2'";
    assert_null(sanitize_sql(*state, &(SqlFunctions){.arena = *state}, sql, strlen(sql), true).sql);
}

static void test_unexpected_token_in_error_is_redacted(void **state)
{
    const char *sql = "CREATE SOURCE s WITH (connector = 'kafka', topic 'abc')";
    Redacted r = redact_sql(*state, sql, strlen(sql));
    assert_string_equal(redact_message(*state, &r, "expected =, found: 'abc'\n"), "expected =, found: '***'\n");
}

static void test_statements_without_secrets_are_unchanged(void **state)
{
    static const char *const PLAIN[] = {
        "CREATE MATERIALIZED VIEW m WITH (refresh = '10 minutes', other = 'x') AS SELECT 'password' AS connector",
        "CREATE MATERIALIZED VIEW m WITH (backfill_order = FIXED(\"a -> b)) AS SELECT 1",
        "CREATE SINK k AS SELECT 'x' AS v WITH (connector = 'blackhole', backfill_order = FIXED(a -> b, c -> d))",
        "CREATE SINK k FROM t WITH (backfill_order = 'a -> b', connector = 'blackhole')",
        "CREATE SINK k FROM t WITH (connector = 'blackhole', backfill_order = FIXED a -> b)",
        "CREATE TABLE t (v int) APPEND ONLY WITH (connector = 'datagen', datagen.rows.per.second = '0')",
        "ALTER SOURCE s CONNECTOR WITH (properties.sync.call.timeout = '10s')",
        "CREATE TABLE t WITH (backfill_order = AUTO) AS SELECT v FROM a",
        "CREATE TABLE t AS SELECT v FROM a WHERE connector = 'x' AND v = 'y'",
        "CREATE MATERIALIZED VIEW m AS SELECT v FROM a WHERE connector = 'x' AND v = 'y'",
        "ALTER SOURCE s SET PARALLELISM = 'x'",
        "CREATE SOURCE s (v timestamp WITH TIME ZONE) FORMAT PLAIN ENCODE JSON",
        ("CREATE SOURCE s (v int) WITH (connector = 'kafka', topic = 'empty', properties.bootstrap.server = "
         "'" CASE_KAFKA "') FORMAT PLAIN ENCODE JSON"),
    };
    for (size_t i = 0; i < COUNT(PLAIN); i++) {
        assert_string_equal(redact_sql(*state, PLAIN[i], strlen(PLAIN[i])).sql, PLAIN[i]);
        assert_string_equal(
            sanitize_sql(*state, &(SqlFunctions){.arena = *state}, PLAIN[i], strlen(PLAIN[i]), true).sql, PLAIN[i]);
    }
}

static const char *get_sanitized_sql(void **state, const char *sql, bool has_broker)
{
    return sanitize_sql(*state, &(SqlFunctions){.arena = *state}, sql, strlen(sql), has_broker).sql;
}

static void test_connector_replacement_keeps_job_options(void **state)
{
    const char *source = "CREATE SOURCE s (v int) INCLUDE key AS k WITH (connector = 'kafka', topic = 't', "
                         "properties.bootstrap.server = 'b:1') FORMAT PLAIN ENCODE AVRO (schema.registry = 'http://r')";
    assert_string_equal(get_sanitized_sql(state, source, true),
                        "CREATE SOURCE s (v int) INCLUDE key AS k WITH (connector = 'kafka', topic = 'empty', "
                        "properties.bootstrap.server = '" CASE_KAFKA "') FORMAT PLAIN ENCODE JSON");
    assert_string_equal(get_sanitized_sql(state, source, false),
                        "CREATE SOURCE s (v int) WITH (connector = 'datagen', datagen.rows.per.second = '0')");
    assert_string_equal(get_sanitized_sql(state, "CREATE TABLE t (v int PRIMARY KEY) FROM cdc TABLE 'db.t'", true),
                        "CREATE TABLE t (v int PRIMARY KEY)");
    assert_string_equal(
        get_sanitized_sql(state,
                          "CREATE SINK k AS SELECT v FROM t -- why\nWITH (connector = 'kafka', topic = 'x', "
                          "backfill_order = FIXED(a -> b, c -> d)) FORMAT PLAIN ENCODE JSON",
                          true),
        "CREATE SINK k AS SELECT v FROM t WITH (connector = 'blackhole', backfill_order = FIXED(a -> b, c -> d))");
    assert_string_equal(
        get_sanitized_sql(
            state,
            "CREATE SOURCE s (a numeric, date timestamp with time zone, c struct<x int, y date>, d bool AS a > 1) "
            "WITH (connector = 'nats')",
            true),
        "CREATE SOURCE s (a numeric AS NULL::numeric, date timestamp with time zone, c struct<x int, y date> AS "
        "NULL::struct<x int, y date>, d bool AS a > 1) WITH (connector = 'datagen', datagen.rows.per.second = '0')");
    assert_null(get_sanitized_sql(state, "CREATE SOURCE s WITH (connector = 'mysql-cdc', hostname = 'h')", true));
}

int main()
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_sensitive_values_are_redacted),
        scratch_test(test_sanitized_sql_has_no_sensitive_values),
        scratch_test(test_alter_connector_without_option_list_is_skipped),
        scratch_test(test_unexpected_token_in_error_is_redacted),
        scratch_test(test_statements_without_secrets_are_unchanged),
        scratch_test(test_connector_replacement_keeps_job_options),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
