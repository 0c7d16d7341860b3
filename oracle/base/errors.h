/* The server's error categories, with the message text of the modeled release. */
#pragma once

#include "oracle/base/context.h"

[[noreturn, gnu::format(printf, 2, 3)]] void raise_invalid_input(AnalysisContext *ctx, const char *format, ...);
[[noreturn, gnu::format(printf, 2, 3)]] void raise_invalid_parameter(AnalysisContext *ctx, const char *format, ...);
/* Frontend catalog errors: `name` is missing, or already exists. */
[[noreturn]] void raise_not_found(AnalysisContext *ctx, const char *kind_name, const char *name);
[[noreturn]] void raise_duplicate(AnalysisContext *ctx, const char *kind_name, const char *name);

/* Meta service errors. `method` is the RPC method of its DDL service. */
[[noreturn, gnu::format(printf, 2, 3)]] void raise_meta_denied(AnalysisContext *ctx, const char *format, ...);
[[noreturn, gnu::format(printf, 2, 3)]] void raise_meta_invalid(AnalysisContext *ctx, const char *format, ...);
[[noreturn]] void raise_meta_error(AnalysisContext *ctx, const char *method, const char *cause);
[[noreturn]] void raise_meta_duplicate(AnalysisContext *ctx, const char *method, const char *kind_name,
                                       const char *name);

/* Formats the error cause for a failed RPC. `call` is `service/method`. */
[[nodiscard]] const char *format_meta_rpc_error(AnalysisContext *ctx, const char *call, const char *status);

/* Ends the statement successfully, with no effect. */
[[noreturn]] void finish_as_noop(AnalysisContext *ctx);
/* For features modeled only from release `first` onward. Modeled differences belong in behavior.h. */
[[nodiscard]] bool is_release_at_least(const AnalysisContext *ctx, Release first);
/* Raises unsupported unless `is_supported`: the release lacks `feature`, or its variant is not modeled. */
void require_release_support(AnalysisContext *ctx, bool is_supported, const char *feature);
/* Call before raising an error whose message is known only in releases for which `known` is true. */
void mark_message_unpredicted_unless(AnalysisContext *ctx, bool known);
/* Returns `s` quoted and escaped as by Rust's `{:?}`. */
[[nodiscard]] const char *format_rust_debug_string(AnalysisContext *ctx, const char *s);
/* Runs `step`. If it rejects the statement, the message is unpredicted, as the server words or wraps it differently. */
void run_with_opaque_errors(AnalysisContext *ctx, void step(AnalysisContext *ctx, void *data), void *data);
