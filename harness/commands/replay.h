/* The state of `rwconform replay`. command_replay.c schedules the cases, and replay_verdict.c reports each. */
#pragma once

#include "common/text.h"
#include "harness/script/slt.h"
#include "harness/triage/in_flight.h"
#include "harness/triage/known.h"
#include "harness/triage/summary.h"

typedef enum ReplayResult {
    REPLAY_PASSED,
    REPLAY_PARTIAL,  /* nothing failed, but something was not checked */
    REPLAY_ACCEPTED, /* only accepted changes differ */
    REPLAY_REPRODUCED,
    REPLAY_FIXED,
    REPLAY_UPDATED,
    REPLAY_SKIPPED,
    REPLAY_NOT_RUN,
    REPLAY_UNREADABLE,
    REPLAY_FAILED,
    REPLAY_RESULT_COUNT,
} ReplayResult;

typedef struct ReplayItem {
    const Script *script; /* with the expectations of the target's release */
    const Script *file;   /* with those of every release */
    Finding *finding;     /* null if the case is not a finding */
    bool done;
    bool ran_alone;               /* to its end, or to a failure */
    Findings concurrent_failures; /* seen while other cases ran */
    Strings peers;                /* the names of those cases */
} ReplayItem;

typedef struct Replay {
    Triage triage;
    Findings corpus;
    gboolean update; /* rewrite each .slt file with the target's responses, and write one for each .sql file */
    const char *output_directory; /* or null */
    SltOptions slt;
    Arena *arena;
    Strings read_errors; /* one for each file that cannot be read */
    Vec(ReplayItem) items;
    Text output; /* the verdicts, which are printed after the checks that never succeeded */
    bool serial; /* cases run one at a time */
    GQueue in_flight;
    Summary summary;
    struct Recorder *recorder;
    size_t counts[REPLAY_RESULT_COUNT], done_count;
    const char *write_error; /* the first one */
} Replay;

/* One execution of a case, with its failures classified. */
typedef struct ReplayAttempt {
    Arena *arena;
    Execution run;
    bool reproduced;            /* the case is a finding, and failed as its header says */
    Vec(Failure) unexpected;    /* neither that finding nor an accepted change */
    Findings accepted;          /* the accepted changes that explain the other failures */
    const Record *last_checked; /* if set, an accepted change of its outcome invalidates the later records */
} ReplayAttempt;

[[nodiscard]] const char *replay_get_result_name(ReplayResult result);
void replay_keep_error(Replay *r, const GError *error);
/* Returns why `run` ended at a record that was not sent, or null. */
[[nodiscard]] const char *replay_find_unsent_record(Arena *a, const Script *script, const Execution *run);
[[nodiscard]] Finding *replay_build_finding(Replay *r, const ReplayItem *item, const ReplayAttempt *attempt,
                                            const Failure *failure, unsigned reproduced);
void replay_report_skipped(Replay *r, ReplayItem *item, const char *reason);
void replay_report_attempt(Replay *r, ReplayItem *item, const ReplayAttempt *attempt);
/* Reports the concurrent failures of `item` that no case showed alone. Call it after every case has run. */
void replay_report_unconfirmed(Replay *r, ReplayItem *item);
