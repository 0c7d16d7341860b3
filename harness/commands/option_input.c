#include "harness/commands/option_input.h"

#include "harness/base/strutil.h"

void input_options_clear(InputOptions *options)
{
    g_strfreev(options->definitions);
    g_strfreev(options->labels);
}

bool option_parse_input(Arena *a, const InputOptions *options, SltOptions *parsed)
{
    for (char **label = options->labels; label && *label; label++)
        vec_push(a, &parsed->labels, arena_strdup(a, *label));
    for (char **definition = options->definitions; definition && *definition; definition++) {
        const char *name = str_match_group(a, *definition, "^([\\w.:-]+)=");
        /* The argument is not quoted, because it may be a credential. */
        if (!name || !g_utf8_validate(*definition, -1, nullptr)) {
            cli_warn("--define takes NAME=VALUE, in UTF-8");
            return false;
        }
        map_put(a, &parsed->values, name, arena_strdup(a, *definition + strlen(name) + 1));
    }
    return true;
}
