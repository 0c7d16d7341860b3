/* Tests the parts of sqllogictest's syntax that only third-party files use. */
#include "harness/base/strutil.h"
#include "harness/executor/expect.h"
#include "harness/executor/expected_rows.h"
#include "harness/usersql/load.h"
#include "tests/harness/parse_slt.h"
#include "tests/scratch.h"

/* Returns the SQL of `text`, or else why it cannot be executed or read. */
static const char *read_sql(Arena *a, const SltOptions *options, const char *text)
{
    scratch_write_file("x.slt", text);
    Script script;
    g_autoptr(GError) error = nullptr;
    if (!script_read(a, "x.slt", options ? options : &(SltOptions){}, &script, &error))
        return arena_strdup(a, error->message);
    return script.skip_reason ? script.skip_reason : script_format_sql(a, &script);
}

/* `cells` has two columns, separated by commas. */
static bool matches_cells(Arena *a, const char *text, const char *cells)
{
    Response response = {.kind = RESPONSE_OK, .column_count = 2, .cells = str_split(a, cells, ',')};
    return compare_with_expectation(a, &parse_slt(a, text).records.items->expect, &response, &(Failure){});
}

static void test_include_expands_globs_in_order(void **state)
{
    scratch_write_file("parts/a.slt.part", "statement ok\nSELECT 1\n");
    scratch_write_file("parts/b/c.slt.part", "include ../../last.slt.part\n");
    scratch_write_file("parts/d.slt.part", "\nstatement ok\nSELECT 3\n");
    scratch_write_file("last.slt.part", "statement ok\nSELECT 2\n");
    assert_string_equal(read_sql(*state, nullptr, "include ./parts/**/*.slt.part\n"),
                        "SELECT 1;\nSELECT 2;\nSELECT 3;\n");
    Script script;
    assert_true(script_load(*state, "x.slt", &script, nullptr));
    assert_string_equal(record_format_location(*state, &vec_last(&script.records)), "line 2 of parts/d.slt.part");
    assert_string_equal(read_sql(*state, nullptr, "include parts/?.slt.part\n"), "SELECT 1;\nSELECT 3;\n");
}

static void test_invalid_include_names_cause(void **state)
{
    assert_string_equal(read_sql(*state, nullptr, "\ninclude gone/*.slt\n"),
                        "x.slt:2: no file matches `include gone/*.slt`");
    assert_contains(read_sql(*state, nullptr, "include x.slt\n"), "x.slt may include itself");
    assert_contains(read_sql(*state, nullptr, "include .\n"), "not a regular file");
    scratch_write_file("bad.slt.part", "\n\nstatement maybe\n");
    assert_contains(read_sql(*state, nullptr, "include bad.slt.part\n"), "bad.slt.part:3: expected `statement ok`");
}

static void test_halt_ends_the_including_file_too(void **state)
{
    scratch_write_file("a.slt.part", "subtest one\nstatement ok\nSELECT 1\n\nhalt\n\nstatement ok\nSELECT 2\n");
    assert_string_equal(read_sql(*state, nullptr, "include a.slt.part\n\nstatement ok\nSELECT 3\n"), "SELECT 1;\n");
}

static void test_conditions_use_labels(void **state)
{
    static const char TEXT[] = "onlyif serial\nstatement ok\nSELECT 1\n\nskipif serial\nstatement ok\nSELECT 2\n\n"
                               "onlyif postgres\nstatement ok\nSELECT 3\n\nonlyif other\nsystem ok\ntrue\n";
    assert_string_equal(read_sql(*state, nullptr, TEXT), "SELECT 2;\nSELECT 3;\n");
    assert_string_equal(read_sql(*state, &(SltOptions){.labels = str_split(*state, "serial", ' ')}, TEXT),
                        "SELECT 1;\nSELECT 3;\n");
}

static void test_system_record_prevents_execution(void **state)
{
    assert_string_equal(read_sql(*state, nullptr,
                                 "statement ok\nSELECT 1\n\nsystem ok retry 2 backoff 1s\ntouch "
                                 "ran\n----\na\n\nb\n\n\nstatement ok\nSELECT 2\n"),
                        "line 4 needs a `system` command, which rwconform never runs");
    Script script;
    assert_false(script_load(*state, "x.slt", &script, nullptr));
    assert_string_equal(script_format_sql(*state, &script), "SELECT 1;\nSELECT 2;\n");
    assert_false(g_file_test("ran", G_FILE_TEST_EXISTS));
}

static void test_variables_never_come_from_the_environment(void **state)
{
    static const char TEXT[] = "control substitution on\nstatement ok\nSELECT '${A:${B:b}\\}}', '$PATH', '\\$x'\n";
    assert_string_equal(read_sql(*state, nullptr, TEXT), "line 2 needs a value for the variable PATH (--define)");
    SltOptions options = {};
    map_put(*state, &options.values, "PATH", "p");
    assert_string_equal(read_sql(*state, &options, TEXT), "SELECT 'b}', 'p', '$x';\n");
    map_put(*state, &options.values, "A", "a");
    assert_string_equal(read_sql(*state, &options, TEXT), "SELECT 'a', 'p', '$x';\n");
}

static void test_let_binds_several_variables(void **state)
{
    assert_true(matches_cells(*state, "let a, b\nSELECT 1\n", "1,x  y"));
    assert_false(matches_cells(*state, "let a\nSELECT 1\n", "1,2"));
    assert_false(matches_cells(*state, "let a,b\nSELECT 1\n", "1,2,3,4"));
    Map variables = {};
    expected_rows_bind(*state, &parse_slt(*state, "let a , b\nSELECT 1\n").records.items->expect,
                       &(Response){.column_count = 2, .cells = str_split(*state, "1,x  y", ',')}, &variables);
    assert_string_equal(map_get(&variables, "a"), "1");
    assert_string_equal(map_get(&variables, "b"), "x  y");
}

static void test_statement_count_compares_rows(void **state)
{
    const Expect *e =
        &parse_slt(*state, "statement count 2 retry 3 backoff 1m30s\nDELETE FROM t\n").records.items->expect;
    assert_int_equal(e->backoff, 90);
    assert_true(
        compare_with_expectation(*state, e, &(Response){.kind = RESPONSE_OK, .affected_rows = 2}, &(Failure){}));
    assert_false(
        compare_with_expectation(*state, e, &(Response){.kind = RESPONSE_OK, .affected_rows = 3}, &(Failure){}));
    assert_true(matches_cells(*state, "statement count 2\nSELECT 1\n", "1,2,3,4"));
}

static void test_result_layouts(void **state)
{
    assert_true(matches_cells(*state, "query II valuesort label\nSELECT 1\n----\n1\n2\n3\n4\n", "3,2,1,4"));
    assert_true(matches_cells(
        *state, "control resultmode valuewise\ncontrol sortmode rowsort\nquery II\nSELECT 1\n----\n1\n4\n3\n2\n",
        "3,2,1,4"));
    assert_false(
        matches_cells(*state, "control sortmode rowsort\nquery II nosort\nSELECT 1\n----\n1 4\n3 2\n", "3,2,1,4"));
    /* printf '1\n2\n3\n4\n' | md5sum */
    static const char HASHED[] =
        "hash-threshold 3\nquery II\nSELECT 1\n----\n4 values hashing to 302c28003d487124d97c242de94da856\n";
    assert_true(matches_cells(*state, HASHED, "1,2,3,4"));
    assert_false(matches_cells(*state, HASHED, "1,2,3,5"));
    assert_true(matches_cells(*state, "hash-threshold 2\nquery II\nSELECT 1\n----\n1 2\n", "1,2"));
}

static void test_layouts_and_counts_round_trip(void **state)
{
    static const char TEXT[] = "# rwconform case 1\n\ncontrol resultmode valuewise\n\nhash-threshold 8\n\n"
                               "query I valuesort\nSELECT 1\n----\n1\n\nstatement count 0\nDELETE FROM t\n";
    Script script = parse_slt(*state, TEXT);
    assert_string_equal(slt_write(*state, &script), TEXT);
}

int main()
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_include_expands_globs_in_order),
        scratch_test(test_invalid_include_names_cause),
        scratch_test(test_halt_ends_the_including_file_too),
        scratch_test(test_conditions_use_labels),
        scratch_test(test_system_record_prevents_execution),
        scratch_test(test_variables_never_come_from_the_environment),
        scratch_test(test_let_binds_several_variables),
        scratch_test(test_statement_count_compares_rows),
        scratch_test(test_result_layouts),
        scratch_test(test_layouts_and_counts_round_trip),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
