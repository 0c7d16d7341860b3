/* Tracks the rate limits that are low enough to delay a case. */
#pragma once

#include "harness/executor/statement.h"

typedef enum RateLimitKind {
    RATE_LIMIT_BACKFILL,
    RATE_LIMIT_SOURCE,
    RATE_LIMIT_DML,
    RATE_LIMIT_SINK,
    RATE_LIMIT_KIND_COUNT,
} RateLimitKind;

/* Masks of RateLimitKind. */
constexpr unsigned BACKFILL_LIMITS = 1 << RATE_LIMIT_BACKFILL | 1 << RATE_LIMIT_SOURCE; /* delay only a backfill */
constexpr unsigned BARRIER_LIMITS = 1 << RATE_LIMIT_DML | 1 << RATE_LIMIT_SINK;         /* can delay any statement */

/* A zero-initialized value has no low limit. */
typedef struct RateLimits {
    unsigned low_mask;
    double rows_per_second[RATE_LIMIT_KIND_COUNT]; /* valid for the kinds in `low_mask` */
} RateLimits;

/* Applies the limits that `s` sets or resets. */
void rate_limits_update(RateLimits *limits, const Statement *s);
/* Returns the lowest limit among the kinds in `mask`, or INFINITY. */
[[nodiscard]] double rate_limits_get_lowest(const RateLimits *limits, unsigned mask);
