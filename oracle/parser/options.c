#include "oracle/parser/options.h"

#include "oracle/base/errors.h"

#include <strings.h>

/* FIXED '(' [name '->' name {',' name '->' name}] ')' */
static bool try_parse_fixed_order(AnalysisContext *ctx, Strategy *strategy)
{
    const Token *word = peek_token(ctx, 0);
    if (!token_is_name(word) || strcasecmp(word->value, "fixed") != 0
        || (word->kind == TOKEN_QUOTED && ctx->behavior_flags->unquoted_keywords))
        return false;
    ctx->token_index++;
    if (accept_tokens(ctx, "( )"))
        return true;
    if (!accept_tokens(ctx, "("))
        return false;
    do {
        NamedEdge edge;
        if (!try_parse_object_name(ctx, &edge.before) || !accept_tokens(ctx, "->")
            || !try_parse_object_name(ctx, &edge.after))
            return false;
        vec_push(ctx->arena, &strategy->edges, edge);
    } while (accept_tokens(ctx, ","));
    return accept_tokens(ctx, ")");
}

/* The strategy that the quoted value `text` most likely intends. */
static const char *suggest_strategy(AnalysisContext *ctx, const char *text)
{
    text = str_trim(ctx->arena, text);
    const char *lower = str_to_lower(ctx->arena, text);
    if (str_in_list(lower, "auto none default"))
        return str_to_upper(ctx->arena, text);
    if (!strstr(text, "->"))
        return "FIXED(first -> second)";
    return str_has_prefix(lower, "fixed") && strchr(text, '(') ? text : ctx_printf(ctx, "FIXED(%s)", text);
}

/* The server's caret is always at the strategy's first token; the diagnostic points at the invalid token. */
static void diagnose_strategy_error(AnalysisContext *ctx, const Token *first)
{
    const Token *error_token = peek_token(ctx, 0);
    if (first->kind == TOKEN_STRING || first->kind == TOKEN_ESCAPED
        || (first->kind == TOKEN_QUOTED && error_token == first))
        set_diagnostic(ctx, first->start, "A backfill order is not a string: it is written without quotes.",
                       ctx_printf(ctx, "Write backfill_order = %s", suggest_strategy(ctx, first->value)));
    else if (error_token == first)
        set_diagnostic(ctx, first->start, "A backfill order is AUTO, NONE, DEFAULT or FIXED(...).",
                       "Write backfill_order = AUTO, or backfill_order = FIXED(first -> second)");
    else if (token_is(error_token, "->") && token_is_name(error_token - 1))
        set_diagnostic(ctx, error_token->start, "An edge joins exactly two relations, so edges cannot be chained.",
                       "Write one edge for each step: FIXED(a -> b, b -> c)");
    else if (token_is(error_token, ")") && token_is(error_token - 1, ","))
        set_diagnostic(ctx, error_token[-1].start, "The list of edges may not end in a comma.", "Remove the comma.");
    else
        set_diagnostic(ctx, error_token->start,
                       "FIXED takes edges of the form `name -> name`, in parentheses and separated by commas.",
                       "Write it like FIXED(a -> b, b -> c)");
}

/* strategy := DEFAULT | NONE | AUTO | fixed_order */
static Strategy parse_strategy(AnalysisContext *ctx)
{
    size_t first = ctx->token_index;
    Strategy strategy = {.location = peek_offset(ctx)};
    if (accept_tokens(ctx, "default") || accept_tokens(ctx, "none"))
        return strategy;
    strategy.kind = accept_tokens(ctx, "auto") ? STRATEGY_AUTO : STRATEGY_FIXED;
    if (strategy.kind == STRATEGY_AUTO || try_parse_fixed_order(ctx, &strategy))
        return strategy;
    diagnose_strategy_error(ctx, &ctx->lexed.tokens.items[first]);
    record_rule_hit(ctx, RULE_SYNTAX_STRATEGY);
    ctx->token_index = first;
    raise_syntax_error(ctx, "expected backfill order strategy");
}

static void parse_reference(AnalysisContext *ctx, Option *option)
{
    option->reference = parse_object_name(ctx);
    option->value = vec_last(&option->reference.parts);
}

/* value := literal | SECRET name [AS FILE] */
static void parse_option_value(AnalysisContext *ctx, Option *option)
{
    const Token *t = peek_token(ctx, 0);
    if (accept_tokens(ctx, "secret")) {
        option->kind = OPTION_SECRET;
        parse_reference(ctx, option);
        accept_tokens(ctx, "as file");
        return;
    }
    bool boolean = token_is_any_of(t, "true false");
    if (t->kind == TOKEN_WORD && !boolean && !token_is(t, "null")) {
        bool strategy = token_is_any_of(t, "auto none fixed");
        set_diagnostic(ctx, t->start, "An option's value must be a literal.",
                       strategy ? "If this is a backfill order, use the key backfill_order."
                                : "Write a number, or put the value in single quotes.");
        raise_expected(ctx, "a concrete value");
    }
    if (diagnose_if(ctx, t->kind == TOKEN_SYMBOL || t->kind == TOKEN_END || t->kind == TOKEN_PARAMETER, t->start,
                    "An option's value must be a literal, and a number must be unsigned.",
                    "Write an unsigned number, or put the value in single quotes."))
        raise_expected(ctx, "a value");
    bool text = boolean || t->kind == TOKEN_NUMBER || t->kind == TOKEN_STRING || t->kind == TOKEN_ESCAPED;
    option->kind = text ? OPTION_TEXT : OPTION_OTHER;
    option->value = t->value;
    ctx->token_index++;
}

/* option := name '=' (value | strategy | [CONNECTION] name) */
static void parse_option(AnalysisContext *ctx, Options *options)
{
    if (peek_token(ctx, 0)->kind == TOKEN_STRING)
        set_diagnostic(ctx, peek_offset(ctx), "An option's key is a name, not a string.",
                       "Remove the quotes around the key.");
    Name name = parse_object_name(ctx);
    expect_tokens(ctx, "=");
    Option option = {.key = strlist_join(ctx->arena, &name.parts, "."),
                     .key_location = name.offset,
                     .value_location = peek_offset(ctx)};
    if (strcasecmp(option.key, "connection") == 0) {
        option.kind = OPTION_CONNECTION;
        if (!token_is(peek_token(ctx, 1), "."))
            accept_tokens(ctx, "connection");
        parse_reference(ctx, &option);
    } else if (strcasecmp(option.key, "backfill_order") == 0) {
        option.kind = OPTION_STRATEGY;
        option.value = "";
        options->strategy = parse_strategy(ctx);
    } else {
        parse_option_value(ctx, &option);
    }
    vec_push(ctx->arena, &options->all, option);
}

Options parse_option_list(AnalysisContext *ctx)
{
    Options options = {};
    if (!accept_tokens(ctx, "("))
        return options;
    while (true) {
        parse_option(ctx, &options);
        bool comma = accept_tokens(ctx, ",");
        if (accept_tokens(ctx, ")"))
            return options;
        if (!comma)
            raise_expected(ctx, "',' or ')' after option definition");
    }
}

Options parse_with_options(AnalysisContext *ctx)
{
    if (!accept_tokens(ctx, "with"))
        return (Options){};
    if (!token_is(peek_token(ctx, 0), "("))
        raise_expected(ctx, "(");
    return parse_option_list(ctx);
}

void check_options(AnalysisContext *ctx, Options *options)
{
    Map references = {};
    options->text_options = (Map){};
    vec_each (option, &options->all) {
        if (option->kind == OPTION_STRATEGY)
            continue;
        if (option->kind == OPTION_OTHER) {
            diagnose_rule(ctx, RULE_OPTION_VALUE_TYPE, option->value_location,
                          "An option's value must be a number, a boolean or a string in single quotes.",
                          "Put the value in single quotes, or omit the option.");
            raise_invalid_parameter(ctx,
                                    "`with options` or `with properties` only support single quoted string value and C "
                                    "style escaped string");
        }
        if (map_get(&options->text_options, option->key) || map_get(&references, option->key)) {
            diagnose_rule(ctx, RULE_OPTION_DUPLICATE, option->key_location,
                          ctx_printf(ctx, "%s is specified more than once.", option->key), "Remove one of them.");
            raise_invalid_parameter(ctx, "Duplicated option: %s", option->key);
        }
        map_put(ctx->arena, option->kind == OPTION_TEXT ? &options->text_options : &references, option->key, option);
    }
}

const Option *find_option(const Options *options, const char *key)
{
    return map_get(&options->text_options, key);
}

bool option_has_value(const Options *options, const char *key, const char *value)
{
    const Option *option = find_option(options, key);
    return option && strcasecmp(option->value, value) == 0;
}

const Option *consume_option(AnalysisContext *ctx, Options *options, const char *key)
{
    const Option *option = find_option(options, key);
    if (option)
        map_put(ctx->arena, &options->text_options, key, nullptr);
    return option;
}

const Option *find_first_reference(const Options *options)
{
    vec_each (option, &options->all)
        if (option->kind == OPTION_SECRET || option->kind == OPTION_CONNECTION)
            return option;
    return nullptr;
}

static const char *parse_encode_name(AnalysisContext *ctx)
{
    const char *encode = str_to_lower(ctx->arena, parse_identifier(ctx));
    if (!str_in_list(encode, "avro text bytes csv protobuf json template parquet native none"))
        raise_syntax_error(
            ctx, "expected AVRO | BYTES | CSV | PROTOBUF | JSON | NATIVE | TEMPLATE | PARQUET | NONE after Encode");
    return encode;
}

Encoding parse_format_encode(AnalysisContext *ctx)
{
    Encoding e = {.location = peek_offset(ctx)};
    if (!accept_tokens(ctx, "format"))
        return e;
    e.format = str_to_lower(ctx->arena, parse_identifier(ctx));
    if (!str_in_list(e.format, "debezium debezium_mongo maxwell canal plain upsert native none")) {
        mark_message_unpredicted_unless(ctx, is_release_at_least(ctx, RELEASE_3_0_0));
        raise_syntax_error(ctx, "expected PROTOBUF | DEBEZIUM | PLAIN | NATIVE | NONE after FORMAT");
    }
    expect_tokens(ctx, "encode");
    e.encode = parse_encode_name(ctx);
    e.options = parse_option_list(ctx);
    if (accept_tokens(ctx, "key encode"))
        e.key_encode = parse_encode_name(ctx);
    return e;
}

const char *format_encoding_name(AnalysisContext *ctx, const char *name)
{
    if (strcmp(name, "debezium_mongo") == 0)
        return "DebeziumMongo";
    return ctx_printf(ctx, "%c%s", name[0] - ('a' - 'A'), name + 1);
}

bool has_any_option(const Options *options, const char *keys)
{
    vec_each (option, &options->all)
        if (str_in_list(option->key, keys))
            return true;
    return false;
}
