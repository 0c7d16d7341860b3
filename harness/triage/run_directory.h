/* The output directory of a run. Several runs may share one, in sequence or concurrently: summary.json belongs to the
 * run that started last, the other summaries are in EARLIER_RUNS_DIRECTORY, and no finding's file is overwritten. */
#pragma once

#include "harness/finding/finding.h"

#define EARLIER_RUNS_DIRECTORY "earlier-runs"

typedef enum EntryStatus {
    ENTRY_NEW,
    ENTRY_PENDING,     /* the run stopped before it could retry the failure */
    ENTRY_UNCONFIRMED, /* the failure did not recur in isolation */
    ENTRY_FIXED,
    ENTRY_KNOWN,
    ENTRY_STATUS_COUNT,
} EntryStatus;

typedef struct EntryStatusInfo {
    const char *name;
    const char *subdirectory, *list; /* of its file; its key in summary.json */
    bool is_confirmed;
    int priority; /* reports list the highest first, and give it to a finding that has several statuses */
} EntryStatusInfo;

[[nodiscard]] const EntryStatusInfo *entry_get_status_info(EntryStatus status);

/* Returns a unique ID that starts with the current time. */
[[nodiscard]] const char *run_create_id(Arena *a);
/* Writes `json`, the summary of run `id`. The first call moves the summary of any other run out of its way. */
[[nodiscard]] bool run_directory_write_summary(const char *directory, const char *id, const char *json, GError **error);
/* Writes `f` under an unused name, or reuses an identical file, and sets its `path`, allocated in `a`. A new bug also
 * gets its report text. */
bool run_directory_store_finding(Arena *a, const char *directory, Finding *f, EntryStatus status, GError **error);
/* Deletes the files of `f`. */
void run_directory_delete_finding(const char *directory, const Finding *f);
/* Returns whether several runs have written to `directory`, so that another summary may name a file of this run. */
[[nodiscard]] bool run_directory_is_shared(const char *directory);
