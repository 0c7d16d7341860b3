/* Known server bugs that cause crashes or wrong results. The header of the corpus finding with the same
 * slug gives the versions that have the bug; the build copies them. A behavior row decides for a bug without a finding.
 */
#pragma once

#include "oracle/base/context.h"

typedef enum KnownBug {
    KNOWN_BUG_UNUSED_IN_ORDER,
    KNOWN_BUG_REPEATED_EDGE,
    KNOWN_BUG_INDEX_ON_REFRESH_VIEW,
    KNOWN_BUG_SUBSCRIPTION_ON_REFRESH_VIEW,
    KNOWN_BUG_RATE_LIMIT,
    KNOWN_BUG_INTERVAL_OVERFLOW,
    KNOWN_BUG_REFRESHED_VALUES,
    KNOWN_BUG_TEMPORAL_INDEX,
    KNOWN_BUG_TEMPORAL_SINGLETON,
    KNOWN_BUG_CHANGELOG_SINGLETON,
    KNOWN_BUG_PERCENTILE_OVER_NOW,
    KNOWN_BUG_CONSTANT_TIES,
    KNOWN_BUG_SINK_KEY_SUPERSET,
    KNOWN_BUG_INTERVAL_WRAPS_TO_ZERO,
    KNOWN_BUG_PERCENTILE_WITH_DISTINCT,
    KNOWN_BUG_UNPARSABLE_DEFINITION,
    KNOWN_BUG_CONNECTOR_UNDER_VIEW,
    KNOWN_BUG_RATE_UNDER_VIEW,
    KNOWN_BUG_ZERO_PARALLELISM,
    KNOWN_BUG_LAST_JOB,
    KNOWN_BUG_NESTED_USING,
    KNOWN_BUG_ASOF_USING,
    KNOWN_BUG_UNSUPPORTED_GREATEST,
    KNOWN_BUG_CORRESPONDING_BY,
    KNOWN_BUG_CORRESPONDING_TYPES,
    KNOWN_BUG_STALE_GROUP_KEY,
    KNOWN_BUG_NULL_WATERMARK,
    KNOWN_BUG_NULL_PERCENTILE,
    KNOWN_BUG_LOST_KEY,
    KNOWN_BUG_NARROWED_KEY,
    KNOWN_BUG_BAD_SUBSCRIPT,
    KNOWN_BUG_STACKED_WINDOWS,
    KNOWN_BUG_DISTRIBUTED_BOUND,
    KNOWN_BUG_NESTED_SHARES,
    KNOWN_BUG_ABOVE_DELTA_JOIN,
    KNOWN_BUG_UNALIGNED_JOIN,
    KNOWN_BUG_UNSHARED_VIEW,
    KNOWN_BUG_INDEX_ON_ONE_ROW,
    KNOWN_BUG_INDEX_LACKS_KEY,
    KNOWN_BUG_WRONG_DOMAIN,
    KNOWN_BUG_SMALL_CHUNKS,
    KNOWN_BUG_ANALYZE_AFTER_RECOVERY,
    KNOWN_BUG_SUM_OF_NULLS,
    KNOWN_BUG_FOUR_PART_COMMENT,
    KNOWN_BUG_UNCOUNTED_SHARE,
    KNOWN_BUG_COUNT,
} KnownBug;

[[nodiscard]] bool is_bug_present(const AnalysisContext *ctx, KnownBug bug);
/* Records `bug` in the prediction if it is present. The first one sets the diagnostic, at byte offset `location`. */
void report_known_bug(AnalysisContext *ctx, KnownBug bug, uint32_t location);
/* Reports `bug` and predicts a frontend panic with `text`; null means that the message contains the plan. If
 * `bug` is not present, the outcome is unknown: test `is_bug_present` first to model the fixed server. */
[[noreturn]] void raise_frontend_panic(AnalysisContext *ctx, KnownBug bug, uint32_t location, const char *text);
void clear_known_bugs(AnalysisContext *ctx);
[[nodiscard]] const char *get_known_bug_slug(KnownBug bug);
/* Returns the cause and the hint of `bug`. */
[[nodiscard]] Diagnostic get_known_bug_diagnostic(KnownBug bug);
