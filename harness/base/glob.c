#include "harness/base/glob.h"

#include "harness/base/files.h"
#include "harness/base/strutil.h"

#include <fnmatch.h>

/* Adds the matches of the pattern components from `part` to `end` below `path`. */
static void add_matches(Arena *a, const char *path, const char **part, const char **end, Strings *matches)
{
    if (part == end) {
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            vec_push(a, matches, path + (g_str_has_prefix(path, "./") ? 2 : 0));
        return;
    }
    if (!strpbrk(*part, "*?[")) {
        add_matches(a, g_str_equal(*part, ".") ? path : str_move(a, g_build_filename(path, *part, nullptr)), part + 1,
                    end, matches);
        return;
    }
    const char **name = part;
    while (name < end && g_str_equal(*name, "**"))
        name++;
    Strings entries;
    (void)directory_list(a, path, &entries, nullptr);
    vec_each (entry, &entries) {
        if (name < end && fnmatch(*name, strrchr(*entry, '/') + 1, FNM_NOESCAPE) == 0)
            add_matches(a, *entry, name + 1, end, matches);
        if (name > part && path_is_real_directory(*entry))
            add_matches(a, *entry, part, end, matches);
    }
}

Strings glob_expand(Arena *a, const char *directory, const char *pattern)
{
    Strings parts = str_split(a, pattern, '/'), matches = {};
    if (parts.len)
        add_matches(a, *pattern == '/' ? "/" : directory, parts.items, parts.items + parts.len, &matches);
    return matches;
}
