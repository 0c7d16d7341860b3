/* libFuzzer engine adapter. It writes new inputs directly to the corpus, through which its jobs share them. */
#include "fuzz/driver/driver.h"

static Invocation build_base_command(FuzzRun *f)
{
    Invocation command = {};
    ADD_ARGS(f, &command.argv, f->binary, fuzz_format(f, "-max_len=%zu", f->target->max_len),
             fuzz_format(f, "-timeout=%u", f->target->live ? LIVE_INPUT_TIMEOUT : INPUT_TIMEOUT),
             fuzz_format(f, "-rss_limit_mb=%u", MEMORY_LIMIT_MIB), "-report_slow_units=100000",
             fuzz_format(f, "-artifact_prefix=%s/crashes/", f->work_dir));
    /* Edge hit counts mostly reflect case length, and longer cases cost more server time. */
    if (!f->target->dictionary)
        ADD_ARGS(f, &command.argv, "-use_counters=0");
    return command;
}

static Invocation build_fuzz_command(FuzzRun *f, unsigned, uint64_t seed, unsigned seconds)
{
    Invocation command = build_base_command(f);
    /* libFuzzer treats -seed=0 as a request for a random seed. */
    ADD_ARGS(f, &command.argv, fuzz_format(f, "-seed=%u", (unsigned)(seed % INT32_MAX) + 1),
             fuzz_format(f, "-max_total_time=%u", seconds), "-print_funcs=0", f->corpus);
    if (f->target->dictionary)
        ADD_ARGS(f, &command.argv, fuzz_format(f, "-dict=%s/fuzz/%s", f->source_dir, f->target->dictionary));
    else /* Prefer short cases: they cover as much as long ones and take less oracle and server time. */
        ADD_ARGS(f, &command.argv, "-entropic_scale_per_exec_time=1");
    return command;
}

static Invocation build_minimize_command(FuzzRun *f, const char *directory)
{
    Invocation command = build_base_command(f);
    ADD_ARGS(f, &command.argv, "-set_cover_merge=1", directory, f->corpus);
    return command;
}

static void collect_outputs(FuzzRun *f, Strings *crash_files)
{
    Strings crashes = fuzz_list_files(&f->arena, fuzz_format(f, "%s/crashes", f->work_dir));
    vec_extend(&f->arena, crash_files, &crashes);
}

const Engine ENGINE_LIBFUZZER = {
    .name = "libfuzzer",
    .title = "libFuzzer",
    .package = "llvm-22",
    .build_fuzz_command = build_fuzz_command,
    .build_minimize_command = build_minimize_command,
    .collect_outputs = collect_outputs,
    .checks_leaks = true,
};
