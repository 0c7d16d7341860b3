/* Checks that batch queries, tables and materialized views have the rows that PostgreSQL computes from the same writes.
 */
#include "harness/checkers/case_reference.h"
#include "harness/checkers/rows.h"
#include "harness/checkers/views.h"

constexpr unsigned UNSTABLE_ATTEMPTS = 3;
constexpr double POLL_SECONDS = 0.25;

typedef struct CheckedRelation {
    View view;
    bool is_checked;
    uint64_t changed_at;    /* of its inputs, at the last check */
    size_t statement_count; /* accepted before the last check */
} CheckedRelation;

typedef struct ReferenceRows {
    CaseReference reference;
    Vec(CheckedRelation *) relations; /* parallel to CaseState.objects */
    size_t checked_write_count, flushed_write_counts[2];
} ReferenceRows;

/* One comparison of a batch query, or else of the relation `view`. */
typedef struct Comparison {
    Step step;
    const char *sql; /* the query, or the relation's name */
    View *view;
    unsigned pooled_connection; /* on which the query is repeated */
    ReferenceResult expected;
    Response observed;
    RowsVerdict verdict;
} Comparison;

static void open_reference(CheckContext *ctx)
{
    /* A workload's rows depend on the order of concurrent statements, which the history checkers decide. */
    if (ctx->target->postgres && !ctx->case_state->is_workload)
        case_reference_open(ctx, &((ReferenceRows *)ctx->state)->reference, true);
}

static void close_reference(CheckContext *ctx)
{
    case_reference_close(&((ReferenceRows *)ctx->state)->reference);
}

static Reference *get_reference(const CheckContext *ctx)
{
    return ((ReferenceRows *)ctx->state)->reference.reference;
}

/* Returns false after it has recorded a skip. */
static bool evaluate_expected(CheckContext *ctx, Comparison *c)
{
    Reference *r = get_reference(ctx);
    c->expected = c->view ? reference_evaluate_relation(r, ctx->arena, &c->step, c->sql)
                          : reference_evaluate_query(r, ctx->arena, &c->step, c->sql);
    if (!ctx->case_state->stopped && !fiber_is_stopping() && (c->expected.error || !c->expected.skip_reason))
        check_count_query(ctx, "the query on PostgreSQL", c->expected.error);
    if (c->expected.skip_reason)
        g_debug("reference: skipped: %s: %s", c->expected.skip_reason, c->sql);
    return !c->expected.skip_reason || !check_skip(ctx, c->expected.skip_reason);
}

static bool read_observed(CheckContext *ctx, Comparison *c)
{
    Step conn_step = {.connection = c->pooled_connection, .other_database = c->step.other_database};
    c->observed = c->view ? view_read_rows(ctx, c->view) : check_query(ctx, &conn_step, QUERY_READ, nullptr, c->sql);
    return c->observed.kind == RESPONSE_OK;
}

/* A difference counts only if it persists while the expected rows stay the same: a copied input may have changed on the
 * server, and the frontend sees a refresh or another database's commit late. Returns false if there is no verdict. */
static bool settle_difference(CheckContext *ctx, Comparison *c)
{
    bool may_lag = c->expected.reads_copies || (c->view && c->view->object->info.has_refresh)
                   || ctx->case_state->uses_background_ddl;
    double deadline = target_get_time(ctx->target) + ctx->timeout_seconds;
    for (unsigned attempt = 1; c->verdict == ROWS_DIFFERENT; attempt++) {
        if (c->expected.is_eventual && case_is_throttled(ctx->case_state))
            return !check_skip(ctx, "a rate limit may delay the rows of an input");
        if (c->expected.is_eventual ? target_get_time(ctx->target) >= deadline
                                    : !may_lag || attempt == UNSTABLE_ATTEMPTS)
            return true;
        fiber_sleep(POLL_SECONDS);
        ReferenceResult previous = c->expected;
        reference_discard_copies(get_reference(ctx));
        if ((previous.reads_copies && !evaluate_expected(ctx, c)) || !read_observed(ctx, c))
            return false;
        c->verdict = reference_compare_rows(ctx->arena, &c->expected, &c->observed);
        if (c->verdict != ROWS_EQUAL && reference_compare_rows(ctx->arena, &previous, &c->expected.rows) != ROWS_EQUAL)
            return !check_skip(ctx, "the rows of an input are not stable");
    }
    return true;
}

/* Counts the comparison, and returns true if the rows are wrong. The caller reports that. */
static bool has_wrong_rows(CheckContext *ctx, Comparison *c, size_t record)
{
    c->verdict = reference_compare_rows(ctx->arena, &c->expected, &c->observed);
    if (!settle_difference(ctx, c))
        return false;
    if (c->verdict == ROWS_UNDECIDED)
        return !check_skip(ctx, "the fields of an anonymous row are printed differently");
    ExecutionCounters *counters = &ctx->run->counters;
    bool is_nonempty = c->expected.rows.cells.len;
    counters->rows_checked++;
    *(c->view ? &counters->reference_relations : &counters->reference_queries) += 1;
    *(c->view ? &counters->reference_relations_nonempty : &counters->reference_queries_nonempty) += is_nonempty;
    ctx->run->steps[record].has_nonempty_comparison |= is_nonempty;
    return c->verdict != ROWS_EQUAL || !check_pass(ctx);
}

static void allow_retries(Failure *failure, const Comparison *c)
{
    Expect *last = &vec_last(&failure->reproducer.assertions).expect;
    if (c->expected.is_eventual) {
        last->attempts = 40;
        last->backoff = POLL_SECONDS;
    }
}

static void report_wrong_query(CheckContext *ctx, const Exchange *exchange, const Comparison *c)
{
    Arena *a = ctx->arena;
    const Step *step = &ctx->script->records.items[exchange->request.record_index].step;
    bool is_sorted = c->verdict != ROWS_MISORDERED;
    RowDifference difference = {c->sql, response_format_rows(a, &c->expected.rows, is_sorted),
                                response_format_rows(a, &c->observed, is_sorted)};
    if (is_sorted && !strlist_subtract(a, &difference.expected, &difference.observed).len
        && difference.expected.len == difference.observed.len)
        difference = rows_format_difference(a, arena_printf(a, "(%s) AS q", c->sql), &c->expected.rows, &c->observed);
    Failure failure = exchange->description;
    failure.kind = FAILURE_ROWS;
    failure.field = FIELD_ROWS;
    failure.expected = strlist_join(a, &difference.expected, "\n");
    failure.observed = strlist_join(a, &difference.observed, "\n");
    failure.expected_behavior = "The rows that PostgreSQL returns:";
    /* The script may lack the FLUSH that this checker sent. */
    bool needs_flush = reference_needs_flush(get_reference(ctx), step);
    if (needs_flush)
        failure_add_assertion(a, &failure, step, "FLUSH", (Expect){.kind = EXPECT_OK});
    Expect rows = {.kind = EXPECT_ROWS, .types = "T", .rows = difference.expected, .sorted = is_sorted};
    const char *sql = difference.sql != c->sql ? difference.sql : needs_flush ? step->sql : nullptr;
    failure_add_assertion(a, &failure, step, sql, rows);
    allow_retries(&failure, c);
    check_fail(ctx, failure);
}

static bool check_batch_query(CheckContext *ctx, const Exchange *exchange)
{
    const Request *request = &exchange->request;
    const Response *response = exchange->response;
    if (!get_reference(ctx) || request->purpose != PURPOSE_STEP || !response_is_completed(response)
        || header_parse(ctx->arena, request->sql, strlen(request->sql)).verb != VERB_QUERY || exchange->is_explain)
        return true;
    if (response->kind == RESPONSE_ERROR)
        return !is_data_error(response) || check_skip(ctx, "the server fails on the data");
    case_reference_sync(ctx, &((ReferenceRows *)ctx->state)->reference);
    Comparison c = {ctx->script->records.items[request->record_index].step, request->sql, .observed = *response};
    if (!response->column_count || !evaluate_expected(ctx, &c))
        return true;
    /* Only the pooled connection that ran the query is certain to be idle. */
    c.pooled_connection = request->connection;
    if (has_wrong_rows(ctx, &c, request->record_index))
        report_wrong_query(ctx, exchange, &c);
    return true;
}

/* Commits the writes that the script has not flushed. Returns false if that failed. */
static bool flush_writes(CheckContext *ctx, bool other_database)
{
    CaseState *state = ctx->case_state;
    size_t *flushed_count = &((ReferenceRows *)ctx->state)->flushed_write_counts[other_database];
    Step conn_step = {.connection = CATALOG_CONNECTION, .other_database = other_database};
    if (*flushed_count == state->write_count || !reference_needs_flush(get_reference(ctx), &conn_step))
        return true;
    if (check_query(ctx, &conn_step, QUERY_READ, "FLUSH", "FLUSH").kind != RESPONSE_OK)
        return false;
    *flushed_count = state->write_count;
    state->flushed |= !other_database;
    return true;
}

/* Returns false if the rows of the view cannot be compared now. */
static bool await_view(CheckContext *ctx, const View *view, const RelationVersion *version, bool at_end)
{
    const Object *o = view->object;
    if (!o->info.schema && (ctx->case_state->uses_background_ddl || o->info.has_refresh))
        return !check_skip(ctx, "the view was not found in the catalog");
    if (!view_await_backfill(ctx, view, at_end))
        return false;
    if (!o->info.has_refresh || version->changed_at < version->created_at)
        return true;
    /* With a longer interval, the `refresh` checker asserts that the first result stays. */
    if (!view_has_short_interval(view))
        return false;
    Step conn_step = {.connection = CATALOG_CONNECTION, .other_database = o->step.other_database};
    Response epoch = check_query(ctx, &conn_step, QUERY_READ, "the committed epoch query", TABLES_EPOCH_SQL);
    return epoch.cells.len && view_await_epoch(ctx, view, response_get_cell(&epoch, 0, 0), true);
}

static void check_relation(CheckContext *ctx, Object *o, CheckedRelation *relation, bool at_end)
{
    Reference *r = get_reference(ctx);
    Comparison c = {o->step, sql_quote_name(ctx->arena, o->info.schema, o->info.name), .view = &relation->view};
    RelationVersion version = reference_get_version(r, &c.step, c.sql);
    size_t statement_count = ctx->case_state->accepted_sql.len;
    bool is_current = relation->is_checked && relation->changed_at == version.changed_at
                      && (!at_end || relation->statement_count == statement_count);
    bool is_view = o->info.object == OBJECT_MVIEW;
    if (!version.exists || is_current || !(is_view || version.changed_at))
        return;
    o->has_verified_rows = false;
    if (is_view && !await_view(ctx, c.view, &version, at_end))
        return;
    *relation = (CheckedRelation){relation->view, true, version.changed_at, statement_count};
    if (!evaluate_expected(ctx, &c) || !read_observed(ctx, &c))
        return;
    if (!has_wrong_rows(ctx, &c, o->record)) {
        o->has_verified_rows = c.verdict == ROWS_EQUAL;
        return;
    }
    Failure failure = view_describe_rows(ctx, c.view, &c.expected.rows, &c.observed);
    failure.expected_behavior = "The rows that PostgreSQL computes from the same writes:";
    allow_retries(&failure, &c);
    check_fail(ctx, failure);
    o->has_wrong_rows = true;
    reference_distrust_relation(r, &c.step, c.sql);
}

static void check_relations(CheckContext *ctx, const Statement *next)
{
    ReferenceRows *rows = ctx->state;
    CaseState *state = ctx->case_state;
    if (!get_reference(ctx) || state->stopped)
        return;
    case_reference_sync(ctx, &rows->reference);
    bool continues_writes = next && statement_starts_with(next, "insert update delete flush");
    if (continues_writes && rows->checked_write_count != state->write_count)
        return;
    rows->checked_write_count = state->write_count;
    if (!flush_writes(ctx, false) || !flush_writes(ctx, true)) {
        /* No later result can be predicted. */
        close_reference(ctx);
        rows->reference.reference = nullptr;
        return;
    }
    /* A recovery before that FLUSH may have discarded writes. */
    case_reference_sync(ctx, &rows->reference);
    for (size_t i = 0; i < state->objects.len && !state->stopped; i++) {
        Object *o = state->objects.items[i];
        if (i == rows->relations.len)
            vec_push(ctx->arena, &rows->relations, arena_new(ctx->arena, CheckedRelation, .view.object = o));
        if (!o->dropped && !o->has_wrong_rows && (o->info.object == OBJECT_TABLE || o->info.object == OBJECT_MVIEW))
            check_relation(ctx, o, rows->relations.items[i], !next);
    }
}

const Checker REFERENCE_ROWS_CHECKER = {.name = "reference-rows",
                                        .group = CHECKS_ROWS,
                                        .needs_rows = true,
                                        .state_size = sizeof(ReferenceRows),
                                        .start = open_reference,
                                        .between_steps = check_relations,
                                        .after_response = check_batch_query,
                                        .finish = close_reference};
