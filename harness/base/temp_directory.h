/* A temporary directory that is removed even if this process is killed. */
#pragma once

#include "harness/base/subprocess.h"

typedef struct TempDirectory {
    char *path;          /* null if there is no directory */
    Subprocess *remover; /* removes `path` when this process dies */
} TempDirectory;

/* Creates a directory in TMPDIR. */
[[nodiscard]] bool temp_directory_create(TempDirectory *directory, GError **error);
/* Does nothing to a zero-initialized or removed `directory`. */
void temp_directory_remove(TempDirectory *directory);
