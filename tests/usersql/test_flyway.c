/* Tests that a Flyway project is read as `flyway migrate` applies it. */
#include "tests/usersql/statements.h"

static void test_versions_sort_across_subdirectories(void **state)
{
    scratch_write_file("m/tables/V1__t.sql", "SELECT 1");
    scratch_write_file("m/tables/V10__t.sql", "SELECT 10");
    scratch_write_file("m/views/V1_9__v.sql", "SELECT 1.9");
    scratch_write_file("m/views/V1.10__v.sql", "SELECT 1.10");
    scratch_write_file("m/V002__scale_down.sql", "SELECT 2");
    scratch_write_file("m/V3.sql", "SELECT 3");
    scratch_write_file("m/a/R__b10.sql", "SELECT 'b10'");
    scratch_write_file("m/a/R__b2.sql", "SELECT 'b2'");
    scratch_write_file("m/z/R__a.sql", "SELECT 'a'");
    assert_string_equal(format_statements(*state, "m"),
                        "SELECT 1\nSELECT 1.9\nSELECT 1.10\nSELECT 2\nSELECT 3\nSELECT 10\n"
                        "SELECT 'a'\nSELECT 'b10'\nSELECT 'b2'\n");
}

static void test_equal_versions_are_an_error(void **state)
{
    scratch_write_file("m/V1__a.sql", "SELECT 1");
    scratch_write_file("m/V1.0__b.sql", "SELECT 2");
    assert_string_equal(format_statements(*state, "m"),
                        "m/V1.0__b.sql and m/V1__a.sql have the same version, which Flyway rejects");
}

static void test_newest_baseline_replaces_earlier_versions(void **state)
{
    static const char *const NAMES[] = {"B1", "B2", "V1", "V2", "V2.1", "U2.1"};
    for (size_t i = 0; i < COUNT(NAMES); i++)
        scratch_write_file(arena_printf(*state, "m/%s__x.sql", NAMES[i]),
                           arena_printf(*state, "SELECT '%s'", NAMES[i]));
    assert_string_equal(format_statements(*state, "m"),
                        "SELECT 'B2'\nSELECT 'V2.1'\nSkipped 1 file (down migration): m/U2.1__x.sql\n"
                        "Skipped 3 files (replaced by a baseline migration): m/B1__x.sql, m/V1__x.sql, m/V2__x.sql\n");
}

static void test_callbacks_run_at_their_events(void **state)
{
    static const char *const NAMES[] = {"V1__a",
                                        "R__r",
                                        "afterMigrate",
                                        "afterEachMigrate",
                                        "beforeMigrate__b",
                                        "beforeMigrate__a",
                                        "beforeRepeatables",
                                        "beforeClean"};
    for (size_t i = 0; i < COUNT(NAMES); i++)
        scratch_write_file(arena_printf(*state, "m/%s.sql", NAMES[i]), NAMES[i]);
    assert_string_equal(
        strchr(format_statements(*state, "m"), '\n'),
        "\nbeforeMigrate__a\nbeforeMigrate__b\nV1__a\nafterEachMigrate\nbeforeRepeatables\nR__r\n"
        "[afterEachMigrate]\nafterMigrate\nSkipped 1 file (callback for another event): m/beforeClean.sql\n");
}

static void test_ignored_files_are_named(void **state)
{
    scratch_write_file("m/V1__a.sql", "SELECT 1");
    scratch_write_file("m/V2_b.sql", "SELECT 2");
    scratch_write_file("m/V3__Load.java", "");
    scratch_write_file("m/scratch.sql", "SELECT 4");
    assert_string_equal(format_statements(*state, "m"),
                        "<m/V2_b.sql: Flyway ignores this file; name it like V1__description.sql>\nSELECT 1\n"
                        "<m/V3__Load.java: it is a program, not SQL>\n"
                        "Skipped 1 file (not named like a Flyway migration): m/scratch.sql\n");
}

static void test_properties_file_sets_names_and_placeholders(void **state)
{
    scratch_write_file("p/flyway.conf",
                       "# comment\r\nflyway.locations=filesystem:sql,\\\r\n  filesystem:more/*\r\n"
                       "flyway.sqlMigrationPrefix = M\r\nflyway.placeholders.Table=t\r\nflyway.schemas=app\r\n");
    scratch_write_file("p/sql/M2__b.sql", "SELECT ${TABLE}, ${flyway:defaultSchema}, '${flyway:filename}'");
    scratch_write_file("p/more/x/M1__a.sql", "SELECT 1");
    scratch_write_file("p/old/M3__c.sql", "SELECT 3");
#define SETUP "[CREATE SCHEMA IF NOT EXISTS \"app\"]\n[SET search_path TO \"app\", \"$user\", public]\n"
    assert_string_equal(format_statements(*state, "p"),
                        SETUP "SELECT 1\nSELECT t, app, 'M2__b.sql'\n"
                              "Skipped 1 file (outside Flyway's locations): p/old/M3__c.sql\n");
    assert_string_equal(format_statements(*state, "p/sql/M2__b.sql"), SETUP "SELECT t, app, 'M2__b.sql'\n");
}

static void test_toml_environment_overrides_placeholders(void **state)
{
    scratch_write_file(
        "flyway.toml",
        "[flyway] # comment\nenvironment = \"test\"\nplaceholderPrefix = '@['\nplaceholderSuffix = \"]\"\n"
        "locations = [\n  \"filesystem:m\", # comment\n]\nplaceholders = {a = \"1\", b = \"2\"}\n"
        "[environments.test.flyway.placeholders]\nb = \"3\"\nc = \"${env.C}\"\n");
    scratch_write_file("m/V1__a.sql", "SELECT @[a], @[b]; SELECT @[c]");
    assert_string_equal(format_statements(*state, "m"), "SELECT 1, 3\n<m/V1__a.sql: @[c] has no value (--define)>\n");
    UserSql input = {.arena = *state};
    map_put(*state, &input.slt.values, "C", "4");
    assert_string_equal(format_input(input, "."), "SELECT 1, 3\nSELECT 4\n");
    scratch_write_file("flyway.toml", "[flyway]\npassword = \"hunter2\n");
    assert_string_equal(format_statements(*state, "m"), "flyway.toml:2: expected a TOML table header or `key = value`");
}

static void test_script_configuration_applies(void **state)
{
    scratch_write_file("m/V1__a.sql", "SELECT '${flyway:user}'");
    scratch_write_file("m/V1__a.sql.conf", "placeholderReplacement=false");
    scratch_write_file("m/V2__b.sql", "SELECT 2");
    scratch_write_file("m/V2__b.sql.conf", "shouldExecute=${flyway:environment}==prod");
    assert_string_equal(format_statements(*state, "m"),
                        "SELECT '${flyway:user}'\nSkipped 1 file (shouldExecute is false): m/V2__b.sql\n");
}

int main()
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_versions_sort_across_subdirectories),
        scratch_test(test_equal_versions_are_an_error),
        scratch_test(test_newest_baseline_replaces_earlier_versions),
        scratch_test(test_callbacks_run_at_their_events),
        scratch_test(test_ignored_files_are_named),
        scratch_test(test_properties_file_sets_names_and_placeholders),
        scratch_test(test_toml_environment_overrides_placeholders),
        scratch_test(test_script_configuration_applies),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
