#include "oracle/base/known_bugs.h"

static const struct {
    const char *slug, *cause, *hint; /* `cause` is null if the oracle does not detect the trigger */
} KNOWN_BUGS[] = {
    [KNOWN_BUG_UNUSED_IN_ORDER] =
        {"unused-relation-in-order-crashes-meta",
         "This release does not check that the plan scans a relation of the order, and its meta "
         "service crashes on one that it does not.",
         "Remove the edge."},
    [KNOWN_BUG_REPEATED_EDGE] = {"repeated-edge-crashes-meta",
                                 "This release's meta service crashes on a duplicate edge.", "Write each edge once."},
    [KNOWN_BUG_INDEX_ON_REFRESH_VIEW] = {"index-on-refresh-view-crashes-server",
                                         "The server accepts an index on a batch refresh view, and crashes while "
                                         "building it.",
                                         "Remove the index. An ORDER BY in the view's query sets its storage order."},
    [KNOWN_BUG_SUBSCRIPTION_ON_REFRESH_VIEW] =
        {"subscription-on-refresh-view-crashes-server",
         "The server accepts a subscription on a batch refresh view, and crashes while starting it.",
         "Subscribe to an ordinary materialized view."},
    [KNOWN_BUG_RATE_LIMIT] = {"bad-rate-limit-panics-frontend",
                              "A rate limit that is not an integer from 0 to 4294967295 makes the frontend panic and "
                              "close the connection.",
                              "Specify a number of rows per second, or remove the option."},
    [KNOWN_BUG_INTERVAL_OVERFLOW] =
        {"refresh-interval-overflows",
         "The interval overflows in milliseconds: the view refreshes at the wrong times, and "
         "a debug build crashes.",
         "Use at most 18446744073709551 seconds."},
    [KNOWN_BUG_REFRESHED_VALUES] = {"refresh-repeats-values",
                                    "The plan has constant rows, which every refresh emits again, so the view's rows "
                                    "become wrong.",
                                    "Put the constant rows in a table, and read that."},
    [KNOWN_BUG_TEMPORAL_INDEX] = {"temporal-join-on-index-crashes-server",
                                  "The temporal join looks rows up in an index without reading the index's whole key, "
                                  "which crashes the server.",
                                  "Select every column of the index's key, or SET enable_index_selection = false."},
    [KNOWN_BUG_TEMPORAL_SINGLETON] =
        {"temporal-join-on-one-worker-view-crashes-server",
         "The temporal join's lookup side is a singleton view, such as a global aggregate, "
         "and its left side has updates. This crashes the server.",
         "Remove FOR SYSTEM_TIME, or use an append-only relation on the left side."},
    [KNOWN_BUG_CHANGELOG_SINGLETON] =
        {"changelog-of-one-worker-view-crashes-server",
         "The changelog reads a singleton view, such as a global aggregate, which crashes the server.",
         "Add a GROUP BY to that view; a constant such as 1::int is sufficient."},
    [KNOWN_BUG_PERCENTILE_OVER_NOW] =
        {"percentile-beside-max-over-now-crashes-server",
         "approx_percentile with min or max, with no GROUP BY and above a filter on now(), crashes the server.",
         "Compute the aggregates in separate views."},
    [KNOWN_BUG_SINK_KEY_SUPERSET] = {"upsert-sink-of-one-row-crashes-server",
                                     "The primary_key covers the query's stream key but is not equal to it, which "
                                     "crashes the server on a blackhole sink's first row.",
                                     "Remove primary_key."},
    [KNOWN_BUG_CONSTANT_TIES] = {"with-ties-on-constant-order-panics-frontend",
                                 "The planner finds every ORDER BY column constant, and then panics on WITH TIES.",
                                 "Every row ties, so remove the FETCH clause."},
    [KNOWN_BUG_INTERVAL_WRAPS_TO_ZERO] = {"refresh-interval-wraps-to-zero-hangs-server",
                                          "The interval overflows to zero in milliseconds. The view then refreshes "
                                          "continuously, and every other job blocks indefinitely.",
                                          "Use at most 18446744073709551 seconds."},
    [KNOWN_BUG_PERCENTILE_WITH_DISTINCT] =
        {"percentile-beside-distinct-panics-frontend",
         "The planner panics on approx_percentile with a DISTINCT aggregate and no GROUP BY.",
         "Compute the aggregates in separate views."},
    [KNOWN_BUG_UNPARSABLE_DEFINITION] =
        {"rename-with-columns-and-options-crashes-server",
         "A materialized view with both a column list and options is stored with an "
         "unparsable definition. Renaming it or an upstream relation crashes the server.",
         "Recreate the view with aliases instead of the column list."},
    [KNOWN_BUG_LAST_JOB] = {"drop-last-table-with-refresh-view-crashes-server",
                            "This drops a batch refresh view together with the last other job of its database, a race "
                            "that can crash the server.",
                            "Drop the refresh view first."},
    [KNOWN_BUG_NESTED_USING] =
        {"nested-using-joins-lose-their-condition",
         "Both sides of this join contain a USING or NATURAL join, and the binder resolves the right side's column "
         "on the left side. The condition is lost, so the rows are wrong.",
         "Write this join's condition with ON."},
    [KNOWN_BUG_ASOF_USING] = {"asof-join-with-using-panics-frontend",
                              "The binder panics on an ASOF join with USING or NATURAL.",
                              "Write the condition with ON, and include an inequality."},
    [KNOWN_BUG_UNSUPPORTED_GREATEST] = {"greatest-of-jsonb-recovers-cluster",
                                        "The planner accepts GREATEST and LEAST of any type, but the executor does not "
                                        "implement this type. Starting the job triggers a recovery.",
                                        "Cast the values to a scalar type, or use CASE."},
    [KNOWN_BUG_CORRESPONDING_BY] = {"corresponding-by-takes-the-wrong-column",
                                    "CORRESPONDING BY selects the right side's column by its index on the left side, "
                                    "which is a different column. The rows are wrong.",
                                    "Select the columns in the same order on both sides."},
    [KNOWN_BUG_CORRESPONDING_TYPES] =
        {"corresponding-of-two-types-panics-frontend",
         "CORRESPONDING neither casts nor checks the columns that it pairs, and the planner "
         "panics where their types differ.",
         "Select the columns in the same order and of the same types on both sides."},
    [KNOWN_BUG_STALE_GROUP_KEY] =
        {"grouped-column-misses-update-to-null",
         "The rows are grouped by a key and by a column that is functionally dependent on it. If that column is "
         "updated to NULL, the job keeps its old value.",
         "Group by the key alone and select max() of the column. This is harmless if the column never becomes NULL."},
    [KNOWN_BUG_NULL_WATERMARK] =
        {"null-watermark-on-window-close-crashes-server",
         "EMIT ON WINDOW CLOSE sorts these rows by their watermark column, and the first NULL in "
         "it crashes the server.",
         "Declare the column NOT NULL, or filter it with IS NOT NULL."},
    [KNOWN_BUG_NULL_PERCENTILE] =
        {"percentile-of-null-crashes-server",
         "Without GROUP BY, the first NULL that reaches approx_percentile crashes the server.",
         "Filter the column with IS NOT NULL in the WHERE clause."},
    [KNOWN_BUG_LOST_KEY] = {"filtered-scan-under-union-panics-frontend",
                            "A filtered snapshot scan of an index or an ordered view loses part of its key, and the "
                            "planner panics on the union above it. An IN list can produce such a union.",
                            "Move the filtered scan to a separate materialized view. For an index, "
                            "SET enable_index_selection = false is sufficient."},
    [KNOWN_BUG_NARROWED_KEY] =
        {"union-over-narrowed-key-panics-frontend",
         "A branch of the union has a temporal join with an equality outside its lookup key, or a DISTINCT over an "
         "anti join. Its stream key omits a column of the union's distribution key, and the planner panics.",
         "Move that branch to a separate materialized view."},
    [KNOWN_BUG_DISTRIBUTED_BOUND] =
        {"dynamic-filter-on-grouped-side-panics-frontend",
         "The planner expects the compared side to be a singleton, and panics because it is distributed.",
         "Aggregate that side with min or max, and no GROUP BY."},
    [KNOWN_BUG_STACKED_WINDOWS] = {"stacked-windows-panic-frontend",
                                   "A window function reads the result of another with the same PARTITION BY and ORDER "
                                   "BY. The planner merges the two, and panics.",
                                   "Move the inner query to a separate materialized view."},
    [KNOWN_BUG_BAD_SUBSCRIPT] = {"bad-subscript-literal-recovers-cluster",
                                 "The planner accepts an array subscript whose type is not integer, and starting the "
                                 "job then triggers a recovery.",
                                 "Cast the subscript to integer."},
    [KNOWN_BUG_CONNECTOR_UNDER_VIEW] = {"connector-under-view-crashes-server",
                                        "The source is not shared, and only plain views read it. The server treats "
                                        "them as jobs to update, and crashes.",
                                        "Drop the views first, and create them again afterwards."},
    [KNOWN_BUG_RATE_UNDER_VIEW] =
        {"source-rate-under-view-crashes-server",
         "The source is not shared, and only plain views read it. The server finds no job to throttle, and crashes.",
         "Set the limit once a job reads the source."},
    [KNOWN_BUG_ZERO_PARALLELISM] = {"parallelism-wraps-to-zero-stops-refreshes",
                                    "The parallelism is truncated to zero in 32 bits. The server stores that value, so "
                                    "neither a refresh nor a recovery can start the job again.",
                                    "Specify a parallelism no greater than the job's streaming_max_parallelism."},
    [KNOWN_BUG_NESTED_SHARES] = {"nested-shared-subplans-crash-server",
                                 "A subplan with several consumers is shared again, for example by a window over a "
                                 "whole partition, which crashes the server.",
                                 "Move the repeated subplan to a separate materialized view."},
    [KNOWN_BUG_ABOVE_DELTA_JOIN] =
        {"delta-join-under-join-panics-frontend",
         "A join, aggregate or window reads a delta join on that join's own key, and the planner panics.",
         "SET streaming_enable_delta_join = false."},
    [KNOWN_BUG_UNALIGNED_JOIN] = {"unaligned-full-join-panics-frontend",
                                  "The planner panics on a full join or a delta join while joins are unaligned.",
                                  "SET streaming_enable_unaligned_join = false."},
    [KNOWN_BUG_UNSHARED_VIEW] =
        {"view-without-shared-plans-panics-frontend",
         "Without shared plans, the planner panics on a job that selects a whole view or CTE and does nothing else.",
         "SET enable_share_plan = true."},
    [KNOWN_BUG_INDEX_ON_ONE_ROW] =
        {"index-on-one-row-view-panics-frontend",
         "The query reads a single-row view that has an index, and the planner panics while estimating the index cost.",
         "Drop the index."},
    [KNOWN_BUG_INDEX_LACKS_KEY] =
        {"index-without-storage-key-panics-frontend",
         "The index lacks a column that orders the view, so the planner panics on queries that it does not cover.",
         "Select the columns of the view's ORDER BY, and INCLUDE them in the index."},
    [KNOWN_BUG_WRONG_DOMAIN] = {"subquery-over-joins-panics-frontend",
                                "The planner resolves a correlated column in the wrong table of a nested join, which "
                                "makes the planner panic or the job crash.",
                                "Move the joined subquery to a separate materialized view."},
    [KNOWN_BUG_SMALL_CHUNKS] =
        {"small-chunks-in-refresh-crash-server",
         "With chunks of two rows or fewer, a refresh that processes an updated row crashes the server.",
         "Use a chunk_size of at least 3."},
    [KNOWN_BUG_ANALYZE_AFTER_RECOVERY] = {"explain-analyze-after-recovery-crashes-server",
                                          "After a recovery a refresh view has no actors until its next refresh, and "
                                          "EXPLAIN ANALYZE of an upstream relation crashes the server.",
                                          "Wait until every refresh view on it has refreshed."},
    [KNOWN_BUG_SUM_OF_NULLS] = {.slug = "sum-of-nulls-is-zero"},
    [KNOWN_BUG_FOUR_PART_COMMENT] = {.slug = "comment-on-four-part-name-internal-error"},
    [KNOWN_BUG_UNCOUNTED_SHARE] = {.slug = "window-view-read-twice-panics-frontend"},
};

static_assert(COUNT(KNOWN_BUGS) == KNOWN_BUG_COUNT && KNOWN_BUG_COUNT <= BITSET_CAPACITY);

/* The lists are for `release_is_since`. */
static const struct {
    const char *slug, *affects, *fixed_in;
} FINDING_VERSIONS[] = {
#include <finding_versions.inc>
};

bool is_bug_present(const AnalysisContext *ctx, KnownBug bug)
{
    Release release = ctx->config->release;
    bool inverted = ctx->config->inverted_bug && strcmp(ctx->config->inverted_bug, KNOWN_BUGS[bug].slug) == 0;
    for (size_t i = 0; i < COUNT(FINDING_VERSIONS); i++)
        if (strcmp(FINDING_VERSIONS[i].slug, KNOWN_BUGS[bug].slug) == 0)
            return inverted
                   != (release_is_since(release, FINDING_VERSIONS[i].affects)
                       && !release_is_since(release, FINDING_VERSIONS[i].fixed_in));
    return true;
}

static KnownBug find_known_bug(const char *slug)
{
    KnownBug bug = 0;
    while (bug < KNOWN_BUG_COUNT && !(slug && strcmp(KNOWN_BUGS[bug].slug, slug) == 0))
        bug++;
    return bug;
}

bool has_known_bug(Bitset known_bugs, const char *slug)
{
    KnownBug bug = find_known_bug(slug);
    return bug < KNOWN_BUG_COUNT && bitset_contains(&known_bugs, bug);
}

bool is_bug_detected(const char *slug)
{
    KnownBug bug = find_known_bug(slug);
    return bug < KNOWN_BUG_COUNT && KNOWN_BUGS[bug].cause;
}

Bitset filter_data_independent_bugs(Bitset known_bugs)
{
    Bitset filtered = {};
    for (KnownBug bug = 0; bug < KNOWN_BUG_COUNT; bug++)
        if (bitset_contains(&known_bugs, bug) && bug != KNOWN_BUG_NULL_WATERMARK && bug != KNOWN_BUG_NULL_PERCENTILE)
            bitset_add(&filtered, bug);
    return filtered;
}

void clear_known_bugs(AnalysisContext *ctx)
{
    ctx->prediction->known_bug = nullptr;
    ctx->prediction->known_bugs = (Bitset){};
}

void report_known_bug(AnalysisContext *ctx, KnownBug bug, uint32_t location)
{
    if (!is_bug_present(ctx, bug))
        return;
    bitset_add(&ctx->prediction->known_bugs, bug);
    if (ctx->prediction->known_bug)
        return;
    ctx->prediction->known_bug = KNOWN_BUGS[bug].slug;
    set_diagnostic(ctx, location, KNOWN_BUGS[bug].cause, KNOWN_BUGS[bug].hint);
}

void raise_frontend_panic(AnalysisContext *ctx, KnownBug bug, uint32_t location, const char *text)
{
    if (!is_bug_present(ctx, bug))
        raise_unsupported(ctx, "a statement that triggers %s on other versions", KNOWN_BUGS[bug].slug);
    clear_known_bugs(ctx);
    report_known_bug(ctx, bug, location);
    ctx->prediction->panics = true;
    if (!text)
        raise_diagnosed_error(ctx);
    ctx->prediction->message = ctx_printf(ctx,
                                          "Panicked when handling the request: %s\n"
                                          "This is a bug. We would appreciate a bug report at:\n"
                                          "  https://github.com/risingwavelabs/risingwave/issues/new"
                                          "?labels=type%%2Fbug&template=bug_report.yml",
                                          text);
    raise_error(ctx, "%s", text);
}

const char *get_known_bug_slug(KnownBug bug)
{
    return KNOWN_BUGS[bug].slug;
}

Diagnostic get_known_bug_diagnostic(KnownBug bug)
{
    return (Diagnostic){.cause = KNOWN_BUGS[bug].cause, .hint = KNOWN_BUGS[bug].hint};
}
