/* Describes the difference between two large results briefly. */
#include "harness/checkers/history/history.h"

constexpr size_t MAX_LISTED_ROWS = 10;

RowDiff diff_rows(Arena *a, const Response *expected, const Response *observed)
{
    Strings expected_lines = response_format_rows(a, expected, true);
    Strings observed_lines = response_format_rows(a, observed, true);
    return (RowDiff){strlist_subtract(a, &expected_lines, &observed_lines),
                     strlist_subtract(a, &observed_lines, &expected_lines)};
}

static const char *format_side(Arena *a, const Response *rows, Strings own_rows, const char *predicate)
{
    size_t count = own_rows.len;
    own_rows.len = MIN(count, MAX_LISTED_ROWS);
    return arena_printf(a, "row count %zu, of which %zu %s%s%s%s", response_count_rows(rows), count, predicate,
                        count ? ":\n" : "", strlist_join(a, &own_rows, "\n"), count > own_rows.len ? "\n..." : "");
}

Failure describe_row_diff(CheckContext *ctx, const HistoryRelation *relation, const Response *expected,
                          const Response *observed)
{
    g_auto(Arena) scratch = {};
    RowDiff diff = diff_rows(&scratch, expected, observed);
    Failure failure = describe_job(ctx->case_state, relation->job, FAILURE_ROWS, FIELD_ROWS);
    failure.expected = format_side(ctx->arena, expected, diff.missing, "missing");
    failure.observed = format_side(ctx->arena, observed, diff.extra, "unexpected");
    failure.expected_behavior = "The rows that the acknowledged writes determine:";
    return failure;
}
