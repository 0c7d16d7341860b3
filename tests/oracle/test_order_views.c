/* Views in FIXED. Expected values are derived from the server's `plan_fixed_strategy`. */
#include "tests/oracle/answers.h"
#include "tests/oracle/session.h"

#define JOIN_ABC "SELECT ab.n FROM ab JOIN c ON ab.n = c.n"
#define SHARED_NOTICE "notice: Ignoring the order between relations read by both sides of backfill_order edge "

static void create_views(Cluster *c)
{
    expect_accepted(c, "CREATE VIEW va AS SELECT id, n FROM a");
    expect_accepted(c, "CREATE VIEW ab AS SELECT va.n FROM va JOIN b ON va.n = b.n");
    expect_accepted(c, "CREATE VIEW bc AS SELECT b.n FROM b JOIN c ON b.n = c.n");
    expect_accepted(c, "CREATE VIEW constants AS SELECT 1 AS n");
    expect_accepted(c, "CREATE SOURCE unshared (n int) " DATAGEN);
    expect_accepted(c, "CREATE SOURCE shared (n int) WITH (connector = 'kafka', topic = 't', "
                       "properties.bootstrap.server = 'k:1') FORMAT PLAIN ENCODE JSON");
    expect_accepted(c, "CREATE VIEW over_shared AS SELECT n FROM shared");
    expect_accepted(c, "SET streaming_use_snapshot_backfill = false");
}

static Prediction explain_order(Cluster *c, const char *edges, const char *query)
{
    return run_sql(
        c, arena_printf(
               &c->arena,
               "EXPLAIN (BACKFILL, FORMAT DOT) CREATE MATERIALIZED VIEW m WITH (backfill_order = FIXED(%s)) AS %s",
               edges, query));
}

static void test_view_expands_to_its_scans(void **)
{
    static const struct {
        const char *edges, *query, *expected;
    } CASES[] = {
        {"ab -> c", JOIN_ABC, "order: public.a -> public.c\norder: public.b -> public.c\n"},
        {"c -> va", JOIN_ABC, "order: public.c -> public.a\n"},
        {"ab -> b", JOIN_ABC, SHARED_NOTICE "ab -> b\norder: public.a -> public.b\n"},
        {"va -> public.ab", JOIN_ABC, SHARED_NOTICE "va -> public.ab\norder: public.a -> public.b\n"},
        {"ab -> bc", "SELECT n FROM ab UNION ALL SELECT n FROM bc",
         SHARED_NOTICE
         "ab -> bc\norder: public.a -> public.b\norder: public.a -> public.c\norder: public.b -> public.c\n"},
        {"va -> b", "WITH t AS (SELECT n FROM va) SELECT n FROM b WHERE n IN (SELECT n FROM t)",
         "order: public.a -> public.b\n"},
        {"over_shared -> a", "SELECT n FROM over_shared UNION ALL SELECT n FROM a",
         "order: public.shared -> public.a\n"},
    };
    CLUSTER(c, RELEASE_3_3_0_ALPHA);
    create_views(&c);
    for (size_t i = 0; i < COUNT(CASES); i++) {
        Prediction p = explain_order(&c, CASES[i].edges, CASES[i].query);
        assert_string_equal(format_prediction(&c.arena, &p), CASES[i].expected);
    }
}

static void test_view_errors_follow_order_of_checks(void **)
{
    static const struct {
        const char *edges, *query, *expected;
    } CASES[] = {
        {"bc -> c", JOIN_ABC, "View 'bc' specified in backfill_order is not used in the query"},
        {"va -> c", "SELECT n FROM c WHERE false AND EXISTS (SELECT 1 FROM va)",
         "View 'va' specified in backfill_order is not used in the query"},
        {"va -> c", "SELECT n FROM a WHERE true OR n IN (SELECT n FROM va)",
         "View 'va' specified in backfill_order is not used in the query"},
        {"va -> b", "WITH t AS (SELECT n FROM va) SELECT a.n FROM a JOIN b ON a.n = b.n", "View 'va' specified"},
        {"va -> b", "SELECT CASE 1 WHEN 1 THEN n ELSE (SELECT max(n) FROM va) END AS n FROM b", "View 'va' specified"},
        {"constants -> a", "SELECT n FROM constants UNION ALL SELECT n FROM a",
         "View 'constants' specified in backfill_order reads no table or shared source in the query"},
        {"va -> a", JOIN_ABC,
         "backfill_order edge va -> a specifies no order, because both sides read the same tables or sources"},
        {"va -> va", JOIN_ABC, "has a cycle"},
        {"ab -> c, c -> va", JOIN_ABC, "has a cycle"},
        {"bc -> missing", JOIN_ABC, "table not found: missing"},
        {"bc -> public.missing", JOIN_ABC, "table, source or view not found: missing"},
        {"bc -> unshared", JOIN_ABC, "View 'bc' specified"},
        {"a -> a, va -> a, missing -> a", JOIN_ABC, "specifies no order"},
    };
    CLUSTER(c, RELEASE_3_3_0_ALPHA);
    create_views(&c);
    for (size_t i = 0; i < COUNT(CASES); i++)
        assert_contains(explain_order(&c, CASES[i].edges, CASES[i].query).message, CASES[i].expected);
}

static void test_view_matches_index_scan_of_its_table(void **)
{
    CLUSTER(c, RELEASE_3_3_0_ALPHA);
    create_views(&c);
    expect_accepted(&c, "CREATE INDEX a_by_n ON a (n)");
    Prediction p = explain_order(&c, "va -> c", "SELECT va.n FROM va JOIN c ON va.n = c.n");
    assert_string_equal(format_prediction(&c.arena, &p), "order: public.a_by_n -> public.c\n");
}

static void test_view_shadows_later_schema_only_if_edges_take_views(void **)
{
    for (Release release = RELEASE_3_1_0; release < RELEASE_COUNT; release++) {
        CLUSTER(c, release);
        expect_accepted(&c, "CREATE SCHEMA s");
        expect_accepted(&c, "CREATE VIEW s.a AS SELECT 1 AS n");
        expect_accepted(&c, "SET search_path = s, public");
        Prediction p = explain_order(&c, "a -> b", "SELECT n FROM public.a UNION ALL SELECT n FROM b");
        assert_contains(format_prediction(&c.arena, &p),
                        release < RELEASE_3_3_0_ALPHA ? "order: public.a -> public.b" : "View 'a' specified");
    }
}

static void test_older_releases_reject_view_and_cannot_print_source(void **)
{
    CLUSTER(c, RELEASE_3_2_0);
    create_views(&c);
    assert_contains(explain_order(&c, "ab -> c", JOIN_ABC).message, "table not found: ab");
    assert_contains(explain_order(&c, "public.ab -> c", JOIN_ABC).message, "table or source not found: ab");
    assert_contains(explain_order(&c, "shared -> a", "SELECT n FROM shared UNION ALL SELECT n FROM a").message,
                    "table id not found");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_view_expands_to_its_scans),
        cmocka_unit_test(test_view_errors_follow_order_of_checks),
        cmocka_unit_test(test_view_matches_index_scan_of_its_table),
        cmocka_unit_test(test_view_shadows_later_schema_only_if_edges_take_views),
        cmocka_unit_test(test_older_releases_reject_view_and_cannot_print_source),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
