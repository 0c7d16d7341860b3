/* Finds the finding of a corpus that explains a failure. */
#pragma once

#include "harness/triage/triage.h"

/* Sets `*corpus`, if null, to the shipped corpus, and appends its findings. It must exist unless `may_be_absent`. */
[[nodiscard]] bool corpus_open(Arena *a, const char **corpus, bool may_be_absent, Findings *findings, GError **error);
/* Returns the accepted change in `t->known` that explains `failure`, a failure of `script`, or null. It also rewrites a
 * failed assertion of a .slt file as the failure that a run reports for the same response. */
[[nodiscard]] Finding *find_accepted_change(Arena *a, const Triage *t, const Script *script, Failure *failure);
/* Returns the error text that `expect` asserts, with a sample value for each wildcard; null if it asserts none. */
[[nodiscard]] const char *get_expected_error(Arena *a, const Expect *expect);
