#include "harness/base/temp_directory.h"

#include "harness/base/files.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* $0 is the directory. The delay lets the processes that use it exit, as they too are signaled when the parent dies. */
static const char REMOVER_SCRIPT[] = "trap 'kill $!' TERM; sleep 2147483647 & wait; sleep 1; rm -rf -- \"$0\"";

bool temp_directory_create(TempDirectory *directory, GError **error)
{
    g_autoptr(GError) cause = nullptr;
    *directory = (TempDirectory){.path = g_dir_make_tmp("rwconform-XXXXXX", &cause)};
    if (!directory->path)
        return error_set(error, STATUS_INCOMPLETE, "cannot create a temporary directory: %s", cause->message);
    const char *argv[] = {"/bin/sh", "-c", REMOVER_SCRIPT, directory->path};
    int null_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    directory->remover =
        subprocess_start(&(Invocation){.argv = {argv, COUNT(argv), 0}, .death_signal = SIGTERM}, null_fd, error);
    if (null_fd >= 0)
        close(null_fd);
    if (!directory->remover)
        temp_directory_remove(directory);
    return directory->path;
}

void temp_directory_remove(TempDirectory *directory)
{
    if (directory->path)
        directory_remove(directory->path);
    subprocess_stop(directory->remover, 0);
    g_free(directory->path);
    *directory = (TempDirectory){};
}
