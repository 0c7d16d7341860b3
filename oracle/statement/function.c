/* CREATE FUNCTION and CREATE AGGREGATE, and the target of their DROP. The code of a function that is not written in SQL
 * is assumed to be valid, and its language to be enabled. */
#include "oracle/statement/statement.h"

typedef struct FunctionStatement {
    Name name;
    UserFunction function;
    const char *language;   /* "" if omitted */
    const char *definition; /* the text after AS, or the query that RETURN stands for; or null */
    bool has_runtime, has_using;
    Options options;
} FunctionStatement;

/* parameter := [IN | OUT | INOUT] [name] type [(DEFAULT | '=') expression] */
static void parse_parameter(AnalysisContext *ctx, UserFunction *f)
{
    ctx->token_index += token_is_any_of(peek_token(ctx, 0), "in out inout");
    const Token *first = peek_token(ctx, 0);
    const Type *type = parse_type(ctx, &ctx->token_index);
    bool is_named = !token_is_any_of(peek_token(ctx, 0), ", ) default =") && peek_token(ctx, 0) == first + 1
                    && (type->invalid_name || token_is_any_of(first, "timestamptz int2 int4 int8 float4 float8"));
    vec_push(ctx->arena, &f->parameter_names, is_named ? first->value : "");
    vec_push(ctx->arena, &f->parameter_types, is_named ? parse_type(ctx, &ctx->token_index) : type);
    if (accept_tokens(ctx, "default") || accept_tokens(ctx, "="))
        (void)parse_expr_until(ctx, "");
}

/* Returns whether the parameter list is present. */
static bool parse_parameters(AnalysisContext *ctx, UserFunction *f)
{
    if (!accept_tokens(ctx, "("))
        return false;
    for (bool more = !token_is(peek_token(ctx, 0), ")"); more; more = accept_tokens(ctx, ","))
        parse_parameter(ctx, f);
    expect_tokens(ctx, ")");
    return true;
}

/* '(' name type {',' name type} [','] ')'. A row of one column has that column's type. */
static const Type *parse_table_result(AnalysisContext *ctx)
{
    Type *row = arena_new(ctx->arena, Type, .kind = TYPE_STRUCT);
    expect_tokens(ctx, "(");
    do {
        vec_push(ctx->arena, &row->names, parse_column_name(ctx));
        vec_push(ctx->arena, &row->parts, parse_type(ctx, &ctx->token_index));
    } while (accept_tokens(ctx, ",") && !token_is(peek_token(ctx, 0), ")"));
    expect_tokens(ctx, ")");
    return row->parts.len == 1 ? row->parts.items[0] : row;
}

static const char *parse_definition(AnalysisContext *ctx)
{
    return token_is_name(peek_token(ctx, 0)) ? parse_identifier(ctx) : parse_string_literal(ctx);
}

static const char *parse_returned_expression(AnalysisContext *ctx)
{
    uint32_t start = peek_offset(ctx);
    (void)parse_expr_until(ctx, "language immutable stable volatile with");
    return ctx_printf(ctx, "SELECT %.*s", (int)(peek_token(ctx, 0)[-1].end - start), ctx->sql + start);
}

/* {AS definition | LANGUAGE name | RUNTIME name | volatility | RETURN expression | USING (LINK | BASE64) string} */
static void parse_function_body(AnalysisContext *ctx, FunctionStatement *s)
{
    Strings seen = {};
    while (token_is_any_of(peek_token(ctx, 0), "as language runtime immutable stable volatile return using")) {
        const Token *keyword = peek_token(ctx, 0);
        const char *clause = token_is_any_of(keyword, "stable volatile") ? "immutable" : keyword->value;
        if (strlist_contains(&seen, clause))
            raise_opaque_syntax_error(ctx, keyword->start, "This clause is specified more than once.",
                                      "Remove one of them.");
        vec_push(ctx->arena, &seen, clause);
        ctx->token_index++;
        if (token_is(keyword, "as")) {
            s->definition = parse_definition(ctx);
        } else if (token_is(keyword, "return")) {
            const char *query = parse_returned_expression(ctx);
            s->definition = s->definition ? s->definition : query;
        } else if (token_is(keyword, "language")) {
            s->language = str_to_lower(ctx->arena, parse_identifier(ctx));
        } else if (token_is(keyword, "runtime")) {
            s->has_runtime = parse_identifier(ctx);
        } else if (token_is(keyword, "using")) {
            if (!accept_tokens(ctx, "link") && !accept_tokens(ctx, "base64"))
                raise_expected(ctx, "one of LINK or BASE64");
            s->has_using = parse_string_literal(ctx);
        }
        s->function.is_immutable |= token_is(keyword, "immutable") && ctx->behavior_flags->immutable_functions;
    }
}

static void parse_function(AnalysisContext *ctx, void *data)
{
    FunctionStatement *s = data;
    UserFunction *f = &s->function;
    s->name = parse_object_name(ctx);
    parse_parameters(ctx, f);
    if (f->kind == FUNCTION_SCALAR && accept_tokens(ctx, "returns table")) {
        f->kind = FUNCTION_TABLE;
        f->return_type = parse_table_result(ctx);
    } else if (accept_tokens(ctx, "returns")) {
        f->return_type = parse_type(ctx, &ctx->token_index);
    }
    if (f->kind == FUNCTION_AGGREGATE)
        accept_tokens(ctx, "append only");
    parse_function_body(ctx, s);
    if (f->kind != FUNCTION_AGGREGATE)
        s->options = parse_with_options(ctx);
    finish_parsing(ctx, &s->options);
}

static void check_external_function(AnalysisContext *ctx, const FunctionStatement *s)
{
    const UserFunction *f = &s->function;
    uint32_t location = s->name.offset;
    bool is_aggregate = f->kind == FUNCTION_AGGREGATE;
    reject_if(ctx,
              (*s->language || is_aggregate)
                  && !str_in_list(s->language, is_aggregate ? "python javascript" : "python javascript java rust wasm"),
              location, ctx_printf(ctx, "RisingWave does not support the language \"%s\" here.", s->language),
              is_aggregate ? "Use python or javascript."
                           : "Use sql, python, javascript or rust, or an external function with USING LINK.");
    reject_if(ctx, s->has_runtime, location, "A runtime cannot be selected.", "Remove RUNTIME.");
    reject_if(ctx, !s->has_using && (!s->definition || !*s->language), location, "The function has no implementation.",
              "Add LANGUAGE and AS, or USING LINK.");
    reject_if(ctx, f->is_immutable && f->kind != FUNCTION_SCALAR, location, "Only a scalar function can be IMMUTABLE.",
              "Remove IMMUTABLE.");
    reject_if(ctx,
              option_has_value(&s->options, "unsafe_skip_materializing_exprs", "true") && !f->is_immutable
                  && ctx->behavior_flags->immutable_functions,
              location, "unsafe_skip_materializing_exprs requires a scalar IMMUTABLE function.", "Remove the option.");
    bool retries = option_has_value(&s->options, "always_retry_on_network_error", "true");
    reject_if(ctx,
              ctx->behavior_flags->immutable_functions
                  && (s->has_using ? str_in_list(s->language, "java python") && f->is_immutable && !retries : retries),
              location,
              "Only an external function takes always_retry_on_network_error, and an IMMUTABLE one requires it.",
              "Correct the options.");
    bool has_variant = type_contains_variant(f->return_type);
    vec_each (type, &f->parameter_types)
        has_variant |= type_contains_variant(*type);
    reject_if(ctx, has_variant, location, "A function that is not written in SQL cannot take or return a variant.",
              "Use jsonb.");
}

static void check_sql_function(AnalysisContext *ctx, const FunctionStatement *s)
{
    uint32_t location = s->name.offset;
    reject_if(ctx, !s->definition || s->has_using, location, "A SQL function needs AS or RETURN, and takes no USING.",
              "Write AS $$ SELECT ... $$.");
    const Type *type = infer_sql_function_type(ctx, &s->function);
    reject_if(ctx, !type_equal(type, s->function.return_type), location,
              ctx_printf(ctx, "The body has the type %s, but the function returns %s.",
                         format_type_name(ctx->arena, type), format_type_name(ctx->arena, s->function.return_type)),
              "Cast the body's result.");
}

static bool has_same_parameters(const UserFunction *x, const UserFunction *y)
{
    bool same = x->parameter_types.len == y->parameter_types.len;
    for (size_t i = 0; same && i < x->parameter_types.len; i++)
        same = type_equal(x->parameter_types.items[i], y->parameter_types.items[i]);
    return same;
}

static Relation *find_overload(Relations overloads, const UserFunction *f)
{
    vec_each (overload, &overloads)
        if (has_same_parameters((*overload)->function, f))
            return *overload;
    return nullptr;
}

static const char *format_signature(AnalysisContext *ctx, const char *name, const UserFunction *f,
                                    const char *separator)
{
    Strings types = {};
    vec_each (type, &f->parameter_types)
        vec_push(ctx->arena, &types, format_type_name(ctx->arena, *type));
    return ctx_printf(ctx, "%s(%s)", name, strlist_join(ctx->arena, &types, separator));
}

static const UserFunction *copy_function(Arena *a, const UserFunction *f)
{
    UserFunction *copy = arena_new(
        a, UserFunction, .kind = f->kind, .parameter_names = strlist_copy(a, &f->parameter_names),
        .return_type = type_copy(a, f->return_type), .body = str_copy(a, f->body), .is_immutable = f->is_immutable);
    vec_each (type, &f->parameter_types)
        vec_push(a, &copy->parameter_types, type_copy(a, *type));
    return copy;
}

/* Returns `definition` without the white space and the semicolon at its end. */
static const char *trim_body(AnalysisContext *ctx, const char *definition)
{
    Splitter splitter = {.text = definition, .len = strlen(definition)};
    StatementSpan first, second;
    reject_if(ctx, !split_next_statement(&splitter, &first) || split_next_statement(&splitter, &second), 0,
              "The body of a SQL function must be exactly one query.", "Write AS $$ SELECT ... $$.");
    return arena_strndup(ctx->arena, definition + first.start, first.len);
}

void handle_create_function(AnalysisContext *ctx, bool or_replace, bool temporary, bool is_aggregate)
{
    bool if_not_exists = accept_tokens(ctx, "if not exists");
    FunctionStatement s = {.function.kind = is_aggregate ? FUNCTION_AGGREGATE : FUNCTION_SCALAR, .language = ""};
    run_with_opaque_errors(ctx, parse_function, &s);
    UserFunction *f = &s.function;
    if (diagnose_if(ctx, or_replace || (temporary && !is_aggregate), 0,
                    "RisingWave does not support OR REPLACE or TEMPORARY for functions.",
                    "Drop the function first, or write CREATE FUNCTION IF NOT EXISTS."))
        raise_not_implemented(ctx, 0,
                              ctx_printf(ctx, "CREATE %s %s", or_replace ? "OR REPLACE" : "TEMPORARY",
                                         is_aggregate ? "AGGREGATE" : "FUNCTION"));
    reject_if(ctx, !f->return_type, s.name.offset, "The function has no return type.", "Add RETURNS.");
    check_type(ctx, f->return_type, s.name.offset);
    vec_each (type, &f->parameter_types)
        check_type(ctx, *type, s.name.offset);
    bool is_sql = !is_aggregate && strcmp(s.language, "sql") == 0;
    if (!is_sql && !ctx->assume_success)
        check_external_function(ctx, &s);
    Schema *schema = require_writable_schema(ctx, resolve_creation_schema(ctx, &s.name), s.name.offset);
    const char *parts[] = {schema->name, vec_last(&s.name.parts)};
    bool exists = find_overload(find_objects(ctx, (Strings){.items = parts, .len = COUNT(parts)}, OBJECT_FUNCTION), f);
    if (exists && if_not_exists)
        finish_as_noop(ctx);
    if (diagnose_if(ctx, exists, s.name.offset, "A function with this name and these parameter types exists.",
                    "Drop it first, or add IF NOT EXISTS."))
        raise_duplicate(ctx, "function", format_signature(ctx, parts[1], f, ","));
    f->body = is_sql && s.definition ? trim_body(ctx, s.definition) : nullptr;
    if (is_sql && !ctx->assume_success)
        check_sql_function(ctx, &s);
    require_read_write(ctx);
    Oracle *o = begin_mutation(ctx);
    object_add(o, OBJECT_FUNCTION, schema, parts[1])->function = copy_function(&o->arena, f);
}

Relation *resolve_dropped_function(AnalysisContext *ctx, bool is_aggregate, bool if_exists, bool *cascade)
{
    Name name = parse_object_name(ctx);
    UserFunction signature = {};
    bool has_parameters = parse_parameters(ctx, &signature);
    reject_if(ctx, token_is(peek_token(ctx, 0), ","), peek_offset(ctx), "DROP accepts only one name.",
              "Write one statement per object.");
    *cascade = !accept_tokens(ctx, "restrict") && accept_tokens(ctx, "cascade");
    finish_parsing(ctx, nullptr);
    require_local_name(ctx, &name);
    vec_each (type, &signature.parameter_types)
        check_type(ctx, *type, name.offset);
    if (name.parts.len > 1)
        (void)lookup_qualifier(ctx, &name);
    Relations overloads = find_objects(ctx, name.parts, OBJECT_FUNCTION);
    Relation *r = has_parameters ? find_overload(overloads, &signature) : overloads.len ? overloads.items[0] : nullptr;
    if (!r && if_exists)
        finish_as_noop(ctx);
    if (diagnose_if(ctx, !r, name.offset, ctx_printf(ctx, "No such function %s exists at this point.", name.text),
                    "Correct the name and the parameter types, or add IF EXISTS."))
        raise_not_found(ctx, "function",
                        has_parameters ? format_signature(ctx, vec_last(&name.parts), &signature, ", ")
                                       : vec_last(&name.parts));
    reject_if(ctx, !has_parameters && overloads.len > 1 && overloads.items[1]->schema == r->schema, name.offset,
              "The function has several overloads.", "Add the parameter types.");
    reject_if(ctx, is_aggregate != (r->function->kind == FUNCTION_AGGREGATE), name.offset,
              is_aggregate ? "The function is not an aggregate." : "The function is an aggregate.",
              is_aggregate ? "Write DROP FUNCTION." : "Write DROP AGGREGATE.");
    return r;
}
