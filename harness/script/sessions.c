#include "harness/script/sessions.h"

#include "generators/plain.h"

Sessions sessions_create(Arena *a, OracleConfig config)
{
    return (Sessions){a, oracle_new(config), config.database, arena_printf(a, "%s_other", config.database), {}};
}

OracleSession *sessions_get(Sessions *s, unsigned connection, bool other_database)
{
    vec_each (entry, &s->entries)
        if (entry->connection == connection && entry->other_database == other_database)
            return entry->session;
    OracleSession *session = oracle_connect(s->oracle, other_database ? s->other_database : nullptr);
    vec_push(s->arena, &s->entries, (SessionEntry){connection, other_database, session});
    return session;
}

void sessions_close(Sessions *s)
{
    oracle_free(s->oracle);
}

Prediction sessions_predict(Sessions *s, Arena *a, const Step *step, bool apply)
{
    const char *sql = expand_placeholders(a, step->sql, s->database, MODEL_KAFKA);
    OracleSession *session = sessions_get(s, step->connection, step->other_database);
    return (apply ? oracle_run : oracle_preview)(session, a, sql, strlen(sql));
}

const char *expand_placeholders(Arena *a, const char *sql, const char *database, const char *kafka)
{
    Text expanded = {.arena = a};
    plain_format_statement(&expanded, sql, (PlaceholderValues){database, kafka ? kafka : CASE_KAFKA});
    return text_str(&expanded);
}

const char *expand_variables(Arena *a, const char *sql, const Map *variables)
{
    Text expanded = {.arena = a};
    for (const char *start = sql; variables->used && (start = strstr(start, "${"));) {
        start += strlen("${");
        size_t len = strcspn(start, "$}");
        const char *value = start[len] == '}' ? map_get(variables, arena_strndup(a, start, len)) : nullptr;
        if (value) {
            text_printf(&expanded, "%.*s%s", (int)(start - strlen("${") - sql), sql, value);
            sql = start += len + 1;
        }
    }
    return expanded.data ? arena_printf(a, "%s%s", expanded.data, sql) : sql;
}
