/* A workload: tables with writers, and a sequence of events on the jobs that read them. */
#include "generators/workload/workload.h"

constexpr unsigned MIN_EVENTS = 4;
constexpr unsigned MAX_FURTHER_EVENTS = 22;

void workload_offer_failure(Gen *g, FaultPhase phase)
{
    GenWorkload *w = get_workload(g);
    if (w->offered_phases >> phase & 1 || !gen_flip_coin(g, phase == PHASE_CREATE ? 30 : 70))
        return;
    w->offered_phases |= 1U << phase;
    gen_failure(g, phase);
}

/* Consecutive events tend to apply to the same job, as an operator's do. */
static bool pick_target(Gen *g, RelationSet candidates)
{
    GenWorkload *w = get_workload(g);
    if (candidates && (!(candidates >> w->target & 1) || gen_flip_coin(g, 30)))
        w->target = gen_pick_bit(g, candidates);
    return candidates && workload_emit_target(g);
}

static void remove_traits(Gen *g, unsigned traits)
{
    for (WorkloadTrait trait = 0; trait < TRAIT_COUNT; trait++)
        get_workload(g)->by_trait[trait] &= ~((RelationSet)(traits >> trait & 1) << get_workload(g)->target);
}

EMITTER(pick_throttled_job, pick_target(g, get_workload(g)->by_trait[TRAIT_THROTTLED]));

EMITTER(pick_paused_job, pick_target(g, get_workload(g)->by_trait[TRAIT_PAUSED]));

EMITTER(pick_running_job,
        pick_target(g, get_workload(g)->by_trait[TRAIT_THROTTLED] & ~get_workload(g)->by_trait[TRAIT_PAUSED]));

EMITTER(pick_table,
        pick_target(g, get_workload(g)->by_trait[TRAIT_TABLE] & ~get_workload(g)->by_trait[TRAIT_REFRESHED]));

EMITTER(pick_created_view, pick_target(g, get_workload(g)->by_trait[TRAIT_JOB] & get_workload(g)->by_trait[TRAIT_INPUT]
                                              & ~get_workload(g)->by_trait[TRAIT_REFRESHED]));

static bool mark_paused(Gen *g)
{
    get_workload(g)->by_trait[TRAIT_PAUSED] |= (RelationSet)1 << get_workload(g)->target;
    return true;
}

static bool mark_running(Gen *g)
{
    remove_traits(g, TRAIT(PAUSED));
    return true;
}

static bool mark_unthrottled(Gen *g)
{
    remove_traits(g, TRAIT(PAUSED) | TRAIT(THROTTLED));
    return true;
}

static bool emit_parallelism(Gen *g)
{
    unsigned limit = get_workload(g)->vnode_count < 7 ? get_workload(g)->vnode_count : 7;
    text_printf(&g->sql, "%u", 1 + gen_pick_index(g, limit));
    return true;
}

/* The avoid rule of a race with the end of a backfill allows a DROP while the session's rate limit is 0. */
static bool pause_session(Gen *g)
{
    workload_set_variable(g, VARIABLE_RATE_LIMIT, "0");
    workload_offer_failure(g, PHASE_DROP);
    return true;
}

/* A run may withhold the DROP, so the job is unthrottled at the end like any other. */
static bool mark_canceled(Gen *g)
{
    get_workload(g)->canceled |= (RelationSet)1 << get_workload(g)->target;
    return mark_unthrottled(g);
}

static const Rule WORKLOAD_EVENT[] = {
    RULE("workload.create", 30, F_NONE, "@", gen_workload_job),
    RULE("workload.pause", 14, F_NONE, "ALTER @ SET BACKFILL_RATE_LIMIT = 0;", pick_running_job, mark_paused),
    RULE("workload.throttle", 7, F_NONE, "ALTER @ SET BACKFILL_RATE_LIMIT = {100|300|10|1};", pick_throttled_job,
         mark_running),
    RULE("workload.unthrottle", 5, F_NONE, "ALTER @ SET BACKFILL_RATE_LIMIT = DEFAULT;", pick_throttled_job,
         mark_unthrottled),
    RULE("workload.reschedule_backfill", 20, F_NONE, "ALTER @ SET {BACKFILL_|BACKFILL_|}PARALLELISM = @;",
         pick_throttled_job, emit_parallelism),
    RULE("workload.reschedule_view", 2, F_NONE, "ALTER @ SET PARALLELISM = @;", pick_created_view, emit_parallelism),
    RULE("workload.reschedule_table", 3, F_NONE, "ALTER @ SET PARALLELISM = @;", pick_table, emit_parallelism),
    RULE("workload.cancel", 2, F_NONE, "DROP @@;", pick_paused_job, pause_session, mark_canceled),
    RULE("workload.churn", 5, F_NONE, "@", workload_emit_churn),
    RULE("workload.recover", 1, F_RECOVERY, "RECOVER;"),
    RULE("workload.idle", 1, F_NONE, ""),
};
SYMBOL(workload_event, WORKLOAD_EVENT);

/* The event's first step follows a random delay, during which the writers run. */
static bool emit_during_traffic(Gen *g, Emitter *emitter)
{
    workload_emit_traffic(g);
    size_t first = g->result.script.steps.len;
    bool applied = emitter(g);
    if (first < g->result.script.steps.len)
        g->result.script.steps.items[first].delay_ms = 100 * gen_pick_index(g, 6);
    return applied;
}

EMITTER(emit_event, emit_during_traffic(g, gen_workload_event));

static void emit_upstreams(Gen *g)
{
    static const unsigned VNODE_COUNTS[] = {16, 16, 16, 8, 8, 32, 32, 256};
    static const char *const PARALLELISMS[] = {"2", "2", "3", "4"};
    GenWorkload *w = get_workload(g);
    w->vnode_count = VNODE_COUNTS[gen_pick_index(g, COUNT(VNODE_COUNTS))];
    text_printf(&g->sql, "SET streaming_max_parallelism = %u", w->vnode_count);
    gen_end_statement(g);
    workload_set_variable(g, VARIABLE_PARALLELISM, PARALLELISMS[gen_pick_index(g, COUNT(PARALLELISMS))]);
    gen_workload_table(g);
    gen_workload_table(g);
    gen_repeat(g, LIST_UPSTREAMS, gen_workload_upstream, 60, 2);
    EMIT(g, "FLUSH;");
}

/* workload := table table {upstream} job {event} unthrottle */
static void emit_workload(Gen *g)
{
    GenWorkload *w = get_workload(g);
    g->result.is_workload = true;
    emit_upstreams(g);
    w->prefers_arrangement = gen_flip_coin(g, 55);
    w->prefers_locality = gen_flip_coin(g, 25);
    /* A case that prefers arrangement backfills keeps some tables free of refresh views, so that it can reschedule. */
    RelationSet scanned = w->by_trait[TRAIT_SCANNED];
    w->by_trait[TRAIT_REFRESHED] = !w->prefers_arrangement ? scanned
                                   : gen_flip_coin(g, 30)  ? (RelationSet)1 << gen_pick_bit(g, scanned)
                                                           : 0;
    g->step.role = STEP_LIFECYCLE;
    emit_during_traffic(g, gen_workload_job);
    for (unsigned i = 0; i < MIN_EVENTS; i++)
        emit_event(g);
    gen_repeat(g, LIST_EVENTS, emit_event, 97, MAX_FURTHER_EVENTS);
    workload_emit_traffic(g);
    g->step.delay_ms = 500;
    for (RelationSet jobs = w->by_trait[TRAIT_THROTTLED] | w->canceled; jobs; jobs &= jobs - 1) {
        w->target = __builtin_ctzll(jobs);
        EMIT(g, "ALTER @ SET BACKFILL_RATE_LIMIT = DEFAULT;", workload_emit_target);
        g->step.delay_ms = 0;
    }
    g->step.delay_ms = 0;
    workload_emit_traffic(g);
    workload_emit_traffic(g);
}

bool gen_workload_case(Gen *g)
{
    GenWorkload workload = {.base = *g};
    emit_workload(&workload.base);
    *g = workload.base;
    return true;
}
