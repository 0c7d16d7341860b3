/* Fixes for the syntax errors that users of PostgreSQL and MySQL commonly make. */
#pragma once

#include "oracle/base/context.h"

/* Returns how to fix a syntax error at `t`, a token of the current statement. */
[[nodiscard]] const char *suggest_syntax_fix(AnalysisContext *ctx, const Token *t);
