/* A non-blocking libpq connection that waits on the event loop. */
#pragma once

#include "harness/base/error.h"
#include "harness/target/response.h"

typedef struct Connection Connection;

/* A parsed connection string, with RisingWave's defaults for keys that neither it nor the PG* variables set. */
typedef struct Address {
    Strings keys, values;
    const char *host_port;          /* for messages */
    const double *excluded_seconds; /* if not null, timeouts ignore the time that is added to this counter */
    bool needs_no_cleanup;          /* the server is killed after a stop signal, which therefore cancels every query */
} Address;

/* A null `conninfo` selects the default address. Any other must name a host, a port or a service. */
[[nodiscard]] bool address_parse(Arena *a, const char *conninfo, Address *address, GError **error);
/* Like address_parse, with PostgreSQL's defaults. */
[[nodiscard]] bool address_parse_postgres(Arena *a, const char *conninfo, Address *address, GError **error);
/* Returns whether any process accepts a connection at `address` within `seconds`. Does not authenticate. */
[[nodiscard]] bool address_is_listening(const Address *address, double seconds);

/* A null `database` selects the database in `address`. */
[[nodiscard]] Connection *connection_open(const Address *address, const char *database, double seconds, GError **error);
void connection_close(Connection *conn);

/* Sends one simple query. The response is RESPONSE_DISCONNECTED if `conn` is null or had an aborted response. */
[[nodiscard]] Response connection_execute(Connection *conn, Arena *a, const char *sql, double seconds);
/* Like connection_execute, but a stop signal cancels the query and yields RESPONSE_NONE. */
[[nodiscard]] Response connection_try_execute(Connection *conn, Arena *a, const char *sql, double seconds);
/* When a timeout expires, `extend` returns how many more seconds to wait, or 0. It may be null. */
void connection_set_timeout_handler(Connection *conn, double (*extend)(void *context), void *context);
[[nodiscard]] bool connection_is_usable(const Connection *conn);
