#include "harness/finding/query_features.h"

#include "harness/base/cli.h"
#include "harness/base/strutil.h"
#include "harness/finding/constructs.h"
#include "harness/finding/sql_features.h"

/* Labels that every query has, that another label implies, or that equivalent reductions choose freely. */
static const char NEUTRAL_LABELS[] =
    "select select-block from table derived-table values values-row column-list cte column star literal number string "
    "boolean null typed-literal keyword call cast operator prefix-operator equal on when else asc nulls-first "
    "nulls-last partition window over window-function aggregate frame subquery comparison arithmetic set-operation "
    "inner-join cross-join left-join right-join fetch table-function outer-column key-column indexed view type:int "
    "type:boolean";

bool failure_has_query(const Failure *failure)
{
    g_auto(Arena) a = {};
    Outline outline = outline_parse(&a, failure->sql ?: "");
    return outline.query && !outline.header.is_explain
           && (outline.header.verb == VERB_QUERY || header_is_create(&outline.header));
}

bool failure_is_wrong_result(const Failure *failure)
{
    return failure->kind == FAILURE_ROWS && failure_has_query(failure);
}

/* Returns the feature that an earlier statement adds, or null if it only provides rows or relations. */
static const char *get_statement_feature(Arena *a, const char *sql)
{
    if (g_ascii_strncasecmp(sql, "insert", strlen("insert")) == 0)
        return nullptr;
    StatementHeader h = parse_header(a, sql);
    const char *kind = header_format_kind(a, &h);
    if (h.verb == VERB_UPDATE || h.verb == VERB_DELETE)
        return "retraction";
    if (format_setting(a, &h))
        return arena_printf(a, "setting:%s", h.variable);
    if (h.verb == VERB_QUERY
        || str_in_list(kind, "flush explain create-table create-view create-materialized-view create-schema"))
        return nullptr;
    return h.object == OBJECT_INDEX ? "index" : kind;
}

Strings list_query_features(Arena *a, const Failure *failure)
{
    Strings features = {};
    Constructs constructs = list_constructs(a, failure);
    vec_each (construct, &constructs)
        vec_each (label, &(*construct)->labels)
            if (!str_in_list(*label, NEUTRAL_LABELS))
                strlist_add_unique(a, &features, g_str_equal(*label, "not-equal") ? "inequality" : *label);
    vec_each (sql, &failure->earlier_sql) {
        const char *feature = get_statement_feature(a, *sql);
        if (feature)
            strlist_add_unique(a, &features, feature);
    }
    if (strlist_contains(&failure->traits.objects, "refresh-view"))
        vec_push(a, &features, "refresh-view");
    if (failure->field == FIELD_OPERATION && failure->operation)
        vec_push(a, &features, arena_printf(a, "check:%s", failure->operation));
    return features;
}

const char *format_query_features(Arena *a, const Strings *features)
{
    Strings phrases = {};
    for (size_t i = 1; i < features->len; i++) {
        const char *phrase = str_replace_regex(a, features->items[i], "^call:(.*)", "\\1()");
        phrase = str_replace_regex(a, str_replace(a, phrase, "cast:", "cast to "), "^type:", "");
        vec_push(a, &phrases, str_replace_regex(a, phrase, "[-:]", " "));
    }
    return arena_printf(a, "%s%s%s", g_str_equal(features->items[0], "batch") ? "batch query" : "streaming job",
                        phrases.len ? " with " : "", strlist_join(a, &phrases, ", "));
}
