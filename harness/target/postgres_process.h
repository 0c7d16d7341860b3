/* A private PostgreSQL server, from the distribution's package. It listens only on a Unix socket in its own directory,
 * and both are gone soon after this process ends, however it ends. */
#pragma once

#include "harness/base/subprocess.h"
#include "harness/target/connection.h"

typedef struct PostgresProcess {
    const char *program_directory;
    const char *directory;  /* holds the data, the socket and the log; null before the start */
    Subprocess *supervisor; /* a shell that runs the server and removes `directory` */
} PostgresProcess;

/* Sets `program_directory` to the newest installed version. */
[[nodiscard]] bool postgres_process_find(Arena *a, PostgresProcess *p, GError **error);
/* Starts the server, and sets `address` to a role that can create databases and has no other privilege. */
[[nodiscard]] bool postgres_process_start(Arena *a, PostgresProcess *p, Address *address, GError **error);
void postgres_process_stop(PostgresProcess *p);
