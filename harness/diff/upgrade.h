/* Turns a case into one that begins on the old version, and continues on the new one after an upgrade. */
#pragma once

#include "harness/script/script.h"
#include "oracle/base/config.h"

/* Returns false if the generated `script` has no point at which running jobs could be upgraded. */
[[nodiscard]] bool upgrade_convert_generated(Arena *a, Script *script);
/* Adds rows, the upgrade and further writes to `script`, which holds a user's sanitized DDL. `config` selects the model
 * that tells which columns exist at the end. */
void upgrade_convert_definitions(Arena *a, Script *script, OracleConfig config);

/* upgrade_rows.c */
typedef struct RowColumn {
    const char *name;  /* as written */
    const char *value; /* an expression of the row number, which is written `$` */
} RowColumn;

typedef struct RowTable {
    const char *name; /* as written */
    Vec(RowColumn) columns;
    bool is_append_only;
} RowTable;

/* Returns false unless `sql` creates a table with a stored column of a type for which values can be generated. */
[[nodiscard]] bool row_table_parse(Arena *a, const char *sql, RowTable *table);
/* Inserts the rows with the numbers `first` to `last`. */
[[nodiscard]] const char *row_table_format_insert(Arena *a, const RowTable *table, unsigned first, unsigned last);
/* Deletes the rows whose first column equals that of row `number`. */
[[nodiscard]] const char *row_table_format_delete(Arena *a, const RowTable *table, unsigned number);
