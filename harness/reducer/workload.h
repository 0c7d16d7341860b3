/* Reduces a workload. Each test takes seconds and mostly waits, so this pass tests several coarse changes at once. */
#pragma once

#include "harness/reducer/reduce.h"

/* Removes jobs, tables, writers, failures, steps, concurrency and rows from `script`, which must reproduce the failure.
 * `subject` is the name of the relation that the failure is about, or null. The result is allocated in `a`. */
[[nodiscard]] Script reduce_workload(Arena *a, Reducer *reducer, const Script *script, const char *subject);
