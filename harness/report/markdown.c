/* Markdown for a CI job's summary. */
#include "harness/report/report.h"

/* GitHub and Buildkite both reject a summary larger than 1 MiB. */
constexpr size_t MAX_DETAIL_BYTES = 500'000;

static void add_line(Text *t, const char *prefix, const char *text, const char *suffix)
{
    text_add(t, prefix);
    markdown_add_inline(t, text);
    text_add(t, suffix);
}

static void add_block(Text *t, const char *label, const char *language, const char *text)
{
    if (text) {
        text_add(t, label);
        markdown_add_block(t, language, *text ? text : "(none)");
    }
}

static void add_cell(Text *t, const char *text)
{
    Strings lines = str_split(t->arena, text && *text ? text : "(none)", '\n');
    vec_each (line, &lines)
        add_line(t, line == lines.items ? "| " : "<br>", *line, " ");
}

static void add_details(Text *t, const Entry *e)
{
    add_line(t, "#### ", e->title, "\n\n");
    add_block(t, "", "sql", e->sql);
    if (entry_has_comparison(e)) {
        BehaviorChange change = failure_describe_change(t->arena, &e->failure);
        text_add(t, "| Old | New |\n|---|---|\n");
        add_cell(t, change.old_text);
        add_cell(t, change.new_text);
        text_add(t, "|\n\n");
    } else {
        add_block(t, "Expected:\n\n", "text", e->failure.expected);
        add_block(t, "Actual:\n\n", "text", e->failure.observed);
    }
    add_block(t, "Reproduce:\n\n", "sh", e->reproduce);
}

static void add_category(Text *t, const Report *r, Category category)
{
    const Entries *entries = &r->entries[category];
    if (!entries->len)
        return;
    text_printf(t, "### %s\n\n| Status | Kind | Finding | Cases |\n|---|---|---|--:|\n",
                category_get_info(category)->heading);
    vec_each (entry, entries) {
        text_printf(t, (*entry)->status == ENTRY_NEW ? "| **%s** " : "| %s ",
                    entry_get_status_info((*entry)->status)->name);
        add_line(t, "| ", (*entry)->kind, " ");
        add_line(t, "| ", (*entry)->title, " ");
        text_printf(t, "| %" G_GUINT64_FORMAT " |\n", (*entry)->hits);
    }
    text_add(t, "\n");
    vec_each (entry, entries) {
        if ((*entry)->status != ENTRY_NEW)
            continue;
        if (t->len > MAX_DETAIL_BYTES) {
            text_add(t, "The other new findings are in report.html.\n\n");
            break;
        }
        add_details(t, *entry);
    }
}

static void add_runs(Text *t, Report *r)
{
    text_add(t, "| Run | Target | Release | Seed | Shard | Compared | Jobs | Unknown | Seconds "
                "|\n|---|---|---|---|---|--:|--:|--:|--:|\n");
    vec_each (run, &r->runs) {
        const char *const cells[] = {run->directory, run->target, run->release, run->seed};
        for (size_t i = 0; i < COUNT(cells); i++)
            add_line(t, "| ", cells[i], " ");
        text_printf(t, "| %u/%u ", run->shard.index, run->shard.count);
        for (size_t i = 0; i < COUNT(RUN_COUNTERS); i++)
            text_printf(t, "| %" G_GUINT64_FORMAT " ", summary_get_count(run->summary, RUN_COUNTERS[i]));
        text_printf(t, "| %.0f |\n", run->seconds);
    }
    Counts oracle = report_get_counts(r, "oracle_rules", false), grammar = report_get_counts(r, "grammar_rules", false);
    if (oracle.len)
        text_printf(t, "\nRules covered: %zu of %zu in the oracle, %zu of %zu in the grammar.\n",
                    count_covered_rules(oracle), oracle.len, count_covered_rules(grammar), grammar.len);
}

static void add_time_shares(Text *t, TimeShares shares)
{
    if (shares.len)
        text_add(t, "\n| Kind of case | Time | Cases | New plan shapes | New findings |\n|---|--:|--:|--:|--:|\n");
    vec_each (share, &shares) {
        add_line(t, "| ", share->kind, " ");
        text_printf(t, "| %.0f%% | %" G_GUINT64_FORMAT " | %" G_GUINT64_FORMAT " | %" G_GUINT64_FORMAT " |\n",
                    share->percent, share->cases, share->plan_shapes, share->findings);
    }
}

const char *report_format_markdown(Report *r)
{
    Text t = {.arena = &r->arena};
    text_printf(&t, "## rwconform: %s\n\n", report_format_headline(r));
    vec_each (problem, &r->problems)
        add_line(&t, "- **", *problem, "**\n");
    vec_each (note, &r->notes)
        add_line(&t, "- ", *note, "\n");
    text_add(&t, r->problems.len || r->notes.len ? "\n" : "");

    for (Category category = 0; category < CATEGORY_COUNT; category++)
        add_category(&t, r, category);
    text_add(&t, "### Runs\n\n");
    add_runs(&t, r);
    add_time_shares(&t, report_get_time_shares(r));
    return text_str(&t);
}
