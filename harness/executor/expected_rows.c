#include "harness/executor/expected_rows.h"

#include "harness/base/strutil.h"

#include <stdlib.h>

/* Returns the cells as sqllogictest prints them, row by row. */
static Strings format_cells(Arena *a, const Response *response)
{
    Strings cells = {};
    vec_each (cell, &response->cells)
        vec_push(a, &cells, !*cell ? "NULL" : **cell ? *cell : "(empty)");
    return cells;
}

static int compare_rows(const void *left, const void *right, void *column_count)
{
    int order = 0;
    for (size_t i = 0; !order && i < *(const size_t *)column_count; i++)
        order = strcmp(((const char *const *)left)[i], ((const char *const *)right)[i]);
    return order;
}

Strings expected_rows_format(Arena *a, const Expect *e, const Response *response)
{
    bool is_hashed = e->layout.hash_threshold && response->cells.len > e->layout.hash_threshold;
    if (!is_hashed && !e->layout.sorts_values && !e->layout.is_value_wise)
        return response_format_rows(a, response, e->sorted);
    Strings cells = format_cells(a, response);
    size_t width = e->layout.sorts_values ? 1 : response->column_count;
    if (cells.len && (e->sorted || e->layout.sorts_values))
        qsort_r((void *)cells.items, cells.len / width, width * sizeof *cells.items, compare_rows, &width);
    if (is_hashed) {
        const char *values = arena_printf(a, "%s\n", strlist_join(a, &cells, "\n"));
        const char *hash = str_move(a, g_compute_checksum_for_string(G_CHECKSUM_MD5, values, -1));
        cells.items[0] = arena_printf(a, "%zu values hashing to %s", cells.len, hash);
        cells.len = 1;
    }
    vec_each (cell, &cells)
        *cell = str_collapse_spaces(a, *cell);
    return cells;
}

bool expected_rows_match(Arena *a, const Strings *expected, const Strings *observed)
{
    Strings normalized = {};
    vec_each (row, expected)
        vec_push(a, &normalized, str_collapse_spaces(a, *row));
    const char *expected_text = strlist_join(a, &normalized, "\n"), *actual_text = strlist_join(a, observed, "\n");
    if (!strstr(expected_text, "<slt:ignore>"))
        return g_str_equal(expected_text, actual_text);
    /* With a wildcard, sqllogictest compares the unsplit text, in which a cell can span lines. */
    actual_text = str_collapse_spaces(a, actual_text);
    g_auto(GStrv) parts = g_strsplit(str_collapse_spaces(a, expected_text), "<slt:ignore>", -1);
    for (char **part = parts; *part && actual_text; part++)
        if ((actual_text = strstr(actual_text, *part)))
            actual_text += strlen(*part);
    return actual_text;
}

void expected_rows_bind(Arena *a, const Expect *e, const Response *response, Map *variables)
{
    Strings names = expect_list_variables(a, e), cells = format_cells(a, response);
    for (size_t i = 0; i < MIN(names.len, cells.len); i++)
        map_put(a, variables, names.items[i], (void *)cells.items[i]);
}
