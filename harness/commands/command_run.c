/* rwconform run: generates cases, compares the target's responses with the predictions, and reduces failures. */
#include "harness/base/files.h"
#include "harness/base/strutil.h"
#include "harness/commands/commands.h"
#include "harness/commands/option_features.h"
#include "harness/commands/target_options.h"
#include "harness/triage/campaign.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

constexpr double DEFAULT_SECONDS = 60;
constexpr uint64_t UNLIMITED_CASES = UINT64_MAX - UINT32_MAX;
constexpr uint64_t MAX_SERVERS = 32;

/* Case n is script n of a recording, else fuzzer input n, else generated from `seed`. */
typedef struct CaseIterator {
    const Target *target;
    GeneratorConfig generator;
    Strings inputs;
    uint64_t seed, next, end;
    unsigned stride;
    Campaign *selector; /* if set, it selects among the cases of `seed` */
} CaseIterator;

typedef struct Input {
    const char *path;
    int64_t mtime; /* nanoseconds */
} Input;

static int compare_newest_first(const void *left, const void *right)
{
    const Input *a = left, *b = right;
    return a->mtime == b->mtime ? strcmp(a->path, b->path) : a->mtime > b->mtime ? -1 : 1;
}

/* Lists `directory`/inputs, or else `directory`, newest first: the most recent coverage is the rarest. */
static bool list_inputs(Arena *a, const char *directory, Strings *paths, GError **error)
{
    const char *minimized = arena_printf(a, "%s/inputs", directory);
    directory = g_file_test(minimized, G_FILE_TEST_IS_DIR) ? minimized : directory;
    g_autoptr(GError) cause = nullptr;
    Strings entries;
    if (!directory_list(a, directory, &entries, &cause))
        return error_set(error, STATUS_USAGE, "--inputs: %s", cause->message);

    Vec(Input) inputs = {};
    vec_each (path, &entries) {
        struct stat s;
        if (!path_is_hidden(*path) && stat(*path, &s) == 0 && S_ISREG(s.st_mode))
            vec_push(a, &inputs, (Input){*path, s.st_mtim.tv_sec * 1'000'000'000 + s.st_mtim.tv_nsec});
    }
    if (!inputs.len)
        return error_set(error, STATUS_USAGE, "--inputs: %s contains no input files", directory);
    qsort(inputs.items, inputs.len, sizeof *inputs.items, compare_newest_first);
    vec_each (input, &inputs)
        vec_push(a, paths, input->path);
    return true;
}

/* Advances past the cases whose kind has had its share of the time. They do not count as rule coverage. */
static void skip_unselected_cases(CaseIterator *c)
{
    GeneratorConfig config = c->generator;
    config.rule_counts = nullptr;
    for (; c->selector && c->next >= c->inputs.len; c->next += c->stride) {
        g_auto(Arena) a = {};
        GeneratedCase generated = generate_case(&a, choices_from_seed(c->seed, c->next - c->inputs.len), config);
        Script script = script_convert_case(&a, "", &generated.script);
        if (campaign_select_case(c->selector, &script))
            return;
    }
}

static bool load_next_case(void *context, Arena *a, Script *script)
{
    CaseIterator *c = context;
    skip_unselected_cases(c);
    uint64_t n = c->next;
    if (n >= c->end)
        return false;
    c->next += c->stride;
    if (c->target->recorded) {
        *script = c->target->scripts.items[n];
        return true;
    }
    Choices choices = choices_from_seed(c->seed, n - c->inputs.len);
    const char *name = arena_printf(a, "seed %" PRIu64 ", case %" PRIu64, c->seed, n - c->inputs.len);
    if (n < c->inputs.len) {
        /* A running fuzzer may have removed the file; an empty input is a valid case. */
        size_t len = 0;
        const char *bytes = file_read(a, c->inputs.items[n], 1 << 20, &len, nullptr);
        choices = choices_from_bytes((const uint8_t *)(bytes ? bytes : ""), len);
        name = arena_printf(a, "input %s", str_move(a, g_path_get_basename(c->inputs.items[n])));
    }
    GeneratedCase generated = generate_case(a, choices, c->generator);
    *script = script_convert_case(a, name, &generated.script);
    return true;
}

static Status run_campaign(CaseIterator *cases, CampaignOptions options, const TargetOptions *target_options,
                           Features features)
{
    fiber_catch_signals();
    g_autoptr(GError) error = nullptr;
    double started_at = fiber_get_time();
    g_autoptr(Target) target = target_open(target_options, &error);
    if (!target)
        return error_print(error);
    g_autofree char *replay_arguments = target_options_format(target_options);
    options.target = target;
    options.target_options = target_options;
    options.setup_seconds = fiber_get_time() - started_at;
    options.replay_arguments = replay_arguments;
    options.release = target_options->skip_probes ? options.release : target->release;
    Campaign *campaign = campaign_open(&options, &error);
    if (!campaign)
        return error_print(error);

    cases->target = target;
    cases->selector = target->live && cases->end == UNLIMITED_CASES ? campaign : nullptr;
    if (target->recorded)
        cases->end = MIN(cases->end, target->scripts.len);
    else
        cases->generator = campaign_configure_generator(campaign, features);
    (void)fprintf(stderr, "Seed %" PRIu64 " on %s (%s), predicting release %s\n", options.seed, target->name,
                  target->version ? target->version : "no version", release_get_name(options.release));
    campaign_run(campaign, load_next_case, cases);
    return campaign_close(campaign);
}

Status command_run(int argc, char **argv)
{
    g_auto(TargetOptions) target = {};
    g_autofree char *seed = nullptr, *count = nullptr, *time = nullptr, *jobs = nullptr, *shard = nullptr,
                    *feature_list = nullptr, *inputs = nullptr, *corpus = nullptr, *out = nullptr, *release = nullptr,
                    *record = nullptr, *timeout = nullptr, *servers = nullptr;
    gboolean save = false;
    const GOptionEntry entries[] = {
        OPTION_TEXT("seed", &seed, "N", "The generator seed (default: a random seed, printed first)"),
        OPTION_TEXT("cases", &count, "N", "Stop after this many cases, counted over all shards"),
        OPTION_TEXT("time", &time, "DURATION", "Time budget, with start-up and triage (default without --cases: 1m)"),
        OPTION_TEXT("jobs", &jobs, "N", "Concurrent cases on each server (default: adapts to its latency)"),
        OPTION_TEXT("servers", &servers, "N", "Number of --risingwave servers (default: one for every two cores)"),
        OPTION_TEXT("shard", &shard, "I/N", "Run only shard I of N"),
        OPTION_FEATURES(&feature_list),
        OPTION_TEXT("inputs", &inputs, "DIR", "Send a fuzzing campaign's inputs first, newest first"),
        OPTION_TEXT("release", &release, "R", "Predict for this release (default: the server's)"),
        OPTION_TEXT("timeout", &timeout, "DURATION", "Report a hang after this timeout (default: 30s)"),
        OPTION_TEXT("corpus", &corpus, "DIR", "The known findings (default: the shipped corpus)"),
        OPTION_TEXT("out", &out, "DIR", "Output directory for the summary and findings (default: rwconform-out)"),
        OPTION_FLAG("save", &save, "Add new findings to the corpus too"),
        OPTION_TEXT("record", &record, "FILE", "Save the server's responses, for --recording"),
        TARGET_OPTIONS(&target),
        {},
    };
    CampaignOptions options = {.seed = g_random_int(), .shard = {1, 1}};
    Features features = FEATURES_ALL;
    uint64_t concurrency = 0, server_count = 0, end = UNLIMITED_CASES;
    if (!options_parse(&argc, &argv, nullptr,
                       "Generate cases, compare a server's responses with the predictions, and reduce failures.",
                       entries)
        || !option_parse_number("seed", seed, 0, INT64_MAX, &options.seed)
        || !option_parse_number("cases", count, 1, INT64_MAX, &end)
        || !option_parse_duration("time", time, &options.seconds)
        || !option_parse_number("jobs", jobs, 1, 64, &concurrency) || !option_parse_shard(shard, &options.shard)
        || !option_parse_features(feature_list, &features) || !option_parse_release(release, &options.release)
        || !option_parse_duration("timeout", timeout, &options.timeout)
        || !option_parse_number("servers", servers, 1, MAX_SERVERS, &server_count))
        return STATUS_USAGE;
    if (servers && !target.risingwave)
        return cli_fail(STATUS_USAGE, "--servers requires --risingwave");
    if (target.recording && (inputs || feature_list))
        return cli_fail(STATUS_USAGE,
                        "--recording replays only its own cases and cannot be used with --inputs or --features");
    options.corpus = corpus;
    options.output_directory = out ? out : "rwconform-out";
    options.recording_path = record;
    options.save = save;
    options.jobs = concurrency;
    options.server_count = server_count;
    if (!time && !count && !inputs && !target.recording)
        options.seconds = DEFAULT_SECONDS;

    CaseIterator cases = {
        .seed = options.seed, .next = options.shard.index - 1, .end = end, .stride = options.shard.count};
    g_autoptr(GError) error = nullptr;
    g_auto(Arena) a = {};
    if (inputs && !list_inputs(&a, inputs, &cases.inputs, &error))
        return error_print(error);
    if (inputs && !time && !count)
        cases.end = cases.inputs.len;
    target.skip_probes = release;
    return run_campaign(&cases, options, &target, features);
}
