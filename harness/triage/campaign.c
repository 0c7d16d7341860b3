#include "harness/checkers/registry.h"
#include "harness/executor/record.h"
#include "harness/executor/unchecked.h"
#include "harness/target/cluster.h"
#include "harness/triage/private.h"

#include <inttypes.h>

constexpr double PROGRESS_INTERVAL_SECONDS = 30;

struct Campaign {
    CampaignContext context;
    Scheduler *scheduler;
    Dispatcher *dispatcher;
    FindingStore *store;
    TriageQueue *queue;
    Recorder *recorder;
    Map failed_case_kinds; /* maps the name of a case with a failure to its CaseKind */

    /* The state of one call of campaign_run: */
    ScriptSource source;
    void *source_context;
    bool exhausted, finished;
    Condition on_finish;
    double compared_at;      /* when a case last compared a statement or rows */
    uint64_t compared_count; /* of statements, including those of the running cases */
    NewPlanShapes new_shapes;
};

/* The context of the executor's callbacks for one case. */
typedef struct RunningCase {
    Campaign *campaign;
    ScheduledServer *server;
    CaseKind kind;
    ExecutionCounters counters; /* at the last callback */
} RunningCase;

void campaign_add_note(Campaign *c, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    strlist_add_unique(&c->context.arena, &c->context.summary.notes, arena_vprintf(&c->context.arena, format, args));
    va_end(args);
}

static void campaign_free(Campaign *c)
{
    triage_free_targets(c->queue);
    scheduler_free_targets(c->scheduler);
    arena_free(&c->context.arena);
    g_free(c);
}

Campaign *campaign_open(const CampaignOptions *options, GError **error)
{
    Campaign *campaign = g_new0(Campaign, 1);
    CampaignContext *c = &campaign->context;
    Arena *a = &c->arena;
    c->options = *options;
    c->options.output_directory = str_copy(a, options->output_directory);
    campaign_set_deadlines(c);
    c->summary = (Summary){.seed = options->seed, .shard = options->shard};
    c->summary.replay_arguments = str_copy(a, options->replay_arguments);
    c->summary.grammar_rules = arena_array(a, uint64_t, grammar_count_rules());
    summary_init(&c->summary, a, options->target, options->release);

    campaign->scheduler = scheduler_new(c);
    campaign->dispatcher = dispatcher_new(c);
    campaign->store = store_open(c, error);
    campaign->queue = triage_queue_new(c, campaign->scheduler, campaign->store);
    if (campaign->store && summary_write(&c->summary, c->options.output_directory, error)
        && (!options->recording_path
            || (campaign->recorder = recorder_open(options->recording_path, options->target, error))))
        return campaign;
    campaign_free(campaign);
    return nullptr;
}

GeneratorConfig campaign_configure_generator(Campaign *c, Features requested)
{
    const Target *t = c->context.options.target;
    if (!t->kafka && requested & FEATURE(SHARED_SOURCES)) {
        campaign_add_note(c, "Shared sources were skipped because no broker is configured. Pass --kafka to test them.");
        requested &= ~FEATURE(SHARED_SOURCES);
    }
    if (!t->disposable)
        requested &= ~FEATURES_DISPOSABLE;
    if (t->live && requested & FEATURE(WORKLOADS) && (!t->binary || c->recorder || t->release < RELEASE_2_8)) {
        campaign_add_note(
            c, "No concurrent workload ran, which needs --risingwave with 2.8 or later and excludes --record.");
        requested &= ~(FEATURE(WORKLOADS) | FEATURE(FAILURES));
    }
    if (t->live && requested & FEATURE(FAILURES) && (!t->binary || c->recorder)) {
        campaign_add_note(c, "No failure was injected, which needs --risingwave and excludes --record.");
        requested &= ~FEATURE(FAILURES);
    }
    return (GeneratorConfig){.features = requested, .rule_counts = c->context.summary.grammar_rules};
}

static bool should_stop(const Campaign *campaign)
{
    const CampaignContext *c = &campaign->context;
    return campaign->exhausted || campaign_is_aborted(c) || fiber_get_time() >= c->case_deadline;
}

bool campaign_select_case(Campaign *c, const Script *script)
{
    return case_mix_select(&c->context.summary.case_mix, script_get_case_kind(script), fiber_get_time());
}

NewPlanShapes campaign_get_new_shapes(const Campaign *c)
{
    return c->new_shapes;
}

/* Ends an interval in which nothing was compared. The time after `case_deadline` is for triage, and does not count. */
static void end_idle_interval(Campaign *campaign)
{
    CampaignContext *c = &campaign->context;
    double now = fiber_get_time(), seconds = MIN(now, c->case_deadline) - campaign->compared_at;
    c->summary.longest_idle_seconds = MAX(c->summary.longest_idle_seconds, seconds);
    campaign->compared_at = now;
}

static void record_progress(void *context, const ExecutionCounters *counters)
{
    RunningCase *running = context;
    ExecutionCounters previous = running->counters;
    running->counters = *counters;
    /* The counters start again if the case is rerun. */
    if (counters->compared <= previous.compared && counters->rows_checked <= previous.rows_checked)
        return;
    running->campaign->compared_count += counters->compared - MIN(previous.compared, counters->compared);
    running->server->progress_at = fiber_get_time();
    end_idle_interval(running->campaign);
}

static void record_plan(void *context, const Response *plan)
{
    const RunningCase *running = context;
    Campaign *campaign = running->campaign;
    size_t count = dispatch_record_plan(campaign->dispatcher, plan, &campaign->new_shapes);
    case_mix_add_yield(&campaign->context.summary.case_mix, running->kind, count, 0);
}

static Dispatch dispatch_case_step(void *context, const Step *step, const Prediction *p, const Failure *description)
{
    const RunningCase *running = context;
    return dispatch_step(running->campaign->dispatcher, running->server, step, p, description);
}

/* Credits each new finding to the kind of the case in which it first occurred. */
static void credit_findings(Campaign *campaign)
{
    Summary *s = &campaign->context.summary;
    uint64_t counts[CASE_KIND_COUNT] = {};
    vec_each (f, &s->findings) {
        const char *origin = (*f)->known ? nullptr : script_get_header(&(*f)->script, "origin");
        const CaseKind *kind = origin ? map_get(&campaign->failed_case_kinds, origin) : nullptr;
        if (kind)
            counts[*kind]++;
    }
    for (CaseKind kind = 0; kind < CASE_KIND_COUNT; kind++) {
        uint64_t *credited = &s->case_mix.kinds[kind].findings;
        /* Triage can merge or withdraw a finding. */
        *credited = MIN(*credited, counts[kind]);
        case_mix_add_yield(&s->case_mix, kind, 0, counts[kind] - *credited);
    }
}

static void run_case(Campaign *campaign, ScheduledServer *server)
{
    CampaignContext *c = &campaign->context;
    g_auto(Arena) a = {};
    Script script;
    if (should_stop(campaign) || (campaign->exhausted = !campaign->source(campaign->source_context, &a, &script)))
        return;
    Target *target = server->target;
    target_admit_script(&a, target, &script);
    RunningCase running = {.campaign = campaign, .server = server, .kind = script_get_case_kind(&script)};
    ExecuteOptions options = {.release = c->options.release,
                              .debug_assertions = target->debug_assertions,
                              .checkers = checkers_select(&a, CHECKS_ALL),
                              .quick = true,
                              .drop_jobs = true,
                              .timeout_seconds = c->options.timeout,
                              .dispatch = target->recorded ? nullptr : dispatch_case_step,
                              .before_request = record_progress,
                              .record_plan = target->live ? record_plan : nullptr,
                              .context = &running};
    InFlightCase in_flight = {.arena = &a, .name = script.name, .started_at = fiber_get_time()};
    in_flight_add(&server->cases, &in_flight);
    case_mix_start_case(&c->summary.case_mix, running.kind, in_flight.started_at);
    Execution run = execute_script(&a, target, &script, &options);
    case_mix_end_case(&c->summary.case_mix, running.kind, fiber_get_time());
    g_queue_remove(&server->cases, &in_flight);
    record_progress(&running, &run.counters);
    if (run.failures.len)
        map_put(&c->arena, &campaign->failed_case_kinds, str_copy(&c->arena, script.name),
                arena_copy(&c->arena, &running.kind, sizeof running.kind));
    credit_findings(campaign);
    c->summary.restarts = scheduler_count_restarts(campaign->scheduler);
    summary_add_execution(&c->summary, &c->arena, &script, &run);
    record_execution(campaign->recorder, &script, &run);
    store_add_modeled_errors(campaign->store, &script, &run);
    triage_enqueue_failures(campaign->queue, campaign->dispatcher, &script, &run, server, &in_flight.peers);
    scheduler_adapt_concurrency(campaign->scheduler, server, &run);
}

static void run_worker(void *context, size_t)
{
    Campaign *campaign = context;
    while (!should_stop(campaign)) {
        ScheduledServer *server = scheduler_acquire_slot(campaign->scheduler, triage_needs_exclusive(campaign->queue));
        if (server) {
            run_case(campaign, server);
            scheduler_release_slot(campaign->scheduler, server);
        }
    }
    condition_notify_all(&campaign->scheduler->slot_available);
}

static void show_progress(void *context)
{
    Campaign *campaign = context;
    CampaignContext *c = &campaign->context;
    const ExecutionCounters *t = &c->summary.counters;
    for (double next = fiber_get_time() + PROGRESS_INTERVAL_SECONDS; !campaign->finished;
         condition_wait(&campaign->on_finish, 0.5)) {
        g_autofree char *line = g_strdup_printf(
            "%" PRIu64 " compared, %" PRIu64 " jobs, %" PRIu64 " unknown, %zu new%s", campaign->compared_count,
            t->jobs_created, t->expect_unknown, c->new_count, triage_is_busy(campaign->queue) ? "; in triage" : "");
        if (is_stderr_terminal() && !c->options.quiet)
            (void)fprintf(stderr, "\r\033[K[%4.0f s] %s", fiber_get_time() - c->start, line);
        if (fiber_get_time() < next)
            continue;
        next = fiber_get_time() + PROGRESS_INTERVAL_SECONDS;
        campaign_save_summary(c);
        if (!is_stderr_terminal())
            campaign_log(c, "%s", line);
    }
    if (is_stderr_terminal() && !c->options.quiet)
        (void)fputs("\r\033[K", stderr);
}

/* At the end of the budget, interrupts the requests of the cases and of triage as a stop signal does. */
static void enforce_budget(void *context)
{
    Campaign *campaign = context;
    CampaignContext *c = &campaign->context;
    while (!campaign->finished && fiber_get_time() < c->stop_deadline)
        condition_wait(&campaign->on_finish, c->stop_deadline - fiber_get_time());
    c->is_out_of_time = !campaign->finished && !campaign_is_aborted(c);
    fiber_set_stopping(c->is_out_of_time);
}

size_t campaign_run(Campaign *campaign, ScriptSource source, void *context)
{
    size_t initial_count = campaign->context.new_count, workers = campaign->scheduler->worker_count;
    campaign->source = source;
    campaign->source_context = context;
    campaign->exhausted = campaign->finished = false;
    campaign->new_shapes = (NewPlanShapes){};
    campaign->compared_at = fiber_get_time();
    Fiber *reporter = fiber_start(show_progress, campaign), *timer = fiber_start(enforce_budget, campaign);
    triage_start_workers(campaign->queue);
    fiber_run_parallel(workers, workers, run_worker, campaign);
    end_idle_interval(campaign);
    triage_join_workers(campaign->queue);
    campaign->finished = true;
    condition_notify_all(&campaign->on_finish);
    fiber_join(reporter);
    fiber_join(timer);
    fiber_set_stopping(false);
    return campaign->context.new_count - initial_count;
}

Status campaign_close(Campaign *campaign)
{
    CampaignContext *c = &campaign->context;
    Summary *s = &c->summary;
    GError *error = nullptr;
    if (!recorder_close(campaign->recorder, &error))
        campaign_fail(c, error);
    credit_findings(campaign);
    s->restarts = scheduler_count_restarts(campaign->scheduler);
    s->complete = true;
    s->interrupted = fiber_is_stopping();
    s->failure = s->failure ?: c->options.target->cluster.failure;
    Strings broken_checks = checks_list_broken(&c->arena, &s->checks);
    if (!s->failure && broken_checks.len)
        s->failure = strlist_join(&c->arena, &broken_checks, "; ");
    if (!s->failure && !s->counters.compared)
        s->failure = "no statement was compared";
    campaign_save_summary(c);
    if (!c->options.quiet && !s->write_failed)
        summary_print(s, c->options.output_directory, stdout);
    (void)fflush(stdout);
    if (s->failure)
        cli_warn("%s", s->failure);
    Status status = summary_get_status(s);
    campaign_free(campaign);
    return status;
}
