/* A mock RisingWave server for tests over libpq. It implements a minimal wire protocol and responds with the oracle's
 * predictions. Its arguments are RisingWave's command line or a port number. Environment variables configure it:
 *
 * MOCK_VERSION: the result of SELECT version(), which selects the modeled release
 * MOCK_INVERTED: the space-separated names of behaviors that differ from that release
 * MOCK_PASSWORD: the required password
 * MOCK_REDIRECT: a pattern for statements that move the session to the database `dev`
 * MOCK_PID: the path of a file that receives its process ID
 * MOCK_PARAMETERS: if set, the server has the default system parameters, which ALTER SYSTEM changes
 * MOCK_KILL: a pattern for statements on which it receives SIGKILL
 * MOCK_CRASH, MOCK_PANIC, MOCK_STALL: a pattern for statements that cause a crash, panic or hang
 * MOCK_STALL_AFTER: a pattern for accepted statements that take effect, but get no response
 * MOCK_LOG: the path of a file to which the version and each statement are appended
 * MOCK_ACCEPTED_ONLY: if set, those patterns apply only to statements that the model accepts
 * MOCK_RESPONSES: the path of a JSON file of scripted responses; see scripted.c */
#pragma once

#include "common/text.h"
#include "harness/base/fiber.h"
#include "harness/base/strutil.h"
#include "oracle/oracle.h"

#include <glib.h>

typedef struct Client {
    int socket;
    char *database;
    OracleSession *session;
    Arena arena;
    Text out;
} Client;

typedef enum Handling { UNHANDLED, HANDLED, HANDLED_WITH_ERROR } Handling;

/* wire.c */
void write_message(Client *c, char type, const char *body, size_t len);
void write_error_or_notice(Client *c, char type, const char *sqlstate, const char *message);
/* A null cell is SQL NULL. If `types` is null, every column has the type OID of `text`. */
void write_result_rows(Client *c, const Strings *cells, size_t column_count, const unsigned *types);
void flush_output(Client *c);
/* Each function returns null if the connection is closed. */
char *receive_bytes(Client *c, size_t len);
char *receive_body(Client *c);
/* Reads the startup message and authenticates the client. */
bool handle_startup(Client *c);

/* cluster.c */
extern GPtrArray *clients;
void cluster_init(Arena *a, char **argv);
/* Handles statements about databases, sessions, system parameters and the version. */
bool handle_cluster_statement(Client *c, const char *sql);

/* definitions.c */
/* Updates the stored definitions with an accepted statement. */
void definitions_apply(Client *c, const char *sql, const Prediction *p);
Handling handle_show_statement(Client *c, const char *sql);

/* faults.c */
/* True if the environment variable `variable` holds a pattern that matches `sql`. */
bool matches_fault_pattern(const char *variable, const char *sql);
/* Returns true if `sql` triggered a fault that ends the query. */
bool inject_fault(Client *c, const char *sql);

/* jobs.c */
/* Updates the job catalog with an accepted statement. */
void jobs_apply(const Client *c, const Prediction *p);
/* Handles the checkers' catalog queries as a server without bugs or rows would. */
bool handle_job_query(Client *c, const char *sql);

/* journal.c */
void append_line(const char *path, const char *line);
/* Replays the journal, if the arguments select a persistent store. */
void journal_open(Arena *a, Oracle *oracle, char **argv);
void journal_append(Client *c, const char *sql);

/* scripted.c */
Handling handle_scripted_statement(Client *c, const char *sql);
