/* The safety guard decides whether a step may be sent. It allows what it understands and withholds the rest. */
#pragma once

#include "common/case.h"
#include "harness/usersql/references.h"
#include "oracle/base/prediction.h"

/* The state for one execution of a script. */
typedef struct Guard {
    const char *database;   /* the case's database; it also owns the one with the suffix `_other` */
    const char *kafka;      /* the test broker's address, or null */
    bool disposable;        /* jobs under test and cluster-wide statements are allowed */
    SqlFunctions functions; /* its arena also holds the reasons */
} Guard;

typedef struct GuardDecision {
    const char *reason; /* why the step must not be sent; null if it may be */
    bool can_explain;   /* the step may be sent with an EXPLAIN prefix */
} GuardDecision;

/* `sql` is the final text, after every substitution; it may hold several statements. `p` is its prediction. */
[[nodiscard]] GuardDecision guard_check_step(Guard *guard, const char *sql, StepRole role, const Prediction *p);
