/* Applies accepted statements to the reference. Each function parses from the translator's first token. */
#pragma once

#include "harness/reference/translate.h"

/* definitions.c: CREATE, REPLACE, ALTER and DROP. The translator must allocate in the reference's arena. */
void apply_definition(Translator *t, const StatementHeader *h);

/* writes.c: INSERT, UPDATE and DELETE. */
void apply_write(Translator *t, const StatementHeader *h);
/* Returns the table that a write or a sink changes, or null. */
[[nodiscard]] RelationState *find_written_table(Translator *t, const StatementHeader *h);
/* Inserts the rows of the query at the cursor into `table`. */
void insert_query_rows(Translator *t, RelationState *table);
/* Returns a query for the rows that `query` writes to the columns `names` of `table`, or to its first columns if there
 * are no names. The result has the table's stored columns. `out.shape` is that of `query`. */
[[nodiscard]] const char *translate_written_rows(Translator *t, const RelationState *table, const Strings *names,
                                                 SelectSyntax *query);
/* Returns the columns that `names` selects, as translate_written_rows() does. */
[[nodiscard]] ColumnStates list_target_columns(Translator *t, const RelationState *table, const Strings *names);
