/* Tests the .slt reader and writer, recordings and panic reports. */
#include "harness/base/strutil.h"
#include "harness/finding/finding.h"
#include "harness/target/recording.h"
#include "harness/usersql/load.h"
#include "tests/harness/parse_slt.h"
#include "tests/scratch.h"

static const char ALL_RECORD_TYPES[] = "# rwconform case 1\n"
                                       "# title: A: b\n"
                                       "# kind: wrong-rows\n"
                                       "# observed:\n"
                                       "#  | one\n"
                                       "#  |\n"
                                       "#  |   two\n\n"
                                       "control substitution on\n\n"
                                       "# replay: scaffold\n"
                                       "statement ok\n"
                                       "CREATE DATABASE ${__DATABASE__}_other\n\n"
                                       "# replay: scaffold\n"
                                       "connection other0\n"
                                       "statement ok\n"
                                       "USE ${__DATABASE__}_other\n\n"
                                       "# A remark.\n"
                                       "# replay: notice a\\nb\\\\n\n"
                                       "connection other0\n"
                                       "statement ok\n"
                                       "CREATE TABLE \"\\$a\\\\\" (v int)\n\n"
                                       "# replay: sqlstate 42704, deadline 1500ms\n"
                                       "connection c2\n"
                                       "statement error\n"
                                       "SELECT v\n"
                                       "FROM nope\n"
                                       "----\n"
                                       "db error: ERROR: first\n\n"
                                       "  second\n\n\n"
                                       "statement error ^fragment \\d+$\n"
                                       "SELECT 1\n\n"
                                       "# replay: any orderly answer\n"
                                       "statement error\n"
                                       "SELECT 2\n\n"
                                       "# replay: check\n"
                                       "let epoch\n"
                                       "SELECT 3\n\n"
                                       "sleep 2s\n\n"
                                       "# replay: check, fails here\n"
                                       "query TT rowsort retry 3 backoff 250ms\n"
                                       "SELECT ${epoch}, '${RWCONFORM_KAFKA}'\n"
                                       "----\n"
                                       "3 x\n\n"
                                       "# replay: scaffold\n"
                                       "statement ok\n"
                                       "DROP DATABASE ${__DATABASE__}_other\n";

static void test_all_record_types_round_trip(void **state)
{
    Script s = parse_slt(*state, ALL_RECORD_TYPES);
    assert_string_equal(script_get_header(&s, "observed"), "one\n\n  two");
    const Record *r = s.records.items;
    assert_string_equal(r[2].step.sql, "CREATE TABLE \"$a\\\" (v int)");
    assert_true(r[2].step.other_database);
    assert_string_equal(r[2].expect.notices.items[0], "a\nb\\n");
    assert_string_equal(r[3].expect.message, "db error: ERROR: first\n\n  second");
    assert_int_equal(r[3].line, 28);
    assert_int_equal(r[5].expect.kind, EXPECT_COMPLETED);
    assert_true(r[7].is_failing);
    assert_string_equal(slt_write(*state, &s), ALL_RECORD_TYPES);
}

static void test_bom_and_crlf_are_ignored(void **state)
{
    Script s = parse_slt(
        *state, arena_printf(*state, "\xEF\xBB\xBF%s\r\n\r\n", str_replace(*state, ALL_RECORD_TYPES, "\n", "\r\n")));
    assert_string_equal(slt_write(*state, &s), ALL_RECORD_TYPES);
}

static void test_sql_with_empty_line_stays_one_record(void **state)
{
    Script s = {};
    vec_push(*state, &s.records, (Record){.step.sql = "SELECT\n\n----\n1", .expect.kind = EXPECT_OK});
    s = parse_slt(*state, slt_write(*state, &s));
    assert_int_equal(s.records.len, 1);
    assert_string_equal(s.records.items[0].step.sql, "SELECT\n \n---- \n1");
}

static void test_malformed_case_error_has_line_number(void **state)
{
    static const char *const CASES[][2] = {
        {"# rwconform case 2\n", "x.slt:1: case format 2 is newer"},
        {"system error\ntrue\n", "x.slt:1: expected `system ok`"},
        {"statement count many\nSELECT 1\n", "x.slt:1: 'many' is not a number"},
        {"\nstatement ok\n\n", "x.slt:2: the record has no SQL"},
        {"statement okay\nSELECT 1\n", "x.slt:1: expected `statement ok`"},
        {"statement error (\nSELECT 1\n", "x.slt:1: "},
        {"sleep soon\n", "x.slt:1: 'soon' is not a duration"},
        {"# replay: everything\n", "x.slt:1: unknown replay directive 'everything'"},
        {"control substitution on\nstatement ok\nSELECT '${HOME'\n", "x.slt:2: expected $name"},
        {"SELECT 1;\n", "x.slt:1: expected a record"},
    };
    for (size_t i = 0; i < COUNT(CASES); i++) {
        Script script;
        g_autoptr(GError) error = nullptr;
        assert_false(slt_read(*state, "x.slt", CASES[i][0], strlen(CASES[i][0]), &script, &error));
        assert_int_equal(error->code, STATUS_USAGE);
        assert_contains(error->message, CASES[i][1]);
    }
}

static void test_load_replaces_external_connector(void **state)
{
    scratch_write_file("x.sql", "CREATE SINK s FROM t WITH (connector = 'jdbc', password = 'hunter2');\r\nSELECT 1");
    Script s;
    assert_true(script_load(*state, "x.sql", &s, nullptr));
    assert_int_equal(s.sanitized_count, 1);
    assert_contains(s.records.items[0].step.sql, "blackhole");
    assert_false(script_contains(&s, "hunter2"));
    assert_int_equal(s.records.items[1].line, 2);
}

static void test_corrupt_recording_error_has_line_number(void **state)
{
    static const char HEADER[] = "{\"format\":\"rwconform recording\",\"format_version\":1,\"release\":\"main\"}\n";
    const char *const cases[][2] = {
        {"", "is empty"},
        {"SELECT 1;\n", "r:1: not a recording"},
        {str_replace(*state, HEADER, ":1,", ":2,"), "r:1: recording format 2 is newer"},
        {arena_printf(*state, "%s{\"name\":\"a\",\"data", HEADER), "r:2: truncated or invalid JSON"},
        {arena_printf(*state, "%s{\"name\":\"a\",\"database\":\"d\",\"steps\":[{}]}", HEADER), "r:2: a step has a"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        Recording recording;
        g_autoptr(GError) error = nullptr;
        assert_false(recording_parse(*state, "r", cases[i][0], strlen(cases[i][0]), &recording, &error));
        assert_contains(error->message, cases[i][1]);
    }
}

static void test_report_escapes_markdown(void **state)
{
    Finding f = {.title = "<b> @all", .failure = {.kind = FAILURE_CRASH, .observed = "```\n# heading"}};
    f.reproduced = f.attempts = 1;
    vec_push(*state, &f.script.records, (Record){.step.sql = "SELECT '````'", .expect.kind = EXPECT_OK});
    const char *report = finding_format_markdown(*state, &f);
    assert_contains(report, "# \\<b\\> \\@all\n");
    assert_contains(report, "````text\n```\n# heading\n````\n");
    assert_contains(report, "`````sql\nSELECT '````';\n`````\n");
}

static void test_store_does_not_overwrite_different_finding(void **state)
{
    const char *const messages[] = {"one thing", "another matter", "one thing"};
    const char *const names[] = {"same.slt", "same-2.slt", "same.slt"};
    for (size_t i = 0; i < COUNT(messages); i++) {
        Finding f = {.slug = "same", .title = "t", .failure = {.kind = FAILURE_PANIC, .observed = messages[i]}};
        vec_push(*state, &f.script.records, (Record){.step.sql = "SELECT 1", .expect.kind = EXPECT_OK});
        finding_fill_header(*state, &f);
        assert_string_equal(finding_store(*state, &f, "findings", false, nullptr), names[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_all_record_types_round_trip),
        scratch_test(test_bom_and_crlf_are_ignored),
        scratch_test(test_sql_with_empty_line_stays_one_record),
        scratch_test(test_malformed_case_error_has_line_number),
        scratch_test(test_load_replaces_external_connector),
        scratch_test(test_corrupt_recording_error_has_line_number),
        scratch_test(test_report_escapes_markdown),
        scratch_test(test_store_does_not_overwrite_different_finding),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
