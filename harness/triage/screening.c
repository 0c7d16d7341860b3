/* A run can produce hundreds of wrong results a minute, most of them from a few bugs. Each query is first reduced on
 * existing tables, which takes seconds, and is known if what remains matches a finding. A suspect, which is a failure
 * that contains a finding's trigger before reduction, is reduced only within a share of the time. */
#include "harness/finding/query_features.h"
#include "harness/triage/private.h"

constexpr double SUSPECT_TIME_SHARE = 1.0 / 3;
constexpr double MAX_SUSPECT_SECONDS = 30;
/* Until a finding has a hit, this many of its suspects are reduced whatever the time. */
constexpr uint64_t FIRST_SUSPECTS = 3;
constexpr double MAX_SCREENING_SECONDS = 90;

struct Screening {
    CampaignContext *context;
    FindingStore *store;
    ReductionDatabase *database; /* or null */
    double suspects_resume_at;   /* earlier suspects have used the share until this time */
};

Screening *screening_new(CampaignContext *c, FindingStore *store)
{
    return arena_new(&c->arena, Screening, .context = c, .store = store);
}

void screening_drop_database(Screening *s)
{
    reduction_database_free(g_steal_pointer(&s->database));
}

Finding *screening_find_suspected(const Screening *s, const Failure *failure)
{
    const CampaignContext *c = s->context;
    return failure->kind == FAILURE_ROWS
               ? findings_find_reduced_match(&c->summary.findings, c->options.target->release, failure)
               : nullptr;
}

bool screening_skip_suspect(Screening *s, Finding *suspected)
{
    bool is_first = !suspected->hit_count && suspected->suspect_count++ < FIRST_SUSPECTS;
    double now = fiber_get_time();
    if (now < s->context->reduce_deadline && (is_first || now >= s->suspects_resume_at))
        return false;
    s->context->summary.unreduced_suspects++;
    return true;
}

void screening_charge_suspect(Screening *s, double start)
{
    double elapsed = fiber_get_time() - start;
    s->suspects_resume_at = MAX(s->suspects_resume_at, start - MAX_SUSPECT_SECONDS) + (elapsed / SUSPECT_TIME_SHARE);
}

bool screening_count_match(Screening *s, Arena *a, Triage triage, Reproduction *reproduction, Occurrence occurrence)
{
    if (!failure_is_wrong_result(&reproduction->failure) || !triage.target->live || !triage.target->disposable)
        return false;
    s->database = s->database ?: reduction_database_new(&triage);
    triage.deadline = MIN(triage.deadline, fiber_get_time() + MAX_SCREENING_SECONDS);
    Reproduction reduced;
    if (!triage_reduce_query(a, &triage, s->database, reproduction, &reduced))
        return false;
    *reproduction = reduced;
    if (fiber_get_time() < triage.deadline && !fiber_is_stopping())
        return store_count_reduced_match(s->store, &reduced.failure, occurrence);
    bool is_suspect = screening_find_suspected(s, &reduced.failure);
    s->context->summary.unreduced_suspects += is_suspect;
    return is_suspect;
}
