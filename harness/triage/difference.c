/* Attributes mismatches to behavior flags when the oracle models a different release than the target runs. */
#include "harness/base/strutil.h"
#include "harness/finding/change.h"
#include "harness/script/sessions.h"
#include "harness/target/order.h"
#include "harness/triage/triage.h"

static const Prediction *predict_last_step(Arena *a, const Script *script, OracleConfig config)
{
    config.database = "rwconform_1"; /* a message template omits names with digits, as a case's database has */
    return &predict_script(a, script, config, KEEP_STANDALONE)[script->records.len - 1];
}

static const char *format_last_prediction(Arena *a, const Script *script, OracleConfig config)
{
    return prediction_serialize(a, predict_last_step(a, script, config));
}

typedef enum Agreement { AGREEMENT_UNKNOWN, AGREES, DISAGREES } Agreement;

static Agreement compare_line_sets(Arena *a, Strings predicted, const char *observed)
{
    Strings lines = str_split(a, observed, '\n');
    return lines.len == predicted.len && !strlist_subtract(a, &lines, &predicted).len ? AGREES : DISAGREES;
}

/* Compares the observed value in `failure` with `p`. */
static Agreement compare_observed(Arena *a, const Prediction *p, const Failure *failure)
{
    if (p->outcome == OUTCOME_UNKNOWN)
        return AGREEMENT_UNKNOWN;
    if (failure->field == FIELD_ORDER && !(p->unpredicted & UNPREDICTED_ORDER))
        return compare_line_sets(a, order_format_edges(a, &p->order), failure->observed);
    if (failure->field == FIELD_FLAGS && !(p->unpredicted & UNPREDICTED_FLAGS))
        return compare_line_sets(a, flags_get_names(a, p->flags), failure->observed);
    if (failure->field != FIELD_OUTCOME && failure->field != FIELD_MESSAGE)
        return AGREEMENT_UNKNOWN;
    bool succeeded = failure->field == FIELD_OUTCOME && failure->kind == FAILURE_MISMATCH && !failure->expected_success;
    if (succeeded || p->outcome == OUTCOME_ACCEPT)
        return succeeded == (p->outcome == OUTCOME_ACCEPT) ? AGREES : DISAGREES;
    if (!p->message || p->unpredicted & UNPREDICTED_MESSAGE)
        return AGREEMENT_UNKNOWN;
    return g_str_equal(build_message_template(a, p->message, failure->sql),
                       build_message_template(a, failure->observed, failure->sql))
               ? AGREES
               : DISAGREES;
}

static OracleConfig invert_behavior(OracleConfig config, unsigned behavior)
{
    bitset_toggle(&config.inverted_behaviors, behavior);
    return config;
}

/* Returns the row that turns `predicted`, the modeled release's prediction, into `expected`, the target release's; or
 * else one that contributes to it. */
static const char *find_behavior(Arena *a, const Triage *t, const Script *steps, const char *predicted,
                                 const char *expected)
{
    OracleConfig modeled = target_get_oracle_config(t->target, t->release),
                 actual = target_get_oracle_config(t->target, t->target->release);
    Vec(unsigned) rows = {};
    for (unsigned row = 0; row < get_behavior_count(); row++)
        if (target_has_behavior(t->target, row) != release_has_behavior(t->release, row))
            vec_push(a, &rows, row);
    const char *partial = nullptr;
    vec_each (row, &rows) {
        g_auto(Arena) scratch = {};
        const char *inverted = format_last_prediction(&scratch, steps, invert_behavior(modeled, *row));
        if (g_str_equal(inverted, expected))
            return get_behavior_name(*row);
        if (!partial && !g_str_equal(inverted, predicted))
            partial = get_behavior_name(*row);
    }
    /* If two rows matter only together, inverting one changes only the prediction for the target's release. */
    vec_each (row, &rows)
        if (!partial && !g_str_equal(format_last_prediction(a, steps, invert_behavior(actual, *row)), expected))
            partial = get_behavior_name(*row);
    return partial;
}

void triage_attribute_mismatch(Arena *a, const Triage *t, const Script *steps, Failure *failure)
{
    bool is_internal = failure->kind == FAILURE_INTERNAL && failure_is_in_response(failure);
    if ((failure->kind != FAILURE_MISMATCH && !is_internal) || t->release == t->target->release || !steps->records.len)
        return;
    OracleConfig modeled = target_get_oracle_config(t->target, t->release),
                 actual = target_get_oracle_config(t->target, t->target->release);
    const Prediction *old = predict_last_step(a, steps, modeled), *new = predict_last_step(a, steps, actual);
    Agreement agreement = compare_observed(a, new, failure);
    if (agreement == DISAGREES || (is_internal && (agreement != AGREES || new->known_bug)))
        return;
    if (is_internal) {
        failure->kind = FAILURE_MISMATCH;
        failure->expected = SUCCESS_TEXT;
        failure->expected_success = true;
    }
    const char *predicted = prediction_serialize(a, old), *expected = prediction_serialize(a, new);
    if (g_str_equal(predicted, expected))
        return;
    failure->difference = find_behavior(a, t, steps, predicted, expected);
    /* The fix of a known bug has no row. */
    if (!failure->difference && old->known_bug && g_strcmp0(old->known_bug, new->known_bug) != 0)
        failure->difference = old->known_bug;
    else if (!failure->difference && agreement == AGREES && !failure_is_change(failure))
        failure->difference =
            arena_printf(a, "%s-of-%s", failure_get_field_name(failure), release_get_name(t->target->release));
}
