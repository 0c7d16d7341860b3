/* `replay --update`: rewrites a case's assertions from the target's responses. */
#pragma once

#include "harness/executor/execute.h"

/* Stores the target's responses as those of its release. The other releases in `answered-by` keep theirs. Returns the
 * number of records that changed. */
[[nodiscard]] size_t update_expectations(Arena *a, Script *script, const Execution *run, const Target *target);
/* True if `answered-by` lacks the target's release, so that a later update could replace its responses. */
[[nodiscard]] bool update_needs_responder(Arena *a, const Script *script, const Target *target);
/* Builds a .slt file for a case without assertions. It requires the oldest release with equal predicted responses. */
[[nodiscard]] Script build_slt_from_execution(Arena *a, const Script *script, const Execution *run,
                                              const Target *target);
