/* Selects the checks of a checker that is too expensive to try all of them in a campaign. The selection depends only
 * on the SQL, so a retry repeats it. */
#pragma once

#include "harness/executor/checker.h"

[[nodiscard]] uint64_t sample_hash_sql(const CheckContext *ctx, const char *sql);
/* False if this execution is to reproduce a failure that the checker's queries cannot have caused. */
[[nodiscard]] bool sample_is_checker_needed(const CheckContext *ctx);
/* Returns the indexes of the checks to try on `sql`, among the applicable ones in `names`. A campaign tries one of
 * them on one statement in `period`. A retry tries the one that is the `operation` of its failure. Any other execution
 * tries all. */
typedef Vec(size_t) SampleIndexes;
[[nodiscard]] SampleIndexes sample_select(const CheckContext *ctx, const char *sql, const Strings *names,
                                          unsigned period);
/* Like sample_select, for a single check. */
[[nodiscard]] bool sample_is_selected(const CheckContext *ctx, const char *sql, const char *name, unsigned period);
/* False if sample_select would select nothing, whatever its `names`. */
[[nodiscard]] bool sample_includes(const CheckContext *ctx, const char *sql, unsigned period);
