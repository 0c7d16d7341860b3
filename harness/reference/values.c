#include "harness/reference/values.h"

#include "common/text.h"
#include "harness/base/strutil.h"

#include <float.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>

static const char ZEROS[] = "00000000000000000000";

Strings split_items(Arena *a, const char *text, size_t len, const char *opening, const char *closing)
{
    Strings items = {};
    size_t start = 0;
    int depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < len; i++) {
        if (quoted && text[i] == '\\') {
            i++;
        } else if (text[i] == '"') {
            quoted = !quoted;
        } else if (!quoted && !depth && text[i] == ',') {
            vec_push(a, &items, arena_strndup(a, text + start, i - start));
            start = i + 1;
        } else if (!quoted) {
            depth += (strchr(opening, text[i]) != nullptr) - (strchr(closing, text[i]) != nullptr);
        }
    }
    vec_push(a, &items, arena_strndup(a, text + start, len - start));
    return items;
}

const char *normalize_number(Arena *a, const char *text)
{
    size_t len = strlen(text);
    if (strchr(text, '.') && !strpbrk(text, "eE")) {
        while (text[len - 1] == '0')
            len--;
        len -= text[len - 1] == '.';
    }
    text = arena_strndup(a, text, len);
    return g_str_equal(text, "-0") ? "0" : text;
}

const char *unquote_item(Arena *a, const char *item, const char *null_text)
{
    if (*item != '"')
        return g_str_equal(item, null_text) ? nullptr : item;
    Text value = {.arena = a};
    for (const char *c = item + 1; c[0] && c[1]; c++) {
        c += *c == '\\' || *c == '"';
        text_add_char(&value, *c);
    }
    return text_str(&value);
}

/* Sets `digits` to the fewest that identify `value`, and returns the exponent of the first one. */
static int find_shortest_digits(Arena *a, double value, bool is_single, const char **digits)
{
    const char *text = nullptr;
    for (int precision = 0; precision <= DBL_DECIMAL_DIG; precision++) {
        text = arena_printf(a, "%.*e", precision, value);
        if (is_single ? strtof(text, nullptr) == (float)value : strtod(text, nullptr) == value)
            break;
    }
    size_t len = strcspn(text, "e");
    *digits = str_replace(a, arena_strndup(a, text, len), ".", "");
    return (int)g_ascii_strtoll(text + len + 1, nullptr, 10);
}

/* RisingWave switches to an exponent at other magnitudes than PostgreSQL. */
static const char *format_float(Arena *a, double value, bool is_single)
{
    if (!isfinite(value))
        return isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
    const char *digits, *sign = signbit(value) ? "-" : "";
    int exponent = find_shortest_digits(a, fabs(value), is_single, &digits), count = (int)strlen(digits);
    if (exponent >= (is_single ? 13 : 16) || exponent < (is_single ? -6 : -5))
        return arena_printf(a, "%s%c%s%se%+03d", sign, *digits, count > 1 ? "." : "", digits + 1, exponent);
    if (exponent < 0)
        return arena_printf(a, "%s0.%.*s%s", sign, -exponent - 1, ZEROS, digits);
    if (count <= exponent + 1)
        return arena_printf(a, "%s%s%.*s", sign, digits, exponent + 1 - count, ZEROS);
    return arena_printf(a, "%s%.*s.%s", sign, exponent + 1, digits, digits + exponent + 1);
}

static const char *format_float_text(Arena *a, const char *text, bool is_single, Spelling spelling)
{
    char *end;
    double value = is_single ? strtof(text, &end) : strtod(text, &end);
    return end == text || *end ? text : format_float(a, spelling && value == 0 ? 0 : value, is_single);
}

/* RisingWave prints 3 or 6 digits of a fraction, and the minutes of an offset. */
static const char *format_time(Arena *a, const char *text)
{
    const char *point = strchr(text, '.');
    if (point) {
        int count = (int)strspn(point + 1, "0123456789"), prefix = (int)(point - text) + 1 + count;
        text = arena_printf(a, "%.*s%.*s%s", prefix, text, (3 - count % 3) % 3, "00", text + prefix);
    }
    return strchr(text, '+') ? str_replace_regex(a, text, "(\\+\\d\\d)( BC|)$", "\\1:00\\2") : text;
}

/* Both systems compare intervals as if a month had 30 days and a day 24 hours. */
static const char *format_interval_length(Arena *a, const char *text)
{
    static const struct {
        const char *unit;
        int days;
    } UNITS[] = {{"year", 360}, {"mon", 30}, {"day", 1}};
    constexpr int64_t MICROSECONDS_PER_DAY = 86'400'000'000;
    Strings words = str_split(a, text, ' ');
    int64_t days = 0, microseconds = 0;
    for (size_t i = 0; i + 1 < words.len; i += 2)
        for (size_t u = 0; u < COUNT(UNITS); u++)
            if (g_str_has_prefix(words.items[i + 1], UNITS[u].unit))
                days += UNITS[u].days * (int64_t)(int32_t)g_ascii_strtoll(words.items[i], nullptr, 10);
    Strings time = words.len % 2 ? str_split(a, vec_last(&words), ':') : (Strings){};
    if (time.len == 3) {
        int64_t sign = *time.items[0] == '-' ? -1 : 1;
        int64_t hours = (uint32_t)g_ascii_strtoull(time.items[0] + strspn(time.items[0], "+-"), nullptr, 10);
        days += sign * (hours / 24);
        microseconds = sign
                       * llround(((double)(hours % 24) * 3600 + strtod(time.items[1], nullptr) * 60
                                  + strtod(time.items[2], nullptr))
                                 * 1e6);
    }
    bool borrows = microseconds < 0;
    return arena_printf(a, "%" PRId64 " days %" PRId64, days - borrows,
                        borrows ? microseconds + MICROSECONDS_PER_DAY : microseconds);
}

static void add_json_scalar(Text *out, const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY);
    text_add(out, text);
}

/* PostgreSQL prints 1e18 as an integer, so that is the canonical form of every integral value that fits one. */
static void add_json_real(Text *out, double value, Spelling spelling)
{
    const char *text = format_float(out->arena, spelling && value == 0 ? 0 : value, false), *digits;
    if (!spelling || !strchr(text, '+') || fabs(value) >= 0x1p63) {
        text_printf(out, "%s%s", text, spelling || strpbrk(text, ".e") ? "" : ".0");
        return;
    }
    int exponent = find_shortest_digits(out->arena, value, false, &digits);
    text_printf(out, "%s%.*s", digits, exponent + 1 + (value < 0) - (int)strlen(digits), ZEROS);
}

/* RisingWave sorts an object's keys by their bytes, and stores a number as a 64-bit integer or a double. */
static void add_json(Text *out, json_t *value, Spelling spelling)
{
    Arena *a = out->arena;
    if (json_is_real(value)) {
        add_json_real(out, json_real_value(value), spelling);
    } else if (json_is_array(value)) {
        text_add_char(out, '[');
        for (size_t i = 0; i < json_array_size(value); i++) {
            text_add(out, i ? ", " : "");
            add_json(out, json_array_get(value, i), spelling);
        }
        text_add_char(out, ']');
    } else if (json_is_object(value)) {
        Strings keys = {};
        for (void *it = json_object_iter(value); it; it = json_object_iter_next(value, it))
            vec_push(a, &keys, json_object_iter_key(it));
        strlist_sort(&keys);
        text_add_char(out, '{');
        vec_each (key, &keys) {
            json_auto_t *name = json_string(*key);
            text_add(out, key == keys.items ? "" : ", ");
            add_json_scalar(out, name);
            text_add(out, ": ");
            add_json(out, json_object_get(value, *key), spelling);
        }
        text_add_char(out, '}');
    } else {
        add_json_scalar(out, value);
    }
}

static const char *format_json(Arena *a, const char *text, Spelling spelling)
{
    json_auto_t *value = json_loads(text, JSON_DECODE_ANY, nullptr);
    value = value ? value : json_loads(text, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, nullptr);
    if (!value)
        return text;
    Text out = {.arena = a};
    add_json(&out, value, spelling);
    return text_str(&out);
}

static void add_item(Text *out, const char *item, bool is_array)
{
    if (!item) {
        text_add(out, is_array ? "NULL" : "");
        return;
    }
    bool is_quoted = !*item || strpbrk(item, is_array ? "\"\\{}, \t\n\r\v\f" : "\"\\(), \t\n\r\v\f")
                     || (is_array && g_ascii_strcasecmp(item, "null") == 0);
    text_add(out, is_quoted ? "\"" : "");
    for (; *item; item++) {
        if (*item == '"' || *item == '\\')
            text_add_char(out, is_array ? '\\' : *item);
        text_add_char(out, *item);
    }
    text_add(out, is_quoted ? "\"" : "");
}

static const char *format_container(Arena *a, const char *text, const Type *type, Spelling spelling)
{
    bool is_array = type->kind == TYPE_LIST;
    size_t len = strlen(text);
    if (len <= 2 || *text != (is_array ? '{' : '('))
        return text;
    Strings items = split_items(a, text + 1, len - 2, is_array ? "{" : "", is_array ? "}" : "");
    Text out = {.arena = a};
    for (size_t i = 0; i < items.len; i++) {
        size_t part = is_array ? 0 : i;
        text_add_char(&out, i ? ',' : *text);
        add_item(&out,
                 format_value(a, unquote_item(a, items.items[i], is_array ? "NULL" : ""),
                              part < type->parts.len ? type->parts.items[part] : nullptr, spelling),
                 is_array);
    }
    text_add_char(&out, text[len - 1]);
    return text_str(&out);
}

static const char *format_guessed(Arena *a, const char *text)
{
    const char *json = strchr("{[", *text) ? format_json(a, text, SPELLING_GUESSED) : text;
    if (json != text)
        return json;
    if (*text == '(' || *text == '{')
        return format_container(a, text, &(Type){.kind = *text == '(' ? TYPE_STRUCT : TYPE_LIST}, SPELLING_GUESSED);
    if (str_match_group(a, text, "^(?:[-+]?\\d+ (?:year|mon|day)s? ?)*([-+]?\\d+:\\d\\d:[\\d.]+|)$"))
        return format_interval_length(a, text);
    return strchr(text, ':') ? format_time(a, text) : format_float_text(a, text, false, SPELLING_GUESSED);
}

const char *format_value(Arena *a, const char *text, const Type *type, Spelling spelling)
{
    if (!text || !type)
        return text && spelling == SPELLING_GUESSED ? format_guessed(a, text) : text;
    switch (type->kind) {
    case TYPE_INT2:
    case TYPE_INT4:
    case TYPE_INT8:
    case TYPE_DECIMAL: return spelling ? normalize_number(a, text) : text;
    case TYPE_FLOAT4:
    case TYPE_FLOAT8: return format_float_text(a, text, type->kind == TYPE_FLOAT4, spelling);
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return format_time(a, text);
    case TYPE_INTERVAL: return spelling >= SPELLING_MERGED ? format_interval_length(a, text) : text;
    case TYPE_JSONB: return format_json(a, text, spelling);
    case TYPE_LIST:
    case TYPE_STRUCT: return format_container(a, text, type, spelling);
    default: return text;
    }
}
