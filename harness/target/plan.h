/* Reads the stream plan that the server prints. */
#pragma once

#include "harness/target/response.h"
#include "oracle/base/printed_plan.h"

/* Only VERBOSE prints the type of a scan. JSON is the only format in which names are escaped. */
#define EXPLAIN_PLAN "EXPLAIN (VERBOSE, FORMAT JSON) "

/* Returns the root of the plan in a response to EXPLAIN_PLAN, or null if the response is not a plan. */
[[nodiscard]] const PrintedNode *plan_parse_response(Arena *a, const Response *response);
