/* FROM lists and joins. */
#include "oracle/binder/binder.h"

static bool is_lateral(const FromSyntax *f)
{
    return f->lateral || (f->kind == FROM_FUNCTION && !has_relation_argument(f));
}

static BoundFrom *bind_derived_table(Binder *b, const FromSyntax *f)
{
    Bound *query = bind_subquery(b, f->query);
    add_range(b, (Range){}, query->columns, &f->alias);
    return arena_new(b->ctx->arena, BoundFrom, .kind = BOUND_QUERY, .query = query);
}

/* Binds a FROM item other than a join. Only a lateral item can reference the preceding items. */
static BoundFrom *bind_table_factor(Binder *b, const FromSyntax *f)
{
    for (Scope *scope = b->scope; scope->is_join_operand; scope = scope->outer)
        scope->outer->columns_hidden = f->kind != FROM_FUNCTION && !f->lateral;
    BoundFrom *bound = f->kind == FROM_NAME    ? bind_relation_by_name(b, f)
                       : f->kind == FROM_QUERY ? bind_derived_table(b, f)
                       : f->kind == FROM_MATCH ? bind_match_recognize(b, f)
                                               : bind_from_function(b, f);
    for (Scope *scope = b->scope; scope->is_join_operand; scope = scope->outer)
        scope->outer->columns_hidden = true;
    bound->location = get_token_offset(b, f->token);
    return bound;
}

/* Binds the right operand of a join in `scope`, which remains the current scope. */
static BoundFrom *bind_right_operand(Binder *b, BoundFrom *left, const FromSyntax *f, Scope *scope)
{
    Correlation *correlation = begin_correlation(b);
    b->scope->columns_hidden = true;
    enter_scope(b, scope, true);
    BoundFrom *right = bind_from_item(b, f);
    scope->outer->columns_hidden = false;
    return arena_new(b->ctx->arena, BoundFrom, .kind = BOUND_JOIN, .location = get_token_offset(b, f->token),
                     .left = left, .right = right,
                     .correlation = is_lateral(f) || correlation->columns.len ? correlation : nullptr);
}

/* Whether the server is known to print `name` without quotes. It quotes all of its keywords, of which the model lists
 * only those that have a digit or at most two characters. */
static bool is_plain_name(const char *name)
{
    static const char KEYWORDS[] = "as at base64 by do if in is ln no of on or regr_r2 to";
    bool is_simple =
        *name && (*name < '0' || *name > '9') && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
    return is_simple && (strlen(name) <= 2 || strpbrk(name, "0123456789")) && !str_in_list(name, KEYWORDS);
}

static bool has_column(const Scope *scope, const char *name, bool hidden_only)
{
    vec_each (column, &scope->columns)
        if ((column->hidden || !hidden_only) && strcmp(column->name, name) == 0)
            return true;
    return false;
}

/* The sorted column names that USING or NATURAL joins on. */
static Strings collect_join_columns(Binder *b, const FromSyntax *f)
{
    const Scope *right = b->scope, *left = right->outer;
    if (left->has_unknown_columns || right->has_unknown_columns)
        raise_unsupported(b->ctx, "USING or NATURAL on a relation with unknown columns");
    Strings names = {};
    vec_each (name, &f->using) {
        const char *side = !has_column(left, *name, false)    ? "left"
                           : !has_column(right, *name, false) ? "right"
                                                              : nullptr;
        if (side)
            raise_error(b->ctx, "Item not found: column \"%s\" specified in USING clause does not exist in %s table",
                        *name, side);
        if (!has_column(right, *name, true))
            vec_push(b->ctx->arena, &names, *name);
    }
    vec_each (column, &right->columns)
        if (f->natural && has_column(left, column->name, false) && !has_column(right, column->name, true))
            vec_push(b->ctx->arena, &names, column->name);
    strlist_sort(&names);
    return names;
}

/* Server bug: it looks up a merged column's `id`, which is local to the right side, among those of both sides. */
static const Expr *resolve_stale_merged_id(Binder *b, int id, const char *name, const FromSyntax *f)
{
    report_known_bug(b->ctx, KNOWN_BUG_NESTED_USING, get_token_offset(b, f->token));
    bool checks_name = b->ctx->behavior_flags->ambiguous_references;
    vec_each (merged, &b->scope->merged_columns)
        if (merged->id == id
            && (!checks_name || strcmp(b->scope->columns.items[merged->members.items[0]].name, name) == 0))
            return build_merged_expr(b, b->scope, merged);
    if (checks_name)
        raise_opaque_error(b->ctx, 0, "The server cannot resolve a USING column that a nested join has already merged.",
                           "Write the join condition with ON.");
    raise_unsupported(b->ctx, "USING on a merged column that the server's binder cannot resolve");
}

/* Resolves `name` in the right operand. Unlike for the left operand, only its first column need be a merged one. */
static const Expr *find_right_column(Binder *b, const char *name, int *first_index)
{
    Ints found = {};
    for (size_t i = 0; i < b->scope->columns.len; i++)
        if (strcmp(b->scope->columns.items[i].name, name) == 0)
            vec_push(b->ctx->arena, &found, (int)i);
    if (found.len < 2)
        return find_unqualified_column(b, b->scope, name, first_index);
    const MergedColumn *merged = find_merged_column(b->scope, found.items[0]);
    if (!merged) {
        diagnose_rule(b->ctx, RULE_AMBIGUOUS_COLUMN, 0,
                      ctx_printf(b->ctx, "The join's right operand has more than one column %s.", name),
                      "Write the join condition with ON.");
        raise_error(b->ctx, "internal error: Ambiguous column name: %s", name);
    }
    *first_index = merged->preserved_column >= 0 ? merged->preserved_column : found.items[0];
    return build_merged_expr(b, b->scope, merged);
}

/* The condition that the server builds for USING, in which each column is qualified by its FROM item's name. */
typedef struct UsingCondition {
    Binder *b;
    Strings qualifiers;
    const char *text; /* null if the server prints it in a form that is not modeled */
} UsingCondition;

/* Appends `prefix` and the column `index` of `scope`. A column that the server names by its merged group has none. */
static void add_using_operand(UsingCondition *c, const char *prefix, const Scope *scope, int index, bool is_group)
{
    const char *qualifier = nullptr, *column = scope->columns.items[index].name;
    vec_each (range, &scope->ranges)
        if (!is_group && range->first <= index && index < range->end)
            qualifier = range->name;
    if (qualifier)
        vec_push(c->b->ctx->arena, &c->qualifiers, qualifier);
    bool is_printable =
        c->text && qualifier && is_plain_name(qualifier) && is_plain_name(column) && c->qualifiers.len <= 64;
    c->text = is_printable ? ctx_printf(c->b->ctx, "%s%s%s.%s", c->text, prefix, qualifier, column) : nullptr;
}

static void resolve_qualifiers(AnalysisContext *, void *data)
{
    const UsingCondition *c = data;
    vec_each (qualifier, &c->qualifiers)
        (void)find_range(c->b, c->b->scope, nullptr, *qualifier);
}

/* Rejects `c` if two FROM items from different schemas have the name of one of its qualifiers. */
static void check_using_qualifiers(UsingCondition *c)
{
    AnalysisContext *ctx = c->b->ctx;
    if (try_analysis_step(ctx, resolve_qualifiers, c))
        return;
    set_diagnostic(ctx, 0, "USING or NATURAL joins on a column of a FROM item whose name is not unique.",
                   "Give that FROM item an alias.");
    raise_binding_error(ctx, c->text);
}

static const Expr *bind_using(Binder *b, const FromSyntax *f)
{
    AnalysisContext *ctx = b->ctx;
    record_rule_hit(ctx, RULE_JOIN_USING);
    Strings names = collect_join_columns(b, f);
    int shift = (int)b->scope->outer->columns.len;
    Ints pairs = {}, merged_ids = {};
    Exprs sides = {};
    UsingCondition condition = {.b = b, .text = "true"};
    for (size_t i = 0; i < names.len; i++) {
        if (i && strcmp(names.items[i], names.items[i - 1]) == 0)
            continue;
        int left = 0, right = 0;
        const Expr *x = find_unqualified_column(b, b->scope->outer, names.items[i], &left),
                   *y = find_right_column(b, names.items[i], &right);
        const MergedColumn *merged = find_merged_column(b->scope, right);
        add_using_operand(&condition, " AND ", b->scope->outer, left, x->kind != EXPR_COLUMN);
        add_using_operand(&condition, " = ", b->scope, right, merged);
        vec_push(ctx->arena, &merged_ids, merged ? merged->id : -1);
        vec_push(ctx->arena, &sides, x);
        vec_push(ctx->arena, &sides, exprs_shift(ctx, EXPRS(ctx, y), 0, shift).items[0]);
        vec_push(ctx->arena, &pairs, left);
        vec_push(ctx->arena, &pairs, right + shift);
    }
    bool renumbered = b->scope->outer->next_merged_id;
    merge_scope(b, true);
    check_using_qualifiers(&condition);
    const Expr *on = make_bool(ctx, true);
    for (size_t i = 0; i < merged_ids.len; i++) {
        const Expr *x = sides.items[2 * i],
                   *y = renumbered && merged_ids.items[i] >= 0
                            ? resolve_stale_merged_id(b, merged_ids.items[i],
                                                      b->scope->columns.items[pairs.items[2 * i]].name, f)
                            : sides.items[(2 * i) + 1];
        if (!can_cast(x->type, y->type, CAST_IMPLICIT) && !can_cast(y->type, x->type, CAST_IMPLICIT))
            raise_opaque_error(ctx, 0, "USING or NATURAL joins two columns whose types cannot be compared.",
                               "Write the join condition with ON and a cast.");
        on = make_predicate(ctx, OP_AND, on, build_operator_call(ctx, OP_EQ, EXPRS(ctx, x, y)));
    }
    if (f->asof && pairs.len)
        raise_frontend_panic(ctx, KNOWN_BUG_ASOF_USING, get_token_offset(b, f->token),
                             "internal error: entered unreachable code");
    for (size_t i = 0; i < pairs.len; i += 2)
        merge_columns(b, pairs.items[i], pairs.items[i + 1],
                      f->side == SIDE_FULL ? -1 : pairs.items[i + (f->side == SIDE_RIGHT)]);
    return on;
}

static BoundFrom *bind_join(Binder *b, const FromSyntax *f)
{
    static const JoinKind KINDS[] = {
        [SIDE_INNER] = JOIN_INNER, [SIDE_LEFT] = JOIN_LEFT, [SIDE_RIGHT] = JOIN_RIGHT, [SIDE_FULL] = JOIN_FULL};
    Scope scope;
    BoundFrom *join = bind_right_operand(b, bind_from_item(b, f->left), f->right, &scope);
    join->join = !f->asof ? KINDS[f->side] : f->side == SIDE_LEFT ? JOIN_ASOF_LEFT : JOIN_ASOF;
    /* If several right rows tie in the inequality, the match is nondeterministic. */
    b->result->is_deterministic &= !f->asof;
    if (f->natural || f->using.len) {
        join->on = bind_using(b, f);
    } else {
        merge_scope(b, f->right->kind == FROM_JOIN || (f->right->kind == FROM_QUERY && !f->right->lateral));
        b->scope->clause = CLAUSE_JOIN_ON;
        join->on = f->on ? require_boolean(b, bind_top_level_expr(b, f->on), "JOIN ON") : nullptr;
        b->scope->clause = CLAUSE_NONE;
    }
    if (join->correlation && join->join != JOIN_INNER && join->join != JOIN_LEFT)
        raise_error(b->ctx,
                    "Invalid input syntax: The combining JOIN type must be INNER or LEFT for a LATERAL reference.");
    return join;
}

BoundFrom *bind_from_item(Binder *b, const FromSyntax *f)
{
    return f->kind == FROM_JOIN ? bind_join(b, f) : bind_table_factor(b, f);
}

BoundFrom *bind_from(Binder *b, const SelectSyntax *s)
{
    BoundFrom *root = s->from.len ? bind_from_item(b, s->from.items[0]) : nullptr;
    for (size_t i = 1; i < s->from.len; i++) {
        Scope scope;
        consume_budget(b->ctx, 1, (int)i);
        root = bind_right_operand(b, root, s->from.items[i], &scope);
        merge_scope(b, true);
    }
    return root;
}
