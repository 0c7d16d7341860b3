/* The intended differences between RisingWave and PostgreSQL. docs/reference.md shows the same table.
 *
 * A row is X(name, reason, source). `reason` is reported if the difference prevents a comparison. `source` is the file
 * in RisingWave's repository that defines the behavior. compatibility.sql refers to a row by its name. */
#pragma once

#include <stddef.h>

// clang-format off
#define DIFFERENCES(X) \
    X(data_types, "PostgreSQL has no map, vector, variant, rw_int256 or nested array", \
      "src/common/src/types/mod.rs") \
    X(missing_functions, "PostgreSQL lacks a function", \
      "src/frontend/src/binder/expr/function/builtin_scalar.rs") \
    X(decimal_precision, "a decimal has at most 28 digits", \
      "src/common/src/types/decimal.rs") \
    X(decimal_scale, "the scale of a computed decimal differs", \
      "src/common/src/types/decimal.rs") \
    X(numeric_algorithms, "an inexact result is computed by another algorithm", \
      "src/expr/impl/src/scalar/arithmetic_op.rs") \
    X(float_text, "a float is printed with an exponent at other magnitudes", \
      "src/common/src/types/to_text.rs") \
    X(time_text, "a time is printed with 3 or 6 fractional digits, and an offset with its minutes", \
      "src/common/src/types/timestamptz.rs") \
    X(time_zones, "the session's time zone is not UTC", \
      "src/common/src/types/timestamptz.rs") \
    X(jsonb_text, "jsonb is printed with another order of keys and form of numbers", \
      "src/common/src/types/jsonb.rs") \
    X(jsonb_order, "jsonb values have another sort order", \
      "src/common/src/types/jsonb.rs") \
    X(empty_arrays, "an empty array has one dimension", \
      "src/expr/impl/src/scalar/array_length.rs") \
    X(character_classes, "a regular expression classifies characters outside ASCII by Unicode", \
      "src/expr/impl/src/scalar/regexp.rs") \
    X(month_windows, "a time window counts a month as 30 days", \
      "src/expr/impl/src/scalar/tumble.rs") \
    X(late_rows, "whether a late row is dropped depends on the actor that receives it", \
      "src/stream/src/executor/watermark_filter.rs") \
    X(write_order, "one INSERT writes different rows with the same key, in no defined order", \
      "src/stream/src/executor/mview/cache.rs")
// clang-format on

typedef enum Difference {
    DIFFERENCE_NONE,
#define X(name, ...) DIFFERENCE_##name,
    DIFFERENCES(X)
#undef X
        DIFFERENCE_END
} Difference;

typedef struct DifferenceInfo {
    const char *name, *reason, *source;
} DifferenceInfo;

/* The functions of compatibility.sql raise this SQLSTATE, with the name of a row as the message. */
#define DIFFERENCE_SQLSTATE "RW000"

[[nodiscard]] const DifferenceInfo *get_difference_info(Difference difference);
[[nodiscard]] const char *find_difference_reason(const char *name);
