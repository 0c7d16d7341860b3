/* Selects the reader for each path of the command line. */
#include "harness/usersql/private.h"

#include "harness/base/files.h"
#include "harness/base/strutil.h"
#include "harness/usersql/load.h"

static bool read_migrations(UserSql *input, const char *directory, const Strings *files, bool *is_flyway)
{
    ReadResult result = flyway_read(input, directory, files);
    *is_flyway = result == READ_DONE;
    return result == READ_DONE || (result == READ_OTHER_LAYOUT && migrations_read(input, directory, files));
}

/* Returns the directory of `paths` if they are what a shell makes of its `*.sql`, whose order is not a tool's. */
static const char *find_expanded_directory(Arena *a, char *const *paths, size_t count)
{
    if (count < 2)
        return nullptr;
    const char *directory = str_move(a, g_path_get_dirname(paths[0]));
    Map names = {};
    for (size_t i = 0; i < count; i++) {
        bool is_sorted = !i || strcmp(paths[i - 1], paths[i]) < 0 || strcoll(paths[i - 1], paths[i]) < 0
                         || str_match_group(a, get_base_name(paths[i]), "^([BRUV]?[\\d_])");
        if (!is_sorted || !g_str_equal(directory, str_move(a, g_path_get_dirname(paths[i]))))
            return nullptr;
        map_put(a, &names, get_base_name(paths[i]), paths[i]);
    }
    Strings entries;
    (void)directory_list(a, directory, &entries, nullptr);
    size_t match_count = 0;
    vec_each (entry, &entries) {
        if (has_sql_suffix(*entry) && !path_is_hidden(*entry) && !map_get(&names, get_base_name(*entry)))
            return nullptr;
        match_count += has_sql_suffix(*entry) && map_get(&names, get_base_name(*entry));
    }
    return match_count == count && !dbt_find_manifest(a, paths[0]) ? directory : nullptr;
}

static bool read_directory(UserSql *input, const char *directory)
{
    DirectoryListing listing = {};
    if (!list_directory(input, directory, &listing))
        return false;
    bool has_input;
    if (!read_migrations(input, directory, &listing.files, &has_input))
        return false;
    has_input |= listing.dbt_projects.len > 0;
    vec_each (path, &listing.files) {
        bool is_case = str_match_group(input->arena, *path, "(?i)(\\.slt)(?:\\.serial)?$");
        if (!is_case && script_is_slt(*path) && !g_str_has_suffix(*path, ".part"))
            usersql_skip_file(input, *path, "neither .slt nor .slt.serial");
        if (is_case && !slt_file_read(input, *path, true))
            return false;
        has_input |= is_case || has_sql_suffix(*path);
    }
    return usersql_read(input, (char *const *)listing.dbt_projects.items, listing.dbt_projects.len)
           && (has_input || usersql_fail(input, "%s has no .sql files", directory));
}

static bool read_file(UserSql *input, const char *path, bool is_one_of_many)
{
    if (script_is_slt(path))
        return slt_file_read(input, path, is_one_of_many);
    ReadResult result = flyway_read_file(input, path);
    UserStatements statements = {};
    if (result == READ_FAILED || (result == READ_OTHER_LAYOUT && !sql_file_read(input, path, nullptr, &statements)))
        return false;
    vec_extend(input->arena, &input->statements, &statements);
    return true;
}

bool usersql_read(UserSql *input, char *const *paths, size_t count)
{
    const char *directory = find_expanded_directory(input->arena, paths, count);
    if (directory && !read_migrations(input, directory, &(Strings){(const char **)paths, count, 0}, &(bool){}))
        return false;
    Map manifests = {};
    for (size_t i = 0; i < count && !directory; i++) {
        const char *manifest = dbt_find_manifest(input->arena, paths[i]);
        bool read = manifest ? map_get(&manifests, manifest) || dbt_read(input, manifest, paths, count)
                    : g_file_test(paths[i], G_FILE_TEST_IS_DIR) ? read_directory(input, paths[i])
                                                                : read_file(input, paths[i], count > 1);
        if (!read)
            return false;
        if (manifest)
            map_put(input->arena, &manifests, manifest, input);
    }
    return input->statements.len <= USERSQL_MAX_STATEMENTS
           || usersql_fail(input, "the input is over the limit of %zu statements", USERSQL_MAX_STATEMENTS);
}
