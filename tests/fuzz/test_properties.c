/* Checks that the property checks detect violations and that the rewrites produce the expected SQL. */
#include "fuzz/driver/driver.h"
#include "fuzz/targets/rewrites.h"
#include "tests/scratch.h"

static const char *find_order_violation(Arena *a, const char *const edges[][2], size_t count)
{
    static FuzzCounters counters;
    FuzzIteration t = {.arena = a, .counters = &counters};
    Prediction p = {.outcome = OUTCOME_ACCEPT, .statement.creates_job = true};
    for (const char *const *name = (const char *const[]){"a", "b", "c", nullptr}; *name; name++)
        vec_push(a, &p.flag_sources, (FlagSource){.relation = *name});
    for (size_t i = 0; i < count; i++)
        vec_push(a, &p.order, (Edge){edges[i][0], edges[i][1]});
    fuzz_record_prediction(&t, "sql", 3, &p, true);
    return t.violation;
}

static void test_order_with_cycle_or_unscanned_relation_violates_property(void **state)
{
    assert_null(find_order_violation(*state, (const char *const[][2]){{"a", "b"}, {"a", "c"}, {"b", "c"}}, 3));
    assert_contains(find_order_violation(*state, (const char *const[][2]){{"a", "b"}, {"b", "c"}, {"c", "b"}}, 3),
                    "has a cycle");
    assert_contains(find_order_violation(*state, (const char *const[][2]){{"a", "a"}}, 1), "has a cycle");
    assert_contains(find_order_violation(*state, (const char *const[][2]){{"a", "d"}}, 1), "not scanned");
}

static void test_edge_rewrites_keep_each_edge_intact(void **state)
{
    const char *sql = "WITH (backfill_order = fixed(a -> \"b, c\", s.d->/* , */e)) AS q";
    assert_string_equal(reverse_fixed_edges(*state, sql),
                        "WITH (backfill_order = fixed(s.d->/* , */e, a -> \"b, c\")) AS q");
    assert_string_equal(repeat_fixed_edge(*state, "FIXED(a -> b)"), "FIXED(a -> b, a -> b)");
    assert_null(repeat_fixed_edge(*state, "FIXED()"));
    assert_null(repeat_fixed_edge(*state, "FIXED(a -> b -> c)"));
}

static void test_unused_cte_extends_existing_with_clause(void **state)
{
    assert_string_equal(add_unused_cte(*state, "AS SELECT 2", 3, "t"),
                        "AS WITH unused AS (SELECT 1 AS one FROM t) SELECT 2");
    assert_string_equal(add_unused_cte(*state, "WITH w AS (q) q", 0, nullptr),
                        "WITH unused AS (SELECT 1 AS one), w AS (q) q");
}

static void test_rename_changes_only_matching_identifiers(void **state)
{
    Map names = {};
    map_put(*state, &names, "t1", &names);
    const char *sql = "T1, s.\"t1\", \"T1\", 't1', t12";
    const char *changed = add_name_prefixes(*state, sql, &names);
    assert_string_equal(changed, "aq9_T1, s.\"aq9_t1\", \"T1\", 't1', t12");
    assert_string_equal(strip_name_prefixes(*state, changed), sql);
}

static Signals get_error_signals(const char *message)
{
    Signals s = {};
    signals_add_prediction(&s, &(Prediction){.outcome = OUTCOME_REJECT, .message = message});
    return s;
}

static void test_error_signal_ignores_names_and_sql_text(void **)
{
    Signals seen = get_error_signals("table not found: t1\nLINE 1: SELECT this");
    Signals renamed = get_error_signals("table not found: m27\nLINE 1: SELECT that");
    Signals other = get_error_signals("schema not found: t1");
    assert_false(signals_merge(&seen, &renamed));
    assert_true(signals_merge(&seen, &other));
    assert_false(signals_merge(&seen, &other));
}

static void test_crash_title_names_cause(void **state)
{
    assert_string_equal(
        extract_crash_title(*state, "Running: x\n" VIOLATION_PREFIX "repeating an edge changes the order\nbefore: a"),
        "repeating an edge changes the order");
    assert_string_equal(
        extract_crash_title(*state, "/s/oracle/bind/expr.c:12:5: runtime error: signed integer overflow"),
        "undefined behaviour at expr.c:12");
    assert_string_equal(extract_crash_title(*state, "==71==ERROR: AddressSanitizer: use-after-poison on address 0x7b\n"
                                                    "    #0 0x55 in strlen (/b/fuzz_sql+0x1)\n"
                                                    "    #1 0x56 in arena_strdup /s/common/arena.c:9:1\n"
                                                    "    #2 0x57 in bind_name /s/oracle/bind/name.c:3:1\n"),
                        "use-after-poison in bind_name");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_order_with_cycle_or_unscanned_relation_violates_property),
        scratch_test(test_edge_rewrites_keep_each_edge_intact),
        scratch_test(test_unused_cte_extends_existing_with_clause),
        scratch_test(test_rename_changes_only_matching_identifiers),
        cmocka_unit_test(test_error_signal_ignores_names_and_sql_text),
        scratch_test(test_crash_title_names_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
