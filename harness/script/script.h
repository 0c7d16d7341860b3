/* A script is the steps of a case with their expectations. Its records map one-to-one to those of a .slt file. */
#pragma once

#include "common/case.h"
#include "common/map.h"
#include "harness/base/error.h"
#include "oracle/base/release.h"

typedef enum ExpectKind {
    EXPECT_ORACLE,    /* the oracle's prediction, plus the order, flag, row and leak checks */
    EXPECT_OK,        /* any success */
    EXPECT_ERROR,     /* an SQL error */
    EXPECT_ROWS,      /* the rows in `rows` */
    EXPECT_COMPLETED, /* success or an SQL error, but no panic, crash or hang */
    EXPECT_VALUE,     /* one row, whose values later records reference as ${variable} */
} ExpectKind;

/* How sqllogictest prints a result, other than one line per row. */
typedef struct ResultLayout {
    bool sorts_values;     /* `valuesort`: one line per value, sorted */
    bool is_value_wise;    /* one line per value */
    size_t hash_threshold; /* more values than this become one line with their MD5 hash; 0 for no limit */
} ResultLayout;

typedef struct Expect {
    ExpectKind kind;
    const char *message;  /* EXPECT_ERROR: the full trimmed text as sqllogictest prints it, or null */
    const char *pattern;  /* EXPECT_ERROR: a regular expression for that text, or null */
    const char *sqlstate; /* EXPECT_ERROR: null matches any SQLSTATE */
    const char *types;    /* EXPECT_ROWS: sqllogictest's type letters; not checked */
    Strings rows;         /* EXPECT_ROWS: one line per row */
    bool sorted;          /* EXPECT_ROWS: ignore the row order */
    bool likely_rejected; /* EXPECT_COMPLETED: write `statement error`, as sqllogictest needs one outcome */
    const char *variable; /* EXPECT_VALUE: one name for each column, separated by commas */
    ResultLayout layout;  /* EXPECT_ROWS */
    bool has_count;       /* EXPECT_OK: the statement must affect or return `count` rows */
    size_t count;
    bool has_notices;
    Strings notices;
    unsigned attempts; /* 0 or 1 means once */
    double backoff;    /* seconds between attempts */
    double timeout;    /* in seconds, after which a hang is reported; 0 for the default */
} Expect;

typedef enum RecordPart {
    PART_CASE,     /* a step of the case */
    PART_CHECK,    /* checks the preceding steps */
    PART_CLEANUP,  /* drops the objects that the case created */
    PART_SCAFFOLD, /* creates, selects or drops the second database; only sqllogictest runs it */
} RecordPart;

/* The expectation on the releases before `before` that no earlier item of its list covers. */
typedef struct OlderExpect {
    Release before;
    Expect expect;
} OlderExpect;

typedef struct Record {
    Step step;
    Expect expect;
    RecordPart part;
    bool is_failing;        /* in a finding: the record that fails until the bug is fixed */
    double delay;           /* seconds to sleep before the step */
    size_t line;            /* 1-based line number; 0 if not loaded from a file */
    const char *file;       /* the included file that `line` is in; null for the script's own file */
    bool has_variables;     /* the SQL was read with `control substitution on` */
    Strings comments;       /* preceding comment lines, without `#` */
    Vec(OlderExpect) older; /* oldest first; `expect` applies to the releases after these */
} Record;

typedef struct HeaderField {
    const char *key, *value;
} HeaderField;

typedef struct Script {
    const char *name; /* a path, or a label such as `seed 1, case 7` */
    Vec(HeaderField) header;
    Vec(Record) records;
    Strings trailing_comments;
    bool is_lossy;           /* the file has syntax that slt_write() does not preserve, such as `include` or `skipif` */
    const char *skip_reason; /* why the script cannot be executed, such as a `system` record; or null */
    size_t sanitized_count;  /* statements rewritten or removed so that they reach no external system */
    size_t sanitized_index;  /* the index of the first record that is such a statement or follows one */
    const char *sanitized_location; /* of the first such statement, or null */
} Script;

/* Returns a script whose records are all EXPECT_ORACLE. It shares its SQL strings with `c`. */
[[nodiscard]] Script script_convert_case(Arena *a, const char *name, const Case *c);

/* Returns a deep copy. */
[[nodiscard]] Script script_copy(Arena *a, const Script *s);
/* Returns a shallow copy whose records have only their expectation on `release`. */
[[nodiscard]] Script script_select_release(Arena *a, const Script *s, Release release);
/* Returns the PART_CASE records, each with EXPECT_ORACLE. */
[[nodiscard]] Script script_strip_expectations(Arena *a, const Script *s);
/* Formats the PART_CASE records as plain SQL, one statement per line. */
[[nodiscard]] const char *script_format_sql(Arena *a, const Script *s);
/* Equal for scripts that send the same statements on the same connections. */
[[nodiscard]] uint64_t script_hash(const Script *s);
[[nodiscard]] bool script_contains(const Script *s, const char *text);
[[nodiscard]] bool script_has_other_database(const Script *s);
/* True if only the history of an execution determines the right rows: `s` has a concurrent step, a topic or, other than
 * an upgrade, an injected failure. */
[[nodiscard]] bool script_is_workload(const Script *s);
[[nodiscard]] bool script_has_fault(const Script *s);
/* Returns the seconds to sleep before the step of `r`. */
[[nodiscard]] double record_get_delay(const Record *r);
[[nodiscard]] const Expect *record_get_expectation(const Record *r, Release release);
[[nodiscard]] Record record_copy(Arena *a, const Record *r);
/* Returns `line 7`, or `line 7 of FILE` for a record of an included file. */
[[nodiscard]] const char *record_format_location(Arena *a, const Record *r);
/* Returns the names that `e` binds; none unless it is an EXPECT_VALUE. */
[[nodiscard]] Strings expect_list_variables(Arena *a, const Expect *e);

/* Returns the value of header field `key`, or null. */
[[nodiscard]] const char *script_get_header(const Script *s, const char *key);
/* Adds or replaces header field `key`; a null `value` removes it. */
void script_set_header(Arena *a, Script *s, const char *key, const char *value);
