/* Counts the fixed bugs that a run and sqlsmith find on an old server in the same time, and compares their rates. See
 * docs/speed.md. */
#include "generators/generator.h"
#include "harness/base/json.h"
#include "harness/base/options.h"
#include "harness/base/strutil.h"
#include "harness/base/subprocess.h"
#include "harness/checkers/registry.h"
#include "harness/executor/execute.h"
#include "harness/finding/signature.h"
#include "tests/bench/sqlsmith.h"

#include <inttypes.h>
#include <signal.h>

constexpr size_t UNCHECKED_CASE_COUNT = 4;

typedef struct Bench {
    Arena arena;
    const char *old_binary, *new_binary, *kafka, *output_directory, *empty_corpus;
    double seconds, rate_seconds;
    uint64_t seed;
    SqlsmithOptions sqlsmith;
} Bench;

/* Runs rwconform with `arguments` and `--risingwave binary`, and returns the summary that it writes under `name`. */
static json_t *run_rwconform(Bench *b, const char *name, const char *binary, Strings arguments, GError **error)
{
    Arena *a = &b->arena;
    const char *directory = arena_printf(a, "%s/%s", b->output_directory, name);
    const char *const common[] = {"--risingwave", binary, "--out", directory, "--kafka", b->kafka};
    Invocation invocation = {.death_signal = SIGTERM};
    vec_push(a, &invocation.argv, PROGRAM);
    vec_extend(a, &invocation.argv, &arguments);
    for (size_t i = 0; i < COUNT(common) - (b->kafka ? 0 : 2); i++)
        vec_push(a, &invocation.argv, common[i]);
    Subprocess *process = subprocess_start(&invocation, STDERR_FILENO, error);
    if (!process)
        return nullptr;
    while (!subprocess_wait(process, 0.2, nullptr) && !fiber_is_stopping())
        continue;
    subprocess_stop(process, 30);
    json_t *summary = json_load_file(arena_printf(a, "%s/summary.json", directory), 0, nullptr);
    if (json_is_true(json_object_get(summary, "complete")) && !fiber_is_stopping())
        return summary;
    json_decref(summary);
    (void)error_set(error, STATUS_INCOMPLETE, "rwconform did not complete %s", directory);
    return nullptr;
}

/* `option` and its `value` may be null. */
static json_t *run_campaign(Bench *b, const char *name, double seconds, const char *option, const char *value,
                            GError **error)
{
    Arena *a = &b->arena;
    Strings arguments =
        str_split(a, arena_printf(a, "run --time %.0fms --seed %" PRIu64, seconds * 1000, b->seed), ' ');
    if (option) {
        vec_push(a, &arguments, option);
        vec_push(a, &arguments, value);
    }
    return run_rwconform(b, name, b->old_binary, arguments, error);
}

static double get_number(const json_t *summary, const char *key)
{
    return json_number_value(json_object_get(summary, key));
}

static double get_rate(const json_t *summary, const char *key)
{
    return get_number(summary, key) / get_number(summary, "seconds");
}

/* Returns `field` of the bugs under `key`. `known` selects those that were given to the command or the new ones. */
static Strings list_bug_fields(Arena *a, const json_t *summary, const char *key, bool known, const char *field)
{
    Strings values = {};
    const json_t *findings = json_object_get(summary, key);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        if (g_strcmp0(json_get_string(a, finding, "category"), "bug") == 0
            && json_is_true(json_object_get(finding, "known")) == known)
            vec_push(a, &values, json_get_string(a, finding, field));
    }
    return values;
}

/* Prints and counts the findings of `run` that reproduce on the old server and pass on the new one. */
static bool count_fixed_bugs(Bench *b, const json_t *run, size_t *count, GError **error)
{
    Arena *a = &b->arena;
    Strings paths = list_bug_fields(a, run, "findings", false, "path"), arguments = str_split(a, "replay", ' ');
    if (!paths.len)
        return true;
    vec_each (path, &paths)
        vec_push(a, &arguments, arena_printf(a, "%s/run/%s", b->output_directory, *path));
    json_auto_t *old = run_rwconform(b, "replay-old", b->old_binary, arguments, error);
    json_auto_t *new = old ? run_rwconform(b, "replay-new", b->new_binary, arguments, error) : nullptr;
    Strings failing = list_bug_fields(a, old, "findings", true, "signature"), counted = {};
    Strings passing = list_bug_fields(a, new, "fixed", true, "signature"),
            titles = list_bug_fields(a, new, "fixed", true, "title");
    for (size_t i = 0; i < passing.len; i++)
        if (strlist_contains(&failing, passing.items[i]) && !strlist_contains(&counted, passing.items[i])) {
            vec_push(a, &counted, passing.items[i]);
            printf("rwconform: %s\n", titles.items[i]);
        }
    printf("rwconform found %zu bugs, of which %zu reproduce on the old server and %zu of those pass on the new one.\n",
           paths.len, failing.len, counted.len);
    *count = counted.len;
    return new;
}

static Target *open_server(const char *binary, GError **error)
{
    return target_open(&(TargetOptions){.risingwave = (char *)binary}, error);
}

/* Removes the failures for which sqlsmith_failure_recurs() on `target` is not `expected`. */
static void filter_failures(Target *target, SqlsmithResult *result, bool expected)
{
    for (size_t i = result->failures.len; i-- > 0;)
        if (sqlsmith_failure_recurs(target, &result->failures.items[i]) != expected)
            vec_remove(&result->failures, i);
}

/* Leaves in `result` the failures that recur on the old server and not on the new one. */
static bool measure_sqlsmith(Bench *b, SqlsmithResult *result, GError **error)
{
    g_autoptr(Target) old = open_server(b->old_binary, error);
    if (!old || !sqlsmith_run(&b->arena, old, &b->sqlsmith, result, error))
        return false;
    size_t found_count = result->failures.len;
    filter_failures(old, result, true);
    g_clear_pointer(&old, target_free);
    size_t recurring_count = result->failures.len;
    g_autoptr(Target) new = open_server(b->new_binary, error);
    if (!new)
        return false;
    filter_failures(new, result, false);
    vec_each (failure, &result->failures)
        printf("sqlsmith: %s\n",
               truncate_for_title(&b->arena, failure->cause ?: "a view differs from its batch query"));
    printf("sqlsmith found %zu bugs in %zu starts, of which %zu reproduce on the old server and %zu of those pass on "
           "the new one.\n",
           found_count, result->start_count, recurring_count, result->failures.len);
    return true;
}

typedef struct UncheckedRun {
    Target *target;
    GeneratorConfig generator;
    uint64_t seed, next_case, query_count;
    double deadline;
} UncheckedRun;

static Dispatch stop_at_deadline(void *context, const Step *, const Prediction *p, const Failure *)
{
    return fiber_get_time() >= ((UncheckedRun *)context)->deadline ? DISPATCH_STOP
           : p->known_bug                                          ? DISPATCH_SKIP
                                                                   : DISPATCH_SEND;
}

static void send_unchecked_cases(void *context, size_t)
{
    UncheckedRun *r = context;
    while (fiber_get_time() < r->deadline && !fiber_is_stopping() && !r->target->cluster.failure) {
        g_auto(Arena) a = {};
        GeneratedCase generated = generate_case(&a, choices_from_seed(r->seed, r->next_case++), r->generator);
        Script script = script_convert_case(&a, "a generated case", &generated.script);
        ExecuteOptions options = {.release = r->target->release,
                                  .checkers = checkers_select(&a, CHECKS_LIVENESS),
                                  .quick = true,
                                  .dispatch = stop_at_deadline,
                                  .context = r};
        Execution run = execute_script(&a, r->target, &script, &options);
        for (size_t i = 0; i < script.records.len; i++)
            r->query_count +=
                script.records.items[i].step.role == STEP_QUERY && run.steps[i].response.kind == RESPONSE_OK;
    }
}

/* Measures the batch queries a second that the server answers if nothing is compared. */
static bool measure_unchecked_rate(Bench *b, double *rate, GError **error)
{
    double start = fiber_get_time();
    g_autoptr(Target) target = open_server(b->old_binary, error);
    UncheckedRun r = {.target = target,
                      .generator.features = FEATURE(BATCH_QUERIES),
                      .seed = b->seed,
                      .deadline = start + b->rate_seconds};
    if (target)
        fiber_run_parallel(UNCHECKED_CASE_COUNT, UNCHECKED_CASE_COUNT, send_unchecked_cases, &r);
    *rate = (double)r.query_count / (fiber_get_time() - start);
    return target;
}

static void print_ratio(const char *name, double value, double baseline)
{
    printf("%-64s %9.2f %9.2f ", name, value, baseline);
    if (baseline > 0)
        printf("%8.2fx\n", value / baseline);
    else
        printf("%9s\n", "-");
}

static bool run_benchmark(Bench *b, GError **error)
{
    size_t fixed_count = 0;
    double unchecked_rate = 0;
    SqlsmithResult sqlsmith = {};
    json_auto_t *run = run_campaign(b, "run", b->seconds, "--corpus", b->empty_corpus, error);
    if (!run || !count_fixed_bugs(b, run, &fixed_count, error) || !measure_sqlsmith(b, &sqlsmith, error))
        return false;
    json_auto_t *usual = run_campaign(b, "default", b->rate_seconds, nullptr, nullptr, error);
    json_auto_t *views =
        usual ? run_campaign(b, "views", b->rate_seconds, "--features", "view-queries", error) : nullptr;
    json_auto_t *queries =
        views ? run_campaign(b, "queries", b->rate_seconds, "--features", "batch-queries", error) : nullptr;
    if (!queries || !measure_unchecked_rate(b, &unchecked_rate, error))
        return false;
    double sqlsmith_rate = (double)sqlsmith.nonempty_view_count / b->seconds;
    printf("\nSeed %-59" PRIu64 " %9s %9s %9s\n", b->seed, "rwconform", "baseline", "ratio");
    print_ratio("Fixed bugs, against sqlsmith", (double)fixed_count, (double)sqlsmith.failures.len);
    print_ratio("Non-empty views a second, default run, against sqlsmith", get_rate(usual, "distinct_views_nonempty"),
                sqlsmith_rate);
    print_ratio("Non-empty views a second, view-queries only, against sqlsmith",
                get_rate(views, "distinct_views_nonempty"), sqlsmith_rate);
    print_ratio("Batch queries a second, against the server unchecked", get_rate(queries, "reference_queries"),
                unchecked_rate);
    print_ratio("Seconds of the run, against --time", get_number(run, "seconds"), b->seconds);
    printf("\nLongest time with nothing compared: %.1f s\nrwconform's CPU: %.1f%% of one core\nIts peak memory: %.0f "
           "MiB\n",
           get_number(run, "longest_idle_seconds"), 100 * get_rate(run, "cpu_seconds"),
           get_number(run, "peak_memory_kib") / 1024);
    return true;
}

int main(int argc, char **argv)
{
    g_autofree char *old = nullptr, *new = nullptr, *sqlsmith = nullptr, *source = nullptr, *kafka = nullptr;
    g_autofree char *time = nullptr, *rate_time = nullptr, *seed = nullptr, *output_directory = nullptr;
    const GOptionEntry entries[] = {
        OPTION_TEXT("old", &old, "BINARY", "The RisingWave to find bugs in and to measure"),
        OPTION_TEXT("new", &new, "BINARY", "A later RisingWave, on which a finding must pass to be counted"),
        OPTION_TEXT("sqlsmith", &sqlsmith, "BINARY", "RisingWave's sqlsmith"),
        OPTION_TEXT("sqlsmith-source", &source, "DIR", "Its source directory, src/tests/sqlsmith"),
        OPTION_TEXT("time", &time, "DURATION", "Time for each tool to find bugs (default: 1h)"),
        OPTION_TEXT("rate-time", &rate_time, "DURATION", "Time for each of the four rate measurements (default: 3m)"),
        OPTION_TEXT("seed", &seed, "N", "The generator seed (default: a random seed)"),
        OPTION_TEXT("kafka", &kafka, "HOST:PORT", "A broker for rwconform's runs"),
        OPTION_TEXT("out", &output_directory, "DIR", "A new output directory (default: rwconform-bench-out)"),
        {}};
    Bench b = {.seconds = 3600, .rate_seconds = 180, .seed = g_random_int()};
    if (!options_parse(&argc, &argv, nullptr, "Compare the bugs and the rates of rwconform and sqlsmith.", entries)
        || !option_parse_duration("time", time, &b.seconds)
        || !option_parse_duration("rate-time", rate_time, &b.rate_seconds)
        || !option_parse_number("seed", seed, 0, INT64_MAX, &b.seed))
        return STATUS_USAGE;
    if (!old || !new || !sqlsmith || !source)
        return cli_fail(STATUS_USAGE, "specify --old, --new, --sqlsmith and --sqlsmith-source");
    g_autofree char *config_path = g_build_filename(source, "config.yml", nullptr);
    const char *const inputs[] = {old, new, sqlsmith, config_path};
    for (size_t i = 0; i < COUNT(inputs); i++)
        if (!g_file_test(inputs[i], G_FILE_TEST_IS_REGULAR))
            return cli_fail(STATUS_USAGE, "%s is not a file", inputs[i]);
    b.output_directory = output_directory ?: "rwconform-bench-out";
    g_autofree char *corpus = g_build_filename(b.output_directory, "empty-corpus", nullptr);
    if (g_file_test(b.output_directory, G_FILE_TEST_EXISTS) || g_mkdir_with_parents(corpus, 0777) != 0)
        return cli_fail(STATUS_USAGE, "the output directory %s exists or cannot be created", b.output_directory);
    b.old_binary = old;
    b.new_binary = new;
    b.kafka = kafka;
    b.empty_corpus = corpus;
    b.sqlsmith =
        (SqlsmithOptions){sqlsmith, source, arena_printf(&b.arena, "%s/sqlsmith", b.output_directory), b.seconds};
    fiber_catch_signals();
    g_autoptr(GError) error = nullptr;
    Status status = run_benchmark(&b, &error) ? STATUS_CLEAN : error_print(error);
    arena_free(&b.arena);
    return status;
}
