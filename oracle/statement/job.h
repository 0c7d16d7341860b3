/* Steps shared by materialized views, sinks and indexes to create a streaming job. */
#pragma once

#include "oracle/base/printed_plan.h"
#include "oracle/fragment/fragment.h"
#include "oracle/statement/statement.h"

constexpr char REFRESH_INTERVAL_KEY[] = "refresh.interval.sec";

typedef struct Job {
    ObjectKind kind;
    Name name;
    Schema *schema;
    Options options;
    const BoundQuery *query; /* null for an index, a table and a source */
    Relation *target;        /* target table of a sink, or null */
    uint64_t refresh_seconds;
    bool serverless;
    const char *resource_group;
    StreamPlan plan;
    PlanVisitor walk;
    Fragments fragments;
    bool emit_on_window_close; /* the job withholds rows that the batch query returns */
} Job;

/* The syntax that views and materialized views share. */
typedef struct ViewSyntax {
    bool if_not_exists, emit_on_window_close;
    Name name;
    Strings columns;
    Options options;
    const Query *query;
    TokenRange range; /* tokens of the query */
} ViewSyntax;

/* Parses [IF NOT EXISTS] name [columns] [WITH options] AS query [emit], and runs the pre-handler checks. */
[[nodiscard]] ViewSyntax parse_view(AnalysisContext *ctx, bool materialized, bool or_replace);

/* Consumes and validates the four rate limits in `options`. */
void consume_rate_limits(AnalysisContext *ctx, Options *options);
[[noreturn]] void reject_serverless_backfill(AnalysisContext *ctx, const Job *job);
/* Consumes resource_group and cloud.serverless_backfill_enabled from `job->options`. */
void consume_resource_options(AnalysisContext *ctx, Job *job);

/* Returns `aliases` if not empty, otherwise the query's column names, which must all exist unless `allow_unnamed`. */
[[nodiscard]] Strings resolve_output_names(AnalysisContext *ctx, const BoundQuery *query, const Strings *aliases,
                                           bool allow_unnamed);
void check_name_count(AnalysisContext *ctx, const Job *job, const Strings *names);
/* Returns snapshot backfill if the session and `plan` allow it, otherwise arrangement backfill. */
[[nodiscard]] Backfill choose_backfill(AnalysisContext *ctx, const LogicalPlan *plan);

/* Sets a diagnostic that an accepted statement ignores its backfill order. */
void diagnose_ignored_order(AnalysisContext *ctx, const Options *options);

/* Runs the stages after stream planning: backfill order, fragmentation and meta checks. Does not return for EXPLAIN. */
void submit_job(AnalysisContext *ctx, Job *job, bool supports_order);
/* Like submit_job for a table or shared source, whose fixed plan has the fragment type `flags`. */
void submit_fixed_job(AnalysisContext *ctx, Job *job, uint32_t flags);
/* Adds `job` and its dependencies to the catalog. */
Relation *add_job(AnalysisContext *ctx, const Job *job);
/* Returns, for each column of the relation, whether `scan` outputs it or filters on it. */
[[nodiscard]] bool *get_scanned_columns(AnalysisContext *ctx, const StreamNode *scan);

/* meta.c: the meta service's checks of a new job, in the server's order. EXPLAIN does not reach them. */
void meta_check_job(AnalysisContext *ctx, const Job *job);
/* The mask check of a batch refresh view, which depends only on `job->fragments`. */
void check_refresh_masks(AnalysisContext *ctx, const Job *job);
/* The meta store cannot record a dependency on a temporary source. `method` is as for `raise_meta_error`. */
void reject_temporary_sources(AnalysisContext *ctx, const Job *job, const char *method);

/* printed_plan.c: see `oracle_check_plan`. */
void analyze_printed_plan(AnalysisContext *ctx, const PrintedNode *root, bool is_explain);

/* job_bugs.c: detects known bugs in a plan, one function for each stage that triggers them. */
void detect_planning_bugs(AnalysisContext *ctx, const Job *job);
void detect_fragmenter_bugs(AnalysisContext *ctx, const Job *job);
void detect_job_start_bugs(AnalysisContext *ctx, const Job *job);
void detect_data_dependent_bugs(AnalysisContext *ctx, const Job *job);
