#include "harness/commands/update.h"

#include "harness/base/strutil.h"
#include "harness/checkers/registry.h"
#include "harness/executor/expected_rows.h"
#include "harness/finding/reproducer.h"
#include "harness/script/slt.h"

static const char *serialize_response(Arena *a, const Response *r)
{
    Strings rows = response_format_rows(a, r, false);
    return arena_printf(a, "%d %s %s %s %s", r->kind, r->sqlstate ?: "", r->message ?: "", strlist_join(a, &rows, "\n"),
                        strlist_join(a, &r->notices, "\n"));
}

static bool are_responses_equal(const Response *left, const Response *right)
{
    g_auto(Arena) a = {};
    return g_str_equal(serialize_response(&a, left), serialize_response(&a, right));
}

static Execution execute_on_model(Arena *a, const Script *script, Release release)
{
    g_autoptr(Target) target = target_open_model(release, false, nullptr);
    return execute_script(
        a, target, script,
        &(ExecuteOptions){.release = release, .checkers = checkers_select(a, CHECKS_LIVENESS), .observe_only = true});
}

/* True if the model knows its response to record `index` on both releases, and the two are equal. */
static bool are_predictions_equal(const Execution *left, const Execution *right, size_t index)
{
    const Observation *x = &left->steps[index], *y = &right->steps[index];
    return are_responses_equal(&x->response, &y->response) && x->flags == y->flags
           && y->response.kind != RESPONSE_UNKNOWN && !y->prediction.known_bug
           && (!x->prediction.statement.has_order || are_responses_equal(&x->explained, &y->explained));
}

static Release find_oldest_equivalent_release(Arena *a, const Script *script, Release release)
{
    Execution base = execute_on_model(a, script, release);
    for (; release > 0; release--) {
        Execution older = execute_on_model(a, script, release - 1);
        for (size_t i = 0; i < script->records.len; i++)
            if (!are_predictions_equal(&base, &older, i))
                return release;
    }
    return release;
}

Script build_slt_from_execution(Arena *a, const Script *script, const Execution *run, const Target *target)
{
    Script file = build_reproducer(a, script, run, nullptr);
    Release oldest = find_oldest_equivalent_release(a, script, target->release);
    script_set_header(a, &file, "title", script_get_header(script, "title"));
    script_set_header(a, &file, "requires", oldest ? release_get_name(oldest) : nullptr);
    script_set_header(a, &file, "answered-by", target->version);
    return file;
}

/* For each release, the version of a server whose responses a file holds, or null. */
typedef struct Responders {
    const char *versions[RELEASE_COUNT];
} Responders;

static Responders read_responders(Arena *a, const Script *script)
{
    Responders responders = {};
    const char *field = script_get_header(script, "answered-by");
    Strings versions = str_split(a, field ? field : script_get_header(script, "first-seen"), '\n');
    vec_each (version, &versions) {
        Release release;
        if (release_parse_version(*version, &release) != VERSION_NOT_RISINGWAVE)
            responders.versions[release] = *version;
    }
    return responders;
}

static void add_responder(Arena *a, Script *script, Responders responders, const Target *target)
{
    responders.versions[target->release] = target->version;
    Strings versions = {};
    for (Release release = 0; release < RELEASE_COUNT; release++)
        if (responders.versions[release])
            vec_push(a, &versions, responders.versions[release]);
    script_set_header(a, script, "answered-by", strlist_join(a, &versions, "\n"));
}

bool update_needs_responder(Arena *a, const Script *script, const Target *target)
{
    return script_get_header(script, "answered-by") && target->version
           && !read_responders(a, script).versions[target->release];
}

/* Returns the first release that gets the response of `release` to record `index`. No server has responded for the
 * releases since the previous responder, so the model places the change among them. */
static Release find_range_start(Arena *a, const Script *script, const Responders *responders, Release release,
                                size_t index)
{
    int previous = (int)release - 1;
    while (previous >= 0 && !responders->versions[previous])
        previous--;
    if (previous < 0)
        return 0;
    Execution base = execute_on_model(a, script, release);
    for (int older = (int)release - 1; older >= previous; older--) {
        Execution run = execute_on_model(a, script, older);
        if (!are_predictions_equal(&base, &run, index))
            return older + 1;
    }
    return release;
}

static const char *format_expectation(Arena *a, const Expect *expect)
{
    return slt_write(a, &(Script){.records = {&(Record){.step.sql = "", .expect = *expect}, 1, 1}});
}

/* Sets the expectation on the releases from `first` up to the next responder after `release`, among those that share
 * the old expectation of `release`. Adjacent equal expectations are merged. */
static void set_expectation(Arena *a, Record *record, const Responders *responders, Release first, Release release,
                            Expect updated)
{
    Record old = *record;
    const Expect *by_release[RELEASE_COUNT], *replaced = record_get_expectation(&old, release);
    bool is_past_range = false;
    for (Release r = 0; r < RELEASE_COUNT; r++) {
        is_past_range |= r > release && responders->versions[r];
        by_release[r] = record_get_expectation(&old, r);
        if (r >= first && !is_past_range && by_release[r] == replaced)
            by_release[r] = &updated;
    }
    record->older = (typeof(record->older)){};
    for (Release r = 1; r < RELEASE_COUNT; r++)
        if (!g_str_equal(format_expectation(a, by_release[r - 1]), format_expectation(a, by_release[r])))
            vec_push(a, &record->older, (OlderExpect){r, *by_release[r - 1]});
    record->expect = *by_release[RELEASE_NEWEST];
}

static Expect build_updated_expectation(Arena *a, const Expect *e, const Execution *run, const Observation *actual)
{
    Expect updated = expect_observation(
        a, run, actual, e->kind == EXPECT_ROWS || (e->kind == EXPECT_ERROR && actual->response.column_count));
    if (updated.kind == EXPECT_ROWS && e->kind == EXPECT_ROWS) {
        updated.types = e->types;
        updated.sorted = e->sorted;
        updated.layout = e->layout;
        updated.rows = expected_rows_format(a, e, &actual->response);
    }
    updated.has_count = e->has_count && updated.kind == EXPECT_OK;
    updated.count = MAX(response_count_rows(&actual->response), actual->response.affected_rows);
    updated.has_notices |= e->has_notices;
    updated.attempts = updated.pattern ? 0 : e->attempts;
    updated.backoff = e->backoff;
    updated.timeout = e->timeout;
    return updated;
}

size_t update_expectations(Arena *a, Script *script, const Execution *run, const Target *target)
{
    Responders responders = read_responders(a, script);
    Release release = target->release;
    size_t changed = 0;
    vec_each (failure, &run->failures) {
        size_t index = failure->position.record;
        Record *record = &script->records.items[index];
        const Expect *old = record_get_expectation(record, release);
        if (failure->kind != FAILURE_MISMATCH || old->kind == EXPECT_VALUE)
            continue;
        set_expectation(a, record, &responders, find_range_start(a, script, &responders, release, index), release,
                        build_updated_expectation(a, old, run, &run->steps[index]));
        changed++;
    }
    if (target->version && (script_get_header(script, "answered-by") || script_get_header(script, "first-seen")))
        add_responder(a, script, responders, target);
    return changed;
}
