/* Converts a user's statements to a script that is safe to execute on a test server. */
#include "harness/diff/diff.h"

#include "common/text.h"
#include "harness/usersql/isolate.h"
#include "sql/keywords.h"

/* The script runs in a temporary database, so three-part names that reference `database` are rewritten to it. */
static const char *rewrite_database_name(Arena *a, const char *sql, const char *database)
{
    LexResult lexed = lex_sql(a, sql, strlen(sql));
    Text rewritten = {.arena = a};
    size_t copied = 0;
    for (const Token *t = lexed.tokens.items; t->kind != TOKEN_END;) {
        const Token *end = skip_name(t);
        if (end - t == 5 && g_str_equal(t->value, database)) {
            text_printf(&rewritten, "%.*s%s", (int)(t->start - copied), sql + copied, CASE_DATABASE);
            copied = t->end;
        }
        t = MAX(end, t + 1);
    }
    text_add(&rewritten, sql + copied);
    return text_str(&rewritten);
}

/* Records that `s`, which is at `location`, is not sent. */
static void add_omission(Diff *d, MissingObjects *omitted, const UserStatement *s, const char *location,
                         const char *reason)
{
    g_auto(Arena) scratch = {};
    StatementHeader header = header_parse(&scratch, s->sql, s->len);
    missing_objects_update(omitted, &header, (char *)location);
    if (s->omission)
        missing_objects_add(omitted, s->omission->name, (char *)location);
    if (s->implicit || (s->omission && s->omission->is_external))
        return;
    d->counters.unsent++;
    d->user_counters.unsent++;
    d->user_counters.omitted += s->omission || (header_is_create(&header) && object_is_relation(header.object));
    vec_push(d->arena, &d->caveats, arena_printf(d->arena, "%s: not sent: %s", location, reason));
}

DiffScript diff_build_user_script(Diff *d, const UserStatements *statements, const char *database)
{
    Arena *a = d->arena;
    g_auto(Arena) scratch = {};
    bool has_broker = d->sides[OLD]->kafka && d->sides[NEW]->kafka;
    SqlFunctions functions = {.arena = a};
    Case user_case = {};
    Strings locations = {};
    MissingObjects omitted = {.arena = a};
    size_t replaced = 0;
    vec_each (s, statements) {
        arena_reset(&scratch);
        SanitizedSql sanitized = s->omission ? (SanitizedSql){.change = s->omission->reason}
                                             : sanitize_sql(&scratch, &functions, s->sql, s->len, has_broker);
        const char *location = !s->file ? nullptr : s->line ? arena_printf(a, "%s:%zu", s->file, s->line) : s->file;
        replaced += sanitized.sql && sanitized.change;
        if (sanitized.sql) {
            const char *sql = arena_strdup(a, rewrite_database_name(&scratch, sanitized.sql, database));
            vec_push(a, &user_case.steps, (Step){.sql = sql, .role = s->implicit ? STEP_SETUP : STEP_LIFECYCLE});
            vec_push(a, &locations, s->implicit ? nullptr : location);
        } else if (location) {
            add_omission(d, &omitted, s, location, sanitized.change);
        }
    }
    const char *count = arena_printf(a, "%zu statement%s", replaced, replaced == 1 ? "" : "s");
    if (replaced)
        vec_push(a, &d->notes, arena_printf(a, "Connectors were replaced by test connectors in %s.", count));
    return (DiffScript){.script = script_convert_case(a, "your SQL", &user_case),
                        .locations = locations.items,
                        .omitted = omitted.causes};
}
