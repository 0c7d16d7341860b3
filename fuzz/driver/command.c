/* rwconform fuzz: a coverage-guided campaign. */
#include "fuzz/driver/driver.h"
#include "harness/commands/commands.h"
#include "harness/commands/target_options.h"

#include <inttypes.h>
#include <sys/resource.h>

static const char *const ENGINE_NAMES[] = {"libfuzzer", "afl", nullptr};
static const Engine *const ENGINES[] = {&ENGINE_LIBFUZZER, &ENGINE_AFL};

static const char *const TARGET_NAMES[] = {"cases", "sql", "formats", "live", nullptr};
static const TargetInfo TARGETS[] = {
    {.name = "cases", .kind = "choices", .suffix = ".choices", .max_len = MAX_CHOICES},
    {.name = "sql", .kind = "sql", .dictionary = "sql.dict", .suffix = ".sql", .max_len = 2048},
    {.name = "formats", .kind = "formats", .dictionary = "formats.dict", .suffix = ".input", .max_len = 8192},
    {.name = "live", .kind = "choices", .suffix = ".choices", .max_len = MAX_CHOICES, .live = true},
};

static double get_child_cpu_seconds(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec)
           + (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static const char *format_run_note(FuzzRun *f)
{
    const char *minimized =
        f->minimized_count ? fuzz_format(f, ", minimized to %zu for `run --inputs`", f->minimized_count) : "";
    return fuzz_format(f, "%s ran %" PRIu64 " inputs in %.0f s, %s sanitizers. The corpus has %zu%s.", f->engine->title,
                       fuzz_sum_counters(f).inputs, f->engine_seconds, f->sanitizers ? "with" : "without",
                       fuzz_list_files(&f->arena, f->corpus).len, minimized);
}

static Status fuzz_offline(FuzzRun *f)
{
    g_autoptr(GError) error = nullptr;
    double start = fiber_get_time(), cpu = get_child_cpu_seconds();
    if (!fuzz_run_campaign(f, &error) && !f->counters)
        return error_print(error);

    FuzzCounters total = fuzz_sum_counters(f);
    Summary summary = {
        .target = fuzz_format(f, "rwconform's own code, as the fuzz target `%s`", f->target->name),
        .release = RELEASE_NEWEST,
        .seed = f->seed,
        .shard = {1, 1},
        .seconds = fiber_get_time() - start,
        .cpu_seconds = get_child_cpu_seconds() - cpu,
        .complete = true,
        .interrupted = fiber_is_stopping(),
        .failure = error ? error->message : nullptr,
        .cases = total.inputs,
        .counters = {.compared = total.predicted,
                     .expect_accepted = total.expect_accepted,
                     .expect_unknown = total.expect_unknown},
        .grammar_rules = f->target->dictionary ? nullptr : total.grammar_rules,
        .oracle_rules = total.oracle_rules,
        .findings = f->findings,
    };
    ADD_ARGS(f, &summary.notes, "No server was used: only the oracle's invariants were checked.", format_run_note(f));
    g_autoptr(GError) write_error = nullptr;
    if (!summary_write(&summary, f->output_dir, &write_error))
        return error_print(write_error);
    summary_print(&summary, f->output_dir, stdout);
    return summary_get_status(&summary);
}

static Status fuzz_server(FuzzRun *f, const TargetOptions *server_options, const char *corpus, const char *release)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(Target) server = target_open(server_options, &error);
    if (!server)
        return error_print(error);
    CampaignOptions options = {.target = f->server = server,
                               .release = server->release,
                               .replay_arguments = str_move(&f->arena, target_options_format(server_options)),
                               .corpus = corpus,
                               .output_directory = f->output_dir,
                               .seed = f->seed,
                               .shard = {1, 1},
                               .seconds = f->seconds,
                               .jobs = 1};
    if (!option_parse_release(release, &options.release))
        return STATUS_USAGE;
    if (!(f->campaign = campaign_open(&options, &error)))
        return error_print(error);
    f->generator = campaign_configure_generator(f->campaign, FEATURES_ALL);

    if (fuzz_run_campaign(f, &error))
        campaign_add_note(f->campaign, "%s", format_run_note(f));
    vec_each (finding, &f->findings)
        campaign_add_note(f->campaign, "%s", (*finding)->title);
    Status status = campaign_close(f->campaign);
    return error ? error_print(error) : f->findings.len ? STATUS_FOUND : status;
}

Status command_fuzz(int argc, char **argv)
{
    g_autofree char *engine = nullptr, *target = nullptr, *time = nullptr, *jobs = nullptr, *seed = nullptr;
    g_autofree char *out = nullptr, *corpus = nullptr, *release = nullptr;
    gboolean no_sanitizers = false, no_seeds = false, build_only = false;
    g_auto(TargetOptions) server_options = {};
    const GOptionEntry entries[] = {
        OPTION_TEXT("engine", &engine, "NAME", "libfuzzer (the default) or afl"),
        OPTION_TEXT("target", &target, "NAME", "cases (the default), sql, formats or live"),
        OPTION_TEXT("time", &time, "DURATION", "How long the engine runs (default: 10m)"),
        OPTION_TEXT("jobs", &jobs, "N", "Number of engine processes (default: 1)"),
        OPTION_TEXT("seed", &seed, "N", "The engine's seed (default: a random one)"),
        OPTION_TEXT("out", &out, "DIR", "Output directory; a campaign resumes from it (default: rwconform-out/fuzz)"),
        OPTION_FLAG("no-sanitizers", &no_sanitizers, "Disable ASan and UBSan: faster, to generate inputs for `run`"),
        OPTION_FLAG("no-seeds", &no_seeds, "Do not start from the shipped seeds"),
        OPTION_FLAG("build-only", &build_only, "Build the target, print its path and exit"),
        OPTION_TEXT("corpus", &corpus, "DIR", "For live: the known findings (default: the shipped corpus)"),
        OPTION_TEXT("release", &release, "R", "For live: the oracle's release (default: the server's)"),
        TARGET_OPTIONS(&server_options),
        {},
    };
    FuzzRun f = {.seconds = 600, .seed = g_random_int()};
    unsigned engine_index = 0, target_index = 0;
    uint64_t job_count = 1;
    Release checked;
    if (!options_parse(&argc, &argv, nullptr, "Runs a coverage-guided campaign. It builds the fuzz target with clang.",
                       entries)
        || !option_parse_choice("engine", engine, ENGINE_NAMES, &engine_index)
        || !option_parse_choice("target", target, TARGET_NAMES, &target_index)
        || !option_parse_duration("time", time, &f.seconds) || !option_parse_number("jobs", jobs, 1, 256, &job_count)
        || !option_parse_number("seed", seed, 0, INT64_MAX, &f.seed) || !option_parse_release(release, &checked))
        return STATUS_USAGE;
    f.engine = ENGINES[engine_index];
    f.target = &TARGETS[target_index];
    f.output_dir = out ? out : "rwconform-out/fuzz";
    f.job_count = job_count;
    f.sanitizers = !no_sanitizers;
    f.no_seeds = no_seeds;
    bool has_server = server_options.server || server_options.risingwave || server_options.spawn;
    server_options.skip_probes = release;
    if (!f.target->live && (has_server || server_options.recording || corpus || release))
        return cli_fail(STATUS_USAGE, "a server, --corpus and --release are for --target live");
    if (f.target->live && server_options.recording)
        return cli_fail(STATUS_USAGE, "a recording has no responses to new inputs, so --target live needs a server");
    if (f.target->live && f.job_count > 1)
        return cli_fail(STATUS_USAGE,
                        "--target live sends one input at a time; for concurrency, pass a corpus to `run --inputs`");

    fiber_catch_signals();
    g_autoptr(GError) error = nullptr;
    Status status = fuzz_build_target(&f, &error) ? STATUS_CLEAN : error_print(error);
    if (!error && build_only)
        puts(f.binary);
    else if (!error)
        status = f.target->live ? fuzz_server(&f, &server_options, corpus, release) : fuzz_offline(&f);
    arena_free(&f.arena);
    return status;
}
