/* Child processes of a campaign: CMake, the engine and the fuzz target. */
#include "fuzz/driver/driver.h"

constexpr double GRACE_SECONDS = 5;

void invocation_add(Arena *a, Strings *to, const char *const *args)
{
    for (; *args; args++)
        vec_push(a, to, *args);
}

Subprocess *child_start(Invocation command, const char *log, GError **error)
{
    int fd = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_set_null(error, STATUS_INCOMPLETE, "cannot write %s: %s", log, g_strerror(errno));
    command.death_signal = SIGTERM;
    Subprocess *child = subprocess_start(&command, fd, error);
    close(fd);
    return child;
}

bool child_wait(Subprocess *child, double seconds)
{
    int status = -1;
    for (double deadline = fiber_get_time() + seconds; fiber_get_time() < deadline && !fiber_is_stopping();)
        if (subprocess_wait(child, 0.05, &status))
            break;
    subprocess_stop(child, GRACE_SECONDS);
    return status == 0;
}

const char *read_log(Arena *a, const char *log)
{
    g_autofree char *text = nullptr;
    return g_file_get_contents(log, &text, nullptr, nullptr) ? str_move(a, g_utf8_make_valid(text, -1)) : "";
}

const char *find_log_error(Arena *a, const char *log)
{
    const char *stripped = str_replace_regex(a, read_log(a, log), "\\e\\[[0-9;?]*[a-zA-Z]", "");
    const char *line = str_match_group(a, stripped, "(.*(?:PROGRAM ABORT|SYSTEM ERROR|ERROR:|[Ee]rror[: ]).*)");
    line = line ? line : str_match_group(a, stripped, "(.+)\\s*\\z");
    return line ? line : "the log is empty";
}
