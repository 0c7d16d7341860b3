/* Merges run directories into one report. It reads only those directories, so it can run on another machine. */
#pragma once

#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/strutil.h"
#include "harness/report/markup.h"
#include "harness/triage/summary.h"

static const char *const RUN_COUNTERS[] = {"compared", "jobs_created", "unknown"}; /* the columns of a table of runs */

typedef struct Run {
    const char *directory, *path; /* `path` is that of the summary */
    json_t *summary;
    const char *target, *release, *seed;
    const char *server; /* the server version, or else the target name */
    Shard shard;
    double seconds;
} Run;

typedef struct Entry {
    EntryStatus status;
    Category category;
    const char *kind, *title;
    const char *release; /* that its run modeled */
    Finding *finding;    /* from its file, or null */
    uint64_t hits;
    Strings servers;       /* on which it occurred */
    const char *source;    /* path in the run directory, or null */
    const char *path;      /* path of the copy, relative to the report directory; or null */
    const char *reproduce; /* a shell command, or null */
    const char *sql;       /* the whole case, or null */
    Failure failure;
    Edges order; /* predicted for the failing statement */
} Entry;
typedef Vec(Entry *) Entries;

typedef struct Count {
    const char *name;
    uint64_t count;
} Count;
typedef Vec(Count) Counts;

/* A row of the table of the time spent on each kind of case. */
typedef struct TimeShare {
    const char *kind;
    double percent;
    uint64_t cases, plan_shapes, findings;
} TimeShare;
typedef Vec(TimeShare) TimeShares;

typedef struct Report {
    Arena arena;
    gboolean partial;       /* input: missing shards are expected */
    const Findings *corpus; /* input: if set, it decides which findings are known */
    Vec(Run) runs;
    Strings run_directories;         /* canonical paths */
    GError *load_error;              /* about the first unreadable file */
    Entries run_entries;             /* of every run, with duplicates */
    Entries entries[CATEGORY_COUNT]; /* merged, and sorted by status, then by title */
    size_t new_counts[CATEGORY_COUNT];
    size_t status_counts[ENTRY_STATUS_COUNT];
    Strings problems; /* why the job is incomplete, such as a missing shard */
    Strings notes;
    json_t *totals; /* sums of the runs' counters and counter tables */
    double seconds; /* of the longest run */
} Report;

#define report_add_line(r, list, ...) vec_push(&(r)->arena, list, arena_printf(&(r)->arena, __VA_ARGS__))

/* Adds the runs in `directory`, or those at any depth below it. Fails only if `directory` itself is unreadable. */
[[nodiscard]] bool report_add(Report *r, const char *directory, GError **error);
/* Deduplicates findings and detects missing shards. Call it once, after the last report_add. Fails if there are only
 * invalid runs. */
[[nodiscard]] bool report_merge(Report *r, GError **error);
/* Writes summary.json, junit.xml, report.md, report.html and a copy of each finding. */
[[nodiscard]] bool report_write(Report *r, const char *directory, GError **error);
void report_clear(Report *r);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Report, report_clear)

/* Returns whether `e` is a behavior change whose old and new behavior are known. */
[[nodiscard]] bool entry_has_comparison(const Entry *e);
[[nodiscard]] Status report_get_status(const Report *r);
/* Returns one line, such as `2 new findings`. */
[[nodiscard]] const char *report_format_headline(Report *r);
/* Returns the counter `key` of a run's summary or of the totals; 0 if absent. */
[[nodiscard]] uint64_t summary_get_count(const json_t *summary, const char *key);
/* Returns the counter table `key` of the totals, in input order or, if `sort_by_count`, in descending order. */
[[nodiscard]] Counts report_get_counts(Report *r, const char *key, bool sort_by_count);
[[nodiscard]] size_t count_covered_rules(Counts counts);
[[nodiscard]] TimeShares report_get_time_shares(Report *r);

[[nodiscard]] const char *report_format_junit(Report *r);
[[nodiscard]] const char *report_format_markdown(Report *r);
[[nodiscard]] const char *report_format_html(Report *r);
