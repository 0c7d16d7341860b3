/* Compares a response with the rows that a .slt record expects, as sqllogictest does. */
#pragma once

#include "harness/script/script.h"
#include "harness/target/response.h"

/* Formats `response` with the sort mode, result mode and hash threshold of `e`. */
[[nodiscard]] Strings expected_rows_format(Arena *a, const Expect *e, const Response *response);
/* `expected` may contain the wildcard `<slt:ignore>`. */
[[nodiscard]] bool expected_rows_match(Arena *a, const Strings *expected, const Strings *observed);
/* Binds the variables of the `let` record `e` to the cells of `response`, its only row. */
void expected_rows_bind(Arena *a, const Expect *e, const Response *response, Map *variables);
