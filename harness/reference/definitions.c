/* Applies CREATE, ALTER and DROP to the reference's catalog. */
#include "harness/reference/scope.h"
#include "harness/reference/statements.h"
#include "harness/reference/storage.h"
#include "oracle/parser/definition.h"

static const char DEFINITION_REASON[] = "the table's definition has no equivalent";

/* Returns the first token from `t` on that is one of `words` and outside parentheses, or null. */
static const Token *find_top_level(const Token *t, const char *words)
{
    while (t->kind != TOKEN_END && !token_is_any_of(t, words))
        t = skip_group(t);
    return t->kind == TOKEN_END ? nullptr : t;
}

/* Returns the first token of the value of the option `key` in a WITH clause, or null. */
static const Token *find_option_value(const Token *t, const char *key)
{
    for (; (t = find_top_level(t, "with")); t++) {
        const Token *end = token_is(t + 1, "(") ? skip_group(t + 1) : t;
        for (const Token *option = t + 2; option < end; option++) {
            const Token *value = option;
            if (token_is_any_of(option - 1, "( ,") && accept_sequence(&value, key) && token_is(value, "="))
                return value + 1;
        }
    }
    return nullptr;
}

static bool has_option_value(const Token *t, const char *key, const char *expected)
{
    const Token *value = find_option_value(t, key);
    return value && g_ascii_strcasecmp(value->value, expected) == 0;
}

static void move_cursor(Translator *t, const Token *token)
{
    t->ctx.token_index = token - t->ctx.lexed.tokens.items;
}

typedef struct StoredExpression {
    const Syntax *syntax;
    const RelationState *table;
    const Type *type;
} StoredExpression;

static void translate_stored_step(Translator *t, void *data)
{
    const StoredExpression *e = data;
    t->out.sql = translate_expression(t, e->syntax, e->table, e->type);
}

/* An expression without an equivalent affects only the writes that evaluate it. */
static const Translation *translate_stored(const Translator *t, const Syntax *syntax, const RelationState *table,
                                           const Type *type)
{
    if (!syntax)
        return nullptr;
    Translator inner = *t;
    inner.out = (Translation){};
    translator_run(&inner, translate_stored_step, &(StoredExpression){syntax, table, type});
    return arena_copy(t->arena, &inner.out, sizeof inner.out);
}

static ColumnState *add_column(Translator *t, RelationState *table, const ColumnDefinition *d)
{
    if (!d->type)
        raise_skip(t, DEFINITION_REASON);
    /* No id is reused, because PostgreSQL's table keeps a dropped column. */
    ColumnState column = {
        .output = {.name = d->name, .traits = get_type_traits(d->type), .is_key = d->primary_key_count},
        .id = ++table->last_column_id,
        .type = d->type,
        .is_not_null = d->not_null,
        .default_value = translate_stored(t, d->default_value, nullptr, d->type)};
    vec_push(t->arena, &table->columns, column);
    return &vec_last(&table->columns);
}

/* [APPEND ONLY] [ON CONFLICT behavior] [WITH VERSION COLUMN '(' columns ')'] */
static void parse_conflict_clauses(Translator *t, RelationState *table)
{
    AnalysisContext *ctx = &t->ctx;
    table->conflict = accept_tokens(ctx, "append only") ? CONFLICT_IGNORE : CONFLICT_OVERWRITE;
    if (accept_tokens(ctx, "on conflict")) {
        if (accept_tokens(ctx, "do update if not null"))
            table->conflict = CONFLICT_UPDATE_IF_NOT_NULL;
        else if (accept_tokens(ctx, "ignore") || accept_tokens(ctx, "do nothing"))
            table->conflict = CONFLICT_IGNORE;
        else if (accept_tokens(ctx, "overwrite") || accept_tokens(ctx, "do update full"))
            table->conflict = CONFLICT_OVERWRITE;
        else
            raise_skip(t, DEFINITION_REASON);
    }
    if (accept_tokens(ctx, "with version column"))
        table->version_columns = parse_key_columns(ctx);
    /* A NULL among several version columns is itself replaced, which changes the version of the stored row. */
    if (table->version_columns.len > 1 && table->conflict == CONFLICT_UPDATE_IF_NOT_NULL)
        raise_skip(t, DEFINITION_REASON);
}

static ColumnState *get_stored_column(Translator *t, const RelationState *table, const char *name)
{
    ColumnState *column = relation_find_column(table, name);
    if (!column || !column_is_stored(column))
        raise_skip(t, DEFINITION_REASON);
    return column;
}

static void define_table(Translator *t, void *relation)
{
    RelationState *table = relation;
    Definition d = parse_table_definition(&t->ctx);
    parse_conflict_clauses(t, table);
    if (d.wildcard || !d.columns.len || find_top_level(peek_token(&t->ctx, 0), "include"))
        raise_skip(t, DEFINITION_REASON);
    vec_each (column, &d.columns)
        add_column(t, table, column);
    vec_each (key, &d.keys)
        vec_each (name, key)
            get_stored_column(t, table, *name)->output.is_key = true;
    vec_each (name, &table->version_columns)
        (void)get_stored_column(t, table, *name);
    for (size_t i = 0; i < d.columns.len; i++) {
        ColumnState *column = &table->columns.items[i];
        if (column->output.is_key || column->is_not_null)
            (void)get_stored_column(t, table, column->output.name);
        column->generated = translate_stored(t, d.columns.items[i].generated, table, column->type);
        table->has_key |= column->output.is_key;
    }
    table->watermark_column = d.watermark_column;
    if (d.watermark)
        table->watermark =
            translate_stored(t, d.watermark, table, get_stored_column(t, table, d.watermark_column)->type);
}

static bool has_silent_connector(const Token *t)
{
    return (has_option_value(t, "connector", "datagen") && has_option_value(t, "datagen . rows . per . second", "0"))
           || (has_option_value(t, "connector", "kafka") && has_option_value(t, "topic", "empty"));
}

static void create_table(Translator *t, const StatementHeader *h, RelationState *table)
{
    const Token *as = find_top_level(h->end, "as");
    if (as && token_is_any_of(as + 1, "select with values (")) {
        table->opaque_reason = storage_read_columns(t->reference, table);
        table->last_column_id = table->columns.len;
        move_cursor(t, as + 1);
        insert_query_rows(t, table);
        return;
    }
    move_cursor(t, h->name);
    if (!translator_run(t, define_table, table)) {
        table->copy_reason = DEFINITION_REASON;
        table->columns = (ColumnStates){};
        table->has_key = false;
    }
    if ((find_option_value(h->end, "connector") && !has_silent_connector(h->end)) || find_top_level(h->end, "from")) {
        table->copy_reason = "a connector writes the table";
        table->is_volatile = true;
    }
    const Token *ttl = find_token(h->end, "ttl");
    if (find_option_value(h->end, "retention_seconds") || (ttl && token_is(ttl - 1, "with"))
        || find_top_level(h->end, "iceberg"))
        table->opaque_reason = "the table's rows expire, or are in an external system";
}

/* Records every relation that a token may name, so that it needs no parse tree. */
static void add_possible_dependencies(Translator *t, const StatementHeader *h, RelationState *relation)
{
    for (const Token *token = h->end; token->kind != TOKEN_END; token++) {
        Strings parts = token_is(token - 1, ".") ? (Strings){} : get_name_parts(t->arena, token);
        RelationState *other = catalog_find_relation(t->reference, t->session, &parts);
        if (other && other != relation)
            vec_push(t->arena, &relation->dependencies, other);
    }
}

/* name ['(' columns ')'] [WITH options] AS query [EMIT mode] */
static void define_view(Translator *t, void *relation)
{
    RelationState *view = relation;
    AnalysisContext *ctx = &t->ctx;
    Strings names = parse_column_list(ctx);
    const Token *as = find_top_level(peek_token(ctx, 0), "as");
    if (!as)
        raise_expected(ctx, "AS");
    move_cursor(t, as + 1);
    translate_query(t, parse_query_at_cursor(ctx, &(TokenRange){})->select);
    if (parse_emit_mode(ctx))
        view->copy_reason = "the view emits on window close";
    Shape *shape = &t->out.shape;
    apply_column_aliases(shape, &names);
    if (view->kind == OBJECT_MVIEW)
        require_deterministic_columns(t, shape);
    view->has_key = shape->has_key;
    vec_each (output, &shape->columns) {
        /* The server stores one of the possible results of a materialized view. */
        output->nondeterminism = view->kind == OBJECT_MVIEW ? nullptr : output->nondeterminism;
        vec_push(t->arena, &view->columns, (ColumnState){.output = *output, .id = view->columns.len + 1});
    }
}

static void create_view(Translator *t, const StatementHeader *h, RelationState *view)
{
    move_cursor(t, h->end);
    if (translator_run(t, define_view, view))
        view->dependencies = t->out.inputs;
    else
        add_possible_dependencies(t, h, view);
    view->query = t->out;
    view->is_background = view->kind == OBJECT_MVIEW && t->session->has_background_ddl;
    view->is_refresh_view = find_option_value(h->end, "refresh . interval . sec");
    if (view->kind == OBJECT_VIEW && !view->columns.len)
        view->opaque_reason = view->query.skip_reason;
    /* Its readers would see another result than that of the query on the current rows. */
    vec_each (input, &view->dependencies)
        if ((*input)->opaque_reason && view->kind == OBJECT_MVIEW)
            view->is_volatile = true;
}

/* True if no two rows of the sink's query can have the same key in `table`, not even for a moment. */
static bool preserves_key(Translator *t, const RelationState *table, const Strings *names)
{
    ColumnStates targets = list_target_columns(t, table, names);
    const Shape *shape = &t->out.shape;
    for (size_t i = 0; i < shape->columns.len; i++)
        if (shape->columns.items[i].is_key && (i >= targets.len || !targets.items[i].output.is_key))
            return false;
    return shape->has_key;
}

/* INTO table ['(' columns ')'] (FROM name | AS query). The table's rows include the query's current result. */
static void define_sink(Translator *t, void *relation)
{
    const RelationState *table = ((RelationState *)relation)->target;
    AnalysisContext *ctx = &t->ctx;
    const Token *first = peek_token(ctx, 0);
    expect_tokens(ctx, "into");
    parse_object_name(ctx);
    Strings names = parse_column_list(ctx);
    SelectSyntax *query;
    if (accept_tokens(ctx, "from")) {
        query = create_select_all(t, &(FromSyntax){.kind = FROM_NAME, .names = parse_object_name(ctx).parts});
    } else {
        expect_tokens(ctx, "as");
        query = parse_query_at_cursor(ctx, &(TokenRange){})->select;
    }
    if (table->copy_reason || table->opaque_reason)
        raise_skip(t, DEFINITION_REASON);
    t->out.sql = translate_written_rows(t, table, &names, query);
    if (parse_emit_mode(ctx) || t->session->has_background_ddl || t->out.lookup_inputs.len || table->watermark
        || has_option_value(first, "snapshot", "false") || has_option_value(first, "force_append_only", "true")
        || has_option_value(first, "ignore_delete", "true"))
        mark_skipped(t, "the rows that a sink has written depend on its history");
    if (table->has_key
        && (table->changed_at || table->conflict != CONFLICT_OVERWRITE || table->version_columns.len
            || !preserves_key(t, table, &names)))
        mark_skipped(t, "the rows that a sink writes can conflict with others");
}

static void create_sink(Translator *t, const StatementHeader *h, RelationState *sink)
{
    Reference *r = t->reference;
    RelationState *table = sink->target = find_written_table(t, h);
    add_possible_dependencies(t, h, sink);
    if (!table)
        return;
    move_cursor(t, h->end);
    if (translator_run(t, define_sink, sink)) {
        sink->dependencies = (RelationStates){};
        vec_extend(t->arena, &sink->dependencies, &t->out.inputs);
        vec_push(t->arena, &sink->dependencies, table);
    }
    sink->query = t->out;
    const char *reason = table->stale_reason ? table->stale_reason : relation_explain_underivable(r, sink);
    vec_each (input, &sink->query.inputs)
        if (!reason && ((*input)->in_other_database != table->in_other_database || (*input)->is_refresh_view))
            reason = "the rows that a sink has written depend on its history";
    if (reason)
        table_mark_stale(r, table, reason);
    table->changed_at = ++r->state.clock;
}

static void create_relation(Translator *t, const StatementHeader *h, Strings *parts)
{
    if (h->object == OBJECT_SCHEMA)
        vec_push(t->arena, parts, "");
    RelationState *relation = catalog_add_relation(t->reference, t->session, h->object, parts);
    if (!relation)
        return;
    switch (h->object) {
    case OBJECT_TABLE: create_table(t, h, relation); break;
    case OBJECT_VIEW:
    case OBJECT_MVIEW: create_view(t, h, relation); break;
    case OBJECT_SINK: create_sink(t, h, relation); break;
    case OBJECT_SOURCE: relation->opaque_reason = "the query reads a source"; break;
    case OBJECT_SCHEMA: break;
    default:
        /* An index changes no result. One that is read like a table is copied. */
        relation->copy_reason = "the query reads an index";
        add_possible_dependencies(t, h, relation);
    }
}

/* ADD [COLUMN] definition | DROP [COLUMN] [IF EXISTS] name */
static void alter_columns(Translator *t, void *relation)
{
    RelationState *table = relation;
    AnalysisContext *ctx = &t->ctx;
    Arena *a = t->arena;
    const ColumnState *dropped = nullptr;
    bool is_drop = accept_tokens(ctx, "drop");
    if (is_drop) {
        accept_tokens(ctx, "column");
        accept_tokens(ctx, "if exists");
        dropped = relation_find_column(table, parse_identifier(ctx));
    }
    /* A savepoint keeps the old array. */
    ColumnStates old = table->columns;
    table->columns = (ColumnStates){};
    vec_each (column, &old)
        if (column != dropped)
            vec_push(a, &table->columns, *column);
    if (is_drop)
        return;
    expect_tokens(ctx, "add");
    accept_tokens(ctx, "column");
    accept_tokens(ctx, "if not exists");
    ColumnDefinition d = parse_column_definition(ctx, &(ColumnMentions){});
    if (relation_find_column(table, d.name))
        return;
    if (d.generated)
        raise_skip(t, DEFINITION_REASON);
    const ColumnState *c = add_column(t, table, &d);
    const Translation *value = c->default_value;
    bool is_constant = !value || !(value->skip_reason || value->nondeterminism || value->reads_clock);
    if (table->is_stored && column_is_stored(c)) {
        const char *sql =
            arena_printf(a, "ALTER TABLE \"#%u rows\" ADD c%u %s DEFAULT (%s)", table->id, c->id,
                         format_postgres_type(t->reference, a, c->type), value && is_constant ? value->sql : "NULL");
        if (storage_execute(t->reference, a, sql, nullptr))
            raise_skip(t, DEFINITION_REASON);
    }
    if (!is_constant || d.not_null)
        table_mark_stale(t->reference, table, "the values of an added column are unknown");
}

static void alter_table(Translator *t, const StatementHeader *h, RelationState *table)
{
    Reference *r = t->reference;
    const Token *action = h->end;
    if (accept_sequence(&action, "drop connector")) {
        table->is_volatile = false;
        table->changed_at = table->copy_reason ? ++r->state.clock : table->changed_at;
        return;
    }
    move_cursor(t, action);
    table->last_column_id = MAX(table->last_column_id, table->columns.len);
    if (table->columns.len && !translator_run(t, alter_columns, table))
        table->opaque_reason = "an ALTER of the table has no equivalent";
    if (catalog_list_sinks(r, t->arena, table).len)
        table_mark_stale(r, table, "the columns of a sink's target changed");
    r->state.clock++;
}

static void alter_relation(Translator *t, const StatementHeader *h, RelationState *relation)
{
    Reference *r = t->reference;
    Strings operand =
        h->action == ALTER_ACTION_RENAME || h->action == ALTER_ACTION_SET_SCHEMA || h->action == ALTER_ACTION_SWAP
            ? get_name_parts(t->arena, h->end + 2)
            : (Strings){};
    if (relation->kind == OBJECT_SCHEMA && operand.len) {
        const char *old = relation->schema, *new = vec_last(&operand);
        vec_each (it, &r->state.relations)
            if ((*it)->in_other_database == relation->in_other_database)
                (*it)->schema = g_str_equal((*it)->schema, old)                                     ? new
                                : h->action == ALTER_ACTION_SWAP && g_str_equal((*it)->schema, new) ? old
                                                                                                    : (*it)->schema;
    } else if (operand.len && h->action == ALTER_ACTION_SWAP) {
        RelationState *other = catalog_find_relation(r, t->session, &operand);
        if (other)
            other->name = relation->name;
        relation->name = vec_last(&operand);
    } else if (operand.len && h->action == ALTER_ACTION_RENAME) {
        relation->name = vec_last(&operand);
    } else if (operand.len) {
        vec_each (it, &r->state.relations)
            if ((*it)->kind == OBJECT_INDEX && (*it)->dependencies.len && (*it)->dependencies.items[0] == relation)
                (*it)->schema = vec_last(&operand);
        relation->schema = vec_last(&operand);
    } else if (relation->kind == OBJECT_TABLE && h->action == ALTER_ACTION_COLUMNS) {
        alter_table(t, h, relation);
    } else if (relation->kind == OBJECT_MVIEW && token_is_any_of(h->end, "as (")) {
        relation->opaque_reason = "the view's query was replaced";
    }
}

void apply_definition(Translator *t, const StatementHeader *h)
{
    Reference *r = t->reference;
    Strings parts = get_name_parts(t->arena, h->name);
    if (!parts.len || !(object_is_relation(h->object) || h->object == OBJECT_SCHEMA))
        return;
    Strings lookup = strlist_copy(t->arena, &parts);
    if (h->object == OBJECT_SCHEMA)
        vec_push(t->arena, &lookup, "");
    RelationState *existing = catalog_find_relation(r, t->session, &lookup);
    bool replaces = h->verb == VERB_REPLACE || token_is(h->lexed.tokens.items + 1, "or");
    if (existing && (h->verb == VERB_DROP || replaces))
        catalog_drop_relation(r, existing);
    if (header_is_create(h))
        create_relation(t, h, &parts);
    else if (existing && h->verb == VERB_ALTER)
        alter_relation(t, h, existing);
}
