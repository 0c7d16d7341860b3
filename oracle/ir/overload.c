#include "oracle/ir/overload.h"

#include "common/text.h"
#include "oracle/ir/coerce.h"

constexpr size_t MAX_SIGNATURES = 24;

typedef struct Candidate {
    const char *signature;
    int exact_count, preferred_count; /* arguments that need no cast; that get their category's preferred type */
} Candidate;

/* Parses one type of a signature, resolving a wildcard from `actual`. Returns null if no type matches. */
static const Type *parse_formal_type(AnalysisContext *ctx, const char **cursor, Exprs args, const Expr *actual)
{
    static const char SCALARS[] = "bhilnrdZDTztvjysS";
    const Type *first = args.len && !args.items[0]->untyped ? args.items[0]->type : nullptr,
               *actual_type = actual && !actual->untyped ? actual->type : nullptr;
    char letter = *(*cursor)++;
    const char *scalar = strchr(SCALARS, letter);
    if (scalar)
        return get_scalar_type((TypeKind)(scalar - SCALARS));
    const Type *any_type = actual && !actual->untyped ? actual->type : get_scalar_type(TYPE_VARCHAR);
    TypeKind kind = any_type->kind;
    switch (letter) {
    case '[':
        actual_type = parse_formal_type(ctx, cursor, args, nullptr);
        return actual_type ? make_list_type(ctx->arena, actual_type) : nullptr;
    case 'I': return !actual_type ? get_scalar_type(TYPE_INT8) : type_is_integer(actual_type) ? actual_type : nullptr;
    case 'F': return kind == TYPE_FLOAT4 ? actual_type : get_scalar_type(TYPE_FLOAT8);
    case 'O': return kind == TYPE_BOOL || kind == TYPE_JSONB || kind >= TYPE_MAP ? nullptr : any_type;
    case '*': return any_type;
    case 'A': return kind == TYPE_LIST ? actual_type : nullptr;
    case 'M': return kind == TYPE_MAP ? actual_type : nullptr;
    case 'X': return kind == TYPE_VECTOR ? actual_type : nullptr;
    case 'R': return kind == TYPE_STRUCT ? actual_type : nullptr;
    case 'W': return get_scalar_type(TYPE_VARIANT);
    case 'E':
    case 'V': return first && first->parts.len > (letter == 'V') ? first->parts.items[letter == 'V'] : nullptr;
    case '=':
    case '1': return first;
    case '2': return args.items[1]->type;
    case 'w': return args.items[args.items[1]->type->kind > args.items[0]->type->kind]->type;
    default: return nullptr;
    }
}

/* Sets `formals` to the parameter type of each argument. Returns the signature's result part, or null on mismatch. */
static const char *match_signature(AnalysisContext *ctx, const char *cursor, Exprs args, const Type **formals)
{
    const char *previous = cursor;
    for (size_t i = 0; i < args.len; i++) {
        if (*cursor == '>')
            return nullptr;
        cursor = previous = *cursor == '+' ? previous : cursor;
        const Expr *arg = args.items[i];
        formals[i] = parse_formal_type(ctx, &cursor, args, arg);
        if (!formals[i] || (!arg->untyped && !can_cast(arg->type, formals[i], CAST_IMPLICIT)))
            return nullptr;
    }
    cursor += *cursor == '+';
    return *cursor == '>' ? cursor + 1 : nullptr;
}

static bool is_preferred_type(const Type *type)
{
    return type->kind == TYPE_FLOAT8 || type->kind == TYPE_BOOL || type->kind == TYPE_VARCHAR
           || type->kind == TYPE_TIMESTAMPTZ || type->kind == TYPE_INTERVAL;
}

static const char *get_next_signature(const char *signature)
{
    const char *space = strchr(signature, ' ');
    return space ? space + 1 : nullptr;
}

/* Keeps the signatures with the highest `exact_count`, breaking ties by `preferred_count`. */
static size_t find_best_candidates(AnalysisContext *ctx, const Function *function, Exprs args, const Type **formals,
                                   Candidate best[static MAX_SIGNATURES])
{
    size_t count = 0;
    for (const char *signature = function->signatures; signature; signature = get_next_signature(signature)) {
        if (!match_signature(ctx, signature, args, formals))
            continue;
        Candidate c = {.signature = signature};
        size_t typed_count = 0;
        for (size_t i = 0; i < args.len; i++) {
            typed_count += !args.items[i]->untyped;
            c.exact_count += !args.items[i]->untyped && type_equal(args.items[i]->type, formals[i]);
            c.preferred_count += !args.items[i]->untyped && is_preferred_type(formals[i]);
        }
        int order = !count                                 ? 1
                    : c.exact_count != best[0].exact_count ? c.exact_count - best[0].exact_count
                                                           : c.preferred_count - best[0].preferred_count;
        count = order > 0 ? 0 : count;
        if (order >= 0)
            best[count++] = c;
        if (typed_count == args.len && (size_t)c.exact_count == typed_count)
            break;
    }
    return count;
}

/* An untyped string prefers varchar, and otherwise the widest candidate type. */
static const char *resolve_untyped_args(AnalysisContext *ctx, Exprs args, const Candidate *candidates, size_t count)
{
    const Type **x = arena_array(ctx->arena, const Type *, args.len),
               **y = arena_array(ctx->arena, const Type *, args.len);
    for (size_t candidate_index = 0; candidate_index < count; candidate_index++) {
        bool is_best = match_signature(ctx, candidates[candidate_index].signature, args, x);
        for (size_t other_index = 0; is_best && other_index < count; other_index++) {
            bool differs = other_index == candidate_index;
            (void)match_signature(ctx, candidates[other_index].signature, args, y);
            for (size_t i = 0; i < args.len; i++) {
                if (!args.items[i]->untyped || !x[i] || !y[i] || type_equal(x[i], y[i]))
                    continue;
                differs = true;
                is_best &= x[i]->kind == TYPE_VARCHAR || can_cast(y[i], x[i], CAST_IMPLICIT);
            }
            is_best &= differs;
        }
        if (is_best)
            return candidates[candidate_index].signature;
    }
    return nullptr;
}

/* The server infers the types of these calls by special rules, which accept more than the table's signatures. */
static bool may_match_special_rule(const Function *function, Exprs args)
{
    if (function->kind == FUNCTION_AGGREGATE || !strpbrk(function->signatures, "AMXR"))
        return false;
    vec_each (arg, &args)
        if ((*arg)->untyped || !type_is_scalar((*arg)->type))
            return true;
    return false;
}

/* Whether the server's message for a call of `function` that matches no signature is the generic one. */
static bool has_generic_error(const Function *function, const char *name, Exprs args)
{
    if (function->kind != FUNCTION_SCALAR && function->kind != FUNCTION_TABLE && function->kind != FUNCTION_WINDOW)
        return true;
    bool plain = !strpbrk(function->signatures, "*+AMXRW[") && function->kind == FUNCTION_SCALAR
                 && strchr(function->signatures, '>') == strrchr(function->signatures, '>');
    return (plain || str_in_list(name, "abs length date_trunc")) && !str_has_prefix(name, "regexp")
           && !strstr(name, "like") && args.len && *function->signatures != '>';
}

[[noreturn]] static void raise_no_matching_signature(AnalysisContext *ctx, const Function *function, Exprs args)
{
    const char *name = function->server_name ? function->server_name : function->name;
    /* The server ignores the arguments of a function that is a constant. */
    if (function->kind != FUNCTION_UNKNOWN
        && (may_match_special_rule(function, args) || str_in_list(name, "pi version")))
        raise_unsupported(ctx, "the function %s with these arguments", name);
    bool is_exact = has_generic_error(function, name, args);
    Text types = {.arena = ctx->arena};
    vec_each (arg, &args) {
        if ((*arg)->type->kind == TYPE_VARIANT && function->kind == FUNCTION_UNKNOWN)
            raise_unsupported(ctx, "an operator on variant values");
        is_exact &= type_is_scalar((*arg)->type);
        text_printf(&types, "%s%s", types.len ? ", " : "",
                    (*arg)->untyped ? "unknown" : format_type_name(ctx->arena, (*arg)->type));
    }
    diagnose_rule(
        ctx, RULE_NO_SUCH_FUNCTION, 0,
        ctx_printf(ctx, "No overload of %s accepts the argument types (%s).", function->name, text_str(&types)),
        "Cast the arguments, or correct their number.");
    if (!is_exact)
        raise_diagnosed_error(ctx);
    raise_error(ctx, "function %s(%s) does not exist", name, text_str(&types));
}

/* An untyped string is coerced to the other argument's type, if `function` has a matching signature. */
static const char *find_same_type_signature(AnalysisContext *ctx, const Function *function, Exprs *args,
                                            const Type **formals)
{
    if (args->len != 2 || args->items[0]->untyped == args->items[1]->untyped || strchr(function->signatures, '*'))
        return nullptr;
    bool untyped_index = args->items[1]->untyped;
    const Expr *typed = args->items[!untyped_index];
    for (const char *signature = function->signatures; signature; signature = get_next_signature(signature)) {
        if (match_signature(ctx, signature, EXPRS(ctx, typed, typed), formals) && type_equal(formals[0], typed->type)
            && type_equal(formals[1], typed->type)) {
            args->items[untyped_index] = coerce_expr(ctx, args->items[untyped_index], typed->type, CAST_IMPLICIT);
            return signature;
        }
    }
    return nullptr;
}

const Type *resolve_overload(AnalysisContext *ctx, const Function *function, Exprs *args)
{
    *args = exprs_clone(ctx, *args);
    const Type **formals = arena_array(ctx->arena, const Type *, args->len);
    const char *signature = find_same_type_signature(ctx, function, args, formals);
    if (!signature) {
        Candidate best[MAX_SIGNATURES];
        size_t count = find_best_candidates(ctx, function, *args, formals, best);
        if (!count)
            raise_no_matching_signature(ctx, function, *args);
        signature = count == 1 ? best[0].signature : resolve_untyped_args(ctx, *args, best, count);
    }
    const char *result = signature ? match_signature(ctx, signature, *args, formals) : nullptr;
    if (!result)
        raise_unsupported(ctx, "a call of %s whose argument types are ambiguous", function->name);
    for (size_t i = 0; i < args->len; i++)
        if (args->items[i]->untyped || !type_equal(args->items[i]->type, formals[i]))
            args->items[i] = coerce_expr(ctx, args->items[i], formals[i], CAST_IMPLICIT);
    return parse_formal_type(ctx, &result, *args, nullptr);
}
