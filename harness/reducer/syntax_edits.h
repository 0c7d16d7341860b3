/* Edits that simplify a query at one node of its outline. They need no prediction, and many yield invalid SQL, which
 * the server rejects in a millisecond. */
#pragma once

#include "sql/outline.h"

/* Returns the statement of `outline` after each edit of `node`, the largest reductions first. */
[[nodiscard]] Strings list_syntax_edits(Arena *a, const Outline *outline, OutlineNode *node);
/* Returns a query for the values of the expression `node`, as rows of text and type name, or null if it is too simple
 * to replace with them. */
[[nodiscard]] const char *format_value_query(Arena *a, const Outline *outline, OutlineNode *node);
