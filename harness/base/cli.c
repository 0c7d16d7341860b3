#include "harness/base/cli.h"

#include "harness/base/strutil.h"

#include <stdio.h>

Status cli_fail(Status status, const char *format, ...)
{
    g_auto(Arena) a = {};
    va_list args;
    va_start(args, format);
    const char *message = str_trim(&a, arena_vprintf(&a, format, args));
    va_end(args);
    fflush(stdout);
    fprintf(stderr, "rwconform: %s\n", str_replace_regex(&a, message, "[\\x01-\\x20\\x7f]+", " "));
    return status;
}

const char *cli_get_version(void)
{
    return RWCONFORM_VERSION;
}

char *cli_get_data_path(const char *name)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *bin = g_path_get_dirname(program ? program : ".");
    g_autofree char *installed = g_canonicalize_filename(DATA_FROM_BIN, bin);
    return g_build_filename(g_file_test(installed, G_FILE_TEST_IS_DIR) ? installed : SOURCE_DIR, name, nullptr);
}
