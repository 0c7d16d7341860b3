/* Executes a script on a private cluster: injects its failures, and carries its other requests across them. */
#pragma once

#include "harness/executor/execute.h"
#include "harness/script/sessions.h"

struct Executor;

typedef struct Disruptions {
    unsigned in_flight[PHASE_COUNT]; /* CREATE and DROP statements */
    ExecuteOptions options;          /* the caller's, with the release of the binary that is running */
    OracleConfig config;             /* of the executor's oracle */
    Vec(Sessions) retired_sessions;  /* a fiber may still refer to them */
} Disruptions;

/* Call before the options are used. Does nothing unless the target is private. */
void disruptions_open(struct Executor *ex);
void disruptions_close(struct Executor *ex);

/* Waits until no injected failure is in progress. */
void disruptions_wait(const struct Executor *ex);
/* Executes `request` on the target. If an injected failure interrupts it, it is repeated after the recovery, unless it
 * is a write. If the response is not the server's own, the step's Observation is marked `interrupted`. */
[[nodiscard]] Response disruptions_execute(struct Executor *ex, const Request *request);

/* injection.c: waits for the phase of `fault`, injects it, and counts it. */
[[nodiscard]] Response disruptions_inject(struct Executor *ex, const Request *request, Fault fault);
/* Replaces the oracle if the cluster's release or license is no longer the one that it models. */
void disruptions_update_oracle(struct Executor *ex);
