#include "harness/target/probe.h"

#include "harness/base/strutil.h"
#include "harness/target/order.h"
#include "oracle/oracle.h"

/* One probe's prediction can depend on other rows, such as an error's wording, so rows are decided repeatedly. */
constexpr unsigned MAX_PASSES = 4;

/* How well a prediction fits a response, worst first. */
typedef enum Fit { FIT_MISMATCH, FIT_PARTIAL, FIT_EXACT } Fit;

typedef struct ProbeRun {
    Arena *arena;
    const Prober *prober;
    Strings setup;
    Response *responses; /* by row; RESPONSE_NONE until its probe is executed */
    ProbeResult result;
} ProbeRun;

static Strings split_statements(Arena *a, const char *sql)
{
    Strings statements = {};
    Splitter splitter = {.text = sql, .len = strlen(sql)};
    for (StatementSpan span; split_next_statement(&splitter, &span);)
        vec_push(a, &statements, arena_strndup(a, sql + span.start, span.len));
    return statements;
}

static bool is_read_only(Arena *a, const Strings *statements)
{
    return statements->len == 1 && str_match_group(a, statements->items[0], "^(SELECT|SHOW|EXPLAIN) (?!ANALYZE)");
}

/* Returns the prediction for the last of `statements`. */
static Prediction predict_probe(ProbeRun *run, OracleConfig config, const Strings *statements)
{
    Oracle *oracle = oracle_new(config);
    OracleSession *session = oracle_connect(oracle, nullptr);
    Prediction p = {};
    vec_each (sql, &run->setup)
        oracle_assume(session, *sql, strlen(*sql));
    vec_each (sql, statements)
        p = oracle_run(session, run->arena, *sql, strlen(*sql));
    oracle_free(oracle);
    return p;
}

/* Sets `result.error` unless the server completes the statement. */
static Response execute_statement(ProbeRun *run, unsigned session, const char *sql)
{
    Response response = run->prober->execute(run->prober->context, run->arena, session, sql);
    if (!response_is_completed(&response) && !run->result.error)
        run->result.error =
            arena_printf(run->arena, "the response to `%s` is `%s`", sql, response_get_kind_name(response.kind));
    return response;
}

static bool are_lists_equal(Arena *a, const Strings *left, const Strings *right)
{
    return g_str_equal(strlist_join(a, left, "\n"), strlist_join(a, right, "\n"));
}

static bool is_order_predicted(Arena *a, const Prediction *p, const Response *response)
{
    Edges order = {};
    if (!p->has_order || p->unpredicted & UNPREDICTED_ORDER || !order_parse_response(a, response, &order))
        return true;
    Strings predicted = order_format_edges(a, &p->order), actual = order_format_edges(a, &order);
    return are_lists_equal(a, &predicted, &actual);
}

static Fit compute_fit(Arena *a, const Prediction *p, const Response *response)
{
    if (p->outcome == OUTCOME_UNKNOWN)
        return FIT_PARTIAL;
    Strings notices = {};
    vec_each (notice, &response->notices)
        if (is_compared_notice(*notice))
            vec_push(a, &notices, *notice);
    bool matches =
        p->outcome == OUTCOME_ACCEPT
            ? response->kind == RESPONSE_OK && is_order_predicted(a, p, response)
            : response->kind == RESPONSE_ERROR && g_strcmp0(p->sqlstate, response->sqlstate) == 0
                  && (p->unpredicted & UNPREDICTED_MESSAGE || message_matches(p->message, response->message));
    if (!matches || !(p->unpredicted & UNPREDICTED_NOTICES || are_lists_equal(a, &p->notices, &notices)))
        return FIT_MISMATCH;
    return p->unpredicted & ~UNPREDICTED_FLAGS ? FIT_PARTIAL : FIT_EXACT;
}

/* Returns whether the row's other value fits the response better than its value in `config`. */
static bool should_invert(ProbeRun *run, OracleConfig config, unsigned row)
{
    Arena *a = run->arena;
    Strings statements = split_statements(a, get_behavior_probe(row));
    if (run->prober->is_read_only && !is_read_only(a, &statements))
        return false;
    Prediction current = predict_probe(run, config, &statements);
    bitset_toggle(&config.inverted_behaviors, row);
    Prediction inverse = predict_probe(run, config, &statements);
    if (current.unpredicted == inverse.unpredicted
        && g_str_equal(prediction_serialize(a, &current), prediction_serialize(a, &inverse)))
        return false;

    Response *response = &run->responses[row];
    unsigned session = str_has_prefix(get_behavior_probe(row), "SET ") ? row + 1 : 0;
    if (response->kind == RESPONSE_NONE)
        vec_each (sql, &statements)
            *response = execute_statement(run, session, *sql);
    if (run->result.error)
        return false;
    Fit current_fit = compute_fit(a, &current, response), inverse_fit = compute_fit(a, &inverse, response);
    if (current_fit == FIT_MISMATCH && inverse_fit == FIT_MISMATCH)
        vec_push(a, &run->result.inconclusive, get_behavior_name(row));
    return inverse_fit > current_fit;
}

ProbeResult probe_behaviors(Arena *a, OracleConfig config, const Prober *prober)
{
    ProbeRun run = {a,
                    prober,
                    split_statements(a, prober->is_read_only ? "" : PROBE_SETUP),
                    arena_array(a, Response, get_behavior_count()),
                    {}};
    for (size_t i = 0; i < run.setup.len && !run.result.error; i++) {
        Response response = execute_statement(&run, 0, run.setup.items[i]);
        if (response.kind == RESPONSE_ERROR)
            run.result.error =
                arena_printf(a, "`%s` is rejected: %s", run.setup.items[i], str_collapse_spaces(a, response.message));
    }
    config.inverted_behaviors = (Bitset){};
    bool has_changed = true;
    for (unsigned pass = 0; pass < MAX_PASSES && has_changed && !run.result.error; pass++) {
        has_changed = false;
        run.result.inconclusive.len = 0;
        for (unsigned row = 0; row < get_behavior_count() && !run.result.error; row++) {
            if (get_behavior_probe(row) && should_invert(&run, config, row)) {
                bitset_toggle(&config.inverted_behaviors, row);
                has_changed = true;
            }
        }
    }
    run.result.inverted_behaviors = config.inverted_behaviors;
    return run.result;
}

Strings probe_format_notes(Arena *a, Release release, const ProbeResult *result)
{
    Strings notes = {};
    const char *name = release_get_name(release);
    for (unsigned row = 0; row < get_behavior_count(); row++)
        if (bitset_contains(&result->inverted_behaviors, row))
            vec_push(a, &notes,
                     arena_printf(a, "Unlike %s, the server %s the behavior %s: %s.", name,
                                  release_has_behavior(release, row) ? "lacks" : "has", get_behavior_name(row),
                                  get_behavior_summary(row)));
    if (result->inconclusive.len)
        vec_push(a, &notes,
                 arena_printf(
                     a, "These behaviors are assumed from %s, because their probes have an unexpected response: %s.",
                     name, strlist_join(a, &result->inconclusive, ", ")));
    if (result->error)
        vec_push(a, &notes,
                 arena_printf(a, "The remaining behaviors are assumed from %s, because probing failed: %s.", name,
                              result->error));
    return notes;
}

json_t *behaviors_encode_json(Release release, const Bitset *inverted_behaviors)
{
    json_t *object = json_object();
    for (unsigned row = 0; row < get_behavior_count(); row++)
        if (bitset_contains(inverted_behaviors, row))
            json_object_set_new(object, get_behavior_name(row), json_boolean(!release_has_behavior(release, row)));
    return object;
}

Bitset behaviors_decode_json(Release release, const json_t *object)
{
    Bitset inverted_behaviors = {};
    for (unsigned row = 0; row < get_behavior_count(); row++) {
        const json_t *value = json_object_get(object, get_behavior_name(row));
        if (json_is_boolean(value) && json_is_true(value) != release_has_behavior(release, row))
            bitset_add(&inverted_behaviors, row);
    }
    return inverted_behaviors;
}
