/* Tests the dbt reader on a project that dbt-risingwave compiled, and against the statements that it sent. */
#include "harness/base/strutil.h"
#include "harness/usersql/usersql.h"
#include "sql/keywords.h"
#include "tests/cli/program.h"

#define PROJECT SOURCES "/tests/usersql/dbt"

/* Returns the tokens of `sql` without IF NOT EXISTS, so that the text does not depend on case, spacing or comments. */
static const char *normalize_statement(Arena *a, const char *sql, size_t len)
{
    LexResult lexed = lex_sql(a, sql, len);
    Strings values = {};
    for (const Token *t = lexed.tokens.items; t->kind != TOKEN_END; t++) {
        (void)accept_sequence(&t, "if not exists");
        vec_push(a, &values, str_trim(a, t->value));
    }
    return strlist_join(a, &values, " ");
}

static Strings read_normalized(Arena *a, char *path)
{
    UserSql input = {.arena = a};
    assert_true(usersql_read(&input, &path, 1));
    Strings statements = {};
    vec_each (s, &input.statements)
        if (s->file)
            strlist_add_unique(a, &statements, normalize_statement(a, s->sql, s->len));
    return statements;
}

static void copy_project(void)
{
    char *argv[] = {"cp", "-r", (char *)(PROJECT), "p", nullptr};
    int status = -1;
    assert_true(g_spawn_sync(nullptr, argv, nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, nullptr, nullptr, &status,
                             nullptr));
    assert_int_equal(status, 0);
}

static void replace_in_file(void **state, const char *path, const char *old, const char *new)
{
    const char *text = read_contents(state, path);
    assert_contains(text, old);
    scratch_write_file(path, str_replace(*state, text, old, new));
}

static void test_statements_equal_those_that_dbt_sent(void **state)
{
    Strings read = read_normalized(*state, PROJECT), sent = read_normalized(*state, PROJECT "/sent.txt");
    Strings only_read = strlist_subtract(*state, &read, &sent), only_sent = strlist_subtract(*state, &sent, &read);
    /* The snapshot has the same columns with other values, and the build excluded the secret. */
    assert_int_equal(sent.len, 20);
    assert_int_equal(only_sent.len, 1);
    assert_contains(only_sent.items[0], "region_history as select *");
    strlist_sort(&only_read);
    assert_int_equal(only_read.len, 2);
    assert_contains(only_read.items[0], "create secret token");
    assert_contains(
        only_read.items[1],
        "as dbt_scd_id , updated as dbt_updated_at , updated as dbt_valid_from , updated as dbt_valid_to from");
}

static void test_project_is_accepted_with_its_order(void **state)
{
    const char *out = expect_status(state, 0, "check --explain " PROJECT).out;
    assert_contains(out, "order: public_crm.customer -> public.orders\n");
    assert_contains(out, " 0 rejected");
}

static void test_mistakes_in_config_are_rejected(void **state)
{
    static const char *const CASES[][3] = {
        {"\"columns\": [\"placed\"]", "\"columns\": [\"plased\"]", "p/models/orders.sql:1:1: error: "},
        {"\"format_parameters\": {\"force_append_only\": \"true\"}",
         "\"format_parameters\": {\"force_append_only\": \"false\"}", "revenue_feed.sql"},
        {".raw_rates (rate float8)\", \"tr", ".other (rate float8)\", \"tr", "not found: raw_rates"},
        {"\"code\": \"varchar\"", "\"code\": \"varchar\", \"active\": \"date\"", "customers.sql"},
    };
    copy_project();
    const char *manifest = read_contents(state, "p/target/manifest.json");
    for (size_t i = 0; i < COUNT(CASES); i++) {
        scratch_write_file("p/target/manifest.json", manifest);
        replace_in_file(state, "p/target/manifest.json", CASES[i][0], CASES[i][1]);
        expect_output(state, 1, "check p", CASES[i][2]);
    }
}

static void test_models_that_are_not_compiled_are_named(void **state)
{
    copy_project();
    scratch_write_file("p/models/added.sql", "SELECT 1");
    replace_in_file(state, "p/models/customers.sql", "WHERE active", "WHERE NOT active");
    const char *out = expect_status(state, 3, "check p").out;
    assert_contains(out, "p/models/added.sql:1:1: unknown: not analyzed: it is not in the manifest");
    assert_contains(out, "p/models/customers.sql:1:1: unknown: not analyzed: it has changed since");
    assert_contains(out, "not analyzed: it needs customer, which was not analyzed (p/models/customers.sql:1)");
    assert_contains(out, " 0 rejected");
    expect_output(state, 0, "check p/models/order_log.sql", "1 statement on");
    expect_output(state, 0, "check --context p p/models/order_log.sql", "1 statement on");
    directory_remove("p/target");
    expect_failure(state, 2, "check p", "p/target/manifest.json does not exist; run `dbt compile` first");
}

static void test_hook_with_macro_prevents_guessed_rejections(void **state)
{
    copy_project();
    replace_in_file(state, "p/target/manifest.json",
                    "{\"sql\": \"CREATE TABLE IF NOT EXISTS {{ this.schema }}.raw_rates (rate float8)",
                    "{\"sql\": \"{{ create_rates('hunter2') }}");
    const char *out = expect_status(state, 3, "check p").out;
    assert_contains(out,
                    "p/models/rates.sql:1:1: unknown: not analyzed: the template expression `{{ create_rates ...`");
    assert_contains(out, " 0 rejected");
}

static void test_undefined_source_is_not_a_rejection(void **state)
{
    scratch_write_file("p/target/compiled/p/models/m.sql", "SELECT v FROM dev.raw.events");
    scratch_write_file(
        "p/target/manifest.json",
        str_replace(
            *state,
            "{'nodes': {'model.p.m': {'resource_type': 'model', 'package_name': 'p', 'schema': 'public', "
            "'original_file_path': 'models/m.sql', 'relation_name': 'm', 'depends_on': {'nodes': "
            "['source.p.raw.events']}}}, "
            "'sources': {'source.p.raw.events': {'resource_type': 'source', 'relation_name': 'dev.raw.events'}}}",
            "'", "\""));
    expect_output(state, 3, "check p", "the dbt source dev.raw.events is not defined");
    scratch_write_file("raw.sql", "CREATE SCHEMA raw; CREATE TABLE raw.events (v int)");
    expect_output(state, 0, "check raw.sql p", "3 accepted, 0 rejected, 0 unknown");
}

int main()
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_statements_equal_those_that_dbt_sent),
        scratch_test(test_project_is_accepted_with_its_order),
        scratch_test(test_mistakes_in_config_are_rejected),
        scratch_test(test_models_that_are_not_compiled_are_named),
        scratch_test(test_hook_with_macro_prevents_guessed_rejections),
        scratch_test(test_undefined_source_is_not_a_rejection),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
