/* Compares a batch query with itself under other settings, with its partitions, and with other equivalent forms. */
#include "harness/checkers/equivalence.h"
#include "harness/checkers/rows.h"
#include "harness/checkers/server_plan.h"

constexpr unsigned SAMPLE_PERIOD = 5;
constexpr unsigned CONFIRMATION_COUNT = 2;
/* A query without one of its filters is not compared if it has this many rows. */
constexpr size_t MAX_UNFILTERED_ROWS = 5000;

#define AGGREGATE_KEYWORDS "group distinct count sum min max avg"

static const SettingVariant SETTING_VARIANTS[] = {
    {.name = "local-mode", .variable = "query_mode", .values = {"local"}},
    {.name = "distributed-mode", .variable = "query_mode", .values = {"distributed"}},
    {"lookup-join", "batch_enable_lookup_join", {"false", "true"}, "join exists", nullptr},
    {"join-ordering", "enable_join_ordering", {"false", "true"}, "join", nullptr},
    {"sort-agg", "batch_enable_sort_agg", {"false", "true"}, "group distinct", nullptr},
    {"one-phase-agg", "enable_two_phase_agg", {"false", nullptr}, AGGREGATE_KEYWORDS, "force_two_phase_agg"},
    {"two-phase-agg", "force_two_phase_agg", {"true", nullptr}, AGGREGATE_KEYWORDS, "enable_two_phase_agg"},
    {"split-distinct-agg", "force_split_distinct_agg", {"true", "false"}, "distinct", nullptr},
    {"index-selection", "enable_index_selection", {"false", "true"}, "where order", nullptr},
};

typedef struct QueryForm {
    const char *sql;
    const SettingVariant *setting; /* or null */
    const char *baseline;          /* the query that it must equal, if that is not the original; or null */
} QueryForm;

typedef struct QueryForms {
    Strings names;
    Vec(QueryForm) forms;
} QueryForms;

static void add_form(Arena *a, QueryForms *list, const char *name, QueryForm form)
{
    if (!form.sql)
        return;
    vec_push(a, &list->names, name);
    vec_push(a, &list->forms, form);
}

static QueryForms list_forms(const CheckContext *ctx, const Outline *query, const Response *rows)
{
    Arena *a = ctx->arena;
    QueryForms list = {};
    bool has_from = find_token(query->header.lexed.tokens.items, "from");
    for (const SettingVariant *v = SETTING_VARIANTS; has_from && v < SETTING_VARIANTS + COUNT(SETTING_VARIANTS); v++)
        add_form(a, &list, v->name, (QueryForm){.sql = setting_applies(v, query) ? query->sql : nullptr, .setting = v});
    add_form(a, &list, "partition-by-result",
             (QueryForm){.sql = form_partition_result(a, query->sql, rows, sample_hash_sql(ctx, query->sql) >> 8)});
    QueryForm partitions = {};
    partitions.sql = form_partition_filter(a, query, &partitions.baseline);
    add_form(a, &list, "partition-by-filter", partitions);
    add_form(a, &list, "constants-as-columns", (QueryForm){.sql = form_constants_as_columns(a, query)});
    return list;
}

static EquivalenceCheck begin_check(CheckContext *ctx, const Exchange *exchange, const char *name, const char *behavior)
{
    EquivalenceCheck check = {.ctx = ctx, .conn_step = exchange_get_connection(exchange)};
    check.failure = exchange->description;
    check.failure.kind = FAILURE_ROWS;
    check.failure.field = FIELD_OPERATION;
    check.failure.operation = name;
    check.failure.expected_behavior = behavior;
    return check;
}

static bool are_results_equal(const Response *left, const Response *right)
{
    return rows_are_equal(left, right, &(Strings){});
}

/* Which of several equal values a query keeps, such as `1 day` and `24:00:00`, depends on its plan. */
static bool may_merge_spellings(Arena *a, const char *sql, const Response *rows)
{
    /* interval, jsonb, record, and their arrays */
    static const unsigned TYPE_OIDS[] = {1186, 1187, 3802, 3807, 2249, 2287};
    bool has_type = false;
    for (size_t column = 0; rows->column_types && column < rows->column_count; column++)
        for (size_t i = 0; i < COUNT(TYPE_OIDS); i++)
            has_type |= rows->column_types[column] == TYPE_OIDS[i];
    return has_type
           && find_token(lex_sql(a, sql, strlen(sql)).tokens.items, "group distinct min max union intersect except");
}

static void report_difference(EquivalenceCheck *check, const char *sql, const Response *expected,
                              const Response *observed)
{
    Arena *a = check->ctx->arena;
    const char *relation = arena_printf(a, "(%s) AS q", sql);
    RowDifference difference = rows_format_difference(a, relation, expected, observed);
    check->failure.expected = strlist_join(a, &difference.expected, "\n");
    check->failure.observed = strlist_join(a, &difference.observed, "\n");
    /* A subquery can have another plan, so it is used only if the cells need quotes. */
    equivalence_add_assertion(check, g_str_has_suffix(difference.sql, relation) ? sql : difference.sql,
                              (Expect){.kind = EXPECT_ROWS, .types = "T", .rows = difference.expected, .sorted = true});
    check_fail(check->ctx, check->failure);
}

static void compare_with_form(CheckContext *ctx, const Exchange *exchange, const char *name, const QueryForm *form)
{
    EquivalenceCheck check = begin_check(ctx, exchange, name, "The rows of the equivalent query:"), plain = check;
    const char *baseline = form->baseline
                               ? arena_printf(ctx->arena, "%s LIMIT %zu", form->baseline, MAX_UNFILTERED_ROWS)
                               : exchange->request.sql;
    Response expected = form->baseline ? equivalence_send(&plain, QUERY_READ, baseline) : *exchange->response, observed;
    if (expected.kind != RESPONSE_OK || (form->baseline && response_count_rows(&expected) == MAX_UNFILTERED_ROWS)
        || (form->setting && !equivalence_add_setting(&check, form->setting)))
        return;
    /* An earlier write can commit between two queries, so a difference counts only while the baseline is stable. */
    for (unsigned attempt = 0; attempt < CONFIRMATION_COUNT; attempt++) {
        if ((observed = equivalence_send(&check, QUERY_READ, form->sql)).kind != RESPONSE_OK)
            return;
        ctx->run->counters.rows_checked += !attempt;
        if (are_results_equal(&expected, &observed)) {
            check_pass(ctx);
            return;
        }
        Response repeated = equivalence_send(&plain, QUERY_READ, baseline);
        if (repeated.kind != RESPONSE_OK || !are_results_equal(&expected, &repeated)) {
            check_skip(ctx, "the query's result is not stable");
            return;
        }
    }
    if (response_count_rows(&expected) == response_count_rows(&observed)
        && may_merge_spellings(ctx->arena, exchange->request.sql, &expected))
        check_skip(ctx, "the query keeps one of several equal values whose texts can differ");
    else
        report_difference(&check, form->sql, &expected, &observed);
}

/* The server computes the difference, so that the reproducer has a fixed expectation. */
static void check_impure_filter(CheckContext *ctx, const Exchange *exchange, const char *unfiltered)
{
    EquivalenceCheck check = begin_check(ctx, exchange, "impure-filter",
                                         "No rows, because a filter returns only rows of the unfiltered query:");
    if (equivalence_can_subtract(ctx, exchange->response)
        && equivalence_is_deterministic(ctx, &ctx->script->records.items[exchange->request.record_index].step,
                                        unfiltered))
        equivalence_expect_no_rows(&check,
                                   form_difference(ctx->arena, exchange->request.sql, unfiltered,
                                                   exchange->response->column_count, RELATION_SUBSET),
                                   0);
}

bool equivalence_check_query(CheckContext *ctx, const Exchange *exchange)
{
    const char *sql = exchange->request.sql;
    const Step *step = &ctx->script->records.items[exchange->request.record_index].step;
    if (!exchange->prediction || exchange->prediction->statement.kind != STATEMENT_QUERY
        || exchange->response->kind != RESPONSE_OK || !exchange->response->column_count || exchange->is_explain
        || !sample_is_checker_needed(ctx) || equivalence_has_failed(ctx, sql)
        || case_get_connection(ctx->case_state, step)->in_transaction || ctx->case_state->is_workload)
        return true;
    Outline query = outline_parse(ctx->arena, sql);
    const char *unfiltered = form_without_impure_filter(ctx->arena, &query);
    if (unfiltered) {
        check_impure_filter(ctx, exchange, unfiltered);
    } else if (sample_includes(ctx, sql, SAMPLE_PERIOD) && equivalence_is_deterministic(ctx, step, sql)) {
        QueryForms list = list_forms(ctx, &query, exchange->response);
        SampleIndexes selected = sample_select(ctx, sql, &list.names, SAMPLE_PERIOD);
        vec_each (index, &selected)
            if (*index < list.names.len && !equivalence_has_failed(ctx, sql))
                compare_with_form(ctx, exchange, list.names.items[*index], &list.forms.items[*index]);
    }
    return true;
}
