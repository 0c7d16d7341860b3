#include "harness/base/options.h"

#include "common/vec.h"
#include "harness/base/cli.h"

/* Prints a usage error and evaluates to false. */
#define reject_usage(...) (cli_warn(__VA_ARGS__), false)

/* An empty value is usually an unset shell variable, which must not select the default. */
static bool check_values_not_empty(const GOptionEntry *const *tables)
{
    for (; *tables; tables++)
        for (const GOptionEntry *entry = *tables; entry->long_name; entry++) {
            const char *value = entry->arg == G_OPTION_ARG_FILENAME ? *(char **)entry->arg_data : nullptr;
            if (value && !value[strspn(value, " \t\r\n")])
                return reject_usage("--%s has an empty value", entry->long_name);
        }
    return true;
}

bool options_parse_tables(int *argc, char ***argv, const char *operands, const char *summary,
                          const GOptionEntry *const *tables)
{
    g_autoptr(GOptionContext) context = g_option_context_new(operands);
    g_option_context_set_summary(context, summary);
    for (size_t i = 0; tables[i]; i++)
        g_option_context_add_main_entries(context, tables[i], nullptr);

    g_autoptr(GError) error = nullptr;
    if (!g_option_context_parse(context, argc, argv, &error)) {
        /* Strips the value: a misspelled `--server=...` would otherwise print its password. */
        if (g_error_matches(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
            error->message[strcspn(error->message, "=")] = '\0';
        return reject_usage("%s; see `%s --help`", error->message, g_get_prgname());
    }
    if (!check_values_not_empty(tables))
        return false;
    /* GOption keeps `--` when an operand after it starts with a dash. */
    for (int i = 1; i < *argc; i++)
        if (g_str_equal((*argv)[i], "--")) {
            memmove((void *)(*argv + i), (const void *)(*argv + i + 1), (size_t)((*argc)-- - i) * sizeof **argv);
            break;
        }
    return operands || *argc <= 1
           || reject_usage("`%s` takes only options; quote a value that has spaces", g_get_prgname());
}

bool options_parse(int *argc, char ***argv, const char *operands, const char *summary, const GOptionEntry *entries)
{
    return options_parse_tables(argc, argv, operands, summary, (const GOptionEntry *const[]){entries, nullptr});
}

bool option_parse_number(const char *name, const char *text, uint64_t min, uint64_t max, uint64_t *number)
{
    return !text || g_ascii_string_to_unsigned(text, 10, min, max, number, nullptr)
           || reject_usage("--%s takes an integer from %ju to %ju, not '%s'", name, min, max, text);
}

/* Parses a number and its unit and adds them to `total`. Returns the end pointer, or null on error. */
static const char *parse_duration_component(const char *text, double *total)
{
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"ms", 0.001}, {"min", 60}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};

    g_autofree char *digits = g_strndup(text, strspn(text, "0123456789."));
    char *end = nullptr;
    double amount = g_ascii_strtod(digits, &end);
    if (end == digits || *end)
        return nullptr;
    const char *unit = text + strlen(digits);
    for (size_t i = 0; i < COUNT(UNITS); i++)
        if (g_str_has_prefix(unit, UNITS[i].name)) {
            *total += amount * UNITS[i].seconds;
            return unit + strlen(UNITS[i].name);
        }
    /* `1h30` is ambiguous, so a number without a unit must be the whole value. */
    if (*unit || *total > 0)
        return nullptr;
    *total = amount;
    return unit;
}

bool option_parse_duration(const char *name, const char *text, double *seconds)
{
    constexpr double YEAR = 365 * 86400;
    if (!text)
        return true;
    double total = 0;
    const char *cursor = text;
    while (cursor && *cursor)
        cursor = parse_duration_component(cursor, &total);
    if (!cursor || total <= 0 || total > YEAR)
        return reject_usage("--%s takes a duration such as 90s, 30m or 1h30m, up to a year, not '%s'", name, text);
    *seconds = total;
    return true;
}

bool option_parse_shard(const char *text, Shard *shard)
{
    if (!text)
        return true;
    g_auto(GStrv) parts = g_strsplit(text, "/", 0);
    guint64 index = 0, count = 0;
    if (g_strv_length(parts) != 2 || !g_ascii_string_to_unsigned(parts[1], 10, 1, MAX_SHARDS, &count, nullptr)
        || !g_ascii_string_to_unsigned(parts[0], 10, 1, count, &index, nullptr))
        return reject_usage("--shard takes I/N with 1 <= I <= N <= %u, such as 1/4, not '%s'", MAX_SHARDS, text);
    *shard = (Shard){.index = index, .count = count};
    return true;
}

bool option_parse_choice(const char *name, const char *text, const char *const *choices, unsigned *index)
{
    if (!text)
        return true;
    for (unsigned i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(text, choices[i]) == 0) {
            *index = i;
            return true;
        }
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    return reject_usage("--%s takes one of %s, not '%s'", name, list, text);
}

bool option_parse_release(const char *text, Release *release)
{
    return !text || release_parse_argument(text, release)
           || reject_usage("--release takes main or a version from %s to %s, such as 3.1 or 3.1.2, not '%s'",
                           release_get_name(0), release_get_name(RELEASE_NEWEST), text);
}
