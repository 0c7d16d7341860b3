#include "harness/checkers/server_plan.h"

#include "harness/target/order.h"
#include "harness/target/plan.h"

Step exchange_get_connection(const Exchange *exchange)
{
    return (Step){.connection = exchange->request.connection, .other_database = exchange->request.other_database};
}

/* Returns the CREATE of a materialized view or a sink that the step runs or explains, or null. */
static const char *get_create_sql(const Observation *result)
{
    const StatementInfo *info = &result->prediction.statement;
    if (info->object != OBJECT_MVIEW && info->object != OBJECT_SINK)
        return nullptr;
    if (g_str_has_prefix(result->sql, EXPLAIN_ORDER))
        return result->sql + strlen(EXPLAIN_ORDER);
    return info->kind == STATEMENT_CREATE ? result->sql : nullptr;
}

/* Queries the server at most once for each step. */
static const PrintedNode *get_server_plan(CheckContext *ctx, const Step *conn_step, Observation *result)
{
    if (result->server_plan || result->has_no_server_plan)
        return result->server_plan;
    const char *sql =
        arena_printf(ctx->arena, EXPLAIN_PLAN "%s", remove_options_under_test(ctx->arena, get_create_sql(result)));
    Response response = check_query(ctx, conn_step, QUERY_READ, nullptr, sql);
    result->server_plan = plan_parse_response(ctx->arena, &response);
    if (response_is_completed(&response))
        check_count_query(ctx, "the plan query",
                          response.message || result->server_plan ? response.message
                                                                  : "the response is not a plan in JSON");
    result->has_no_server_plan = !result->server_plan;
    return result->server_plan;
}

static Prediction predict_from_server_plan(CheckContext *ctx, const Step *conn_step, size_t record, PlanSubject subject)
{
    Observation *result = &ctx->run->steps[record];
    const char *sql = get_create_sql(result);
    const PrintedNode *plan = sql ? get_server_plan(ctx, conn_step, result) : nullptr;
    if (!plan)
        return (Prediction){.outcome = OUTCOME_UNKNOWN};
    /* The flags do not depend on the options, whose names the model may be unable to resolve. */
    if (subject == SUBJECT_FLAGS)
        sql = remove_options_under_test(ctx->arena, sql);
    return oracle_check_plan(check_get_oracle_session(ctx, &ctx->script->records.items[record].step), ctx->arena,
                             &(PlanRequest){sql, plan, subject == SUBJECT_EXPLAIN,
                                            target_get_oracle_config(ctx->target, ctx->target->release)});
}

static void count_checked_statement(CheckContext *ctx, size_t record)
{
    Observation *result = &ctx->run->steps[record];
    ctx->run->counters.plan_checked += !result->plan_checked && result->prediction.outcome == OUTCOME_UNKNOWN;
    result->plan_checked = true;
}

bool check_on_both_plans(CheckContext *ctx, const PlanComparison *c)
{
    Failure model_failure = c->description, plan_failure = c->description;
    Comparison model = c->compare(ctx->arena, c->prediction, c->observed, &model_failure);
    if (model == COMPARISON_EQUAL)
        return check_pass(ctx);
    size_t record = c->description.position.record;
    Prediction p = predict_from_server_plan(ctx, &c->conn_step, record, c->subject);
    Comparison plan = c->compare(ctx->arena, &p, c->observed, &plan_failure);
    /* The empty order of a statement without the option is not counted. */
    if (plan != COMPARISON_UNPREDICTED && (c->subject == SUBJECT_FLAGS || c->prediction->statement.has_order))
        count_checked_statement(ctx, record);
    if (plan == COMPARISON_DIFFERENT) {
        plan_failure.plan_check = PLAN_DISAGREES;
        return check_fail(ctx, plan_failure);
    }
    if (model == COMPARISON_DIFFERENT) {
        model_failure.plan_check = plan == COMPARISON_EQUAL ? PLAN_AGREES : PLAN_NOT_CHECKED;
        return check_fail(ctx, model_failure);
    }
    return plan == COMPARISON_EQUAL ? check_pass(ctx) : check_skip(ctx, c->skip_reason);
}

static Strings filter_order_notices(Arena *a, const Strings *notices)
{
    Strings kept = {};
    vec_each (notice, notices)
        if (is_order_or_mask_message(*notice))
            vec_push(a, &kept, *notice);
    return kept;
}

/* Compares the outcome, the error and only those notices that depend on the plan. */
static bool matches_response(Arena *a, Prediction p, Response response, Failure *failure)
{
    p.notices = filter_order_notices(a, &p.notices);
    response.notices = filter_order_notices(a, &response.notices);
    return compare_with_prediction(a, &p, &response, failure);
}

/* Whether nothing but the order check and the mask check can have decided `response`. */
static bool depends_on_plan(const Response *response)
{
    vec_each (notice, &response->notices)
        if (g_str_has_suffix(*notice, "already exists, skipping"))
            return false;
    return response->kind == RESPONSE_OK
           || (response->kind == RESPONSE_ERROR && is_order_or_mask_message(response->message));
}

static bool is_decided_by_plan(const Prediction *p)
{
    return p->outcome == OUTCOME_ACCEPT || (p->outcome == OUTCOME_REJECT && is_order_or_mask_message(p->message));
}

/* Checks whether the order check and the mask check accept a statement. The response checker reports any difference
 * that the server's plan does not decide, such as a reworded error. */
static bool check_outcome(CheckContext *ctx, const Exchange *exchange)
{
    Arena *a = ctx->arena;
    const Prediction *model = exchange->prediction;
    const Response *response = exchange->response;
    Failure model_failure = exchange->description, plan_failure = exchange->description;
    size_t record = exchange->description.position.record;
    const StatementInfo *info = &ctx->run->steps[record].prediction.statement;
    if (!model || !get_create_sql(&ctx->run->steps[record]) || !depends_on_plan(response)
        || !(info->has_order || (info->has_refresh && !exchange->is_explain)))
        return true;
    bool is_unknown = model->outcome == OUTCOME_UNKNOWN;
    if (!is_unknown && (!is_decided_by_plan(model) || matches_response(a, *model, *response, &model_failure)))
        return true;

    Step conn_step = exchange_get_connection(exchange);
    Prediction p =
        predict_from_server_plan(ctx, &conn_step, record, exchange->is_explain ? SUBJECT_EXPLAIN : SUBJECT_CREATE);
    bool matches = is_decided_by_plan(&p) && matches_response(a, p, *response, &plan_failure);
    bool is_decided = matches ? !(model_failure.field == FIELD_NOTICES && p.unpredicted & UNPREDICTED_NOTICES)
                              : plan_failure.field == FIELD_OUTCOME;
    if (!is_decided)
        return check_skip(ctx, "the server's plan does not decide the response");
    count_checked_statement(ctx, record);
    if (matches) {
        model_failure.plan_check = PLAN_AGREES;
        return check_that(ctx, is_unknown, &model_failure);
    }
    plan_failure.plan_check = PLAN_DISAGREES;
    failure_add_assertion(a, &plan_failure, &conn_step, nullptr,
                          p.outcome == OUTCOME_ACCEPT ? (Expect){.kind = EXPECT_OK}
                                                      : expect_rejection(a, ctx->run, p.sqlstate, p.message));
    return check_fail(ctx, plan_failure);
}

const Checker SERVER_PLAN_CHECKER = {.name = "server-plan", .group = CHECKS_RESPONSES, .after_response = check_outcome};
