/* The order, flags and mask checks on the server's own plan, against a stub target with fixed responses. */
#include "harness/checkers/registry.h"
#include "harness/executor/checker.h"
#include "harness/target/order.h"
#include "harness/target/plan.h"
#include "tests/scratch.h"

#define NODE(name, inputs) "{\"name\": \"Stream" name "\", \"fields\": {}, \"children\": [" inputs "]}"
#define TYPED_SCAN(table, type)                                                                            \
    "{\"name\": \"StreamTableScan\", \"fields\": {\"table\": \"" table "\", \"stream_scan_type\": \"" type \
    "\"}, \"children\": []}"
#define SCAN(table) TYPED_SCAN(table, "SnapshotBackfill")
#define JOIN(left, right) NODE("HashJoin [append_only]", NODE("Exchange", left) "," NODE("Exchange", right))
#define VIEW(input) NODE("Materialize", input)

#define CREATE(options) "CREATE MATERIALIZED VIEW m WITH (" options ") AS "
#define JOIN_QUERY "SELECT a.id FROM a JOIN b ON a.id = b.id"
/* The model does not support a national string. */
#define UNKNOWN_QUERY "SELECT a.id FROM a JOIN b ON a.id = b.id AND N'national' IS NOT NULL"
#define SNAPSHOT_FLAGS "{MVIEW,STREAM_SCAN,SNAPSHOT_BACKFILL_STREAM_SCAN}"
#define ERROR(cause) "Failed to run the query\n\nCaused by:\n  " cause "\n"
#define UNUSED(name) ERROR("Table or source '" name "' specified in backfill_order is not used in the query")

typedef struct Scenario {
    const char *name, *setup, *sql;
    const char *plan, *edges, *flags, *error; /* the target's responses; `flags` defaults to SNAPSHOT_FLAGS */
    FailureField field;                       /* of every expected failure; FIELD_OPERATION for none */
    PlanCheck plan_check;
    const char *expected; /* a part of the failure's expected value */
    unsigned plan_checked;
} Scenario;

static const Scenario SCENARIOS[] = {
    {"test_correct_prediction_needs_no_plan", .sql = CREATE("backfill_order = AUTO") JOIN_QUERY,
     .edges = "public.b -> public.a"},
    {"test_swapped_join_is_planner_change", .sql = CREATE("backfill_order = AUTO") JOIN_QUERY,
     .plan = VIEW(JOIN(SCAN("b"), SCAN("a"))), .edges = "public.a -> public.b", .field = FIELD_ORDER,
     .plan_check = PLAN_AGREES, .expected = "public.b -> public.a"},
    {"test_wrong_auto_edge_is_bug", .sql = CREATE("backfill_order = AUTO") JOIN_QUERY,
     .plan = VIEW(JOIN(SCAN("a"), SCAN("b"))), .edges = "public.a -> public.b", .field = FIELD_ORDER,
     .plan_check = PLAN_DISAGREES, .expected = "public.b -> public.a"},
    {"test_unreadable_plan_leaves_mismatch_unclassified", .sql = CREATE("backfill_order = AUTO") JOIN_QUERY,
     .plan = "[]", .edges = "public.a -> public.b", .field = FIELD_ORDER, .expected = "public.b -> public.a"},
    {"test_same_name_in_two_schemas_is_resolved_by_query", .setup = "CREATE SCHEMA s; CREATE TABLE s.a (id int)",
     .sql = CREATE("backfill_order = AUTO") JOIN_QUERY, .plan = VIEW(JOIN(SCAN("b"), SCAN("a"))),
     .edges = "public.a -> public.b", .field = FIELD_ORDER, .plan_check = PLAN_AGREES, .expected = "public.b"},
    {"test_ambiguous_scan_is_not_guessed", .setup = "CREATE SCHEMA s; CREATE TABLE s.a (id int)",
     .sql = CREATE("backfill_order = AUTO") UNKNOWN_QUERY, .plan = VIEW(JOIN(SCAN("b"), SCAN("a"))),
     .edges = "s.a -> public.b", .plan_checked = 1},
    {"test_unknown_statement_is_checked", .setup = "CREATE INDEX i ON a (n)",
     .sql = CREATE("backfill_order = FIXED(a -> b)") UNKNOWN_QUERY, .plan = VIEW(JOIN(SCAN("i"), SCAN("b"))),
     .edges = "public.i -> public.b", .plan_checked = 1},
    {"test_unknown_statement_with_missing_edge_is_bug", .sql = CREATE("backfill_order = FIXED(a -> b)") UNKNOWN_QUERY,
     .plan = VIEW(JOIN(SCAN("a"), SCAN("b"))), .field = FIELD_ORDER, .plan_check = PLAN_DISAGREES,
     .expected = "public.a -> public.b", .plan_checked = 1},
    {"test_explain_step_of_retry_is_checked", .sql = EXPLAIN_ORDER CREATE("backfill_order = AUTO") UNKNOWN_QUERY,
     .plan = VIEW(JOIN(SCAN("a"), SCAN("b"))), .field = FIELD_ORDER, .plan_check = PLAN_DISAGREES,
     .expected = "public.b -> public.a", .plan_checked = 1},
    {"test_view_in_edge_stands_for_scans_of_server_plan",
     .setup = "CREATE VIEW v AS SELECT id FROM a; CREATE INDEX i ON a (n)",
     .sql = CREATE("backfill_order = FIXED(v -> b)") "SELECT v.id FROM v JOIN b ON v.id = b.id",
     .plan = VIEW(JOIN(SCAN("i"), SCAN("b"))), .edges = "public.i -> public.b", .field = FIELD_ORDER,
     .plan_check = PLAN_AGREES, .expected = "public.a -> public.b"},
    {"test_scan_of_unmodeled_view_is_ordered", .setup = "CREATE MATERIALIZED VIEW u AS " UNKNOWN_QUERY,
     .sql = CREATE("backfill_order = FIXED(u -> b)") "SELECT b.id FROM u JOIN b USING (id)",
     .plan = VIEW(JOIN(SCAN("u"), SCAN("b"))), .edges = "public.b -> public.u", .field = FIELD_ORDER,
     .plan_check = PLAN_DISAGREES, .expected = "public.u -> public.b", .plan_checked = 1},
    {"test_eliminated_scan_is_planner_change", .sql = CREATE("backfill_order = FIXED(a -> b)") JOIN_QUERY,
     .plan = VIEW(SCAN("a")), .error = UNUSED("b"), .field = FIELD_OUTCOME, .plan_check = PLAN_AGREES,
     .expected = SUCCESS_TEXT},
    {"test_rejected_scanned_relation_is_bug", .sql = CREATE("backfill_order = FIXED(a -> b)") JOIN_QUERY,
     .plan = VIEW(JOIN(SCAN("a"), SCAN("b"))), .error = UNUSED("b"), .field = FIELD_OUTCOME,
     .plan_check = PLAN_DISAGREES, .expected = SUCCESS_TEXT},
    {"test_reworded_error_is_not_bug", .sql = CREATE("backfill_order = FIXED(a -> b)") "SELECT id FROM a",
     .plan = VIEW(SCAN("a")), .error = ERROR("'b', specified in backfill_order, is unused"), .field = FIELD_MESSAGE,
     .expected = "is not used"},
    {"test_accepted_refresh_view_on_source_is_bug", .sql = CREATE("refresh.interval.sec = 5") UNKNOWN_QUERY,
     .plan = VIEW(JOIN(SCAN("a"), NODE("RowIdGen", NODE("Source", "")))),
     .flags = "{SOURCE,MVIEW,STREAM_SCAN,SNAPSHOT_BACKFILL_STREAM_SCAN}", .field = FIELD_OUTCOME,
     .plan_check = PLAN_DISAGREES, .expected = "must not depend on sources", .plan_checked = 1},
    {"test_new_operator_flag_is_planner_change", .sql = CREATE("backfill_rate_limit = 1000") JOIN_QUERY,
     .plan = VIEW(JOIN(NODE("LocalityProvider", SCAN("a")), SCAN("b"))),
     .flags = "{MVIEW,STREAM_SCAN,SNAPSHOT_BACKFILL_STREAM_SCAN,LOCALITY_PROVIDER}", .field = FIELD_FLAGS,
     .plan_check = PLAN_AGREES, .expected = "SNAPSHOT"},
    {"test_missing_flag_is_bug", .sql = CREATE("backfill_rate_limit = 1000") UNKNOWN_QUERY,
     .plan = VIEW(TYPED_SCAN("x", "CrossDbSnapshotBackfill")), .flags = "{MVIEW,STREAM_SCAN}", .field = FIELD_FLAGS,
     .plan_check = PLAN_DISAGREES, .expected = "CROSS_DB", .plan_checked = 1},
    {"test_flags_of_unknown_operator_are_not_guessed", .sql = CREATE("backfill_rate_limit = 1000") UNKNOWN_QUERY,
     .plan = VIEW(NODE("Novel", SCAN("a"))), .flags = "{MVIEW,NOVEL}"},
};

typedef struct StubTarget {
    Target target;
    CaseEnvironment environment;
    const Scenario *scenario;
    size_t last_record;
    unsigned plan_query_count;
} StubTarget;

static CaseEnvironment *open_environment(Target *t, const Script *)
{
    return &((StubTarget *)t)->environment;
}

static Response execute_request(CaseEnvironment *env, Arena *a, const Request *request)
{
    StubTarget *stub = (StubTarget *)env->target;
    const Scenario *s = stub->scenario;
    Response response = {.kind = RESPONSE_OK, .column_count = 1};
    if (request->record_index < stub->last_record)
        return request->purpose == PURPOSE_STEP ? response : (Response){};
    if (g_str_has_prefix(request->sql, EXPLAIN_PLAN)) {
        stub->plan_query_count++;
        assert_false(strstr(request->sql, "backfill_order") || strstr(request->sql, "refresh"));
        response.cells = str_split(a, s->plan, '\n');
    } else if (request->purpose == PURPOSE_FLAGS) {
        const char *row[] = {"public", "m", "1", s->flags ? s->flags : SNAPSHOT_FLAGS};
        response.column_count = COUNT(row);
        response.cells = strlist_copy(a, &(Strings){row, COUNT(row), 0});
    } else if (s->error) {
        response = (Response){.kind = RESPONSE_ERROR, .sqlstate = "XX000", .message = s->error};
    } else if (g_str_has_prefix(request->sql, EXPLAIN_ORDER)) {
        Edges edges = order_parse_edges(a, s->edges);
        response.cells = order_format_dot(a, &edges);
    }
    return response;
}

static CrashInfo close_environment(CaseEnvironment *, Arena *)
{
    return (CrashInfo){};
}

static void test_scenario(void **state)
{
    const Scenario *s = *state;
    g_auto(Arena) a = {};
    const char *sql =
        arena_printf(&a, "CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE b (id int PRIMARY KEY); %s; %s",
                     s->setup ? s->setup : "", s->sql);
    Script script = {.name = s->name};
    Strings statements = str_split_trim(&a, sql, ";");
    vec_each (statement, &statements)
        vec_push(&a, &script.records, (Record){.step = {.sql = *statement, .role = STEP_LIFECYCLE}});
    static const TargetOps OPS = {.open = open_environment, .execute = execute_request, .close = close_environment};
    StubTarget stub = {.target = {.ops = &OPS, .release = RELEASE_NEWEST, .disposable = true},
                       .environment = {&stub.target, .database = "rwconform"},
                       .scenario = s,
                       .last_record = script.records.len - 1};
    ExecuteOptions options = {.release = RELEASE_NEWEST, .checkers = checkers_select(&a, CHECKS_RESPONSES)};
    Execution run = execute_script(&a, &stub.target, &script, &options);

    assert_int_equal(stub.plan_query_count, s->plan != nullptr);
    assert_int_equal(run.counters.plan_checked, s->plan_checked);
    assert_int_equal(run.failures.len > 0, s->field != FIELD_OPERATION);
    vec_each (failure, &run.failures) {
        assert_int_equal(failure->field, s->field);
        assert_int_equal(failure->plan_check, s->plan_check);
        assert_contains(failure->expected, s->expected);
    }
}

static void test_options_under_test_are_removed(void **state)
{
    static const char *const CASES[][2] = {
        {"VIEW m WITH (backfill_order = FIXED(a -> b, b -> c),) AS WITH w AS (q) q", "VIEW m  AS WITH w AS (q) q"},
        {"VIEW m WITH (refresh.interval.sec = 1, x = 'refresh,)') AS q", "VIEW m WITH (x = 'refresh,)') AS q"},
        {"SINK s AS WITH w AS (q) q WITH (a = 1, BACKFILL_ORDER = AUTO, b = 2) FORMAT x",
         "SINK s AS WITH w AS (q) q WITH (a = 1, b = 2) FORMAT x"},
        {"VIEW m WITH (a = (", "VIEW m WITH (a = ("},
    };
    for (size_t i = 0; i < COUNT(CASES); i++)
        assert_string_equal(remove_options_under_test(*state, CASES[i][0]), CASES[i][1]);
}

int main(void)
{
    struct CMUnitTest tests[COUNT(SCENARIOS) + 1] = {scratch_test(test_options_under_test_are_removed)};
    for (size_t i = 0; i < COUNT(SCENARIOS); i++)
        tests[i + 1] = (struct CMUnitTest){SCENARIOS[i].name, test_scenario, nullptr, nullptr, (void *)&SCENARIOS[i]};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
