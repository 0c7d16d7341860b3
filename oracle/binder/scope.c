/* Column name resolution. */
#include "oracle/binder/binder.h"

void enter_scope(Binder *b, Scope *scope, bool is_join_operand)
{
    *scope =
        (Scope){.outer = b->scope, .is_join_operand = is_join_operand, .ctes = b->scope ? b->scope->ctes : nullptr};
    b->scope = scope;
}

void leave_scope(Binder *b)
{
    b->scope = b->scope->outer;
}

uint32_t get_token_offset(const Binder *b, uint32_t token)
{
    return b->query && b->query == b->statement_query ? b->query->tokens[token].start : 0;
}

static bool is_same_name(const char *x, const char *y)
{
    return x && y && x[0] == y[0] && strcmp(x, y) == 0;
}

static bool has_range(const Scope *scope, const char *name, bool only_ctes)
{
    vec_each (range, &scope->ranges)
        if (is_same_name(range->name, name) && (range->is_cte || !only_ctes))
            return true;
    return false;
}

static bool has_same_key(const Range *x, const Range *y)
{
    const char *x_schema = x->original_name ? nullptr : x->schema, *y_schema = y->original_name ? nullptr : y->schema;
    return is_same_name(x->name, y->name) && (x_schema == y_schema || is_same_name(x_schema, y_schema));
}

void merge_scope(Binder *b, bool separate_context)
{
    Scope *right = b->scope, *left = right->outer;
    Arena *a = b->ctx->arena;
    int shift = (int)left->columns.len;
    consume_budget(b->ctx, left->ranges.len * right->ranges.len / 16, 0);
    vec_each (range, &right->ranges) {
        if (b->ctx->behavior_flags->cte_name_conflicts && has_range(left, range->name, !range->is_cte)) {
            record_rule_hit(b->ctx, RULE_REPEATED_TABLE_NAME);
            raise_error(b->ctx, "Duplicate Relation Name: table name \"%s\" specified more than once", range->name);
        }
        vec_each (other, &left->ranges) {
            if (has_same_key(range, other)) {
                diagnose_rule(b->ctx, RULE_REPEATED_TABLE_NAME, 0, "Two FROM items have the same name.",
                              "Give one of them an alias.");
                raise_error(b->ctx, "internal error: Duplicated table name while %s: %s",
                            separate_context ? "merging adjacent contexts" : "binding table to context", range->name);
            }
        }
        range->first += shift;
        range->end += shift;
    }
    vec_each (merged, &right->merged_columns)
        vec_push(a, &left->merged_columns,
                 (MergedColumn){ints_shift(a, merged->members, shift),
                                merged->preserved_column < 0 ? -1 : merged->preserved_column + shift,
                                merged->id + left->next_merged_id});
    left->next_merged_id += right->next_merged_id;
    vec_extend(a, &left->ranges, &right->ranges);
    vec_extend(a, &left->columns, &right->columns);
    left->has_unknown_columns |= right->has_unknown_columns;
    leave_scope(b);
}

void add_range(Binder *b, Range range, Columns columns, const AliasSyntax *alias)
{
    Scope *scope = b->scope;
    if (alias->name) {
        range.original_name = range.name ? range.name : alias->name;
        range.name = alias->name;
    }
    if (alias->columns.len && has_external_columns(&columns))
        raise_unsupported(b->ctx, "%s", EXTERNAL_COLUMNS_REASON);
    if (alias->columns.len > columns.len)
        raise_error(b->ctx, "Bind error: table \"%s\" has %zu columns available but %zu column aliases specified",
                    range.name, columns.len, alias->columns.len);
    consume_budget(b->ctx, columns.len / 8, 0);
    range.first = (int)scope->columns.len;
    scope->has_unknown_columns |= has_external_columns(&columns);
    size_t alias_index = 0;
    vec_each (column, &columns) {
        vec_push(b->ctx->arena, &scope->columns, *column);
        if (!column->hidden && alias_index < alias->columns.len)
            vec_last(&scope->columns).name = alias->columns.items[alias_index++];
    }
    range.end = (int)scope->columns.len;
    vec_push(b->ctx->arena, &scope->ranges, range);
}

[[noreturn]] static void raise_ambiguous_reference(AnalysisContext *ctx, const char *kind_name, const char *name)
{
    raise_error(ctx, "Invalid reference: %s reference \"%s\" is ambiguous", kind_name, name);
}

const Range *find_exact_range(const Scope *scope, const char *schema, const char *name)
{
    vec_each (range, &scope->ranges)
        if (has_same_key(range, &(Range){.schema = schema, .name = name}))
            return range;
    return nullptr;
}

const Range *find_range(Binder *b, const Scope *scope, const char *schema, const char *name)
{
    const Range *found = nullptr;
    bool ambiguous = false;
    vec_each (range, &scope->ranges) {
        if (!is_same_name(range->name, name)
            || (schema && (range->original_name || !is_same_name(range->schema, schema))))
            continue;
        if (range->original_name)
            return range;
        ambiguous = found;
        found = range;
    }
    if (ambiguous)
        raise_ambiguous_reference(b->ctx, "table", name);
    return found;
}

static Ints find_columns_by_name(Binder *b, const Scope *scope, const char *name, int first, int end)
{
    Ints found = {};
    consume_budget(b->ctx, (size_t)(end - first) / 128, 0);
    for (int i = first; i < end; i++)
        if (is_same_name(scope->columns.items[i].name, name))
            vec_push(b->ctx->arena, &found, i);
    return found;
}

static const Expr *build_column_ref(Binder *b, const Scope *scope, int column)
{
    return make_column(b->ctx, column, scope->columns.items[column].type);
}

MergedColumn *find_merged_column(const Scope *scope, int column)
{
    vec_each (merged, &scope->merged_columns)
        if (ints_has(merged->members, column))
            return merged;
    return nullptr;
}

const Expr *build_merged_expr(Binder *b, const Scope *scope, const MergedColumn *merged)
{
    if (merged->preserved_column >= 0)
        return build_column_ref(b, scope, merged->preserved_column);
    Exprs members = {};
    vec_each (member, &merged->members)
        vec_push(b->ctx->arena, &members, build_column_ref(b, scope, *member));
    const Type *type = align_types(b->ctx, &members);
    return make_call(b->ctx, OP_COALESCE, type, members);
}

void merge_columns(Binder *b, int left, int right, int preserved_column)
{
    Scope *scope = b->scope;
    Arena *a = b->ctx->arena;
    MergedColumn *x = find_merged_column(scope, left), *y = find_merged_column(scope, right);
    MergedColumn combined = {
        ints_concat(a, x ? x->members : ints_make_one(a, left), y ? y->members : ints_make_one(a, right)),
        x && x->preserved_column >= 0   ? x->preserved_column
        : y && y->preserved_column >= 0 ? y->preserved_column
                                        : preserved_column,
        x   ? x->id
        : y ? y->id
            : scope->next_merged_id++};
    combined.members = ints_sort_unique(a, combined.members);
    if (x || y)
        *(x ? x : y) = combined;
    else
        vec_push(a, &scope->merged_columns, combined);
    if (x && y && x != y)
        vec_remove(&scope->merged_columns, (size_t)(y - scope->merged_columns.items));
}

const Expr *find_unqualified_column(Binder *b, const Scope *scope, const char *name, int *first_index)
{
    Ints found = find_columns_by_name(b, scope, name, 0, (int)scope->columns.len);
    if (!found.len)
        return nullptr;
    *first_index = found.items[0];
    if (found.len == 1)
        return build_column_ref(b, scope, *first_index);
    const MergedColumn *merged = find_merged_column(scope, *first_index);
    if (!merged || !ints_is_subset(found, merged->members)) {
        diagnose_rule(b->ctx, RULE_AMBIGUOUS_COLUMN, 0,
                      ctx_printf(b->ctx, "More than one FROM item has a column %s.", name),
                      "Qualify it with the table name or alias.");
        if (b->ctx->behavior_flags->ambiguous_references)
            raise_ambiguous_reference(b->ctx, "column", name);
        raise_error(b->ctx, "internal error: Ambiguous column name: %s", name);
    }
    if (merged->preserved_column >= 0)
        *first_index = merged->preserved_column;
    return build_merged_expr(b, scope, merged);
}

typedef struct ColumnReference {
    const char *schema, *table, *column;
    const Scope *scope;
    Binder *b;
    const Expr *found;
} ColumnReference;

static void resolve_reference(AnalysisContext *ctx, void *data)
{
    ColumnReference *r = data;
    int first;
    if (!r->table) {
        r->found = find_unqualified_column(r->b, r->scope, r->column, &first);
        return;
    }
    const Range *range = find_range(r->b, r->scope, r->schema, r->table);
    Ints found = range ? find_columns_by_name(r->b, r->scope, r->column, range->first, range->end) : (Ints){};
    if (found.len > 1)
        raise_ambiguous_reference(ctx, "column", r->column);
    r->found = found.len ? build_column_ref(r->b, r->scope, found.items[0]) : nullptr;
}

static void check_hidden_by_alias(Binder *b, const ColumnReference *r)
{
    vec_each (range, &b->scope->ranges)
        if (is_same_name(range->schema, r->schema) && is_same_name(range->original_name, r->table)
            && find_columns_by_name(b, b->scope, r->column, range->first, range->end).len)
            raise_error(b->ctx,
                        "Invalid reference: missing FROM-clause entry for table \"%s\"\nHINT:  Perhaps you meant to "
                        "reference the table alias \"%s\".",
                        r->table, range->name);
}

/* An ExprRewriter that turns each column into an outer reference of the Correlation `data`. */
static const Expr *correlate_column(AnalysisContext *ctx, const Expr *e, void *data)
{
    Correlation *c = data;
    if (e->kind != EXPR_COLUMN)
        return nullptr;
    c->columns = ints_sort_unique(ctx->arena, ints_concat(ctx->arena, c->columns, ints_make_one(ctx->arena, e->index)));
    return expr_new(ctx, (Expr){.kind = EXPR_OUTER, .type = e->type, .index = e->index, .correlation = c});
}

/* Resolves `r` in the outer scope `r->scope`. Older releases skip an ambiguous or coalesced name as if it were missing.
 */
static const Expr *resolve_outer_reference(AnalysisContext *ctx, ColumnReference *r)
{
    bool is_strict = ctx->behavior_flags->ambiguous_references;
    if (try_analysis_step(ctx, resolve_reference, r))
        return r->found && (is_strict || r->found->kind == EXPR_COLUMN) ? r->found : nullptr;
    if (is_strict || ctx->prediction->outcome == OUTCOME_UNKNOWN)
        propagate_error(ctx);
    clear_error(ctx);
    return nullptr;
}

/* The nearest query that has the name wins. Newer releases reject a name that two operands of its joins have. */
static const Expr *find_outer_column(Binder *b, ColumnReference *r)
{
    AnalysisContext *ctx = b->ctx;
    const Expr *column = nullptr;
    for (r->scope = b->scope; r->scope; r->scope = r->scope->outer) {
        if (r->scope->has_unknown_columns)
            raise_unsupported(ctx, "the column %s may be defined by an external system or belong to a system table",
                              r->column);
        bool is_visible = r->scope != b->scope && !r->scope->columns_hidden && r->scope->correlation;
        const Expr *found = is_visible ? resolve_outer_reference(ctx, r) : nullptr;
        if (found && column)
            raise_ambiguous_reference(ctx, r->table ? "table" : "column", r->table ? r->table : r->column);
        if (found)
            column = expr_rewrite(ctx, found, correlate_column, r->scope->correlation);
        if (column && !(r->scope->is_join_operand && ctx->behavior_flags->ambiguous_references))
            break;
    }
    return column;
}

static const char *suggest_column_fix(const Binder *b, const Syntax *s)
{
    const Token *t = get_syntax_token(b, s);
    if (token_is_any_of(t, "current_date current_time localtime localtimestamp"))
        return "Use now(), with a cast if necessary.";
    if (s->names.len == 1 && t->kind == TOKEN_QUOTED)
        return "Correct the name, whose case matters in double quotes. A string takes single quotes.";
    return "Correct the name. A struct's field is written (column).field.";
}

const Expr *bind_column(Binder *b, const Syntax *s)
{
    AnalysisContext *ctx = b->ctx;
    const char *const *parts = s->names.items;
    size_t n = s->names.len;
    if (n > 3)
        raise_opaque_error(ctx, 0, "A column name has at most three parts.",
                           "Write schema.table.column, and (column).field for a struct's field.");
    ColumnReference r = {.schema = n > 2 ? parts[0] : nullptr, .column = parts[n - 1], .b = b};
    r.table = n > 1 ? parts[n - 2] : nullptr;
    r.scope = b->scope->lambda ? b->scope->lambda : b->scope;
    resolve_reference(ctx, &r);
    if (r.found)
        return r.found;
    if (b->scope->lambda || strcmp(r.column, "ctid") == 0)
        raise_unsupported(ctx, "ctid, or a column inside a lambda");
    check_hidden_by_alias(b, &r);
    /* For a schema-qualified name, the server searches outer scopes only if the current scope has a column so named. */
    bool skip_outer = r.schema && !b->scope->has_unknown_columns
                      && !find_columns_by_name(b, b->scope, r.column, 0, b->scope->columns.len).len;
    const Expr *outer = skip_outer ? nullptr : find_outer_column(b, &r);
    if (outer)
        return outer;
    vec_each (relation, &b->result->dependencies)
        if ((*relation)->may_gain_columns)
            raise_unsupported(ctx, "an external system may have added the column %s to %s", r.column,
                              (*relation)->name);
    if (!b->query && r.schema)
        raise_unsupported(ctx, "a schema-qualified column outside a query");
    record_rule_hit(ctx, RULE_UNKNOWN_COLUMN);
    bool table_exists = r.table && has_range(b->scope, r.table, false);
    set_diagnostic(ctx, get_token_offset(b, s->token),
                   table_exists ? ctx_printf(ctx, "%s has no column %s; the error wrongly reports a missing table.",
                                             r.table, r.column)
                   : r.table    ? ctx_printf(ctx, "No FROM item in scope is named %s.", r.table)
                                : ctx_printf(ctx, "No FROM item has a column %s.", r.column),
                   suggest_column_fix(b, s));
    if (r.table && !skip_outer)
        raise_error(ctx, "Item not found: missing FROM-clause entry for table \"%s\"", r.table);
    raise_error(ctx, "Item not found: Invalid column: %s", r.column);
}

Correlation *begin_correlation(Binder *b)
{
    consume_budget(b->ctx, 1, 0);
    return b->scope->correlation = arena_new(b->ctx->arena, Correlation, .serial = b->ctx->allocated_nodes);
}
