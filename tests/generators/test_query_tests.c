/* Tests the structure of query tests, on which the executor and the row checkers depend. */
#include "common/strutil.h"
#include "generators/generator.h"
#include "tests/testing.h"

constexpr Features QUERY_TESTS = FEATURE(BATCH_QUERIES) | FEATURE(VIEW_QUERIES);
constexpr unsigned CASE_COUNT = 60;

static GeneratedCase generate_seeded(Arena *a, unsigned n, Features features)
{
    return generate_case(a, choices_from_seed(2, n), (GeneratorConfig){.features = features});
}

static size_t count_steps(const GeneratedCase *generated, StepRole role)
{
    size_t count = 0;
    vec_each (step, &generated->script.steps)
        count += step->role == role;
    return count;
}

static void test_each_feature_runs_alone(void **)
{
    Arena a = {};
    size_t query_count = 0, view_count = 0;
    for (unsigned n = 0; n < CASE_COUNT; n++) {
        GeneratedCase queries = generate_seeded(&a, n, FEATURE(BATCH_QUERIES));
        GeneratedCase views = generate_seeded(&a, n, FEATURE(VIEW_QUERIES));
        assert_true(queries.is_query_test && views.is_query_test);
        /* The schema has up to four tables, views and indexes each. */
        assert_in_range(count_steps(&queries, STEP_VIEW), 1, 12);
        assert_int_equal(count_steps(&views, STEP_QUERY), 0);
        query_count += count_steps(&queries, STEP_QUERY);
        view_count += count_steps(&views, STEP_VIEW);
        arena_reset(&a);
    }
    assert_in_range(query_count / CASE_COUNT, 200, 240);
    assert_in_range(view_count / CASE_COUNT, 30, 40);
    arena_free(&a);
}

/* Returns the table that `sql` writes, or null. */
static const char *parse_written_table(Arena *a, const char *sql)
{
    Strings words = str_split(a, arena_strndup(a, sql, strnlen(sql, 30)), ' ');
    if (str_in_list(words.items[0], "INSERT DELETE"))
        return words.items[2];
    return strcmp(words.items[0], "UPDATE") == 0 ? words.items[1] : nullptr;
}

static void test_writes_are_flushed_before_anything_reads_them(void **)
{
    Arena a = {};
    for (unsigned n = 0; n < CASE_COUNT; n++) {
        GeneratedCase generated = generate_seeded(&a, n, QUERY_TESTS);
        Strings unflushed = {};
        vec_each (step, &generated.script.steps) {
            const char *table = parse_written_table(&a, step->sql);
            if (table) {
                assert_false(strlist_contains(&unflushed, table));
                vec_push(&a, &unflushed, table);
            } else if (unflushed.len) {
                assert_string_equal(step->sql, "FLUSH");
                unflushed.len = 0;
            }
        }
        assert_int_equal(unflushed.len, 0);
        arena_reset(&a);
    }
    arena_free(&a);
}

static void test_every_form_occurs(void **)
{
    static const char *const FORMS[] = {"EXISTS (",
                                        " NOT IN (SELECT",
                                        "ARRAY(SELECT",
                                        "JOIN LATERAL",
                                        ", LATERAL (",
                                        " FULL JOIN ",
                                        " RIGHT JOIN (",
                                        " ASOF ",
                                        "TUMBLE(",
                                        "HOP(",
                                        " ESCAPE '#'",
                                        "_'",
                                        " WITH TIES",
                                        "LIMIT 4294967296",
                                        "DISTINCT ON ((",
                                        "GROUPING SETS",
                                        " RANGE BETWEEN ",
                                        " INTERSECT SELECT",
                                        "random() < 0.5",
                                        "query_mode = distributed",
                                        "generate_series(1, 1400)",
                                        " ON CONFLICT ",
                                        " NOT NULL AS ",
                                        " APPEND ONLY",
                                        "WATERMARK FOR",
                                        "CREATE SINK",
                                        "CREATE INDEX",
                                        "refresh.interval.sec",
                                        "backfill_order",
                                        "9223372036854775807"};
    Arena a = {};
    bool occurs[COUNT(FORMS)] = {};
    for (unsigned n = 0; n < CASE_COUNT; n++) {
        GeneratedCase generated = generate_seeded(&a, n, QUERY_TESTS);
        vec_each (step, &generated.script.steps)
            for (size_t i = 0; i < COUNT(FORMS); i++)
                occurs[i] = occurs[i] || strstr(step->sql, FORMS[i]);
        arena_reset(&a);
    }
    for (size_t i = 0; i < COUNT(FORMS); i++)
        if (!occurs[i])
            fail_msg("no query test contains %s", FORMS[i]);
    arena_free(&a);
}

/* A repeated byte selects the same rule at every expansion, which would expose unbounded recursion in the grammar. */
static void test_size_is_bounded(void **)
{
    Arena a = {};
    static uint8_t bytes[1 << 15];
    for (unsigned byte = 0; byte < 256; byte++) {
        memset(bytes, (int)byte, sizeof bytes);
        GeneratedCase generated =
            generate_case(&a, choices_from_bytes(bytes, sizeof bytes), (GeneratorConfig){.features = QUERY_TESTS});
        assert_in_range(generated.script.steps.len, 5, 400);
        vec_each (step, &generated.script.steps)
            assert_in_range(strlen(step->sql), 1, 64000);
        arena_reset(&a);
    }
    arena_free(&a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_feature_runs_alone),
        cmocka_unit_test(test_writes_are_flushed_before_anything_reads_them),
        cmocka_unit_test(test_every_form_occurs),
        cmocka_unit_test(test_size_is_bounded),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
