/* Tests loading cases from files: line endings, memory use and directory traversal. */
#include "common/strutil.h"
#include "common/text.h"
#include "harness/usersql/load.h"
#include "tests/scratch.h"

/* Returns the SQL of the file `path` with the contents `text`, or the error. */
static const char *load_sql(Arena *a, const char *path, const char *text)
{
    scratch_write_file(path, text);
    Script script;
    g_autoptr(GError) error = nullptr;
    return script_load(a, path, &script, &error) ? script_format_sql(a, &script) : arena_strdup(a, error->message);
}

static void test_carriage_returns_end_lines(void **state)
{
    assert_string_equal(load_sql(*state, "x.sql", "SELECT 1; -- first\rSELECT 2;\r"), "SELECT 1;\nSELECT 2;\n");
    assert_string_equal(load_sql(*state, "x.slt", "# rwconform case 1\r\rstatement ok\rSELECT 1\r"), "SELECT 1;\n");
}

static void test_spaces_cannot_hide_a_record(void **state)
{
    assert_string_equal(load_sql(*state, "x.slt", "statement error\nSELECT a\n  \nstatement ok\nSELECT 1\n"),
                        "x.slt:3: the line between two records must be empty; remove its spaces");
    assert_contains(load_sql(*state, "x.slt", "query I\nSELECT 1\n----\n1\n\t\nquery I\nSELECT 2\n"),
                    "x.slt:5: the line");
    assert_contains(load_sql(*state, "x.slt", "query I\nSELECT 1\n---- \n1\n"), "x.slt:1: the record's `----` line");
}

static void test_sql_can_follow_an_empty_first_line(void **state)
{
    assert_string_equal(load_sql(*state, "x.slt", "statement ok\n\nSELECT 1\n"), "\nSELECT 1;\n");
}

static void test_loaded_script_keeps_no_temporary_data(void **state)
{
    constexpr size_t RECORD_COUNT = 10'000;
    Text text = {.arena = *state};
    for (size_t i = 0; i < RECORD_COUNT; i++)
        text_add(&text, "query IT rowsort\nSELECT a, b FROM t WHERE b = 'x' AND a > 10\n----\n1 x\n2 x\n\n");
    scratch_write_file("x.slt", text.data);
    g_auto(Arena) a = {};
    Script script;
    assert_true(script_load(&a, "x.slt", &script, nullptr));
    assert_int_equal(script.records.len, RECORD_COUNT);
    assert_in_range(a.size, 0, RECORD_COUNT * (sizeof(Record) + 500));
}

static void test_corpus_traversal_skips_only_its_fuzzer_seeds(void **state)
{
    scratch_write_file("corpus/regress/a.slt", "");
    scratch_write_file("corpus/seeds/sql/b.sql", "");
    scratch_write_file("project/seeds/c.sql", "");
    Strings paths = {};
    assert_true(script_find_files(*state, "corpus", &paths, nullptr)
                && script_find_files(*state, "project", &paths, nullptr));
    assert_string_equal(strlist_join(*state, &paths, " "), "corpus/regress/a.slt project/seeds/c.sql");
}

int main()
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_carriage_returns_end_lines),
        scratch_test(test_spaces_cannot_hide_a_record),
        scratch_test(test_sql_can_follow_an_empty_first_line),
        scratch_test(test_loaded_script_keeps_no_temporary_data),
        scratch_test(test_corpus_traversal_skips_only_its_fuzzer_seeds),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
