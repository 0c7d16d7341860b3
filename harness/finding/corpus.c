/* Loads and stores directories of findings. */
#include "harness/base/files.h"
#include "harness/base/strutil.h"
#include "harness/finding/finding.h"
#include "harness/script/slt.h"
#include "harness/usersql/load.h"

#include <fcntl.h>
#include <sys/file.h>

static bool load_finding(Arena *a, const char *path, Finding **finding, GError **error)
{
    Script script;
    return script_load(a, path, &script, error) && finding_parse_header(a, &script, finding, error);
}

bool corpus_load(Arena *a, const char *directory, Findings *findings, GError **error)
{
    const char *findings_directory = str_move(a, g_build_filename(directory, "findings", nullptr));
    Strings paths = {};
    if (g_file_test(findings_directory, G_FILE_TEST_EXISTS) && !script_find_files(a, findings_directory, &paths, error))
        return false;
    vec_each (path, &paths) {
        Finding *finding = nullptr;
        if (!script_is_slt(*path))
            continue;
        if (!load_finding(a, *path, &finding, error))
            return false;
        if (!finding)
            return error_set(error, STATUS_USAGE, "%s is not a finding: its header has no `kind`", *path);
        finding->known = true;
        vec_push(a, findings, finding);
    }
    return true;
}

/* True if `path` does not exist, or contains the same finding with the same status and link. */
static bool can_write_finding(const char *path, const Finding *finding)
{
    g_auto(Arena) a = {};
    Finding *existing = nullptr;
    return !g_file_test(path, G_FILE_TEST_EXISTS)
           || (load_finding(&a, path, &existing, nullptr) && existing && existing->status == finding->status
               && g_strcmp0(script_get_header(&existing->script, "link"), script_get_header(&finding->script, "link"))
                      == 0
               && failure_compute_signature(&existing->failure) == failure_compute_signature(&finding->failure));
}

const char *finding_store(Arena *a, const Finding *finding, const char *directory, bool with_report, GError **error)
{
    /* Lock `directory`: another run may be choosing a file name in it. */
    (void)g_mkdir_with_parents(directory, 0777);
    int lock = open(directory, O_RDONLY | O_CLOEXEC);
    if (lock >= 0)
        (void)flock(lock, LOCK_EX);
    const char *slug = finding->slug;
    for (unsigned n = 2; !can_write_finding(arena_printf(a, "%s/%s.slt", directory, slug), finding); n++)
        slug = arena_printf(a, "%s-%u", finding->slug, n);
    bool stored =
        file_write(arena_printf(a, "%s/%s.slt", directory, slug), slt_write(a, &finding->script), error)
        && (!with_report
            || file_write(arena_printf(a, "%s/%s.md", directory, slug), finding_format_markdown(a, finding), error));
    if (lock >= 0)
        close(lock);
    return stored ? arena_printf(a, "%s.slt", slug) : nullptr;
}
