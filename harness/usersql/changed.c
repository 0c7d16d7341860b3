#include "harness/usersql/changed.h"

#include "harness/base/strutil.h"
#include "harness/usersql/private.h"

#include <gio/gio.h>

/* Runs git in `directory` with the null-terminated `arguments`, and appends the NUL-separated items of its output. */
static bool run_git(Arena *a, const char *directory, const char *const *arguments, Strings *items, GError **error)
{
    Strings argv = {};
    for (const char *const *word = (const char *[]){"git", "--literal-pathspecs", "-C", directory, nullptr}; *word;
         word++)
        vec_push(a, &argv, *word);
    do
        vec_push(a, &argv, *arguments);
    while (*arguments++);
    g_autoptr(GError) cause = nullptr;
    g_autoptr(GBytes) out = nullptr, err = nullptr;
    g_autoptr(GSubprocess) git =
        g_subprocess_newv(argv.items, G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, &cause);
    if (!git || !g_subprocess_communicate(git, nullptr, nullptr, &out, &err, &cause))
        return error_set(error, STATUS_INCOMPLETE, "cannot run git: %s", cause->message);
    size_t len;
    const char *text = g_bytes_get_data(g_subprocess_get_successful(git) ? out : err, &len);
    if (!g_subprocess_get_successful(git))
        return error_set(error, STATUS_USAGE, "--changed-since: git failed in %s: %.*s", directory, (int)MIN(len, 200),
                         text ?: "");
    for (size_t i = 0; i < len; i += strlen(vec_last(items)) + 1)
        vec_push(a, items, arena_strndup(a, text + i, strnlen(text + i, len - i)));
    return true;
}

bool git_list_changed_files(Arena *a, const char *revision, char *const *paths, size_t count, Strings *changed,
                            GError **error)
{
    for (size_t i = 0; i < count; i++) {
        const char *path = canonicalize_path(a, paths[i]), *manifest = dbt_find_manifest(a, path);
        /* Git does not track a dbt target, so the project's own files decide. */
        if (manifest && g_str_has_prefix(path, str_move(a, g_path_get_dirname(manifest))))
            path = str_move(a, g_canonicalize_filename("../..", manifest));
        bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
        const char *directory = is_directory ? path : str_move(a, g_path_get_dirname(path));
        const char *name = is_directory ? "." : get_base_name(path);
        Strings names = {};
        if (!run_git(a, directory,
                     (const char *[]){"ls-files", "-z", "--others", "--exclude-standard", "--", name, nullptr}, &names,
                     error)
            || !run_git(a, directory,
                        (const char *[]){"diff", "-z", "--name-only", "--no-renames", "--relative", "--merge-base",
                                         "--end-of-options", revision, "--", name, nullptr},
                        &names, error))
            return false;
        vec_each (each, &names)
            if (!manifest || !g_str_has_prefix(*each, "target/"))
                vec_push(a, changed, shorten_path(a, arena_printf(a, "%s/%s", directory, *each)));
    }
    return true;
}

const char *usersql_select_changed(UserSql *input, const Strings *changed)
{
    vec_each (path, changed)
        if (!usersql_has_file(input, *path)
            && str_match_group(input->arena, *path, "(?i)\\.(sql|slt(\\.\\w+)?|ya?ml|conf|toml)$"))
            return *path;
    usersql_select(input, changed);
    return nullptr;
}
