/* A lifecycle test: rows, a job, and then events on the job and on its upstreams and dependents. */
#include "generators/engine/state.h"

static GenRelation *get_existing_job(const Gen *g)
{
    return g->main_job && g->main_job->self & g->existing ? g->main_job : nullptr;
}

EMITTER(emit_job_event, gen_with_target(g, get_existing_job(g), gen_statement));

static bool emit_upstream_event(Gen *g)
{
    return g->main_job
           && gen_with_target(g, gen_pick_relation(g, g->main_job->deps & gen_get_relations(g, K_LOCAL)),
                              gen_statement);
}

static bool emit_dependent_event(Gen *g)
{
    return g->main_job
           && gen_with_target(g, gen_pick_relation(g, gen_get_dependents(g, g->main_job->self)), gen_statement);
}

static bool emit_events(Gen *g)
{
    gen_event(g);
    gen_repeat(g, LIST_EVENTS, gen_event, 50, 2);
    return true;
}

EMITTER(emit_event_sequence, gen_without_features(g, F_TOP_LEVEL, emit_events));

static bool run_on_connection(Gen *g, unsigned connection, Emitter *emitter)
{
    unsigned saved = g->step.connection;
    g->step.connection = connection;
    bool applied = emitter(g);
    g->step.connection = saved;
    return applied;
}

EMITTER(emit_concurrent_events, run_on_connection(g, 1, emit_event_sequence));

EMITTER(open_cursor, EMIT(g, "BEGIN READ ONLY; DECLARE held CURSOR FOR SELECT * FROM $t; FETCH 1 FROM held;"));

static bool open_job_cursor(Gen *g)
{
    GenRelation *job = get_existing_job(g);
    return job && job->kind != KIND_SINK && gen_with_target(g, job, open_cursor);
}

EMITTER(close_cursor, EMIT(g, "FETCH 5 FROM held; COMMIT;"));

/* One connection holds a snapshot of the job while another runs an event sequence. */
static bool hold_snapshot(Gen *g)
{
    return run_on_connection(g, 2, open_job_cursor) && emit_event_sequence(g) && run_on_connection(g, 2, close_cursor);
}

/* A temporary source is local to its connection and has no schema. */
static bool emit_temporary_source(Gen *g)
{
    unsigned n = ++g->name_counter;
    text_printf(&g->sql, "CREATE TEMPORARY SOURCE s%u (id INT)", n);
    EMIT(g, " WITH (@) FORMAT PLAIN ENCODE JSON;", gen_datagen_options);
    text_printf(&g->sql, "CREATE MATERIALIZED VIEW m%u AS SELECT id FROM s%u", ++g->name_counter, n);
    gen_end_statement(g);
    text_printf(&g->sql, "DROP SOURCE s%u", n);
    return gen_end_statement(g);
}

static const Rule EVENT[] = {
    RULE("event.write", 30, F_NONE, "@", gen_write_rows),
    RULE("event.on_job", 40, F_NONE, "@", emit_job_event),
    RULE("event.on_upstream", 14, F_NONE, "@", emit_upstream_event),
    RULE("event.on_dependent", 14, F_NONE, "@", emit_dependent_event),
    RULE("event.on_any", 2, F_NONE, "@", gen_statement_on_any),
    RULE("event.birth", 4, F_TOP_LEVEL, "@", gen_job_creation),
    RULE("event.elsewhere", 5, F_CONNECTIONS | F_TOP_LEVEL, "@", emit_concurrent_events),
    RULE("event.held_snapshot", 1, F_CONNECTIONS | F_TOP_LEVEL, "@", hold_snapshot),
    RULE("event.temporary_source", 1, F_SOURCES | F_DIALECT | F_BAD_QUERIES | F_MAY_WAIT, "@", emit_temporary_source),
    RULE("event.recover", 3, F_RECOVERY, "RECOVER;"),
    RULE("event.checkpoint_frequency", 1, F_RECOVERY | F_TOP_LEVEL,
         "ALTER DATABASE $d SET checkpoint_frequency = {2|3}; @ALTER DATABASE $d SET checkpoint_frequency = DEFAULT;",
         emit_event_sequence),
};
SYMBOL(event, EVENT);

/* ---- Job creation ---- */

/* Returns false if the job is not expected to exist, since there is then no backfill to run events during. */
static bool create_job(Gen *g)
{
    const GenRelation *previous = g->main_job;
    return gen_lifecycle_job(g) && g->main_job != previous;
}

EMITTER(create_throttled_job, !g->has_large_table && create_job(g));

/* The server creates a job with a VALUES node in the foreground, where a rate limit of zero would block forever. */
static bool create_paused_job(Gen *g)
{
    constexpr Features F_MAY_HAVE_VALUES = F_VALUES | F_SCAN_PRUNING | F_CONSTANTS | F_LATERAL;
    g->stmt.disabled |= F_MAY_HAVE_VALUES | F_MAY_FAIL | F_JOB_OPTIONS;
    for (unsigned i = 0; i < g->relation_count; i++)
        if (g->relations[i]->inlined_features & F_MAY_HAVE_VALUES)
            g->stmt.excluded |= g->relations[i]->self;
    return create_job(g);
}

EMITTER(emit_paused_events, gen_without_features(g, F_MAY_WAIT, emit_event_sequence));

EMITTER(emit_reset_and_wait, EMIT(g, "ALTER $k $t SET BACKFILL_RATE_LIMIT = DEFAULT; WAIT $k $t;"));

EMITTER(emit_wait, EMIT(g, "WAIT $k $t;"));

/* Runs even if an event has dropped the job, since the server may have rejected the DROP. */
EMITTER(unthrottle_job, gen_with_target(g, g->main_job, emit_reset_and_wait));

EMITTER(wait_for_job, gen_with_target(g, g->main_job, emit_wait));

#define IN_BACKGROUND(rate)                                      \
    "SET background_ddl = true; SET backfill_rate_limit = " rate \
    "; @SET backfill_rate_limit TO DEFAULT; SET background_ddl TO DEFAULT; "

static const Rule JOB_CREATION[] = {
    RULE("birth.foreground", 56, F_NONE, "@", gen_lifecycle_job),
    RULE("birth.with_setting", 24, F_SETTINGS, "@", gen_setting),
    RULE("birth.background", 5, F_BACKGROUND, "SET background_ddl = true; @SET background_ddl TO DEFAULT; @",
         create_job, wait_for_job),
    RULE("birth.throttled", 5, F_BACKGROUND, IN_BACKGROUND("{2|4}") "@", create_throttled_job, unthrottle_job),
    RULE("birth.throttled_with_events", 6, F_BACKGROUND, IN_BACKGROUND("{2|1}") "@@", create_throttled_job,
         emit_event_sequence, unthrottle_job),
    RULE("birth.throttled_recovery", 3, F_BACKGROUND | F_RECOVERY, IN_BACKGROUND("{2|1}") "RECOVER; @",
         create_throttled_job, unthrottle_job),
    RULE("birth.paused", 5, F_BACKGROUND, IN_BACKGROUND("0") "@@", create_paused_job, emit_paused_events,
         unthrottle_job),
};
SYMBOL(job_creation, JOB_CREATION);

EMITTER(drop_job, gen_with_target(g, get_existing_job(g), gen_drop) && gen_end_statement(g));

/* lifecycle_test := schema rows job_creation {event} [writes] [drop] */
bool gen_lifecycle_test(Gen *g)
{
    gen_schema(g);
    gen_load_rows(g);
    g->step.role = STEP_LIFECYCLE;
    gen_job_creation(g);
    gen_repeat(g, LIST_EVENTS, gen_event, 90, 8);
    gen_repeat(g, LIST_LAST_WRITES, gen_write_rows, 75, 1);
    gen_repeat(g, LIST_LAST_DROP, drop_job, 50, 1);
    return true;
}
