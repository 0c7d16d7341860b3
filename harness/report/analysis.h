/* Predicts a user's statements in order, for `rwconform check`. */
#pragma once

#include "harness/report/verdict.h"
#include "harness/script/sessions.h"
#include "harness/usersql/missing.h"
#include "harness/usersql/slt_siblings.h"

typedef struct Analysis {
    Sessions sessions;
    const UserStatements *settings; /* the SETs that give a session the defaults of a cluster; null without one */
    MissingObjects rejected;        /* each cause is the UserStatement that was rejected */
    MissingObjects omitted;         /* each cause is the UserStatement that was not analyzed */
    const UserStatement *opaque;    /* the first statement that was not analyzed and may have created anything */
    SltSiblings *siblings;
    const char *case_path; /* the .slt file, if other files of its directory may have run before it; or null */
    Map created_names;     /* of the objects that `case_path` has created, which therefore did not exist before it */
    const UserStatement *unparsable; /* the first statement of the current .slt record with a syntax error, or null */
    bool record_failed; /* an earlier statement of the current .slt record was rejected, as the record expects */
} Analysis;

/* Free it with `sessions_close(&analysis.sessions)`. `config.database` must be set. */
[[nodiscard]] Analysis analysis_create(Arena *a, OracleConfig config, const UserStatements *settings,
                                       SltSiblings *siblings);
/* Predicts `s` and applies its effect. Returns false if there is nothing to say about it, as for accepted set-up.
 * `verdict` is allocated in `a`. */
[[nodiscard]] bool analysis_predict(Analysis *analysis, Arena *a, const UserStatement *s, Verdict *verdict);
