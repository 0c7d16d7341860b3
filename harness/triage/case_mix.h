/* Divides a run's time among the kinds of case, by their recent yield of new plan shapes and new findings. It only
 * selects among the generated cases, so a seed and a case number always give the same case. */
#pragma once

#include "harness/script/script.h"

typedef enum CaseKind {
    CASE_STANDALONE,
    CASE_LIFECYCLE,
    CASE_BATCH_QUERIES,
    CASE_VIEW_QUERIES,
    CASE_WORKLOAD,
    CASE_KIND_COUNT,
} CaseKind;

typedef struct CaseKindUsage {
    uint64_t cases, skipped_cases, plan_shapes, findings;
    double seconds;                      /* the sum over its cases, which run concurrently */
    double recent_seconds, recent_yield; /* these decay exponentially */
    unsigned in_flight;
} CaseKindUsage;

/* Zero-initialize it. Each `now` is a time in seconds that never decreases. */
typedef struct CaseMix {
    CaseKindUsage kinds[CASE_KIND_COUNT];
    double updated_at;
    unsigned consecutive_skips;
} CaseMix;

[[nodiscard]] CaseKind script_get_case_kind(const Script *script);
/* Returns the key of `kind` in summary.json. */
[[nodiscard]] const char *case_kind_get_name(CaseKind kind);

/* Returns whether to run the next case, which has `kind`. Otherwise counts it as skipped. */
[[nodiscard]] bool case_mix_select(CaseMix *mix, CaseKind kind, double now);
void case_mix_start_case(CaseMix *mix, CaseKind kind, double now);
void case_mix_end_case(CaseMix *mix, CaseKind kind, double now);
void case_mix_add_yield(CaseMix *mix, CaseKind kind, size_t plan_shape_count, size_t finding_count);
