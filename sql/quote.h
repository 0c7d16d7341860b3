/* Quoting of identifiers and string literals. */
#pragma once

#include "common/arena.h"

/* Always quotes `name`. */
[[nodiscard]] const char *sql_quote_identifier(Arena *a, const char *name);
/* Formats `schema.name`, quoting each part that could be a keyword. `schema` may be null. */
[[nodiscard]] const char *sql_quote_name(Arena *a, const char *schema, const char *name);
[[nodiscard]] const char *sql_quote_string(Arena *a, const char *text);
