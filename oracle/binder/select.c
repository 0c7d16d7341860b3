/* Queries: WITH, SELECT, VALUES, ORDER BY and LIMIT, each bound in the server's order. */
#include "oracle/binder/binder.h"
#include "oracle/parser/pg_text.h"

#include <inttypes.h>
#include <stdlib.h>

constexpr size_t MAX_CUBE_ITEMS = 10;

static void bind_with_clause(Binder *b, const SelectSyntax *s)
{
    if (s->recursive) {
        diagnose_rule(b->ctx, RULE_RECURSIVE_CTE, get_token_offset(b, s->token),
                      "RisingWave rejects WITH RECURSIVE, even if no CTE is recursive.", nullptr);
        raise_error(b->ctx, "Bind error: RECURSIVE CTE is not supported");
    }
    const Cte *outer = b->scope->ctes;
    vec_each (cte, &s->ctes) {
        consume_budget(b->ctx, s->ctes.len / 32, 0);
        for (const Cte *other = b->scope->ctes; other != outer; other = other->previous)
            if (strcmp(other->alias.name, cte->alias.name) == 0)
                raise_error(b->ctx, "Duplicate Relation Name: WITH query name \"%s\" specified more than once",
                            cte->alias.name);
        SharedQuery *shared = arena_new(b->ctx->arena, SharedQuery);
        if (cte->query)
            shared->query = bind_subquery(b, cte->query);
        else
            bind_changelog(b, cte->changelog, shared);
        b->scope->ctes = arena_new(b->ctx->arena, Cte, b->scope->ctes, cte->alias, shared);
    }
}

/* The index of the output column that the unqualified name `s` refers to, or -1. */
static int find_output_by_name(Binder *b, const Bound *q, const Syntax *s, const char *clause)
{
    int found = -1;
    for (size_t i = 0; s->kind == SYNTAX_COLUMN && s->names.len == 1 && i < q->columns.len; i++) {
        if (strcmp(q->columns.items[i].name, s->names.items[0]) != 0)
            continue;
        if (found >= 0)
            raise_error(b->ctx, "Bind error: %s \"%s\" is ambiguous", clause, s->names.items[0]);
        found = (int)i;
    }
    return found;
}

/* The index of the output column that an ORDER BY or DISTINCT ON item refers to by name or ordinal, or -1. */
static int resolve_output_column(Binder *b, const Bound *q, const Syntax *s, const char *clause)
{
    if (s->kind != SYNTAX_NUMBER)
        return find_output_by_name(b, q, s, clause);
    char *end;
    long long ordinal = strtoll(s->text, &end, 10);
    if (*end || ordinal < 1 || (size_t)ordinal > q->columns.len)
        raise_error(b->ctx, "Invalid input syntax: Invalid ordinal number in %s: %s", clause, s->text);
    return (int)ordinal - 1;
}

static void bind_input_expr_step(AnalysisContext *, void *data)
{
    ExprBinding *item = data;
    item->bound = bind_top_level_expr(item->b, item->syntax);
}

/* An input column takes precedence over an output column of the same name. */
static const Expr *bind_group_item(Binder *b, const Bound *q, const Syntax *s)
{
    ExprBinding item = {b, s, nullptr};
    if (!try_analysis_step(b->ctx, bind_input_expr_step, &item)) {
        int output = b->ctx->prediction->outcome == OUTCOME_REJECT ? find_output_by_name(b, q, s, "GROUP BY") : -1;
        if (output < 0)
            propagate_error(b->ctx);
        clear_error(b->ctx);
        return q->items.items[output];
    }
    if (item.bound->kind != EXPR_LITERAL)
        return item.bound;
    int64_t ordinal = 0;
    if (item.bound->type->kind != TYPE_INT4 || fold_integer(item.bound, &ordinal) != FOLDED_VALUE)
        raise_error(b->ctx, "Bind error: non-integer constant in GROUP BY");
    if (ordinal < 1 || (size_t)ordinal > q->items.len)
        raise_error(b->ctx, "Bind error: GROUP BY position %" PRId64 " is not in select list", ordinal);
    return q->items.items[ordinal - 1];
}

static Exprs bind_group_items(Binder *b, const Bound *q, Syntaxes items)
{
    Exprs bound = {};
    vec_each (item, &items) {
        if ((*item)->kind == SYNTAX_GROUPING)
            raise_error(b->ctx, "Bind error: Only support one grouping item in group by clause");
        vec_push(b->ctx->arena, &bound, bind_group_item(b, q, *item));
    }
    return bound;
}

static void bind_grouping_sets(Binder *b, const Syntax *s, Bound *q)
{
    AnalysisContext *ctx = b->ctx;
    ExprsList items = {};
    vec_each (item, &s->args)
        vec_push(ctx->arena, &items, bind_group_items(b, q, (*item)->args));
    if (strcmp(s->text, "sets") == 0) {
        q->grouping_sets = items;
        return;
    }
    bool cube = strcmp(s->text, "cube") == 0;
    if (cube && items.len > MAX_CUBE_ITEMS)
        raise_unsupported(ctx, "CUBE over more than the limit of %zu items", MAX_CUBE_ITEMS);
    for (size_t n = 0; n < (cube ? (size_t)1 << items.len : items.len + 1); n++) {
        Exprs set = {};
        consume_budget(ctx, items.len, 0);
        for (size_t i = 0; i < items.len; i++)
            if (cube ? n >> i & 1 : i < n)
                vec_extend(ctx->arena, &set, &items.items[i]);
        vec_push(ctx->arena, &q->grouping_sets, set);
    }
}

static const Expr *bind_condition(Binder *b, const Syntax *s, Clause clause, const char *name)
{
    b->scope->clause = clause;
    return s ? require_boolean(b, bind_top_level_expr(b, s), name) : nullptr;
}

static void bind_plain_select(Binder *b, const SelectSyntax *s, Bound *q)
{
    q->from = bind_from(b, s);
    for (size_t i = 0; i < s->windows.len; i++)
        for (size_t k = 0; k < i; k++)
            if (strcmp(s->windows.items[i]->name, s->windows.items[k]->name) == 0)
                raise_error(b->ctx, "Invalid input syntax: window \"%s\" is already defined",
                            s->windows.items[i]->name);
    b->scope->select = s;
    bind_targets(b, s, q);
    q->distinct = s->distinct;
    vec_each (item, &s->distinct_on) {
        int output = resolve_output_column(b, q, *item, "DISTINCT ON");
        vec_push(b->ctx->arena, &q->distinct_on, output < 0 ? bind_top_level_expr(b, *item) : q->items.items[output]);
    }
    q->where = bind_condition(b, s->where, CLAUSE_WHERE, "WHERE");
    b->scope->clause = CLAUSE_GROUP_BY;
    if (s->group.len == 1 && s->group.items[0]->kind == SYNTAX_GROUPING)
        bind_grouping_sets(b, s->group.items[0], q);
    else
        q->group = bind_group_items(b, q, s->group);
    q->having = bind_condition(b, s->having, CLAUSE_HAVING, "HAVING");
    b->scope->clause = CLAUSE_NONE;
}

static void bind_values(Binder *b, const SelectSyntax *s, Bound *q)
{
    AnalysisContext *ctx = b->ctx;
    size_t column_count = s->rows.items[0]->args.len;
    b->scope->clause = CLAUSE_VALUES;
    vec_each (row, &s->rows)
        vec_each (item, &(*row)->args)
            vec_push(ctx->arena, &q->items, bind_top_level_expr(b, *item));
    b->scope->clause = CLAUSE_NONE;
    vec_each (row, &s->rows)
        if ((*row)->args.len != column_count)
            raise_error(ctx, "Bind error: VALUES lists must all be the same length");
    Exprs original_items = exprs_copy(ctx, q->items.items, q->items.len);
    /* INSERT ... VALUES casts each value to its target column's type, so the rows need no common type. */
    bool is_insert = s == b->insert_query && !s->ctes.len && !s->order.len && !s->limit && !s->offset;
    for (size_t column = 0; column < column_count; column++) {
        Exprs cells = {};
        for (size_t i = column; i < q->items.len; i += column_count)
            vec_push(ctx->arena, &cells, is_insert ? build_untyped_literal(ctx, nullptr) : q->items.items[i]);
        const Type *type = align_types(ctx, &cells);
        for (size_t i = 0; i < cells.len; i++)
            q->items.items[i * column_count + column] = cells.items[i];
        vec_push(ctx->arena, &q->columns,
                 (Column){.name = ctx_printf(ctx, "*VALUES*_%d.column_%zu", b->values_count, column), .type = type});
    }
    b->values_count++;
    q->insert_values = is_insert ? original_items : (Exprs){};
    if (exprs_have(original_items, EXPR_SUBQUERY))
        raise_not_implemented(ctx, 0, "Subquery in VALUES");
    if (exprs_have(original_items, EXPR_OUTER))
        raise_unsupported(ctx, "a column of an outer query in VALUES");
}

Bound *bind_query_body(Binder *b, const SelectSyntax *s)
{
    Bound *q = arena_new(b->ctx->arena, Bound, .kind = s->kind, .location = get_token_offset(b, s->token));
    if (s->kind == SELECT_PLAIN) {
        bind_plain_select(b, s, q);
    } else if (s->kind == SELECT_VALUES) {
        bind_values(b, s, q);
    } else if (s->kind == SELECT_NESTED) {
        q->left = bind_subquery(b, s->left);
        q->columns = q->left->columns;
    } else {
        bind_set_operation(b, s, q);
    }
    return q;
}

static uint64_t bind_row_count(Binder *b, const Syntax *s, const char *clause)
{
    int64_t count = 0;
    const Expr *e = bind_top_level_expr(b, s);
    FoldResult folded = fold_integer(e, &count);
    reject_if(b->ctx,
              clause[0] == 'L' && s->kind == SYNTAX_NUMBER && e->type->kind == TYPE_DECIMAL && !strpbrk(s->text, ".eE"),
              0, "LIMIT is out of the range of bigint.", "Remove LIMIT to keep all rows.");
    if (folded == FOLDED_NULL && clause[0] == 'L')
        return UINT64_MAX;
    reject_if(b->ctx, folded == FOLDED_VALUE && count < 0 && clause[0] == 'L', 0, "LIMIT must not be negative.",
              "Remove LIMIT to keep all rows.");
    if (folded != FOLDED_VALUE || count < 0 || s->kind == SYNTAX_BOOL || (clause[0] == 'O' && s->kind != SYNTAX_NUMBER))
        raise_unsupported(b->ctx, "%s with a value that is not a non-negative integer", clause);
    return (uint64_t)count;
}

static void bind_order(Binder *b, const SelectSyntax *s, Bound *q)
{
    vec_each (key, &s->order) {
        int column = resolve_output_column(b, q, key->expression, "ORDER BY");
        if (column < 0) {
            const Expr *e = bind_top_level_expr(b, key->expression);
            if (q->kind != SELECT_PLAIN)
                raise_unsupported(b->ctx, "ORDER BY an expression, on a query other than a plain SELECT");
            column = expr_is_pure(e) && !expr_has(e, EXPR_SUBQUERY) ? exprs_find(q->items, e) : -1;
            if (column < 0) {
                column = (int)(q->items.len + q->extra_order_exprs.len);
                vec_push(b->ctx->arena, &q->extra_order_exprs, e);
            }
        }
        vec_push(b->ctx->arena, &q->order, (SortKey){column, key->descending, key->nulls_first});
    }
}

/* Tied rows are identical only if the order covers every column. */
static bool is_total_order(AnalysisContext *ctx, const Bound *q)
{
    return ints_is_subset(ints_make_range(ctx->arena, 0, (int)q->columns.len), order_get_columns(ctx->arena, q->order));
}

Bound *bind_subquery(Binder *b, const SelectSyntax *s)
{
    if (++b->depth > MAX_NESTING_DEPTH)
        raise_unsupported(b->ctx, "its views and subqueries nest deeper than the limit of %d", MAX_NESTING_DEPTH);
    Scope scope;
    enter_scope(b, &scope, false);
    const Syntax *limit_syntax = s->limit && token_is(&b->query->tokens[s->limit->token], "all") ? nullptr : s->limit;
    uint64_t limit = limit_syntax ? bind_row_count(b, limit_syntax, "LIMIT") : NO_LIMIT,
             offset = s->offset ? bind_row_count(b, s->offset, "OFFSET") : 0;
    bind_with_clause(b, s);
    Bound *q = bind_query_body(b, s);
    bind_order(b, s, q);
    q->has_limit = limit_syntax || s->offset;
    q->limit = limit;
    q->offset = offset;
    q->with_ties = s->with_ties;
    if (((q->has_limit && !q->with_ties) || q->distinct_on.len) && !is_total_order(b->ctx, q))
        b->result->is_deterministic = false;
    leave_scope(b);
    b->depth--;
    return q;
}

Binder create_binder(AnalysisContext *ctx, QueryMode mode)
{
    BoundQuery *result = arena_new(ctx->arena, BoundQuery, .first_unnamed = -1, .is_deterministic = true);
    return (Binder){.ctx = ctx, .mode = mode, .result = result};
}

const BoundQuery *bind_query(AnalysisContext *ctx, const Query *query, QueryMode mode)
{
    Binder b = create_binder(ctx, mode == QUERY_INSERT_SOURCE ? QUERY_BATCH : mode);
    b.insert_query = mode == QUERY_INSERT_SOURCE ? query->select : nullptr;
    b.query = b.statement_query = query;
    Bound *q = b.result->bound = bind_subquery(&b, query->select);
    b.result->columns = q->columns;
    b.result->is_streaming = mode == QUERY_STREAM;
    if (q->unnamed_items.len)
        b.result->first_unnamed = q->unnamed_items.items[0];
    return b.result;
}

void require_known_columns(AnalysisContext *ctx, const BoundQuery *query)
{
    if (has_external_columns(&query->columns))
        raise_unsupported(ctx, "%s", EXTERNAL_COLUMNS_REASON);
}
