/* Reads a running cluster's catalog as statements that recreate it. Executes only SELECT, SHOW and EXPLAIN. */
#pragma once

#include "harness/base/error.h"
#include "harness/target/probe.h"
#include "harness/usersql/usersql.h"

typedef struct DeployedCatalog {
    const char *address, *version, *database;
    Release release; /* the nearest release in the release table */
    bool is_known_release;
    ProbeResult probes; /* empty unless requested */
    Strings other_databases;
    /* In dependency order. A relation's definition has the relation name in `file`; other statements are implicit. */
    UserStatements statements;
    UserStatements settings; /* implicit SET statements: the defaults of a new session */
} DeployedCatalog;

/* If `database` is null, the database in `conninfo` is used. */
[[nodiscard]] bool read_deployed_catalog(Arena *a, const char *conninfo, const char *database, bool run_probes,
                                         DeployedCatalog *deployed, GError **error);
