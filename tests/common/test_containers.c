#include "common/map.h"
#include "common/text.h"
#include "common/vec.h"
#include "tests/testing.h"

static void test_vector_preserves_items_on_growth(void **)
{
    Arena a = {};
    Vec(int) v = {};
    for (int i = 0; i < 100000; i++)
        vec_push(&a, &v, i);
    vec_remove(&v, 0);
    int expected = 1;
    vec_each (item, &v)
        assert_int_equal(*item, expected++);
    assert_int_equal(expected, 100000);
    arena_free(&a);
}

static void test_map_removes_only_given_key(void **)
{
    Arena a = {};
    Map m = {};
    for (int i = 0; i < 1000; i++) {
        char *key = arena_printf(&a, "k%d", i);
        map_put(&a, &m, key, key);
    }
    map_put(&a, &m, "k7", nullptr);
    assert_null(map_get(&m, "k7"));
    assert_string_equal(map_get(&m, "k999"), "k999");
    size_t entry_count = 0;
    map_each (slot, &m)
        entry_count++;
    assert_int_equal(entry_count, 999);
    arena_free(&a);
}

static void test_quoting_doubles_embedded_quotes(void **)
{
    Arena a = {};
    Text t = {.arena = &a};
    text_add_quoted(&t, "a\"b'c", '"');
    text_printf(&t, "%300s", "x");
    assert_int_equal(t.len, 308);
    text_truncate(&t, 8);
    assert_string_equal(text_str(&t), "\"a\"\"b'c\"");
    arena_free(&a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_vector_preserves_items_on_growth),
        cmocka_unit_test(test_map_removes_only_given_key),
        cmocka_unit_test(test_quoting_doubles_embedded_quotes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
