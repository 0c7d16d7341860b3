/* Private state of one execution, shared by the executor's source files. */
#pragma once

#include "harness/executor/checker.h"
#include "harness/executor/disruption.h"
#include "harness/executor/guard.h"
#include "harness/script/sessions.h"
#include "harness/target/order.h"

/* An EXPECT_ORACLE step that is ready to be sent. */
typedef struct PendingStep {
    size_t record;
    const Step *step;
    Observation *result;
    Statement statement;
    bool explain, send;
    Object *created; /* set once the target accepts the step */
} PendingStep;

typedef struct Executor {
    CheckContext context; /* each checker gets a copy with its own `state` and `counters` */
    CaseState state;
    Vec(CheckContext) checkers; /* those that the target supports */
    Guard guard;
    Sessions sessions;
    Map variables;
    Disruptions disruptions;
    Vec(PendingStep) batch; /* steps of one role that are predicted but not yet sent */
    Vec(struct StepQueue *) queues;
    RwLock catalog_lock;       /* held while CATALOG_CONNECTION is in use */
    struct KafkaClient *kafka; /* null unless the script has topics */
    unsigned recovery_count;   /* the target's count at the last check */
} Executor;

#define CALL_CHECKERS(ex, hook, ...)      \
    vec_each (ctx, &(ex)->checkers)       \
        if (ctx->counters->checker->hook) \
    ctx->counters->checker->hook(ctx __VA_OPT__(, ) __VA_ARGS__)

/* checker.c */
void executor_add_checkers(Executor *ex);
/* Counts one of the executor's own queries; `error` is null if it succeeded. */
void executor_count_query(Executor *ex, const char *name, const char *error);
/* Turns the query errors into skips if a crash, hang or recovery during the execution explains them. */
void executor_skip_explained_errors(Executor *ex, const CrashInfo *crash);
/* Returns false if an `after_response` hook does. */
bool executor_check_response(Executor *ex, const Exchange *exchange);

/* concurrent.c */
/* Queues a concurrent step. Runs any other step once the queue of its connection is empty. */
void executor_submit_step(Executor *ex, size_t record);
/* Waits for the queued steps. */
void executor_join_steps(Executor *ex);

/* topics.c */
constexpr unsigned MAX_CASE_TOPIC = 9;
/* Creates each CASE_TOPIC that the script names. Topic N has N partitions. */
void executor_create_topics(Executor *ex);
/* Produces the rows of the step `record` to its topic, if it has one. */
void executor_produce_rows(Executor *ex, size_t record);
void executor_delete_topics(Executor *ex);

/* execute.c */
[[nodiscard]] OracleConfig executor_get_oracle_config(const Executor *ex);
/* Creates the case's databases and starts the checkers. `ex->context` must have its arena, target, script, options and
 * run. Returns false if the target cannot run the script; otherwise the caller must call executor_close(). */
[[nodiscard]] bool executor_open(Executor *ex);
void executor_run_step(Executor *ex, size_t record);
/* Runs the final checks and drops the databases. */
void executor_close(Executor *ex);
[[nodiscard]] Execution execute_script_once(Arena *a, Target *target, const Script *script,
                                            const ExecuteOptions *options);
[[nodiscard]] Prediction executor_predict(Executor *ex, const Step *step, const char *sql);
[[nodiscard]] Request build_request(Purpose purpose, const char *sql, size_t record, const Step *conn_step);
/* Sends `request`, with the default timeout unless it sets one. */
[[nodiscard]] Response executor_send(Executor *ex, Request request);
/* Runs a harness query unless the script is stopped. A panic, crash or hang goes to the checkers.
 * The outcome is counted under `name`, unless that is null. */
Response executor_query(Executor *ex, const Step *conn_step, Purpose purpose, const char *name, const char *sql);
/* Applies an accepted step to the oracle and to `state`. Returns the created object, or null. */
Object *executor_apply_step(Executor *ex, size_t record, const Statement *statement);

/* predicted.c */
void run_predicted(Executor *ex, PendingStep pending);
/* True if `step`, whose SQL is `statement`, must not be predicted until the batch has been sent. */
[[nodiscard]] bool needs_batch_flush(Executor *ex, const Step *step, const Statement *statement);
/* Sends the batched statements. */
void flush_batch(Executor *ex);
void drop_standalone_jobs(Executor *ex);
