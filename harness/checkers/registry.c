#include "harness/checkers/registry.h"

/* Hooks run in this order. Liveness is first so that the others see only completed responses. Server-plan precedes
 * response, whose failures it classifies. Final-rows waits for a workload's jobs and decides its writes in doubt, which
 * the row checkers after it rely on. Equivalence follows the other row checkers, whose failures it does not repeat.
 * Reference-rows precedes batch-rows, because it can tell which side is wrong. Leaks follows the checkers that need the
 * jobs that it drops. Recovery is last, as it replaces the failures that a recovery caused. */
#define CHECKERS(ROW)             \
    ROW(LIVENESS_CHECKER)         \
    ROW(SERVER_PLAN_CHECKER)      \
    ROW(RESPONSE_CHECKER)         \
    ROW(ORDER_CHECKER)            \
    ROW(FLAGS_CHECKER)            \
    ROW(FINAL_ROWS_CHECKER)       \
    ROW(COMMITTED_READS_CHECKER)  \
    ROW(REFRESH_SCHEDULE_CHECKER) \
    ROW(REFERENCE_ROWS_CHECKER)   \
    ROW(BATCH_ROWS_CHECKER)       \
    ROW(REFRESH_CHECKER)          \
    ROW(EQUIVALENCE_CHECKER)      \
    ROW(RUNTIME_ORDER_CHECKER)    \
    ROW(CATALOG_CHECKER)          \
    ROW(LEAK_CHECKER)             \
    ROW(RECOVERY_CHECKER)

#define DECLARE(name) extern const Checker name;
#define ADDRESS(name) &(name),
CHECKERS(DECLARE)
static const Checker *const REGISTRY[] = {CHECKERS(ADDRESS)};

CheckerList checkers_select(Arena *a, unsigned groups)
{
    CheckerList selected = {};
    for (size_t i = 0; i < COUNT(REGISTRY); i++)
        if (REGISTRY[i]->group & (groups | CHECKS_LIVENESS))
            vec_push(a, &selected, REGISTRY[i]);
    return selected;
}

void checkers_configure_retry(Arena *a, const Failure *failure, ExecuteOptions *options)
{
    const Checker *checker = failure ? failure->checker : nullptr;
    unsigned groups = checker && checker->retry_groups ? checker->retry_groups : CHECKS_ALL;
    options->checkers = checkers_select(a, failure && failure_is_in_response(failure) ? CHECKS_RESPONSES : groups);
    options->retried_failure = failure;
    options->drop_jobs = (checker && checker->retry_drops_jobs) || (failure && failure->position.after_steps);
}
