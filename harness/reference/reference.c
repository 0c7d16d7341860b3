#include "harness/reference/reference.h"

#include "harness/reference/parse.h"
#include "harness/reference/statements.h"
#include "harness/reference/storage.h"
#include "harness/reference/values.h"

constexpr size_t MAX_RESULT_ROWS = 200'000;

static void release_lock(Reference **r)
{
    rwlock_release(&(*r)->lock);
}

/* Holds the lock of `r` until the end of the block. */
#define LOCK_REFERENCE(r)             \
    rwlock_acquire(&(r)->lock, true); \
    [[gnu::cleanup(release_lock), maybe_unused]] Reference *locked_ = (r)

Reference *reference_open(Arena *a, const ReferenceOptions *options)
{
    return arena_new(a, Reference, .arena = a, .options = *options);
}

void reference_close(Reference *r)
{
    if (!r)
        return;
    while (r->savepoints.len)
        g_free(r->savepoints.items[--r->savepoints.len].relations);
    if (r->connection)
        postgres_release(r->options.postgres, g_steal_pointer(&r->connection));
}

static void discard_uncommitted_writes(Reference *r)
{
    vec_each (it, &r->state.relations) {
        RelationState *table = *it;
        if (table->kind != OBJECT_TABLE || table->changed_at <= r->state.flushed_at[table->in_other_database])
            continue;
        table_mark_stale(r, table, "a recovery may have discarded uncommitted writes");
        table->copy_reason = table->watermark ? table->stale_reason : table->copy_reason;
    }
}

static void apply_statement(Reference *r, Session *session, const char *sql, bool is_certain)
{
    g_auto(Arena) scratch = {};
    StatementHeader h = header_parse(&scratch, sql, strlen(sql));
    if (h.is_explain || h.verb == VERB_QUERY)
        return;
    bool is_write = h.verb == VERB_INSERT || h.verb == VERB_UPDATE || h.verb == VERB_DELETE;
    /* A definition's translation is kept. */
    Arena *a = is_write ? &scratch : r->arena;
    Translator t = translator_create(r, a, session, str_copy(a, sql));
    h.name = t.ctx.lexed.tokens.items + (h.name - h.lexed.tokens.items);
    h.end = t.ctx.lexed.tokens.items + (h.end - h.lexed.tokens.items);
    h.lexed = t.ctx.lexed;
    if (!is_certain) {
        RelationState *table = find_written_table(&t, &h);
        if (table)
            table_mark_stale(r, table, "a write or a sink has an unknown effect");
        if (table && (!is_write || table->watermark))
            table->copy_reason = table->stale_reason;
        return;
    }
    if (is_write)
        apply_write(&t, &h);
    else if (h.verb == VERB_RECOVER)
        discard_uncommitted_writes(r);
    else if (h.object)
        apply_definition(&t, &h);
    else
        session_apply(r, session, &h);
    if (token_is(h.lexed.tokens.items, "flush") || (is_write && session->has_implicit_flush))
        r->state.flushed_at[session->in_other_database] = r->state.clock;
}

static void apply_statements(Reference *r, const Step *step, const char *sql, bool is_certain)
{
    LOCK_REFERENCE(r);
    g_auto(Arena) a = {};
    Splitter splitter = {.text = sql, .len = strlen(sql)};
    for (StatementSpan span; split_next_statement(&splitter, &span);)
        apply_statement(r, catalog_get_session(r, step), arena_strndup(&a, sql + span.start, span.len), is_certain);
}

void reference_apply(Reference *r, const Step *step, const char *sql)
{
    apply_statements(r, step, sql, true);
}

void reference_apply_uncertain(Reference *r, const Step *step, const char *sql)
{
    apply_statements(r, step, sql, false);
}

void reference_push_savepoint(Reference *r)
{
    LOCK_REFERENCE(r);
    g_auto(Arena) a = {};
    /* This also connects and creates the pending types, outside the savepoint. */
    if (!storage_execute(r, &a, "", nullptr))
        (void)connection_execute(r->connection, &a, r->savepoints.len ? "SAVEPOINT s" : "BEGIN; SAVEPOINT s",
                                 POSTGRES_TIMEOUT_SECONDS);
    Savepoint savepoint = {r->state, g_new(RelationState, r->state.relations.len)};
    for (size_t i = 0; i < r->state.relations.len; i++)
        savepoint.relations[i] = *r->state.relations.items[i];
    vec_push(r->arena, &r->savepoints, savepoint);
}

void reference_pop_savepoint(Reference *r)
{
    LOCK_REFERENCE(r);
    g_auto(Arena) a = {};
    Savepoint savepoint = r->savepoints.items[--r->savepoints.len];
    (void)connection_execute(r->connection, &a, r->savepoints.len ? "ROLLBACK TO s; RELEASE s" : "ROLLBACK",
                             POSTGRES_TIMEOUT_SECONDS);
    r->state = savepoint.state;
    for (size_t i = 0; i < r->state.relations.len; i++)
        *r->state.relations.items[i] = savepoint.relations[i];
    g_free(savepoint.relations);
}

static ReferenceResult build_skip(const Reference *r, const char *reason)
{
    return (ReferenceResult){.skip_reason = reason, .error = r->error};
}

static ReferenceResult run_query(Reference *r, Arena *a, const char *sql)
{
    ReferenceResult result = {};
    const char *reason = storage_execute(r, a, sql, &result.rows);
    if (reason || response_count_rows(&result.rows) > MAX_RESULT_ROWS)
        return build_skip(r, reason ? reason : "the result is too large");
    for (size_t i = 0; i < result.rows.column_count; i++)
        vec_push(a, &result.types, find_type_by_oid(r, a, result.rows.column_types[i]));
    for (size_t i = 0; i < result.rows.cells.len; i++)
        result.rows.cells.items[i] =
            format_value(a, result.rows.cells.items[i], result.types.items[i % result.types.len], SPELLING_OUTPUT);
    return result;
}

/* The server reads the clock at another time, so the result must be the same an hour earlier and an hour later. */
static ReferenceResult run_query_around_now(Reference *r, Arena *a, const char *sql)
{
    ReferenceResult result = {};
    for (int hours = -1; hours <= 1; hours++) {
        ReferenceResult next =
            run_query(r, a, arena_printf(a, "SET rwconform.clock_offset = '%d hours'; %s", hours, sql));
        if (!next.skip_reason && hours > -1 && reference_compare_rows(a, &result, &next.rows) != ROWS_EQUAL)
            next.skip_reason = "the result changes within an hour of now()";
        result = next;
        if (result.skip_reason)
            break;
    }
    return result;
}

static ReferenceResult evaluate_translation(Reference *r, Arena *a, const Translation *query)
{
    Inputs inputs = {.arena = a, .can_copy = true};
    const char *reason = query->skip_reason ? query->skip_reason : query->nondeterminism;
    if (reason || (reason = inputs_add_query(r, &inputs, query)))
        return build_skip(r, reason);
    const char *sql =
        arena_printf(a, "%s%s SELECT * FROM (%s) AS result LIMIT %zu", inputs.definitions.len ? "WITH " : "",
                     strlist_join(a, &inputs.definitions, ", "), query->sql, MAX_RESULT_ROWS + 1);
    ReferenceResult result = inputs.reads_clock ? run_query_around_now(r, a, sql) : run_query(r, a, sql);
    result.merges_equal_values = inputs.merges_equal_values;
    result.reads_copies = inputs.reads_copies;
    result.is_eventual = inputs.is_eventual;
    return result;
}

static void translate_batch_query(Translator *t, void *)
{
    SelectSyntax *query = parse_query_at_cursor(&t->ctx, &(TokenRange){})->select;
    accept_tokens(&t->ctx, ";");
    expect_end(&t->ctx);
    translate_query(t, query);
    require_deterministic_columns(t, &t->out.shape);
}

static const char *explain_old_snapshot(const Session *session)
{
    return session->in_transaction || session->has_query_epoch ? "the session reads an earlier state" : nullptr;
}

ReferenceResult reference_evaluate_query(Reference *r, Arena *a, const Step *step, const char *sql)
{
    LOCK_REFERENCE(r);
    Translator t = translator_create(r, a, catalog_get_session(r, step), sql);
    mark_skipped(&t, explain_old_snapshot(t.session));
    translator_run(&t, translate_batch_query, nullptr);
    ReferenceResult result = evaluate_translation(r, a, &t.out);
    result.is_ordered = t.out.shape.is_ordered;
    return result;
}

static bool has_volatile_rows(const RelationState *relation)
{
    bool is_volatile = relation->is_volatile || relation->is_refresh_view || relation->query.reads_clock;
    vec_each (input, &relation->query.inputs)
        is_volatile =
            is_volatile || (*input)->in_other_database != relation->in_other_database || has_volatile_rows(*input);
    return is_volatile;
}

const char *reference_explain_nondeterminism(Reference *r, const Step *step, const char *sql)
{
    LOCK_REFERENCE(r);
    g_auto(Arena) a = {};
    Translator t = translator_create(r, &a, catalog_get_session(r, step), sql);
    translator_run(&t, translate_batch_query, nullptr);
    if (t.out.reads_clock)
        mark_nondeterministic(&t, "the query reads the clock");
    vec_each (input, &t.out.inputs)
        if (has_volatile_rows(*input))
            mark_nondeterministic(&t, "the rows of an input change without a write");
    return t.out.nondeterminism;
}

static RelationState *find_named_relation(Reference *r, const Step *step, const char *name)
{
    g_auto(Arena) a = {};
    Strings parts = get_name_parts(&a, lex_sql(&a, name, strlen(name)).tokens.items);
    return catalog_find_relation(r, catalog_get_session(r, step), &parts);
}

ReferenceResult reference_evaluate_relation(Reference *r, Arena *a, const Step *step, const char *name)
{
    LOCK_REFERENCE(r);
    const Session *session = catalog_get_session(r, step);
    RelationState *relation = find_named_relation(r, step, name);
    const char *reason = relation ? explain_old_snapshot(session) : "the relation is unknown";
    if (reason)
        return build_skip(r, reason);
    if ((reason = relation_explain_underivable(r, relation))) {
        /* After one copy, a stale table follows the later writes again. */
        if (relation->stale_reason && !relation->copy_reason)
            (void)inputs_add_relation(r, &(Inputs){.arena = a, .can_copy = true}, relation);
        return build_skip(r, reason);
    }
    vec_each (column, &relation->columns)
        if (column->output.traits & TRAIT_ZONED && session->has_time_zone)
            return build_skip(r, get_difference_info(DIFFERENCE_time_zones)->reason);
    Translation query = relation->query;
    if (relation->kind == OBJECT_TABLE) {
        query.sql = arena_printf(a, "SELECT %s FROM \"#%u\"", format_named_columns(a, relation), relation->id);
        vec_push(a, &query.inputs, relation);
    }
    ReferenceResult result = evaluate_translation(r, a, &query);
    relation->has_failed = relation->kind == OBJECT_MVIEW && result.skip_reason;
    vec_each (input, &query.inputs)
        result.is_eventual |= (*input)->in_other_database != relation->in_other_database;
    return result;
}

void reference_discard_copies(Reference *r)
{
    LOCK_REFERENCE(r);
    vec_each (relation, &r->state.relations)
        (*relation)->copied_at = 0;
}

void reference_distrust_relation(Reference *r, const Step *step, const char *name)
{
    LOCK_REFERENCE(r);
    RelationState *relation = find_named_relation(r, step, name);
    if (relation)
        relation->copy_reason = "the relation's rows were already reported as wrong";
}

RelationVersion reference_get_version(Reference *r, const Step *step, const char *name)
{
    LOCK_REFERENCE(r);
    const RelationState *relation = find_named_relation(r, step, name);
    return relation ? (RelationVersion){true, relation->created_at, relation_get_change_time(r, relation)}
                    : (RelationVersion){};
}

bool reference_needs_flush(Reference *r, const Step *step)
{
    LOCK_REFERENCE(r);
    bool is_other = catalog_get_session(r, step)->in_other_database;
    vec_each (relation, &r->state.relations)
        if ((*relation)->in_other_database == is_other && (*relation)->changed_at > r->state.flushed_at[is_other])
            return true;
    return false;
}
