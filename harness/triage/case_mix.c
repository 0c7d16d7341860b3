#include "harness/triage/case_mix.h"

#include <math.h>

/* This part of the time is divided equally, because plan shapes do not measure what every kind of case tests. */
constexpr double EQUAL_SHARE = 0.5;
constexpr double HALF_LIFE_SECONDS = 120;
constexpr double SHAPES_PER_FINDING = 200;
/* Each kind starts as if it had yielded one shape a second for this long. */
constexpr double PRIOR_SECONDS = 20;
/* A running case is expected to take this much longer, so that cases that start together get different kinds. */
constexpr double REMAINING_CASE_SECONDS = 10;
/* Bounds the cost of generating cases while a rare kind is below its share. */
constexpr unsigned MAX_CONSECUTIVE_SKIPS = 24;

CaseKind script_get_case_kind(const Script *script)
{
    if (script_is_workload(script))
        return CASE_WORKLOAD;
    size_t role_counts[STEP_VIEW + 1] = {};
    vec_each (record, &script->records)
        role_counts[record->step.role]++;
    /* Batch queries read a few views too. */
    return role_counts[STEP_QUERY] > role_counts[STEP_VIEW] ? CASE_BATCH_QUERIES
           : role_counts[STEP_VIEW]                         ? CASE_VIEW_QUERIES
           : role_counts[STEP_STANDALONE]                   ? CASE_STANDALONE
                                                            : CASE_LIFECYCLE;
}

const char *case_kind_get_name(CaseKind kind)
{
    static const char *const NAMES[CASE_KIND_COUNT] = {[CASE_STANDALONE] = "standalone",
                                                       [CASE_LIFECYCLE] = "lifecycle",
                                                       [CASE_BATCH_QUERIES] = "batch-queries",
                                                       [CASE_VIEW_QUERIES] = "view-queries",
                                                       [CASE_WORKLOAD] = "workloads"};
    return NAMES[kind];
}

static void advance_time(CaseMix *mix, double now)
{
    double elapsed = now - mix->updated_at, decay = exp2(-elapsed / HALF_LIFE_SECONDS);
    for (CaseKindUsage *k = mix->kinds; k < mix->kinds + CASE_KIND_COUNT; k++) {
        k->seconds += k->in_flight * elapsed;
        k->recent_seconds = (k->recent_seconds * decay) + (k->in_flight * elapsed);
        k->recent_yield *= decay;
    }
    mix->updated_at = now;
}

static double get_yield_rate(const CaseKindUsage *k)
{
    return (k->recent_yield + PRIOR_SECONDS) / (k->recent_seconds + PRIOR_SECONDS);
}

static double get_projected_seconds(const CaseKindUsage *k)
{
    return k->recent_seconds + (k->in_flight * REMAINING_CASE_SECONDS);
}

/* Only the kinds that the generator has produced have a share. */
static bool is_within_share(const CaseMix *mix, const CaseKindUsage *usage)
{
    double kind_count = 0, total_rate = 0, total_seconds = 0;
    for (const CaseKindUsage *k = mix->kinds; k < mix->kinds + CASE_KIND_COUNT; k++)
        if (k == usage || k->cases) {
            kind_count++;
            total_rate += get_yield_rate(k);
            total_seconds += get_projected_seconds(k);
        }
    double share = (EQUAL_SHARE / kind_count) + ((1 - EQUAL_SHARE) * get_yield_rate(usage) / total_rate);
    return kind_count == 1 || get_projected_seconds(usage) <= share * total_seconds;
}

bool case_mix_select(CaseMix *mix, CaseKind kind, double now)
{
    advance_time(mix, now);
    bool is_selected = mix->consecutive_skips == MAX_CONSECUTIVE_SKIPS || is_within_share(mix, &mix->kinds[kind]);
    mix->consecutive_skips = is_selected ? 0 : mix->consecutive_skips + 1;
    mix->kinds[kind].skipped_cases += !is_selected;
    return is_selected;
}

void case_mix_start_case(CaseMix *mix, CaseKind kind, double now)
{
    advance_time(mix, now);
    mix->kinds[kind].cases++;
    mix->kinds[kind].in_flight++;
}

void case_mix_end_case(CaseMix *mix, CaseKind kind, double now)
{
    advance_time(mix, now);
    mix->kinds[kind].in_flight--;
}

void case_mix_add_yield(CaseMix *mix, CaseKind kind, size_t plan_shape_count, size_t finding_count)
{
    CaseKindUsage *k = &mix->kinds[kind];
    k->plan_shapes += plan_shape_count;
    k->findings += finding_count;
    k->recent_yield += (double)plan_shape_count + (SHAPES_PER_FINDING * (double)finding_count);
}
