/* Reductions that change several steps of a script at once. */
#pragma once

#include "harness/script/script.h"

typedef struct Rewrite {
    Script script;     /* shares unchanged SQL strings with the input */
    const char *label; /* identifies the same rewrite across candidates */
} Rewrite;
typedef Vec(Rewrite) Rewrites;

/* Replaces a relation with another, a source with a table, a schema with `public`, a renamed relation with its old
 * name, or a quoted name with a simple one. */
[[nodiscard]] Rewrites list_name_rewrites(Arena *a, const Script *script);
/* Deletes one column from the table created at `step`, and its values from the inserted rows. */
[[nodiscard]] Rewrites list_column_rewrites(Arena *a, const Script *script, size_t step);
/* Returns queries with at most one operator over the relations created before `step`. */
[[nodiscard]] Strings build_simple_queries(Arena *a, const Script *script, size_t step);

/* Returns the unqualified name of the object that `sql` creates, or null. */
[[nodiscard]] const char *parse_created_name(Arena *a, const char *sql);

/* Returns a mutable shallow copy of the name and records of `script`. */
[[nodiscard]] Script copy_records(Arena *a, const Script *script);
