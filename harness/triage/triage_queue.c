/* The triage queue: it turns the failures that workers report into one finding per cause. */
#include "harness/finding/query_features.h"
#include "harness/finding/reproducer.h"
#include "harness/target/cluster.h"
#include "harness/triage/private.h"

constexpr unsigned CONFIRM_ATTEMPTS = 2;
/* A longer queue takes only one item for each cause. */
constexpr size_t MAX_TRIAGE_ITEMS = 200;
/* Time limit for retrying the other cases affected by one hang or recovery, in score order. */
constexpr double RELATED_ITEMS_SECONDS = 45;
constexpr double MAX_REDUCE_SECONDS = 180;
/* A reduction gets at least this fraction of the remaining time. */
constexpr unsigned MAX_TIME_SHARES = 3;
/* Unreduced wrong results seldom match each other, so only this many are stored when the run stops. */
constexpr size_t MAX_INTERRUPTED_RESULTS = 10;

/* A failure that matches no finding yet. */
typedef struct TriageItem {
    Arena arena;
    Reproduction first;    /* stored if the failure does not recur */
    Reproduction screened; /* what is retried: `first`, or its reduced query */
    /* If the item only awaits the reduction of `first`: its stored finding, and the slug that it was stored under. */
    Finding *unreduced;
    const char *unreduced_slug;
    Strings peers; /* the cases that were in flight */
    Occurrence occurrence;
    unsigned attempts;
    bool resolved;    /* it matches a finding, or reproduced */
    bool interrupted; /* triage stopped before the retries ended */
    bool is_suspect;  /* it contained the trigger of a finding when it was queued */
    double score;     /* among concurrent cases, the highest score is triaged first */
} TriageItem;

/* Worker 0 triages crashes, hangs and recoveries, and all other failures too unless servers can be spawned. */
typedef struct TriageWorker {
    Target *dedicated_target; /* started lazily; null to use the campaign's target */
    bool start_attempted, busy;
} TriageWorker;
constexpr size_t TRIAGE_WORKER_COUNT = 2;

struct TriageQueue {
    CampaignContext *context;
    Target *target; /* the campaign's */
    Scheduler *scheduler;
    FindingStore *store;
    Screening *screening;
    size_t interrupted_result_count;
    TriageWorker workers[TRIAGE_WORKER_COUNT];
    Fiber *fiber;
    GQueue items;
    Condition item_ready;
    bool closing; /* no more items will be queued */
};

TriageQueue *triage_queue_new(CampaignContext *c, Scheduler *scheduler, FindingStore *store)
{
    return arena_new(&c->arena, TriageQueue, .context = c, .target = c->options.target, .scheduler = scheduler,
                     .store = store, .screening = screening_new(c, store));
}

/* Three items per cause suffice for confirmation. For a cluster-wide failure, every running case is needed. */
static bool has_enough_queued(const TriageQueue *q, const Failure *failure)
{
    size_t match_count = 0;
    for (GList *l = q->items.head; l && !failure_is_cluster_wide(failure); l = l->next)
        match_count += failure_matches(&((TriageItem *)l->data)->first.failure, failure);
    return match_count >= (q->items.length < MAX_TRIAGE_ITEMS ? 3 : 1);
}

static double get_priority(const TriageItem *s)
{
    /* Failures that abort cases come first, so that their triggers can be avoided. A recovery is slow to confirm. */
    static const double BY_KIND[FAILURE_KIND_COUNT] = {
        [FAILURE_CRASH] = 40, [FAILURE_HANG] = 30, [FAILURE_PANIC] = 20, [FAILURE_RECOVERY] = -10};
    return BY_KIND[s->first.failure.kind] - s->is_suspect + (failure_is_cluster_wide(&s->first.failure) ? s->score : 0);
}

static int compare_priority(const void *left, const void *right, void *)
{
    return get_priority(left) >= get_priority(right) ? -1 : 1;
}

void triage_enqueue_failures(TriageQueue *q, const Dispatcher *dispatcher, const Script *script, const Execution *run,
                             const ScheduledServer *server, const Strings *peers)
{
    g_auto(Arena) a = {};
    Occurrence occurrence = {fiber_get_time() - q->context->start, server,
                             (run->restarts * (q->scheduler->regular_count + 1)) + server->index};
    vec_each (failure, &run->failures) {
        Script steps = build_retry_script(&a, script, run, failure);
        triage_attribute_mismatch(&a, &(Triage){.target = q->target, .release = q->context->options.release}, &steps,
                                  failure);
        if (store_count_match(q->store, failure, occurrence) || store_is_modeled_error(q->store, failure)
            || (!failure_is_wrong_result(failure) && has_enough_queued(q, failure)))
            continue;
        bool is_suspect = screening_find_suspected(q->screening, failure);
        /* Suspects leave half of the queue to the others. */
        if (failure_is_wrong_result(failure) && q->items.length >= MAX_TRIAGE_ITEMS / (1 + is_suspect)) {
            ++*(is_suspect ? &q->context->summary.unreduced_suspects : &q->context->summary.unreduced_others);
            continue;
        }
        TriageItem *s = g_new(TriageItem, 1);
        *s = (TriageItem){
            .occurrence = occurrence, .is_suspect = is_suspect, .score = compute_triage_score(dispatcher, failure)};
        Script file = build_reproducer(&a, script, run, failure);
        s->first = (Reproduction){script_copy(&s->arena, &steps), script_copy(&s->arena, &file),
                                  failure_copy(&s->arena, failure), 0};
        s->screened = s->first;
        s->peers = strlist_copy(&s->arena, peers);
        g_queue_insert_sorted(&q->items, s, compare_priority, nullptr);
        condition_notify_all(&q->item_ready);
    }
}

/* If servers can be spawned, cluster-wide failures get their own worker so that they do not delay the others. */
static size_t select_worker(const TriageQueue *q, const Failure *s)
{
    return q->target->binary && !failure_is_cluster_wide(s);
}

/* True if the triage of `s` needs the campaign's server alone. */
static bool needs_drain(const TriageQueue *q, const Failure *s)
{
    const TriageWorker *worker = &q->workers[0];
    return failure_is_cluster_wide(s) && !worker->dedicated_target && (!q->target->binary || worker->start_attempted);
}

static void open_dedicated_target(TriageQueue *q, TriageWorker *worker)
{
    const Target *t = q->target;
    if (worker->dedicated_target && worker->dedicated_target->cluster.failure) {
        if (worker != q->workers)
            screening_drop_database(q->screening);
        g_clear_pointer(&worker->dedicated_target, target_free);
    }
    if (!t->binary || worker->start_attempted || fiber_is_stopping())
        return;
    worker->start_attempted = true;
    g_autoptr(GError) error = nullptr;
    worker->dedicated_target = target_clone(t, &error);
    if (!worker->dedicated_target)
        campaign_log(q->context, "cannot start a triage server, using the campaign's server: %s", error->message);
}

static TriageItem *dequeue_item(TriageQueue *q, size_t worker_index)
{
    for (GList *l = q->items.head; l; l = l->next) {
        TriageItem *s = l->data;
        if (select_worker(q, &s->first.failure) == worker_index) {
            g_queue_delete_link(&q->items, l);
            return s;
        }
    }
    return nullptr;
}

bool triage_needs_exclusive(const TriageQueue *q)
{
    const TriageItem *next = q->items.head ? q->items.head->data : nullptr;
    return q->target->live && !q->workers[0].busy && next && needs_drain(q, &next->first.failure);
}

static void triage_item_free(TriageItem *s)
{
    arena_free(&s->arena);
    g_free(s);
}

static Triage build_triage(const TriageQueue *q, const TriageItem *s)
{
    Target *dedicated = q->workers[select_worker(q, &s->first.failure)].dedicated_target;
    /* The queued items share the remaining time, so that one reduction does not leave them unconfirmed. */
    double now = fiber_get_time(),
           share = (q->context->reduce_deadline - now) / MIN(q->items.length + 1, MAX_TIME_SHARES);
    return (Triage){dedicated ? dedicated : q->target, q->context->options.release, q->context->options.timeout,
                    now + MIN(share, MAX_REDUCE_SECONDS), &q->context->summary.findings};
}

/* Stores `s` unreduced. If `is_finding` is set, it is a new finding although it did not reproduce. */
static void record_unconfirmed(TriageQueue *q, const TriageItem *s, bool is_finding)
{
    Arena *a = &q->context->arena;
    if (s->interrupted && screening_find_suspected(q->screening, &s->first.failure)) {
        q->context->summary.unreduced_suspects++;
        return;
    }
    /* The end of the time budget, unlike an interruption, does not make the run incomplete. */
    bool is_pending = s->interrupted && !q->context->is_out_of_time;
    EntryStatus status = is_finding ? ENTRY_NEW : is_pending ? ENTRY_PENDING : ENTRY_UNCONFIRMED;
    Finding *earlier = is_finding ? nullptr : store_find_unconfirmed(q->store, &s->first.failure, status);
    if (earlier) {
        earlier->hit_count++;
        return;
    }
    if (s->interrupted && failure_is_wrong_result(&s->first.failure)
        && q->interrupted_result_count++ >= MAX_INTERRUPTED_RESULTS) {
        q->context->summary.unreduced_others++;
        return;
    }
    Triage triage = build_triage(q, s);
    Finding finding = triage_build_finding(a, &triage, &s->first, 0, s->attempts);
    const char *reason = is_pending       ? "the run stopped before the failure was confirmed"
                         : s->interrupted ? "the time budget ended before the failure was confirmed"
                         : s->attempts    ? "it did not recur in a new database"
                                          : "it was not retried";
    if (!q->target->recorded)
        script_mark_unconfirmed(a, &finding.script, reason, &s->peers);
    Finding *f = store_add_finding(q->store, finding, status, s->occurrence);
    if (is_finding)
        store_report_finding(q->store, f);
    else
        campaign_log(q->context, "%s: %s", entry_get_status_info(status)->name, f->title);
}

static void reduce_finding(TriageQueue *q, TriageItem *s, Finding *f, const Reproduction *reproduction)
{
    Triage triage = build_triage(q, s);
    campaign_log(q->context, "reducing: %s", f->title);
    Finding reduced = triage_reduce(&q->context->arena, &triage, reproduction);
    /* A failure that reproduced once and then never again is unconfirmed. */
    if (reduced.reproduced < 2 && reduced.attempts > 2 && reduced.failure.kind != FAILURE_CRASH) {
        store_remove_finding(q->store, f);
        s->attempts = reduced.attempts;
        s->interrupted = campaign_is_aborted(q->context);
        record_unconfirmed(q, s, false);
        return;
    }
    store_replace_finding(q->store, f, reduced, s->occurrence);
}

/* Queues the reduction of the rows and tables of `f`. It takes as long as dozens of screenings, which come first. */
static void defer_reduction(TriageQueue *q, TriageItem *s, Finding *f, const Reproduction *reproduction)
{
    TriageItem *later = g_new(TriageItem, 1);
    *later =
        (TriageItem){.unreduced = f, .unreduced_slug = f->slug, .occurrence = s->occurrence, .attempts = s->attempts};
    later->first = (Reproduction){script_copy(&later->arena, &reproduction->script),
                                  script_copy(&later->arena, &reproduction->reproducer),
                                  failure_copy(&later->arena, &reproduction->failure), 0};
    g_queue_insert_sorted(&q->items, later, compare_priority, nullptr);
}

static void run_deferred_reduction(TriageQueue *q, TriageItem *s)
{
    g_auto(Arena) a = {};
    Finding *f = s->unreduced;
    Findings others = {};
    vec_each (other, &q->context->summary.findings)
        if (*other != f)
            vec_push(&a, &others, *other);
    /* Another reduction may have replaced the finding meanwhile, or may explain it. */
    if (f->slug != s->unreduced_slug)
        store_report_finding(q->store, f);
    else if (findings_find_reduced_match(&others, q->target->release, &f->failure))
        store_replace_finding(q->store, f, *f, s->occurrence);
    else
        reduce_finding(q, s, f, &s->first);
}

/* Stores the finding before reducing it, so that an interruption cannot lose it. */
static void create_finding(TriageQueue *q, TriageItem *s, const Reproduction *reproduction)
{
    Triage triage = build_triage(q, s);
    Finding unreduced = triage_build_finding(&q->context->arena, &triage, reproduction, 1, s->attempts);
    Finding *f = store_add_unreduced(q->store, unreduced, s->occurrence);
    bool is_query_reduced = s->screened.script.records.items != s->first.script.records.items;
    (is_query_reduced ? defer_reduction : reduce_finding)(q, s, f, reproduction);
    /* Accepting the changes of a run must cover all of them, even if a reduction arrived at another cause. */
    if (failure_is_change(&unreduced.failure) && !store_has_match(q->store, &unreduced.failure))
        store_report_finding(q->store, store_add_finding(q->store, unreduced, ENTRY_NEW, s->occurrence));
}

static void confirm_failure(TriageQueue *q, TriageItem *s, unsigned max_attempts)
{
    g_auto(Arena) a = {};
    Triage triage = build_triage(q, s);
    Reproduction reproduction;
    while (s->attempts < max_attempts && !s->resolved && !s->interrupted && !q->target->recorded) {
        s->resolved = !campaign_is_aborted(q->context)
                      && triage_reproduce(&a, &triage, &s->screened.script, &s->screened.failure, &reproduction);
        s->interrupted = !s->resolved && campaign_is_aborted(q->context);
        s->attempts += !s->interrupted;
    }
    if (s->resolved && !store_count_match(q->store, &reproduction.failure, s->occurrence)
        && !store_is_modeled_error(q->store, &reproduction.failure))
        create_finding(q, s, &reproduction);
}

/* Dequeues the next item affected by the same crash or recovery as `item`. */
static TriageItem *dequeue_related_item(TriageQueue *q, const TriageItem *item)
{
    for (GList *l = q->items.head; l; l = l->next) {
        TriageItem *s = l->data;
        if (q->target->live && s->first.failure.kind == item->first.failure.kind
            && s->occurrence.generation == item->occurrence.generation
            && (s->first.failure.kind == FAILURE_CRASH
                || ABS(s->occurrence.found_at - item->occurrence.found_at) < 30)) {
            g_queue_delete_link(&q->items, l);
            return s;
        }
    }
    return nullptr;
}

/* True if `failure` has a message that identifies its cause, rather than only the statements in flight. */
static bool has_own_cause(const Failure *failure)
{
    return failure->location || failure_has_recovery_reason(failure);
}

/* One crash, hang or recovery fails every case in flight, but several may have had a cause of their own, so each is
 * retried alone. `first` has already been. */
static void triage_related_items(TriageQueue *q, TriageItem *first)
{
    g_auto(Arena) a = {};
    Vec(TriageItem *) items = {};
    vec_push(&a, &items, first);
    bool is_explained = first->resolved;
    double deadline = fiber_get_time() + RELATED_ITEMS_SECONDS;
    for (TriageItem *s; failure_is_cluster_wide(&first->first.failure) && (s = dequeue_related_item(q, first));) {
        const Failure *failure = &s->first.failure;
        vec_push(&a, &items, s);
        s->resolved = store_has_match(q->store, failure);
        if (!s->resolved
            && (fiber_get_time() < deadline || failure->kind == FAILURE_CRASH
                || (has_own_cause(failure) && !failure_matches(&first->first.failure, failure)))) {
            confirm_failure(q, s, 1);
            is_explained |= s->resolved;
        }
    }
    vec_each (each, &items) {
        TriageItem *s = *each;
        const Failure *failure = &s->first.failure;
        bool has_cause = has_own_cause(failure) || (s == first && !is_explained);
        /* A case that passed alone, and has no cause of its own, was only disturbed by another. */
        if (!s->resolved && !store_has_match(q->store, failure) && (has_cause || !s->attempts))
            record_unconfirmed(q, s, q->target->recorded || (has_cause && failure->kind == FAILURE_CRASH));
        triage_item_free(s);
    }
}

static void process_triage_item(TriageQueue *q, TriageWorker *worker, TriageItem *s)
{
    bool cluster_wide = failure_is_cluster_wide(&s->first.failure);
    open_dedicated_target(q, worker);
    if (!worker->dedicated_target)
        rwlock_acquire(&q->scheduler->case_lock, cluster_wide);
    else if (cluster_wide && s->first.failure.kind != FAILURE_RECOVERY)
        scheduler_wait_for_peers(q->scheduler, &s->occurrence);
    /* The cases that the failure affected have finished by now, and one of them may have a higher score. */
    if (cluster_wide) {
        g_queue_insert_sorted(&q->items, s, compare_priority, nullptr);
        s = dequeue_item(q, 0);
    }
    double start = fiber_get_time();
    if (s->unreduced)
        run_deferred_reduction(q, s);
    s->resolved = s->unreduced || store_count_match(q->store, &s->first.failure, s->occurrence);
    Finding *suspected = s->resolved ? nullptr : screening_find_suspected(q->screening, &s->first.failure);
    s->resolved =
        s->resolved || (suspected && screening_skip_suspect(q->screening, suspected))
        || (!campaign_is_aborted(q->context)
            && screening_count_match(q->screening, &s->arena, build_triage(q, s), &s->screened, s->occurrence));
    if (!s->resolved)
        confirm_failure(q, s, s->first.failure.kind == FAILURE_HANG ? 1 : CONFIRM_ATTEMPTS);
    triage_related_items(q, s);
    if (suspected)
        screening_charge_suspect(q->screening, start);
    if (!worker->dedicated_target)
        rwlock_release(&q->scheduler->case_lock);
}

/* A failure that repeatedly did not reproduce is retried only on every eighth hit. */
static bool should_skip_retry(const TriageQueue *q, const TriageItem *s)
{
    const Finding *f = store_find_unconfirmed(q->store, &s->first.failure, ENTRY_UNCONFIRMED);
    return f && !s->unreduced && f->attempts && s->first.failure.kind != FAILURE_CRASH && f->hit_count >= 3
           && f->hit_count % 8;
}

static void run_triage_worker(void *queue, size_t worker_index)
{
    TriageQueue *q = queue;
    TriageWorker *worker = &q->workers[worker_index];
    for (TriageItem *s; (s = dequeue_item(q, worker_index)) || !q->closing;) {
        worker->busy = s;
        if (!s) {
            condition_wait(&q->item_ready, 1);
        } else if (should_skip_retry(q, s)) {
            record_unconfirmed(q, s, false);
            triage_item_free(s);
        } else {
            process_triage_item(q, worker, s);
        }
        /* Only the worker of wrong results uses that database. */
        if (worker->busy && !q->items.length && worker_index == select_worker(q, &(Failure){.kind = FAILURE_ROWS}))
            screening_drop_database(q->screening);
        worker->busy = false;
        condition_notify_all(&q->scheduler->slot_available);
    }
}

static void run_triage_workers(void *queue)
{
    fiber_run_parallel(TRIAGE_WORKER_COUNT, TRIAGE_WORKER_COUNT, run_triage_worker, queue);
}

void triage_start_workers(TriageQueue *q)
{
    q->closing = false;
    q->fiber = fiber_start(run_triage_workers, q);
}

void triage_join_workers(TriageQueue *q)
{
    q->closing = true;
    condition_notify_all(&q->item_ready);
    fiber_join(q->fiber);
    screening_drop_database(q->screening);
}

bool triage_is_busy(const TriageQueue *q)
{
    return q->workers[0].busy || q->workers[1].busy;
}

void triage_free_targets(TriageQueue *q)
{
    for (size_t i = 0; i < TRIAGE_WORKER_COUNT; i++)
        target_free(q->workers[i].dedicated_target);
}
