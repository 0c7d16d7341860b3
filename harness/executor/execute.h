/* The executor: runs a script in a clean database on a target and checks every response. */
#pragma once

#include "harness/executor/failure.h"
#include "harness/target/target.h"
#include "oracle/oracle.h"

/* When a step was in flight, by fiber_get_time() and by get_cluster_generation(). */
typedef struct StepTiming {
    double sent_at, completed_at;
    unsigned generation_before, generation_after;
} StepTiming;

/* Returns a number that changes whenever uncommitted writes may be lost, and that is odd while that is happening. */
[[nodiscard]] unsigned get_cluster_generation(const Target *target);

/* The result of one step. Object names are the ones sent to the target. */
typedef struct Observation {
    const char *sql;                        /* with placeholders expanded; null if the step was not reached */
    Prediction prediction;                  /* from the oracle */
    Response response;                      /* to the step */
    Response explained;                     /* to EXPLAIN (BACKFILL, FORMAT DOT) of a job's CREATE */
    const Prediction *explained_prediction; /* for that EXPLAIN, or null */
    bool has_order, has_flags;
    Edges order;    /* parsed from `explained`, or from `response` if the step is such an EXPLAIN */
    uint32_t flags; /* the union over the new job's fragments */
    CrashInfo crash;
    StepTiming timing;
    bool is_order_observed;         /* a sample of the new job's backfill showed both scans of an edge */
    const PrintedNode *server_plan; /* null until a checker needs it */
    bool has_no_server_plan;        /* the target printed none */
    bool plan_checked;              /* a check was decided on `server_plan` */
    const char *skip_reason;        /* null if the step was sent */
    bool counted;                   /* included in ExecutionCounters.compared */
    bool dropped;                   /* the job of a standalone statement was dropped */
    bool after_recovery;            /* another script triggered a cluster recovery just before this step */
    bool interrupted; /* by an injected failure: `response` is inferred, and an error means that it is in doubt */
    bool has_nonempty_comparison; /* its result, or the rows of its relation, were compared with at least one row */
} Observation;

/* Sent first in a `quick` case that inserts no rows. */
#define MIN_PARALLELISM_SQL "SET streaming_parallelism = 1; SET streaming_max_parallelism = 2"

typedef enum Dispatch {
    DISPATCH_SEND,    /* send the statement, and for a job also its EXPLAIN */
    DISPATCH_EXPLAIN, /* send only the EXPLAIN of a job */
    DISPATCH_AVOID,   /* like DISPATCH_EXPLAIN, because the statement would trigger a known bug */
    DISPATCH_SKIP,    /* send nothing */
    DISPATCH_STOP,    /* send nothing and end the script */
} Dispatch;

typedef Vec(const struct Checker *) CheckerList;

struct ExecutionCounters;

typedef struct ExecuteOptions {
    Release release; /* the release that the oracle models */
    bool debug_assertions;
    CheckerList checkers;   /* from checkers_select() */
    bool observe_only;      /* continue after a step that contradicts its prediction or has no response */
    bool drop_jobs;         /* after the last step, drop the remaining jobs and check for leaks */
    bool keep_going;        /* continue after a record fails its assertion */
    bool quick;             /* for concurrent cases: create jobs in parallel and shorten waits for unlikely events */
    double timeout_seconds; /* per statement; 0 for the default */
    const Failure *retried_failure; /* the failure that this execution is to reproduce, or null */
    /* Decides how to send an EXPECT_ORACLE step. `description` describes the step as a crash on it would be described.
     * If null, every step is sent. */
    Dispatch (*dispatch)(void *context, const Step *step, const Prediction *p, const Failure *description);
    /* Called with the counters so far, before each request. May be null. */
    void (*before_request)(void *context, const struct ExecutionCounters *counters);
    /* Receives the response to an EXPLAIN of each accepted query and job under test. If null, none is sent. */
    void (*record_plan)(void *context, const Response *plan);
    void *context;
} ExecuteOptions;

typedef struct ExecutionCounters {
    uint64_t compared;        /* statements under test that received a response */
    uint64_t expect_accepted; /* subset of `compared` */
    uint64_t expect_unknown;  /* subset of `compared` without a prediction */
    uint64_t plan_checked;    /* statements without a prediction that were checked on the server's plan */
    uint64_t explained;       /* subset of `compared` sent only as EXPLAIN */
    uint64_t jobs_sent;       /* subset of `compared`: job CREATEs, accepted or not */
    uint64_t jobs_created;    /* subset of `jobs_sent`: accepted and checked */
    uint64_t avoided;         /* not sent because of a known bug */
    uint64_t withheld;        /* not sent: the server is not disposable, or the database is outside the case */
    uint64_t rows_checked, orders_monitored, drops_checked;
    /* In workloads: */
    uint64_t concurrent_backfills; /* jobs whose rows were checked, and whose inputs were written during the backfill */
    uint64_t concurrent_orders;    /* subset of `concurrent_backfills` whose order was observed at run time */
    uint64_t refreshes_checked, reads_checked;
    uint64_t writes_acknowledged, writes_refused, writes_in_doubt;
    uint64_t faults_injected;
    uint64_t faults_in_phase[PHASE_COUNT];           /* a failure can land in several phases, or in none */
    uint64_t upgrades, jobs_upgraded;                /* the jobs existed both before and after an upgrade */
    uint64_t backfills_upgraded;                     /* subset of `jobs_upgraded` that was backfilling before it */
    uint64_t reference_queries, reference_relations; /* comparisons with PostgreSQL */
    uint64_t reference_queries_nonempty, reference_relations_nonempty; /* those with an expected row */
} ExecutionCounters;

/* The outcomes of one of the harness's own queries. An error that the case explains counts as a skip instead. */
typedef struct QueryCounters {
    const char *name; /* a literal such as `the event log query` */
    uint64_t succeeded, failed;
    const char *error; /* the first error message, on one line */
} QueryCounters;

typedef struct CheckCounters {
    const struct Checker *checker;
    uint64_t passed, failed, skipped;
    Strings skip_reasons;      /* distinct literals */
    Vec(uint64_t) skip_counts; /* parallel to `skip_reasons` */
    Vec(QueryCounters) queries;
} CheckCounters;

typedef Vec(CheckCounters) CheckCountersList;

typedef struct Execution {
    const char *database, *kafka; /* `database` is null if the target could not run the script */
    Observation *steps;           /* one per record */
    Vec(Failure) failures;
    ExecutionCounters counters;
    CheckCountersList checks; /* one per selected checker, then one for the executor's own queries */
    bool finished;            /* every step was reached */
    bool hit_recovery;        /* a statement was interrupted by a recovery */
    bool recovered;           /* another script triggered a cluster recovery after the last sent step */
    unsigned restarts;        /* the target's restart count when the script started */
    double max_latency;       /* of the slowest response, in seconds */
} Execution;

/* Allocates the result in `a`. Use fiber_each() to run scripts concurrently. A non-disposable target receives only
 * basic setup and EXPLAIN. No target receives a statement that accesses a database outside the script's own. If the
 * target is a binary, a script that injects failures runs on a cluster of its own. */
[[nodiscard]] Execution execute_script(Arena *a, Target *target, const Script *script, const ExecuteOptions *options);
/* True if `script` interferes with concurrent scripts or waits for their jobs, so that it must run alone. */
[[nodiscard]] bool script_needs_isolation(const Script *script);
