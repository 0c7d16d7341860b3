#include "harness/executor/incremental.h"

#include "harness/base/cli.h"
#include "harness/executor/executor.h"

/* The database is replaced once either limit is near. */
constexpr size_t MAX_STEPS = 2048;
constexpr size_t MAX_ARENA_BYTES = 32 << 20;
/* Undoing a step takes at most three others. */
constexpr size_t MAX_SCRIPT_STEPS = MAX_STEPS / 8;

typedef enum StepEffect {
    EFFECT_UNSUPPORTED,
    EFFECT_NONE, /* a query */
    EFFECT_FLUSH,
    EFFECT_WRITE,
    EFFECT_SETTING,
    EFFECT_TABLE,
    EFFECT_INDEX,
    EFFECT_VIEW,
    EFFECT_JOB, /* a sink or a batch refresh view, which changes rows on its own and is never undone */
} StepEffect;

/* A step that is in effect. */
typedef struct AppliedStep {
    const char *sql;
    StepEffect effect;
    const char *object_kind, *name; /* as SQL, for a CREATE */
} AppliedStep;

typedef struct OpenDatabase {
    Arena arena;
    Script script; /* every step that was sent; its records do not move */
    Execution run;
    Executor executor;
    Vec(AppliedStep) applied;
    unsigned connection; /* a frontend panic closes the connection, so the next one takes over */
    bool has_panicked;
} OpenDatabase;

struct IncrementalExecution {
    Target *target;
    const ExecuteOptions *options;
    OpenDatabase *database; /* or null */
};

static AppliedStep classify_step(Arena *a, const char *sql)
{
    Statement statement = statement_parse(a, sql);
    const StatementHeader *h = &statement.header;
    AppliedStep step = {.sql = sql};
    if (statement_creates(&statement, OBJECT_SINK)
        || (statement_creates(&statement, OBJECT_MVIEW) && strcasestr(sql, "refresh."))) {
        step.effect = EFFECT_JOB;
    } else if (statement.verb == VERB_CREATE && header_is_create(h) && !h->is_temporary) {
        step.effect = h->object == OBJECT_TABLE                               ? EFFECT_TABLE
                      : h->object == OBJECT_INDEX                             ? EFFECT_INDEX
                      : h->object == OBJECT_MVIEW || h->object == OBJECT_VIEW ? EFFECT_VIEW
                                                                              : EFFECT_UNSUPPORTED;
        step.object_kind = get_object_kind_sql(h->object);
        step.name = arena_strndup(a, sql + h->name->start, h->end[-1].end - h->name->start);
    } else if (!statement_has_keyword(&statement, "background_ddl")) {
        step.effect = statement.verb == VERB_QUERY                                ? EFFECT_NONE
                      : statement.verb == VERB_SET                                ? EFFECT_SETTING
                      : statement_starts_with(&statement, "flush")                ? EFFECT_FLUSH
                      : statement_starts_with(&statement, "insert update delete") ? EFFECT_WRITE
                                                                                  : EFFECT_UNSUPPORTED;
    }
    return step;
}

bool incremental_supports_script(const Script *script)
{
    g_auto(Arena) a = {};
    vec_each (record, &script->records)
        if (record->step.connection || record->step.other_database
            || classify_step(&a, record->step.sql).effect == EFFECT_UNSUPPORTED)
            return false;
    return script->records.len && script->records.len <= MAX_SCRIPT_STEPS && !script_is_workload(script);
}

IncrementalExecution *incremental_new(Target *target, const ExecuteOptions *options)
{
    return g_memdup2(&(IncrementalExecution){.target = target, .options = options}, sizeof(IncrementalExecution));
}

static void close_database(IncrementalExecution *e)
{
    OpenDatabase *d = g_steal_pointer(&e->database);
    if (!d)
        return;
    /* The final checks would only repeat the last ones. */
    d->executor.state.stopped = true;
    if (d->executor.context.environment)
        executor_close(&d->executor);
    arena_free(&d->arena);
    g_free(d);
}

void incremental_free(IncrementalExecution *e)
{
    if (e)
        close_database(e);
    g_free(e);
}

static bool open_database(IncrementalExecution *e, const Script *script)
{
    OpenDatabase *d = e->database = g_new0(OpenDatabase, 1);
    d->script = (Script){.name = str_copy(&d->arena, script->name)};
    d->script.records.items = arena_array(&d->arena, Record, d->script.records.cap = MAX_STEPS);
    d->run.steps = arena_array(&d->arena, Observation, MAX_STEPS);
    /* The target and the checkers may inspect the script at the start. */
    vec_extend(&d->arena, &d->script.records, &script->records);
    d->executor.context = (CheckContext){
        .arena = &d->arena, .target = e->target, .script = &d->script, .options = e->options, .run = &d->run};
    bool is_open = executor_open(&d->executor);
    d->script.records.len = 0;
    return is_open;
}

static const Response *send_step(OpenDatabase *d, const char *sql, StepRole role)
{
    size_t record = d->script.records.len;
    Step step = {.sql = str_copy(&d->arena, sql), .role = role, .connection = d->connection};
    vec_push(&d->arena, &d->script.records, (Record){.step = step});
    executor_run_step(&d->executor, record);
    flush_batch(&d->executor);
    const Observation *result = &d->run.steps[record];
    d->has_panicked |= result->response.kind == RESPONSE_PANIC || result->explained.kind == RESPONSE_PANIC;
    return &result->response;
}

static bool is_accepted(OpenDatabase *d, const char *sql)
{
    return send_step(d, sql, STEP_SETUP)->kind == RESPONSE_OK;
}

static bool reconnect(OpenDatabase *d)
{
    d->has_panicked = d->executor.state.stopped = false;
    d->connection++;
    vec_each (step, &d->applied)
        if (step->effect == EFFECT_SETTING && !is_accepted(d, step->sql))
            return false;
    return true;
}

/* Undoes the applied steps from index `kept` on. Rows can only be deleted all at once, and a view would remember the
 * deletions, so undoing a write undoes every write and view. */
static bool undo_steps(OpenDatabase *d, size_t kept)
{
    bool has_write = false, is_undone = true;
    for (size_t i = d->applied.len; i-- > 0;) {
        StepEffect effect = d->applied.items[i].effect;
        has_write |= i >= kept && effect == EFFECT_WRITE;
        kept = has_write && (effect == EFFECT_WRITE || effect == EFFECT_VIEW) ? MIN(kept, i) : kept;
    }
    for (size_t i = 0; i < d->applied.len; i++) {
        StepEffect effect = d->applied.items[i].effect;
        if ((i >= kept && effect == EFFECT_SETTING) || ((i >= kept || has_write) && effect == EFFECT_JOB))
            return false;
    }
    while (is_undone && d->applied.len > kept) {
        const AppliedStep *step = &d->applied.items[--d->applied.len];
        is_undone = !step->name || is_accepted(d, arena_printf(&d->arena, "DROP %s %s", step->object_kind, step->name));
    }
    if (!has_write)
        return is_undone;
    is_undone = is_undone && is_accepted(d, "FLUSH");
    vec_each (step, &d->applied)
        if (step->effect == EFFECT_TABLE)
            is_undone = is_undone && is_accepted(d, arena_printf(&d->arena, "DELETE FROM %s", step->name));
    return is_undone && is_accepted(d, "FLUSH");
}

/* Returns false if the database cannot be reused for `script`. */
static bool rewind_database(IncrementalExecution *e, const Script *script)
{
    OpenDatabase *d = e->database;
    if (!d || !d->executor.context.environment || d->script.records.len > MAX_STEPS / 2
        || d->arena.size > MAX_ARENA_BYTES || d->run.restarts != e->target->cluster.restarts
        || (d->has_panicked && !reconnect(d)) || d->executor.state.stopped)
        return false;
    /* The last step is always sent, so that it is checked. */
    size_t kept = 0;
    while (kept < MIN(d->applied.len, script->records.len - 1)
           && g_str_equal(d->applied.items[kept].sql, script->records.items[kept].step.sql))
        kept++;
    /* So is a view, which is checked only until its first failure. */
    for (size_t i = kept;
         i-- > 0 && classify_step(&d->arena, vec_last(&script->records).step.sql).effect != EFFECT_NONE;)
        if (d->applied.items[i].effect >= EFFECT_VIEW) {
            kept = i;
            break;
        }
    return (kept || !d->applied.len) && undo_steps(d, kept);
}

static const Response *send_query(OpenDatabase *d, const char *sql, const Checker *only_checker)
{
    Executor *ex = &d->executor;
    typeof(ex->checkers) all = ex->checkers;
    ex->checkers = (typeof(all)){};
    vec_each (ctx, &all)
        if (!only_checker || ctx->counters->checker == only_checker || ctx->counters->checker->group != CHECKS_ROWS)
            vec_push(&d->arena, &ex->checkers, *ctx);
    const Response *response = send_step(d, sql, STEP_QUERY);
    ex->checkers = all;
    return response;
}

IncrementalResult incremental_run(IncrementalExecution *e, const Script *script, const Checker *query_checker)
{
    IncrementalResult result = {.response.kind = RESPONSE_OK};
    if (!rewind_database(e, script)) {
        close_database(e);
        if (!open_database(e, script))
            return (IncrementalResult){};
    }
    OpenDatabase *d = e->database;
    d->run.failures.len = 0;
    StepEffect effect = EFFECT_NONE;
    for (size_t i = d->applied.len; i < script->records.len && result.response.kind == RESPONSE_OK; i++) {
        AppliedStep step = classify_step(&d->arena, str_copy(&d->arena, script->records.items[i].step.sql));
        effect = step.effect;
        result.response = effect == EFFECT_NONE
                              ? *send_query(d, step.sql, query_checker)
                              : *send_step(d, step.sql, effect >= EFFECT_VIEW ? STEP_LIFECYCLE : STEP_SETUP);
        if (result.response.kind == RESPONSE_OK && (effect != EFFECT_NONE || i + 1 < script->records.len))
            vec_push(&d->arena, &d->applied, step);
    }
    if (result.response.kind == RESPONSE_OK && effect != EFFECT_NONE)
        CALL_CHECKERS(&d->executor, between_steps, nullptr);
    vec_extend(&d->arena, &result.failures, &d->run.failures);
    return result;
}
