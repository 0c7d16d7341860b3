/* Converts crashing inputs to findings, one per cause. */
#include "fuzz/driver/driver.h"

#include <xxhash.h>

constexpr size_t BATCH_SIZE = 512;
constexpr size_t MAX_FINDINGS = 50;
constexpr double REPLAY_TIMEOUT = 600;
constexpr size_t MAX_INPUT_BYTES = 1 << 20;

const char *extract_crash_title(Arena *a, const char *output)
{
    const char *property = str_match_group(a, output, "(?m)^" VIOLATION_PREFIX "(.*)");
    if (property)
        return property;
    const char *undefined = str_match_group(a, output, "(?m)([^/\\s]+:\\d+):\\d+: runtime error");
    if (undefined)
        return arena_printf(a, "undefined behaviour at %s", undefined);
    const char *kind = str_match_group(a, output, "(?m)^==\\d+== ?ERROR: \\w+: ([\\w-]+(?: memory leaks| signal)?)");
    const char *frame =
        str_match_group(a, output, "(?m)^ *#\\d+ \\S+ in (\\w+) \\S*/(?:oracle|harness|generators|fuzz/targets)/");
    return arena_printf(a, "%s%s%s", kind ? kind : "it ends with no report, as when an input takes too long",
                        frame ? " in " : "", frame ? frame : "");
}

/* Runs the target on `files`. Sets `*output` to null if all pass. */
static bool replay_files(FuzzRun *f, Strings files, const char **output, GError **error)
{
    /* Limit CPU time, not wall time, so that machine load cannot cause a finding. */
    Invocation command = {.cpu_seconds = INPUT_TIMEOUT + files.len / 10};
    ADD_ARGS(f, &command.argv, f->binary);
    vec_extend(&f->arena, &command.argv, &files);
    ADD_ARGS(f, &command.env, "ASAN_OPTIONS=detect_leaks=1:handle_abort=1",
             fuzz_format(f, ENV_TEMP_DIR "=%s/triage", f->temp_dir));
    const char *log = fuzz_format(f, "%s/replay.log", f->temp_dir);
    Subprocess *child = child_start(command, log, error);
    *output = child && !child_wait(child, REPLAY_TIMEOUT) && !fiber_is_stopping() ? read_log(&f->arena, log) : nullptr;
    return child;
}

/* Stores the input as the finding, with the target's output in a .log file next to it. */
static bool store_finding(FuzzRun *f, const char *file, const char *title, const char *output, GError **error)
{
    Arena *a = &f->arena;
    const char *slug =
        fuzz_format(f, "findings/fuzz-%s-%08x", f->target->name, (unsigned)XXH3_64bits(title, strlen(title)));
    Finding *finding =
        arena_new(a, Finding, .hit_count = 1, .reproduced = 1, .attempts = 1,
                  .path = fuzz_format(f, "%s%s", slug, f->target->suffix),
                  .title = fuzz_format(f, "rwconform itself fails: %s", title),
                  .failure = {.kind = FAILURE_CRASH, .operation = title, .location = title, .observed = output});
    const char *copy = fuzz_format(f, "%s/%s", f->output_dir, finding->path);
    size_t len;
    const char *bytes = file_read(a, file, MAX_INPUT_BYTES, &len, error);
    if (!bytes || !file_write(fuzz_format(f, "%s/%s.log", f->output_dir, slug), output, error))
        return false;
    g_autoptr(GError) write_error = nullptr;
    if (!g_file_set_contents(copy, bytes, len, &write_error))
        return error_set(error, STATUS_INCOMPLETE, "%s", write_error->message);
    vec_push(a, &f->findings, finding);
    cli_warn("%s; to reproduce: %s %s", title, f->binary, copy);
    return true;
}

static bool record_failure(FuzzRun *f, const char *file, const char *output, GError **error)
{
    const char *title = extract_crash_title(&f->arena, output);
    size_t i = 0;
    while (i < f->findings.len && !g_str_equal(f->findings.items[i]->failure.operation, title))
        i++;
    if (i < f->findings.len)
        f->findings.items[i]->hit_count++;
    else if (!store_finding(f, file, title, output, error))
        return false;
    /* If left in the corpus, the file would crash every later run at startup. */
    (void)remove(file);
    return true;
}

/* Most files pass, so they run in batches, and a failing batch is bisected. */
bool fuzz_triage_files(FuzzRun *f, Strings files, GError **error)
{
    const char *output;
    if (!files.len || fiber_is_stopping() || f->findings.len >= MAX_FINDINGS)
        return true;
    if (files.len <= BATCH_SIZE) {
        if (!replay_files(f, files, &output, error))
            return false;
        if (!output || files.len == 1)
            return !output || record_failure(f, files.items[0], output, error);
    }
    size_t half = files.len / 2;
    return fuzz_triage_files(f, (Strings){files.items, half, 0}, error)
           && fuzz_triage_files(f, (Strings){files.items + half, files.len - half, 0}, error);
}
