#include "harness/commands/output_file.h"

#include "harness/base/strutil.h"
#include "harness/usersql/load.h"

static const char *get_file_name(Arena *a, const Script *input)
{
    return str_move(a, g_path_get_basename(input->name));
}

static bool reject_output(const char *path, const Script *input, GError **error)
{
    return error_set(error, STATUS_USAGE, "%s exists and was not written from %s; move or delete it first", path,
                     input->name);
}

const char *format_update_output_path(Arena *a, const Script *input)
{
    return arena_printf(a, "%s.slt", str_replace_regex(a, input->name, "(?i)\\.sql$", ""));
}

bool check_update_output(Arena *a, const Script *input, GError **error)
{
    const char *path = format_update_output_path(a, input);
    Script existing;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (!script_load(a, path, &existing, nullptr) || script_get_header(&existing, "kind"))
        return reject_output(path, input, error);
    /* A generated file without the field is recognized by its statements. */
    return g_strcmp0(script_get_header(&existing, "generated-from"), get_file_name(a, input)) == 0
           || (script_get_header(&existing, "answered-by")
               && g_str_equal(script_format_sql(a, &existing), script_format_sql(a, input)))
           || reject_output(path, input, error);
}

void mark_update_output(Arena *a, Script *output, const Script *input)
{
    script_set_header(a, output, "generated-from", get_file_name(a, input));
}

/* The output can be in any directory, so the file name alone does not identify the input. */
static const char *format_reduce_input(Arena *a, const Script *input)
{
    return arena_printf(a, "%s %016" G_GINT64_MODIFIER "x", get_file_name(a, input), script_hash(input));
}

bool check_reduce_output(Arena *a, const Script *input, const char *path, GError **error)
{
    Script existing;
    return !g_file_test(path, G_FILE_TEST_EXISTS)
           || (script_load(a, path, &existing, nullptr)
               && g_strcmp0(script_get_header(&existing, "reduced-from"), format_reduce_input(a, input)) == 0)
           || reject_output(path, input, error);
}

void mark_reduce_output(Arena *a, Script *output, const Script *input)
{
    script_set_header(a, output, "reduced-from", format_reduce_input(a, input));
}
