/* Token-level statement analysis for the harness. It also works when the oracle has no prediction. */
#pragma once

#include "harness/base/strutil.h"
#include "oracle/base/prediction.h"
#include "sql/header.h"
#include "sql/quote.h"

#include <glib.h>

typedef struct Statement {
    StatementHeader header;
    Verb verb;        /* VERB_OTHER for an EXPLAIN */
    const char *kind; /* keywords without names: `create-index`, `alter-set-parallelism`, `insert` */
} Statement;

[[nodiscard]] Statement statement_parse(Arena *a, const char *sql);
[[nodiscard]] bool statement_starts_with(const Statement *s, const char *keywords);
[[nodiscard]] bool statement_creates(const Statement *s, ObjectKind kind);
[[nodiscard]] bool statement_creates_sink_into(const Statement *s);
/* True if `s` contains `keyword` unquoted. `keyword` must be lowercase. */
[[nodiscard]] bool statement_has_keyword(const Statement *s, const char *keyword);
/* True if `name` appears in a position that can be a relation name. */
[[nodiscard]] bool statement_references(const Statement *s, const char *name);
/* Returns the last token's value, such as the new name in `RENAME TO z`. */
[[nodiscard]] const char *statement_get_last_token(const Statement *s);

/* True if `s` affects the whole cluster. */
[[nodiscard]] bool statement_is_cluster_wide(const Statement *s);

/* True for WAIT without a job, which waits for the jobs of every database. */
[[nodiscard]] bool statement_waits_for_all_jobs(const Statement *s);
