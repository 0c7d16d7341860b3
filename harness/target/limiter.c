/* Adaptive concurrency limit for jobs, driven by their latency. Jobs dominate server load, and the cost of each grows
 * with the number being created, because every barrier passes through all of them. */
#include "harness/target/server.h"

#include <math.h>

constexpr double MAX_CONCURRENT_JOBS = 48;
/* A job needs a few barriers; any additional latency is queueing delay. */
constexpr double BARRIERS_PER_JOB = 4;
constexpr double SHORT_QUEUE_SECONDS = 1.5;
constexpr double LONG_QUEUE_SECONDS = 4;

void limiter_acquire(ConcurrencyLimiter *p, double *start)
{
    unsigned long ticket = p->next_ticket++;
    while (ticket != p->admitted_count || (p->in_flight + 1 > MAX(p->limit, 1) && !fiber_is_stopping()))
        condition_wait(&p->waiters, INFINITY);
    p->admitted_count++;
    p->in_flight++;
    *start = fiber_get_time();
    g_queue_push_tail(&p->start_times, start);
    condition_notify_all(&p->waiters);
}

bool limiter_release(ConcurrencyLimiter *p, double *start)
{
    g_queue_remove(&p->start_times, start);
    p->last_progress_at = fiber_get_time();
    double queue_seconds = fiber_get_time() - *start - (BARRIERS_PER_JOB * BARRIER_INTERVAL_MS / 1000);
    if (queue_seconds > LONG_QUEUE_SECONDS)
        p->limit = MAX(p->limit * 0.85, 2);
    else if (queue_seconds < SHORT_QUEUE_SECONDS && p->in_flight + 1 > p->limit)
        p->limit = MIN(p->limit + (2 / p->limit), MAX_CONCURRENT_JOBS);
    p->in_flight--;
    condition_notify_all(&p->waiters);
    return queue_seconds >= SHORT_QUEUE_SECONDS;
}

/* An overloaded server starves the barriers of some databases until there are fewer databases. */
void limiter_wait_for_capacity(ConcurrencyLimiter *p)
{
    while (p->start_times.head && fiber_get_time() - *(double *)p->start_times.head->data > LONG_QUEUE_SECONDS + 1
           && !fiber_is_stopping())
        condition_wait(&p->waiters, 1);
}

double limiter_get_wait_start(const ConcurrencyLimiter *p)
{
    return p->in_flight > 2 ? fmax(p->last_progress_at, *(double *)p->start_times.head->data) : 0;
}
