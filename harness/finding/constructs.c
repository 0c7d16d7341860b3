#include "harness/finding/constructs.h"

#include "harness/base/strutil.h"
#include "harness/executor/statement.h"
#include "harness/finding/sql_features.h"
#include "harness/finding/table_columns.h"

constexpr unsigned MAX_VIEW_DEPTH = 4;

static const char FRAMES[] = "rows-frame range-frame groups-frame session-frame";

/* Each label that stands for a class, and the outline's labels in that class. */
static const char *const CLASSES[][2] = {
    {"subquery", "scalar-subquery exists array-subquery in-subquery not-in-subquery any-subquery all-subquery"},
    {"outer-join",
     "left-join right-join full-join natural-left-join natural-right-join natural-full-join asof-left-join"},
    {"set-operation", "union union-all intersect intersect-all except except-all"},
    {"comparison", "equal not-equal inequality is-distinct is-not-distinct between not-between"},
    {"arithmetic", "add subtract multiply divide modulo power negate"},
    {"literal", "number string boolean null typed-literal"},
    {"frame", FRAMES},
    {"limit", "fetch with-ties"},
};

static const char OTHER_LABELS[] =
    "with cte changelog select distinct distinct-on from where group having window order offset values values-row "
    "column-list corresponding table derived-table table-function lateral ordinality system-time join inner-join "
    "cross-join natural-inner-join asof-inner-join on using asc desc nulls-first nulls-last set column star parameter "
    "keyword call cast case when else row array map any all rollup cube grouping-sets subscript field and or not "
    "is-null is-not-null is-test in-list not-in-list like ilike similar escape symmetric concatenate at-time-zone "
    "operator prefix-operator filter over partition exclude within-group ignore-nulls aggregate window-function "
    "select-block global-aggregation correlated outer-column key-column primary-key append-only indexed view "
    "materialized-view default-frame batch stream";

typedef struct ConstructBuilder {
    Arena *arena;
    const Strings *earlier_sql;
    Map definitions; /* maps a relation's name to the Outline of its CREATE */
    Constructs constructs;
} ConstructBuilder;

bool is_construct_label(Arena *a, const char *label)
{
    for (size_t i = 0; i < COUNT(CLASSES); i++)
        if (g_str_equal(label, CLASSES[i][0]) || str_in_list(label, CLASSES[i][1]))
            return true;
    return str_in_list(label, OTHER_LABELS) || str_match_group(a, label, "^(call|cast|type|operator):[^A-Z]+$");
}

/* Returns the latest CREATE of the relation `name`, or an outline without a root. */
static const Outline *find_definition(ConstructBuilder *b, const char *name)
{
    Outline *definition = map_get(&b->definitions, name);
    if (definition)
        return definition;
    map_put(b->arena, &b->definitions, name, definition = arena_new(b->arena, Outline));
    for (size_t i = b->earlier_sql->len; i-- > 0 && !definition->root;) {
        const char *sql = b->earlier_sql->items[i];
        if (g_ascii_strncasecmp(sql, "create", strlen("create")) != 0 || !strcasestr(sql, name))
            continue;
        StatementHeader h = parse_header(b->arena, sql);
        if (header_is_create(&h) && g_str_equal(header_get_name_part(&h, 0), name))
            *definition = outline_parse(b->arena, sql);
    }
    return definition;
}

static bool has_index(ConstructBuilder *b, const char *table)
{
    vec_each (sql, b->earlier_sql) {
        if (g_ascii_strncasecmp(*sql, "create", strlen("create")) != 0 || !strcasestr(*sql, "index"))
            continue;
        Statement statement = statement_parse(b->arena, *sql);
        if (statement_creates(&statement, OBJECT_INDEX) && statement_references(&statement, table))
            return true;
    }
    return false;
}

/* Whether the query of a derived table, CTE or view under `node` names an output column `name`. */
static bool has_output_column(const OutlineNode *node, const char *name)
{
    while (node->kind != OUTLINE_SELECT && node->children.len && !outline_find_child(node, "column-list"))
        node = node->kind == OUTLINE_QUERY
                   ? outline_get_body(node)
                   : node->children.items[outline_has_label(node->children.items[0], "lateral")];
    const OutlineNode *list = outline_find_child(node, "column-list select");
    for (size_t i = 0; list && i < list->children.len; i++) {
        const OutlineNode *item = list->children.items[i];
        bool is_item = item->kind == OUTLINE_ITEM;
        if (g_strcmp0(!is_item ? item->name : item->alias ?: item->children.items[0]->name, name) == 0)
            return true;
    }
    return false;
}

/* Returns the relation under `from`, a FROM clause or a part of one, that `column` refers to, or null. */
static const OutlineNode *find_relation(ConstructBuilder *b, const OutlineNode *from, const OutlineNode *column)
{
    if (from->kind != OUTLINE_RELATION || outline_has_label(from, "parentheses")) {
        const OutlineNode *found = nullptr;
        vec_each (child, &from->children)
            if (!found && ((*child)->kind == OUTLINE_RELATION || (*child)->kind == OUTLINE_JOIN))
                found = find_relation(b, *child, column);
        return found;
    }
    if (column->alias)
        return g_strcmp0(from->alias ?: from->name, column->alias) == 0 ? from : nullptr;
    const Outline *definition = from->name ? find_definition(b, from->name) : &(Outline){};
    TableColumns columns = definition->root ? parse_table_columns(b->arena, &definition->header) : (TableColumns){};
    return find_table_column(&columns, column->name) || has_output_column(definition->query ?: from, column->name)
               ? from
               : nullptr;
}

static void add_label(ConstructBuilder *b, Construct *construct, const char *prefix, const char *label)
{
    strlist_add_unique(b->arena, &construct->labels, *prefix ? arena_printf(b->arena, "%s:%s", prefix, label) : label);
}

/* Labels `column` and the subqueries between it and `scope`, the SELECT of its relation. */
static void mark_correlation(ConstructBuilder *b, Construct *column, const OutlineNode *scope)
{
    if (outline_find_ancestor(column->node, OUTLINE_SELECT) == scope)
        return;
    add_label(b, column, "", "outer-column");
    for (Construct *c = column->parent; c && c->node != scope; c = c->parent)
        if (strlist_contains(&c->labels, "subquery") || outline_has_label(c->node, "derived-table"))
            add_label(b, c, "", "correlated");
}

static void label_column(ConstructBuilder *b, Construct *construct)
{
    const OutlineNode *column = construct->node, *relation = nullptr;
    for (const OutlineNode *node = column->parent; node && !relation; node = node->parent) {
        /* ORDER BY belongs to the query, but sees the relations of its body. */
        bool is_sort_key = outline_has_label(node, "order") && node->parent->kind == OUTLINE_QUERY;
        const OutlineNode *from = outline_find_child(is_sort_key ? outline_get_body(node->parent) : node, "from");
        relation = from ? find_relation(b, from, column) : nullptr;
        if (relation && !is_sort_key)
            mark_correlation(b, construct, node);
        else if (is_sort_key && !column->alias && has_output_column(node->parent, column->name))
            break;
    }
    const Outline *table = relation && relation->name ? find_definition(b, relation->name) : &(Outline){};
    TableColumns columns = table->root ? parse_table_columns(b->arena, &table->header) : (TableColumns){};
    const TableColumn *definition = find_table_column(&columns, column->name);
    if (definition && *definition->type)
        add_label(b, construct, "type", definition->type);
    if (definition && definition->is_key)
        add_label(b, construct, "", "key-column");
}

/* Spells `@>` as `at-greater`, because a rule uses some of these characters itself. */
static const char *spell_operator(Arena *a, const char *symbol)
{
    static const char CHARACTERS[] = "+-*/<>=~!@#%^&|?";
    static const char *const WORDS[] = {"plus", "minus", "star", "slash",   "less",  "greater", "equal", "tilde",
                                        "not",  "at",    "hash", "percent", "caret", "and",     "bar",   "question"};
    Strings words = {};
    for (; *symbol; symbol++)
        vec_push(a, &words, strchr(CHARACTERS, *symbol) ? WORDS[strchr(CHARACTERS, *symbol) - CHARACTERS] : "other");
    return strlist_join(a, &words, "-");
}

static void label_expression(ConstructBuilder *b, Construct *construct)
{
    const OutlineNode *node = construct->node;
    if (outline_has_label(node, "column") && !outline_has_label(node->parent, "column-list"))
        label_column(b, construct);
    else if (outline_has_label(node, "call cast") && node->name)
        add_label(b, construct, node->label, node->name);
    else if (outline_has_label(node, "operator prefix-operator") && node->name)
        add_label(b, construct, "operator", spell_operator(b->arena, node->name));
    if (outline_has_label(node, "cast typed-literal") && node->name)
        add_label(b, construct, "type", node->name);
    const OutlineNode *over = outline_find_child(node, "over");
    if (over)
        add_label(b, construct, "", "window-function");
    if (outline_find_child(over, "order") && !outline_find_child(over, FRAMES)
        && !str_in_list(node->name, "row_number rank dense_rank lag lead"))
        add_label(b, construct, "", "default-frame");
    if (!outline_is_aggregate(node))
        return;
    add_label(b, construct, "", "aggregate");
    Construct *block = construct->parent;
    while (block && block->node->kind != OUTLINE_SELECT)
        block = block->parent;
    if (block && !outline_find_child(block->node, "group"))
        add_label(b, block, "", "global-aggregation");
}

/* Returns the definition of the view that `construct` reads, or null. */
static const Outline *label_table(ConstructBuilder *b, Construct *construct)
{
    const Outline *definition = find_definition(b, construct->node->name);
    if (!definition->root)
        return nullptr;
    if (has_index(b, construct->node->name))
        add_label(b, construct, "", "indexed");
    if (definition->header.object == OBJECT_VIEW || definition->header.object == OBJECT_MVIEW) {
        add_label(b, construct, "", definition->header.object == OBJECT_VIEW ? "view" : "materialized-view");
        return definition;
    }
    if (find_token(definition->header.end, "primary"))
        add_label(b, construct, "", "primary-key");
    if (find_token(definition->header.end, "append"))
        add_label(b, construct, "", "append-only");
    return nullptr;
}

static void add_constructs(ConstructBuilder *b, const OutlineNode *node, Construct *parent, unsigned view_depth)
{
    if ((*node->label && !outline_has_label(node, "parentheses")) || node->kind == OUTLINE_SELECT) {
        Construct *construct = parent = arena_new(b->arena, Construct, .node = node, .parent = parent);
        vec_push(b->arena, &b->constructs, construct);
        add_label(b, construct, "", node->kind == OUTLINE_SELECT ? "select-block" : node->label);
        for (size_t i = 0; i < COUNT(CLASSES); i++)
            if (outline_has_label(node, CLASSES[i][1]))
                add_label(b, construct, "", CLASSES[i][0]);
        if (node->kind == OUTLINE_JOIN || (outline_has_label(node, "from") && node->children.len > 1))
            add_label(b, construct, "", "join");
        if (node->kind == OUTLINE_EXPRESSION)
            label_expression(b, construct);
        const Outline *view = outline_has_label(node, "table") ? label_table(b, construct) : nullptr;
        if (view && view_depth < MAX_VIEW_DEPTH)
            add_constructs(b, view->root, construct, view_depth + 1);
    }
    vec_each (child, &node->children)
        add_constructs(b, *child, parent, view_depth);
}

Constructs list_constructs(Arena *a, const Failure *failure)
{
    ConstructBuilder b = {.arena = a, .earlier_sql = &failure->earlier_sql};
    Outline outline = outline_parse(a, failure->sql ?: "");
    Construct *root = arena_new(a, Construct, .node = outline.root);
    add_label(&b, root, "", header_is_create(&outline.header) ? "stream" : "batch");
    vec_push(a, &b.constructs, root);
    add_constructs(&b, outline.root, root, 0);
    return b.constructs;
}
