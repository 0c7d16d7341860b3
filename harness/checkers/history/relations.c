/* Models a workload's relations in the reference database. A source, or a table with a connector or a watermark,
 * becomes a plain table, and an index or the target of a sink becomes a view. */
#include "harness/checkers/history/history.h"

#include <inttypes.h>
#include <math.h>

HistoryRelation *history_find_relation(const History *h, const char *name)
{
    vec_each (relation, &h->relations)
        if (g_strcmp0((*relation)->name, name) == 0)
            return *relation;
    return nullptr;
}

const char *history_get_skip_reason(const History *h, const HistoryRelation *relation)
{
    vec_each (other, &h->relations)
        if ((*other)->self & (relation->self | relation->bases) && (*other)->skip_reason)
            return (*other)->skip_reason;
    return nullptr;
}

static const char *get_sql(const History *h, const Object *object)
{
    return h->context->run->steps[object->record].sql;
}

/* Returns the value of the option whose key is the dotted name `key`, or null. */
static const char *find_option(const Statement *s, const char *key)
{
    vec_each (start, &s->header.lexed.tokens) {
        const char *rest = key;
        const Token *t = start + 1;
        for (; token_is_any_of(start, "( ,") && t->kind != TOKEN_END && *t->value && str_has_prefix(rest, t->value);
             t++)
            rest += strlen(t->value);
        if (!*rest && token_is(t, "="))
            return t[1].value;
    }
    return nullptr;
}

static int64_t parse_field_option(Arena *a, const Statement *s, const Token *column, const char *option)
{
    const char *value = find_option(s, arena_printf(a, "fields.%s.%s", column->value, option));
    return value ? g_ascii_strtoll(value, nullptr, 10) : -1;
}

/* The columns of a datagen source advance together, until the shortest sequence ends. */
static void add_sequence_rows(Arena *a, HistoryRelation *r)
{
    const Statement *s = &r->job->statement;
    Strings items = {};
    int64_t last = INT64_MAX;
    for (const Token *t = s->header.end; token_is_any_of(t, "( ,") && token_is_name(t + 1);) {
        int64_t start = parse_field_option(a, s, t + 1, "start"), end = parse_field_option(a, s, t + 1, "end");
        if (g_strcmp0(find_option(s, arena_printf(a, "fields.%s.kind", t[1].value)), "sequence") != 0 || start < 0
            || end < start)
            r->skip_reason = "a datagen column is not a bounded sequence";
        vec_push(a, &items, arena_printf(a, "n + %" PRId64, start));
        last = MIN(last, end - start);
        for (t++; t->kind != TOKEN_END && !token_is_any_of(t, ", )");)
            t = skip_group(t);
    }
    const char *rate = find_option(s, "datagen.rows.per.second");
    if (!rate || (double)last > 20 * g_ascii_strtod(rate, nullptr))
        r->skip_reason = "a datagen sequence is too slow to wait for it";
    vec_push(a, &r->definition,
             arena_printf(a, "INSERT INTO %s SELECT %s FROM generate_series(0, %" PRId64 ") AS s (n)", r->name,
                          strlist_join(a, &items, ", "), last));
}

static void add_connector(History *h, HistoryRelation *r, const char *connector)
{
    Arena *a = h->context->arena;
    const Statement *s = &r->job->statement;
    r->is_eventual = true;
    if (g_str_equal(connector, "datagen")) {
        add_sequence_rows(a, r);
        return;
    }
    const char *topic = find_option(s, "topic"), *prefix = arena_printf(a, "%s_topic", h->context->run->database);
    r->topic = topic && str_has_prefix(topic, prefix) ? g_ascii_strtoull(topic + strlen(prefix), nullptr, 10) : 0;
    /* The partitions of a topic are read in any order. */
    if (!r->topic || !statement_has_keyword(s, "csv") || g_strcmp0(find_option(s, "without_header"), "true") != 0
        || find_option(s, "scan.startup.mode") || r->has_primary_key || (r->watermark && r->topic != 1))
        r->skip_reason = "the rows of a source are not determined";
}

static void define_base(History *h, HistoryRelation *r)
{
    Arena *a = h->context->arena;
    const Statement *s = &r->job->statement;
    const char *sql = get_sql(h, r->job), *connector = find_option(s, "connector");
    const Token *open = s->header.end;
    r->bases = r->self;
    r->is_eventual = r->job->step.other_database;
    if (!token_is(open, "(") || statement_has_keyword(s, "select") || find_option(s, "retention_seconds")) {
        r->skip_reason = "the history does not model a table's definition";
        return;
    }
    const char *columns = arena_strndup(a, sql + open->start, skip_group(open)[-1].end - open->start);
    r->has_primary_key = statement_has_keyword(s, "primary");
    r->has_id_key = str_match_group(a, columns, "(?is)^\\((id) INT(?: PRIMARY KEY)?[,)](?!.*PRIMARY)");
    r->event_column = str_match_group(a, columns, "(?i),\\s*WATERMARK\\s+FOR\\s+(\\w+)");
    r->watermark =
        str_match_group(a, columns, "(?is),\\s*WATERMARK\\s+FOR\\s+\\w+\\s+AS\\s+([^,]*?)(?:\\s+WITH\\s+TTL)?\\s*\\)$");
    r->has_ttl = statement_has_keyword(s, "ttl");
    if (r->event_column && !r->watermark)
        r->skip_reason = "the history does not model a table's definition";
    columns = str_replace_regex(a, columns, "(?is),\\s*WATERMARK\\s+FOR\\s.*", ")");
    vec_push(a, &r->definition,
             connector || r->watermark ? arena_printf(a, "CREATE TABLE %s %s", r->name, columns) : sql);
    if (connector)
        add_connector(h, r, connector);
}

/* Returns null unless the index lists plain columns and includes some explicitly. */
static const char *format_index_query(Arena *a, const char *sql)
{
    const char *table = str_match_group(a, sql, "(?i) ON (\\w+) ?\\(");
    const char *columns = str_match_group(a, sql, "(?i) ON \\w+ ?\\((\\w+(?:, \\w+)*\\) INCLUDE ?\\([\\w, ]+)\\)$");
    return columns ? arena_printf(a, "SELECT %s FROM %s", str_replace_regex(a, columns, "(?i)\\) INCLUDE ?\\(", ", "),
                                  table)
                   : nullptr;
}

static void define_view(History *h, HistoryRelation *r)
{
    Arena *a = h->context->arena;
    const StatementInfo *info = &r->job->info;
    const char *sql = get_sql(h, r->job);
    const char *query = info->object == OBJECT_INDEX ? format_index_query(a, sql)
                        : info->query_end > info->query_start
                            ? arena_strndup(a, sql + info->query_start, info->query_end - info->query_start)
                            : nullptr;
    r->emits_on_window_close = statement_has_keyword(&r->job->statement, "close");
    r->is_eventual = info->object == OBJECT_SINK || r->emits_on_window_close;
    r->bases = 0;
    if (!query) {
        r->skip_reason = "the job's query is not known";
        return;
    }
    query = str_replace(a, query, arena_printf(a, "%s_other.public.", h->context->run->database), "");
    Statement statement = statement_parse(a, query);
    vec_each (it, &h->relations) {
        const HistoryRelation *input = *it;
        if (input == r || !statement_references(&statement, input->name))
            continue;
        r->bases |= input->bases;
        r->is_eventual |= input->is_eventual;
        r->skip_reason = input->skip_reason ? input->skip_reason : r->skip_reason;
        if (input->has_ttl || input->emits_on_window_close || input->job->info.refresh_seconds)
            r->skip_reason = "the rows of the job's input depend on timing";
    }
    bool has_one_watermark =
        r->bases && !(r->bases & (r->bases - 1)) && h->relations.items[__builtin_ctzll(r->bases)]->watermark;
    if (r->emits_on_window_close
        && !(has_one_watermark
             && str_match_group(a, query,
                                "(?is)^SELECT (window_end)\\b[^()]*(?:\\([\\w*]+\\)[^()]*)* FROM TUMBLE\\([^()]*\\) "
                                "GROUP BY window_end\\b")))
        r->skip_reason = "the history does not model when the job's windows close";
    r->definition = (Strings){};
    vec_push(a, &r->definition, arena_printf(a, "CREATE VIEW %s AS %s", r->name, query));
}

/* The target of a sink equals the sink's query if it has no other rows and its primary key merges none. */
static void define_sink_target(History *h, const Object *sink)
{
    Arena *a = h->context->arena;
    const char *sql = get_sql(h, sink);
    HistoryRelation *target = history_find_relation(h, str_match_group(a, sql, "(?i) INTO (\\w+)"));
    if (!target)
        return;
    const HistoryRelation *input = history_find_relation(
        h,
        str_match_group(a, sql, "^CREATE SINK \\w+ INTO \\w+ AS SELECT id, k, v FROM (\\w+)(?: WHERE [\\w<>= ]+)?$"));
    bool is_copy = input && input->self < target->self && input->has_id_key && input->has_primary_key
                   && target->has_id_key && target->bases == target->self && !target->watermark && !target->is_eventual
                   && target == vec_last(&h->relations);
    if (!is_copy || sink->dropped) {
        target->skip_reason = "the history does not model a sink into the table";
        return;
    }
    target->job = sink;
    define_view(h, target);
}

void history_add_relations(History *h)
{
    Arena *a = h->context->arena;
    vec_each (it, &h->context->case_state->objects) {
        const Object *object = *it;
        ObjectKind kind = object->info.object;
        if (kind == OBJECT_SINK)
            define_sink_target(h, object);
        if (kind == OBJECT_SINK || kind == OBJECT_SUBSCRIPTION)
            continue;
        if (history_find_relation(h, object->info.name) || h->relations.len == MAX_HISTORY_RELATIONS
            || !str_match_group(a, object->info.name, "^([a-z_][a-z0-9_]*)$")) {
            h->skip_reason = "a name is reused or needs quotes, or there are too many relations";
            return;
        }
        HistoryRelation *r = arena_new(a, HistoryRelation, .name = object->info.name, .job = object,
                                       .self = (RelationMask)1 << h->relations.len, .ambiguous_since = INFINITY);
        vec_push(a, &h->relations, r);
        (kind == OBJECT_TABLE || kind == OBJECT_SOURCE ? define_base : define_view)(h, r);
    }
}
