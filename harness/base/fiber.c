#include "harness/base/fiber.h"

#include "common/arena.h"

#include <glib.h>
#include <math.h>
#include <poll.h>
#include <sanitizer/common_interface_defs.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

/* Equals a thread's stack size, which the oracle's nesting limits assume. Only touched pages use memory. */
constexpr size_t STACK_SIZE = 8 << 20;
constexpr size_t GUARD_SIZE = 64 << 10;

struct Fiber {
    ucontext_t registers;
    const void *stack;
    size_t stack_size;
    void (*callback)(void *context);
    void *context;
    bool done;
    Condition joiners;

    /* The fiber resumes when any of these conditions holds. */
    bool ready;
    struct pollfd socket;
    double deadline;
    const Condition *waiters;
    unsigned long notify_count;
};

/* The event loop is process-wide, like the signal handlers. */
static struct {
    Fiber first, *current, *previous;
    GQueue waiting;
    bool stop_requested, stop_delivered;
} loop = {.current = &loop.first};

static volatile sig_atomic_t stop_signal;

double fiber_get_time(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static void start_stack_switch([[maybe_unused]] void **saved, [[maybe_unused]] const Fiber *to)
{
#if __has_feature(address_sanitizer)
    __sanitizer_start_switch_fiber(saved, to->stack, to->stack_size);
#endif
}

static void finish_stack_switch([[maybe_unused]] void *saved)
{
#if __has_feature(address_sanitizer)
    __sanitizer_finish_switch_fiber(saved, &loop.previous->stack, &loop.previous->stack_size);
#endif
}

/* Avoids swapcontext, which makes ASan print a warning. */
static void switch_to_fiber(Fiber *to)
{
    Fiber *from = loop.current;
    if (to == from)
        return;
    void *saved = nullptr;
    volatile bool resumed = false;
    getcontext(&from->registers);
    if (!resumed) {
        resumed = true;
        loop.previous = from;
        loop.current = to;
        start_stack_switch(from->done ? nullptr : &saved, to);
        setcontext(&to->registers);
    }
    finish_stack_switch(saved);
}

static bool is_runnable(const Fiber *f)
{
    return f->ready || (f->waiters && f->waiters->notify_count != f->notify_count);
}

static void poll_waiting_fibers(void)
{
    g_autofree struct pollfd *sockets = g_new(struct pollfd, loop.waiting.length);
    nfds_t count = 0;
    double earliest_deadline = INFINITY;
    for (GList *l = loop.waiting.head; l; l = l->next) {
        Fiber *f = l->data;
        sockets[count++] = f->socket;
        earliest_deadline = fmin(earliest_deadline, f->deadline);
    }
    /* The 0.5 s cap bounds the latency of a signal that arrives just before poll(). CLAMP would read the clock twice
     * and could yield a negative, infinite timeout. */
    (void)poll(sockets, count, (int)ceil(fmin(fmax(earliest_deadline - fiber_get_time(), 0), 0.5) * 1000));

    bool stop = fiber_is_stopping() && !loop.stop_delivered;
    loop.stop_delivered = fiber_is_stopping();
    double now = fiber_get_time();
    count = 0;
    for (GList *l = loop.waiting.head; l; l = l->next) {
        Fiber *f = l->data;
        f->socket.revents = sockets[count++].revents;
        f->ready = stop || f->socket.revents || f->deadline <= now;
    }
}

static void schedule_next_fiber(void)
{
    for (;; poll_waiting_fibers())
        for (GList *l = loop.waiting.head; l; l = l->next)
            if (is_runnable(l->data)) {
                Fiber *next = l->data;
                g_queue_delete_link(&loop.waiting, l);
                switch_to_fiber(next);
                return;
            }
}

static bool suspend_fiber(int fd, short events, double deadline, const Condition *waiters)
{
    Fiber *f = loop.current;
    f->ready = false;
    f->socket = (struct pollfd){.fd = fd, .events = events};
    f->deadline = deadline;
    f->waiters = waiters;
    f->notify_count = waiters ? waiters->notify_count : 0;
    g_queue_push_tail(&loop.waiting, f);
    schedule_next_fiber();
    return f->socket.revents;
}

bool fiber_wait_fd(int fd, short events, double deadline)
{
    return suspend_fiber(fd, events, deadline, nullptr);
}

void fiber_sleep(double seconds)
{
    suspend_fiber(-1, 0, fiber_get_time() + seconds, nullptr);
}

void condition_wait(Condition *condition, double seconds)
{
    suspend_fiber(-1, 0, fiber_get_time() + seconds, condition);
}

void condition_notify_all(Condition *condition)
{
    condition->notify_count++;
}

static void run_fiber_entry(void)
{
    finish_stack_switch(nullptr);
    Fiber *f = loop.current;
    f->callback(f->context);
    f->done = true;
    condition_notify_all(&f->joiners);
    schedule_next_fiber();
}

Fiber *fiber_start(void (*callback)(void *context), void *context)
{
    void *stack = mmap(nullptr, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, GUARD_SIZE, PROT_NONE) != 0)
        exit_out_of_memory();
    Fiber *f = g_new(Fiber, 1);
    *f = (Fiber){.stack = stack, .stack_size = STACK_SIZE, .callback = callback, .context = context, .ready = true};
    getcontext(&f->registers);
    f->registers.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    makecontext(&f->registers, run_fiber_entry, 0);
    g_queue_push_tail(&loop.waiting, f);
    return f;
}

void fiber_join(Fiber *fiber)
{
    while (!fiber->done)
        condition_wait(&fiber->joiners, INFINITY);
    munmap(fiber->registers.uc_stack.ss_sp, STACK_SIZE);
    g_free(fiber);
}

typedef struct ParallelLoop {
    size_t next, count;
    void (*callback)(void *context, size_t i);
    void *context;
} ParallelLoop;

static void run_loop_iterations(void *context)
{
    ParallelLoop *state = context;
    while (state->next < state->count)
        state->callback(state->context, state->next++);
}

void fiber_run_parallel(size_t count, size_t concurrency, void (*callback)(void *context, size_t i), void *context)
{
    ParallelLoop state = {.count = count, .callback = callback, .context = context};
    g_autoptr(GPtrArray) workers = g_ptr_array_new_with_free_func((GDestroyNotify)fiber_join);
    for (size_t i = 1; i < MIN(count, concurrency); i++)
        g_ptr_array_add(workers, fiber_start(run_loop_iterations, &state));
    run_loop_iterations(&state);
}

void rwlock_acquire(RwLock *lock, bool exclusive)
{
    lock->waiting_writers += exclusive;
    while (lock->exclusive || (exclusive ? lock->reader_count : lock->waiting_writers))
        condition_wait(&lock->waiters, INFINITY);
    lock->waiting_writers -= exclusive;
    lock->reader_count += !exclusive;
    lock->exclusive = exclusive;
}

void rwlock_release(RwLock *lock)
{
    lock->reader_count -= !lock->exclusive;
    lock->exclusive = false;
    condition_notify_all(&lock->waiters);
}

static void handle_stop_signal(int signal_number)
{
    if (signal_number == SIGINT && stop_signal == SIGINT)
        _exit(128 + SIGINT);
    stop_signal = signal_number;
}

void fiber_catch_signals(void)
{
    const struct sigaction action = {.sa_handler = handle_stop_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    sigaction(SIGHUP, &action, nullptr);
    /* A closed pipe or a file size limit then fails the write, and server cleanup still runs. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

void fiber_set_stopping(bool stopping)
{
    loop.stop_requested = stopping;
}

bool fiber_is_stopping(void)
{
    return stop_signal || loop.stop_requested;
}
