/* Binds the columns, primary key and watermark of a table or source. */
#pragma once

#include "oracle/parser/definition.h"
#include "oracle/statement/statement.h"

[[nodiscard]] Column bind_column_definition(AnalysisContext *ctx, const ColumnDefinition *c);
[[nodiscard]] Columns bind_columns(AnalysisContext *ctx, const Definition *d);
/* Returns the primary key's column names. Raises an error if `d` declares more than one key. */
[[nodiscard]] Strings bind_key_names(AnalysisContext *ctx, const Definition *d);
/* Builds a layout keyed by `key` or a new `_row_id`, then binds the watermark, generated columns and defaults. */
[[nodiscard]] Layout bind_layout(AnalysisContext *ctx, const Definition *d, Columns columns, const Strings *key);
/* Builds the layout of a relation whose columns an external system defines; see `has_external_columns`. It has the
 * columns that `d` declares with a type, and those in `known`. */
[[nodiscard]] Layout bind_external_layout(AnalysisContext *ctx, const Definition *d, Columns known, bool has_key);
void bind_default(AnalysisContext *ctx, const ColumnDefinition *c);
[[nodiscard]] bool has_row_id(const Layout *layout);
