/* Compares result sets as multisets of typed rows, and formats a difference so that sqllogictest can detect it. */
#pragma once

#include "harness/target/response.h"

/* True if `rows` has a struct column, whose field types its type OID does not give. */
[[nodiscard]] bool rows_have_struct(const Response *rows);
/* Ignores the row order. Cells must be identical, except that numbers may differ in scale and in the sign of zero.
 * `type_names` holds the SQL type of each column, such as `struct<a numeric>[]`; if it is empty, a struct is text. */
[[nodiscard]] bool rows_are_equal(const Response *left, const Response *right, const Strings *type_names);

typedef struct RowDifference {
    const char *sql;            /* selects all rows of the relation */
    Strings expected, observed; /* sorted sqllogictest lines of that query; they differ */
} RowDifference;

/* `expected` and `observed` are unequal contents of `relation`, a quoted name. If their sqllogictest lines are equal,
 * the query encloses each text cell in double quotes and percent-encodes its whitespace. */
[[nodiscard]] RowDifference rows_format_difference(Arena *a, const char *relation, const Response *expected,
                                                   const Response *observed);
