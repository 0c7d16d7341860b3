/* The session variables that affect predictions. */
#pragma once

/* The variables that the planner reads. */
typedef struct PlannerSettings {
    bool index_selection;   /* enable_index_selection */
    bool join_ordering;     /* enable_join_ordering */
    bool bushy_joins;       /* streaming_enable_bushy_join */
    bool share_plans;       /* enable_share_plan */
    bool delta_joins;       /* streaming_enable_delta_join */
    bool two_phase;         /* enable_two_phase_agg */
    bool force_two_phase;   /* force_two_phase_agg */
    bool split_distinct;    /* force_split_distinct_agg */
    bool jsonb_keys;        /* streaming_allow_jsonb_in_stream_key */
    bool impure_allowed;    /* streaming_unsafe_allow_unmaterialized_impure_expr */
    bool locality_backfill; /* locality providers are enabled regardless of data size */
    bool utc;               /* the session's time zone is UTC */
    int split_range_gap;    /* max_split_range_gap */
} PlannerSettings;

/* A parallelism value is a worker count, 0 for adaptive, or DEFAULT_PARALLELISM. */
constexpr int DEFAULT_PARALLELISM = -1;

typedef struct SessionVariables {
    PlannerSettings planner;
    bool snapshot_backfill;   /* streaming_use_snapshot_backfill */
    bool shared_sources;      /* streaming_use_shared_source */
    bool background_ddl;      /* background_ddl */
    bool serverless_backfill; /* enable_serverless_backfill */
    bool upsert_key_mismatch; /* streaming_unsafe_allow_upsert_sink_pk_mismatch */
    bool any_retention;       /* unsafe_enable_storage_retention_for_non_append_only_tables */
    bool sink_decouple;       /* sink_decouple is explicitly on, not the connector's default */
    bool sink_decouple_off;   /* sink_decouple is explicitly off */
    bool unaligned_joins;     /* streaming_enable_unaligned_join */
    bool locality;            /* enable_locality_backfill */
    bool locality_always;     /* locality_backfill_mode */
    int locality_min_size;    /* auto_locality_backfill_min_size, capped at INT_MAX */
    int max_parallelism;      /* streaming_max_parallelism */
    int parallelism;          /* streaming_parallelism; the fields below override it per job kind */
    int table_parallelism, mview_parallelism, index_parallelism, source_parallelism, sink_parallelism;
    int backfill_parallelism;
} SessionVariables;
