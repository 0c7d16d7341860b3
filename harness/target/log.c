#include "harness/target/log.h"

#include <fcntl.h>
#include <glib.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr off_t TAIL_BYTES = 4 << 20;

typedef struct LogFile {
    int fd;
    struct stat status;
} LogFile;
typedef Vec(LogFile) LogFiles;

static void add_file(Arena *a, LogFiles *files, int fd)
{
    LogFile file = {.fd = fd};
    if (fd >= 0 && fstat(fd, &file.status) == 0)
        vec_push(a, files, file);
}

/* The caller closes the files. */
static LogFiles open_files(Arena *a, const ServerLog *log)
{
    LogFiles files = {};
    add_file(a, &files, fcntl(log->output_fd, F_DUPFD_CLOEXEC, 0));
    glob_t paths = {};
    if (log->glob && glob(log->glob, 0, nullptr, &paths) == 0)
        for (size_t i = 0; i < paths.gl_pathc; i++)
            add_file(a, &files, open(paths.gl_pathv[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    globfree(&paths);
    return files;
}

static off_t get_offset(const LogPosition *position, ino_t inode)
{
    vec_each (end, position)
        if (end->inode == inode)
            return end->offset;
    return 0;
}

LogPosition log_get_position(Arena *a, const ServerLog *log)
{
    LogPosition position = {};
    LogFiles files = open_files(a, log);
    vec_each (file, &files) {
        vec_push(a, &position, (LogOffset){file->status.st_ino, file->status.st_size});
        close(file->fd);
    }
    return position;
}

bool log_is_after(LogOffset offset, const LogPosition *position)
{
    return offset.offset >= get_offset(position, offset.inode);
}

LogChunks log_read_after(Arena *a, const ServerLog *log, const LogPosition *position)
{
    LogChunks chunks = {};
    LogFiles files = open_files(a, log);
    vec_each (file, &files) {
        off_t size = file->status.st_size, from = get_offset(position, file->status.st_ino);
        /* A truncated file is read from offset 0. */
        from = MAX(from <= size ? from : 0, size - TAIL_BYTES);
        char *text = arena_array(a, char, size - from + 1);
        for (ssize_t i = pread(file->fd, text, size - from, from); i-- > 0;)
            if (!text[i])
                text[i] = ' ';
        vec_push(a, &chunks, (LogChunk){{file->status.st_ino, from}, text});
        close(file->fd);
    }
    return chunks;
}
