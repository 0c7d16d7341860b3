/* Whole-file I/O and directory listing. Errors include the path and the cause. */
#pragma once

#include "common/vec.h"
#include "harness/base/error.h"

/* Returns the NUL-terminated contents. A missing or unreadable file, or one over `limit` bytes, is a usage error. */
[[nodiscard]] char *file_read(Arena *a, const char *path, size_t limit, size_t *len, GError **error);
/* Reports the first byte of `text`, the contents of `path`, that is NUL or invalid UTF-8. */
[[nodiscard]] bool file_check_utf8(const char *path, const char *text, size_t len, GError **error);
/* Creates the parent directories and replaces `path` atomically. */
[[nodiscard]] bool file_write(const char *path, const char *text, GError **error);

/* Sets `paths` to the sorted entries of `directory`. An unreadable directory is a usage error. */
bool directory_list(Arena *a, const char *directory, Strings *paths, GError **error);
/* Removes `directory` recursively, without following symbolic links. */
void directory_remove(const char *directory);
/* Returns whether `path` is a directory and not a symbolic link, which could form a cycle. */
[[nodiscard]] bool path_is_real_directory(const char *path);
/* Returns whether the last component of `path`, an entry from directory_list, starts with a dot. */
[[nodiscard]] bool path_is_hidden(const char *path);
