#include "harness/usersql/references.h"

#include "common/strutil.h"

/* The server resolves overloads, so defining an SQL function with one of these names does not make a call safe. */
static const char UNSAFE_BUILTINS[] = "ai_decide file_scan mssql_query mysql_query openai_embedding pg_cancel_backend "
                                      "pg_terminate_backend postgres_query rw_license rw_table rw_warmup set_config";

typedef enum Clause {
    CLAUSE_OTHER,      /* outside a query: any name can be a relation */
    CLAUSE_FROM,       /* relations, table functions and aliases */
    CLAUSE_ON,         /* a join condition, which a comma ends */
    CLAUSE_EXPRESSION, /* a three-part name is a column */
    CLAUSE_ARGUMENTS,  /* of a table function or special syntax: relations and expressions, but no aliases */
} Clause;

/* Returns the clause after the token `t`. `previous` precedes it, and `first` starts the statement. */
static Clause advance_clause(Clause clause, const Token *first, const Token *previous, const Token *t)
{
    /* The server accepts a keyword as a relation name or an alias. */
    if (token_is(previous, ".") || (clause == CLAUSE_FROM && token_is_any_of(previous, "from join as ,")))
        return clause;
    if (token_is(t, "from") && token_is(previous, "distinct") && previous > first
        && token_is_any_of(previous - 1, "is not"))
        return clause;
    if (token_is_any_of(t, "from join") || (clause == CLAUSE_ON && token_is(t, ",")))
        return CLAUSE_FROM;
    if (token_is(t, "on") && clause == CLAUSE_FROM)
        return CLAUSE_ON;
    if (token_is_any_of(t, "select where having returning")
        || (token_is(t, "by") && token_is_any_of(previous, "group order")))
        return CLAUSE_EXPRESSION;
    return clause;
}

/* Returns the clause inside a bracket that follows `previous`. */
static Clause enter_group(Clause clause, const Token *previous)
{
    if (clause == CLAUSE_FROM && !token_is_any_of(previous, "from join lateral , ("))
        return CLAUSE_ARGUMENTS;
    return clause == CLAUSE_ON ? CLAUSE_EXPRESSION : clause;
}

/* Returns the token after the parenthesis `open` if it encloses only column names and their types; else null. */
static const Token *skip_column_list(const Token *open)
{
    const Token *t = open + 1;
    while (token_is_name(t) || token_is_any_of(t, ", [ ]"))
        t++;
    return t > open + 1 && token_is(t, ")") ? t + 1 : nullptr;
}

/* Whether `name`, which ends before the parenthesis `open`, is a function and not a relation or an alias. */
static bool is_call(const StatementHeader *h, Clause clause, const Token *previous, const Token *name,
                    const Token *open)
{
    if (name == h->name || token_is_any_of(previous, "into references")
        || (previous == h->lexed.tokens.items && token_is_any_of(previous, "prepare execute copy")))
        return false;
    if (clause == CLAUSE_OTHER && h->object == OBJECT_INDEX && token_is_any_of(previous, "on using"))
        return false;
    if (token_is(previous, "encode") && token_is_any_of(name, "avro bytes csv json native parquet protobuf template"))
        return false;
    const Token *after = skip_column_list(open);
    bool is_cte = after && token_is(after, "as") && token_is(after + 1, "(");
    bool follows_relation = token_is_any_of(previous, "as ) ordinality")
                            || (token_is_name(previous) && !is_query_keyword(previous)
                                && !token_is_any_of(previous, "of zone lateral escape"));
    return !is_cte && !(after && clause == CLAUSE_FROM && follows_relation);
}

static bool is_safe_name(const Token *name, const Token *end)
{
    return is_safe_builtin(end[-1].value)
           && (end == name + 1 || str_in_list(name->value, "pg_catalog rw_catalog information_schema"));
}

/* `body` is the literal that contains the statement `h`, or null. */
static void add_references(Arena *a, const StatementHeader *h, const Token *body, References *out)
{
    Vec(Clause) outer = {};
    Clause clause = CLAUSE_OTHER;
    const Token *first = h->lexed.tokens.items;
    for (const Token *t = first; t->kind != TOKEN_END; t++) {
        const Token *previous = t > first ? t - 1 : &vec_last(&h->lexed.tokens), *end = skip_name(t);
        if (end > t && token_is(end, "(") && !is_safe_name(t, end) && is_call(h, clause, previous, t, end))
            vec_push(a, &out->calls, (Call){end - 1, body ? body : end});
        /* The server rejects a relation name with more than three parts. */
        bool can_be_relation =
            (clause != CLAUSE_EXPRESSION && clause != CLAUSE_ON) || token_is_any_of(previous, "into update table");
        bool is_option_key = token_is(end, "=") || (h->variable && token_is(h->end, "reset") && t > h->end);
        if (end - t == 5 && can_be_relation && !is_option_key)
            vec_push(a, &out->databases, t);
        if (token_is_any_of(t, "( [")) {
            vec_push(a, &outer, clause);
            clause = enter_group(clause, previous);
        } else if (token_is_any_of(t, ") ]")) {
            clause = outer.len ? outer.items[--outer.len] : CLAUSE_OTHER;
        } else if (end > t + 1) {
            t = end - 1;
        } else {
            clause = advance_clause(clause, first, previous, t);
        }
    }
}

References find_references(Arena *a, const StatementHeader *header)
{
    References references = {};
    add_references(a, header, nullptr, &references);
    for (const Token *t = header->end; header->object == OBJECT_FUNCTION && t->kind != TOKEN_END; t++) {
        if (!token_is_string(t) || !token_is(t - 1, "as"))
            continue;
        StatementHeader body = header_parse(a, t->value, strlen(t->value));
        add_references(a, &body, t, &references);
        /* The rest of the body cannot be read, so it counts as a call of the function, which is not defined yet. */
        if (body.lexed.error)
            vec_push(a, &references.calls, (Call){header->end - 1, t});
    }
    return references;
}

bool defines_sql_function(const StatementHeader *header)
{
    bool is_sql = false;
    for (const Token *t = header->end; t->kind != TOKEN_END; t = skip_group(t)) {
        if (token_is(t, "using") || (token_is(t, "language") && !token_is(t + 1, "sql")))
            return false;
        is_sql |= token_is(t, "language");
    }
    return is_sql && header->object == OBJECT_FUNCTION && header_is_create(header);
}

const char *check_calls(Arena *a, SqlFunctions *functions, const StatementHeader *header, const References *references)
{
    vec_each (call, &references->calls)
        if (!map_get(&functions->names, call->name->value))
            return arena_printf(a,
                                "it calls %.63s(), which is neither a built-in function without side effects or "
                                "external access, nor an SQL function defined earlier",
                                call->name->value);
    const char *name = header_get_name_part(header, 0);
    if (defines_sql_function(header) && !str_in_list(str_to_lower(a, name), UNSAFE_BUILTINS))
        map_put(functions->arena, &functions->names, arena_strdup(functions->arena, name), functions);
    return nullptr;
}
