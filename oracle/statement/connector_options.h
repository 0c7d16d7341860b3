/* The checks of a connector's options that need no external system. The messages of their errors are not predicted. */
#pragma once

#include "oracle/statement/statement.h"

/* `connection` is the one that `options` references, or null. */
void check_source_options(AnalysisContext *ctx, const Options *options, const char *connector,
                          const Relation *connection);
void check_sink_options(AnalysisContext *ctx, const Options *options, const char *connector,
                        const Relation *connection);
void check_cdc_options(AnalysisContext *ctx, const Options *options, const char *connector);
