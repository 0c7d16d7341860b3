/* The value of a rule's `syntax` condition: a path through the constructs of a statement.
 *
 * pattern := step (('/' | '>') step)*     after `/` a descendant, after `>` a child
 * step    := test ('+' test)*             one construct passes every test
 * test    := ['!'] label (',' label)*     it has one of the labels or, after `!`, none */
#pragma once

#include "harness/finding/constructs.h"

[[nodiscard]] bool syntax_pattern_is_valid(const char *pattern);
[[nodiscard]] bool syntax_pattern_matches(Arena *a, const char *pattern, const Constructs *constructs);
