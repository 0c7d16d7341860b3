/* Differences between two targets, grouped by cause, with a minimal example per group. */
#pragma once

#include "harness/executor/record.h"
#include "harness/finding/finding.h"
#include "harness/usersql/missing.h"
#include "harness/usersql/usersql.h"

#include <stdio.h>

enum { OLD, NEW, SIDES };

/* In descending order of severity. */
typedef enum ChangeKind {
    CHANGE_CRASHING,
    CHANGE_REJECTED,
    CHANGE_ACCEPTED,
    CHANGE_FIXED,
    CHANGE_ORDER,
    CHANGE_FLAGS,
    CHANGE_MESSAGE,
    CHANGE_NOTICES,
    CHANGE_KINDS,
} ChangeKind;

static const char *const CHANGE_KIND_NAMES[CHANGE_KINDS] = {"newly crashing", "newly refused", "newly accepted",
                                                            "fixed",          "another order", "other flags",
                                                            "reworded",       "other notices"};

/* The sections of the report, in order. */
typedef enum ChangeCategory { CATEGORY_BUG, CATEGORY_FIXED_BUG, CATEGORY_BEHAVIOR, CATEGORY_COUNT } ChangeCategory;

/* One statement whose response differs between the two sides. */
typedef struct Change {
    ChangeKind kind;
    size_t record;
    const char *responses[SIDES];
    int behavior;       /* index of the release table row that explains it, or -1 */
    const Finding *bug; /* the known bug that explains it, or null */
    ChangeCategory category;
    bool expected;     /* the oracle predicts a difference, and each side matched its prediction */
    bool compound;     /* it has several causes, so it is a poor example */
    const char *cause; /* grouping key */
} Change;

typedef struct DiffCounters {
    size_t compared;
    size_t unknown;   /* one side is the oracle, and its outcome is unknown */
    size_t unchecked; /* subset of `unknown` with a backfill order or a refresh option */
    size_t unsent;    /* skipped on one side, or not reached */
    size_t omitted; /* subset of `unsent` that creates a relation or was not analyzed, or depends on such a statement */
    size_t dependent; /* they depend on an earlier statement that changed or that both sides reject */
    size_t rejected;  /* subset of `compared` that both sides reject identically */
} DiffCounters;

/* A statement with no detected change, for which the comparison is inconclusive. */
typedef struct Caveat {
    size_t record;
    const char *reason;
} Caveat;

typedef struct Comparison {
    Vec(Change) changes;
    Vec(Caveat) caveats;
    DiffCounters counters;
    bool executed; /* both sides could run the script */
    bool unstable; /* a server crashed or stalled, possibly because of another script */
    Execution runs[SIDES];
} Comparison;

typedef struct Example {
    Change change;
    Script script; /* ends with the changed statement */
} Example;

typedef struct ChangeGroup {
    Example example;            /* for the group's primary ChangeKind */
    Example best[CHANGE_KINDS]; /* not reduced */
    size_t counts[CHANGE_KINDS];
    Strings locations; /* of the user's statements */
    bool unreproduced; /* the example did not reproduce the change */
} ChangeGroup;

/* `Diff d = {.arena = a, .sides = {old, new}}` */
typedef struct Diff {
    Arena *arena;
    Target *sides[SIDES];
    Findings corpus;
    Recorder *recorder; /* records the old side's responses; may be null */
    Vec(ChangeGroup *) groups;
    DiffCounters counters, user_counters; /* for all statements, and for the user's statements */
    size_t script_count, unexecuted_count;
    size_t unread_count;      /* the .slt files that are invalid or cannot be executed */
    CheckCountersList checks; /* the harness's own queries, on both sides */
    Strings notes, caveats;   /* `caveats` covers only the user's statements, each with its location */
} Diff;

typedef struct DiffScript {
    Script script;
    const char **locations; /* for user SQL, `file:line` of each record; else null */
    Map omitted;            /* for user SQL, the location of each omitted statement by the name that it creates */
    bool generated;         /* if so, known crashes and unnecessary jobs are skipped to save time */
} DiffScript;

/* Runs one script on both sides, one statement at a time. The result is allocated in `a`. */
[[nodiscard]] Comparison compare_sides(Arena *a, Target *const sides[SIDES], const Findings *corpus,
                                       const DiffScript *input);
/* Returns the standalone statements that both releases should accept identically, so EXPLAIN suffices. */
[[nodiscard]] Map find_explain_only_statements(Arena *a, Target *const sides[SIDES], const Script *script);
/* Attributes each change of `c` to a behavior or to a bug of `corpus`, given whether each side matched its prediction.
 */
void find_causes(Arena *a, Target *const sides[SIDES], const Findings *corpus, const Script *script, Comparison *c);
/* Whether a behavior or a known bug explains `change`. */
[[nodiscard]] bool change_is_explained(const Change *change);

/* Compares the scripts that `build_script` returns for indexes 0 to `count` - 1. */
void diff_run(Diff *d, size_t count, DiffScript (*build_script)(void *context, Arena *a, size_t i), void *context);
/* Reduces each group's example, and sorts the groups. */
void diff_minimize(Diff *d);
/* Builds a script of `statements` with connectors replaced, and records each replacement or omission in `d`. */
[[nodiscard]] DiffScript diff_build_user_script(Diff *d, const UserStatements *statements, const char *database);

void diff_print_text(Diff *d, FILE *out);
void diff_print_json(Diff *d, FILE *out);
