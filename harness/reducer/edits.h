/* Edits that shrink one statement, derived from its brackets, clauses, lists and operands. */
#pragma once

#include "sql/lexer.h"

/* Replaces tokens [from, to) with tokens [keep_from, keep_to), or with `text`. */
typedef struct Edit {
    size_t from, to, keep_from, keep_to;
    const char *text;
    bool safe; /* usually keeps the SQL valid, so it is tried even if the oracle cannot validate it */
    long saved_bytes;
} Edit;
typedef Vec(Edit) Edits;

/* Returns the edits by descending `saved_bytes`. `queries` are simple replacements for the query of a view or sink. */
[[nodiscard]] Edits list_edits(Arena *a, const char *sql, const LexResult *lexed, const Strings *queries);
[[nodiscard]] const char *edit_apply(Arena *a, const char *sql, const LexResult *lexed, const Edit *edit);

/* Returns the edit that deletes item `n` of the list after token `open`, a bracket or SELECT. Its `to` is 0 if the item
 * does not exist or is the only one. */
[[nodiscard]] Edit edit_delete_item(const LexResult *lexed, size_t open, size_t n);
/* Applies `count` such deletions, which must be in source order. */
[[nodiscard]] const char *apply_deletions(Arena *a, const char *sql, const LexResult *lexed, const Edit *edits,
                                          size_t count);
