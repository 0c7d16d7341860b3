/* Decides whether a finding applies to a failure or a statement on a given release. */
#include "harness/base/cli.h"
#include "harness/base/strutil.h"
#include "harness/finding/finding.h"
#include "harness/finding/null_aggregate.h"
#include "harness/finding/query_features.h"

#include <xxhash.h>

BugPresence finding_get_presence(const Finding *f, Release release)
{
    return f->status == FINDING_FIXED ? BUG_FIXED : script_get_bug_presence(&f->script, release);
}

static bool has_manifestation(const Finding *f, const Failure *actual)
{
    vec_each (manifestation, &f->manifestations)
        if (manifestation->kind == actual->kind && str_contains(actual->observed, manifestation->message_part))
            return true;
    return false;
}

static uint64_t hash_crash(const Failure *crash)
{
    if (crash->kind != FAILURE_CRASH || !failure_has_panic_message(crash))
        return 0;
    return XXH3_64bits_withSeed(crash->location, strlen(crash->location), g_str_hash(crash->observed));
}

static bool is_identified_by_syntax(Arena *a, const Finding *f)
{
    const Failure *known = &f->failure;
    return known->kind == FAILURE_ROWS
           && (f->recognize_rule.len
               || (!known->known_bug && failure_has_query(known) && !find_null_aggregate_cause(a, known)));
}

/* The rule of a wrong result replaces the features of its reproducer. That of another kind narrows its message. */
static bool has_cause_of(const Finding *f, CandidateStep *step)
{
    const Failure *actual = step->description;
    if (!f->recognize_rule.len)
        return failure_matches(&f->failure, actual);
    return (f->failure.kind == FAILURE_ROWS ? actual->kind == FAILURE_ROWS : failure_matches(&f->failure, actual))
           && avoid_rule_matches(&f->recognize_rule, step);
}

static bool explains_failure(Finding *f, Release release, CandidateStep *step)
{
    const Failure *actual = step->description;
    if (finding_get_presence(f, release) == BUG_FIXED)
        return false;
    /* A crash aborts unrelated cases too. If its line has moved, only the case that caused it matches the header. */
    if (f->crash_hash && f->crash_hash == hash_crash(actual))
        return true;
    if (has_cause_of(f, step)) {
        f->crash_hash = hash_crash(actual);
        return true;
    }
    /* The message of a manifestation may be common to many bugs, so the trigger must be present too. */
    return has_manifestation(f, actual) && (!f->failure.known_bug || has_same_known_bug(&f->failure, actual));
}

bool finding_matches(Finding *f, Release release, const Failure *actual)
{
    g_auto(Arena) a = {};
    return explains_failure(f, release, &(CandidateStep){.scratch = &a, .description = actual});
}

static Finding *find_match(const Findings *findings, Release release, const Failure *actual, bool is_reduced)
{
    g_auto(Arena) a = {};
    CandidateStep step = {.scratch = &a, .description = actual};
    Finding *match = nullptr;
    vec_each (f, findings) {
        bool is_detected = has_same_known_bug(&(*f)->failure, actual);
        if ((match && !is_detected) || (!is_reduced && actual->kind == FAILURE_ROWS && is_identified_by_syntax(&a, *f))
            || !explains_failure(*f, release, &step))
            continue;
        if (is_detected)
            return *f;
        match = *f;
    }
    return match;
}

Finding *findings_find_match(const Findings *findings, Release release, const Failure *actual)
{
    return find_match(findings, release, actual, false);
}

Finding *findings_find_reduced_match(const Findings *findings, Release release, const Failure *actual)
{
    return find_match(findings, release, actual, true);
}

bool finding_matches_replay(Arena *a, const Finding *f, const Failure *actual)
{
    return has_manifestation(f, actual) || failure_matches_replay(a, &f->failure, &f->script, actual);
}

bool finding_is_cluster_wide(const Finding *f)
{
    vec_each (manifestation, &f->manifestations)
        if (failure_is_cluster_wide(&(Failure){.kind = manifestation->kind}))
            return true;
    return failure_is_cluster_wide(&f->failure);
}

bool finding_avoids_step(const Finding *f, Release release, CandidateStep *step)
{
    /* A hit shows that this server has the bug, whatever its version. */
    BugPresence presence = finding_get_presence(f, release);
    if (presence == BUG_FIXED || (presence != BUG_PRESENT && !f->hit_count))
        return false;
    /* Matching by statement kind and operators is broader than a rule, so it starts after a recurrence. */
    const Failure *known = &f->failure;
    return avoid_rule_matches(&f->avoid_rule, step)
           || (f->reproduced && failure_is_cluster_wide(known)
               && f->hit_count >= (f->known ? 1U : 2U) + (known->known_bug != nullptr)
               && failure_matches_trigger(known, step->description));
}
