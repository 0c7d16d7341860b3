/* Creates, fills and deletes the Kafka topics of a script. */
#include "harness/executor/executor.h"
#include "harness/target/kafka.h"

static const char *format_topic_name(Executor *ex, unsigned topic)
{
    return expand_placeholders(ex->context.arena, arena_printf(ex->context.arena, CASE_TOPIC "%u", topic),
                               ex->context.environment->database, nullptr);
}

/* After a failure, the rows of the case's sources are unknown. */
static void count_outcome(Executor *ex, const char *name, GError *error)
{
    executor_count_query(ex, name, error ? error->message : nullptr);
    ex->state.stopped |= error != nullptr;
    g_clear_error(&error);
}

void executor_create_topics(Executor *ex)
{
    const CheckContext *ctx = &ex->context;
    if (!ctx->target->live || !ctx->target->disposable || !ctx->environment->kafka)
        return;
    GError *error = nullptr;
    for (unsigned topic = 1; topic <= MAX_CASE_TOPIC && !error; topic++) {
        if (!script_contains(ctx->script, arena_printf(ctx->arena, CASE_TOPIC "%u", topic)))
            continue;
        ex->kafka = ex->kafka ? ex->kafka : kafka_open(ctx->environment->kafka, ctx->timeout_seconds, &error);
        if (ex->kafka)
            (void)kafka_create_topic(ex->kafka, format_topic_name(ex, topic), topic, &error);
    }
    if (ex->kafka || error)
        count_outcome(ex, "creating a Kafka topic", error);
}

void executor_produce_rows(Executor *ex, size_t record)
{
    unsigned topic = ex->context.script->records.items[record].step.topic;
    const Response *rows = &ex->context.run->steps[record].response;
    /* If no source reads the topic, it does not exist. */
    if (!ex->kafka || !topic || rows->kind != RESPONSE_OK
        || !script_contains(ex->context.script, arena_printf(ex->context.arena, CASE_TOPIC "%u", topic)))
        return;
    GError *error = nullptr;
    (void)kafka_produce_rows(ex->kafka, format_topic_name(ex, topic), rows, &error);
    count_outcome(ex, "producing to a Kafka topic", error);
}

void executor_delete_topics(Executor *ex)
{
    GError *error = nullptr;
    if (!ex->kafka)
        return;
    (void)kafka_close(g_steal_pointer(&ex->kafka), &error);
    count_outcome(ex, "deleting a Kafka topic", error);
}
