#include "harness/triage/run_directory.h"

#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/strutil.h"
#include "harness/finding/change.h"
#include "harness/script/slt.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

const EntryStatusInfo *entry_get_status_info(EntryStatus status)
{
    static const EntryStatusInfo STATUSES[ENTRY_STATUS_COUNT] = {
        [ENTRY_NEW] = {"new", "findings", "findings", .is_confirmed = true, .priority = 4},
        [ENTRY_PENDING] = {"pending", "unconfirmed", "unconfirmed", .is_confirmed = false, .priority = 3},
        [ENTRY_UNCONFIRMED] = {"unconfirmed", "unconfirmed", "unconfirmed", .is_confirmed = false, .priority = 2},
        [ENTRY_FIXED] = {"fixed", "fixed", "fixed", .is_confirmed = true, .priority = 1},
        [ENTRY_KNOWN] = {"known", "known", "findings", .is_confirmed = true, .priority = 0}};
    return &STATUSES[status];
}

const char *run_create_id(Arena *a)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    return arena_printf(a, "%s-%08x", str_move(a, g_date_time_format(now, "%Y%m%dT%H%M%SZ")), g_random_int());
}

/* Returns the descriptor that holds the lock. If that is -1, the caller's write reports the cause. */
static int lock_directory(const char *directory)
{
    (void)g_mkdir_with_parents(directory, 0777);
    int lock = open(directory, O_RDONLY | O_CLOEXEC);
    while (lock >= 0 && flock(lock, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return lock;
}

static const char *format_earlier_path(Arena *a, const char *directory, const char *id)
{
    return arena_printf(a, "%s/" EARLIER_RUNS_DIRECTORY "/%s.json", directory, id);
}

static bool archive_other_summary(Arena *a, const char *directory, const char *path, const char *id, GError **error)
{
    json_auto_t *summary = json_load_file(path, 0, nullptr);
    const char *other_id = json_get_string(a, summary, "id");
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || g_strcmp0(other_id, id) == 0)
        return true;
    if (!other_id || !str_match_group(a, other_id, "^([\\w-]{1,64})\\z")
        || g_file_test(format_earlier_path(a, directory, other_id), G_FILE_TEST_EXISTS))
        other_id = run_create_id(a);
    const char *archived = format_earlier_path(a, directory, other_id);
    return (g_mkdir_with_parents(str_move(a, g_path_get_dirname(archived)), 0777) == 0 && g_rename(path, archived) == 0)
           || error_set(error, STATUS_INCOMPLETE, "cannot move %s to %s: %s", path, archived, g_strerror(errno));
}

bool run_directory_write_summary(const char *directory, const char *id, const char *json, GError **error)
{
    g_auto(Arena) a = {};
    const char *latest = arena_printf(&a, "%s/summary.json", directory),
               *earlier = format_earlier_path(&a, directory, id);
    int lock = lock_directory(directory);
    bool written = g_file_test(earlier, G_FILE_TEST_EXISTS)
                       ? file_write(earlier, json, error)
                       : archive_other_summary(&a, directory, latest, id, error) && file_write(latest, json, error);
    if (lock >= 0)
        close(lock);
    return written;
}

/* True if `path` does not exist, or contains `text`. */
static bool is_path_usable(const char *path, const char *text)
{
    g_autofree char *existing = nullptr;
    return !g_file_test(path, G_FILE_TEST_EXISTS)
           || (g_file_get_contents(path, &existing, nullptr, nullptr) && g_str_equal(existing, text));
}

bool run_directory_store_finding(Arena *a, const char *directory, Finding *f, EntryStatus status, GError **error)
{
    g_auto(Arena) scratch = {};
    const char *text = slt_write(&scratch, &f->script), *subdirectory = entry_get_status_info(status)->subdirectory;
    const char *name = arena_printf(&scratch, "%s/%s", subdirectory, f->slug), *path;
    int lock = lock_directory(directory);
    for (unsigned n = 2; !is_path_usable(path = arena_printf(&scratch, "%s/%s.slt", directory, name), text); n++)
        name = arena_printf(&scratch, "%s/%s-%u", subdirectory, f->slug, n);
    const char *report_path = arena_printf(&scratch, "%s/%s.md", directory, name);
    bool stored =
        (g_file_test(path, G_FILE_TEST_EXISTS) || file_write(path, text, error))
        && (status != ENTRY_NEW || failure_is_change(&f->failure) || g_file_test(report_path, G_FILE_TEST_EXISTS)
            || file_write(report_path, finding_format_markdown(&scratch, f), error));
    if (lock >= 0)
        close(lock);
    f->path = stored ? arena_printf(a, "%s.slt", name) : nullptr;
    return stored;
}

void run_directory_delete_finding(const char *directory, const Finding *f)
{
    if (!f->path)
        return;
    g_auto(Arena) a = {};
    const char *path = arena_printf(&a, "%s/%s", directory, f->path);
    g_unlink(path);
    g_unlink(str_replace_regex(&a, path, "\\.slt$", ".md"));
}

bool run_directory_is_shared(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, EARLIER_RUNS_DIRECTORY, nullptr);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}
