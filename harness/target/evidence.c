/* Collects what a developer needs to find the cause of a hang. */
#include "common/text.h"
#include "harness/base/strutil.h"
#include "harness/target/cluster.h"
#include "harness/target/server.h"

/* The statements that one hang affects time out together, and share its evidence. */
constexpr double MAX_AGE_SECONDS = 10;
constexpr double DUMP_SECONDS = 20;
constexpr size_t MAX_LOG_LINES = 15;
constexpr size_t MAX_SECTION_LINES = 50;
constexpr glong MAX_LINE_CHARS = 300;

/* Appends `title` and the last `max_count` of `lines`, if there are any. */
static void append_section(Text *out, const char *title, const Strings *lines, size_t max_count)
{
    if (!lines->len)
        return;
    size_t first = lines->len - MIN(lines->len, max_count);
    text_printf(out, "%s%s\n", title, first ? arena_printf(out->arena, " (%zu earlier lines omitted)", first) : "");
    for (size_t i = first; i < lines->len; i++) {
        const char *line = str_move(out->arena, g_utf8_make_valid(lines->items[i], -1));
        line = str_move(out->arena, g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), MAX_LINE_CHARS)));
        text_printf(out, "  %s\n", str_replace_regex(out->arena, line, "\\e\\[[0-9;]*m|[[:cntrl:]]|\\s+$", ""));
    }
}

/* Keeps only the last of the lines that differ in their numbers alone. */
static Strings list_error_lines(const Server *s, Arena *a)
{
    Strings lines = {}, patterns = {};
    LogChunks chunks = log_read_after(a, &s->log, &s->ready_position);
    vec_each (chunk, &chunks) {
        Strings all = str_split(a, str_move(a, g_utf8_make_valid(chunk->text, -1)), '\n');
        for (size_t i = all.len; i-- > 0 && lines.len < MAX_LOG_LINES;) {
            if (!strstr(all.items[i], "WARN") && !strstr(all.items[i], "ERROR"))
                continue;
            const char *pattern = str_replace_regex(a, all.items[i], "[\\d, ]+", "");
            if (!strlist_contains(&patterns, pattern))
                vec_push(a, &lines, all.items[i]);
            strlist_add_unique(a, &patterns, pattern);
        }
    }
    strlist_sort(&lines);
    return lines;
}

/* Each section of the dump lists its newest entries last. */
static void append_await_tree(const Server *s, Text *out)
{
    Arena *a = out->arena;
    const char *arguments[] = {"await-tree", "dump", "--actor-traces-format", "text"};
    const char *dump = process_run_ctl(s->process, a, (Strings){arguments, COUNT(arguments), 0}, DUMP_SECONDS);
    Strings all = str_split(a, dump, '\n'), lines = {};
    const char *title = "Await tree:";
    vec_each (line, &all) {
        const char *section = str_match_group(a, *line, "^--- (.*) ---$");
        if (section) {
            append_section(out, title, &lines, MAX_SECTION_LINES);
            title = arena_printf(a, "Await tree, %s:", section);
            lines.len = 0;
        } else if (!g_str_has_prefix(*line, "launching ")) {
            vec_push(a, &lines, *line);
        }
    }
    append_section(out, title, &lines, MAX_SECTION_LINES);
}

void server_update_evidence(Server *s)
{
    rwlock_acquire(&s->evidence_lock, true);
    if (s->target.disposable && !s->down && (!s->evidence || fiber_get_time() - s->evidence_at > MAX_AGE_SECONDS)) {
        g_auto(Arena) a = {};
        Text out = {.arena = &a};
        Strings errors = list_error_lines(s, &a), jobs = str_split(&a, server_read_progress(s, &a, nullptr), '\n');
        append_section(&out, "Jobs being created:", &jobs, MAX_LOG_LINES);
        append_section(&out, "Last warnings and errors:", &errors, MAX_LOG_LINES);
        if (s->target.binary)
            append_await_tree(s, &out);
        g_free(s->evidence);
        s->evidence = g_strchomp(g_strdup(text_str(&out)));
        s->evidence_at = fiber_get_time();
    }
    rwlock_release(&s->evidence_lock);
}

const char *target_collect_evidence(Target *t, Arena *a, unsigned restart_count)
{
    Server *s = server_cast(t);
    if (!s)
        return nullptr;
    if (restart_count == t->cluster.restarts)
        server_update_evidence(s);
    return s->evidence && *s->evidence ? str_copy(a, s->evidence) : nullptr;
}
