/* The output and the exit status of `rwconform check`. */
#pragma once

#include "harness/report/sarif.h"

typedef enum CheckFormat { FORMAT_TEXT, FORMAT_JSON, FORMAT_DOT, FORMAT_SARIF } CheckFormat;

/* Which unknown statements fail the command. */
typedef enum UnknownPolicy { FAIL_ON_UNCHECKED, FAIL_ON_NO_UNKNOWN, FAIL_ON_ANY_UNKNOWN } UnknownPolicy;

/* The statements that fail only because one earlier statement is rejected. */
typedef struct Dependents {
    const UserStatement *cause;
    Strings locations;
} Dependents;

/* Set the first five fields, and call check_report_start(). */
typedef struct CheckReport {
    Arena *arena;
    CheckFormat format;
    UnknownPolicy policy;
    bool explain;
    Release release;

    size_t outcome_counts[OUTCOME_UNKNOWN + 1], level_counts[LEVEL_COUNT];
    size_t known_bug_count, expected_rejection_count, omitted_count;
    Vec(Dependents *) dependents;
    Map dependents_by_cause;
    Strings rejected_context; /* the locations of the rejected statements outside the selected files */
    Strings notes;            /* sentences about the whole input */
    SarifLog sarif;
} CheckReport;

void check_report_start(CheckReport *r);
void check_report_add(CheckReport *r, const Verdict *v);
/* Prints the summary and returns the exit status. A report without statements fails unless `may_be_empty`. */
[[nodiscard]] Status check_report_finish(CheckReport *r, bool may_be_empty);
