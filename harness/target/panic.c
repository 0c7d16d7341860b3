#include "harness/target/panic.h"

#include "harness/base/strutil.h"

constexpr size_t MAX_REPORT_BYTES = 32 << 10;

/* A panic in one of these threads aborts the process. Every other thread may run a client's statement. */
static const char BACKEND_THREADS[] = "rw-standalone-meta rw-standalone-compute rw-standalone-compactor rw-streaming "
                                      "rw-compaction rw-version-checkpoint";

/* Strips the build machine's directory prefix from `location`. */
static const char *normalize_location(Arena *a, const char *location)
{
    location = str_replace_regex(a, location, "^.*/registry/src/[^/]+/|^/rustc/\\w+/|^.*/rustlib/src/rust/", "");
    return str_replace_regex(a, location, "^/.*?/(src/(?!src/))", "\\1");
}

/* A long line loses its middle. A debug dump thus keeps its closing brace, and a signature can ignore its contents. */
static const char *get_first_line(Arena *a, const char *text)
{
    constexpr int HEAD_BYTES = 300;
    constexpr int TAIL_BYTES = 100;
    size_t len = strcspn(text, "\n");
    const char *line = len <= HEAD_BYTES + TAIL_BYTES
                           ? arena_strndup(a, text, len)
                           : arena_printf(a, "%.*s ... %.*s", HEAD_BYTES, text, TAIL_BYTES, text + len - TAIL_BYTES);
    return str_move(a, g_utf8_make_valid(line, -1));
}

static void parse_chunk(Arena *a, const LogChunk *chunk, Panics *panics)
{
    static const char MARKER[] = " panicked at ";
    for (const char *cursor = strstr(chunk->text, MARKER), *next; cursor; cursor = next) {
        const char *newline = memrchr(chunk->text, '\n', cursor - chunk->text);
        const char *line = MAX(newline ? newline : chunk->text, cursor - MIN(cursor - chunk->text, 200));
        const char *thread = str_match_group(a, arena_strndup(a, line, cursor - line), "thread '([^']*)'");
        cursor += strlen(MARKER);
        next = strstr(cursor, MARKER);
        const char *report =
            arena_strndup(a, cursor, strnlen(cursor, MIN(next ? (size_t)(next - cursor) : SIZE_MAX, MAX_REPORT_BYTES)));
        const char *location = str_match_group(a, report, "^(\\S+:\\d+):\\d+:\\n");
        if (!location)
            continue;
        const char *frame = str_match_group(a, report, "\\n\\s*\\d+:\\s+(?:0x\\w+ - )?<?(risingwave_(?!rt:)[^\\s<>]+)");
        const char *backtrace = str_match_group(a, report, "(?s)^(.*\\n) +\\d+: ");
        Panic panic = {.thread = thread ? thread : "", .body = strchr(report, '\n') + 1};
        panic.start = panic.end = (LogOffset){chunk->start.inode, chunk->start.offset + (cursor - chunk->text)};
        panic.end.offset += backtrace ? strlen(backtrace) : 0;
        panic.info = (CrashInfo){
            .location = normalize_location(a, location),
            .message = get_first_line(a, panic.body),
            .frame = frame ? str_replace_regex(a, frame, "::\\{.*|::h[0-9a-f]{16}$|\\[\\w+\\]|::$", "") : nullptr};
        vec_push(a, panics, panic);
    }
}

Panics parse_log_panics(Arena *a, const LogChunks *chunks)
{
    Panics panics = {};
    vec_each (chunk, chunks)
        parse_chunk(a, chunk, &panics);
    return panics;
}

static const CaughtPanic *find_caught(const CaughtPanics *caught, const Panic *panic)
{
    vec_each (entry, caught)
        if (entry->start.inode == panic->start.inode && entry->start.offset == panic->start.offset)
            return entry;
    return nullptr;
}

static bool has_message(const Panic *panic, const char *message)
{
    size_t len = MIN(strlen(message), MAX_REPORT_BYTES / 2);
    return strncmp(panic->body, message, len) == 0 && (message[len] || !panic->body[len] || panic->body[len] == '\n');
}

bool claim_caught_panic(Arena *a, CaughtPanics *caught, const Panics *panics, const Response *response, CrashInfo *info)
{
    const char *message =
        str_replace_regex(a, response->message, "(?s)^Panicked when handling the request: |\\nThis is a bug\\..*", "");
    *info = (CrashInfo){.message = get_first_line(a, message)};
    const Panic *first = nullptr, *unclaimed = nullptr;
    bool is_ambiguous = false;
    vec_each (panic, panics) {
        const CaughtPanic *entry = find_caught(caught, panic);
        if ((entry && entry->has_statement) || str_in_list(panic->thread, BACKEND_THREADS)
            || !has_message(panic, message))
            continue;
        first = first ? first : panic;
        unclaimed = unclaimed || entry ? unclaimed : panic;
        is_ambiguous |= !g_str_equal(first->info.location, panic->info.location);
    }
    if (!unclaimed)
        return false;
    vec_push(a, caught, (CaughtPanic){unclaimed->start, !is_ambiguous});
    if (!is_ambiguous)
        *info = crash_info_copy(a, &unclaimed->info);
    return true;
}

/* With recovery disabled, meta panics in response to any other node's failure. */
static bool is_consequence(const Panic *panic)
{
    return strstr(panic->info.message, "recovery not enabled");
}

static bool is_last_in_log(const Panics *panics, const Panic *panic)
{
    for (const Panic *later = panic + 1; later < panics->items + panics->len; later++)
        if (later->start.inode == panic->start.inode && !is_consequence(later))
            return false;
    return true;
}

const Panic *find_fatal_panic(const Panics *panics, const CaughtPanics *caught, const LogPosition *alive,
                              bool may_have_aborted)
{
    const Panic *last = nullptr, *consequence = nullptr;
    vec_each (panic, panics) {
        if (find_caught(caught, panic) || !log_is_after(panic->end, alive))
            continue;
        if (is_consequence(panic))
            consequence = panic;
        else if (str_in_list(panic->thread, BACKEND_THREADS))
            return panic;
        else if (!last && may_have_aborted && is_last_in_log(panics, panic))
            last = panic;
    }
    return last ? last : consequence;
}

CrashInfo crash_info_copy(Arena *a, const CrashInfo *crash)
{
    CrashInfo copy = *crash;
    copy.location = str_copy(a, crash->location);
    copy.message = str_copy(a, crash->message);
    copy.frame = str_copy(a, crash->frame);
    return copy;
}
