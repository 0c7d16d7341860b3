/* The names of all built-in functions of each release, including those whose signatures are not modeled. */
#pragma once

#include "common/vec.h"
#include "oracle/base/release.h"

[[nodiscard]] bool is_builtin_function(Release release, const char *name);
/* Whether some release has the function `name`, and it reaches no outside system and changes no state. */
[[nodiscard]] bool is_harmless_function(const char *name);
/* Returns the scalar functions that the server suggests for the misspelled `name`. */
[[nodiscard]] Strings find_similar_functions(Arena *a, Release release, const char *name);
