/* Detects a server's behaviors: each row's probe is executed, and the row gets the value under which the oracle
 * predicts the response. */
#pragma once

#include "harness/base/json.h"
#include "harness/target/response.h"
#include "oracle/base/config.h"

typedef struct Prober {
    /* Executes `sql` in the session numbered `session`, which is opened on first use. */
    Response (*execute)(void *context, Arena *a, unsigned session, const char *sql);
    void *context;
    /* Omits the set-up and every probe that is not one SELECT, SHOW or EXPLAIN. All use session 0. */
    bool is_read_only;
} Prober;

typedef struct ProbeResult {
    Bitset inverted_behaviors;
    Strings inconclusive; /* names of the rows for which neither value predicts the response; they are not inverted */
    const char *error;    /* why probing ended early, or null */
} ProbeResult;

/* `config.database` is the database of the prober's sessions, which must be empty unless `is_read_only`. */
[[nodiscard]] ProbeResult probe_behaviors(Arena *a, OracleConfig config, const Prober *prober);

/* Returns sentences that describe `result`; none if every probe agrees with `release`. */
[[nodiscard]] Strings probe_format_notes(Arena *a, Release release, const ProbeResult *result);

/* Returns an object that maps the name of each inverted behavior to whether the server has it. */
[[nodiscard]] json_t *behaviors_encode_json(Release release, const Bitset *inverted_behaviors);
/* The inverse of behaviors_encode_json. `object` may be null. Names that the table lacks are ignored. */
[[nodiscard]] Bitset behaviors_decode_json(Release release, const json_t *object);
