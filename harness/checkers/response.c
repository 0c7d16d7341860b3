/* Checks a step's response against its record's expectation, or else against the oracle's prediction. */
#include "harness/executor/checker.h"

static bool check_response(CheckContext *ctx, const Exchange *exchange)
{
    const Response *response = exchange->response;
    const Prediction *p = exchange->prediction;
    Failure failure = exchange->description;
    if (!response_is_completed(response))
        return check_skip(ctx, "the target has no response");
    /* The oracle does not know which jobs other connections are creating at the moment. */
    if (p && ctx->case_state->is_workload && response->kind == RESPONSE_ERROR
        && is_intentional_internal_error(response->message))
        return check_skip(ctx, "the outcome depends on concurrent steps");
    /* An error in the data of a query is labeled internal once it has crossed gRPC. */
    bool fails_on_data = p && p->statement.kind == STATEMENT_QUERY && is_data_error(response);
    if (p && p->outcome != OUTCOME_REJECT && is_internal_error(response) && !fails_on_data
        && !(p->outcome == OUTCOME_UNKNOWN && is_intentional_internal_error(response->message))) {
        failure.kind = FAILURE_INTERNAL;
        failure.field = FIELD_OUTCOME;
        failure.expected = p->outcome == OUTCOME_ACCEPT ? SUCCESS_TEXT : nullptr;
        failure.observed = response->message;
        return check_fail(ctx, failure);
    }
    if (p && p->outcome == OUTCOME_UNKNOWN)
        return check_skip(ctx, "the outcome is not predicted");
    if (fails_on_data && p->outcome == OUTCOME_ACCEPT)
        return check_skip(ctx, "the query fails on its data, which the oracle does not evaluate");
    bool matches = p ? compare_with_prediction(ctx->arena, p, response, &failure)
                     : compare_with_expectation(ctx->arena, exchange->expect, response, &failure);
    return check_that(ctx, matches, &failure);
}

const Checker RESPONSE_CHECKER = {.name = "response", .group = CHECKS_RESPONSES, .after_response = check_response};
