/* Repeats a check on the plan that the server prints, where the model's plan is unknown or its prediction fails.
 * Agreement there means that the server's planner changed; disagreement is a bug in the feature under test. */
#pragma once

#include "harness/executor/checker.h"

typedef enum Comparison { COMPARISON_UNPREDICTED, COMPARISON_EQUAL, COMPARISON_DIFFERENT } Comparison;

/* What a prediction from the server's plan is for. */
typedef enum PlanSubject { SUBJECT_EXPLAIN, SUBJECT_CREATE, SUBJECT_FLAGS } PlanSubject;

typedef struct PlanComparison {
    PlanSubject subject;
    Step conn_step;      /* an idle connection with the step's session variables */
    Failure description; /* its position names the step */
    const Prediction *prediction;
    const void *observed;
    /* Compares `observed` with `p`, and completes `failure` if they differ. */
    Comparison (*compare)(Arena *a, const Prediction *p, const void *observed, Failure *failure);
    const char *skip_reason; /* a literal, for when neither plan gives a prediction */
} PlanComparison;

/* Records one result, like check_that(). */
bool check_on_both_plans(CheckContext *ctx, const PlanComparison *c);

/* Returns the connection on which `exchange` was sent. */
[[nodiscard]] Step exchange_get_connection(const Exchange *exchange);
