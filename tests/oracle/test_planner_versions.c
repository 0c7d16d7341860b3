/* Tests of the planner's differences between versions. Expected values are derived from the server's source code. */
#include "common/text.h"
#include "oracle/catalog/catalog.h"
#include "tests/oracle/session.h"

static const char SETUP[] = "CREATE INDEX c_by_n ON c (n);"
                            "CREATE TABLE w (id int, ts timestamp, WATERMARK FOR ts AS ts) APPEND ONLY;";

#define VIEW "CREATE MATERIALIZED VIEW m AS "
#define ON_CLOSE " EMIT ON WINDOW CLOSE"
#define LOOKUP " FOR SYSTEM_TIME AS OF PROCTIME() ON "
#define NO_WATERMARK "cannot be executed in Emit-On-Window-Close mode"
#define MANY_ROWS "might produce more than one row"
#define NESTED_LOOP "streaming nested-loop join"
#define ACCEPTED "scans("
#define UNKNOWN "unknown:"

typedef struct VersionCase {
    const char *since;          /* a list for `release_is_since` */
    const char *sql;            /* the last statement is under test */
    const char *before, *after; /* substrings of the result of `describe_prediction` */
} VersionCase;

static void describe_layout(Text *text, const Layout *layout)
{
    text_printf(text, " stream_key(");
    vec_each (column, &layout->stream_key)
        text_printf(text, " %s", layout->columns.items[*column].name);
    text_printf(text, " ) storage_key(");
    vec_each (key, &layout->key)
        text_printf(text, " %s", layout->columns.items[key->column].name);
    text_printf(text, " ) distribution(");
    vec_each (column, &layout->distribution)
        text_printf(text, " %s", layout->columns.items[*column].name);
    text_printf(text, " ) watermarks(");
    vec_each (column, &layout->columns)
        if (column->watermark)
            text_printf(text, " %s", column->name);
    text_printf(text, " ) %s", layout->append_only ? "append-only" : "retracts");
}

/* Returns the error, or the scanned relations, the notices, the locality flag and the layout of the view `m`. */
static const char *describe_prediction(Cluster *c, const Prediction *p)
{
    if (p->outcome != OUTCOME_ACCEPT)
        return p->outcome == OUTCOME_UNKNOWN
                   ? arena_printf(&c->arena, UNKNOWN " %s", p->reason)
                   : arena_printf(&c->arena, "%s: %s", p->panics ? "panic" : "error", p->message ? p->message : "");
    Strings scans = {};
    vec_each (source, &p->flag_sources)
        if (source->relation)
            vec_push(&c->arena, &scans, strchr(source->relation, '.') + 1);
    strlist_sort(&scans);
    Text text = {.arena = &c->arena};
    text_printf(&text, "scans(%s) notices(%s) %s", strlist_join(&c->arena, &scans, " "),
                strlist_join(&c->arena, &p->notices, " "),
                p->unpredicted & UNPREDICTED_FLAGS                                   ? "flags unpredicted"
                : bitset_contains(&p->statement.operators, STREAM_LOCALITY_PROVIDER) ? "with providers"
                                                                                     : "no providers");
    const Schema *schema = map_get(&c->session->database->schemas, "public");
    const Relation *view = map_get(&schema->relations, "m");
    if (view)
        describe_layout(&text, &view->layout);
    return text_str(&text);
}

static void expect_description(Release release, const char *license_error, const char *sql, const char *expected)
{
    CLUSTER(c, release, .license_error = license_error);
    Strings statements = str_split_trim(&c.arena, arena_printf(&c.arena, "%s%s", SETUP, sql), ";");
    for (size_t i = 0; i + 1 < statements.len; i++)
        expect_accepted(&c, statements.items[i]);
    Prediction p = run_sql(&c, vec_last(&statements));
    const char *actual = describe_prediction(&c, &p);
    if (!strstr(actual, expected))
        fail_msg("%s\non %s: expected `%s` in `%s`", sql, release_get_name(release), expected, actual);
}

static void check_cases(const VersionCase cases[], size_t count, Release first)
{
    for (const VersionCase *c = cases; c < cases + count; c++)
        for (Release release = first; release < RELEASE_COUNT; release++)
            expect_description(release, "", c->sql, release_is_since(release, c->since) ? c->after : c->before);
}

// clang-format off
static const VersionCase WATERMARK_CASES[] = {
    {"3.2.0", VIEW "SELECT ts FROM w ORDER BY ts LIMIT 2", "watermarks( )", "watermarks( ts )"},
    {"3.2.0", VIEW "SELECT ts FROM w ORDER BY ts DESC LIMIT 2", "watermarks( )", "watermarks( )"},
    {"3.2.0", VIEW "SELECT DISTINCT ON (id, ts) id, ts FROM w ORDER BY id, ts" ON_CLOSE, NO_WATERMARK, ACCEPTED},
    {"3.2.0", VIEW "SELECT ts, lag(id) OVER (PARTITION BY id ORDER BY ts) AS x FROM w",
     "watermarks( )", "watermarks( ts )"},
    {"3.2.0", VIEW "SELECT ts, lead(id) OVER (PARTITION BY id ORDER BY ts) AS x FROM w",
     "watermarks( )", "watermarks( )"},
    {"3.2.0", VIEW "SELECT ts, lead(id) OVER (PARTITION BY id ORDER BY ts DESC) AS x FROM w",
     "watermarks( )", "watermarks( ts )"},
    {"3.2.0", VIEW "SELECT ts, max(id) OVER (PARTITION BY id ORDER BY ts ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) "
     "AS x FROM w", "watermarks( )", "watermarks( )"},
    {"3.2.0", VIEW "SELECT ts, lead(id) OVER (PARTITION BY ts ORDER BY id) AS x FROM w",
     "watermarks( )", "watermarks( ts )"},
    {"3.2.0", VIEW "SELECT ts + INTERVAL '1 month' AS t FROM w", "watermarks( t )", "watermarks( )"},
    {"3.2.0", VIEW "SELECT ts - INTERVAL '30 days' AS t FROM w", "watermarks( t )", "watermarks( t )"},
    {"3.2.0", VIEW "SELECT id FROM w WHERE ts > now() AT TIME ZONE 'UTC' - INTERVAL '1 year'",
     ACCEPTED, "Conditions containing now"},
    {"3.2.0", VIEW "SELECT ts, count(*) AS n FROM w GROUP BY ts HAVING ts < now() AT TIME ZONE 'UTC'" ON_CLOSE,
     "requires a watermark column in GROUP BY", NO_WATERMARK},
    {"3.2.0", VIEW "SELECT window_start FROM HOP(w, ts, INTERVAL '1 day', INTERVAL '2 days') "
     "WHERE ts > now() AT TIME ZONE 'UTC'", "watermarks( window_start )", "watermarks( )"},
    {"3.3.0-alpha", VIEW "SELECT x.ts AS l, y.ts AS r FROM w x LEFT JOIN w y ON x.ts = y.ts",
     "watermarks( l r )", "watermarks( l )"},
    {"3.3.0-alpha", VIEW "SELECT x.ts AS l, y.ts AS r FROM w x ASOF JOIN w y ON x.id = y.id AND x.ts >= y.ts",
     "watermarks( l r ) append-only", "watermarks( l ) retracts"},
    {"3.3.0-alpha", VIEW "SELECT sum(x.id) AS n FROM w x JOIN w y ON x.ts = y.ts GROUP BY x.ts, y.ts" ON_CLOSE,
     "derived from the same upstream column", ACCEPTED},
};

static const VersionCase SUBQUERY_CASES[] = {
    {"3.1.0", VIEW "SELECT id FROM a WHERE EXISTS (SELECT 1 FROM unnest(ARRAY[a.n]) x WHERE x = a.id)",
     "Subquery can not be unnested", "Subquery cannot be unnested"},
    {"3.2.0", VIEW "SELECT (SELECT max(b.n) FROM b WHERE b.id = a.n) AS x FROM a", "scans(a a b)", "scans(a b)"},
    {"3.2.0", VIEW "SELECT id FROM a WHERE EXISTS (SELECT max(b.n) FROM b WHERE b.id = a.n)",
     "scans(a b)", "scans(a a b)"},
    {"3.2.0", VIEW "SELECT id FROM a WHERE n = cardinality(ARRAY(SELECT n FROM b))", NESTED_LOOP, "scans(a b)"},
    {"3.2.0", "SET enable_share_plan = false;" VIEW "SELECT (SELECT count(*) FROM b WHERE b.n = t.n) AS x "
     "FROM (SELECT max(n) AS n FROM a GROUP BY id ORDER BY 1 LIMIT 3) t",
     "scans(a a b)", "would evaluate an outer LIMIT or TopN more than once"},
    {"3.2.0", "CREATE VIEW v AS SELECT (SELECT count(*) FROM b WHERE b.n = t.x) AS y "
     "FROM (SELECT random()::int AS x FROM a) t", ACCEPTED, "the impure outer expression (RANDOM) more than once"},
    {"3.2.0", "CREATE VIEW v AS SELECT (SELECT count(*) FROM b WHERE b.n = t.n) AS y "
     "FROM (SELECT n FROM a ORDER BY random() LIMIT 3) t", ACCEPTED, ACCEPTED},
    {"3.1.2 3.2.0", "CREATE TABLE l (n bigint);" VIEW
     "SELECT (SELECT n FROM l WHERE l.n = a.n LIMIT 1) AS x FROM a", UNKNOWN, "scans(a a l)"},
    {"3.2.0", VIEW "SELECT id FROM a WHERE (SELECT max(n) FROM b) IN (SELECT n FROM c)",
     UNKNOWN, "Subquery is not supported in this context"},
    {"3.3.0-alpha", VIEW "SELECT DISTINCT ON ((SELECT max(n) FROM b WHERE b.id = a.n)) id FROM a",
     "error:", "scans(a b)"},
};

static const VersionCase ROW_BOUND_CASES[] = {
    {"3.2.0", VIEW "SELECT 1 AS x FROM (SELECT max(n) AS n FROM a) t LEFT JOIN (SELECT max(n) AS n FROM b) u USING (n)",
     "scans(a b)", "scans()"},
    {"3.2.0", VIEW "SELECT id FROM a WHERE n > (SELECT n FROM b WHERE id > 1)", NESTED_LOOP, MANY_ROWS},
    {"3.2.0", VIEW "SELECT id FROM a WHERE n > (SELECT n FROM b WHERE id = 1.5)", NESTED_LOOP, NESTED_LOOP},
    {"3.2.0", VIEW "SELECT id FROM a WHERE n > (SELECT n FROM b WHERE id = n)", NESTED_LOOP, MANY_ROWS},
    {"3.2.0", VIEW "SELECT id FROM a WHERE n > (SELECT (SELECT count(*) FROM b WHERE b.id = t.n) "
     "FROM (SELECT max(n) AS n FROM b) t)", MANY_ROWS, NESTED_LOOP},
};

static const VersionCase LOOKUP_CASES[] = {
    {"3.1.1 3.2.0", VIEW "SELECT a.n FROM a FULL JOIN b" LOOKUP "a.n < b.n",
     "requires an inner join", "temporal join with FullOuter join type"},
    {"3.3.0-alpha", VIEW "SELECT a.id FROM a LEFT JOIN b" LOOKUP "a.n = b.id AND b.n = NULL",
     "scans(a b)", "requires a non trivial join condition"},
    {"3.3.0-alpha", "CREATE TABLE t (id int PRIMARY KEY, n int, s varchar); CREATE INDEX wide ON t (n);"
     "CREATE INDEX narrow ON t (n) INCLUDE (id);" VIEW "SELECT t.id FROM a JOIN t" LOOKUP "a.n = t.n",
     "scans(a wide)", "scans(a narrow)"},
    {"3.1.0", VIEW "SELECT a.id, a.n FROM a JOIN b" LOOKUP "a.id = b.id AND a.n = b.n",
     "stream_key( id )", "stream_key( id )"},
    {"3.2.0", VIEW "SELECT a.id FROM a JOIN (SELECT DISTINCT ON (n) n FROM b UNION ALL SELECT n FROM c) u ON a.n = u.n",
     "scans(a b c)", "scans(a b c_by_n)"},
};

static const VersionCase KEY_CASES[] = {
    {"3.0.2", VIEW "SELECT DISTINCT ON (n) n, id FROM a ORDER BY n, id", "storage_key( n id )", "storage_key( n )"},
    {"3.2.0", VIEW "SELECT id, n FROM a GROUP BY id, n", "stream_key( id )", "stream_key( id n )"},
    {"3.2.0", "CREATE TABLE t (x int, y int, PRIMARY KEY (x, y));" VIEW
     "SELECT * FROM t WHERE x IS NULL OR x = 1 OR (x IS NULL AND y > 3)", "scans(t)", "scans(t t)"},
    {"3.2.0", "CREATE MATERIALIZED VIEW total AS SELECT count(*) AS n FROM a;" VIEW
     "WITH t AS CHANGELOG FROM total SELECT n FROM t", "distribution( _changelog_row_id )", "distribution( )"},
};

static const VersionCase FEATURE_CASES[] = {
    {"3.2.0", VIEW "SELECT array_sort(ARRAY[n], true, false) AS x FROM a", "error:", ACCEPTED},
    {"3.2.0", VIEW "SELECT _rw_vnode AS x FROM a",
     "Invalid column: _rw_vnode", "selecting `_rw_vnode` in a streaming query is not allowed"},
    {"3.2.0", "CREATE MATERIALIZED VIEW v AS SELECT id FROM a; SELECT _rw_vnode FROM v", "Invalid column", ACCEPTED},
    {"3.2.0", VIEW "SELECT id FROM a FOR SYSTEM_TIME AS OF '2020-01-01 00:00:00'",
     "scans(a)", "time travel in a streaming job"},
    {"3.1.1 3.2.0", "SET streaming_use_shared_source = false; CREATE SOURCE s (n int, PRIMARY KEY (k)) "
     "INCLUDE KEY AS k WITH (connector = 'kafka', topic = 't', properties.bootstrap.server = 'broker:9092') "
     "FORMAT UPSERT ENCODE JSON;" VIEW "WITH t AS CHANGELOG FROM s SELECT n FROM t", "but got SomeShard", "scans(s)"},
    {"3.1.0", VIEW "SELECT gen_random_uuid() AS x FROM w", "does not exist", ACCEPTED},
    {"3.1.0", VIEW "SELECT DISTINCT ON (n) n FROM a GROUP BY n", UNKNOWN, ACCEPTED},
    {"3.1.0", "CREATE TABLE j (x jsonb);" VIEW "SELECT DISTINCT x FROM j",
     "\"aggregation group key\" should not be in the j.x", "\"j.x\" should not be in the aggregation group key"},
    {"3.1.0", VIEW "SELECT * FROM GAP_FILL(w, ts, INTERVAL '1 day', LOCF(id))", "Found stream key: [2]", ACCEPTED},
    {"3.1.0", "SET streaming_enable_delta_join = true;" VIEW "SELECT id FROM a JOIN b USING (id)", UNKNOWN, ACCEPTED},
};

static const VersionCase FIXED_PANIC_CASES[] = {
    {"3.2.0", "SET enable_share_plan = false; CREATE VIEW v AS SELECT id FROM a;" VIEW "SELECT * FROM v",
     "panic:", "scans(a)"},
    {"3.2.0", "CREATE MATERIALIZED VIEW total AS SELECT count(*) AS n FROM a; CREATE INDEX i ON total (n);" VIEW
     "SELECT n FROM total WHERE n = 1", UNKNOWN, "scans(total)"},
    {"3.2.0", "CREATE TABLE t (x int, y int); CREATE INDEX i ON t (x, y);" VIEW
     "SELECT y FROM a JOIN t ON a.n = x WHERE x IN (1, 2)", "panic:", "scans(a i i)"},
};
// clang-format on

static void test_watermarks_depend_on_version(void **)
{
    check_cases(WATERMARK_CASES, COUNT(WATERMARK_CASES), RELEASE_3_0_6);
}

static void test_subquery_plans_depend_on_version(void **)
{
    check_cases(SUBQUERY_CASES, COUNT(SUBQUERY_CASES), RELEASE_3_0_6);
}

static void test_row_bounds_depend_on_version(void **)
{
    check_cases(ROW_BOUND_CASES, COUNT(ROW_BOUND_CASES), RELEASE_3_0_6);
}

static void test_lookup_scans_depend_on_version(void **)
{
    check_cases(LOOKUP_CASES, COUNT(LOOKUP_CASES), RELEASE_3_0_6);
}

static void test_keys_depend_on_version(void **)
{
    check_cases(KEY_CASES, COUNT(KEY_CASES), RELEASE_3_0_0);
}

static void test_features_depend_on_version(void **)
{
    check_cases(FEATURE_CASES, COUNT(FEATURE_CASES), RELEASE_3_0_6);
}

static void test_fixed_panics_are_not_predicted(void **)
{
    check_cases(FIXED_PANIC_CASES, COUNT(FIXED_PANIC_CASES), RELEASE_3_1_0);
}

/* The DISTINCT makes every column a key column, whereas the anti join keeps the key of its left input. */
static void test_distinct_over_anti_join_is_removed(void **)
{
    static const char SQL[] = VIEW "SELECT DISTINCT id, n FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE b.id = a.id)";
    expect_description(RELEASE_3_2_0, "", SQL, "stream_key( id n )");
    expect_description(RELEASE_3_3_0_ALPHA, "", SQL, "stream_key( id )");
}

static void test_broadcast_join_shuffles_by_stream_key(void **)
{
    static const char TOTAL[] = "CREATE MATERIALIZED VIEW total AS SELECT n FROM a ORDER BY n LIMIT 3;" VIEW
                                "SELECT t.n FROM total t BROADCAST LEFT JOIN b" LOOKUP "t.n = b.id";
    expect_description(RELEASE_3_1_1, "", TOTAL, "distribution( )");
    expect_description(RELEASE_NEWEST, "", VIEW "SELECT a.id FROM a BROADCAST LEFT JOIN b" LOOKUP "a.n = b.id",
                       "scans(a b)");
    expect_description(RELEASE_NEWEST, "", VIEW "SELECT a.id FROM a BROADCAST LEFT JOIN b" LOOKUP "a.n < b.id",
                       "Broadcast temporal join requires an equality condition");
}

static void test_keyed_changelog_is_distributed(void **)
{
    expect_description(RELEASE_NEWEST, "",
                       "CREATE MATERIALIZED VIEW total AS SELECT count(*) AS n FROM a;" VIEW
                       "WITH t AS CHANGELOG FROM total KEY (n) SELECT n FROM t",
                       "distribution( _changelog_row_id )");
}

static void test_proctime_column_has_watermark(void **)
{
    expect_description(RELEASE_NEWEST, "",
                       "CREATE TABLE t (n int, x timestamptz AS proctime(), y timestamp AS proctime());" VIEW
                       "SELECT * FROM t",
                       "watermarks( x y )");
}

#define LOCALITY "SET enable_locality_backfill = true;"
#define ALWAYS LOCALITY "SET locality_backfill_mode = always;"
#define THREE_PROVIDERS VIEW "SELECT a.n, count(*) AS x FROM a JOIN b ON a.n = b.n GROUP BY a.n"
#define SIX_PROVIDERS \
    VIEW "SELECT a.id FROM a LEFT JOIN b ON a.n = b.n LEFT JOIN a x ON b.n = x.n LEFT JOIN b y ON x.n = y.n"

static void test_locality_providers_depend_on_license(void **)
{
    static const char NO_KEY[] = "no license key";
    expect_description(RELEASE_NEWEST, "", ALWAYS SIX_PROVIDERS, "notices() with providers");
    expect_description(RELEASE_NEWEST, NO_KEY, ALWAYS THREE_PROVIDERS, "notices() with providers");
    expect_description(RELEASE_NEWEST, NO_KEY, ALWAYS SIX_PROVIDERS, "use 6 locality providers");
    expect_description(RELEASE_NEWEST, NO_KEY, ALWAYS SIX_PROVIDERS, "regular backfill.) no providers");
    expect_description(RELEASE_NEWEST, nullptr, ALWAYS SIX_PROVIDERS, "flags unpredicted");
    expect_description(RELEASE_3_0_6, NO_KEY, LOCALITY SIX_PROVIDERS, "LocalityBackfill is not available");
    expect_description(RELEASE_3_0_6, "", LOCALITY SIX_PROVIDERS, "with providers");
}

static void test_auto_locality_depends_on_minimum_size(void **)
{
    expect_description(RELEASE_NEWEST, "", THREE_PROVIDERS, "no providers");
    expect_description(RELEASE_NEWEST, "", "SET auto_locality_backfill_min_size = 0;" THREE_PROVIDERS,
                       "with providers");
    expect_description(RELEASE_NEWEST, "", "SET auto_locality_backfill_min_size = 9;" THREE_PROVIDERS, "unpredicted");
    expect_description(RELEASE_NEWEST, "no key", "SET auto_locality_backfill_min_size = 0;" THREE_PROVIDERS,
                       "no providers");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_watermarks_depend_on_version),
        cmocka_unit_test(test_subquery_plans_depend_on_version),
        cmocka_unit_test(test_row_bounds_depend_on_version),
        cmocka_unit_test(test_lookup_scans_depend_on_version),
        cmocka_unit_test(test_keys_depend_on_version),
        cmocka_unit_test(test_features_depend_on_version),
        cmocka_unit_test(test_fixed_panics_are_not_predicted),
        cmocka_unit_test(test_distinct_over_anti_join_is_removed),
        cmocka_unit_test(test_broadcast_join_shuffles_by_stream_key),
        cmocka_unit_test(test_keyed_changelog_is_distributed),
        cmocka_unit_test(test_proctime_column_has_watermark),
        cmocka_unit_test(test_locality_providers_depend_on_license),
        cmocka_unit_test(test_auto_locality_depends_on_minimum_size),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
