/* Session variables. Each is set for a few statements and then reset, so a case leaves its session unchanged. */
#include "generators/engine/state.h"

/* Emits a few standalone jobs, or the job of a lifecycle test. */
static bool emit_jobs(Gen *g)
{
    return gen_without_features(g, F_TOP_LEVEL, g->result.is_lifecycle ? gen_lifecycle_job : gen_standalone_jobs);
}

/* Every refresh view is rejected here, which is useful as a standalone statement but not in a lifecycle test. */
EMITTER(emit_non_snapshot_jobs, gen_without_features(g, g->result.is_lifecycle ? F_REFRESH : F_NONE, emit_jobs));

static bool emit_delta_join_jobs(Gen *g)
{
    g->features |= F_DELTA_JOIN;
    bool applied = emit_non_snapshot_jobs(g);
    g->features &= ~F_DELTA_JOIN;
    return applied;
}

static bool emit_jobs_in_schema(Gen *g)
{
    g->default_schema = 1;
    bool applied = emit_jobs(g);
    g->default_schema = 0;
    return applied;
}

EMITTER(emit_second_schema, g->schemas[1] && gen_append(g, g->schemas[1]));

#define SETTING(variable, weight, needs, values) \
    RULE("set." variable, weight, needs, "SET " variable " {=|TO} " values "; @SET " variable " TO DEFAULT;", emit_jobs)

static const Rule SETTING_RULES[] = {
    SETTING("enable_join_ordering", 6, F_NONE, "{false|off}"),
    SETTING("streaming_enable_bushy_join", 4, F_JOIN_REORDERING, "false"),
    SETTING("enable_index_selection", 4, F_INDEXES, "false"),
    SETTING("max_split_range_gap", 1, F_INDEXES, "{0|200}"),
    SETTING("enable_share_plan", 3, F_NONE, "false"),
    RULE("set.streaming_use_snapshot_backfill", 6, F_NONE,
         "SET streaming_use_snapshot_backfill = false; @SET streaming_use_snapshot_backfill TO DEFAULT;",
         emit_non_snapshot_jobs),
    SETTING("streaming_use_arrangement_backfill", 1, F_NONE, "false"),
    SETTING("streaming_use_shared_source", 1, F_NONE, "false"),
    SETTING("locality_backfill_mode", 8, F_NONE, "always"),
    SETTING("enable_locality_backfill", 1, F_NONE, "false"),
    SETTING("enable_locality_sort_buffer", 1, F_NONE, "{true|false}"),
    SETTING("streaming_project_expr_concurrency", 1, F_EXPRESSIONS, "{1|4}"),
    SETTING("streaming_project_expr_inflight_request_concurrency", 1, F_EXPRESSIONS, "{1|4}"),
    SETTING("streaming_parallelism", 5, F_NONE, "{2|3|1}"),
    SETTING("streaming_parallelism_for_backfill", 3, F_NONE, "{2|1|adaptive}"),
    SETTING("streaming_max_parallelism", 2, F_NONE, "{4|2|64}"),
    SETTING("streaming_enable_unaligned_join", 3, F_NONE, "true"),
    SETTING("streaming_separate_consecutive_join", 1, F_NONE, "true"),
    SETTING("streaming_separate_sink", 1, F_SINKS, "true"),
    SETTING("streaming_force_filter_inside_join", 1, F_NONE, "true"),
    SETTING("streaming_allow_jsonb_in_stream_key", 1, F_ALL_TYPES, "true"),
    SETTING("streaming_unsafe_allow_unmaterialized_impure_expr", 1, F_STANDALONE, "true"),
    SETTING("enable_two_phase_agg", 1, F_AGGREGATES, "false"),
    SETTING("force_two_phase_agg", 2, F_AGGREGATES, "true"),
    SETTING("force_split_distinct_agg", 1, F_AGGREGATES, "true"),
    SETTING("sink_decouple", 1, F_SINKS, "{true|false}"),
    SETTING("backfill_rate_limit", 2, F_JOB_OPTIONS, "{1000|2147483647}"),
    SETTING("enable_serverless_backfill", 1, F_BAD_OPTIONS | F_STANDALONE, "true"),
    RULE("set.delta_join", 4, F_SPECIAL_INDEXES,
         "SET streaming_enable_delta_join = true; SET streaming_use_snapshot_backfill = {false|false|true}; @"
         "SET streaming_use_snapshot_backfill TO DEFAULT; SET streaming_enable_delta_join TO DEFAULT;",
         emit_delta_join_jobs),
    RULE("set.too_parallel", 1, F_BAD_OPTIONS | F_STANDALONE,
         "SET streaming_max_parallelism = 2; SET streaming_parallelism_for_materialized_view = 3; @"
         "SET streaming_parallelism_for_materialized_view TO DEFAULT; SET streaming_max_parallelism TO DEFAULT;",
         gen_standalone_job),
    RULE("set.search_path", 8, F_SCHEMAS, "SET search_path {TO|=} @, public; @SET search_path TO DEFAULT;",
         emit_second_schema, emit_jobs_in_schema),
    RULE("set.search_path_forms", 2, F_SCHEMAS,
         "SET search_path TO {'\"$user\", public'|\"$user\", public|nowhere, public|public}; @SET search_path TO "
         "DEFAULT;",
         emit_jobs),
};
SYMBOL(setting, SETTING_RULES);
