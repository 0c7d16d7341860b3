/* The statements that dbt-risingwave 1.12 generates from a node's config, when the node's relation does not exist. */
#include "harness/usersql/dbt_project.h"

#include "common/text.h"
#include "harness/base/json.h"
#include "harness/base/strutil.h"
#include "sql/quote.h"

const char *dbt_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

json_t *dbt_get_config(const json_t *node, const char *key)
{
    json_t *value = json_object_get(json_object_get(node, "config"), key);
    return json_is_null(value) ? nullptr : value;
}

static const char *get_config_text(const json_t *node, const char *key, const char *fallback)
{
    return json_string_value(dbt_get_config(node, key)) ?: fallback;
}

const char *dbt_format_relation(Arena *a, const json_t *node)
{
    if (*dbt_get_text(node, "relation_name"))
        return arena_strdup(a, dbt_get_text(node, "relation_name"));
    return arena_printf(a, "%s.%s.%s", sql_quote_identifier(a, dbt_get_text(node, "database")),
                        sql_quote_identifier(a, dbt_get_text(node, "schema")),
                        sql_quote_identifier(a, dbt_get_text(node, "alias")));
}

/* Formats `value` as Jinja prints it. */
static const char *format_value(Arena *a, const json_t *value)
{
    return json_is_number(value)    ? arena_printf(a, "%.15g", json_number_value(value))
           : json_is_boolean(value) ? (json_is_true(value) ? "True" : "False")
                                    : json_string_value(value) ?: "None";
}

/* Appends `, key = 'value'` for each entry of `options`. */
static void add_options(Text *t, json_t *options)
{
    const char *key;
    json_t *value;
    json_object_foreach(options, key, value)
    {
        text_printf(t, "%s%s = ", t->data[t->len - 1] == '(' ? "" : ", ", key);
        if (json_is_object(value))
            text_printf(t, "secret %s", dbt_get_text(value, "secret"));
        else
            text_add_quoted(t, format_value(t->arena, value), '\'');
    }
}

static DbtWrapper wrap_sink(Arena *a, const json_t *node, bool is_query)
{
    if (!dbt_get_config(node, "connector_parameters"))
        return (DbtWrapper){.error =
                                "dbt-risingwave fails on a sink that has `connector` but no `connector_parameters`"};
    Text suffix = {.arena = a};
    text_add(&suffix, " WITH (connector = ");
    text_add_quoted(&suffix, get_config_text(node, "connector", ""), '\'');
    add_options(&suffix, dbt_get_config(node, "connector_parameters"));
    text_add_char(&suffix, ')');
    /* The adapter omits the whole clause if `format_parameters` is empty. */
    const char *format = get_config_text(node, "data_format", ""), *encode = get_config_text(node, "data_encode", "");
    if (*format && *encode && json_object_size(dbt_get_config(node, "format_parameters"))) {
        text_printf(&suffix, " FORMAT %s ENCODE %s (", format, encode);
        add_options(&suffix, dbt_get_config(node, "format_parameters"));
        text_add_char(&suffix, ')');
    }
    return (DbtWrapper){.prefix = arena_printf(a, "CREATE SINK IF NOT EXISTS %s %s ", dbt_format_relation(a, node),
                                               is_query ? "AS" : "FROM"),
                        .suffix = text_str(&suffix)};
}

static DbtWrapper wrap_subscription(Arena *a, const json_t *node)
{
    Text suffix = {.arena = a};
    text_printf(&suffix, " WITH (retention = '%s'", get_config_text(node, "retention", "1D"));
    add_options(&suffix, dbt_get_config(node, "subscription_options"));
    text_add_char(&suffix, ')');
    return (DbtWrapper){.prefix =
                            arena_printf(a, "CREATE SUBSCRIPTION IF NOT EXISTS %s FROM ", dbt_format_relation(a, node)),
                        .suffix = text_str(&suffix)};
}

static DbtWrapper wrap_materialized_view(const DbtProject *p, const json_t *node)
{
    Arena *a = p->input->arena;
    const json_t *order = dbt_get_config(node, "backfill_order");
    Strings edges = json_decode_strings(a, order);
    bool is_valid = !order || edges.len;
    vec_each (edge, &edges) {
        const char *undeclared = *edge ? dbt_find_undeclared_ref(p, node, *edge) : nullptr;
        if (undeclared)
            return (DbtWrapper){.error = arena_printf(
                                    a, "dbt fails, because an edge has ref('%s') and the query does not", undeclared)};
        *edge = *edge ? str_trim(a, dbt_render(p, node, *edge)) : "";
        is_valid &= **edge != '\0';
    }
    if (!is_valid)
        return (DbtWrapper){.error = "dbt-risingwave fails unless `backfill_order` is a list of one or more edges"};
    const char *options =
        order ? arena_printf(a, "WITH (backfill_order = FIXED(%s)) ", strlist_join(a, &edges, ", ")) : "";
    return (DbtWrapper){.prefix = arena_printf(a, "CREATE MATERIALIZED VIEW IF NOT EXISTS %s %sAS ",
                                               dbt_format_relation(a, node), options),
                        .suffix = ""};
}

static const char *get_snapshot_column(const json_t *node, const char *name)
{
    return json_string_value(json_object_get(dbt_get_config(node, "snapshot_meta_column_names"), name)) ?: name;
}

/* The values of the added columns do not matter here, only their names and types. */
static DbtWrapper wrap_snapshot(Arena *a, const json_t *node)
{
    static const char *const TIME_COLUMNS[] = {"dbt_updated_at", "dbt_valid_from", "dbt_valid_to"};
    Text prefix = {.arena = a};
    text_printf(&prefix, "CREATE TABLE IF NOT EXISTS %s AS SELECT *, ''::varchar AS %s", dbt_format_relation(a, node),
                get_snapshot_column(node, "dbt_scd_id"));
    for (size_t i = 0; i < COUNT(TIME_COLUMNS); i++)
        text_printf(&prefix, ", %s AS %s", get_config_text(node, "updated_at", "NULL::timestamp"),
                    get_snapshot_column(node, TIME_COLUMNS[i]));
    if (g_str_equal(get_config_text(node, "hard_deletes", ""), "new_record"))
        text_printf(&prefix, ", 'False' AS %s", get_snapshot_column(node, "dbt_is_deleted"));
    text_add(&prefix, " FROM (");
    return (DbtWrapper){.prefix = text_str(&prefix), .suffix = ") sbq"};
}

static DbtWrapper wrap_function(Arena *a, const json_t *node)
{
    Text prefix = {.arena = a};
    text_printf(&prefix, "CREATE FUNCTION IF NOT EXISTS %s (", dbt_format_relation(a, node));
    const json_t *arguments = json_object_get(node, "arguments");
    for (size_t i = 0; i < json_array_size(arguments); i++)
        text_printf(&prefix, "%s%s %s", i ? ", " : "", dbt_get_text(json_array_get(arguments, i), "name"),
                    dbt_get_text(json_array_get(arguments, i), "data_type"));
    const char *volatility = get_config_text(node, "volatility", "");
    text_printf(&prefix, ") RETURNS %s %s", dbt_get_text(json_object_get(node, "returns"), "data_type"),
                g_str_equal(volatility, "deterministic")       ? "IMMUTABLE "
                : g_str_equal(volatility, "stable")            ? "STABLE "
                : g_str_equal(volatility, "non-deterministic") ? "VOLATILE "
                                                               : "");
    const char *language = str_to_upper(a, get_config_text(node, "language", dbt_get_text(node, "language")));
    if (!g_str_equal(language, "PYTHON")) {
        text_printf(&prefix, "LANGUAGE %s AS $$", *language ? language : "SQL");
        return (DbtWrapper){.prefix = text_str(&prefix), .suffix = "$$"};
    }
    text_add(&prefix, "AS ");
    text_add_quoted(&prefix, get_config_text(node, "remote_name", dbt_get_text(node, "name")), '\'');
    text_add(&prefix, " USING LINK ");
    text_add_quoted(&prefix, get_config_text(node, "link", ""), '\'');
    return (DbtWrapper){.prefix = text_str(&prefix)};
}

/* Whether a macro of the project, and not of the adapter, defines the materialization `kind`. */
static bool is_overridden(const DbtProject *p, const char *kind)
{
    Arena *a = p->input->arena;
    const json_t *macros = json_object_get(p->manifest, "macros");
    return json_object_get(macros, arena_printf(a, "macro.%s.materialization_%s_risingwave", p->name, kind))
           || json_object_get(macros, arena_printf(a, "macro.%s.materialization_%s_default", p->name, kind));
}

DbtWrapper dbt_build_wrapper(const DbtProject *p, const json_t *node, const char *code)
{
    Arena *a = p->input->arena;
    const char *kind = get_config_text(node, "materialized", "view");
    if (g_str_equal(dbt_get_text(node, "resource_type"), "function"))
        return wrap_function(a, node);
    if (g_str_equal(dbt_get_text(node, "language"), "python"))
        return (DbtWrapper){.error = "it is a Python model"};
    bool is_query = str_match_group(a, code, "(?i)^((?:select|with|values)\\b|\\()");
    bool is_statement = str_match_group(a, code, "(?i)^(create|drop|set|alter)\\s");
    const DbtWrapper unchanged = {.prefix = "", .suffix = ""};
    if (is_statement && is_overridden(p, kind))
        return unchanged;
    if (str_in_list(kind, "view table incremental"))
        return (DbtWrapper){.prefix = arena_printf(a, "CREATE %s IF NOT EXISTS %s AS ", *kind == 'v' ? "VIEW" : "TABLE",
                                                   dbt_format_relation(a, node)),
                            .suffix = ""};
    if (str_in_list(kind, "materialized_view materializedview"))
        return wrap_materialized_view(p, node);
    if (g_str_equal(kind, "snapshot"))
        return wrap_snapshot(a, node);
    if (g_str_equal(kind, "subscription"))
        return wrap_subscription(a, node);
    if (g_str_equal(kind, "sink") && *get_config_text(node, "connector", ""))
        return wrap_sink(a, node, is_query);
    if (is_statement || str_in_list(kind, "sink source table_with_connector secret connection"))
        return unchanged;
    return (DbtWrapper){.error = arena_printf(a, "the custom materialization `%s` generates its statement", kind)};
}

const char *dbt_build_header(const DbtProject *p, const json_t *node)
{
    static const char VARIABLES[] =
        "background_ddl streaming_parallelism streaming_parallelism_for_backfill streaming_max_parallelism "
        "streaming_cache_refill_policy enable_serverless_backfill backfill_rate_limit source_rate_limit "
        "sink_rate_limit streaming_parallelism_for_materialized_view streaming_parallelism_for_source "
        "streaming_parallelism_for_table streaming_parallelism_for_sink streaming_parallelism_for_index "
        "enable_index_selection";
    Arena *a = p->input->arena;
    Text header = {.arena = a};
    text_printf(&header, "%s\n;", get_config_text(node, "sql_header", ""));
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(node, "config"), key, value)
    {
        if (json_is_null(value) || !str_in_list(key, VARIABLES))
            continue;
        const char *text = format_value(a, value);
        text_printf(&header, "SET %s = ", key);
        if (json_is_string(value) && !str_in_list(str_to_lower(a, text), "default adaptive"))
            text_add_quoted(&header, text, '\'');
        else
            text_add(&header, str_to_lower(a, text));
        text_add_char(&header, ';');
    }
    return text_str(&header);
}

static const char *join_columns(Arena *a, const json_t *index, const char *key, const char *separator)
{
    Strings columns = json_decode_strings(a, json_object_get(index, key));
    vec_each (column, &columns)
        *column = *column ?: "";
    return strlist_join(a, &columns, separator);
}

const char *dbt_build_indexes(Arena *a, const json_t *node)
{
    static const char *const CLAUSES[][2] = {{"include", "INCLUDE"}, {"distributed_by", "DISTRIBUTED BY"}};
    const char *kind = get_config_text(node, "materialized", "");
    if (!str_in_list(kind, "materialized_view materializedview table table_with_connector incremental seed snapshot"))
        return "";
    Text sql = {.arena = a};
    const json_t *indexes = dbt_get_config(node, "indexes");
    for (size_t i = 0; i < json_array_size(indexes); i++) {
        const json_t *index = json_array_get(indexes, i);
        text_printf(&sql, "CREATE INDEX IF NOT EXISTS \"__dbt_index_%s_%s\" ON %s (%s)", dbt_get_text(node, "alias"),
                    join_columns(a, index, "columns", "_"), dbt_format_relation(a, node),
                    join_columns(a, index, "columns", ", "));
        for (size_t j = 0; j < COUNT(CLAUSES); j++)
            if (json_array_size(json_object_get(index, CLAUSES[j][0])))
                text_printf(&sql, " %s (%s)", CLAUSES[j][1], join_columns(a, index, CLAUSES[j][0], ", "));
        text_add_char(&sql, ';');
    }
    return text_str(&sql);
}
