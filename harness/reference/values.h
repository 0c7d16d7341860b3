/* Converts the text of values between the output formats of the two systems. */
#pragma once

#include "oracle/ir/type.h"

/* Each spelling makes more texts equal than the one before it. */
typedef enum Spelling {
    SPELLING_OUTPUT,    /* as RisingWave prints the value */
    SPELLING_CANONICAL, /* also without the scale of a number and the sign of zero */
    SPELLING_MERGED,    /* also with an interval reduced to its length */
    SPELLING_GUESSED,   /* also with the type of an anonymous row's field guessed from its text */
} Spelling;

/* `text` is in the format of either system, and null for NULL. `type` is null if it is unknown. */
[[nodiscard]] const char *format_value(Arena *a, const char *text, const Type *type, Spelling spelling);
/* Removes the trailing zeros of a fraction, and the sign of zero. */
[[nodiscard]] const char *normalize_number(Arena *a, const char *text);
/* Splits the first `len` bytes of `text` at the commas outside double quotes and outside the bracket pairs. */
[[nodiscard]] Strings split_items(Arena *a, const char *text, size_t len, const char *opening, const char *closing);
/* Returns the value of an array element or struct field; `null_text` is how the container prints NULL. */
[[nodiscard]] const char *unquote_item(Arena *a, const char *item, const char *null_text);
