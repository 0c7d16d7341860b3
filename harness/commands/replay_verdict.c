/* Decides and prints the verdict of one replayed case, stores its findings, and rewrites it under --update. */
#include "harness/base/files.h"
#include "harness/base/progress.h"
#include "harness/base/strutil.h"
#include "harness/commands/output_file.h"
#include "harness/commands/replay.h"
#include "harness/commands/update.h"
#include "harness/executor/unchecked.h"
#include "harness/finding/reproducer.h"
#include "harness/script/slt.h"
#include "harness/usersql/load.h"

typedef struct ReplayVerdict {
    ReplayResult result;
    const char *detail; /* or null */
} ReplayVerdict;

const char *replay_get_result_name(ReplayResult result)
{
    static const char *const NAMES[REPLAY_RESULT_COUNT] = {"ok",      "partial", "accepted", "reproduced", "fixed",
                                                           "updated", "skipped", "not run",  "unreadable", "FAILED"};
    return NAMES[result];
}

void replay_keep_error(Replay *r, const GError *error)
{
    if (error && !r->write_error)
        r->write_error = str_copy(r->arena, error->message);
}

static void print_verdict(Replay *r, ReplayItem *item, ReplayVerdict verdict)
{
    item->done = true;
    r->counts[verdict.result]++;
    cli_show_progress("replayed case", ++r->done_count, r->items.len);
    text_printf(&r->output, "%-10s %s%s%s\n", replay_get_result_name(verdict.result), item->script->name,
                verdict.detail ? ": " : "", verdict.detail ? verdict.detail : "");
}

static void print_failure(Replay *r, const Script *script, const Failure *failure)
{
    g_auto(Arena) a = {};
    text_printf(&r->output, "  %s: %s\n", record_format_location(&a, &script->records.items[failure->position.record]),
                failure_format_title(&a, failure));
    const char *const texts[][2] = {
        {"sql:", failure->sql}, {"expected:", failure->expected}, {"actual:", failure->observed}};
    for (size_t i = 0; i < COUNT(texts); i++)
        if (texts[i][1])
            text_printf(
                &r->output, "  %-10s%s\n", texts[i][0],
                str_replace(&a, *texts[i][1] ? str_trim(&a, texts[i][1]) : "(nothing)", "\n", "\n            "));
}

/* Counts a hit of `f`. The first one stores a copy in the output directory. */
static void count_hit(Replay *r, Finding *f, EntryStatus status)
{
    if (f->hit_count++)
        return;
    vec_push(r->arena, summary_get_findings(&r->summary, status), f);
    g_autoptr(GError) error = nullptr;
    if (r->output_directory)
        run_directory_store_finding(r->arena, r->output_directory, f, status, &error);
    replay_keep_error(r, error);
}

static Finding *find_new_finding(const Replay *r, const Failure *failure)
{
    vec_each (f, &r->summary.findings)
        if (!(*f)->known && failure_matches(&(*f)->failure, failure))
            return *f;
    return nullptr;
}

Finding *replay_build_finding(Replay *r, const ReplayItem *item, const ReplayAttempt *attempt, const Failure *failure,
                              unsigned reproduced)
{
    const Script *script = item->script;
    bool asserted = script_is_slt(script->name);
    Reproduction reproduction = {
        *script, asserted ? *script : build_reproducer(attempt->arena, script, &attempt->run, failure), *failure, 0};
    reproduction.reproducer.header.len = 0;
    Finding f = triage_build_finding(r->arena, &r->triage, &reproduction, reproduced, reproduced);
    for (size_t i = 0; asserted && i < f.script.records.len; i++)
        f.script.records.items[i].is_failing = i == failure->position.record;
    return arena_copy(r->arena, &f, sizeof f);
}

static ReplayVerdict rewrite_case(Replay *r, Arena *a, const ReplayItem *item, const char *path, const Script *script,
                                  const char *detail)
{
    /* Rewriting must not drop content that the loader skipped or sanitized. */
    if (script_is_slt(item->script->name) && (item->script->sanitized_count || item->script->is_lossy))
        return (ReplayVerdict){
            REPLAY_FAILED, "not rewritten: the file has sanitized statements, or syntax such as `include` or `skipif`"};
    g_autoptr(GError) error = nullptr;
    if ((script_is_slt(item->script->name) || check_update_output(a, item->script, &error))
        && file_write(path, slt_write(a, script), &error))
        return (ReplayVerdict){REPLAY_UPDATED, detail};
    replay_keep_error(r, error);
    return (ReplayVerdict){REPLAY_NOT_RUN, str_copy(a, error->message)};
}

static ReplayVerdict update_case(Replay *r, const ReplayItem *item, const ReplayAttempt *attempt)
{
    Arena *a = attempt->arena;
    Script file = script_copy(a, item->file);
    size_t changed = update_expectations(a, &file, &attempt->run, r->triage.target);
    return rewrite_case(r, a, item, file.name, &file, arena_printf(a, "%zu records changed", changed));
}

/* A finding stops at its first failure. That is updated only if it is a behavior change, and not the finding's bug. */
static bool can_update_finding(const ReplayItem *item, const ReplayAttempt *attempt)
{
    return attempt->run.failures.len == 1 && attempt->unexpected.len && failure_is_change(attempt->unexpected.items)
           && !finding_matches_replay(attempt->arena, item->finding, attempt->run.failures.items);
}

static ReplayVerdict evaluate_finding(Replay *r, const ReplayItem *item, const ReplayAttempt *attempt)
{
    Finding *f = item->finding;
    f->known = true;
    Release release = r->triage.target->release;
    BugPresence presence = finding_get_presence(f, release);
    if (r->update && can_update_finding(item, attempt))
        return update_case(r, item, attempt);
    if (attempt->unexpected.len)
        return (ReplayVerdict){REPLAY_FAILED, presence == BUG_FIXED ? "regression of a fixed finding" : nullptr};
    if (attempt->reproduced) {
        count_hit(r, f, ENTRY_KNOWN);
        const char *note = presence == BUG_FIXED_IN_LATER_BUILDS ? " (fixed in later builds of this version)" : "";
        return (ReplayVerdict){f->status == FINDING_INTENDED ? REPLAY_ACCEPTED : REPLAY_REPRODUCED,
                               arena_printf(attempt->arena, "%s%s", f->title, note)};
    }
    if (attempt->accepted.len)
        return (ReplayVerdict){REPLAY_ACCEPTED, attempt->accepted.items[0]->title};
    if (presence != BUG_PRESENT)
        return (ReplayVerdict){REPLAY_PASSED, nullptr};
    if (f->attempts && !f->reproduced)
        return (ReplayVerdict){REPLAY_SKIPPED, "this race never reproduced in isolation, so a pass is inconclusive"};
    if (item->script->sanitized_count)
        return (ReplayVerdict){REPLAY_SKIPPED, "some statements were sanitized, so a pass is inconclusive"};
    if (r->update) {
        Script fixed = script_copy(attempt->arena, item->file);
        script_set_fixed(attempt->arena, &fixed, release);
        return rewrite_case(r, attempt->arena, item, fixed.name, &fixed, "it is now marked as fixed");
    }
    count_hit(r, f, ENTRY_FIXED);
    return (ReplayVerdict){REPLAY_FIXED, "it no longer reproduces; `replay --update` marks it fixed"};
}

static ReplayVerdict evaluate_case(Replay *r, const ReplayItem *item, const ReplayAttempt *attempt)
{
    Arena *a = attempt->arena;
    const Script *script = item->script;
    const Execution *run = &attempt->run;
    bool updates = r->update && run->finished;
    vec_each (s, &run->failures)
        updates &= s->kind == FAILURE_MISMATCH || s->kind == FAILURE_INTERNAL || s->kind == FAILURE_LEAK;
    if (updates && !script_is_slt(script->name)) {
        Script file = build_slt_from_execution(a, script, run, r->triage.target);
        mark_update_output(a, &file, script);
        const char *path = format_update_output_path(a, script);
        return rewrite_case(
            r, a, item, path, &file,
            arena_printf(a, "wrote %s%s", path, run->failures.len ? ", with a response that a run would report" : ""));
    }
    if (updates && (run->failures.len || update_needs_responder(a, script, r->triage.target)))
        return update_case(r, item, attempt);
    if (attempt->unexpected.len)
        return (ReplayVerdict){REPLAY_FAILED, nullptr};
    return attempt->accepted.len ? (ReplayVerdict){REPLAY_ACCEPTED, attempt->accepted.items[0]->title}
                                 : (ReplayVerdict){REPLAY_PASSED, nullptr};
}

const char *replay_find_unsent_record(Arena *a, const Script *script, const Execution *run)
{
    for (size_t i = script->records.len; i-- > 0 && !run->finished;)
        if (run->steps[i].sql)
            return run->steps[i].skip_reason
                       ? arena_printf(a, "%s was not sent: %s", record_format_location(a, &script->records.items[i]),
                                      run->steps[i].skip_reason)
                       : nullptr;
    return nullptr;
}

static ReplayVerdict evaluate_attempt(Replay *r, const ReplayItem *item, const ReplayAttempt *attempt)
{
    const Execution *run = &attempt->run;
    if (!run->database && r->triage.target->recorded)
        return (ReplayVerdict){REPLAY_SKIPPED, "the recording does not contain this case"};
    if (run->failures.len || (run->finished && !run->hit_recovery))
        return item->finding ? evaluate_finding(r, item, attempt) : evaluate_case(r, item, attempt);
    const char *unsent = replay_find_unsent_record(attempt->arena, item->script, run);
    if (unsent)
        return (ReplayVerdict){REPLAY_SKIPPED, unsent};
    return (ReplayVerdict){REPLAY_NOT_RUN, fiber_is_stopping() ? "interrupted"
                                           : run->hit_recovery ? "a recovery disturbed the case"
                                                               : "the server did not complete the case"};
}

void replay_report_skipped(Replay *r, ReplayItem *item, const char *reason)
{
    print_verdict(r, item, (ReplayVerdict){REPLAY_SKIPPED, reason});
}

void replay_report_attempt(Replay *r, ReplayItem *item, const ReplayAttempt *attempt)
{
    Arena *a = attempt->arena;
    const Script *script = item->script;
    ReplayVerdict verdict = evaluate_attempt(r, item, attempt);
    item->ran_alone = r->serial && verdict.result != REPLAY_NOT_RUN;
    /* A finding that reproduces has shown all that it asserts. */
    bool lists_unchecked = attempt->run.database && verdict.result != REPLAY_REPRODUCED;
    Strings unchecked = lists_unchecked ? execution_list_unchecked(a, script, &attempt->run) : (Strings){};
    if (script->sanitized_count)
        vec_push(a, &unchecked,
                 arena_printf(a, "%zu statements were sanitized or skipped to avoid contacting external systems",
                              script->sanitized_count));
    if (attempt->last_checked && attempt->last_checked != &vec_last(&script->records))
        vec_push(a, &unchecked,
                 arena_printf(a, "the records after %s, which depend on the old behavior",
                              record_format_location(a, attempt->last_checked)));
    if (verdict.result == REPLAY_PASSED && unchecked.len)
        verdict.result = REPLAY_PARTIAL;
    print_verdict(r, item, verdict);
    vec_each (phrase, &unchecked)
        text_printf(&r->output, "  not checked: %s\n", *phrase);
    vec_each (change, &attempt->accepted)
        count_hit(r, *change, ENTRY_KNOWN);
    if (verdict.result != REPLAY_FAILED)
        return;
    vec_each (failure, &attempt->unexpected) {
        print_failure(r, script, failure);
        Finding *same_cause = failure_is_change(failure) ? find_new_finding(r, failure) : nullptr;
        count_hit(r, same_cause ? same_cause : replay_build_finding(r, item, attempt, failure, 1), ENTRY_NEW);
    }
}

/* True if a case that ran alone has shown `failure`. A crash, hang or recovery also fails every case in flight. */
static bool is_explained(const Replay *r, const Failure *failure)
{
    vec_each (f, &r->summary.findings)
        if (!(*f)->known && (failure_matches(&(*f)->failure, failure) || failure_matches(failure, &(*f)->failure)))
            return true;
    return false;
}

void replay_report_unconfirmed(Replay *r, ReplayItem *item)
{
    vec_each (each, &item->concurrent_failures) {
        Finding *f = *each;
        if (is_explained(r, &f->failure))
            continue;
        const char *reason =
            item->ran_alone ? "it failed only while other cases ran" : "the replay stopped before the case ran alone";
        EntryStatus status = item->ran_alone ? ENTRY_UNCONFIRMED : ENTRY_PENDING;
        f->attempts = item->ran_alone;
        script_mark_unconfirmed(r->arena, &f->script, reason, &item->peers);
        finding_fill_header(r->arena, f);
        count_hit(r, f, status);
        text_printf(&r->output, "%-10s %s: %s\n", entry_get_status_info(status)->name, item->script->name, reason);
        print_failure(r, item->script, &f->failure);
        if (item->peers.len)
            text_printf(&r->output, "  in flight: %s\n", strlist_join(r->arena, &item->peers, ", "));
    }
}
