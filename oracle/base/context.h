/* Per-statement analysis state and error handling.
 * Each `raise_*` function longjmps to `try_analysis_step`. That is safe because all memory is in arenas, provided that
 * the catalog is modified only after the last check. */
#pragma once

#include "common/strutil.h"
#include "oracle/base/behavior.h"
#include "oracle/base/config.h"
#include "oracle/base/prediction.h"
#include "oracle/base/rules.h"
#include "oracle/base/settings.h"

#include <setjmp.h>

/* The half-open token range [first, end). */
typedef struct TokenRange {
    size_t first, end;
} TokenRange;

typedef struct AnalysisContext {
    Arena *arena; /* per-statement lifetime; the caller copies the prediction out of it */
    OracleSession *session;
    const OracleConfig *config;
    const BehaviorFlags *behavior_flags;
    const PlannerSettings *settings;
    const char *sql;
    size_t len;
    LexResult lexed;
    Prediction *prediction; /* the outcome is OUTCOME_ACCEPT until an error is raised */
    Strings causes;         /* the error chain, outermost first; formatted into the message at the end */
    const char *root_cause; /* set by `raise_unknown_state` */
    jmp_buf *jump_target;
    size_t token_index;                   /* the next token for the statement parser */
    const struct ExplainOptions *explain; /* the enclosing EXPLAIN, or null */
    bool is_dry_run;                      /* the statement must have no effect */
    bool assume_success;                  /* the statement is known to have succeeded */
    Vec(struct Relation *) used_objects;  /* the functions, secrets and connections that a new object depends on */
    size_t allocated_nodes;               /* plan nodes and expressions created so far; limited */
} AnalysisContext;

/* Runs `step`. Returns false if it raised an error or unsupported, which is recorded in `ctx->prediction`. */
[[nodiscard]] bool try_analysis_step(AnalysisContext *ctx, void step(AnalysisContext *ctx, void *data), void *data);
/* After `try_analysis_step` returns false: re-raise the error, or discard it. */
[[noreturn]] void propagate_error(AnalysisContext *ctx);
void clear_error(AnalysisContext *ctx);

/* Rejects the statement with SQLSTATE XX000 and one cause. */
[[noreturn, gnu::format(printf, 2, 3)]] void raise_error(AnalysisContext *ctx, const char *format, ...);
/* Rejects the statement with `causes`, outermost first. */
[[noreturn]] void raise_error_chain(AnalysisContext *ctx, const char *sqlstate, const char *const causes[],
                                    size_t count);
[[noreturn]] void raise_not_supported(AnalysisContext *ctx, const char *feature, const char *hint);
/* `issue` is the GitHub issue number in the server's message, or 0. */
[[noreturn]] void raise_not_implemented(AnalysisContext *ctx, int issue, const char *feature);
/* Rejects the statement with a message that the model does not reproduce. The arguments are those of `set_diagnostic`;
 * `cause` and `hint` are all that the user sees, so neither may be null. */
[[noreturn]] void raise_opaque_error(AnalysisContext *ctx, uint32_t offset, const char *cause, const char *hint);
/* Like `raise_opaque_error`, for the diagnostic that is already set. */
[[noreturn]] void raise_diagnosed_error(AnalysisContext *ctx);
/* If `condition` holds, calls `raise_opaque_error` with the other arguments, which are evaluated only then. */
#define reject_if(ctx, condition, ...) ((condition) ? raise_opaque_error((ctx), __VA_ARGS__) : (void)0)
/* Ends the analysis with OUTCOME_UNKNOWN: the statement is not modeled. */
[[noreturn, gnu::format(printf, 2, 3)]] void raise_unsupported(AnalysisContext *ctx, const char *format, ...);
/* Like `raise_unsupported`: the state of the object described by `subject` is unknown because of `root_cause`. */
[[noreturn]] void raise_unknown_state(AnalysisContext *ctx, const char *subject, const char *root_cause);

/* Formats `ctx->causes` as the server's primary error message. */
[[nodiscard]] const char *format_error_message(AnalysisContext *ctx);

/* Sets the diagnostic for the next error raised. `offset` is a byte offset in the statement. */
void set_diagnostic(AnalysisContext *ctx, uint32_t offset, const char *cause, const char *hint);
/* Adds a notice for which `is_compared_notice` holds. */
void add_notice(AnalysisContext *ctx, const char *notice);
/* Keeps the outcome, but marks `fields` (UnpredictedField bits) as not predicted. */
void mark_unpredicted(AnalysisContext *ctx, unsigned fields, const char *reason);
void record_rule_hit(AnalysisContext *ctx, Rule rule);
/* Records a hit of `rule`, and sets the diagnostic that explains it. */
void diagnose_rule(AnalysisContext *ctx, Rule rule, uint32_t offset, const char *cause, const char *hint);

/* Formats a string with the statement's lifetime. */
#define ctx_printf(ctx, ...) arena_printf((ctx)->arena, __VA_ARGS__)
