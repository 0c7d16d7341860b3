/* Checks the union of a new job's fragment flags against the predicted mask. */
#include "harness/checkers/server_plan.h"
#include "harness/target/order.h"

typedef struct JobFlags {
    const Object *job;
    uint32_t flags;
} JobFlags;

static Comparison compare_flags(Arena *a, const Prediction *p, const void *observed, Failure *failure)
{
    const JobFlags *actual = observed;
    if (p->outcome != OUTCOME_ACCEPT || p->unpredicted & UNPREDICTED_FLAGS)
        return COMPARISON_UNPREDICTED;
    vec_push(a, &failure->reproducer.assertions,
             build_flags_record(a, &actual->job->step, &actual->job->info, p->flags));
    return compare_lists(a, FIELD_FLAGS, flags_get_names(a, p->flags), flags_get_names(a, actual->flags), failure)
               ? COMPARISON_EQUAL
               : COMPARISON_DIFFERENT;
}

static void check_flags(CheckContext *ctx, const Object *job)
{
    const Observation *result = &ctx->run->steps[job->record];
    const Prediction *p = &result->prediction;
    if (p->outcome == OUTCOME_ACCEPT && !p->statement.creates_job)
        return;
    if (!result->has_flags) {
        check_skip(ctx, "the job's fragments were not read");
        return;
    }
    Failure description = describe_step(ctx->case_state, job->record, &job->statement);
    check_on_both_plans(ctx,
                        &(PlanComparison){SUBJECT_FLAGS, job->step, description, p, &(JobFlags){job, result->flags},
                                          compare_flags, "the flags are not predicted"});
}

const Checker FLAGS_CHECKER = {.name = "flags", .group = CHECKS_RESPONSES, .after_create = check_flags};
