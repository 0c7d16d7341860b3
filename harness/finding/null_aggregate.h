/* Recognizes an aggregate that returns its initial state instead of NULL. The bug does not depend on the plan, so the
 * operators of a reduced case cannot identify it. */
#pragma once

#include "harness/executor/failure.h"

/* Returns the cause if the rows differ only in that way, and only in columns that such an aggregate computes. */
[[nodiscard]] const char *find_null_aggregate_cause(Arena *a, const Failure *failure);
