/* The .slt files that `replay --update` and `reduce` derive from an input. A header field names the input, so that a
 * command replaces only its own earlier output. */
#pragma once

#include "harness/script/script.h"

[[nodiscard]] const char *format_update_output_path(Arena *a, const Script *input);
/* Each `check` function fails with a usage error if the output exists and was not derived from `input`. */
[[nodiscard]] bool check_update_output(Arena *a, const Script *input, GError **error);
void mark_update_output(Arena *a, Script *output, const Script *input);
[[nodiscard]] bool check_reduce_output(Arena *a, const Script *input, const char *path, GError **error);
void mark_reduce_output(Arena *a, Script *output, const Script *input);
