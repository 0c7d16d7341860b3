#include "oracle/ir/literal.h"

#include "oracle/ir/analysis.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

constexpr size_t MAX_DECIMAL_DIGITS = 28;
constexpr int MAX_JSON_DEPTH = 64;
static const char DIGITS[] = "0123456789";

const Expr *build_untyped_literal(AnalysisContext *ctx, const char *text)
{
    return expr_new(ctx,
                    (Expr){.kind = EXPR_LITERAL, .type = get_scalar_type(TYPE_VARCHAR), .text = text, .untyped = true});
}

static bool parse_integer_literal(const char *text, int64_t *value)
{
    const char *digits = text + (*text == '-' || *text == '+');
    int base = digits[0] != '0' ? 10 : digits[1] == 'x' ? 16 : digits[1] == 'o' ? 8 : digits[1] == 'b' ? 2 : 10;
    digits += base == 10 ? 0 : 2;
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, base);
    *value = (int64_t)(*text == '-' ? -magnitude : magnitude);
    return *digits >= '0' && end > digits && !*end && !errno && magnitude <= (uint64_t)INT64_MAX + (*text == '-');
}

/* number := [sign] digits ['.' digits] ['e' [sign] digits], within the range of every non-integer numeric type */
static bool skip_number(const char **cursor)
{
    const char *s = *cursor + (**cursor == '-' || **cursor == '+');
    size_t integer_digits = strspn(s, DIGITS);
    s += integer_digits;
    size_t fraction_digits = *s == '.' ? strspn(++s, DIGITS) : 0;
    s += fraction_digits;
    long exponent = 0;
    if (*s == 'e' || *s == 'E') {
        char *end;
        exponent = strtol(++s, &end, 10);
        if (end == s || exponent < -99 || exponent > 99)
            return false;
        s = end;
    }
    *cursor = s;
    return integer_digits + fraction_digits > 0 && integer_digits + (size_t)labs(exponent) <= MAX_DECIMAL_DIGITS;
}

const Expr *build_number_literal(AnalysisContext *ctx, const char *text)
{
    int64_t value;
    if (parse_integer_literal(text, &value))
        return make_integer(ctx, is_in_integer_range(value, TYPE_INT4) ? TYPE_INT4 : TYPE_INT8, value);
    const char *end = text;
    if (!skip_number(&end) || *end)
        raise_unsupported(ctx, "the number %s, which may be out of range", text);
    return make_literal(ctx, get_scalar_type(TYPE_DECIMAL), text);
}

static bool skip_char(const char **cursor, char c)
{
    bool found = **cursor == c;
    *cursor += found;
    return found;
}

/* Parses exactly `digits` digits. Returns their value if it is in [`min`, `max`], else -1. */
static int parse_field(const char **cursor, int digits, int min, int max)
{
    int value = 0;
    for (; digits && **cursor >= '0' && **cursor <= '9'; digits--)
        value = value * 10 + *(*cursor)++ - '0';
    return !digits && value >= min && value <= max ? value : -1;
}

static bool skip_date(const char **cursor)
{
    int year = parse_field(cursor, 4, 1, 9999), month = skip_char(cursor, '-') ? parse_field(cursor, 2, 1, 12) : -1;
    bool leap = year % 4 == 0 && (year % 100 || year % 400 == 0);
    return year > 0 && month > 0 && skip_char(cursor, '-')
           && parse_field(cursor, 2, 1, month == 2 ? 28 + leap : 30 + (month + month / 8) % 2) > 0;
}

static bool skip_time(const char **cursor)
{
    if (parse_field(cursor, 2, 0, 23) < 0 || !skip_char(cursor, ':') || parse_field(cursor, 2, 0, 59) < 0
        || (skip_char(cursor, ':') && parse_field(cursor, 2, 0, 59) < 0))
        return false;
    size_t fraction_digits = skip_char(cursor, '.') ? strspn(*cursor, DIGITS) : 1;
    *cursor += (*cursor)[-1] == '.' ? fraction_digits : 0;
    return fraction_digits >= 1 && fraction_digits <= 6;
}

static bool skip_timestamp(const char **cursor, bool allow_time_zone)
{
    if (!skip_date(cursor))
        return false;
    if (!skip_char(cursor, ' ') && !skip_char(cursor, 'T'))
        return true;
    if (!skip_time(cursor))
        return false;
    if (!allow_time_zone || skip_char(cursor, 'Z') || (!skip_char(cursor, '+') && !skip_char(cursor, '-')))
        return true;
    return parse_field(cursor, 2, 0, 15) >= 0 && (!skip_char(cursor, ':') || parse_field(cursor, 2, 0, 59) >= 0);
}

static const struct {
    const char *names;
    int part;
    int64_t factor;
} UNITS[] = {
    {"seconds second secs sec s", 2, 1000000}, {"minutes minute mins min m", 2, 60000000},
    {"hours hour hrs hr h", 2, 3600000000},    {"days day d", 1, 1},
    {"months month mons mon", 0, 1},           {"years year yrs yr y", 0, 12},
};

bool is_iso_timestamp(const char *text)
{
    return strlen(text) == strlen("2024-01-31 23:59:59") && skip_date(&text) && skip_char(&text, ' ')
           && skip_time(&text) && !*text;
}

const char *find_invalid_interval_unit(Arena *a, const char *text)
{
    Strings words = str_split(a, str_to_lower(a, text), ' ');
    for (size_t i = 1; i < words.len; i++) {
        const char *number = words.items[i - 1], *word = words.items[i];
        bool is_invalid = !number[strspn(number, "+-.0123456789")] && !word[strspn(word, "abcdefghijklmnopqrstuvwxyz")];
        for (size_t unit = 0; unit < COUNT(UNITS); unit++)
            is_invalid &= !str_in_list(word, UNITS[unit].names);
        if (is_invalid)
            return word;
    }
    return nullptr;
}

bool parse_interval(const char *text, Interval *interval)
{
    *interval = (Interval){};
    do {
        char *end;
        long long amount = strtoll(text, &end, 10);
        if (end == text || amount > 100000000 || amount < -100000000)
            return false;
        text = end + strspn(end, " ");
        size_t len = strcspn(text, " "), unit = 0;
        char name[sizeof "seconds+"] = {};
        for (size_t i = 0; i < len && i + 1 < sizeof name; i++)
            name[i] = (char)(text[i] | ' ');
        while (len && unit < COUNT(UNITS) && !str_in_list(name, UNITS[unit].names))
            unit++;
        if (unit == COUNT(UNITS) || (UNITS[unit].part != 1 && llabs(amount) > 10000000)
            || llabs(interval->parts[UNITS[unit].part]) > INT64_MAX / 4)
            return false;
        interval->parts[UNITS[unit].part] += amount * UNITS[unit].factor;
        text += len;
    } while (*text);
    return true;
}

static bool skip_word(const char **cursor, const char *word)
{
    bool found = str_has_prefix(*cursor, word);
    *cursor += found ? strlen(word) : 0;
    return found;
}

/* Skips a JSON value that contains no escapes. */
static bool skip_json(const char **cursor, int depth)
{
    *cursor += strspn(*cursor, " ");
    bool object = **cursor == '{', valid = true;
    if (skip_char(cursor, '"')) {
        *cursor += strcspn(*cursor, "\"\\\n\t\r");
        valid = skip_char(cursor, '"');
    } else if (depth < MAX_JSON_DEPTH && (skip_char(cursor, '{') || skip_char(cursor, '['))) {
        *cursor += strspn(*cursor, " ");
        for (bool more = **cursor != (object ? '}' : ']'); valid && more; more = skip_char(cursor, ','))
            valid =
                (!object
                 || ((*cursor)[strspn(*cursor, " ")] == '"' && skip_json(cursor, depth + 1) && skip_char(cursor, ':')))
                && skip_json(cursor, depth + 1);
        valid = valid && skip_char(cursor, object ? '}' : ']');
    } else if (!skip_word(cursor, "true") && !skip_word(cursor, "false") && !skip_word(cursor, "null")) {
        const char *digits = *cursor + (**cursor == '-');
        valid = strspn(digits, DIGITS) > 0 && (*digits != '0' || strspn(digits, DIGITS) == 1) && skip_number(cursor)
                && (*cursor)[-1] != '.';
    }
    *cursor += strspn(*cursor, " ");
    return valid;
}

/* Accepts only flat lists and vectors with unquoted elements. */
static bool is_valid_sequence(AnalysisContext *ctx, const char *text, const Type *type)
{
    bool vector = type->kind == TYPE_VECTOR;
    const Type *element = vector ? get_scalar_type(TYPE_FLOAT4) : type->parts.items[0];
    int count = 0;
    if (!skip_char(&text, vector ? '[' : '{'))
        return false;
    for (bool more = *text != '}'; more; more = skip_char(&text, ','), count++) {
        text += strspn(text, " ");
        size_t len = strcspn(text, ",{}[]\"\\");
        if (!len || !type_is_scalar(element)
            || !parse_typed_literal(ctx, arena_strndup(ctx->arena, text, len), element))
            return false;
        text += len;
    }
    return strcmp(text, vector ? "]" : "}") == 0 && (!vector || count == type->dimensions);
}

static bool is_finite_number(const char *text, TypeKind kind)
{
    char *end;
    return *text && !text[strspn(text, "0123456789+-.eE")]
           && isfinite(kind == TYPE_FLOAT4 ? strtof(text, &end) : strtod(text, &end)) && !*end;
}

static bool is_valid_literal(AnalysisContext *ctx, const char *text, const Type *type)
{
    Interval interval;
    switch (type->kind) {
    case TYPE_VARCHAR: return true;
    case TYPE_INT256: return *text && strlen(text) < 70 && !text[strspn(text, DIGITS)];
    case TYPE_FLOAT4:
    case TYPE_FLOAT8:
        if (is_finite_number(text, type->kind))
            return true;
        [[fallthrough]];
    case TYPE_DECIMAL:
        return strcasecmp(text, "nan") == 0 || strcasecmp(text + (*text == '-'), "infinity") == 0
               || (skip_number(&text) && !*text);
    case TYPE_DATE: return skip_date(&text) && !*text;
    case TYPE_TIME: return skip_time(&text) && !*text;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return skip_timestamp(&text, type->kind == TYPE_TIMESTAMPTZ) && !*text;
    case TYPE_INTERVAL: return parse_interval(text, &interval) || (skip_time(&text) && !*text);
    case TYPE_JSONB: return skip_json(&text, 0) && !*text;
    case TYPE_BYTEA:
        return skip_word(&text, "\\x") ? strlen(text) % 2 == 0 && !text[strspn(text, "0123456789abcdefABCDEF")]
                                       : !strchr(text, '\\');
    case TYPE_LIST:
    case TYPE_VECTOR: return is_valid_sequence(ctx, text, type);
    default: return false;
    }
}

const Expr *parse_typed_literal(AnalysisContext *ctx, const char *text, const Type *type)
{
    int64_t value;
    if (!text)
        return make_literal(ctx, type, nullptr);
    if (type_is_integer(type))
        return !strpbrk(text, "xob") && parse_integer_literal(text, &value) && is_in_integer_range(value, type->kind)
                   ? make_integer(ctx, type->kind, value)
                   : nullptr;
    const char *word = type->kind == TYPE_BOOL ? str_to_lower(ctx->arena, text) : nullptr;
    if (word && !strchr(word, ' ') && str_in_list(word, "true t yes y on 1 false f no n off 0"))
        return make_bool(ctx, str_in_list(word, "true t yes y on 1"));
    return is_valid_literal(ctx, text, type) ? make_literal(ctx, type, text) : nullptr;
}
