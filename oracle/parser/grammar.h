/* Decides whether RisingWave's grammar allows a query that libpg_query or the oracle could not parse.
 * It builds no tree. Where releases differ it allows the syntax of each, so that a rejection holds for all of them. */
#pragma once

#include "oracle/base/context.h"

typedef enum GrammarRule { GRAMMAR_QUERY, GRAMMAR_EXPRESSION } GrammarRule;

/* Returns the index of the first token at which `rule` cannot match `range`, or 0 if the server may accept it. */
[[nodiscard]] size_t find_syntax_error(AnalysisContext *ctx, GrammarRule rule, TokenRange range);
