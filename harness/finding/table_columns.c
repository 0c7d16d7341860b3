#include "harness/finding/table_columns.h"

#include "sql/outline.h"

TableColumns parse_table_columns(Arena *a, const StatementHeader *h)
{
    TableColumns columns = {};
    if (!header_is_create(h) || (h->object != OBJECT_TABLE && h->object != OBJECT_SOURCE) || !token_is(h->end, "("))
        return columns;
    const Token *t = h->end, *key_list = nullptr;
    for (size_t index = 0; token_is_any_of(t, "( ,"); index++) {
        TableColumn column = {.name = (++t)->value, .item_index = index};
        bool is_column = token_is_name(t) && !token_is_any_of(t, "primary watermark constraint");
        if (is_column) {
            column.type_first = ++t;
            column.type = token_is(t, "as") ? "" : outline_parse_type(a, &t);
            column.type_end = t;
        }
        for (; t->kind != TOKEN_END && !token_is_any_of(t, ", )"); t = skip_group(t)) {
            column.is_key |= token_is(t, "primary");
            column.is_generated |= token_is(t, "as");
            key_list = token_is(t, "key") && token_is(t + 1, "(") ? t + 1 : key_list;
        }
        if (is_column)
            vec_push(a, &columns, column);
    }
    for (t = key_list; t && t < skip_group(key_list); t++)
        vec_each (column, &columns)
            column->is_key |= token_is_name(t) && strcmp(t->value, column->name) == 0;
    return columns;
}

const TableColumn *find_table_column(const TableColumns *columns, const char *name)
{
    vec_each (column, columns)
        if (strcmp(column->name, name) == 0)
            return column;
    return nullptr;
}
