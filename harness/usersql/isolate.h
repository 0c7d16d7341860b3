/* Sanitizes a user's statement for a test server, which must never contact the user's systems. */
#pragma once

#include "harness/usersql/references.h"

typedef struct SanitizedSql {
    const char *sql;      /* NUL-terminated SQL to execute; null if the statement must be skipped */
    const char *change;   /* what was replaced, or why it is skipped; null if it is unchanged */
    const char *redacted; /* if it is skipped for a call: the statement without the call's string arguments */
} SanitizedSql;

/* Kafka sources use the test broker (CASE_KAFKA) if `has_broker`. Otherwise a source's connector becomes `datagen`, and
 * a table's is removed. A sink's becomes `blackhole`. Secrets, connections, users, external functions and calls that
 * check_calls() rejects are skipped. `sql` is one statement. */
[[nodiscard]] SanitizedSql sanitize_sql(Arena *a, SqlFunctions *functions, const char *sql, size_t len,
                                        bool has_broker);
/* Returns why the statement `sql` with `header` could contact a system other than the test broker `kafka`, or null. It
 * does not check calls. */
[[nodiscard]] const char *find_external_access(Arena *a, const char *sql, const StatementHeader *header,
                                               const char *kafka);
