/* Runs the reducer on a target: chooses its passes, and tests their candidates. */
#include "harness/base/strutil.h"
#include "harness/checkers/registry.h"
#include "harness/executor/incremental.h"
#include "harness/finding/panic_site.h"
#include "harness/finding/query_features.h"
#include "harness/reducer/reduce.h"
#include "harness/reducer/rewrites.h"
#include "harness/reducer/slice.h"
#include "harness/reducer/workload.h"
#include "harness/triage/triage.h"

constexpr unsigned FINAL_ATTEMPTS = 3;
constexpr double MIN_TIMEOUT_SECONDS = 6;

struct ReductionDatabase {
    Arena arena;
    ExecuteOptions options;
    IncrementalExecution *execution;
};

typedef struct ReductionState {
    Triage triage;
    Arena *arena;
    Reducer reducer;
    Reproduction best;
    Failure expected;
    ReductionDatabase *database; /* if null, each candidate gets a new database */
    bool is_sequential;          /* each candidate derives from `best`, so it replaces that even if it is longer */
    bool uses_all_checkers;
    unsigned reproduced;
} ReductionState;

static ReductionDatabase *create_database(const Triage *t, const Failure *expected)
{
    ReductionDatabase *database = g_new0(ReductionDatabase, 1);
    database->options = (ExecuteOptions){
        .release = t->release, .debug_assertions = t->target->debug_assertions, .timeout_seconds = t->timeout};
    if (expected && expected->kind != FAILURE_ROWS)
        checkers_configure_retry(&database->arena, expected, &database->options);
    else
        database->options.checkers = checkers_select(&database->arena, CHECKS_ROWS);
    database->execution = incremental_new(t->target, &database->options);
    return database;
}

ReductionDatabase *reduction_database_new(const Triage *t)
{
    return create_database(t, nullptr);
}

void reduction_database_free(ReductionDatabase *database)
{
    if (!database)
        return;
    database->options.retried_failure = nullptr;
    incremental_free(database->execution);
    arena_free(&database->arena);
    g_free(database);
}

static bool reproduce_incrementally(ReductionState *state, const Script *script, Reproduction *reproduction)
{
    state->database->options.retried_failure = &state->expected;
    IncrementalResult result = incremental_run(state->database->execution, script,
                                               state->uses_all_checkers ? nullptr : state->expected.checker);
    /* A difference from the expected rows says more than one between two equivalent forms. */
    const Failure *found = nullptr;
    vec_each (failure, &result.failures)
        if (failure_matches_retry(&state->expected, failure) && (!found || failure->field == FIELD_ROWS))
            found = failure;
    if (found)
        *reproduction =
            (Reproduction){.script = script_copy(state->arena, script), .failure = failure_copy(state->arena, found)};
    return found;
}

static size_t get_script_size(const Script *s)
{
    size_t size = 0;
    vec_each (record, &s->records)
        size += strlen(record->step.sql) + (record->step.connection > 0);
    return size;
}

static bool test_candidate(void *context, const Script *candidate)
{
    ReductionState *state = context;
    Reproduction reproduction;
    if (state->database && incremental_supports_script(candidate)
            ? !reproduce_incrementally(state, candidate, &reproduction)
            : !triage_reproduce(state->arena, &state->triage, candidate, &state->expected, &reproduction))
        return false;
    if (state->is_sequential || get_script_size(&reproduction.script) <= get_script_size(&state->best.script))
        state->best = reproduction;
    return true;
}

static Strings read_candidate_rows(void *context, Arena *a, const Script *script)
{
    const ReductionState *state = context;
    if (!state->database || !incremental_supports_script(script))
        return (Strings){};
    IncrementalResult result = incremental_run(state->database->execution, script, state->expected.checker);
    return result.response.column_count == 2 ? strlist_copy(a, &result.response.cells) : (Strings){};
}

static void start_reduction(ReductionState *state, Arena *a, const Triage *t, const Reproduction *first)
{
    const Failure *expected = &first->failure;
    *state = (ReductionState){.triage = *t, .arena = a, .best = *first, .expected = *expected, .is_sequential = true};
    state->reducer =
        (Reducer){.test = test_candidate,
                  .read_rows = read_candidate_rows,
                  .context = state,
                  .configs = {target_get_oracle_config(t->target, t->release),
                              target_get_oracle_config(t->target, t->target->release)},
                  .keep_last = failure_is_in_response(expected),
                  .last_may_pass = expected->kind == FAILURE_INTERNAL || failure_is_ambiguous(expected),
                  .has_specific_message = failure_has_panic_message(expected) && !panic_is_generic(a, expected),
                  .concurrency = failure_is_cluster_wide(expected) ? 1 : 2,
                  .deadline = t->deadline};
}

static bool is_batch_query(Arena *a, const Failure *failure)
{
    return failure->sql && parse_header(a, failure->sql).verb == VERB_QUERY;
}

/* Tests `script` with every checker, and from then on expects the failure that it shows. */
static bool try_conversion(ReductionState *state, Script script)
{
    state->uses_all_checkers = true;
    state->reducer.test_count++;
    bool reproduces = test_candidate(state, &script);
    state->uses_all_checkers = false;
    state->expected = state->best.failure;
    return reproduces;
}

/* Finds the cheapest form of a wrong result: a batch query, a view that only backfills, or the slice of the case.
 * Returns false if none recurs. The first form keeps every table, which the case's other failures need too. */
static bool convert_wrong_result(ReductionState *state)
{
    Arena *a = state->arena;
    Script script = state->best.script;
    size_t subject = find_subject(&script, state->expected.sql);
    if (subject == SIZE_MAX)
        return false;
    Script slice = slice_script(a, &script, subject);
    if (is_batch_query(a, &state->expected))
        return try_conversion(state, script);
    return try_conversion(state, move_subject_to_end(a, &script, subject, true))
           || try_conversion(state, move_subject_to_end(a, &slice, find_subject(&slice, state->expected.sql), false))
           || try_conversion(state, slice);
}

bool triage_reduce_query(Arena *a, const Triage *t, ReductionDatabase *database, const Reproduction *first,
                         Reproduction *reduced)
{
    g_auto(Arena) scratch = {};
    ReductionState state;
    start_reduction(&state, &scratch, t, first);
    state.database = database;
    if (!incremental_supports_script(&first->script) && !script_is_workload(&first->script))
        state.best.script = slice_script(&scratch, &first->script, find_subject(&first->script, first->failure.sql));
    bool recurs = incremental_supports_script(&state.best.script) && convert_wrong_result(&state);
    if (recurs) {
        Script converted = state.best.script,
               script = reduce_greedily(&scratch, &state.reducer, &converted, REDUCE_SUBJECT);
        script = slice_script(&scratch, &script, find_subject(&script, nullptr));
        Failure failure = state.best.failure;
        failure.earlier_sql = (Strings){};
        vec_each (record, &script.records)
            if (!g_str_equal(record->step.sql, failure.sql))
                vec_push(&scratch, &failure.earlier_sql, record->step.sql);
        *reduced = (Reproduction){.script = script_copy(a, &script), .failure = failure_copy(a, &failure)};
    }
    database->options.retried_failure = nullptr;
    return recurs;
}

/* Returns the engines that compute the wrong result of `state`. */
static const char *test_engines(const ReductionState *state)
{
    if (!is_batch_query(state->arena, &state->best.failure))
        return "stream";
    Arena *a = state->arena;
    Script script = copy_records(a, &state->best.script);
    if (!state->database || !incremental_supports_script(&script))
        return "batch";
    /* The columns of a view need distinct names. */
    Strings columns = {};
    size_t count = incremental_run(state->database->execution, &script, state->expected.checker).response.column_count;
    while (columns.len < count)
        vec_push(a, &columns, arena_printf(a, "c%zu", columns.len + 1));
    Step *step = &vec_last(&script.records).step;
    *step = (Step){.sql = arena_printf(a, "CREATE MATERIALIZED VIEW rwconform_view (%s) AS %s",
                                       strlist_join(a, &columns, ", "), step->sql),
                   .role = STEP_LIFECYCLE};
    ReductionState trial = *state;
    if (!try_conversion(&trial, script))
        return "batch";
    /* A correct view differs from its wrong batch query too, but then it has other rows. */
    return g_strcmp0(trial.best.failure.observed, state->best.failure.observed) == 0 ? "batch stream" : "batch";
}

static Script run_workload_pass(ReductionState *state)
{
    StatementHeader header = parse_header(state->arena, state->expected.sql ?: "");
    Script script = state->best.script;
    state->is_sequential = false;
    return reduce_workload(state->arena, &state->reducer, &script, header_get_name_part(&header, 0));
}

/* Returns the engines of a wrong result, or null. */
static const char *run_passes(ReductionState *state)
{
    const Failure *expected = &state->expected;
    bool is_wrong_result = failure_is_wrong_result(expected);
    bool is_workload = script_is_workload(&state->best.script);
    if (is_wrong_result && !is_workload)
        convert_wrong_result(state);
    bool has_cheap_tests = state->database && incremental_supports_script(&state->best.script);
    Script script = is_workload ? run_workload_pass(state) : state->best.script;
    if (!has_cheap_tests || !(is_wrong_result || is_batch_query(state->arena, expected))) {
        ReductionDatabase *database = g_steal_pointer(&state->database);
        state->is_sequential = false;
        (void)reduce_script(state->arena, &state->reducer, &script);
        state->is_sequential = true;
        state->database = database;
        script = state->best.script;
    }
    /* Each test of a workload takes long, and its timing matters. */
    if (is_workload)
        return nullptr;
    /* A needless clause would narrow the finding's signature or its avoid rule. */
    if (is_wrong_result || (state->database && is_batch_query(state->arena, expected)))
        (void)reduce_greedily(state->arena, &state->reducer, &script, REDUCE_EVERYTHING);
    else if (failure_is_cluster_wide(expected) || expected->kind == FAILURE_PANIC || expected->kind == FAILURE_INTERNAL)
        (void)reduce_greedily(state->arena, &state->reducer, &script, REDUCE_QUERIES);
    return is_wrong_result ? test_engines(state) : nullptr;
}

static void rerun_best(void *context, size_t)
{
    ReductionState *state = context;
    Script script = state->best.script;
    state->reproduced += test_candidate(state, &script);
}

Finding triage_reduce(Arena *a, const Triage *t, const Reproduction *confirmed)
{
    g_auto(Arena) scratch = {};
    const Failure *expected = &confirmed->failure;
    ReductionState state;
    start_reduction(&state, &scratch, t, confirmed);
    /* Candidates use a shorter hang timeout; the result is then verified with the full timeout. */
    bool used_short_timeout = expected->kind == FAILURE_HANG && t->timeout == 0;
    if (used_short_timeout)
        state.triage.timeout = MAX(MIN_TIMEOUT_SECONDS, 4 * confirmed->max_latency);
    if (t->target->live && t->target->disposable && failure_has_query(expected)
        && (expected->kind == FAILURE_ROWS || expected->kind == FAILURE_PANIC || expected->kind == FAILURE_INTERNAL))
        state.database = create_database(t, expected);
    const char *engines = run_passes(&state);
    bool is_complete = !reducer_should_stop(&state.reducer);
    reduction_database_free(g_steal_pointer(&state.database));

    /* The run that produced `best` counts too, unless it used the shorter timeout or a reused database. */
    bool counts_best = !used_short_timeout && state.best.reproducer.records.len;
    state.triage = *t;
    unsigned attempts = fiber_is_stopping()                 ? 0
                        : expected->kind == FAILURE_HANG    ? 1
                        : failure_is_cluster_wide(expected) ? 2
                                                            : FINAL_ATTEMPTS;
    size_t concurrency = failure_is_cluster_wide(expected) ? 1 : FINAL_ATTEMPTS;
    fiber_run_parallel(attempts, concurrency, rerun_best, &state);
    if (!counts_best && !state.reproduced && !used_short_timeout) {
        state.best = *confirmed;
        counts_best = true;
        is_complete = false;
        fiber_run_parallel(attempts, concurrency, rerun_best, &state);
    }
    bool is_verified = counts_best || state.reproduced;
    Finding f = is_verified ? triage_build_finding(a, t, &state.best, state.reproduced + counts_best,
                                                   (fiber_is_stopping() ? state.reproduced : attempts) + counts_best)
                            : triage_build_finding(a, t, confirmed, 1, 1);
    script_set_header(a, &f.script, "engines", is_verified ? engines : nullptr);
    script_set_header(a, &f.script, "reduction", is_verified && is_complete ? nullptr : "incomplete");
    f.candidate_count = state.reducer.test_count;
    return f;
}
