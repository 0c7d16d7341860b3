/* Reads a server's logs: the output of its process, and the files that match --log. */
#pragma once

#include "common/vec.h"

#include <sys/types.h>

typedef struct ServerLog {
    const char *glob; /* may be null */
    int output_fd;    /* an unlinked file with the process's stdout and stderr, or -1 */
} ServerLog;

/* A byte offset in the log file with the given inode. */
typedef struct LogOffset {
    ino_t inode;
    off_t offset;
} LogOffset;

/* A point in time, as the end offset of each log file. */
typedef Vec(LogOffset) LogPosition;

typedef struct LogChunk {
    LogOffset start;
    const char *text; /* has the length of the file's bytes, and may be invalid UTF-8 */
} LogChunk;
typedef Vec(LogChunk) LogChunks;

[[nodiscard]] LogPosition log_get_position(Arena *a, const ServerLog *log);
/* Returns whether the byte at `offset` was written after `position`. */
[[nodiscard]] bool log_is_after(LogOffset offset, const LogPosition *position);
/* Returns the tail of what each file received after `position`. */
[[nodiscard]] LogChunks log_read_after(Arena *a, const ServerLog *log, const LogPosition *position);
