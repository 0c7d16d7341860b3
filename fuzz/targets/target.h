/* The fuzz targets. Each is a plain function, shared by the engines and the tests. */
#pragma once

#include "fuzz/mutator.h"
#include "fuzz/signals.h"
#include "harness/triage/novelty.h"

constexpr unsigned MAX_GRAMMAR_RULES = 2048;

/* State saved next to the corpus, so that a campaign can resume. */
typedef struct FuzzHistory {
    Signals sent;                   /* signals of the inputs that the live target has sent to the server */
    int64_t found_at[SIGNAL_COUNT]; /* Unix time in nanoseconds of each signal's first hit, or 0 */
} FuzzHistory;

/* The response of `rwconform fuzz` to an input of the live target. */
typedef struct RelayResponse {
    bool has_new_finding;
    NewPlanShapes shapes;
} RelayResponse;

/* An input for which the server printed new plan shapes. An engine runs an input again and expects the same coverage.
 */
typedef struct ShapeCacheEntry {
    uint64_t input_hash;
    NewPlanShapes shapes;
} ShapeCacheEntry;

/* A target's counters. The engine process shares them with `rwconform fuzz` through a memory-mapped file. */
typedef struct FuzzCounters {
    uint64_t inputs;
    uint64_t predicted, expect_accepted, expect_unknown; /* statements under test */
    uint64_t grammar_rules[MAX_GRAMMAR_RULES];
    uint64_t oracle_rules[BITSET_CAPACITY];
    uint64_t last_sent;                /* value of `inputs` when the live target last sent an input */
    ShapeCacheEntry shape_cache[4096]; /* indexed by the input hash */
    FuzzHistory history;
} FuzzCounters;

/* The execution of one input. */
typedef struct FuzzIteration {
    Arena *arena;
    FuzzCounters *counters;
    const char *temp_dir; /* private temporary directory; null to use the user's cache directory */
    const char *socket;   /* path of the relay socket of `rwconform fuzz`, or null */
    Signals signals;
    const char *violation; /* the violated property on the first line, then details; or null */
} FuzzIteration;

typedef void FuzzTarget(FuzzIteration *t, Bytes input);

/* Generates a case from choices, predicts it, and checks the oracle's invariants. */
FuzzTarget fuzz_cases;
/* Passes arbitrary text to the oracle as a SQL file. */
FuzzTarget fuzz_sql;
/* Passes arbitrary bytes to the parser of each file format. */
FuzzTarget fuzz_formats;
/* Runs fuzz_cases, then sends the input to a live server if it has a new signal. The server's new plan shapes
 * are signals too. */
FuzzTarget fuzz_live;

/* Sets `t->violation` unless it is already set. */
[[gnu::format(printf, 2, 3)]] void fuzz_fail(FuzzIteration *t, const char *format, ...);
/* Counts prediction `p`, adds its signals, and checks the invariants of all predictions. */
void fuzz_record_prediction(FuzzIteration *t, const char *sql, size_t len, const Prediction *p, bool under_test);

/* Sets `found_at` for each new signal of `t`. Returns the latest `found_at` among all its signals. */
int64_t fuzz_timestamp_signals(FuzzIteration *t);

/* Environment variables that `rwconform fuzz` sets for an engine process. */
#define ENV_COUNTERS "RWCONFORM_FUZZ_TALLY"
#define ENV_TEMP_DIR "RWCONFORM_FUZZ_SCRATCH"
#define ENV_SOCKET "RWCONFORM_FUZZ_SOCKET"
/* Prefix of the output line that reports a violation. */
#define VIOLATION_PREFIX "BROKEN PROPERTY: "
/* The live target's violation; its finding has already been stored. */
#define DIVERGENCE "the server diverges from the oracle"
