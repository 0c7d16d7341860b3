#include "oracle/parser/definition.h"

static const char CONSTRAINT_WORDS[] = "not primary unique references check constraint default as";

static const Syntax *parse_expr_with_references(AnalysisContext *ctx, const char *stop_words, const char *referrer,
                                                ColumnMentions *mentions)
{
    const Token *t = peek_token(ctx, 0);
    const Syntax *expression = parse_expr_until(ctx, stop_words);
    for (; t < peek_token(ctx, 0); t++)
        if (token_is_name(t))
            vec_push(ctx->arena, mentions, (ColumnMention){t->value, referrer});
    return expression;
}

static const char *copy_text_since(const AnalysisContext *ctx, uint32_t start)
{
    return arena_strndup(ctx->arena, ctx->sql + start, peek_token(ctx, 0)[-1].end - start);
}

/* REFERENCES name [columns] {ON (DELETE | UPDATE) action}, with REFERENCES already consumed */
static void parse_references_clause(AnalysisContext *ctx)
{
    parse_object_name(ctx);
    parse_column_list(ctx);
    while (accept_tokens(ctx, "on delete") || accept_tokens(ctx, "on update"))
        if (!accept_tokens(ctx, "restrict") && !accept_tokens(ctx, "cascade") && !accept_tokens(ctx, "set null")
            && !accept_tokens(ctx, "no action") && !accept_tokens(ctx, "set default"))
            raise_expected(ctx, "one of RESTRICT, CASCADE, SET NULL, NO ACTION or SET DEFAULT");
}

static void parse_check_constraint(AnalysisContext *ctx)
{
    expect_tokens(ctx, "(");
    parse_expr_until(ctx, "");
    expect_tokens(ctx, ")");
}

static bool parse_column_constraint(AnalysisContext *ctx, ColumnDefinition *c, ColumnMentions *mentions)
{
    uint32_t start = peek_offset(ctx);
    bool named = accept_tokens(ctx, "constraint"), implemented = true;
    if (named)
        parse_column_name(ctx);
    if (accept_tokens(ctx, "not null")) {
        c->not_null = true;
    } else if (accept_tokens(ctx, "default")) {
        c->default_value = parse_expr_until(ctx, CONSTRAINT_WORDS);
    } else if (accept_tokens(ctx, "as")) {
        c->generated = parse_expr_with_references(ctx, CONSTRAINT_WORDS, c->name, mentions);
    } else if (accept_tokens(ctx, "primary key")) {
        c->primary_key_count++;
    } else if (accept_tokens(ctx, "unique")) {
        implemented = false;
    } else if (accept_tokens(ctx, "references")) {
        parse_references_clause(ctx);
        implemented = false;
    } else if (accept_tokens(ctx, "check")) {
        parse_check_constraint(ctx);
        implemented = false;
    } else if (!accept_tokens(ctx, "null")) {
        if (named)
            raise_expected(ctx, "constraint details after CONSTRAINT <name>");
        return false;
    }
    if (!implemented && !c->unsupported_constraint)
        c->unsupported_constraint = copy_text_since(ctx, start);
    return true;
}

ColumnDefinition parse_column_definition(AnalysisContext *ctx, ColumnMentions *mentions)
{
    ColumnDefinition c = {.location = peek_offset(ctx)};
    c.name = parse_column_name(ctx);
    if (token_is_name(peek_token(ctx, 0)))
        c.type = parse_type(ctx, &ctx->token_index);
    if (accept_tokens(ctx, "collate")) {
        const char *collation = parse_identifier(ctx);
        c.has_invalid_collation = !c.type || c.type->kind != TYPE_VARCHAR || !str_in_list(collation, "C POSIX");
    }
    while (parse_column_constraint(ctx, &c, mentions)) {
    }
    return c;
}

static void parse_table_constraint(AnalysisContext *ctx, Definition *d)
{
    uint32_t start = peek_offset(ctx);
    if (accept_tokens(ctx, "constraint"))
        parse_column_name(ctx);
    if (accept_tokens(ctx, "primary")) {
        expect_tokens(ctx, "key");
        vec_push(ctx->arena, &d->keys, parse_key_columns(ctx));
        d->constraint_location = d->unsupported_constraint ? d->constraint_location : start;
        return;
    }
    if (accept_tokens(ctx, "unique")) {
        parse_key_columns(ctx);
    } else if (accept_tokens(ctx, "check")) {
        parse_check_constraint(ctx);
    } else if (accept_tokens(ctx, "foreign")) {
        expect_tokens(ctx, "key");
        parse_key_columns(ctx);
        expect_tokens(ctx, "references");
        parse_references_clause(ctx);
    } else {
        raise_expected(ctx, "PRIMARY, UNIQUE, FOREIGN, or CHECK");
    }
    d->unsupported_constraint = copy_text_since(ctx, start);
    d->constraint_location = start;
}

/* WATERMARK FOR column AS expression [WITH TTL] */
static void parse_watermark(AnalysisContext *ctx, Definition *d)
{
    bool is_duplicate = d->watermark;
    d->watermark_location = peek_offset(ctx);
    expect_tokens(ctx, "watermark for");
    d->watermark_column = parse_column_name(ctx);
    vec_push(ctx->arena, &d->mentions, (ColumnMention){.identifier = d->watermark_column});
    expect_tokens(ctx, "as");
    d->watermark = parse_expr_with_references(ctx, "with", nullptr, &d->mentions);
    d->watermark_ttl = ctx->behavior_flags->job_config && accept_tokens(ctx, "with ttl");
    if (is_duplicate)
        raise_syntax_error(ctx, "Only 1 watermark is allowed to be defined on source.");
}

/* element := '*' | table_constraint | watermark | column_definition */
static void parse_table_element(AnalysisContext *ctx, Definition *d)
{
    const Token *t = peek_token(ctx, 0);
    if (accept_tokens(ctx, "*")) {
        if (d->wildcard)
            raise_syntax_error(ctx, "At most 1 wildcard is allowed in source definition");
        d->wildcard = true;
    } else if (token_is_any_of(t, "constraint primary unique foreign check")) {
        parse_table_constraint(ctx, d);
    } else if (token_is(t, "watermark")) {
        parse_watermark(ctx, d);
    } else if (token_is_name(t)) {
        vec_push(ctx->arena, &d->columns, parse_column_definition(ctx, &d->mentions));
    } else {
        raise_expected(ctx, "column name or constraint definition");
    }
}

Definition parse_table_definition(AnalysisContext *ctx)
{
    Definition d = {.if_not_exists = accept_tokens(ctx, "if not exists")};
    d.name = parse_object_name(ctx);
    if (!accept_tokens(ctx, "("))
        return d;
    while (!accept_tokens(ctx, ")")) {
        parse_table_element(ctx, &d);
        if (!accept_tokens(ctx, ",") && !token_is(peek_token(ctx, 0), ")"))
            raise_expected(ctx, "',' or ')' after column definition");
    }
    return d;
}

void parse_include_clauses(AnalysisContext *ctx, Definition *d)
{
    while (accept_tokens(ctx, "include")) {
        IncludeClause include = {.column_kind = parse_identifier(ctx)};
        if (peek_token(ctx, 0)->kind == TOKEN_STRING) {
            include.field = parse_string_literal(ctx);
            if (token_is_any_of(peek_token(ctx, 0), "varchar bytea text string character"))
                include.type = parse_type(ctx, &ctx->token_index);
        }
        if (accept_tokens(ctx, "as"))
            include.alias = parse_identifier(ctx);
        vec_push(ctx->arena, &d->includes, include);
        accept_tokens(ctx, ",");
    }
}

const char *find_connector_option(const Definition *d)
{
    vec_each (option, &d->options.all)
        if (strcmp(option->key, "connector") == 0)
            return option->value;
    return nullptr;
}

void parse_source_encoding(AnalysisContext *ctx, Definition *d, bool is_source)
{
    const char *connector = find_connector_option(d), *format = nullptr, *encode = nullptr;
    connector = connector ? connector : "";
    if (strstr(connector, "-cdc")) {
        format = is_source ? "plain" : strstr(connector, "mongodb") ? "debezium_mongo" : "debezium";
        encode = "json";
    } else if (strstr(connector, "nexmark") || strstr(connector, "datagen")) {
        format = encode = "native";
    } else if (strstr(connector, "iceberg") || strstr(connector, "adbc_snowflake")) {
        format = encode = "none";
    } else if (strstr(connector, "webhook")) {
        raise_syntax_error(ctx,
                           "Source with webhook connector is not supported. Please use the `CREATE TABLE ... WITH ...` "
                           "statement instead.");
    }
    Encoding *e = &d->encoding;
    if (diagnose_if(ctx,
                    ctx->behavior_flags->no_row_format && token_is(peek_token(ctx, 0), "row")
                        && token_is(peek_token(ctx, 1), "format"),
                    peek_offset(ctx), "This release has no ROW FORMAT.",
                    "Write a clause such as FORMAT PLAIN ENCODE JSON."))
        raise_expected(ctx, "description of the format");
    if (accept_tokens(ctx, "row format json"))
        *e = (Encoding){.format = "plain", .encode = "json", .location = peek_offset(ctx)};
    else if (accept_tokens(ctx, "row format"))
        raise_unsupported(ctx, "a legacy ROW FORMAT other than JSON is not modeled");
    else
        *e = parse_format_encode(ctx);
    if (e->key_encode)
        raise_syntax_error(ctx, "key encode clause is not supported in source schema");
    if (diagnose_if(ctx, !e->format && !format, e->location, "This connector requires a FORMAT ... ENCODE clause.",
                    "Add a clause such as FORMAT PLAIN ENCODE JSON after the options."))
        raise_expected(ctx, "description of the format");
    if (!e->format)
        *e = (Encoding){.format = format, .encode = encode, .location = e->location};
    else if (format && !strstr(connector, "datagen")
             && (strcmp(e->format, format) != 0 || strcmp(e->encode, encode) != 0))
        raise_unsupported(ctx, "a format that the connector does not imply is not modeled");
}

Name parse_cdc_table_reference(AnalysisContext *ctx)
{
    Name source = parse_object_name(ctx);
    expect_tokens(ctx, "table");
    parse_string_literal(ctx);
    return source;
}
