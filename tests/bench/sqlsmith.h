/* Runs RisingWave's own fuzzer, `sqlsmith test --differential-testing`, and replays its failures. */
#pragma once

#include "harness/target/target.h"

typedef struct SqlsmithOptions {
    const char *program;
    const char *source_directory; /* src/tests/sqlsmith of RisingWave, which has config.yml and tests/testdata */
    const char *log_directory;
    double seconds;
} SqlsmithOptions;

typedef struct SqlsmithFailure {
    const char *cause;  /* the error message without names; null for a wrong result, which has no identity */
    Strings statements; /* the set-up, and then those of the failing comparison */
} SqlsmithFailure;

typedef struct SqlsmithResult {
    size_t start_count, nonempty_view_count;
    Vec(SqlsmithFailure) failures; /* one for each cause, and each wrong result */
} SqlsmithResult;

/* Restarts sqlsmith in a new database after each failure. It chooses a new seed itself. */
[[nodiscard]] bool sqlsmith_run(Arena *a, Target *target, const SqlsmithOptions *options, SqlsmithResult *result,
                                GError **error);
/* Adds the comparisons in the output of one start to `result`, and its failure if `has_failed`. */
void sqlsmith_parse_log(Arena *a, const char *log, bool has_failed, SqlsmithResult *result);
/* Returns whether a statement of `failure` is not accepted by `target`, or its view differs from its batch query. */
[[nodiscard]] bool sqlsmith_failure_recurs(Target *target, const SqlsmithFailure *failure);
