/* Finds run directories, and reads their summaries and findings. An unreadable file is a problem of the report. */
#include "harness/report/report.h"

#include "harness/script/sessions.h"
#include "harness/usersql/load.h"

uint64_t summary_get_count(const json_t *summary, const char *key)
{
    json_int_t value = json_integer_value(json_object_get(summary, key));
    return value > 0 ? (uint64_t)value : 0;
}

/* Takes ownership of `error`. */
static void add_load_error(Report *r, GError *error)
{
    report_add_line(r, &r->problems, "Left out of this report: %s.", error->message);
    if (r->load_error)
        g_error_free(error);
    else
        r->load_error = error;
}

/* Returns the last predicted backfill order up to and including the failing record. */
static Edges predict_order(Arena *a, const Script *script, const char *release)
{
    OracleConfig config = {.database = "dev"};
    if (!release_parse_name(release, &config.release))
        return (Edges){};
    const Prediction *predictions = predict_script(a, script, config, KEEP_STANDALONE);
    Edges order = {};
    for (size_t i = 0; i < script->records.len; i++) {
        order = predictions[i].order.len ? predictions[i].order : order;
        if (script->records.items[i].is_failing)
            break;
    }
    return order;
}

static void read_case(Report *r, Entry *entry, const json_t *item)
{
    Arena *a = &r->arena;
    GError *error = nullptr;
    Script script;
    if (!script_load(a, entry->source, &script, &error) || !finding_parse_header(a, &script, &entry->finding, &error)) {
        add_load_error(r, error);
        return;
    }
    entry->sql = script_format_sql(a, &script);
    entry->order = predict_order(a, &script, entry->release);
    if (!entry->finding)
        return;
    entry->failure = entry->finding->failure;
    entry->category = failure_get_category(&entry->failure);
    /* A summary without categories has generated titles that do not say what changed. */
    if (entry->category == CATEGORY_CHANGE && entry->status != ENTRY_KNOWN && !json_object_get(item, "category")
        && g_str_equal(entry->title, entry->finding->title))
        entry->title = failure_format_title(a, &entry->failure);
}

static bool add_entries(Report *r, const Run *run, EntryStatus status, Entries *entries, GError **error)
{
    Arena *a = &r->arena;
    const json_t *items = json_object_get(run->summary, entry_get_status_info(status)->list);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        const char *path = json_get_string(a, item, "path");
        bool is_change = g_strcmp0(json_get_string(a, item, "category"), category_get_info(CATEGORY_CHANGE)->name) == 0;
        Entry *entry = arena_new(a, Entry, .status = status, .category = is_change ? CATEGORY_CHANGE : CATEGORY_BUG,
                                 .kind = json_get_string(a, item, "kind"), .title = json_get_string(a, item, "title"),
                                 .hits = summary_get_count(item, "hits"), .release = run->release,
                                 .source = path ? arena_printf(a, "%s/%s", run->directory, path) : nullptr,
                                 .failure.observed = json_get_string(a, item, "actual"),
                                 .reproduce = json_get_string(a, item, "reproduce"));
        if (!entry->kind || !entry->title)
            return error_set(error, STATUS_USAGE, "%s has a finding without a kind or a title", run->path);
        if (path && (g_path_is_absolute(path) || strstr(path, "../")))
            return error_set(error, STATUS_USAGE, "%s names %s, which is outside its directory", run->path, path);
        if (status == ENTRY_NEW && json_is_true(json_object_get(item, "known")))
            entry->status = ENTRY_KNOWN;
        if (status == ENTRY_UNCONFIRMED && json_is_true(json_object_get(item, "pending")))
            entry->status = ENTRY_PENDING;
        /* A fuzzer crash in rwconform itself is stored as a raw input, not as a script. */
        if (path && script_is_slt(path))
            read_case(r, entry, item);
        vec_push(a, &entry->servers, run->server);
        vec_push(a, entries, entry);
    }
    return true;
}

/* Sets `*is_report` if `path` is the summary of an earlier merged report, whose runs would be counted twice. */
static bool add_run(Report *r, const char *directory, const char *path, bool *is_report, GError **error)
{
    Arena *a = &r->arena;
    json_error_t parse_error;
    json_auto_t *summary = json_load_file(path, 0, &parse_error);
    if (!summary)
        return error_set(error, STATUS_USAGE, "%s:%d: %s", path, MAX(parse_error.line, 1), parse_error.text);
    if (summary_get_count(summary, "format") > SUMMARY_VERSION)
        return error_set(error, STATUS_USAGE,
                         "%s has format %" G_GUINT64_FORMAT ", but this rwconform reads up to %u; upgrade it", path,
                         summary_get_count(summary, "format"), SUMMARY_VERSION);
    *is_report = json_object_get(summary, "runs");
    if (*is_report)
        return true;

    const json_t *shard = json_object_get(summary, "shard"), *seed = json_object_get(summary, "seed");
    Run run = {.directory = arena_strdup(a, directory),
               .path = path,
               .summary = summary,
               .target = json_get_string(a, summary, "target"),
               .release = json_get_string(a, summary, "release"),
               .server = json_get_string(a, summary, "server_version"),
               .seconds = json_number_value(json_object_get(summary, "seconds")),
               .seed = json_is_integer(seed) ? arena_printf(a, "%llu", json_integer_value(seed)) : "none",
               .shard = {MAX(summary_get_count(shard, "index"), 1), MAX(summary_get_count(shard, "count"), 1)}};
    if (!run.target || !run.release || !json_is_array(json_object_get(summary, "findings"))
        || run.shard.index > run.shard.count || run.shard.count > MAX_SHARDS)
        return error_set(error, STATUS_USAGE, "%s is not the summary of a run", path);
    run.server = run.server ? run.server : run.target;
    Entries entries = {};
    if (!add_entries(r, &run, ENTRY_NEW, &entries, error) || !add_entries(r, &run, ENTRY_FIXED, &entries, error)
        || !add_entries(r, &run, ENTRY_UNCONFIRMED, &entries, error))
        return false;
    json_incref(summary);
    vec_push(a, &r->runs, run);
    vec_extend(a, &r->run_entries, &entries);
    return true;
}

/* Returns the summaries of the runs that wrote to `directory`, oldest first. */
static Strings list_summaries(Report *r, const char *directory)
{
    Arena *a = &r->arena;
    const char *earlier = str_move(a, g_build_filename(directory, EARLIER_RUNS_DIRECTORY, nullptr));
    const char *latest = str_move(a, g_build_filename(directory, "summary.json", nullptr));
    Strings files = {}, paths = {};
    GError *error = nullptr;
    if (run_directory_is_shared(directory) && !directory_list(a, earlier, &files, &error))
        add_load_error(r, error);
    vec_each (file, &files)
        if (g_str_has_suffix(*file, ".json"))
            vec_push(a, &paths, *file);
    if (g_file_test(latest, G_FILE_TEST_EXISTS))
        vec_push(a, &paths, latest);
    return paths;
}

/* Adds the runs in or below `directory`. Sets `*found` if there is one, even if it was already added or is invalid. */
static bool find_runs(Report *r, const char *directory, bool *found, GError **error)
{
    Arena *a = &r->arena;
    const char *canonical = str_move(a, g_canonicalize_filename(directory, nullptr));
    bool has_run = strlist_contains(&r->run_directories, canonical);
    Strings paths = has_run ? (Strings){} : list_summaries(r, directory);
    vec_each (path, &paths) {
        bool is_report = false;
        GError *run_error = nullptr;
        if (!add_run(r, directory, *path, &is_report, &run_error))
            add_load_error(r, run_error);
        has_run |= !is_report;
    }
    if (has_run) {
        strlist_add_unique(a, &r->run_directories, canonical);
        return *found = true;
    }

    Strings children;
    if (!directory_list(a, directory, &children, error))
        return false;
    vec_each (child, &children) {
        GError *child_error = nullptr;
        if (path_is_real_directory(*child) && !find_runs(r, *child, found, &child_error))
            add_load_error(r, child_error);
    }
    return true;
}

bool report_add(Report *r, const char *directory, GError **error)
{
    bool found = false;
    if (!find_runs(r, directory, &found, error))
        return false;
    if (!found)
        report_add_line(r, &r->problems, "%s contains no run.", directory);
    return true;
}

void report_clear(Report *r)
{
    vec_each (run, &r->runs)
        json_decref(run->summary);
    json_decref(r->totals);
    g_clear_error(&r->load_error);
    arena_free(&r->arena);
}
