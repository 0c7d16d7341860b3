/* Runs one script on both sides and compares the responses per statement. */
#include "harness/diff/diff.h"

#include "harness/base/strutil.h"
#include "harness/checkers/registry.h"
#include "harness/executor/statement.h"
#include "harness/report/verdict.h"
#include "harness/target/order.h"

typedef struct Comparer {
    Arena *arena;
    const Script *script;
    Target *const *sides;
    Map diverged;            /* names of the objects that now differ between the two catalogs */
    bool has_server;         /* at least one side is a live server, so its load is minimized */
    bool avoid_known_bugs;   /* used only if has_server */
    Map explain_only;        /* if has_server: SQL of the standalone statements that need only EXPLAIN */
    MissingObjects unsent;   /* the user's objects that were not created; each cause is a location */
    MissingObjects rejected; /* those that both sides rejected */
    const char **locations;  /* as in DiffScript */
    Comparison result;
} Comparer;

static bool is_model(const Target *t)
{
    return !t->live && !t->recorded;
}

/* Normalizes the server-specific parts of `message`: database name, broker address and ids. */
static const char *normalize_message(Arena *a, const Execution *run, const char *sql, const char *message)
{
    message = str_replace(a, message ? message : "", run->database, "dev");
    if (run->kafka)
        message = str_replace(a, message, run->kafka, "BROKER");
    if (strstr(sql, CASE_DATABASE) || strstr(sql, CASE_KAFKA))
        message = str_replace_regex(a, message, "\\n *\\^|, column \\d+", "");
    return str_replace_regex(a, message, "(fragment |not found: |database |job |\\bid:? |Id\\(|#)\\d+", "\\1{id}");
}

static const char *describe_crash(Arena *a, const Observation *actual, const Response *response)
{
    if (response->kind == RESPONSE_TIMEOUT)
        return "timed out";
    const char *message = actual->crash.message ? actual->crash.message : response->message;
    return arena_printf(a, "%s: %s", response->kind == RESPONSE_PANIC ? "panic" : "crash", message ? message : "");
}

static const char *format_list(Arena *a, const char *label, Strings items)
{
    return arena_printf(a, "ok, %s: %s", label, items.len ? strlist_join(a, &items, ", ") : "none");
}

/* One side's value for one field of a response, and whether it matches the prediction for that release. */
typedef struct FieldValue {
    const char *text; /* null if the field is absent */
    bool as_predicted;
} FieldValue;

static FieldValue read_outcome(Arena *a, const Execution *run, const Record *record, const Observation *actual,
                               const Response *response)
{
    const Prediction *p = response == &actual->explained && actual->explained_prediction ? actual->explained_prediction
                                                                                         : &actual->prediction;
    if (response_is_aborted(response))
        return (FieldValue){describe_crash(a, actual, response), p->known_bug != nullptr};
    Failure mismatch = {};
    bool as_predicted = p->outcome == OUTCOME_UNKNOWN || compare_with_prediction(a, p, response, &mismatch)
                        || (mismatch.field != FIELD_OUTCOME && mismatch.field != FIELD_MESSAGE);
    if (response->kind == RESPONSE_OK)
        return (FieldValue){"ok", as_predicted};
    return (FieldValue){arena_printf(a, "[%s] %s", response->sqlstate ? response->sqlstate : "XX000",
                                     normalize_message(a, run, record->step.sql, response->message)),
                        as_predicted};
}

static FieldValue read_list(Arena *a, const char *label, Strings observed, Strings predicted, bool unpredicted)
{
    const char *text = format_list(a, label, observed);
    return (FieldValue){text, unpredicted || g_str_equal(text, format_list(a, label, predicted))};
}

static FieldValue read_detail(Arena *a, ChangeKind kind, const Observation *actual, const Response *response)
{
    const Prediction *p = &actual->prediction;
    unsigned unpredicted = p->outcome == OUTCOME_UNKNOWN ? ~0U : p->unpredicted;
    if (kind == CHANGE_ORDER && actual->has_order)
        return read_list(a, "order", order_format_edges(a, &actual->order), order_format_edges(a, &p->order),
                         unpredicted & UNPREDICTED_ORDER);
    if (kind == CHANGE_FLAGS && actual->has_flags)
        return read_list(a, "flags", flags_get_names(a, actual->flags), flags_get_names(a, p->flags),
                         unpredicted & UNPREDICTED_FLAGS);
    if (kind == CHANGE_NOTICES && !(response->unpredicted & UNPREDICTED_NOTICES))
        return read_list(a, "notices", get_compared_notices(a, response), p->notices,
                         unpredicted & UNPREDICTED_NOTICES);
    return (FieldValue){};
}

static bool detect_change(Change *change, ChangeKind kind, FieldValue old, FieldValue new)
{
    if (!old.text || !new.text || g_str_equal(old.text, new.text))
        return false;
    *change = (Change){.kind = kind,
                       .responses = {old.text, new.text},
                       .behavior = -1,
                       .expected = old.as_predicted && new.as_predicted};
    return true;
}

static bool find_change(Comparer *p, size_t i, const Response *const responses[SIDES], Change *change)
{
    Arena *a = p->arena;
    const Observation *actual[SIDES];
    FieldValue outcomes[SIDES];
    bool fails[SIDES];
    for (int s = OLD; s < SIDES; s++) {
        actual[s] = &p->result.runs[s].steps[i];
        outcomes[s] = read_outcome(a, &p->result.runs[s], &p->script->records.items[i], actual[s], responses[s]);
        fails[s] = response_is_aborted(responses[s]) || str_contains(responses[s]->message, "Panicked when handling");
        /* The model does not crash; it reports the known bug. */
        if (is_model(p->sides[s]) && actual[s]->prediction.known_bug) {
            outcomes[s].text = arena_printf(a, "the known bug `%s`", actual[s]->prediction.known_bug);
            fails[s] = true;
        }
    }
    /* Not every known bug is visible in a response, so one that both releases have is not a change. */
    if (actual[OLD]->prediction.known_bug && actual[NEW]->prediction.known_bug
        && (is_model(p->sides[OLD]) || is_model(p->sides[NEW])))
        return false;
    if (fails[OLD] || fails[NEW]) {
        int other = fails[OLD] ? NEW : OLD;
        bool only_predicted = !response_is_aborted(responses[OLD]) && !response_is_aborted(responses[NEW]);
        if (only_predicted && responses[other]->kind == RESPONSE_ERROR && responses[!other]->kind == RESPONSE_OK)
            return detect_change(change, other == OLD ? CHANGE_ACCEPTED : CHANGE_REJECTED, outcomes[OLD],
                                 outcomes[NEW]);
        return fails[OLD] != fails[NEW]
               && detect_change(change, fails[NEW] ? CHANGE_CRASHING : CHANGE_FIXED, outcomes[OLD], outcomes[NEW]);
    }
    if (responses[OLD]->kind != responses[NEW]->kind)
        return detect_change(change, responses[NEW]->kind == RESPONSE_OK ? CHANGE_ACCEPTED : CHANGE_REJECTED,
                             outcomes[OLD], outcomes[NEW]);
    if (responses[OLD]->kind == RESPONSE_ERROR)
        return !((responses[OLD]->unpredicted | responses[NEW]->unpredicted) & UNPREDICTED_MESSAGE)
               && detect_change(change, CHANGE_MESSAGE, outcomes[OLD], outcomes[NEW]);
    for (ChangeKind kind = CHANGE_ORDER; kind < CHANGE_KINDS; kind++)
        if (detect_change(change, kind, read_detail(a, kind, actual[OLD], responses[OLD]),
                          read_detail(a, kind, actual[NEW], responses[NEW])))
            return true;
    return false;
}

static bool depends_on_change(const Comparer *p, const Statement *statement, const Response *const responses[SIDES])
{
    vec_each (t, &statement->header.lexed.tokens)
        if (t->kind != TOKEN_END && map_get(&p->diverged, t->value))
            return true;
    /* CASCADE and renames affect objects that the statement does not name. */
    bool name_error = false;
    for (int s = OLD; s < SIDES; s++)
        name_error |= responses[s]->sqlstate && g_str_has_prefix(responses[s]->sqlstate, "427");
    return p->diverged.used && (name_error || statement_starts_with(statement, "drop"))
           && g_strcmp0(responses[OLD]->sqlstate, responses[NEW]->sqlstate) != 0
           && responses[OLD]->kind != responses[NEW]->kind;
}

/* Records that step `i` took effect on one side only. Returns false if later steps cannot be compared. */
static bool record_divergence(Comparer *p, size_t i, const Statement *statement)
{
    if (p->script->records.items[i].step.role == STEP_STANDALONE)
        return true;
    for (int s = OLD; s < SIDES; s++) {
        const char *name = p->result.runs[s].steps[i].prediction.statement.name;
        if (name)
            map_put(p->arena, &p->diverged, name, p);
    }
    if (statement_has_keyword(statement, "rename") || statement_has_keyword(statement, "swap"))
        map_put(p->arena, &p->diverged, statement_get_last_token(statement), p);
    return !statement_starts_with(statement, "set");
}

static void add_caveat(Comparer *p, size_t record, const char *kind, const char *detail)
{
    const char *reason = arena_printf(p->arena, "%s: %s", kind, detail ? detail : "");
    vec_push(p->arena, &p->result.caveats, (Caveat){record, reason});
}

/* Counts the user's statement `i`, which both sides reject, as not compared if it references a missing object. */
static bool count_missing_reference(Comparer *p, size_t i, const StatementHeader *header, const char *message,
                                    DiffCounters *counters)
{
    char *unsent = missing_objects_find(&p->unsent, header, message);
    char *cause = unsent ? unsent : missing_objects_find(&p->rejected, header, message);
    missing_objects_update(unsent ? &p->unsent : &p->rejected, header, cause ? cause : (char *)p->locations[i]);
    if (!cause)
        return false;
    counters->unsent += unsent != nullptr;
    counters->omitted += unsent != nullptr;
    counters->dependent += !unsent;
    add_caveat(
        p, i, "not compared",
        arena_printf(p->arena, "it depends on %s, which %s", cause, unsent ? "was not created" : "both sides reject"));
    return true;
}

static bool compare_step(Comparer *p, size_t i)
{
    const Observation *old = &p->result.runs[OLD].steps[i], *new = &p->result.runs[NEW].steps[i];
    /* Setup steps are compared too, but only statements under test are counted. */
    DiffCounters *counters =
        p->script->records.items[i].step.role == STEP_SETUP ? &(DiffCounters){} : &p->result.counters;
    bool explained = old->response.kind == RESPONSE_NONE || new->response.kind == RESPONSE_NONE
                     || response_is_aborted(&old->explained) || response_is_aborted(&new->explained);
    const Response *const responses[SIDES] = {explained ? &old->explained : &old->response,
                                              explained ? &new->explained : &new->response};
    Statement statement = statement_parse(p->arena, p->script->records.items[i].step.sql);
    const StatementInfo *info = &(new->sql ? new : old)->prediction.statement;
    bool changes_state =
        info->kind != STATEMENT_DML && info->kind != STATEMENT_QUERY && info->kind != STATEMENT_EXPLAIN;
    bool unknown = responses[OLD]->kind == RESPONSE_UNKNOWN || responses[NEW]->kind == RESPONSE_UNKNOWN;
    bool diverged = (old->response.kind == RESPONSE_OK || old->response.kind == RESPONSE_UNKNOWN)
                    != (new->response.kind == RESPONSE_OK || new->response.kind == RESPONSE_UNKNOWN);

    bool is_rejected = responses[OLD]->kind == RESPONSE_ERROR && responses[NEW]->kind == RESPONSE_ERROR;
    if (p->locations && is_rejected
        && count_missing_reference(p, i, &statement.header, responses[NEW]->message, counters))
        return true;
    if (p->locations && !is_rejected) {
        missing_objects_update(&p->rejected, &statement.header, nullptr);
        missing_objects_update(&p->unsent, &statement.header, explained ? (char *)p->locations[i] : nullptr);
    }

    Change change;
    if (responses[OLD]->kind == RESPONSE_NONE || responses[NEW]->kind == RESPONSE_NONE) {
        counters->unsent++;
        counters->omitted += header_is_create(&statement.header) && object_is_relation(statement.header.object);
        const char *reason = old->skip_reason ? old->skip_reason : new->skip_reason;
        add_caveat(p, i, "not sent", reason ? reason : "the case ended before it");
    } else if (unknown) {
        counters->unknown++;
        add_caveat(p, i, "unknown", responses[responses[OLD]->kind == RESPONSE_UNKNOWN ? OLD : NEW]->message);
        counters->unchecked += info->has_order || info->has_refresh;
    } else if (!find_change(p, i, responses, &change)) {
        counters->compared++;
        counters->rejected += responses[OLD]->kind == RESPONSE_ERROR;
        if (responses[OLD]->kind == RESPONSE_ERROR)
            add_caveat(p, i, "rejected by both", extract_root_cause(p->arena, responses[NEW]->message));
        else if (new->prediction.known_bug)
            add_caveat(p, i, "known bug", new->prediction.known_bug);
    } else if (depends_on_change(p, &statement, responses)) {
        counters->dependent++;
        add_caveat(p, i, "not compared", "it depends on a changed statement");
    } else {
        counters->compared++;
        change.record = i;
        vec_push(p->arena, &p->result.changes, change);
    }
    for (int s = OLD; s < SIDES; s++)
        p->result.unstable |= responses[s]->kind == RESPONSE_DISCONNECTED || responses[s]->kind == RESPONSE_TIMEOUT;
    return !diverged || !changes_state || record_divergence(p, i, &statement);
}

static Dispatch choose_dispatch(void *context, const Step *step, const Prediction *prediction, const Failure *)
{
    const Comparer *p = context;
    if (map_get(&p->explain_only, step->sql))
        return DISPATCH_EXPLAIN;
    return p->avoid_known_bugs && prediction->known_bug ? DISPATCH_AVOID : DISPATCH_SEND;
}

static void run_side(void *context, size_t s)
{
    Comparer *p = context;
    Target *target = p->sides[s];
    ExecuteOptions options = {.release = target->release,
                              .debug_assertions = target->debug_assertions,
                              .checkers = checkers_select(p->arena, CHECKS_LIVENESS),
                              .observe_only = true,
                              .dispatch = p->has_server && !target->recorded ? choose_dispatch : nullptr,
                              .context = p};
    p->result.runs[s] = execute_script(p->arena, target, p->script, &options);
}

Comparison compare_sides(Arena *a, Target *const sides[SIDES], const Findings *corpus, const DiffScript *input)
{
    const Script *script = &input->script;
    /* If one side is the model, which only reflects the release table, triggering a known crash adds no information. */
    Comparer p = {.arena = a,
                  .script = script,
                  .sides = sides,
                  .unsent.arena = a,
                  .rejected.arena = a,
                  .locations = input->locations,
                  .has_server = sides[OLD]->live || sides[NEW]->live,
                  .avoid_known_bugs = input->generated || is_model(sides[OLD]) || is_model(sides[NEW])};
    map_each (slot, &input->omitted)
        missing_objects_add(&p.unsent, slot->key, slot->value);
    if (p.has_server && input->generated)
        p.explain_only = find_explain_only_statements(a, sides, script);
    fiber_run_parallel(SIDES, SIDES, run_side, &p);
    p.result.executed = p.result.runs[OLD].database && p.result.runs[NEW].database;
    if (!p.result.executed)
        return p.result;

    for (size_t i = 0; i < script->records.len; i++)
        if (!compare_step(&p, i)) {
            p.result.counters.dependent += script->records.len - i - 1;
            break;
        }
    for (int s = OLD; s < SIDES; s++)
        vec_each (failure, &p.result.runs[s].failures)
            p.result.unstable |= failure->kind == FAILURE_CRASH || failure->kind == FAILURE_HANG;
    find_causes(a, sides, corpus, script, &p.result);
    return p.result;
}
