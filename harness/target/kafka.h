/* A client of the test broker. It writes to and deletes only the topics that it has created. Calls yield to other
 * fibers while they wait. */
#pragma once

#include "harness/base/error.h"
#include "harness/target/response.h"

typedef struct KafkaClient KafkaClient;

/* `timeout_seconds` bounds each later call. */
[[nodiscard]] KafkaClient *kafka_open(const char *broker, double timeout_seconds, GError **error);
/* Fails if the topic exists. */
[[nodiscard]] bool kafka_create_topic(KafkaClient *client, const char *topic, unsigned partition_count, GError **error);
/* Produces each row as one CSV message, to the partitions in turn, and waits until the broker has them all. */
[[nodiscard]] bool kafka_produce_rows(KafkaClient *client, const char *topic_name, const Response *rows,
                                      GError **error);
/* Deletes the created topics and frees `client`, also on failure. */
bool kafka_close(KafkaClient *client, GError **error);

/* Formats a row as RisingWave's CSV parser reads it. NULL is an empty field. */
[[nodiscard]] const char *kafka_format_csv(Arena *a, const Response *rows, size_t row);
