/* Loads scripts from files and directories, sanitizing their statements. */
#pragma once

#include "harness/script/slt.h"

/* Reads a .slt or .sql file as it is. Any other file is treated as fuzzer input for the generator. */
[[nodiscard]] bool script_read(Arena *a, const char *path, const SltOptions *options, Script *script, GError **error);
/* Reads and sanitizes a file. The caller must not execute a script that has a `skip_reason`. */
[[nodiscard]] bool script_load_with_options(Arena *a, const char *path, const SltOptions *options, Script *script,
                                            GError **error);
/* Like script_load_with_options() with no labels or values, but a `skip_reason` is an error. */
[[nodiscard]] bool script_load(Arena *a, const char *path, Script *script, GError **error);
/* Whether `path` ends in `.slt`, with at most one further extension such as `.part` or `.serial`. */
[[nodiscard]] bool script_is_slt(const char *path);
/* Appends `path`, or if it is a directory, its .slt, .slt.serial and .sql files, recursively and sorted. The `seeds`
 * directory of a corpus is skipped. */
[[nodiscard]] bool script_find_files(Arena *a, const char *path, Strings *paths, GError **error);
