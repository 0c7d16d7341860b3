/* Tracks what a script has done on the target so far. The executor updates it, and checkers read it. */
#pragma once

#include "harness/executor/execute.h"
#include "harness/executor/objects.h"

/* Connection n has pooled connections n + SLOT_STRIDE, n + 2 * SLOT_STRIDE, ..., with the same session variables. */
constexpr unsigned SLOT_STRIDE = 1 << 16;
constexpr unsigned POOL_SIZE = 8;
/* For catalog queries, unaffected by the script's session variables. Higher numbers are free for checkers. */
constexpr unsigned CATALOG_CONNECTION = SLOT_STRIDE * POOL_SIZE;

typedef struct ScriptConnection {
    unsigned number;
    bool other_database;
    Strings settings;         /* accepted SET statements */
    size_t synced[POOL_SIZE]; /* number of `settings` applied to each pool slot */
    bool busy[POOL_SIZE];
    unsigned closed_count; /* pool slots that a panic has closed; they stay busy */
    RateLimits rate_limits;
    bool in_transaction;
    bool pinned; /* has had state that SET cannot replicate: a transaction or a temporary source */
} ScriptConnection;

typedef struct CaseState {
    Arena *arena;
    const Observation *steps; /* one per record */
    size_t step_index;        /* the current step */
    bool stopped;             /* by a signal, or by a failure that leaves the target's state unknown */
    bool flushed;             /* the harness has run FLUSH since the last step */
    size_t write_count;       /* accepted statements that write rows */
    Vec(ScriptConnection *) connections;
    Objects objects;
    Objects standalone_jobs; /* still running */
    Objects dropped_jobs;    /* standalone jobs that were dropped */
    Strings statement_kinds;
    Strings accepted_sql;
    bool is_workload;        /* see script_is_workload(); `between_steps` is then called only after the last step */
    struct History *history; /* shared by the checkers of a workload, or null */
    bool uses_background_ddl, has_swap;
    bool may_have_lost_objects;   /* a statement can have dropped or renamed an object that is still in `objects` */
    bool has_throttled_statement; /* an in-flight CREATE sets a low rate limit */
} CaseState;

[[nodiscard]] ScriptConnection *case_get_connection(CaseState *state, const Step *step);
/* True if a low rate limit is active, in which case long waits are expected. */
[[nodiscard]] bool case_is_throttled(const CaseState *state);
/* Returns the lowest rate limit, in rows per second, that can delay `statement` on the connection of `conn_step`, or
 * INFINITY. Appends the objects whose rows it waits for to `upstream`, unless the limit can delay any statement. */
[[nodiscard]] double case_get_rate_limit(CaseState *state, const Step *conn_step, const Statement *statement,
                                         Objects *upstream);
/* Applies an accepted step. Returns the created object, or null. */
Object *case_apply_step(CaseState *state, size_t record, const Step *step, const Statement *statement);
/* Describes a step for a signature, or all existing objects if `statement` is null. */
[[nodiscard]] Failure describe_step(const CaseState *state, size_t record, const Statement *statement);
/* Describes `job` for a signature. */
[[nodiscard]] Failure describe_job(const CaseState *state, const Object *job, FailureKind kind, FailureField field);
