/* Tests that a statement with an unknown outcome invalidates the catalog state that it may affect. */
#include "common/text.h"
#include "tests/oracle/session.h"

#define UNKNOWN_SOURCE \
    "CREATE SOURCE s (x int) WITH (connector = 'posix_fs', posix_fs.root = 'd') FORMAT PLAIN ENCODE JSON"

static void test_possibly_existing_relation_makes_references_unknown(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    expect_unknown(&c, UNKNOWN_SOURCE);
    assert_contains(expect_unknown(&c, "CREATE MATERIALIZED VIEW m AS SELECT x FROM s").reason, "local files");
    assert_contains(expect_unknown(&c, "CREATE VIEW v AS SELECT x FROM m").reason, "public.m");
    expect_unknown(&c, "CREATE TABLE s (n int)");
    expect_unknown(&c, "CREATE MATERIALIZED VIEW o WITH (backfill_order = FIXED(a -> m))" JOIN_AB);
    expect_accepted(&c, "CREATE MATERIALIZED VIEW unrelated" JOIN_AB);
}

static void test_drop_of_possible_dependency_is_unknown(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    expect_unknown(&c, UNKNOWN_SOURCE);
    expect_unknown(&c, "CREATE MATERIALIZED VIEW m AS SELECT a.n FROM a JOIN s ON a.n = s.n");
    expect_accepted(&c, "DROP TABLE b");
    expect_unknown(&c, "DROP TABLE a");
    expect_unknown(&c, "SELECT n FROM a");
}

static void test_drop_of_unknown_relation_frees_name(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    expect_unknown(&c, UNKNOWN_SOURCE);
    expect_unknown(&c, "DROP SOURCE IF EXISTS s");
    expect_accepted(&c, "CREATE TABLE s (n int)");
}

static void test_unknown_rename_invalidates_both_names(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    expect_unknown(&c, UNKNOWN_SOURCE);
    expect_unknown(&c, "ALTER TABLE a RENAME TO s");
    expect_unknown(&c, "SELECT n FROM a");
    expect_unknown(&c, "SELECT n FROM s");
}

static void test_possible_index_makes_only_order_unpredicted(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    expect_unknown(&c, "CREATE INDEX i ON b USING hnsw (n)");
    assert_true(
        expect_accepted(&c, "CREATE MATERIALIZED VIEW m WITH (backfill_order = FIXED(a -> b))" JOIN_AB).unpredicted
        & UNPREDICTED_ORDER);
    expect_rejected(&c, "CREATE MATERIALIZED VIEW o WITH (backfill_order = FIXED(a -> c))" JOIN_AB);
}

static void test_background_job_is_unknown_until_wait(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    expect_accepted(&c, "SET background_ddl = true");
    expect_accepted(&c, "CREATE MATERIALIZED VIEW m" JOIN_AB);
    assert_contains(expect_unknown(&c, "SELECT n FROM m").reason, "WAIT");
    expect_accepted(&c, "WAIT");
    expect_accepted(&c, "SELECT n FROM m");
}

static void test_unknown_use_invalidates_session_until_next_use(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    expect_unknown(&c, "CREATE DATABASE d WITH barrier_interval_ms = 10");
    expect_unknown(&c, "USE d");
    expect_unknown(&c, "SELECT n FROM a");
    expect_accepted(&c, "USE dev");
    expect_accepted(&c, "SELECT n FROM a");
}

static void test_assumed_statement_always_creates_object(void **)
{
    static const char STALE[] = "CREATE MATERIALIZED VIEW m WITH (backfill_order = FIXED(old -> b))" JOIN_AB;
    static const char OPAQUE[] = "CREATE MATERIALIZED VIEW o AS SELECT gone FROM c";
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    oracle_assume(c.session, STALE, strlen(STALE));
    oracle_assume(c.session, OPAQUE, strlen(OPAQUE));
    expect_accepted(&c, "SELECT n FROM m");
    expect_unknown(&c, "SELECT gone FROM o");
    assert_contains(expect_rejected(&c, "CREATE TABLE o (n int)").message, "materialized view named o already exists");
}

static void test_preview_has_no_side_effects(void **)
{
    static const char *const STATEMENTS[] = {
        "DROP TABLE a CASCADE",
        "ALTER TABLE a RENAME TO z",
        "ALTER TABLE a DROP COLUMN n",
        "SET search_path = nowhere",
        "CREATE VIEW m AS SELECT 1",
        "BEGIN READ ONLY",
        "CREATE INDEX m ON b USING hnsw (n)",
        "SELECT 1; SELECT 2",
    };
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    for (size_t i = 0; i < COUNT(STATEMENTS); i++)
        assert_int_not_equal(oracle_preview(c.session, &c.arena, STATEMENTS[i], strlen(STATEMENTS[i])).outcome,
                             OUTCOME_REJECT);
    expect_accepted(&c, "CREATE MATERIALIZED VIEW m" JOIN_AB);
}

static void test_sessions_share_catalog_but_not_session_state(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    expect_accepted(&c, "CREATE TEMPORARY SOURCE s (n int) " DATAGEN);
    expect_accepted(&c, "SET search_path = nowhere");
    c.session = oracle_connect(c.oracle, nullptr);
    expect_accepted(&c, "SELECT n FROM a");
    expect_rejected(&c, "SELECT n FROM s");
}

static void test_oversized_statement_is_unknown_but_has_metadata(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    Text sql = {.arena = &c.arena};
    text_add(&sql, "CREATE MATERIALIZED VIEW m WITH (backfill_order = AUTO, REFRESH.interval.sec = 1) AS SELECT 1");
    while (sql.len <= ORACLE_MAX_STATEMENT_LENGTH)
        text_add(&sql, " + 1");
    Prediction p = expect_unknown(&c, text_str(&sql));
    assert_contains(p.reason, "limit");
    assert_true(p.statement.has_order && p.statement.has_refresh);
    expect_unknown(&c, "SELECT * FROM m");
}

static void test_invalid_utf8_and_nul_are_diagnosed(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    assert_int_equal(expect_rejected(&c, "CREATE TABLE \"caf\xE9\" (n int)").diagnostic.offset,
                     strlen("CREATE TABLE \"caf"));
    assert_contains(oracle_run(c.session, &c.arena, "FLUSH\0", 6).reason, "NUL");
    expect_accepted(&c, "");
}

static void test_rescale_during_possible_refresh_is_unknown(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    expect_accepted(&c, "CREATE SINK s FROM a WITH (connector = 'blackhole')");
    expect_accepted(&c, "CREATE MATERIALIZED VIEW busy WITH (refresh.interval.sec = 1) AS SELECT n FROM a");
    expect_accepted(&c, "CREATE MATERIALIZED VIEW idle WITH (refresh.interval.sec = 600) AS SELECT n FROM b");
    expect_accepted(&c, "ALTER TABLE b SET PARALLELISM = 1");
    expect_accepted(&c, "ALTER SINK s SET PARALLELISM = 1 DEFERRED");
    assert_contains(expect_unknown(&c, "ALTER SINK s SET PARALLELISM = 1").reason, "batch refresh is running");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_possibly_existing_relation_makes_references_unknown),
        cmocka_unit_test(test_drop_of_possible_dependency_is_unknown),
        cmocka_unit_test(test_drop_of_unknown_relation_frees_name),
        cmocka_unit_test(test_unknown_rename_invalidates_both_names),
        cmocka_unit_test(test_possible_index_makes_only_order_unpredicted),
        cmocka_unit_test(test_background_job_is_unknown_until_wait),
        cmocka_unit_test(test_unknown_use_invalidates_session_until_next_use),
        cmocka_unit_test(test_assumed_statement_always_creates_object),
        cmocka_unit_test(test_rescale_during_possible_refresh_is_unknown),
        cmocka_unit_test(test_preview_has_no_side_effects),
        cmocka_unit_test(test_sessions_share_catalog_but_not_session_state),
        cmocka_unit_test(test_oversized_statement_is_unknown_but_has_metadata),
        cmocka_unit_test(test_invalid_utf8_and_nul_are_diagnosed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
