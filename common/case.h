/* A test case: a sequence of SQL steps, generated or read from a file. */
#pragma once

#include "common/fault.h"
#include "common/vec.h"

/* Placeholders in a step's SQL, substituted before execution. */
#define CASE_KAFKA "${RWCONFORM_KAFKA}" /* the broker's address */
#define CASE_DATABASE "$__DATABASE__"   /* the case's own database; a second one is CASE_DATABASE "_other" */
/* Followed by a positive number: a Kafka topic that exists only during the case. */
#define CASE_TOPIC CASE_DATABASE "_topic"

typedef enum StepRole {
    STEP_SETUP,      /* creates the schema, sets a variable or loads rows; later steps depend on it */
    STEP_STANDALONE, /* creates a job that no later step references; may be explained, skipped or dropped */
    STEP_LIFECYCLE,  /* under test, order-dependent: creates or modifies an object that later steps use */
    STEP_QUERY,      /* a batch query under test; may be skipped, and may run concurrently with its neighbors */
    STEP_VIEW,       /* creates a view that stays until the end; concurrent with the neighbors that it does not read */
} StepRole;

/* True if the case can continue when such a step is skipped, is rejected, or panics the frontend. */
[[nodiscard]] static inline bool is_role_independent(StepRole role)
{
    return role == STEP_QUERY || role == STEP_VIEW;
}

/* True if the objects that such a step creates are under test and outlive the step. */
[[nodiscard]] static inline bool is_role_tracked(StepRole role)
{
    return role == STEP_LIFECYCLE || role == STEP_VIEW;
}

typedef struct Step {
    const char *sql; /* one statement, without its semicolon */
    StepRole role;
    unsigned connection; /* 0 is the default; each number has its own session variables */
    bool other_database; /* sent to the case's second database */
    /* The script continues while the step waits or runs. The steps of one connection keep their order. */
    bool concurrent;
    unsigned delay_ms; /* how long its connection is idle before the step */
    unsigned topic;    /* if nonzero, the step is a query whose rows are produced to this CASE_TOPIC */
    Fault fault;       /* unless its kind is FAULT_NONE, the step injects this failure, and `sql` is FAULT_SQL */
} Step;

typedef struct Case {
    Vec(Step) steps;
} Case;
