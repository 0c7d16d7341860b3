/* rwconform replay: reruns stored cases concurrently, then reruns alone each one that failed or was disturbed. */
#include "harness/base/progress.h"
#include "harness/base/strutil.h"
#include "harness/checkers/registry.h"
#include "harness/commands/commands.h"
#include "harness/commands/option_input.h"
#include "harness/commands/output_file.h"
#include "harness/commands/replay.h"
#include "harness/commands/target_options.h"
#include "harness/executor/record.h"
#include "harness/executor/unchecked.h"
#include "harness/usersql/load.h"

constexpr unsigned DEFAULT_JOBS = 12;
constexpr unsigned FLAKY_RETRIES = 4;

/* Loads every case under `paths`, so that no server is started unless one of them is valid. */
static bool load_items(Replay *r, char *const *paths, GError **error)
{
    Arena *a = r->arena;
    Strings found = {};
    for (char *const *path = paths; *path; path++)
        if (!script_find_files(a, *path, &found, error))
            return false;
    vec_each (path, &found) {
        Script *script = arena_new(a, Script);
        Finding *finding;
        g_autoptr(GError) cause = nullptr;
        if (!script_load_with_options(a, *path, &r->slt, script, &cause)
            || !finding_parse_header(a, script, &finding, &cause))
            vec_push(a, &r->read_errors, str_copy(a, cause->message));
        else if (r->update && !script_is_slt(*path) && !check_update_output(a, script, error))
            return false;
        else
            vec_push(a, &r->items, (ReplayItem){.file = script, .finding = finding});
    }
    r->counts[REPLAY_UNREADABLE] = r->read_errors.len;
    if (found.len && !r->items.len)
        return error_set(error, STATUS_USAGE, "%s", strlist_join(a, &r->read_errors, "; "));
    return found.len || error_set(error, STATUS_USAGE, "there is no .slt or .sql file in %s", paths[0]);
}

static const char *find_skip_reason(Arena *a, const Replay *r, const Script *script)
{
    const Target *t = r->triage.target;
    const char *reason = script->skip_reason ? script->skip_reason : script_explain_unsupported(a, script, t->release);
    if (reason)
        return reason;
    return !t->kafka && script_is_slt(script->name) && script_contains(script, CASE_KAFKA)
               ? "it needs a broker (--kafka)"
               : nullptr;
}

/* A .slt file's assertions hold for its original statements, so a failure after a sanitized one is no evidence.
 * That includes a hang: a query on the substitute connector `datagen` never ends. */
static const char *explain_inconclusive_failure(const ReplayItem *item, const ReplayAttempt *attempt)
{
    const Script *script = item->script;
    if (!script->sanitized_count || !script_is_slt(script->name) || attempt->unexpected.len != 1)
        return nullptr;
    const Failure *failure = attempt->unexpected.items;
    if (failure->kind != FAILURE_MISMATCH && failure->kind != FAILURE_ROWS && failure->kind != FAILURE_HANG)
        return nullptr;
    Arena *a = attempt->arena;
    size_t index = failure->position.record;
    return index < script->sanitized_index
               ? nullptr
               : arena_printf(a, "the failure at %s is inconclusive, because %s was sanitized",
                              record_format_location(a, &script->records.items[index]), script->sanitized_location);
}

static void classify_failures(Replay *r, const ReplayItem *item, ReplayAttempt *attempt)
{
    Arena *a = attempt->arena;
    const Finding *f = item->finding;
    vec_each (failure, &attempt->run.failures) {
        attempt->reproduced = f && finding_get_presence(f, r->triage.target->release) != BUG_FIXED
                              && finding_matches_replay(a, f, failure);
        if (attempt->reproduced)
            return;
        Failure classified = *failure;
        Finding *change = find_accepted_change(a, &r->triage, item->script, &classified);
        if (!change || (r->update && !f)) {
            vec_push(a, &attempt->unexpected, classified);
            continue;
        }
        vec_push(a, &attempt->accepted, change);
        if (failure->field == FIELD_OUTCOME) {
            attempt->last_checked = &item->script->records.items[failure->position.record];
            return;
        }
    }
}

static ReplayAttempt run_attempt(Replay *r, Arena *a, const ReplayItem *item, bool keep_going)
{
    const Triage *t = &r->triage;
    bool checks_all =
        !script_is_slt(item->script->name) || (item->finding && item->finding->failure.kind == FAILURE_RECOVERY);
    /* The rows that a workload may return depend on its timing, which no assertion can express. */
    unsigned groups = CHECKS_RESPONSES | (script_is_workload(item->script) ? CHECKS_ROWS : 0);
    ExecuteOptions options = {.release = t->release,
                              .debug_assertions = t->target->debug_assertions,
                              .timeout_seconds = t->timeout,
                              .keep_going = keep_going,
                              .checkers = checkers_select(a, checks_all ? CHECKS_ALL : groups)};
    ReplayAttempt attempt = {.arena = a, .run = execute_script(a, t->target, item->script, &options)};
    classify_failures(r, item, &attempt);
    return attempt;
}

/* True if something other than the case itself may have prevented a verdict. */
static bool is_disturbed(const ReplayItem *item, const ReplayAttempt *attempt)
{
    const Execution *run = &attempt->run;
    return !run->failures.len
           && (run->hit_recovery || (!run->finished && !replay_find_unsent_record(attempt->arena, item->script, run)));
}

static ReplayAttempt run_case(Replay *r, Arena *a, const ReplayItem *item)
{
    const Finding *f = item->finding;
    bool live = r->triage.target->live, keep_going = r->update && !f;
    ReplayAttempt attempt = run_attempt(r, a, item, keep_going);
    if (live && r->serial && is_disturbed(item, &attempt) && !fiber_is_stopping())
        attempt = run_attempt(r, a, item, keep_going);
    bool flaky =
        live && f && finding_get_presence(f, r->triage.target->release) == BUG_PRESENT && f->reproduced < f->attempts;
    for (unsigned i = 0; flaky && i < FLAKY_RETRIES && attempt.run.finished && !attempt.run.failures.len; i++)
        attempt = run_attempt(r, a, item, keep_going);
    /* An accepted change must not hide the records after it. */
    if (attempt.accepted.len && !attempt.unexpected.len && !attempt.last_checked && !attempt.run.finished)
        attempt = run_attempt(r, a, item, true);
    return attempt;
}

static bool needs_serial_run(const ReplayItem *item)
{
    return (item->finding && finding_is_cluster_wide(item->finding)) || script_needs_isolation(item->script);
}

static void replay_item(void *context, size_t index)
{
    Replay *r = context;
    ReplayItem *item = &r->items.items[index];
    if (item->done || (!r->serial && needs_serial_run(item)))
        return;
    g_auto(Arena) a = {};
    const char *skip_reason = find_skip_reason(&a, r, item->script);
    if (skip_reason) {
        replay_report_skipped(r, item, skip_reason);
        return;
    }
    InFlightCase in_flight = {.arena = &a, .name = item->script->name};
    in_flight_add(&r->in_flight, &in_flight);
    ReplayAttempt attempt = run_case(r, &a, item);
    g_queue_remove(&r->in_flight, &in_flight);
    if (!r->update && (skip_reason = explain_inconclusive_failure(item, &attempt))) {
        replay_report_skipped(r, item, skip_reason);
        return;
    }
    if (!r->serial && (attempt.unexpected.len || attempt.run.hit_recovery || is_disturbed(item, &attempt))) {
        item->peers = strlist_copy(r->arena, &in_flight.peers);
        vec_each (failure, &attempt.unexpected)
            if (!r->update || failure->kind != FAILURE_MISMATCH)
                vec_push(r->arena, &item->concurrent_failures, replay_build_finding(r, item, &attempt, failure, 0));
        return;
    }
    summary_add_execution(&r->summary, r->arena, item->script, &attempt.run);
    record_execution(r->recorder, item->script, &attempt.run);
    replay_report_attempt(r, item, &attempt);
}

static void save_summary(Replay *r)
{
    g_autoptr(GError) error = nullptr;
    if (r->output_directory)
        (void)summary_write(&r->summary, r->output_directory, &error);
    replay_keep_error(r, error);
}

static Status finish_replay(Replay *r)
{
    Summary *s = &r->summary;
    const Target *t = r->triage.target;
    vec_each (item, &r->items)
        replay_report_unconfirmed(r, item);
    cli_show_progress(nullptr, 0, 0);
    Strings broken_checks = checks_list_broken(r->arena, &s->checks);
    vec_each (sentence, &broken_checks)
        puts(*sentence);
    (void)fputs(text_str(&r->output), stdout);
    summary_print_findings(s, r->output_directory, false, stdout);
    Strings parts = {};
    for (ReplayResult result = 0; result < REPLAY_RESULT_COUNT; result++)
        if (r->counts[result])
            vec_push(r->arena, &parts,
                     arena_printf(r->arena, "%zu %s", r->counts[result], replay_get_result_name(result)));
    if (s->unconfirmed.len + s->pending.len)
        vec_push(r->arena, &parts, arena_printf(r->arena, "%zu unconfirmed", s->unconfirmed.len + s->pending.len));
    printf("%s, on %s\n", strlist_join(r->arena, &parts, ", "), t->name);
    (void)fflush(stdout);

    g_autoptr(GError) error = nullptr;
    (void)recorder_close(r->recorder, &error);
    replay_keep_error(r, error);
    s->restarts = t->cluster.restarts;
    s->complete = true;
    s->interrupted = fiber_is_stopping();
    s->write_failed = r->write_error;
    s->failure = r->write_error              ? r->write_error
                 : broken_checks.len         ? strlist_join(r->arena, &broken_checks, "; ")
                 : r->counts[REPLAY_NOT_RUN] ? (t->cluster.failure ? t->cluster.failure : "not every case was run")
                 : r->read_errors.len        ? "not every file could be read"
                 : r->counts[REPLAY_SKIPPED] == r->items.len ? "every case was skipped, so nothing was compared"
                                                             : nullptr;
    save_summary(r);
    if (r->write_error || s->failure)
        cli_warn("%s", r->write_error ? r->write_error : s->failure);
    return r->write_error             ? STATUS_INCOMPLETE
           : r->counts[REPLAY_FAILED] ? STATUS_FOUND
           : r->read_errors.len       ? STATUS_USAGE
           : s->failure               ? STATUS_INCOMPLETE
                                      : STATUS_CLEAN;
}

Status command_replay(int argc, char **argv)
{
    g_auto(TargetOptions) target = {};
    g_autofree char *jobs = nullptr, *release = nullptr, *out = nullptr, *record = nullptr, *timeout = nullptr;
    g_autofree char *corpus_option = nullptr;
    g_auto(InputOptions) input = {};
    g_auto(Arena) a = {};
    Replay r = {.arena = &a, .output.arena = &a, .triage.known = &r.corpus};
    const GOptionEntry entries[] = {
        OPTION_FLAG("update", &r.update,
                    "Rewrite each .slt file with the server's responses; write one for each .sql file"),
        OPTION_TEXT("jobs", &jobs, "N", "Number of concurrent cases (default: 12)"),
        OPTION_TEXT("release", &release, "R", "Predict .sql files for this release (default: the server's)"),
        OPTION_TEXT("timeout", &timeout, "DURATION", "Report a hang after this timeout (default: 30s)"),
        OPTION_TEXT("corpus", &corpus_option, "DIR", "The accepted changes (default: the shipped corpus)"),
        OPTION_TEXT("out", &out, "DIR", "Write a run directory, for `rwconform report`"),
        OPTION_TEXT("record", &record, "FILE", "Save the server's responses, for --recording"),
        INPUT_OPTIONS(&input),
        TARGET_OPTIONS(&target),
        {},
    };
    uint64_t concurrency = DEFAULT_JOBS;
    if (!options_parse(
            &argc, &argv, "PATH...",
            "Rerun cases: a .slt file against its assertions, a .sql file or a fuzzer's input against the oracle.",
            entries)
        || !option_parse_number("jobs", jobs, 1, 64, &concurrency) || !option_parse_release(release, &r.triage.release)
        || !option_parse_duration("timeout", timeout, &r.triage.timeout) || !option_parse_input(&a, &input, &r.slt))
        return STATUS_USAGE;
    if (argc < 2)
        return cli_fail(STATUS_USAGE, "specify the files or directories to replay");
    r.output_directory = out;
    r.summary.replay_arguments = str_move(&a, target_options_format(&target));
    g_autoptr(GError) error = nullptr;
    const char *corpus = corpus_option;
    if (!load_items(&r, argv + 1, &error) || !corpus_open(&a, &corpus, false, &r.corpus, &error))
        return error_print(error);
    target.skip_probes = release;
    fiber_catch_signals();
    g_autoptr(Target) opened = r.triage.target = target_open(&target, &error);
    if (!opened || (record && !(r.recorder = recorder_open(record, opened, &error))))
        return error_print(error);
    r.triage.release = release ? r.triage.release : opened->release;
    vec_each (item, &r.items) {
        Script selected = script_select_release(&a, item->file, opened->release);
        item->script = arena_copy(&a, &selected, sizeof selected);
    }
    double start = fiber_get_time();
    summary_init(&r.summary, &a, opened, r.triage.release);
    save_summary(&r);
    vec_each (note, &r.summary.notes)
        text_printf(&r.output, "%s\n", *note);
    vec_each (message, &r.read_errors)
        text_printf(&r.output, "%-10s %s\n", replay_get_result_name(REPLAY_UNREADABLE), *message);
    if (concurrency > 1 && r.items.len > 1 && opened->live)
        fiber_run_parallel(r.items.len, concurrency, replay_item, &r);
    r.serial = true;
    fiber_run_parallel(r.items.len, 1, replay_item, &r);
    r.summary.seconds = fiber_get_time() - start;
    return finish_replay(&r);
}
