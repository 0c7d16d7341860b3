/* Parses and formats backfill orders and fragment flags in the server's syntax. */
#pragma once

#include "harness/base/json.h"
#include "harness/target/response.h"
#include "oracle/base/prediction.h"

#define EXPLAIN_ORDER "EXPLAIN (BACKFILL, FORMAT DOT) "

/* Returns false if `response` is not a DOT graph of relations. */
[[nodiscard]] bool order_parse_response(Arena *a, const Response *response, Edges *order);
/* Returns the rows that EXPLAIN_ORDER prints for `order`. */
[[nodiscard]] Strings order_format_dot(Arena *a, const Edges *order);
/* Returns sorted `before -> after` lines. */
[[nodiscard]] Strings order_format_edges(Arena *a, const Edges *order);
/* Parses such lines, and ignores any others. */
[[nodiscard]] Edges order_parse_edges(Arena *a, const char *text);
/* Returns an array of [before, after] pairs. */
[[nodiscard]] json_t *order_encode_json(Edges order);
/* Returns a string that is equal for predictions of the same response, order and flags. */
[[nodiscard]] const char *prediction_serialize(Arena *a, const Prediction *p);

/* Returns the names in bit order. */
[[nodiscard]] Strings flags_get_names(Arena *a, uint32_t flags);
/* Parses an array such as `{MVIEW,STREAM_SCAN}`. A name unknown to the oracle sets the top bit. */
[[nodiscard]] uint32_t flags_parse(Arena *a, const char *array);
