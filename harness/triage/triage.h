/* Turns a failing script into a finding by rerunning it in fresh databases and reducing it. */
#pragma once

#include "harness/executor/execute.h"
#include "harness/finding/finding.h"

typedef struct Triage {
    Target *target;
    Release release;       /* the release that the oracle models */
    double timeout;        /* in seconds; 0 for the default */
    double deadline;       /* for reduction, on the monotonic clock; 0 for none */
    const Findings *known; /* or null */
} Triage;

/* One reproduction of a failure. */
typedef struct Reproduction {
    Script script;     /* the steps up to the failure */
    Script reproducer; /* the same steps with assertions */
    Failure failure;
    double max_latency; /* in seconds, over the responses received */
} Reproduction;

/* Runs `script` in isolation. Returns whether it fails with the cause of `expected`, or at all if that is null. */
[[nodiscard]] bool triage_reproduce(Arena *a, const Triage *t, const Script *script, const Failure *expected,
                                    Reproduction *reproduction);
/* Like triage_reproduce(), and adds the counters of the run to `checks` unless that is null. */
[[nodiscard]] bool triage_reproduce_with_counters(Arena *a, const Triage *t, const Script *script,
                                                  const Failure *expected, Reproduction *reproduction,
                                                  CheckCountersList *checks);
/* Sets in `failure` the difference between the modeled release and the target's, if any, that explains the response to
 * the last of `steps`. An internal error that the target's release intends becomes a mismatch. */
void triage_attribute_mismatch(Arena *a, const Triage *t, const Script *steps, Failure *failure);
/* Builds a finding and its header for a failure that occurred `reproduced` times in `attempts` runs. */
[[nodiscard]] Finding triage_build_finding(Arena *a, const Triage *t, const Reproduction *reproduction,
                                           unsigned reproduced, unsigned attempts);

/* reduction.c */
/* Reduces `confirmed`, then measures how often the result reproduces the failure. */
[[nodiscard]] Finding triage_reduce(Arena *a, const Triage *t, const Reproduction *confirmed);

/* A database in which the wrong results of one case are reduced in turn, so that its tables are created once. */
typedef struct ReductionDatabase ReductionDatabase;
[[nodiscard]] ReductionDatabase *reduction_database_new(const Triage *t);
/* `database` may be null. */
void reduction_database_free(ReductionDatabase *database);
/* Reduces only the query of the wrong result `first`. Returns false if it does not recur in `database`. The result has
 * no `reproducer`. */
[[nodiscard]] bool triage_reduce_query(Arena *a, const Triage *t, ReductionDatabase *database,
                                       const Reproduction *first, Reproduction *reduced);
