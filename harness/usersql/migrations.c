/* Reads a directory of numbered migrations (goose, dbmate, sql-migrate, tern, golang-migrate) or of plain files. */
#include "harness/usersql/private.h"

#include "harness/base/files.h"
#include "harness/base/strutil.h"

#include <stdlib.h>

/* The tools that are recognized by the markers in their files. */
typedef enum Tool { TOOL_NONE, TOOL_DBMATE, TOOL_GOOSE, TOOL_SQL_MIGRATE, TOOL_TERN } Tool;

typedef struct Migration {
    const char *path;
    char *text;
} Migration;
typedef Vec(Migration) Migrations;

#define MARKER "--\\h*(?:\\+goose\\h+|\\+migrate\\h+|migrate:)"
#define TERN_MARKER "---- create above / drop below ----"

static bool add_entries(UserSql *input, const char *directory, Map *visited, DirectoryListing *listing)
{
    Arena *a = input->arena;
    const char *canonical = canonicalize_path(a, directory);
    if (map_get(visited, canonical))
        return true;
    map_put(a, visited, canonical, input);
    g_autoptr(GError) error = nullptr;
    Strings entries;
    if (!directory_list(a, directory, &entries, &error))
        return usersql_fail(input, "%s", error->message);
    vec_each (path, &entries) {
        if (path_is_hidden(*path))
            continue;
        if (!g_file_test(*path, G_FILE_TEST_IS_DIR))
            vec_push(a, &listing->files, *path + (g_str_has_prefix(*path, "./") ? 2 : 0));
        else if (g_file_test(arena_printf(a, "%s/dbt_project.yml", *path), G_FILE_TEST_EXISTS))
            vec_push(a, &listing->dbt_projects, *path);
        else if (!add_entries(input, *path, visited, listing))
            return false;
    }
    return true;
}

bool list_directory(UserSql *input, const char *directory, DirectoryListing *listing)
{
    return add_entries(input, directory, &(Map){}, listing);
}

bool has_sql_suffix(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && g_ascii_strcasecmp(dot, ".sql") == 0;
}

bool is_down_migration(Arena *a, const char *path)
{
    const char *name = get_base_name(path), *tail = str_match_group(a, name, "(?i)(?:^|[._-])(down\\.sql)$");
    if (!tail)
        return false;
    /* `2_scale_down.sql` is a forward migration, unless `2_scale_up.sql` has the same number. */
    int stem_len = (int)(strlen(path) - strlen(tail));
    return g_str_equal(name, tail) || path[stem_len - 1] == '.'
           || (str_match_group(a, name, "^([Vv]?\\d)")
               && g_file_test(arena_printf(a, "%.*sup.sql", stem_len, path), G_FILE_TEST_EXISTS));
}

void blank_down_sections(Arena *a, char *text)
{
    if (!strstr(text, TERN_MARKER)
        && !((strstr(text, "goose") || strstr(text, "migrate")) && str_match_group(a, text, "(?im)^(" MARKER "up)\\b")))
        return;
    static GRegex *section;
    if (!section)
        section = g_regex_new("(?:^" MARKER "down\\b|" TERN_MARKER ").*+(?:\\n(?!" MARKER "up\\b).*+)*+",
                              G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF | G_REGEX_CASELESS | G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    for (g_regex_match(section, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, nullptr)) {
        int start, end;
        g_match_info_fetch_pos(match, 0, &start, &end);
        /* The marker also ends a statement that has no semicolon. */
        for (text[start++] = ';'; start < end; start++)
            text[start] = text[start] == '\n' ? '\n' : ' ';
    }
}

/* The end of a version sorts before a further version component: 1_a, then 1.1_b and 1_2_c. */
static int get_sort_key(const char *c)
{
    return (*c == '.' || *c == '_') && g_ascii_isdigit(c[1]) ? 256 : (unsigned char)*c;
}

int compare_versions(const char *a, const char *b)
{
    int order = 0;
    while (!order && (*a || *b)) {
        if (g_ascii_isdigit(*a) && g_ascii_isdigit(*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            size_t a_len = strspn(a, "0123456789"), b_len = strspn(b, "0123456789");
            order = a_len == b_len ? strncmp(a, b, a_len) : (a_len > b_len) - (a_len < b_len);
            a += a_len;
            b += b_len;
        } else {
            order = get_sort_key(a++) - get_sort_key(b++);
        }
    }
    return order;
}

/* dbmate compares file names as text, and the other tools by number. */
static int compare_migrations(const void *left, const void *right, void *context)
{
    Tool tool = *(const Tool *)context;
    const char *a = ((const Migration *)left)->path, *b = ((const Migration *)right)->path;
    int order = tool == TOOL_NONE     ? compare_versions(a, b)
                : tool == TOOL_DBMATE ? strcmp(get_base_name(a), get_base_name(b))
                                      : compare_versions(get_base_name(a), get_base_name(b));
    return order ? order : strcmp(a, b);
}

static Tool detect_tool(Arena *a, const Migration *m)
{
    if (!g_ascii_isdigit(*get_base_name(m->path)))
        return TOOL_NONE;
    const char *marker = str_match_group(a, m->text, "(?im)^--\\h*(\\+goose\\h|\\+migrate\\h|migrate:)\\h*up\\b");
    return !marker                       ? (strstr(m->text, TERN_MARKER) ? TOOL_TERN : TOOL_NONE)
           : *marker != '+'              ? TOOL_DBMATE
           : strcasestr(marker, "goose") ? TOOL_GOOSE
                                         : TOOL_SQL_MIGRATE;
}

/* Returns why `tool` does not apply `path`, or null. `directories` has those with a migration of the tool. */
static const char *find_skip_reason(Arena *a, Tool tool, const Map *directories, const char *path)
{
    const char *name = get_base_name(path);
    if (tool == TOOL_NONE)
        return nullptr;
    if (tool == TOOL_DBMATE && g_str_equal(name, "schema.sql"))
        return "dbmate's schema dump";
    const char *directory = str_move(a, g_path_get_dirname(canonicalize_path(a, path)));
    if (is_under_any(directories, str_move(a, g_path_get_dirname(directory))))
        return "in a subdirectory, which the migration tool does not read";
    if (!map_get(directories, directory))
        return "outside the migration directory";
    return g_ascii_isdigit(*name) || tool == TOOL_SQL_MIGRATE ? nullptr : "no version number in the name";
}

/* Loads the forward migrations among `files`, and returns the tool that wrote them in `tool`. */
static bool load_migrations(UserSql *input, const Strings *files, Migrations *out, Tool *tool)
{
    Arena *a = input->arena;
    Migrations all = {};
    Map directories = {};
    vec_each (path, files) {
        Migration m = {.path = *path};
        if (has_sql_suffix(*path) && is_down_migration(a, *path)) {
            usersql_skip_file(input, *path, "down migration");
        } else if (has_sql_suffix(*path)) {
            if (!(m.text = text_file_read(input, *path)))
                return false;
            Tool own = detect_tool(a, &m);
            *tool = own ? own : *tool;
            if (own)
                map_put(a, &directories, str_move(a, g_path_get_dirname(canonicalize_path(a, *path))), input);
            vec_push(a, &all, m);
        } else if (str_match_group(a, get_base_name(*path), "^(\\d+_.*(?<!_test)\\.go)$")) {
            vec_push(a, &all, m);
        }
    }
    vec_each (m, &all) {
        const char *reason = find_skip_reason(a, *tool, &directories, m->path);
        if (reason && m->text)
            usersql_skip_file(input, m->path, reason);
        else if (!reason && (m->text || *tool == TOOL_GOOSE))
            vec_push(a, out, *m);
    }
    return true;
}

bool migrations_read(UserSql *input, const char *directory, const Strings *files)
{
    Arena *a = input->arena;
    Migrations migrations = {};
    Tool tool = TOOL_NONE;
    if (!load_migrations(input, files, &migrations, &tool))
        return false;
    if (migrations.len)
        qsort_r(migrations.items, migrations.len, sizeof *migrations.items, compare_migrations, &tool);

    Units units = {};
    size_t numbered_count = 0;
    vec_each (m, &migrations) {
        UserStatements unit = {};
        if (!m->text)
            vec_push(a, &unit, build_omission(input, m->path, nullptr, "it is a migration in Go"));
        else if (!sql_file_split(input, m->path, m->text, nullptr, &unit))
            return false;
        vec_push(a, &units, unit);
        const char *relative = m->path + (g_str_has_prefix(m->path, directory) ? strlen(directory) : 0);
        numbered_count += str_match_group(a, relative, "(?:^|/)([Vv]?\\d)") != nullptr;
    }
    for (size_t i = 0; i < units.len && input->included.used; i++)
        if (map_get(&input->included, canonicalize_path(a, migrations.items[i].path)))
            units.items[i].len = 0;
    if (tool == TOOL_NONE && numbered_count < units.len)
        units_add_by_dependency(a, &units, &input->statements);
    else
        vec_each (unit, &units)
            vec_extend(a, &input->statements, unit);
    return true;
}
