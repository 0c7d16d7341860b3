/* The columns of a CREATE TABLE, from its tokens. */
#pragma once

#include "sql/header.h"

typedef struct TableColumn {
    const char *name, *type;            /* the type as outline_parse_type() names it */
    const Token *type_first, *type_end; /* the tokens of the type */
    size_t item_index;                  /* in the list of columns and constraints */
    bool is_key, is_generated;
} TableColumn;

typedef Vec(TableColumn) TableColumns;

/* Returns no columns unless `h` creates a table or source with a column list. */
[[nodiscard]] TableColumns parse_table_columns(Arena *a, const StatementHeader *h);
[[nodiscard]] const TableColumn *find_table_column(const TableColumns *columns, const char *name);
