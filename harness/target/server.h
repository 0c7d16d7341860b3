/* Private state of a live target, shared by supervision, version detection and database management. */
#pragma once

#include "harness/target/connection.h"
#include "harness/target/panic.h"
#include "harness/target/process.h"

/* Timeout for administrative statements, which need at most one barrier, on a loaded server. */
constexpr double ADMIN_TIMEOUT_SECONDS = 40;

typedef struct ConcurrencyLimiter {
    double limit; /* maximum number of jobs being created or dropped concurrently */
    unsigned in_flight;
    GQueue start_times; /* of in-flight jobs, oldest first */
    unsigned long next_ticket, admitted_count;
    double last_progress_at; /* when a job last completed */
    Condition waiters;
} ConcurrencyLimiter;

#define LEASE_PATTERN "rwconform_[0-9a-f]{16}"

typedef struct Server {
    Target target;
    Process *process;
    const char *conninfo;   /* as given on the command line; null for a binary or the default address */
    Arena generation_arena; /* owns `address` and the log state; reset at each start */
    Address address;

    /* A run's databases are named LEASE_1, LEASE_2 and so on. The run stays connected to the database LEASE, which lets
     * other runs on any machine distinguish its databases from those of a terminated run. */
    const char *lease;
    Connection *lease_connection;
    GPtrArray *idle_connections; /* to the lease database, for CREATE and DROP DATABASE */
    unsigned long database_count;
    ConcurrencyLimiter limiter;

    const Target *parent;            /* of a private cluster; an upgrade assumes its identity */
    Target *old_target;              /* owns `target.old_target`, unless this is a clone */
    unsigned frontend_restart_count; /* by injected failures */

    double peak_job_seconds; /* a decaying maximum of the time to create or drop a job */
    double max_timeout;      /* of any request */
    char *evidence;          /* of the last hang, or null */
    double evidence_at;
    RwLock evidence_lock;

    Fiber *watchdog; /* only for a managed server */
    Fiber *clock;    /* only for a binary */
    Condition closing;
    bool closed;
    RwLock supervision_lock;  /* held exclusively to diagnose or start the server */
    unsigned generation;      /* incremented at each start */
    unsigned hung_generation; /* the last generation in which an administrative statement timed out */
    bool down;                /* the server must be restarted or awaited before the next case */
    CrashInfo last_crash;     /* why this or the previous generation went down */
    Arena last_crash_arena;

    ServerLog log;
    LogPosition start_position; /* earlier output belongs to a previous server */
    LogPosition ready_position; /* earlier output is from the start-up */
    LogPosition alive_position; /* the server survived every panic before this position */
    CaughtPanics caught_panics;
} Server;

[[nodiscard]] Target *server_open(const TargetOptions *options, GError **error);
/* Like server_open, but ignores `options->cluster` and `options->old_binary`. */
[[nodiscard]] Target *server_open_layout(const TargetOptions *options, ClusterLayout layout, GError **error);
/* Returns null if `t` is another kind of target. */
[[nodiscard]] Server *server_cast(Target *t);

/* supervise.c */
/* Starts the server or waits for it, and acquires the lease. */
[[nodiscard]] bool server_start(Server *s, GError **error);
/* Returns whether exactly the started compute nodes have joined the cluster. */
[[nodiscard]] bool server_has_all_workers(Server *s, Connection *conn);

/* progress.c */
/* Returns the seconds of a clock that stops while the server waits for a CPU. */
[[nodiscard]] double server_get_time(const Server *s);
/* The fiber that maintains `cluster.starved_seconds` until the server is closed. */
void server_run_clock(void *server);
void server_record_job_latency(Server *s, double seconds);
/* Returns one line for each job that is being created in `database`, or in any database if that is null. */
[[nodiscard]] const char *server_read_progress(Server *s, Arena *a, const char *database);

typedef struct StatementTimer {
    Server *server;
    Arena *arena;
    const char *database;
    double started_at, timeout; /* on the clock of target_get_time */
    const char *progress;       /* the last sample, or null */
} StatementTimer;

/* A timeout handler for a connection. */
[[nodiscard]] double server_extend_timeout(void *statement_timer);

/* Zero-initialize it, and free its arena. */
typedef struct StallDetector {
    Arena arena;
    double waiting_since; /* the last result of limiter_get_wait_start */
    double started_at;    /* on the clock of target_get_time */
    const char *progress;
} StallDetector;

/* Call every second. Returns whether several jobs have waited too long, while none has completed or advanced. */
[[nodiscard]] bool server_detect_stall(Server *s, StallDetector *detector);

/* evidence.c: sets `evidence`, unless it is recent or the server is down. */
void server_update_evidence(Server *s);

/* diagnose.c */
/* Checks whether the server of `generation` is alive, and marks it down if not. */
[[nodiscard]] CrashInfo server_diagnose_crash(Server *s, Arena *a, unsigned generation);
/* Describes the frontend panic in `response`, whose statement was sent when the logs ended at `sent_at`. */
[[nodiscard]] CrashInfo server_diagnose_panic(Server *s, Arena *a, const LogPosition *sent_at,
                                              const Response *response);
/* Records that meta completed a statement that was sent when the logs ended at `position`. */
void server_confirm_alive(Server *s, const LogPosition *position);
/* Collects evidence and marks the server down, unless it is no longer the running one of `generation`. */
void server_mark_hung(Server *s, unsigned generation, bool stalled);
/* Returns whether a managed process has exited, other than with status 0. */
[[nodiscard]] bool server_has_failed_process(Server *s);

/* parameters.c */
/* Returns the value of `name` in the response to SHOW PARAMETERS, or null. */
[[nodiscard]] const char *find_parameter(const Response *parameters, const char *name);
void server_lower_parameters(Server *s, Arena *a);
/* Restores the parameters whose original values are recorded among `databases`, by this run or any other. */
void server_restore_parameters(Server *s, Arena *a, const Strings *databases);

/* identify.c: verifies that the server is RisingWave, then detects its release and build type. */
[[nodiscard]] bool server_read_version(Server *s, Connection *conn, GError **error);
void server_detect_build(Server *s);
/* Runs the behavior probes in a scratch database. */
void server_detect_behaviors(Server *s);

/* limiter.c: call acquire and release around each statement that creates or drops a job. */
void limiter_acquire(ConcurrencyLimiter *p, double *start);
/* Returns whether the job had a significant queueing delay. */
[[nodiscard]] bool limiter_release(ConcurrencyLimiter *p, double *start);
/* If several jobs are in flight, returns the time since which none has completed, and otherwise 0. */
[[nodiscard]] double limiter_get_wait_start(const ConcurrencyLimiter *p);
/* Call before creating another database. */
void limiter_wait_for_capacity(ConcurrencyLimiter *p);

/* databases.c */
[[nodiscard]] bool server_acquire_lease(Server *s, Connection *conn, GError **error);
void server_release_lease(Server *s);
void server_close_connections(Server *s);
/* Executes an administrative statement on a pooled connection. */
[[nodiscard]] Response server_execute_admin(Server *s, Arena *a, const char *sql);
/* Returns whether the server says that `conn` is in one of `databases`. Any other completed response sets
 * `cluster.failure`. */
[[nodiscard]] bool server_verify_database(Server *s, Connection *conn, const Strings *databases);
/* Connects to one of the run's databases and verifies it. A proxy could route the connection elsewhere. */
[[nodiscard]] Connection *server_connect(Server *s, const char *database);
/* Waits for recovery to end: meta aborts if a database is created or dropped during a recovery. */
void server_wait_until_running(Server *s, Arena *a);
/* Waits for the creating jobs of `database`, because canceling a job just as it finishes makes meta recover every
 * database. Returns the IDs of the jobs that are too slow to wait for. */
Strings server_wait_for_creating_jobs(Server *s, Arena *a, const char *database);
/* Drops the refresh views in `database` and, if `has_creating_jobs`, cancels those jobs. */
void server_prepare_drop(Server *s, Arena *a, const char *database, bool has_creating_jobs);
/* Drops `databases`, canceling their creating jobs. Returns the error response if a drop fails. */
[[nodiscard]] Response server_drop_databases(Server *s, Arena *a, const Strings *databases);
