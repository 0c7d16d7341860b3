/* Tests the share of the server's functions and casts that the typed grammar generates. */
#include "common/map.h"
#include "common/strutil.h"
#include "generators/queries/typed.h"
#include "tests/testing.h"

#include <ctype.h>

// clang-format off
static const char LISTING[] = {
#embed "builtins.txt" suffix(, 0)
};
// clang-format on

static Strings list_builtins(Arena *a, const char *key)
{
    Strings lines = str_split(a, LISTING, '\n'), names = {};
    vec_each (line, &lines) {
        Strings words = str_split(a, *line, ' ');
        for (size_t i = 1; strcmp(words.items[0], key) == 0 && i < words.len; i++)
            vec_push(a, &names, words.items[i]);
    }
    return names;
}

static void collect_called_names(Arena *a, const char *sql, Map *names)
{
    for (const char *open = sql; (open = strchr(open + 1, '('));) {
        const char *start = open;
        while (start > sql && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
            start--;
        char name[64] = {};
        memcpy(name, start, open - start < 64 ? open - start : 0);
        if (!map_get(names, name))
            map_put(a, names, arena_strdup(a, name), names);
    }
}

static const char *list_missing_names(Arena *a, const char *key, const Map *called)
{
    Strings names = list_builtins(a, key), missing = {};
    vec_each (name, &names)
        if (!map_get(called, *name))
            vec_push(a, &missing, *name);
    return strlist_join(a, &missing, " ");
}

static void test_generated_queries_call_almost_every_function(void **)
{
    Arena a = {}, scratch = {};
    Map called = {};
    for (unsigned n = 0; n < 700; n++) {
        GeneratorConfig config = {.features = FEATURE(BATCH_QUERIES)};
        GeneratedCase generated = generate_case(&scratch, choices_from_seed(1, n), config);
        vec_each (step, &generated.script.steps)
            collect_called_names(&a, step->sql, &called);
        arena_reset(&scratch);
    }
    assert_int_equal(list_builtins(&a, "scalar").len, 220);
    assert_string_equal(list_missing_names(&a, "scalar", &called),
                        "format_type jsonb_to_record rw_epoch_to_ts rw_vnode");
    assert_string_equal(list_missing_names(&a, "table", &called), "_pg_expandarray jsonb_to_recordset regexp_matches");
    assert_string_equal(list_missing_names(&a, "aggregate", &called), "approx_percentile");
    arena_free(&a);
    arena_free(&scratch);
}

static ColumnType parse_type(const char *name)
{
    ColumnType type = 0;
    while (strcmp(typed_get_type_name(type), name) != 0)
        assert_in_range(++type, 0, TYPED_TYPE_COUNT - 1);
    return type;
}

static void test_every_cast_but_those_of_serial_is_in_the_table(void **)
{
    Arena a = {};
    Strings casts = list_builtins(&a, "cast"), missing = {};
    vec_each (cast, &casts) {
        Strings types = str_split(&a, *cast, '>');
        if (!typed_has_cast(parse_type(types.items[0]), parse_type(types.items[1])))
            vec_push(&a, &missing, *cast);
    }
    assert_int_equal(casts.len, 86);
    assert_string_equal(strlist_join(&a, &missing, " "), "BIGINT>BIGINT BIGINT>BIGINT BIGINT>TIMESTAMPTZ");
    arena_free(&a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_generated_queries_call_almost_every_function),
        cmocka_unit_test(test_every_cast_but_those_of_serial_is_in_the_table),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
