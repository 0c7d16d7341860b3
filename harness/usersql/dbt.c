/* Reads a compiled dbt project in the order of `dbt build`. The manifest has the order, the names and the options. */
#include "harness/usersql/dbt_project.h"

#include "harness/base/strutil.h"
#include "harness/usersql/toposort.h"
#include "sql/header.h"
#include "sql/quote.h"

#include <sys/stat.h>

/* A node that is being added. */
typedef struct DbtNode {
    const json_t *json;
    const char *source;   /* its file in the project, whether or not that exists */
    const char *compiled; /* its file in the target */
    bool has_source;
    bool is_selected;
    bool is_complete; /* `compiled` is in `target/run`, and has the statements that dbt sent */
} DbtNode;

static bool has_file(Arena *a, const char *directory, const char *name)
{
    return g_file_test(arena_printf(a, "%s/%s", directory, name), G_FILE_TEST_EXISTS);
}

static bool is_target(Arena *a, const char *directory)
{
    return has_file(a, directory, "manifest.json")
           && (has_file(a, directory, "compiled") || has_file(a, directory, "../dbt_project.yml"));
}

/* Returns the target directory of the project at `root`. */
static const char *find_target(Arena *a, const char *root)
{
    g_autofree char *text = nullptr;
    const char *name = g_file_get_contents(arena_printf(a, "%s/dbt_project.yml", root), &text, nullptr, nullptr)
                           ? str_match_group(a, text, "(?m)^target-path:\\h*[\"']?([\\w./-]+)")
                           : nullptr;
    return str_move(a, g_canonicalize_filename(name ? name : "target", root));
}

const char *dbt_find_manifest(Arena *a, const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return nullptr;
    char *current = arena_strdup(a, canonicalize_path(a, path));
    if (is_target(a, current))
        return arena_printf(a, "%s/manifest.json", current);
    if (has_file(a, current, "dbt_project.yml") || is_target(a, arena_printf(a, "%s/target", current)))
        return arena_printf(a, "%s/manifest.json", find_target(a, current));
    for (char *slash; (slash = strrchr(current, '/'));) {
        *slash = '\0';
        if (str_in_list(slash + 1, "compiled run manifest.json") && is_target(a, current))
            return arena_printf(a, "%s/manifest.json", current);
        /* A project's other directories may have plain SQL, such as the definitions of its sources. */
        if (str_in_list(slash + 1, "models seeds snapshots functions") && has_file(a, current, "dbt_project.yml"))
            return arena_printf(a, "%s/manifest.json", find_target(a, current));
    }
    return nullptr;
}

static DbtNode locate_node(const DbtProject *p, const json_t *json)
{
    Arena *a = p->input->arena;
    const char *package = dbt_get_text(json, "package_name"), *path = dbt_get_text(json, "original_file_path");
    path = str_replace(a, path + (g_str_has_prefix(path, "./") ? 2 : 0), "\\", "/");
    const char *root = p->root ? p->root : str_move(a, g_path_get_dirname(p->target));
    const char *source = !*p->name || g_str_equal(package, p->name)
                             ? arena_printf(a, "%s/%s", root, path)
                             : arena_printf(a, "%s/dbt_packages/%s/%s", root, package, path);
    const char *tail = arena_printf(a, "%s/%s", package, path);
    /* A file that can define several nodes becomes a directory in the target. */
    if (g_file_test(arena_printf(a, "%s/compiled/%s", p->target, tail), G_FILE_TEST_IS_DIR))
        tail = arena_printf(a, "%s/%s.sql", tail, dbt_get_text(json, "name"));
    const char *compiled = arena_printf(a, "%s/compiled/%s", p->target, tail);
    const char *run = arena_printf(a, "%s/run/%s", p->target, tail);
    bool is_selected = is_under_any(&p->selected, compiled) || is_under_any(&p->selected, source)
                       || map_get(&p->selected, arena_printf(a, "%s/manifest.json", p->target));
    bool is_complete = !is_selected && is_under_any(&p->selected, run) && g_file_test(run, G_FILE_TEST_EXISTS)
                       && g_str_equal(dbt_get_text(json, "resource_type"), "model");
    return (DbtNode){.json = json,
                     .source = shorten_path(a, source),
                     .compiled = shorten_path(a, is_complete ? run : compiled),
                     .has_source = g_file_test(source, G_FILE_TEST_IS_REGULAR),
                     .is_selected = is_selected || is_complete,
                     .is_complete = is_complete};
}

static const char *get_node_name(Arena *a, const json_t *json)
{
    const char *relation = dbt_format_relation(a, json);
    LexResult lexed = lex_sql(a, relation, strlen(relation));
    return lexed.tokens.len > 1 ? (&vec_last(&lexed.tokens))[-1].value : nullptr;
}

static void add_omission(const DbtProject *p, const DbtNode *node, const char *reason)
{
    Arena *a = p->input->arena;
    vec_push(a, &p->input->statements, build_omission(p->input, node->source, get_node_name(a, node->json), reason));
}

/* Adds the statements of `sql`, which dbt generates from the config of `node`. */
static bool add_generated(const DbtProject *p, const DbtNode *node, const char *sql, bool is_implicit)
{
    UserSql *input = p->input;
    UserStatements statements = {};
    if (strstr(sql, "{%"))
        vec_push(input->arena, &statements,
                 build_omission(input, node->source, nullptr, "its hook has a Jinja block, which is not evaluated"));
    else if (!sql_text_split(input, node->source, arena_strdup(input->arena, sql), &statements))
        return false;
    vec_each (s, &statements) {
        s->line = s->column = 1;
        s->prefix_len = s->len;
        mark_placeholders(input->arena, &(Placeholders){}, s);
        s->implicit = (is_implicit || g_ascii_strncasecmp(s->sql, "SET ", 4) == 0) && !s->omission;
    }
    vec_extend(input->arena, &input->statements, &statements);
    return true;
}

/* dbt runs the hooks outside its transaction before the other pre-hooks, and after the other post-hooks. */
static bool add_hooks(const DbtProject *p, const DbtNode *node, const char *key, bool in_transaction)
{
    const json_t *hooks = dbt_get_config(node->json, key);
    for (size_t i = 0; i < json_array_size(hooks); i++) {
        const json_t *hook = json_array_get(hooks, i);
        if (!json_is_false(json_object_get(hook, "transaction")) == in_transaction
            && !add_generated(p, node, dbt_render(p, node->json, json_string_value(hook) ?: dbt_get_text(hook, "sql")),
                              false))
            return false;
    }
    return true;
}

/* Adds a test for each source that `node` is the first to read. */
static void add_source_tests(DbtProject *p, const DbtNode *node)
{
    Arena *a = p->input->arena;
    const json_t *parents = json_object_get(json_object_get(node->json, "depends_on"), "nodes");
    for (size_t i = 0; i < json_array_size(parents); i++) {
        const char *id = json_string_value(json_array_get(parents, i)) ?: "";
        const json_t *source = json_object_get(json_object_get(p->manifest, "sources"), id);
        if (!source || map_get(&p->sources, id))
            continue;
        map_put(a, &p->sources, id, p);
        const char *relation = dbt_format_relation(a, source);
        const char *reason =
            arena_printf(a, "the dbt source %s is not defined; pass --server, or its DDL first", relation);
        UserStatement test = build_omission(p->input, node->source, nullptr, reason);
        test.omission = arena_new(a, Omission, .reason = reason, .name = get_node_name(a, source), .is_external = true);
        test.sql = arena_printf(a, "SELECT 1 FROM %s", relation);
        test.len = test.prefix_len = strlen(test.sql);
        vec_push(a, &p->input->statements, test);
    }
}

static bool add_seed(const DbtProject *p, const DbtNode *node)
{
    const char *csv = node->has_source ? text_file_read(p->input, node->source) : "";
    const char *sql = csv ? dbt_build_seed_table(p->input->arena, node->json, csv) : nullptr;
    if (csv && !sql)
        add_omission(p, node, "the seed's file is missing or empty");
    return csv && (!sql || add_generated(p, node, sql, false));
}

/* Returns why the compiled code of `node` cannot be used, or null. */
static const char *find_compile_problem(const DbtProject *p, const DbtNode *node)
{
    g_auto(Arena) a = {};
    g_autofree char *text = nullptr;
    const char *raw = json_string_value(json_object_get(node->json, "raw_code"));
    if (raw && node->has_source && g_str_equal(dbt_get_text(node->json, "resource_type"), "model")
        && g_file_get_contents(node->source, &text, nullptr, nullptr)
        && !g_str_equal(str_collapse_spaces(&a, normalize_file_text(text)),
                        str_collapse_spaces(&a, normalize_file_text(arena_strdup(&a, raw)))))
        return "it has changed since the manifest was written; run `dbt compile`";
    if (raw && p->root && !node->has_source && g_str_equal(dbt_get_text(node->json, "package_name"), p->name))
        return "it was removed after the manifest was written; run `dbt compile`";
    struct stat source, compiled;
    if (*dbt_get_text(node->json, "compiled_code"))
        return nullptr;
    if (stat(node->compiled, &compiled) != 0)
        return "it has no compiled file; run `dbt compile`";
    /* The last dbt command did not compile this node, so the file is from an earlier one. */
    return stat(node->source, &source) == 0 && source.st_mtime > compiled.st_mtime
               ? "its compiled file is older than its source; run `dbt compile`"
               : nullptr;
}

static void apply_wrapper(Arena *a, DbtWrapper wrapper, UserStatement *s)
{
    const char *code = wrapper.suffix ? arena_strndup(a, s->sql, s->len) : "";
    s->sql = arena_printf(a, "%s%s%s", wrapper.prefix, code, wrapper.suffix ?: "");
    s->len = strlen(s->sql);
    s->prefix_len = strlen(wrapper.prefix);
    s->suffix_len = s->len - s->prefix_len - strlen(code);
}

static bool add_compiled_code(const DbtProject *p, const DbtNode *node, bool *is_created)
{
    UserSql *input = p->input;
    Arena *a = input->arena;
    const char *problem = find_compile_problem(p, node);
    bool has_compiled_file = !problem && g_file_test(node->compiled, G_FILE_TEST_EXISTS);
    const char *file = has_compiled_file ? node->compiled : node->source;
    const char *code =
        has_compiled_file ? text_file_read(input, file) : arena_strdup(a, dbt_get_text(node->json, "compiled_code"));
    UserStatements statements = {};
    if (code && g_str_equal(dbt_get_text(node->json, "resource_type"), "function"))
        vec_push(a, &statements,
                 (UserStatement){.sql = code, .len = strlen(code), .file = file, .line = 1, .column = 1});
    else if (!code || !sql_text_split(input, file, code, &statements))
        return false;
    usersql_add_file(input, file);
    problem = problem ?: statements.len ? nullptr : "its compiled code is empty";
    if (!problem && !node->is_complete) {
        DbtWrapper wrapper =
            dbt_build_wrapper(p, node->json, arena_strndup(a, statements.items->sql, statements.items->len));
        if (!(problem = wrapper.error))
            apply_wrapper(a, wrapper, statements.items);
    }
    *is_created = !problem;
    if (problem) {
        add_omission(p, node, problem);
        return true;
    }
    vec_each (s, &statements) {
        s->origin = node->has_source && has_compiled_file ? node->source : nullptr;
        mark_placeholders(a, &(Placeholders){}, s);
    }
    vec_extend(a, &input->statements, &statements);
    return true;
}

/* dbt opens a connection for each node, so the variables that the statements from index `first` set are restored. */
static void restore_variables(UserSql *input, size_t first)
{
    g_auto(Arena) scratch = {};
    size_t end = input->statements.len;
    for (size_t i = first; i < end; i++) {
        const UserStatement *s = &input->statements.items[i];
        const char *variable = s->len > 3 && g_ascii_strncasecmp(s->sql, "SET", 3) == 0
                                   ? header_parse(&scratch, s->sql, s->len).variable
                                   : nullptr;
        if (variable)
            usersql_add_implicit(input, "SET %s TO DEFAULT", g_str_equal(variable, "time") ? "timezone" : variable);
    }
    if (input->statements.len > end)
        vec_last(&input->statements).ends_session = true;
}

static void finish_node(UserSql *input, const DbtNode *node, size_t first)
{
    for (size_t i = first; i < input->statements.len && !node->is_selected; i++)
        input->statements.items[i].implicit = input->statements.items[i].is_context = true;
    restore_variables(input, first);
}

static bool add_node(DbtProject *p, const json_t *json)
{
    UserSql *input = p->input;
    Arena *a = input->arena;
    DbtNode node = locate_node(p, json);
    size_t first = input->statements.len;
    if (g_strcmp0(json_string_value(dbt_get_config(json, "materialized")), "ephemeral") == 0) {
        add_source_tests(p, &node);
        const char *problem = node.has_source ? find_compile_problem(p, &node) : nullptr;
        if (problem)
            add_omission(p, &node, problem);
        finish_node(input, &node, first);
        return true;
    }
    if (!add_hooks(p, &node, "pre-hook", false) || !add_hooks(p, &node, "pre-hook", true))
        return false;
    add_source_tests(p, &node);
    bool is_created = true;
    if ((!node.is_complete && !add_generated(p, &node, dbt_build_header(p, json), true))
        || !(g_str_equal(dbt_get_text(json, "resource_type"), "seed") ? add_seed(p, &node)
                                                                      : add_compiled_code(p, &node, &is_created))
        || (is_created && !add_generated(p, &node, dbt_build_indexes(a, json), false))
        || !add_hooks(p, &node, "post-hook", true) || !add_hooks(p, &node, "post-hook", false))
        return false;
    usersql_add_file(input, node.source);
    finish_node(input, &node, first);
    return true;
}

/* Adds the `on-run-start` or `on-run-end` hooks, which `dbt compile` renders. */
static bool add_operations(const DbtProject *p, const char *event)
{
    const char *id;
    json_t *json;
    json_object_foreach(json_object_get(p->manifest, "nodes"), id, json)
    {
        if (!g_str_equal(dbt_get_text(json, "resource_type"), "operation") || !strstr(id, event))
            continue;
        DbtNode node = locate_node(p, json);
        size_t first = p->input->statements.len;
        const char *compiled = json_string_value(json_object_get(json, "compiled_code"));
        /* A macro that renders to nothing may have run statements itself. */
        bool is_rendered = compiled && *str_trim(p->input->arena, compiled);
        if (!add_generated(p, &node, is_rendered ? compiled : dbt_render(p, json, dbt_get_text(json, "raw_code")),
                           false))
            return false;
        finish_node(p->input, &node, first);
    }
    return true;
}

typedef Vec(json_t *) DbtNodes;

/* Appends the entries of the manifest's `section` that create an object, and maps their ids to their indexes. */
static void collect_nodes(DbtProject *p, const char *section, DbtNodes *nodes, Map *indexes)
{
    Arena *a = p->input->arena;
    const char *id;
    json_t *node;
    json_object_foreach(json_object_get(p->manifest, section), id, node)
    {
        const char *type = dbt_get_text(node, "resource_type");
        bool creates = str_in_list(type, "model seed snapshot function") && *type;
        if (creates || g_str_equal(type, "source"))
            dbt_index_node(p, node);
        if (!creates || json_is_false(dbt_get_config(node, "enabled")))
            continue;
        map_put(a, indexes, id, arena_new(a, size_t, nodes->len));
        vec_push(a, nodes, node);
        if (!p->input->database && *dbt_get_text(node, "database"))
            p->input->database = arena_strdup(a, dbt_get_text(node, "database"));
        if (!p->default_schema && !dbt_get_config(node, "schema") && !dbt_get_config(node, "target_schema"))
            p->default_schema = dbt_get_text(node, "schema");
    }
}

/* Adds an omission for each model file that is newer than the manifest, which therefore does not list it. */
static bool add_unlisted_models(const DbtProject *p, const DbtNodes *nodes)
{
    UserSql *input = p->input;
    Arena *a = input->arena;
    Map listed = {};
    vec_each (node, nodes)
        map_put(a, &listed,
                arena_printf(a, "%s/%s", p->root, str_replace(a, dbt_get_text(*node, "original_file_path"), "\\", "/")),
                input);
    const char *id;
    json_t *versions;
    json_object_foreach(json_object_get(p->manifest, "disabled"), id, versions)
    {
        for (size_t i = 0; i < json_array_size(versions); i++) {
            const char *path =
                arena_printf(a, "%s/%s", p->root, dbt_get_text(json_array_get(versions, i), "original_file_path"));
            if (has_sql_suffix(path) && !map_get(&listed, path) && is_under_any(&p->selected, path))
                usersql_skip_file(input, shorten_path(a, path), "disabled in dbt");
            map_put(a, &listed, path, input);
        }
    }
    DirectoryListing listing = {};
    if (!has_file(a, p->root, "models") || has_file(a, p->root, ".dbtignore"))
        return true;
    if (!list_directory(input, arena_printf(a, "%s/models", p->root), &listing))
        return false;
    vec_each (path, &listing.files)
        if (has_sql_suffix(*path) && !map_get(&listed, *path)
            && (is_under_any(&p->selected, *path) || is_under_any(&p->selected, p->target)))
            vec_push(a, &input->statements,
                     build_omission(input, shorten_path(a, *path), "", "it is not in the manifest; run `dbt compile`"));
    return true;
}

static bool add_nodes(DbtProject *p)
{
    Arena *a = p->input->arena;
    DbtNodes nodes = {};
    Map indexes = {};
    collect_nodes(p, "functions", &nodes, &indexes);
    collect_nodes(p, "nodes", &nodes, &indexes);
    collect_nodes(p, "sources", &nodes, &indexes);
    Indexes *dependencies = arena_array(a, Indexes, nodes.len);
    for (size_t i = 0; i < nodes.len; i++) {
        const json_t *parents = json_object_get(json_object_get(nodes.items[i], "depends_on"), "nodes");
        for (size_t j = 0; j < json_array_size(parents); j++) {
            const size_t *parent = map_get(&indexes, json_string_value(json_array_get(parents, j)) ?: "");
            if (parent)
                vec_push(a, &dependencies[i], *parent);
        }
    }
    /* dbt creates every schema before it runs a hook. */
    Map schemas = {};
    vec_each (node, &nodes) {
        const char *schema = dbt_get_text(*node, "schema");
        if (*schema && !map_get(&schemas, schema))
            usersql_add_implicit(p->input, "CREATE SCHEMA IF NOT EXISTS %s", sql_quote_identifier(a, schema));
        map_put(a, &schemas, schema, p);
    }
    if (!add_operations(p, "on-run-start"))
        return false;
    Indexes order = sort_topologically(a, dependencies, nodes.len);
    for (size_t i = 0; i < nodes.len; i++)
        if (!add_node(p, nodes.items[order.items[i]]))
            return false;
    return add_operations(p, "on-run-end") && (!p->root || add_unlisted_models(p, &nodes));
}

bool dbt_read(UserSql *input, const char *manifest, char *const *paths, size_t count)
{
    Arena *a = input->arena;
    if (!g_file_test(manifest, G_FILE_TEST_EXISTS))
        return usersql_fail(input, "%s does not exist; run `dbt compile` first", shorten_path(a, manifest));
    json_error_t error;
    json_auto_t *root = json_load_file(manifest, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    if (!root)
        return usersql_fail(input, "%s:%d: invalid JSON at column %d", manifest, error.line, error.column);
    if (!json_is_object(json_object_get(root, "nodes")))
        return usersql_fail(input, "%s is not a dbt manifest: it has no nodes", manifest);
    DbtProject p = {.input = input,
                    .target = str_move(a, g_path_get_dirname(manifest)),
                    .name = dbt_get_text(json_object_get(root, "metadata"), "project_name"),
                    .manifest = root};
    const char *parent = str_move(a, g_path_get_dirname(p.target));
    p.root = has_file(a, parent, "dbt_project.yml") ? parent : nullptr;
    for (size_t i = 0; i < count; i++) {
        const char *path = canonicalize_path(a, paths[i]);
        map_put(a, &p.selected, path, input);
        if (!p.root && has_file(a, path, "dbt_project.yml") && g_str_equal(find_target(a, path), p.target))
            p.root = path;
    }
    return add_nodes(&p);
}
