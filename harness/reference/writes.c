/* Translates writes. A row passes the same stages as in a RisingWave table: defaults, generated columns, the watermark
 * filter, the NOT NULL filter, and conflict handling. */
#include "common/text.h"
#include "harness/reference/scope.h"
#include "harness/reference/statements.h"
#include "harness/reference/storage.h"
#include "sql/quote.h"

#include <inttypes.h>

/* The default chunk size. The watermark filter compares a chunk with the watermark from before the chunk. */
constexpr size_t MAX_CHUNK_ROWS = 256;

typedef struct Write {
    RelationState *table;
    Strings steps;        /* the common table expressions of the statement */
    const char *body;     /* its INSERT or DELETE */
    const char *progress; /* the query that records the new watermark, or null */
} Write;

static void add_step(Translator *t, Write *w, const char *name, const char *sql)
{
    vec_push(t->arena, &w->steps, arena_printf(t->arena, "\"#%s\" AS (%s)", name, sql));
}

/* Returns the SQL of an expression from the table's definition. */
static const char *use_stored_expression(Translator *t, const Translation *expression)
{
    mark_skipped(t, expression->skip_reason);
    mark_nondeterministic(t, expression->nondeterminism);
    t->out.reads_clock |= expression->reads_clock;
    return expression->sql ? expression->sql : "NULL";
}

ColumnStates list_target_columns(Translator *t, const RelationState *table, const Strings *names)
{
    ColumnStates columns = {};
    vec_each (column, &table->columns)
        if (!names->len && !column->generated)
            vec_push(t->arena, &columns, *column);
    vec_each (name, names) {
        const ColumnState *column = relation_find_column(table, *name);
        if (!column)
            raise_skip(t, "the write names an unknown column");
        vec_push(t->arena, &columns, *column);
    }
    return columns;
}

/* `source` is a FROM item with the columns `"#order"` and, for each non-null item of `values`, that expression. */
static const char *format_complete_rows(Translator *t, const RelationState *table, const char *const *values,
                                        const char *source)
{
    Arena *a = t->arena;
    Text inner = {.arena = a}, outer = {.arena = a};
    for (size_t i = 0; i < table->columns.len; i++) {
        const ColumnState *c = &table->columns.items[i];
        if (!column_is_stored(c))
            continue;
        const char *name = sql_quote_identifier(a, c->output.name);
        const char *value = values[i]          ? values[i]
                            : c->default_value ? use_stored_expression(t, c->default_value)
                                               : "NULL";
        if (!c->generated)
            text_printf(&inner, "CAST(%s AS %s) AS %s, ", value, format_postgres_type(t->reference, a, c->type), name);
        text_printf(&outer, "%s AS c%u, ", c->generated ? use_stored_expression(t, c->generated) : name, c->id);
    }
    const char *watermark = table->watermark ? use_stored_expression(t, table->watermark) : "NULL";
    return arena_printf(a, "SELECT %s%s AS \"#watermark\", \"#order\" FROM (SELECT %s\"#order\" FROM %s) AS %s",
                        text_str(&outer), watermark, text_str(&inner), source, sql_quote_identifier(a, table->name));
}

static const char *format_not_null_filter(Arena *a, const RelationState *table)
{
    Text sql = {.arena = a};
    text_add(&sql, "true");
    vec_each (column, &table->columns)
        if (column->is_not_null)
            text_printf(&sql, " AND c%u IS DISTINCT FROM NULL", column->id);
    return text_str(&sql);
}

static bool is_plain_values(const SelectSyntax *q)
{
    return q->kind == SELECT_VALUES && !q->ctes.len && !q->order.len && !q->limit && !q->offset;
}

/* Each item of a VALUES list is cast to its column's type by itself. */
static const char *translate_values(Translator *t, const ColumnStates *targets, const SelectSyntax *q)
{
    Text sql = {.arena = t->arena};
    vec_each (row, &q->rows) {
        text_add(&sql, row == q->rows.items ? "VALUES (" : ", (");
        for (size_t i = 0; i < MIN((*row)->args.len, targets->len); i++) {
            const ColumnState *c = &targets->items[i];
            text_printf(&sql, "%s%s", i ? ", " : "",
                        column_is_stored(c) ? translate_expression(t, (*row)->args.items[i], nullptr, c->type)
                                            : "NULL");
        }
        text_add_char(&sql, ')');
    }
    return text_str(&sql);
}

static const char *translate_source_rows(Translator *t, const RelationState *table, const Strings *names,
                                         SelectSyntax *query)
{
    Arena *a = t->arena;
    ColumnStates targets = list_target_columns(t, table, names);
    bool is_values = is_plain_values(query);
    if (!is_values) {
        translate_query(t, query);
        require_deterministic_columns(t, &t->out.shape);
    }
    const char *source = is_values ? translate_values(t, &targets, query) : t->out.sql;
    size_t count = is_values ? query->rows.items[0]->args.len : t->out.shape.columns.len;
    const char **values = arena_array(a, const char *, table->columns.len);
    Strings aliases = {};
    for (size_t i = 0; i < MIN(count, targets.len); i++) {
        const ColumnState *c = relation_find_column(table, targets.items[i].output.name);
        vec_push(a, &aliases, arena_printf(a, "v%zu", i));
        values[c - table->columns.items] =
            is_values || !column_is_stored(c)
                ? vec_last(&aliases)
                : print_cast(t, create_column_syntax(t, nullptr, vec_last(&aliases)), c->type);
    }
    return format_complete_rows(
        t, table, values,
        arena_printf(a, "(SELECT *, row_number() OVER () AS \"#order\" FROM (%s) AS source (%s)) AS source", source,
                     strlist_join(a, &aliases, ", ")));
}

const char *translate_written_rows(Translator *t, const RelationState *table, const Strings *names, SelectSyntax *query)
{
    return arena_printf(t->arena, "SELECT %s FROM (%s) AS written WHERE %s", format_stored_columns(t->arena, table),
                        translate_source_rows(t, table, names, query), format_not_null_filter(t->arena, table));
}

/* Each actor of a table has its own watermark. A row is certainly kept unless it is behind the highest of them, and
 * certainly dropped if it is behind a committed one and the same actor has received every row. */
static const char *format_watermark_filter(Translator *t, Write *w, bool is_one_chunk)
{
    const RelationState *table = w->table;
    const ReferenceState *state = &t->reference->state;
    unsigned time = relation_find_column(table, table->watermark_column)->id;
    bool is_one_actor = !table->has_key && !table->has_several_writers && !t->session->has_distributed_dml;
    w->progress = arena_printf(
        t->arena, "INSERT INTO \"#%u watermarks\" SELECT %" PRIu64 ", max(\"#watermark\") FROM \"#source\"", table->id,
        table->changed_at);
    const char *maximum =
        arena_printf(t->arena, "SELECT max(watermark) FROM \"#%u watermarks\" WHERE written_at", table->id);
    return arena_printf(
        t->arena,
        "CASE WHEN %s AND coalesce(c%u < (%s <= %" PRIu64 "), (%s <= %" PRIu64 ") IS NOT NULL) THEN false "
        "ELSE require(c%u IS NOT NULL AND (c%u < (%s < %" PRIu64 ")) IS NOT TRUE, 'late_rows') END",
        is_one_actor ? "true" : "false", time, maximum, state->flushed_at[table->in_other_database], maximum,
        state->flushed_at[table->in_other_database], time, time, maximum, table->changed_at + !is_one_chunk);
}

static const char *format_key(Arena *a, const RelationState *table, bool as_arrays)
{
    Strings items = {};
    vec_each (column, &table->columns)
        if (column->output.is_key)
            vec_push(a, &items, arena_printf(a, as_arrays ? "ARRAY[c%u]" : "c%u", column->id));
    return strlist_join(a, &items, ", ");
}

/* Merges the rows of "#written", in their order, with the stored rows that have the same key. */
static void add_conflict_handling(Translator *t, Write *w, bool has_order)
{
    Arena *a = t->arena;
    const RelationState *table = w->table;
    const char *columns = format_stored_columns(a, table), *key = format_key(a, table, false);
    /* Unlike scalars, arrays are equal if both hold NULL, and PostgreSQL can still hash them. */
    const char *null_safe_key = format_key(a, table, true);
    add_step(t, w, "old",
             arena_printf(a, "DELETE FROM \"#%u rows\" WHERE (%s) IN (SELECT %s FROM \"#written\") RETURNING %s",
                          table->id, null_safe_key, null_safe_key, columns));
    Text versions = {.arena = a};
    vec_each (name, &table->version_columns)
        text_printf(&versions, "%sc%u NULLS FIRST", versions.len ? ", " : " ORDER BY ",
                    relation_find_column(table, *name)->id);
    add_step(t, w, "ranked",
             arena_printf(a,
                          "SELECT *, rank() OVER (PARTITION BY %s%s) AS version FROM (SELECT %s, 0 AS \"#order\" "
                          "FROM \"#old\" UNION ALL SELECT %s, \"#order\" FROM \"#written\") AS merged",
                          key, text_str(&versions), columns, columns));
    add_step(
        t, w, "accepted",
        arena_printf(a, "SELECT *, max(version) OVER (PARTITION BY %s ORDER BY \"#order\") AS newest FROM \"#ranked\"",
                     key));
    Strings values = {};
    vec_each (c, &table->columns)
        if (column_is_stored(c))
            vec_push(
                a, &values,
                table->conflict != CONFLICT_UPDATE_IF_NOT_NULL
                    ? arena_printf(a, "c%u", c->id)
                    : arena_printf(a,
                                   "first_value(c%u) OVER (PARTITION BY %s ORDER BY c%u IS NOT DISTINCT FROM NULL, "
                                   "\"#order\" DESC)",
                                   c->id, key, c->id));
    const char *is_order_irrelevant =
        arena_printf(a,
                     " AND require((SELECT count(DISTINCT ROW(%s)) = count(DISTINCT ROW(%s)) FROM \"#written\"), "
                     "'write_order')",
                     key, columns);
    w->body =
        arena_printf(a,
                     "INSERT INTO \"#%u rows\" (%s) SELECT DISTINCT ON (%s) %s FROM \"#accepted\" "
                     "WHERE version = newest%s ORDER BY %s, \"#order\" %s",
                     table->id, columns, key, strlist_join(a, &values, ", "), has_order ? "" : is_order_irrelevant, key,
                     table->conflict == CONFLICT_IGNORE ? "ASC" : "DESC");
}

/* Appends the rows of "#source" that pass the filters. */
static void add_insertion(Translator *t, Write *w, const char *filter)
{
    Arena *a = t->arena;
    const char *columns = format_stored_columns(a, w->table);
    add_step(t, w, "written",
             arena_printf(a, "SELECT * FROM \"#source\" WHERE %s AND %s", format_not_null_filter(a, w->table), filter));
    w->body =
        arena_printf(a, "INSERT INTO \"#%u rows\" (%s) SELECT %s FROM \"#written\"", w->table->id, columns, columns);
}

static void translate_inserted_rows(Translator *t, Write *w, const Strings *names)
{
    SelectSyntax *query = parse_query_at_cursor(&t->ctx, &(TokenRange){})->select;
    add_step(t, w, "source", translate_source_rows(t, w->table, names, query));
    bool has_order = is_plain_values(query);
    add_insertion(t, w,
                  w->table->watermark ? format_watermark_filter(t, w, has_order && query->rows.len <= MAX_CHUNK_ROWS)
                                      : "true");
    if (w->table->has_key)
        add_conflict_handling(t, w, has_order);
}

static void translate_query_rows(Translator *t, void *write)
{
    translate_inserted_rows(t, write, &(Strings){});
}

/* INSERT INTO name ['(' columns ')'] query */
static void translate_insert(Translator *t, void *write)
{
    AnalysisContext *ctx = &t->ctx;
    expect_tokens(ctx, "insert into");
    parse_object_name(ctx);
    Strings names = token_is_any_of(peek_token(ctx, 1), "select with values (") ? (Strings){} : parse_column_list(ctx);
    translate_inserted_rows(t, write, &names);
}

/* Defines "#matched" as the rows that the WHERE clause at the cursor selects, and returns the DELETE of those rows. */
static const char *translate_where(Translator *t, Write *w, const char *select_list)
{
    Arena *a = t->arena;
    const RelationState *table = w->table;
    const char *condition = accept_tokens(&t->ctx, "where")
                                ? translate_expression(t, parse_expr_until(&t->ctx, "returning"), table, nullptr)
                                : "true";
    if (peek_token(&t->ctx, 0)->kind != TOKEN_END && !token_is_any_of(peek_token(&t->ctx, 0), "returning ;"))
        raise_expected(&t->ctx, "the end of the statement");
    vec_push(a, &t->out.inputs, w->table);
    add_step(t, w, "matched",
             arena_printf(a,
                          "SELECT %s\"#row\", 1 AS \"#order\" FROM (SELECT %s, \"#row\" FROM \"#%u\") AS %s WHERE %s",
                          select_list, format_named_columns(a, table), table->id, sql_quote_identifier(a, table->name),
                          condition));
    return arena_printf(a, "DELETE FROM \"#%u rows\" WHERE ctid IN (SELECT \"#row\" FROM \"#matched\")", table->id);
}

/* DELETE FROM name [WHERE condition] */
static void translate_delete(Translator *t, void *write)
{
    Write *w = write;
    expect_tokens(&t->ctx, "delete from");
    parse_object_name(&t->ctx);
    w->body = translate_where(t, w, "");
}

/* assignment := column '=' (DEFAULT | expression) | '(' columns ')' '=' row. Sets the assigned items of `values`. */
static void translate_assignment(Translator *t, const RelationState *table, const char **values)
{
    AnalysisContext *ctx = &t->ctx;
    Strings names = parse_column_list(ctx);
    bool is_list = names.len;
    if (!is_list)
        vec_push(t->arena, &names, parse_identifier(ctx));
    expect_tokens(ctx, "=");
    const Syntax *value = accept_tokens(ctx, "default") ? nullptr : parse_expr_until(ctx, "where returning");
    if (is_list && (!value || value->kind != SYNTAX_ROW || value->args.len != names.len))
        raise_skip(t, "the UPDATE assigns a subquery to several columns");
    ColumnStates targets = list_target_columns(t, table, &names);
    for (size_t i = 0; i < targets.len; i++) {
        const ColumnState *c = relation_find_column(table, names.items[i]);
        values[c - table->columns.items] =
            value && column_is_stored(c)
                ? translate_expression(t, is_list ? value->args.items[i] : value, table, c->type)
                : nullptr;
    }
}

/* UPDATE name SET assignment {',' assignment} [WHERE condition] */
static void translate_update(Translator *t, void *write)
{
    Write *w = write;
    Arena *a = t->arena;
    const ColumnStates *columns = &w->table->columns;
    if (t->session->has_upsert_dml || w->table->watermark)
        raise_skip(t, "the UPDATE passes conflict handling or a watermark filter");
    expect_tokens(&t->ctx, "update");
    parse_object_name(&t->ctx);
    expect_tokens(&t->ctx, "set");
    const char **values = arena_array(a, const char *, columns->len);
    for (size_t i = 0; i < columns->len; i++)
        values[i] =
            column_is_stored(&columns->items[i]) ? sql_quote_identifier(a, columns->items[i].output.name) : nullptr;
    do
        translate_assignment(t, w->table, values);
    while (accept_tokens(&t->ctx, ","));
    Text select_list = {.arena = a};
    for (size_t i = 0; i < columns->len; i++)
        if (values[i]) {
            text_printf(&select_list, "%s AS v%zu, ", values[i], i);
            values[i] = arena_printf(a, "v%zu", i);
        }
    const RelationState *table = w->table;
    const char *deletion = translate_where(t, w, text_str(&select_list));
    add_step(t, w, "source", format_complete_rows(t, table, values, "\"#matched\""));
    add_insertion(t, w, "true");
    /* Unless conflicts are ignored, the new row conflicts with the old one, which is deleted only if the new one is
     * filtered. That equals a replacement if every new row overwrites. */
    if (table->has_key && (table->conflict == CONFLICT_UPDATE_IF_NOT_NULL || table->version_columns.len)) {
        const char *key = format_key(a, table, true);
        deletion = arena_printf(a, "DELETE FROM \"#%u rows\" WHERE (%s) IN (SELECT %s FROM \"#source\" WHERE NOT (%s))",
                                table->id, key, key, format_not_null_filter(a, table));
        add_conflict_handling(t, w, true);
    }
    add_step(t, w, "deleted", deletion);
}

/* Returns why the rows that the write reads are unknown, or null. */
static const char *explain_unknown_input(const Translator *t, const RelationState *table, uint64_t previous_change)
{
    const Reference *r = t->reference;
    vec_each (input, &t->out.inputs) {
        uint64_t changed_at = *input == table ? previous_change : relation_get_change_time(r, *input);
        if (changed_at > r->state.flushed_at[(*input)->in_other_database])
            return "a write reads rows that no FLUSH has committed";
    }
    return t->out.skip_reason ? t->out.skip_reason : t->out.nondeterminism;
}

static const char *execute_write(Translator *t, const Write *w, bool *has_progress)
{
    Arena *a = t->arena;
    Reference *r = t->reference;
    Inputs inputs = {.arena = a};
    const char *reason = inputs_add_query(r, &inputs, &t->out);
    if (!reason && (inputs.reads_clock || inputs.is_eventual))
        reason = "a write depends on the time at which it runs";
    if (reason || (reason = storage_create_table(r, a, w->table)))
        return reason;
    vec_push(a, &inputs.definitions, w->steps.items[0]);
    if (w->progress) {
        const char *sql = arena_printf(a, "WITH %s %s", strlist_join(a, &inputs.definitions, ", "), w->progress);
        if ((reason = storage_execute(r, a, sql, nullptr)))
            return reason;
        *has_progress = true;
    }
    for (size_t i = 1; i < w->steps.len; i++)
        vec_push(a, &inputs.definitions, w->steps.items[i]);
    return storage_execute(r, a, arena_printf(a, "WITH %s %s", strlist_join(a, &inputs.definitions, ", "), w->body),
                           nullptr);
}

/* Returns why the write's effect depends on the timing of another writer, or null. */
static const char *explain_race(Translator *t, const RelationState *table, Verb verb)
{
    const Reference *r = t->reference;
    if ((table->has_key || verb != VERB_INSERT) && catalog_list_sinks(r, t->arena, table).len)
        return "a statement and a sink write the same rows";
    if (table->has_key && table->last_writer != t->session
        && table->changed_at > r->state.flushed_at[table->in_other_database])
        return "two sessions write a table with no FLUSH between them";
    return nullptr;
}

static void run_write(Translator *t, RelationState *table, Verb verb, void translate(Translator *t, void *write))
{
    Reference *r = t->reference;
    const char *reason = explain_race(t, table, verb);
    uint64_t previous_change = relation_get_change_time(r, table);
    table->has_several_writers |= table->last_writer && table->last_writer != t->session;
    table->last_writer = t->session;
    table->changed_at = ++r->state.clock;
    if (!r->options.postgres || table->copy_reason || table->opaque_reason)
        return;
    Write w = {.table = table};
    bool has_progress = false;
    translator_run(t, translate, &w);
    reason = reason ? reason : explain_unknown_input(t, table, previous_change);
    reason = reason ? reason : execute_write(t, &w, &has_progress);
    if (reason)
        table_mark_stale(r, table, reason);
    /* A copy of the rows does not give the watermark. */
    if (reason && table->watermark && !has_progress)
        table->copy_reason = reason;
}

void insert_query_rows(Translator *t, RelationState *table)
{
    run_write(t, table, VERB_INSERT, translate_query_rows);
}

RelationState *find_written_table(Translator *t, const StatementHeader *h)
{
    const Token *name = h->lexed.tokens.items + 1;
    if (h->object == OBJECT_SINK && header_is_create(h) && token_is(h->end, "into"))
        name = h->end + 1;
    else if ((h->verb == VERB_INSERT && token_is(name, "into")) || (h->verb == VERB_DELETE && token_is(name, "from")))
        name++;
    else if (h->verb != VERB_UPDATE)
        return nullptr;
    Strings parts = get_name_parts(t->arena, name);
    RelationState *table = h->is_explain ? nullptr : catalog_find_relation(t->reference, t->session, &parts);
    return table && table->kind == OBJECT_TABLE ? table : nullptr;
}

void apply_write(Translator *t, const StatementHeader *h)
{
    RelationState *table = find_written_table(t, h);
    if (table)
        run_write(t, table, h->verb,
                  h->verb == VERB_INSERT   ? translate_insert
                  : h->verb == VERB_UPDATE ? translate_update
                                           : translate_delete);
}
