/* Schedules steps. Each connection has a queue of concurrent steps, which a fiber sends while the script continues. */
#include "harness/executor/executor.h"

typedef struct StepQueue {
    Executor *ex;
    const ScriptConnection *connection;
    Vec(size_t) records;
    size_t done_count;
    Fiber *fiber; /* null once joined */
} StepQueue;

static void run_after_delay(Executor *ex, size_t record)
{
    const Step *step = &ex->context.script->records.items[record].step;
    if (step->delay_ms && ex->context.target->live && !ex->state.stopped)
        fiber_sleep(step->delay_ms / 1000.0);
    if (ex->state.stopped)
        return;
    executor_run_step(ex, record);
    executor_produce_rows(ex, record);
}

static void run_queue(void *context)
{
    StepQueue *queue = context;
    for (; queue->done_count < queue->records.len; queue->done_count++)
        run_after_delay(queue->ex, queue->records.items[queue->done_count]);
}

static StepQueue *get_queue(Executor *ex, const Step *step)
{
    const ScriptConnection *connection = case_get_connection(&ex->state, step);
    vec_each (queue, &ex->queues)
        if ((*queue)->connection == connection)
            return *queue;
    vec_push(ex->context.arena, &ex->queues,
             arena_new(ex->context.arena, StepQueue, .ex = ex, .connection = connection));
    return vec_last(&ex->queues);
}

static void join_queue(StepQueue *queue)
{
    g_clear_pointer(&queue->fiber, fiber_join);
}

void executor_join_steps(Executor *ex)
{
    vec_each (queue, &ex->queues)
        join_queue(*queue);
}

void executor_submit_step(Executor *ex, size_t record)
{
    const Record *rec = &ex->context.script->records.items[record];
    StepQueue *queue = get_queue(ex, &rec->step);
    if (rec->step.concurrent && ex->context.target->live) {
        flush_batch(ex);
        if (queue->done_count == queue->records.len)
            join_queue(queue);
        vec_push(ex->context.arena, &queue->records, record);
        queue->fiber = queue->fiber ? queue->fiber : fiber_start(run_queue, queue);
        return;
    }
    join_queue(queue);
    if (rec->part != PART_CASE)
        executor_join_steps(ex);
    /* The final checks need the objects. */
    if (ex->state.is_workload && rec->part == PART_CLEANUP && record && rec[-1].part != PART_CLEANUP)
        CALL_CHECKERS(ex, between_steps, nullptr);
    run_after_delay(ex, record);
}
