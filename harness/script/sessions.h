/* An oracle with one session for each connection of a script. */
#pragma once

#include "common/case.h"
#include "common/map.h"
#include "oracle/oracle.h"

typedef struct Script Script;

typedef struct SessionEntry {
    unsigned connection;
    bool other_database;
    OracleSession *session;
} SessionEntry;

typedef struct Sessions {
    Arena *arena;
    Oracle *oracle;
    const char *database, *other_database;
    Vec(SessionEntry) entries;
} Sessions;

/* `config.database` must be set. The second database is created on first use. */
[[nodiscard]] Sessions sessions_create(Arena *a, OracleConfig config);
/* Like sessions_create, but creates the second database at once if `script` uses it. */
void sessions_open(Sessions *s, Arena *a, const Script *script, OracleConfig config);
[[nodiscard]] OracleSession *sessions_get(Sessions *s, unsigned connection, bool other_database);
void sessions_close(Sessions *s);
/* Predicts `step` with its placeholders expanded, and applies its effect if `apply` is set. */
[[nodiscard]] Prediction sessions_predict(Sessions *s, Arena *a, const Step *step, bool apply);

typedef enum StandaloneMode {
    KEEP_STANDALONE, /* every step takes effect */
    DROP_STANDALONE, /* the object of a standalone statement is dropped at once, as in a run */
} StandaloneMode;

/* Returns one prediction per record of `script`. Those of PART_SCAFFOLD records are zero-initialized. */
[[nodiscard]] Prediction *predict_script(Arena *a, const Script *script, OracleConfig config, StandaloneMode mode);

/* The broker address in statements that are only predicted. */
#define MODEL_KAFKA "127.0.0.1:9092"

/* Replaces the placeholders in `sql` with `database` and, unless it is null, the broker address `kafka`. */
[[nodiscard]] const char *expand_placeholders(Arena *a, const char *sql, const char *database, const char *kafka);
/* Replaces each `${name}` in `sql` for which `variables` has a string. */
[[nodiscard]] const char *expand_variables(Arena *a, const char *sql, const Map *variables);
