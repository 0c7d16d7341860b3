/* File name patterns with `**`, which glob(3) lacks. */
#pragma once

#include "common/vec.h"

/* Returns the paths that match `pattern`, depth first and sorted within each directory. A relative pattern starts in
 * `directory`. The component `**` matches any number of directories, but follows no symbolic link. */
[[nodiscard]] Strings glob_expand(Arena *a, const char *directory, const char *pattern);
