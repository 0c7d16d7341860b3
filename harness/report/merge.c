/* Sums the runs' counters, deduplicates their findings, and detects missing shards. */
#include "harness/report/report.h"

#include "harness/triage/known.h"

#include <stdlib.h>

static void sum_counters(json_t *totals, json_t *summary)
{
    const char *key;
    json_t *value;
    json_object_foreach(summary, key, value)
    {
        if (json_is_integer(value)) {
            uint64_t sum = summary_get_count(totals, key) + summary_get_count(summary, key);
            json_object_set_new(totals, key, json_integer((json_int_t)MIN(sum, INT64_MAX)));
        } else if (json_is_object(value)) {
            if (!json_is_object(json_object_get(totals, key)))
                json_object_set_new(totals, key, json_object());
            sum_counters(json_object_get(totals, key), value);
        }
    }
}

static bool is_offline(const Run *run)
{
    return json_is_false(json_object_get(run->summary, "live"))
           && !json_is_string(json_object_get(run->summary, "server_version"));
}

static void merge_run(Report *r, const Run *run, bool any_server)
{
    Arena *a = &r->arena;
    /* An offline fuzz run compares nothing with a server, so it is excluded from the totals of server runs. */
    bool offline = is_offline(run);
    if (!offline || !any_server)
        sum_counters(r->totals, run->summary);
    r->seconds = MAX(r->seconds, run->seconds);
    Strings notes = json_decode_strings(a, json_object_get(run->summary, "notes"));
    vec_each (note, &notes)
        if (*note)
            strlist_add_unique(a, &r->notes, offline ? arena_printf(a, "%s: %s", run->directory, *note) : *note);
    const char *failure = json_get_string(a, run->summary, "failure");
    if (!failure && json_is_true(json_object_get(run->summary, "interrupted")))
        failure = "it was interrupted";
    if (!failure && json_is_false(json_object_get(run->summary, "complete")))
        failure = "it was killed, or is still running";
    const char *run_name = g_str_has_suffix(run->path, "/summary.json") ? run->directory : run->path;
    if (failure)
        vec_push(a, &r->problems, arena_printf(a, "The run in %s did not finish: %s.", run_name, failure));
}

static bool is_same_shard_set(const Run *a, const Run *b)
{
    return a->shard.count == b->shard.count && g_str_equal(a->seed, b->seed) && g_str_equal(a->server, b->server)
           && g_str_equal(a->release, b->release);
}

/* Runs with the same seed, server, release and shard count form one shard set. */
static void check_shards(Report *r)
{
    Arena *a = &r->arena;
    bool *counted = arena_array(a, bool, r->runs.len);
    for (size_t i = 0; i < r->runs.len; i++) {
        const Run *first = &r->runs.items[i];
        if (counted[i] || first->shard.count == 1)
            continue;
        unsigned *copies = arena_array(a, unsigned, first->shard.count + 1);
        for (size_t k = i; k < r->runs.len; k++) {
            if (is_same_shard_set(first, &r->runs.items[k])) {
                counted[k] = true;
                copies[r->runs.items[k].shard.index]++;
            }
        }
        Strings missing = {};
        for (unsigned index = 1; index <= first->shard.count; index++) {
            const char *shard = arena_printf(a, "%u/%u", index, first->shard.count);
            if (!copies[index])
                vec_push(a, &missing, shard);
            if (copies[index] > 1)
                report_add_line(r, &r->notes, "Shard %s of seed %s is here %u times, and each is counted.", shard,
                                first->seed, copies[index]);
        }
        if (missing.len)
            report_add_line(r, r->partial ? &r->notes : &r->problems, "Missing shard %s of seed %s on %s.",
                            strlist_join(a, &missing, ", "), first->seed, first->server);
    }
}

static int get_priority(const Entry *e)
{
    return entry_get_status_info(e->status)->priority;
}

static void classify_entry(const Findings *corpus, Entry *e)
{
    if (!e->finding || e->status == ENTRY_FIXED)
        return;
    e->status = e->status == ENTRY_KNOWN ? ENTRY_NEW : e->status;
    Release release = RELEASE_NEWEST;
    if (!e->servers.len || release_parse_version(e->servers.items[0], &release) == VERSION_NOT_RISINGWAVE)
        (void)release_parse_name(e->release, &release);
    if (findings_find_match(corpus, release, &e->failure))
        e->status = ENTRY_KNOWN;
}

/* One run may have reduced a failure that another did not, so their signatures can differ. */
static bool have_same_cause(const Entry *a, const Entry *b)
{
    /* A finding can be fixed on one server and still reproduce on another. */
    if ((a->status == ENTRY_FIXED) != (b->status == ENTRY_FIXED) || !a->finding != !b->finding)
        return false;
    if (!a->finding)
        return g_str_equal(a->sql ? a->sql : a->title, b->sql ? b->sql : b->title);
    return failure_matches(&a->failure, &b->failure) || failure_matches(&b->failure, &a->failure);
}

/* Of two duplicate findings, keeps a confirmed one, then the higher-priority status, then the shorter SQL. */
static void merge_entries(Arena *a, Entry *kept, Entry other)
{
    bool is_kept_confirmed = entry_get_status_info(kept->status)->is_confirmed;
    if (is_kept_confirmed != entry_get_status_info(other.status)->is_confirmed) {
        *kept = is_kept_confirmed ? *kept : other;
        return;
    }
    vec_each (server, &other.servers)
        strlist_add_unique(a, &kept->servers, *server);
    other.servers = kept->servers;
    other.hits = kept->hits += other.hits;
    bool shorter = other.sql && kept->sql && strlen(other.sql) < strlen(kept->sql);
    if (get_priority(&other) > get_priority(kept) || (other.status == kept->status && shorter))
        *kept = other;
}

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = *(Entry *const *)left, *b = *(Entry *const *)right;
    int order = get_priority(b) - get_priority(a);
    order = order ? order : strcmp(a->title, b->title);
    return order ? order : g_strcmp0(a->source, b->source);
}

static void merge_all_entries(Report *r)
{
    Arena *a = &r->arena;
    Entries merged = {};
    vec_each (entry, &r->run_entries) {
        if (r->corpus)
            classify_entry(r->corpus, *entry);
        size_t index = 0;
        while (index < merged.len && !have_same_cause(merged.items[index], *entry))
            index++;
        if (index < merged.len)
            merge_entries(a, merged.items[index], **entry);
        else
            vec_push(a, &merged, *entry);
    }
    vec_each (each, &merged) {
        Entry *entry = *each;
        vec_push(a, &r->entries[entry->category], entry);
        r->status_counts[entry->status]++;
        r->new_counts[entry->category] += entry->status == ENTRY_NEW;
    }
    for (Entries *entries = r->entries; entries < r->entries + CATEGORY_COUNT; entries++)
        if (entries->len)
            qsort((void *)entries->items, entries->len, sizeof *entries->items, compare_entries);
}

bool report_merge(Report *r, GError **error)
{
    if (!r->runs.len && r->load_error) {
        g_propagate_error(error, g_steal_pointer(&r->load_error));
        return false;
    }
    r->totals = json_object();
    bool any_server = false;
    vec_each (run, &r->runs)
        any_server |= !is_offline(run);
    vec_each (run, &r->runs)
        merge_run(r, run, any_server);
    merge_all_entries(r);
    check_shards(r);
    size_t pending_count = r->status_counts[ENTRY_PENDING];
    if (pending_count)
        report_add_line(r, &r->problems, "A run stopped before it could confirm %zu failure%s.", pending_count,
                        pending_count == 1 ? "" : "s");
    if (r->runs.len && !summary_get_count(r->totals, "compared"))
        vec_push(&r->arena, &r->problems, "Nothing was compared.");
    return true;
}
