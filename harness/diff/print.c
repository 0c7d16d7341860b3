#include "harness/diff/diff.h"

#include "harness/base/json.h"
#include "harness/base/printable.h"
#include "harness/base/strutil.h"
#include "harness/executor/unchecked.h"

static void print_indented(Arena *a, const char *label, const char *text, FILE *out)
{
    Strings lines = str_split(a, text, '\n');
    vec_each (line, &lines)
        fprintf(out, "    %s%s\n", line == lines.items ? label : *label ? "     " : "", str_make_printable(a, *line));
}

static void print_locations(Arena *a, const Strings *locations, FILE *out)
{
    constexpr size_t MAX_LINES = 20;
    for (size_t i = 0; i < MIN(locations->len, MAX_LINES); i++)
        fprintf(out, "      %s\n", str_make_printable(a, locations->items[i]));
    if (locations->len > MAX_LINES)
        fprintf(out, "      and %zu more, which --json lists\n", locations->len - MAX_LINES);
}

static const char *get_group_title(const ChangeGroup *g)
{
    const Change *change = &g->example.change;
    return change->bug             ? change->bug->title
           : change->behavior >= 0 ? get_behavior_summary((unsigned)change->behavior)
                                   : nullptr;
}

static void print_group(Diff *d, const ChangeGroup *g, size_t number, FILE *out)
{
    Arena *a = d->arena;
    fprintf(out, "\n%zu. %s", number, CHANGE_KIND_NAMES[g->example.change.kind]);
    const Change *change = &g->example.change;
    if (change->bug)
        fprintf(out, " [%s]: %s", change->cause, get_group_title(g));
    else if (change->behavior >= 0)
        fprintf(out, " [%s], %s: %s", change->cause,
                target_has_behavior(d->sides[NEW], (unsigned)change->behavior) ? "now true" : "no longer true",
                get_group_title(g));
    else
        fputs(", unexplained", out);
    fprintf(out, "\n    Statements:");
    for (ChangeKind kind = 0, shown = 0; kind < CHANGE_KINDS; kind++)
        if (g->counts[kind])
            fprintf(out, "%s %zu %s", shown++ ? "," : "", g->counts[kind], CHANGE_KIND_NAMES[kind]);
    fprintf(out, "%s\n", g->unreproduced ? " (not reproduced in a clean database)" : "");
    print_locations(a, &g->locations, out);
    fputc('\n', out);
    print_indented(a, "", script_format_sql(a, &g->example.script), out);
    fputc('\n', out);
    print_indented(a, "old: ", g->example.change.responses[OLD], out);
    print_indented(a, "new: ", g->example.change.responses[NEW], out);
}

static size_t count_unexplained(const Diff *d)
{
    size_t count = 0;
    vec_each (group, &d->groups)
        count += !change_is_explained(&(*group)->example.change);
    return count;
}

void diff_print_text(Diff *d, FILE *out)
{
    static const char *const HEADINGS[CATEGORY_COUNT] = {"Bugs of the new version", "Fixed bugs", "Behavior changes"};
    Strings broken_checks = checks_list_broken(d->arena, &d->checks);
    vec_each (sentence, &broken_checks)
        fprintf(out, "%s\n", *sentence);
    for (int s = OLD; s < SIDES; s++)
        fprintf(out, "%s: %s (release %s)\n", s == OLD ? "Old" : "New", d->sides[s]->name,
                release_get_name(d->sides[s]->release));
    vec_each (note, &d->notes)
        fprintf(out, "%s\n", str_make_printable(d->arena, *note));

    size_t counts[CATEGORY_COUNT] = {};
    for (size_t i = 0; i < d->groups.len; i++) {
        ChangeCategory category = d->groups.items[i]->example.change.category;
        if (!counts[category]++)
            fprintf(out, "\n== %s ==\n", HEADINGS[category]);
        print_group(d, d->groups.items[i], i + 1, out);
    }

    fputs(d->caveats.len ? "\n== No change detected, but the comparison is inconclusive ==\n\n" : "", out);
    print_locations(d->arena, &d->caveats, out);

    const DiffCounters *t = &d->counters;
    fprintf(out, "\nCompared %zu statements in %zu case%s; both sides rejected %zu identically.\n", t->compared,
            d->script_count, d->script_count == 1 ? "" : "s", t->rejected);
    fprintf(out, "Not compared: %zu unknown, %zu not sent, %zu that depend on a changed or rejected statement.\n",
            t->unknown, t->unsent, t->dependent);
    if (d->groups.len)
        fprintf(out, "Differences: %zu (bugs: %zu, fixed bugs: %zu, behavior changes: %zu). Unexplained: %zu.\n",
                d->groups.len, counts[CATEGORY_BUG], counts[CATEGORY_FIXED_BUG], counts[CATEGORY_BEHAVIOR],
                count_unexplained(d));
    else if (t->compared)
        fputs(d->user_counters.omitted || d->user_counters.unknown || d->unread_count
                  ? "No differences in the compared statements, but the comparison is incomplete.\n"
                  : "No differences.\n",
              out);
}

static json_t *encode_group(Arena *a, const ChangeGroup *g)
{
    static const char *const CATEGORIES[CATEGORY_COUNT] = {"bug", "fixed bug", "change"};
    json_t *counts = json_object();
    for (ChangeKind kind = 0; kind < CHANGE_KINDS; kind++)
        if (g->counts[kind])
            json_object_set_new(counts, CHANGE_KIND_NAMES[kind], json_integer((json_int_t)g->counts[kind]));
    return json_pack("{ss ss sb sb ss ss* so so sb ss ss ss}", "kind", CHANGE_KIND_NAMES[g->example.change.kind],
                     "category", CATEGORIES[g->example.change.category], "explained",
                     change_is_explained(&g->example.change), "expected", g->example.change.expected, "cause",
                     g->example.change.cause, "summary", get_group_title(g), "statements", counts, "places",
                     json_encode_strings(&g->locations), "repeated", !g->unreproduced, "example",
                     script_format_sql(a, &g->example.script), "old", g->example.change.responses[OLD], "new",
                     g->example.change.responses[NEW]);
}

void diff_print_json(Diff *d, FILE *out)
{
    json_t *groups = json_array();
    vec_each (group, &d->groups)
        json_array_append_new(groups, encode_group(d->arena, *group));
    const DiffCounters *t = &d->counters;
    Strings notes = checks_list_broken(d->arena, &d->checks);
    vec_extend(d->arena, &notes, &d->notes);
    json_auto_t *root =
        json_pack("{s{ss ss} s{ss ss} sI sI sI sI sI sI sI so so so}", "old", "target", d->sides[OLD]->name, "release",
                  release_get_name(d->sides[OLD]->release), "new", "target", d->sides[NEW]->name, "release",
                  release_get_name(d->sides[NEW]->release), "cases", (json_int_t)d->script_count, "compared",
                  (json_int_t)t->compared, "refused_by_both", (json_int_t)t->rejected, "unknown",
                  (json_int_t)t->unknown, "not_sent", (json_int_t)t->unsent, "consequences", (json_int_t)t->dependent,
                  "unexplained", (json_int_t)count_unexplained(d), "notes", json_encode_strings(&notes), "doubts",
                  json_encode_strings(&d->caveats), "differences", groups);
    json_dumpf(root, out, JSON_INDENT(1));
    fputc('\n', out);
}
