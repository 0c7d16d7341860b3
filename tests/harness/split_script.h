/* Builds a script without parsing, for tests whose SQL has no semicolon inside a statement. */
#pragma once

#include "harness/base/strutil.h"
#include "harness/script/script.h"

/* Returns a script with one lifecycle step for each statement of `sql`. */
static inline Script split_script(Arena *a, const char *sql)
{
    Script script = {.name = "case"};
    Strings statements = str_split_trim(a, sql, ";");
    vec_each (statement, &statements)
        vec_push(a, &script.records, (Record){.step = {.sql = *statement, .role = STEP_LIFECYCLE}});
    return script;
}
