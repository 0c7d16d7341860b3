/* Keeps relations in PostgreSQL, and runs statements that read them.
 *
 * A table's rows, or a copy of a view's, are in the temporary table `"#N rows"`. A translated query reads relation N as
 * `"#N"`, which a WITH clause defines anew for each statement: as that table, or as the view's query. */
#pragma once

#include "harness/reference/catalog.h"

/* The WITH clause of one statement. */
typedef struct Inputs {
    Arena *arena;
    bool can_copy; /* the server has committed exactly the applied statements */
    RelationStates defined;
    Strings definitions;
    bool reads_clock, merges_equal_values, reads_copies, is_eventual;
} Inputs;

/* Each function that returns a string returns null on success, and otherwise the reason for a skip, a literal. */

/* Defines the relations that `query` reads, and adds its properties. */
[[nodiscard]] const char *inputs_add_query(Reference *r, Inputs *inputs, const Translation *query);
[[nodiscard]] const char *inputs_add_relation(Reference *r, Inputs *inputs, RelationState *relation);
/* Returns null if the rows of a table or materialized view can be derived, and otherwise why not. */
[[nodiscard]] const char *relation_explain_underivable(const Reference *r, const RelationState *relation);

/* `response` may be null. */
[[nodiscard]] const char *storage_execute(Reference *r, Arena *a, const char *sql, Response *response);
[[nodiscard]] const char *storage_create_table(Reference *r, Arena *a, RelationState *relation);
/* Reads the names and types of the columns from the server's catalog. */
[[nodiscard]] const char *storage_read_columns(Reference *r, RelationState *relation);

/* Returns PostgreSQL's name for `type`, or null if it has no equivalent or is null. */
[[nodiscard]] const char *format_postgres_type(Reference *r, Arena *a, const Type *type);
/* Returns the type with PostgreSQL's `oid`. An anonymous row is a struct without fields. */
[[nodiscard]] const Type *find_type_by_oid(const Reference *r, Arena *a, unsigned oid);
/* False for a column whose type has no equivalent. */
[[nodiscard]] bool column_is_stored(const ColumnState *column);
/* Returns `c1, c2, ...` for the stored columns. */
[[nodiscard]] const char *format_stored_columns(Arena *a, const RelationState *relation);
/* Returns a select list that gives each column of `"#N"` its name in RisingWave. */
[[nodiscard]] const char *format_named_columns(Arena *a, const RelationState *relation);
