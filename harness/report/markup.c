#include "harness/report/markup.h"

#include "harness/base/cli.h"

void markup_printf(Text *t, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *escaped = g_markup_vprintf_escaped(format, args);
    va_end(args);
    /* GLib escapes a control character as a character reference, which XML 1.0 also forbids. */
    g_autofree char *valid = g_utf8_make_valid(escaped, -1);
    for (const char *c = valid; *c;) {
        char *end = nullptr;
        if (g_str_has_prefix(c, "&#x") && g_ascii_strtoull(c + 3, &end, 16) < ' ') {
            text_add(t, "\uFFFD");
            c = end + 1;
        } else {
            text_add_char(t, *c++);
        }
    }
}

void markdown_add_inline(Text *t, const char *text)
{
    for (const char *c = text; *c; c++) {
        if (strchr("\\`*_[]<>|&~$#@!", *c))
            text_add_char(t, '\\');
        text_add_char(t, g_ascii_iscntrl(*c) ? ' ' : *c);
    }
}

void markdown_add_block(Text *t, const char *language, const char *text)
{
    size_t max_backticks = 2;
    for (const char *c = text; (c = strchr(c, '`')); c += strspn(c, "`"))
        max_backticks = MAX(max_backticks, strspn(c, "`"));
    g_autofree char *fence = g_strnfill(max_backticks + 1, '`');
    text_printf(t, "%s%s\n%s%s%s\n\n", fence, language, text, g_str_has_suffix(text, "\n") ? "" : "\n", fence);
}

/* Splits `text` into alphanumeric sequences and single other characters. */
static Strings split_words(Arena *a, const char *text)
{
    Strings words = {};
    for (const char *c = text, *end; *c; c = end) {
        for (end = c; g_ascii_isalnum(*end) || *end == '_' || (unsigned char)*end >= 0x80;)
            end++;
        end += end == c;
        vec_push(a, &words, arena_strndup(a, c, (size_t)(end - c)));
    }
    return words;
}

/* Sets `shared[i]` for the words of `a` in a longest common subsequence with `b`. */
static void mark_common_words(Arena *arena, Strings a, Strings b, bool *shared)
{
    constexpr size_t MAX_CELLS = 4'000'000;
    size_t start = 0;
    for (; start < a.len && start < b.len && g_str_equal(a.items[start], b.items[start]); start++)
        shared[start] = true;
    for (; a.len > start && b.len > start && g_str_equal(vec_last(&a), vec_last(&b)); b.len--)
        shared[--a.len] = true;
    size_t rows = a.len - start, width = b.len - start + 1;
    if (rows * width > MAX_CELLS)
        return;

    uint16_t *lengths = arena_array(arena, uint16_t, (rows + 1) * width);
    for (size_t i = rows; i--;) {
        for (size_t k = width - 1; k--;) {
            uint16_t *cell = &lengths[i * width + k];
            *cell =
                g_str_equal(a.items[start + i], b.items[start + k]) ? cell[width + 1] + 1 : MAX(cell[width], cell[1]);
        }
    }
    for (size_t i = 0, k = 0; i < rows && k < width - 1;) {
        if (g_str_equal(a.items[start + i], b.items[start + k])) {
            shared[start + i++] = true;
            k++;
        } else if (lengths[(i + 1) * width + k] >= lengths[i * width + k + 1]) {
            i++;
        } else {
            k++;
        }
    }
}

void markup_add_diff(Text *t, const char *text, const char *other)
{
    g_auto(Arena) scratch = {};
    Strings words = split_words(&scratch, text);
    bool *shared = arena_array(&scratch, bool, words.len + 1), marking = false;
    mark_common_words(&scratch, words, split_words(&scratch, other), shared);
    for (size_t i = 0; i < words.len; i++) {
        /* Include a common space between two marked words, so that one change is not fragmented. */
        bool joins_marks = marking && g_str_equal(words.items[i], " ") && i + 1 < words.len && !shared[i + 1];
        if (marking != (!shared[i] || joins_marks))
            text_add(t, (marking = !marking) ? "<mark>" : "</mark>");
        markup_printf(t, "%s", words.items[i]);
    }
    text_add(t, marking ? "</mark>" : "");
}
