/* The test case reducer. It removes steps and SQL spans while a callback confirms that the failure reproduces. */
#pragma once

#include "harness/script/script.h"
#include "oracle/oracle.h"

typedef struct Reducer {
    /* Returns whether `candidate` reproduces the failure. Never called twice for the same script. */
    bool (*test)(void *context, const Script *candidate);
    /* Returns the cells of the result of the last step of `script`, a query. May be null. */
    Strings (*read_rows)(void *context, Arena *a, const Script *script);
    void *context;
    /* A candidate reaches `test` only if its predictions match the original's under both configurations, whose
     * `database` is ignored. */
    OracleConfig configs[2];
    bool keep_last;            /* keep the last step, which is the failing one, and its predicted response */
    bool last_may_pass;        /* but allow that prediction to become a success */
    bool has_specific_message; /* the failure is recognized by its message, whatever the operators */
    bool steps_only;           /* do not edit the text of statements */
    size_t concurrency;        /* maximum number of candidates tested at once; 0 means 1 */
    double deadline;           /* fiber_get_time() time at which the best candidate so far is returned; 0 for none */
    size_t test_count;         /* output: number of calls to `test` */
} Reducer;

typedef enum ReduceScope {
    REDUCE_SUBJECT,    /* the last query */
    REDUCE_QUERIES,    /* the queries and rows of all statements */
    REDUCE_EVERYTHING, /* also the statements, columns, constraints and types */
} ReduceScope;

[[nodiscard]] bool reducer_should_stop(const Reducer *reducer);
/* In both functions `script` must reproduce the failure. They return the smallest candidate that also does, allocated
 * in `a`. This one needs few tests, because the oracle guides it. */
[[nodiscard]] Script reduce_script(Arena *a, Reducer *reducer, const Script *script);
/* This one needs many tests, and leaves nothing in `scope` that one edit could remove. It reads only the callbacks,
 * `configs[1]` and `deadline`. */
[[nodiscard]] Script reduce_greedily(Arena *a, Reducer *reducer, const Script *script, ReduceScope scope);
