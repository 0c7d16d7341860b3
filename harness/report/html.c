/* A self-contained HTML page without JavaScript. */
#include "harness/report/report.h"

#include "harness/target/order.h"

static const char STYLE[] = {
#embed "report.css"
    , 0};

/* Formats `n` with thousands separators. */
static const char *format_count(Arena *a, uint64_t n)
{
    return n < 1000 ? arena_printf(a, "%u", (unsigned)n)
                    : arena_printf(a, "%s,%03u", format_count(a, n / 1000), (unsigned)(n % 1000));
}

static void add_metrics(Text *t, Report *r)
{
    const Count metrics[] = {{"Statements compared", summary_get_count(r->totals, "compared")},
                             {"Jobs created", summary_get_count(r->totals, "jobs_created")},
                             {"Unknown to the oracle", summary_get_count(r->totals, "unknown")},
                             {"New bugs", r->new_counts[CATEGORY_BUG]},
                             {"New behavior changes", r->new_counts[CATEGORY_CHANGE]},
                             {"Known findings", r->status_counts[ENTRY_KNOWN]},
                             {"Server restarts", summary_get_count(r->totals, "restarts")}};
    text_add(t, "<dl class=\"figures\">");
    for (size_t i = 0; i < COUNT(metrics); i++)
        markup_printf(t, "<div><dt>%s</dt><dd>%s</dd></div>", metrics[i].name,
                      format_count(t->arena, metrics[i].count));
    text_add(t, "</dl>\n<ul>");
    vec_each (problem, &r->problems)
        markup_printf(t, "<li class=\"status-3\"><b>%s</b></li>", *problem);
    vec_each (note, &r->notes)
        markup_printf(t, "<li>%s</li>", *note);
    text_add(t, "</ul>\n");
}

static void add_graph(Text *t, Edges edges, Edges other)
{
    text_add(t, "<div class=\"scroll\">");
    if (edges.len)
        markup_add_graph(t, edges, other);
    text_add(t, "</div>");
}

static void add_side(Text *t, const char *heading, const char *text, const char *other, bool is_order)
{
    markup_printf(t, "<div><h3>%s</h3><pre>\n", heading);
    markup_add_diff(t, *text ? text : "(none)", other);
    text_add(t, "</pre>");
    if (is_order)
        add_graph(t, order_parse_edges(t->arena, text), order_parse_edges(t->arena, other));
    text_add(t, "</div>");
}

static void add_entry(Text *t, const Entry *e)
{
    const Failure *s = &e->failure;
    const char *status = entry_get_status_info(e->status)->name;
    markup_printf(t, "<details%s><summary><b class=\"%s\">%s</b>%s <span class=\"soft\">&middot; %s",
                  e->status == ENTRY_NEW ? " open" : "", status, status, e->title, e->kind);
    if (e->hits)
        markup_printf(t, " &middot; %s case%s", format_count(t->arena, e->hits), e->hits == 1 ? "" : "s");
    text_add(t, "</span></summary><div>\n");
    if (e->sql)
        markup_printf(t, "<pre>\n%s</pre>\n", e->sql);

    bool is_order = s->kind == FAILURE_MISMATCH && s->field == FIELD_ORDER;
    bool is_change = entry_has_comparison(e);
    BehaviorChange texts = is_change ? failure_describe_change(t->arena, s)
                                     : (BehaviorChange){.old_text = s->expected, .new_text = s->observed};
    if (texts.old_text || texts.new_text) {
        const char *expected = texts.old_text ? texts.old_text : "", *actual = texts.new_text ? texts.new_text : "";
        text_add(t, "<div class=\"pair\">");
        add_side(t, is_change ? "Old" : "Expected", expected, actual, is_order);
        add_side(t,
                 is_change                  ? "New"
                 : e->status == ENTRY_FIXED ? "Actual, before the fix"
                                            : "Actual",
                 actual, expected, is_order);
        text_add(t, "</div>\n");
    }
    if (s->location)
        markup_printf(t, "<h3>Panic at</h3><pre>%s %s</pre>\n", s->location, s->frame ? s->frame : "");
    if (e->order.len && !is_order) {
        text_add(t, "<h3>Backfill order</h3>");
        add_graph(t, e->order, e->order);
    }
    if (e->reproduce) {
        g_autofree char *link = g_uri_escape_string(e->path, "/", false);
        markup_printf(t, "<h3>Reproduce with <a href=\"%s\">%s</a></h3><pre class=\"command\">%s</pre>\n", link,
                      e->path, e->reproduce);
    }
    const char *peers = e->finding ? script_get_header(&e->finding->script, "in-flight") : nullptr;
    if (peers)
        markup_printf(t, "<h3>Cases in flight</h3><pre>%s</pre>\n", peers);
    vec_each (server, &e->servers)
        markup_printf(t, "<h3>On %s</h3>", *server);
    text_add(t, "</div></details>\n");
}

static void add_runs(Text *t, Report *r)
{
    text_add(t, "<h2>Runs</h2><div class=\"scroll\"><table><tr><th>Directory<th>Target<th>Release<th>Seed<th>Shard"
                "<th class=\"number\">Compared<th class=\"number\">Jobs<th class=\"number\">Unknown<th "
                "class=\"number\">Seconds\n");
    vec_each (run, &r->runs) {
        markup_printf(t, "<tr><td>%s<td title=\"%s\">%s<td>%s<td>%s<td>%u/%u", run->directory, run->server, run->target,
                      run->release, run->seed, run->shard.index, run->shard.count);
        for (size_t i = 0; i < COUNT(RUN_COUNTERS); i++)
            markup_printf(t, "<td class=\"number\">%s",
                          format_count(t->arena, summary_get_count(run->summary, RUN_COUNTERS[i])));
        markup_printf(t, "<td class=\"number\">%.0f\n", run->seconds);
    }
    text_add(t, "</table></div>\n");
}

static void add_time_shares(Text *t, TimeShares shares)
{
    if (!shares.len)
        return;
    text_add(t, "<h2>Time</h2><div class=\"scroll\"><table><tr><th>Kind of case<th class=\"number\">Time<th "
                "class=\"number\">Cases<th class=\"number\">New plan shapes<th class=\"number\">New findings\n");
    vec_each (share, &shares) {
        markup_printf(t, "<tr><td>%s<td class=\"number\">%.0f%%", share->kind, share->percent);
        const uint64_t counts[] = {share->cases, share->plan_shapes, share->findings};
        for (size_t i = 0; i < COUNT(counts); i++)
            markup_printf(t, "<td class=\"number\">%s", format_count(t->arena, counts[i]));
    }
    text_add(t, "\n</table></div>\n");
}

static void add_rules(Text *t, const char *heading, Counts rules)
{
    if (!rules.len)
        return;
    markup_printf(t, "<details><summary>%s: %zu of %zu covered</summary><div><ul class=\"rules\">\n", heading,
                  count_covered_rules(rules), rules.len);
    vec_each (rule, &rules)
        markup_printf(t, "<li class=\"%s\">%s <span>%s</span>\n", rule->count ? "met" : "status-3", rule->name,
                      rule->count ? format_count(t->arena, rule->count) : "never");
    text_add(t, "</ul></div></details>\n");
}

static void add_table(Text *t, const char *heading, Counts counts)
{
    if (!counts.len)
        return;
    markup_printf(t, "<details><summary>%s: %zu</summary><div class=\"scroll\"><table>\n", heading, counts.len);
    vec_each (count, &counts)
        markup_printf(t, "<tr><td class=\"number\">%s<td>%s\n", format_count(t->arena, count->count), count->name);
    text_add(t, "</table></div></details>\n");
}

const char *report_format_html(Report *r)
{
    Text t = {.arena = &r->arena};
    const char *headline = report_format_headline(r);
    markup_printf(
        &t,
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        "<title>rwconform: %s</title>\n",
        headline);
    text_printf(&t, "<style>\n%s</style></head><body>\n", STYLE);
    markup_printf(&t, "<h1 class=\"status-%d\"><small>rwconform</small>%s</h1>\n", (int)report_get_status(r), headline);
    add_metrics(&t, r);
    for (Category category = 0; category < CATEGORY_COUNT; category++) {
        if (r->entries[category].len)
            markup_printf(&t, "<h2>%s</h2>\n", category_get_info(category)->heading);
        vec_each (entry, &r->entries[category])
            add_entry(&t, *entry);
    }
    add_runs(&t, r);
    add_time_shares(&t, report_get_time_shares(r));
    text_add(&t, "<h2>Coverage</h2>\n");
    add_rules(&t, "Oracle rules", report_get_counts(r, "oracle_rules", false));
    add_rules(&t, "Grammar rules", report_get_counts(r, "grammar_rules", false));
    add_table(&t, "Error kinds", report_get_counts(r, "errors", true));
    add_table(&t, "Reasons for unknown outcomes", report_get_counts(r, "unknown_reasons", true));
    text_add(&t, "</body></html>\n");
    return text_str(&t);
}
