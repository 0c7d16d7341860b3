/* ALTER operations. Each `try_alter_` function returns false if the tokens at the cursor start none of its
 * operations. */
#pragma once

#include "oracle/statement/statement.h"

typedef struct AlterStatement {
    ObjectKind kind;
    Name name;
} AlterStatement;

/* RENAME TO, SET SCHEMA, SWAP WITH and OWNER TO */
bool try_alter_name(AnalysisContext *ctx, const AlterStatement *a);
/* ADD, DROP and ALTER COLUMN, and other operations that replan a table */
bool try_alter_columns(AnalysisContext *ctx, const AlterStatement *a);
/* REFRESH SCHEMA, FORMAT, RESET and CONNECTOR WITH */
bool try_alter_connector(AnalysisContext *ctx, const AlterStatement *a);
/* Parallelism, rate limits, resource groups and config */
bool try_alter_job(AnalysisContext *ctx, const AlterStatement *a);

/* Finishes parsing. For ALTER TABLE, the server then resolves the table regardless of the operation. */
void finish_alter_parsing(AnalysisContext *ctx, const AlterStatement *a);
/* Resolves `a->name`. If its table type differs from `a->kind`, raises an error that names `property`. */
Relation *resolve_alter_target(AnalysisContext *ctx, const AlterStatement *a, const char *property);
/* Returns the protobuf TableType name of `kind`, such as MATERIALIZED_VIEW. */
[[nodiscard]] const char *get_table_type_name(ObjectKind kind);
