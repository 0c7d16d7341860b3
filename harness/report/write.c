/* Computes the report's exit status and writes its output directory. */
#include "harness/report/report.h"

#include <stdlib.h>

bool entry_has_comparison(const Entry *e)
{
    return e->category == CATEGORY_CHANGE && e->finding;
}

Status report_get_status(const Report *r)
{
    return r->status_counts[ENTRY_NEW] ? STATUS_FOUND : r->problems.len ? STATUS_INCOMPLETE : STATUS_CLEAN;
}

const char *report_format_headline(Report *r)
{
    size_t n = r->status_counts[ENTRY_NEW];
    if (!n)
        return r->problems.len ? "The job is incomplete" : "No new findings";
    return arena_printf(&r->arena, "%zu new finding%s%s", n, n == 1 ? "" : "s",
                        r->problems.len ? ", and the job is incomplete" : "");
}

static int compare_counts(const void *left, const void *right)
{
    const Count *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count) : strcmp(a->name, b->name);
}

Counts report_get_counts(Report *r, const char *key, bool sort_by_count)
{
    Counts counts = {};
    const char *name;
    json_t *table = json_object_get(r->totals, key), *value;
    json_object_foreach(table, name, value) vec_push(&r->arena, &counts, (Count){name, summary_get_count(table, name)});
    if (sort_by_count && counts.len)
        qsort(counts.items, counts.len, sizeof *counts.items, compare_counts);
    return counts;
}

size_t count_covered_rules(Counts counts)
{
    size_t covered = 0;
    vec_each (count, &counts)
        covered += count->count > 0;
    return covered;
}

TimeShares report_get_time_shares(Report *r)
{
    TimeShares shares = {};
    double total = 0;
    const char *kind;
    json_t *usage;
    json_object_foreach(json_object_get(r->totals, "case_kinds"), kind, usage)
    {
        double milliseconds = (double)summary_get_count(usage, "milliseconds");
        total += milliseconds;
        vec_push(&r->arena, &shares,
                 (TimeShare){kind, milliseconds, summary_get_count(usage, "cases"),
                             summary_get_count(usage, "plan_shapes"), summary_get_count(usage, "findings")});
    }
    vec_each (share, &shares)
        share->percent *= 100 / MAX(total, 1);
    return shares;
}

static json_t *encode_entry(Arena *a, const Entry *e)
{
    BehaviorChange change = entry_has_comparison(e) ? failure_describe_change(a, &e->failure) : (BehaviorChange){};
    json_t *object = json_pack("{ss ss ss ss? sb sI so ss* so so}", "kind", e->kind, "category",
                               category_get_info(e->category)->name, "title", e->title, "path", e->path, "known",
                               e->status == ENTRY_FIXED || e->status == ENTRY_KNOWN, "hits", (json_int_t)e->hits,
                               "servers", json_encode_strings(&e->servers), "reproduce", e->reproduce, "old",
                               json_encode_string(change.old_text), "new", json_encode_string(change.new_text));
    if (!entry_get_status_info(e->status)->is_confirmed)
        json_object_set_new(object, "pending", json_boolean(e->status == ENTRY_PENDING));
    return object;
}

/* Uses the same keys as a run's summary, so that consumers can read both. */
static const char *format_summary_json(Report *r)
{
    json_auto_t *summary = json_pack("{si}", "format", SUMMARY_VERSION);
    for (const char *const *key = (const char *const[]){"target", "release", "seed", nullptr}; *key; key++) {
        json_t *first = r->runs.len ? json_object_get(r->runs.items[0].summary, *key) : nullptr;
        bool same = first != nullptr;
        vec_each (run, &r->runs)
            same &= json_equal(first, json_object_get(run->summary, *key));
        json_object_set_new(summary, *key, same ? json_incref(first) : json_string("several"));
    }
    json_t *runs = json_array();
    vec_each (run, &r->runs)
        json_array_append_new(runs, json_pack("{ss? ss ss sO? sO?}", "folder", run->directory, "target", run->target,
                                              "release", run->release, "seed", json_object_get(run->summary, "seed"),
                                              "shard", json_object_get(run->summary, "shard")));
    json_object_update_new(summary,
                           json_pack("{si sf so so so s[] s[] s[]}", "status", report_get_status(r), "seconds",
                                     r->seconds, "runs", runs, "problems", json_encode_strings(&r->problems), "notes",
                                     json_encode_strings(&r->notes), "findings", "unconfirmed", "fixed"));
    json_object_set_new(summary, "new_bugs", json_integer((json_int_t)r->new_counts[CATEGORY_BUG]));
    json_object_set_new(summary, "new_changes", json_integer((json_int_t)r->new_counts[CATEGORY_CHANGE]));
    for (Category category = 0; category < CATEGORY_COUNT; category++)
        vec_each (e, &r->entries[category])
            json_array_append_new(json_object_get(summary, entry_get_status_info((*e)->status)->list),
                                  encode_entry(&r->arena, *e));
    json_auto_t *rest = json_pack("{si si si}", "compared", 0, "jobs_created", 0, "unknown", 0);
    json_object_update(rest, r->totals);
    json_object_del(rest, "shard");
    json_object_del(rest, "peak_memory_kib");
    double idle_seconds = 0;
    vec_each (run, &r->runs)
        idle_seconds = MAX(idle_seconds, json_number_value(json_object_get(run->summary, "longest_idle_seconds")));
    json_object_set_new(rest, "longest_idle_seconds", json_real(idle_seconds));
    json_object_update_missing(summary, rest);
    g_autofree char *text = json_dumps(summary, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    return arena_printf(&r->arena, "%s\n", text);
}

/* Copies the finding's file, with a bug's report text (.md) or fuzzer log (.log). */
static bool copy_case(Report *r, Map *used_paths, Entry *entry, const char *directory, GError **error)
{
    Arena *a = &r->arena;
    const char *from = str_replace_regex(a, entry->source, "\\.[^./]*$", ""), *suffix = entry->source + strlen(from);
    const char *to = arena_printf(a, "findings/%s", strrchr(from, '/') + 1);
    for (unsigned n = 2; map_get(used_paths, to); n++)
        to = arena_printf(a, "findings/%s-%u", strrchr(from, '/') + 1, n);
    map_put(a, used_paths, to, entry);
    entry->path = arena_printf(a, "%s%s", to, suffix);

    /* If this fails, the first copy also fails and reports the error. */
    g_mkdir_with_parents(arena_printf(a, "%s/findings", directory), 0777);
    for (const char *const *each =
             (const char *const[]){suffix, ".log", entry->category == CATEGORY_BUG ? ".md" : nullptr, nullptr};
         *each; each++) {
        g_autofree char *bytes = nullptr;
        g_autoptr(GError) write_error = nullptr;
        gsize len = 0;
        if (g_file_get_contents(arena_printf(a, "%s%s", from, *each), &bytes, &len, nullptr)
            && !g_file_set_contents(arena_printf(a, "%s/%s%s", directory, to, *each), bytes, (gssize)len, &write_error))
            return error_set(error, STATUS_INCOMPLETE, "%s", write_error->message);
    }
    /* Replace the command's last argument, which is the file's path in the run directory. */
    const char *path = str_move(a, g_build_filename(directory, entry->path, nullptr));
    if (entry->reproduce)
        entry->reproduce = arena_printf(a, "%s %s", str_replace_regex(a, entry->reproduce, " '?[^ ]+$", ""),
                                        str_move(a, g_shell_quote(path)));
    return true;
}

bool report_write(Report *r, const char *directory, GError **error)
{
    Arena *a = &r->arena;
    json_auto_t *earlier = json_load_file(arena_printf(a, "%s/summary.json", directory), 0, nullptr);
    bool has_summary = g_file_test(arena_printf(a, "%s/summary.json", directory), G_FILE_TEST_EXISTS);
    if ((has_summary && !json_object_get(earlier, "runs")) || run_directory_is_shared(directory))
        return error_set(error, STATUS_USAGE,
                         "%s contains a run, which the report would overwrite; choose another --out", directory);
    Map used_paths = {};
    for (Category category = 0; category < CATEGORY_COUNT; category++)
        vec_each (entry, &r->entries[category])
            if ((*entry)->source && !copy_case(r, &used_paths, *entry, directory, error))
                return false;
    return file_write(arena_printf(a, "%s/junit.xml", directory), report_format_junit(r), error)
           && file_write(arena_printf(a, "%s/report.md", directory), report_format_markdown(r), error)
           && file_write(arena_printf(a, "%s/report.html", directory), report_format_html(r), error)
           && file_write(arena_printf(a, "%s/summary.json", directory), format_summary_json(r), error);
}
