/* The verdicts of `rwconform check` as a SARIF 2.1.0 log, which code scanning services show in pull requests. */
#pragma once

#include "harness/report/verdict.h"

#include <jansson.h>

typedef struct SarifLog {
    json_t *results;
    json_t *rules; /* by id */
} SarifLog;

[[nodiscard]] SarifLog sarif_create(void);
void sarif_clear(SarifLog *log);
/* Adds a result unless the verdict has LEVEL_NONE. `fails` is whether it fails the command. */
void sarif_add_verdict(SarifLog *log, const Verdict *v, bool fails);
/* Prints the log, with each of `notes` as a notification, and frees it. */
void sarif_finish(SarifLog *log, const Strings *notes, Status status, FILE *out);
