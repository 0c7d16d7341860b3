/* A target executes statements: a live server, the oracle modeling a release, or a recording. Every call may block and
 * yield to other fibers. */
#pragma once

#include "harness/base/fiber.h"
#include "harness/script/script.h"
#include "harness/target/layout.h"
#include "harness/target/response.h"
#include "oracle/base/config.h"

typedef struct Target Target;

/* The target's command-line options. Every string may be null. */
typedef struct TargetOptions {
    char *server, *risingwave, *spawn, *stop, *log, *recording, *kafka;
    char *cluster, *old_binary; /* the layout of `risingwave`, and the binary that an upgrade starts from */
    char *postgres;             /* the reference server's connection string, or `none`; null for a private one */
    gboolean disposable;
    bool skip_probes; /* the version alone decides the behaviors, as --release requires */
} TargetOptions;

/* Why a statement is sent. A server needs only the SQL; offline targets dispatch on this value. */
typedef enum Purpose {
    PURPOSE_STEP,        /* a step of the script */
    PURPOSE_EXPLAIN,     /* EXPLAIN (BACKFILL, FORMAT DOT) of a step */
    PURPOSE_FLAGS,       /* rows of schema, job, fragment id and flags, for the jobs in the database */
    PURPOSE_MAINTENANCE, /* drops a checked job, or configures a pooled connection */
    PURPOSE_INSPECT,     /* reads rows or progress, which requires a live server */
} Purpose;

typedef struct Request {
    Purpose purpose;
    const char *sql;
    size_t record_index; /* the index of the step that the request belongs to */
    unsigned connection;
    bool other_database;
    double timeout;  /* in seconds; on expiry the query is canceled and yields RESPONSE_TIMEOUT */
    bool is_job_ddl; /* creates or drops a job, so the concurrency limiter applies */
} Request;

/* A fresh database for one script, and a second one if the script references it. */
typedef struct CaseEnvironment {
    Target *target;
    const char *database, *kafka; /* values for a step's placeholders; `kafka` may be null */
    unsigned setup_count;         /* sessions whose variables the target has set */
    const char *setup_error;      /* the SQL error of a session whose variables it could not set, or null */
} CaseEnvironment;

/* The server's state after a panic or disconnect. The strings are null if no log provides them. */
typedef struct CrashInfo {
    bool crashed;
    const char *location; /* the panic's source file and line */
    const char *message;  /* the panic message, or how the process exited */
    const char *frame;    /* the first RisingWave function in the backtrace */
    bool hung;            /* the server was alive but hung, and is restarted */
    bool stalled;         /* additionally no job made progress, so any running case may be the cause */
} CrashInfo;

typedef struct TargetOps {
    /* Returns null if the target cannot run `script`, and sets `cluster.failure` if it cannot run any script. */
    CaseEnvironment *(*open)(Target *t, const Script *script);
    Response (*execute)(CaseEnvironment *env, Arena *a, const Request *request);
    CrashInfo (*diagnose_crash)(CaseEnvironment *env, Arena *a, const Response *response);
    /* Drops the databases. The result reports whether that crashed the server. */
    CrashInfo (*close)(CaseEnvironment *env, Arena *a);
    void (*free)(Target *t);
} TargetOps;

/* The state of a target that changes while scripts run. */
typedef struct ClusterState {
    unsigned restarts;
    unsigned kill_count;           /* times that the server was killed from outside */
    RwLock script_lock;            /* shared by running scripts; exclusive for one that reruns after a kill */
    const char *failure;           /* why the target is permanently unavailable, or null */
    RwLock statement_lock;         /* shared by in-flight statements; exclusive for cluster-wide ones */
    unsigned requested_recoveries; /* number of recoveries requested by scripts */
    double overloaded_at;          /* when a job last had a long queueing delay */
    Strings attributed_recoveries; /* IDs of the recoveries already attributed to a case */
    double starved_seconds;        /* time that the server lost by waiting for a CPU */
    unsigned private_count;        /* of running private clusters */
    Condition private_closed;

    /* The injected failures of a private cluster: */
    unsigned disruption_count; /* incremented when a failure begins, and again when the cluster has recovered */
    double disrupted_at, disrupted_seconds; /* the start of the last failure, and the duration of the completed ones */
    double recovered_at, recovered_timestamp; /* the end of the last failure: by target_get_time, and in Unix time */
} ClusterState;

/* Except for `cluster`, the identity and capabilities of a target, which only an injected failure can change. */
struct Target {
    const TargetOps *ops;
    Arena arena;
    const char *name;          /* for reports: `live server at 127.0.0.1:4566`, `recording x.jsonl`; never a password */
    const char *version;       /* the result of SELECT version(), or null */
    Release release;           /* the nearest to `version` */
    Bitset inverted_behaviors; /* those in which probes show that it differs from `release` */
    const char *binary;        /* the executable that was started, or null */
    ClusterLayout layout;      /* of `binary` */
    const Target *old_target;  /* the identity of the binary that an upgrade starts from, or null */
    unsigned max_private_count; /* how many private clusters may run at once */
    bool is_private;            /* it runs one script, which may inject failures */
    bool debug_assertions;
    const char *license; /* as in OracleConfig */
    bool live;
    bool disposable; /* jobs under test and cluster-wide statements are allowed */
    bool has_rows;   /* supports PURPOSE_INSPECT */
    bool recorded;   /* runs only `scripts`, so failures cannot be confirmed or reduced */
    const char *kafka;
    struct Postgres *postgres;           /* evaluates the expected rows; null if there is none */
    const char *missing_postgres_reason; /* set if the target has rows and `postgres` is null */
    Strings notes;                       /* warnings for the user, such as a version newer than the release table */
    Vec(Script) scripts;                 /* the scripts of a recording */
    ClusterState cluster;
};

/* Without options, connects to RisingWave's default address. */
[[nodiscard]] Target *target_open(const TargetOptions *options, GError **error);
/* `spec` is `release:R`, the path of a recording or binary, or a connection string. `shared` supplies `kafka` and
 * `disposable`. */
[[nodiscard]] Target *target_open_spec(const char *spec, const TargetOptions *shared, GError **error);
[[nodiscard]] Target *target_open_model(Release release, bool debug_assertions, const char *kafka);
/* Returns the configuration, without `database`, of an oracle that models `t` as `release`. The probed behaviors apply
 * only if that is the release of `t`. */
[[nodiscard]] OracleConfig target_get_oracle_config(const Target *t, Release release);
[[nodiscard]] bool target_has_behavior(const Target *t, unsigned behavior);
/* Returns whether an injected failure has begun, and the cluster has not recovered yet. */
[[nodiscard]] bool target_is_disrupted(const Target *t);
/* Returns the seconds of a clock that stops while the server waits for a CPU or is disrupted. A deadline whose expiry
 * is a finding must use it. It can step back by up to a second. */
[[nodiscard]] double target_get_time(const Target *t);
/* Drops the run's remaining databases, and stops a managed server. */
void target_free(Target *t);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)
