/* Outlines expressions by precedence climbing, with PostgreSQL's precedences. */
#include "sql/outline_parser.h"

#include "common/strutil.h"

typedef enum Precedence {
    PRECEDENCE_NONE,
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_NOT,
    PRECEDENCE_IS,
    PRECEDENCE_COMPARISON,
    PRECEDENCE_PATTERN, /* also BETWEEN and IN */
    PRECEDENCE_OTHER,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_POWER,
    PRECEDENCE_TIME_ZONE,
    PRECEDENCE_SIGN,
} Precedence;

typedef enum RightOperand { RIGHT_EXPRESSION, RIGHT_NONE, RIGHT_LIST, RIGHT_BOUNDS } RightOperand;

/* The first row that matches applies. */
static const struct InfixOperator {
    const char *keywords, *label;
    Precedence precedence;
    RightOperand right;
} INFIX_OPERATORS[] = {
    {"or", "or", PRECEDENCE_OR, RIGHT_EXPRESSION},
    {"and", "and", PRECEDENCE_AND, RIGHT_EXPRESSION},
    {"is distinct from", "is-distinct", PRECEDENCE_IS, RIGHT_EXPRESSION},
    {"is not distinct from", "is-not-distinct", PRECEDENCE_IS, RIGHT_EXPRESSION},
    {"is null", "is-null", PRECEDENCE_IS, RIGHT_NONE},
    {"isnull", "is-null", PRECEDENCE_IS, RIGHT_NONE},
    {"is not null", "is-not-null", PRECEDENCE_IS, RIGHT_NONE},
    {"notnull", "is-not-null", PRECEDENCE_IS, RIGHT_NONE},
    {"is", "is-test", PRECEDENCE_IS, RIGHT_NONE},
    {"=", "equal", PRECEDENCE_COMPARISON, RIGHT_EXPRESSION},
    {"<>", "not-equal", PRECEDENCE_COMPARISON, RIGHT_EXPRESSION},
    {"!=", "not-equal", PRECEDENCE_COMPARISON, RIGHT_EXPRESSION},
    {"<", "inequality", PRECEDENCE_COMPARISON, RIGHT_EXPRESSION},
    {"<=", "inequality", PRECEDENCE_COMPARISON, RIGHT_EXPRESSION},
    {">", "inequality", PRECEDENCE_COMPARISON, RIGHT_EXPRESSION},
    {">=", "inequality", PRECEDENCE_COMPARISON, RIGHT_EXPRESSION},
    {"between", "between", PRECEDENCE_PATTERN, RIGHT_BOUNDS},
    {"not between", "not-between", PRECEDENCE_PATTERN, RIGHT_BOUNDS},
    {"in (", "in", PRECEDENCE_PATTERN, RIGHT_LIST},
    {"not in (", "not-in", PRECEDENCE_PATTERN, RIGHT_LIST},
    {"like", "like", PRECEDENCE_PATTERN, RIGHT_EXPRESSION},
    {"not like", "like", PRECEDENCE_PATTERN, RIGHT_EXPRESSION},
    {"ilike", "ilike", PRECEDENCE_PATTERN, RIGHT_EXPRESSION},
    {"not ilike", "ilike", PRECEDENCE_PATTERN, RIGHT_EXPRESSION},
    {"similar to", "similar", PRECEDENCE_PATTERN, RIGHT_EXPRESSION},
    {"not similar to", "similar", PRECEDENCE_PATTERN, RIGHT_EXPRESSION},
    {"||", "concatenate", PRECEDENCE_OTHER, RIGHT_EXPRESSION},
    {"+", "add", PRECEDENCE_SUM, RIGHT_EXPRESSION},
    {"-", "subtract", PRECEDENCE_SUM, RIGHT_EXPRESSION},
    {"*", "multiply", PRECEDENCE_PRODUCT, RIGHT_EXPRESSION},
    {"/", "divide", PRECEDENCE_PRODUCT, RIGHT_EXPRESSION},
    {"%", "modulo", PRECEDENCE_PRODUCT, RIGHT_EXPRESSION},
    {"^", "power", PRECEDENCE_POWER, RIGHT_EXPRESSION},
    {"at time zone", "at-time-zone", PRECEDENCE_TIME_ZONE, RIGHT_EXPRESSION},
};
/* Its symbol is the node's name. */
static const struct InfixOperator OTHER_OPERATOR = {nullptr, "operator", PRECEDENCE_OTHER, RIGHT_EXPRESSION};

static OutlineNode *parse_operators(OutlineParser *p, Precedence lower_bound);

static bool is_operator_symbol(const Token *t)
{
    return t->kind == TOKEN_SYMBOL && !token_is_any_of(t, "( ) [ ] { } , ; : :: . =>");
}

const char *outline_parse_type(Arena *a, const Token **cursor)
{
    static const char *const NAMES[][2] = {{"timestamp with time zone", "timestamptz"},
                                           {"timestamp without time zone", "timestamp"},
                                           {"time without time zone", "time"},
                                           {"double precision", "double"},
                                           {"character varying", "varchar"},
                                           {"float8", "double"},
                                           {"float", "double"},
                                           {"float4", "real"},
                                           {"decimal", "numeric"},
                                           {"integer", "int"},
                                           {"int4", "int"},
                                           {"int8", "bigint"},
                                           {"int2", "smallint"},
                                           {"bool", "boolean"},
                                           {"text", "varchar"}};
    const char *name = nullptr;
    for (size_t i = 0; i < COUNT(NAMES) && !name; i++)
        name = accept_sequence(cursor, NAMES[i][0]) ? NAMES[i][1] : nullptr;
    if (!name)
        name = token_is_name(*cursor) ? ((*cursor)++)->value : "";
    for (int depth = 0; strcmp(name, "struct") == 0 && (*cursor)->kind != TOKEN_END;) {
        depth += token_is(*cursor, "<") - token_is(*cursor, ">") - (2 * token_is(*cursor, ">>"));
        ++*cursor;
        if (depth <= 0)
            break;
    }
    if (token_is(*cursor, "("))
        *cursor = skip_group(*cursor);
    while (accept_sequence(cursor, "[ ]"))
        name = arena_printf(a, "%s[]", name);
    return name;
}

/* Adds the expressions in the brackets at the cursor to `node`, whatever separates them. */
static void parse_operands(OutlineParser *p, OutlineNode *node)
{
    const Token *end = skip_group(p->cursor++);
    while (p->cursor < end - 1) {
        const Token *start = p->cursor;
        if (outline_accept_clause(p, node, "distinct", "distinct", nullptr)
            || outline_accept_clause(p, node, "order by", "order", outline_parse_sort_key)
            || outline_accept_clause(p, node, "ignore nulls", "ignore-nulls", nullptr))
            continue;
        outline_add_child(p, node, outline_parse_expression(p));
        if (outline_has_label(node, "cast") && accept_sequence(&p->cursor, "as"))
            node->name = outline_parse_type(p->arena, &p->cursor);
        p->cursor = p->cursor == start ? skip_group(start) : p->cursor;
    }
    p->cursor = end;
}

void outline_parse_window(OutlineParser *p, OutlineNode *parent)
{
    const Token *end = skip_group(p->cursor++);
    outline_accept_clause(p, parent, "partition by", "partition", outline_parse_expression);
    outline_accept_clause(p, parent, "order by", "order", outline_parse_sort_key);
    if (token_is_any_of(p->cursor, "rows range groups session")) {
        OutlineNode *frame =
            outline_open_node(p, OUTLINE_CLAUSE, arena_printf(p->arena, "%s-frame", p->cursor->value), nullptr);
        while (p->cursor < end - 1 && !token_is(p->cursor, "exclude"))
            p->cursor++;
        if (outline_accept_clause(p, frame, "exclude", "exclude", nullptr))
            frame->children.items[0]->end = p->cursor = end - 1;
        outline_add_child(p, parent, outline_close_node(p, frame));
    }
    p->cursor = end;
}

/* WITHIN GROUP (...), FILTER (WHERE ...) and OVER */
static void parse_call_clauses(OutlineParser *p, OutlineNode *call)
{
    for (;;) {
        OutlineNode *clause = outline_open_node(p, OUTLINE_CLAUSE, p->cursor->value, nullptr);
        if (accept_sequence(&p->cursor, "within group") && token_is(p->cursor, "(")) {
            clause->label = "within-group";
            parse_operands(p, clause);
        } else if (token_is(p->cursor, "filter") && token_is(p->cursor + 1, "(")) {
            p->cursor++;
            parse_operands(p, clause);
        } else if (!accept_sequence(&p->cursor, "over")) {
            return;
        } else if (token_is(p->cursor, "(")) {
            outline_parse_window(p, clause);
        } else {
            p->cursor = skip_name(p->cursor);
        }
        outline_add_child(p, call, outline_close_node(p, clause));
    }
}

static void parse_case(OutlineParser *p, OutlineNode *node)
{
    outline_add_child(p, node, outline_parse_expression(p));
    while (outline_accept_clause(p, node, "when", "when", outline_parse_expression)) {
        OutlineNode *branch = vec_last(&node->children);
        accept_sequence(&p->cursor, "then");
        outline_add_child(p, branch, outline_parse_expression(p));
        outline_close_node(p, branch);
    }
    if (outline_accept_clause(p, node, "else", "else", nullptr)) {
        outline_add_child(p, vec_last(&node->children), outline_parse_expression(p));
        outline_close_node(p, vec_last(&node->children));
    }
    accept_sequence(&p->cursor, "end");
}

/* Parses an expression that starts with a word, and returns its label. Returns null if the word starts none. */
static const char *parse_word(OutlineParser *p, OutlineNode *node)
{
    const Token *t = p->cursor, *name_end = skip_name(t), *type_end = t;
    if (accept_sequence(&p->cursor, "case")) {
        parse_case(p, node);
        return "case";
    }
    if (token_is_any_of(t, "exists array any some all") && outline_encloses_query(t + 1)) {
        p->cursor++;
        outline_parse_subquery(p, node);
        return token_is(t, "exists") ? "exists"
                                     : arena_printf(p->arena, "%s-subquery", token_is(t, "some") ? "any" : t->value);
    }
    if (token_is_any_of(t, "cast row array any some all rollup cube") && token_is_any_of(t + 1, "( [")) {
        p->cursor++;
        node->label = token_is(t, "some") ? "any" : t->value;
        parse_operands(p, node);
        return node->label;
    }
    if (accept_sequence(&p->cursor, "grouping sets") && token_is(p->cursor, "(")) {
        parse_operands(p, node);
        return "grouping-sets";
    }
    if (accept_sequence(&p->cursor, "map {")) {
        do
            outline_add_child(p, node, outline_parse_expression(p));
        while (accept_sequence(&p->cursor, ",") || accept_sequence(&p->cursor, ":"));
        accept_sequence(&p->cursor, "}");
        return "map";
    }
    bool is_keyword = is_query_keyword(t) && !token_is_any_of(t, "time first last range zone at no");
    if (token_is(name_end, "(")
        && (!is_keyword || token_is_any_of(t, "left right extract overlay position substring trim grouping"))) {
        node->name = name_end[-1].value;
        p->cursor = name_end;
        parse_operands(p, node);
        parse_call_clauses(p, node);
        return "call";
    }
    if (is_keyword)
        return nullptr;
    const char *type = outline_parse_type(p->arena, &type_end);
    if (token_is_string(type_end)) {
        node->name = type;
        p->cursor = type_end + 1 + (token_is(t, "interval") && token_is_any_of(type_end + 1, INTERVAL_UNITS));
        return "typed-literal";
    }
    p->cursor = name_end;
    if (accept_sequence(&p->cursor, ". *"))
        return "star";
    node->name = name_end[-1].value;
    node->alias = name_end - t > 1 ? name_end[-3].value : nullptr;
    return token_is(name_end, "from") && token_is(t - 1, "(") ? "keyword" : "column";
}

static const char *get_literal_label(const Token *t)
{
    if (token_is_string(t) || t->kind == TOKEN_NUMBER || t->kind == TOKEN_PARAMETER)
        return token_is_string(t) ? "string" : t->kind == TOKEN_NUMBER ? "number" : "parameter";
    return token_is(t, "null")                ? "null"
           : token_is_any_of(t, "true false") ? "boolean"
           : token_is(t, "*")                 ? "star"
                                              : nullptr;
}

static OutlineNode *parse_primary(OutlineParser *p)
{
    OutlineNode *node = outline_open_node(p, OUTLINE_EXPRESSION, "", nullptr);
    const Token *t = p->cursor;
    p->cursor += token_is(t, "-") && t[1].kind == TOKEN_NUMBER;
    if (get_literal_label(p->cursor)) {
        node->label = get_literal_label(p->cursor++);
    } else if (token_is(t, "not") || is_operator_symbol(t)) {
        p->cursor++;
        node->label = token_is(t, "not") ? "not" : token_is(t, "-") ? "negate" : "prefix-operator";
        node->name = outline_has_label(node, "prefix-operator") ? t->value : nullptr;
        outline_add_child(p, node, parse_operators(p, token_is(t, "not") ? PRECEDENCE_NOT : PRECEDENCE_SIGN));
    } else if (outline_encloses_query(t)) {
        node->label = "scalar-subquery";
        outline_parse_subquery(p, node);
    } else if (token_is_any_of(t, "( [")) {
        parse_operands(p, node);
        node->label = token_is(t, "[") ? "array" : node->children.len == 1 ? "parentheses" : "row";
    } else if (!token_is_name(t) || !(node->label = parse_word(p, node))) {
        p->cursor = t;
        return nullptr;
    }
    return outline_close_node(p, node);
}

/* Casts, subscripts and field selections. */
static OutlineNode *parse_postfix(OutlineParser *p)
{
    OutlineNode *node = parse_primary(p);
    while (node && token_is_any_of(p->cursor, ":: [ .") && p->depth++ < MAX_OUTLINE_DEPTH) {
        node = outline_open_node(p, OUTLINE_EXPRESSION, "subscript", node);
        if (accept_sequence(&p->cursor, "::")) {
            node->label = "cast";
            node->name = outline_parse_type(p->arena, &p->cursor);
        } else if (accept_sequence(&p->cursor, ".")) {
            node->label = "field";
            p->cursor = skip_group(p->cursor);
        } else {
            parse_operands(p, node);
        }
        outline_close_node(p, node);
    }
    return node;
}

static const struct InfixOperator *accept_infix_operator(const Token **cursor)
{
    for (size_t i = 0; i < COUNT(INFIX_OPERATORS); i++)
        if (accept_sequence(cursor, INFIX_OPERATORS[i].keywords))
            return &INFIX_OPERATORS[i];
    if (!is_operator_symbol(*cursor))
        return nullptr;
    ++*cursor;
    return &OTHER_OPERATOR;
}

static void parse_right_operand(OutlineParser *p, OutlineNode *node, const struct InfixOperator *op)
{
    if (op->right == RIGHT_LIST) {
        bool is_query = outline_encloses_query(--p->cursor);
        node->label = arena_printf(p->arena, "%s-%s", op->label, is_query ? "subquery" : "list");
        (is_query ? outline_parse_subquery : parse_operands)(p, node);
    } else if (op->right == RIGHT_NONE) {
        while (outline_has_label(node, "is-test")
               && token_is_any_of(p->cursor, "not true false unknown json object array scalar value"))
            p->cursor++;
    } else {
        if (op->right == RIGHT_BOUNDS) {
            outline_accept_clause(p, node, "symmetric", "symmetric", nullptr);
            outline_add_child(p, node, parse_operators(p, op->precedence));
            accept_sequence(&p->cursor, "and");
        }
        outline_add_child(p, node, parse_operators(p, op->precedence));
        if (op->precedence == PRECEDENCE_PATTERN && outline_accept_clause(p, node, "escape", "escape", nullptr))
            vec_last(&node->children)->end = p->cursor = skip_group(p->cursor);
    }
}

/* Parses operators whose precedence is above `lower_bound`. */
static OutlineNode *parse_operators(OutlineParser *p, Precedence lower_bound)
{
    unsigned depth = p->depth;
    OutlineNode *left = p->depth++ < MAX_OUTLINE_DEPTH ? parse_postfix(p) : nullptr;
    for (const Token *next = p->cursor; left && p->depth++ < MAX_OUTLINE_DEPTH; next = p->cursor) {
        const struct InfixOperator *op = accept_infix_operator(&next);
        if (!op || op->precedence <= lower_bound)
            break;
        left = outline_open_node(p, OUTLINE_EXPRESSION, op->label, left);
        left->name = op == &OTHER_OPERATOR ? p->cursor->value : nullptr;
        p->cursor = next;
        parse_right_operand(p, left, op);
        outline_close_node(p, left);
    }
    p->depth = depth;
    return left;
}

OutlineNode *outline_parse_expression(OutlineParser *p)
{
    return parse_operators(p, PRECEDENCE_NONE);
}
