#include "harness/reducer/workload.h"

#include "harness/base/fiber.h"
#include "harness/executor/statement.h"

#include <inttypes.h>

/* The number of candidates tested at once, for each one that the reducer allows in another case. */
constexpr size_t CONCURRENCY_FACTOR = 2;
constexpr size_t MAX_BATCH = 4;
constexpr unsigned MAX_ROW_PASSES = 4;

typedef enum StepChange {
    CHANGE_REMOVE = 1,
    CHANGE_SERIALIZE = 2,
    CHANGE_CLEAR_DELAY = 4,
    CHANGE_SHRINK_ROWS = 8,
} StepChange;

/* The StepChange bits for each step of the original script. */
typedef uint8_t *Change;
typedef Vec(Change) Changes;

typedef struct WorkloadSearch {
    Arena *arena;
    Reducer *reducer;
    const Script *original;
    size_t len;            /* of `original`, and of the arrays here */
    Statement *statements; /* of `original` */
    Step *steps;           /* of the best script so far; a removed step has no SQL */
    Change batch[MAX_BATCH];
    bool passed[MAX_BATCH];
} WorkloadSearch;

/* Keeps the first quarter of the generate_series() in `sql`. */
static const char *shrink_series(Arena *a, const char *sql)
{
    const char *call = str_match_group(a, sql, "(generate_series\\(\\d+, \\d+\\))");
    if (!call)
        return sql;
    char *comma;
    int64_t first = g_ascii_strtoll(strchr(call, '(') + 1, &comma, 10), last = g_ascii_strtoll(comma + 1, nullptr, 10);
    return str_replace(
        a, sql, call,
        arena_printf(a, "generate_series(%" PRId64 ", %" PRId64 ")", first, first + ((last - first) / 4)));
}

static Step *apply_change(const WorkloadSearch *s, const uint8_t *change)
{
    Step *steps = arena_copy(s->arena, s->steps, s->len * sizeof(Step));
    Step *last_concurrent = nullptr;
    bool has_concurrent_step = false;
    for (size_t i = 0; i < s->len; i++) {
        Step *step = &steps[i];
        step->sql = change[i] & CHANGE_REMOVE ? nullptr : step->sql;
        if (!step->sql)
            continue;
        last_concurrent = s->original->records.items[i].step.concurrent ? step : last_concurrent;
        /* A failure waits for a phase that later steps start. */
        step->concurrent &= !(change[i] & CHANGE_SERIALIZE) || step->fault.kind;
        step->delay_ms = change[i] & CHANGE_CLEAR_DELAY ? 0 : step->delay_ms;
        step->sql = change[i] & CHANGE_SHRINK_ROWS ? shrink_series(s->arena, step->sql) : step->sql;
        has_concurrent_step |= step->concurrent;
    }
    /* The script stays a workload, so that the same checkers judge it. */
    if (last_concurrent && !has_concurrent_step)
        last_concurrent->concurrent = true;
    return steps;
}

static Script build_script(const WorkloadSearch *s, const Step *steps)
{
    Script script = {.name = s->original->name};
    for (size_t i = 0; i < s->len; i++) {
        if (!steps[i].sql)
            continue;
        vec_push(s->arena, &script.records, s->original->records.items[i]);
        vec_last(&script.records).step = steps[i];
    }
    return script;
}

static bool has_effect(const WorkloadSearch *s, const uint8_t *change)
{
    Script before = build_script(s, s->steps), after = build_script(s, apply_change(s, change));
    return after.records.len && script_hash(&before) != script_hash(&after);
}

static void test_change(void *context, size_t i)
{
    WorkloadSearch *s = context;
    Script candidate = build_script(s, apply_change(s, s->batch[i]));
    s->reducer->test_count++;
    s->passed[i] = s->reducer->test(s->reducer->context, &candidate);
}

static Change create_change(const WorkloadSearch *s)
{
    return arena_array(s->arena, uint8_t, s->len);
}

/* Accepts the changes of the batch that passed: all of them if they also pass together, or else the first. */
static bool accept_batch(WorkloadSearch *s, size_t count)
{
    Change first = nullptr, merged = create_change(s);
    for (size_t i = 0; i < count; i++)
        for (size_t step = 0; step < s->len && s->passed[i]; step++) {
            first = first ? first : s->batch[i];
            merged[step] |= s->batch[i][step];
        }
    if (!first)
        return false;
    s->batch[0] = merged;
    s->passed[0] = false;
    if (memcmp(first, merged, s->len) != 0 && has_effect(s, merged) && !reducer_should_stop(s->reducer))
        test_change(s, 0);
    s->steps = apply_change(s, s->passed[0] ? merged : first);
    return true;
}

/* Returns whether any of `changes` was accepted. */
static bool try_changes(WorkloadSearch *s, const Changes *changes)
{
    size_t batch_size = s->reducer->concurrency > 1 ? MIN(CONCURRENCY_FACTOR * s->reducer->concurrency, MAX_BATCH) : 1;
    bool is_changed = false;
    for (size_t next = 0; next < changes->len && !reducer_should_stop(s->reducer);) {
        size_t count = 0;
        for (; next < changes->len && count < batch_size; next++)
            if (has_effect(s, changes->items[next]))
                s->batch[count++] = changes->items[next];
        fiber_run_parallel(count, batch_size, test_change, s);
        is_changed |= accept_batch(s, count);
    }
    return is_changed;
}

/* ---- The changes ---- */

static const char *get_created_name(const WorkloadSearch *s, size_t step)
{
    const StatementHeader *header = &s->statements[step].header;
    return s->steps[step].sql && header_is_create(header) ? header_get_name_part(header, 0) : nullptr;
}

/* True if `step` needs the object that the earlier step `create` creates. */
static bool uses_object(const WorkloadSearch *s, size_t step, size_t create)
{
    const Step *user = &s->steps[step];
    const char *name = get_created_name(s, create);
    return name && user->sql
           && (statement_references(&s->statements[step], name)
               || (user->topic && strstr(s->steps[create].sql, arena_printf(s->arena, CASE_TOPIC "%u", user->topic))));
}

static bool is_write(const WorkloadSearch *s, size_t step)
{
    return s->steps[step].sql
           && (s->steps[step].topic || statement_starts_with(&s->statements[step], "insert update delete"));
}

static bool is_flush(const WorkloadSearch *s, size_t step)
{
    return s->steps[step].sql && statement_starts_with(&s->statements[step], "flush");
}

/* Extends a removal to the steps that need a removed object, and to each FLUSH whose connection has nothing to flush.
 */
static Change close_removal(const WorkloadSearch *s, Change change)
{
    for (size_t step = 0; step < s->len; step++) {
        bool has_unflushed_write = false;
        for (size_t earlier = 0; earlier < step; earlier++) {
            bool is_removed = change[earlier] & CHANGE_REMOVE;
            if (is_removed && uses_object(s, step, earlier))
                change[step] |= CHANGE_REMOVE;
            if (!is_removed && s->steps[earlier].connection == s->steps[step].connection
                && s->steps[earlier].other_database == s->steps[step].other_database)
                has_unflushed_write = is_write(s, earlier) || (has_unflushed_write && !is_flush(s, earlier));
        }
        if (is_flush(s, step) && !has_unflushed_write && s->steps[step].connection)
            change[step] |= CHANGE_REMOVE;
    }
    return change;
}

/* Removes the reads, and the objects that `subject` does not need. */
static Change slice_subject(const WorkloadSearch *s, const char *subject, bool keeps_reads)
{
    Change change = create_change(s);
    bool *is_needed = arena_array(s->arena, bool, s->len);
    for (size_t step = s->len; step-- > 0;) {
        const char *name = get_created_name(s, step);
        is_needed[step] = name && (!subject || g_str_equal(name, subject));
        for (size_t later = step + 1; later < s->len; later++)
            is_needed[step] |= is_needed[later] && uses_object(s, later, step);
        /* A subscription is removed only with its table. */
        bool is_object = name && s->statements[step].header.object != OBJECT_SUBSCRIPTION;
        bool is_read = s->statements[step].verb == VERB_QUERY && !s->steps[step].topic;
        change[step] = (is_object && !is_needed[step]) || (is_read && !keeps_reads) ? CHANGE_REMOVE : 0;
    }
    return close_removal(s, change);
}

static Change add_to_all_steps(const WorkloadSearch *s, Change change, StepChange bits)
{
    for (size_t step = 0; step < s->len; step++)
        change[step] |= bits;
    return change;
}

/* The file order is close to the order in which the steps ran, so a serial script often reproduces, and reliably. */
static void try_slices(WorkloadSearch *s, const char *subject)
{
    Changes changes = {};
    vec_push(s->arena, &changes, add_to_all_steps(s, slice_subject(s, subject, false), CHANGE_SERIALIZE));
    vec_push(s->arena, &changes, slice_subject(s, subject, false));
    vec_push(s->arena, &changes, slice_subject(s, subject, true));
    try_changes(s, &changes);
}

/* Tries to remove all failures, each object, and each connection. */
static void try_groups(WorkloadSearch *s)
{
    Changes changes = {};
    Change failures = create_change(s);
    vec_push(s->arena, &changes, failures);
    Strings connections = {};
    for (size_t step = s->len; step-- > 0;) {
        failures[step] = s->statements[step].verb == VERB_RECOVER ? CHANGE_REMOVE : 0;
        if (get_created_name(s, step)) {
            vec_push(s->arena, &changes, create_change(s));
            vec_last(&changes)[step] = CHANGE_REMOVE;
        }
        const char *connection = arena_printf(s->arena, "%u", s->steps[step].connection);
        if (!s->steps[step].sql || !s->steps[step].connection || strlist_contains(&connections, connection))
            continue;
        vec_push(s->arena, &connections, connection);
        vec_push(s->arena, &changes, create_change(s));
        for (size_t other = 0; other < s->len; other++)
            vec_last(&changes)[other] = s->steps[other].connection == s->steps[step].connection ? CHANGE_REMOVE : 0;
    }
    vec_each (change, &changes)
        close_removal(s, *change);
    try_changes(s, &changes);
}

/* A SET without effect: no later job is created before the variable is set again. */
static void try_unused_settings(WorkloadSearch *s)
{
    Change change = create_change(s);
    for (size_t step = 0; step < s->len; step++) {
        const char *variable = s->statements[step].verb == VERB_SET ? s->statements[step].header.variable : nullptr;
        size_t next = step + 1;
        while (variable && next < s->len
               && !(s->steps[next].sql && s->steps[next].connection == s->steps[step].connection
                    && (get_created_name(s, next)
                        || (s->statements[next].verb == VERB_SET
                            && g_strcmp0(s->statements[next].header.variable, variable) == 0))))
            next++;
        change[step] = variable && (next == s->len || !get_created_name(s, next)) ? CHANGE_REMOVE : 0;
    }
    try_changes(s, &(Changes){&change, 1, 1});
}

typedef bool StepFilter(const WorkloadSearch *s, size_t step);

static bool is_event(const WorkloadSearch *s, size_t step)
{
    return s->steps[step].sql && !is_write(s, step) && !is_flush(s, step) && !get_created_name(s, step);
}

/* Applies `bits` to ever smaller runs of the steps that `filter` selects, from the end. */
static void try_runs(WorkloadSearch *s, StepFilter *filter, StepChange bits)
{
    for (size_t size = SIZE_MAX; size > 1;) {
        Vec(size_t) selected = {};
        for (size_t step = s->len; step-- > 0;)
            if (filter(s, step))
                vec_push(s->arena, &selected, step);
        size = MAX(MIN(size, selected.len) / (size == SIZE_MAX ? MAX_BATCH : 3), 1);
        Changes changes = {};
        for (size_t i = 0; i < selected.len; i++) {
            if (i % size == 0)
                vec_push(s->arena, &changes, create_change(s));
            vec_last(&changes)[selected.items[i]] = bits;
        }
        vec_each (change, &changes)
            close_removal(s, *change);
        try_changes(s, &changes);
    }
}

static void try_simple_schedules(WorkloadSearch *s)
{
    Changes changes = {};
    vec_push(s->arena, &changes, add_to_all_steps(s, create_change(s), CHANGE_SERIALIZE));
    vec_push(s->arena, &changes, add_to_all_steps(s, create_change(s), CHANGE_CLEAR_DELAY));
    try_changes(s, &changes);
}

static bool try_fewer_rows(WorkloadSearch *s)
{
    Changes changes = {};
    for (size_t step = 0; step < s->len; step++)
        if (is_write(s, step)) {
            vec_push(s->arena, &changes, create_change(s));
            vec_last(&changes)[step] = CHANGE_SHRINK_ROWS;
        }
    return try_changes(s, &changes);
}

Script reduce_workload(Arena *a, Reducer *reducer, const Script *script, const char *subject)
{
    g_auto(Arena) work = {};
    WorkloadSearch s = {.arena = &work, .reducer = reducer, .original = script, .len = script->records.len};
    s.statements = arena_array(&work, Statement, s.len);
    s.steps = arena_array(&work, Step, s.len);
    for (size_t step = 0; step < s.len; step++) {
        s.steps[step] = script->records.items[step].step;
        s.statements[step] = statement_parse(&work, s.steps[step].sql);
    }
    try_slices(&s, subject);
    try_groups(&s);
    try_unused_settings(&s);
    try_runs(&s, is_write, CHANGE_REMOVE);
    try_runs(&s, is_event, CHANGE_REMOVE);
    try_simple_schedules(&s);
    for (unsigned pass = 0; pass < MAX_ROW_PASSES && try_fewer_rows(&s); pass++)
        continue;
    Script reduced = build_script(&s, s.steps);
    return script_copy(a, &reduced);
}
