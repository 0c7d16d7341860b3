/* The offline part of the reducer: shrinks a script as far as the oracle and previously failed candidates allow. */
#pragma once

#include "harness/reducer/reduce.h"
#include "oracle/base/prediction.h"

/* A partially reduced script. Each record's `line` is its index in the original. */
typedef struct ReduceCandidate {
    Script script;
    Strings features; /* from the predictions: operators, options, known bugs, statement kinds */

    /* The change that produced this candidate: */
    size_t origin;   /* the `line` of the step that changed */
    Strings removed; /* the tokens removed */
    Strings lost;    /* the features removed */
} ReduceCandidate;
typedef Vec(ReduceCandidate) CandidateChain;

typedef struct StepOutcome {
    Outcome outcome;
    const char *template; /* of the error message, or of the reason for an unknown outcome */
} StepOutcome;

typedef struct Shrinker {
    Arena *arena;
    const Reducer *reducer;
    Vec(StepOutcome) outcomes[2]; /* predicted for each original step, per release */
    CandidateChain failures;      /* changes that did not reproduce; their supersets are not tried */
    bool conservative;            /* keep the most likely causes: known bugs, refresh options and the last step */
} Shrinker;

[[nodiscard]] ReduceCandidate shrinker_start(Shrinker *s, const Script *script);
/* Returns a chain of decreasing candidates, each one change from its predecessor. */
[[nodiscard]] CandidateChain shrinker_build_chain(Shrinker *s, const ReduceCandidate *from);
void shrinker_exclude(Shrinker *s, const ReduceCandidate *failed);
