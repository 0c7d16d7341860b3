#include "sql/outline_parser.h"

#include "common/strutil.h"

OutlineNode *outline_open_node(OutlineParser *p, OutlineKind kind, const char *label, OutlineNode *first_child)
{
    OutlineNode *node =
        arena_new(p->arena, OutlineNode, .kind = kind, .label = label,
                  .first = first_child ? first_child->first : p->cursor, .infix = first_child ? p->cursor : nullptr);
    outline_add_child(p, node, first_child);
    return node;
}

OutlineNode *outline_close_node(const OutlineParser *p, OutlineNode *node)
{
    node->end = p->cursor;
    return node;
}

void outline_add_child(OutlineParser *p, OutlineNode *node, OutlineNode *child)
{
    if (!child)
        return;
    child->parent = node;
    vec_push(p->arena, &node->children, child);
}

static void parse_items(OutlineParser *p, OutlineNode *parent, OutlineNode *(*parse_item)(OutlineParser *p))
{
    do
        outline_add_child(p, parent, parse_item(p));
    while (accept_sequence(&p->cursor, ","));
}

bool outline_accept_clause(OutlineParser *p, OutlineNode *parent, const char *keywords, const char *label,
                           OutlineNode *(*parse_item)(OutlineParser *p))
{
    const Token *after_keywords = p->cursor;
    if (!accept_sequence(&after_keywords, keywords))
        return false;
    OutlineNode *clause = outline_open_node(p, OUTLINE_CLAUSE, label, nullptr);
    p->cursor = after_keywords;
    if (parse_item)
        parse_items(p, clause, parse_item);
    outline_add_child(p, parent, outline_close_node(p, clause));
    return true;
}

/* Like outline_accept_clause, for expressions in parentheses. `keywords` ends with the opening one. */
static bool accept_enclosed_clause(OutlineParser *p, OutlineNode *parent, const char *keywords, const char *label)
{
    const Token *items = p->cursor;
    if (!accept_sequence(&items, keywords)
        || !outline_accept_clause(p, parent, keywords, label, outline_parse_expression))
        return false;
    p->cursor = skip_group(items - 1);
    outline_close_node(p, vec_last(&parent->children));
    return true;
}

static bool is_bare_alias(const Token *t)
{
    return token_is_name(t) && !is_query_keyword(t) && !token_is_any_of(t, "asof emit broadcast set");
}

static void accept_alias(OutlineParser *p, OutlineNode *node)
{
    bool has_keyword = token_is(p->cursor, "as") && token_is_name(p->cursor + 1);
    if (has_keyword || is_bare_alias(p->cursor)) {
        node->alias = p->cursor[has_keyword].value;
        p->cursor += 1 + has_keyword;
    }
}

static OutlineNode *parse_select_item(OutlineParser *p)
{
    OutlineNode *expression = outline_parse_expression(p);
    if (!expression)
        return nullptr;
    OutlineNode *item = outline_open_node(p, OUTLINE_ITEM, "", expression);
    accept_alias(p, item);
    return outline_close_node(p, item);
}

OutlineNode *outline_parse_sort_key(OutlineParser *p)
{
    OutlineNode *expression = outline_parse_expression(p);
    if (!expression)
        return nullptr;
    OutlineNode *item = outline_open_node(p, OUTLINE_ITEM, "", expression);
    outline_accept_clause(p, item, "asc", "asc", nullptr);
    outline_accept_clause(p, item, "desc", "desc", nullptr);
    outline_accept_clause(p, item, "nulls first", "nulls-first", nullptr);
    outline_accept_clause(p, item, "nulls last", "nulls-last", nullptr);
    return outline_close_node(p, item);
}

/* name [(column, ...)] AS (query) */
static OutlineNode *parse_cte(OutlineParser *p)
{
    accept_sequence(&p->cursor, "recursive");
    if (!token_is_name(p->cursor))
        return nullptr;
    OutlineNode *item = outline_open_node(p, OUTLINE_ITEM, "cte", nullptr);
    item->alias = (p->cursor++)->value;
    accept_enclosed_clause(p, item, "(", "column-list");
    accept_sequence(&p->cursor, "as");
    if (outline_accept_clause(p, item, "changelog from", "changelog", nullptr))
        p->cursor = skip_name(p->cursor);
    else if (token_is(p->cursor, "("))
        outline_parse_subquery(p, item);
    return outline_close_node(p, item);
}

/* name AS (window) */
static OutlineNode *parse_named_window(OutlineParser *p)
{
    if (!token_is_name(p->cursor) || !token_is(p->cursor + 1, "as") || !token_is(p->cursor + 2, "("))
        return nullptr;
    OutlineNode *item = outline_open_node(p, OUTLINE_ITEM, "", nullptr);
    p->cursor += 2;
    outline_parse_window(p, item);
    return outline_close_node(p, item);
}

static OutlineNode *parse_joins(OutlineParser *p);

static OutlineNode *parse_relation(OutlineParser *p)
{
    OutlineNode *relation = outline_open_node(p, OUTLINE_RELATION, "table", nullptr);
    outline_accept_clause(p, relation, "lateral", "lateral", nullptr);
    const Token *start = p->cursor, *name_end = skip_name(start);
    if (outline_encloses_query(start)) {
        relation->label = "derived-table";
        outline_parse_subquery(p, relation);
    } else if (accept_sequence(&p->cursor, "(")) {
        relation->label = "parentheses";
        outline_add_child(p, relation, p->depth < MAX_OUTLINE_DEPTH ? parse_joins(p) : nullptr);
        p->cursor = skip_group(start);
    } else if (name_end == start) {
        return nullptr;
    } else if (token_is(name_end, "(")) {
        relation->label = "table-function";
        outline_add_child(p, relation, outline_parse_expression(p));
        outline_accept_clause(p, relation, "with ordinality", "ordinality", nullptr);
    } else {
        relation->name = name_end[-1].value;
        p->cursor = name_end;
        outline_accept_clause(p, relation, "for system_time as of proctime ( )", "system-time", nullptr);
    }
    accept_alias(p, relation);
    if (relation->alias)
        accept_enclosed_clause(p, relation, "(", "column-list");
    return outline_close_node(p, relation);
}

/* Returns the label of the join whose keywords start at `*cursor`, and advances past them. Returns null for none. */
static const char *accept_join_keywords(Arena *a, const Token **cursor)
{
    const Token *t = *cursor;
    const char *prefix = "", *side = "inner";
    for (; token_is_any_of(t, "natural asof broadcast inner left right full cross outer"); t++)
        if (token_is_any_of(t, "natural asof"))
            prefix = arena_printf(a, "%s-", t->value);
        else if (!token_is_any_of(t, "outer broadcast"))
            side = t->value;
    if (!token_is(t, "join"))
        return nullptr;
    *cursor = t + 1;
    return arena_printf(a, "%s%s-join", prefix, side);
}

static OutlineNode *parse_joins(OutlineParser *p)
{
    unsigned depth = p->depth++;
    OutlineNode *left = parse_relation(p);
    for (const Token *next = p->cursor; left && p->depth++ < MAX_OUTLINE_DEPTH; next = p->cursor) {
        const char *label = accept_join_keywords(p->arena, &next);
        if (!label)
            break;
        left = outline_open_node(p, OUTLINE_JOIN, label, left);
        p->cursor = next;
        outline_add_child(p, left, parse_relation(p));
        if (!accept_enclosed_clause(p, left, "using (", "using")
            && outline_accept_clause(p, left, "on", "on", nullptr)) {
            /* A comma after the condition starts the next item of FROM. */
            outline_add_child(p, vec_last(&left->children), outline_parse_expression(p));
            outline_close_node(p, vec_last(&left->children));
        }
        outline_close_node(p, left);
    }
    p->depth = depth;
    return left;
}

static OutlineNode *parse_select(OutlineParser *p)
{
    if (token_is(p->cursor, "(")) {
        OutlineNode *nested = outline_open_node(p, OUTLINE_NESTED, "", nullptr);
        outline_parse_subquery(p, nested);
        return outline_close_node(p, nested);
    }
    OutlineNode *select = outline_open_node(p, OUTLINE_SELECT, "", nullptr);
    if (outline_accept_clause(p, select, "values", "values", outline_parse_expression)) {
        /* A row of one value reads as an expression in parentheses. */
        vec_each (row, &select->children.items[0]->children)
            (*row)->label = outline_has_label(*row, "row parentheses") ? "values-row" : (*row)->label;
    } else if (outline_accept_clause(p, select, "select", "select", nullptr)) {
        OutlineNode *list = select->children.items[0];
        if (!accept_enclosed_clause(p, list, "distinct on (", "distinct-on"))
            outline_accept_clause(p, list, "distinct", "distinct", nullptr);
        accept_sequence(&p->cursor, "all");
        parse_items(p, list, parse_select_item);
        outline_close_node(p, list);
        outline_accept_clause(p, select, "from", "from", parse_joins);
        outline_accept_clause(p, select, "where", "where", outline_parse_expression);
        outline_accept_clause(p, select, "group by", "group", outline_parse_expression);
        outline_accept_clause(p, select, "having", "having", outline_parse_expression);
        outline_accept_clause(p, select, "window", "window", parse_named_window);
    }
    return outline_close_node(p, select);
}

/* INTERSECT binds more tightly than UNION and EXCEPT. */
static OutlineNode *parse_set_operations(OutlineParser *p, bool is_intersection)
{
    unsigned depth = p->depth;
    OutlineNode *left = is_intersection ? parse_select(p) : parse_set_operations(p, true);
    while (token_is_any_of(p->cursor, is_intersection ? "intersect" : "union except")
           && p->depth++ < MAX_OUTLINE_DEPTH) {
        left = outline_open_node(p, OUTLINE_SET_OPERATION, p->cursor->value, left);
        p->cursor++;
        if (accept_sequence(&p->cursor, "all"))
            left->label = arena_printf(p->arena, "%s-all", left->label);
        accept_sequence(&p->cursor, "distinct");
        if (!accept_enclosed_clause(p, left, "corresponding by (", "corresponding"))
            outline_accept_clause(p, left, "corresponding", "corresponding", nullptr);
        outline_add_child(p, left, is_intersection ? parse_select(p) : parse_set_operations(p, true));
        outline_close_node(p, left);
    }
    p->depth = depth;
    return left;
}

/* The count of LIMIT, OFFSET or FETCH, with the keywords around it. */
static bool accept_limit_clause(OutlineParser *p, OutlineNode *query)
{
    if (!token_is_any_of(p->cursor, "limit offset fetch"))
        return false;
    OutlineNode *clause = outline_open_node(p, OUTLINE_CLAUSE, p->cursor->value, nullptr);
    p->cursor += 1 + token_is_any_of(p->cursor + 1, "first next all");
    if (!token_is_any_of(p->cursor, "row rows"))
        outline_add_child(p, clause, outline_parse_expression(p));
    while (token_is_any_of(p->cursor, "row rows only"))
        p->cursor++;
    if (accept_sequence(&p->cursor, "with ties"))
        clause->label = "with-ties";
    outline_add_child(p, query, outline_close_node(p, clause));
    return true;
}

static OutlineNode *parse_query(OutlineParser *p)
{
    OutlineNode *query = outline_open_node(p, OUTLINE_QUERY, "", nullptr);
    p->depth++;
    outline_accept_clause(p, query, "with", "with", parse_cte);
    outline_add_child(p, query, parse_set_operations(p, false));
    outline_accept_clause(p, query, "order by", "order", outline_parse_sort_key);
    while (accept_limit_clause(p, query))
        continue;
    p->depth--;
    return outline_close_node(p, query);
}

bool outline_encloses_query(const Token *open)
{
    /* `((SELECT 1) + 1)` and `((SELECT 1) AS a JOIN b ON true)` only start with a query. */
    for (; token_is(open, "(") && token_is(open + 1, "("); open++)
        if (!token_is_any_of(skip_group(open + 1), ") union intersect except order limit offset fetch"))
            return false;
    return token_is(open, "(") && token_is_any_of(open + 1, "select with values");
}

void outline_parse_subquery(OutlineParser *p, OutlineNode *parent)
{
    const Token *open = p->cursor++;
    if (p->depth < MAX_OUTLINE_DEPTH)
        outline_add_child(p, parent, parse_query(p));
    p->cursor = skip_group(open);
}

/* Returns the first token of the query of a statement, or the end token. */
static const Token *find_query_start(const StatementHeader *h)
{
    const Token *first = h->lexed.tokens.items, *t = first;
    for (; t->kind != TOKEN_END; t = skip_group(t)) {
        bool starts_cte =
            token_is(t, "with") && token_is_name(t + 1) && (t == first || h->is_explain || token_is(t - 1, "as"));
        if (token_is_any_of(t, "select values") || starts_cte || outline_encloses_query(t))
            break;
    }
    return t;
}

Outline outline_parse(Arena *a, const char *sql)
{
    Outline outline = {.sql = sql, .header = header_parse(a, sql, strlen(sql))};
    OutlineParser p = {.arena = a, .cursor = outline.header.lexed.tokens.items};
    outline.root = outline_open_node(&p, OUTLINE_STATEMENT, "", nullptr);
    if (outline.header.verb == VERB_UPDATE || outline.header.verb == VERB_DELETE) {
        while (p.cursor->kind != TOKEN_END && !token_is_any_of(p.cursor, "set where"))
            p.cursor = skip_group(p.cursor);
        outline_accept_clause(&p, outline.root, "set", "set", outline_parse_expression);
        outline_accept_clause(&p, outline.root, "where", "where", outline_parse_expression);
    } else if ((p.cursor = find_query_start(&outline.header))->kind != TOKEN_END) {
        outline_add_child(&p, outline.root, outline.query = parse_query(&p));
    }
    outline.root->end = &vec_last(&outline.header.lexed.tokens);
    outline_list_nodes(a, outline.root, &outline.nodes);
    return outline;
}

bool outline_has_label(const OutlineNode *node, const char *labels)
{
    return node && *node->label && str_in_list(node->label, labels);
}

OutlineNode *outline_find_child(const OutlineNode *node, const char *labels)
{
    for (size_t i = 0; node && i < node->children.len; i++)
        if (outline_has_label(node->children.items[i], labels))
            return node->children.items[i];
    return nullptr;
}

OutlineNode *outline_find_ancestor(const OutlineNode *node, OutlineKind kind)
{
    OutlineNode *ancestor = node->parent;
    while (ancestor && ancestor->kind != kind)
        ancestor = ancestor->parent;
    return ancestor;
}

OutlineNode *outline_get_body(const OutlineNode *query)
{
    return query->children.items[outline_has_label(query->children.items[0], "with")];
}

void outline_list_nodes(Arena *a, OutlineNode *node, OutlineNodes *nodes)
{
    vec_push(a, nodes, node);
    vec_each (child, &node->children)
        outline_list_nodes(a, *child, nodes);
}

const char *outline_get_text(Arena *a, const Outline *outline, const OutlineNode *node)
{
    return arena_strndup(a, outline->sql + node->first->start,
                         node->end > node->first ? node->end[-1].end - node->first->start : 0);
}

bool outline_is_aggregate(const OutlineNode *node)
{
    static const char AGGREGATES[] =
        "count sum avg min max array_agg string_agg jsonb_agg jsonb_object_agg bool_and bool_or every bit_and bit_or "
        "bit_xor stddev_pop stddev_samp var_pop var_samp first_value last_value arg_min arg_max percentile_cont "
        "percentile_disc mode approx_count_distinct approx_percentile";
    return outline_has_label(node, "call") && str_in_list(node->name, AGGREGATES) && !outline_find_child(node, "over");
}
