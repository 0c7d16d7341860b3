/* Tests the execution of independent queries, against a mock server. */
#include "tests/harness/processes.h"

#define QUERY_RUN "run --seed 1 --cases 1 --features batch-queries --corpus . --risingwave ./server"

/* Each panic closes one pooled connection, and the remaining queries use the others. */
static void test_frontend_panic_in_a_query_does_not_end_the_case(void **state)
{
    write_server_script(state, "");
    (void)expect_status(state, 0, QUERY_RUN " --out clean");
    json_auto_t *clean = json_load_file("clean/summary.json", 0, nullptr);
    json_int_t statement_count = json_integer_value(json_object_get(clean, "compared"));
    assert_in_range(statement_count, 100, 260);

    write_server_script(state, "MOCK_PANIC='^SELECT .* GROUPING SETS '");
    assert_contains(expect_status(state, 1, QUERY_RUN).out, "panic");
    assert_int_equal(get_summary_count("compared"), statement_count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(test_frontend_panic_in_a_query_does_not_end_the_case)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
