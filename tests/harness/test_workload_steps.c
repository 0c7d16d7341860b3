/* Concurrent steps: their file format, their scheduling and their reduction. */
#include "generators/generator.h"
#include "harness/checkers/registry.h"
#include "harness/executor/execute.h"
#include "harness/reducer/workload.h"
#include "harness/script/slt.h"
#include "harness/target/kafka.h"
#include "tests/testing.h"

static Script build_script(Arena *a, const Step *steps, size_t count)
{
    return script_convert_case(a, "test", &(Case){{(Step *)steps, count, 0}});
}

static void test_schedule_survives_slt_round_trip(void **)
{
    g_auto(Arena) a = {};
    const Step steps[] = {{.sql = "SELECT 1", .connection = 3, .concurrent = true, .delay_ms = 300, .topic = 2},
                          {.sql = "FLUSH", .delay_ms = 1500}};
    Script script = build_script(&a, steps, COUNT(steps)), read;
    vec_each (record, &script.records)
        record->expect.kind = EXPECT_OK;
    const char *text = slt_write(&a, &script);
    assert_non_null(strstr(text, "# replay: concurrent, after 300ms, produce to topic 2\nconnection c3\n"));
    assert_non_null(strstr(text, "sleep 1500ms\n"));
    assert_true(slt_read(&a, "test.slt", text, strlen(text), &read, nullptr));
    Script stripped = script_strip_expectations(&a, &read);
    assert_int_equal(script_hash(&stripped), script_hash(&script));
    assert_int_equal(stripped.records.items[0].step.topic, 2);
}

static const TargetOps *model_ops;

static Response execute_slowly(CaseEnvironment *environment, Arena *a, const Request *request)
{
    fiber_sleep(strstr(request->sql, "slow") ? 0.2 : 0);
    return model_ops->execute(environment, a, request);
}

static void test_script_continues_while_connection_keeps_order(void **)
{
    g_auto(Arena) a = {};
    g_autoptr(Target) target = target_open_model(RELEASE_COUNT - 1, false, nullptr);
    TargetOps ops = *(model_ops = target->ops);
    ops.execute = execute_slowly;
    target->ops = &ops;
    target->live = true;
    const Step steps[] = {{.sql = "SELECT 'slow'", .connection = 1, .concurrent = true},
                          {.sql = "SELECT 1", .connection = 1, .concurrent = true},
                          {.sql = "SELECT 2"},
                          {.sql = "SELECT 3", .connection = 1},
                          {.sql = "SELECT 'slow'", .connection = 2, .concurrent = true}};
    Script script = build_script(&a, steps, COUNT(steps));
    Execution run = execute_script(&a, target, &script, &(ExecuteOptions){.release = target->release});
    assert_true(run.finished);
    assert_true(run.steps[2].timing.sent_at < run.steps[0].timing.completed_at);
    assert_true(run.steps[1].timing.sent_at >= run.steps[0].timing.completed_at);
    assert_true(run.steps[3].timing.sent_at >= run.steps[1].timing.completed_at);
    assert_true(run.steps[4].timing.completed_at > run.steps[3].timing.completed_at);
    target->ops = model_ops;
}

static void test_rows_become_csv(void **)
{
    g_auto(Arena) a = {};
    const char *cells[] = {"1", nullptr, "a,\"b\""};
    Response rows = {.column_count = COUNT(cells), .cells = {cells, COUNT(cells), 0}};
    assert_string_equal(kafka_format_csv(&a, &rows, 0), "1,,\"a,\"\"b\"\"\"");
}

/* The failure needs the view `context` with its table, then a pause of it, and then an insert. */
static bool has_pause_before_insert(void *context, const Script *script)
{
    g_auto(Arena) a = {};
    const char *const needed[] = {"CREATE TABLE", arena_printf(&a, "VIEW %s ", (const char *)context),
                                  arena_printf(&a, "%s SET BACKFILL_RATE_LIMIT = 0", (const char *)context),
                                  "INSERT INTO"};
    size_t found_count = 0;
    vec_each (record, &script->records)
        found_count += found_count < COUNT(needed) && strstr(record->step.sql, needed[found_count]);
    return found_count == COUNT(needed);
}

static void test_reducer_removes_jobs_writers_and_rows(void **)
{
    g_auto(Arena) a = {};
    Script script = {};
    for (unsigned number = 0; !has_pause_before_insert("m3", &script) || script.records.len < 100; number++) {
        assert_true(number < 200);
        GeneratedCase generated =
            generate_case(&a, choices_from_seed(1, number), (GeneratorConfig){.features = FEATURE(WORKLOADS)});
        script = script_convert_case(&a, "test", &generated.script);
    }
    Reducer reducer = {.test = has_pause_before_insert, .context = "m3", .concurrency = 2};
    Script reduced = reduce_workload(&a, &reducer, &script, "m3");
    assert_true(has_pause_before_insert("m3", &reduced));
    assert_true(reduced.records.len <= 8);
    assert_true(reducer.test_count < 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_schedule_survives_slt_round_trip),
        cmocka_unit_test(test_script_continues_while_connection_keeps_order),
        cmocka_unit_test(test_rows_become_csv),
        cmocka_unit_test(test_reducer_removes_jobs_writers_and_rows),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
