/* The reference database of one case: PostgreSQL, given the statements that the server accepted, in translation.
 * A call may block, and calls from concurrent fibers run one at a time. Of a Step, only the connection is read. */
#pragma once

#include "common/case.h"
#include "harness/target/postgres.h"
#include "oracle/ir/type.h"

#include <stdint.h>

typedef struct Reference Reference;

typedef struct ReferenceOptions {
    Postgres *postgres;   /* if null, every evaluation is skipped; the analysis of queries still works */
    const char *database; /* the case's database */
    /* Runs a query on the server, to copy rows that cannot be derived. If null, their readers are skipped. */
    Response (*read_server)(void *context, bool other_database, const char *sql);
    void *context;
} ReferenceOptions;

typedef struct ReferenceResult {
    const char *skip_reason;  /* a literal, if there is no expected result */
    const char *error;        /* set with `skip_reason` if PostgreSQL itself is unavailable */
    Response rows;            /* in RisingWave's output format */
    Types types;              /* of the columns; null for one that is compared as text */
    bool is_ordered;          /* ORDER BY determines the order of `rows` */
    bool merges_equal_values; /* the query keeps one of several equal values, such as `1 day` and `24:00:00` */
    bool reads_copies;        /* some input was copied from the server, where it may have changed since */
    bool is_eventual;         /* the server reaches `rows` only some time after a FLUSH */
} ReferenceResult;

/* `a` must outlive the result. No connection is used before the first write or evaluation. */
[[nodiscard]] Reference *reference_open(Arena *a, const ReferenceOptions *options);
void reference_close(Reference *r);

/* Applies a statement that the server accepted: DDL, a write, SET, FLUSH or RECOVER. A write that reads rows which no
 * FLUSH has committed has no single result, and its table is copied from the server at the next evaluation. */
void reference_apply(Reference *r, const Step *step, const char *sql);
/* Records that `sql`, a write or a sink into a table, may have changed the table in an unknown way. */
void reference_apply_uncertain(Reference *r, const Step *step, const char *sql);

/* Savepoints nest. Popping one undoes the statements that were applied since its push. */
void reference_push_savepoint(Reference *r);
void reference_pop_savepoint(Reference *r);

/* Returns the expected result of the batch query `sql`, once every applied write is committed. */
[[nodiscard]] ReferenceResult reference_evaluate_query(Reference *r, Arena *a, const Step *step, const char *sql);
/* Returns the expected rows of a table or materialized view. `name` is SQL, such as `s1."My View"`. For a refresh view,
 * they are the rows of a refresh at this moment. */
[[nodiscard]] ReferenceResult reference_evaluate_relation(Reference *r, Arena *a, const Step *step, const char *name);
/* Makes the next evaluation copy its inputs from the server again. */
void reference_discard_copies(Reference *r);
/* Records that the server's rows of `name` are wrong. Its readers are then checked against those rows. */
void reference_distrust_relation(Reference *r, const Step *step, const char *name);

typedef struct RelationVersion {
    bool exists;
    uint64_t created_at, changed_at; /* logical times; `changed_at` is the last write to it or to an input, or 0 */
} RelationVersion;

[[nodiscard]] RelationVersion reference_get_version(Reference *r, const Step *step, const char *name);
/* True if no applied FLUSH follows the last write to the database of `step`. */
[[nodiscard]] bool reference_needs_flush(Reference *r, const Step *step);

/* Returns null if the rows of the relations that the query `sql` reads determine its result as a multiset. Otherwise
 * returns the reason, a literal. It sends nothing to PostgreSQL. */
[[nodiscard]] const char *reference_explain_nondeterminism(Reference *r, const Step *step, const char *sql);

typedef enum RowsVerdict {
    ROWS_EQUAL,
    ROWS_DIFFERENT,
    ROWS_MISORDERED, /* the same rows, in another order than ORDER BY requires */
    ROWS_UNDECIDED,  /* they may differ only in the output format of a field of unknown type */
} RowsVerdict;

/* Compares values, not their spelling. Each expected row that equals an observed one takes that row's spelling. */
[[nodiscard]] RowsVerdict reference_compare_rows(Arena *a, ReferenceResult *expected, const Response *observed);
