/* The totals of a run, as summary.json and as text. docs/formats.md describes the file. */
#pragma once

#include "harness/base/options.h"
#include "harness/executor/execute.h"
#include "harness/triage/case_mix.h"
#include "harness/triage/listing.h"
#include "harness/triage/run_directory.h"

#include <stdio.h>

constexpr unsigned SUMMARY_VERSION = 1;

typedef struct Summary {
    char id[32];                         /* set by the first summary_write */
    const char *target, *server_version; /* the version may be null */
    bool live, debug_assertions;
    Release release;
    Bitset inverted_behaviors; /* those in which the oracle differs from `release` */
    uint64_t seed;
    Shard shard;
    double seconds, cpu_seconds;
    bool complete;                /* false while running, and therefore if the process was killed */
    bool interrupted;             /* by a signal */
    const char *failure;          /* why the run could not complete, or null */
    bool write_failed;            /* `failure` is a file write error */
    const char *replay_arguments; /* `replay` arguments that select the same target, or null */
    Strings notes;
    uint64_t cases, restarts;
    uint64_t unreduced_suspects; /* wrong results that contain a finding's trigger, and that triage had no time for */
    uint64_t unreduced_others;   /* the other wrong results that it had no time or room for */
    unsigned server_count;       /* of the servers that ran cases */
    uint64_t plan_shapes;        /* distinct, in the plans that the servers printed */
    double longest_idle_seconds; /* the longest time in which no statement and no rows were compared */
    CaseMix case_mix;
    ExecutionCounters counters;
    CheckCountersList checks;
    uint64_t refresh_views, orders; /* accepted refresh views; accepted statements whose order has edges */
    Map errors, unknown_reasons;    /* map to uint64_t counts */
    Map nonempty_views;             /* the set of hashes of the views that were compared with at least one row */
    uint64_t *grammar_rules;        /* grammar_count_rules() counts, or null */
    uint64_t *oracle_rules;         /* get_rule_count() counts, or null */
    Findings findings;              /* only those with hits are written */
    Findings fixed;                 /* open findings that no longer reproduce */
    Findings unconfirmed;           /* non-crash failures that did not reproduce; they do not affect the exit status */
    Findings pending;               /* failures that the run stopped before retrying; they make it incomplete */
} Summary;

/* Initializes the fields of `s` that describe `target`. */
void summary_init(Summary *s, Arena *a, const Target *target, Release release);
/* Increments the uint64_t that `counts` maps `key` to. The number of keys is bounded. */
void increment_count(Arena *a, Map *counts, const char *key);
void summary_add_execution(Summary *s, Arena *a, const Script *script, const Execution *run);
[[nodiscard]] bool summary_write(Summary *s, const char *output_directory, GError **error);
void summary_print(const Summary *s, const char *output_directory, FILE *stream);
[[nodiscard]] Status summary_get_status(const Summary *s);

/* Returns the list for findings with `status`. */
[[nodiscard]] Findings *summary_get_findings(Summary *s, EntryStatus status);
/* Prints the bugs, then the behavior changes; only the new ones unless `all` is set. `output_directory` may be null. */
void summary_print_findings(const Summary *s, const char *output_directory, bool all, FILE *stream);
