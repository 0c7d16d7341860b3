#include "harness/script/substitute.h"

#include "common/case.h"
#include "common/text.h"

#include <glib.h>

constexpr unsigned MAX_DEFAULT_DEPTH = 32;

typedef struct Expansion {
    const Map *bound, *values;
    const char *cursor;
    Text out;
    const char *undefined;
    bool is_lossy;
} Expansion;

static bool expand_text(Expansion *e, unsigned depth);

/* variable: `$name` | `${name}` | `${name:default}`. The cursor is after the dollar sign. */
static bool expand_variable(Expansion *e, unsigned depth)
{
    bool braced = *e->cursor == '{';
    const char *start = e->cursor += braced;
    while (g_ascii_isalnum(*e->cursor) || *e->cursor == '_')
        e->cursor++;
    const char *name = arena_strndup(e->out.arena, start, e->cursor - start), *undefined = e->undefined;
    size_t len = e->out.len;
    bool has_default = braced && *e->cursor == ':';
    e->cursor += has_default;
    if (!*name || (has_default && (depth >= MAX_DEFAULT_DEPTH || !expand_text(e, depth + 1)))
        || (braced && *e->cursor++ != '}'))
        return false;

    const char *placeholder = arena_printf(e->out.arena, "${%s}", name), *value = map_get(e->values, name);
    if (!value && g_str_equal(name, "__NOW__"))
        value = arena_printf(e->out.arena, "%" G_GINT64_FORMAT "000", g_get_real_time());
    const char *deferred = g_str_equal(name, "__DATABASE__")                                 ? CASE_DATABASE
                           : g_str_equal(placeholder, CASE_KAFKA) || map_get(e->bound, name) ? placeholder
                                                                                             : nullptr;
    e->is_lossy |= has_default || (value && !deferred);
    if (has_default && !deferred && !value)
        return true;
    if (has_default)
        text_truncate(&e->out, len);
    e->undefined = undefined || deferred || value ? undefined : name;
    text_add(&e->out, deferred ? deferred : value ? value : placeholder);
    return true;
}

/* Expands up to the end of the text or, in a default value, up to its closing brace. */
static bool expand_text(Expansion *e, unsigned depth)
{
    while (*e->cursor && !(depth && *e->cursor == '}')) {
        if (*e->cursor == '$') {
            e->cursor++;
            if (!expand_variable(e, depth))
                return false;
        } else {
            e->cursor += *e->cursor == '\\' && e->cursor[1] && strchr("\\${}:", e->cursor[1]);
            text_add_char(&e->out, *e->cursor++);
        }
    }
    return true;
}

Substitution substitute_variables(Arena *a, const char *sql, const Map *bound, const Map *values)
{
    Expansion e = {.bound = bound, .values = values, .cursor = sql, .out.arena = a};
    text_add(&e.out, "");
    return expand_text(&e, 0) ? (Substitution){text_str(&e.out), e.undefined, e.is_lossy} : (Substitution){};
}
