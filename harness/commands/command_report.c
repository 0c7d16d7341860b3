/* rwconform report: merges runs or shards into one report. */
#include "harness/commands/commands.h"
#include "harness/report/report.h"
#include "harness/triage/known.h"

#include <stdio.h>

static void print_report(Report *r, const char *output_directory)
{
    printf("%s. %zu run%s, %" G_GUINT64_FORMAT " statements compared, %" G_GUINT64_FORMAT
           " unknown, %zu known finding%s.\n",
           report_format_headline(r), r->runs.len, r->runs.len == 1 ? "" : "s",
           summary_get_count(r->totals, "compared"), summary_get_count(r->totals, "unknown"),
           r->status_counts[ENTRY_KNOWN], r->status_counts[ENTRY_KNOWN] == 1 ? "" : "s");
    for (Category category = 0; category < CATEGORY_COUNT; category++) {
        const char *heading = category_get_info(category)->heading;
        vec_each (each, &r->entries[category]) {
            const Entry *e = *each;
            if (e->status == ENTRY_KNOWN)
                continue;
            if (heading)
                printf("%s:\n", g_steal_pointer(&heading));
            printf("  %s: %s\n", entry_get_status_info(e->status)->name, e->title);
            if (e->status == ENTRY_NEW && entry_has_comparison(e))
                (void)fputs(format_change_columns(&r->arena, &e->failure, 4), stdout);
            if (e->status == ENTRY_NEW && e->reproduce)
                printf("    %s\n", e->reproduce);
        }
    }
    printf("Wrote report.html, report.md, junit.xml and summary.json to %s\n", output_directory);
    vec_each (problem, &r->problems)
        cli_warn("%s", *problem);
}

Status command_report(int argc, char **argv)
{
    g_autofree char *out = nullptr, *corpus_option = nullptr;
    g_auto(Report) report = {};
    const GOptionEntry entries[] = {
        OPTION_TEXT("out", &out, "DIR", "Output directory (default: rwconform-report)"),
        OPTION_TEXT("corpus", &corpus_option, "DIR", "Classify the findings again, as new or known, with this corpus"),
        OPTION_FLAG("partial", &report.partial, "Allow missing shards"),
        {},
    };
    if (!options_parse(&argc, &argv, "DIR...",
                       "Merges the runs in or below each directory into HTML, Markdown, JUnit XML and JSON.", entries))
        return STATUS_USAGE;
    if (argc < 2)
        return cli_fail(STATUS_USAGE, "specify the run directories to merge");

    g_autoptr(GError) error = nullptr;
    const char *corpus = corpus_option;
    Findings known = {};
    if (corpus && !corpus_open(&report.arena, &corpus, false, &known, &error))
        return error_print(error);
    report.corpus = corpus ? &known : nullptr;
    for (int i = 1; i < argc; i++)
        if (!report_add(&report, argv[i], &error))
            return error_print(error);
    const char *output_directory = out ? out : "rwconform-report";
    if (!report_merge(&report, &error) || !report_write(&report, output_directory, &error))
        return error_print(error);
    print_report(&report, output_directory);
    return report_get_status(&report);
}
