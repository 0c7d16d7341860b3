/* Tracks the plans that a server has run, in a fixed-size bitmap so that memory use is constant. */
#pragma once

#include "harness/target/response.h"
#include "oracle/base/prediction.h"

constexpr size_t NOVELTY_BITS = 1 << 22;

typedef struct PlanCoverage {
    uint8_t seen[NOVELTY_BITS / 8];
} PlanCoverage;

typedef enum NoveltyLevel {
    NOVELTY_NONE,
    NOVELTY_PLAN,    /* this combination of operators and flags is new for the job kind */
    NOVELTY_FEATURE, /* the flags, an operator or an operator pair is new for the job kind */
} NoveltyLevel;

[[nodiscard]] NoveltyLevel novelty_classify(PlanCoverage *n, const Prediction *p);
void novelty_record(PlanCoverage *n, const Prediction *p);

typedef struct NewPlanShapes {
    size_t count;
    uint64_t hashes[4]; /* of the first ones */
} NewPlanShapes;

/* Records the shapes in `plan`, a response to EXPLAIN, and adds the new ones to `shapes`. A shape is a path of up to
 * three operators, with their variants and join types, that ignores projections and exchanges. Returns how many are
 * new. */
size_t novelty_record_server_plan(PlanCoverage *n, const Response *plan, NewPlanShapes *shapes);
