#include "oracle/parser/grammar.h"

#include "oracle/parser/cursor.h"
#include "oracle/parser/pg_text.h"

/* The words that cannot be an alias without AS. */
#define NOT_ALIASES                                                                                               \
    "with explain analyze select where group sort having order top lateral view limit offset fetch union except " \
    "intersect cluster "
static const char NOT_COLUMN_ALIASES[] = NOT_ALIASES "from";
static const char NOT_TABLE_ALIASES[] =
    NOT_ALIASES "on join inner cross full left right natural asof using outer set returning emit window";

/* Bounds backtracking. */
constexpr size_t MAX_STEPS = 4 << 20;

typedef struct Recognizer {
    AnalysisContext *ctx;
    const Token *t;        /* the cursor */
    const Token *farthest; /* the last token at which a rule failed */
    int depth;
    size_t step_count;
} Recognizer;

/* Each rule returns whether it matched, and if so advances the cursor. */
typedef bool GrammarFunction(Recognizer *r);

static GrammarFunction match_expression, match_query, match_joins;

static bool record_failure(Recognizer *r)
{
    r->farthest = r->t > r->farthest ? r->t : r->farthest;
    return false;
}

static bool skip_tokens(Recognizer *r, const char *sequence)
{
    return accept_sequence(&r->t, sequence);
}

static bool skip_any_of(Recognizer *r, const char *words)
{
    bool found = token_is_any_of(r->t, words);
    r->t += found;
    return found;
}

static bool match_tokens(Recognizer *r, const char *sequence)
{
    return skip_tokens(r, sequence) || record_failure(r);
}

/* Consumes one token if `condition` holds. */
static bool match_if(Recognizer *r, bool condition)
{
    r->t += condition;
    return condition || record_failure(r);
}

static bool match_nested(Recognizer *r, GrammarFunction *rule)
{
    if (++r->depth > 4 * MAX_NESTING_DEPTH || ++r->step_count > MAX_STEPS)
        raise_unsupported(r->ctx, "the query nests deeper than the limit of %d", MAX_NESTING_DEPTH);
    bool matches = rule(r);
    r->depth--;
    return matches;
}

/* Like `match_nested`, but restores the cursor on failure. */
static bool try_rule(Recognizer *r, GrammarFunction *rule)
{
    const Token *start = r->t;
    bool matches = match_nested(r, rule);
    r->t = matches ? r->t : start;
    return matches;
}

/* rule {',' rule} */
static bool match_list(Recognizer *r, GrammarFunction *rule)
{
    do
        if (!match_nested(r, rule))
            return false;
    while (skip_tokens(r, ","));
    return true;
}

static bool match_parenthesized_list(Recognizer *r, GrammarFunction *rule)
{
    return match_tokens(r, "(") && match_list(r, rule) && match_tokens(r, ")");
}

/* [keywords expression] */
static bool match_clause(Recognizer *r, const char *keywords)
{
    return !skip_tokens(r, keywords) || match_expression(r);
}

static bool match_identifier(Recognizer *r)
{
    return match_if(r, token_is_name(r->t));
}

static bool match_column_name(Recognizer *r)
{
    return match_if(r, token_is_name(r->t) && !is_reserved_keyword(r->t));
}

static bool match_name(Recognizer *r)
{
    do
        if (!match_identifier(r))
            return false;
    while (skip_tokens(r, "."));
    return true;
}

static bool match_column_list(Recognizer *r)
{
    return match_parenthesized_list(r, match_column_name);
}

static bool match_string(Recognizer *r)
{
    return match_if(r, token_is_string(r->t));
}

static bool match_type(Recognizer *r)
{
    size_t index = r->t - r->ctx->lexed.tokens.items;
    bool matches = try_parse_type(r->ctx, &index);
    r->t = &r->ctx->lexed.tokens.items[index];
    return matches || record_failure(r);
}

/* Consumes a bracketed group whose contents are not examined. */
static bool match_any_group(Recognizer *r)
{
    r->t = skip_group(r->t);
    return true;
}

static bool match_subquery(Recognizer *r)
{
    return match_tokens(r, "(") && match_nested(r, match_query) && match_tokens(r, ")");
}

static bool is_subquery_next(const Recognizer *r)
{
    return token_is(r->t, "(") && token_is_any_of(r->t + 1, "select with");
}

/* subquery | '(' expression {',' expression} ')' */
static bool match_subquery_or_list(Recognizer *r)
{
    return is_subquery_next(r) ? match_subquery(r) : match_parenthesized_list(r, match_expression);
}

/* expression [ASC | DESC] [NULLS (FIRST | LAST)] */
static bool match_sort_key(Recognizer *r)
{
    if (!match_expression(r))
        return false;
    skip_any_of(r, "asc desc");
    (void)(skip_tokens(r, "nulls first") || skip_tokens(r, "nulls last"));
    return true;
}

static bool match_order_by(Recognizer *r)
{
    return !skip_tokens(r, "order by") || match_list(r, match_sort_key);
}

static bool match_frame_bound(Recognizer *r)
{
    return skip_tokens(r, "current row")
           || ((skip_tokens(r, "unbounded") || match_expression(r))
               && match_if(r, token_is_any_of(r->t, "preceding following")));
}

/* units (BETWEEN bound AND bound | WITH GAP expression | bound) [EXCLUDE ...] */
static bool match_frame(Recognizer *r)
{
    return match_if(r, token_is_any_of(r->t, "rows range groups session"))
           && (skip_tokens(r, "between")    ? match_frame_bound(r) && match_tokens(r, "and") && match_frame_bound(r)
               : skip_tokens(r, "with gap") ? match_expression(r)
                                            : match_frame_bound(r))
           && (!skip_tokens(r, "exclude") || skip_tokens(r, "current row") || skip_any_of(r, "group ties")
               || match_tokens(r, "no others"));
}

static bool match_window(Recognizer *r)
{
    return match_tokens(r, "(") && (!skip_tokens(r, "partition by") || match_list(r, match_expression))
           && match_order_by(r) && (token_is(r->t, ")") || match_frame(r)) && match_tokens(r, ")");
}

/* [(name | '(' expression ')') {'.' name} '.'] '*' [EXCEPT list] */
static bool match_wildcard(Recognizer *r)
{
    if (token_is(r->t, "(")) {
        if (!token_is(skip_group(r->t), ".") || !match_subquery_or_list(r))
            return false;
        r->t++;
    }
    while (token_is_name(r->t) && token_is(r->t + 1, "."))
        r->t += 2;
    return skip_tokens(r, "*") && (!skip_tokens(r, "except") || match_parenthesized_list(r, match_expression));
}

/* [VARIADIC] [name '=>'] (SECRET name [AS FILE] | wildcard | expression) */
static bool match_argument(Recognizer *r)
{
    skip_tokens(r, "variadic");
    r->t += token_is_name(r->t) && token_is(r->t + 1, "=>") ? 2 : 0;
    if (r->ctx->behavior_flags->secret_arguments && skip_tokens(r, "secret"))
        return match_name(r) && (skip_tokens(r, "as file") || true);
    return try_rule(r, match_wildcard) || match_expression(r);
}

static bool match_arguments(Recognizer *r)
{
    if (!match_tokens(r, "("))
        return false;
    if (skip_tokens(r, ")"))
        return true;
    skip_any_of(r, "all distinct");
    return match_list(r, match_argument) && match_order_by(r)
           && (skip_tokens(r, "ignore nulls )") || match_tokens(r, ")"));
}

/* name [arguments [WITHIN GROUP ...] [FILTER ...] [OVER ...]] */
static bool match_name_or_call(Recognizer *r)
{
    if (!match_name(r))
        return false;
    if (!token_is(r->t, "("))
        return true;
    return match_arguments(r)
           && (!skip_tokens(r, "within group")
               || (match_tokens(r, "( order by") && match_sort_key(r) && match_tokens(r, ")")))
           && (!skip_tokens(r, "filter") || (match_tokens(r, "( where") && match_expression(r) && match_tokens(r, ")")))
           && (!skip_tokens(r, "over") || (token_is(r->t, "(") ? match_window(r) : match_identifier(r)));
}

/* [expression] {WHEN expression THEN expression} [ELSE expression] END */
static bool match_case(Recognizer *r)
{
    if (!token_is(r->t, "when") && !match_expression(r))
        return false;
    while (skip_tokens(r, "when"))
        if (!match_expression(r) || !match_tokens(r, "then") || !match_expression(r))
            return false;
    return match_clause(r, "else") && match_tokens(r, "end");
}

/* The arguments of EXTRACT, SUBSTRING, POSITION, OVERLAY and TRIM, with keywords or commas in any order between them.
 */
static bool match_special_arguments(Recognizer *r)
{
    if (!match_tokens(r, "("))
        return false;
    skip_any_of(r, "both leading trailing");
    skip_tokens(r, "from");
    do
        if (!match_expression(r))
            return false;
    while (skip_any_of(r, ", from for placing"));
    return match_tokens(r, ")");
}

static bool match_array_element(Recognizer *r)
{
    if (!skip_tokens(r, "["))
        return match_expression(r);
    return skip_tokens(r, "]") || (match_list(r, match_array_element) && match_tokens(r, "]"));
}

static bool match_map_entry(Recognizer *r)
{
    return match_expression(r) && match_tokens(r, ":") && match_expression(r);
}

/* string [unit] [precision] [TO unit [precision]] */
static bool match_interval(Recognizer *r)
{
    if (!match_string(r))
        return false;
    do {
        skip_any_of(r, INTERVAL_UNITS);
        r->t = token_is(r->t, "(") ? skip_group(r->t) : r->t;
    } while (skip_tokens(r, "to"));
    return true;
}

/* type string, for a type that is a keyword */
static bool match_typed_string(Recognizer *r)
{
    size_t index = r->t - r->ctx->lexed.tokens.items;
    if (!token_is_any_of(
            r->t,
            "boolean bool float real double smallint int integer bigint string varchar char character "
            "uuid date timestamp time text struct bytea numeric decimal dec jsonb variant regclass regproc map vector")
        || !try_parse_type(r->ctx, &index) || !token_is_string(&r->ctx->lexed.tokens.items[index]))
        return false;
    r->t = &r->ctx->lexed.tokens.items[index + 1];
    return true;
}

static bool match_word_operand(Recognizer *r)
{
    if (skip_any_of(r, "true false null") || match_typed_string(r))
        return true;
    if (skip_tokens(r, "interval"))
        return match_interval(r);
    if (skip_tokens(r, "case"))
        return match_case(r);
    if (skip_any_of(r, "cast try_cast"))
        return match_tokens(r, "(") && match_expression(r) && match_tokens(r, "as") && match_type(r)
               && match_tokens(r, ")");
    if (skip_tokens(r, "exists"))
        return match_subquery(r);
    if (token_is(r->t, "position") && token_is(r->t + 1, "("))
        return r->t++, match_any_group(r);
    if (skip_any_of(r, "extract substring overlay trim position"))
        return match_special_arguments(r);
    if (skip_tokens(r, "row"))
        return skip_tokens(r, "( )") || match_parenthesized_list(r, match_expression);
    if (token_is(r->t, "array") && token_is_any_of(r->t + 1, "( ["))
        return token_is(++r->t, "(") ? match_subquery(r) : match_array_element(r);
    if (skip_tokens(r, "map {"))
        return skip_tokens(r, "}") || (match_list(r, match_map_entry) && match_tokens(r, "}"));
    if (skip_any_of(r, "all any some"))
        return is_subquery_next(r) ? record_failure(r)
                                   : match_tokens(r, "(") && match_expression(r) && match_tokens(r, ")");
    if (is_reserved_keyword(r->t) && !(token_is_any_of(r->t, "left right") && token_is(r->t + 1, "(")))
        return record_failure(r);
    return (!skip_tokens(r, "aggregate") || match_tokens(r, ":")) && match_name_or_call(r);
}

static bool is_operator(const Token *t)
{
    return t->kind == TOKEN_SYMBOL && *t->value && strchr("+-*/<>=~!@#%^&|`?", *t->value) && !token_is(t, "=>");
}

/* OPERATOR '(' ... ')' */
static bool skip_qualified_operator(Recognizer *r)
{
    if (!token_is(r->t, "operator") || !token_is(r->t + 1, "("))
        return false;
    r->t++;
    return match_any_group(r);
}

/* {prefix_operator | '|' names '|'} operand */
static bool match_operand(Recognizer *r)
{
    while (true) {
        if (skip_tokens(r, "|")) {
            if (!match_list(r, match_identifier) || !match_tokens(r, "|"))
                return false;
        } else if (token_is(r->t, "not")
                   || (is_operator(r->t) && !token_is_any_of(r->t, "* / % ^ = < > <= >= <> !="))) {
            r->t++;
        } else if (!skip_qualified_operator(r)) {
            break;
        }
    }
    if (token_is_name(r->t))
        return match_word_operand(r);
    if (!token_is(r->t, "("))
        return match_if(r, r->t->kind != TOKEN_SYMBOL && r->t->kind != TOKEN_END);
    if (!match_subquery_or_list(r))
        return false;
    return !skip_tokens(r, ".") || match_name(r);
}

/* [NOT] (TRUE | FALSE | UNKNOWN | NULL | JSON ...), after IS */
static bool match_is_test(Recognizer *r)
{
    skip_tokens(r, "not");
    if (!skip_tokens(r, "json"))
        return match_if(r, token_is_any_of(r->t, "true false unknown null"));
    skip_any_of(r, "value array object scalar");
    if (skip_tokens(r, "with unique") || skip_tokens(r, "without unique"))
        skip_tokens(r, "keys");
    return true;
}

/* [expression] [':' [expression]] ']' */
static bool match_subscript(Recognizer *r)
{
    return (token_is(r->t, ":") || match_expression(r))
           && (!skip_tokens(r, ":") || token_is(r->t, "]") || match_expression(r)) && match_tokens(r, "]");
}

static bool skip_infix_operator(Recognizer *r)
{
    static const char *const SEQUENCES[] = {
        "is distinct from", "is not distinct from", "at time zone", "not between", "not like",
        "not ilike",        "not similar to",       "similar to"};
    if (is_operator(r->t))
        return r->t++, true;
    for (size_t i = 0; i < COUNT(SEQUENCES); i++)
        if (skip_tokens(r, SEQUENCES[i]))
            return true;
    return skip_any_of(r, "and or xor between like ilike") || skip_qualified_operator(r);
}

/* Precedence does not decide what parses, so this is a flat sequence of operands and operators. */
static bool match_operator_chain(Recognizer *r)
{
    for (bool matches = match_operand(r); matches;) {
        if (skip_infix_operator(r))
            matches = match_operand(r);
        else if (skip_tokens(r, "is"))
            matches = match_is_test(r);
        else if (skip_tokens(r, "in") || skip_tokens(r, "not in"))
            matches = match_subquery_or_list(r);
        else if (skip_tokens(r, "::"))
            matches = match_type(r);
        else if (skip_tokens(r, "["))
            matches = match_subscript(r);
        else if (skip_tokens(r, "collate"))
            matches = match_name(r);
        else if (token_is(r->t, "escape") && token_is_string(r->t + 1))
            r->t += 2;
        else if (token_is_any_of(r->t, "all any some"))
            matches = match_word_operand(r);
        else
            return !token_is_any_of(r->t, "isnull notnull") || record_failure(r);
    }
    return false;
}

static bool match_expression(Recognizer *r)
{
    return match_nested(r, match_operator_chain);
}

/* [AS name | name], where `excluded` lists the words that need AS. */
static bool match_alias(Recognizer *r, const char *excluded)
{
    if (skip_tokens(r, "as"))
        return match_identifier(r);
    r->t += token_is_name(r->t) && !token_is_any_of(r->t, excluded);
    return true;
}

static bool match_select_item(Recognizer *r)
{
    return try_rule(r, match_wildcard) || (match_expression(r) && match_alias(r, NOT_COLUMN_ALIASES));
}

static bool is_broadcast_next(const Recognizer *r)
{
    return token_is(r->t, "broadcast") && token_is_any_of(r->t + 1, "inner join left");
}

static bool match_table_alias(Recognizer *r)
{
    const Token *start = r->t;
    if (is_match_clause(r->ctx, r->t) || is_broadcast_next(r))
        return true;
    return match_alias(r, NOT_TABLE_ALIASES) && (r->t == start || !token_is(r->t, "(") || match_column_list(r));
}

static bool match_derived_table(Recognizer *r)
{
    return match_subquery(r) && match_table_alias(r);
}

/* name (arguments [WITH ORDINALITY] | [FOR (SYSTEM_TIME | SYSTEM_VERSION) AS OF expression]) [alias] */
static bool match_named_table(Recognizer *r)
{
    if (!match_name(r))
        return false;
    if (token_is(r->t, "("))
        return match_arguments(r) && (skip_tokens(r, "with ordinality") || true) && match_table_alias(r);
    return match_clause(r, "for system_time as of") && match_clause(r, "for system_version as of")
           && match_table_alias(r);
}

/* '(' joins ')', where a single table needs a join or further parentheses */
static bool match_nested_join(Recognizer *r)
{
    const Token *open = r->t++, *join = find_token(open, "join");
    return match_nested(r, match_joins) && (join && join < r->t ? match_tokens(r, ")") : record_failure(r));
}

static bool match_table_factor(Recognizer *r)
{
    bool matches = skip_tokens(r, "lateral") ? match_derived_table(r)
                   : !token_is(r->t, "(")    ? match_named_table(r)
                   : token_is_any_of(r->t + 1, "select with values")
                       ? match_derived_table(r)
                       : (token_is(r->t + 1, "(") && try_rule(r, match_derived_table)) || match_nested_join(r);
    if (matches && is_match_clause(r->ctx, r->t))
        return r->t++, match_any_group(r) && match_table_alias(r);
    return matches;
}

/* Only an inner join that is not NATURAL needs ON or USING. */
static bool match_joins(Recognizer *r)
{
    for (bool matches = match_table_factor(r); matches;) {
        const Token *start = r->t;
        r->t += is_broadcast_next(r);
        bool has_no_condition = skip_any_of(r, "cross natural");
        skip_tokens(r, "asof");
        bool is_outer = skip_any_of(r, "left right full");
        skip_tokens(r, is_outer ? "outer" : "inner");
        if (r->t == start && !token_is(r->t, "join"))
            return true;
        matches = match_tokens(r, "join") && match_table_factor(r)
                  && (has_no_condition
                      || (skip_tokens(r, "using") ? match_column_list(r)
                          : skip_tokens(r, "on")  ? match_expression(r)
                                                  : is_outer || record_failure(r)));
    }
    return false;
}

static bool match_grouping_set(Recognizer *r)
{
    return skip_tokens(r, "( )") || match_expression(r);
}

static bool match_group_item(Recognizer *r)
{
    return skip_tokens(r, "grouping sets") ? match_parenthesized_list(r, match_grouping_set) : match_expression(r);
}

static bool match_named_window(Recognizer *r)
{
    return match_identifier(r) && match_tokens(r, "as") && match_window(r);
}

static bool match_select(Recognizer *r)
{
    if (skip_tokens(r, "distinct on") ? !match_parenthesized_list(r, match_expression)
                                      : (skip_any_of(r, "all distinct"), false))
        return false;
    if (!match_list(r, match_select_item) || (skip_tokens(r, "from") && !match_list(r, match_joins)))
        return false;
    if (token_is(r->t, "lateral") && token_is(r->t + 1, "view"))
        raise_unsupported(r->ctx, "LATERAL VIEW is not modeled");
    return match_clause(r, "where") && (!skip_tokens(r, "group by") || match_list(r, match_group_item))
           && match_clause(r, "having") && (!skip_tokens(r, "window") || match_list(r, match_named_window));
}

static bool match_values_row(Recognizer *r)
{
    return match_parenthesized_list(r, match_expression);
}

/* body {(UNION | INTERSECT | EXCEPT) [ALL] [CORRESPONDING [BY columns]] body} */
static bool match_query_body(Recognizer *r)
{
    while (skip_tokens(r, "select")   ? match_select(r)
           : skip_tokens(r, "values") ? match_list(r, match_values_row)
                                      : match_subquery(r)) {
        if (!skip_any_of(r, "union intersect except"))
            return true;
        skip_tokens(r, "all");
        if (skip_tokens(r, "corresponding") && skip_tokens(r, "by") && !match_column_list(r))
            return false;
    }
    return false;
}

/* name [columns] AS (subquery | CHANGELOG FROM name [KEY columns] [DISTRIBUTED BY columns]) */
static bool match_cte(Recognizer *r)
{
    if (!match_column_name(r) || (token_is(r->t, "(") && !match_column_list(r)) || !match_tokens(r, "as"))
        return false;
    if (!skip_tokens(r, "changelog from"))
        return match_subquery(r);
    return match_name(r) && (!skip_tokens(r, "key") || match_column_list(r))
           && (!skip_tokens(r, "distributed by") || match_column_list(r));
}

/* {LIMIT (ALL | expression) | OFFSET number ['::' BIGINT] [ROW | ROWS]} [FETCH ...] */
static bool match_limits(Recognizer *r)
{
    for (int i = 0; i < 2; i++) {
        if (!skip_tokens(r, "limit all") && !match_clause(r, "limit"))
            return false;
        if (skip_tokens(r, "offset")) {
            if (!match_if(r, r->t->kind == TOKEN_NUMBER))
                return false;
            skip_tokens(r, ":: bigint");
            skip_any_of(r, "row rows");
        }
    }
    if (!skip_tokens(r, "fetch first") && !skip_tokens(r, "fetch next"))
        return true;
    r->t += r->t->kind == TOKEN_NUMBER;
    return match_if(r, token_is_any_of(r->t, "row rows")) && (skip_tokens(r, "with ties") || match_tokens(r, "only"));
}

static bool match_query(Recognizer *r)
{
    if ((skip_tokens(r, "with recursive") || skip_tokens(r, "with")) && !match_list(r, match_cte))
        return false;
    return match_query_body(r) && match_order_by(r) && match_limits(r);
}

/* Whether the statement can continue with `t`, although the caller counted it as part of the query or expression. */
static bool may_follow(const AnalysisContext *ctx, const Token *t)
{
    return token_is(ctx->lexed.tokens.items, "create") && token_is_any_of(t, "null engine validate from");
}

size_t find_syntax_error(AnalysisContext *ctx, GrammarRule rule, TokenRange range)
{
    const Token *tokens = ctx->lexed.tokens.items, *first = &tokens[range.first];
    const Token *returning = find_token(tokens, "returning");
    Recognizer r = {.ctx = ctx, .t = first, .farthest = first};
    bool matches = rule == GRAMMAR_QUERY            ? match_query(&r)
                   : returning && returning < first ? match_select_item(&r)
                                                    : match_expression(&r);
    if (matches && (r.t >= &tokens[range.end] || may_follow(ctx, r.t)))
        return 0;
    return (matches ? r.t : r.farthest) - tokens;
}
