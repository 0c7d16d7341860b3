/* The rules of a finding. `avoid` selects the statements that a run must not send, and `recognize` the failures that
 * the finding explains.
 *
 * rule      := line ('\n' line)*          a statement matches if it matches any line
 * line      := condition (' ' condition)*   and a line if it satisfies every condition
 * condition := 'hazard' | ['!'] key '=' value ('|' value)* */
#pragma once

#include "harness/finding/constructs.h"
#include "harness/finding/sql_features.h"
#include "oracle/base/prediction.h"

typedef struct AvoidCondition {
    const struct AvoidKey *key;
    Strings values;
    bool negated;
} AvoidCondition;

typedef Vec(AvoidCondition) AvoidConditions;
typedef Vec(AvoidConditions) AvoidRule;

/* A step that is about to be sent, or that has failed. */
typedef struct CandidateStep {
    Arena *scratch;
    StepRole role;
    const Prediction *prediction; /* null after a failure */
    const Failure *description;   /* from describe_step() */
    StatementHeaders statements;  /* lexed on first use */
    Constructs constructs;        /* listed on first use */
} CandidateStep;

/* `hazard` is the oracle's name for the finding's bug. Returns null, or the reason that `text` is invalid. */
[[nodiscard]] const char *avoid_rule_parse(Arena *a, const char *text, const char *hazard, AvoidRule *rule);
[[nodiscard]] bool avoid_rule_matches(const AvoidRule *rule, CandidateStep *step);
/* Writes a rule from every feature of the statement in `reproducer` that triggers `failure`. Returns null if that
 * statement has no feature that distinguishes it from the ordinary statements of its kind. */
[[nodiscard]] const char *avoid_rule_derive(Arena *a, const Script *reproducer, const Failure *failure);
