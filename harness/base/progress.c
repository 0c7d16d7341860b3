#include "harness/base/progress.h"

#include <stdio.h>
#include <unistd.h>

void cli_show_progress(const char *activity, size_t number, size_t count)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, activity ? "\r\033[K%s %zu of %zu" : "\r\033[K", activity, number, count);
}
