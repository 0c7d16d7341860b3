/* The registry of checkers, and their selection for an execution. */
#pragma once

#include "harness/executor/checker.h"

/* Returns the checkers in `groups`, a mask of CheckerGroup values. CHECKS_LIVENESS is always included. */
[[nodiscard]] CheckerList checkers_select(Arena *a, unsigned groups);
/* Sets the checkers and `drop_jobs` of `options` to reproduce `failure`, or to find any failure if it is null. */
void checkers_configure_retry(Arena *a, const Failure *failure, ExecuteOptions *options);
