/* Webhook tables and tables with ENGINE = iceberg. */
#pragma once

#include "oracle/statement/columns.h"

typedef struct Webhook {
    bool is_present;          /* the table's connector is webhook */
    Name secret;              /* `parts` is empty without VALIDATE SECRET */
    const Syntax *validation; /* null without VALIDATE */
} Webhook;

/* [VALIDATE [SECRET name] AS call] */
void parse_webhook_validation(AnalysisContext *ctx, Webhook *webhook);
void check_webhook(AnalysisContext *ctx, const Definition *d, const Webhook *webhook);

/* [ENGINE '=' name]. Returns whether the engine is Iceberg. */
[[nodiscard]] bool parse_table_engine(AnalysisContext *ctx);
/* Checks the session's settings for an Iceberg table. The catalog and the storage are assumed to accept the table. */
void check_iceberg_engine(AnalysisContext *ctx, uint32_t location);
void relation_set_iceberg(Oracle *o, Relation *table);
