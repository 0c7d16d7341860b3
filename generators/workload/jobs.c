/* The jobs of a workload: their queries, orders, backfill modes and settings. */
#include "generators/workload/workload.h"

constexpr unsigned MAX_JOBS = 10;

void workload_set_variable(Gen *g, WorkloadVariable variable, const char *value)
{
    static const char *const NAMES[VARIABLE_COUNT] = {
        [VARIABLE_BACKGROUND] = "background_ddl",
        [VARIABLE_RATE_LIMIT] = "backfill_rate_limit",
        [VARIABLE_SNAPSHOT] = "streaming_use_snapshot_backfill",
        [VARIABLE_LOCALITY] = "locality_backfill_mode",
        [VARIABLE_PARALLELISM] = "streaming_parallelism",
    };
    const char **current = &get_workload(g)->variables[variable];
    if (*current && value ? strcmp(*current, value) == 0 : *current == value)
        return;
    *current = value;
    Step set = {.sql = arena_printf(g->arena, "SET %s = %s", NAMES[variable], value ? value : "DEFAULT")};
    vec_push(g->arena, &g->result.script.steps, set);
}

/* ---- Queries ---- */

/* Prefers a relation that the query does not read yet. */
static bool emit_input_from(Gen *g, RelationSet candidates)
{
    const GenWorkload *w = get_workload(g);
    candidates &= w->allowed_inputs & (w->needs_distinct_inputs ? ~g->stmt.scans : candidates);
    if (!candidates)
        return false;
    unsigned index = gen_pick_bit(g, candidates & ~g->stmt.scans ? candidates & ~g->stmt.scans : candidates);
    g->stmt.scans |= (RelationSet)1 << index;
    return (!w->relations[index].other_database || gen_append(g, CASE_DATABASE "_other.public."))
           && gen_append(g, w->relations[index].name);
}

EMITTER(emit_input, emit_input_from(g, ~(RelationSet)0));

EMITTER(emit_event_input, emit_input_from(g, get_workload(g)->by_trait[TRAIT_EVENT_TIME]));

/* Each join matches an `id`, which is nearly unique, so that no result is much larger than its inputs. */
static const Rule WORKLOAD_QUERY[] = {
    RULE("workload.copy", 9, F_NONE, "SELECT id, k, v FROM @", emit_input),
    RULE("workload.filter", 4, F_NONE, "SELECT id, k, v + 1 AS v FROM @ WHERE {k < 3|v % 2 = 0|id > 100}", emit_input),
    RULE("workload.group", 8, F_AGGREGATES,
         "SELECT k AS id, count(*)::INT AS k, {sum|max|min}(v)::INT AS v FROM @ AS x GROUP BY x.k", emit_input),
    RULE("workload.total", 3, F_AGGREGATES,
         "SELECT count(*)::INT AS id, coalesce(max(k), 0) AS k, coalesce(sum(v), 0)::INT AS v FROM @", emit_input),
    RULE("workload.distinct", 2, F_AGGREGATES, "SELECT DISTINCT k * 2000 + v AS id, k, v FROM @", emit_input),
    RULE("workload.join", 22, F_JOINS, "SELECT x.id, x.k, y.v FROM @ AS x JOIN @ AS y ON x.{id|k|v} = y.id", emit_input,
         emit_input),
    RULE("workload.outer_join", 12, F_JOINS,
         "SELECT coalesce(x.id, y.id) AS id, coalesce(x.k, 0) AS k, coalesce(y.v, 0) AS v FROM @ AS x {LEFT|FULL} JOIN "
         "@ AS y ON x.{id|k} = y.id",
         emit_input, emit_input),
    RULE("workload.grouped_join", 14, F_JOINS | F_AGGREGATES,
         "SELECT x.k AS id, count(*)::INT AS k, sum(y.v)::INT AS v FROM @ AS x JOIN @ AS y ON x.{id|v} = y.id GROUP BY "
         "x.k",
         emit_input, emit_input),
    RULE("workload.two_joins", 8, F_JOINS,
         "SELECT x.id, y.k, z.v FROM @ AS x JOIN @ AS y ON x.{k|id} = y.id JOIN @ AS z ON {x|y}.v = z.id", emit_input,
         emit_input, emit_input),
    RULE("workload.union", 20, F_SET_OPERATIONS,
         "SELECT id, k, v FROM @ {UNION ALL|UNION ALL|UNION|EXCEPT} SELECT id, k, v FROM @", emit_input, emit_input),
    RULE("workload.semi_join", 6, F_CORRELATION,
         "SELECT id, k, v FROM @ AS x WHERE {|NOT }EXISTS (SELECT 1 FROM @ AS y WHERE y.id = x.{id|v})", emit_input,
         emit_input),
    RULE("workload.dynamic_filter", 3, F_DYNAMIC_FILTERS,
         "SELECT id, k, v FROM @ AS x WHERE x.v {<|>=} (SELECT max(y.k) FROM @ AS y)", emit_input, emit_input),
    RULE("workload.top_n", 3, F_TOP_N, "SELECT id, k, v FROM @ ORDER BY v {DESC|ASC}, id, k LIMIT {10|200}",
         emit_input),
    RULE("workload.group_top_n", 3, F_OVER_WINDOWS,
         "SELECT id, k, v FROM (SELECT id, k, v, rank() OVER (PARTITION BY k ORDER BY v, id) AS r FROM @) AS x WHERE r "
         "<= {1|5}",
         emit_input),
    RULE("workload.window", 8, F_TIME_WINDOWS,
         "SELECT min(id) AS id, count(*)::INT AS k, sum(v)::INT AS v FROM TUMBLE(@, ts, INTERVAL '{10|60} seconds') "
         "GROUP BY window_start",
         emit_event_input),
    RULE("workload.interval_join", 8, F_JOINS,
         "SELECT x.id, x.k, y.v FROM @ AS x JOIN @ AS y ON x.k = y.k AND y.ts BETWEEN x.ts AND x.ts + INTERVAL "
         "'{10|0} seconds'",
         emit_event_input, emit_event_input),
    RULE(
        "workload.asof_join", 8, F_SPECIAL_JOINS,
        "SELECT x.id, x.k, y.v FROM @ AS x ASOF JOIN @ AS y ON {x.ts = y.ts AND x.v >= y.v|x.k = y.k AND x.ts >= y.ts}",
        emit_event_input, emit_event_input),
};
SYMBOL(workload_query, WORKLOAD_QUERY);

/* ---- Options ---- */

/* Emits a chain over some of the scans in a random order. */
static bool emit_fixed_order(Gen *g)
{
    const GenWorkload *w = get_workload(g);
    RelationSet scans = g->stmt.scans & w->by_trait[TRAIT_SCANNED];
    if (__builtin_popcountll(scans) < 2)
        return false;
    unsigned before = gen_pick_bit(g, scans);
    for (const char *separator = ""; (scans &= ~((RelationSet)1 << before)); separator = ", ") {
        unsigned after = gen_pick_bit(g, scans);
        text_printf(&g->sql, "%s%s -> %s", separator, w->relations[before].name, w->relations[after].name);
        before = after;
    }
    return true;
}

static const Rule WORKLOAD_ORDER[] = {
    RULE("workload.no_order", 2, F_NONE, ""),
    RULE("workload.fixed_order", 30, F_ORDERS, "backfill_order = FIXED(@)", emit_fixed_order),
    RULE("workload.automatic_order", 2, F_ORDERS, "backfill_order = {AUTO|AUTO|NONE}"),
};
SYMBOL(workload_order, WORKLOAD_ORDER);

static bool emit_view_options(Gen *g)
{
    size_t len = g->sql.len;
    gen_append(g, " WITH (");
    size_t options_start = g->sql.len;
    gen_workload_order(g);
    if (g->sql.len > options_start)
        return gen_append(g, ")");
    text_truncate(&g->sql, len);
    return true;
}

static bool emit_further_order(Gen *g)
{
    size_t len = g->sql.len;
    gen_append(g, ", ");
    gen_workload_order(g);
    if (g->sql.len == len + strlen(", "))
        text_truncate(&g->sql, len);
    return true;
}

/* ---- Creation ---- */

static bool emit_next_name(Gen *g, char prefix)
{
    text_printf(&g->sql, "%c%u", prefix, g->name_counter + 1);
    return true;
}

static bool begin_job(Gen *g, char prefix, RelationSet inputs)
{
    GenWorkload *w = get_workload(g);
    /* A shared scan excludes the snapshot backfill that a refresh view needs. */
    w->needs_distinct_inputs = prefix == 'r';
    w->allowed_inputs = inputs & w->by_trait[TRAIT_INPUT];
    return w->allowed_inputs && w->job_count < MAX_JOBS && w->relation_count + 2 <= MAX_WORKLOAD_RELATIONS
           && emit_next_name(g, prefix);
}

EMITTER(begin_view, begin_job(g, 'm', ~(RelationSet)0));

EMITTER(begin_refresh_view, begin_job(g, 'r', get_workload(g)->by_trait[TRAIT_REFRESHED]));

EMITTER(begin_index, begin_job(g, 'i', get_workload(g)->by_trait[TRAIT_TABLE]));

EMITTER(begin_sink, begin_job(g, 'k', get_workload(g)->by_trait[TRAIT_SCANNED]));

/* Emits the SET statements that precede the current CREATE. Returns the traits that they give its job. */
static unsigned set_job_variables(Gen *g, bool needs_snapshot, bool may_throttle)
{
    static const char *const LOW_RATES[] = {"100", "200", "20", "1", "0", "50"};
    static const char *const PARALLELISMS[] = {"2", "3", "1", "4"};
    const GenWorkload *w = get_workload(g);
    /* Most jobs of a case share a mode, as a snapshot backfill blocks the rescheduling of its neighbors. */
    bool is_arrangement = w->prefers_arrangement != gen_flip_coin(g, 10);
    bool has_locality = w->prefers_locality && !needs_snapshot && !gen_flip_coin(g, 25);
    bool is_throttled = may_throttle && !(g->stmt.scans & ~w->by_trait[TRAIT_BACKFILLED]) && !gen_flip_coin(g, 20);
    bool is_background = is_throttled || (!needs_snapshot && gen_flip_coin(g, 20));
    const char *rate = is_throttled           ? LOW_RATES[gen_pick_index(g, COUNT(LOW_RATES))]
                       : gen_flip_coin(g, 50) ? "1500"
                                              : nullptr;
    workload_set_variable(g, VARIABLE_SNAPSHOT, is_arrangement && !needs_snapshot ? "false" : nullptr);
    workload_set_variable(g, VARIABLE_LOCALITY, has_locality ? "always" : nullptr);
    workload_set_variable(g, VARIABLE_BACKGROUND, is_background ? "true" : nullptr);
    workload_set_variable(g, VARIABLE_RATE_LIMIT, rate);
    if (gen_flip_coin(g, 20))
        workload_set_variable(g, VARIABLE_PARALLELISM, PARALLELISMS[gen_pick_index(g, COUNT(PARALLELISMS))]);
    if (is_throttled)
        return TRAIT(THROTTLED) | (*rate == '0' ? TRAIT(PAUSED) : 0);
    return is_background ? 0 : TRAIT(READABLE);
}

static bool end_job(Gen *g, const char *keywords, char prefix, unsigned traits)
{
    get_workload(g)->job_count++;
    workload_add_relation(g, keywords, prefix, TRAIT(JOB) | traits);
    workload_offer_failure(g, PHASE_CREATE);
    gen_end_statement(g);
    if (traits & TRAIT(THROTTLED) || prefix == 'r')
        workload_offer_failure(g, prefix == 'r' ? PHASE_REFRESH : PHASE_BACKFILL);
    return true;
}

/* A view is an input once it is created. It is not if its rows arrive asynchronously, or if it already reads a view,
 * which bounds the growth of results. */
static bool end_view(Gen *g)
{
    const GenWorkload *w = get_workload(g);
    unsigned traits = set_job_variables(g, false, true);
    if (traits & TRAIT(READABLE) && !(g->stmt.scans & ~w->by_trait[TRAIT_TABLE]))
        traits |= TRAIT(INPUT) | TRAIT(SCANNED) | TRAIT(BACKFILLED)
                  | (g->stmt.scans & ~w->by_trait[TRAIT_REFRESHED] ? 0 : TRAIT(REFRESHED));
    return end_job(g, "MATERIALIZED VIEW", 'm', traits);
}

EMITTER(end_window_view, end_job(g, "MATERIALIZED VIEW", 'm', set_job_variables(g, false, true) & ~TRAIT(READABLE)));

EMITTER(end_refresh_view, end_job(g, "MATERIALIZED VIEW", 'r', set_job_variables(g, true, false)));

EMITTER(end_index, end_job(g, "INDEX", 'i', set_job_variables(g, false, false) & ~TRAIT(READABLE)));

static bool emit_sink_table(Gen *g)
{
    const char *name = arena_printf(g->arena, "d%u", g->name_counter + 1);
    Step create = {.sql = arena_printf(g->arena, "CREATE TABLE %s (id INT PRIMARY KEY, k INT, v INT)", name)};
    vec_push(g->arena, &g->result.script.steps, create);
    return gen_append(g, name);
}

EMITTER(emit_keyed_input, emit_input_from(g, get_workload(g)->by_trait[TRAIT_KEYED]));

EMITTER(end_sink, end_job(g, "SINK", 'k', set_job_variables(g, false, true) & ~TRAIT(READABLE)));

static const Rule WORKLOAD_JOB[] = {
    RULE("workload.view", 60, F_NONE, "CREATE MATERIALIZED VIEW @~ AS @", begin_view, emit_view_options,
         gen_workload_query, end_view),
    RULE("workload.refresh_view", 45, F_REFRESH,
         "CREATE MATERIALIZED VIEW @ WITH (refresh.interval.sec = {1|1|1|2|3}~) AS @", begin_refresh_view,
         emit_further_order, gen_workload_query, end_refresh_view),
    RULE(
        "workload.closed_windows", 20, F_WATERMARKS,
        "CREATE MATERIALIZED VIEW @ AS SELECT window_end, count(*) AS k, {sum|max}(v) AS v FROM TUMBLE(@, ts, INTERVAL "
        "'{10|60} seconds') GROUP BY window_end{|, k % 2} EMIT ON WINDOW CLOSE",
        begin_view, emit_event_input, end_window_view),
    RULE("workload.index", 4, F_INDEXES, "CREATE INDEX @ ON @ ({k) INCLUDE (id, v|v, k) INCLUDE (id})", begin_index,
         emit_input, end_index),
    RULE("workload.sink", 5, F_SINKS, "CREATE SINK @ INTO @ AS SELECT id, k, v FROM @{| WHERE k > 1}", begin_sink,
         emit_sink_table, emit_keyed_input, end_sink),
};
SYMBOL(workload_job, WORKLOAD_JOB);

/* Another connection creates a view and drops it again while the script continues. */
bool workload_emit_churn(Gen *g)
{
    GenWorkload *w = get_workload(g);
    w->allowed_inputs = w->by_trait[TRAIT_INPUT] & w->by_trait[TRAIT_TABLE];
    Step saved = g->step;
    g->step = (Step){.role = STEP_LIFECYCLE, .connection = CHURN_CONNECTION, .concurrent = true};
    unsigned number = ++g->name_counter;
    text_printf(&g->sql, "SET streaming_use_snapshot_backfill = %s", w->prefers_arrangement ? "false" : "true");
    EMIT(g, "; SET streaming_max_parallelism = 4;");
    text_printf(&g->sql, "CREATE MATERIALIZED VIEW c%u AS ", number);
    /* A run withholds a DROP that may race with the end of a backfill, unless the rate limit is 0. */
    EMIT(g, "@; SET backfill_rate_limit = 0;", gen_workload_query);
    workload_offer_failure(g, PHASE_DROP);
    text_printf(&g->sql, "DROP MATERIALIZED VIEW c%u", number);
    EMIT(g, "; SET backfill_rate_limit = DEFAULT;");
    g->step = saved;
    return true;
}
