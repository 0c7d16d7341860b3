/* Job handler steps that precede stream planning: options, column names and backfill type. */
#include "oracle/statement/job.h"

void consume_rate_limits(AnalysisContext *ctx, Options *options)
{
    static const char *const KEYS[] = {"source_rate_limit", "backfill_rate_limit", "dml_rate_limit", "sink_rate_limit"};
    for (size_t i = 0; i < COUNT(KEYS); i++) {
        const Option *option = consume_option(ctx, options, KEYS[i]);
        uint64_t limit;
        const ParseIntError *error = option ? parse_rust_unsigned(option->value, UINT32_MAX, &limit) : nullptr;
        if (!error)
            continue;
        if (diagnose_if(ctx, !is_bug_present(ctx, KNOWN_BUG_RATE_LIMIT), option->value_location,
                        "A rate limit is a number of rows per second, from 0 to 4294967295.",
                        "Specify such a number, or remove the option."))
            raise_invalid_parameter(ctx, "`%s` must be a non-negative integer, but got `%s`", KEYS[i], option->value);
        raise_frontend_panic(
            ctx, KNOWN_BUG_RATE_LIMIT, option->value_location,
            ctx_printf(ctx, "called `Result::unwrap()` on an `Err` value: ParseIntError { kind: %s }", error->kind));
    }
}

void reject_serverless_backfill(AnalysisContext *ctx, const Job *job)
{
    static const char MESSAGE[] = "Serverless Backfill is disabled. Use RisingWave cloud at "
                                  "https://cloud.risingwave.com/auth/signup to try this feature";
    require_release_support(ctx, ctx->behavior_flags->job_config, "serverless backfill");
    set_diagnostic(ctx, job->name.offset, "Serverless backfill exists only in RisingWave Cloud.",
                   "Turn off cloud.serverless_backfill_enabled and enable_serverless_backfill.");
    if (ctx->behavior_flags->serverless_in_meta)
        raise_meta_invalid(ctx, "%s", MESSAGE);
    raise_invalid_input(ctx, "%s", MESSAGE);
}

void consume_resource_options(AnalysisContext *ctx, Job *job)
{
    const Option *group = consume_option(ctx, &job->options, "resource_group");
    const Option *serverless = consume_option(ctx, &job->options, "cloud.serverless_backfill_enabled");
    job->resource_group = group ? group->value : nullptr;
    job->serverless =
        serverless ? strcmp(serverless->value, "true") == 0 : !group && ctx->session->variables.serverless_backfill;
    if (group && !ctx->assume_success && !check_resource_group_license(ctx, group->key_location))
        mark_unpredicted(ctx, UNPREDICTED_MESSAGE,
                         "a server without a license for resource groups returns a different error");
    if (diagnose_if(ctx, group && job->serverless, group->key_location,
                    "A serverless backfill chooses its own workers.", "Remove one of the two options."))
        raise_invalid_input(ctx, "Please do not specify serverless backfilling and resource group together");
    if (job->serverless && !ctx->behavior_flags->serverless_in_meta && !ctx->assume_success)
        reject_serverless_backfill(ctx, job);
}

static const char *get_ordinal_suffix(int n)
{
    return n % 100 / 10 == 1 || n % 10 > 3 || n % 10 == 0 ? "th" : n % 10 == 1 ? "st" : n % 10 == 2 ? "nd" : "rd";
}

Strings resolve_output_names(AnalysisContext *ctx, const BoundQuery *query, const Strings *aliases, bool allow_unnamed)
{
    if (aliases->len)
        return *aliases;
    int n = query->first_unnamed + 1;
    if (diagnose_if(ctx, n && !allow_unnamed, ctx->prediction->statement.query_start,
                    ctx_printf(ctx, "The query's %d%s column has no name.", n, get_ordinal_suffix(n)),
                    "Add an alias with AS."))
        raise_error(
            ctx, "Bind error: An alias must be specified for the %d%s expression (counting from 1) in result relation",
            n, get_ordinal_suffix(n));
    Strings names = {};
    vec_each (column, &query->columns)
        vec_push(ctx->arena, &names, column->name);
    return names;
}

void check_name_count(AnalysisContext *ctx, const Job *job, const Strings *names)
{
    if (diagnose_if(
            ctx, names->len != job->query->columns.len, job->name.offset,
            ctx_printf(ctx, "The list names %zu columns, but the query has %zu.", names->len, job->query->columns.len),
            "Name each of the query's columns once."))
        raise_invalid_input(ctx, "number of column names does not match number of columns");
}

Backfill choose_backfill(AnalysisContext *ctx, const LogicalPlan *plan)
{
    if (!ctx->session->variables.snapshot_backfill)
        return BACKFILL_ARRANGEMENT;
    const char *blocker = ctx->behavior_flags->snapshot_by_default ? find_snapshot_blocker(ctx, plan).message : nullptr;
    if (!blocker)
        return BACKFILL_SNAPSHOT;
    record_rule_hit(ctx, RULE_SNAPSHOT_FALLBACK);
    add_notice(ctx, blocker);
    return BACKFILL_ARRANGEMENT;
}
