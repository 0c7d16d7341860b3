/* Rewrites the text of a query into forms whose results are related to its own. A function that returns a form returns
 * null if the query has none. */
#pragma once

#include "harness/target/response.h"
#include "sql/outline.h"

/* Returns `SELECT * FROM (query) AS q(c1, c2, ...)`. */
[[nodiscard]] const char *form_number_columns(Arena *a, const char *query, size_t column_count);

typedef enum RowRelation {
    RELATION_EQUAL,
    RELATION_SUBSET, /* the left rows are a sub-multiset of the right rows */
} RowRelation;

/* Returns a query for the rows that violate `relation`, each with its count in `left` minus its count in `right`. */
[[nodiscard]] const char *form_difference(Arena *a, const char *left, const char *right, size_t column_count,
                                          RowRelation relation);

/* Returns the union of the partitions of `query` by a predicate on a result column, with a constant from `rows`, its
 * result. `choice` selects the predicate. */
[[nodiscard]] const char *form_partition_result(Arena *a, const char *query, const Response *rows, uint64_t choice);
/* Returns the union of the three partitions by the last conjunct of WHERE. Sets `whole` to the query without it. */
[[nodiscard]] const char *form_partition_filter(Arena *a, const Outline *query, const char **whole);
/* Reads the constants of the select list and of WHERE from columns, so that the planner cannot evaluate them. */
[[nodiscard]] const char *form_constants_as_columns(Arena *a, const Outline *query);
/* Removes the conjuncts of the outermost filter that call random(), if that can only add rows. */
[[nodiscard]] const char *form_without_impure_filter(Arena *a, const Outline *query);
/* Replaces each now() and current_timestamp by the expression `time`. */
[[nodiscard]] const char *form_replace_clock(Arena *a, const char *query, const char *time);

/* True if only the outermost SELECT of `query` groups rows. With EMIT ON WINDOW CLOSE, its rows are then final. */
[[nodiscard]] bool query_has_single_window_level(const Outline *query);
/* Returns the 1-based index of a result column that is the window_start or window_end of its groups, or 0. */
[[nodiscard]] size_t query_find_window_column(const Outline *query);
