/* Formats a case as plain SQL, with its placeholders substituted. */
#pragma once

#include "common/case.h"
#include "common/text.h"

typedef struct PlaceholderValues {
    const char *database, *kafka;
} PlaceholderValues;

void plain_format_statement(Text *out, const char *sql, PlaceholderValues values);

/* Emits one statement per line, inside a database that the script creates and drops, so that cases can be concatenated.
 * A comment marks each change of connection. */
void plain_format_case(Text *out, const Case *c, PlaceholderValues values);
/* Appends comments for the delay, concurrency and topic of `step`, if it has any. */
void plain_format_schedule(Text *out, const Step *step);
