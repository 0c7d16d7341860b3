/* Attributes a change to a behavior or a known bug: the oracle predicts the script again with one of them inverted at a
 * time. A crash that the oracle does not predict is matched against the corpus. */
#include "harness/diff/diff.h"

#include "harness/base/strutil.h"
#include "harness/finding/change.h"
#include "harness/script/sessions.h"
#include "harness/target/order.h"

/* Unlike a run, a diff also compares the known bug that a statement triggers. */
static bool are_predictions_equal(const Prediction *left, const Prediction *right)
{
    g_auto(Arena) a = {};
    return g_str_equal(prediction_serialize(&a, left), prediction_serialize(&a, right))
           && g_strcmp0(left->known_bug, right->known_bug) == 0;
}

/* A behavior or a known bug that only one side has. */
typedef struct Candidate {
    int behavior; /* -1 for a bug */
    const Finding *bug;
} Candidate;

/* `inverted` may be null. */
static const Prediction *predict_side(Arena *a, const Script *script, const Target *side, const Candidate *inverted)
{
    OracleConfig config = target_get_oracle_config(side, side->release);
    config.database = "dev";
    if (inverted && inverted->bug)
        config.inverted_bug = inverted->bug->slug;
    else if (inverted)
        bitset_toggle(&config.inverted_behaviors, (unsigned)inverted->behavior);
    return predict_script(a, script, config, DROP_STANDALONE);
}

Map find_explain_only_statements(Arena *a, Target *const sides[SIDES], const Script *script)
{
    /* The oracle can miss differences that it does not model, so a sample of these is still executed. */
    constexpr unsigned SAMPLE_INTERVAL = 8;
    g_auto(Arena) scratch = {};
    const Prediction *old = predict_side(&scratch, script, sides[OLD], nullptr),
                     *new = predict_side(&scratch, script, sides[NEW], nullptr);
    Map statements = {};
    for (size_t i = 0; i < script->records.len; i++) {
        const Step *step = &script->records.items[i].step;
        if (step->role == STEP_STANDALONE && old[i].outcome == OUTCOME_ACCEPT && are_predictions_equal(&old[i], &new[i])
            && g_str_hash(step->sql) % SAMPLE_INTERVAL)
            map_put(a, &statements, step->sql, a);
    }
    return statements;
}

bool change_is_explained(const Change *change)
{
    return change->bug || change->behavior >= 0;
}

static bool has_bug(const Target *side, const Finding *bug)
{
    return finding_get_presence(bug, side->release) == BUG_PRESENT;
}

static bool needs_cause(const Change *change)
{
    return change->expected && !change_is_explained(change);
}

/* Returns `script` with PART_SCAFFOLD, which is not predicted, on each record that cannot affect the prediction of a
 * change that needs a cause. */
static Script select_relevant_records(Arena *a, const Script *script, const Comparison *c)
{
    bool *is_changed = arena_array(a, bool, script->records.len);
    vec_each (change, &c->changes)
        is_changed[change->record] |= needs_cause(change);
    Script selected = *script;
    selected.records.items = arena_copy(a, script->records.items, script->records.len * sizeof(Record));
    bool has_later_change = false;
    for (size_t i = selected.records.len; i-- > 0;) {
        Record *record = &selected.records.items[i];
        has_later_change |= is_changed[i];
        if (!is_changed[i] && (!has_later_change || record->step.role == STEP_STANDALONE))
            record->part = PART_SCAFFOLD;
    }
    return selected;
}

/* If `from` is OLD, `candidate` is the cause if it alone produces the `new` prediction. If NEW, it is the cause if that
 * prediction requires it, which handles several interacting causes. */
static void attribute_changes(Target *const sides[SIDES], const Script *script, Comparison *c, const Prediction *new,
                              int from, const Candidate *candidate)
{
    g_auto(Arena) scratch = {};
    Script selected = select_relevant_records(&scratch, script, c);
    const Prediction *inverted = nullptr;
    vec_each (change, &c->changes) {
        if (!needs_cause(change))
            continue;
        inverted = inverted ? inverted : predict_side(&scratch, &selected, sides[from], candidate);
        if (are_predictions_equal(&inverted[change->record], &new[change->record]) == (from == OLD)) {
            change->behavior = candidate->behavior;
            change->bug = candidate->bug;
            change->compound = from == NEW;
        }
    }
}

/* Returns the bug of `corpus` that made side `s` fail at `record`, or null. */
static const Finding *find_observed_bug(Target *const sides[SIDES], const Findings *corpus, const Comparison *c, int s,
                                        size_t record)
{
    vec_each (failure, &c->runs[s].failures) {
        const Finding *finding =
            failure->position.record == record ? findings_find_match(corpus, sides[s]->release, failure) : nullptr;
        if (finding)
            return finding;
    }
    return nullptr;
}

/* Whether the response of side `s` is an internal error, and that of the other side is not. */
static bool is_internal_error(const Change *change, int s)
{
    return !failure_is_change(&(Failure){.kind = FAILURE_MISMATCH,
                                         .field = FIELD_MESSAGE,
                                         .expected = change->responses[!s],
                                         .observed = change->responses[s]});
}

static ChangeCategory classify_change(Target *const sides[SIDES], const Change *change)
{
    if (change->bug)
        return has_bug(sides[NEW], change->bug) || change->kind == CHANGE_CRASHING ? CATEGORY_BUG : CATEGORY_FIXED_BUG;
    if (change->behavior >= 0)
        return CATEGORY_BEHAVIOR;
    if (change->kind == CHANGE_CRASHING || is_internal_error(change, NEW))
        return CATEGORY_BUG;
    return change->kind == CHANGE_FIXED || is_internal_error(change, OLD) ? CATEGORY_FIXED_BUG : CATEGORY_BEHAVIOR;
}

static const char *format_cause(Arena *a, const Change *change, const char *sql)
{
    if (change_is_explained(change))
        return change->bug ? change->bug->slug : get_behavior_name((unsigned)change->behavior);
    if (change->kind == CHANGE_ORDER)
        return CHANGE_KIND_NAMES[change->kind];
    return arena_printf(a, "%s: %s => %s", CHANGE_KIND_NAMES[change->kind],
                        build_message_template(a, change->responses[OLD], sql),
                        build_message_template(a, change->responses[NEW], sql));
}

void find_causes(Arena *a, Target *const sides[SIDES], const Findings *corpus, const Script *script, Comparison *c)
{
    if (!c->changes.len)
        return;
    g_auto(Arena) scratch = {};
    const Prediction *old = predict_side(&scratch, script, sides[OLD], nullptr),
                     *new = predict_side(&scratch, script, sides[NEW], nullptr);
    vec_each (change, &c->changes)
        change->expected &= !are_predictions_equal(&old[change->record], &new[change->record]);

    Vec(Candidate) candidates = {};
    vec_each (bug, corpus)
        if (has_bug(sides[OLD], *bug) != has_bug(sides[NEW], *bug))
            vec_push(&scratch, &candidates, (Candidate){-1, *bug});
    for (unsigned row = 0; row < get_behavior_count(); row++)
        if (target_has_behavior(sides[OLD], row) != target_has_behavior(sides[NEW], row))
            vec_push(&scratch, &candidates, (Candidate){.behavior = (int)row});
    for (int from = OLD; from < SIDES; from++)
        vec_each (candidate, &candidates)
            attribute_changes(sides, script, c, new, from, candidate);

    vec_each (change, &c->changes) {
        for (int s = OLD; s < SIDES && !change_is_explained(change); s++)
            if (change->kind != (s == OLD ? CHANGE_CRASHING : CHANGE_FIXED))
                change->bug = find_observed_bug(sides, corpus, c, s, change->record);
        change->category = classify_change(sides, change);
        change->cause = format_cause(a, change, script->records.items[change->record].step.sql);
    }
}
