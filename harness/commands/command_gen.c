/* rwconform gen: prints generated cases as plain SQL. */
#include "generators/generator.h"
#include "generators/plain.h"
#include "harness/commands/commands.h"
#include "harness/commands/option_features.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct Printer {
    Features features;
    const char *kafka;
} Printer;

/* Returns false if the write to stdout fails. */
static bool print_case(Printer *p, Choices choices, uint64_t number, const char *origin)
{
    g_auto(Arena) a = {};
    GeneratedCase generated = generate_case(&a, choices, (GeneratorConfig){.features = p->features});
    Text sql = {.arena = &a};
    text_printf(&sql, "-- %s\n", origin);
    plain_format_case(&sql, &generated.script,
                      (PlaceholderValues){arena_printf(&a, "case_%" PRIu64, number), p->kafka});
    text_add_char(&sql, '\n');
    return fwrite(sql.data, 1, sql.len, stdout) == sql.len;
}

static Status print_inputs(Printer *p, char **paths)
{
    for (uint64_t i = 0; paths[i]; i++) {
        g_autoptr(GError) error = nullptr;
        g_autofree char *bytes = nullptr;
        size_t len;
        if (!g_file_get_contents(paths[i], &bytes, &len, &error))
            return cli_fail(STATUS_USAGE, "%s", error->message);
        g_autofree char *origin = g_strescape(paths[i], nullptr);
        print_case(p, choices_from_bytes((const uint8_t *)bytes, len), i, origin);
    }
    return STATUS_CLEAN;
}

static void print_seeded_cases(Printer *p, uint64_t seed, uint64_t cases, Shard shard)
{
    for (uint64_t n = shard.index - 1; n < cases; n += shard.count) {
        g_autofree char *origin = g_strdup_printf("seed %" PRIu64 ", case %" PRIu64, seed, n);
        if (!print_case(p, choices_from_seed(seed, n), n, origin))
            break;
    }
}

static void list_features(void)
{
    for (Feature f = 0; f < FEATURE_COUNT; f++) {
        const FeatureInfo *info = feature_get_info(f);
        g_autofree char *ring = g_strdup_printf("ring%u", (unsigned)info->ring);
        printf("%-16s %-6s %s\n", info->name, info->ring ? ring : "", info->description);
    }
}

Status command_gen(int argc, char **argv)
{
    g_autofree char *seed_text = nullptr, *cases_text = nullptr, *shard_text = nullptr;
    g_autofree char *features_text = nullptr, *kafka = nullptr;
    gboolean list = false;
    const GOptionEntry entries[] = {
        OPTION_TEXT("seed", &seed_text, "N", "The seed (default: 1)"),
        OPTION_TEXT("cases", &cases_text, "N", "Number of cases, across all shards (default: 1)"),
        OPTION_TEXT("shard", &shard_text, "I/N", "Print only shard I of N"),
        OPTION_FEATURES(&features_text),
        OPTION_TEXT("kafka", &kafka, "ADDRESS", "The broker address for shared sources (default: 127.0.0.1:9092)"),
        OPTION_FLAG("list-features", &list, "List the features and exit"),
        {},
    };
    uint64_t seed = 1, cases = 1;
    Shard shard = {1, 1};
    Printer p = {.features = FEATURES_ALL};
    if (!options_parse(&argc, &argv, "[INPUT...]",
                       "Prints the cases of a seed, or of fuzzer input files, as plain SQL.", entries)
        || !option_parse_number("seed", seed_text, 0, UINT64_MAX, &seed)
        || !option_parse_number("cases", cases_text, 1, INT64_MAX, &cases) || !option_parse_shard(shard_text, &shard)
        || !option_parse_features(features_text, &p.features))
        return STATUS_USAGE;
    if (argc > 1 && (seed_text || cases_text || shard_text))
        return cli_fail(STATUS_USAGE, "an input file is one case, so it takes no --seed, --cases or --shard");
    if (kafka && strpbrk(kafka, "'\\\n"))
        return cli_fail(STATUS_USAGE, "--kafka: expected HOST:PORT");
    p.kafka = kafka ? kafka : "127.0.0.1:9092";

    if (list)
        list_features();
    else if (argc > 1)
        return print_inputs(&p, argv + 1);
    else
        print_seeded_cases(&p, seed, cases, shard);
    return STATUS_CLEAN;
}
