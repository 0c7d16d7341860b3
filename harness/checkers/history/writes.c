/* Lists a workload's writes with their outcomes, and finds the tables whose rows depend on a race. */
#include "harness/checkers/history/history.h"

#include <stdlib.h>

#define SERIES_PATTERN(first, last) "FROM generate_series\\(" first ", " last "\\) AS s ?\\(n\\)"
#define INSERT_PATTERN(first, last) \
    "^INSERT INTO \\w+ SELECT n\\b(?:, .*)? " SERIES_PATTERN(first, last) "(?: WHERE .*)?$"
#define CHANGE_PATTERN(first, last)                                                                                 \
    "(?i)^(?!.*\\bOR\\b)(?:DELETE FROM \\w+|UPDATE \\w+ SET (?!.*\\bid ?=).*) WHERE id BETWEEN " first " AND " last \
    "(?: AND .*)?$"

/* A write of another form can touch any row. */
static void parse_id_range(Arena *a, Write *w)
{
    const char *first = w->is_insert ? str_match_group(a, w->sql, INSERT_PATTERN("(\\d+)", "\\d+"))
                                     : str_match_group(a, w->sql, CHANGE_PATTERN("(\\d+)", "\\d+"));
    const char *last = w->is_insert ? str_match_group(a, w->sql, INSERT_PATTERN("\\d+", "(\\d+)"))
                                    : str_match_group(a, w->sql, CHANGE_PATTERN("\\d+", "(\\d+)"));
    bool is_known = first && last && w->relation->has_id_key;
    w->first_id = is_known ? g_ascii_strtoll(first, nullptr, 10) : INT64_MIN;
    w->last_id = is_known ? g_ascii_strtoll(last, nullptr, 10) : INT64_MAX;
}

/* PostgreSQL has no rw_vnode(), so the server lists the keys. They depend on no stored rows. */
static void substitute_keys(History *h, Write *w)
{
    CheckContext *ctx = h->context;
    const char *from =
        str_match_group(ctx->arena, w->sql, "(" SERIES_PATTERN("\\d+", "\\d+") " WHERE .*\\brw_vnode\\(.*)$");
    if (!from)
        return;
    Response keys = check_query(ctx, nullptr, QUERY_READ, "listing the keys of some vnodes",
                                arena_printf(ctx->arena, "SELECT n %s", from));
    if (keys.kind != RESPONSE_OK)
        w->relation->skip_reason = "the keys of a write could not be listed";
    const char *values = keys.cells.len ? strlist_join(ctx->arena, &keys.cells, "), (") : "0";
    w->sql = arena_printf(ctx->arena, "%.*sFROM (VALUES (%s)) AS s (n)%s", (int)(strlen(w->sql) - strlen(from)), w->sql,
                          values, keys.cells.len ? "" : " WHERE false");
}

/* A recovery discards the writes that are not committed yet, although the server has acknowledged them. */
static void determine_outcome(History *h, Write *w, const Step *step, double flushed_at)
{
    const CheckContext *ctx = h->context;
    const Observation *write = w->observation;
    unsigned generation = get_cluster_generation(ctx->target);
    w->settled_at = flushed_at;
    for (size_t i = 0; i < ctx->script->records.len; i++) {
        const Observation *flush = &ctx->run->steps[i];
        if (flush->response.kind == RESPONSE_OK && flush->timing.sent_at >= write->timing.completed_at
            && flush->timing.completed_at < w->settled_at && g_ascii_strcasecmp(flush->sql, "FLUSH") == 0
            && ctx->script->records.items[i].step.other_database == step->other_database) {
            w->settled_at = flush->timing.completed_at;
            generation = flush->timing.generation_after;
        }
    }
    bool is_undisturbed = write->timing.generation_before % 2 == 0;
    if (write->response.kind == RESPONSE_OK
        && (step->topic || (is_undisturbed && generation == write->timing.generation_before)))
        w->outcome = WRITE_ACKNOWLEDGED;
    else if (step->topic
             || (write->response.kind == RESPONSE_ERROR && is_undisturbed
                 && write->timing.generation_after == write->timing.generation_before
                 && !response_is_recovery_error(&write->response)))
        w->outcome = WRITE_REFUSED;
    else
        w->outcome = WRITE_IN_DOUBT;
    w->is_applied = w->outcome != WRITE_REFUSED;
}

/* True if the effect of the write `s` on `table` depends on rows that it does not change. */
static bool reads_other_rows(const History *h, const Statement *s, const HistoryRelation *table)
{
    vec_each (t, &s->header.lexed.tokens) {
        const HistoryRelation *r = token_is_name(t) ? history_find_relation(h, t->value) : nullptr;
        if (r && (r != table || t > s->header.lexed.tokens.items + 2))
            return true;
    }
    return false;
}

static void add_write(History *h, HistoryRelation *relation, size_t record, const char *sql, double flushed_at)
{
    CheckContext *ctx = h->context;
    const Step *step = &ctx->script->records.items[record].step;
    g_auto(Arena) scratch = {};
    Statement statement = statement_parse(&scratch, sql);
    Write w = {.relation = relation, .observation = &ctx->run->steps[record], .sql = sql};
    w.connection = step->connection;
    w.is_insert = statement.verb == VERB_INSERT;
    determine_outcome(h, &w, step, flushed_at);
    if (w.is_applied && (relation->bases != relation->self || reads_other_rows(h, &statement, relation)))
        relation->skip_reason = "the history does not model one of the table's writes";
    parse_id_range(&scratch, &w);
    vec_push(ctx->arena, &h->writes, w);
}

static int compare_writes(const void *left, const void *right)
{
    const Observation *first = ((const Write *)left)->observation, *second = ((const Write *)right)->observation;
    if (first->timing.sent_at != second->timing.sent_at)
        return first->timing.sent_at < second->timing.sent_at ? -1 : 1;
    return (first > second) - (first < second);
}

/* An UPDATE or DELETE reads committed rows only, and only the writes of one connection keep their order. */
static bool is_race(const Write *earlier, const Write *later)
{
    if (earlier->settled_at <= later->observation->timing.sent_at || earlier->last_id < later->first_id
        || later->last_id < earlier->first_id)
        return false;
    return !earlier->is_insert || !later->is_insert
           || (earlier->relation->has_primary_key && earlier->connection != later->connection);
}

static const char *parse_event_time(Arena *a, const Write *w)
{
    return str_match_group(a, w->sql,
                           ", (TIMESTAMP '[\\d-]+' \\+ n \\* INTERVAL '[1-9]\\d* \\w+') FROM generate_series");
}

/* Whether a late row is dropped depends on how the server batches rows, so event time must only advance. */
static bool advances_event_time(const Write *earlier, const Write *later)
{
    g_auto(Arena) a = {};
    const char *event_time = parse_event_time(&a, later);
    return event_time && later->last_id != INT64_MAX
           && (earlier == later
               || (earlier->connection == later->connection && earlier->last_id < later->first_id
                   && g_strcmp0(parse_event_time(&a, earlier), event_time) == 0));
}

static void find_races(History *h)
{
    vec_each (later, &h->writes)
        for (const Write *earlier = h->writes.items; earlier <= later && later->is_applied; earlier++) {
            HistoryRelation *table = later->relation;
            if (earlier->relation != table || !earlier->is_applied)
                continue;
            if (earlier != later && is_race(earlier, later))
                table->skip_reason = "two writes of the same rows are not ordered by a FLUSH";
            if (table->watermark && !advances_event_time(earlier, later))
                table->skip_reason = "a row may be later than the watermark";
        }
}

void history_add_writes(History *h, double flushed_at)
{
    CheckContext *ctx = h->context;
    for (size_t i = 0; i < ctx->script->records.len; i++) {
        const char *sql = ctx->run->steps[i].sql;
        unsigned topic = ctx->script->records.items[i].step.topic;
        if (!sql || ctx->run->steps[i].skip_reason || ctx->run->steps[i].response.kind == RESPONSE_NONE)
            continue;
        const char *table =
            str_match_group(ctx->arena, sql, "(?i)^\\s*(?:INSERT\\s+INTO|UPDATE|DELETE\\s+FROM)\\s+(\\S+)");
        HistoryRelation *written = history_find_relation(h, table);
        if (written)
            add_write(h, written, i, sql, flushed_at);
        else if (ctx->run->steps[i].prediction.statement.kind == STATEMENT_DML
                 && ctx->run->steps[i].response.kind == RESPONSE_OK)
            h->skip_reason = "the history does not model one of the statements";
        vec_each (source, &h->relations)
            if (topic && (*source)->topic == topic)
                add_write(h, *source, i, arena_printf(ctx->arena, "INSERT INTO %s %s", (*source)->name, sql),
                          flushed_at);
    }
    if (h->writes.len)
        qsort(h->writes.items, h->writes.len, sizeof(Write), compare_writes);
    find_races(h);
    ExecutionCounters *counters = &ctx->run->counters;
    counters->writes_acknowledged = counters->writes_refused = counters->writes_in_doubt = 0;
    vec_each (w, &h->writes) {
        substitute_keys(h, w);
        counters->writes_acknowledged += w->outcome == WRITE_ACKNOWLEDGED;
        counters->writes_refused += w->outcome == WRITE_REFUSED;
        counters->writes_in_doubt += w->outcome == WRITE_IN_DOUBT;
    }
    h->has_writes_in_doubt = counters->writes_in_doubt;
}
