/* Dispatches calls to scalar, table, aggregate and window function binding. */
#include "oracle/binder/binder.h"
#include "oracle/catalog/objects.h"
#include "oracle/ir/builtin_names.h"

static const struct {
    const char *sql_name, *debug_name;
} CLAUSES[] = {
    [CLAUSE_NONE] = {"", "None"},
    [CLAUSE_WHERE] = {"WHERE", nullptr},
    [CLAUSE_VALUES] = {"VALUES", "Some(Values)"},
    [CLAUSE_GROUP_BY] = {"GROUP BY", "Some(GroupBy)"},
    [CLAUSE_JOIN_ON] = {"JOIN ON", nullptr},
    [CLAUSE_HAVING] = {"HAVING", nullptr},
    [CLAUSE_FILTER] = {"FILTER", "Some(Filter)"},
    [CLAUSE_FROM] = {"FROM", nullptr},
};

void raise_not_allowed_in_clause(Binder *b, const char *function_kind_name)
{
    raise_error(b->ctx, "Invalid input syntax: %s functions are not allowed in %s", function_kind_name,
                CLAUSES[b->scope->clause].sql_name);
}

static const Expr *bind_now(Binder *b, const Syntax *s)
{
    const char *clause = CLAUSES[b->scope->clause].debug_name;
    if (b->mode == QUERY_STREAM && clause) {
        diagnose_rule(b->ctx, RULE_NOW_OUTSIDE_FILTER, get_token_offset(b, s->token),
                      "A streaming query can use now() only to filter rows.",
                      "Call now() in the query that reads the view.");
        raise_error(
            b->ctx,
            "Invalid input syntax: For streaming queries, `NOW()` function is only allowed in `WHERE`, `HAVING`, "
            "`ON` and `FROM`. Found in clause: %s. "
            "Please refer to https://docs.risingwave.com/processing/sql/temporal-filters for more information",
            clause);
    }
    b->result->is_deterministic = false;
    return expr_new(b->ctx, (Expr){.kind = EXPR_NOW, .type = get_scalar_type(TYPE_TIMESTAMPTZ)});
}

/* array_transform(array, |x| body) and map_filter(map, |k, v| body). The body references only its parameters, so the
 * result stores only its hash. */
static const Expr *bind_lambda_call(Binder *b, const Syntax *s, const char *name)
{
    AnalysisContext *ctx = b->ctx;
    bool is_map = strcmp(name, "map_filter") == 0;
    const Syntax *lambda = s->args.len == 3 && s->args.items[1]->kind == SYNTAX_LAMBDA ? s->args.items[1] : nullptr;
    const Expr *input = lambda ? bind_expression(b, s->args.items[0]) : nullptr;
    reject_if(
        ctx,
        !input || input->type->kind != (is_map ? TYPE_MAP : TYPE_LIST) || lambda->names.len != input->type->parts.len,
        0, ctx_printf(ctx, "The arguments of %s are invalid.", name),
        is_map ? "Write map_filter(map, |key, value| condition)." : "Write array_transform(array, |x| expression).");
    Scope parameters = {};
    for (size_t i = 0; i < lambda->names.len; i++)
        vec_push(ctx->arena, &parameters.columns,
                 (Column){.name = lambda->names.items[i], .type = input->type->parts.items[i]});
    const Scope *outer = b->scope->lambda;
    b->scope->lambda = &parameters;
    const Expr *body = bind_expression(b, s->args.items[2]);
    b->scope->lambda = outer;
    if (body->kind_mask & ~(1U << EXPR_COLUMN | 1U << EXPR_LITERAL | 1U << EXPR_CALL))
        raise_unsupported(ctx, "a lambda body that is not a pure expression");
    reject_if(ctx, is_map && body->type->kind != TYPE_BOOL, 0, "The lambda of map_filter must return a boolean.",
              "Write a condition.");
    return expr_new(ctx, (Expr){.kind = EXPR_CALL,
                                .text = name,
                                .type = is_map ? input->type : make_list_type(ctx->arena, body->type),
                                .index = (int)body->hash,
                                .args = EXPRS(ctx, input),
                                .may_fail = true});
}

bool has_call_modifiers(const Syntax *s)
{
    return s->distinct || s->order.len || s->filter || s->ignore_nulls || s->over;
}

/* f(..., VARIADIC array) has the type of f with one element of the array. */
static const Expr *build_variadic_call(AnalysisContext *ctx, const char *name, Exprs args)
{
    reject_if(
        ctx,
        !str_in_list(
            name,
            "format concat concat_ws jsonb_build_array jsonb_build_object jsonb_extract_path jsonb_extract_path_text"),
        0, ctx_printf(ctx, "The function %s does not take VARIADIC.", name), "Remove VARIADIC.");
    bool is_jsonb = str_has_prefix(name, "jsonb"),
         has_prefix_arg = !str_in_list(name, "concat jsonb_build_array jsonb_build_object");
    const Type *list = vec_last(&args)->type;
    if (list->kind != TYPE_LIST || list->parts.items[0]->kind != TYPE_VARCHAR || args.len != 1U + has_prefix_arg
        || (has_prefix_arg && !args.items[0]->untyped
            && args.items[0]->type->kind != (is_jsonb ? TYPE_JSONB : TYPE_VARCHAR)))
        raise_unsupported(ctx, "VARIADIC with these arguments");
    return expr_new(ctx,
                    (Expr){.kind = EXPR_CALL,
                           .text = ctx_printf(ctx, "%s_variadic", name),
                           .args = args,
                           .may_fail = true,
                           .type = get_scalar_type(is_jsonb && !strstr(name, "text") ? TYPE_JSONB : TYPE_VARCHAR)});
}

/* `function` is null for a built-in function. */
static const Expr *bind_scalar_call(Binder *b, const Syntax *s, const Relation *function, Exprs args)
{
    AnalysisContext *ctx = b->ctx;
    const char *name = vec_last(&s->names);
    bool is_modeled = function || get_function_kind(name) || str_in_list(name, "now current_timestamp");
    reject_if(ctx, !function && b->mode == QUERY_STREAM && strcmp(name, "rw_warmup") == 0, 0,
              "Only a batch query can call rw_warmup.", "Remove the call.");
    if (!is_modeled || (function && s->variadic))
        raise_unsupported(ctx, "the function %s is not modeled", name);
    reject_if(ctx, has_call_modifiers(s) && !s->as_aggregate, 0,
              ctx_printf(ctx, "%s is not an aggregate, so it takes no DISTINCT, ORDER BY, FILTER or OVER.", name),
              "Remove the clause.");
    if (!function && str_in_list(name, "now current_timestamp")) {
        reject_if(ctx, args.len, 0, ctx_printf(ctx, "%s takes no arguments.", name), "Remove the precision.");
        return bind_now(b, s);
    }
    reject_if(ctx, !function && strcmp(name, "proctime") == 0 && !b->allow_proctime, 0,
              "Only a generated column can call proctime().",
              "Call now(), or add a column `AS proctime()` to the table.");
    FunctionKind kind = function ? function->function->kind : get_function_kind(name);
    if (kind == FUNCTION_TABLE && b->scope->clause != CLAUSE_NONE && b->scope->clause != CLAUSE_GROUP_BY
        && b->scope->clause != CLAUSE_FROM)
        raise_not_allowed_in_clause(b, "table");
    const Expr *e = function      ? build_user_call(b, function, args)
                    : s->variadic ? build_variadic_call(ctx, name, args)
                                  : build_function_call(ctx, name, args);
    if (!expr_is_pure(e))
        b->result->is_deterministic = false;
    return e;
}

/* Whether `s` calls a built-in function. The grammar also turns syntax such as LIKE ... ESCAPE into calls. */
static bool is_builtin_call(const Binder *b, const Syntax *s)
{
    return s->has_special_syntax || (!s->as_aggregate && strcmp(get_syntax_token(b, s)->value, s->names.items[0]) != 0)
           || is_builtin_function(b->ctx->config->release, vec_last(&s->names));
}

/* jsonb_agg(t.*) aggregates the rows of t. */
static Exprs bind_arguments(Binder *b, const Syntax *s)
{
    if (s->args.len != 1 || s->args.items[0]->kind != SYNTAX_STAR || strcmp(vec_last(&s->names), "jsonb_agg") != 0)
        return bind_expressions(b, s->args);
    Bound row = {};
    expand_star(b, s->args.items[0], &row);
    Type *type = arena_new(b->ctx->arena, Type, .kind = TYPE_STRUCT);
    vec_each (column, &row.columns) {
        vec_push(b->ctx->arena, &type->names, column->name);
        vec_push(b->ctx->arena, &type->parts, column->type);
    }
    return EXPRS(b->ctx, make_call(b->ctx, OP_ROW, type, row.items));
}

/* `scalar` identifies the function, and has its result type. */
static const Expr *make_user_aggregate(AnalysisContext *ctx, const Expr *scalar, Exprs args)
{
    Expr call = *make_aggregate(ctx, "user_defined", scalar->type, args);
    call.index = (int)scalar->hash;
    return expr_new(ctx, call);
}

/* AGGREGATE:f(x) calls the scalar function f on the array of all x. */
static Exprs make_array_parameters(AnalysisContext *ctx, Exprs args)
{
    Exprs arrays = {};
    for (size_t i = 0; i < args.len; i++)
        vec_push(ctx->arena, &arrays, make_column(ctx, (int)i, make_list_type(ctx->arena, args.items[i]->type)));
    return arrays;
}

const Expr *bind_call(Binder *b, const Syntax *s)
{
    AnalysisContext *ctx = b->ctx;
    const char *name = vec_last(&s->names);
    if (s->names.len > 2 || (s->names.len == 2 && strcmp(s->names.items[0], "information_schema") == 0))
        raise_unsupported(ctx, "a function of information_schema, or with a database name");
    if (str_in_list(name, "array_transform map_filter"))
        return bind_lambda_call(b, s, name);
    Exprs args = bind_arguments(b, s), passed = s->as_aggregate ? make_array_parameters(ctx, args) : args;
    const Relation *function = resolve_user_function(b, s, &passed);
    if (!function && !is_builtin_call(b, s))
        raise_missing_function(b, s, passed);
    vec_each (arg, &s->args)
        reject_if(ctx, !function && (*arg)->kind == SYNTAX_SECRET, 0, "Only a user-defined function takes a secret.",
                  "Pass a value.");
    FunctionKind kind = function ? function->function->kind : get_function_kind(name);
    const Expr *resolved = nullptr;
    if (s->as_aggregate && kind != FUNCTION_SCALAR)
        raise_unsupported(ctx, "AGGREGATE: before a function that is not a modeled scalar function");
    if (s->as_aggregate)
        resolved = make_user_aggregate(ctx, bind_scalar_call(b, s, function, passed), args);
    else if (function && kind == FUNCTION_AGGREGATE)
        resolved = make_user_aggregate(ctx, build_user_call(b, function, (Exprs){}), passed);
    else if (kind != FUNCTION_AGGREGATE && (kind != FUNCTION_WINDOW || !s->over))
        return bind_scalar_call(b, s, function, passed);
    reject_if(ctx, s->variadic && !s->as_aggregate, 0, "An aggregate or window function does not take VARIADIC.",
              "Remove VARIADIC.");
    name = resolved ? resolved->text : name;
    return (s->over ? bind_window_call : bind_aggregate)(b, s, name, args, resolved);
}
