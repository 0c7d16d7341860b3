#include "oracle/ir/coerce.h"

#include "oracle/ir/literal.h"

/* A row is cast field by field, so that its untyped strings can be coerced to any type. */
static const Expr *coerce_row(AnalysisContext *ctx, const Expr *row, const Type *to, CastContext context)
{
    if (to->kind != TYPE_STRUCT || to->parts.len != row->args.len)
        raise_opaque_error(ctx, 0, "A row can be cast only to a struct with as many fields.",
                           "Give one value for each field of the struct.");
    Exprs fields = {};
    for (size_t i = 0; i < row->args.len; i++) {
        const Expr *field = row->args.items[i];
        if (!field->untyped && !expr_is(field, OP_ROW) && !can_cast(field->type, to->parts.items[i], context))
            raise_opaque_error(ctx, 0, "A field of the row cannot be cast to the struct's field.",
                               "Cast that field explicitly.");
        vec_push(ctx->arena, &fields, coerce_expr(ctx, field, to->parts.items[i], context));
    }
    return make_call(ctx, OP_ROW, to, fields);
}

const Expr *coerce_expr(AnalysisContext *ctx, const Expr *e, const Type *to, CastContext context)
{
    static const char *const CONTEXTS[] = {"Implicit", "Assign", "Explicit"};
    if (expr_is(e, OP_ROW))
        return coerce_row(ctx, e, to, context);
    const Expr *literal = e->untyped ? parse_typed_literal(ctx, e->text, to) : nullptr;
    if (literal)
        return literal;
    if (type_equal(e->type, to))
        return e;
    if (e->untyped || can_cast(e->type, to, context))
        return make_call(ctx, OP_CAST, to, EXPRS(ctx, e));
    if (!type_is_scalar(e->type) || !type_is_scalar(to))
        raise_opaque_error(ctx, 0,
                           ctx_printf(ctx, "There is no %s cast from %s to %s.",
                                      str_to_lower(ctx->arena, CONTEXTS[context]),
                                      format_type_name(ctx->arena, e->type), format_type_name(ctx->arena, to)),
                           "Convert the value explicitly, for example with to_jsonb or through varchar.");
    record_rule_hit(ctx, RULE_BAD_CAST);
    raise_error(ctx, "cannot cast type \"%s\" to \"%s\" in %s context", format_type_name(ctx->arena, e->type),
                format_type_name(ctx->arena, to), CONTEXTS[context]);
}

/* Sets `common`. Returns the first expression with an incompatible type, or null. */
static const Expr *infer_common_type(Exprs list, const Type **common)
{
    *common = nullptr;
    vec_each (item, &list) {
        const Expr *e = *item;
        if (e->untyped)
            continue;
        if (!*common || can_cast(*common, e->type, CAST_IMPLICIT))
            *common = e->type;
        else if (!can_cast(e->type, *common, CAST_IMPLICIT))
            return e;
    }
    if (!*common)
        *common = get_scalar_type(TYPE_VARCHAR);
    return nullptr;
}

const Type *find_common_type(Exprs list)
{
    const Type *common;
    return infer_common_type(list, &common) ? nullptr : common;
}

const Type *align_types(AnalysisContext *ctx, Exprs *list)
{
    const Type *common;
    const Expr *incompatible = infer_common_type(*list, &common);
    if (incompatible && (!type_get_debug_name(common) || !type_get_debug_name(incompatible->type)))
        raise_opaque_error(ctx, 0,
                           ctx_printf(ctx, "The types %s and %s cannot be matched.",
                                      format_type_name(ctx->arena, common),
                                      format_type_name(ctx->arena, incompatible->type)),
                           "Cast the values to one type.");
    if (incompatible)
        raise_error(ctx, "Bind error: types %s and %s cannot be matched", type_get_debug_name(common),
                    type_get_debug_name(incompatible->type));
    *list = exprs_clone(ctx, *list);
    vec_each (e, list)
        *e = coerce_expr(ctx, *e, common, CAST_IMPLICIT);
    return common;
}
