/* Tests that the string arguments of functions outside the allow list reach no output. */
#include "common/strutil.h"
#include "harness/usersql/isolate.h"
#include "harness/usersql/load.h"
#include "harness/usersql/redact.h"
#include "tests/scratch.h"

/* Valid and malformed statements, each with `hunter2` as a sensitive value. */
static const char *const CALLS[] = {
    "SELECT openai_embedding('{\"api_key\": \"hunter2\"}', body) FROM notes",
    "SELECT * FROM mssql_query('h', '1433', 'u', E'hunter2', 'd', 'select 1') AS q (a)",
    "SELECT AI_Decide /* why */ (jsonb_build_object('api_key', $k$hunter2$k$), body) FROM notes",
    "SELECT upper(\"function of a later release\"(body,\n  token => 'hunter2'::varchar)) FROM notes",
    "SELECT app.length('hunter2')",
    "CREATE TABLE t (a varchar, b varchar AS translate_online('hunter2', a))",
    "CREATE SINK k AS SELECT future_call('hunter2') WITH (connector = 'kafka', topic = 't')",
    "CREATE FUNCTION f(varchar) RETURNS int LANGUAGE SQL AS $$ SELECT ai_decide('hunter2', $1) $$",
    "CREATE FUNCTION f(varchar) RETURNS int LANGUAGE SQL AS $$ SELECT ai_decide('hunter2, $1) $$",
    "SELECT future_call(body, 'hunter2' FROM notes",
    "SELECT future_call('hunter2, body) FROM notes",
    "SELECT 'a, future_call('hunter2', body) FROM notes",
    "SELECT 1x, future_call('hunter2')",
    "ALTER SYSTEM SET license_key TO 'hunter2'",
};

static void test_arguments_are_redacted_in_sql_and_in_errors(void **state)
{
    for (size_t i = 0; i < COUNT(CALLS); i++) {
        Redacted r = redact_sql(*state, CALLS[i], strlen(CALLS[i]));
        const char *message = redact_message(*state, &r, arena_printf(*state, "LINE 1: %s\n^", CALLS[i]));
        if (strstr(r.sql, "hunter2") || strstr(message, "hunter2"))
            fail_msg("%s", message);
    }
}

static void test_loaded_script_has_no_arguments(void **state)
{
    for (size_t i = 0; i < COUNT(CALLS); i++) {
        scratch_write_file("x.slt",
                           arena_printf(*state, "statement ok\nFLUSH\n\nstatement ok\nSELECT 1; %s\n", CALLS[i]));
        Script script;
        assert_true(script_load(*state, "x.slt", &script, nullptr));
        if (script_contains(&script, "hunter2"))
            fail_msg("%s", script_format_sql(*state, &script));
        assert_int_equal(script.sanitized_count, 1);
    }
}

static void test_only_arguments_of_unknown_functions_are_redacted(void **state)
{
    const char *sql = "SELECT lenght('abc', n), length('abc') FROM t AS u (n) WHERE s IN ('x')";
    assert_string_equal(redact_sql(*state, sql, strlen(sql)).sql, str_replace(*state, sql, "ht('abc'", "ht('***'"));
    assert_contains(sanitize_sql(*state, &(SqlFunctions){.arena = *state}, sql, strlen(sql), false).change,
                    "it calls lenght()");
}

static void test_call_of_sql_function_is_kept(void **state)
{
    const char *sql =
        "CREATE FUNCTION greet(s varchar) RETURNS varchar LANGUAGE SQL AS $$ SELECT concat('hi ', s) $$;\n"
        "SELECT greet('you');\n";
    scratch_write_file("x.sql", sql);
    Script script;
    assert_true(script_load(*state, "x.sql", &script, nullptr));
    assert_string_equal(script_format_sql(*state, &script), sql);
}

int main()
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_arguments_are_redacted_in_sql_and_in_errors),
        scratch_test(test_loaded_script_has_no_arguments),
        scratch_test(test_only_arguments_of_unknown_functions_are_redacted),
        scratch_test(test_call_of_sql_function_is_kept),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
