/* CREATE MATERIALIZED VIEW, and the batch refresh option. */

#include "oracle/statement/job.h"

#include <inttypes.h>

/* Returns a hint with the valid syntax for the interval in `text`, such as `10 minutes`. */
static const char *format_interval_hint(AnalysisContext *ctx, const char *text)
{
    uint64_t seconds = parse_duration_seconds(ctx->arena, text);
    return seconds ? ctx_printf(ctx, "Write %s = %" PRIu64, REFRESH_INTERVAL_KEY, seconds)
                   : ctx_printf(ctx, "Specify an integer number of seconds, as in %s = 600", REFRESH_INTERVAL_KEY);
}

static const Option *parse_refresh_interval(AnalysisContext *ctx, Job *job)
{
    const Option *option =
        ctx->behavior_flags->batch_refresh ? consume_option(ctx, &job->options, REFRESH_INTERVAL_KEY) : nullptr;
    if (!option)
        return nullptr;
    const ParseIntError *error = parse_rust_unsigned(option->value, UINT64_MAX, &job->refresh_seconds);
    if (!error && job->refresh_seconds)
        return option;
    diagnose_rule(ctx, RULE_REFRESH_BAD_INTERVAL, option->value_location,
                  "The interval must be a positive integer number of seconds, with no unit.",
                  format_interval_hint(ctx, option->value));
    if (error)
        raise_invalid_parameter(ctx, "`%s` must be a positive integer, but got: %s (error: %s)", REFRESH_INTERVAL_KEY,
                                option->value, error->message);
    raise_invalid_parameter(ctx, "`%s` must be larger than 0, but got: 0", REFRESH_INTERVAL_KEY);
}

static void diagnose_unknown_option(AnalysisContext *ctx, const Option *option)
{
    const char *key = str_to_lower(ctx->arena, option->key);
    const char *cause = ctx_printf(ctx, "A materialized view has no option %s.", option->key);
    if (strstr(key, "refresh") && !ctx->behavior_flags->batch_refresh)
        set_diagnostic(ctx, option->key_location, "This release has no batch refresh views.",
                       "Remove the option, or upgrade to 3.1.");
    else if (strstr(key, "refresh"))
        set_diagnostic(ctx, option->key_location, cause, format_interval_hint(ctx, option->value));
    else if (strstr(key, "order"))
        set_diagnostic(ctx, option->key_location, cause,
                       "Write backfill_order = AUTO, or backfill_order = FIXED(first -> second)");
    else
        set_diagnostic(
            ctx, option->key_location, cause,
            "Remove it. The options are backfill_order, refresh.interval.sec, resource_group and the rate limits.");
}

static void reject_unknown_options(AnalysisContext *ctx, const Options *options)
{
    Strings keys = {};
    vec_each (option, &options->all) {
        if (find_option(options, option->key) != option)
            continue;
        if (!keys.len)
            diagnose_unknown_option(ctx, option);
        vec_push(ctx->arena, &keys, option->key);
    }
    if (!keys.len)
        return;
    strlist_sort(&keys);
    vec_each (key, &keys)
        *key = format_rust_debug_string(ctx, *key);
    record_rule_hit(ctx, RULE_OPTION_UNKNOWN);
    raise_error(ctx, "Protocol error: unexpected options in WITH clause: [%s]", strlist_join(ctx->arena, &keys, ", "));
}

static Backfill require_snapshot_backfill(AnalysisContext *ctx, const LogicalPlan *plan, const Option *interval)
{
    static const char REQUIREMENT[] = "Batch refresh materialized view requires snapshot backfill";
    if (!ctx->session->variables.snapshot_backfill) {
        diagnose_rule(ctx, RULE_REFRESH_SNAPSHOT_OFF, interval->key_location,
                      "A batch refresh view requires snapshot backfill, which is disabled in this session.",
                      "SET streaming_use_snapshot_backfill = true before this statement.");
        raise_not_supported(ctx, REQUIREMENT,
                            "Please enable snapshot backfill or remove `refresh.interval.sec` from the WITH clause.");
    }
    SnapshotBlocker blocker = find_snapshot_blocker(ctx, plan);
    if (!blocker.kind)
        return BACKFILL_SNAPSHOT;
    bool temporal = blocker.kind == BLOCKER_TEMPORAL_JOIN;
    diagnose_rule(ctx, RULE_REFRESH_OBSTACLE, interval->key_location,
                  temporal ? "A batch refresh view cannot have a temporal join."
                           : "A batch refresh view cannot read a shared source, directly or through a view.",
                  temporal
                      ? "Remove FOR SYSTEM_TIME AS OF PROCTIME(), or move that join to a separate materialized view."
                      : "Materialize the source in a table or a materialized view, and query that relation.");
    raise_not_supported(ctx, ctx_printf(ctx, "%s, but %s", REQUIREMENT, blocker.message),
                        "Please rewrite the query to avoid operators that forbid snapshot backfill.");
}

/* `interval` is null for an ordinary view. */
static Layout plan_mview(AnalysisContext *ctx, Job *job, const ViewSyntax *view, const Option *interval)
{
    job->schema = require_writable_schema(ctx, resolve_creation_schema(ctx, &job->name), job->name.offset);
    if (view->columns.len || view->emit_on_window_close)
        require_known_columns(ctx, job->query);
    Strings names = resolve_output_names(ctx, job->query, &view->columns, false);
    LogicalPlan logical = plan_query(ctx, job->query);
    vec_each (name, &view->columns)
        check_column_name(ctx, *name);
    check_name_count(ctx, job, &names);
    vec_each (relation, &job->query->dependencies)
        if (interval && ((*relation)->source == SOURCE_CDC_TABLE || (*relation)->stream_source))
            raise_unsupported(
                ctx, "a batch refresh view of a CDC table source or an append-only Iceberg table is not modeled");
    Backfill backfill = interval ? require_snapshot_backfill(ctx, &logical, interval) : choose_backfill(ctx, &logical);
    job->emit_on_window_close = view->emit_on_window_close;
    job->plan = plan_stream(ctx, &logical, backfill, view->emit_on_window_close);
    return plan_materialize(ctx, &job->plan, &names);
}

static void detect_refresh_bugs(AnalysisContext *ctx, const Job *job, const Option *interval)
{
    if (job->refresh_seconds > UINT64_MAX / 1000)
        report_known_bug(
            ctx, job->refresh_seconds * 1000 > 0 ? KNOWN_BUG_INTERVAL_OVERFLOW : KNOWN_BUG_INTERVAL_WRAPS_TO_ZERO,
            interval->value_location);
    if (find_node_of_kind(&job->walk, STREAM_VALUES))
        report_known_bug(ctx, KNOWN_BUG_REFRESHED_VALUES, interval->key_location);
}

static void diagnose_ignored_interval(AnalysisContext *ctx, const Options *options)
{
    const Option *option = find_first_reference(options);
    if (option && strcmp(option->key, REFRESH_INTERVAL_KEY) == 0 && !ctx->prediction->known_bug)
        set_diagnostic(ctx, option->value_location,
                       "A secret is ignored here, so this is an ordinary materialized view.",
                       "Specify the interval as a number of seconds.");
}

/* The first check that fails decides the error, so their order is part of the contract. */
void handle_create_mview(AnalysisContext *ctx, bool or_replace)
{
    ViewSyntax view = parse_view(ctx, true, or_replace);
    Job job = {.kind = OBJECT_MVIEW, .name = view.name, .options = view.options};
    if (ctx->explain)
        consume_rate_limits(ctx, &job.options);
    job.query = bind_query(ctx, view.query, QUERY_STREAM);
    const Option *interval = nullptr;
    if (!ctx->explain) {
        require_new_name(ctx, &job.name, view.if_not_exists);
        consume_rate_limits(ctx, &job.options);
        interval = parse_refresh_interval(ctx, &job);
        ctx->prediction->statement.refresh_seconds = job.refresh_seconds;
        consume_resource_options(ctx, &job);
        reject_unknown_options(ctx, &job.options);
    }
    Layout layout = plan_mview(ctx, &job, &view, interval);
    submit_job(ctx, &job, true);
    if (interval)
        detect_refresh_bugs(ctx, &job, interval);
    diagnose_ignored_interval(ctx, &job.options);
    record_rule_hit(ctx, RULE_CREATE_MVIEW);
    Relation *r = add_job(ctx, &job);
    r->has_invalid_definition = view.columns.len && (view.options.all.len || ctx->prediction->statement.has_order);
    relation_set_layout(ctx->session->oracle, r, &layout);
}
