/* Formats the prediction for one statement for `rwconform check`. All output is redacted. */
#pragma once

#include "harness/usersql/usersql.h"
#include "oracle/base/prediction.h"

#include <stdio.h>

typedef struct Verdict {
    Arena *arena; /* must outlive this verdict */
    const UserStatement *statement;
    Prediction prediction;    /* with its messages redacted; `known_bug` is one that is not accepted, if there is one */
    const char *redacted_sql; /* null unless the statement is rejected, unknown or triggers a known bug */
    const UserStatement *dependency; /* the rejected statement whose missing object causes this rejection, or null */
    bool is_omitted;                 /* unknown because it, or something that it needs, was not analyzed */
    bool is_bug_accepted;            /* its comments accept every known bug that it triggers */
    Strings unused_acceptances;      /* the names in those comments of bugs that it does not trigger */
} Verdict;

/* What a verdict means for the user, in ascending order of severity. */
typedef enum VerdictLevel {
    LEVEL_NONE,
    LEVEL_ACCEPTED_BUG,
    LEVEL_WARNING,   /* accepted, but suspicious, or although its .slt record expects an error */
    LEVEL_UNKNOWN,   /* outside the model */
    LEVEL_UNCHECKED, /* omitted, or outside the model with a backfill order or a refresh option */
    LEVEL_KNOWN_BUG,
    LEVEL_ERROR,
    LEVEL_COUNT,
} VerdictLevel;

typedef struct CaretLocation {
    size_t line, column;             /* in the file */
    const char *start, *caret, *end; /* the statement's part of that line, and the caret position */
    bool in_file;
} CaretLocation;

[[nodiscard]] Verdict verdict_create(Arena *a, const UserStatement *statement, Prediction prediction);
[[nodiscard]] VerdictLevel verdict_get_level(const Verdict *v);
/* Returns one line that says what is wrong; null for LEVEL_NONE. */
[[nodiscard]] const char *verdict_format_headline(const Verdict *v);
/* Returns the position that the diagnostic points to, or else the start of the statement. */
[[nodiscard]] CaretLocation verdict_locate(const Verdict *v);
/* Returns the first line of the innermost cause in `message`. */
[[nodiscard]] const char *extract_root_cause(Arena *a, const char *message);
/* Returns the sorted names of the bits set in `flags`. */
[[nodiscard]] Strings get_sorted_flag_names(Arena *a, uint32_t flags);

/* Prints one JSON object on one line. `explain` adds the plan nodes that set the flags. */
void verdict_print_json(const Verdict *v, bool explain, FILE *out);
/* Prints a compiler-style diagnostic for an error, known bug, notice or unknown outcome; otherwise nothing. */
void verdict_print_text(const Verdict *v, FILE *out);
/* Print the backfill order and flags of an accepted job; nothing for other statements. */
void verdict_explain_text(const Verdict *v, FILE *out);
void verdict_explain_dot(const Verdict *v, FILE *out);
