#include "harness/commands/target_options.h"

void target_options_clear(TargetOptions *o)
{
    char *const texts[] = {o->server,    o->risingwave, o->spawn,      o->stop,  o->log,
                           o->recording, o->cluster,    o->old_binary, o->kafka, o->postgres};
    for (size_t i = 0; i < COUNT(texts); i++)
        g_free(texts[i]);
    *o = (TargetOptions){};
}

char *target_options_format(const TargetOptions *o)
{
    /* With `:?`, the shell rejects the command if the variable is unset or empty. */
    GString *arguments = g_string_new(o->server || o->spawn ? " --server \"${RWCONFORM_SERVER:?}\"" : "");
    const char *const path_options[][2] = {{"risingwave", o->risingwave},
                                           {"upgrade-from", o->old_binary},
                                           {"cluster", o->cluster},
                                           {"recording", o->recording},
                                           {"kafka", o->kafka}};
    for (size_t i = 0; i < COUNT(path_options); i++) {
        const char *value = path_options[i][1];
        if (!value)
            continue;
        g_autofree char *resolved = value != o->kafka && value != o->cluster && g_file_test(value, G_FILE_TEST_EXISTS)
                                        ? g_canonicalize_filename(value, nullptr)
                                        : g_strdup(value);
        g_autofree char *quoted = g_shell_quote(resolved);
        g_string_append_printf(arguments, " --%s %s", path_options[i][0], quoted);
    }
    if (o->spawn || (o->server && o->disposable))
        g_string_append(arguments, " --disposable");
    return g_strchug(g_string_free(arguments, false));
}
