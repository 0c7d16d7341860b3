/* Prints an analyzed expression in PostgreSQL's dialect. Parentheses make the tree's precedence explicit. */
#include "common/text.h"
#include "harness/reference/functions.h"
#include "harness/reference/storage.h"
#include "harness/reference/translate.h"
#include "sql/quote.h"

const char *print_expressions(Translator *t, const Syntaxes *list)
{
    Strings items = {};
    vec_each (item, list)
        vec_push(t->arena, &items, print_expression(t, *item));
    return strlist_join(t->arena, &items, ", ");
}

static const char *print_sort_keys(Translator *t, const SortSyntaxes *keys, bool is_reversed)
{
    Text sql = {.arena = t->arena};
    vec_each (key, keys)
        text_printf(&sql, "%s%s %s NULLS %s", key == keys->items ? " ORDER BY " : ", ",
                    print_expression(t, key->expression), key->descending != is_reversed ? "DESC" : "ASC",
                    key->nulls_first != is_reversed ? "FIRST" : "LAST");
    return text_str(&sql);
}

const char *print_order(Translator *t, const SortSyntaxes *keys)
{
    return print_sort_keys(t, keys, false);
}

/* PostgreSQL infers the type of such an expression from its context, which a polymorphic function would hide. */
static bool is_untyped(const Syntax *s)
{
    return s->kind == SYNTAX_STRING || s->kind == SYNTAX_NULL;
}

static const char *print_cast_elements(Translator *t, const Syntax *container, const Type *type)
{
    Strings items = {};
    for (size_t i = 0; i < container->args.len; i++)
        vec_push(t->arena, &items,
                 print_cast(t, container->args.items[i], type->parts.items[type->kind == TYPE_LIST ? 0 : i]));
    return arena_printf(t->arena, type->kind == TYPE_LIST ? "ARRAY[%s]" : "ROW(%s)",
                        strlist_join(t->arena, &items, ", "));
}

const char *print_cast(Translator *t, const Syntax *operand, const Type *type)
{
    Arena *a = t->arena;
    const char *name = format_postgres_type(t->reference, a, type);
    if (!name) {
        mark_different(t, DIFFERENCE_data_types);
        return "NULL";
    }
    record_traits(t, get_type_traits(type));
    bool is_container =
        (operand->kind == SYNTAX_ARRAY && type->kind == TYPE_LIST)
        || (operand->kind == SYNTAX_ROW && type->kind == TYPE_STRUCT && operand->args.len == type->parts.len);
    const char *sql = is_container ? print_cast_elements(t, operand, type) : print_expression(t, operand);
    bool has_fixed_scale = operand->kind == SYNTAX_CALL && g_str_equal(vec_last(&operand->names), "trim_scale");
    if (!is_container && !has_fixed_scale && !is_untyped(operand)
        && (operand->kind != SYNTAX_NUMBER || type->kind == TYPE_VARCHAR))
        sql = type->kind == TYPE_VARCHAR ? arena_printf(a, "to_text(%s)", sql)
                                         : arena_printf(a, "check_cast(%s, '%s')", sql, name);
    return arena_printf(a, type->kind == TYPE_DECIMAL ? "fit_decimal(CAST(%s AS %s))" : "CAST(%s AS %s)", sql, name);
}

static const Token *get_token(const Translator *t, const Syntax *s)
{
    return &t->ctx.lexed.tokens.items[s->token];
}

static const char *print_typed_string(Translator *t, const Syntax *s)
{
    const Token *unit = get_token(t, s->args.items[0]) + 1;
    if (s->type->kind != TYPE_INTERVAL || !token_is_any_of(unit, INTERVAL_UNITS))
        return print_cast(t, s->args.items[0], s->type);
    return arena_printf(t->arena, "(INTERVAL %s %s)", print_expression(t, s->args.items[0]), unit->value);
}

/* Prints the text that the regular expression `s`, an operator or a call, searches. */
static const char *print_regex_subject(Translator *t, const Syntax *s)
{
    const Syntax *pattern = s->args.items[1], *flags = vec_last(&s->args);
    bool is_literal = pattern->kind == SYNTAX_STRING;
    bool is_similar = pattern->kind == SYNTAX_CALL && g_str_equal(vec_last(&pattern->names), "similar_to_escape");
    bool has_class = is_literal ? strchr(pattern->text, '\\') || strstr(pattern->text, "[:") : !is_similar;
    bool ignores_case = s->kind == SYNTAX_OPERATOR
                            ? strchr(s->text, '*') != nullptr
                            : flags != pattern && flags->kind == SYNTAX_STRING && strchr(flags->text, 'i');
    const char *sql = print_expression(t, s->args.items[0]);
    return has_class || ignores_case ? arena_printf(t->arena, "check_ascii(%s)", sql) : sql;
}

static const char *print_operator(Translator *t, const Syntax *s)
{
    Arena *a = t->arena;
    const char *name = s->text;
    bool is_regex = s->args.len == 2 && str_in_list(name, "~ ~* !~ !~*");
    const char *first = is_regex ? print_regex_subject(t, s) : print_expression(t, s->args.items[0]);
    if (s->args.len == 2)
        return arena_printf(a, "%s(%s %s %s)", str_in_list(name, "->> #>>") ? "check_json_text" : "", first, name,
                            print_expression(t, s->args.items[1]));
    bool is_postfix = g_str_has_prefix(s->text, "is ");
    return arena_printf(a, "(%s %s)", is_postfix ? first : name, is_postfix ? name : first);
}

static const char *print_frame_bound(Translator *t, unsigned options, const Syntax *offset)
{
    if (offset)
        return arena_printf(t->arena, "%s %s", print_expression(t, offset),
                            options & FRAME_START_OFFSET_PRECEDING ? "PRECEDING" : "FOLLOWING");
    return options & FRAME_START_UNBOUNDED_PRECEDING   ? "UNBOUNDED PRECEDING"
           : options & FRAME_START_UNBOUNDED_FOLLOWING ? "UNBOUNDED FOLLOWING"
                                                       : "CURRENT ROW";
}

static void add_window(Translator *t, Text *sql, const WindowSyntax *w)
{
    unsigned options = w->frame_options;
    text_printf(sql, " OVER (%s%s%s", w->partition.len ? "PARTITION BY " : "", print_expressions(t, &w->partition),
                print_order(t, &w->order));
    if (w->unit != FRAME_DEFAULT)
        text_printf(sql, " %s BETWEEN %s AND %s%s", w->unit == FRAME_ROWS ? "ROWS" : "RANGE",
                    print_frame_bound(t, options, w->start), print_frame_bound(t, options >> 1, w->end),
                    options & FRAME_EXCLUDE_CURRENT_ROW ? " EXCLUDE CURRENT ROW" : "");
    text_add_char(sql, ')');
}

static const char *print_arguments(Translator *t, const Syntax *call, unsigned flags)
{
    Strings items = {};
    vec_each (argument, &call->args) {
        bool is_subject = !items.len && call->args.len > 1 && g_str_has_prefix(vec_last(&call->names), "regexp_");
        const char *sql = is_subject ? print_regex_subject(t, call) : print_expression(t, *argument);
        const char *check = flags & FUNCTION_PRINTS    ? "check_text"
                            : flags & FUNCTION_ENCODES ? "check_encoding"
                                                       : nullptr;
        vec_push(t->arena, &items,
                 check && !is_untyped(*argument) ? arena_printf(t->arena, "%s(%s)", check, sql) : sql);
    }
    if (call->variadic && items.len)
        vec_last(&items) = arena_printf(t->arena, "VARIADIC %s", vec_last(&items));
    return !items.len && g_str_equal(vec_last(&call->names), "count") ? "*" : strlist_join(t->arena, &items, ", ");
}

static const char *print_rounding(Translator *t, const Syntax *operand, const Syntax *digits)
{
    bool is_exact = operand->kind != SYNTAX_CALL || str_in_list(vec_last(&operand->names), "avg sum min max");
    const char *sql = is_exact ? print_cast(t, operand, get_scalar_type(TYPE_DECIMAL)) : print_expression(t, operand);
    return arena_printf(t->arena, is_exact ? "round(%s, %s)" : "round_approximate((%s)::text::numeric, %s)", sql,
                        print_expression(t, digits));
}

static const char *print_call(Translator *t, const Syntax *call)
{
    /* compatibility.sql hides these for decimals, because their last digits differ. */
    bool is_approximate =
        call == t->rounded_operand && str_in_list(vec_last(&call->names), "exp ln log log10 sqrt pow power");
    if ((t->rounded_operand = get_rounded_operand(call)))
        return print_rounding(t, t->rounded_operand, call->args.items[1]);
    unsigned flags = find_function_info(call)->flags;
    const char *name = flags & FUNCTION_CLOCK ? "now" : vec_last(&call->names);
    /* In PostgreSQL, first_value and last_value are only window functions, and have no IGNORE NULLS. */
    bool is_edge = str_in_list(name, "first_value last_value"), is_reversed = is_edge && !call->over && *name == 'f';
    if (is_edge && call->ignore_nulls)
        name = *name == 'f' && call->over ? "first_non_null" : "last_non_null";
    else if (is_edge && !call->over)
        name = "last_input";
    else if (call->ignore_nulls)
        mark_different(t, DIFFERENCE_missing_functions);

    Text sql = {.arena = t->arena};
    text_add(&sql, is_approximate ? "pg_catalog." : "");
    const char *order = print_sort_keys(t, &call->order, is_reversed);
    text_printf(&sql, "%s(%s%s%s%s)", flags & FUNCTION_KEYWORD ? name : sql_quote_identifier(t->arena, name),
                call->distinct ? "DISTINCT " : "", print_arguments(t, call, flags),
                call->within_group ? ") WITHIN GROUP (" : "", order);
    if (call->filter)
        text_printf(&sql, " FILTER (WHERE %s)", print_expression(t, call->filter));
    if (call->over)
        add_window(t, &sql, call->over);
    return flags & FUNCTION_DECODES ? arena_printf(t->arena, "check_json_text(%s)", text_str(&sql)) : text_str(&sql);
}

static const char *print_case(Translator *t, const Syntax *s)
{
    Text sql = {.arena = t->arena};
    text_printf(&sql, "CASE %s", s->operand ? print_expression(t, s->operand) : "");
    for (size_t i = 0; i < s->args.len; i++)
        text_printf(&sql, " %s %s",
                    i % 2                  ? "THEN"
                    : i + 1 == s->args.len ? "ELSE"
                                           : "WHEN",
                    print_expression(t, s->args.items[i]));
    text_add(&sql, " END");
    return text_str(&sql);
}

/* The tree does not say which bound of a slice is omitted. A lower bound precedes the colon. */
static bool is_lower_bound(const Translator *t, const Syntax *bound)
{
    const Token *token = get_token(t, bound);
    while (token->kind != TOKEN_END && !token_is_any_of(token, ": ]"))
        token = token_is(token, "[") ? skip_group(token) : token + 1;
    return token_is(token, ":");
}

static const char *print_slice(Translator *t, const Syntax *s)
{
    const char *bounds[2] = {"", ""};
    for (size_t i = 1; i < s->args.len; i++)
        bounds[s->args.len == 3 ? i - 1 : !is_lower_bound(t, s->args.items[i])] = print_expression(t, s->args.items[i]);
    return arena_printf(t->arena, "(%s)[%s:%s]", print_expression(t, s->args.items[0]), bounds[0], bounds[1]);
}

static const char *print_column(Translator *t, const Syntax *s)
{
    /* Relations are printed under an alias, which has no schema. */
    size_t qualifier_index = s->names.len - (s->kind == SYNTAX_COLUMN);
    const char *name = s->kind == SYNTAX_STAR ? "*" : sql_quote_identifier(t->arena, vec_last(&s->names));
    return qualifier_index ? arena_printf(t->arena, "%s.%s",
                                          sql_quote_identifier(t->arena, s->names.items[qualifier_index - 1]), name)
                           : name;
}

static const char *print_grouping(Translator *t, const Syntax *s)
{
    Strings sets = {};
    vec_each (set, &s->args)
        vec_push(t->arena, &sets, arena_printf(t->arena, "(%s)", print_expressions(t, &(*set)->args)));
    return arena_printf(t->arena, "%s (%s)", g_str_equal(s->text, "sets") ? "grouping sets" : s->text,
                        strlist_join(t->arena, &sets, ", "));
}

static const char *print_number(Translator *t, const char *text)
{
    constexpr size_t MAX_EXACT_LENGTH = 28;
    bool may_be_rounded = strlen(text) > MAX_EXACT_LENGTH || strpbrk(text, "eE");
    return may_be_rounded ? arena_printf(t->arena, "fit_decimal(%s)", text) : arena_printf(t->arena, "(%s)", text);
}

const char *print_expression(Translator *t, const Syntax *s)
{
    Arena *a = t->arena;
    Syntax *const *args = s->args.items;
    const char *negation = s->negated ? "NOT " : "";
    switch (s->kind) {
    case SYNTAX_NUMBER: return print_number(t, s->text);
    case SYNTAX_STRING: return sql_quote_string(a, s->text);
    case SYNTAX_BOOL: return s->text;
    case SYNTAX_NULL: return "NULL";
    case SYNTAX_COLUMN:
    case SYNTAX_STAR: return print_column(t, s);
    case SYNTAX_FIELD:
        return arena_printf(a, "(%s).%s", print_expression(t, args[0]), sql_quote_identifier(a, s->text));
    case SYNTAX_OPERATOR: return print_operator(t, s);
    case SYNTAX_ANY: {
        const Token *quantifier = find_token(get_token(t, s), "any some all");
        return arena_printf(a, "(%s %s %s (%s))", print_expression(t, args[0]), s->text,
                            quantifier ? quantifier->value : "any", print_expression(t, args[1]));
    }
    case SYNTAX_BETWEEN:
        return arena_printf(a, "(%s %sBETWEEN %s AND %s)", print_expression(t, args[0]), negation,
                            print_expression(t, args[1]), print_expression(t, args[2]));
    case SYNTAX_IN:
        return arena_printf(a, "(%s %sIN (%s))", print_expression(t, args[0]), negation,
                            print_expressions(t, &(Syntaxes){s->args.items + 1, s->args.len - 1, 0}));
    case SYNTAX_CASE: return print_case(t, s);
    case SYNTAX_CAST: return print_cast(t, args[0], s->type);
    case SYNTAX_TYPED: return print_typed_string(t, s);
    case SYNTAX_CALL: return print_call(t, s);
    case SYNTAX_SCALAR_QUERY: return arena_printf(a, "(%s)", print_query(t, s->query));
    case SYNTAX_EXISTS: return arena_printf(a, "EXISTS (%s)", print_query(t, s->query));
    case SYNTAX_IN_QUERY:
        return arena_printf(a, "(%s IN (%s))", print_expression(t, args[0]), print_query(t, s->query));
    case SYNTAX_ARRAY_QUERY: return arena_printf(a, "ARRAY(%s)", print_query(t, s->query));
    case SYNTAX_ARRAY: return arena_printf(a, "ARRAY[%s]", print_expressions(t, &s->args));
    case SYNTAX_ROW: return arena_printf(a, "ROW(%s)", print_expressions(t, &s->args));
    case SYNTAX_INDEX: return arena_printf(a, "(%s)[%s]", print_expression(t, args[0]), print_expression(t, args[1]));
    case SYNTAX_SLICE: return print_slice(t, s);
    case SYNTAX_GROUPING: return print_grouping(t, s);
    default: break;
    }
    mark_different(t, DIFFERENCE_data_types);
    return arena_printf(a, "unsupported_%u", s->token);
}
