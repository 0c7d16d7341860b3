#include "harness/reducer/slice.h"

#include "harness/base/cli.h"
#include "harness/executor/statement.h"
#include "harness/finding/query_features.h"
#include "sql/outline.h"

size_t find_subject(const Script *script, const char *sql)
{
    for (size_t i = script->records.len; sql && i-- > 0;)
        if (g_str_equal(script->records.items[i].step.sql, sql))
            return i;
    for (size_t i = script->records.len; i-- > 0;)
        if (failure_has_query(&(Failure){.sql = script->records.items[i].step.sql}))
            return i;
    return SIZE_MAX;
}

Script remove_records(Arena *a, const Script *script, const bool *is_removed)
{
    Script kept = {.name = script->name};
    bool has_uncommitted_write = false;
    for (size_t i = 0; i < script->records.len; i++) {
        const Record *record = &script->records.items[i];
        Statement statement = statement_parse(a, record->step.sql);
        bool is_flush = statement_starts_with(&statement, "flush");
        if (is_flush ? !has_uncommitted_write : is_removed[i])
            continue;
        vec_push(a, &kept.records, *record);
        has_uncommitted_write =
            !is_flush
            && (has_uncommitted_write || statement_starts_with(&statement, "insert update delete")
                || statement_creates_sink_into(&statement)
                || (statement_creates(&statement, OBJECT_TABLE) && statement_has_keyword(&statement, "select")));
    }
    return kept;
}

/* Returns the name of the relation whose rows or plans `s` can change, or null if it is not about one relation. */
static const char *get_affected_relation(const Statement *s)
{
    const StatementHeader *h = &s->header;
    const Token *before_name = nullptr;
    if (s->verb == VERB_INSERT || statement_creates_sink_into(s))
        before_name = find_token(h->lexed.tokens.items, "into");
    else if (s->verb == VERB_UPDATE || s->verb == VERB_DELETE || statement_creates(s, OBJECT_INDEX))
        before_name = find_token(h->lexed.tokens.items, "update from on");
    else if (header_is_create(h) && object_is_relation(h->object))
        return header_get_name_part(h, 0);
    return before_name ? skip_name(before_name + 1)[-1].value : nullptr;
}

static void add_mentioned_names(Arena *a, Map *names, const Statement *s)
{
    vec_each (t, &s->header.lexed.tokens)
        if (token_is_name(t))
            map_put(a, names, t->value, names);
}

Script slice_script(Arena *a, const Script *script, size_t subject)
{
    size_t count = script->records.len;
    Statement *statements = arena_array(a, Statement, count);
    bool *is_removed = arena_array(a, bool, count);
    Map names = {};
    for (size_t i = 0; i < count; i++) {
        const Statement *s = &statements[i];
        statements[i] = statement_parse(a, script->records.items[i].step.sql);
        is_removed[i] = i != subject && (s->verb == VERB_QUERY || s->header.is_explain || get_affected_relation(s));
        if (!is_removed[i])
            add_mentioned_names(a, &names, s);
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = count; i-- > 0;) {
            const char *relation = is_removed[i] ? get_affected_relation(&statements[i]) : nullptr;
            if (relation && !statements[i].header.is_explain && map_get(&names, relation)) {
                add_mentioned_names(a, &names, &statements[i]);
                is_removed[i] = false;
                has_changed = true;
            }
        }
    }
    return remove_records(a, script, is_removed);
}

Script move_subject_to_end(Arena *a, const Script *script, size_t subject, bool as_batch_query)
{
    Script moved = {.name = script->name};
    for (size_t i = 0; i < script->records.len; i++)
        if (i != subject)
            vec_push(a, &moved.records, script->records.items[i]);
    Record record = script->records.items[subject];
    Outline outline = outline_parse(a, record.step.sql);
    if (as_batch_query && outline.query)
        record.step.sql = outline_get_text(a, &outline, outline.query);
    record.step.role = STEP_LIFECYCLE;
    vec_push(a, &moved.records, (Record){.step = {.sql = "FLUSH", .connection = record.step.connection}});
    vec_push(a, &moved.records, record);
    return remove_records(a, &moved, arena_array(a, bool, moved.records.len));
}
