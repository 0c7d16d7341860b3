/* The layout, the memory and the lifetime of a cluster that is started from a binary. */
#include "harness/target/layout.h"
#include "harness/target/machine.h"
#include "tests/harness/clusters.h"

constexpr uint64_t MIB = 1 << 20;

static void test_memory_is_least_limit_of_cgroup_and_its_ancestors(void **)
{
    scratch_write_file("v2/proc/self/cgroup", "0::/pod/job\n");
    scratch_write_file("v2/sys/fs/cgroup/pod/job/memory.max", "max\n");
    scratch_write_file("v2/sys/fs/cgroup/pod/memory.max", "209715200\n");
    scratch_write_file("v2/sys/fs/cgroup/memory.max", "314572800\n");
    assert_int_equal(machine_get_memory_bytes("v2"), 200 * MIB);
    /* A container mounts its own cgroup at the root. */
    scratch_write_file("v1/proc/self/cgroup", "4:memory:/docker/id\n0::/\n");
    scratch_write_file("v1/sys/fs/cgroup/memory/memory.limit_in_bytes", "104857600\n");
    assert_int_equal(machine_get_memory_bytes("v1"), 100 * MIB);
    assert_int_equal(machine_get_memory_bytes("none"), sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

static void test_compute_node_budget_fits_machine(void **state)
{
    static const struct {
        uint64_t machine_mib;
        unsigned compute_count;
        uint64_t expected_mib;
    } CASES[] = {{900, 0, 900}, {2048, 0, 1024}, {12288, 0, 4096}, {12288, 2, 2048}, {65536, 0, 6144}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        ClusterSpec cluster = {.layout.compute_count = CASES[i].compute_count,
                               .memory_bytes = CASES[i].machine_mib * MIB};
        Strings arguments = layout_build_arguments(*state, &cluster, &(NodeSpec){.kind = NODE_COMPUTE});
        const char *bytes = str_match_group(*state, vec_last(&arguments), "--total-memory-bytes (\\d+)");
        assert_int_equal(g_ascii_strtoull(bytes, nullptr, 10), CASES[i].expected_mib * MIB);
    }
}

static void test_invalid_layout_is_usage_error(void **state)
{
    expect_failure(state, 2, "run --risingwave x --cluster distributed:0", "1 to 8 compute nodes");
    expect_failure(state, 2, "run --risingwave x --cluster disk", "not 'disk'");
    expect_failure(state, 2, "run --recording x --cluster persistent", "--cluster requires --risingwave");
}

static bool has_running_node(void **state)
{
    Strings starts = str_split(*state, read_contents(state, "starts.log"), '\n');
    vec_each (line, &starts)
        if (g_file_test(arena_printf(*state, "/proc/%s/cwd", str_match_group(*state, *line, "^(\\d+)")),
                        G_FILE_TEST_EXISTS))
            return true;
    return false;
}

static bool is_directory_empty(void **state, const char *path)
{
    Strings entries = {};
    return directory_list(*state, path, &entries, nullptr) && !entries.len;
}

static void test_distributed_cluster_listens_on_loopback_and_leaves_nothing(void **state)
{
    write_cluster_script(state, "server", "", nullptr);
    scratch_write_file("x.sql", VIEW_SQL);
    assert_int_equal(mkdir("tmp", 0700), 0);
    GPid run = spawn_shell("TMPDIR=$PWD/tmp exec \"$0\" replay x.sql --risingwave ./server --release 3.2.0-alpha "
                           "--cluster distributed:3 >log");
    assert_int_equal(signal_and_wait(run, 0), 0);
    assert_int_equal(count_in_file(state, "starts.log", "\n"), 6);
    assert_int_equal(count_in_file(state, "starts.log", "--compute-opts"), 3);
    assert_int_equal(count_in_file(state, "starts.log", "hummock+fs://"), 1);
    assert_int_equal(count_in_file(state, "starts.log", "-addr 127.0.0.1:"), 12);
    assert_false(has_running_node(state));
    assert_true(is_directory_empty(state, "tmp"));
}

static void test_killed_run_leaves_no_node_and_no_directory(void **state)
{
    write_cluster_script(state, "server", "MOCK_STALL=^CREATE.MAT", nullptr);
    scratch_write_file("x.sql", VIEW_SQL);
    scratch_write_file("statements.log", "");
    assert_int_equal(mkdir("tmp", 0700), 0);
    GPid run = spawn_shell(
        "TMPDIR=$PWD/tmp exec \"$0\" replay x.sql --risingwave ./server --release 3.2.0-alpha --cluster distributed");
    wait_until(count_in_file(state, "statements.log", "INSERT INTO a"));
    assert_false(is_directory_empty(state, "tmp"));
    signal_and_wait(run, SIGKILL);
    wait_until(!has_running_node(state) && is_directory_empty(state, "tmp"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_memory_is_least_limit_of_cgroup_and_its_ancestors),
        scratch_test(test_compute_node_budget_fits_machine),
        scratch_test(test_invalid_layout_is_usage_error),
        scratch_test(test_distributed_cluster_listens_on_loopback_and_leaves_nothing),
        scratch_test(test_killed_run_leaves_no_node_and_no_directory),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
