/* Formats what the readers return for a path. */
#pragma once

#include "common/text.h"
#include "harness/usersql/usersql.h"
#include "tests/scratch.h"

/* Returns the error, or one line for each statement and then for each group of skipped files. An implicit statement is
 * in brackets, and an omission is its reason in angle brackets. */
static inline const char *format_input(UserSql input, char *path)
{
    if (!usersql_read(&input, &path, 1))
        return input.error;
    Text t = {.arena = input.arena};
    vec_each (s, &input.statements)
        if (s->omission)
            text_printf(&t, "<%s: %s>\n", s->file, s->omission->reason);
        else
            text_printf(&t, s->implicit ? "[%.*s]\n" : "%.*s\n", (int)s->len, s->sql);
    Strings skipped = usersql_list_skipped(&input, false);
    vec_each (line, &skipped)
        text_printf(&t, "%s\n", *line);
    return text_str(&t);
}

static inline const char *format_statements(Arena *a, char *path)
{
    return format_input((UserSql){.arena = a}, path);
}
