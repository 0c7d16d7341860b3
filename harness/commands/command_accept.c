/* rwconform accept: marks the behavior changes of a run as intended in a corpus. */
#include "harness/commands/commands.h"
#include "harness/report/report.h"
#include "harness/triage/known.h"

#include <inttypes.h>

/* `name` is a finding's slug, a path that ends in its file name, or its signature. */
static bool is_entry_named(Arena *a, const Entry *e, const char *name)
{
    return g_str_equal(str_replace_regex(a, name, "^.*/|\\.(?:slt|md)$", ""), e->finding->slug)
           || g_str_equal(name, arena_printf(a, "%016" PRIx64, failure_compute_signature(&e->failure)));
}

/* A change that did not recur in isolation counts too: it can be the consequence of an earlier change in its case. */
static bool is_accepted_by_default(const Entry *e)
{
    return e->category == CATEGORY_CHANGE && e->status != ENTRY_KNOWN && e->status != ENTRY_FIXED;
}

static bool select_entries(Report *r, char **names, Entries *selected, GError **error)
{
    vec_each (e, &r->run_entries)
        if (!*names && (*e)->finding && is_accepted_by_default(*e))
            vec_push(&r->arena, selected, *e);
    for (; *names; names++) {
        size_t previous_count = selected->len;
        vec_each (e, &r->run_entries)
            if ((*e)->finding && is_entry_named(&r->arena, *e, *names))
                vec_push(&r->arena, selected, *e);
        if (selected->len == previous_count)
            return error_set(error, STATUS_USAGE, "the run has no finding '%s'; give its file name or its signature",
                             *names);
    }
    return true;
}

/* Changes only the status line of `f`, a finding of the corpus. */
static bool mark_intended(Arena *a, Finding *f, GError **error)
{
    size_t len;
    const char *text = file_read(a, f->script.name, 16 << 20, &len, error);
    f->status = FINDING_INTENDED;
    if (!text)
        return false;
    text = script_get_header(&f->script, "status")
               ? str_replace_regex(a, text, "(?s)\\A(.*?\\n# status:)[^\\r\\n]*", "\\1 intended")
               : str_replace_regex(a, text, "(?s)\\A(.*?\\n)(# kind:)", "\\1# status: intended\n\\2");
    return file_write(f->script.name, text, error);
}

static bool accept_entry(Arena *a, const Entry *e, const char *corpus, Findings *known, GError **error)
{
    Finding *open = nullptr;
    vec_each (f, known) {
        if ((*f)->status == FINDING_INTENDED && failure_matches(&(*f)->failure, &e->failure)) {
            printf("already accepted: %s\n    %s\n", e->title, (*f)->script.name);
            return true;
        }
        if ((*f)->status == FINDING_OPEN
            && failure_compute_signature(&(*f)->failure) == failure_compute_signature(&e->failure))
            open = *f;
    }
    Finding *accepted = open ? open : arena_copy(a, e->finding, sizeof(Finding));
    if (open && !mark_intended(a, open, error))
        return false;
    if (!open) {
        accepted->status = FINDING_INTENDED;
        accepted->title = e->title;
        script_set_header(a, &accepted->script, "unconfirmed", nullptr);
        script_set_header(a, &accepted->script, "in-flight", nullptr);
        finding_fill_header(a, accepted);
        const char *directory = str_move(a, g_build_filename(corpus, "findings", nullptr));
        const char *name = finding_store(a, accepted, directory, false, error);
        if (!name)
            return false;
        accepted->script.name = arena_printf(a, "%s/%s", directory, name);
        vec_push(a, known, accepted);
    }
    printf("accepted%s: %s\n    %s\n", e->status == ENTRY_UNCONFIRMED ? " (unconfirmed)" : "", e->title,
           accepted->script.name);
    return true;
}

Status command_accept(int argc, char **argv)
{
    g_autofree char *corpus_option = nullptr;
    const GOptionEntry entries[] = {
        OPTION_TEXT("corpus", &corpus_option, "DIR",
                    "The corpus to write, created if absent (default: the shipped corpus)"),
        {},
    };
    if (!options_parse(&argc, &argv, "RUN_DIRECTORY [FINDING...]",
                       "Marks the run's behavior changes, or the named findings, as intended in a corpus.\n"
                       "A FINDING is a file name or a signature. A bug is accepted only by name.",
                       entries))
        return STATUS_USAGE;
    if (argc < 2)
        return cli_fail(STATUS_USAGE, "specify a run directory");

    g_autoptr(GError) error = nullptr;
    g_auto(Report) report = {};
    const char *corpus = corpus_option;
    Findings known = {};
    Entries selected = {};
    if (!report_add(&report, argv[1], &error) || (!report.runs.len && !report_merge(&report, &error)))
        return error_print(error);
    if (!report.runs.len)
        return cli_fail(STATUS_USAGE, "%s contains no run", argv[1]);
    if (!select_entries(&report, argv + 2, &selected, &error)
        || !corpus_open(&report.arena, &corpus, true, &known, &error))
        return error_print(error);
    vec_each (e, &selected)
        if (!accept_entry(&report.arena, *e, corpus, &known, &error))
            return error_print(error);
    if (!selected.len)
        puts("The run has no new behavior change.");
    vec_each (e, &report.run_entries)
        if (argc == 2 && (*e)->status != ENTRY_KNOWN && (*e)->status != ENTRY_FIXED && !is_accepted_by_default(*e))
            printf("not accepted (%s %s): %s\n", entry_get_status_info((*e)->status)->name,
                   category_get_info((*e)->category)->name, (*e)->title);
    vec_each (problem, &report.problems)
        cli_warn("%s", *problem);
    return report.problems.len ? STATUS_INCOMPLETE : STATUS_CLEAN;
}
