/* Builds explicit expectations, and compares responses with expectations and predictions. */
#pragma once

#include "harness/executor/execute.h"

#define RECOVERY_STATUS_SQL "SELECT rw_recovery_status()"

/* Returns the column of rw_streaming_jobs that holds the job ID on `target`. */
[[nodiscard]] const char *get_job_id_column(const Target *target);
/* True for an SQL error that the server itself labels as internal, or that reports a panic of a batch task. */
[[nodiscard]] bool is_internal_error(const Response *response);
/* True for an error that depends on the values of rows, such as an overflow or a division by zero. */
[[nodiscard]] bool is_data_error(const Response *response);

/* Each function returns true on a match. Otherwise it sets the field and the texts of `mismatch`. */
bool compare_lists(Arena *a, FailureField field, Strings expected, Strings observed, Failure *mismatch);
/* Compares as sqllogictest does. */
bool compare_with_expectation(Arena *a, const Expect *e, const Response *response, Failure *mismatch);
/* Compares the predicted fields, except the order and the flags. The outcome of `p` must be known. */
bool compare_with_prediction(Arena *a, const Prediction *p, const Response *response, Failure *mismatch);
[[nodiscard]] Strings get_compared_notices(Arena *a, const Response *response);

[[nodiscard]] Expect expect_one_row(Arena *a, const char *row, unsigned attempts);
[[nodiscard]] Expect expect_rejection(Arena *a, const Execution *run, const char *sqlstate, const char *message);
/* Returns the expectation that `result` satisfies. */
[[nodiscard]] Expect expect_observation(Arena *a, const Execution *run, const Observation *result, bool with_rows);
/* Returns a PART_CHECK record on the connection of `conn_step`. */
[[nodiscard]] Record build_check_record(const Step *conn_step, const char *sql, Expect expect);
/* Appends such a record to the assertions of `failure`, and returns it. */
Record *failure_add_assertion(Arena *a, Failure *failure, const Step *conn_step, const char *sql, Expect expect);
/* Returns a record that queries the fragment flags of `job`, one name per row, and expects `flags`. */
[[nodiscard]] Record build_flags_record(Arena *a, const Step *conn_step, const StatementInfo *job, uint32_t flags);
