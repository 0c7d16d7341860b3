/* The findings of a campaign: matches failures against them, counts their hits and writes their files. */
#include "harness/triage/private.h"
#include "harness/usersql/load.h"

struct FindingStore {
    CampaignContext *context;
    unsigned counted_crash; /* the generation plus one when a known crash was last counted */
    Map modeled_errors;     /* message templates of errors that the oracle predicts */
};

static void add_modeled_error(FindingStore *store, Arena *scratch, const char *message, const char *sql)
{
    const char *template = build_message_template(scratch, message, sql);
    if (!map_get(&store->modeled_errors, template))
        map_put(&store->context->arena, &store->modeled_errors, str_copy(&store->context->arena, template), store);
}

/* The server labels some user errors as internal errors. Loads their templates from the cases in regress/. */
static bool load_modeled_errors(FindingStore *store, GError **error)
{
    g_auto(Arena) a = {};
    Strings paths = {};
    const char *directory = arena_printf(&a, "%s/regress", store->context->options.corpus);
    bool loaded = !g_file_test(directory, G_FILE_TEST_IS_DIR) || script_find_files(&a, directory, &paths, error);
    for (size_t i = 0; i < paths.len && loaded; i++) {
        Script script = {};
        loaded = script_load(&a, paths.items[i], &script, error);
        vec_each (record, &script.records) {
            const char *text = get_expected_error(&a, &record->expect);
            if (text)
                add_modeled_error(store, &a, text, record->step.sql);
        }
    }
    return loaded;
}

FindingStore *store_open(CampaignContext *c, GError **error)
{
    FindingStore *store = arena_new(&c->arena, FindingStore, .context = c);
    bool loaded = corpus_open(&c->arena, &c->options.corpus, c->options.save, &c->summary.findings, error);
    return loaded && load_modeled_errors(store, error) ? store : nullptr;
}

void store_add_modeled_errors(FindingStore *store, const Script *script, const Execution *run)
{
    g_auto(Arena) a = {};
    for (const Observation *step = run->steps; step < run->steps + script->records.len; step++)
        if (step->prediction.statement.rejected_by_meta && step->prediction.message)
            add_modeled_error(store, &a, step->prediction.message, step->sql);
}

bool store_is_modeled_error(const FindingStore *store, const Failure *failure)
{
    g_auto(Arena) a = {};
    return failure->kind == FAILURE_INTERNAL && failure->position.unpredicted
           && map_get(&store->modeled_errors, build_message_template(&a, failure->observed, failure->sql));
}

static Finding *find_matching_finding(const FindingStore *store, const Findings *findings, const Failure *failure)
{
    const Target *t = store->context->options.target;
    Finding *f = findings_find_match(findings, t->release, failure);
    /* A bug of the old version can show before an upgrade, or leave wrong state that shows after it. */
    return f || !t->old_target ? f : findings_find_match(findings, t->old_target->release, failure);
}

static Finding *find_reduced_match(const FindingStore *store, const Findings *findings, const Failure *failure)
{
    return findings_find_reduced_match(findings, store->context->options.target->release, failure);
}

static void write_finding(CampaignContext *c, Finding *f, EntryStatus status)
{
    GError *error = nullptr;
    if (!run_directory_store_finding(&c->arena, c->options.output_directory, f, status, &error))
        campaign_fail(c, error);
}

static void count_hit(FindingStore *store, Finding *f, Occurrence occurrence)
{
    CampaignContext *c = store->context;
    /* One crash fails every running case, so it is counted once. */
    if (f->failure.kind == FAILURE_CRASH && c->options.target->live) {
        if (store->counted_crash == occurrence.generation + 1)
            return;
        store->counted_crash = occurrence.generation + 1;
    }
    if (f->hit_count++)
        return;
    f->found_seconds = occurrence.found_at;
    if (f->known) {
        write_finding(c, f, ENTRY_KNOWN);
        campaign_log(c, "known: %s", f->title);
    }
}

bool store_has_match(const FindingStore *store, const Failure *failure)
{
    return find_matching_finding(store, &store->context->summary.findings, failure);
}

bool store_count_match(FindingStore *store, const Failure *failure, Occurrence occurrence)
{
    Finding *f = find_matching_finding(store, &store->context->summary.findings, failure);
    if (f)
        count_hit(store, f, occurrence);
    return f;
}

bool store_count_reduced_match(FindingStore *store, const Failure *failure, Occurrence occurrence)
{
    Finding *f = find_reduced_match(store, &store->context->summary.findings, failure);
    if (f)
        count_hit(store, f, occurrence);
    return f;
}

Finding *store_add_finding(FindingStore *store, Finding finding, EntryStatus status, Occurrence occurrence)
{
    CampaignContext *c = store->context;
    Finding *f = arena_copy(&c->arena, &finding, sizeof finding);
    vec_push(&c->arena, summary_get_findings(&c->summary, status), f);
    f->hit_count = 1;
    f->found_seconds = occurrence.found_at;
    store->counted_crash =
        status == ENTRY_NEW && f->failure.kind == FAILURE_CRASH ? occurrence.generation + 1 : store->counted_crash;
    write_finding(c, f, status);
    campaign_save_summary(c);
    return f;
}

Finding *store_add_unreduced(FindingStore *store, Finding finding, Occurrence occurrence)
{
    /* No other run can use this file name, so the file can be deleted. */
    finding.slug = arena_printf(&store->context->arena, "%s-unreduced-%s", finding.slug, store->context->summary.id);
    return store_add_finding(store, finding, ENTRY_NEW, occurrence);
}

void store_report_finding(FindingStore *store, const Finding *f)
{
    CampaignContext *c = store->context;
    c->new_count++;
    campaign_log(c, "NEW: %s", f->title);
    GError *error = nullptr;
    const char *directory = arena_printf(&c->arena, "%s/findings", c->options.corpus);
    if (c->options.save && f->reproduced && !finding_store(&c->arena, f, directory, false, &error))
        campaign_fail(c, error);
    campaign_save_summary(c);
}

static void unlist_finding(Findings *findings, const Finding *f)
{
    for (size_t i = findings->len; i-- > 0;)
        if (findings->items[i] == f)
            vec_remove(findings, i);
}

void store_remove_finding(FindingStore *store, const Finding *f)
{
    unlist_finding(&store->context->summary.findings, f);
    campaign_save_summary(store->context);
    run_directory_delete_finding(store->context->options.output_directory, f);
}

void store_replace_finding(FindingStore *store, Finding *f, Finding reduced, Occurrence occurrence)
{
    CampaignContext *c = store->context;
    Findings *all = &c->summary.findings;
    Finding first = *f;
    unlist_finding(all, f);
    Finding *duplicate = find_reduced_match(store, all, &reduced.failure);
    /* An earlier finding may be incompletely reduced, in which case this one subsumes it. */
    vec_each (other, all)
        if (!duplicate && !(*other)->known && failure_matches(&reduced.failure, &(*other)->failure))
            duplicate = *other;
    const char *directory = c->options.output_directory;
    if (duplicate && (duplicate->known || failure_matches(&duplicate->failure, &reduced.failure))) {
        store->counted_crash = 0;
        count_hit(store, duplicate, occurrence);
        duplicate->hit_count += first.hit_count - 1;
    } else {
        reduced.hit_count = first.hit_count + (duplicate ? duplicate->hit_count : 0);
        reduced.found_seconds = duplicate ? duplicate->found_seconds : first.found_seconds;
        write_finding(c, &reduced, ENTRY_NEW);
        if (duplicate && reduced.path && !run_directory_is_shared(directory))
            run_directory_delete_finding(directory, duplicate);
        *(duplicate ? duplicate : f) = reduced;
    }
    if (!duplicate) {
        vec_push(&c->arena, all, f);
        store_report_finding(store, f);
    }
    campaign_save_summary(c);
    if (!c->summary.write_failed)
        run_directory_delete_finding(directory, &first);
}

Finding *store_find_unconfirmed(const FindingStore *store, const Failure *failure, EntryStatus status)
{
    return find_reduced_match(store, summary_get_findings(&store->context->summary, status), failure);
}
