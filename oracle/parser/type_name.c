/* The parser for data type names. */
#include "oracle/parser/cursor.h"
#include "oracle/parser/syntax_hints.h"

#include <limits.h>
#include <stdlib.h>

constexpr int MAX_TYPE_DEPTH = 32;

typedef struct TypeParser {
    AnalysisContext *ctx;
    size_t token_index;
    int pending_closers; /* enclosing structs already closed by the last `>>` token */
    int depth;
} TypeParser;

static const struct {
    const char *words;
    TypeKind kind;
} SIMPLE_TYPES[] = {
    {"int integer int4", TYPE_INT4},
    {"varchar text string", TYPE_VARCHAR},
    {"bigint int8", TYPE_INT8},
    {"timestamptz", TYPE_TIMESTAMPTZ},
    {"boolean bool", TYPE_BOOL},
    {"smallint int2", TYPE_INT2},
    {"real float4", TYPE_FLOAT4},
    {"float float8", TYPE_FLOAT8},
    {"date", TYPE_DATE},
    {"interval", TYPE_INTERVAL},
    {"jsonb", TYPE_JSONB},
    {"bytea", TYPE_BYTEA},
    {"rw_int256", TYPE_INT256},
};

static const Token *peek_current(const TypeParser *r)
{
    return &r->ctx->lexed.tokens.items[r->token_index];
}

static bool accept_any_of(TypeParser *r, const char *words)
{
    bool found = token_is_any_of(peek_current(r), words);
    r->token_index += found;
    return found;
}

/* The binder rejects the result, so the error comes in the server's order of checks. */
static const Type *make_invalid_type(TypeParser *r, const char *name)
{
    return arena_new(r->ctx->arena, Type, .kind = TYPE_VARCHAR, .invalid_name = name);
}

/* Returns the unsigned integer at the cursor, or -1. */
static long accept_integer(TypeParser *r)
{
    const Token *t = peek_current(r);
    if (t->kind != TOKEN_NUMBER || t->value[strspn(t->value, "0123456789")])
        return -1;
    r->token_index++;
    return strtol(t->value, nullptr, 10);
}

/* '(' integer ')'. Returns the integer, or -1. */
static long parse_type_modifier(TypeParser *r)
{
    long number = accept_any_of(r, "(") ? accept_integer(r) : -1;
    return number >= 0 && accept_any_of(r, ")") ? number : -1;
}

static bool parse_time_zone_suffix(TypeParser *r)
{
    const Token *t = peek_current(r);
    if (!token_is_any_of(t, "with without") || !token_is(t + 1, "time") || !token_is(t + 2, "zone"))
        return false;
    r->token_index += 3;
    return token_is(t, "with");
}

static const Type *parse_data_type(TypeParser *r);

/* struct := STRUCT '<' [name type {',' name type}] '>' */
static const Type *parse_struct_type(TypeParser *r)
{
    Type *type = arena_new(r->ctx->arena, Type, .kind = TYPE_STRUCT);
    if (!accept_any_of(r, "<"))
        return nullptr;
    for (bool more = *peek_current(r)->value != '>'; more; more = !r->pending_closers && accept_any_of(r, ",")) {
        const Token *name = peek_current(r);
        if (!token_is_name(name) || is_reserved_keyword(name))
            return nullptr;
        r->token_index++;
        const Type *field = parse_data_type(r);
        if (!field)
            return nullptr;
        vec_push(r->ctx->arena, &type->names, name->value);
        vec_push(r->ctx->arena, &type->parts, field);
    }
    if (!r->pending_closers) {
        const Token *closer = peek_current(r);
        if (closer->kind != TOKEN_SYMBOL || closer->value[strspn(closer->value, ">")])
            return nullptr;
        r->pending_closers = (int)(closer->end - closer->start);
        r->token_index++;
    }
    r->pending_closers--;
    return type;
}

/* map := MAP '(' type ',' type ')' */
static const Type *parse_map_type(TypeParser *r)
{
    const Type *key = accept_any_of(r, "(") ? parse_data_type(r) : nullptr;
    const Type *value = key && accept_any_of(r, ",") ? parse_data_type(r) : nullptr;
    if (!value || !accept_any_of(r, ")"))
        return nullptr;
    Type *type = arena_new(r->ctx->arena, Type, .kind = TYPE_MAP);
    vec_push(r->ctx->arena, &type->parts, key);
    vec_push(r->ctx->arena, &type->parts, value);
    return type;
}

/* decimal := NUMERIC ['(' integer [',' integer] ')'] */
static const Type *parse_decimal_type(TypeParser *r)
{
    if (!accept_any_of(r, "("))
        return get_scalar_type(TYPE_DECIMAL);
    long precision = accept_integer(r);
    bool has_scale = precision >= 0 && accept_any_of(r, ",");
    long scale = has_scale ? accept_integer(r) : 0;
    if (precision < 0 || scale < 0 || !accept_any_of(r, ")"))
        return nullptr;
    return make_invalid_type(r, has_scale ? ctx_printf(r->ctx, "NUMERIC(%ld,%ld)", precision, scale)
                                          : ctx_printf(r->ctx, "NUMERIC(%ld)", precision));
}

/* Any other name parses as a type. The binder knows a few of them, also in quotes or qualified by pg_catalog. */
static const Type *parse_custom_type(TypeParser *r)
{
    const Token *first = peek_current(r), *end = skip_name(first);
    if (end == first)
        return nullptr;
    r->token_index += end - first;
    bool is_builtin = (end == first + 1 || (end == first + 3 && strcmp(first->value, "pg_catalog") == 0))
                      && str_in_list(end[-1].value, "int2 int4 int8 rw_int256 float4 float8 timestamptz text");
    for (size_t i = 0; is_builtin && i < COUNT(SIMPLE_TYPES); i++)
        if (str_in_list(end[-1].value, SIMPLE_TYPES[i].words))
            return get_scalar_type(SIMPLE_TYPES[i].kind);
    const char *name = arena_strndup(r->ctx->arena, r->ctx->sql + first->start, end[-1].end - first->start);
    return make_invalid_type(r, token_is_any_of(first, "uuid regclass regproc") ? str_to_upper(r->ctx->arena, name)
                                                                                : name);
}

static const Type *parse_base_type(TypeParser *r)
{
    if (token_is(peek_current(r), "float") && token_is(peek_current(r) + 1, "(")) {
        r->token_index++;
        long bits = parse_type_modifier(r);
        return bits < 1 || bits > 53 ? nullptr : get_scalar_type(bits <= 24 ? TYPE_FLOAT4 : TYPE_FLOAT8);
    }
    for (size_t i = 0; i < COUNT(SIMPLE_TYPES); i++)
        if (accept_any_of(r, SIMPLE_TYPES[i].words))
            return get_scalar_type(SIMPLE_TYPES[i].kind);
    if (accept_any_of(r, "numeric decimal dec"))
        return parse_decimal_type(r);
    if (accept_any_of(r, "timestamp"))
        return get_scalar_type(parse_time_zone_suffix(r) ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP);
    if (accept_any_of(r, "time"))
        return parse_time_zone_suffix(r) ? make_invalid_type(r, "TIME WITH TIME ZONE") : get_scalar_type(TYPE_TIME);
    if (accept_any_of(r, "double")) {
        (void)accept_any_of(r, "precision");
        return get_scalar_type(TYPE_FLOAT8);
    }
    if (accept_any_of(r, "character char")) {
        if (accept_any_of(r, "varying"))
            return get_scalar_type(TYPE_VARCHAR);
        return token_is(peek_current(r), "(") && parse_type_modifier(r) < 0 ? nullptr : make_invalid_type(r, "CHAR");
    }
    if (accept_any_of(r, "vector")) {
        long dimensions = parse_type_modifier(r);
        return dimensions < 0 ? nullptr
                              : arena_new(r->ctx->arena, Type, .kind = TYPE_VECTOR,
                                          .dimensions = dimensions < INT_MAX ? (int)dimensions : INT_MAX);
    }
    if (r->ctx->behavior_flags->variant_type && accept_any_of(r, "variant"))
        return get_scalar_type(TYPE_VARIANT);
    if (accept_any_of(r, "map"))
        return parse_map_type(r);
    return accept_any_of(r, "struct") ? parse_struct_type(r) : parse_custom_type(r);
}

/* type := base {'[' ']'} */
static const Type *parse_data_type(TypeParser *r)
{
    int depth = r->depth;
    const Type *type = ++r->depth > MAX_TYPE_DEPTH ? nullptr : parse_base_type(r);
    while (type && !r->pending_closers && accept_any_of(r, "["))
        type = r->depth++ <= MAX_TYPE_DEPTH && accept_any_of(r, "]") ? make_list_type(r->ctx->arena, type) : nullptr;
    if (!type && r->depth > MAX_TYPE_DEPTH)
        raise_unsupported(r->ctx, "a data type nests deeper than the limit of %d", MAX_TYPE_DEPTH);
    r->depth = depth;
    return type;
}

const Type *try_parse_type(AnalysisContext *ctx, size_t *token_index)
{
    TypeParser r = {.ctx = ctx, .token_index = *token_index};
    const Type *type = parse_data_type(&r);
    *token_index = r.token_index;
    return r.pending_closers ? nullptr : type;
}

const Type *parse_type(AnalysisContext *ctx, size_t *token_index)
{
    const Type *type = try_parse_type(ctx, token_index);
    const Token *t = &ctx->lexed.tokens.items[*token_index];
    if (!type)
        raise_opaque_syntax_error(ctx, t->start, "This data type is malformed.", suggest_syntax_fix(ctx, t));
    return type;
}
