/* Derives a prediction's StatementInfo from the statement's header. Never raises an error. */
#pragma once

#include "oracle/parser/cursor.h"

/* Returns the name of the header's object, with no parts if the release cannot parse it. */
Name fill_statement_info(AnalysisContext *ctx, const StatementHeader *header);
