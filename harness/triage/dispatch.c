/* Decides per step whether to send, explain or skip it, based on the job budget and known bug triggers. */
#include "harness/triage/novelty.h"
#include "harness/triage/private.h"

#include <xxhash.h>

/* A job costs as much as dozens of EXPLAINs, so one job token accrues per this many standalone statements. */
constexpr double STATEMENTS_PER_JOB = 8;
constexpr double MAX_JOB_TOKENS = 16;
constexpr unsigned SAMPLE_ONE_IN = 8;
/* A recovery blocks every running case. */
constexpr double RECOVERY_INTERVAL_SECONDS = 20;

struct Dispatcher {
    CampaignContext *context;
    Map sent_counts; /* maps a step key to the uint64_t count of such steps sent */
    PlanCoverage plan_coverage;
    double job_tokens; /* token bucket for jobs, filled by standalone statements; may be negative */
};

Dispatcher *dispatcher_new(CampaignContext *c)
{
    return arena_new(&c->arena, Dispatcher, .context = c);
}

/* Only a real CREATE reaches the mask check, so a refresh view is either created or skipped. */
static Dispatch apply_job_budget(Dispatcher *d, const Step *step, const Prediction *p)
{
    NoveltyLevel novelty = novelty_classify(&d->plan_coverage, p);
    bool has_refresh = p->statement.has_refresh;
    /* Novelty depends on the oracle's plan, which may be wrong, so a hash-based sample of jobs is always eligible. */
    bool preferred = novelty == NOVELTY_PLAN || XXH3_64bits(step->sql, strlen(step->sql)) % SAMPLE_ONE_IN == 0;
    if (novelty == NOVELTY_FEATURE || (novelty == NOVELTY_PLAN && has_refresh)
        || d->job_tokens >= (preferred ? 1 : MAX_JOB_TOKENS)) {
        d->job_tokens = MAX(d->job_tokens - 1, -MAX_JOB_TOKENS);
        novelty_record(&d->plan_coverage, p);
        return DISPATCH_SEND;
    }
    return has_refresh ? DISPATCH_SKIP : DISPATCH_EXPLAIN;
}

static const char *format_step_key(Arena *a, const Failure *s)
{
    return arena_printf(a, "%s %s", failure_get_field_name(s), strlist_join(a, &s->traits.objects, " "));
}

/* An avoided job is still explained, unless that could cause a frontend panic that the oracle does not predict. */
static Dispatch choose_avoidance(Dispatcher *d, const Finding *f, const Prediction *p)
{
    if (f->failure.kind != FAILURE_PANIC || has_known_bug(p->known_bugs, f->failure.known_bug))
        return DISPATCH_AVOID;
    d->context->summary.counters.avoided++;
    return DISPATCH_SKIP;
}

static Dispatch choose_dispatch(Dispatcher *d, ScheduledServer *server, const Step *step, const Prediction *p,
                                const Failure *step_info)
{
    if (fiber_get_time() >= d->context->case_deadline)
        return DISPATCH_STOP;
    g_auto(Arena) scratch = {};
    CandidateStep candidate = {.scratch = &scratch, .role = step->role, .prediction = p, .description = step_info};
    const Target *t = d->context->options.target;
    vec_each (f, &d->context->summary.findings)
        if (finding_avoids_step(*f, t->release, &candidate)
            || (t->old_target && finding_avoids_step(*f, t->old_target->release, &candidate)))
            return choose_avoidance(d, *f, p);
    if (g_str_equal(step_info->operation, "recover") && !step->fault.kind && server->in_flight > 1) {
        if (fiber_get_time() < server->next_recovery)
            return DISPATCH_SKIP;
        server->next_recovery = fiber_get_time() + RECOVERY_INTERVAL_SECONDS;
    }
    if (step->role != STEP_STANDALONE || !d->context->options.target->live)
        return DISPATCH_SEND;
    d->job_tokens = MIN(d->job_tokens + (1.0 / STATEMENTS_PER_JOB), MAX_JOB_TOKENS);
    /* A rejected statement starts no job. */
    return p->outcome == OUTCOME_ACCEPT && p->statement.creates_job ? apply_job_budget(d, step, p) : DISPATCH_SEND;
}

Dispatch dispatch_step(Dispatcher *d, ScheduledServer *server, const Step *step, const Prediction *p,
                       const Failure *step_info)
{
    Dispatch dispatch = choose_dispatch(d, server, step, p, step_info);
    g_auto(Arena) a = {};
    if (dispatch == DISPATCH_SEND)
        increment_count(&d->context->arena, &d->sent_counts, format_step_key(&a, step_info));
    return dispatch;
}

/* The model's plan can miss what is new in the server's, so a job with a new shape is refunded its token. */
size_t dispatch_record_plan(Dispatcher *d, const Response *plan, NewPlanShapes *shapes)
{
    size_t count = novelty_record_server_plan(&d->plan_coverage, plan, shapes);
    if (count && g_str_has_prefix(response_get_text(plan, 0, 0), "Stream"))
        d->job_tokens = MIN(d->job_tokens + 1, MAX_JOB_TOKENS);
    d->context->summary.plan_shapes += count;
    return count;
}

double compute_triage_score(const Dispatcher *d, const Failure *failure)
{
    /* The rarer the in-flight statement, the more likely it caused the failure. */
    g_auto(Arena) a = {};
    const uint64_t *count = map_get(&d->sent_counts, format_step_key(&a, failure));
    double rarity = count ? 1.0 / (double)*count : 0;
    return rarity + (failure->known_bug && !failure->position.after_steps && !failure->position.in_explain)
           + (strlist_contains(&failure->traits.objects, "refresh-view") ? 0.05 : 0);
}
