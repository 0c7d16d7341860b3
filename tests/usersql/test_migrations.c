/* Tests the layouts of the migration tools other than Flyway, psql's meta-commands, and placeholders. */
#include "tests/usersql/statements.h"

static void test_down_in_a_name_is_not_enough(void **state)
{
    static const char *const NAMES[] = {"1_a.up", "1_a.down", "2_scale_down", "3_scale_up",
                                        "4_b_up", "4_b_down", "5_c/up",       "5_c/down"};
    for (size_t i = 0; i < COUNT(NAMES); i++)
        scratch_write_file(arena_printf(*state, "m/%s.sql", NAMES[i]), NAMES[i]);
    assert_string_equal(format_statements(*state, "m"),
                        "1_a.up\n2_scale_down\n3_scale_up\n4_b_up\n5_c/up\n"
                        "Skipped 3 files (down migration): m/1_a.down.sql, m/4_b_down.sql, m/5_c/down.sql\n");
}

static void test_dbmate_sorts_as_text_and_skips_its_dump(void **state)
{
    scratch_write_file("db/migrations/2_b.sql", "-- migrate:up\nSELECT 2\n-- migrate:down\nDROP TABLE b;\n"
                                                "-- migrate:up transaction:false\nSELECT 3;\n-- migrate:down\n");
    scratch_write_file("db/migrations/10_a.sql",
                       "\uFEFF-- migrate:up\r\nSELECT 10;\r\n-- migrate:down\r\nDROP TABLE a;\r\n");
    scratch_write_file("db/migrations/old/1_c.sql", "-- migrate:up\nSELECT 1;\n-- migrate:down\n");
    scratch_write_file("db/schema.sql", "SELECT 'dump'");
    assert_string_equal(
        format_statements(*state, "db"),
        "SELECT 10\nSELECT 2\nSELECT 3\n"
        "Skipped 1 file (in a subdirectory, which the migration tool does not read): db/migrations/old/1_c.sql\n"
        "Skipped 1 file (dbmate's schema dump): db/schema.sql\n");
    assert_string_equal(format_statements(*state, "db/schema.sql"), "SELECT 'dump'\n");
}

static void test_goose_names_its_go_migrations(void **state)
{
    scratch_write_file("m/10_c.sql",
                       "-- +goose up\n-- +goose ENVSUB ON\nSELECT ${N:-10};\n-- +goose down\nDROP TABLE c;");
    scratch_write_file("m/2_a.sql", "-- +goose Up\nSELECT 2;");
    scratch_write_file("m/3_b.go", "");
    assert_string_equal(format_statements(*state, "m"), "SELECT 2\n<m/3_b.go: it is a migration in Go>\nSELECT 10\n");
}

static void test_sql_migrate_applies_unnumbered_files_last(void **state)
{
    scratch_write_file("m/a.sql", "-- +migrate Up\nSELECT 'a';");
    scratch_write_file("m/1_b.sql", "-- +migrate Down\nDROP TABLE b;\n-- +migrate Up notransaction\nSELECT 1;");
    assert_string_equal(format_statements(*state, "m"), "SELECT 1\nSELECT 'a'\n");
}

static void test_tern_templates_are_not_analyzed(void **state)
{
    scratch_write_file("m/001_a.sql", "SELECT 1;\n---- create above / drop below ----\nDROP TABLE a;");
    scratch_write_file("m/002_b.sql", "CREATE TABLE {{.prefix}}b (v int[] DEFAULT '{{1},{2}}');");
    assert_string_equal(format_statements(*state, "m"),
                        "SELECT 1\n<m/002_b.sql: the template expression `{{.prefix}}` is not evaluated>\n");
}

static void test_down_marker_without_up_marker_is_a_comment(void **state)
{
    scratch_write_file("f.sql", "-- migrate:down the rate\nSELECT 1;");
    assert_string_equal(format_statements(*state, "f.sql"), "SELECT 1\n");
}

static void test_one_numbered_file_keeps_dependency_order(void **state)
{
    scratch_write_file("s/2024_report.sql", "CREATE VIEW r AS SELECT v FROM t");
    scratch_write_file("s/tables.sql", "CREATE TABLE t (v int)");
    assert_string_equal(format_statements(*state, "s"), "CREATE TABLE t (v int)\nCREATE VIEW r AS SELECT v FROM t\n");
}

static void test_schemas_and_functions_order_unnumbered_files(void **state)
{
    scratch_write_file("s/a.sql", "CREATE VIEW x.t AS SELECT f(v) FROM y.t");
    scratch_write_file("s/b.sql", "CREATE VIEW z.t AS SELECT 1 FROM x.t");
    scratch_write_file("s/c.sql", "CREATE FUNCTION f(int)");
    scratch_write_file("s/d.sql", "CREATE TABLE y.t (v int)");
    assert_string_equal(format_statements(*state, "s"),
                        "CREATE FUNCTION f(int)\nCREATE TABLE y.t (v int)\n"
                        "CREATE VIEW x.t AS SELECT f(v) FROM y.t\nCREATE VIEW z.t AS SELECT 1 FROM x.t\n");
}

static void test_psql_includes_are_read_once(void **state)
{
    scratch_write_file(
        "s/main.sql",
        "\\set ON_ERROR_STOP on\n\\ir parts/a.sql\n/*\n\\i commented.sql\n*/ SELECT 2;\n\\i gone.sql\n\\c other\n");
    scratch_write_file("s/parts/a.sql", "SELECT 1");
    static const char EXPECTED[] =
        "SELECT 1\nSELECT 2\n<s/main.sql: the included file s/gone.sql does not exist>\n[USE \"other\"]\n";
    assert_string_equal(format_statements(*state, "s/main.sql"), EXPECTED);
    assert_string_equal(format_statements(*state, "s"), EXPECTED);
    scratch_write_file("loop.sql", "\\i loop.sql\n");
    assert_contains(format_statements(*state, "loop.sql"), "loop.sql may include itself");
}

static void test_placeholder_in_literal_or_comment_needs_no_value(void **state)
{
    scratch_write_file("f.sql", "SELECT '${a}' /* ${b} */, '${db_password}', ${c};\nSELECT ${d}");
    UserSql input = {.arena = *state};
    map_put(*state, &input.slt.values, "c", "1");
    map_put(*state, &input.slt.values, "db_password", "hunter2");
    assert_string_equal(format_input(input, "f.sql"),
                        "SELECT '${a}' /* ${b} */, '********', 1\n<f.sql: ${d} has no value (--define)>\n");
}

int main()
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_down_in_a_name_is_not_enough),
        scratch_test(test_dbmate_sorts_as_text_and_skips_its_dump),
        scratch_test(test_goose_names_its_go_migrations),
        scratch_test(test_sql_migrate_applies_unnumbered_files_last),
        scratch_test(test_tern_templates_are_not_analyzed),
        scratch_test(test_down_marker_without_up_marker_is_a_comment),
        scratch_test(test_one_numbered_file_keeps_dependency_order),
        scratch_test(test_schemas_and_functions_order_unnumbered_files),
        scratch_test(test_psql_includes_are_read_once),
        scratch_test(test_placeholder_in_literal_or_comment_needs_no_value),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
