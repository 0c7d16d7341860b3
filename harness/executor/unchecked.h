/* Reports what executions did not check, so that no command presents an unchecked property as a pass. */
#pragma once

#include "harness/executor/execute.h"

/* Returns one phrase for each kind of statement that `run` did not send, each skip reason of a checker, and each failed
 * query of the harness. Returns an empty list if everything was checked. */
[[nodiscard]] Strings execution_list_unchecked(Arena *a, const Script *script, const Execution *run);

/* Returns the counters of the query `name`, a literal, and adds them to `counters` if necessary. */
[[nodiscard]] QueryCounters *check_counters_get_query(Arena *a, CheckCounters *counters, const char *name);
/* Records `count` skips for `reason`, a literal. */
void check_counters_add_skips(Arena *a, CheckCounters *counters, const char *reason, uint64_t count);
/* Adds the counters of one execution to `total`, and copies the error messages to `a`. */
void check_counters_merge(Arena *a, CheckCountersList *total, const CheckCountersList *run);
/* Returns one sentence for each query that failed and never succeeded. A command prints them first, and does not exit
 * with STATUS_CLEAN if there is any. */
[[nodiscard]] Strings checks_list_broken(Arena *a, const CheckCountersList *total);
/* Returns one sentence for each query that both failed and succeeded. */
[[nodiscard]] Strings checks_list_intermittent(Arena *a, const CheckCountersList *total);
