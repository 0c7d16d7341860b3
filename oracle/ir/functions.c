#include "oracle/ir/functions.h"

#include "oracle/base/errors.h"
#include "oracle/base/known_bugs.h"
#include "oracle/ir/coerce.h"
#include "oracle/ir/overload.h"

FunctionKind get_function_kind(const char *name)
{
    const Function *function = find_function(name);
    return function ? function->kind : FUNCTION_UNKNOWN;
}

bool aggregate_has_trait(const char *name, AggregateTrait trait)
{
    const Function *function = find_function(name);
    return function && function->kind == FUNCTION_AGGREGATE && function->traits & trait;
}

static const Expr *build_comparison(AnalysisContext *ctx, Op op, const Expr *x, const Expr *y)
{
    if (x->untyped != y->untyped) {
        const Type *type = x->untyped ? y->type : x->type;
        if (type->kind == TYPE_JSONB && op >= OP_LT && op <= OP_GE)
            raise_unsupported(ctx, "an ordering of jsonb values");
        return make_predicate(ctx, op, x->untyped ? coerce_expr(ctx, x, type, CAST_IMPLICIT) : x,
                              y->untyped ? coerce_expr(ctx, y, type, CAST_IMPLICIT) : y);
    }
    Exprs args = EXPRS(ctx, x, y);
    if (x->type->kind == y->type->kind && (x->type->kind == TYPE_LIST || x->type->kind == TYPE_STRUCT)) {
        if (x->type->kind == TYPE_LIST && !type_equal(x->type, y->type))
            raise_error(ctx, "Bind error: cannot compare %s and %s", format_type_name(ctx->arena, x->type),
                        format_type_name(ctx->arena, y->type));
        if (!find_common_type(args))
            raise_unsupported(ctx, "a comparison of structs of different types");
        (void)align_types(ctx, &args);
    } else if (x->untyped || x->type != y->type || x->type->kind == TYPE_JSONB || !type_is_scalar(x->type)) {
        (void)resolve_overload(ctx, get_operator_function(op), &args);
    }
    return make_call(ctx, op, get_scalar_type(TYPE_BOOL), args);
}

const Expr *build_operator_call(AnalysisContext *ctx, Op op, Exprs args)
{
    if (op <= OP_NOT_DISTINCT)
        return build_comparison(ctx, op, args.items[0], args.items[1]);
    const Type *type = resolve_overload(ctx, get_operator_function(op), &args);
    return make_call(ctx, op, type, args);
}

static const Expr *build_named_call(AnalysisContext *ctx, const char *name, const Type *type, Exprs args)
{
    return expr_new(ctx, (Expr){.kind = EXPR_CALL, .text = name, .type = type, .args = args});
}

/* Functions that are rewritten to another expression, or whose arguments are cast to a common type. */
static const Expr *build_special_call(AnalysisContext *ctx, const char *name, Exprs args)
{
    if (args.len == 2 && strcmp(name, "nullif") == 0) {
        const Expr *same = build_operator_call(ctx, OP_EQ, args),
                   *value = coerce_expr(ctx, args.items[0], args.items[0]->type, CAST_IMPLICIT);
        return make_call(ctx, OP_CASE, value->type, EXPRS(ctx, same, make_literal(ctx, value->type, nullptr), value));
    }
    if (args.len == 2 && strcmp(name, "timezone") == 0)
        return build_function_call(ctx, "at_time_zone", EXPRS(ctx, args.items[1], args.items[0]));
    if (args.len == 2 && strcmp(name, "mod") == 0)
        return build_operator_call(ctx, OP_MODULUS, args);
    if (args.len == 1 && strcmp(name, "date") == 0)
        return coerce_expr(ctx, args.items[0], get_scalar_type(TYPE_DATE), CAST_EXPLICIT);
    if (args.len == 2 && strcmp(name, "jsonb_delete") == 0)
        return build_operator_call(ctx, OP_SUBTRACT, args);
    if (args.len == 2 && str_in_list(name, "booleq boolne")) {
        const Type *boolean = get_scalar_type(TYPE_BOOL);
        const Expr *x = coerce_expr(ctx, args.items[0], boolean, CAST_IMPLICIT);
        return make_predicate(ctx, strcmp(name, "booleq") == 0 ? OP_EQ : OP_NE, x,
                              coerce_expr(ctx, args.items[1], boolean, CAST_IMPLICIT));
    }
    if (args.len == 1 && strcmp(name, "pg_typeof") == 0)
        return make_literal(ctx, get_scalar_type(TYPE_VARCHAR),
                            args.items[0]->untyped ? "unknown" : format_type_name(ctx->arena, args.items[0]->type));
    /* With the default escape character, the pattern is unchanged. */
    if (strcmp(name, "like_escape") == 0) {
        if (!args.items[1]->text || strcmp(args.items[1]->text, "\\") != 0)
            raise_unsupported(ctx, "LIKE with an escape character other than a backslash");
        return args.items[0];
    }

    bool coalesce = strcmp(name, "coalesce") == 0;
    reject_if(ctx, !args.len || !str_in_list(name, "coalesce greatest least"), 0,
              ctx_printf(ctx, "The function %s does not take %zu arguments.", name, args.len), "Correct the call.");
    if (exprs_have(args, EXPR_SET))
        raise_unsupported(ctx, "a table function as an argument of %s", name);
    const Type *type = align_types(ctx, &args);
    if (!coalesce && (type->kind == TYPE_JSONB || !type_is_scalar(type))) {
        report_known_bug(ctx, KNOWN_BUG_UNSUPPORTED_GREATEST, 0);
        raise_unsupported(ctx, "%s of values of an unordered type", name);
    }
    return coalesce ? make_call(ctx, OP_COALESCE, type, args) : build_named_call(ctx, name, type, args);
}

const Type *make_entry_type(AnalysisContext *ctx, const Type *key, const Type *value)
{
    Type *type = arena_new(ctx->arena, Type, .kind = TYPE_STRUCT);
    vec_push(ctx->arena, &type->names, "key");
    vec_push(ctx->arena, &type->names, "value");
    vec_push(ctx->arena, &type->parts, key);
    vec_push(ctx->arena, &type->parts, value);
    return type;
}

static const Type *infer_composite_type(AnalysisContext *ctx, const char *name, Exprs args)
{
    const Type *text = get_scalar_type(TYPE_VARCHAR), *first = args.items[0]->type;
    if (str_has_prefix(name, "jsonb_each"))
        return make_entry_type(ctx, text, strcmp(name, "jsonb_each") == 0 ? get_scalar_type(TYPE_JSONB) : text);
    if (strcmp(name, "map_entries") == 0)
        return make_list_type(ctx->arena, make_entry_type(ctx, first->parts.items[0], first->parts.items[1]));
    Type *map = arena_new(ctx->arena, Type, .kind = TYPE_MAP);
    if (args.len == 1 && first->parts.items[0]->kind == TYPE_STRUCT)
        map->parts = first->parts.items[0]->parts;
    else
        vec_each (arg, &args)
            vec_push(ctx->arena, &map->parts, (*arg)->type->parts.items[0]);
    reject_if(ctx, map->parts.len != 2 || !is_map_key_type(map->parts.items[0]), 0,
              "A map is built from pairs whose keys are integers or strings.", "Cast the keys.");
    return map;
}

/* Casts the list and the elements that a function such as array_append takes to a common element type. */
static Exprs align_list_and_elements(AnalysisContext *ctx, const char *name, Exprs args)
{
    size_t list_index = strcmp(name, "array_prepend") == 0, count = strcmp(name, "array_replace") == 0 ? 3 : 2;
    if (args.len < count || args.items[list_index]->type->kind != TYPE_LIST)
        return args;
    Exprs elements = exprs_copy(ctx, args.items, count);
    elements.items[list_index] = make_column(ctx, 0, args.items[list_index]->type->parts.items[0]);
    const Type *common = find_common_type(elements);
    reject_if(ctx, !common, 0,
              ctx_printf(ctx, "The value passed to %s does not have the type of the array's elements.", name),
              "Cast the value.");
    args = exprs_clone(ctx, args);
    for (size_t i = 0; i < count; i++)
        args.items[i] = coerce_expr(ctx, args.items[i], i == list_index ? make_list_type(ctx->arena, common) : common,
                                    CAST_IMPLICIT);
    return args;
}

/* Applies the server's rules for arguments of one type, where the table's signature takes the first argument's. */
static Exprs align_arguments(AnalysisContext *ctx, const char *name, Exprs args)
{
    if (str_in_list(name, "array_append array_prepend array_remove array_replace array_position array_positions"))
        return align_list_and_elements(ctx, name, args);
    const Type *common = args.len == 2 && str_in_list(name, "array_cat map_cat") ? find_common_type(args) : nullptr;
    if (common && !type_is_scalar(common))
        (void)align_types(ctx, &args);
    return args;
}

const Expr *build_function_call(AnalysisContext *ctx, const char *name, Exprs args)
{
    const Function *function = find_function(name);
    reject_if(ctx, function->kind == FUNCTION_WINDOW, 0, ctx_printf(ctx, "%s is a window function.", name),
              "Add OVER (PARTITION BY ... ORDER BY ...).");
    if (args.len > 1 && strcmp(name, "array_sort") == 0 && !ctx->behavior_flags->array_sort_order)
        raise_opaque_error(ctx, 0, "In this release array_sort takes only the array.", "Remove the other arguments.");
    if (!function->signatures)
        return build_special_call(ctx, name, args);
    reject_if(ctx,
              strcmp(name, "openai_embedding") == 0 && args.len
                  && (args.items[0]->untyped || !expr_is_constant(args.items[0])),
              0, "The configuration of openai_embedding must be a jsonb literal.", "Write '{...}'::jsonb.");
    args = align_arguments(ctx, name, args);
    const Type *type = resolve_overload(ctx, function, &args);
    reject_if(ctx, strcmp(name, "array_flatten") == 0 && type->kind != TYPE_LIST, 0,
              "array_flatten takes an array of arrays.", "Remove the call.");
    if (!type)
        type = infer_composite_type(ctx, name, args);
    /* unnest flattens every level of a list. */
    while (strcmp(name, "unnest") == 0 && type->kind == TYPE_LIST)
        type = type->parts.items[0];
    return expr_new(ctx, (Expr){.kind = function->kind == FUNCTION_TABLE ? EXPR_SET : EXPR_CALL,
                                .text = function->server_name ? function->server_name : function->name,
                                .type = type,
                                .args = args,
                                .impure = function->traits & FUNCTION_IMPURE,
                                .may_fail = function->traits & FUNCTION_MAY_FAIL});
}

const Expr *build_aggregate_call(AnalysisContext *ctx, const char *name, Exprs args)
{
    const Function *function = find_function(name);
    const Type *type = resolve_overload(ctx, function, &args);
    return make_aggregate(ctx, function->name, type, args);
}

static const Expr *build_concat(AnalysisContext *ctx, Exprs args)
{
    const Expr *x = args.items[0], *y = args.items[1];
    bool x_list = x->type->kind == TYPE_LIST, y_list = y->type->kind == TYPE_LIST;
    if ((x_list || y_list) && (x_list || x->untyped) && (y_list || y->untyped))
        return build_function_call(ctx, "array_cat", args);
    if (x_list || y_list)
        return build_function_call(ctx, x_list ? "array_append" : "array_prepend", args);
    TypeKind kind = x->untyped ? y->type->kind : x->type->kind;
    if ((kind == TYPE_JSONB || kind == TYPE_BYTEA) && (y->untyped || y->type->kind == kind))
        return build_function_call(ctx, kind == TYPE_JSONB ? "jsonb_concat" : "bytea_concat_op", args);
    if (x->type->kind != TYPE_VARCHAR && y->type->kind != TYPE_VARCHAR)
        raise_error(ctx, "Bind error: operator does not exist: %s || %s", format_type_name(ctx->arena, x->type),
                    format_type_name(ctx->arena, y->type));
    const Type *text = get_scalar_type(TYPE_VARCHAR);
    x = coerce_expr(ctx, x, text, CAST_EXPLICIT);
    return build_named_call(ctx, "concat_op", text, EXPRS(ctx, x, coerce_expr(ctx, y, text, CAST_EXPLICIT)));
}

typedef struct OperatorSymbol {
    const char *text;
    unsigned arity;
    Op op;
    const char *function; /* for OP_NAMED; `list_function`, if set, replaces it for a list operand */
    const char *list_function;
} OperatorSymbol;

#define OPERATOR(symbol, count, id) {.text = (symbol), .arity = (count), .op = OP_##id}
#define NAMED(symbol, count, ...) {.text = (symbol), .arity = (count), .function = __VA_ARGS__}

// clang-format off
static const OperatorSymbol SYMBOLS[] = {
    OPERATOR("=", 2, EQ), OPERATOR("<>", 2, NE),
    OPERATOR("<", 2, LT), OPERATOR(">", 2, GT), OPERATOR("<=", 2, LE), OPERATOR(">=", 2, GE),
    OPERATOR("and", 2, AND), OPERATOR("or", 2, OR), OPERATOR("not", 1, NOT),
    OPERATOR("+", 2, ADD), OPERATOR("-", 2, SUBTRACT), OPERATOR("-", 1, NEGATE),
    OPERATOR("*", 2, MULTIPLY), OPERATOR("/", 2, DIVIDE), OPERATOR("%", 2, MODULUS),
    OPERATOR("is null", 1, IS_NULL), OPERATOR("is not null", 1, IS_NOT_NULL),
    OPERATOR("is true", 1, IS_TRUE), OPERATOR("is not true", 1, IS_NOT_TRUE),
    OPERATOR("is false", 1, IS_FALSE), OPERATOR("is not false", 1, IS_NOT_FALSE),
    OPERATOR("is distinct from", 2, DISTINCT), OPERATOR("is not distinct from", 2, NOT_DISTINCT),
    NAMED("~~", 2, "like"), NAMED("~~*", 2, "ilike"), NAMED("~", 2, "regexp_eq"), NAMED("^@", 2, "starts_with"),
    NAMED("^", 2, "pow"), NAMED("@", 1, "abs"), NAMED("|/", 1, "sqrt"), NAMED("||/", 1, "cbrt"),
    NAMED("&", 2, "bitwise_and"), NAMED("|", 2, "bitwise_or"), NAMED("#", 2, "bitwise_xor"),
    NAMED("~", 1, "bitwise_not"), NAMED("<<", 2, "bitwise_shift_left"), NAMED(">>", 2, "bitwise_shift_right"),
    NAMED("->", 2, "jsonb_access"), NAMED("->>", 2, "jsonb_access_str"), NAMED("#-", 2, "jsonb_delete_path"),
    NAMED("#>", 2, "jsonb_extract_path_variadic"), NAMED("#>>", 2, "jsonb_extract_path_text_variadic"),
    NAMED("?", 2, "jsonb_exists"), NAMED("?|", 2, "jsonb_exists_any"), NAMED("?&", 2, "jsonb_exists_all"),
    NAMED("@?", 2, "jsonb_path_exists"), NAMED("@@", 2, "jsonb_path_match"),
    NAMED("@>", 2, "jsonb_contains", .list_function = "array_contains"),
    NAMED("<@", 2, "jsonb_contained", .list_function = "array_contained"), NAMED("&&", 2, "array_overlaps"),
    NAMED("<->", 2, "l2_distance"), NAMED("<=>", 2, "cosine_distance"),
    NAMED("<+>", 2, "l1_distance"), NAMED("<#>", 2, "inner_product"),
};
// clang-format on

const Expr *build_symbol_call(AnalysisContext *ctx, const char *symbol, Exprs args)
{
    const Expr *x = args.items[0];
    for (const OperatorSymbol *s = SYMBOLS; s < SYMBOLS + COUNT(SYMBOLS); s++) {
        if (s->text[0] != symbol[0] || s->arity != args.len || strcmp(s->text, symbol) != 0)
            continue;
        if (s->list_function && x->type->kind != TYPE_LIST
            && !(x->type->kind == TYPE_JSONB && (args.items[1]->untyped || args.items[1]->type->kind == TYPE_JSONB)))
            raise_unsupported(ctx, "the operator %s on these types", symbol);
        const char *name = s->list_function && x->type->kind == TYPE_LIST ? s->list_function : s->function;
        return s->op ? build_operator_call(ctx, s->op, args) : build_function_call(ctx, name, args);
    }
    if (args.len == 2 && strcmp(symbol, "||") == 0)
        return build_concat(ctx, args);
    if (args.len == 2 && str_has_prefix(symbol, "!~"))
        return make_predicate(ctx, OP_NOT, build_symbol_call(ctx, symbol + 1, args), nullptr);
    if (strstr(symbol, "json")) {
        const Expr *test = build_function_call(ctx, "is_json", args);
        return strstr(symbol, "not") ? make_predicate(ctx, OP_NOT, test, nullptr) : test;
    }

    if (strstr(symbol, "unknown") && x->type->kind == TYPE_BOOL)
        return make_predicate(ctx, strstr(symbol, "not") ? OP_IS_NOT_NULL : OP_IS_NULL, x, nullptr);
    if (strcmp(symbol, "+") == 0 && type_is_numeric(x->type))
        return x;
    if (str_in_list(symbol, "+ @ |/ ||/") || strstr(symbol, "unknown"))
        raise_unsupported(ctx, "the operator %s on this type is not modeled", symbol);
    raise_opaque_error(
        ctx, 0, ctx_printf(ctx, "RisingWave has no %s operator %s.", args.len == 1 ? "prefix" : "binary", symbol),
        strcmp(symbol, "~*") == 0   ? "Use ~ with (?i) at the start of the pattern, or ILIKE."
        : strcmp(symbol, "==") == 0 ? "Write =."
                                    : "Use a function, or put spaces between two operators.");
}
