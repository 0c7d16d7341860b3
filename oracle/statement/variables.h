/* Session variables: their names, types and defaults. */
#pragma once

#include "oracle/statement/statement.h"

[[nodiscard]] SessionVariables get_default_variables(const BehaviorFlags *behavior_flags);
/* value := DEFAULT | item {',' item}. Returns its text, or null for DEFAULT. */
const char *parse_variable_value(AnalysisContext *ctx);
/* Returns the session's variables with `name` set to `value` (null for the default), found at offset `location`. */
[[nodiscard]] SessionVariables apply_variable(AnalysisContext *ctx, const char *name, const char *value,
                                              uint32_t location);
/* Returns the parallelism, 0 if adaptive, or DEFAULT_PARALLELISM. Calls raise_unsupported for any other `value`. */
[[nodiscard]] int parse_parallelism(AnalysisContext *ctx, const char *value);
[[nodiscard]] bool is_variable(const AnalysisContext *ctx, const char *name);
