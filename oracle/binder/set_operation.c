/* UNION, INTERSECT and EXCEPT. */
#include "oracle/binder/binder.h"

static const char *get_operator_name(SelectKind kind)
{
    return kind == SELECT_UNION ? "UNION" : kind == SELECT_INTERSECT ? "INTERSECT" : "EXCEPT";
}

static Bound *bind_operand(Binder *b, const SelectSyntax *s)
{
    Scope scope;
    enter_scope(b, &scope, false);
    Bound *operand = bind_query_body(b, s);
    leave_scope(b);
    return operand;
}

/* The server casts only if both operands are plain SELECTs, so a third operand must already have matching types. */
static void align_select_types(AnalysisContext *ctx, Bound *q)
{
    Bound *sides[] = {q->left, q->right};
    for (size_t i = 0; i < q->left->columns.len; i++) {
        Column *x = &q->left->columns.items[i], *y = &q->right->columns.items[i];
        Exprs pair = EXPRS(ctx, q->left->items.items[i], q->right->items.items[i]);
        if (!find_common_type(pair))
            raise_error(ctx,
                        "Invalid input syntax: %s types %s and %s cannot be matched. Columns' name are `%s` and `%s`.",
                        get_operator_name(q->kind), format_type_name(ctx->arena, x->type),
                        format_type_name(ctx->arena, y->type), x->name, y->name);
        x->type = y->type = align_types(ctx, &pair);
        for (size_t side = 0; side < COUNT(sides); side++)
            sides[side]->items.items[i] = pair.items[side];
    }
}

static void match_columns_by_position(AnalysisContext *ctx, Bound *q)
{
    if (q->left->columns.len != q->right->columns.len) {
        diagnose_rule(ctx, RULE_SET_OPERATION_MISMATCH, q->right->location,
                      ctx_printf(ctx, "The left side has %zu columns and the right side %zu.", q->left->columns.len,
                                 q->right->columns.len),
                      nullptr);
        raise_error(ctx, "Invalid input syntax: each %s query must have the same number of columns",
                    get_operator_name(q->kind));
    }
    if (q->left->kind == SELECT_PLAIN && q->right->kind == SELECT_PLAIN)
        align_select_types(ctx, q);
    for (size_t i = 0; i < q->left->columns.len; i++) {
        const Column *x = &q->left->columns.items[i], *y = &q->right->columns.items[i];
        if (type_equal(x->type, y->type))
            continue;
        diagnose_rule(ctx, RULE_SET_OPERATION_MISMATCH, q->right->location,
                      "RisingWave casts the two sides to one type only if both are plain SELECTs without parentheses.",
                      "Add explicit casts.");
        raise_error(ctx, "Invalid input syntax: %s types %s and %s cannot be matched. Columns' name are %s and %s.",
                    get_operator_name(q->kind), type_get_wire_name(x->type), type_get_wire_name(y->type), x->name,
                    y->name);
    }
    q->columns = q->left->columns;
}

static int find_unique_column(AnalysisContext *ctx, const Bound *q, const char *name)
{
    int found = -1;
    for (size_t i = 0; i < q->columns.len; i++) {
        if (strcmp(q->columns.items[i].name, name) != 0)
            continue;
        if (found >= 0)
            raise_opaque_error(ctx, 0, "CORRESPONDING cannot match a column name that occurs twice.",
                               "Give each column its own name.");
        found = (int)i;
    }
    return found;
}

static void match_columns_by_name(AnalysisContext *ctx, const SelectSyntax *s, Bound *q)
{
    Strings names = s->corresponding_by;
    consume_budget(ctx, q->left->columns.len * q->right->columns.len / 8, 0);
    vec_each (column, &q->right->columns)
        (void)find_unique_column(ctx, q->right, column->name);
    vec_each (column, &q->left->columns)
        if (find_unique_column(ctx, q->left, column->name) >= 0 && !s->corresponding_by.len
            && find_unique_column(ctx, q->right, column->name) >= 0 && column->name[0] != '?')
            vec_push(ctx->arena, &names, column->name);
    if (!names.len)
        raise_opaque_error(ctx, 0, "The two sides of CORRESPONDING have no column name in common.",
                           "Give the matching columns the same names.");
    bool uses_wrong_column = false;
    vec_each (name, &names) {
        int left = find_unique_column(ctx, q->left, *name), right_by_name = find_unique_column(ctx, q->right, *name);
        /* With BY, the server selects the right column by the left column's index. */
        int right = s->corresponding_by.len ? left : right_by_name;
        reject_if(ctx, left < 0, 0, ctx_printf(ctx, "The left side of CORRESPONDING BY has no column %s.", *name),
                  "Correct the name.");
        if ((size_t)right >= q->right->columns.len || ints_has(q->left_columns, left))
            raise_unsupported(ctx, "CORRESPONDING over columns that do not match");
        /* If the column types differ, the planner panics first. */
        uses_wrong_column |= right != right_by_name
                             && type_equal(q->left->columns.items[left].type, q->right->columns.items[right].type);
        vec_push(ctx->arena, &q->left_columns, left);
        vec_push(ctx->arena, &q->right_columns, right);
        vec_push(ctx->arena, &q->columns, q->left->columns.items[left]);
    }
    if (uses_wrong_column)
        report_known_bug(ctx, KNOWN_BUG_CORRESPONDING_BY, q->right->location);
}

void bind_set_operation(Binder *b, const SelectSyntax *s, Bound *q)
{
    q->left = bind_operand(b, s->left);
    q->right = bind_operand(b, s->right);
    q->all = s->all;
    if (s->corresponding)
        match_columns_by_name(b->ctx, s, q);
    else
        match_columns_by_position(b->ctx, q);
    if (s->all && s->kind != SELECT_UNION) {
        diagnose_rule(b->ctx, RULE_SET_OPERATION_ALL, q->right->location, "Only UNION supports ALL.", nullptr);
        raise_not_implemented(b->ctx, 0, s->kind == SELECT_INTERSECT ? "INTERSECT all" : "EXCEPT all");
    }
}
