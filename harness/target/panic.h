/* Parses the Rust panic reports in a server's logs, and attributes them to statements and to crashes. */
#pragma once

#include "harness/target/log.h"
#include "harness/target/target.h"

typedef struct Panic {
    CrashInfo info;       /* `message` is only the first line */
    const char *thread;   /* its name, or empty */
    const char *body;     /* the whole message, followed by the rest of the report */
    LogOffset start, end; /* `end` is in the last backtrace frame, which the server may write seconds after `start` */
} Panic;
typedef Vec(Panic) Panics;

/* Returns the panic reports in `chunks`, in the order of each chunk. */
[[nodiscard]] Panics parse_log_panics(Arena *a, const LogChunks *chunks);

/* The panics that the frontend caught and reported to a client. A zero-initialized set is empty. */
typedef struct CaughtPanic {
    LogOffset start;
    bool has_statement; /* false if it cannot be told apart from a concurrent panic with the same message */
} CaughtPanic;
typedef Vec(CaughtPanic) CaughtPanics;

/* Finds the panic that `response` reports among `panics`, which were logged after its statement was sent, and adds it
 * to `caught`, allocating in `a`. Returns false if there is none. `*info` has no location if that is ambiguous. */
bool claim_caught_panic(Arena *a, CaughtPanics *caught, const Panics *panics, const Response *response,
                        CrashInfo *info);

/* Returns the panic that ended the server, or null. The server was running at `alive`. Unless `may_have_aborted`, only
 * a panic in a thread that never catches one is considered. */
[[nodiscard]] const Panic *find_fatal_panic(const Panics *panics, const CaughtPanics *caught, const LogPosition *alive,
                                            bool may_have_aborted);

[[nodiscard]] CrashInfo crash_info_copy(Arena *a, const CrashInfo *crash);
