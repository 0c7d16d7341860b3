/* A failed allocation exits with status 3 and a message, whichever allocator fails. */
#include "harness/base/fiber.h"
#include "harness/base/memory.h"
#include "tests/cli/program.h"

#include <sys/resource.h>

constexpr size_t CHUNK_BYTES = 1 << 20;

/* Keeps the compiler from removing an allocation. */
static void *volatile allocation;

static void allocate_from_arena(void)
{
    allocation = arena_alloc(&(Arena){}, CHUNK_BYTES, 1);
}

static void allocate_from_glib(void)
{
    allocation = g_string_sized_new(CHUNK_BYTES);
}

/* Leaves no memory for GLib's own error message. */
static void allocate_small_strings(void)
{
    allocation = g_list_prepend(nullptr, g_strdup_printf("%100d", 1));
}

static void allocate_from_jansson(void)
{
    allocation = json_string("text");
}

static void allocate_fiber_stack(void)
{
    allocation = fiber_start(nullptr, nullptr);
}

/* Calls `step` repeatedly in a child process that cannot map more memory, and returns its wait status. */
static int run_without_memory(void step(void))
{
    pid_t child = fork();
    if (!child) {
        memory_install_handlers();
        if (!freopen("error.log", "w", stderr) || setrlimit(RLIMIT_AS, &(struct rlimit){}) != 0
            || setrlimit(RLIMIT_CORE, &(struct rlimit){}) != 0)
            _exit(1);
        for (;;)
            step();
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void test_failed_allocation_exits_with_status_3(void **state)
{
    /* ASan handles a failed allocation itself. */
    if (__has_feature(address_sanitizer))
        skip();
    void (*const steps[])(void) = {allocate_from_arena, allocate_from_glib, allocate_small_strings,
                                   allocate_from_jansson, allocate_fiber_stack};
    for (size_t i = 0; i < COUNT(steps); i++) {
        assert_int_equal(run_without_memory(steps[i]), W_EXITCODE(3, 0));
        assert_contains(read_contents(state, "error.log"), "rwconform: out of memory");
    }
}

static void abort_without_cause(void)
{
    errno = 0;
    abort();
}

static void test_other_abort_is_not_reported_as_out_of_memory(void **)
{
    if (__has_feature(address_sanitizer))
        skip();
    assert_int_equal(WTERMSIG(run_without_memory(abort_without_cause)), SIGABRT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_failed_allocation_exits_with_status_3),
        scratch_test(test_other_abort_is_not_reported_as_out_of_memory),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
