/* Cooperative fibers on one event loop. Each fiber has its own stack, so its code is sequential, and runs until it
 * blocks, so it needs no mutexes. The thread that starts fibers is itself a fiber. */
#pragma once

#include <stddef.h>

typedef struct Fiber Fiber;

/* Returns the monotonic clock in seconds. */
[[nodiscard]] double fiber_get_time(void);

/* Runs `callback(context, i)` for each i < `count` in order, at most `concurrency` at once, and waits for all. */
void fiber_run_parallel(size_t count, size_t concurrency, void (*callback)(void *context, size_t i), void *context);
/* Starts a fiber, which first runs when the caller next blocks. Every fiber must be joined. */
[[nodiscard]] Fiber *fiber_start(void (*callback)(void *context), void *context);
void fiber_join(Fiber *fiber);

/* Waits until `fd` is ready for poll's `events`, and returns false if `deadline` or a stop signal came first. */
[[nodiscard]] bool fiber_wait_fd(int fd, short events, double deadline);
/* A stop signal ends the sleep early. */
void fiber_sleep(double seconds);

/* A condition variable: `while (!predicate) condition_wait(&condition, seconds)`. Zero-initialize it. */
typedef struct Condition {
    unsigned long notify_count;
} Condition;

void condition_wait(Condition *condition, double seconds);
void condition_notify_all(Condition *condition);

/* A readers-writer lock. A waiting exclusive request takes priority over later shared requests. */
typedef struct RwLock {
    unsigned reader_count, waiting_writers;
    bool exclusive;
    Condition waiters;
} RwLock;

void rwlock_acquire(RwLock *lock, bool exclusive);
void rwlock_release(RwLock *lock);

/* After this call, SIGINT, SIGTERM and SIGHUP only set `fiber_is_stopping`; a second SIGINT exits the process. */
void fiber_catch_signals(void);
/* While `stopping` is set, the process behaves as after a stop signal. */
void fiber_set_stopping(bool stopping);
[[nodiscard]] bool fiber_is_stopping(void);
