#include "harness/target/kafka.h"

#include "common/map.h"
#include "common/text.h"
#include "harness/base/fiber.h"

#include <librdkafka/rdkafka.h>

constexpr double POLL_SECONDS = 0.01;

typedef struct Topic {
    unsigned partition_count, next_partition;
    size_t pending_count;      /* messages without a delivery report */
    rd_kafka_resp_err_t error; /* of the last failed delivery */
} Topic;

struct KafkaClient {
    Arena arena;
    rd_kafka_t *producer;
    int timeout_ms;
    Map topics; /* the created topics by name */
};

static void record_delivery(rd_kafka_t *, const rd_kafka_message_t *message, void *)
{
    Topic *topic = message->_private;
    topic->pending_count--;
    topic->error = message->err ? message->err : topic->error;
}

KafkaClient *kafka_open(const char *broker, double timeout_seconds, GError **error)
{
    int timeout_ms = (int)MIN(timeout_seconds * 1000, 300'000);
    g_autofree char *timeout = g_strdup_printf("%d", timeout_ms);
    /* Without idempotence, a retry could duplicate or reorder messages, which would look like a server bug. */
    const char *const settings[][2] = {{"bootstrap.servers", broker},
                                       {"enable.idempotence", "true"},
                                       {"allow.auto.create.topics", "false"},
                                       {"message.timeout.ms", timeout}};
    char cause[256];
    rd_kafka_conf_t *config = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(config, nullptr);
    rd_kafka_conf_set_dr_msg_cb(config, record_delivery);
    bool is_valid = true;
    for (size_t i = 0; i < COUNT(settings) && is_valid; i++)
        is_valid = rd_kafka_conf_set(config, settings[i][0], settings[i][1], cause, sizeof cause) == RD_KAFKA_CONF_OK;
    rd_kafka_t *producer = is_valid ? rd_kafka_new(RD_KAFKA_PRODUCER, config, cause, sizeof cause) : nullptr;
    if (!producer) {
        rd_kafka_conf_destroy(config);
        return error_set_null(error, STATUS_INCOMPLETE, "cannot create a client for the broker %s: %s", broker, cause);
    }
    KafkaClient *client = g_new(KafkaClient, 1);
    *client = (KafkaClient){.producer = producer, .timeout_ms = timeout_ms};
    return client;
}

/* Creates `topic`, or deletes it if `partition_count` is 0. */
static bool run_admin_request(KafkaClient *client, const char *topic, unsigned partition_count, GError **error)
{
    rd_kafka_queue_t *queue = rd_kafka_queue_new(client->producer);
    rd_kafka_AdminOptions_t *options = rd_kafka_AdminOptions_new(client->producer, RD_KAFKA_ADMIN_OP_ANY);
    (void)rd_kafka_AdminOptions_set_request_timeout(options, client->timeout_ms, nullptr, 0);
    (void)rd_kafka_AdminOptions_set_operation_timeout(options, client->timeout_ms, nullptr, 0);
    if (partition_count) {
        rd_kafka_NewTopic_t *request = rd_kafka_NewTopic_new(topic, (int)partition_count, 1, nullptr, 0);
        rd_kafka_CreateTopics(client->producer, &request, 1, options, queue);
        rd_kafka_NewTopic_destroy(request);
    } else {
        rd_kafka_DeleteTopic_t *request = rd_kafka_DeleteTopic_new(topic);
        rd_kafka_DeleteTopics(client->producer, &request, 1, options, queue);
        rd_kafka_DeleteTopic_destroy(request);
    }
    rd_kafka_event_t *event;
    while (!(event = rd_kafka_queue_poll(queue, fiber_is_stopping() ? 10 : 0)))
        fiber_sleep(POLL_SECONDS);
    rd_kafka_resp_err_t status = rd_kafka_event_error(event);
    if (!status) {
        size_t count;
        status = rd_kafka_topic_result_error(*(partition_count ? rd_kafka_CreateTopics_result_topics(event, &count)
                                                               : rd_kafka_DeleteTopics_result_topics(event, &count)));
    }
    rd_kafka_event_destroy(event);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_queue_destroy(queue);
    return !status
           || error_set(error, STATUS_INCOMPLETE, "cannot %s the topic %s: %s", partition_count ? "create" : "delete",
                        topic, rd_kafka_err2str(status));
}

bool kafka_create_topic(KafkaClient *client, const char *topic, unsigned partition_count, GError **error)
{
    if (!run_admin_request(client, topic, partition_count, error))
        return false;
    Arena *a = &client->arena;
    map_put(a, &client->topics, arena_strdup(a, topic), arena_new(a, Topic, .partition_count = partition_count));
    return true;
}

const char *kafka_format_csv(Arena *a, const Response *rows, size_t row)
{
    Text line = {.arena = a};
    for (size_t column = 0; column < rows->column_count; column++) {
        const char *cell = response_get_text(rows, row, column);
        text_add(&line, column ? "," : "");
        if (strpbrk(cell, ",\"\r\n"))
            text_add_quoted(&line, cell, '"');
        else
            text_add(&line, cell);
    }
    return text_str(&line);
}

bool kafka_produce_rows(KafkaClient *client, const char *topic_name, const Response *rows, GError **error)
{
    Topic *topic = map_get(&client->topics, topic_name);
    if (!topic)
        return error_set(error, STATUS_INCOMPLETE, "the topic %s was not created by this case", topic_name);
    Arena scratch = {};
    for (size_t row = 0; row < response_count_rows(rows) && !topic->error; row++) {
        arena_reset(&scratch);
        const char *line = kafka_format_csv(&scratch, rows, row);
        topic->error =
            rd_kafka_producev(client->producer, RD_KAFKA_V_TOPIC(topic_name),
                              RD_KAFKA_V_PARTITION((int32_t)(topic->next_partition++ % topic->partition_count)),
                              RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_VALUE((void *)line, strlen(line)),
                              RD_KAFKA_V_OPAQUE(topic), RD_KAFKA_V_END);
        topic->pending_count += !topic->error;
    }
    arena_free(&scratch);
    for (; topic->pending_count && !fiber_is_stopping(); fiber_sleep(POLL_SECONDS))
        rd_kafka_poll(client->producer, 0);
    return !topic->error
           || error_set(error, STATUS_INCOMPLETE, "cannot produce to the topic %s: %s", topic_name,
                        rd_kafka_err2str(topic->error));
}

bool kafka_close(KafkaClient *client, GError **error)
{
    bool is_deleted = true;
    map_each (topic, &client->topics)
        is_deleted &= run_admin_request(client, topic->key, 0, is_deleted ? error : nullptr);
    rd_kafka_destroy(client->producer);
    arena_free(&client->arena);
    g_free(client);
    return is_deleted;
}
