/* Builds retry scripts and reproducers from an execution. */
#pragma once

#include "harness/executor/execute.h"

/* Returns the steps of `run` that may have caused `failure`, as sent, for a retry in a clean database. */
[[nodiscard]] Script build_retry_script(Arena *a, const Script *script, const Execution *run, const Failure *failure);

/* Builds a .slt script that asserts the observed responses and then drops its objects. If `failure` is not null, the
 * script ends at the failing step and asserts the correct behavior there. */
[[nodiscard]] Script build_reproducer(Arena *a, const Script *script, const Execution *run, const Failure *failure);
