/* Tests of objects that need a license or an external system, for which tests/oracle/answers has no responses. */
#include "tests/oracle/session.h"

#define VIEW "CREATE MATERIALIZED VIEW m AS "
#define MYSQL_SOURCE                                                                                              \
    "CREATE SOURCE s WITH (connector = 'mysql-cdc', hostname = 'h', port = '1', username = 'u', password = 'p', " \
    "database.name = 'd')"
#define KAFKA_OPTIONS "connector = 'kafka', topic = 't', properties.bootstrap.server = 'b:1'"

static void test_external_function_is_bound_by_its_signature(void **)
{
    CLUSTER(c, RELEASE_3_3_0_ALPHA);
    expect_rejected(&c, VIEW "SELECT twice(n) AS x FROM a");
    expect_accepted(&c, "CREATE FUNCTION twice(x int) RETURNS int LANGUAGE javascript AS $$ return 2 * x; $$");
    expect_rejected(&c, VIEW "SELECT twice(n, n) AS x FROM a");
    expect_accepted(&c, VIEW "SELECT twice(n) + 1 AS x FROM a");
    expect_rejected(&c, "DROP FUNCTION twice");
}

static void test_option_requires_declared_secret(void **)
{
    static const char SOURCE[] = "CREATE SOURCE s (n int) WITH (" KAFKA_OPTIONS
                                 ", properties.sasl.password = SECRET p) FORMAT PLAIN ENCODE JSON";
    CLUSTER(c, RELEASE_3_3_0_ALPHA);
    expect_rejected(&c, SOURCE);
    expect_accepted(&c, "CREATE SECRET p WITH (backend = 'meta') AS 'x'");
    expect_accepted(&c, SOURCE);
    expect_rejected(&c, "DROP SECRET p");
}

static void test_iceberg_table_requires_connection(void **)
{
    static const char TABLE[] = "CREATE TABLE t (id int PRIMARY KEY, v int) ENGINE = iceberg";
    CLUSTER(c, RELEASE_3_3_0_ALPHA);
    expect_rejected(&c, TABLE);
    expect_accepted(&c,
                    "CREATE CONNECTION lake WITH (type = 'iceberg', warehouse.path = 's3://b', hosted_catalog = true)");
    expect_accepted(&c, "SET iceberg_engine_connection = 'public.lake'");
    expect_accepted(&c, TABLE);
    expect_rejected(&c, VIEW "SELECT missing FROM t");
    expect_accepted(&c, VIEW "SELECT v FROM t");
}

static void test_cdc_table_has_declared_columns(void **)
{
    CLUSTER(c, RELEASE_3_3_0_ALPHA);
    expect_accepted(&c, MYSQL_SOURCE);
    expect_rejected(&c, "CREATE TABLE t (id int, v int) FROM s TABLE 'd.t'");
    expect_accepted(&c, "CREATE TABLE t (id int PRIMARY KEY, v int) FROM s TABLE 'd.t'");
    expect_rejected(&c, VIEW "SELECT missing FROM t");
    expect_accepted(&c, VIEW "SELECT v FROM t");
}

static void test_column_of_external_schema_is_unknown(void **)
{
    CLUSTER(c, RELEASE_3_3_0_ALPHA);
    expect_accepted(&c, MYSQL_SOURCE);
    expect_accepted(&c, "CREATE TABLE t (*) FROM s TABLE 'd.t'");
    expect_accepted(&c, VIEW "SELECT * FROM t");
    expect_unknown(&c, "CREATE MATERIALIZED VIEW named AS SELECT v FROM t");
    expect_unknown(&c, "CREATE MATERIALIZED VIEW keyed AS WITH l AS CHANGELOG FROM t KEY (id) SELECT id FROM l");
}

static void test_unpredicted_message_has_cause_and_hint(void **)
{
    static const char *const STATEMENTS[] = {
        VIEW "SELECT id, FROM a",
        VIEW "SELECT `id` FROM a",
        VIEW "SELECT TRY_CAST(n AS varchar) AS x FROM a",
        "CREATE SOURCE s (n int) WITH (connector = 'kafak') FORMAT PLAIN ENCODE JSON",
        "CREATE SOURCE s (n int) WITH (connector = 'kafka') FORMAT PLAIN ENCODE JSON",
    };
    CLUSTER(c, RELEASE_3_3_0_ALPHA);
    for (size_t i = 0; i < COUNT(STATEMENTS); i++) {
        Prediction p = expect_rejected(&c, STATEMENTS[i]);
        assert_true(p.unpredicted & UNPREDICTED_MESSAGE);
        assert_non_null(p.diagnostic.cause);
        assert_non_null(p.diagnostic.hint);
    }
}

static void test_bug_that_needs_null_is_not_reported_for_not_null_column(void **)
{
    CLUSTER(c, RELEASE_3_1_2);
    expect_accepted(&c, "CREATE TABLE nullable (ts timestamp, WATERMARK FOR ts AS ts) APPEND ONLY");
    expect_accepted(&c, "CREATE TABLE required (ts timestamp NOT NULL, WATERMARK FOR ts AS ts) APPEND ONLY");
    assert_non_null(expect_accepted(&c, VIEW "SELECT * FROM nullable EMIT ON WINDOW CLOSE").known_bug);
    expect_accepted(&c, "DROP MATERIALIZED VIEW m");
    assert_null(expect_accepted(&c, VIEW "SELECT * FROM required EMIT ON WINDOW CLOSE").known_bug);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_external_function_is_bound_by_its_signature),
        cmocka_unit_test(test_option_requires_declared_secret),
        cmocka_unit_test(test_iceberg_table_requires_connection),
        cmocka_unit_test(test_cdc_table_has_declared_columns),
        cmocka_unit_test(test_column_of_external_schema_is_unknown),
        cmocka_unit_test(test_unpredicted_message_has_cause_and_hint),
        cmocka_unit_test(test_bug_that_needs_null_is_not_reported_for_not_null_column),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
