#include "oracle/base/numbers.h"

#include "common/strutil.h"

#include <stdckdint.h>

uint64_t parse_duration_seconds(Arena *a, const char *text)
{
    static const struct {
        const char *words;
        uint64_t seconds;
    } UNITS[] = {{"s sec secs second seconds", 1},
                 {"m min mins minute minutes", 60},
                 {"h hr hour hours", 3600},
                 {"d day days", 86400}};
    size_t digits = strspn(text, "0123456789");
    const char *unit = str_to_lower(a, text + digits + strspn(text + digits, " "));
    uint64_t count;
    if (parse_rust_unsigned(arena_strndup(a, text, digits), 999999, &count))
        return 0;
    for (size_t i = 0; i < COUNT(UNITS); i++)
        if (str_in_list(unit, UNITS[i].words))
            return count * UNITS[i].seconds;
    return *unit ? 0 : count;
}

static const ParseIntError EMPTY = {"cannot parse integer from empty string", "Empty"};
static const ParseIntError INVALID_DIGIT = {"invalid digit found in string", "InvalidDigit"};
static const ParseIntError TOO_LARGE = {"number too large to fit in target type", "PosOverflow"};
static const ParseIntError TOO_SMALL = {"number too small to fit in target type", "NegOverflow"};

static const ParseIntError *parse_digits(const char *digits, uint64_t max, const ParseIntError *overflow,
                                         uint64_t *value)
{
    *value = 0;
    do {
        if (*digits < '0' || *digits > '9')
            return &INVALID_DIGIT;
        if (ckd_mul(value, *value, 10) || ckd_add(value, *value, *digits - '0') || *value > max)
            return overflow;
    } while (*++digits);
    return nullptr;
}

const ParseIntError *parse_rust_unsigned(const char *text, uint64_t max, uint64_t *value)
{
    return *text ? parse_digits(text + (*text == '+'), max, &TOO_LARGE, value) : &EMPTY;
}

const ParseIntError *parse_rust_signed(const char *text, int64_t max, int64_t *value)
{
    uint64_t magnitude = 0;
    bool negative = *text == '-';
    const ParseIntError *error = negative ? parse_digits(text + 1, (uint64_t)max + 1, &TOO_SMALL, &magnitude)
                                          : parse_rust_unsigned(text, max, &magnitude);
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return error;
}
