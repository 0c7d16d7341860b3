/* Which versions a stored case runs on, and which of them have a finding's bug. The header fields `requires`, `affects`
 * and `fixed-in` each hold a list for `release_match_since`. */
#pragma once

#include "harness/script/script.h"
#include "oracle/base/release.h"

typedef enum BugPresence {
    BUG_NOT_INTRODUCED,
    BUG_PRESENT,
    BUG_FIXED_IN_LATER_BUILDS, /* an alpha version: every nightly build before and after the fix reports it */
    BUG_FIXED,
} BugPresence;

[[nodiscard]] bool script_check_versions(const Script *script, GError **error);
/* Returns why `script` cannot run on `release`, or null. */
[[nodiscard]] const char *script_explain_unsupported(Arena *a, const Script *script, Release release);
[[nodiscard]] BugPresence script_get_bug_presence(const Script *script, Release release);
/* Sets `affects` to `release`, and `requires` to the oldest release that is predicted to accept the same statements. */
void script_set_affected(Arena *a, Script *script, Release release);
/* Adds `release` to `fixed-in`, or sets `status: fixed` if no earlier release is known to have the bug. */
void script_set_fixed(Arena *a, Script *script, Release release);
