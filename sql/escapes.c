#include "sql/escapes.h"

#include "common/text.h"

#include <stdint.h>
#include <string.h>

typedef struct Reader {
    const char *cursor, *end;
    Text value;
    const char *error;
} Reader;

static int read_digits(Reader *r, unsigned base, int max_digits, uint32_t *number)
{
    static const char DIGITS[] = "0123456789abcdef";
    int count = 0;
    for (; count < max_digits && r->cursor < r->end; count++, r->cursor++) {
        const char *digit = memchr(DIGITS, *r->cursor >= 'A' ? *r->cursor | ' ' : *r->cursor, base);
        if (!digit)
            break;
        *number = *number * base + (uint32_t)(digit - DIGITS);
    }
    return count;
}

static const char *format_sequence_error(Reader *r, const char *reason)
{
    return arena_printf(r->value.arena, "invalid unicode sequence: %s", reason);
}

/* The server decodes each escaped byte as a separate UTF-8 sequence, so only ASCII is valid. */
static void add_byte(Reader *r, uint32_t byte)
{
    if (byte > 0xFF)
        r->error = format_sequence_error(r, "number too large to fit in target type");
    else if (byte >= 0xC2 && byte <= 0xF4)
        r->error = format_sequence_error(r, "incomplete utf-8 byte sequence from index 0");
    else if (byte >= 0x80)
        r->error = format_sequence_error(r, "invalid utf-8 sequence of 1 bytes from index 0");
    else
        text_add_char(&r->value, (char)byte);
}

static void add_code_point(Reader *r, int digits)
{
    uint32_t code_point = 0;
    if (read_digits(r, 16, digits, &code_point) < digits) {
        r->error = format_sequence_error(r, "must be \\uXXXX or \\UXXXXXXXX");
    } else if (code_point > 0x10FFFF || (code_point >= 0xD800 && code_point < 0xE000)) {
        r->error = format_sequence_error(r, arena_strndup(r->value.arena, r->cursor - digits, (size_t)digits));
    } else {
        static const unsigned char LEAD_BYTES[] = {0, 0xC0, 0xE0, 0xF0};
        int trailing_bytes = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
        text_add_char(&r->value, (char)(LEAD_BYTES[trailing_bytes] | code_point >> (6 * trailing_bytes)));
        while (trailing_bytes--)
            text_add_char(&r->value, (char)(0x80 | (code_point >> (6 * trailing_bytes) & 0x3F)));
    }
}

static void add_escape(Reader *r)
{
    static const char LETTERS[] = "bfnrt", CONTROL_CHARS[] = "\b\f\n\r\t";
    uint32_t byte = 0;
    if (read_digits(r, 8, 3, &byte)) {
        add_byte(r, byte);
        return;
    }
    char c = *r->cursor++;
    const char *letter = memchr(LETTERS, c, sizeof LETTERS - 1);
    if (c == 'u' || c == 'U')
        add_code_point(r, c == 'u' ? 4 : 8);
    else if (c == 'x' && read_digits(r, 16, 2, &byte))
        add_byte(r, byte);
    else
        text_add_char(&r->value, letter ? CONTROL_CHARS[letter - LETTERS] : c);
}

const char *unescape_string(Arena *a, const char *text, size_t len, const char **error)
{
    Reader r = {.cursor = text, .end = text + len, .value = {.arena = a}};
    while (r.cursor < r.end && !r.error) {
        char c = *r.cursor++;
        if (c == '\\' && r.cursor < r.end) {
            add_escape(&r);
        } else {
            r.cursor += c == '\'';
            text_add_char(&r.value, c);
        }
    }
    *error = r.error;
    return r.error ? nullptr : text_str(&r.value);
}
