#include "harness/triage/listing.h"

#include "common/text.h"
#include "harness/base/strutil.h"

constexpr long COLUMN_WIDTH = 52;
constexpr size_t MAX_COLUMN_LINES = 30;

Category failure_get_category(const Failure *failure)
{
    return failure_is_change(failure) ? CATEGORY_CHANGE : CATEGORY_BUG;
}

const CategoryInfo *category_get_info(Category category)
{
    static const CategoryInfo CATEGORIES[CATEGORY_COUNT] = {[CATEGORY_BUG] = {"bug", "Bugs"},
                                                            [CATEGORY_CHANGE] = {"change", "Behavior changes"}};
    return &CATEGORIES[category];
}

const char *format_category_counts(Arena *a, const size_t counts[CATEGORY_COUNT])
{
    size_t bug_count = counts[CATEGORY_BUG], change_count = counts[CATEGORY_CHANGE];
    return arena_printf(a, "%zu bug%s, %zu behavior change%s", bug_count, bug_count == 1 ? "" : "s", change_count,
                        change_count == 1 ? "" : "s");
}

/* Returns `heading` and the non-empty lines of `text`, wrapped at spaces where possible. */
static Strings wrap_column(Arena *a, const char *heading, const char *text)
{
    Strings wrapped = {},
            lines = str_split(a, str_move(a, g_utf8_make_valid(text && *text ? text : "(none)", -1)), '\n');
    vec_push(a, &wrapped, heading);
    vec_each (line, &lines)
        for (const char *rest = str_replace_regex(a, *line, "\\p{Cc}", " ");
             *rest && wrapped.len <= MAX_COLUMN_LINES;) {
            const char *end = g_utf8_offset_to_pointer(rest, MIN(g_utf8_strlen(rest, -1), COLUMN_WIDTH));
            const char *space = *end ? memrchr(rest, ' ', (size_t)(end - rest)) : nullptr;
            end = space && space > rest ? space + 1 : end;
            vec_push(a, &wrapped,
                     wrapped.len < MAX_COLUMN_LINES ? arena_strndup(a, rest, (size_t)(end - rest)) : "...");
            rest = end;
        }
    return wrapped;
}

const char *format_change_columns(Arena *a, const Failure *change, int indent)
{
    BehaviorChange description = failure_describe_change(a, change);
    Strings old = wrap_column(a, "Old:", description.old_text), new = wrap_column(a, "New:", description.new_text);
    Text t = {.arena = a};
    for (size_t i = 0; i < MAX(old.len, new.len); i++) {
        const char *left = i < old.len ? old.items[i] : "";
        text_printf(&t, "%*s%s%*s |%s%s\n", indent, "", left, (int)(COLUMN_WIDTH - g_utf8_strlen(left, -1)), "",
                    i < new.len ? " " : "", i < new.len ? new.items[i] : "");
    }
    return text_str(&t);
}
