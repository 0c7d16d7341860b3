/* The progress line of a long command. */
#pragma once

#include <stddef.h>

/* Overwrites the progress line if stderr is a terminal. A null `activity` clears it. */
void cli_show_progress(const char *activity, size_t number, size_t count);
