/* Further servers like one that was started from a binary, and the injection of failures into them. */
#pragma once

#include "harness/target/log.h"
#include "harness/target/target.h"

/* Starts another server from the binary of `t`, with its layout and its probed behaviors. `t` must outlive it. */
[[nodiscard]] Target *target_clone(const Target *t, GError **error);

/* Starts a cluster for `script` alone, with a persistent store and the nodes that its failures need. Waits while `t`
 * has `max_private_count` of them. If `script` upgrades the cluster, it starts from the old binary of `t`. */
[[nodiscard]] Target *target_open_private(Target *t, const Script *script, GError **error);
void target_close_private(Target *t, Target *private_target);
/* Returns whether the private cluster `t` has yet to be upgraded from the old binary. */
[[nodiscard]] bool target_runs_old_binary(const Target *t);
/* Removes the failure steps of `script` if it could not get a private cluster at once. An upgrade is never removed. */
void target_admit_script(Arena *a, const Target *t, Script *script);

/* Returns whether a failure of `kind` would change the private cluster `t`, which keeps at least one compute node. */
[[nodiscard]] bool target_can_inject(const Target *t, FaultKind kind);
/* Injects a failure into the private cluster of `env`, and waits until its database passes barriers again. The response
 * is RESPONSE_DISCONNECTED if a node crashed, and RESPONSE_TIMEOUT if the cluster did not recover within `seconds`. */
[[nodiscard]] Response target_inject_fault(CaseEnvironment *env, Arena *a, FaultKind kind, double seconds);

/* No catalog relation shows a running refresh, but the log of a private cluster does. */
[[nodiscard]] LogPosition target_get_log_position(const Target *t, Arena *a);
/* Returns whether a refresh started after `since`, and none has ended after that start. */
[[nodiscard]] bool target_is_refreshing(const Target *t, const LogPosition *since);

/* Describes the state of a disposable server that appears to hang, as it was before its restart if `restart_count` is
 * no longer `cluster.restarts`. Returns null for any other target. */
[[nodiscard]] const char *target_collect_evidence(Target *t, Arena *a, unsigned restart_count);
