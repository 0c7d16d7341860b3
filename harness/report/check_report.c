#include "harness/report/check_report.h"

#include "common/strutil.h"
#include "harness/base/printable.h"

/* Maximum number of LEVEL_UNKNOWN statements to print if they do not fail the command; a dump can have thousands. */
constexpr size_t MAX_NOTES = 20;

/* Standard output has only the selected format. */
static FILE *get_text_stream(const CheckReport *r)
{
    return r->format == FORMAT_TEXT ? stdout : stderr;
}

static bool is_failure(const CheckReport *r, VerdictLevel level)
{
    return level >= (r->policy == FAIL_ON_ANY_UNKNOWN ? LEVEL_UNKNOWN
                     : r->policy == FAIL_ON_UNCHECKED ? LEVEL_UNCHECKED
                                                      : LEVEL_KNOWN_BUG);
}

static bool has_hidden_notes(const CheckReport *r)
{
    return r->level_counts[LEVEL_UNKNOWN] > MAX_NOTES && !is_failure(r, LEVEL_UNKNOWN);
}

static const char *format_location(Arena *a, const UserStatement *s)
{
    return arena_printf(a, "%s:%zu", s->origin ? s->origin : s->file, s->origin ? 1 : s->line);
}

static void add_dependent(CheckReport *r, const Verdict *v)
{
    const char *key = arena_printf(v->arena, "%p", (const void *)v->dependency);
    Dependents *group = map_get(&r->dependents_by_cause, key);
    if (!group) {
        group = arena_new(r->arena, Dependents, .cause = v->dependency);
        map_put(r->arena, &r->dependents_by_cause, arena_strdup(r->arena, key), group);
        vec_push(r->arena, &r->dependents, group);
    }
    vec_push(r->arena, &group->locations, format_location(r->arena, v->statement));
}

void check_report_start(CheckReport *r)
{
    if (r->format == FORMAT_SARIF)
        r->sarif = sarif_create();
}

void check_report_add(CheckReport *r, const Verdict *v)
{
    const Prediction *p = &v->prediction;
    VerdictLevel level = verdict_get_level(v);
    if (v->statement->is_context) {
        if (level == LEVEL_ERROR)
            vec_push(r->arena, &r->rejected_context, format_location(r->arena, v->statement));
        return;
    }
    r->outcome_counts[p->outcome]++;
    r->level_counts[level]++;
    r->known_bug_count += p->known_bug && !v->is_bug_accepted;
    r->expected_rejection_count += p->outcome == OUTCOME_REJECT && level != LEVEL_ERROR;
    r->omitted_count += v->is_omitted;
    if (r->format == FORMAT_JSON) {
        verdict_print_json(v, r->explain, stdout);
        return;
    }
    if (r->format == FORMAT_SARIF && !v->dependency)
        sarif_add_verdict(&r->sarif, v, is_failure(r, level));
    if (v->dependency)
        add_dependent(r, v);
    else if (level != LEVEL_UNKNOWN || !has_hidden_notes(r))
        verdict_print_text(v, get_text_stream(r));
    if (r->format == FORMAT_DOT)
        verdict_explain_dot(v, stdout);
    else if (r->explain)
        verdict_explain_text(v, get_text_stream(r));
}

static const char *format_count(Arena *a, size_t count, const char *noun)
{
    return arena_printf(a, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static void add_closing_notes(CheckReport *r)
{
    Arena *a = r->arena;
    vec_each (each, &r->dependents) {
        const Dependents *group = *each;
        vec_push(a, &r->notes,
                 arena_printf(a, "%s:%zu:%zu: note: its rejection also fails %s: %s", group->cause->file,
                              group->cause->line, group->cause->column,
                              format_count(a, group->locations.len, "dependent statement"),
                              strlist_abbreviate(a, &group->locations)));
    }
    if (r->rejected_context.len)
        vec_push(a, &r->notes,
                 arena_printf(a, "Assumed %s outside the selected files to succeed, against the prediction: %s",
                              format_count(a, r->rejected_context.len, "statement"),
                              strlist_abbreviate(a, &r->rejected_context)));
}

static void print_totals(const CheckReport *r, size_t total)
{
    Arena *a = r->arena;
    const size_t *counts = r->outcome_counts;
    size_t accepted_bugs = r->level_counts[LEVEL_ACCEPTED_BUG];
    fprintf(get_text_stream(r),
            "%s on release %s: %zu accepted, %zu rejected%s, %zu unknown%s, %zu with known bugs%s%s\n",
            format_count(a, total, "statement"), release_get_name(r->release), counts[OUTCOME_ACCEPT],
            counts[OUTCOME_REJECT],
            r->expected_rejection_count ? arena_printf(a, " (%zu as expected)", r->expected_rejection_count) : "",
            counts[OUTCOME_UNKNOWN], r->omitted_count ? arena_printf(a, " (%zu not analyzed)", r->omitted_count) : "",
            r->known_bug_count, accepted_bugs ? arena_printf(a, " and %zu with accepted ones", accepted_bugs) : "",
            has_hidden_notes(r) ? " (--json lists every unknown)" : "");
}

static Status decide_status(const CheckReport *r, bool is_empty)
{
    Arena *a = r->arena;
    const size_t *counts = r->level_counts;
    if (counts[LEVEL_ERROR] || counts[LEVEL_KNOWN_BUG])
        return STATUS_FOUND;
    if (is_empty)
        return cli_fail(r->policy == FAIL_ON_NO_UNKNOWN ? STATUS_CLEAN : STATUS_INCOMPLETE,
                        "the input has no statements");
    if (r->policy == FAIL_ON_ANY_UNKNOWN && counts[LEVEL_UNKNOWN] + counts[LEVEL_UNCHECKED])
        return cli_fail(STATUS_INCOMPLETE, "cannot predict %s, and --strict allows none",
                        format_count(a, counts[LEVEL_UNKNOWN] + counts[LEVEL_UNCHECKED], "statement"));
    if (r->policy == FAIL_ON_NO_UNKNOWN || !counts[LEVEL_UNCHECKED])
        return STATUS_CLEAN;
    if (r->omitted_count)
        return cli_fail(STATUS_INCOMPLETE, "cannot analyze %s; pass --allow-unknown to ignore",
                        format_count(a, r->omitted_count, "statement"));
    return cli_fail(STATUS_INCOMPLETE,
                    "cannot predict %s with an order or refresh option; pass --allow-unknown to ignore",
                    format_count(a, counts[LEVEL_UNCHECKED], "statement"));
}

Status check_report_finish(CheckReport *r, bool may_be_empty)
{
    size_t total =
        r->outcome_counts[OUTCOME_ACCEPT] + r->outcome_counts[OUTCOME_REJECT] + r->outcome_counts[OUTCOME_UNKNOWN];
    add_closing_notes(r);
    vec_each (note, &r->notes)
        fprintf(get_text_stream(r), "%s\n", str_make_printable(r->arena, *note));
    if (r->format != FORMAT_JSON)
        print_totals(r, total);
    (void)fflush(stdout);
    Status status = decide_status(r, !total && !may_be_empty);
    if (r->format == FORMAT_SARIF)
        sarif_finish(&r->sarif, &r->notes, status, stdout);
    return status;
}
