/* Runs a series of similar scripts in one database. Creating a table takes as long as hundreds of batch queries, so the
 * steps that a script shares with the previous one are kept, and only the others are undone and sent. Undoing leaves
 * traces in storage, so a failure must be confirmed with execute_script(). */
#pragma once

#include "harness/executor/execute.h"

typedef struct IncrementalExecution IncrementalExecution;

/* Its pointers are valid until the next call on the execution. */
typedef struct IncrementalResult {
    Vec(Failure) failures; /* their positions and earlier statements do not refer to the script */
    Response response;     /* to the last step that was sent */
} IncrementalResult;

/* True if `script` only creates tables, indexes, views and sinks, sets variables, writes and reads, on one connection.
 */
[[nodiscard]] bool incremental_supports_script(const Script *script);
/* The database is created on first use. `options` must outlive the result. */
[[nodiscard]] IncrementalExecution *incremental_new(Target *target, const ExecuteOptions *options);
/* Stops at the first step that is not accepted. If `query_checker` is not null, batch queries are
 * passed to no other checker of rows. */
[[nodiscard]] IncrementalResult incremental_run(IncrementalExecution *e, const Script *script,
                                                const struct Checker *query_checker);
/* Drops the database. `e` may be null. */
void incremental_free(IncrementalExecution *e);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IncrementalExecution, incremental_free)
