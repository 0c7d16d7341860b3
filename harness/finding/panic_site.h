/* Identifies a panic whose message does not: the Rust runtime prints the same text for every unwrap and bounds check.
 * Upstream's edits change a panic's line, file and frame, but seldom all of them and the statement that triggers it. */
#pragma once

#include "harness/executor/failure.h"

/* True for a panic or crash with such a message. */
[[nodiscard]] bool panic_is_generic(Arena *a, const Failure *failure);
/* Formats the module and the statement shape of a reduced failure, for its signature. */
[[nodiscard]] const char *panic_format_site(Arena *a, const Failure *failure);
/* True if both panics are in one module, whichever directory it is in. */
[[nodiscard]] bool panics_share_module(Arena *a, const Failure *left, const Failure *right);
/* True if the panics share their module or frame, or if the log of either is missing. */
[[nodiscard]] bool panics_share_site(Arena *a, const Failure *left, const Failure *right);
/* True if the statement of `actual` has every feature that the statement of the reduced failure `known` has. */
[[nodiscard]] bool panic_has_shape(Arena *a, const Failure *known, const Failure *actual);
