/* Corpus minimization: a subset of inputs with the same coverage, each timestamped with its newest signal. */
#include "fuzz/driver/driver.h"

#include <sys/stat.h>

/* The history file is a cache: it is ignored if its size differs, as when another version wrote it. */
void fuzz_load_history(FuzzRun *f)
{
    f->history_path = fuzz_format(f, "%s.memory", f->corpus);
    size_t len = 0;
    const char *bytes = file_read(&f->arena, f->history_path, sizeof(FuzzHistory), &len, nullptr);
    for (unsigned job = 0; bytes && len == sizeof(FuzzHistory) && job < f->job_count; job++)
        memcpy(&f->counters[job]->history, bytes, len);
}

void fuzz_save_history(FuzzRun *f)
{
    FuzzHistory *merged = &f->counters[0]->history;
    for (unsigned job = 1; job < f->job_count; job++) {
        const int64_t *found_at = f->counters[job]->history.found_at;
        for (unsigned i = 0; i < SIGNAL_COUNT; i++)
            if (found_at[i] && (!merged->found_at[i] || found_at[i] < merged->found_at[i]))
                merged->found_at[i] = found_at[i];
    }
    if (!f->target->dictionary)
        g_file_set_contents(f->history_path, (const char *)merged, sizeof *merged, nullptr);
}

/* The original mtime is unusable: engines replace old inputs with shorter ones that add no coverage. */
static void set_input_mtime(const char *path, FuzzCounters *counters)
{
    g_auto(Arena) a = {};
    size_t len = 0;
    const char *bytes = file_read(&a, path, MAX_CHOICES, &len, nullptr);
    FuzzIteration iteration = {.arena = &a, .counters = counters};
    fuzz_cases(&iteration, (Bytes){(const uint8_t *)bytes, bytes ? len : 0});
    int64_t found_at = fuzz_timestamp_signals(&iteration);
    struct timespec time = {found_at / 1'000'000'000, found_at % 1'000'000'000};
    utimensat(AT_FDCWD, path, (struct timespec[]){time, time}, 0);
}

bool fuzz_minimize_corpus(FuzzRun *f, GError **error)
{
    const char *selected = fuzz_format(f, "%s/chosen", f->work_dir),
               *log = fuzz_format(f, "%s/distil.log", f->output_dir);
    const char *inputs = fuzz_format(f, "%s/inputs", f->output_dir);
    g_mkdir_with_parents(selected, 0777);
    Subprocess *child = child_start(f->engine->build_minimize_command(f, selected), log, error);
    if (!child)
        return false;
    if (!child_wait(child, INFINITY))
        return fiber_is_stopping()
               || error_set(error, STATUS_INCOMPLETE, "cannot minimize the corpus; %s: %s", log,
                            find_log_error(&f->arena, log));

    FuzzCounters *uncounted = arena_copy(&f->arena, f->counters[0], sizeof *uncounted);
    Strings files = fuzz_list_files(&f->arena, selected);
    vec_each (file, &files)
        set_input_mtime(*file, uncounted);
    directory_remove(inputs);
    if (rename(selected, inputs) != 0)
        return error_set(error, STATUS_INCOMPLETE, "cannot write %s: %s", inputs, g_strerror(errno));
    f->minimized_count = files.len;
    return true;
}
