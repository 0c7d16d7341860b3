/* Select lists. */
#include "oracle/binder/binder.h"

static const char *get_cast_column_name(const Syntax *cast)
{
    /* Indexed by TypeKind. A serial, struct or map has no label. */
    static const char *const LABELS[] = {"bool",
                                         "int2",
                                         "int4",
                                         "int8",
                                         "numeric",
                                         "float4",
                                         "float8",
                                         "rw_int256",
                                         "date",
                                         "timestamp",
                                         "timestamptz",
                                         "time",
                                         "interval",
                                         "jsonb",
                                         "bytea",
                                         "varchar",
                                         [TYPE_VECTOR] = "vector",
                                         "variant"};
    const Type *type = cast->type;
    while (type->kind == TYPE_LIST)
        type = type->parts.items[0];
    return type->invalid_name ? "char" : strcmp(cast->text, "text") == 0 ? "text" : LABELS[type->kind];
}

/* A parenthesized expression has no derived name. The tree omits parentheses, so this checks the previous token. */
static bool is_parenthesized(const Binder *b, const Syntax *s)
{
    const Token *before = s->token > b->query->range.first ? &b->query->tokens[s->token - 1] : nullptr;
    return before && token_is(before, "(") && !(s->token > 1 && token_is(before - 1, "cast"));
}

static const char *derive_column_name(const Binder *b, const Syntax *s)
{
    const Token *tokens = b->query->tokens;
    /* `x::t` needs parentheses before a subscript; before another cast they are optional. */
    bool operand_is_cast = (s->kind == SYNTAX_CAST || s->kind == SYNTAX_INDEX) && s->args.items[0]->kind == SYNTAX_CAST
                           && token_is(&tokens[s->args.items[0]->token - 1], "::");
    if (s->kind == SYNTAX_CAST) {
        const char *inner =
            operand_is_cast && token_is(&tokens[s->token - 1], "::") && token_is(&tokens[s->token - 2], ")")
                ? nullptr
                : derive_column_name(b, s->args.items[0]);
        return inner ? inner : get_cast_column_name(s);
    }
    if (s->kind == SYNTAX_FIELD)
        return s->text;
    if (s->kind == SYNTAX_INDEX)
        return operand_is_cast ? nullptr : derive_column_name(b, s->args.items[0]);
    if (is_parenthesized(b, s))
        return nullptr;
    switch (s->kind) {
    case SYNTAX_COLUMN: return vec_last(&s->names);
    case SYNTAX_CALL:
        return !s->has_special_syntax || strcmp(vec_last(&s->names), "extract") == 0 ? vec_last(&s->names) : nullptr;
    case SYNTAX_CASE: return "case";
    case SYNTAX_TYPED: return get_cast_column_name(s);
    case SYNTAX_ROW: return "row";
    case SYNTAX_ARRAY: return "array";
    default: return nullptr;
    }
}

static bool is_target_parenthesized(const Binder *b, const TargetSyntax *target)
{
    const Token *t = &b->query->tokens[target->token];
    if (!token_is(t, "(") || t == &b->query->tokens[target->expression->token])
        return false;
    for (int depth = 0; (depth += token_is(t, "(") - token_is(t, ")"));)
        t++;
    return !token_is_any_of(t + 1, ":: [ .");
}

void check_column_name(AnalysisContext *ctx, const char *name)
{
    if (str_has_prefix(name, "_row_id") || str_has_prefix(name, "_rw_"))
        raise_error(ctx, "internal error: column name prefixed with \"%s\" are reserved word.",
                    name[2] == 'w' ? "_rw_" : "_row_id");
    if (str_in_list(name, "tableoid xmin cmin xmax cmax ctid"))
        raise_error(ctx, "Invalid input syntax: column name \"%s\" conflicts with a system column name", name);
}

static void add_select_item(Binder *b, Bound *q, const Expr *e, const char *name)
{
    if (!name)
        vec_push(b->ctx->arena, &q->unnamed_items, (int)q->items.len);
    vec_push(b->ctx->arena, &q->items, e);
    vec_push(b->ctx->arena, &q->columns, (Column){.name = name ? name : "?column?", .type = e->type});
}

static Ints bind_except_columns(Binder *b, const Syntax *star)
{
    Ints columns = {};
    vec_each (s, &star->args) {
        const Expr *e = bind_top_level_expr(b, *s);
        if (e->kind != EXPR_COLUMN)
            raise_error(b->ctx, "Bind error: Only support column name in except list");
        if (ints_has(columns, e->index))
            raise_error(b->ctx, "Bind error: Duplicate entry in except list");
        vec_push(b->ctx->arena, &columns, e->index);
    }
    return columns;
}

/* Whether `star` is the whole select list of a statement that only copies or filters one relation. */
static bool is_plain_copy(const Binder *b, const Syntax *star)
{
    const SelectSyntax *s = b->scope->select;
    return b->query == b->statement_query && s == b->query->select && s->targets.len == 1
           && s->targets.items[0].expression == star && !star->args.len && b->scope->ranges.len == 1
           && s->from.items[0]->kind == FROM_NAME && !s->distinct && !s->group.len && !s->having && !s->order.len;
}

void expand_star(Binder *b, const Syntax *star, Bound *q)
{
    const Scope *scope = b->scope;
    size_t n = star->names.len;
    bool is_external = has_external_columns(&scope->columns);
    if (is_external && !is_plain_copy(b, star))
        raise_unsupported(b->ctx, "%s", EXTERNAL_COLUMNS_REASON);
    if ((scope->has_unknown_columns && !is_external) || n > 2)
        raise_unsupported(b->ctx, "* over a system table, or qualified by a database name");
    if (!n && !scope->ranges.len)
        raise_error(b->ctx, "Bind error: SELECT * with no tables specified is not valid");
    Ints excepted = bind_except_columns(b, star);
    const char *schema = n > 1 ? star->names.items[0] : nullptr;
    if (n && !b->ctx->behavior_flags->qualified_wildcards && !find_exact_range(scope, schema, vec_last(&star->names)))
        raise_error(b->ctx, "Item not found: relation \"%s\"", vec_last(&star->names));
    const Range *range =
        n ? find_range(b, scope, schema, vec_last(&star->names)) : &(Range){.end = (int)scope->columns.len};
    if (!range)
        raise_error(b->ctx, "Item not found: missing FROM-clause entry for table \"%s\"", vec_last(&star->names));
    for (size_t i = n ? 0 : scope->merged_columns.len; i--;) {
        const MergedColumn *merged = &scope->merged_columns.items[i];
        add_select_item(b, q, build_merged_expr(b, scope, merged), scope->columns.items[merged->members.items[0]].name);
    }
    for (int i = range->first; i < range->end; i++) {
        const Column *column = &scope->columns.items[i];
        if (!column->hidden && !ints_has(excepted, i) && (n || !find_merged_column(scope, i)))
            add_select_item(b, q, make_column(b->ctx, i, column->type), column->name);
    }
}

static void expand_fields(Binder *b, const Syntax *s, Bound *q)
{
    const Expr *record = bind_expression(b, s->args.items[0]);
    if (record->type->kind != TYPE_STRUCT)
        raise_unsupported(b->ctx, ".* on a non-struct value");
    for (size_t i = 0; i < record->type->names.len; i++)
        add_select_item(b, q, make_field_access(b->ctx, record, i), record->type->names.items[i]);
}

void bind_targets(Binder *b, const SelectSyntax *s, Bound *q)
{
    vec_each (target, &s->targets) {
        const Syntax *e = target->expression;
        if (target->alias)
            check_column_name(b->ctx, target->alias);
        if (e->kind == SYNTAX_STAR && !target->alias)
            expand_star(b, e, q);
        else if (e->kind == SYNTAX_FIELD && strcmp(e->text, "*") == 0 && !target->alias)
            expand_fields(b, e, q);
        else
            add_select_item(b, q, bind_top_level_expr(b, e),
                            target->alias                        ? target->alias
                            : is_target_parenthesized(b, target) ? nullptr
                                                                 : derive_column_name(b, e));
    }
}
