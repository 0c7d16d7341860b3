#include "harness/checkers/query_forms.h"

#include "common/text.h"
#include "harness/base/strutil.h"
#include "sql/quote.h"

static const char *list_columns(Arena *a, const char *prefix, size_t count)
{
    Text t = {.arena = a};
    for (size_t i = 1; i <= count; i++)
        text_printf(&t, "%s%s%zu", i > 1 ? ", " : "", prefix, i);
    return text_str(&t);
}

const char *form_number_columns(Arena *a, const char *query, size_t column_count)
{
    return arena_printf(a, "SELECT * FROM (%s) AS q(%s)", query, list_columns(a, "c", column_count));
}

const char *form_difference(Arena *a, const char *left, const char *right, size_t column_count, RowRelation relation)
{
    const char *columns = list_columns(a, "c", column_count);
    return arena_printf(a,
                        "SELECT %s, sum(n) AS surplus FROM (SELECT *, 1 AS n FROM (%s) AS l(%s) UNION ALL "
                        "SELECT *, -1 FROM (%s) AS r(%s)) AS u GROUP BY %s HAVING sum(n) %s 0",
                        columns, left, columns, right, columns, columns, relation == RELATION_EQUAL ? "<>" : ">");
}

/* Returns the type name of an OID whose values can be ordered and written as literals, or null. */
static const char *get_scalar_type_name(unsigned oid)
{
    static const struct {
        unsigned oid;
        const char *name;
    } TYPES[] = {{16, "boolean"}, {20, "bigint"},      {21, "smallint"},      {23, "int"},
                 {700, "real"},   {701, "float8"},     {1043, "varchar"},     {1082, "date"},
                 {1083, "time"},  {1114, "timestamp"}, {1184, "timestamptz"}, {1700, "numeric"}};
    for (size_t i = 0; i < COUNT(TYPES); i++)
        if (TYPES[i].oid == oid)
            return TYPES[i].name;
    return nullptr;
}

/* Returns the greatest or least text of `column`, which does not depend on the order of the rows; null for none. */
static const char *find_extreme_text(const Response *rows, size_t column, bool is_greatest)
{
    const char *extreme = nullptr;
    for (size_t row = 0; row < response_count_rows(rows); row++) {
        const char *cell = response_get_cell(rows, row, column);
        extreme = cell && (!extreme || (strcmp(cell, extreme) > 0) == is_greatest) ? cell : extreme;
    }
    return extreme;
}

/* `prefix` and `suffix` enclose the predicate in a query. */
static const char *format_partitions(Arena *a, const char *prefix, const char *predicate, const char *suffix)
{
    return arena_printf(a, "(%s(%s)%s) UNION ALL (%sNOT (%s)%s) UNION ALL (%s(%s) IS NULL%s)", prefix, predicate,
                        suffix, prefix, predicate, suffix, prefix, predicate, suffix);
}

const char *form_partition_result(Arena *a, const char *query, const Response *rows, uint64_t choice)
{
    static const char *const OPERATORS[] = {"=", "<", "<=", "<>"};
    if (!response_count_rows(rows))
        return nullptr;
    size_t column = (choice >> 8) % rows->column_count;
    const char *type = rows->column_types ? get_scalar_type_name(rows->column_types[column]) : nullptr;
    const char *value = find_extreme_text(rows, column, choice & 4);
    const char *predicate = type && value ? arena_printf(a, "c%zu %s %s::%s", column + 1, OPERATORS[choice % 4],
                                                         sql_quote_string(a, value), type)
                                          : arena_printf(a, "c%zu IS NULL", column + 1);
    return format_partitions(a, arena_printf(a, "%s WHERE ", form_number_columns(a, query, rows->column_count)),
                             predicate, "");
}

/* Returns the body of the query if it is a single SELECT, or null. */
static OutlineNode *get_select(const Outline *o)
{
    OutlineNode *body = o->query ? outline_get_body(o->query) : nullptr;
    return outline_find_child(body, "select") ? body : nullptr;
}

static bool is_aggregate_or_window(const OutlineNode *node)
{
    return outline_is_aggregate(node) || outline_has_label(node, "over");
}

/* True if `node` or a descendant, in a subquery too, satisfies `test`. */
static bool contains_node(const OutlineNode *node, bool (*test)(const OutlineNode *node))
{
    vec_each (child, &node->children)
        if (contains_node(*child, test))
            return true;
    return test(node);
}

/* True if a clause of the outermost SELECT has a call that satisfies `test` outside its subqueries. */
static bool has_outermost_node(const Outline *o, bool (*test)(const OutlineNode *node))
{
    vec_each (node, &o->nodes)
        if (test(*node) && outline_find_ancestor(*node, OUTLINE_QUERY) == o->query)
            return true;
    return false;
}

static bool is_row_selection(const OutlineNode *node)
{
    return outline_has_label(node, "limit offset fetch with-ties distinct-on over");
}

static bool is_grouping(const OutlineNode *node)
{
    return outline_is_aggregate(node) || outline_has_label(node, "group having");
}

static bool is_distinct(const OutlineNode *node)
{
    return outline_has_label(node, "distinct");
}

/* Returns the expression of the clause `label` of `select`, or null. */
static OutlineNode *get_condition(const OutlineNode *select, const char *label)
{
    const OutlineNode *clause = outline_find_child(select, label);
    return clause && clause->children.len ? clause->children.items[0] : nullptr;
}

static void list_conjuncts(Arena *a, OutlineNode *condition, OutlineNodes *conjuncts)
{
    if (!outline_has_label(condition, "and")) {
        vec_push(a, conjuncts, condition);
        return;
    }
    vec_each (child, &condition->children)
        list_conjuncts(a, *child, conjuncts);
}

typedef struct Replacement {
    size_t start, end;
    const char *text;
} Replacement;
typedef Vec(Replacement) Replacements;

static Replacement replace_node(const OutlineNode *node, const char *text)
{
    return (Replacement){node->first->start, node->end[-1].end, text};
}

/* `replacements` are in source order and do not overlap. */
static const char *apply_replacements(Arena *a, const char *sql, const Replacements *replacements)
{
    Text t = {.arena = a};
    size_t offset = 0;
    vec_each (r, replacements) {
        text_add_n(&t, sql + offset, r->start - offset);
        text_add(&t, r->text);
        offset = r->end;
    }
    text_add(&t, sql + offset);
    return replacements->len ? text_str(&t) : nullptr;
}

/* The server evaluates these with two-valued logic on purpose, so a negation would only repeat that finding. */
static bool is_quantified_comparison(const OutlineNode *node)
{
    return outline_has_label(node, "in-subquery not-in-subquery any-subquery all-subquery");
}

const char *form_partition_filter(Arena *a, const Outline *query, const char **whole)
{
    const OutlineNode *select = get_select(query), *from = outline_find_child(select, "from");
    OutlineNode *condition = get_condition(select, "where");
    /* With several FROM items, WHERE has the join conditions, without which the result is too large. */
    if (!condition || !from || from->children.len != 1 || has_outermost_node(query, is_row_selection)
        || has_outermost_node(query, is_distinct) || has_outermost_node(query, is_grouping)
        || contains_node(select->children.items[0], is_aggregate_or_window))
        return nullptr;
    OutlineNodes conjuncts = {};
    list_conjuncts(a, condition, &conjuncts);
    const OutlineNode *last = vec_last(&conjuncts);
    if (contains_node(last, is_quantified_comparison))
        return nullptr;
    const char *prefix = arena_strndup(a, query->sql, last->first->start), *suffix = query->sql + last->end[-1].end;
    *whole = arena_printf(a, "%strue%s", prefix, suffix);
    return format_partitions(a, prefix, outline_get_text(a, query, last), suffix);
}

/* True for a literal whose type does not depend on its context. A sign binds less tightly than a cast or a power. */
static bool is_typed_constant(const OutlineNode *node)
{
    if (outline_has_label(node, "cast"))
        return node->children.len == 1 && !token_is(node->first, "-")
               && outline_has_label(node->children.items[0], "number string null boolean");
    if (outline_has_label(node, "string"))
        return outline_has_label(node->parent, "like ilike") && node->end == node->parent->end
               && !token_is(node->first - 1, "escape");
    return outline_has_label(node, "number boolean typed-literal") && !token_is(node->first, "-");
}

static void list_constants(Arena *a, OutlineNode *node, OutlineNodes *constants)
{
    if (is_typed_constant(node))
        vec_push(a, constants, node);
    else if (node->kind != OUTLINE_QUERY && !outline_has_label(node, "over distinct-on"))
        vec_each (child, &node->children)
            list_constants(a, *child, constants);
}

static bool is_unqualified_star(const OutlineNode *node)
{
    return token_is(node->first, "*") && node->parent && node->parent->kind == OUTLINE_ITEM;
}

const char *form_constants_as_columns(Arena *a, const Outline *query)
{
    const OutlineNode *select = get_select(query), *from = outline_find_child(select, "from");
    if (!select || has_outermost_node(query, is_unqualified_star))
        return nullptr;
    OutlineNode *list = select->children.items[0], *condition = get_condition(select, "where");
    OutlineNodes constants = {};
    if (!has_outermost_node(query, is_grouping))
        list_constants(a, list, &constants);
    size_t list_count = constants.len;
    if (condition)
        list_constants(a, condition, &constants);
    if (!constants.len)
        return nullptr;
    Strings values = {};
    vec_each (constant, &constants)
        vec_push(a, &values, outline_get_text(a, query, *constant));
    size_t from_end = (from ? from : list)->end[-1].end;
    Replacement relation = {from_end, from_end,
                            arena_printf(a, "%s (VALUES (%s)) AS constants(%s)", from ? "," : " FROM",
                                         strlist_join(a, &values, ", "), list_columns(a, "constant_", values.len))};
    Replacements replacements = {};
    for (size_t i = 0; i <= constants.len; i++) {
        if (i == list_count)
            vec_push(a, &replacements, relation);
        if (i < constants.len)
            vec_push(a, &replacements, replace_node(constants.items[i], arena_printf(a, "(constant_%zu)", i + 1)));
    }
    return apply_replacements(a, query->sql, &replacements);
}

static bool is_impure_call(const OutlineNode *node)
{
    return outline_has_label(node, "call") && str_in_list(node->name, "random gen_random_uuid");
}

const char *form_without_impure_filter(Arena *a, const Outline *query)
{
    const OutlineNode *select = get_select(query);
    if (!select || has_outermost_node(query, is_row_selection))
        return nullptr;
    OutlineNode *condition = get_condition(select, has_outermost_node(query, is_grouping) ? "having" : "where");
    OutlineNodes conjuncts = {};
    if (condition)
        list_conjuncts(a, condition, &conjuncts);
    Replacements replacements = {};
    vec_each (conjunct, &conjuncts)
        if (contains_node(*conjunct, is_impure_call))
            vec_push(a, &replacements, replace_node(*conjunct, "true"));
    return apply_replacements(a, query->sql, &replacements);
}

const char *form_replace_clock(Arena *a, const char *query, const char *time)
{
    LexResult lexed = lex_sql(a, query, strlen(query));
    Replacements replacements = {};
    vec_each (t, &lexed.tokens) {
        const Token *end = t;
        if (accept_sequence(&end, "now ( )") || accept_sequence(&end, "current_timestamp ( )")
            || accept_sequence(&end, "current_timestamp"))
            vec_push(a, &replacements, (Replacement){t->start, end[-1].end, time});
    }
    return apply_replacements(a, query, &replacements);
}

bool query_has_single_window_level(const Outline *query)
{
    if (!get_select(query))
        return false;
    vec_each (it, &query->nodes) {
        const OutlineNode *node = *it;
        bool is_nested = outline_find_ancestor(node, OUTLINE_QUERY) != query->query;
        bool groups = is_grouping(node) || is_distinct(node) || outline_has_label(node, "over");
        if (node->kind == OUTLINE_SET_OPERATION || (is_nested && groups)
            || (is_row_selection(node) && !outline_has_label(node, "over")))
            return false;
    }
    return true;
}

size_t query_find_window_column(const Outline *query)
{
    const OutlineNode *select = get_select(query), *from = outline_find_child(select, "from");
    /* In a join, several relations can have such a column, and only one of them need have a watermark. */
    if (!from || from->children.len != 1 || !outline_has_label(from->children.items[0], "table-function")
        || !outline_find_child(select, "group"))
        return 0;
    size_t index = 0;
    vec_each (item, &select->children.items[0]->children) {
        const OutlineNode *expression = (*item)->kind == OUTLINE_ITEM ? (*item)->children.items[0] : nullptr;
        if (outline_has_label(expression, "star"))
            return 0;
        index += expression != nullptr;
        if (expression && outline_has_label(expression, "column")
            && str_in_list(expression->name, "window_start window_end"))
            return index;
    }
    return 0;
}
