#include "oracle/parser/query_parser.h"

#include "oracle/parser/cursor.h"
#include "oracle/parser/grammar.h"
#include "oracle/parser/pg_text.h"
#include "oracle/parser/syntax_hints.h"

static const char EXPRESSION_PREFIX[] = "select null where";

typedef struct QueryParse {
    const char *prefix;
    TokenRange range;
    const Query *query;
} QueryParse;

static void parse_translated_text(AnalysisContext *ctx, void *data)
{
    QueryParse *p = data;
    PgText text = translate_for_pg(ctx, p->prefix, p->range.first, p->range.end);
    const char *error = nullptr;
    SelectSyntax *select = parse_pg_text(&text, &error, &ctx->prediction->parse_failed);
    if (!select)
        raise_unsupported(ctx, "%s", error);
    if (p->prefix == EXPRESSION_PREFIX
        && (select->kind != SELECT_PLAIN || !select->where || select->order.len || select->group.len || select->limit
            || select->offset || select->having))
        raise_unsupported(ctx, "a query clause where only an expression is expected");
    p->query = arena_new(ctx->arena, Query, select, ctx->sql, ctx->lexed.tokens.items, p->range, text.is_column_start);
}

/* Raises a syntax error if RisingWave's grammar does not allow `range`. */
static void check_grammar(AnalysisContext *ctx, GrammarRule rule, TokenRange range)
{
    size_t index = find_syntax_error(ctx, rule, range);
    if (!index)
        return;
    const Token *t = &ctx->lexed.tokens.items[index];
    /* A string may be a credential, so it is not quoted. */
    const char *found = token_is_string(t) ? "a string" : ctx_printf(ctx, "`%s`", copy_token_text(ctx, t));
    record_rule_hit(ctx, RULE_SYNTAX_ERROR);
    raise_opaque_syntax_error(
        ctx, t->start,
        t->kind == TOKEN_END ? "Syntax error: the statement is incomplete."
                             : ctx_printf(ctx, "Syntax error: RisingWave's grammar does not allow %s here.", found),
        suggest_syntax_fix(ctx, t));
}

/* Rejects the syntax that the server parses and then fails to bind. */
static void check_unbound_syntax(AnalysisContext *ctx, TokenRange range)
{
    for (size_t i = range.first; i < range.end; i++) {
        const Token *t = &ctx->lexed.tokens.items[i];
        reject_if(ctx, t->kind == TOKEN_SYMBOL && strchr(t->value, '`'), t->start,
                  "A backtick is an operator character, not a quote.", "Quote a name with double quotes.");
        reject_if(ctx, token_is(t, "=>"), t->start, "RisingWave has no named arguments.",
                  "Pass the arguments by position.");
        reject_if(ctx, token_is(t, "try_cast") && token_is(t + 1, "(") && i && !token_is(t - 1, "."), t->start,
                  "RisingWave does not implement TRY_CAST.", "Use CAST inside a CASE that tests the value.");
    }
}

static const Query *parse_with_prefix(AnalysisContext *ctx, const char *prefix, TokenRange range)
{
    QueryParse p = {.prefix = prefix, .range = range};
    if (try_analysis_step(ctx, parse_translated_text, &p))
        return p.query;
    if (ctx->prediction->outcome == OUTCOME_UNKNOWN && (!*prefix || prefix == EXPRESSION_PREFIX)) {
        check_grammar(ctx, *prefix ? GRAMMAR_EXPRESSION : GRAMMAR_QUERY, range);
        check_unbound_syntax(ctx, range);
    }
    propagate_error(ctx);
}

const Query *parse_query(AnalysisContext *ctx, TokenRange range)
{
    return parse_with_prefix(ctx, "", range);
}

const Query *parse_select_all(AnalysisContext *ctx, TokenRange range)
{
    return parse_with_prefix(ctx, "select * from", range);
}

const Syntax *parse_expression(AnalysisContext *ctx, TokenRange range)
{
    return parse_with_prefix(ctx, EXPRESSION_PREFIX, range)->select->where;
}

/* The copy of `ctx` shares its prediction and jump target, so errors propagate as usual. */
const Query *parse_query_text(AnalysisContext *ctx, const char *sql)
{
    AnalysisContext inner = *ctx;
    inner.sql = sql;
    inner.len = strlen(sql);
    inner.lexed = lex_sql(ctx->arena, sql, inner.len);
    if (inner.lexed.error || !token_is_any_of(inner.lexed.tokens.items, "select with values ("))
        raise_opaque_syntax_error(ctx, 0, "The definition is not a valid query.",
                                  "Write a SELECT, and close its quotes.");
    return parse_query(&inner, (TokenRange){0, inner.lexed.tokens.len - 1});
}
