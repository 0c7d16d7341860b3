/* rwconform reduce: minimizes one case. */
#include "harness/base/files.h"
#include "harness/base/strutil.h"
#include "harness/checkers/registry.h"
#include "harness/commands/commands.h"
#include "harness/commands/output_file.h"
#include "harness/commands/target_options.h"
#include "harness/executor/unchecked.h"
#include "harness/finding/reproducer.h"
#include "harness/reducer/reduce.h"
#include "harness/script/slt.h"
#include "harness/triage/triage.h"
#include "harness/usersql/load.h"

#include <stdio.h>

/* State for reducing a case without a mismatch; the reduction preserves the response to its last step. */
typedef struct ResponseReduction {
    const Triage *triage;
    Arena *arena;
    const char *response; /* with identifiers normalized */
} ResponseReduction;

static const char *format_normalized_response(Arena *a, const Observation *actual)
{
    const Response *response = actual->response.kind == RESPONSE_NONE ? &actual->explained : &actual->response;
    Strings rows = response_format_rows(a, response, true);
    return response->kind == RESPONSE_OK ? arena_printf(a, "ok %s", strlist_join(a, &rows, "\n"))
                                         : build_message_template(a, response->message, actual->sql);
}

static Execution execute_responses_only(Arena *a, const Triage *t, const Script *script)
{
    ExecuteOptions options = {.release = t->release,
                              .debug_assertions = t->target->debug_assertions,
                              .checkers = checkers_select(a, CHECKS_RESPONSES),
                              .timeout_seconds = t->timeout};
    return execute_script(a, t->target, script, &options);
}

static bool has_same_response(void *context, const Script *candidate)
{
    const ResponseReduction *reduction = context;
    g_auto(Arena) a = {};
    Execution run = execute_responses_only(&a, reduction->triage, candidate);
    const Observation *last = &run.steps[candidate->records.len - 1];
    return last->sql && g_str_equal(format_normalized_response(&a, last), reduction->response);
}

/* Preserves the response of the first record whose assertion fails, or else of the last rejected record. */
static bool reduce_by_response(Arena *a, const Triage *t, const Script *file, Script *result)
{
    Execution run = execute_responses_only(a, t, file);
    size_t record_index = run.failures.len ? run.failures.items[0].position.record : SIZE_MAX;
    for (size_t i = 0; i < file->records.len && !run.failures.len; i++)
        if (run.steps[i].response.kind == RESPONSE_ERROR
            || (run.steps[i].skip_reason && run.steps[i].explained.kind == RESPONSE_ERROR))
            record_index = i;
    if (record_index == SIZE_MAX)
        return false;
    Script prefix = *file;
    prefix.records.len = record_index;
    prefix = script_strip_expectations(a, &prefix);
    vec_push(a, &prefix.records, (Record){.step = file->records.items[record_index].step});
    ResponseReduction reduction = {t, a, format_normalized_response(a, &run.steps[record_index])};
    cli_warn("the target agrees with the oracle, so the response at line %zu is preserved: %.200s",
             file->records.items[record_index].line, reduction.response);
    OracleConfig config = target_get_oracle_config(t->target, t->release);
    Reducer reducer = {.test = has_same_response,
                       .context = &reduction,
                       .configs = {config, config},
                       .keep_last = true,
                       .steps_only = run.steps[record_index].response.kind == RESPONSE_OK,
                       .concurrency = 2,
                       .deadline = t->deadline};
    Script reduced = reduce_script(a, &reducer, &prefix);
    run = execute_responses_only(a, t, &reduced);
    *result = run.finished ? build_reproducer(a, &reduced, &run, nullptr) : reduced;
    result->records.len = run.finished && result->records.len ? result->records.len : 0;
    (void)fputs(script_format_sql(a, &reduced), stdout);
    return true;
}

static Status reduce_and_write(Arena *a, const Triage *t, const Script *file, const char *output_path)
{
    g_autoptr(GError) error = nullptr;
    Finding *recorded;
    if (!finding_parse_header(a, file, &recorded, &error))
        return error_print(error);
    Script predicted = script_strip_expectations(a, file), result;
    Reproduction reproduction;
    CheckCountersList checks = {};
    bool is_reproduced = triage_reproduce_with_counters(a, t, &predicted, recorded ? &recorded->failure : nullptr,
                                                        &reproduction, &checks);
    Strings broken_checks = checks_list_broken(a, &checks);
    vec_each (sentence, &broken_checks)
        cli_warn("%s", *sentence);
    /* Without a reproduction, the check that could not run may have been the one to fail. */
    if (!is_reproduced && broken_checks.len)
        return STATUS_INCOMPLETE;
    if (is_reproduced) {
        Finding f = triage_reduce(a, t, &reproduction);
        cli_warn("%s; %zu of %zu statements remain after %zu candidates; reproduced in %u of %u runs", f.title,
                 script_strip_expectations(a, &f.script).records.len, predicted.records.len, f.candidate_count,
                 f.reproduced, f.attempts);
        (void)fputs(script_format_sql(a, &f.script), stdout);
        result = f.script;
    } else if (t->target->cluster.failure || fiber_is_stopping()) {
        return cli_fail(STATUS_INCOMPLETE, "%s",
                        t->target->cluster.failure ? t->target->cluster.failure : "interrupted");
    } else if (!reduce_by_response(a, t, file, &result)) {
        return cli_fail(
            STATUS_INCOMPLETE, "%s has no failure or error to preserve%s", file->name,
            t->target->disposable ? "" : "; its jobs were not created, as the server is not declared --disposable");
    }
    if (!output_path || !result.records.len)
        return STATUS_CLEAN;
    mark_reduce_output(a, &result, file);
    return check_reduce_output(a, file, output_path, &error) && file_write(output_path, slt_write(a, &result), &error)
               ? STATUS_CLEAN
               : error_print(error);
}

Status command_reduce(int argc, char **argv)
{
    g_auto(TargetOptions) target = {};
    g_autofree char *release = nullptr, *time = nullptr, *timeout = nullptr, *output_path = nullptr;
    const GOptionEntry entries[] = {
        OPTION_TEXT("release", &release, "R", "Predict for this release (default: the file's, else the server's)"),
        OPTION_TEXT("time", &time, "DURATION", "Time limit for the reduction (default: 10m)"),
        OPTION_TEXT("timeout", &timeout, "DURATION", "Report a hang after this timeout (default: 30s)"),
        OPTION_TEXT("slt", &output_path, "FILE", "Write the result as a sqllogictest file too"),
        TARGET_OPTIONS(&target),
        {},
    };
    Triage triage = {.deadline = 600};
    if (!options_parse(&argc, &argv, "FILE",
                       "Minimize a .slt file, a .sql file or a fuzzer's input, and print its SQL.", entries)
        || !option_parse_duration("time", time, &triage.deadline)
        || !option_parse_duration("timeout", timeout, &triage.timeout))
        return STATUS_USAGE;
    if (argc != 2)
        return cli_fail(STATUS_USAGE, "specify one file to reduce");
    if (target.recording)
        return cli_fail(STATUS_USAGE, "--recording has no responses for reduction candidates; specify a server");
    g_autoptr(GError) error = nullptr;
    g_auto(Arena) a = {};
    Script file;
    if (!script_load(&a, argv[1], &file, &error)
        || (output_path && !check_reduce_output(&a, &file, output_path, &error)))
        return error_print(error);
    if (file.sanitized_count)
        cli_warn("%zu statements were sanitized or skipped to avoid contacting external systems", file.sanitized_count);
    const char *release_name = release ? release : script_get_header(&file, "judged-as");
    bool is_stored_name = !release && release_name && release_parse_name(release_name, &triage.release);
    if (!is_stored_name && !option_parse_release(release_name, &triage.release))
        return STATUS_USAGE;
    target.skip_probes = release_name;
    fiber_catch_signals();
    g_autoptr(Target) opened = triage.target = target_open(&target, &error);
    if (!opened)
        return error_print(error);
    triage.release = release_name ? triage.release : opened->release;
    triage.deadline += fiber_get_time();
    return reduce_and_write(&a, &triage, &file, output_path);
}
