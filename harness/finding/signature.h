/* Extracts the cause of a failure, and derives its signature and title from the cause. */
#pragma once

#include "harness/executor/failure.h"

/* Two failures of the same kind have the same cause if they share a key and the known failure's traits are a subset of
 * the other's. */
typedef struct Cause {
    const char *keys[2]; /* the second may be null */
    Strings traits;
} Cause;

/* Returns the last cause in `message`, without names, numbers and quoted SQL. `sql` may be null. */
[[nodiscard]] const char *build_message_template(Arena *a, const char *message, const char *sql);
/* Hashes the cause of a reduced failure. The hash is independent of names, IDs, line numbers and frames. */
[[nodiscard]] uint64_t failure_compute_signature(const Failure *failure);
/* Returns a one-line, human-readable title. */
[[nodiscard]] const char *failure_format_title(Arena *a, const Failure *failure);
[[nodiscard]] const char *truncate_for_title(Arena *a, const char *text);

[[nodiscard]] Cause failure_get_cause(Arena *a, const Failure *failure);
/* Ignores the message: the cause consists of the features that the reduced case requires. */
[[nodiscard]] Cause failure_get_structural_cause(Arena *a, const Failure *failure);
/* Meta reports specific reasons for its own failures, but only a generic one for a compute node's. */
[[nodiscard]] bool failure_has_recovery_reason(const Failure *failure);
/* True if a running job caused the failure, so that it can follow any statement. */
[[nodiscard]] bool failure_is_delayed(const Failure *failure);
/* True for a panic or crash whose message comes from the faulty code. */
[[nodiscard]] bool failure_has_panic_message(const Failure *failure);
void cause_add_traits(Arena *a, Cause *cause, const Strings *traits);
/* Removes the traits that the bug of the reduced failure `known` does not depend on. */
void cause_keep_distinctive_traits(Arena *a, Cause *cause, const Failure *known);
