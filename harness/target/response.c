#include "harness/target/response.h"

#include "common/text.h"
#include "harness/base/strutil.h"

const char *response_get_kind_name(ResponseKind kind)
{
    static const char *const NAMES[] = {"none", "ok", "error", "panic", "lost", "timeout", "unknown"};
    return NAMES[kind];
}

size_t response_count_rows(const Response *response)
{
    return response->column_count ? response->cells.len / response->column_count : 0;
}

const char *response_get_cell(const Response *response, size_t row, size_t column)
{
    return column < response->column_count && row < response_count_rows(response)
               ? response->cells.items[row * response->column_count + column]
               : nullptr;
}

const char *response_get_text(const Response *response, size_t row, size_t column)
{
    const char *cell = response_get_cell(response, row, column);
    return cell ? cell : "";
}

Strings response_format_rows(Arena *a, const Response *response, bool sorted)
{
    /* sqllogictest sorts by cell, so cells are joined with \1, which sorts before any other byte, until sorted. */
    Strings lines = {};
    for (size_t row = 0; row < response_count_rows(response); row++) {
        Text line = {.arena = a};
        for (size_t column = 0; column < response->column_count; column++) {
            const char *cell = response_get_cell(response, row, column);
            text_add(&line, column ? "\1" : "");
            text_add(&line, !cell ? "NULL" : *cell ? cell : "(empty)");
        }
        vec_push(a, &lines, text_str(&line));
    }
    if (sorted)
        strlist_sort(&lines);
    vec_each (line, &lines)
        *line = str_collapse_spaces(a, str_replace(a, *line, "\1", " "));
    return lines;
}

bool response_is_completed(const Response *response)
{
    return response->kind == RESPONSE_OK || response->kind == RESPONSE_ERROR;
}

bool response_is_aborted(const Response *response)
{
    return response->kind == RESPONSE_PANIC || response->kind == RESPONSE_DISCONNECTED
           || response->kind == RESPONSE_TIMEOUT;
}

bool response_is_recovery_error(const Response *response)
{
    static const char *const RECOVERY_MARKERS[] = {"cluster is recovering", "under recovering", "failed over",
                                                   "adhoc recovery", "or by recovery"};
    for (size_t i = 0; i < COUNT(RECOVERY_MARKERS) && response->kind == RESPONSE_ERROR; i++)
        if (strstr(response->message, RECOVERY_MARKERS[i]))
            return true;
    return false;
}
