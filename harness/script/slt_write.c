#include "harness/script/slt.h"

#include "common/text.h"
#include "harness/base/strutil.h"

typedef struct SltWriter {
    Text text;
    bool substitution;
    Strings variables;
    ResultLayout layout; /* as the control lines so far have set it */
} SltWriter;

static void write_header(Text *t, const Script *script)
{
    text_printf(t, SLT_MAGIC "%u\n", SLT_VERSION);
    vec_each (field, &script->header) {
        const char *value = field->value;
        if (!strchr(value, '\n') && *value && g_str_equal(value, str_trim(t->arena, value))) {
            text_printf(t, "# %s: %s\n", field->key, value);
            continue;
        }
        text_printf(t, "# %s:\n", field->key);
        g_auto(GStrv) lines = g_strsplit(value, "\n", -1);
        for (char **line = lines; *line; line++)
            text_printf(t, "#  |%s%s\n", **line ? " " : "", *line);
    }
    text_add_char(t, '\n');
}

static void write_sql(SltWriter *w, const char *sql)
{
    Arena *a = w->text.arena;
    if (w->substitution) {
        sql = str_replace(a, str_replace(a, sql, "\\", "\\\\"), "$", "\\$");
        sql = str_replace(a, sql, "\\" CASE_DATABASE, "${__DATABASE__}");
        sql = str_replace(a, sql, "\\" CASE_KAFKA, CASE_KAFKA);
        vec_each (name, &w->variables)
            sql = str_replace(a, sql, arena_printf(a, "\\${%s}", *name), arena_printf(a, "${%s}", *name));
    }
    /* An empty line or a `----` line would end the statement, and the format has no escape for them. */
    text_printf(&w->text, "%s\n", str_replace_regex(a, sql, "(?<=\\n)(----)?(?=\\n|\\z)", "\\1 "));
}

static const char *format_duration(Arena *a, double seconds)
{
    unsigned long ms = (unsigned long)((seconds * 1000) + 0.5);
    return ms % 1000 ? arena_printf(a, "%lums", ms) : arena_printf(a, "%lus", ms / 1000);
}

static void write_directives(Text *t, const Record *r)
{
    Arena *a = t->arena;
    const Expect *e = &r->expect;
    Strings directives = {};
    if (r->part != PART_CASE)
        vec_push(a, &directives, SLT_PARTS[r->part]);
    if (r->step.concurrent)
        vec_push(a, &directives, "concurrent");
    /* sqllogictest would add up the sleeps of connections that wait at the same time. */
    if (r->step.concurrent && r->step.delay_ms)
        vec_push(a, &directives, arena_printf(a, "after %ums", r->step.delay_ms));
    if (r->step.topic)
        vec_push(a, &directives, arena_printf(a, "produce to topic %u", r->step.topic));
    if (r->step.fault.kind)
        vec_push(a, &directives, arena_printf(a, "inject %s", fault_format(a, r->step.fault)));
    if (r->is_failing)
        vec_push(a, &directives, "fails here");
    if (e->kind == EXPECT_COMPLETED)
        vec_push(a, &directives, "any orderly answer");
    if (e->kind == EXPECT_ERROR && e->sqlstate && (e->message || e->pattern))
        vec_push(a, &directives, arena_printf(a, "sqlstate %s", e->sqlstate));
    if (e->timeout > 0)
        vec_push(a, &directives, arena_printf(a, "deadline %s", format_duration(a, e->timeout)));
    if (e->has_notices && !e->notices.len)
        vec_push(a, &directives, "no notices");
    if (directives.len)
        text_printf(t, SLT_DIRECTIVE "%s\n", strlist_join(a, &directives, ", "));
    vec_each (notice, &e->notices)
        text_printf(t, SLT_DIRECTIVE "notice %s\n", str_replace(a, str_replace(a, *notice, "\\", "\\\\"), "\n", "\\n"));
}

static void write_layout(SltWriter *w, ResultLayout layout)
{
    if (layout.is_value_wise != w->layout.is_value_wise)
        text_printf(&w->text, "control resultmode %s\n\n", layout.is_value_wise ? "valuewise" : "rowwise");
    if (layout.hash_threshold != w->layout.hash_threshold)
        text_printf(&w->text, "hash-threshold %zu\n\n", layout.hash_threshold);
    w->layout = layout;
}

/* `since` and `before` are 0 if the record has no such bound. */
static void write_assertion(SltWriter *w, const Record *r, Release since, Release before)
{
    Text *t = &w->text;
    const Expect *e = &r->expect;
    if (e->kind == EXPECT_ROWS)
        write_layout(w, e->layout);
    write_directives(t, r);
    if (since)
        text_printf(t, "skipif " SLT_BEFORE "%s\n", release_get_name(since));
    if (before)
        text_printf(t, "onlyif " SLT_BEFORE "%s\n", release_get_name(before));
    if (r->step.connection || r->step.other_database)
        text_printf(t, "connection %s%u\n", r->step.other_database ? "other" : "c", r->step.connection);

    const char *retry = e->attempts > 1 ? arena_printf(t->arena, " retry %u backoff %s", e->attempts,
                                                       format_duration(t->arena, e->backoff))
                                        : "";
    if (e->kind == EXPECT_VALUE)
        text_printf(t, "let %s\n", e->variable);
    else if (e->kind == EXPECT_ROWS)
        text_printf(t, "query %s%s%s\n", e->types ? e->types : "T",
                    e->layout.sorts_values ? " valuesort"
                    : e->sorted            ? " rowsort"
                                           : "",
                    retry);
    else if (e->has_count)
        text_printf(t, "statement count %zu%s\n", e->count, retry);
    else if (e->kind != EXPECT_ERROR && !e->likely_rejected)
        text_printf(t, "statement ok%s\n", retry);
    else if (e->pattern)
        text_printf(t, "statement error %s\n", e->pattern);
    else if (e->sqlstate && !e->message)
        text_printf(t, "statement error (%s)\n", e->sqlstate);
    else
        text_printf(t, "statement error%s\n", retry);
    write_sql(w, r->step.sql);

    if (e->kind == EXPECT_ROWS) {
        text_add(t, "----\n");
        vec_each (row, &e->rows)
            text_printf(t, "%s\n", **row ? *row : " ");
    } else if (e->kind == EXPECT_ERROR && e->message && !e->pattern) {
        text_printf(t, "----\n%s\n\n", e->message);
    }
    text_add_char(t, '\n');
}

static void write_record(SltWriter *w, const Record *r)
{
    Text *t = &w->text;
    vec_each (comment, &r->comments)
        text_printf(t, "#%s\n", *comment);
    double delay = r->step.concurrent ? r->delay : record_get_delay(r);
    if (delay > 0)
        text_printf(t, "sleep %s\n\n", format_duration(t->arena, delay));
    Release since = 0;
    vec_each (older, &r->older) {
        Record variant = *r;
        variant.expect = older->expect;
        write_assertion(w, &variant, since, older->before);
        since = older->before;
    }
    write_assertion(w, r, since, 0);
}

static void write_scaffold(SltWriter *w, const char *sql, const Step *target)
{
    Step step = {.sql = sql, .connection = target->connection, .other_database = target->other_database};
    write_record(w, &(Record){.step = step, .expect.kind = EXPECT_OK, .part = PART_SCAFFOLD});
}

const char *slt_write(Arena *a, const Script *script)
{
    SltWriter w = {.text.arena = a};
    vec_each (r, &script->records) {
        Strings names = expect_list_variables(a, &r->expect);
        vec_extend(a, &w.variables, &names);
    }
    bool has_other_database = script_has_other_database(script);
    w.substitution = has_other_database || w.variables.len || script_contains(script, CASE_DATABASE)
                     || script_contains(script, CASE_KAFKA);

    write_header(&w.text, script);
    if (w.substitution)
        text_add(&w.text, "control substitution on\n\n");
    if (has_other_database)
        write_scaffold(&w, "CREATE DATABASE " CASE_DATABASE "_other", &(Step){});
    Strings switched_connections = {};
    vec_each (r, &script->records) {
        if (r->part == PART_SCAFFOLD)
            continue;
        const char *connection = arena_printf(a, "%u", r->step.connection);
        if (r->step.other_database && !strlist_contains(&switched_connections, connection)) {
            write_scaffold(&w, "USE " CASE_DATABASE "_other", &r->step);
            vec_push(a, &switched_connections, connection);
        }
        write_record(&w, r);
    }
    if (has_other_database)
        write_scaffold(&w, "DROP DATABASE " CASE_DATABASE "_other", &(Step){});
    vec_each (comment, &script->trailing_comments)
        text_printf(&w.text, "#%s\n", *comment);
    while (w.text.len > 1 && w.text.data[w.text.len - 2] == '\n')
        text_truncate(&w.text, w.text.len - 1);
    return text_str(&w.text);
}
