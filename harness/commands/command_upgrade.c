/* rwconform upgrade: carries running jobs from one binary to another, and checks them as `run` does. */
#include "harness/commands/commands.h"
#include "harness/commands/option_features.h"
#include "harness/commands/target_options.h"
#include "harness/diff/diff.h"
#include "harness/diff/upgrade.h"
#include "harness/triage/campaign.h"

#include <inttypes.h>
#include <stdio.h>

constexpr uint64_t DEFAULT_CASE_COUNT = 10;
/* The features exclude every case with an upgrade if this many in a row have none. */
constexpr unsigned MAX_SKIPPED_CASES = 1000;

typedef struct UpgradeCases {
    const Script *user_script; /* runs first, or null */
    GeneratorConfig generator;
    uint64_t seed, next, remaining_count;
    bool prefers_workload;
} UpgradeCases;

/* Concurrent workloads alternate with cases that have many views, if the features allow both. */
static bool generate_upgrade_case(UpgradeCases *c, Arena *a, Script *script)
{
    for (unsigned skipped = 0; skipped < 2 * MAX_SKIPPED_CASES; skipped++, c->next++) {
        g_auto(Arena) scratch = {};
        GeneratorConfig config = {.features = c->generator.features};
        GeneratedCase generated = generate_case(&scratch, choices_from_seed(c->seed, c->next), config);
        const char *name =
            arena_printf(&scratch, "seed %" PRIu64 ", case %" PRIu64 " with an upgrade", c->seed, c->next);
        Script candidate = script_convert_case(&scratch, name, &generated.script);
        if ((script_is_workload(&candidate) == c->prefers_workload || skipped >= MAX_SKIPPED_CASES)
            && upgrade_convert_generated(&scratch, &candidate)) {
            /* Counts the grammar rules of the case. */
            (void)generate_case(&scratch, choices_from_seed(c->seed, c->next), c->generator);
            *script = script_copy(a, &candidate);
            c->prefers_workload = !c->prefers_workload;
            c->next++;
            return true;
        }
    }
    return false;
}

static bool load_next_case(void *context, Arena *a, Script *script)
{
    UpgradeCases *c = context;
    if (c->user_script) {
        *script = *g_steal_pointer(&c->user_script);
        return true;
    }
    if (!c->remaining_count)
        return false;
    c->remaining_count--;
    return generate_upgrade_case(c, a, script);
}

static Script build_user_script(Arena *a, Campaign *campaign, Target *target, const UserSql *input)
{
    Diff sanitizer = {.arena = a, .sides = {target, target}};
    Script script = diff_build_user_script(&sanitizer, &input->statements, input->database ?: "dev").script;
    vec_extend(a, &sanitizer.notes, &sanitizer.caveats);
    vec_each (note, &sanitizer.notes)
        campaign_add_note(campaign, "%s", *note);
    const Target *old = target->old_target;
    upgrade_convert_definitions(a, &script, target_get_oracle_config(old, old->release));
    return script;
}

static Status run_upgrades(UpgradeCases *cases, CampaignOptions options, const UserSql *input, Features features)
{
    fiber_catch_signals();
    g_autoptr(GError) error = nullptr;
    double started_at = fiber_get_time();
    g_autoptr(Target) target = target_open(options.target_options, &error);
    if (!target)
        return error_print(error);
    g_autofree char *replay_arguments = target_options_format(options.target_options);
    options.jobs = target->max_private_count = options.jobs ? options.jobs : target->max_private_count;
    options.target = target;
    options.release = target->release;
    options.replay_arguments = replay_arguments;
    options.setup_seconds = fiber_get_time() - started_at;
    Campaign *campaign = campaign_open(&options, &error);
    if (!campaign)
        return error_print(error);

    const Target *old = target->old_target;
    campaign_add_note(campaign, "Each case started on %s (%s).", old->binary, old->version);
    vec_each (note, &old->notes)
        campaign_add_note(campaign, "Old version: %s", *note);
    Script user_script = input->statements.len ? build_user_script(input->arena, campaign, target, input) : (Script){};
    cases->user_script = input->statements.len ? &user_script : nullptr;
    cases->generator = campaign_configure_generator(campaign, features);
    (void)fprintf(stderr, "Seed %" PRIu64 ", from %s to %s\n", options.seed, old->version, target->version);
    campaign_run(campaign, load_next_case, cases);
    cases->user_script = nullptr;
    return campaign_close(campaign);
}

static bool read_definitions(UserSql *input, char **paths, int count, GError **error)
{
    if (count && !usersql_read(input, paths, count))
        return error_set(error, STATUS_USAGE, "%s", input->error);
    if (input->cases.len)
        return error_set(error, STATUS_USAGE, "PATH must hold DDL; run a .slt case with `replay --upgrade-from`");
    return !count || input->statements.len || error_set(error, STATUS_USAGE, "%s has no SQL statement", paths[0]);
}

Status command_upgrade(int argc, char **argv)
{
    g_auto(TargetOptions) target = {};
    g_autofree char *seed = nullptr, *count = nullptr, *time = nullptr, *jobs = nullptr, *feature_list = nullptr,
                    *corpus = nullptr, *out = nullptr, *timeout = nullptr;
    const GOptionEntry entries[] = {
        OPTION_TEXT("old", &target.old_binary, "BINARY", "The version that creates the jobs"),
        OPTION_TEXT("new", &target.risingwave, "BINARY", "The version that takes over its store"),
        OPTION_TEXT("cluster", &target.cluster, "LAYOUT", "persistent (default) or distributed[:N]"),
        OPTION_TEXT("seed", &seed, "N", "The generator seed (default: a random seed, printed first)"),
        OPTION_TEXT("cases", &count, "N", "Generated cases (default: 10, or none with PATH)"),
        OPTION_TEXT("time", &time, "DURATION", "Time budget, within which cases are generated"),
        OPTION_TEXT("jobs", &jobs, "N", "Concurrent upgrades (default: one for every four cores)"),
        OPTION_FEATURES(&feature_list),
        OPTION_TEXT("timeout", &timeout, "DURATION", "Report a hang after this timeout (default: 30s)"),
        OPTION_TEXT("corpus", &corpus, "DIR", "The known findings (default: the shipped corpus)"),
        OPTION_TEXT("out", &out, "DIR", "Output directory for the summary and findings (default: rwconform-out)"),
        OPTION_TEXT("postgres", &target.postgres, "CONNINFO", "The reference server, none or private (the default)"),
        OPTION_TEXT("kafka", &target.kafka, "ADDRESS", "A broker with the empty topic `empty` (or RWCONFORM_KAFKA)"),
        {},
    };
    CampaignOptions options = {.seed = g_random_int(), .shard = {1, 1}, .target_options = &target, .server_count = 1};
    Features features = FEATURES_ALL;
    uint64_t concurrency = 0, case_count = 0;
    if (!options_parse(&argc, &argv, "[PATH...]",
                       "Upgrade a cluster while jobs run, and check them. PATH holds your DDL, as for `check`.",
                       entries)
        || !option_parse_number("seed", seed, 0, INT64_MAX, &options.seed)
        || !option_parse_number("cases", count, 1, INT64_MAX, &case_count)
        || !option_parse_duration("time", time, &options.seconds)
        || !option_parse_number("jobs", jobs, 1, 64, &concurrency) || !option_parse_features(feature_list, &features)
        || !option_parse_duration("timeout", timeout, &options.timeout))
        return STATUS_USAGE;
    if (!target.old_binary || !target.risingwave)
        return cli_fail(STATUS_USAGE, "specify both binaries, with --old and --new");
    if (g_strcmp0(target.cluster, "memory") == 0)
        return cli_fail(STATUS_USAGE, "an upgrade needs a store that survives it, so --cluster cannot be memory");
    options.corpus = corpus;
    options.output_directory = out ? out : "rwconform-out";
    options.jobs = concurrency;

    g_auto(Arena) a = {};
    g_autoptr(GError) error = nullptr;
    UserSql input = {.arena = &a};
    if (!read_definitions(&input, argv + 1, argc - 1, &error))
        return error_print(error);
    if (!count && argc == 1)
        case_count = time ? UINT64_MAX : DEFAULT_CASE_COUNT;
    UpgradeCases cases = {.seed = options.seed, .remaining_count = case_count};
    return run_upgrades(&cases, options, &input, features);
}
