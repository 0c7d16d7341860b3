#include "tests/usersql/statements.h"

static void test_migrations_sort_by_version_and_skip_down(void **state)
{
    scratch_write_file("m/V10__d.sql", "SELECT 10");
    scratch_write_file("m/V2__c.SQL", "SELECT 2");
    scratch_write_file("m/V1.1__b.sql", "SELECT 1.1");
    scratch_write_file("m/V1__a.sql", "SELECT 1");
    scratch_write_file("m/R__views.sql", "SELECT 'last'");
    scratch_write_file("m/U2__c.sql", "DROP TABLE undo");
    scratch_write_file("m/V2__c.down.sql", "DROP TABLE down");
    scratch_write_file("m/V3__shutdown.sql", "-- +goose Up\nSELECT 3;\n-- +goose Down\nDROP TABLE goose;");
    scratch_write_file("m/notes.md", "no SQL");
    assert_string_equal(format_statements(*state, "m"),
                        "SELECT 1\nSELECT 1.1\nSELECT 2\nSELECT 3\nSELECT 10\nSELECT 'last'\n"
                        "Skipped 2 files (down migration): m/V2__c.down.sql, m/U2__c.sql\n");
}

static void test_unnumbered_files_sort_by_dependency(void **state)
{
    scratch_write_file("s/a.sql", "CREATE VIEW a AS SELECT 1 FROM x.z, b");
    scratch_write_file("s/b.sql", "CREATE VIEW b AS SELECT v, a FROM x.z");
    scratch_write_file("s/tables/z.sql", "CREATE TABLE x.z (v int, a int)");
    scratch_write_file("s/x.sql", "CREATE SCHEMA x");
    assert_string_equal(format_statements(*state, "s/"),
                        "CREATE SCHEMA x\nCREATE TABLE x.z (v int, a int)\n"
                        "CREATE VIEW b AS SELECT v, a FROM x.z\nCREATE VIEW a AS SELECT 1 FROM x.z, b\n");
}

static void test_show_create_parses_in_each_layout(void **state)
{
    static const char *const LAYOUTS[] = {
        ("   Name   |   Create Sql   \n----------+-----\n public.m | CREATE VIEW m AS SELECT a || b FROM s.t\n(1 "
         "row)\n\n"
         " Name |  Create Sql\n------+----\n s.t  | CREATE TABLE t (a TEXT)  \n(1 row)\n"),
        "public.m|CREATE VIEW m AS SELECT a || b FROM s.t\r\ns.t|CREATE TABLE t (a TEXT)\r\n",
        ("-[ RECORD 1 ]----\nName       | s.t\nCreate Sql | CREATE TABLE t (a TEXT)\n\n"
         "-[ RECORD 1 ]----\nName       | public.m\nCreate Sql | CREATE VIEW m AS SELECT a || b FROM s.t\n"),
    };
    for (size_t i = 0; i < COUNT(LAYOUTS); i++) {
        scratch_write_file("out.txt", LAYOUTS[i]);
        assert_string_equal(
            format_statements(*state, "out.txt"),
            "[CREATE SCHEMA IF NOT EXISTS \"s\"]\n[SET search_path TO \"s\", public]\nCREATE TABLE t (a TEXT)\n"
            "[SET search_path TO DEFAULT]\nCREATE VIEW m AS SELECT a || b FROM s.t\n");
    }
}

static void test_dbt_model_ddl_is_built_from_manifest(void **state)
{
    scratch_write_file("p/target/compiled/p/models/a.sql", "\nselect * from b");
    scratch_write_file("p/target/compiled/p/models/b.sql", "select 1 as v");
    scratch_write_file(
        "p/target/manifest.json",
        "{\"nodes\": {\"model.p.a\": {\"resource_type\": \"model\", \"package_name\": \"p\", \"schema\": \"s\","
        "\"original_file_path\": \"models/a.sql\", \"relation_name\": \"s.a\", \"depends_on\": {\"nodes\": "
        "[\"model.p.b\"]},"
        "\"config\": {\"materialized\": \"materialized_view\", \"backfill_order\": [\"x -> y\", \"y -> z\"]}},"
        "\"model.p.b\": {\"resource_type\": \"model\", \"package_name\": \"p\", \"schema\": \"s\","
        "\"original_file_path\": \"models/b.sql\", \"relation_name\": \"s.b\", \"config\": {\"materialized\": "
        "\"view\"}}}}");
#define SCHEMA "[CREATE SCHEMA IF NOT EXISTS \"s\"]\n"
#define B "CREATE VIEW IF NOT EXISTS s.b AS select 1 as v"
#define A \
    "CREATE MATERIALIZED VIEW IF NOT EXISTS s.a WITH (backfill_order = FIXED(x -> y, y -> z)) AS select * from b\n"
    assert_string_equal(format_statements(*state, "p"), SCHEMA B "\n" A);
    assert_string_equal(format_statements(*state, "p/target/compiled"), SCHEMA B "\n" A);
    assert_string_equal(format_statements(*state, "p/target/compiled/p/models/a.sql"), SCHEMA "[" B "]\n" A);
}

static void test_statement_has_line_and_column(void **state)
{
    scratch_write_file("f.sql", "\uFEFFSELECT 'é'; SELECT 2;\r\n\r\n  SELECT 3");
    UserSql input = {.arena = *state};
    assert_true(usersql_read(&input, (char *[]){"f.sql"}, 1));
    Text t = {.arena = *state};
    vec_each (s, &input.statements)
        text_printf(&t, "%zu:%zu ", s->line, s->column);
    assert_string_equal(text_str(&t), "1:1 1:13 3:3 ");
}

static void test_invalid_input_reports_cause(void **state)
{
    scratch_write_file("latin.sql", "SELECT 1;\n-- caf\xE9\n");
    scratch_write_file("empty/readme.txt", "");
    assert_string_equal(format_statements(*state, "latin.sql"),
                        "latin.sql:2: byte 0xE9 is not UTF-8 text; save the file as UTF-8");
    assert_string_equal(format_statements(*state, "empty"), "empty has no .sql files");
    assert_string_equal(format_statements(*state, "gone.sql"), "cannot read gone.sql: No such file or directory");
    assert_string_equal(format_statements(*state, "/dev/zero"), "/dev/zero: the input is over the limit of 64 MiB");
}

int main()
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_migrations_sort_by_version_and_skip_down),
        scratch_test(test_unnumbered_files_sort_by_dependency),
        scratch_test(test_show_create_parses_in_each_layout),
        scratch_test(test_dbt_model_ddl_is_built_from_manifest),
        scratch_test(test_statement_has_line_and_column),
        scratch_test(test_invalid_input_reports_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
