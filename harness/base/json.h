/* Conversions between Jansson values and strings that may be null or invalid UTF-8. */
#pragma once

#include "common/vec.h"

#include <jansson.h>

[[nodiscard]] json_t *json_encode_string(const char *text);
[[nodiscard]] json_t *json_encode_strings(const Strings *texts);
/* Returns null if the value of `key` is not a string. */
[[nodiscard]] const char *json_get_string(Arena *a, const json_t *object, const char *key);
[[nodiscard]] Strings json_decode_strings(Arena *a, const json_t *array);
