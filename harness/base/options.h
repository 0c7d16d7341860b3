/* Command-line parsing, and parsers for shared option values.
 * GOption stores a value as a string, which an `option_parse_*` function converts. Each leaves its output unchanged if
 * `text` is null, so the initial value is the default. On an invalid value it prints an error and returns false:
 *     g_autofree char *time = nullptr;
 *     const GOptionEntry entries[] = {OPTION_TEXT("time", &time, "DURATION", "Time limit"), {}};
 *     double seconds = 60;
 *     if (!options_parse(&argc, &argv, nullptr, "Summary.", entries) || !option_parse_duration("time", time, &seconds))
 *         return STATUS_USAGE; */
#pragma once

#include "oracle/base/release.h"

#include <glib.h>
#include <stdint.h>

/* `target` is a `char **` to free with g_free. The value is not converted from the locale's encoding. */
#define OPTION_TEXT(name, target, placeholder, help) {name, 0, 0, G_OPTION_ARG_FILENAME, target, help, placeholder}
/* `target` is a `gboolean *`. */
#define OPTION_FLAG(name, target, help) {name, 0, 0, G_OPTION_ARG_NONE, target, help, nullptr}

/* Removes the options from `argv`, leaving the operands from argv[1]. `operands` is their synopsis, such as "FILE...",
 * or null if the command takes none. `--help` prints the help and exits. */
[[nodiscard]] bool options_parse(int *argc, char ***argv, const char *operands, const char *summary,
                                 const GOptionEntry *entries);
/* Like options_parse, with a null-terminated array of `tables` so that commands can share one. */
[[nodiscard]] bool options_parse_tables(int *argc, char ***argv, const char *operands, const char *summary,
                                        const GOptionEntry *const *tables);

constexpr unsigned MAX_SHARDS = 10'000;

/* Shard `index` of `count`, 1-based. */
typedef struct Shard {
    unsigned index, count;
} Shard;

[[nodiscard]] bool option_parse_number(const char *name, const char *text, uint64_t min, uint64_t max,
                                       uint64_t *number);
/* Accepts `90`, `500ms`, `30s`, `10m`, `1.5h` or `1h30m`. The value must be positive; the default unit is seconds. */
[[nodiscard]] bool option_parse_duration(const char *name, const char *text, double *seconds);
/* `I/N` */
[[nodiscard]] bool option_parse_shard(const char *text, Shard *shard);
/* Accepts one of the null-terminated `choices`. */
[[nodiscard]] bool option_parse_choice(const char *name, const char *text, const char *const *choices, unsigned *index);
/* Accepts a name in the release table. `v3.0.2` means `3.0`, and `nightly` means `main`. */
[[nodiscard]] bool option_parse_release(const char *text, Release *release);
