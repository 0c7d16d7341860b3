/* Checks that equivalent forms of a query or a view give the same rows. It needs no reference database. */
#include "harness/checkers/equivalence.h"

#include "harness/checkers/case_reference.h"

constexpr double POLL_SECONDS = 0.25;

bool equivalence_is_deterministic(CheckContext *ctx, const Step *step, const char *query)
{
    const char *reason = reference_explain_nondeterminism(case_reference_sync(ctx, ctx->state), step, query);
    return !reason || !check_skip(ctx, reason);
}

bool equivalence_has_failed(const CheckContext *ctx, const char *sql)
{
    vec_each (failure, &ctx->run->failures)
        if (g_strcmp0(failure->sql, sql) == 0)
            return true;
    return false;
}

bool setting_applies(const SettingVariant *variant, const Outline *query)
{
    return !variant->keywords || find_token(query->header.lexed.tokens.items, variant->keywords);
}

/* Returns the value of `variable`, and adds the statement that restores it. Returns null if it is unavailable. */
static const char *save_variable(EquivalenceCheck *check, const char *variable)
{
    CheckContext *ctx = check->ctx;
    Arena *a = ctx->arena;
    Response shown = check_query(ctx, &check->conn_step, QUERY_READ, nullptr, arena_printf(a, "SHOW %s", variable));
    const char *value = response_get_cell(&shown, 0, 0);
    if (str_contains(shown.message, "Unrecognized config entry"))
        check_skip(ctx, "the server lacks the session variable");
    else if (response_is_completed(&shown))
        check_count_query(ctx, "reading a session variable", shown.message ?: value ? nullptr : "it has no value");
    if (value)
        vec_push(a, &check->restores, arena_printf(a, "SET %s = %s", variable, sql_quote_string(a, value)));
    return value;
}

bool equivalence_add_setting(EquivalenceCheck *check, const SettingVariant *variant)
{
    Arena *a = check->ctx->arena;
    const char *current = save_variable(check, variant->variable);
    const char *value = current ? variant->values[g_ascii_strcasecmp(current, variant->values[0]) == 0] : nullptr;
    if (!value || (variant->coupled_variable && !save_variable(check, variant->coupled_variable)))
        return false;
    vec_push(a, &check->settings, arena_printf(a, "SET %s = %s", variant->variable, sql_quote_string(a, value)));
    equivalence_add_assertion(check, vec_last(&check->settings), (Expect){.kind = EXPECT_OK});
    return true;
}

Record *equivalence_add_assertion(EquivalenceCheck *check, const char *sql, Expect expect)
{
    Arena *a = check->ctx->arena;
    Step conn_step = check->conn_step;
    conn_step.connection %= SLOT_STRIDE;
    return failure_add_assertion(a, &check->failure, &conn_step,
                                 str_replace(a, sql, check->ctx->environment->database, CASE_DATABASE), expect);
}

static void report_internal_error(EquivalenceCheck *check, const char *sql, const char *message)
{
    equivalence_add_assertion(check, sql, (Expect){.kind = EXPECT_OK});
    Failure failure = check->failure;
    failure.kind = FAILURE_INTERNAL;
    failure.field = FIELD_OUTCOME;
    failure.expected = SUCCESS_TEXT;
    failure.expected_behavior = nullptr;
    failure.observed = message;
    failure.position.after_steps = true;
    check_fail(check->ctx, failure);
}

Response equivalence_send(EquivalenceCheck *check, QueryMode mode, const char *sql)
{
    CheckContext *ctx = check->ctx;
    Arena *a = ctx->arena;
    /* They are one request, so that the reproducer of a panic has the settings too. */
    Strings statements = strlist_copy(a, &check->settings);
    vec_push(a, &statements, sql);
    Response response = check_query(ctx, &check->conn_step, mode, nullptr, strlist_join(a, &statements, "; "));
    if (check->settings.len)
        ctx->case_state->stopped |= check_query(ctx, &check->conn_step, QUERY_READ, "restoring a session variable",
                                                strlist_join(a, &check->restores, "; "))
                                        .kind
                                    == RESPONSE_ERROR;
    if (is_data_error(&response))
        check_skip(ctx, "the form fails on its data");
    else if (is_internal_error(&response) && !is_intentional_internal_error(response.message))
        report_internal_error(check, sql, response.message);
    else if (response.kind == RESPONSE_ERROR)
        check_skip(ctx, "the server does not support the form");
    return response;
}

bool equivalence_can_subtract(CheckContext *ctx, const Response *rows)
{
    constexpr unsigned MAP_OID = 1304;
    for (size_t column = 0; rows->column_types && column < rows->column_count; column++)
        if (rows->column_types[column] == MAP_OID)
            return !check_skip(ctx, "the server cannot group by a map");
    return true;
}

void equivalence_expect_no_rows(EquivalenceCheck *check, const char *difference, double seconds)
{
    CheckContext *ctx = check->ctx;
    Response rows;
    for (double deadline = target_get_time(ctx->target) + seconds;; fiber_sleep(POLL_SECONDS)) {
        rows = equivalence_send(check, QUERY_READ, difference);
        if (rows.kind != RESPONSE_OK)
            return;
        if (!rows.cells.len || target_get_time(ctx->target) >= deadline)
            break;
    }
    ctx->run->counters.rows_checked++;
    Strings lines = response_format_rows(ctx->arena, &rows, true);
    check->failure.expected = "";
    check->failure.observed = strlist_join(ctx->arena, &lines, "\n");
    equivalence_add_assertion(check, difference,
                              (Expect){.kind = EXPECT_ROWS,
                                       .types = "T",
                                       .attempts = (unsigned)(seconds / POLL_SECONDS),
                                       .backoff = seconds > 0 ? POLL_SECONDS : 0});
    check_that(ctx, !lines.len, &check->failure);
}

static void open_reference(CheckContext *ctx)
{
    case_reference_open(ctx, ctx->state, false);
}

static void close_reference(CheckContext *ctx)
{
    case_reference_close(ctx->state);
}

const Checker EQUIVALENCE_CHECKER = {.name = "equivalence",
                                     .group = CHECKS_ROWS,
                                     .needs_rows = true,
                                     .needs_disposable = true,
                                     .state_size = sizeof(CaseReference),
                                     .start = open_reference,
                                     .between_steps = equivalence_check_views,
                                     .after_response = equivalence_check_query,
                                     .finish = close_reference};
