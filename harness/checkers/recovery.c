/* Checks that the case causes no unrequested recovery, and discards the failures that a recovery explains. */
#include "harness/executor/checker.h"

static const char EVENTS_QUERY_NAME[] = "the event log query";
/* Without a license for database isolation, one database's failure recovers the cluster; only the reason names it. */
static const char EVENTS_SQL[] =
    "SELECT unique_id, event_type, info::varchar, d.name FROM rw_catalog.rw_event_logs "
    "LEFT JOIN rw_catalog.rw_databases d ON d.id::varchar = coalesce(info -> 'recovery' -> 'databaseStart' ->> "
    "'databaseId', (regexp_match(info::varchar, 'database ([0-9]+) report failure'))[1]) "
    "WHERE event_type LIKE '%_RECOVERY_START'";

/* Omits the recoveries until the end of the last injected failure, which requested them. */
static Response read_events(CheckContext *ctx)
{
    const ClusterState *cluster = &ctx->target->cluster;
    const char *sql = cluster->disruption_count ? arena_printf(ctx->arena, "%s AND timestamp > to_timestamp(%.3f)",
                                                               EVENTS_SQL, cluster->recovered_timestamp)
                                                : EVENTS_SQL;
    return check_query(ctx, nullptr, QUERY_PASSIVE, EVENTS_QUERY_NAME, sql);
}

/* The private state is the response with the events that were logged before the script started. */
static void snapshot_events(CheckContext *ctx)
{
    *(Response *)ctx->state = read_events(ctx);
}

static bool is_job_failure(const Failure *s)
{
    return s->kind == FAILURE_INTERNAL && strstr(s->observed, " report failure from ");
}

typedef enum RecoveryAttribution { NO_RECOVERY, CAUSED_BY_OTHER_CASE, POSSIBLY_THIS_CASE } RecoveryAttribution;

static RecoveryAttribution attribute_recovery(CheckContext *ctx, const Response *events, size_t row)
{
    const Response *initial_events = ctx->state;
    const char *id = response_get_text(events, row, 0), *database = response_get_text(events, row, 3);
    bool global = g_str_has_prefix(response_get_text(events, row, 1), "GLOBAL");
    if (strlist_contains(&initial_events->cells, id) || (global && strstr(response_get_text(events, row, 2), "adhoc")))
        return NO_RECOVERY;
    Target *t = ctx->target;
    if (g_str_equal(str_replace(ctx->arena, database, "_other", ""), ctx->environment->database)) {
        /* Other cases may read the event log after this database is dropped. */
        strlist_add_unique(&t->arena, &t->cluster.attributed_recoveries, str_copy(&t->arena, id));
        return POSSIBLY_THIS_CASE;
    }
    return !global                                                                ? NO_RECOVERY
           : *database || strlist_contains(&t->cluster.attributed_recoveries, id) ? CAUSED_BY_OTHER_CASE
                                                                                  : POSSIBLY_THIS_CASE;
}

static void check_recoveries(CheckContext *ctx)
{
    bool can_read = ((Response *)ctx->state)->kind == RESPONSE_OK && !fiber_is_stopping();
    Response events = can_read ? read_events(ctx) : (Response){};
    const char *cause = nullptr;
    bool unexpected = false, external = false;
    for (size_t row = 0; row < response_count_rows(&events); row++) {
        RecoveryAttribution attribution = attribute_recovery(ctx, &events, row);
        external |= attribution == CAUSED_BY_OTHER_CASE;
        unexpected |= attribution == POSSIBLY_THIS_CASE;
        if (attribution == POSSIBLY_THIS_CASE)
            cause = str_match_group(ctx->arena, response_get_text(&events, row, 2),
                                    "\"reason\": \"((?:[^\"\\\\]|\\\\.){0,400})");
    }
    if (external && !unexpected) {
        /* A recovery fails in-flight statements and drops the jobs being created. */
        ctx->run->hit_recovery = true;
        for (size_t i = ctx->run->failures.len; i-- > 0;)
            if (!failure_is_fatal(&ctx->run->failures.items[i]))
                vec_remove(&ctx->run->failures, i);
        check_skip(ctx, "another case caused a recovery");
        return;
    }
    /* The event log lags behind the response to the statement whose job failed. */
    vec_each (earlier, &ctx->run->failures)
        unexpected |= is_job_failure(earlier);
    if (!unexpected && events.kind == RESPONSE_OK)
        check_pass(ctx);
    if (!unexpected)
        return;

    /* An in-flight statement fails with the root cause; later failures are consequences of it. */
    Failure failure = describe_step(ctx->case_state, ctx->case_state->step_index, nullptr);
    vec_each (earlier, &ctx->run->failures) {
        if (failure_is_fatal(earlier))
            return;
        if (failure.position.after_steps && earlier->kind == FAILURE_INTERNAL
            && (is_job_failure(earlier) || (!cause && !strstr(earlier->observed, "recover")))) {
            failure = *earlier;
            cause = cause ? cause : earlier->observed;
        }
    }
    failure.kind = FAILURE_RECOVERY;
    failure.expected = nullptr;
    failure.observed = cause ? cause : "the case's database was recovered";
    failure.reproducer = (ReproducerRecords){};
    failure.reproducer.setup =
        build_check_record(&(Step){}, "SELECT coalesce(max(timestamp), '2000-01-01 00:00:00+00:00') FROM rw_event_logs",
                           (Expect){.kind = EXPECT_VALUE, .variable = "start"});
    /* As a check, it runs once the concurrent steps before it have completed. */
    for (size_t i = 0; i <= failure.position.record; i++)
        if (ctx->script->records.items[i].step.fault.kind)
            failure.reproducer.setup_after = i;
    const char *sql = "SELECT count(*) FROM rw_event_logs WHERE event_type LIKE '%_RECOVERY_START' "
                      "AND info::varchar NOT LIKE '%adhoc%' AND timestamp > '${start}'";
    failure_add_assertion(ctx->arena, &failure, &(Step){}, sql, expect_one_row(ctx->arena, "0", 1))->delay = 5;
    ctx->run->failures.len = 0;
    check_fail(ctx, failure);
}

const Checker RECOVERY_CHECKER = {.name = "recovery",
                                  .group = CHECKS_RECOVERY,
                                  .needs_rows = true,
                                  .needs_disposable = true,
                                  .state_size = sizeof(Response),
                                  .start = snapshot_events,
                                  .finish = check_recoveries};
