/* Runs an engine's jobs for the configured duration, and maintains the output directory. */
#include "fuzz/driver/driver.h"

#include <sys/file.h>
#include <sys/mman.h>

constexpr double TICK_SECONDS = 0.1;
constexpr double REPORT_SECONDS = 30;
/* libFuzzer exits on each crash. A crash that recurs this often blocks further progress. */
constexpr unsigned MAX_RESTARTS = 40;

typedef struct Job {
    Subprocess *process; /* null while the job is not running */
    uint64_t inputs_at_start;
} Job;

static const char *get_log_path(FuzzRun *f, unsigned job)
{
    return fuzz_format(f, "%s/%s-%s-%u.log", f->output_dir, f->target->name, f->engine->name, job + 1);
}

static bool map_counters(FuzzRun *f, unsigned job, GError **error)
{
    const char *path = fuzz_format(f, "%s/counters%u", f->temp_dir, job);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    void *memory = fd >= 0 && (errno = posix_fallocate(fd, 0, sizeof(FuzzCounters))) == 0
                       ? mmap(nullptr, sizeof(FuzzCounters), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    int error_number = errno;
    if (fd >= 0)
        close(fd);
    f->counters[job] = memory == MAP_FAILED ? nullptr : memory;
    return f->counters[job]
           || error_set(error, STATUS_INCOMPLETE, "cannot write %s: %s", path, g_strerror(error_number));
}

FuzzCounters fuzz_sum_counters(const FuzzRun *f)
{
    FuzzCounters total = {};
    for (unsigned job = 0; f->counters && job < f->job_count && f->counters[job]; job++) {
        const FuzzCounters *t = f->counters[job];
        total.inputs += t->inputs;
        total.predicted += t->predicted;
        total.expect_accepted += t->expect_accepted;
        total.expect_unknown += t->expect_unknown;
        for (size_t i = 0; i < COUNT(t->grammar_rules); i++)
            total.grammar_rules[i] += t->grammar_rules[i];
        for (size_t i = 0; i < COUNT(t->oracle_rules); i++)
            total.oracle_rules[i] += t->oracle_rules[i];
    }
    return total;
}

static bool start_job(FuzzRun *f, Job *job, unsigned index, uint64_t seed, double deadline, GError **error)
{
    Invocation command =
        f->engine->build_fuzz_command(f, index, seed, (unsigned)fmin(ceil(deadline - fiber_get_time()) + 1, INT32_MAX));
    ADD_ARGS(f, &command.env, fuzz_format(f, ENV_COUNTERS "=%s/counters%u", f->temp_dir, index),
             fuzz_format(f, ENV_TEMP_DIR "=%s/job%u", f->temp_dir, index));
    if (f->campaign)
        ADD_ARGS(f, &command.env, fuzz_format(f, ENV_SOCKET "=%s/socket", f->temp_dir));
    job->inputs_at_start = f->counters[index]->inputs;
    job->process = child_start(command, get_log_path(f, index), error);
    return job->process;
}

/* Processes the engine's outputs in `work_dir`, including those of a killed campaign. */
static bool process_outputs(FuzzRun *f, GError **error)
{
    Strings crash_files = {};
    f->engine->collect_outputs(f, &crash_files);
    if (!fuzz_triage_files(f, crash_files, error))
        return false;
    /* A stop signal interrupts triage, so the crash files are kept for the next run. */
    if (!fiber_is_stopping() || !crash_files.len)
        directory_remove(f->work_dir);
    g_mkdir_with_parents(fuzz_format(f, "%s/crashes", f->work_dir), 0777);
    return true;
}

static bool supervise_jobs(FuzzRun *f, Job *jobs, GError **error)
{
    double start = fiber_get_time(), deadline = start + f->seconds, next_report = start + REPORT_SECONDS;
    for (unsigned starts = 0; fiber_get_time() < deadline && !fiber_is_stopping();) {
        for (unsigned i = 0; i < f->job_count; i++) {
            if (jobs[i].process && !subprocess_wait(jobs[i].process, 0, nullptr))
                continue;
            bool failed_to_start = jobs[i].process && f->counters[i]->inputs == jobs[i].inputs_at_start;
            subprocess_stop(g_steal_pointer(&jobs[i].process), 0);
            if (failed_to_start)
                return error_set(error, STATUS_INCOMPLETE, "%s ran no input; %s: %s", f->engine->title,
                                 get_log_path(f, i), find_log_error(&f->arena, get_log_path(f, i)));
            if (starts == f->job_count + MAX_RESTARTS) {
                cli_warn("%s has exited %u times, so the campaign ends early", f->engine->title, MAX_RESTARTS);
                return true;
            }
            if (!start_job(f, &jobs[i], i, f->seed + starts++, deadline, error))
                return false;
        }
        if (f->campaign)
            relay_serve(f, TICK_SECONDS);
        else
            fiber_sleep(TICK_SECONDS);
        if (f->server && f->server->cluster.failure)
            break;
        if (fiber_get_time() >= next_report) {
            double seconds = fiber_get_time() - start, inputs = (double)fuzz_sum_counters(f).inputs;
            cli_warn("%.0f s: %.0f inputs, %.0f per second", seconds, inputs, inputs / seconds);
            next_report = fiber_get_time() + REPORT_SECONDS;
        }
    }
    return true;
}

static void add_seeds(FuzzRun *f)
{
    Strings seeds = fuzz_list_files(&f->arena, fuzz_format(f, "%s/corpus/seeds/%s", f->source_dir, f->target->kind));
    for (size_t i = 0; !f->no_seeds && i < seeds.len; i++)
        fuzz_import_file(seeds.items[i], f->corpus);
    /* AFL++ requires at least one input. */
    const char *minimal_seed = fuzz_format(f, "%s/minimal", f->temp_dir);
    if (g_file_set_contents(minimal_seed, "\n", 1, nullptr))
        fuzz_import_file(minimal_seed, f->corpus);
}

static bool run_phases(FuzzRun *f, GError **error)
{
    f->counters = arena_array(&f->arena, FuzzCounters *, f->job_count);
    for (unsigned job = 0; job < f->job_count; job++)
        if (!map_counters(f, job, error))
            return false;
    add_seeds(f);
    /* Replay the corpus: the code may have changed since it was built, and engines do not report every failing seed. */
    if (!process_outputs(f, error) || !fuzz_triage_files(f, fuzz_list_files(&f->arena, f->corpus), error)
        || (f->campaign && !relay_open(f, error)))
        return false;
    fuzz_load_history(f);
    Job *jobs = arena_array(&f->arena, Job, f->job_count);
    double start = fiber_get_time();
    bool ran = supervise_jobs(f, jobs, error);
    if (f->campaign)
        close(f->listener);
    for (unsigned i = 0; i < f->job_count; i++)
        if (jobs[i].process)
            child_wait(jobs[i].process, 0);
    f->engine_seconds = fiber_get_time() - start;
    fuzz_save_history(f);
    if (!ran || !process_outputs(f, error))
        return false;
    if (f->sanitizers && !f->engine->checks_leaks
        && !fuzz_triage_files(f, fuzz_list_files(&f->arena, f->corpus), error))
        return false;
    return f->target->dictionary || fiber_is_stopping() || fuzz_minimize_corpus(f, error);
}

bool fuzz_run_campaign(FuzzRun *f, GError **error)
{
    f->corpus = fuzz_format(f, "%s/corpus/%s", f->output_dir, f->target->kind);
    f->work_dir = fuzz_format(f, "%s/work/%s-%s", f->output_dir, f->target->kind, f->engine->name);
    int lock = g_mkdir_with_parents(f->corpus, 0777) == 0 ? open(f->output_dir, O_RDONLY | O_CLOEXEC) : -1;
    if (lock < 0)
        return error_set(error, STATUS_INCOMPLETE, "cannot create %s: %s", f->corpus, g_strerror(errno));

    g_autoptr(GError) temp_error = nullptr;
    g_autofree char *temp_dir = g_dir_make_tmp("rwconform-fuzz-XXXXXX", &temp_error);
    f->temp_dir = temp_dir;
    bool done = (temp_dir || error_set(error, STATUS_INCOMPLETE, "%s", temp_error->message))
                && (flock(lock, LOCK_EX | LOCK_NB) == 0
                    || error_set(error, STATUS_USAGE,
                                 "another campaign is using %s; choose another --out, or use --jobs", f->output_dir))
                && run_phases(f, error);
    if (temp_dir)
        directory_remove(temp_dir);
    close(lock);
    return done;
}
