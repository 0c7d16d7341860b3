/* Failures that a case injects into its cluster. */
#include "harness/script/slt.h"
#include "harness/target/cluster.h"
#include "tests/harness/clusters.h"

#define OK(sql) "statement ok\n" sql "\n\n"
#define INJECT(fault) "# replay: inject " fault "\n" OK("RECOVER")
#define INJECT_CONCURRENTLY(fault) "# replay: concurrent, inject " fault "\nconnection c99\n" OK("RECOVER")
#define TABLE_RECORD OK("CREATE TABLE t (v int)")
#define VIEW_RECORD OK("CREATE MATERIALIZED VIEW m AS SELECT v FROM t")
#define REPLAY "replay x.slt --risingwave ./server --release 3.2.0-alpha --out rwconform-out"
/* Sets a variable of the mock only until, or only after, its store exists. */
#define BEFORE_RESTART(setting) "[ -e journal ] || export " setting ";"
#define AFTER_RESTART(setting) "[ ! -e journal ] || export " setting ";"

static void test_fault_survives_writing_and_reading(void **state)
{
    for (FaultKind kind = FAULT_NONE + 1; kind < FAULT_KIND_COUNT; kind++) {
        Fault fault = {kind, kind % PHASE_COUNT, 40 * (kind % 3)};
        Script script = {}, copy;
        vec_push(*state, &script.records,
                 (Record){.step = {.sql = FAULT_SQL, .fault = fault}, .expect.kind = EXPECT_OK});
        const char *text = slt_write(*state, &script);
        assert_true(slt_read(*state, "x.slt", text, strlen(text), &copy, nullptr));
        assert_memory_equal(&copy.records.items[0].step.fault, &fault, sizeof fault);
    }
}

static void test_malformed_fault_is_usage_error(void **state)
{
    write_cluster_script(state, "server", "", nullptr);
    scratch_write_file("x.slt", INJECT("kill-kafka"));
    expect_failure(state, 2, REPLAY, "unknown replay directive 'inject kill-kafka'");
    scratch_write_file("x.slt", "# replay: inject kill-all\n" TABLE_RECORD);
    expect_failure(state, 2, REPLAY, "must be RECOVER");
}

static void test_fault_is_not_injected_into_external_server(void **state)
{
    MockServer s = start_mock_server(state, "MOCK_CRASH=RECOVER");
    scratch_write_file("x.slt", INJECT("kill-all"));
    expect_output(state, 3, arena_printf(*state, "replay x.slt --disposable --server %s", s.server),
                  "needs a cluster that rwconform started");
    signal_and_wait(s.pid, SIGKILL);
}

static void test_interrupted_ddl_that_took_effect_is_accepted(void **state)
{
    write_cluster_script(state, "server", "MOCK_STALL_AFTER='^(CREATE|DROP) MAT'", nullptr);
    scratch_write_file("x.slt", TABLE_RECORD INJECT_CONCURRENTLY("kill-all during create +300ms")
                                    VIEW_RECORD INJECT_CONCURRENTLY("kill-all during drop +300ms")
                                        OK("DROP MATERIALIZED VIEW m") OK("DROP TABLE t"));
    expect_status(state, 0, REPLAY);
    assert_int_equal(get_summary_count("faults_injected"), 2);
    assert_int_equal(get_summary_count("faults_in_create"), 1);
    assert_int_equal(get_summary_count("faults_in_drop"), 1);
    assert_int_equal(get_summary_count("faults_in_backfill"), 0);
    assert_int_equal(get_summary_count("restarts"), 0);
}

static void test_interrupted_ddl_without_effect_is_repeated_with_its_variables(void **state)
{
    write_cluster_script(state, "server", BEFORE_RESTART("MOCK_STALL=^CREATE.MAT"), nullptr);
    scratch_write_file("x.slt", TABLE_RECORD OK("SET backfill_rate_limit = 70") INJECT_CONCURRENTLY(
                                    "kill-frontend during create +300ms") VIEW_RECORD OK("DROP MATERIALIZED VIEW m"));
    expect_status(state, 0, REPLAY);
    assert_int_equal(count_in_file(state, "statements.log", "CREATE MATERIALIZED VIEW m AS SELECT v"), 2);
    assert_int_equal(count_in_file(state, "statements.log", "SET backfill_rate_limit = 70"), 2);
    assert_int_equal(count_in_file(state, "starts.log", "--compactor-opts"), 1);
}

static void test_interrupted_write_is_not_repeated(void **state)
{
    write_cluster_script(state, "server", "MOCK_STALL=^INSERT", nullptr);
    scratch_write_file("x.slt",
                       TABLE_RECORD INJECT_CONCURRENTLY("kill-all +500ms") OK("INSERT INTO t VALUES (1)") VIEW_RECORD);
    expect_status(state, 0, REPLAY);
    assert_int_equal(count_in_file(state, "statements.log", "INSERT INTO t VALUES (1)"), 1);
    assert_int_equal(count_in_file(state, "statements.log", "CREATE MATERIALIZED VIEW m AS SELECT v"), 1);
}

static void test_compute_nodes_are_added_and_removed_down_to_one(void **state)
{
    write_cluster_script(state, "server", "", nullptr);
    scratch_write_file("x.slt", INJECT("add-compute") INJECT("remove-compute") INJECT("remove-compute")
                                    INJECT("remove-compute"));
    expect_status(state, 0, REPLAY);
    assert_int_equal(get_summary_count("faults_injected"), 3);
    assert_int_equal(count_in_file(state, "starts.log", "toml --compute-opts"), 3);
}

static void test_crash_in_recovery_is_finding_that_keeps_only_needed_fault(void **state)
{
    write_cluster_script(state, "server", AFTER_RESTART("MOCK_CRASH=^FLUSH"), nullptr);
    scratch_write_file("x.slt", TABLE_RECORD INJECT("recover") INJECT("kill-all"));
    expect_status(state, 0, "reduce x.slt --risingwave ./server --release 3.2.0-alpha --slt reduced.slt");
    const char *finding = read_contents(state, "reduced.slt");
    assert_contains(finding, "# kind: crash\n");
    assert_contains(finding, "inject kill-all");
    assert_int_equal(count_occurrences(finding, "inject "), 1);
}

static void test_finding_keeps_both_fault_and_interrupted_statement(void **state)
{
    write_cluster_script(state, "server", BEFORE_RESTART("MOCK_STALL=^CREATE.MAT") AFTER_RESTART("MOCK_CRASH=^FLUSH"),
                         nullptr);
    scratch_write_file("x.slt", TABLE_RECORD INJECT_CONCURRENTLY("kill-all during create +300ms") VIEW_RECORD);
    expect_status(state, 0, "reduce x.slt --risingwave ./server --release 3.2.0-alpha --time 1ms --slt reduced.slt");
    const char *finding = read_contents(state, "reduced.slt");
    assert_contains(finding, "inject kill-all during create +300ms");
    assert_contains(strstr(finding, "inject "), "\nCREATE MATERIALIZED VIEW m AS SELECT v FROM t\n");
}

static void test_script_loses_faults_while_private_clusters_are_busy(void **state)
{
    Target target = {.live = true, .binary = "server", .max_private_count = 1};
    Script script = {};
    vec_push(*state, &script.records, (Record){.step.sql = "FLUSH"});
    vec_push(*state, &script.records, (Record){.step = {.sql = FAULT_SQL, .fault.kind = FAULT_KILL_ALL}});
    target_admit_script(*state, &target, &script);
    assert_int_equal(script.records.len, 2);
    target.cluster.private_count = 1;
    target_admit_script(*state, &target, &script);
    assert_int_equal(script.records.len, 1);
    assert_false(script_has_fault(&script));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_fault_survives_writing_and_reading),
        scratch_test(test_malformed_fault_is_usage_error),
        scratch_test(test_fault_is_not_injected_into_external_server),
        scratch_test(test_interrupted_ddl_that_took_effect_is_accepted),
        scratch_test(test_interrupted_ddl_without_effect_is_repeated_with_its_variables),
        scratch_test(test_interrupted_write_is_not_repeated),
        scratch_test(test_compute_nodes_are_added_and_removed_down_to_one),
        scratch_test(test_crash_in_recovery_is_finding_that_keeps_only_needed_fault),
        scratch_test(test_finding_keeps_both_fault_and_interrupted_statement),
        scratch_test(test_script_loses_faults_while_private_clusters_are_busy),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
