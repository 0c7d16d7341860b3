#include "harness/reducer/syntax_edits.h"

#include "harness/base/strutil.h"
#include "harness/reducer/splice.h"

constexpr size_t MAX_HOISTS = 10;

static const char OPTIONAL_CLAUSES[] =
    "with distinct distinct-on from where group having window order limit offset fetch with-ties lateral ordinality "
    "asc "
    "desc nulls-first nulls-last filter partition rows-frame range-frame groups-frame exclude ignore-nulls escape "
    "symmetric when else corresponding system-time";
static const char LISTS[] =
    "with distinct-on from group window order partition values set call array in-list not-in-list "
    "rollup cube grouping-sets";
static const char PREDICATES[] =
    "and or not is-distinct is-not-distinct is-null is-not-null is-test equal not-equal inequality between not-between "
    "in-list not-in-list in-subquery not-in-subquery like ilike similar exists";
static const char LEAVES[] = "column star number string boolean null typed-literal keyword parameter";

typedef struct EditList {
    Arena *arena;
    const Outline *outline;
    Strings statements;
} EditList;

static const char *get_text(const EditList *l, const OutlineNode *node)
{
    return node ? outline_get_text(l->arena, l->outline, node) : "";
}

static void add_splices(EditList *l, Splices *splices)
{
    const char *sql = apply_splices(l->arena, l->outline->sql, splices);
    if (splices->len && !g_str_equal(sql, l->outline->sql))
        vec_push(l->arena, &l->statements, sql);
}

static void replace_tokens(EditList *l, const Token *first, const Token *end, const char *text)
{
    add_splices(l, &(Splices){&(Splice){first, end, text}, 1, 1});
}

static void replace_node(EditList *l, const OutlineNode *node, const char *text)
{
    replace_tokens(l, node->first, node->end, text);
}

/* Returns the children of `node` that are not clauses. */
static OutlineNodes list_items(Arena *a, const OutlineNode *node)
{
    OutlineNodes items = {};
    for (size_t i = outline_has_label(node, "in-list not-in-list"); node && i < node->children.len; i++)
        if (node->children.items[i]->kind != OUTLINE_CLAUSE)
            vec_push(a, &items, node->children.items[i]);
    return items;
}

static OutlineNodes list_descendants(Arena *a, OutlineNode *node)
{
    OutlineNodes nodes = {};
    vec_each (child, &node->children)
        outline_list_nodes(a, *child, &nodes);
    return nodes;
}

/* Deletes each half of the items, then each quarter, down to single items. */
static void add_list_edits(EditList *l, const OutlineNode *node)
{
    OutlineNodes items = list_items(l->arena, node);
    for (size_t size = items.len; size > 1;) {
        size = (size + 1) / 2;
        for (size_t start = 0; start < items.len; start += size) {
            bool *is_deleted = arena_array(l->arena, bool, items.len);
            memset(is_deleted + start, true, MIN(size, items.len - start));
            Splices splices = {};
            add_item_deletions(l->arena, &splices, &items, is_deleted);
            add_splices(l, &splices);
        }
        /* A long list is edited again once it is shorter. */
        if (l->statements.len > 64)
            break;
    }
}

/* A set of output columns to delete from a query. */
typedef struct ColumnDeletion {
    EditList *list;
    const bool *is_deleted;
    size_t width;
    Splices splices;
} ColumnDeletion;

static void delete_from_list(ColumnDeletion *d, const OutlineNode *list)
{
    OutlineNodes items = list_items(d->list->arena, list);
    if (items.len == d->width)
        add_item_deletions(d->list->arena, &d->splices, &items, d->is_deleted);
}

/* Returns the select list or first row that determines the columns of `node`, a query or a body. */
static const OutlineNode *find_output_list(const OutlineNode *node)
{
    while (node->kind != OUTLINE_SELECT && node->children.len)
        node = node->kind == OUTLINE_QUERY ? outline_get_body(node) : node->children.items[0];
    const OutlineNode *list = outline_find_child(node, "select values");
    return outline_has_label(list, "values") ? outline_find_child(list, "values-row") : list;
}

/* Returns the index of the output column that `key` names by ordinal or alias, or SIZE_MAX. */
static size_t find_output_column(const OutlineNodes *columns, const OutlineNode *key)
{
    if (outline_has_label(key, "number"))
        return g_ascii_strtoull(key->first->value, nullptr, 10) - 1;
    for (size_t i = 0; i < columns->len && outline_has_label(key, "column") && !key->alias; i++)
        if (columns->items[i]->kind == OUTLINE_ITEM && g_strcmp0(columns->items[i]->alias, key->name) == 0)
            return i;
    return SIZE_MAX;
}

/* Deletes the keys of ORDER BY or GROUP BY that name a deleted column of `owner`, and renumbers the other ordinals. */
static void update_keys(ColumnDeletion *d, const OutlineNode *owner, const char *label)
{
    Arena *a = d->list->arena;
    const OutlineNode *clause = outline_find_child(owner, label);
    OutlineNodes keys = list_items(a, clause), columns = list_items(a, find_output_list(owner));
    bool *is_deleted = arena_array(a, bool, keys.len), keeps_key = false;
    for (size_t i = 0; i < keys.len; i++) {
        const OutlineNode *key = keys.items[i]->kind == OUTLINE_ITEM ? keys.items[i]->children.items[0] : keys.items[i];
        size_t column = find_output_column(&columns, key), ordinal = 0;
        is_deleted[i] = column < d->width && d->is_deleted[column];
        keeps_key |= !is_deleted[i];
        for (size_t k = 0; column < d->width && k <= column; k++)
            ordinal += !d->is_deleted[k];
        if (!is_deleted[i] && ordinal && outline_has_label(key, "number"))
            vec_push(a, &d->splices, (Splice){key->first, key->end, arena_printf(a, "%zu", ordinal)});
    }
    if (keeps_key)
        add_item_deletions(a, &d->splices, &keys, is_deleted);
    else if (clause)
        vec_push(a, &d->splices, (Splice){clause->first, clause->end, ""});
}

static void delete_columns(ColumnDeletion *d, const OutlineNode *node)
{
    if (node->kind != OUTLINE_SELECT) {
        vec_each (child, &node->children)
            if ((*child)->kind != OUTLINE_CLAUSE)
                delete_columns(d, *child);
    } else {
        delete_from_list(d, outline_find_child(node, "select"));
        OutlineNodes rows = list_items(d->list->arena, outline_find_child(node, "values"));
        vec_each (row, &rows)
            delete_from_list(d, *row);
    }
    update_keys(d, node, "order group");
}

/* Keeps one output column of `query`, or deletes one, in every branch and in the lists that refer to them. */
static void add_column_edits(EditList *l, const OutlineNode *query)
{
    size_t width = list_items(l->arena, find_output_list(query)).len;
    for (size_t i = width > 2 ? 0 : width; width > 1 && i < 2 * width; i++) {
        bool *is_deleted = arena_array(l->arena, bool, width), keeps_one = i < width;
        for (size_t column = 0; column < width; column++)
            is_deleted[column] = (column == i % width) != keeps_one;
        ColumnDeletion deletion = {.list = l, .is_deleted = is_deleted, .width = width};
        delete_columns(&deletion, query);
        delete_from_list(&deletion, outline_find_child(query->parent, "column-list"));
        if (outline_has_label(query->parent, "in-subquery not-in-subquery"))
            delete_from_list(&deletion, outline_find_child(query->parent, "row"));
        add_splices(l, &deletion.splices);
    }
}

static void add_query_edits(EditList *l, OutlineNode *query)
{
    OutlineNodes nodes = list_descendants(l->arena, query);
    const OutlineNode *with = outline_find_child(query, "with");
    for (size_t i = nodes.len; i-- > 0;) {
        const OutlineNode *inner = nodes.items[i];
        if (inner->kind != OUTLINE_QUERY)
            continue;
        replace_node(l, query, get_text(l, inner));
        if (with && inner->first >= with->end)
            replace_tokens(l, with->end, query->end, get_text(l, inner));
    }
    /* The columns of an INSERT are those of its table. */
    if (query != l->outline->query || l->outline->header.verb != VERB_INSERT)
        add_column_edits(l, query);
    const OutlineNode *order = outline_find_child(query, "order");
    if (order && order->end < query->end)
        replace_tokens(l, order->first, query->end, "");
}

/* Replaces the only reference to a CTE with its query. */
static void add_cte_inlining(EditList *l, const OutlineNode *cte)
{
    const OutlineNode *reference = nullptr;
    vec_each (node, &l->outline->nodes)
        if (outline_has_label(*node, "table") && g_str_equal((*node)->name, cte->alias)) {
            if (reference)
                return;
            reference = *node;
        }
    if (!reference || reference->first < cte->end || !cte->children.len)
        return;
    Splices splices = {};
    const OutlineNode *with = cte->parent;
    bool *is_deleted = arena_array(l->arena, bool, with->children.len);
    for (size_t i = 0; i < with->children.len; i++)
        is_deleted[i] = with->children.items[i] == cte;
    if (with->children.len == 1)
        vec_push(l->arena, &splices, (Splice){with->first, with->end, ""});
    add_item_deletions(l->arena, &splices, &with->children, is_deleted);
    const char *text =
        arena_printf(l->arena, "(%s) AS %s %s", get_text(l, vec_last(&cte->children)), reference->alias ?: cte->alias,
                     get_text(l, outline_find_child(cte, "column-list")));
    vec_push(l->arena, &splices, (Splice){reference->first, reference->end, text});
    add_splices(l, &splices);
}

/* Replaces a join or set operation with an input, or with the simplest operator of its kind. */
static void add_binary_edits(EditList *l, const OutlineNode *node)
{
    OutlineNodes inputs = list_items(l->arena, node);
    vec_each (input, &inputs)
        replace_node(l, node, get_text(l, *input));
    if (inputs.len != 2 || outline_has_label(node, "inner-join cross-join union-all"))
        return;
    replace_tokens(l, node->infix, inputs.items[1]->first, node->kind == OUTLINE_JOIN ? "JOIN" : "UNION ALL");
    if (outline_has_label(node, "full-join")) {
        replace_tokens(l, node->infix, inputs.items[1]->first, "LEFT JOIN");
        replace_tokens(l, node->infix, inputs.items[1]->first, "RIGHT JOIN");
    }
}

static void add_relation_edits(EditList *l, OutlineNode *relation)
{
    if (outline_has_label(relation, "parentheses") && relation->children.len)
        replace_node(l, relation, get_text(l, relation->children.items[0]));
    OutlineNodes nodes = list_descendants(l->arena, relation);
    vec_each (node, &nodes)
        if (outline_has_label(relation, "derived-table") && outline_has_label(*node, "table") && relation->alias)
            replace_node(l, relation, arena_printf(l->arena, "%s AS %s", (*node)->name, relation->alias));
}

static bool is_operator(const OutlineNode *node)
{
    return node->kind == OUTLINE_EXPRESSION && (node->infix || outline_has_label(node, "not negate prefix-operator"));
}

/* Replaces `node` with each expression inside it, breadth first, up to its subqueries. */
static void add_hoists(EditList *l, OutlineNode *node)
{
    OutlineNodes queue = {};
    vec_extend(l->arena, &queue, &node->children);
    for (size_t i = 0, count = 0; i < queue.len && count < MAX_HOISTS; i++) {
        const OutlineNode *inner = queue.items[i];
        if (inner->kind != OUTLINE_QUERY)
            vec_extend(l->arena, &queue, &inner->children);
        if (inner->kind != OUTLINE_EXPRESSION || outline_has_label(inner, "star keyword"))
            continue;
        bool needs_parentheses = is_operator(inner) && is_operator(node->parent) && !outline_has_label(node, "and or");
        replace_node(l, node,
                     needs_parentheses ? arena_printf(l->arena, "(%s)", get_text(l, inner)) : get_text(l, inner));
        count++;
    }
}

static bool has_descendant(Arena *a, OutlineNode *node, const char *labels)
{
    OutlineNodes nodes = list_descendants(a, node);
    vec_each (descendant, &nodes)
        if (outline_has_label(*descendant, labels))
            return true;
    return false;
}

/* Formats a query of `items` over the rows that the expression `node` is evaluated on. */
static const char *format_projection(const EditList *l, OutlineNode *node, const char *items)
{
    const OutlineNode *from = outline_find_child(outline_find_ancestor(node, OUTLINE_SELECT), "from");
    bool reads_rows = has_descendant(l->arena, node, "column star");
    return str_trim(l->arena, arena_printf(l->arena, "%s SELECT %s %s",
                                           get_text(l, outline_find_child(l->outline->query, "with")), items,
                                           reads_rows ? get_text(l, from) : ""));
}

/* Replaces the statement's query with one that only selects `node`. */
static void add_projection(EditList *l, OutlineNode *node)
{
    const OutlineNode *query = l->outline->query;
    if (!query || l->outline->header.verb == VERB_INSERT || outline_find_ancestor(node, OUTLINE_QUERY) != query)
        return;
    const char *text = format_projection(l, node, arena_printf(l->arena, "%s AS a", get_text(l, node)));
    if (strlen(text) < strlen(get_text(l, query)))
        replace_node(l, query, text);
}

static void add_number_edits(EditList *l, const OutlineNode *node)
{
    const OutlineNode *list = node->parent->kind == OUTLINE_ITEM ? node->parent->parent : node->parent;
    long long value = g_ascii_strtoll(get_text(l, node), nullptr, 10);
    if (outline_has_label(list, "order group") || g_str_equal(get_text(l, node), "0"))
        return;
    replace_node(l, node, "1");
    /* Bisects a bound of a series. */
    bool is_series_bound = list && g_strcmp0(list->name, "generate_series") == 0;
    for (long long step = value / 2; is_series_bound && step > value / 32; step /= 2)
        replace_node(l, node, arena_printf(l->arena, "%lld", value - step));
}

/* Compares one field of two rows, or all but one. */
static void add_row_comparison_edits(EditList *l, const OutlineNode *left, const OutlineNode *right)
{
    size_t width = left->children.len;
    for (size_t i = 0; width == right->children.len && i < width; i++) {
        Splice fields[] = {{left->first, left->end, get_text(l, left->children.items[i])},
                           {right->first, right->end, get_text(l, right->children.items[i])}};
        add_splices(l, &(Splices){fields, 2, 2});
        bool *is_deleted = arena_array(l->arena, bool, width);
        is_deleted[i] = width > 2;
        Splices splices = {};
        add_item_deletions(l->arena, &splices, &left->children, is_deleted);
        add_item_deletions(l->arena, &splices, &right->children, is_deleted);
        add_splices(l, &splices);
    }
}

/* Replaces an operator or aggregate with the simplest one of its kind, so that one bug has one reduced form. */
static void add_canonical_forms(EditList *l, const OutlineNode *node)
{
    OutlineNodes operands = list_items(l->arena, node);
    if (outline_has_label(node, "equal not-equal inequality is-distinct is-not-distinct") && operands.len == 2) {
        if (outline_has_label(operands.items[0], "row") && outline_has_label(operands.items[1], "row"))
            add_row_comparison_edits(l, operands.items[0], operands.items[1]);
        replace_tokens(l, node->infix, operands.items[1]->first, "=");
    } else if (outline_has_label(node, "not-in-subquery not-in-list not-between")) {
        replace_tokens(l, node->infix, node->infix + 1, "");
    } else if (outline_is_aggregate(node)) {
        replace_node(l, node, "count(*)");
        if (operands.len && !g_str_equal(node->name, "count"))
            replace_node(l, node, arena_printf(l->arena, "min(%s)", get_text(l, operands.items[0])));
    } else if (outline_has_label(node, "call") && outline_find_child(node, "over")) {
        replace_tokens(l, node->first, outline_find_child(node, "over")->first, "count(*)");
    }
    for (size_t i = 1; outline_has_label(node, "between not-between") && operands.len == 3 && i < 3; i++)
        replace_tokens(l, node->infix, node->end,
                       arena_printf(l->arena, "%s %s", i == 1 ? ">=" : "<=", get_text(l, operands.items[i])));
}

static void add_expression_edits(EditList *l, OutlineNode *node)
{
    bool is_condition =
        outline_has_label(node, PREDICATES) || outline_has_label(node->parent, "where on having and or not");
    if (outline_has_label(node, "number")) {
        add_number_edits(l, node);
    } else if (outline_has_label(node, "parentheses")) {
        if (!is_operator(node->parent) || !is_operator(node->children.items[0]))
            replace_node(l, node, get_text(l, node->children.items[0]));
        else
            replace_node(l, node, is_condition ? "true" : "1");
    } else if (node->children.len || outline_has_label(node, "column typed-literal")) {
        if (node->children.len)
            add_projection(l, node);
        replace_node(l, node, is_condition ? "true" : "1");
        if (is_condition)
            replace_node(l, node, "false");
        add_hoists(l, node);
        add_canonical_forms(l, node);
    }
}

Strings list_syntax_edits(Arena *a, const Outline *outline, OutlineNode *node)
{
    EditList l = {.arena = a, .outline = outline};
    if (!node->parent) /* the root has no edits of its own */
        return l.statements;
    /* An inserted value is not worth a write and a barrier to simplify. */
    for (const OutlineNode *part = node; part; part = part->parent)
        if (outline_has_label(part, "column-list using")
            || (outline_has_label(part, "values-row") && (part == node || outline->header.verb == VERB_INSERT)))
            return l.statements;
    if (node->kind == OUTLINE_CLAUSE && outline_has_label(node, OPTIONAL_CLAUSES))
        replace_node(&l, node, "");
    if (outline_has_label(node, "group") && outline_find_child(node->parent, "having"))
        replace_tokens(&l, node->first, outline_find_child(node->parent, "having")->end, "");
    switch (node->kind) {
    case OUTLINE_QUERY: add_query_edits(&l, node); break;
    case OUTLINE_JOIN:
    case OUTLINE_SET_OPERATION: add_binary_edits(&l, node); break;
    case OUTLINE_RELATION: add_relation_edits(&l, node); break;
    case OUTLINE_EXPRESSION: add_expression_edits(&l, node); break;
    default: break;
    }
    if (outline_has_label(node, "cte"))
        add_cte_inlining(&l, node);
    if (outline_has_label(node, LISTS))
        add_list_edits(&l, node);
    return l.statements;
}

const char *format_value_query(Arena *a, const Outline *outline, OutlineNode *node)
{
    const EditList l = {.arena = a, .outline = outline};
    bool is_operand = node->parent && node->parent->kind == OUTLINE_EXPRESSION;
    bool is_constant = outline_has_label(node, "cast array row") && !has_descendant(a, node, "column call");
    if (node->kind != OUTLINE_EXPRESSION || !is_operand || is_constant || outline_has_label(node, "parentheses")
        || outline_has_label(node, PREDICATES) || outline_has_label(node, LEAVES)
        || outline->header.verb == VERB_INSERT)
        return nullptr;
    const char *text = get_text(&l, node);
    return format_projection(&l, node, arena_printf(a, "DISTINCT CAST(%s AS varchar), pg_typeof(%s)", text, text));
}
