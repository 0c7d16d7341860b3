/* ALTER operations that reconfigure a running job. None of them changes the model's catalog. */
#include "oracle/statement/alter.h"
#include "oracle/statement/variables.h"

constexpr unsigned JOB_KINDS = STORED_KINDS | OBJECTS(SOURCE) | OBJECTS(SINK);

/* A batch refresh view with at least this interval is assumed to be idle. */
constexpr uint64_t MIN_IDLE_INTERVAL_SECONDS = 60;

static void expect_assignment_operator(AnalysisContext *ctx)
{
    if (!accept_tokens(ctx, "to") && !accept_tokens(ctx, "="))
        raise_unsupported(ctx, "this malformed ALTER is not modeled");
}

/* Resolves the job to alter, which may still be backfilling. */
static const Relation *resolve_running_job(AnalysisContext *ctx, const AlterStatement *a, const char *property)
{
    finish_alter_parsing(ctx, a);
    const Relation *r = resolve_alter_target(ctx, a, property);
    if (r->unknown_reason)
        require_known_layout(ctx, r);
    if (is_unshared_source(r)) {
        set_diagnostic(ctx, a->name.offset, "A non-shared source has no streaming job.",
                       "Alter the views that read it.");
        mark_message_unpredicted_unless(ctx, is_release_at_least(ctx, RELEASE_2_8));
        raise_invalid_input(
            ctx,
            "cannot alter %s of non-shared source.\nUse `ALTER MATERIALIZED VIEW` to alter the materialized "
            "view using the source instead.",
            property);
    }
    require_read_write(ctx);
    return r;
}

/* A running snapshot backfill blocks rescheduling of its own job and of related jobs. */
static void require_reschedulable(AnalysisContext *ctx, const Relation *r, bool check_other_jobs)
{
    vec_each (job, &ctx->session->oracle->background_jobs)
        if ((*job)->creating && !(*job)->dropped && (*job)->has_snapshot_backfill
            && (*job == r || (check_other_jobs && !relation_is_in_other_database(ctx, *job))))
            require_creation_finished(ctx, *job);
}

static bool may_be_refreshing(const Relation *r)
{
    return r->refresh_seconds && r->refresh_seconds < MIN_IDLE_INTERVAL_SECONDS;
}

/* A running refresh blocks rescheduling of its view's upstream relations and of their other dependents. */
static bool is_blocked_by_refresh(AnalysisContext *ctx, const Relation *r)
{
    vec_each (upstream, &ctx->session->oracle->refresh_upstreams) {
        bool related = *upstream == r, refreshes = false;
        vec_each (reader, get_live_dependents(*upstream)) {
            consume_budget(ctx, 1, 0);
            related |= reader->relation == r;
            refreshes |= may_be_refreshing(reader->relation);
        }
        if (related && refreshes)
            return true;
    }
    return false;
}

static void check_reschedule(AnalysisContext *ctx, const AlterStatement *a, const Relation *r, const char *rpc_name,
                             bool deferred)
{
    if (!deferred && (may_be_refreshing(r) || (!r->refresh_seconds && is_blocked_by_refresh(ctx, r))))
        raise_unsupported(ctx, "the outcome depends on whether a batch refresh is running");
    if (diagnose_if(ctx, r->refresh_seconds && !deferred, a->name.offset,
                    "A batch refresh view has no actors to reschedule between refreshes.", "Add DEFERRED."))
        raise_meta_error(ctx, rpc_name, "previous fragment info for {id} not found");
}

static void set_parallelism(AnalysisContext *ctx, const AlterStatement *a, bool for_backfill)
{
    expect_assignment_operator(ctx);
    const char *value = parse_variable_value(ctx);
    bool deferred = accept_tokens(ctx, "deferred");
    const Relation *r = resolve_running_job(ctx, a, for_backfill ? "backfill_parallelism" : "parallelism");
    const char *rpc_name = for_backfill ? "AlterBackfillParallelism" : "AlterParallelism";
    uint64_t value_u64;
    if (value && !for_backfill && !parse_rust_unsigned(value, UINT64_MAX, &value_u64) && value_u64
        && !(uint32_t)value_u64)
        report_known_bug(ctx, KNOWN_BUG_ZERO_PARALLELISM, a->name.offset);
    int parallelism = value ? parse_parallelism(ctx, value) : DEFAULT_PARALLELISM;
    if (!deferred)
        require_reschedulable(ctx, r, !for_backfill);
    if (diagnose_if(ctx, parallelism > r->max_parallelism, a->name.offset,
                    "A job keeps the streaming_max_parallelism that it was created with.",
                    "Specify a lower parallelism."))
        raise_meta_error(ctx, rpc_name,
                         ctx_printf(ctx, "specified %sparallelism %d should not exceed max parallelism %d",
                                    for_backfill ? "backfill " : "", parallelism, r->max_parallelism));
    check_reschedule(ctx, a, r, rpc_name, deferred);
}

/* (SET RESOURCE_GROUP TO value | RESET RESOURCE_GROUP) [DEFERRED] */
static void set_resource_group(AnalysisContext *ctx, const AlterStatement *a)
{
    const char *group = nullptr;
    if (!accept_tokens(ctx, "reset resource_group")) {
        expect_tokens(ctx, "set resource_group");
        expect_assignment_operator(ctx);
        group = parse_variable_value(ctx);
    }
    bool deferred = accept_tokens(ctx, "deferred");
    finish_alter_parsing(ctx, a);
    if (!check_resource_group_license(ctx, a->name.offset) || (group && strcmp(group, "default") != 0))
        raise_unsupported(ctx, "the outcome depends on the server's license and on the workers in the resource group");
    const Relation *r = resolve_running_job(ctx, a, "resource group");
    if (!deferred)
        require_reschedulable(ctx, r, true);
    check_reschedule(ctx, a, r, "AlterResourceGroup", deferred);
}

/* (checkpoint_frequency | barrier_interval_ms) TO (number | DEFAULT) */
static void set_database_parameter(AnalysisContext *ctx, const AlterStatement *a)
{
    expect_assignment_operator(ctx);
    uint64_t number = 1;
    const Token *t = peek_token(ctx, 0);
    if (!token_is(t, "default")
        && (t->kind != TOKEN_NUMBER || parse_rust_unsigned(t->value, INT32_MAX, &number) || !number))
        raise_unsupported(ctx, "this value of a database's parameter is not modeled");
    ctx->token_index++;
    finish_alter_parsing(ctx, a);
    (void)lookup_database(ctx, require_unqualified_name(ctx, &a->name, "database"), a->name.offset);
    if (!token_is(t, "default")
        && (!check_resource_group_license(ctx, t->start) || !token_is(t - 2, "checkpoint_frequency")))
        raise_unsupported(ctx, "the outcome depends on the server's license and parameter limits");
    require_read_write(ctx);
}

/* The rate limit of a non-shared source is stored in its downstream jobs. */
static void require_downstream_jobs(AnalysisContext *ctx, const AlterStatement *a, Relation *source)
{
    const Dependents *readers = get_live_dependents(source);
    if (diagnose_if(ctx, !readers->len, a->name.offset, "The source is not shared and has no downstream job.",
                    "Set source_rate_limit in CREATE SOURCE, or alter it after creating a downstream job."))
        raise_meta_invalid(ctx, "source id {id} not used by any streaming job");
    bool certain = false;
    vec_each (reader, readers)
        certain |= reader->is_definite;
    if (!certain)
        raise_unsupported(ctx, "it is unknown whether %s has a downstream job",
                          format_relation_name(ctx->arena, source));
}

static void set_rate_limit(AnalysisContext *ctx, const AlterStatement *a)
{
    static const char *const LIMITS[] = {
        [OBJECT_TABLE] = "source_rate_limit backfill_rate_limit dml_rate_limit",
        [OBJECT_MVIEW] = "backfill_rate_limit",
        [OBJECT_SOURCE] = "source_rate_limit",
        [OBJECT_SINK] = "sink_rate_limit backfill_rate_limit",
    };
    const Token *limit = peek_token(ctx, 0);
    ctx->token_index++;
    expect_assignment_operator(ctx);
    uint64_t rate;
    const Token *t = peek_token(ctx, 0);
    if (!token_is(t, "default") && (t->kind != TOKEN_NUMBER || parse_rust_unsigned(t->value, INT32_MAX, &rate)))
        raise_unsupported(ctx, "this rate limit is not modeled");
    ctx->token_index++;
    finish_alter_parsing(ctx, a);
    if (!token_is_any_of(limit, LIMITS[a->kind])) {
        set_diagnostic(ctx, limit->start,
                       ctx_printf(ctx, "A %s does not support this rate limit.", get_object_kind_name(a->kind)),
                       ctx_printf(ctx, "Use one of: %s.", LIMITS[a->kind]));
        mark_message_unpredicted_unless(ctx, is_release_at_least(ctx, RELEASE_3_1_0));
        raise_invalid_input(ctx, "ALTER %s SET %s is not supported", get_object_kind_sql(a->kind),
                            str_to_upper(ctx->arena, limit->value));
    }
    Relation *r = lookup_object(ctx, &a->name, a->kind);
    bool backfill = token_is(limit, "backfill_rate_limit");
    if (!is_release_at_least(ctx, RELEASE_2_8) || r->unknown_reason || r->kind != a->kind
        || (backfill && r->source == SOURCE_CDC))
        raise_unsupported(ctx, "this rate limit is not modeled for %s", format_relation_name(ctx->arena, r));
    set_diagnostic(ctx, limit->start, "The relation has no executor that this rate limit applies to.",
                   "Remove the statement.");
    if (r->kind == OBJECT_TABLE && token_is(limit, "source_rate_limit") && !r->connector)
        raise_error(ctx, "ALTER SOURCE_RATE_LIMIT is not for table without source");
    if (r->kind == OBJECT_TABLE && backfill)
        raise_invalid_input(ctx, "\"%s\" is not a CDC table", a->name.text);
    if (r->target && !backfill)
        raise_error(ctx, "ALTER SINK_RATE_LIMIT is not for sink into table");
    if (is_unshared_source(r))
        require_downstream_jobs(ctx, a, r);
    if (backfill && !r->has_backfill)
        raise_meta_invalid(ctx, "job id {id}: stream scan node or source node not found");
    if (token_is(limit, "sink_rate_limit") && !r->decoupled) {
        if (strcmp(r->connector, "blackhole") != 0)
            raise_unsupported(ctx, "whether this connector is decoupled by default is not modeled");
        set_diagnostic(ctx, limit->start, "Only a decoupled sink supports a rate limit.",
                       "SET sink_decouple = true, and create the sink again.");
        raise_meta_invalid(
            ctx,
            "sink rate limit is only supported for kv log store, please SET sink_decouple = TRUE before CREATE SINK");
    }
    ctx->prediction->diagnostic = (Diagnostic){};
    if (is_source_only_referenced(r))
        report_known_bug(ctx, KNOWN_BUG_RATE_UNDER_VIEW, a->name.offset);
}

static const char CHUNK_SIZE_KEY[] = "streaming.developer.chunk_size";

static void check_config_key(AnalysisContext *ctx, const char *key, uint32_t location)
{
    if (diagnose_if(ctx, !str_has_prefix(key, "streaming."), location,
                    "Only the streaming section of the configuration can be set for a job; its WITH options cannot "
                    "be changed.",
                    "Recreate the job with the new option."))
        raise_invalid_input(ctx, "ALTER CONFIG only accepts options starting with `streaming.`");
}

/* Only two config keys are modeled. */
static void set_config(AnalysisContext *ctx, const AlterStatement *a)
{
    Options options = parse_option_list(ctx);
    const Relation *r = resolve_running_job(ctx, a, "config");
    if (!is_release_at_least(ctx, RELEASE_3_1_0))
        require_creation_finished(ctx, r);
    vec_each (option, &options.all) {
        check_config_key(ctx, option->key, option->key_location);
        uint64_t size = UINT16_MAX;
        bool quoted = ctx->sql[option->value_location] == '\'';
        bool valid = strcmp(option->key, CHUNK_SIZE_KEY) == 0
                         ? !quoted && *option->value != '0' && !parse_rust_unsigned(option->value, UINT16_MAX, &size)
                         : strcmp(option->key, "streaming.developer.join_encoding_type") == 0 && quoted
                               && str_in_list(option->value, "cpu_optimized memory_optimized");
        if (!valid || options.all.len > 1)
            raise_unsupported(ctx, "this setting of a job's configuration is not modeled");
        if (r->refresh_seconds && size <= 2)
            report_known_bug(ctx, KNOWN_BUG_SMALL_CHUNKS, option->value_location);
    }
}

static void reset_config(AnalysisContext *ctx, const AlterStatement *a)
{
    expect_tokens(ctx, "(");
    Name key = parse_object_name(ctx);
    if (!accept_tokens(ctx, ")") || strcmp(key.text, CHUNK_SIZE_KEY) != 0)
        raise_unsupported(ctx, "this setting of a job's configuration is not modeled");
    (void)resolve_running_job(ctx, a, "config");
}

static void set_unaligned_join(AnalysisContext *ctx, const AlterStatement *a)
{
    expect_assignment_operator(ctx);
    if ((!accept_tokens(ctx, "true") && !accept_tokens(ctx, "false")) || ctx->config->debug_assertions)
        raise_unsupported(ctx, "only a debug build can alter unaligned joins, and that is not modeled");
    finish_alter_parsing(ctx, a);
    set_diagnostic(ctx, a->name.offset, "Only a debug build can change this for a running job.",
                   "SET it before creating the job.");
    raise_error(ctx, "ALTER STREAMING ENABLE UNALIGNED JOIN is only supported in debug mode");
}

static void set_retention(AnalysisContext *ctx, const AlterStatement *a)
{
    expect_assignment_operator(ctx);
    const char *value = parse_string_literal(ctx);
    finish_alter_parsing(ctx, a);
    (void)resolve_alter_target(ctx, a, "retention");
    require_simple_interval(ctx, value);
    require_read_write(ctx);
}

bool try_alter_job(AnalysisContext *ctx, const AlterStatement *a)
{
    bool is_job = 1U << a->kind & JOB_KINDS;
    bool has_resource_group =
        a->kind == OBJECT_MVIEW
        || (ctx->behavior_flags->job_resources && (a->kind == OBJECT_SINK || a->kind == OBJECT_INDEX));
    const Token *setting = peek_token(ctx, 1);
    if (is_job && accept_tokens(ctx, "set parallelism"))
        set_parallelism(ctx, a, false);
    else if (is_job && ctx->behavior_flags->job_resources && accept_tokens(ctx, "set backfill_parallelism"))
        set_parallelism(ctx, a, true);
    else if (is_job && ctx->behavior_flags->job_config && accept_tokens(ctx, "set config"))
        set_config(ctx, a);
    else if (is_job && a->kind != OBJECT_INDEX
             && token_is_any_of(setting, "source_rate_limit backfill_rate_limit dml_rate_limit sink_rate_limit")
             && accept_tokens(ctx, "set"))
        set_rate_limit(ctx, a);
    else if (is_job && ctx->behavior_flags->job_config && accept_tokens(ctx, "reset config"))
        reset_config(ctx, a);
    else if ((a->kind == OBJECT_MVIEW || a->kind == OBJECT_SINK) && is_release_at_least(ctx, RELEASE_2_8)
             && accept_tokens(ctx, "set streaming_enable_unaligned_join"))
        set_unaligned_join(ctx, a);
    else if (has_resource_group && token_is(setting, "resource_group") && token_is_any_of(setting - 1, "set reset"))
        set_resource_group(ctx, a);
    else if (a->kind == OBJECT_DATABASE
             && (accept_tokens(ctx, "set checkpoint_frequency") || accept_tokens(ctx, "set barrier_interval_ms")))
        set_database_parameter(ctx, a);
    else if (a->kind == OBJECT_SUBSCRIPTION && is_release_at_least(ctx, RELEASE_3_0_0)
             && accept_tokens(ctx, "set retention"))
        set_retention(ctx, a);
    else
        return false;
    return true;
}
