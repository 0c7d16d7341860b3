/* Calls of user-defined functions. */
#include "oracle/binder/binder.h"
#include "oracle/catalog/objects.h"
#include "oracle/parser/pg_text.h"

/* Returns -1 if `args` cannot be cast to the parameters of `f`, and otherwise the number that need no cast. */
static int count_exact_arguments(const UserFunction *f, Exprs args)
{
    int count = f->parameter_types.len == args.len ? 0 : -1;
    for (size_t i = 0; count >= 0 && i < args.len; i++) {
        const Type *actual = args.items[i]->type, *formal = f->parameter_types.items[i];
        if (!args.items[i]->untyped)
            count = can_cast(actual, formal, CAST_IMPLICIT) || expr_is(args.items[i], OP_ROW)
                        ? count + type_equal(actual, formal)
                        : -1;
    }
    return count;
}

/* The first schema with a matching overload decides. */
const Relation *resolve_user_function(Binder *b, const Syntax *s, Exprs *args)
{
    AnalysisContext *ctx = b->ctx;
    Relations overloads = s->has_special_syntax ? (Relations){} : find_objects(ctx, s->names, OBJECT_FUNCTION);
    Relation *best = nullptr;
    int best_count = -1;
    bool is_tied = false;
    vec_each (overload, &overloads) {
        if (best && (*overload)->schema != best->schema)
            break;
        int count = count_exact_arguments((*overload)->function, *args);
        is_tied = count == best_count || (is_tied && count < best_count);
        best = count > best_count ? *overload : best;
        best_count = count > best_count ? count : best_count;
    }
    if (!best)
        return nullptr;
    if (is_tied)
        raise_unsupported(ctx, "a call of %s that matches several overloads", best->name);
    *args = exprs_clone(ctx, *args);
    for (size_t i = 0; i < args->len; i++)
        args->items[i] = coerce_expr(ctx, args->items[i], best->function->parameter_types.items[i], CAST_IMPLICIT);
    vec_push(ctx->arena, &b->ctx->used_objects, best);
    return best;
}

/* The server substitutes the arguments into the body. Only a body of one expression is modeled. */
static const Expr *inline_sql_function(Binder *b, const UserFunction *f, Exprs args)
{
    AnalysisContext *ctx = b->ctx;
    const Query *body = parse_query_text(ctx, f->body);
    const SelectSyntax *s = body->select;
    if (s->kind != SELECT_PLAIN || s->targets.len != 1 || s->from.len || s->where || s->group.len || s->having
        || s->order.len || s->limit || s->offset || s->distinct || s->distinct_on.len || s->ctes.len
        || find_token(body->tokens + 1, "select"))
        raise_unsupported(ctx, "a SQL function whose body is more than one expression is not modeled");
    if (++b->depth > MAX_NESTING_DEPTH / 10)
        raise_unsupported(ctx, "SQL functions nest deeper than the limit of %d", MAX_NESTING_DEPTH / 10);
    Map arguments = {};
    for (size_t i = 0; i < args.len; i++) {
        const char *name = f->parameter_names.items[i];
        map_put(ctx->arena, &arguments, *name ? name : ctx_printf(ctx, "$%zu", i + 1), (void *)args.items[i]);
    }
    const Query *caller = b->query;
    const Map *caller_arguments = b->arguments;
    b->query = body;
    b->arguments = &arguments;
    const Expr *e = bind_expression(b, s->targets.items[0].expression);
    b->query = caller;
    b->arguments = caller_arguments;
    b->depth--;
    return e;
}

typedef struct Inlining {
    Binder binder; /* a copy, so that an error leaves the caller's unchanged */
    const UserFunction *function;
    Exprs args;
    const Expr *result;
} Inlining;

static void run_inlining(AnalysisContext *, void *data)
{
    Inlining *inlining = data;
    inlining->result = inline_sql_function(&inlining->binder, inlining->function, inlining->args);
}

static const Expr *bind_sql_body(const Binder *b, const UserFunction *f, Exprs args)
{
    Inlining inlining = {*b, f, args, nullptr};
    run_with_opaque_errors(b->ctx, run_inlining, &inlining);
    return inlining.result;
}

const Expr *build_user_call(Binder *b, const Relation *function, Exprs args)
{
    AnalysisContext *ctx = b->ctx;
    const UserFunction *f = function->function;
    if (f->body)
        return bind_sql_body(b, f, args);
    bool is_table = f->kind == FUNCTION_TABLE;
    b->result->is_deterministic = false;
    return expr_new(
        ctx, (Expr){.kind = is_table ? EXPR_SET : EXPR_CALL,
                    .text = ctx_printf(ctx, "user-defined %sfunction `%s`", is_table ? "table " : "", function->name),
                    .index = (int)function->id,
                    .type = f->return_type,
                    .args = args,
                    .user_defined = true,
                    .impure = !f->is_immutable,
                    .may_fail = true});
}

const Type *infer_sql_function_type(AnalysisContext *ctx, const UserFunction *f)
{
    Binder b = create_binder(ctx, QUERY_BATCH);
    Scope scope;
    enter_scope(&b, &scope, false);
    Exprs nulls = {};
    vec_each (type, &f->parameter_types)
        vec_push(ctx->arena, &nulls, make_literal(ctx, *type, nullptr));
    return bind_sql_body(&b, f, nulls)->type;
}

const Expr *bind_function_parameter(Binder *b, const Syntax *s)
{
    if (b->scope->lambda)
        raise_unsupported(b->ctx, "a lambda in a SQL function");
    const Expr *argument = s->names.len == 1 ? map_get(b->arguments, s->names.items[0]) : nullptr;
    reject_if(b->ctx, !argument, 0, ctx_printf(b->ctx, "The function has no parameter %s.", vec_last(&s->names)),
              "Refer to a named parameter by its name, and to an unnamed one as $1, $2 and so on.");
    return argument;
}

const Expr *bind_secret(Binder *b, const Syntax *s)
{
    Name name = {.parts = s->args.items[0]->names, .offset = get_token_offset(b, s->token)};
    name.text = strlist_join(b->ctx->arena, &name.parts, ".");
    Relation *secret = lookup_named_object(b->ctx, &name, OBJECT_SECRET);
    vec_push(b->ctx->arena, &b->ctx->used_objects, secret);
    return expr_new(b->ctx, (Expr){.kind = EXPR_CALL,
                                   .text = ctx_printf(b->ctx, "secret reference `%s`", secret->name),
                                   .type = get_scalar_type(TYPE_VARCHAR),
                                   .user_defined = true,
                                   .impure = true});
}
