#include "harness/triage/triage.h"

#include "harness/base/strutil.h"
#include "harness/checkers/registry.h"
#include "harness/executor/unchecked.h"
#include "harness/finding/reproducer.h"

bool triage_reproduce(Arena *a, const Triage *t, const Script *script, const Failure *expected,
                      Reproduction *reproduction)
{
    return triage_reproduce_with_counters(a, t, script, expected, reproduction, nullptr);
}

bool triage_reproduce_with_counters(Arena *a, const Triage *t, const Script *script, const Failure *expected,
                                    Reproduction *reproduction, CheckCountersList *checks)
{
    g_auto(Arena) scratch = {};
    ExecuteOptions options = {
        .release = t->release, .debug_assertions = t->target->debug_assertions, .timeout_seconds = t->timeout};
    checkers_configure_retry(&scratch, expected, &options);
    Execution run = execute_script(&scratch, t->target, script, &options);
    if (checks)
        check_counters_merge(a, checks, &run.checks);
    const Failure *found = nullptr;
    vec_each (failure, &run.failures) {
        Script steps = build_retry_script(&scratch, script, &run, failure);
        triage_attribute_mismatch(&scratch, t, &steps, failure);
        if ((!expected || failure_matches_retry(expected, failure))
            && (!found || (!expected && (failure->kind == FAILURE_CRASH || found->kind == FAILURE_LEAK))))
            found = failure;
    }
    if (found) {
        Script steps = build_retry_script(&scratch, script, &run, found),
               file = build_reproducer(&scratch, script, &run, found);
        *reproduction =
            (Reproduction){script_copy(a, &steps), script_copy(a, &file), failure_copy(a, found), run.max_latency};
    }
    return found;
}

static const char *build_slug(Arena *a, const Finding *f)
{
    if (f->failure.known_bug)
        return f->failure.known_bug;
    const char *slug = str_move(a, g_ascii_strdown(f->title, -1));
    slug = str_replace_regex(a, str_replace_regex(a, slug, " in \\S+\\.rs:", ""), "[^a-z0-9]+", "-");
    return str_replace_regex(a, slug, "^(.{1,64})(?:-.*|$)", "\\1");
}

static bool is_different_known_bug(const Triage *t, const Failure *s)
{
    if (t->known && s->known_bug)
        vec_each (f, t->known)
            if ((*f)->known && g_str_equal((*f)->slug, s->known_bug) && !failure_matches(&(*f)->failure, s))
                return true;
    return false;
}

Finding triage_build_finding(Arena *a, const Triage *t, const Reproduction *reproduction, unsigned reproduced,
                             unsigned attempts)
{
    Finding f = {.script = script_copy(a, &reproduction->reproducer), .reproduced = reproduced, .attempts = attempts};
    f.failure = failure_copy(a, &reproduction->failure);
    if (f.failure.kind == FAILURE_MISMATCH)
        f.failure.traits = (FailureTraits){};
    /* A known bug's trigger is irrelevant to a mismatch, to a failure that did not reproduce, and to another bug. */
    if (f.failure.kind == FAILURE_MISMATCH || !reproduced || is_different_known_bug(t, &f.failure))
        f.failure.known_bug = nullptr;
    f.title = failure_format_title(a, &f.failure);
    f.slug = str_replace_regex(a, build_slug(a, &f), "-$", "");
    const Target *target = t->target;
    script_set_affected(a, &f.script, target->release);
    script_set_header(a, &f.script, "judged-as",
                      t->release == target->release ? nullptr : release_get_name(t->release));
    script_set_header(a, &f.script, "first-seen", str_copy(a, target->version ? target->version : target->name));
    script_set_header(a, &f.script, "origin", str_copy(a, reproduction->script.name));
    finding_fill_header(a, &f);
    return f;
}
