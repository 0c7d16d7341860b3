/* Compares the definitions that SHOW CREATE prints before and after an ALTER. */
#pragma once

#include "harness/executor/statement.h"

/* Returns the first part of the definition `before` that `after` lacks although `alter` does not change it, or null. A
 * part is a column, a constraint, an option or a clause. */
[[nodiscard]] const char *definition_find_lost_part(Arena *a, const char *before, const char *after,
                                                    const Statement *alter);
