/* A checker decides one property of a case. The executor calls its hooks, in the order of the registry. */
#pragma once

#include "harness/executor/case_state.h"
#include "harness/executor/expect.h"

/* Commands select checkers by group. */
typedef enum CheckerGroup {
    CHECKS_LIVENESS = 1,
    CHECKS_RESPONSES = 2,
    CHECKS_RECOVERY = 4,
    CHECKS_CATALOG = 8,
    CHECKS_ROWS = 16,
    CHECKS_ALL = 31,
} CheckerGroup;

/* One checker's view of one execution. */
typedef struct CheckContext {
    Arena *arena;
    Target *target;
    CaseEnvironment *environment;
    const Script *script;
    const ExecuteOptions *options;
    Execution *run;
    CaseState *case_state;
    double timeout_seconds;
    void *state; /* private to the checker: `state_size` bytes, initially zero */
    CheckCounters *counters;
    struct Executor *executor;
} CheckContext;

/* A request and its response. */
typedef struct Exchange {
    Request request;
    const Response *response;
    Failure description;          /* of the request; a checker completes it to report a failure */
    const Prediction *prediction; /* set for an EXPECT_ORACLE step and for its EXPLAIN */
    const Expect *expect;         /* set for any other step */
    bool is_explain;              /* `prediction` is for an EXPLAIN */
    bool is_independent;          /* the request is a step whose role is independent, or its EXPLAIN */
} Exchange;

/* Every hook may be null. */
typedef struct Checker {
    const char *name;
    CheckerGroup group;
    bool needs_rows, needs_disposable; /* the checker is skipped on a target that lacks the property */
    unsigned retry_groups;             /* the groups that triage runs to reproduce its failure; 0 for all */
    bool retry_drops_jobs;             /* triage must set ExecuteOptions.drop_jobs */
    size_t state_size;

    void (*start)(CheckContext *ctx);
    /* Called before the step `next` is predicted, and after the last step with null. */
    void (*between_steps)(CheckContext *ctx, const Statement *next);
    /* Called right before an EXPECT_ORACLE step is sent. */
    void (*before_send)(CheckContext *ctx, size_t record);
    /* Called for each step, EXPLAIN and aborted harness query. Returning false hides it from the later checkers. */
    bool (*after_response)(CheckContext *ctx, const Exchange *exchange);
    /* Called once the fragments of a new job are read. */
    void (*after_create)(CheckContext *ctx, const Object *job);
    /* Called after the last step, even if the script was stopped. */
    void (*finish)(CheckContext *ctx);
    /* Called after the case's databases are dropped, so it cannot send queries. */
    void (*after_close)(CheckContext *ctx, const CrashInfo *crash);
} Checker;

typedef enum QueryMode {
    QUERY_READ,    /* an aborted query goes to `after_response`; nothing is sent once the script is stopped */
    QUERY_MODIFY,  /* like QUERY_READ, for a statement that a reproducer must repeat */
    QUERY_PASSIVE, /* sent even if the script is stopped, and never reported as a failure */
} QueryMode;

/* Sends a checker's SQL on the connection of `conn_step`, or on CATALOG_CONNECTION if that is null. The outcome is
 * counted under `name`, a literal such as "the event log query", so after an error the caller only has to return. A
 * caller that must tell legitimate errors from others passes null, and then calls check_count_query() or check_skip().
 * A query that a recovery interrupts is counted as a skip and returns RESPONSE_NONE. */
Response check_query(CheckContext *ctx, const Step *conn_step, QueryMode mode, const char *name, const char *sql);
/* Counts an outcome of the query `name`; `error` is null if it succeeded. If a query never succeeds, the command fails.
 */
void check_count_query(CheckContext *ctx, const char *name, const char *error);

[[nodiscard]] OracleSession *check_get_oracle_session(CheckContext *ctx, const Step *step);

/* Each function records one result, and returns false only for a failure. `reason` must be a literal. */
bool check_pass(CheckContext *ctx);
bool check_skip(CheckContext *ctx, const char *reason);
bool check_fail(CheckContext *ctx, Failure failure);
/* Passes if `holds`, and otherwise reports `failure`. */
bool check_that(CheckContext *ctx, bool holds, const Failure *failure);
