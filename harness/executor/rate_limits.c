#include "harness/executor/rate_limits.h"

#include <math.h>

constexpr double MIN_HIGH_RATE = 100;

void rate_limits_update(RateLimits *limits, const Statement *s)
{
    static const char *const NAMES[RATE_LIMIT_KIND_COUNT] = {"backfill_rate_limit", "source_rate_limit",
                                                             "dml_rate_limit", "sink_rate_limit"};
    vec_each (t, &s->header.lexed.tokens)
        for (RateLimitKind kind = 0; kind < RATE_LIMIT_KIND_COUNT; kind++) {
            if (!token_is_name(t) || !g_str_equal(t->value, NAMES[kind]))
                continue;
            const char *value = t[1].kind == TOKEN_END || t[2].kind == TOKEN_END ? "" : t[2].value;
            char *end;
            double rate = limits->rows_per_second[kind] = g_ascii_strtod(value, &end);
            limits->low_mask &= ~(1U << kind);
            limits->low_mask |= (unsigned)(end > value && rate >= 0 && rate < MIN_HIGH_RATE) << kind;
        }
}

double rate_limits_get_lowest(const RateLimits *limits, unsigned mask)
{
    double lowest = INFINITY;
    for (RateLimitKind kind = 0; kind < RATE_LIMIT_KIND_COUNT; kind++)
        if (limits->low_mask & mask & 1U << kind)
            lowest = fmin(lowest, limits->rows_per_second[kind]);
    return lowest;
}
