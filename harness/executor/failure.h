/* An observed failure of a target. harness/finding decides whether two failures have the same cause. */
#pragma once

#include "common/bitset.h"
#include "harness/script/script.h"

typedef enum FailureKind {
    FAILURE_MISMATCH,
    FAILURE_PANIC, /* in the frontend; the server keeps running */
    FAILURE_CRASH,
    FAILURE_HANG,
    FAILURE_RECOVERY,
    FAILURE_INTERNAL, /* an internal error in response to valid SQL */
    FAILURE_ROWS,
    FAILURE_ORDER, /* at run time; a wrong planned order is a mismatch */
    FAILURE_LEAK,
    FAILURE_CATALOG,
    FAILURE_KIND_COUNT,
} FailureKind;

/* The field of a response that differs, or the phase in which the failure occurred. */
typedef enum FailureField {
    FIELD_OPERATION, /* see Failure.operation */
    FIELD_OUTCOME,
    FIELD_MESSAGE,
    FIELD_SQLSTATE,
    FIELD_NOTICES,
    FIELD_ORDER,
    FIELD_FLAGS,
    FIELD_ROWS,
    FIELD_WAITING, /* during a harness query */
    FIELD_CLEANUP, /* while the case's databases were dropped */
    FIELD_BACKFILL,
    FIELD_REFRESH,
    FIELD_COUNT,
} FailureField;

/* The result of checking an edge or flag mismatch again on the plan that the server prints. */
typedef enum PlanCheck {
    PLAN_NOT_CHECKED,
    PLAN_AGREES,    /* the response follows from the server's plan, so the planner changed */
    PLAN_DISAGREES, /* it does not, so the feature under test has a bug */
} PlanCheck;

/* The features of the case that a failure may require. Each is a sorted set. */
typedef struct FailureTraits {
    Strings objects;         /* the object classes involved, such as `refresh-view` */
    Strings operators;       /* the jobs' operators, except those common to all jobs */
    Strings statement_kinds; /* executed by the script, such as `alter-set-parallelism` */
} FailureTraits;

typedef struct FailurePosition {
    size_t record;    /* index of the last sent step */
    bool in_explain;  /* in the EXPLAIN of that step */
    bool after_steps; /* in a harness query */
    bool unpredicted; /* the oracle had no prediction for that step */
} FailurePosition;

/* The records that a checker adds to the script to reproduce its failure. */
typedef struct ReproducerRecords {
    Vec(Record) assertions; /* detect the failure after the last sent step; empty if that step itself fails */
    Record setup;           /* if it has SQL: a record that `assertions` needs right after step `setup_after` */
    size_t setup_after;
} ReproducerRecords;

/* Pointer fields are null when they do not apply. */
typedef struct Failure {
    FailureKind kind;
    FailureField field;
    const char *operation; /* for FIELD_OPERATION: a statement kind, or a checker's name for what it checked */
    /* Full texts. Lists have one item per line, an edge is `a -> b`, and success is SUCCESS_TEXT. */
    const char *expected, *observed;
    bool expected_success;        /* FIELD_OUTCOME: the statement was rejected unexpectedly */
    bool disconnected;            /* `observed` is DISCONNECTED_TEXT, as the server gave no message */
    const char *location, *frame; /* of a panic */
    const char *sql;              /* the failing statement, or the CREATE of the failing job */
    FailureTraits traits;
    const char *known_bug;     /* the oracle's name for the bug */
    const char *difference;    /* the row of the release table that explains a mismatch */
    const char *error_message; /* FIELD_SQLSTATE: the message that came with the SQLSTATE */
    const char *evidence;      /* FAILURE_HANG: the state of the server, which no signature includes */
    PlanCheck plan_check;

    /* Not stored in a finding's header: */
    Bitset known_bug_mask; /* all known bugs that the oracle detected in the statement */
    Strings earlier_sql;   /* the accepted statements before `sql` */
    const struct Checker *checker;
    const char *expected_behavior; /* a literal that replaces the default for `kind` in a bug report */
    FailurePosition position;
    ReproducerRecords reproducer;
} Failure;

#define SUCCESS_TEXT "ok"
#define DISCONNECTED_TEXT "the connection was closed"

[[nodiscard]] const char *failure_get_kind_name(FailureKind kind);
[[nodiscard]] bool failure_parse_kind(const char *name, FailureKind *kind);
/* Returns the name of `field`, or `operation`. */
[[nodiscard]] const char *failure_get_field_name(const Failure *failure);
/* Sets `field` or `operation` from `name`, which may be null, and the flags that a stored header implies. */
void failure_parse_field(Failure *failure, const char *name);

/* True for a crash, hang or recovery, which can affect other cases or be caused by them. */
[[nodiscard]] bool failure_is_cluster_wide(const Failure *failure);
/* True for a panic or crash. */
[[nodiscard]] bool failure_is_fatal(const Failure *failure);
/* True if a running job misbehaved without an error. */
[[nodiscard]] bool failure_is_in_job(const Failure *failure);
/* True if the response to a step shows the failure. */
[[nodiscard]] bool failure_is_in_response(const Failure *failure);
/* Does not copy `reproducer`. */
[[nodiscard]] Failure failure_copy(Arena *a, const Failure *failure);
