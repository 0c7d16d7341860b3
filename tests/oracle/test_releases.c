/* Tests of the release table. Expected values are derived from the source code of each release. */
#include "common/strutil.h"
#include "common/text.h"
#include "tests/oracle/session.h"

#include <stdio.h>

static void test_version_string_selects_release(void **)
{
    static const struct {
        const char *version;
        VersionMatch match;
        Release release;
    } CASES[] = {
        {"PostgreSQL 13.14.0-RisingWave-2.5.3 (abc)", VERSION_KNOWN, RELEASE_2_5},
        {"PostgreSQL 13.14.0-RisingWave-2.9.0-alpha (abc)", VERSION_KNOWN, RELEASE_3_0_0},
        {"PostgreSQL 13.14.0-RisingWave-3.1.0-alpha (abc)", VERSION_KNOWN, RELEASE_3_1_0},
        {"PostgreSQL 13.14.0-RisingWave-3.2.0-alpha (unknown)", VERSION_KNOWN, RELEASE_3_2_0_ALPHA},
        {"PostgreSQL 13.14.0-RisingWave-3.0.5 (abc)", VERSION_KNOWN, RELEASE_3_0_5},
        {"PostgreSQL 13.14.0-RisingWave-3.1.40 (abc)", VERSION_KNOWN, RELEASE_3_1_2},
        {"PostgreSQL 13.14.0-RisingWave-3.2.0-rc.1 (abc)", VERSION_KNOWN, RELEASE_3_2_0},
        {"PostgreSQL 13.14.0-RisingWave-3.3.0-alpha (abc)", VERSION_KNOWN, RELEASE_3_3_0_ALPHA},
        {"PostgreSQL 13.14.0-RisingWave-3.10.1 (abc)", VERSION_NEWER, RELEASE_NEWEST},
        {"PostgreSQL 13.14.0-RisingWave-2.4.0 (abc)", VERSION_OLDER, RELEASE_2_5},
        {"PostgreSQL 15.4 on x86_64-pc-linux-gnu", VERSION_NOT_RISINGWAVE, RELEASE_NEWEST},
    };
    for (size_t i = 0; i < COUNT(CASES); i++) {
        Release release;
        assert_int_equal(release_parse_version(CASES[i].version, &release), CASES[i].match);
        assert_int_equal(release, CASES[i].release);
    }
}

static void test_aliases_differ_between_stored_files_and_arguments(void **)
{
    static const struct {
        const char *name;
        Release stored, argument; /* RELEASE_COUNT if rejected */
    } CASES[] = {
        {"main", RELEASE_3_2_0_ALPHA, RELEASE_NEWEST},
        {"3.1", RELEASE_3_1_0, RELEASE_3_1_2},
        {"3.0", RELEASE_3_0_3, RELEASE_3_0_6},
        {"3.2", RELEASE_COUNT, RELEASE_3_2_0},
        {"v3.1.1", RELEASE_COUNT, RELEASE_3_1_1},
        {"2.8.5", RELEASE_COUNT, RELEASE_2_8},
        {"nightly-20260901", RELEASE_COUNT, RELEASE_NEWEST},
        {"2.4", RELEASE_COUNT, RELEASE_COUNT},
        {"9.0", RELEASE_COUNT, RELEASE_COUNT},
        {"3.1.", RELEASE_COUNT, RELEASE_COUNT},
        {"", RELEASE_COUNT, RELEASE_COUNT},
    };
    for (size_t i = 0; i < COUNT(CASES); i++) {
        Release r;
        assert_int_equal(release_parse_name(CASES[i].name, &r) ? r : RELEASE_COUNT, CASES[i].stored);
        assert_int_equal(release_parse_argument(CASES[i].name, &r) ? r : RELEASE_COUNT, CASES[i].argument);
    }
    for (Release release = 0, r; release < RELEASE_COUNT; release++) {
        assert_true(release_parse_name(release_get_name(release), &r) && r == release);
        assert_true(release_parse_argument(release_get_name(release), &r) && r == release);
    }
}

static const char *list_releases(Arena *a, bool matches(Release, const char *), const char *list)
{
    Strings names = {};
    for (Release r = 0; r < RELEASE_COUNT; r++)
        if (matches(r, list))
            vec_push(a, &names, release_get_name(r));
    return strlist_join(a, &names, " ");
}

static void test_version_lists_select_releases(void **)
{
    Arena a = {};
    assert_string_equal(list_releases(&a, release_is_since, "3.0.5 3.1.1"),
                        "3.0.5 3.0.6 3.1.1 3.1.2 3.2.0-alpha 3.2.0 3.3.0-alpha");
    assert_string_equal(list_releases(&a, release_is_since, "2.8.3 3.0.6 3.2.0"), "2.8 3.0.6 3.2.0 3.3.0-alpha");
    assert_string_equal(list_releases(&a, release_is_since, "3.1.9 4.0.0"), "");
    assert_string_equal(list_releases(&a, release_is_since, ""), "");
    assert_string_equal(list_releases(&a, release_is_listed, "2.8 3.0.1 3.1 main"),
                        "2.8 3.0.1 3.1.0 3.1.1 3.1.2 3.2.0-alpha");
    static const char *const INVALID[] = {"main", "3", "3.1.1 3.0.5", "3.1.0 3.1.1", "3.0.5,3.1.1", "99999.0"};
    for (size_t i = 0; i < COUNT(INVALID); i++)
        assert_int_equal(release_match_since(RELEASE_NEWEST, INVALID[i]), SINCE_INVALID);
    arena_free(&a);
}

/* `before` and `after` are the expected error substrings before and from release `since`; null means accepted. */
static void test_responses_change_at_expected_release(void **)
{
    static const struct {
        Release since;
        const char *sql, *before, *after;
    } CASES[] = {
        {RELEASE_2_6, "CREATE INDEX j ON a (n) WITH (x = 1)", "found: WITH", nullptr},
        {RELEASE_2_7, "CREATE MATERIALIZED VIEW m WITH (backfill_order = FIXED(a -> c))" JOIN_AB, nullptr, "not used"},
        {RELEASE_2_7, "CREATE TABLE t (n int) WITH (connector = 'datagen', refresh_mode = 'x')", nullptr,
         "Invalid key"},
        {RELEASE_2_8, "CREATE SINK s" JOIN_AB " WITH (connector = 'blackhole', backfill_order = FIXED(a -> a))",
         nullptr, "cycle"},
        {RELEASE_3_1_0, "CREATE MATERIALIZED VIEW m WITH (refresh.interval.sec = 5)" JOIN_AB, "unexpected options",
         nullptr},
        {RELEASE_3_1_0, "REPLACE SINK s FROM a WITH (connector = 'blackhole')", "expected statement", "sink not found"},
        {RELEASE_3_1_0, "SET locality_backfill_mode = always", "Unrecognized config entry", nullptr},
        {RELEASE_3_1_0, "CREATE TABLE a (n int)", "table with name a exists", "table named a already exists"},
        {RELEASE_3_1_0, "CREATE TABLE t (n int) WITH (x = 1, x = 1)", "Invalid Parameter Value",
         "Invalid parameter value"},
    };
    for (size_t i = 0; i < COUNT(CASES); i++) {
        for (Release release = 0; release < RELEASE_COUNT; release++) {
            CLUSTER(c, release);
            const char *message = release < CASES[i].since ? CASES[i].before : CASES[i].after;
            if (message)
                assert_contains(expect_rejected(&c, CASES[i].sql).message, message);
            else
                expect_accepted(&c, CASES[i].sql);
        }
    }
}

static void test_shared_computed_column_prevents_index_scan_since_3_0(void **)
{
    const char *sql = "CREATE MATERIALIZED VIEW m WITH (backfill_order = FIXED(c_by_n -> c_by_n)) AS SELECT max(n + 1) "
                      "AS v FROM c GROUP BY n UNION ALL SELECT min(n + 1) FROM c GROUP BY n";
    for (Release release = RELEASE_2_7; release < RELEASE_COUNT; release++) {
        CLUSTER(c, release);
        expect_accepted(&c, "CREATE INDEX c_by_n ON c (n)");
        assert_contains(expect_rejected(&c, sql).message, release < RELEASE_3_0_0 ? "cycle" : "not used");
    }
}

static void test_each_behavior_can_be_inverted(void **)
{
    static const char ORDERED[] = "CREATE MATERIALIZED VIEW m WITH (backfill_order = FIXED(a -> b))" JOIN_AB;
    for (unsigned row = 0; row < get_behavior_count(); row++) {
        Bitset inverted = {};
        bitset_add(&inverted, row);
        CLUSTER(c, RELEASE_3_0_0, .inverted_behaviors = inverted);
        expect_accepted(&c, "CREATE INDEX i ON b (n)");
        bool is_accepted = strstr("table_covers_index order_checks_use", get_behavior_name(row));
        expect_outcome(&c, is_accepted ? OUTCOME_ACCEPT : OUTCOME_REJECT, ORDERED);
    }
}

static void test_resource_group_requires_license(void **)
{
    static const char GROUPED[] = "CREATE MATERIALIZED VIEW m WITH (resource_group = 'default')" JOIN_AB;
    static const char LICENSE_ERROR[] =
        "Failed to run the query\n\nCaused by these errors (recent errors listed first):\n"
        "  1: feature ResourceGroup is not available due to license error\n  2: a reason of the host's own\n";
    CLUSTER(unknown_license, RELEASE_3_2_0_ALPHA);
    expect_unknown(&unknown_license, GROUPED);
    CLUSTER(unlicensed, RELEASE_3_2_0_ALPHA,
            .license_error = parse_license_error(&unknown_license.arena, LICENSE_ERROR));
    assert_string_equal(expect_rejected(&unlicensed, GROUPED).message, LICENSE_ERROR);
    assert_string_equal(expect_rejected(&unlicensed, ORACLE_LICENSE_PROBE).message, LICENSE_ERROR);
    CLUSTER(licensed, RELEASE_3_2_0_ALPHA, .license_error = "");
    expect_accepted(&licensed, GROUPED);
    assert_string_equal(
        parse_license_error(&unknown_license.arena, expect_rejected(&licensed, ORACLE_LICENSE_PROBE).message), "");
}

static void test_manual_lists_every_behavior(void **)
{
    Arena a = {};
    Text manual = {.arena = &a};
    FILE *file = fopen("docs/releases.md", "r");
    if (file) {
        for (int c; (c = fgetc(file)) != EOF;)
            text_add_char(&manual, (char)c);
        (void)fclose(file);
    }
    for (unsigned row = 0; row < get_behavior_count(); row++)
        assert_contains(text_str(&manual),
                        arena_printf(&a, "| %s | `%s` |", get_behavior_since(row), get_behavior_name(row)));
    arena_free(&a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_version_string_selects_release),
        cmocka_unit_test(test_aliases_differ_between_stored_files_and_arguments),
        cmocka_unit_test(test_version_lists_select_releases),
        cmocka_unit_test(test_responses_change_at_expected_release),
        cmocka_unit_test(test_shared_computed_column_prevents_index_scan_since_3_0),
        cmocka_unit_test(test_each_behavior_can_be_inverted),
        cmocka_unit_test(test_resource_group_requires_license),
        cmocka_unit_test(test_manual_lists_every_behavior),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
