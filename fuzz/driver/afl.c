/* AFL++ engine adapter. Each run starts from the corpus, and its queue is copied back to the corpus afterwards. */
#include "fuzz/driver/driver.h"

/* These options need no change to system settings, so AFL++ also runs in a container. */
static Invocation build_base_command(FuzzRun *f, const char *program)
{
    Invocation command = {};
    ADD_ARGS(f, &command.env, "AFL_SKIP_CPUFREQ=1", "AFL_NO_AFFINITY=1", "AFL_NO_UI=1",
             "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1", "AFL_ALLOW_TMP=1", "AFL_FORKSRV_INIT_TMOUT=60000",
             "ASAN_OPTIONS=abort_on_error=1:symbolize=0:detect_leaks=0:malloc_context_size=0",
             "UBSAN_OPTIONS=abort_on_error=1:symbolize=0");
    ADD_ARGS(f, &command.argv, program, "-i", f->corpus, "-m", "none", "-t",
             fuzz_format(f, "%u000", f->target->live ? LIVE_INPUT_TIMEOUT : INPUT_TIMEOUT));
    return command;
}

static Invocation build_fuzz_command(FuzzRun *f, unsigned job, uint64_t seed, unsigned seconds)
{
    Invocation command = build_base_command(f, "afl-fuzz");
    ADD_ARGS(f, &command.env, "AFL_FAST_CAL=1", "AFL_AUTORESUME=1");
    ADD_ARGS(f, &command.argv, "-o", fuzz_format(f, "%s/afl", f->work_dir), "-S", fuzz_format(f, "job%u", job), "-s",
             fuzz_format(f, "%u", (unsigned)(seed % INT32_MAX)), "-V", fuzz_format(f, "%u", seconds), "-G",
             fuzz_format(f, "%zu", f->target->max_len));
    if (f->target->dictionary)
        ADD_ARGS(f, &command.argv, "-x", fuzz_format(f, "%s/fuzz/%s", f->source_dir, f->target->dictionary));
    else /* Trimming random bytes would shift the meaning of all later choices. */
        ADD_ARGS(f, &command.env, fuzz_format(f, "AFL_CUSTOM_MUTATOR_LIBRARY=%s/afl_mutator.so", f->build_dir),
                 "AFL_CUSTOM_MUTATOR_ONLY=1", "AFL_DISABLE_TRIM=1");
    ADD_ARGS(f, &command.argv, "--", f->binary);
    return command;
}

static Invocation build_minimize_command(FuzzRun *f, const char *directory)
{
    Invocation command = build_base_command(f, "afl-cmin");
    ADD_ARGS(f, &command.argv, "-e", "-o", directory, "--", f->binary);
    return command;
}

static void collect_outputs(FuzzRun *f, Strings *crash_files)
{
    Strings job_directories;
    directory_list(&f->arena, fuzz_format(f, "%s/afl", f->work_dir), &job_directories, nullptr);
    vec_each (directory, &job_directories) {
        Strings queue = fuzz_list_files(&f->arena, fuzz_format(f, "%s/queue", *directory));
        vec_each (entry, &queue)
            fuzz_import_file(*entry, f->corpus);
        Strings failures = fuzz_list_files(&f->arena, fuzz_format(f, "%s/crashes", *directory));
        Strings hangs = fuzz_list_files(&f->arena, fuzz_format(f, "%s/hangs", *directory));
        vec_extend(&f->arena, &failures, &hangs);
        vec_each (file, &failures)
            if (!g_str_has_suffix(*file, "/README.txt"))
                vec_push(&f->arena, crash_files, *file);
    }
}

const Engine ENGINE_AFL = {
    .name = "afl",
    .title = "AFL++",
    .program = "afl-fuzz",
    .package = "afl++",
    .build_fuzz_command = build_fuzz_command,
    .build_minimize_command = build_minimize_command,
    .collect_outputs = collect_outputs,
};
