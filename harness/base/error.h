/* Fatal command errors. The GError message is one line with the cause; its code is the exit status. */
#pragma once

#include "harness/base/cli.h"

/* Sets `error` and returns false. */
[[gnu::format(printf, 3, 4)]] bool error_set(GError **error, Status status, const char *format, ...);
/* Like error_set, for a function that returns a pointer. */
#define error_set_null(...) (error_set(__VA_ARGS__), nullptr)
/* Marks `*error`, if set, as one that a retry cannot resolve. Returns false. */
bool error_mark_permanent(GError **error);
[[nodiscard]] bool error_is_permanent(const GError *error);
/* Prints the message and returns the exit status. */
[[nodiscard]] Status error_print(const GError *error);
