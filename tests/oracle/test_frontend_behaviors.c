/* The responses on both sides of each row of FRONTEND_BEHAVIORS since 3.0, derived from the server's source code. */
#include "common/strutil.h"
#include "tests/oracle/answers.h"
#include "tests/oracle/session.h"

#define SOURCE "CREATE SOURCE s (n int) " DATAGEN
#define SINK "CREATE SINK k FROM a WITH (connector = 'blackhole')"
#define VIEW "CREATE MATERIALIZED VIEW m AS "
#define EVENTS "CREATE TABLE w (id int, ts timestamp)"
#define BOTH_OPTIONS "CREATE MATERIALIZED VIEW m (x) WITH (backfill_order = AUTO) AS SELECT n FROM a"

static const char ACCEPTED[] = "accepted", UNKNOWN[] = "unknown";

/* `before` and `after` are ACCEPTED, UNKNOWN, or a part of the formatted prediction. `setup` may be null. */
typedef struct VersionCase {
    const char *since, *setup, *sql, *before, *after;
} VersionCase;

static void check_cases(const VersionCase cases[], size_t count)
{
    for (const VersionCase *test = cases; test < cases + count; test++) {
        for (Release release = RELEASE_3_0_0; release < RELEASE_COUNT; release++) {
            CLUSTER(c, release);
            Strings setup = str_split(&c.arena, test->setup, ';');
            vec_each (sql, &setup)
                expect_accepted(&c, *sql);
            Prediction p = run_sql(&c, test->sql);
            const char *expected = release_is_since(release, test->since) ? test->after : test->before;
            const char *actual = p.outcome == OUTCOME_UNKNOWN                    ? UNKNOWN
                                 : p.outcome == OUTCOME_ACCEPT && !p.notices.len ? ACCEPTED
                                                                                 : format_prediction(&c.arena, &p);
            if (!strstr(actual, expected))
                fail_msg("%s\non %s: expected `%s`, got `%s` (%s)", test->sql, release_get_name(release), expected,
                         actual, p.reason ? p.reason : "");
        }
    }
}

static void test_query_syntax_depends_on_release(void **)
{
    static const VersionCase CASES[] = {
        {"3.0.5 3.1.1 3.2.0", nullptr, VIEW "WITH l AS CHANGELOG FROM a KEY (n) SELECT id FROM l",
         "query body, found: KEY", ACCEPTED},
        {"3.0.5 3.1.1 3.2.0", nullptr, VIEW "WITH l AS CHANGELOG FROM a KEY (n, n) SELECT id FROM l", "found: KEY",
         "Changelog key column \"n\" specified more than once"},
        {"3.0.5 3.1.1 3.2.0", nullptr, VIEW "WITH l AS CHANGELOG FROM a KEY (_rw_timestamp) SELECT id FROM l",
         "found: KEY", "must not be hidden"},
        {"3.2.0", nullptr, VIEW "WITH l AS CHANGELOG FROM public.a DISTRIBUTED BY (n) SELECT id FROM l",
         "found: DISTRIBUTED", ACCEPTED},
        {"3.2.0", nullptr, VIEW "WITH l AS CHANGELOG FROM a KEY (id) DISTRIBUTED BY (n) SELECT id FROM l",
         "sql parser error", "Changelog DISTRIBUTED BY columns \"n\" are not included in KEY"},
        {"3.1.1 3.2.0", "CREATE TABLE e (n int) APPEND ONLY;SET streaming_use_snapshot_backfill = false",
         VIEW "SELECT e.n FROM e BROADCAST LEFT JOIN b FOR SYSTEM_TIME AS OF PROCTIME() ON e.n = b.id",
         "missing FROM-clause entry", ACCEPTED},
        {"3.1.1 3.2.0", nullptr, "SELECT b.n FROM a BROADCAST JOIN b ON true", ACCEPTED,
         "after BROADCAST JOIN, found: BROADCAST"},
        {"3.1.1 3.2.0", nullptr, "SELECT broadcast.n FROM a AS broadcast JOIN b ON true", ACCEPTED, ACCEPTED},
        {"3.2.0", nullptr, "SELECT id IS DISTINCT FROM n AND true FROM a", "error: XX000", ACCEPTED},
        {"3.2.0", nullptr, "CREATE VIEW v WITH (backfill_order = \"fixed\"()) AS SELECT 1 AS n", ACCEPTED,
         "expected backfill order strategy"},
        {"3.3.0-alpha", nullptr, "CREATE TABLE", "error: XX000", "error: 42601"},
        {"3.3.0-alpha", nullptr, "SELECT 'open", "error: XX000", "error: 42601"},
        {"3.3.0-alpha", nullptr, "ALTER TABLE a TRUNCATE", "error: XX000", "error: 42601"},
    };
    check_cases(CASES, COUNT(CASES));
}

static void test_binding_depends_on_release(void **)
{
    static const VersionCase CASES[] = {
        {"3.1.0", nullptr, "WITH t AS (SELECT 1 AS n) SELECT 1 FROM t, t", "Duplicated table name",
         "table name \"t\" specified more than once"},
        {"3.1.0", nullptr, "SELECT a.* FROM public.a", "Item not found: relation \"a\"", ACCEPTED},
        {"3.1.0", EVENTS, "SELECT * FROM gap_fill(w, ts, INTERVAL '0' SECOND)", "cannot be zero", "must be positive"},
        {"3.1.0", EVENTS, VIEW "SELECT * FROM gap_fill(w, ts, INTERVAL '1' HOUR, PARTITION_BY(ts))",
         "Unsupported fill strategy: partition_by", "cannot include the time column"},
        {"3.1.0", nullptr, "CREATE TABLE t (n int, ts timestamptz AS now())", "fail to bind expression in",
         "failed to bind the expression in"},
        {"3.2.0", nullptr, "SELECT id FROM a, b", "internal error: Ambiguous column name: id",
         "Invalid reference: column reference \"id\" is ambiguous"},
        {"3.2.0", nullptr, "SELECT 1 FROM a, b WHERE EXISTS (SELECT n)", "Invalid column: n", "\"n\" is ambiguous"},
        {"3.2.0", nullptr, "SELECT 1 FROM a FULL JOIN b USING (n) WHERE EXISTS (SELECT n)", "Invalid column: n",
         ACCEPTED},
        {"3.2.0", nullptr, "CREATE TABLE t (s struct<x int, x int>[])", ACCEPTED,
         "struct field \"x\" specified more than once"},
        {"3.2.0", nullptr, "DELETE FROM a RETURNING _rw_timestamp", ACCEPTED, "system columns are not supported"},
    };
    check_cases(CASES, COUNT(CASES));
}

static void test_wrong_kind_error_depends_on_release(void **)
{
    static const VersionCase CASES[] = {
        {"3.2.0", nullptr, "DROP MATERIALIZED VIEW a", "Invalid input syntax: Use `DROP TABLE`", "error: 42809"},
        {"3.2.0", nullptr, "DROP VIEW a", "view not found: a",
         "1: Catalog error\n|   2: Use `DROP TABLE` to drop a table."},
        {"3.2.0", SINK, "DROP INDEX k", "index not found: k", "Use `DROP SINK` to drop a sink."},
        {"3.2.0", SINK, "DROP TABLE IF EXISTS k", ACCEPTED, ACCEPTED},
        {"3.2.0", SINK, "SELECT * FROM k", "table or source not found: k", "cannot query sink \"k\""},
        {"3.2.0", SOURCE, "DELETE FROM s", "table not found: s", "cannot change source \"s\""},
        {"3.3.0-alpha", VIEW "SELECT n FROM a", "COMMENT ON TABLE m IS 'x'", ACCEPTED,
         "Wrong object type: m is not a table"},
        {"3.3.0-alpha", VIEW "SELECT n FROM a", "COMMENT ON MATERIALIZED VIEW m IS 'x'", "comment object_type",
         ACCEPTED},
        {"3.3.0-alpha", nullptr, "COMMENT ON COLUMN dev.public.a.n IS 'x'", UNKNOWN, ACCEPTED},
        {"3.3.0-alpha", nullptr, "COMMENT ON COLUMN a.x IS 'x'", UNKNOWN, "Item not found: Invalid column: x"},
    };
    check_cases(CASES, COUNT(CASES));
}

static void test_connector_checks_depend_on_release(void **)
{
    static const VersionCase CASES[] = {
        {"3.0.6 3.1.1 3.2.0", nullptr, "CREATE SOURCE rw_catalog.s (n int NOT NULL) " DATAGEN, "NOT NULL constraint",
         "permission denied"},
        {"3.0.6 3.1.2 3.2.0", nullptr, SOURCE " FORMAT PLAIN ENCODE AVRO", "missing either a schema location",
         "does not support format Plain with encode Avro"},
        {"3.1.0", nullptr, "CREATE SINK k AS SELECT n FROM a WITH (connector = 'blackhole', snapshot = 'false')",
         "only support `CREATE SINK FROM MV or TABLE`", ACCEPTED},
        {"3.1.1 3.2.0", nullptr, "CREATE SOURCE t (*) FROM s TABLE 'd.t'", "found: FROM", "require exactly"},
        {"3.1.1 3.2.0", "CREATE SOURCE s WITH (connector = 'mysql-cdc')",
         "CREATE SOURCE t (*) WITH (snapshot = 'false') FROM s TABLE 'd.t'", "found: FROM", ACCEPTED},
        {"3.1.2 3.2.0", "CREATE TABLE t (n int) " DATAGEN, "ALTER SOURCE t SET SCHEMA x", "schema not found",
         "Use `ALTER TABLE`"},
        {"3.1.2 3.2.0", "CREATE TABLE t (n int) " DATAGEN ";" SOURCE, "ALTER SOURCE s SWAP WITH t", UNKNOWN,
         "Use `ALTER TABLE`"},
        {"3.2.0", nullptr, SOURCE " ROW FORMAT JSON", ACCEPTED, "description of the format, found: ROW"},
        {"3.2.0", nullptr, "CREATE SOURCE s WITH (connector = 'mysql-cdc', source_rate_limit = 0)", ACCEPTED,
         "`source_rate_limit` cannot be 0"},
        {"3.2.0", "CREATE TABLE t (x int AS n + 1, n int)",
         "CREATE SINK k INTO t AS SELECT true AS p FROM a WITH (type = 'append-only', force_append_only = 'true')",
         ACCEPTED, "column type mismatch"},
        {"3.2.0", nullptr, "VACUUM ORPHAN a", "expected end of statement", "can only be used on Iceberg"},
    };
    check_cases(CASES, COUNT(CASES));
}

static void test_variables_depend_on_release(void **)
{
    static const char MISSING[] = "Unrecognized config entry";
    static const VersionCase CASES[] = {
        {"3.1.2 3.2.0", nullptr, "SET streaming_project_expr_inflight_request_concurrency = 13", MISSING, ACCEPTED},
        {"3.2.0", nullptr, "SET visibility_mode = 'all'", ACCEPTED, MISSING},
        {"3.2.0", nullptr, "SET batch_read_latest_committed = true", MISSING, ACCEPTED},
        {"3.2.0", nullptr, "SET enable_locality_sort_buffer = false", MISSING, ACCEPTED},
        {"3.3.0-alpha", nullptr, "SET streaming_parallelism_for_backfill = 0", "Invalid value `adaptive`", ACCEPTED},
        {"3.3.0-alpha", nullptr, "SET streaming_parallelism_for_backfill = 'bounded(2)'", "Only `default` or fixed",
         "must be `default`, `adaptive`, or a positive integer."},
    };
    check_cases(CASES, COUNT(CASES));
}

static void test_job_checks_depend_on_release(void **)
{
    static const VersionCase CASES[] = {
        {"3.1.0", nullptr,
         "CREATE MATERIALIZED VIEW m WITH (cloud.serverless_backfill_enabled = true) AS SELECT n FROM a",
         "Invalid input syntax: Serverless", "Invalid parameter: Serverless"},
        {"3.2.0", "CREATE SINK k INTO a FROM b", "DROP TABLE a", ACCEPTED,
         "table used by 1 other objects. \n| DETAIL: sink public.k depends on it"},
        {"3.2.0", "CREATE SINK i INTO a FROM b;" SINK, "DROP TABLE a", "used by 1 other",
         "sink public.i depends on it\n| sink public.k depends on it"},
        {"3.2.0", "CREATE SINK k INTO a FROM b;DROP TABLE a CASCADE", "DROP TABLE b", ACCEPTED, ACCEPTED},
        {"3.2.0", "CREATE DATABASE other;USE other", VIEW "SELECT n FROM dev.public.a", "not subscribed", ACCEPTED},
        {"3.2.0", VIEW "SELECT count(*) AS n FROM a", "CREATE INDEX i ON m (n)", ACCEPTED,
         "notice: index \"i\" will never be used by the planner: \"m\" has no primary key"},
        {"3.2.0", "CREATE MATERIALIZED VIEW m AS SELECT id, n FROM a ORDER BY n",
         "CREATE INDEX i ON m (abs(id)) INCLUDE (id)", ACCEPTED, "does not store primary key column(s) \"n\" of \"m\""},
        {"3.2.0", nullptr, "CREATE TABLE t (n int) WITH (dml_rate_limit = 'x')", "ParseIntError",
         "`dml_rate_limit` must be a non-negative integer, but got `x`"},
        {"3.2.0", BOTH_OPTIONS, "ALTER MATERIALIZED VIEW m RENAME TO n", ACCEPTED,
         "2: failed to rename m\n|   3: failed to parse the stored definition"},
        {"3.2.0", BOTH_OPTIONS, "ALTER TABLE a RENAME TO z", ACCEPTED, "failed to update the definition of m"},
    };
    check_cases(CASES, COUNT(CASES));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_query_syntax_depends_on_release),
        cmocka_unit_test(test_binding_depends_on_release),
        cmocka_unit_test(test_wrong_kind_error_depends_on_release),
        cmocka_unit_test(test_connector_checks_depend_on_release),
        cmocka_unit_test(test_variables_depend_on_release),
        cmocka_unit_test(test_job_checks_depend_on_release),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
