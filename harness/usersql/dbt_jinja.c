/* Renders the Jinja that dbt leaves in the manifest, because it evaluates it only at run time: hooks and edges. */
#include "harness/usersql/dbt_project.h"

#include "common/text.h"
#include "harness/base/json.h"
#include "harness/base/strutil.h"

/* A call whose arguments are all literals. */
typedef struct JinjaCall {
    const char *function;
    Strings arguments; /* without quotes; of `key=value`, only the value */
    const char *version;
} JinjaCall;

static void add_name(DbtProject *p, const char *kind, const char *scope, const char *name, json_t *node)
{
    Arena *a = p->input->arena;
    const char *key = scope ? arena_printf(a, "%s:%s:%s", kind, scope, name) : arena_printf(a, "%s:%s", kind, name);
    if (!map_get(&p->nodes_by_name, key) || g_str_equal(dbt_get_text(node, "package_name"), p->name))
        map_put(a, &p->nodes_by_name, key, node);
}

static const char *format_version(Arena *a, const json_t *version)
{
    return json_is_number(version) ? arena_printf(a, "%g", json_number_value(version)) : json_string_value(version);
}

void dbt_index_node(DbtProject *p, json_t *node)
{
    Arena *a = p->input->arena;
    const char *type = dbt_get_text(node, "resource_type"), *package = dbt_get_text(node, "package_name");
    const char *name = dbt_get_text(node, "name");
    if (!*name)
        name = str_replace_regex(a, get_base_name(dbt_get_text(node, "original_file_path")), "\\.\\w+$", "");
    if (g_str_equal(type, "source")) {
        add_name(p, "source", dbt_get_text(node, "source_name"), name, node);
        return;
    }
    const char *kind = g_str_equal(type, "function") ? "function" : "ref";
    const char *version = format_version(a, json_object_get(node, "version"));
    bool is_latest = !version || g_strcmp0(version, format_version(a, json_object_get(node, "latest_version"))) == 0;
    const char *const names[] = {is_latest ? name : nullptr,
                                 version ? arena_printf(a, "%s@%s", name, version) : nullptr};
    for (size_t i = 0; i < COUNT(names); i++)
        if (names[i]) {
            add_name(p, kind, nullptr, names[i], node);
            add_name(p, kind, package, names[i], node);
        }
}

/* call: name '(' ((name '=')? (string | number)),... ')' */
static bool parse_call(Arena *a, const char *text, JinjaCall *call)
{
    const char *head = str_match_group(a, text, "^([\\w.]+\\s*\\(\\s*)");
    if (!head)
        return false;
    *call = (JinjaCall){.function = str_match_group(a, head, "^([\\w.]+)")};
    for (text += strlen(head); !g_str_equal(text, ")");) {
        const char *item =
            str_match_group(a, text, "^((?:\\w+\\s*=\\s*)?(?:'[^']*'|\"[^\"]*\"|[\\d.]+)\\s*(?:,\\s*|(?=\\))))");
        if (!item)
            return false;
        const char *value = str_match_group(a, item, "^(?:\\w+\\s*=\\s*)?(?|'([^']*)'|\"([^\"]*)\"|([\\d.]+))");
        if (str_match_group(a, item, "^(v|version)\\s*="))
            call->version = value;
        else
            vec_push(a, &call->arguments, value);
        text += strlen(item);
    }
    return true;
}

static const json_t *find_node(const DbtProject *p, const JinjaCall *call)
{
    Arena *a = p->input->arena;
    return map_get(&p->nodes_by_name,
                   arena_printf(a, "%s:%s%s%s", call->function, strlist_join(a, &call->arguments, ":"),
                                call->version ? "@" : "", call->version ?: ""));
}

const char *dbt_find_undeclared_ref(const DbtProject *p, const json_t *node, const char *text)
{
    Arena *a = p->input->arena;
    Strings parents = json_decode_strings(a, json_object_get(json_object_get(node, "depends_on"), "nodes"));
    for (const char *ref; (ref = str_match_group(a, text, "\\{\\{-?\\s*(ref\\([^()]*\\))"));) {
        JinjaCall call;
        const json_t *target = parse_call(a, ref, &call) ? find_node(p, &call) : nullptr;
        bool is_declared = !*dbt_get_text(target, "unique_id");
        vec_each (parent, &parents)
            is_declared |= g_strcmp0(*parent, dbt_get_text(target, "unique_id")) == 0;
        if (!is_declared)
            return dbt_get_text(target, "name");
        text = strstr(text, ref) + strlen(ref);
    }
    return nullptr;
}

/* Returns `attribute` of the relation of `node`; "" selects the relation itself. */
static const char *get_attribute(Arena *a, const json_t *node, const char *attribute)
{
    if (str_in_list(attribute, ".name .identifier .table"))
        return dbt_get_text(node, "identifier")[0] ? dbt_get_text(node, "identifier") : dbt_get_text(node, "alias");
    if (str_in_list(attribute, ".schema .database"))
        return dbt_get_text(node, attribute + 1);
    return !*attribute || g_str_equal(attribute, ".render()") ? dbt_format_relation(a, node) : nullptr;
}

/* Returns the value of `expression`, or null. `before` is the text so far. */
static const char *evaluate_expression(const DbtProject *p, const json_t *node, const char *expression,
                                       const Text *before)
{
    Arena *a = p->input->arena;
    const char *defined = map_get(&p->input->slt.values, expression);
    if (defined)
        return defined;
    if (g_str_equal(expression, "target.schema"))
        return p->default_schema;
    if (str_in_list(expression, "target.database target.dbname"))
        return p->input->database;
    const char *attribute = str_match_group(a, expression, "(?:^this|\\))((?:\\.\\w+(?:\\(\\))?)?)$");
    if (!attribute)
        return nullptr;
    const char *subject = arena_strndup(a, expression, strlen(expression) - strlen(attribute));
    if (g_str_equal(subject, "this"))
        return get_attribute(a, node, attribute);
    JinjaCall call;
    if (!parse_call(a, subject, &call) || !call.arguments.len)
        return nullptr;
    if (str_in_list(call.function, "var env_var")) {
        /* The default of `var` applies only if dbt_project.yml has no value, and the manifest does not say. */
        const char *name = call.arguments.items[0], *value = map_get(&p->input->slt.values, name);
        if (!value && *call.function == 'e' && call.arguments.len == 2)
            value = call.arguments.items[1];
        return value && !*attribute ? mask_credential(text_str(before), before->len, name, value) : nullptr;
    }
    const json_t *target = find_node(p, &call);
    return target ? get_attribute(a, target, attribute) : nullptr;
}

const char *dbt_render(const DbtProject *p, const json_t *node, const char *text)
{
    Arena *a = p->input->arena;
    Text out = {.arena = a};
    text = str_replace_regex(a, text, "(?s)\\{#.*?#\\}", "");
    for (const char *start, *end; (start = strstr(text, "{{")) && (end = strstr(start, "}}"));) {
        text_add_n(&out, text, (size_t)(start - text));
        text = end + 2;
        const char *tag = arena_strndup(a, start, (size_t)(text - start));
        const char *expression = str_match_group(a, tag, "(?s)^\\{\\{-?\\s*(.*?)\\s*-?\\}\\}$");
        text_add(&out, (expression ? evaluate_expression(p, node, expression, &out) : nullptr) ?: tag);
    }
    text_add(&out, text);
    return text_str(&out);
}
