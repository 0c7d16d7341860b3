/* Tests of diagnostics (offset, cause, hint) and known bug detection. */
#include "common/strutil.h"
#include "tests/oracle/session.h"

#define MV(options) "CREATE MATERIALIZED VIEW m WITH (" options ")"
#define REFRESHED MV("refresh.interval.sec = 60")

static void test_rejection_has_offset_cause_and_hint(void **)
{
    static const struct {
        const char *sql, *caret, *cause, *hint;
    } CASES[] = {
        {MV("backfill_order = 't1 -> t2'") JOIN_AB, "'t1", "not a string", "backfill_order = FIXED(t1 -> t2)"},
        {MV("backfill_order = 'auto'") JOIN_AB, "'auto'", "not a string", "backfill_order = AUTO"},
        {MV("backfill_order = FIXED(a -> b -> c)") JOIN_AB, "-> c", "chained", "FIXED(a -> b, b -> c)"},
        {MV("refresh = '10 minutes'") JOIN_AB, "refresh", "no option refresh", "refresh.interval.sec = 600"},
        {MV("refresh.interval.sec = '2h'") JOIN_AB, "'2h'", "no unit", "refresh.interval.sec = 7200"},
        {MV("backfill_order = FIXED(a -> c)") JOIN_AB, "c)", "does not read it", "scans public.a, public.b."},
        {MV("backfill_order = FIXED(a -> v)") JOIN_AB, "v)", "is a view", "scans public.a, public.b."},
        {MV("backfill_order = FIXED(s -> a)") " AS SELECT n FROM a UNION SELECT n FROM s", "s ->",
         "not a shared source", "public.a"},
        {MV("backfill_order = FIXED(a -> b, b -> a)") JOIN_AB, "FIXED", "public.a -> public.b -> public.a", "one edge"},
        {REFRESHED " AS SELECT n FROM a UNION SELECT n FROM v x", "v x", "public.s (behind the view public.v)",
         "table"},
        {"SELECT * FROM Mixed", "Mixed", "public.Mixed", "public.\"Mixed\""},
        {"DROP SOURCE s", "s", "public.v", "CASCADE"},
    };
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    expect_accepted(&c, "CREATE SOURCE s (n int) " DATAGEN);
    expect_accepted(&c, "CREATE VIEW v AS SELECT n FROM s");
    expect_accepted(&c, "CREATE TABLE \"Mixed\" (n int)");
    for (size_t i = 0; i < COUNT(CASES); i++) {
        Diagnostic diagnostic = expect_rejected(&c, CASES[i].sql).diagnostic;
        assert_memory_equal(CASES[i].sql + diagnostic.offset, CASES[i].caret, strlen(CASES[i].caret));
        assert_contains(diagnostic.cause, CASES[i].cause);
        assert_contains(diagnostic.hint, CASES[i].hint);
    }
}

#define PERCENTILE "CREATE MATERIALIZED VIEW m AS SELECT approx_percentile(0.5) WITHIN GROUP (ORDER BY n) FROM "
#define EVENTS(rule) "CREATE TABLE e (n int" rule ", at timestamp" rule ", WATERMARK FOR at AS at) APPEND ONLY"
#define ON_CLOSE(filter) "CREATE MATERIALIZED VIEW m AS SELECT * FROM e " filter " EMIT ON WINDOW CLOSE"
#define COUNTED "CREATE MATERIALIZED VIEW total AS SELECT count(*) AS rows FROM b"
#define LOOKS_UP_COUNT(left)                                                                                   \
    "CREATE MATERIALIZED VIEW m AS SELECT n FROM " left " JOIN total FOR SYSTEM_TIME AS OF PROCTIME() ON n = " \
    "total.rows"
#define WINDOWED_CTE                                                                                                \
    "CREATE MATERIALIZED VIEW m AS WITH w AS (SELECT n, count(*) AS c FROM a GROUP BY n) SELECT n, c FROM w UNION " \
    "ALL SELECT n, max(c) OVER "
#define UNALIGNED "SET streaming_enable_unaligned_join = true"
#define DELTA "SET streaming_enable_delta_join = true; SET streaming_use_snapshot_backfill = false"
#define ORDERED "CREATE MATERIALIZED VIEW o AS SELECT id, n FROM a ORDER BY n"
#define UNION_OF_FILTERED "CREATE MATERIALIZED VIEW m AS SELECT 1 AS x FROM o WHERE n > 1 UNION ALL SELECT 2 FROM b"
#define UNION_OF_DISTINCT                                                                                              \
    "CREATE MATERIALIZED VIEW m AS SELECT DISTINCT id, n FROM a WHERE id NOT IN (SELECT n FROM b) UNION SELECT id, n " \
    "FROM b"
#define UNION_OF_LOOKUP(condition)                                                                           \
    "CREATE MATERIALIZED VIEW m AS SELECT l.id FROM l JOIN a FOR SYSTEM_TIME AS OF PROCTIME() ON " condition \
    " UNION SELECT id FROM a"
#define LOOKUP_INPUT "CREATE TABLE l (id int PRIMARY KEY, n int, k int)"

static void test_trigger_statements_report_known_bugs(void **)
{
    static const struct {
        Release release;
        const char *setup, *sql, *known_bug;
    } CASES[] = {
        {RELEASE_3_2_0_ALPHA, REFRESHED JOIN_AB, "CREATE INDEX i ON m (n)", "index-on-refresh-view-crashes-server"},
        {RELEASE_3_2_0_ALPHA, REFRESHED JOIN_AB, "CREATE SUBSCRIPTION s FROM m WITH (retention = '1D')",
         "subscription-on-refresh-view-crashes-server"},
        {RELEASE_3_2_0_ALPHA, "", MV("backfill_rate_limit = 'x'") JOIN_AB, "bad-rate-limit-panics-frontend"},
        {RELEASE_3_2_0_ALPHA, "", MV("refresh.interval.sec = 18446744073709552") JOIN_AB, "refresh-interval-overflows"},
        {RELEASE_3_2_0_ALPHA, "", MV("refresh.interval.sec = 18446744073709551") JOIN_AB, ""},
        {RELEASE_3_2_0_ALPHA, "", REFRESHED " AS SELECT count(*) FROM (SELECT n FROM a UNION ALL VALUES (1)) u",
         "refresh-repeats-values"},
        {RELEASE_3_2_0_ALPHA, "CREATE INDEX i ON b (n, abs(id))",
         "CREATE MATERIALIZED VIEW m AS SELECT a.id FROM a JOIN b FOR SYSTEM_TIME AS OF PROCTIME() ON a.n = b.n",
         "temporal-join-on-index-crashes-server"},
        {RELEASE_3_2_0_ALPHA, "CREATE INDEX i ON b (n)",
         "CREATE MATERIALIZED VIEW m AS SELECT a.id FROM a JOIN b FOR SYSTEM_TIME AS OF PROCTIME() ON a.n = b.n", ""},
        {RELEASE_3_2_0_ALPHA, "",
         "CREATE SINK s AS SELECT max(n) AS m FROM a WITH (connector = 'blackhole', type = 'upsert', primary_key = "
         "'m')",
         "upsert-sink-of-one-row-crashes-server"},
        {RELEASE_3_2_0_ALPHA, "",
         "CREATE SINK s FROM a WITH (connector = 'blackhole', type = 'upsert', primary_key = 'id')", ""},
        {RELEASE_3_2_0_ALPHA, REFRESHED JOIN_AB, "DROP TABLE a CASCADE", ""},
        {RELEASE_3_2_0_ALPHA, "CREATE MATERIALIZED VIEW m (c) WITH (backfill_order = AUTO) AS SELECT n FROM a",
         "ALTER TABLE a RENAME TO z", "rename-with-columns-and-options-crashes-server"},
        {RELEASE_3_2_0_ALPHA, "CREATE MATERIALIZED VIEW m (c) AS SELECT n FROM a", "ALTER TABLE a RENAME TO z", ""},
        {RELEASE_3_2_0_ALPHA, "", MV("refresh.interval.sec = 9223372036854775808") JOIN_AB,
         "refresh-interval-wraps-to-zero-hangs-server"},
        {RELEASE_3_2_0_ALPHA, "",
         "CREATE MATERIALIZED VIEW m AS SELECT approx_percentile(0.5) WITHIN GROUP (ORDER BY n), count(DISTINCT n) "
         "FROM a",
         "percentile-beside-distinct-panics-frontend"},
        {RELEASE_3_2_0_ALPHA, "", "SELECT 1 FROM a JOIN b USING (n) JOIN (a p JOIN b q USING (n)) USING (n)",
         "nested-using-joins-lose-their-condition"},
        {RELEASE_3_2_0_ALPHA, "", "CREATE MATERIALIZED VIEW m AS SELECT n FROM a GROUP BY id, n",
         "grouped-column-misses-update-to-null"},
        {RELEASE_3_2_0_ALPHA, "", "CREATE MATERIALIZED VIEW m AS SELECT max(n) FROM a GROUP BY id", ""},
        {RELEASE_3_2_0_ALPHA, "CREATE TABLE log (id int PRIMARY KEY, n int) APPEND ONLY",
         "CREATE MATERIALIZED VIEW m AS SELECT n FROM log GROUP BY id, n", ""},
        {RELEASE_3_2_0_ALPHA, "", "SELECT id, n FROM a UNION CORRESPONDING BY (n) SELECT n, id FROM b",
         "corresponding-by-takes-the-wrong-column"},
        {RELEASE_3_2_0_ALPHA, "", "SELECT id, n FROM a UNION CORRESPONDING BY (n) SELECT id, n FROM b", ""},
        {RELEASE_3_2_0_ALPHA, "", "SELECT n FROM a UNION CORRESPONDING SELECT n::bigint AS n FROM b",
         "corresponding-of-two-types-panics-frontend"},
        {RELEASE_3_2_0_ALPHA, "", "SELECT 1 FROM a JOIN (a p JOIN b q USING (n)) USING (n)", ""},
        {RELEASE_3_2_0_ALPHA, "", "SELECT 1 FROM a ASOF JOIN b USING (n)", "asof-join-with-using-panics-frontend"},
        {RELEASE_3_2_0_ALPHA, REFRESHED JOIN_AB, "DROP SCHEMA public CASCADE",
         "drop-last-table-with-refresh-view-crashes-server"},
        {RELEASE_3_2_0_ALPHA, "", PERCENTILE "a", "percentile-of-null-crashes-server"},
        {RELEASE_3_2_0_ALPHA, "", PERCENTILE "a WHERE n IS NOT NULL", ""},
        {RELEASE_3_2_0_ALPHA, "", PERCENTILE "a GROUP BY id", ""},
        {RELEASE_3_2_0_ALPHA, "", PERCENTILE "(SELECT a.n FROM a JOIN b ON a.n = b.n) j", ""},
        {RELEASE_3_2_0_ALPHA, EVENTS(" NOT NULL"), PERCENTILE "e", ""},
        {RELEASE_3_2_0_ALPHA, EVENTS(" NOT NULL"), PERCENTILE "(SELECT e.n FROM a LEFT JOIN e ON a.id = e.n) j",
         "percentile-of-null-crashes-server"},
        {RELEASE_3_2_0_ALPHA, EVENTS(""), ON_CLOSE(""), "null-watermark-on-window-close-crashes-server"},
        {RELEASE_3_2_0_ALPHA, EVENTS(""), ON_CLOSE("WHERE at > '2020-01-01'"), ""},
        {RELEASE_3_2_0_ALPHA, EVENTS(" NOT NULL"), ON_CLOSE(""), ""},
        {RELEASE_3_2_0_ALPHA, COUNTED, LOOKS_UP_COUNT("a"), "temporal-join-on-one-worker-view-crashes-server"},
        {RELEASE_3_2_0_ALPHA, EVENTS(" NOT NULL"),
         "CREATE MATERIALIZED VIEW m AS SELECT sum(n), approx_percentile(0.5) WITHIN GROUP (ORDER BY n) FROM e WHERE "
         "at > now()",
         ""},
        {RELEASE_3_2_0_ALPHA, "", "CREATE MATERIALIZED VIEW m AS WITH c AS CHANGELOG FROM a SELECT n FROM c", ""},
        {RELEASE_3_2_0_ALPHA, COUNTED "; " EVENTS(""), LOOKS_UP_COUNT("e"), ""},
        {RELEASE_3_2_0_ALPHA, "", WINDOWED_CTE "(PARTITION BY n) FROM w", "nested-shared-subplans-crash-server"},
        {RELEASE_3_2_0_ALPHA, "", WINDOWED_CTE "(PARTITION BY n ORDER BY c) FROM w", ""},
        {RELEASE_3_2_0_ALPHA, UNALIGNED, "CREATE MATERIALIZED VIEW m AS SELECT a.n FROM a FULL JOIN b ON a.n = b.n",
         "unaligned-full-join-panics-frontend"},
        {RELEASE_3_2_0_ALPHA, UNALIGNED, "CREATE MATERIALIZED VIEW m AS SELECT a.n FROM a LEFT JOIN b ON a.n = b.n",
         ""},
        {RELEASE_3_2_0_ALPHA, DELTA,
         "CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM a JOIN b USING (id) GROUP BY a.id",
         "delta-join-under-join-panics-frontend"},
        {RELEASE_3_2_0_ALPHA, DELTA,
         "CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM a JOIN b USING (id) GROUP BY a.n", ""},
        {RELEASE_3_2_0_ALPHA, ORDERED, UNION_OF_FILTERED, "filtered-scan-under-union-panics-frontend"},
        {RELEASE_3_2_0_ALPHA, ORDERED "; SET streaming_use_snapshot_backfill = false", UNION_OF_FILTERED, ""},
        {RELEASE_3_2_0_ALPHA, ORDERED,
         "CREATE SINK s AS SELECT * FROM o WHERE n IN (1, 2) WITH (connector = 'blackhole')",
         "filtered-scan-under-union-panics-frontend"},
        {RELEASE_2_8, ORDERED, UNION_OF_FILTERED, ""},
        {RELEASE_NEWEST, "", UNION_OF_DISTINCT, "union-over-narrowed-key-panics-frontend"},
        {RELEASE_3_2_0, "", UNION_OF_DISTINCT, ""},
        {RELEASE_NEWEST, LOOKUP_INPUT, UNION_OF_LOOKUP("l.n = a.id AND l.k = a.n"),
         "union-over-narrowed-key-panics-frontend"},
        {RELEASE_3_1_2, LOOKUP_INPUT, UNION_OF_LOOKUP("l.n = a.id AND l.k = a.n"),
         "union-over-narrowed-key-panics-frontend"},
        {RELEASE_NEWEST, LOOKUP_INPUT, UNION_OF_LOOKUP("l.n = a.id"), ""},
        {RELEASE_3_2_0_ALPHA, ORDERED, "CREATE INDEX i ON o ((id + 1)) INCLUDE (id)",
         "index-without-storage-key-panics-frontend"},
        {RELEASE_3_2_0_ALPHA, ORDERED, "CREATE INDEX i ON o ((id + 1)) INCLUDE (id, n)", ""},
        {RELEASE_3_2_0_ALPHA, ORDERED, "CREATE INDEX i ON o (id) INCLUDE (id)", ""},
        {RELEASE_3_2_0_ALPHA, REFRESHED JOIN_AB,
         "ALTER MATERIALIZED VIEW m SET CONFIG (streaming.developer.chunk_size = 3)", ""},
        {RELEASE_3_2_0_ALPHA, "RECOVER; " REFRESHED JOIN_AB, "EXPLAIN ANALYZE TABLE a", ""},
        {RELEASE_2_6, "", MV("backfill_order = FIXED(a -> c)") JOIN_AB, "unused-relation-in-order-crashes-meta"},
        {RELEASE_2_6, "", "EXPLAIN (BACKFILL, FORMAT DOT) " MV("backfill_order = FIXED(a -> c)") JOIN_AB, ""},
        {RELEASE_2_6, "", MV("backfill_order = FIXED(a -> c, c -> a)") JOIN_AB, ""},
        {RELEASE_2_6, "", MV("backfill_order = FIXED(a -> b, a -> b)") JOIN_AB, "repeated-edge-crashes-meta"},
        {RELEASE_2_7, "", MV("backfill_order = FIXED(a -> b, a -> b)") JOIN_AB, ""},
    };
    for (size_t i = 0; i < COUNT(CASES); i++) {
        CLUSTER(c, CASES[i].release);
        Strings setup = str_split_trim(&c.arena, CASES[i].setup, ";");
        vec_each (sql, &setup)
            expect_accepted(&c, *sql);
        Prediction p = run_sql(&c, CASES[i].sql);
        assert_int_not_equal(p.outcome, OUTCOME_UNKNOWN);
        assert_string_equal(p.known_bug ? p.known_bug : "", CASES[i].known_bug);
        assert_true(!p.known_bug || (p.diagnostic.cause && p.diagnostic.hint));
    }
}

static void test_all_triggered_bugs_are_reported(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    Prediction p = expect_accepted(
        &c, MV("refresh.interval.sec = 18446744073709552") " AS SELECT approx_percentile(0.5) WITHIN GROUP (ORDER BY "
                                                           "n) FROM (SELECT n FROM a UNION ALL VALUES (1)) u");
    assert_string_equal(p.known_bug, "refresh-interval-overflows");
    assert_true(has_known_bug(filter_data_independent_bugs(p.known_bugs), "refresh-repeats-values"));
    assert_true(has_known_bug(p.known_bugs, "percentile-of-null-crashes-server"));
    assert_false(has_known_bug(filter_data_independent_bugs(p.known_bugs), "percentile-of-null-crashes-server"));
    assert_false(has_known_bug(p.known_bugs, "bad-rate-limit-panics-frontend"));
}

static void test_job_reports_flag_sources(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    expect_accepted(&c, "CREATE SOURCE s (n int) " DATAGEN);
    Prediction p = expect_accepted(&c, "CREATE MATERIALIZED VIEW m AS SELECT n FROM a UNION ALL SELECT n FROM s");
    assert_int_equal(p.flag_sources.len, 3);
    const FlagSource *source = &vec_last(&p.flag_sources);
    assert_string_equal(source->node, "StreamSource");
    assert_string_equal(source->relation, "public.s");
    assert_int_equal(source->flags, 1);
    assert_string_equal(get_fragment_flag_name(0), "SOURCE");
    assert_true(p.statement.creates_job);
    assert_true(bitset_contains(&p.statement.operators, STREAM_UNION));
}

static void test_emit_on_window_close_is_nondeterministic(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    expect_accepted(&c, "CREATE TABLE w (at timestamp, WATERMARK FOR at AS at) APPEND ONLY");
    assert_true(expect_accepted(&c, "CREATE MATERIALIZED VIEW m AS SELECT at FROM w").statement.is_deterministic);
    assert_false(expect_accepted(&c, "CREATE MATERIALIZED VIEW e AS SELECT at FROM w EMIT ON WINDOW CLOSE")
                     .statement.is_deterministic);
}

static void test_asof_join_is_nondeterministic(void **)
{
    CLUSTER(c, RELEASE_3_2_0_ALPHA);
    expect_accepted(&c, "CREATE TABLE w (k int, at int, v int)");
    assert_false(expect_accepted(
                     &c, "CREATE MATERIALIZED VIEW m AS SELECT r.v FROM w ASOF JOIN w r ON w.k = r.k AND w.at > r.at")
                     .statement.is_deterministic);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rejection_has_offset_cause_and_hint),
        cmocka_unit_test(test_trigger_statements_report_known_bugs),
        cmocka_unit_test(test_all_triggered_bugs_are_reported),
        cmocka_unit_test(test_job_reports_flag_sources),
        cmocka_unit_test(test_emit_on_window_close_is_nondeterministic),
        cmocka_unit_test(test_asof_join_is_nondeterministic),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
