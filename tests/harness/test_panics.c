/* Parsing panic reports, and attributing them to statements and crashes. */
#include "harness/finding/signature.h"
#include "harness/target/panic.h"
#include "tests/scratch.h"

#define REPORT(thread, location, message) "\nthread '" thread "' (7) panicked at src/" location ":9:\n" message "\n"
#define FRONTEND "rw-standalone-frontend"

static Panics parse_text(Arena *a, const char *text)
{
    return parse_log_panics(a, &(LogChunks){&(LogChunk){.text = text}, 1, 1});
}

static CrashInfo claim_panic(Arena *a, CaughtPanics *caught, const Panics *panics, const char *message)
{
    Response response = {.kind = RESPONSE_PANIC};
    response.message = arena_printf(a, "Panicked when handling the request: %s\nThis is a bug. Report it.", message);
    CrashInfo info;
    claim_caught_panic(a, caught, panics, &response, &info);
    return info;
}

static const char *find_fatal_location(Arena *a, const char *log, size_t alive_offset, bool may_have_aborted)
{
    Panics panics = parse_text(a, log);
    LogPosition alive = {&(LogOffset){.offset = (off_t)alive_offset}, 1, 1};
    const Panic *panic = find_fatal_panic(&panics, &(CaughtPanics){}, &alive, may_have_aborted);
    return panic ? panic->info.location : "none";
}

static void test_panics_are_parsed_from_log(void **state)
{
    Panics panics = parse_text(
        *state, "noise\nthread 'rw-main' (7) panicked at /build/rw/src/meta/src/barrier/info.rs:12:34:\n"
                "no entry found for key\nstack backtrace:\n   0: core::panicking::panic_fmt\n"
                "   1: risingwave_rt::panic_hook::set_panic_hook\n"
                "   2: risingwave_meta::barrier::info::Info::fragment::{{closure}}\n"
                "thread 'x' panicked at /home/u/.cargo/registry/src/index-1/itertools-0.1/src/lib.rs:1:2:\nnext\n");
    assert_int_equal(panics.len, 2);
    assert_string_equal(panics.items[0].thread, "rw-main");
    assert_string_equal(panics.items[0].info.location, "src/meta/src/barrier/info.rs:12");
    assert_string_equal(panics.items[0].info.message, "no entry found for key");
    assert_string_equal(panics.items[0].info.frame, "risingwave_meta::barrier::info::Info::fragment");
    assert_string_equal(panics.items[1].thread, "x");
    assert_string_equal(panics.items[1].info.location, "itertools-0.1/src/lib.rs:1");
    assert_null(panics.items[1].info.frame);
}

static void test_statement_gets_panic_with_its_whole_message(void **state)
{
    Panics panics = parse_text(*state, REPORT("rw-streaming", "actor.rs:1", "not implemented")
                                           REPORT(FRONTEND, "long.rs:2", "not implemented: ASOF")
                                               REPORT(FRONTEND, "short.rs:3", "not implemented")
                                                   REPORT(FRONTEND, "one.rs:4", "assertion failed\n left: 1")
                                                       REPORT(FRONTEND, "two.rs:5", "assertion failed\n left: 2"));
    CaughtPanics caught = {};
    assert_string_equal(claim_panic(*state, &caught, &panics, "not implemented: ASOF").location, "src/long.rs:2");
    assert_string_equal(claim_panic(*state, &caught, &panics, "not implemented").location, "src/short.rs:3");
    assert_string_equal(claim_panic(*state, &caught, &panics, "assertion failed\n left: 2").location, "src/two.rs:5");
    assert_null(claim_panic(*state, &caught, &panics, "not implemented").location);
}

static void test_concurrent_panics_with_one_message_get_no_location(void **state)
{
    Panics panics = parse_text(*state, REPORT(FRONTEND, "a.rs:1", "unwrap") REPORT(FRONTEND, "b.rs:2", "unwrap"));
    CaughtPanics caught = {};
    for (int i = 0; i < 2; i++) {
        CrashInfo info = claim_panic(*state, &caught, &panics, "unwrap");
        assert_null(info.location);
        assert_string_equal(info.message, "unwrap");
    }
    assert_null(find_fatal_panic(&panics, &caught, &(LogPosition){}, true));
}

static void test_statement_ignores_panics_logged_before_it(void **state)
{
    scratch_write_file("server.log", REPORT(FRONTEND, "a.rs:1", "unwrap"));
    const ServerLog log = {"*.log", -1};
    LogPosition sent_at = log_get_position(*state, &log);
    FILE *file = fopen("server.log", "ae");
    assert_true(file && fputs(REPORT(FRONTEND, "b.rs:2", "unwrap"), file) >= 0 && fclose(file) == 0);
    LogChunks chunks = log_read_after(*state, &log, &sent_at);
    Panics panics = parse_log_panics(*state, &chunks);
    assert_string_equal(claim_panic(*state, &(CaughtPanics){}, &panics, "unwrap").location, "src/b.rs:2");
}

static void test_crash_may_have_location_of_earlier_caught_panic(void **state)
{
    Panics panics = parse_text(*state, REPORT("rw-main", "zip.rs:1", "first") REPORT("rw-main", "zip.rs:1", "second"));
    CaughtPanics caught = {};
    claim_panic(*state, &caught, &panics, "first");
    assert_ptr_equal(find_fatal_panic(&panics, &caught, &(LogPosition){}, true), &panics.items[1]);
}

static void test_leftover_panic_is_not_cause_of_crash(void **state)
{
    static const char LEFTOVER[] = REPORT("rw-main", "leftover.rs:1", "x");
    const char *log = arena_printf(*state, "%s" REPORT("rw-main", "fatal.rs:2", "y"), LEFTOVER);
    assert_string_equal(find_fatal_location(*state, log, 0, true), "src/fatal.rs:2");
    assert_string_equal(find_fatal_location(*state, LEFTOVER, strlen(LEFTOVER), true), "none");
    assert_string_equal(find_fatal_location(*state, LEFTOVER, 0, false), "none");
}

static void test_first_backend_panic_is_cause_of_crash(void **state)
{
    const char *log = REPORT("rw-standalone-meta", "meta.rs:1", "failed but recovery not enabled")
        REPORT("rw-streaming", "actor.rs:2", "x") REPORT("rw-streaming", "other.rs:3", "y")
            REPORT(FRONTEND, "frontend.rs:4", "z");
    assert_string_equal(find_fatal_location(*state, log, 0, true), "src/actor.rs:2");
}

/* The server still responds while it resolves the symbols of a backtrace. */
static void test_panic_with_unfinished_backtrace_was_not_survived(void **state)
{
    static const char START[] = REPORT("rw-streaming", "actor.rs:2", "x") "stack backtrace:\n";
    const char *log = arena_printf(*state, "%s   0: core::panicking::panic\n", START);
    assert_string_equal(find_fatal_location(*state, log, strlen(START), true), "src/actor.rs:2");
}

static void test_long_debug_dump_is_not_part_of_signature(void **state)
{
    const char *message = arena_printf(*state, "Subquery { %*s } has not been unnested", 1000, "kind: Scalar");
    CrashInfo info = claim_panic(*state, &(CaughtPanics){}, &(Panics){}, message);
    assert_true(strlen(info.message) < 500);
    assert_string_equal(build_message_template(*state, info.message, nullptr), "Subquery _ has not been unnested");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_panics_are_parsed_from_log),
        scratch_test(test_statement_gets_panic_with_its_whole_message),
        scratch_test(test_concurrent_panics_with_one_message_get_no_location),
        scratch_test(test_statement_ignores_panics_logged_before_it),
        scratch_test(test_crash_may_have_location_of_earlier_caught_panic),
        scratch_test(test_leftover_panic_is_not_cause_of_crash),
        scratch_test(test_first_backend_panic_is_cause_of_crash),
        scratch_test(test_panic_with_unfinished_backtrace_was_not_survived),
        scratch_test(test_long_debug_dump_is_not_part_of_signature),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
