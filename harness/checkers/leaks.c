/* Checks that a dropped job leaves no fragments or actors in the server's catalog. */
#include "harness/executor/checker.h"

constexpr unsigned MAX_ATTEMPTS = 3;

static const char LEAK_SQL[] = "SELECT fragment_id FROM rw_actors WHERE fragment_id IN (${fragments}) "
                               "UNION SELECT fragment_id FROM rw_fragments WHERE fragment_id IN (${fragments})";

static void report_leak(CheckContext *ctx, const Object *job, const Step *drop, size_t leaked_count)
{
    Arena *a = ctx->arena;
    Failure failure = describe_job(ctx->case_state, job, FAILURE_LEAK, FIELD_OPERATION);
    failure.operation = "actors";
    /* Every leak follows a DROP, from the script or the harness, so DROP does not distinguish leaks. */
    Strings *kinds = &failure.traits.statement_kinds;
    for (size_t i = kinds->len; i-- > 0;)
        if (g_str_has_prefix(kinds->items[i], "drop-"))
            vec_remove(kinds, i);
    failure.expected = "nothing";
    failure.observed = arena_printf(
        a, "%zu of the dropped job's fragments still have rows in rw_actors or rw_fragments", leaked_count);
    failure.position.record = job->step.role == STEP_STANDALONE ? job->record : failure.position.record;
    failure.reproducer.setup_after = job->record;
    const char *clause = format_fragments_clause(a, &ctx->run->steps[job->record].prediction.statement);
    const char *sql = arena_printf(a, "SELECT string_agg(f.fragment_id::varchar, ',') %s", clause);
    failure.reproducer.setup = build_check_record(&job->step, sql, (Expect){EXPECT_VALUE, .variable = "fragments"});
    if (drop)
        vec_push(a, &failure.reproducer.assertions, (Record){.step = *drop, .expect.kind = EXPECT_OK});
    failure_add_assertion(a, &failure, &job->step, LEAK_SQL,
                          (Expect){.kind = EXPECT_ROWS, .types = "T", .attempts = 8, .backoff = 0.25});
    check_fail(ctx, failure);
}

static void drop_job(CheckContext *ctx, const Step *drop)
{
    Response response = check_query(ctx, drop, QUERY_MODIFY, nullptr, drop->sql);
    if (response.kind == RESPONSE_ERROR && ctx->case_state->uses_background_ddl && case_is_throttled(ctx->case_state))
        check_skip(ctx, "a throttled backfill blocks the DROP");
    else if (response_is_completed(&response))
        check_count_query(ctx, "dropping a job", response.message);
}

static void check_leaks(CheckContext *ctx)
{
    Arena *a = ctx->arena;
    Objects jobs = {};
    Map drops = {};
    vec_extend(a, &jobs, &ctx->case_state->dropped_jobs);
    for (size_t i = ctx->case_state->objects.len; i-- > 0;) {
        Object *o = ctx->case_state->objects.items[i];
        if (!o->id || o->step.other_database || !is_role_tracked(o->step.role))
            continue;
        /* Tables and sources are dropped with their database, which is faster. */
        if (!o->dropped) {
            if (!ctx->options->drop_jobs || o->info.object == OBJECT_TABLE || o->info.object == OBJECT_SOURCE)
                continue;
            Step drop = object_build_drop(a, o, true);
            drop_job(ctx, &drop);
            map_put(a, &drops, o->id, arena_copy(a, &drop, sizeof drop));
        }
        vec_push(a, &jobs, o);
    }
    Strings fragments = {};
    vec_each (job, &jobs)
        vec_extend(a, &fragments, &(*job)->fragment_ids);
    if (!fragments.len)
        return;

    const char *jobs_sql = arena_printf(a, "SELECT %s FROM rw_streaming_jobs", get_job_id_column(ctx->target));
    Response running_jobs = check_query(ctx, nullptr, QUERY_READ, "the query for running jobs", jobs_sql);
    const char *sql = str_replace(a, LEAK_SQL, "${fragments}", strlist_join(a, &fragments, ", "));
    Response leaked = {};
    for (unsigned attempt = 0; attempt < (ctx->options->quick ? 1 : MAX_ATTEMPTS) && (!attempt || leaked.cells.len);
         attempt++) {
        fiber_sleep(ctx->target->live ? 0.5 * attempt : 0);
        leaked = check_query(ctx, nullptr, QUERY_READ, "the query for leaked actors", sql);
    }
    if (running_jobs.kind != RESPONSE_OK || leaked.kind != RESPONSE_OK)
        return;
    vec_each (it, &jobs) {
        const Object *job = *it;
        if (!job->id || strlist_contains(&running_jobs.cells, job->id))
            continue;
        ctx->run->counters.drops_checked++;
        size_t count = job->fragment_ids.len - strlist_subtract(a, &job->fragment_ids, &leaked.cells).len;
        Step drop = object_build_drop(a, job, false);
        if (count)
            report_leak(ctx, job, job->step.role == STEP_STANDALONE ? &drop : map_get(&drops, job->id), count);
        else
            check_pass(ctx);
    }
}

const Checker LEAK_CHECKER = {.name = "leaks",
                              .group = CHECKS_CATALOG,
                              .needs_rows = true,
                              .needs_disposable = true,
                              .retry_groups = CHECKS_RESPONSES | CHECKS_CATALOG | CHECKS_RECOVERY,
                              .retry_drops_jobs = true,
                              .finish = check_leaks};
