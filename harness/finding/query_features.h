/* Identifies a wrong result of a query or view. It has no message, so its cause is the set of features that remain
 * after reduction. They are independent of names, constants and the order of clauses and operands. */
#pragma once

#include "harness/executor/failure.h"

/* True if the statement of `failure` is a batch query, or creates an object from a query. */
[[nodiscard]] bool failure_has_query(const Failure *failure);
/* True for wrong rows of such a statement. */
[[nodiscard]] bool failure_is_wrong_result(const Failure *failure);
/* Returns the engine, `batch` or `stream`, then the features of the query and of the earlier statements. */
[[nodiscard]] Strings list_query_features(Arena *a, const Failure *failure);
/* Formats such a list for a title, as in `batch query with left join, sum(), numeric`. */
[[nodiscard]] const char *format_query_features(Arena *a, const Strings *features);
