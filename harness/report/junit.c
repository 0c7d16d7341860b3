/* JUnit XML, with a suite each for bugs, behavior changes and runs. New findings are failures; problems are errors. */
#include "harness/report/report.h"

static void add_failure(Text *t, const Entry *e)
{
    markup_printf(t, "<failure type=\"%s\" message=\"%s\">%s\n", e->kind, e->title, e->sql ? e->sql : "");
    if (entry_has_comparison(e)) {
        markup_printf(t, "%s\n", format_change_columns(t->arena, &e->failure, 0));
    } else {
        if (e->failure.expected)
            markup_printf(t, "Expected:\n%s\n\n", e->failure.expected);
        if (e->failure.observed)
            markup_printf(t, "Actual:\n%s\n\n", e->failure.observed);
    }
    if (e->reproduce)
        markup_printf(t, "Reproduce: %s\n", e->reproduce);
    text_add(t, "</failure>");
}

static void add_entry(Text *t, const Entry *e)
{
    markup_printf(t, "  <testcase classname=\"rwconform.%s\" name=\"%s\"", e->kind, e->title);
    if (e->path)
        markup_printf(t, " file=\"%s\"", e->path);
    text_add(t, ">");
    if (e->status == ENTRY_NEW)
        add_failure(t, e);
    else if (e->status == ENTRY_FIXED)
        text_add(t, "<system-out>It no longer reproduces.</system-out>");
    else
        markup_printf(t, "<skipped message=\"%s finding\"/>", entry_get_status_info(e->status)->name);
    text_add(t, "</testcase>\n");
}

static void add_category(Text *t, const Report *r, Category category)
{
    const Entries *entries = &r->entries[category];
    if (!entries->len)
        return;
    size_t skipped_count = 0;
    vec_each (entry, entries)
        skipped_count += (*entry)->status != ENTRY_NEW && (*entry)->status != ENTRY_FIXED;
    markup_printf(t, "<testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n",
                  category_get_info(category)->heading, entries->len, r->new_counts[category], skipped_count);
    vec_each (entry, entries)
        add_entry(t, *entry);
    text_add(t, "</testsuite>\n");
}

const char *report_format_junit(Report *r)
{
    Text t = {.arena = &r->arena};
    size_t run_test_count = r->runs.len + r->problems.len;
    text_printf(&t,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                "<testsuites name=\"rwconform\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"%.3f\">\n",
                run_test_count + r->entries[CATEGORY_BUG].len + r->entries[CATEGORY_CHANGE].len,
                r->status_counts[ENTRY_NEW], r->problems.len, r->seconds);
    for (Category category = 0; category < CATEGORY_COUNT; category++)
        add_category(&t, r, category);
    text_printf(&t, "<testsuite name=\"rwconform\" tests=\"%zu\" failures=\"0\" errors=\"%zu\" time=\"%.3f\">\n",
                run_test_count, r->problems.len, r->seconds);
    vec_each (run, &r->runs)
        markup_printf(
            &t,
            "  <testcase classname=\"rwconform.run\" name=\"%s\" time=\"%.3f\"><system-out>%s, seed %s, shard %u/%u: "
            "%" G_GUINT64_FORMAT " statements compared</system-out></testcase>\n",
            run->directory, run->seconds, run->target, run->seed, run->shard.index, run->shard.count,
            summary_get_count(run->summary, "compared"));
    vec_each (problem, &r->problems)
        markup_printf(&t, "  <testcase classname=\"rwconform.job\" name=\"%s\"><error message=\"%s\"/></testcase>\n",
                      *problem, *problem);
    text_add(&t, "</testsuite>\n</testsuites>\n");
    return text_str(&t);
}
