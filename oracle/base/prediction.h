/* The oracle's prediction of the server's response to one statement. */
#pragma once

#include "common/bitset.h"
#include "sql/header.h"

typedef enum Outcome { OUTCOME_ACCEPT, OUTCOME_REJECT, OUTCOME_UNKNOWN } Outcome;

typedef enum StatementKind {
    STATEMENT_OTHER,
    STATEMENT_CREATE,
    STATEMENT_ALTER,
    STATEMENT_DROP,
    STATEMENT_SET,
    STATEMENT_DML,
    STATEMENT_QUERY,
    STATEMENT_EXPLAIN,
    STATEMENT_CLUSTER, /* cluster-wide: RECOVER, ALTER SYSTEM, CANCEL JOBS, users, databases */
} StatementKind;

/* X(identifier, the server's name without its prefix `Stream`) */
// clang-format off
#define STREAM_KINDS(X) \
    X(TABLE_SCAN, "TableScan") X(SOURCE_SCAN, "SourceScan") X(SOURCE, "Source") \
    X(FS_FETCH, "FsFetch") X(VALUES, "Values") X(NOW, "Now") \
    X(EXCHANGE, "Exchange") X(SHARE, "Share") X(PROJECT, "Project") \
    X(PROJECT_SET, "ProjectSet") X(FILTER, "Filter") X(HASH_JOIN, "HashJoin") \
    X(TEMPORAL_JOIN, "TemporalJoin") X(ASOF_JOIN, "AsOfJoin") X(DELTA_JOIN, "DeltaJoin") \
    X(DYNAMIC_FILTER, "DynamicFilter") X(UNION, "Union") X(HASH_AGG, "HashAgg") \
    X(SIMPLE_AGG, "SimpleAgg") X(APPROX_PERCENTILE, "GlobalApproxPercentile") X(ROW_MERGE, "RowMerge") \
    X(DEDUP, "Dedup") X(TOP_N, "TopN") X(GROUP_TOP_N, "GroupTopN") \
    X(HOP_WINDOW, "HopWindow") X(OVER_WINDOW, "OverWindow") X(EOWC_SORT, "EowcSort") \
    X(EXPAND, "Expand") X(CHANGELOG, "ChangeLog") X(LOCALITY_PROVIDER, "LocalityProvider") \
    X(GAP_FILL, "GapFill") X(MATERIALIZE, "Materialize") X(SINK, "Sink") \
    X(MATCH_RECOGNIZE, "MatchRecognize")
// clang-format on

typedef enum StreamKind {
#define X(id, name) STREAM_##id,
    STREAM_KINDS(X)
#undef X
        STREAM_KIND_COUNT
} StreamKind;

/* The fragment type flags, in bit order. */
// clang-format off
#define FRAGMENT_FLAGS(X) \
    X(SOURCE) X(MVIEW) X(SINK) X(NOW) X(STREAM_SCAN) X(BARRIER_RECV) X(VALUES) X(DML) X(CDC_FILTER) X(SKIPPED1) \
    X(SOURCE_SCAN) X(SNAPSHOT_BACKFILL_STREAM_SCAN) X(FS_FETCH) X(CROSS_DB_SNAPSHOT_BACKFILL_STREAM_SCAN) \
    X(STREAM_CDC_SCAN) X(VECTOR_INDEX_WRITE) X(UPSTREAM_SINK_UNION) X(LOCALITY_PROVIDER)
// clang-format on

/* The fields of a Prediction that may be unpredicted even though the outcome is known. */
typedef enum UnpredictedField {
    UNPREDICTED_ORDER = 1,
    UNPREDICTED_FLAGS = 2,
    UNPREDICTED_NOTICES = 4,
    UNPREDICTED_MESSAGE = 8
} UnpredictedField;

/* `before` is backfilled first. Names are `schema.name`, unquoted, as in the DOT output. */
typedef struct Edge {
    const char *before, *after;
} Edge;
typedef Vec(Edge) Edges;

/* A leaf of the stream plan, or another node that sets a fragment flag. */
typedef struct FlagSource {
    const char *node;     /* such as StreamTableScan */
    const char *relation; /* `schema.name`, or null */
    uint32_t flags;
} FlagSource;

/* Statement metadata, filled in as far as parsing succeeded, for every outcome. */
typedef struct StatementInfo {
    StatementKind kind;
    ObjectKind object;               /* the kind of object created, altered, dropped or explained */
    const char *schema, *name;       /* as stored in the catalog; null if unknown */
    bool has_order;                  /* it has a backfill_order option */
    bool has_refresh;                /* it has an option whose key starts with `refresh` */
    uint64_t refresh_seconds;        /* a batch refresh view's interval, else 0 */
    bool creates_job;                /* accepted, and a new streaming job exists afterwards */
    bool rejected_by_meta;           /* rejected by a meta service check, which EXPLAIN does not reach */
    uint32_t query_start, query_end; /* byte offsets of a view's or sink's query; both 0 without one */
    bool is_deterministic;           /* a batch query must return the same rows: no ties, float sums, clock or source */
    Bitset operators;                /* the StreamKind of each node in the stream plan */
    uint64_t plan_hash;              /* hash of the stream plan tree, excluding names; 0 without a plan */
} StatementInfo;

/* Explains a statement that is rejected or triggers a known bug. `cause` and `hint` may be null. */
typedef struct Diagnostic {
    uint32_t offset; /* byte offset of the caret in the statement */
    const char *cause, *hint;
} Diagnostic;

typedef struct Prediction {
    Outcome outcome;
    bool parse_failed;              /* libpg_query cannot parse the query */
    bool panics;                    /* reject: the frontend panics, and then closes the connection */
    const char *sqlstate, *message; /* reject: the full primary message; `{id}` matches any number */
    const char *reason;             /* why the outcome is unknown or a field is unpredicted */
    bool has_order;                 /* set for an accepted job, or its EXPLAIN (BACKFILL, FORMAT DOT) */
    Edges order;                    /* sorted; distinct unless the release prints duplicate edges */
    uint32_t flags;                 /* an accepted job: the union of its fragments' masks */
    Vec(FlagSource) flag_sources;
    Strings notices;       /* those for which `is_compared_notice` holds, in order */
    unsigned unpredicted;  /* UnpredictedField bits */
    const char *known_bug; /* slug of a known bug that the statement would trigger, or null */
    Bitset known_bugs;     /* all triggered bugs; see `has_known_bug` */
    Diagnostic diagnostic;
    StatementInfo statement;
    Bitset rules; /* the rules that were hit */
} Prediction;

/* Returns the server's name for `kind`, such as `StreamHashJoin`. */
[[nodiscard]] const char *get_stream_kind_name(StreamKind kind);
/* Returns the name of mask bit `bit` in `rw_fragments.flags`, or null if `bit` is out of range. */
[[nodiscard]] const char *get_fragment_flag_name(unsigned bit);
/* Returns OBJECT_OTHER for a function, secret, connection or user, else `kind`. */
[[nodiscard]] ObjectKind get_modeled_kind(ObjectKind kind);
/* Whether `known_bugs` contains the bug named `slug`, which may be null. */
[[nodiscard]] bool has_known_bug(Bitset known_bugs, const char *slug);
/* Whether the oracle detects the statements that trigger the bug named `slug`. */
[[nodiscard]] bool is_bug_detected(const char *slug);
/* Returns the subset of `known_bugs` that trigger even when the job's inputs are empty. */
[[nodiscard]] Bitset filter_data_independent_bugs(Bitset known_bugs);
/* Whether the oracle predicts notices of this kind. */
[[nodiscard]] bool is_compared_notice(const char *notice);
/* Whether `message` equals `predicted`, in which `{id}` matches any number. */
[[nodiscard]] bool message_matches(const char *predicted, const char *message);
/* Whether `message` is labeled internal but is an intended error, in a state that the oracle cannot predict. */
[[nodiscard]] bool is_intentional_internal_error(const char *message);

[[nodiscard]] unsigned get_rule_count(void);
[[nodiscard]] const char *get_rule_name(unsigned rule);
