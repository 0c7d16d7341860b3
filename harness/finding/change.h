/* Classifies a mismatch as a bug or a behavior change, and describes what differs. */
#pragma once

#include "harness/finding/signature.h"

typedef struct BehaviorChange {
    const char *title;               /* says what changed; the same for every statement with this cause */
    const char *old_text, *new_text; /* the two responses to the example statement */
} BehaviorChange;

/* True if the server responded differently than predicted, but nothing shows the response to be wrong. */
[[nodiscard]] bool failure_is_change(const Failure *failure);
/* `failure` must be a FAILURE_MISMATCH. */
[[nodiscard]] BehaviorChange failure_describe_change(Arena *a, const Failure *failure);
/* Returns the cause of a FAILURE_MISMATCH. Its first key is a sentence. */
[[nodiscard]] Cause get_mismatch_cause(Arena *a, const Failure *failure);
