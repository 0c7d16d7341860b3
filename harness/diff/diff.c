/* Runs the scripts, groups their changes, and reduces an example of each group. */
#include "harness/diff/diff.h"

#include "harness/base/progress.h"
#include "harness/base/strutil.h"
#include "harness/executor/unchecked.h"
#include "harness/reducer/reduce.h"

#include <stdlib.h>

/* Kept low, because a server with a barrier backlog stops responding. */
constexpr size_t MAX_CONCURRENT_SCRIPTS = 3;
constexpr double REDUCE_TIMEOUT = 120;

static void add_counters(DiffCounters *sum, const DiffCounters *t)
{
    sum->compared += t->compared;
    sum->unknown += t->unknown;
    sum->unchecked += t->unchecked;
    sum->unsent += t->unsent;
    sum->omitted += t->omitted;
    sum->dependent += t->dependent;
    sum->rejected += t->rejected;
}

static Change change_copy(Arena *a, Change change)
{
    change.cause = str_copy(a, change.cause);
    for (int s = OLD; s < SIDES; s++)
        change.responses[s] = str_copy(a, change.responses[s]);
    return change;
}

/* Copies `script` through index `last`, omitting earlier standalone statements, on which nothing depends. */
static Script copy_script_prefix(Arena *a, const Script *script, size_t last)
{
    Script kept = {.name = script->name};
    for (size_t i = 0; i <= last; i++)
        if (i == last || script->records.items[i].step.role != STEP_STANDALONE)
            vec_push(a, &kept.records, script->records.items[i]);
    return script_copy(a, &kept);
}

static bool is_better_example(const Change *a, const Change *b)
{
    return a->compound != b->compound ? b->compound : a->record < b->record;
}

static ChangeGroup *find_group(const Diff *d, const Change *change)
{
    vec_each (group, &d->groups)
        if (g_str_equal((*group)->example.change.cause, change->cause))
            return *group;
    return nullptr;
}

/* Returns the most severe kind, except that CHANGE_ACCEPTED wins over CHANGE_REJECTED if it is at least as frequent. */
static ChangeKind select_primary_kind(const size_t counts[CHANGE_KINDS])
{
    ChangeKind kind = 0;
    while (!counts[kind])
        kind++;
    return kind == CHANGE_REJECTED && counts[CHANGE_ACCEPTED] >= counts[kind] ? CHANGE_ACCEPTED : kind;
}

static void add_change(Diff *d, const DiffScript *input, const Change *change)
{
    ChangeGroup *group = find_group(d, change);
    if (!group)
        vec_push(d->arena, &d->groups, group = arena_new(d->arena, ChangeGroup));
    Example *best = &group->best[change->kind];
    if (!group->counts[change->kind]++ || is_better_example(change, &best->change))
        *best = (Example){change_copy(d->arena, *change), copy_script_prefix(d->arena, &input->script, change->record)};
    group->example = group->best[select_primary_kind(group->counts)];
    if (input->locations && input->locations[change->record])
        vec_push(d->arena, &group->locations, input->locations[change->record]);
}

typedef struct Batch {
    Diff *diff;
    DiffScript (*build_script)(void *context, Arena *a, size_t i);
    void *context;
    Vec(size_t) retries; /* indexes of the scripts to rerun serially */
    bool serial;
    size_t count;
} Batch;

static bool can_continue(const Diff *d)
{
    return !fiber_is_stopping() && !d->sides[OLD]->cluster.failure && !d->sides[NEW]->cluster.failure;
}

static void run_script(void *context, size_t i)
{
    Batch *b = context;
    Diff *d = b->diff;
    if (!can_continue(d))
        return;
    cli_show_progress(b->serial && b->count > 1 ? "rerunning case" : "comparing case", i + 1, b->count);
    g_auto(Arena) arena = {};
    DiffScript input = b->build_script(b->context, &arena, i);
    if (!input.script.records.len)
        return;
    Comparison c = compare_sides(&arena, d->sides, &d->corpus, &input);
    /* An overloaded server gives spurious responses, so a new unexpected change must recur in a serial rerun. */
    vec_each (change, &c.changes)
        c.unstable |= !change->expected && !find_group(d, change);
    if (c.unstable && !b->serial && (d->sides[OLD]->live || d->sides[NEW]->live)) {
        vec_push(d->arena, &b->retries, i);
        return;
    }
    if (c.runs[OLD].database && !fiber_is_stopping())
        record_execution(d->recorder, &input.script, &c.runs[OLD]);
    for (int s = OLD; s < SIDES; s++)
        check_counters_merge(d->arena, &d->checks, &c.runs[s].checks);
    d->script_count += c.executed;
    d->unexecuted_count += !c.executed;
    add_counters(&d->counters, &c.counters);
    if (input.locations)
        add_counters(&d->user_counters, &c.counters);
    vec_each (caveat, &c.caveats)
        if (input.locations && input.locations[caveat->record])
            vec_push(d->arena, &d->caveats,
                     arena_printf(d->arena, "%s: %s", input.locations[caveat->record], caveat->reason));
    vec_each (change, &c.changes)
        add_change(d, &input, change);
}

void diff_run(Diff *d, size_t count, DiffScript (*build_script)(void *context, Arena *a, size_t i), void *context)
{
    Batch batch = {.diff = d, .build_script = build_script, .context = context, .serial = count == 1, .count = count};
    fiber_run_parallel(count, MAX_CONCURRENT_SCRIPTS, run_script, &batch);
    batch.serial = true;
    for (size_t i = 0; i < batch.retries.len; i++)
        run_script(&batch, batch.retries.items[i]);
}

typedef struct ReductionState {
    Diff *diff;
    Target *const *sides;
    const Change *expected;
    Change actual; /* from the last candidate that reproduced it */
} ReductionState;

static bool reproduces_change(void *context, const Script *candidate)
{
    ReductionState *t = context;
    g_auto(Arena) arena = {};
    Comparison c = compare_sides(&arena, t->sides, &t->diff->corpus, &(DiffScript){.script = *candidate});
    const Change *last = c.changes.len ? &vec_last(&c.changes) : nullptr;
    if (!last || last->record + 1 != candidate->records.len || last->kind != t->expected->kind
        || !g_str_equal(last->cause, t->expected->cause))
        return false;
    t->actual = change_copy(t->diff->arena, *last);
    return true;
}

/* Returns whether the change reproduces on `sides`. */
static bool reduce_example(Diff *d, Target *const sides[SIDES], ChangeGroup *group)
{
    ReductionState test = {.diff = d, .sides = sides, .expected = &group->example.change};
    if (!reproduces_change(&test, &group->example.script))
        return false;
    Reducer reducer = {.test = reproduces_change,
                       .context = &test,
                       .configs = {target_get_oracle_config(sides[OLD], sides[OLD]->release),
                                   target_get_oracle_config(sides[NEW], sides[NEW]->release)},
                       .keep_last = true,
                       .deadline = fiber_get_time() + REDUCE_TIMEOUT};
    group->example.script = reduce_script(d->arena, &reducer, &group->example.script);
    group->example.change = test.actual;
    return true;
}

static Target *open_side_model(const Target *side)
{
    Target *model = target_open_model(side->release, side->debug_assertions, nullptr);
    model->inverted_behaviors = side->inverted_behaviors;
    model->disposable = side->disposable;
    model->license = side->license;
    return model;
}

static void minimize_group(Diff *d, ChangeGroup *group)
{
    /* A recording can replay only whole scripts, so the model replaces it. */
    g_autoptr(Target) old_model = open_side_model(d->sides[OLD]), new_model = open_side_model(d->sides[NEW]);
    Target *const models[SIDES] = {old_model, new_model};
    Target *const executable[SIDES] = {d->sides[OLD]->recorded ? old_model : d->sides[OLD],
                                       d->sides[NEW]->recorded ? new_model : d->sides[NEW]};

    /* An expected change is reduced on the models, and only the result is executed on the servers. */
    ChangeGroup reduced = *group;
    ReductionState test = {.diff = d, .sides = executable, .expected = &group->example.change};
    if (group->example.change.expected && reduce_example(d, models, &reduced)
        && reproduces_change(&test, &reduced.example.script)) {
        group->example.script = reduced.example.script;
        group->example.change = test.actual;
    } else if (!reduce_example(d, executable, group)) {
        group->unreproduced = can_continue(d) && !d->sides[OLD]->recorded && !d->sides[NEW]->recorded;
    }
}

static int compare_groups(const void *left, const void *right)
{
    const Change *a = &(*(ChangeGroup *const *)left)->example.change,
                 *b = &(*(ChangeGroup *const *)right)->example.change;
    if (a->category != b->category)
        return (int)a->category - (int)b->category;
    if (change_is_explained(a) != change_is_explained(b))
        return change_is_explained(a) - change_is_explained(b);
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->cause, b->cause);
}

void diff_minimize(Diff *d)
{
    for (size_t i = 0; i < d->groups.len && can_continue(d); i++) {
        cli_show_progress("reducing example", i + 1, d->groups.len);
        minimize_group(d, d->groups.items[i]);
    }
    cli_show_progress(nullptr, 0, 0);
    if (d->groups.len)
        qsort((void *)d->groups.items, d->groups.len, sizeof *d->groups.items, compare_groups);
}
