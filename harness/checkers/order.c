/* Checks the backfill order that EXPLAIN prints against the predicted edges. */
#include "harness/target/order.h"
#include "harness/checkers/server_plan.h"

static Comparison compare_order(Arena *a, const Prediction *p, const void *observed, Failure *failure)
{
    const Response *response = observed;
    if (p->outcome != OUTCOME_ACCEPT || (p->unpredicted | response->unpredicted) & UNPREDICTED_ORDER)
        return COMPARISON_UNPREDICTED;
    Strings rows =
        response_format_rows(a, &(Response){.column_count = 1, .cells = order_format_dot(a, &p->order)}, false);
    failure_add_assertion(a, failure, &(Step){}, nullptr, (Expect){.kind = EXPECT_ROWS, .types = "T", .rows = rows});
    Edges order;
    Strings lines = order_parse_response(a, response, &order) ? order_format_edges(a, &order)
                                                              : response_format_rows(a, response, false);
    return compare_lists(a, FIELD_ORDER, order_format_edges(a, &p->order), lines, failure) ? COMPARISON_EQUAL
                                                                                           : COMPARISON_DIFFERENT;
}

static bool check_order(CheckContext *ctx, const Exchange *exchange)
{
    const Prediction *p = exchange->prediction;
    if (exchange->is_explain && exchange->response->kind == RESPONSE_OK
        && (p->outcome != OUTCOME_ACCEPT || p->has_order))
        check_on_both_plans(ctx,
                            &(PlanComparison){SUBJECT_EXPLAIN, exchange_get_connection(exchange), exchange->description,
                                              p, exchange->response, compare_order, "the order is not predicted"});
    return true;
}

const Checker ORDER_CHECKER = {.name = "order", .group = CHECKS_RESPONSES, .after_response = check_order};
