/* The rules that decide whether two failures have the same cause. */
#pragma once

#include "harness/finding/signature.h"

/* True if `known` names a bug that the oracle detects, and the oracle detected it in `actual`. */
[[nodiscard]] bool has_same_known_bug(const Failure *known, const Failure *actual);
/* True if the cause of the reduced failure `known` explains `actual`, which need not be reduced. */
[[nodiscard]] bool failure_matches(const Failure *known, const Failure *actual);
/* True if `actual`, from a retry or a reducer candidate, reproduces `expected`. Neither needs to be reduced. */
[[nodiscard]] bool failure_matches_retry(const Failure *expected, const Failure *actual);
/* True if `actual`, from a replay of `reproducer`, is the failure `known` that the reproducer asserts. */
[[nodiscard]] bool failure_matches_replay(Arena *a, const Failure *known, const Script *reproducer,
                                          const Failure *actual);
/* True if the step described by `actual` resembles the step that triggered `known`. */
[[nodiscard]] bool failure_matches_trigger(const Failure *known, const Failure *actual);
/* True if an unrelated error replaced the expected one, so that either may be the cause. */
[[nodiscard]] bool failure_is_ambiguous(const Failure *failure);
