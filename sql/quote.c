#include "sql/quote.h"

#include "common/text.h"

#include <string.h>

static const char *add_quotes(Arena *a, const char *text, char quote)
{
    Text quoted = {.arena = a};
    text_add_quoted(&quoted, text, quote);
    return text_str(&quoted);
}

const char *sql_quote_identifier(Arena *a, const char *name)
{
    return add_quotes(a, name, '"');
}

const char *sql_quote_string(Arena *a, const char *text)
{
    return add_quotes(a, text, '\'');
}

/* No keyword is a single letter or contains a digit, except type names such as `int4`, which need no quotes. */
static const char *quote_if_needed(Arena *a, const char *name)
{
    bool is_word =
        *name && !strchr("0123456789", *name) && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789")];
    bool is_safe =
        is_word && (name[1] ? strpbrk(name + 1, "0123456789_") || strcmp(name, "public") == 0 : *name != '_');
    return is_safe ? arena_strdup(a, name) : sql_quote_identifier(a, name);
}

const char *sql_quote_name(Arena *a, const char *schema, const char *name)
{
    name = quote_if_needed(a, name);
    return schema ? arena_printf(a, "%s.%s", quote_if_needed(a, schema), name) : name;
}
