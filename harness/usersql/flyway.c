/* Reads a Flyway project as `flyway migrate` applies it to an empty database. */
#include "harness/usersql/private.h"

#include "harness/base/glob.h"
#include "harness/base/strutil.h"
#include "harness/usersql/flyway_config.h"
#include "sql/quote.h"

#include <stdlib.h>

/* In the order in which they are applied. */
typedef enum ResourceKind {
    RESOURCE_BASELINE,
    RESOURCE_VERSIONED,
    RESOURCE_REPEATABLE,
    RESOURCE_UNDO,
    RESOURCE_CALLBACK,
    RESOURCE_INVALID,
} ResourceKind;

typedef struct Resource {
    const char *path;
    ResourceKind kind;
    const char *key; /* the version without trailing zeros, or the description */
    const char *event;
    bool is_sql;
    bool has_run;
    UserStatements statements; /* set once it has run */
} Resource;
typedef Vec(Resource) Resources;

typedef struct Flyway {
    UserSql *input;
    FlywayConfig config;
    const char *prefixes[RESOURCE_CALLBACK], *separator;
    Strings suffixes;
    Placeholders placeholders;
    const char *default_schema; /* or null */
    Resources migrations, callbacks;
} Flyway;

static const char *get_setting(const Flyway *f, const char *key, const char *fallback)
{
    return flyway_config_get(f->input->arena, &f->config, key, fallback);
}

static void set_default_placeholder(Flyway *f, const char *name, const char *value)
{
    Arena *a = f->input->arena;
    const char *key = arena_printf(a, "flyway%s%s", get_setting(f, "placeholderSeparator", ":"), name);
    map_put(a, &f->placeholders.values, key, (void *)value);
}

static bool load_config(Flyway *f, const char *directory)
{
    Arena *a = f->input->arena;
    if (!flyway_config_find(f->input, directory, &f->config))
        return false;
    f->prefixes[RESOURCE_BASELINE] = get_setting(f, "baselineMigrationPrefix", "B");
    f->prefixes[RESOURCE_VERSIONED] = get_setting(f, "sqlMigrationPrefix", "V");
    f->prefixes[RESOURCE_REPEATABLE] = get_setting(f, "repeatableSqlMigrationPrefix", "R");
    f->prefixes[RESOURCE_UNDO] = get_setting(f, "undoSqlMigrationPrefix", "U");
    f->separator = get_setting(f, "sqlMigrationSeparator", "__");
    f->suffixes = str_split_trim(a, get_setting(f, "sqlMigrationSuffixes", ".sql"), ",");
    Strings schemas = str_split_trim(a, get_setting(f, "schemas", ""), ",");
    f->default_schema = get_setting(f, "defaultSchema", schemas.len ? schemas.items[0] : nullptr);
    f->placeholders =
        (Placeholders){get_setting(f, "placeholderPrefix", "${"), get_setting(f, "placeholderSuffix", "}"),
                       flyway_config_get_placeholders(a, &f->config)};
    set_default_placeholder(f, "defaultschema", f->default_schema ?: "public");
    set_default_placeholder(f, "database", f->input->database ?: "dev");
    set_default_placeholder(f, "user", get_setting(f, "user", "root"));
    set_default_placeholder(f, "timestamp", "2000-01-01 00:00:00");
    set_default_placeholder(f, "table", get_setting(f, "table", "flyway_schema_history"));
    set_default_placeholder(f, "environment", f->config.environment);
    return true;
}

/* name: prefix version? (separator description)? suffix. Only a repeatable migration and a callback have no version. */
static Resource parse_resource(const Flyway *f, const char *path)
{
    Arena *a = f->input->arena;
    Resource r = {.path = path, .kind = RESOURCE_INVALID, .key = ""};
    char *stem = arena_strdup(a, get_base_name(path)), *end = strrchr(stem, '.');
    vec_each (suffix, &f->suffixes)
        if (strlen(stem) > strlen(*suffix) && g_ascii_strcasecmp(stem + strlen(stem) - strlen(*suffix), *suffix) == 0) {
            end = stem + strlen(stem) - strlen(*suffix);
            r.is_sql = true;
        }
    if (!r.is_sql && !(end && str_in_list(end, ".java .kt .scala .groovy .py .sh .bash .ps1 .cmd .bat")))
        return r;
    *end = '\0';
    char *separator = *f->separator ? strstr(stem, f->separator) : nullptr;
    r.key = separator ? str_replace(a, separator + strlen(f->separator), "_", " ") : "";
    if (separator)
        *separator = '\0';
    if ((r.event = str_match_group(a, stem, "^((?:before|after)[A-Z][A-Za-z]+|createSchema)$")))
        r.kind = RESOURCE_CALLBACK;
    for (ResourceKind kind = 0; kind < RESOURCE_CALLBACK && r.kind == RESOURCE_INVALID; kind++) {
        const char *rest = g_str_has_prefix(stem, f->prefixes[kind]) ? stem + strlen(f->prefixes[kind]) : nullptr;
        if (rest && kind == RESOURCE_REPEATABLE && !*rest) {
            r.kind = kind;
        } else if (rest && kind != RESOURCE_REPEATABLE && str_match_group(a, rest, "^(\\d+(?:[._]\\d+)*)$")) {
            r.kind = kind;
            r.key = str_replace_regex(a, str_replace(a, rest, "_", "."), "(?:\\.0+)+$", "");
        }
    }
    return r;
}

static int compare_resources(const void *left, const void *right)
{
    const Resource *a = left, *b = right;
    int order = a->kind != b->kind              ? (int)a->kind - (int)b->kind
                : a->kind <= RESOURCE_VERSIONED ? compare_versions(a->key, b->key)
                                                : strcmp(a->key, b->key);
    return order ? order : strcmp(a->path, b->path);
}

/* Evaluates `shouldExecute` if it is a constant or one comparison. Any other expression counts as true. */
static bool should_execute(Flyway *f, const Map *settings)
{
    Arena *a = f->input->arena;
    const char *text = map_get(settings, "shouldExecute");
    text = replace_placeholders(f->input, &f->placeholders, text ? text : "true");
    const char *left = str_match_group(a, text, "^([\\w.-]+)\\h*[=!]=\\h*[\\w.-]+$");
    return left ? g_str_equal(left, str_match_group(a, text, "([\\w.-]+)$")) == !strstr(text, "!=")
                : g_ascii_strcasecmp(text, "false") != 0;
}

static bool read_resource(Flyway *f, Resource *r)
{
    UserSql *input = f->input;
    Map settings = {};
    const char *config_path = arena_printf(input->arena, "%s.conf", r->path);
    if (g_file_test(config_path, G_FILE_TEST_IS_REGULAR) && !flyway_config_read(input, config_path, &settings))
        return false;
    set_default_placeholder(f, "filename", get_base_name(r->path));
    bool runs = should_execute(f, &settings);
    const char *replaces = map_get(&settings, "placeholderReplacement") ?: get_setting(f, "placeholderReplacement", "");
    if (!runs)
        usersql_skip_file(input, r->path, "shouldExecute is false");
    else if (!r->is_sql)
        vec_push(input->arena, &r->statements, build_omission(input, r->path, nullptr, "it is a program, not SQL"));
    return !runs || !r->is_sql
           || sql_file_read(input, r->path, g_str_equal(replaces, "false") ? &(Placeholders){} : &f->placeholders,
                            &r->statements);
}

static void reset_search_path(const Flyway *f)
{
    if (f->default_schema)
        usersql_add_implicit(f->input, "SET search_path TO %s, \"$user\", public",
                             sql_quote_identifier(f->input->arena, f->default_schema));
    else
        usersql_add_implicit(f->input, "SET search_path TO DEFAULT");
}

/* A callback may run many times. A later run is reported only if it is rejected. */
static bool run_resource(Flyway *f, Resource *r)
{
    if (!r->has_run && !read_resource(f, r))
        return false;
    r->has_run = true;
    bool sets_search_path = false;
    vec_each (s, &r->statements) {
        vec_push(f->input->arena, &f->input->statements, *s);
        s->implicit = true;
        sets_search_path |= g_ascii_strncasecmp(s->sql, "SET", 3) == 0
                            && strcasestr(arena_strndup(f->input->arena, s->sql, s->len), "search_path");
    }
    if (sets_search_path && r->kind != RESOURCE_CALLBACK)
        reset_search_path(f);
    return f->input->statements.len <= USERSQL_MAX_STATEMENTS
           || usersql_fail(f->input, "%s: the input is over the limit of %zu statements", r->path,
                           USERSQL_MAX_STATEMENTS);
}

static bool run_callbacks(Flyway *f, const char *events)
{
    Strings names = f->callbacks.len ? str_split(f->input->arena, events, ' ') : (Strings){};
    vec_each (event, &names)
        vec_each (callback, &f->callbacks)
            if (g_str_equal(callback->event, *event) && !run_resource(f, callback))
                return false;
    return true;
}

/* Creates what Flyway creates before the first migration. */
static void add_setup(const Flyway *f)
{
    Arena *a = f->input->arena;
    Strings schemas = str_split_trim(a, get_setting(f, "schemas", ""), ",");
    if (f->default_schema)
        strlist_add_unique(a, &schemas, f->default_schema);
    vec_each (schema, &schemas)
        usersql_add_implicit(f->input, "CREATE SCHEMA IF NOT EXISTS %s", sql_quote_identifier(a, *schema));
    if (f->default_schema)
        reset_search_path(f);
    if (f->callbacks.len)
        usersql_add_implicit(f->input,
                             "CREATE TABLE IF NOT EXISTS %s (installed_rank int PRIMARY KEY, version varchar, "
                             "description varchar, type varchar, script varchar, checksum int, installed_by varchar, "
                             "installed_on timestamp, execution_time int, success boolean)",
                             sql_quote_identifier(a, get_setting(f, "table", "flyway_schema_history")));
}

static bool run_migrations(Flyway *f, ResourceKind first, ResourceKind last, const Resource *baseline)
{
    vec_each (m, &f->migrations) {
        if (m->kind < first || m->kind > last)
            continue;
        if (m->kind <= RESOURCE_VERSIONED && m > f->migrations.items && m[-1].kind == m->kind
            && compare_versions(m[-1].key, m->key) == 0)
            return usersql_fail(f->input, "%s and %s have the same version, which Flyway rejects", m[-1].path, m->path);
        if (m->kind <= RESOURCE_VERSIONED && baseline && m != baseline && compare_versions(m->key, baseline->key) <= 0)
            usersql_skip_file(f->input, m->path, "replaced by a baseline migration");
        else if (!run_callbacks(f, "beforeEachMigrate") || !run_resource(f, m) || !run_callbacks(f, "afterEachMigrate"))
            return false;
    }
    return true;
}

static bool run_migrate_command(Flyway *f)
{
    const Resource *baseline = nullptr;
    bool has_repeatables = false;
    vec_each (m, &f->migrations) {
        baseline = m->kind == RESOURCE_BASELINE ? m : baseline;
        has_repeatables |= m->kind == RESOURCE_REPEATABLE;
    }
    if (!run_callbacks(f, f->default_schema ? "afterConnect createSchema beforeCreateSchema" : "afterConnect"))
        return false;
    add_setup(f);
    if (!run_callbacks(f, "beforeValidate afterValidate beforeMigrate")
        || !run_migrations(f, RESOURCE_BASELINE, RESOURCE_VERSIONED, baseline)
        || !run_callbacks(f, has_repeatables ? "afterVersioned beforeRepeatables" : "afterVersioned")
        || !run_migrations(f, RESOURCE_REPEATABLE, RESOURCE_REPEATABLE, nullptr)
        || !run_callbacks(f, "afterMigrateApplied afterMigrate"))
        return false;
    vec_each (callback, &f->callbacks)
        if (!callback->has_run)
            usersql_skip_file(f->input, callback->path, "callback for another event");
    return true;
}

/* Appends the files in the `filesystem:` entries of the setting `key`. */
static bool list_locations(Flyway *f, const char *key, Strings *files)
{
    Arena *a = f->input->arena;
    Strings locations = str_split_trim(a, get_setting(f, key, ""), ",");
    vec_each (location, &locations) {
        const char *pattern = str_match_group(a, *location, "^filesystem:(.+)");
        Strings matches = pattern ? glob_expand(a, f->config.directory, pattern) : (Strings){};
        vec_each (match, &matches) {
            DirectoryListing listing = {};
            if (g_file_test(*match, G_FILE_TEST_IS_DIR) && !list_directory(f->input, shorten_path(a, *match), &listing))
                return false;
            vec_extend(a, files, &listing.files);
        }
    }
    return true;
}

static void add_resource(Flyway *f, Resource r)
{
    Arena *a = f->input->arena;
    if (r.kind == RESOURCE_UNDO || (r.kind == RESOURCE_VERSIONED && g_str_has_suffix(r.path, ".down.sql")))
        usersql_skip_file(f->input, r.path, "down migration");
    else if (r.kind == RESOURCE_CALLBACK && g_str_equal(get_setting(f, "skipDefaultCallbacks", ""), "true"))
        usersql_skip_file(f->input, r.path, "skipDefaultCallbacks is true");
    else if (r.kind == RESOURCE_CALLBACK)
        vec_push(a, &f->callbacks, r);
    else if (r.kind != RESOURCE_INVALID)
        vec_push(a, &f->migrations, r);
    else if (r.is_sql && str_match_group(a, get_base_name(r.path), "(?i)^([VB]_*\\d|R_|\\d)"))
        vec_push(a, &f->input->statements,
                 build_omission(f->input, r.path, "",
                                arena_printf(a, "Flyway ignores this file; name it like %s1%sdescription.sql",
                                             f->prefixes[RESOURCE_VERSIONED], f->separator)));
    else if (r.is_sql)
        usersql_skip_file(f->input, r.path, "not named like a Flyway migration");
}

ReadResult flyway_read(UserSql *input, const char *directory, const Strings *files)
{
    Arena *a = input->arena;
    Flyway f = {.input = input};
    Strings located = {};
    if (!load_config(&f, directory)
        || (g_strcmp0(f.config.directory, canonicalize_path(a, directory)) == 0
            && !list_locations(&f, "locations", &located)))
        return READ_FAILED;
    if (!located.len)
        vec_extend(a, &located, files);
    if (f.config.directory && !list_locations(&f, "callbackLocations", &located))
        return READ_FAILED;

    Resources resources = {};
    Map seen = {};
    bool is_flyway = false;
    vec_each (path, &located) {
        const char *canonical = canonicalize_path(a, *path);
        if (map_get(&seen, canonical))
            continue;
        map_put(a, &seen, canonical, input);
        Resource r = parse_resource(&f, *path);
        is_flyway |= r.is_sql && r.kind <= RESOURCE_REPEATABLE && (f.config.directory || strstr(*path, f.separator));
        vec_push(a, &resources, r);
    }
    if (!is_flyway)
        return READ_OTHER_LAYOUT;
    vec_each (path, files)
        if (has_sql_suffix(*path) && !map_get(&seen, canonicalize_path(a, *path)))
            usersql_skip_file(input, *path, "outside Flyway's locations");
    qsort(resources.items, resources.len, sizeof *resources.items, compare_resources);
    vec_each (r, &resources)
        add_resource(&f, *r);
    return run_migrate_command(&f) ? READ_DONE : READ_FAILED;
}

ReadResult flyway_read_file(UserSql *input, const char *path)
{
    Flyway f = {.input = input};
    if (!strstr(get_base_name(path), "__"))
        return READ_OTHER_LAYOUT;
    if (!load_config(&f, str_move(input->arena, g_path_get_dirname(path))))
        return READ_FAILED;
    Resource r = parse_resource(&f, path);
    if (r.kind == RESOURCE_INVALID || !r.is_sql)
        return READ_OTHER_LAYOUT;
    add_setup(&f);
    return run_resource(&f, &r) ? READ_DONE : READ_FAILED;
}
