/* Compares execution strategies on one server with the same generated statements. See docs/speed.md. */
#include "harness/base/json.h"
#include "harness/base/strutil.h"
#include "harness/checkers/registry.h"
#include "harness/commands/option_features.h"
#include "harness/commands/target_options.h"
#include "harness/executor/execute.h"
#include "harness/executor/objects.h"
#include "harness/script/sessions.h"
#include "harness/target/order.h"
#include "harness/target/recording.h"
#include "harness/triage/campaign.h"

#include <time.h>

constexpr size_t CONNECTION_COUNT = 8;

typedef struct Bench {
    Arena arena;
    Target *target;
    const char *output_directory;
    double seconds;
    uint64_t seed, next;
    GeneratorConfig generator;
    Recording recording; /* of the default run */
} Bench;

typedef struct Rate {
    double statements, jobs, seconds;
} Rate;

/* A short measurement may complete no statement or job. */
static const char *format_ratio(Arena *a, double dividend, double divisor)
{
    return divisor > 0 ? arena_printf(a, "%.2f", dividend / divisor) : "an unknown number of";
}

static void print_rate(const char *name, Rate r)
{
    printf("%-52s %8.2f %8.2f\n", name, r.statements / r.seconds, r.jobs / r.seconds);
    (void)fflush(stdout);
}

static bool generate_next_case(void *bench, Arena *a, Script *script)
{
    Bench *b = bench;
    GeneratedCase generated = generate_case(a, choices_from_seed(b->seed, b->next++), b->generator);
    *script = script_convert_case(a, "a generated case", &generated.script);
    return true;
}

static Dispatch dispatch_unless_known_bug(void *deadline, const Step *, const Prediction *p, const Failure *)
{
    return fiber_get_time() >= *(double *)deadline ? DISPATCH_STOP : p->known_bug ? DISPATCH_SKIP : DISPATCH_SEND;
}

/* Uses one connection and a real CREATE and DROP per statement, with a schema per statement or per case. */
static Rate measure_serial(Bench *b, bool schema_per_statement)
{
    ExecuteOptions options = {.release = b->target->release,
                              .checkers = checkers_select(&b->target->arena, CHECKS_RESPONSES),
                              .dispatch = dispatch_unless_known_bug};
    Rate rate = {};
    /* A single-statement case always runs to completion, so that its setup cost yields a statement. */
    double start = fiber_get_time(), deadline = schema_per_statement ? G_MAXDOUBLE : start + b->seconds;
    options.context = &deadline;
    for (b->next = 0; fiber_get_time() - start < b->seconds && !fiber_is_stopping() && !b->target->cluster.failure;) {
        g_auto(Arena) a = {};
        Script full_script, prefix = {};
        generate_next_case(b, &a, &full_script);
        vec_each (record, &full_script.records) {
            vec_push(&a, &prefix.records, *record);
            if (schema_per_statement && record->step.role == STEP_STANDALONE)
                break;
        }
        Execution run = execute_script(&a, b->target, &prefix, &options);
        rate.statements += (double)run.counters.compared;
        rate.jobs += (double)run.counters.jobs_created;
    }
    rate.seconds = fiber_get_time() - start;
    return rate;
}

static Rate measure_default_run(Bench *b, const char *recording, double *cpu_seconds)
{
    g_autoptr(GError) error = nullptr;
    CampaignOptions options = {.target = b->target,
                               .release = b->target->release,
                               .output_directory = b->output_directory,
                               .recording_path = recording,
                               .quiet = true,
                               .seconds = b->seconds,
                               .seed = b->seed};
    Campaign *campaign = campaign_open(&options, &error);
    if (!campaign)
        exit(error_print(error));
    b->next = 0;
    clock_t before = clock();
    campaign_run(campaign, generate_next_case, b);
    (void)campaign_close(campaign);
    *cpu_seconds = (double)(clock() - before) / CLOCKS_PER_SEC;
    json_auto_t *summary = json_load_file(arena_printf(&b->arena, "%s/summary.json", b->output_directory), 0, nullptr);
    return (Rate){json_number_value(json_object_get(summary, "compared")),
                  json_number_value(json_object_get(summary, "jobs_created")),
                  json_number_value(json_object_get(summary, "seconds"))};
}

/* State for resending one recorded case without prediction or comparison. */
typedef struct CaseResender {
    Arena arena;
    CaseEnvironment *env;
    const RecordedScript *recorded;
    size_t next, end; /* the range of standalone statements not yet sent */
} CaseResender;

static void send_sql(CaseResender *b, const char *sql, unsigned connection, bool other_database)
{
    Request request = {.sql = sql, .connection = connection, .other_database = other_database, .timeout = 60};
    (void)b->env->target->ops->execute(b->env, &b->arena, &request);
}

static void resend_step(CaseResender *b, size_t i, unsigned slot)
{
    const Step *step = &b->recorded->script.records.items[i].step;
    const RecordedStep *actual = &b->recorded->steps[i];
    const char *sql = expand_placeholders(&b->arena, step->sql, b->env->database, b->env->kafka);
    const char *created_object =
        str_match_group(&b->arena, sql, "^CREATE ((?:MATERIALIZED VIEW|SINK) (?:\"[^\"]+\"|[\\w.])+)");
    unsigned connection = step->connection + (1000 * slot);
    if (actual->explained.kind != RESPONSE_NONE)
        send_sql(b, arena_printf(&b->arena, EXPLAIN_ORDER "%s", sql), connection, step->other_database);
    if (actual->response.kind != RESPONSE_NONE)
        send_sql(b, sql, connection, step->other_database);
    if (step->role == STEP_STANDALONE && actual->response.kind == RESPONSE_OK && created_object)
        send_sql(b, arena_printf(&b->arena, "DROP %s", created_object), connection, step->other_database);
}

static void resend_standalone_steps(void *resender, size_t slot)
{
    CaseResender *b = resender;
    while (b->next < b->end)
        resend_step(b, b->next++, slot);
}

static void resend_current_step(void *resender, size_t slot)
{
    CaseResender *b = resender;
    resend_step(b, b->next, slot);
}

static void configure_small_jobs(void *resender, size_t slot)
{
    send_sql(resender, MIN_PARALLELISM_SQL, 1000 * slot, false);
}

static void resend_case(void *bench, size_t n)
{
    const Bench *r = bench;
    CaseResender b = {.recorded = &r->recording.scripts.items[n]};
    const Script *script = &b.recorded->script;
    if (!(b.env = r->target->ops->open(r->target, script)))
        return;
    fiber_run_parallel(CONNECTION_COUNT, CONNECTION_COUNT, configure_small_jobs, &b);
    while (b.next < script->records.len) {
        for (b.end = b.next; b.end < script->records.len && script->records.items[b.end].step.role == STEP_STANDALONE;)
            b.end++;
        if (b.end > b.next) {
            fiber_run_parallel(CONNECTION_COUNT, CONNECTION_COUNT, resend_standalone_steps, &b);
            continue;
        }
        fiber_run_parallel(g_str_has_prefix(script->records.items[b.next].step.sql, "SET ") ? CONNECTION_COUNT : 1,
                           CONNECTION_COUNT, resend_current_step, &b);
        b.next++;
    }
    (void)r->target->ops->close(b.env, &b.arena);
    arena_free(&b.arena);
}

static Rate measure_server_limit(Bench *b, const char *recording, Rate run)
{
    g_autoptr(GError) error = nullptr;
    if (!recording_load(&b->arena, recording, &b->recording, &error))
        exit(error_print(error));
    Rate best = {};
    for (size_t concurrency = 1; concurrency <= 4; concurrency *= 2) {
        double start = fiber_get_time();
        fiber_run_parallel(b->recording.scripts.len, concurrency, resend_case, b);
        run.seconds = fiber_get_time() - start;
        print_rate(
            arena_printf(&b->arena, "The same statements unchecked, %zu connections", concurrency * CONNECTION_COUNT),
            run);
        best = best.seconds > 0 && best.seconds < run.seconds ? best : run;
    }
    return best;
}

static void compare_strategies(Bench *b)
{
    printf("%s (%s)\n%-52s %8s %8s\n", b->target->name, b->target->version, "Strategy", "stmts/s", "jobs/s");
    Rate single = measure_serial(b, true);
    print_rate("Case at a time", single);
    Rate serial = measure_serial(b, false);
    print_rate("One schema, CREATE and DROP, 1 connection", serial);
    const char *recording = arena_printf(&b->arena, "%s/sent.jsonl", b->output_directory);
    double cpu_seconds;
    Rate run = measure_default_run(b, recording, &cpu_seconds);
    print_rate("rwconform run", run);
    Rate limit = measure_server_limit(b, recording, run);
    Arena *a = &b->arena;
    printf("\nrun: %s times the statements of case at a time, %s times the jobs of one connection, %s times the "
           "server's limit\nrwconform's CPU: %.1f%% of one core\n",
           format_ratio(a, run.statements * single.seconds, single.statements * run.seconds),
           format_ratio(a, run.jobs * serial.seconds, serial.jobs * run.seconds),
           format_ratio(a, run.statements * limit.seconds, limit.statements * run.seconds),
           100 * cpu_seconds / run.seconds);
}

int main(int argc, char **argv)
{
    g_auto(TargetOptions) target_options = {};
    g_autofree char *time = nullptr, *feature_list = nullptr, *seed = nullptr, *output_directory = nullptr;
    const GOptionEntry entries[] = {
        OPTION_TEXT("time", &time, "DURATION", "Time per strategy (default: 30s)"),
        OPTION_TEXT("seed", &seed, "N", "The generator seed (default: 1)"),
        OPTION_TEXT("out", &output_directory, "DIR", "Output directory (default: rwconform-out)"),
        OPTION_FEATURES(&feature_list),
        TARGET_OPTIONS(&target_options),
        {}};
    Bench b = {.seconds = 30, .seed = 1};
    Features features;
    if (!options_parse(&argc, &argv, nullptr, "Measure rwconform against slower strategies and the server's limit.",
                       entries)
        || !option_parse_duration("time", time, &b.seconds) || !option_parse_number("seed", seed, 0, INT64_MAX, &b.seed)
        || !option_parse_features(feature_list ? feature_list : "ring2", &features))
        return STATUS_USAGE;
    fiber_catch_signals();
    g_autoptr(GError) error = nullptr;
    g_autoptr(Target) target = b.target = target_open(&target_options, &error);
    if (!target)
        return error_print(error);
    if (!target->live || !target->disposable)
        return cli_fail(STATUS_USAGE, "the benchmark creates jobs, so it needs --risingwave, --spawn or --disposable");
    b.output_directory = output_directory ? output_directory : "rwconform-out";
    b.generator.features = target->kafka ? features : features & ~FEATURE(SHARED_SOURCES);
    compare_strategies(&b);
    arena_free(&b.arena);
    return STATUS_CLEAN;
}
