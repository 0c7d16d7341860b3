#include "harness/finding/matching.h"

#include "common/strutil.h"
#include "harness/base/cli.h"
#include "harness/finding/change.h"
#include "harness/finding/null_aggregate.h"
#include "harness/finding/panic_site.h"
#include "harness/finding/query_features.h"
#include "oracle/base/prediction.h"

bool has_same_known_bug(const Failure *known, const Failure *actual)
{
    return known->known_bug
           && (g_strcmp0(known->known_bug, actual->known_bug) == 0
               || has_known_bug(actual->known_bug_mask, known->known_bug));
}

static bool cause_includes(Arena *a, Cause known, Cause actual)
{
    bool shares_key = false;
    for (size_t i = 0; i < 4; i++)
        shares_key |= known.keys[i / 2] && g_strcmp0(known.keys[i / 2], actual.keys[i % 2]) == 0;
    return shares_key && !strlist_subtract(a, &known.traits, &actual.traits).len;
}

static bool matches_mismatch(Arena *a, Failure known, Failure actual)
{
    bool same_category = failure_is_change(&known) == failure_is_change(&actual);
    /* A mismatch is attributed to a row only if the model and the target differ in it. */
    if (!known.difference || !actual.difference)
        known.difference = actual.difference = nullptr;
    return same_category && cause_includes(a, get_mismatch_cause(a, &known), get_mismatch_cause(a, &actual));
}

static bool have_same_message(Arena *a, const Failure *known, const Failure *actual)
{
    return g_str_equal(build_message_template(a, known->observed, known->sql),
                       build_message_template(a, actual->observed, actual->sql));
}

static bool matches_panic(Arena *a, const Failure *known, const Failure *actual)
{
    bool same_bug = has_same_known_bug(known, actual);
    /* A message can contain words that vary with the statement, such as type names. */
    if (!have_same_message(a, known, actual))
        return same_bug && panics_share_module(a, known, actual) && !panic_is_generic(a, known)
               && !panic_is_generic(a, actual);
    return !panic_is_generic(a, known)
           || (panics_share_site(a, known, actual) && (same_bug || panic_has_shape(a, known, actual)));
}

bool failure_matches(const Failure *known, const Failure *actual)
{
    /* An internal error can also replace an expected rejection. */
    if (known->kind == FAILURE_INTERNAL && actual->kind == FAILURE_MISMATCH && actual->field == FIELD_MESSAGE) {
        Failure internal = *actual;
        internal.kind = FAILURE_INTERNAL;
        return failure_matches(known, &internal);
    }
    /* Wrong rows can also fail an operator's state consistency check. */
    if (known->kind == FAILURE_ROWS && actual->kind == FAILURE_RECOVERY)
        return has_same_known_bug(known, actual) && !failure_has_recovery_reason(actual);
    /* These kinds have no message, so if `known` names a known bug, a structural match would hide other causes. */
    bool lacks_message = known->kind == FAILURE_RECOVERY || known->kind == FAILURE_HANG || known->kind == FAILURE_ROWS;
    if (known->kind != actual->kind || (lacks_message && known->known_bug && !has_same_known_bug(known, actual)))
        return false;
    if (known->kind == FAILURE_ROWS && known->known_bug)
        return true;
    g_auto(Arena) a = {};
    if (known->kind == FAILURE_MISMATCH)
        return matches_mismatch(&a, *known, *actual);
    if (failure_has_panic_message(known) && failure_has_panic_message(actual))
        return matches_panic(&a, known, actual);
    /* Without a message, a crash is identified only by the statements that preceded it. */
    bool is_structural = known->kind == FAILURE_CRASH;
    if (is_structural && known->location && actual->location
        && failure_has_panic_message(known) != failure_has_panic_message(actual))
        return false;
    Cause known_cause = is_structural ? failure_get_structural_cause(&a, known) : failure_get_cause(&a, known);
    Cause actual_cause = is_structural ? failure_get_structural_cause(&a, actual) : failure_get_cause(&a, actual);
    cause_keep_distinctive_traits(&a, &known_cause, known);
    /* A query without any feature would otherwise explain every wrong result of its engine. */
    if (!known_cause.traits.len && actual_cause.traits.len && failure_is_wrong_result(known))
        return false;
    if (known->kind != FAILURE_LEAK && has_same_known_bug(known, actual))
        known_cause.traits.len = 0;
    return cause_includes(&a, known_cause, actual_cause);
}

bool failure_matches_retry(const Failure *expected, const Failure *actual)
{
    /* A background job may trigger the bug during a different statement on each run. */
    bool has_no_location = expected->kind == FAILURE_RECOVERY
                           || (expected->kind == FAILURE_CRASH && !expected->location && !actual->location);
    if (has_no_location && expected->kind == actual->kind)
        return true;
    /* Reduction changes the statement's shape, and can reveal the aggregate behind a wrong value. */
    g_auto(Arena) a = {};
    if (expected->kind == actual->kind && expected->location && g_strcmp0(expected->location, actual->location) == 0
        && failure_has_panic_message(expected) && have_same_message(&a, expected, actual))
        return true;
    if (failure_is_wrong_result(expected) && failure_is_wrong_result(actual))
        return !find_null_aggregate_cause(&a, expected) || find_null_aggregate_cause(&a, actual);
    return failure_matches(actual, expected) || failure_matches(expected, actual);
}

bool failure_matches_replay(Arena *a, const Failure *known, const Script *reproducer, const Failure *actual)
{
    if (failure_is_fatal(actual))
        return actual->kind == known->kind
               && (!actual->location || !known->location || failure_matches(known, actual)
                   || (have_same_message(a, known, actual) && panics_share_site(a, known, actual)));
    if (actual->kind == FAILURE_RECOVERY || failure_is_fatal(known))
        return actual->kind == known->kind;
    /* The checkers of a workload judge its whole history, not one record. */
    if (actual->kind == FAILURE_ROWS && script_is_workload(reproducer))
        return known->kind == FAILURE_ROWS && g_strcmp0(known->operation, actual->operation) == 0;
    if (known->kind == FAILURE_RECOVERY || !reproducer->records.items[actual->position.record].is_failing)
        return false;
    /* A record that expects wrong rows or a hang must not fail in a different way. */
    if (actual->field == FIELD_ROWS)
        return true;
    if (actual->kind == FAILURE_HANG || known->kind == FAILURE_HANG)
        return actual->kind == known->kind;
    return have_same_message(a, known, actual);
}

bool failure_is_ambiguous(const Failure *failure)
{
    g_auto(Arena) a = {};
    return failure_get_cause(&a, failure).keys[1];
}

bool failure_matches_trigger(const Failure *known, const Failure *actual)
{
    g_auto(Arena) a = {};
    Cause known_cause = failure_get_structural_cause(&a, known),
          actual_cause = failure_get_structural_cause(&a, actual);
    cause_add_traits(&a, &known_cause, &known->traits.objects);
    cause_add_traits(&a, &actual_cause, &actual->traits.objects);
    /* A delayed failure is avoided by not creating the job. */
    bool delayed = failure_is_delayed(known),
         distinctive = known->traits.operators.len || known->traits.statement_kinds.len;
    bool similar = delayed ? distinctive && g_str_has_prefix(actual_cause.keys[0], "create-")
                           : g_str_equal(known_cause.keys[0], actual_cause.keys[0]);
    if (!distinctive && g_str_equal(known_cause.keys[0], "create-materialized-view"))
        similar = false;
    if (delayed)
        vec_push(&a, &actual_cause.traits, "table");
    return similar && !strlist_subtract(&a, &known_cause.traits, &actual_cause.traits).len;
}
