/* FROM items that are names: CTEs and catalog relations. */
#include "common/text.h"
#include "oracle/binder/binder.h"
#include "sql/quote.h"

static const char *format_address_key(Binder *b, const void *address)
{
    return ctx_printf(b->ctx, "%p", address);
}

Name build_name(Binder *b, Strings parts, uint32_t token)
{
    Text source_text = {.arena = b->ctx->arena};
    for (size_t i = 0; i < 2 * parts.len - 1; i++) {
        const Token *t = &b->query->tokens[token + i];
        text_add_n(&source_text, b->query->sql + t->start, t->end - t->start);
    }
    return (Name){parts, text_str(&source_text), get_token_offset(b, token)};
}

static const Cte *find_cte(const Binder *b, Strings names)
{
    const Cte *cte = names.len == 1 ? b->scope->ctes : nullptr;
    while (cte && strcmp(cte->alias.name, names.items[0]) != 0)
        cte = cte->previous;
    return cte;
}

static Columns build_changelog_columns(Binder *b, const Relation *relation)
{
    Columns columns = {};
    vec_each (column, &relation->layout.columns)
        if (strcmp(column->name, "changelog_op") == 0)
            raise_unsupported(b->ctx, "a changelog of a relation that has a column changelog_op");
    vec_extend(b->ctx->arena, &columns, &relation->layout.columns);
    vec_push(b->ctx->arena, &columns, (Column){.name = "changelog_op", .type = get_scalar_type(TYPE_INT2)});
    vec_push(b->ctx->arena, &columns,
             (Column){.name = "_changelog_row_id", .type = get_scalar_type(TYPE_SERIAL), .hidden = true});
    return columns;
}

static BoundFrom *bind_cte(Binder *b, const FromSyntax *f, const Cte *cte)
{
    if (diagnose_if(b->ctx, f->proctime, get_token_offset(b, f->token),
                    "A temporal join looks up rows in materialized state, which a CTE lacks.",
                    "Join the table itself."))
        raise_error(b->ctx,
                    "Bind error: Right table of a temporal join should not be a CTE. It should be a table, index, or "
                    "materialized view");
    AliasSyntax alias = f->alias.name ? f->alias : (AliasSyntax){.name = cte->alias.name};
    alias.columns.cap = 0;
    while (alias.columns.len < cte->alias.columns.len)
        vec_push(b->ctx->arena, &alias.columns, cte->alias.columns.items[alias.columns.len]);
    SharedQuery *shared = cte->shared;
    add_range(b, (Range){.name = cte->alias.name, .is_cte = true},
              shared->query ? shared->query->columns : build_changelog_columns(b, shared->changelog), &alias);
    return arena_new(b->ctx->arena, BoundFrom, .kind = BOUND_SHARED, .shared = shared);
}

typedef struct ViewBinding {
    Binder *b;
    const Relation *view;
    Bound *query;
} ViewBinding;

static void bind_view_definition(AnalysisContext *ctx, void *data)
{
    ViewBinding *v = data;
    v->b->query = parse_query_text(ctx, v->view->query);
    v->query = bind_subquery(v->b, v->b->query->select);
    bool same = v->query->columns.len == v->view->layout.columns.len;
    for (size_t i = 0; same && i < v->query->columns.len; i++)
        same = type_equal(v->query->columns.items[i].type, v->view->layout.columns.items[i].type);
    if (!same)
        raise_error(ctx, "its columns have changed");
}

/* The server rebinds a view's definition with the search path, and even the CTEs, of the referencing query. */
static SharedQuery *bind_view(Binder *b, const Relation *view)
{
    const char *key = format_address_key(b, view);
    SharedQuery *shared = map_get(&b->views, key);
    if (shared)
        return shared;
    record_rule_hit(b->ctx, RULE_BIND_VIEW);
    const Query *text = b->query;
    shared = arena_new(b->ctx->arena, SharedQuery, .view = view);
    ViewBinding v = {b, view, nullptr};
    if (!try_analysis_step(b->ctx, bind_view_definition, &v)) {
        if (b->ctx->prediction->outcome == OUTCOME_UNKNOWN)
            propagate_error(b->ctx);
        set_diagnostic(
            b->ctx, 0,
            ctx_printf(b->ctx, "The definition of view %s fails to bind: %s", view->name, vec_last(&b->ctx->causes)),
            "Create the view again, or restore the search path that it was created with.");
        raise_diagnosed_error(b->ctx);
    }
    b->query = text;
    shared->query = v.query;
    map_put(b->ctx->arena, &b->views, key, shared);
    vec_push(b->ctx->arena, &b->result->views, shared);
    return shared;
}

/* Streaming queries reject every system table, so only their common columns are modeled. */
static BoundFrom *bind_system_table(Binder *b, const FromSyntax *f)
{
    static const char TABLES[] =
        "rw_tables rw_materialized_views rw_sources rw_sinks rw_views rw_indexes rw_schemas rw_databases";
    const char *name = vec_last(&f->names);
    if (!str_in_list(name, TABLES) || f->alias.columns.len || f->proctime)
        raise_unsupported(b->ctx, "the system table %s", name);
    Column common_columns[] = {{.name = "id", .type = get_scalar_type(TYPE_INT4)},
                               {.name = "name", .type = get_scalar_type(TYPE_VARCHAR)},
                               {.name = "owner", .type = get_scalar_type(TYPE_INT4)}};
    BoundFrom *bound = arena_new(b->ctx->arena, BoundFrom, .kind = BOUND_SYSTEM);
    for (size_t i = 0; i < COUNT(common_columns); i++)
        vec_push(b->ctx->arena, &bound->types, common_columns[i].type);
    add_range(b, (Range){.schema = f->names.len > 1 ? f->names.items[f->names.len - 2] : nullptr, .name = name},
              (Columns){common_columns, COUNT(common_columns), 0}, &f->alias);
    b->scope->has_unknown_columns = true;
    return bound;
}

static void record_relation_use(Binder *b, Relation *relation, const FromSyntax *f)
{
    Arena *a = b->ctx->arena;
    const char *key = format_address_key(b, relation);
    if (!map_get(&b->reads, key)) {
        map_put(a, &b->reads, key, relation);
        vec_push(a, &b->result->dependencies, relation);
    }
    if (b->query == b->statement_query)
        vec_push(a, &b->result->references,
                 (RelationReference){relation, {f->token, f->token + 2 * f->names.len - 1}, f->alias.name});
    if (relation->kind == OBJECT_SOURCE || relation->has_connector || f->proctime
        || relation_is_in_other_database(b->ctx, relation))
        b->result->is_deterministic = false;
}

BoundFrom *bind_relation_by_name(Binder *b, const FromSyntax *f)
{
    const Cte *cte = find_cte(b, f->names);
    Name name = build_name(b, f->names, f->token);
    Relation *relation = cte ? nullptr : lookup_from_item(b->ctx, &name);
    if (f->time_travel && (!relation || relation->kind == OBJECT_VIEW))
        raise_unsupported(b->ctx, "time travel on a CTE, a view or a system table");
    if (cte)
        return bind_cte(b, f, cte);
    if (!relation)
        return bind_system_table(b, f);
    if (diagnose_if(b->ctx,
                    relation->kind == OBJECT_SOURCE && b->mode == QUERY_STREAM && b->query == b->statement_query
                        && relation_is_in_other_database(b->ctx, relation),
                    name.offset, "A job cannot read a source of another database.",
                    "Load the source into a table in that database, and read the table."))
        raise_error(b->ctx, "Permission denied: SOURCE \"%s\" is not allowed for cross-db access", relation->name);
    record_relation_use(b, relation, f);
    BoundFrom *bound = arena_new(b->ctx->arena, BoundFrom, .kind = BOUND_RELATION, .relation = relation,
                                 .proctime = f->proctime, .broadcast = f->broadcast, .time_travel = f->time_travel);
    if (relation->kind == OBJECT_VIEW)
        *bound = (BoundFrom){.kind = BOUND_SHARED, .shared = bind_view(b, relation)};
    size_t n = f->names.len;
    add_range(b, (Range){.schema = n > 1 ? f->names.items[n - 2] : nullptr, .name = vec_last(&f->names)},
              relation->layout.columns, &f->alias);
    return bound;
}

/* Binds the column list that follows `keywords` at `*cursor`, if they are there. The parser has checked its syntax. */
static Ints bind_changelog_columns(Binder *b, const Token **cursor, const char *keywords, const char *clause)
{
    Ints columns = {};
    for (bool more = accept_sequence(cursor, keywords); more; more = token_is((*cursor)++, ",")) {
        const char *name = (*cursor)++->value;
        int index = find_column_index(&b->scope->columns, name);
        if (index < 0 && b->scope->has_unknown_columns)
            raise_unsupported(b->ctx, "the column %s may be defined by an external system", name);
        if (index < 0)
            raise_error(b->ctx, "Item not found: Invalid column: %s", name);
        if (b->scope->columns.items[index].hidden || ints_has(columns, index))
            raise_error(b->ctx, "Bind error: Changelog %s column \"%s\" %s", clause, name,
                        ints_has(columns, index) ? "specified more than once" : "must not be hidden");
        vec_push(b->ctx->arena, &columns, index);
    }
    return columns;
}

void bind_changelog(Binder *b, const FromSyntax *f, SharedQuery *shared)
{
    AnalysisContext *ctx = b->ctx;
    Scope scope;
    enter_scope(b, &scope, false);
    shared->changelog = bind_relation_by_name(b, f)->relation;
    if (!shared->changelog)
        raise_unsupported(ctx, "a changelog of a relation that is neither a table nor a source");
    const Token *cursor = skip_name(&b->query->tokens[f->token]);
    shared->changelog_key = bind_changelog_columns(b, &cursor, "key (", "key");
    shared->changelog_distribution = bind_changelog_columns(b, &cursor, "distributed by (", "distribution");
    leave_scope(b);
    Strings outside_key = {};
    vec_each (column, &shared->changelog_distribution)
        if (shared->changelog_key.len && !ints_has(shared->changelog_key, *column))
            vec_push(ctx->arena, &outside_key, sql_quote_identifier(ctx->arena, scope.columns.items[*column].name));
    if (diagnose_if(ctx, outside_key.len, get_token_offset(b, f->token),
                    "A changelog can be distributed only by columns of its KEY.",
                    "Add them to KEY, or remove them from DISTRIBUTED BY."))
        raise_error(ctx, "Bind error: Changelog DISTRIBUTED BY columns %s are not included in KEY",
                    strlist_join(ctx->arena, &outside_key, ", "));
    b->result->is_deterministic = false;
}
