/* Tests the typed comparison of rows, and the query that shows a difference to sqllogictest. */
#include "harness/base/strutil.h"
#include "harness/checkers/rows.h"
#include "tests/scratch.h"

enum {
    INT = 23,
    VARCHAR = 1043,
    NUMERIC = 1700,
    FLOAT8 = 701,
    VARCHARS = 1015,
    NUMERICS = 1231,
    RECORD = 2249,
    RECORDS = 2287
};

static Response build_rows(const unsigned *types, size_t column_count, const char **cells, size_t cell_count)
{
    return (Response){RESPONSE_OK, .column_count = column_count, .column_types = types,
                      .cells = {cells, cell_count, 0}};
}

static void test_cells_are_equal_only_as_values_of_their_type(void **)
{
    static const char PAIR[] = "struct<n numeric, \"a, b\" character varying>";
    struct {
        unsigned type;
        bool equal;
        const char *type_name, *left, *right;
    } cases[] = {
        {VARCHAR, false, nullptr, nullptr, "NULL"},
        {VARCHAR, false, nullptr, nullptr, "N"},
        {VARCHAR, true, nullptr, nullptr, nullptr},
        {VARCHAR, false, nullptr, "", "(empty)"},
        {VARCHAR, false, nullptr, "a  b", "a b"},
        {VARCHAR, false, nullptr, "1.10", "1.1"},
        {VARCHAR, false, nullptr, "-0", "0"},
        {NUMERIC, true, nullptr, "1.10", "1.1"},
        {NUMERIC, true, nullptr, "10.00", "10"},
        {NUMERIC, false, nullptr, "100", "1"},
        {NUMERIC, true, nullptr, "-0.00", "0"},
        {NUMERIC, false, nullptr, "-0.5", "0.5"},
        {NUMERIC, false, nullptr, nullptr, "0"},
        {FLOAT8, true, nullptr, "-0", "0"},
        {FLOAT8, false, nullptr, "1.5e+10", "1.5e+100"},
        {NUMERICS, true, nullptr, "{1.10,NULL,-0}", "{1.1,NULL,0}"},
        {NUMERICS, true, nullptr, "{{1.0,2},{3.50}}", "{{1,2},{3.5}}"},
        {NUMERICS, false, nullptr, "{{1,2},{3}}", "{{1},{2,3}}"},
        {NUMERICS, false, nullptr, "{}", "{NULL}"},
        {VARCHARS, false, nullptr, "{1.10}", "{1.1}"},
        {RECORD, true, PAIR, "(1.10,x)", "(1.1,x)"},
        {RECORD, false, PAIR, "(1,1.10)", "(1,1.1)"},
        {RECORD, true, PAIR, "(1.0,\"a,\"\"b\")", "(1,\"a,\"\"b\")"},
        {RECORD, false, PAIR, "(1,)", "(1,\"\")"},
        {RECORD, false, nullptr, "(1.10)", "(1.1)"},
        {RECORD, true, "struct<s struct<n real>, l numeric[]>", "(\"(-0)\",\"{1.0,2}\")", "(\"(0)\",\"{1,2}\")"},
        {RECORDS, true, "struct<n numeric, t character varying>[]", "{\"(1.0,\\\"a b\\\")\"}", "{\"(1,\\\"a b\\\")\"}"},
        {RECORDS, false, "struct<n numeric, t character varying>[]", "{\"(1,1.0)\"}", "{\"(1,1)\"}"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        Response left = build_rows(&cases[i].type, 1, &cases[i].left, 1);
        Response right = build_rows(&cases[i].type, 1, &cases[i].right, 1);
        Strings type_names = {&cases[i].type_name, cases[i].type_name != nullptr, 0};
        if (rows_are_equal(&left, &right, &type_names) != cases[i].equal)
            fail_msg("case %zu: expected %s", i, cases[i].equal ? "equal" : "unequal");
    }
}

static void test_row_order_is_ignored_but_not_multiplicity(void **state)
{
    constexpr size_t ROW_COUNT = 100'000;
    const char **ascending = arena_array(*state, const char *, ROW_COUNT);
    const char **descending = arena_array(*state, const char *, ROW_COUNT);
    for (size_t i = 0; i < ROW_COUNT; i++)
        ascending[i] = descending[ROW_COUNT - 1 - i] = arena_printf(*state, "%zu", i / 2);
    const unsigned type = INT;
    Response left = build_rows(&type, 1, ascending, ROW_COUNT), right = build_rows(&type, 1, descending, ROW_COUNT);
    assert_true(rows_are_equal(&left, &right, &(Strings){}));
    descending[0] = "0";
    assert_false(rows_are_equal(&left, &right, &(Strings){}));
}

static void test_difference_hidden_by_joined_text_is_quoted(void **state)
{
    const unsigned types[] = {VARCHAR, VARCHAR, INT};
    Response expected = build_rows(types, 3, (const char *[]){"a b", "c", "1", nullptr, "5%", "2"}, 6);
    Response observed = build_rows(types, 3, (const char *[]){"a", "b c", "1", "NULL", "5%", "2"}, 6);
    assert_false(rows_are_equal(&expected, &observed, &(Strings){}));
    RowDifference difference = rows_format_difference(*state, "m", &expected, &observed);
    assert_string_equal(difference.sql,
                        "SELECT '\"' || replace(c1::varchar, chr(32), '%20') || '\"', "
                        "'\"' || replace(replace(c2::varchar, chr(37), '%25'), chr(32), '%20') || '\"', c3 "
                        "FROM (SELECT * FROM m) AS v(c1, c2, c3)");
    assert_string_equal(strlist_join(*state, &difference.expected, "|"), "\"a%20b\" \"c\" 1|NULL \"5%25\" 2");
    assert_string_equal(strlist_join(*state, &difference.observed, "|"), "\"NULL\" \"5%25\" 2|\"a\" \"b%20c\" 1");
}

static void test_struct_is_not_cast_to_varchar(void **state)
{
    const unsigned types[] = {VARCHAR, RECORD, RECORDS};
    Response expected = build_rows(types, 3, (const char *[]){"NULL", "(1)", "{(1)}"}, 3);
    Response observed = build_rows(types, 3, (const char *[]){nullptr, "(1)", "{(1)}"}, 3);
    assert_string_equal(rows_format_difference(*state, "m", &expected, &observed).sql,
                        "SELECT '\"' || c1::varchar || '\"', c2, '\"' || c3::varchar || '\"' "
                        "FROM (SELECT * FROM m) AS v(c1, c2, c3)");
}

static void test_visible_difference_is_not_quoted(void **state)
{
    const unsigned type = VARCHAR;
    Response expected = build_rows(&type, 1, (const char *[]){"1.10"}, 1);
    Response observed = build_rows(&type, 1, (const char *[]){"1.1"}, 1);
    RowDifference difference = rows_format_difference(*state, "m", &expected, &observed);
    assert_string_equal(difference.sql, "SELECT * FROM m");
    assert_string_equal(difference.expected.items[0], "1.10");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cells_are_equal_only_as_values_of_their_type),
        scratch_test(test_row_order_is_ignored_but_not_multiplicity),
        scratch_test(test_difference_hidden_by_joined_text_is_quoted),
        scratch_test(test_struct_is_not_cast_to_varchar),
        scratch_test(test_visible_difference_is_not_quoted),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
