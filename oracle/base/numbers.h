/* Integer and duration parsing that matches the server's behavior. */
#pragma once

#include "common/vec.h"

#include <stdint.h>

/* Converts one number and one unit, such as `10 minutes` or `1D`, to seconds; returns 0 for any other `text`. */
[[nodiscard]] uint64_t parse_duration_seconds(Arena *a, const char *text);

typedef struct ParseIntError {
    const char *message, *kind; /* Rust's `Display` text and `Debug` name */
} ParseIntError;

/* Parse a decimal like Rust's `str::parse` for an integer type with maximum `max`. Return null on success. */
[[nodiscard]] const ParseIntError *parse_rust_unsigned(const char *text, uint64_t max, uint64_t *value);
[[nodiscard]] const ParseIntError *parse_rust_signed(const char *text, int64_t max, int64_t *value);
