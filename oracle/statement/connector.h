/* The connector of a source or table: its format, refresh options and additional columns.
 * External systems are assumed to be reachable and to match the statement. */
#pragma once

#include "oracle/statement/columns.h"

typedef struct Connector {
    const char *name; /* in lower case */
    SourceKind kind;
    const Relation *connection; /* or null */
    bool full_reload;           /* refresh_mode = 'FULL_RELOAD' */
} Connector;

/* Validates the connector against its format, and parses the refresh options. */
[[nodiscard]] Connector bind_connector(AnalysisContext *ctx, Definition *d, bool is_source);
[[nodiscard]] Layout bind_connector_layout(AnalysisContext *ctx, Definition *d, const Connector *connector,
                                           bool is_source);
/* Binds the columns of a table or source FROM the CDC source `upstream` into `layout`, and returns that source. */
Relation *bind_cdc_table(AnalysisContext *ctx, const Definition *d, const Name *upstream, Layout *layout);
/* Checks the options that the connector and its encoding require. */
void require_connector_options(AnalysisContext *ctx, const Definition *d, const Connector *connector);
void relation_set_connector(Oracle *o, Relation *r, const Definition *d, const Connector *connector);
