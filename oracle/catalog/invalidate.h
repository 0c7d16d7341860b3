/* Catalog invalidation after a statement with an unknown outcome: every object that it may have created, altered or
 * dropped is marked unknown, so that no later prediction relies on it. */
#pragma once

#include "oracle/catalog/catalog.h"
#include "oracle/parser/cursor.h"

void invalidate_affected_objects(AnalysisContext *ctx, const StatementHeader *header, const Name *name);
