/* Determines why a statement was aborted: a frontend panic, a crash, a kill from outside, or a dropped connection. */
#include "harness/base/strutil.h"
#include "harness/target/server.h"

constexpr double PING_SECONDS = 30;
constexpr double EXIT_SECONDS = 5;         /* for a process to exit after it has closed its connections */
constexpr double LOG_DELAY_SECONDS = 0.25; /* for a container runtime or a pipe to forward the log */

static Panics read_panics(Server *s, Arena *a, const LogPosition *after)
{
    LogChunks chunks = log_read_after(a, &s->log, after);
    return parse_log_panics(a, &chunks);
}

CrashInfo server_diagnose_panic(Server *s, Arena *a, const LogPosition *sent_at, const Response *response)
{
    for (double deadline = fiber_get_time() + (sent_at->len ? LOG_DELAY_SECONDS : 0);; fiber_sleep(0.05)) {
        /* The log tail can be megabytes long, and one case can panic many times. */
        g_auto(Arena) scratch = {};
        Panics panics = read_panics(s, &scratch, sent_at);
        CrashInfo info;
        if (claim_caught_panic(&s->generation_arena, &s->caught_panics, &panics, response, &info)
            || fiber_get_time() >= deadline)
            return crash_info_copy(a, &info);
    }
}

void server_confirm_alive(Server *s, const LogPosition *position)
{
    s->alive_position.len = 0;
    vec_extend(&s->generation_arena, &s->alive_position, position);
    process_confirm_alive(s->process);
}

static bool has_stack_overflow(const LogChunks *chunks)
{
    vec_each (chunk, chunks)
        if (strstr(chunk->text, "has overflowed its stack"))
            return true;
    return false;
}

static void record_kill(Server *s, const char *description)
{
    Target *t = &s->target;
    const char *note = arena_printf(&t->arena,
                                    "The server was killed from outside (%s), as by the out-of-memory killer. It was "
                                    "restarted, and the interrupted cases ran again.",
                                    description);
    cli_warn("%s", note);
    strlist_add_unique(&t->arena, &t->notes, note);
    t->cluster.kill_count++;
}

/* `is_responding` means that only the exit of the --spawn command indicates a failure. */
static CrashInfo find_crash_cause(Server *s, Arena *a, bool is_responding)
{
    process_wait(s->process, EXIT_SECONDS);
    ProcessExit exit = process_get_exit(s->process, a);
    LogChunks chunks = log_read_after(a, &s->log, &s->start_position);
    Panics panics = parse_log_panics(a, &chunks);
    bool overflowed = has_stack_overflow(&chunks), killed = exit.kind == EXIT_KILLED || exit.kind == EXIT_CLEAN;
    const Panic *panic = find_fatal_panic(&panics, &s->caught_panics, &s->alive_position,
                                          !overflowed && !killed && exit.kind != EXIT_FAULT);
    CrashInfo crash = panic ? panic->info : (CrashInfo){.message = overflowed ? "stack overflow" : exit.description};
    crash.crashed = true;
    /* Another process has bound the port of a node that an injected failure had stopped. */
    if (s->target.cluster.disruption_count && str_contains(crash.message, "in use"))
        s->target.cluster.kill_count++;
    if (panic || overflowed)
        return crash;
    if (is_responding && !killed) {
        s->target.cluster.failure = arena_printf(&s->target.arena, "the --spawn command failed: %s", exit.description);
        return (CrashInfo){.hung = true};
    }
    if (killed) {
        record_kill(s, exit.description);
        /* The executor reports this only after the case has run alone with the same result. */
        crash.message = "killed from outside whenever this case runs, as by the out-of-memory killer";
    }
    return crash;
}

void server_mark_hung(Server *s, unsigned generation, bool stalled)
{
    if (generation == s->generation)
        server_update_evidence(s);
    if (generation != s->generation || s->down)
        return;
    s->down = true;
    s->hung_generation = generation;
    s->last_crash = (CrashInfo){.hung = true, .stalled = stalled};
}

bool server_has_failed_process(Server *s)
{
    g_auto(Arena) a = {};
    ExitKind kind = process_get_exit(s->process, &a).kind;
    return kind != EXIT_NONE && kind != EXIT_CLEAN;
}

static void check_server(Server *s)
{
    /* The stop has canceled queries, so a failed one says nothing about the server. */
    if (s->address.needs_no_cleanup && fiber_is_stopping())
        return;
    /* The lease connection dates from server startup, so it is lost even after an external restart. In a cluster the
     * frontend outlives the other nodes, so the query must reach meta. */
    g_auto(Arena) a = {};
    Response ping =
        connection_execute(s->lease_connection, &a, "SELECT count(*) FROM rw_catalog.rw_event_logs", PING_SECONDS);
    bool is_responding = ping.kind != RESPONSE_DISCONNECTED && ping.kind != RESPONSE_TIMEOUT
                         && !str_contains(ping.message, "transport error")
                         && !str_contains(ping.message, "is currently unavailable");
    if (is_responding && !server_has_failed_process(s))
        return;
    if (ping.kind == RESPONSE_TIMEOUT)
        server_update_evidence(s);
    s->down = true;
    CrashInfo crash =
        ping.kind == RESPONSE_TIMEOUT ? (CrashInfo){.hung = true} : find_crash_cause(s, &a, is_responding);
    arena_reset(&s->last_crash_arena);
    s->last_crash = crash_info_copy(&s->last_crash_arena, &crash);
}

CrashInfo server_diagnose_crash(Server *s, Arena *a, unsigned generation)
{
    rwlock_acquire(&s->supervision_lock, true);
    if (generation == s->generation && !s->down)
        check_server(s);
    CrashInfo crash = generation == s->generation && !s->down ? (CrashInfo){} : crash_info_copy(a, &s->last_crash);
    rwlock_release(&s->supervision_lock);
    return crash;
}
