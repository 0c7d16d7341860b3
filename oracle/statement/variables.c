#include "oracle/statement/variables.h"

#include "common/text.h"

#include <limits.h>

typedef enum ValueType {
    VALUE_BOOL,
    VALUE_INT,      /* 32 bits */
    VALUE_UNSIGNED, /* up to 64 bits; the model caps it */
    VALUE_PARALLELISM,
    VALUE_CHOICE, /* one of `choices`; the field is true if the value precedes the `|` */
    VALUE_TIME_ZONE,
    VALUE_TEXT,
} ValueType;

typedef struct VariableSpec {
    const char *names; /* the name and its aliases, or several variables if `field` is UNUSED */
    ValueType type;
    int field; /* offset in SessionVariables, or UNUSED */
    Release since;
    const char *choices;
} VariableSpec;

constexpr int UNUSED = -1;
#define FIELD(field) ((int)offsetof(SessionVariables, field))

// clang-format off
static const VariableSpec VARIABLES[] = {
    {"enable_index_selection", VALUE_BOOL, FIELD(planner.index_selection), RELEASE_2_7, ""},
    {"enable_join_ordering rw_enable_join_ordering", VALUE_BOOL, FIELD(planner.join_ordering), RELEASE_2_5, ""},
    {"streaming_enable_bushy_join rw_streaming_enable_bushy_join", VALUE_BOOL, FIELD(planner.bushy_joins), RELEASE_2_5, ""},
    {"enable_share_plan rw_enable_share_plan", VALUE_BOOL, FIELD(planner.share_plans), RELEASE_2_5, ""},
    {"streaming_enable_delta_join rw_streaming_enable_delta_join", VALUE_BOOL, FIELD(planner.delta_joins), RELEASE_2_5, ""},
    {"enable_two_phase_agg rw_enable_two_phase_agg", VALUE_BOOL, FIELD(planner.two_phase), RELEASE_2_5, ""},
    {"force_two_phase_agg rw_force_two_phase_agg", VALUE_BOOL, FIELD(planner.force_two_phase), RELEASE_2_5, ""},
    {"force_split_distinct_agg rw_force_split_distinct_agg", VALUE_BOOL, FIELD(planner.split_distinct), RELEASE_2_5, ""},
    {"streaming_allow_jsonb_in_stream_key rw_streaming_allow_jsonb_in_stream_key", VALUE_BOOL, FIELD(planner.jsonb_keys),
     RELEASE_2_5, ""},
    {"streaming_unsafe_allow_unmaterialized_impure_expr", VALUE_BOOL, FIELD(planner.impure_allowed), RELEASE_2_8, ""},
    {"timezone", VALUE_TIME_ZONE, FIELD(planner.utc), RELEASE_2_5, ""},
    {"max_split_range_gap", VALUE_INT, FIELD(planner.split_range_gap), RELEASE_2_5, ""},
    {"streaming_use_snapshot_backfill", VALUE_BOOL, FIELD(snapshot_backfill), RELEASE_2_5, ""},
    {"streaming_use_shared_source", VALUE_BOOL, FIELD(shared_sources), RELEASE_2_5, ""},
    {"streaming_enable_unaligned_join", VALUE_BOOL, FIELD(unaligned_joins), RELEASE_2_5, ""},
    {"background_ddl", VALUE_BOOL, FIELD(background_ddl), RELEASE_2_5, ""},
    {"enable_serverless_backfill", VALUE_BOOL, FIELD(serverless_backfill), RELEASE_2_8, ""},
    {"streaming_unsafe_allow_upsert_sink_pk_mismatch", VALUE_BOOL, FIELD(upsert_key_mismatch), RELEASE_3_1_0, ""},
    {"unsafe_enable_storage_retention_for_non_append_only_tables", VALUE_BOOL, FIELD(any_retention), RELEASE_2_6, ""},
    {"sink_decouple", VALUE_CHOICE, FIELD(sink_decouple), RELEASE_2_5, "true enable | false disable default"},
    {"enable_locality_backfill", VALUE_BOOL, FIELD(locality), RELEASE_2_7, ""},
    {"locality_backfill_mode", VALUE_CHOICE, FIELD(locality_always), RELEASE_2_5, "always | auto"},
    {"auto_locality_backfill_min_size", VALUE_UNSIGNED, FIELD(locality_min_size), RELEASE_3_1_0, ""},
    {"streaming_max_parallelism", VALUE_UNSIGNED, FIELD(max_parallelism), RELEASE_2_5, ""},
    {"streaming_parallelism", VALUE_PARALLELISM, FIELD(parallelism), RELEASE_2_5, ""},
    {"streaming_parallelism_for_table", VALUE_PARALLELISM, FIELD(table_parallelism), RELEASE_2_5, ""},
    {"streaming_parallelism_for_materialized_view", VALUE_PARALLELISM, FIELD(mview_parallelism), RELEASE_2_5, ""},
    {"streaming_parallelism_for_index", VALUE_PARALLELISM, FIELD(index_parallelism), RELEASE_2_5, ""},
    {"streaming_parallelism_for_source", VALUE_PARALLELISM, FIELD(source_parallelism), RELEASE_2_5, ""},
    {"streaming_parallelism_for_sink", VALUE_PARALLELISM, FIELD(sink_parallelism), RELEASE_2_5, ""},
    {"streaming_parallelism_for_backfill", VALUE_PARALLELISM, FIELD(backfill_parallelism), RELEASE_2_8, ""},

    {"implicit_flush rw_implicit_flush create_compaction_group_for_mv batch_enable_lookup_join "
     "rw_batch_enable_lookup_join batch_enable_sort_agg rw_batch_enable_sort_agg batch_enable_distributed_dml "
     "batch_expr_strict_mode streaming_force_filter_inside_join rw_streaming_force_filter_inside_join "
     "streaming_use_arrangement_backfill synchronize_seqscans row_security bypass_cluster_limits "
     "disable_purify_definition", VALUE_BOOL, UNUSED, RELEASE_2_5, ""},
    {"streaming_separate_consecutive_join streaming_separate_sink", VALUE_BOOL, UNUSED, RELEASE_2_6, ""},
    {"enable_datafusion_engine upsert_dml", VALUE_BOOL, UNUSED, RELEASE_2_8, ""},
    {"dml_wait_persistence streaming_asof_join_use_cache enable_mv_selection datafusion_prefer_hash_join", VALUE_BOOL,
     UNUSED, RELEASE_3_0_0, ""},
    {"extra_float_digits server_version_num lock_timeout cdc_source_wait_streaming_start_timeout backfill_rate_limit "
     "source_rate_limit dml_rate_limit sink_rate_limit", VALUE_INT, UNUSED, RELEASE_2_5, ""},
    {"idle_in_transaction_session_timeout query_epoch batch_parallelism streaming_sync_log_store_pause_duration_ms "
     "streaming_sync_log_store_buffer_size statement_timeout", VALUE_UNSIGNED, UNUSED, RELEASE_2_5, ""},
    {"batch_hnsw_ef_search", VALUE_UNSIGNED, UNUSED, RELEASE_2_6, ""},
    {"slow_ddl_notification_secs", VALUE_UNSIGNED, UNUSED, RELEASE_2_7, ""},
    {"application_name datestyle intervalstyle server_version client_min_messages standard_conforming_strings "
     "server_encoding search_path", VALUE_TEXT, UNUSED, RELEASE_2_5, ""},
    {"batch_read_latest_committed enable_locality_sort_buffer", VALUE_BOOL, UNUSED, RELEASE_2_5, ""},
    {"streaming_project_expr_concurrency streaming_project_expr_inflight_request_concurrency", VALUE_UNSIGNED, UNUSED,
     RELEASE_2_5, ""},
    {"query_mode", VALUE_CHOICE, UNUSED, RELEASE_2_5, "auto local distributed"},
    {"visibility_mode", VALUE_CHOICE, UNUSED, RELEASE_2_5, "default all checkpoint"},
    {"client_encoding", VALUE_CHOICE, UNUSED, RELEASE_2_5, "utf8 utf-8"},
    {"bytea_output", VALUE_CHOICE, UNUSED, RELEASE_2_5, "hex"},
    {"streaming_over_window_cache_policy rw_streaming_over_window_cache_policy", VALUE_CHOICE, UNUSED, RELEASE_2_5,
     "full recent recent_first_n recent_last_n"},
    {"streaming_join_encoding", VALUE_CHOICE, UNUSED, RELEASE_2_6, "memory_optimized cpu_optimized"},
    {"iceberg_engine_connection", VALUE_TEXT, UNUSED, RELEASE_2_5, ""},
{"iceberg_query_storage_mode", VALUE_CHOICE, UNUSED, RELEASE_2_5, "auto iceberg hummock |"},
{"transaction_isolation streaming_enable_materialized_expressions", VALUE_CHOICE, UNUSED, RELEASE_2_5, ""},
    {"streaming_cache_refill_policy", VALUE_CHOICE, UNUSED, RELEASE_3_1_0, ""},
};
// clang-format on

SessionVariables get_default_variables(const BehaviorFlags *behavior_flags)
{
    return (SessionVariables){
        .planner = {.index_selection = true,
                    .join_ordering = true,
                    .bushy_joins = true,
                    .share_plans = true,
                    .two_phase = true,
                    .utc = true,
                    .split_range_gap = 8},
        .snapshot_backfill = behavior_flags->snapshot_by_default,
        .shared_sources = true,
        .locality = behavior_flags->locality_modes,
        .locality_always = !behavior_flags->locality_modes,
        .locality_min_size = INT_MAX,
        .max_parallelism = 256,
        .parallelism = DEFAULT_PARALLELISM,
        .table_parallelism = DEFAULT_PARALLELISM,
        .mview_parallelism = DEFAULT_PARALLELISM,
        .index_parallelism = DEFAULT_PARALLELISM,
        .source_parallelism = DEFAULT_PARALLELISM,
        .sink_parallelism = DEFAULT_PARALLELISM,
        .backfill_parallelism = DEFAULT_PARALLELISM,
    };
}

const char *parse_variable_value(AnalysisContext *ctx)
{
    if (accept_tokens(ctx, "default"))
        return nullptr;
    Text value = {.arena = ctx->arena};
    do {
        const Token *t = peek_token(ctx, 0);
        if (diagnose_if(ctx, t->kind == TOKEN_SYMBOL || t->kind == TOKEN_END, t->start,
                        "A value must be an identifier, a string or an unsigned number.",
                        "Enclose it in single quotes."))
            raise_syntax_error(ctx, value.len ? "expected end of statement, found: ," : "expected parameter value");
        bool call = t->kind == TOKEN_WORD && token_is(t + 1, "(") && t[2].kind == TOKEN_NUMBER && token_is(t + 3, ")");
        if (token_is_any_of(t, "default null") || (token_is(t + 1, "(") && !call)
            || !(token_is_name(t) || t->kind == TOKEN_NUMBER || t->kind == TOKEN_STRING))
            raise_unsupported(ctx, "this form of value is not modeled");
        text_add(&value, value.len ? ", " : "");
        text_add(&value,
                 t->kind == TOKEN_WORD && !token_is_any_of(t, "true false") ? copy_token_text(ctx, t) : t->value);
        if (call)
            text_printf(&value, "(%s)", t[2].value);
        ctx->token_index += call ? 4 : 1;
    } while (peek_token(ctx, 1)->kind != TOKEN_SYMBOL && peek_token(ctx, 1)->kind != TOKEN_END
             && accept_tokens(ctx, ","));
    return text_str(&value);
}

/* FULL, BOUNDED(n) or RATIO(0.n) */
static bool is_parallelism_strategy(AnalysisContext *ctx, const char *value)
{
    const char *prefix = str_has_prefix(value, "bounded(") ? "bounded(" : "ratio(0.";
    if (!str_has_prefix(value, prefix))
        return strcmp(value, "full") == 0;
    const char *digits = value + strlen(prefix);
    size_t len = strspn(digits, "0123456789");
    uint64_t number;
    return strcmp(digits + len, ")") == 0
           && !parse_rust_unsigned(arena_strndup(ctx->arena, digits, len), INT_MAX, &number) && number;
}

int parse_parallelism(AnalysisContext *ctx, const char *value)
{
    const char *lower = str_to_lower(ctx->arena, value);
    uint64_t parallelism = 0;
    if (strcmp(lower, "default") == 0)
        return DEFAULT_PARALLELISM;
    if (!str_in_list(lower, "adaptive auto")
        && !(is_release_at_least(ctx, RELEASE_3_0_0) && is_parallelism_strategy(ctx, lower))
        && parse_rust_unsigned(value, INT_MAX, &parallelism))
        raise_unsupported(ctx, "the parallelism %s is not modeled", value);
    return (int)parallelism;
}

[[noreturn]] static void raise_config_error(AnalysisContext *ctx, const char *message, const char *reason)
{
    const char *causes[] = {ctx->behavior_flags->plain_wording ? "Failed to get or set session config"
                                                               : "Failed to get/set session config",
                            message, reason};
    raise_error_chain(ctx, "XX000", causes, COUNT(causes) - !reason);
}

[[noreturn]] static void raise_invalid_value(AnalysisContext *ctx, const char *name, const char *value,
                                             const char *reason, uint32_t location)
{
    const char *entry = str_has_prefix(name, "rw_") ? name + strlen("rw_") : name;
    set_diagnostic(ctx, location, ctx_printf(ctx, "%s cannot have this value.", entry),
                   "Specify a value of the variable's type and range.");
    raise_config_error(ctx, ctx_printf(ctx, "Invalid value `%s` for `%s`", value, entry), reason);
}

static bool parse_bool_value(AnalysisContext *ctx, const char *name, const char *value, uint32_t location)
{
    const char *word = str_to_lower(ctx->arena, str_trim(ctx->arena, value));
    if (str_in_list(word, "true tru tr t on 1 yes ye y"))
        return true;
    if (!str_in_list(word, "false fals fal fa f off of 0 no n"))
        raise_invalid_value(ctx, name, value, "Invalid bool", location);
    return false;
}

static int parse_unsigned_value(AnalysisContext *ctx, const VariableSpec *spec, const char *name, const char *value,
                                uint32_t location)
{
    uint64_t count;
    if (parse_rust_unsigned(value, spec->field == UNUSED ? UINT32_MAX : UINT64_MAX, &count))
        raise_unsupported(ctx, "this value of %s is not modeled", name);
    if (spec->field == FIELD(max_parallelism) && count < 2)
        raise_invalid_value(ctx, name, count ? "1" : "0", "STREAMING_MAX_PARALLELISM must be greater than 1", location);
    if (spec->field == FIELD(max_parallelism) && count > 32768)
        raise_invalid_value(ctx, name, value, "STREAMING_MAX_PARALLELISM must be less than or equal to 32768",
                            location);
    return count < INT_MAX ? (int)count : INT_MAX;
}

/* `strategy` is a parallelism in lower case that is neither a worker count nor the default. */
static void check_backfill_strategy(AnalysisContext *ctx, const char *name, const char *strategy, uint32_t location)
{
    bool has_argument = strchr(strategy, '('), allows_adaptive = ctx->behavior_flags->adaptive_backfill;
    if (allows_adaptive && !has_argument)
        return;
    require_release_support(ctx, is_release_at_least(ctx, RELEASE_3_0_0), "an adaptive backfill parallelism");
    if (str_has_prefix(strategy, "ratio") ? strstr(strategy, "0)") : strstr(strategy, "(0"))
        mark_unpredicted(ctx, UNPREDICTED_MESSAGE, "the server prints the number without its redundant zeros");
    raise_invalid_value(ctx, name, has_argument ? strategy : "adaptive",
                        allows_adaptive ? "Backfill parallelism must be `default`, `adaptive`, or a positive integer."
                                        : "Only `default` or fixed backfill parallelism is supported here; adaptive "
                                          "backfill strategy is deferred to a later change.",
                        location);
}

static int parse_typed_value(AnalysisContext *ctx, const VariableSpec *spec, const char *name, const char *value,
                             uint32_t location)
{
    const char *lower = str_to_lower(ctx->arena, value);
    int64_t number = 0;
    switch (spec->type) {
    case VALUE_BOOL: return parse_bool_value(ctx, name, value, location);
    case VALUE_UNSIGNED: return parse_unsigned_value(ctx, spec, name, value, location);
    case VALUE_INT:
        const ParseIntError *error = parse_rust_signed(value, INT32_MAX, &number);
        if (error)
            raise_invalid_value(ctx, name, value, error->message, location);
        break;
    case VALUE_PARALLELISM:
        number = parse_parallelism(ctx, value);
        if (!number && spec->field == FIELD(backfill_parallelism))
            check_backfill_strategy(ctx, name, lower, location);
        break;
    case VALUE_CHOICE:
        if (!str_in_list(lower, spec->choices) || *lower == '|')
            raise_unsupported(ctx, "this value of %s is not modeled", name);
        return str_in_list(lower, arena_strndup(ctx->arena, spec->choices, strcspn(spec->choices, "|")));
    case VALUE_TIME_ZONE:
        if (str_in_list(lower, "utc etc/utc gmt"))
            return true;
        /* Time zone names are not modeled. Clearing `utc` is safe, since the planner then assumes less. */
        if (!ctx->is_dry_run)
            ctx->session->variables.planner.utc = false;
        raise_unsupported(ctx, "it is not known whether %s is a time zone", value);
    case VALUE_TEXT: break;
    }
    return (int)number;
}

/* Whether a row of the behavior table, rather than its `since`, says that the variable `name` does not exist. */
static bool is_variable_absent(const BehaviorFlags *flags, const char *name)
{
    return (!flags->projection_variables && str_has_prefix(name, "streaming_project_expr_"))
           || (!flags->latest_committed_reads && strcmp(name, "batch_read_latest_committed") == 0)
           || (!flags->locality_sort_buffer && strcmp(name, "enable_locality_sort_buffer") == 0)
           || (!flags->locality_modes && strcmp(name, "locality_backfill_mode") == 0)
           || (flags->no_visibility_mode && strcmp(name, "visibility_mode") == 0);
}

static const VariableSpec *find_variable_spec(const AnalysisContext *ctx, const char *name)
{
    if (is_variable_absent(ctx->behavior_flags, name))
        return nullptr;
    for (size_t i = 0; i < COUNT(VARIABLES); i++)
        if (str_in_list(name, VARIABLES[i].names) && is_release_at_least(ctx, VARIABLES[i].since))
            return &VARIABLES[i];
    return nullptr;
}

bool is_variable(const AnalysisContext *ctx, const char *name)
{
    return find_variable_spec(ctx, name);
}

SessionVariables apply_variable(AnalysisContext *ctx, const char *name, const char *value, uint32_t location)
{
    const VariableSpec *spec = find_variable_spec(ctx, name);
    if (str_has_prefix(name, "streaming_parallelism_strategy") && ctx->config->release == RELEASE_2_8)
        raise_unsupported(ctx, "%s is not modeled", name);
    if (diagnose_if(ctx, !spec, ctx->lexed.tokens.items[1].start,
                    ctx_printf(ctx, "This release has no variable %s.", name),
                    "Correct its name, or remove the statement."))
        raise_config_error(ctx, ctx_printf(ctx, "Unrecognized config entry `%s`", name), nullptr);
    SessionVariables v = ctx->session->variables, defaults = get_default_variables(ctx->behavior_flags);
    int number = value ? parse_typed_value(ctx, spec, name, value, location) : 0;
    bool flag = number,
         is_flag = spec->type == VALUE_BOOL || spec->type == VALUE_CHOICE || spec->type == VALUE_TIME_ZONE;
    const void *from = !value    ? (char *)&defaults + (spec->field == UNUSED ? 0 : spec->field)
                       : is_flag ? (void *)&flag
                                 : &number;
    if (spec->field != UNUSED)
        memcpy((char *)&v + spec->field, from, is_flag ? sizeof flag : sizeof number);
    if (spec->field == FIELD(sink_decouple))
        v.sink_decouple_off = value && str_in_list(str_to_lower(ctx->arena, value), "false disable");
    if (value && spec->field == FIELD(planner.force_two_phase))
        v.planner.two_phase |= flag;
    v.planner.locality_backfill = v.locality && v.locality_always;
    return v;
}
