/* Samples the status, progress and committed epoch of a case's jobs while its steps run. */
#pragma once

#include "harness/executor/checker.h"

typedef struct EpochSample {
    uint64_t job, database; /* the committed epochs of the job and of its database's newest table */
} EpochSample;

typedef struct JobStatus {
    const char *name;
    bool is_listed, is_created; /* in the last sample */
    const char *progress;       /* of its backfill in the last sample, as the server words it */
    double last_creating_at;    /* when the last sample that showed it unfinished was requested, or 0 */
    double created_at;          /* when the first sample that showed it finished arrived, or 0 */
    Vec(EpochSample) epochs;    /* one for each sample that showed it finished */
} JobStatus;

typedef struct JobMonitor {
    CheckContext *context;
    Vec(JobStatus *) jobs;
    uint64_t database_epoch; /* in the last sample */
    Fiber *fiber;
    Condition wakeup;
    bool stop_requested;
} JobMonitor;

void job_monitor_start(JobMonitor *monitor, CheckContext *ctx);
void job_monitor_stop(JobMonitor *monitor);
/* Takes a sample. Returns false if the query failed. Call it only while the monitor is stopped. */
bool job_monitor_sample(JobMonitor *monitor);
/* Returns the status of `job`, which is all zeros if no sample has shown it. */
[[nodiscard]] JobStatus *job_monitor_get(JobMonitor *monitor, const Object *job);

/* Waits until `job` has finished its backfill and, if it is a refresh view, has committed `epoch`. It waits for as long
 * as the job makes progress, and otherwise reports a hang. Returns false after a failure or a skip. */
[[nodiscard]] bool job_monitor_await(JobMonitor *monitor, CheckContext *ctx, const Object *job, uint64_t epoch);
/* Adds the records that make a reproducer wait in the same way. */
void job_add_wait_records(CheckContext *ctx, const Object *job, Failure *failure);

/* Decides when a wait has seen no progress for too long. A slow server commits few checkpoints, so both the time and
 * the number of checkpoints must have passed. */
typedef struct StallDetector {
    double timeout_seconds;
    const char *progress;
    double started_at, progress_at;
    unsigned checkpoint_count; /* since `progress_at` */
} StallDetector;

typedef enum WaitState { WAIT_CONTINUES, WAIT_STALLED, WAIT_TOO_SLOW } WaitState;

/* Records one checkpoint, after which the state of the work was `progress`. */
[[nodiscard]] WaitState stall_detector_update(StallDetector *detector, CheckContext *ctx, const char *progress);
