#include "harness/script/script.h"

#include "common/text.h"
#include "generators/plain.h"
#include "harness/base/strutil.h"

#include <math.h>
#include <xxhash.h>

Script script_convert_case(Arena *a, const char *name, const Case *c)
{
    Script s = {.name = name};
    vec_each (step, &c->steps)
        vec_push(a, &s.records, (Record){.step = *step});
    return s;
}

static Expect expect_copy(Arena *a, Expect e)
{
    const char **const texts[] = {&e.message, &e.pattern, &e.sqlstate, &e.types, &e.variable};
    for (size_t i = 0; i < COUNT(texts); i++)
        *texts[i] = str_copy(a, *texts[i]);
    e.rows = strlist_copy(a, &e.rows);
    e.notices = strlist_copy(a, &e.notices);
    return e;
}

Record record_copy(Arena *a, const Record *r)
{
    Record copy = *r;
    copy.step.sql = str_copy(a, r->step.sql);
    copy.expect = expect_copy(a, r->expect);
    copy.file = str_copy(a, r->file);
    copy.comments = strlist_copy(a, &r->comments);
    copy.older = (typeof(copy.older)){};
    vec_each (older, &r->older)
        vec_push(a, &copy.older, (OlderExpect){older->before, expect_copy(a, older->expect)});
    return copy;
}

const char *record_format_location(Arena *a, const Record *r)
{
    return r->file ? arena_printf(a, "line %zu of %s", r->line, r->file) : arena_printf(a, "line %zu", r->line);
}

Strings expect_list_variables(Arena *a, const Expect *e)
{
    return e->variable ? str_split_trim(a, e->variable, ",") : (Strings){};
}

const Expect *record_get_expectation(const Record *r, Release release)
{
    vec_each (older, &r->older)
        if (release < older->before)
            return &older->expect;
    return &r->expect;
}

Script script_select_release(Arena *a, const Script *s, Release release)
{
    Script selected = *s;
    selected.records = (typeof(selected.records)){};
    vec_each (record, &s->records) {
        vec_push(a, &selected.records, *record);
        vec_last(&selected.records).expect = *record_get_expectation(record, release);
        vec_last(&selected.records).older = (typeof(record->older)){};
    }
    return selected;
}

Script script_copy(Arena *a, const Script *s)
{
    Script copy = {.name = str_copy(a, s->name),
                   .trailing_comments = strlist_copy(a, &s->trailing_comments),
                   .is_lossy = s->is_lossy,
                   .skip_reason = str_copy(a, s->skip_reason),
                   .sanitized_count = s->sanitized_count,
                   .sanitized_index = s->sanitized_index,
                   .sanitized_location = str_copy(a, s->sanitized_location)};
    vec_each (field, &s->header)
        vec_push(a, &copy.header, (HeaderField){str_copy(a, field->key), str_copy(a, field->value)});
    vec_each (record, &s->records)
        vec_push(a, &copy.records, record_copy(a, record));
    return copy;
}

Script script_strip_expectations(Arena *a, const Script *s)
{
    Script predicted = {.name = s->name};
    bool keeps_delays = script_is_workload(s);
    vec_each (record, &s->records) {
        Step step = record->step;
        if (keeps_delays)
            step.delay_ms = (unsigned)lround(record_get_delay(record) * 1000);
        if (record->part == PART_CASE)
            vec_push(a, &predicted.records, (Record){.step = step, .line = record->line, .file = record->file});
    }
    return predicted;
}

const char *script_format_sql(Arena *a, const Script *s)
{
    Text text = {.arena = a};
    Step last = {};
    vec_each (record, &s->records) {
        const Step *step = &record->step;
        if (record->part != PART_CASE)
            continue;
        if (step->connection != last.connection || step->other_database != last.other_database)
            text_printf(&text, "-- on connection %u%s\n", step->connection,
                        step->other_database ? " to the database " CASE_DATABASE "_other" : "");
        plain_format_schedule(&text, step);
        /* A trailing line comment would include the semicolon. */
        const char *line = strrchr(step->sql, '\n');
        text_printf(&text, "%s%s;\n", step->sql, strstr(line ? line : step->sql, "--") ? "\n" : "");
        last = *step;
    }
    return text_str(&text);
}

uint64_t script_hash(const Script *s)
{
    uint64_t hash = 0;
    vec_each (r, &s->records)
        if (r->part != PART_SCAFFOLD)
            hash = XXH3_64bits_withSeed(r->step.sql, strlen(r->step.sql),
                                        hash + (2 * (uint64_t)r->step.connection) + r->step.other_database
                                            + ((uint64_t)r->step.concurrent << 32) + ((uint64_t)r->step.delay_ms << 33)
                                            + ((uint64_t)r->step.fault.kind << 56));
    return hash;
}

bool script_contains(const Script *s, const char *text)
{
    vec_each (record, &s->records)
        if (strstr(record->step.sql, text))
            return true;
    return false;
}

bool script_has_other_database(const Script *s)
{
    vec_each (record, &s->records)
        if (record->step.other_database)
            return true;
    return script_contains(s, CASE_DATABASE "_other");
}

bool script_is_workload(const Script *s)
{
    vec_each (record, &s->records)
        if (record->step.concurrent || record->step.topic
            || (record->step.fault.kind && record->step.fault.kind != FAULT_UPGRADE))
            return true;
    return false;
}

bool script_has_fault(const Script *s)
{
    vec_each (record, &s->records)
        if (record->step.fault.kind)
            return true;
    return false;
}

double record_get_delay(const Record *r)
{
    return r->delay + (r->step.delay_ms / 1000.0);
}

const char *script_get_header(const Script *s, const char *key)
{
    vec_each (field, &s->header)
        if (g_str_equal(field->key, key))
            return field->value;
    return nullptr;
}

void script_set_header(Arena *a, Script *s, const char *key, const char *value)
{
    size_t i = 0;
    while (i < s->header.len && !g_str_equal(s->header.items[i].key, key))
        i++;
    if (i < s->header.len && value)
        s->header.items[i].value = value;
    else if (i < s->header.len)
        vec_remove(&s->header, i);
    else if (value)
        vec_push(a, &s->header, (HeaderField){key, value});
}
