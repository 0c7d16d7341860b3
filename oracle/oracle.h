/* A model of one RisingWave cluster, which predicts the response to each statement from its SQL text alone.
 * It does no I/O and has no globals. */
#pragma once

#include "oracle/base/config.h"
#include "oracle/base/prediction.h"
#include "oracle/base/printed_plan.h"

[[nodiscard]] Oracle *oracle_new(OracleConfig config);
void oracle_free(Oracle *o);

/* Opens a session as `root` with default variables, valid until `oracle_free`.
 * A null `database` selects the initial one. A missing database is created empty. */
[[nodiscard]] OracleSession *oracle_connect(Oracle *o, const char *database);

/* Predicts the response to `sql` (one statement, from its first token, without the semicolon) and applies its effect.
 * The prediction's strings are allocated in `out`. `sql` may contain arbitrary bytes. */
[[nodiscard]] Prediction oracle_run(OracleSession *s, Arena *out, const char *sql, size_t len);

/* Like `oracle_run`, but does not modify the catalog or the session. */
[[nodiscard]] Prediction oracle_preview(OracleSession *s, Arena *out, const char *sql, size_t len);

typedef struct PlanRequest {
    const char *sql;         /* creates a materialized view or a sink; its query need not be modeled */
    const PrintedNode *plan; /* the server's plan for that query */
    bool is_explain;         /* predict EXPLAIN (BACKFILL, FORMAT DOT) of `sql`, which does not reach the mask check */
    OracleConfig config;     /* of the server that printed `plan`, which may differ from the session's */
} PlanRequest;

/* Runs only FIXED, AUTO, the fragmenter and the mask check, on a given plan instead of the model's. OUTCOME_ACCEPT thus
 * means that none of these rejects the statement. Does not modify the catalog or the session. */
[[nodiscard]] Prediction oracle_check_plan(OracleSession *s, Arena *out, const PlanRequest *request);

/* Applies a statement known to have succeeded, such as a deployed definition, without checking its backfill order. If
 * it is not modeled, its object still exists, and statements that read the object are unknown. */
void oracle_assume(OracleSession *s, const char *sql, size_t len);
