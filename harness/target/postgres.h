/* The PostgreSQL server that evaluates reference results: a private one, or the user's. It holds one database of the
 * run, and a pool of connections that have no privilege outside that database. */
#pragma once

#include "harness/target/connection.h"

typedef struct Postgres Postgres;

/* The value of --postgres that disables the reference. */
#define POSTGRES_NONE "none"
/* The default value, which selects a private server. */
#define POSTGRES_PRIVATE "private"

/* A null `conninfo` selects a private server, which starts at the first postgres_acquire(). Fails if PostgreSQL is not
 * installed, or if the server at `conninfo` cannot be used. */
[[nodiscard]] Postgres *postgres_open(const char *conninfo, GError **error);
/* Returns another reference to `p`, which may be null. */
[[nodiscard]] Postgres *postgres_share(Postgres *p);
/* The last call drops the run's database, or stops the private server. `p` may be null. */
void postgres_close(Postgres *p);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Postgres, postgres_close)

/* Returns a session without temporary objects. `schema_sql` runs once for the database, before the first session. */
[[nodiscard]] Connection *postgres_acquire(Postgres *p, const char *schema_sql, GError **error);
/* Discards the session's transaction and temporary objects, and returns it to the pool. `conn` may be null. */
void postgres_release(Postgres *p, Connection *conn);

/* The client's limit for one request. The server cancels a statement earlier. */
constexpr double POSTGRES_TIMEOUT_SECONDS = 60;
