/* Scripted responses. MOCK_RESPONSES names a JSON array of rules, of which the first that matches applies:
 *
 * match: a pattern for the statement
 * after: a pattern for an earlier statement in the same database, without which the rule is inactive
 * delay: the seconds to wait; without `error` or `results`, the statement is then handled normally
 * error, sqlstate: an SQL error
 * results: arrays of rows, for the first, second, ... match in a database; the last one repeats. A cell is a string or
 *          null, and `{database}` in it stands for the client's database.
 * types: the type OIDs of the columns */
#include "common/map.h"
#include "tests/harness/mock/mock.h"

#include <jansson.h>

typedef struct RuleState {
    bool is_active;
    size_t match_count;
} RuleState;

static RuleState *get_rule_states(const char *database, size_t rule_count)
{
    static Arena arena;
    static Map states;
    if (!map_get(&states, database))
        map_put(&arena, &states, database, arena_array(&arena, RuleState, rule_count));
    return map_get(&states, database);
}

static const char *get_string(const json_t *rule, const char *key)
{
    return json_string_value(json_object_get(rule, key));
}

static void write_scripted_rows(Client *c, const json_t *rows, const json_t *oids)
{
    Arena *a = &c->arena;
    size_t column_count = json_array_size(json_array_get(rows, 0));
    unsigned *types = oids ? arena_array(a, unsigned, column_count) : nullptr;
    for (size_t column = 0; types && column < column_count; column++)
        types[column] = json_integer_value(json_array_get(oids, column));
    Strings cells = {};
    for (size_t row = 0; row < json_array_size(rows); row++)
        for (size_t column = 0; column < column_count; column++) {
            const char *cell = json_string_value(json_array_get(json_array_get(rows, row), column));
            vec_push(a, &cells, cell ? str_replace(a, cell, "{database}", c->database) : nullptr);
        }
    if (cells.len)
        write_result_rows(c, &cells, column_count, types);
}

static Handling apply_rule(Client *c, const json_t *rule, RuleState *state)
{
    const json_t *results = json_object_get(rule, "results");
    const char *error = get_string(rule, "error"), *sqlstate = get_string(rule, "sqlstate");
    if (json_object_get(rule, "delay"))
        fiber_sleep(json_number_value(json_object_get(rule, "delay")));
    if (error) {
        write_error_or_notice(c, 'E', sqlstate ? sqlstate : "XX000", error);
        return HANDLED_WITH_ERROR;
    }
    if (!results)
        return UNHANDLED;
    size_t index = MIN(state->match_count, json_array_size(results) - 1);
    state->match_count++;
    write_scripted_rows(c, json_array_get(results, index), json_object_get(rule, "types"));
    return HANDLED;
}

Handling handle_scripted_statement(Client *c, const char *sql)
{
    static json_t *rules;
    const char *path = g_getenv("MOCK_RESPONSES");
    if (!path)
        return UNHANDLED;
    json_error_t error;
    if (!rules && !(rules = json_load_file(path, 0, &error)))
        g_error("%s: %s", path, error.text);
    RuleState *states = get_rule_states(c->database, json_array_size(rules));
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const json_t *rule = json_array_get(rules, i);
        const char *after = get_string(rule, "after");
        if ((!after || states[i].is_active) && g_regex_match_simple(get_string(rule, "match"), sql, 0, 0))
            return apply_rule(c, rule, &states[i]);
        states[i].is_active |= after && g_regex_match_simple(after, sql, 0, 0);
    }
    return UNHANDLED;
}
