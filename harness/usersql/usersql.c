/* The bookkeeping that all readers share: errors, the files that were read or skipped, and the selection. */
#include "harness/usersql/private.h"

#include "harness/base/strutil.h"

#include <stdlib.h>

bool usersql_fail(UserSql *input, const char *format, ...)
{
    input->error = arena_printf_varargs(input->arena, format);
    return false;
}

void usersql_add_implicit(UserSql *input, const char *format, ...)
{
    const char *sql = arena_printf_varargs(input->arena, format);
    vec_push(input->arena, &input->statements, (UserStatement){.sql = sql, .len = strlen(sql), .implicit = true});
}

const char *canonicalize_path(Arena *a, const char *path)
{
    char *resolved = realpath(path, nullptr);
    return str_move(a, resolved ? resolved : g_canonicalize_filename(path, nullptr));
}

const char *shorten_path(Arena *a, const char *path)
{
    const char *directory = arena_printf(a, "%s/", canonicalize_path(a, "."));
    return path + (g_str_has_prefix(path, directory) ? strlen(directory) : 0);
}

bool is_under_any(const Map *paths, const char *path)
{
    g_autofree char *prefix = g_strdup(path);
    for (char *slash; !map_get(paths, prefix); *slash = '\0')
        if (!(slash = strrchr(prefix, '/')))
            return false;
    return true;
}

const char *get_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void usersql_add_file(UserSql *input, const char *path)
{
    map_put(input->arena, &input->files, canonicalize_path(input->arena, path), input);
}

bool usersql_has_file(UserSql *input, const char *path)
{
    return map_get(&input->files, canonicalize_path(input->arena, path));
}

void usersql_skip_file(UserSql *input, const char *path, const char *reason)
{
    usersql_add_file(input, path);
    size_t i = 0;
    while (i < input->skipped.len && !g_str_equal(input->skipped.items[i].reason, reason))
        i++;
    if (i == input->skipped.len)
        vec_push(input->arena, &input->skipped, (SkippedFiles){.reason = reason});
    vec_push(input->arena, &input->skipped.items[i].paths, str_move(input->arena, g_utf8_make_valid(path, -1)));
}

Strings usersql_list_skipped(const UserSql *input, bool abbreviate)
{
    Arena *a = input->arena;
    Strings sentences = {};
    vec_each (group, &input->skipped)
        vec_push(
            a, &sentences,
            arena_printf(a, "Skipped %zu file%s (%s): %s", group->paths.len, group->paths.len == 1 ? "" : "s",
                         group->reason,
                         abbreviate ? strlist_abbreviate(a, &group->paths) : strlist_join(a, &group->paths, ", ")));
    return sentences;
}

UserStatement build_omission(UserSql *input, const char *file, const char *name, const char *reason)
{
    usersql_add_file(input, file);
    return (UserStatement){.sql = "",
                           .file = str_move(input->arena, g_utf8_make_valid(file, -1)),
                           .line = 1,
                           .column = 1,
                           .omission = arena_new(input->arena, Omission, .reason = reason, .name = name)};
}

static bool is_selected(Arena *a, const Map *selected, const char *file)
{
    return file && is_under_any(selected, canonicalize_path(a, file));
}

static void select_statements(Arena *a, const Map *selected, UserStatements *statements)
{
    const char *file = nullptr;
    bool is_reported = false;
    vec_each (s, statements) {
        if (s->file && s->file != file) {
            file = s->file;
            is_reported = is_selected(a, selected, file) || is_selected(a, selected, s->origin);
        }
        if (s->file && !is_reported)
            s->implicit = s->is_context = true;
    }
}

void usersql_select(UserSql *input, const Strings *selected)
{
    g_auto(Arena) a = {};
    Map paths = {};
    vec_each (path, selected)
        map_put(&a, &paths, canonicalize_path(&a, *path), input);
    select_statements(&a, &paths, &input->statements);
    vec_each (statements, &input->cases)
        select_statements(&a, &paths, statements);
}
