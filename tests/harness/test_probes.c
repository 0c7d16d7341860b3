/* Tests of the behavior table's probes, with the oracle in the role of the server. */
#include "harness/base/cli.h"
#include "harness/base/strutil.h"
#include "harness/script/sessions.h"
#include "harness/target/order.h"
#include "harness/target/probe.h"
#include "tests/testing.h"

/* Only a crash or a running job shows these. */
static const char UNPROBED[] =
    "incoming_sinks_block_drop cross_db_auto_subscription order_survives_repeats sink_union sink_order snapshot_keys "
    "replicated_lookups locality_modes trimmed_storage_key grouped_distinct_on volatile_functions jsonb_key_wording "
    "delta_join_needs_arrangement changelog_shuffles typed_domain_elimination subquery_residue_errors "
    "merged_key_ranges distinct_anti_joins lookup_costs typed_webhooks secret_arguments variant_type match_recognize "
    "immutable_functions iceberg_source_columns cdc_option_checks batch_global_windows connection_variable_check";

typedef struct ModelServer {
    Sessions sessions;
    Strings received;
    const char *disconnect_at; /* a prefix of the statement at which the connection is lost, or null */
} ModelServer;

static Response execute_on_model(void *context, Arena *a, unsigned session, const char *sql)
{
    ModelServer *server = context;
    vec_push(a, &server->received, sql);
    if (!session && str_has_prefix(sql, "SET "))
        fail_msg("`%s` changes the session that other probes share", sql);
    if (server->disconnect_at && str_has_prefix(sql, server->disconnect_at))
        return (Response){.kind = RESPONSE_DISCONNECTED};
    Prediction p = oracle_run(sessions_get(&server->sessions, session, false), a, sql, strlen(sql));
    if (p.panics || p.known_bug || p.statement.kind == STATEMENT_CLUSTER
        || (p.statement.creates_job && !strstr(PROBE_SETUP, sql)))
        fail_msg("the probe `%s` is unsafe", sql);
    /* The probe must work whatever the server's unpredicted response is. */
    if (p.outcome == OUTCOME_UNKNOWN || p.unpredicted & UNPREDICTED_MESSAGE)
        return (Response){
            .kind = RESPONSE_ERROR, .sqlstate = p.sqlstate ? p.sqlstate : "XX000", .message = "not predicted"};
    if (p.outcome == OUTCOME_REJECT)
        return (Response){RESPONSE_ERROR, p.sqlstate, str_replace(a, p.message, "{id}", "1"), .notices = p.notices};
    return (Response){.kind = RESPONSE_OK,
                      .notices = p.notices,
                      .column_count = p.has_order,
                      .cells = p.has_order ? order_format_dot(a, &p.order) : (Strings){}};
}

/* Probes a server with `actual` that reports the version of `reported`. */
static ProbeResult probe_model(Arena *a, ModelServer *server, OracleConfig actual, Release reported, bool is_read_only)
{
    actual.database = "dev";
    server->sessions = sessions_create(a, actual);
    ProbeResult result = probe_behaviors(a, (OracleConfig){.release = reported, .database = "dev"},
                                         &(Prober){execute_on_model, server, is_read_only});
    sessions_close(&server->sessions);
    return result;
}

static const char *format_behaviors(Arena *a, const Bitset *behaviors)
{
    Strings names = {};
    for (unsigned row = 0; row < get_behavior_count(); row++)
        if (bitset_contains(behaviors, row))
            vec_push(a, &names, get_behavior_name(row));
    return strlist_join(a, &names, " ");
}

static const char *predict_probe(Arena *a, OracleConfig config, unsigned row)
{
    Oracle *oracle = oracle_new(config);
    OracleSession *session = oracle_connect(oracle, nullptr);
    const char *sql = arena_printf(a, "%s; %s", PROBE_SETUP, get_behavior_probe(row));
    Splitter splitter = {.text = sql, .len = strlen(sql)};
    Prediction p = {};
    for (StatementSpan span; split_next_statement(&splitter, &span);)
        p = oracle_run(session, a, sql + span.start, span.len);
    oracle_free(oracle);
    p.flags = 0;
    return arena_printf(a, "%s|%u", prediction_serialize(a, &p), p.unpredicted & ~UNPREDICTED_FLAGS);
}

/* A row can vary from the last release before its first version: as a backport, in an alpha, or as a revert. */
static Release find_first_varying_release(unsigned row)
{
    Release release = 0;
    while (release < RELEASE_NEWEST && !release_has_behavior(release + 1, row))
        release++;
    return release;
}

static void test_each_row_has_valid_versions_and_probe(void **)
{
    for (unsigned row = 0; row < get_behavior_count(); row++) {
        if (release_match_since(RELEASE_NEWEST, get_behavior_since(row)) != SINCE_PRESENT)
            fail_msg("%s has the invalid version list `%s`", get_behavior_name(row), get_behavior_since(row));
        if (!get_behavior_probe(row) && !str_in_list(get_behavior_name(row), UNPROBED))
            fail_msg("%s has no probe", get_behavior_name(row));
    }
}

static void test_each_probe_distinguishes_its_row_in_every_release(void **)
{
    unsigned failure_count = 0;
    for (unsigned row = 0; row < get_behavior_count(); row++) {
        for (Release r = find_first_varying_release(row); get_behavior_probe(row) && r < RELEASE_COUNT; r++) {
            g_auto(Arena) a = {};
            OracleConfig config = {.release = r};
            const char *prediction = predict_probe(&a, config, row);
            bitset_add(&config.inverted_behaviors, row);
            if (g_str_equal(prediction, predict_probe(&a, config, row))) {
                printf("%s on %s: both values predict %s\n", get_behavior_name(row), release_get_name(r), prediction);
                failure_count++;
            }
        }
    }
    assert_int_equal(failure_count, 0);
}

static void test_unmodified_release_has_no_differences(void **)
{
    for (Release r = 0; r < RELEASE_COUNT; r++) {
        g_auto(Arena) a = {};
        ProbeResult result = probe_model(&a, &(ModelServer){}, (OracleConfig){.release = r}, r, false);
        Strings notes = probe_format_notes(&a, r, &result);
        assert_string_equal(strlist_join(&a, &notes, "\n"), "");
    }
}

/* An alpha build from the first day of the newest branch has the behaviors of the previous release. */
static void test_probes_find_all_rows_that_differ_between_releases(void **)
{
    static const Release ACTUAL[] = {RELEASE_3_1_2, RELEASE_3_2_0_ALPHA, RELEASE_3_2_0};
    for (size_t i = 0; i < COUNT(ACTUAL); i++) {
        g_auto(Arena) a = {};
        OracleConfig actual = {.release = RELEASE_NEWEST};
        for (unsigned row = 0; row < get_behavior_count(); row++)
            if (get_behavior_probe(row) && !release_has_behavior(ACTUAL[i], row))
                bitset_add(&actual.inverted_behaviors, row);
        ProbeResult result = probe_model(&a, &(ModelServer){}, actual, RELEASE_NEWEST, false);
        assert_string_equal(format_behaviors(&a, &result.inverted_behaviors),
                            format_behaviors(&a, &actual.inverted_behaviors));
        assert_int_equal(result.inconclusive.len, 0);
    }
}

static void test_each_inverted_row_is_detected_alone(void **)
{
    unsigned failure_count = 0;
    for (unsigned row = 0; row < get_behavior_count(); row++) {
        g_auto(Arena) a = {};
        OracleConfig actual = {.release = find_first_varying_release(row)};
        bitset_add(&actual.inverted_behaviors, row);
        ProbeResult result = probe_model(&a, &(ModelServer){}, actual, actual.release, false);
        const char *detected = format_behaviors(&a, &result.inverted_behaviors);
        if (get_behavior_probe(row) && !g_str_equal(detected, get_behavior_name(row))) {
            printf("%s is detected as `%s`\n", get_behavior_name(row), detected);
            failure_count++;
        }
    }
    assert_int_equal(failure_count, 0);
}

static void test_read_only_probes_create_nothing(void **)
{
    g_auto(Arena) a = {};
    ModelServer server = {};
    ProbeResult result = probe_model(&a, &server, (OracleConfig){.release = RELEASE_3_0_6}, RELEASE_3_1_0, true);
    assert_true(str_in_list("plain_wording", format_behaviors(&a, &result.inverted_behaviors)));
    vec_each (sql, &server.received)
        assert_non_null(str_match_group(&a, *sql, "^(SELECT|SHOW|EXPLAIN) "));
}

static void test_lost_connection_ends_probing_with_note(void **)
{
    g_auto(Arena) a = {};
    ModelServer server = {.disconnect_at = "REFRESH"};
    ProbeResult result = probe_model(&a, &server, (OracleConfig){.release = RELEASE_NEWEST}, RELEASE_NEWEST, false);
    assert_string_equal(vec_last(&server.received), "REFRESH TABLE missing");
    assert_string_equal(format_behaviors(&a, &result.inverted_behaviors), "");
    assert_true(str_contains(probe_format_notes(&a, RELEASE_NEWEST, &result).items[0], "probing failed"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_row_has_valid_versions_and_probe),
        cmocka_unit_test(test_each_probe_distinguishes_its_row_in_every_release),
        cmocka_unit_test(test_unmodified_release_has_no_differences),
        cmocka_unit_test(test_probes_find_all_rows_that_differ_between_releases),
        cmocka_unit_test(test_each_inverted_row_is_detected_alone),
        cmocka_unit_test(test_read_only_probes_create_nothing),
        cmocka_unit_test(test_lost_connection_ends_probing_with_note),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
