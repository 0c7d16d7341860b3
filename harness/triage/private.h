/* The components of a campaign. Each has private state, allocated in the arena of the shared context. */
#pragma once

#include "harness/base/strutil.h"
#include "harness/triage/campaign.h"
#include "harness/triage/in_flight.h"
#include "harness/triage/known.h"
#include "harness/triage/summary.h"

typedef struct CampaignContext {
    CampaignOptions options;
    Arena arena;
    Summary summary;
    double start;
    /* These are INFINITY without a time budget. */
    double case_deadline;   /* no further step is sent */
    double reduce_deadline; /* no further reduction is tried */
    double stop_deadline;   /* every request is interrupted */
    bool is_out_of_time;    /* `stop_deadline` has interrupted the campaign */
    size_t new_count;       /* of reported findings */
} CampaignContext;

/* context.c */
[[nodiscard]] bool is_stderr_terminal(void);
[[gnu::format(printf, 2, 3)]] void campaign_log(const CampaignContext *c, const char *format, ...);
/* Aborts the campaign after a write `error`, which it frees. */
void campaign_fail(CampaignContext *c, GError *error);
/* Returns whether a stop signal, the time budget, an unavailable target or a write error has ended the campaign. */
[[nodiscard]] bool campaign_is_aborted(const CampaignContext *c);
void campaign_save_summary(CampaignContext *c);
/* Sets the start time and the deadlines from the options. */
void campaign_set_deadlines(CampaignContext *c);

/* scheduler.c: assigns cases to servers, and limits the number of concurrent cases on each. */
typedef struct ScheduledServer {
    Target *target;
    unsigned index, concurrency, in_flight;
    double resized_at;
    double progress_at;   /* when a case last compared something on it, or started while it was idle */
    double next_recovery; /* the earliest time at which a case may request one */
    GQueue cases;         /* of InFlightCase, oldest first */
} ScheduledServer;

typedef struct Scheduler {
    CampaignContext *context;
    bool adaptive, is_starting;
    /* The campaign's target, the other regular servers, and a spare. Each is started when it is first needed. */
    ScheduledServer *servers;
    unsigned server_count, regular_count, max_server_count, worker_count;
    RwLock case_lock; /* shared by running cases; exclusive while triage needs the campaign's target alone */
    Condition slot_available;
} Scheduler;

/* When and where a failure occurred. */
typedef struct Occurrence {
    double found_at; /* seconds since the campaign started */
    const ScheduledServer *server;
    unsigned generation; /* identifies the server and its restart count when the case started */
} Occurrence;

[[nodiscard]] Scheduler *scheduler_new(CampaignContext *c);
/* If `paused` is set or no slot is free, waits for a notification or starts a server, and returns null. */
[[nodiscard]] ScheduledServer *scheduler_acquire_slot(Scheduler *s, bool paused);
void scheduler_release_slot(Scheduler *s, ScheduledServer *server);
void scheduler_adapt_concurrency(const Scheduler *s, ScheduledServer *server, const Execution *run);
/* Waits for the cases that were running on the server of `occurrence` at its time. Other cases may start meanwhile. */
void scheduler_wait_for_peers(Scheduler *s, const Occurrence *occurrence);
[[nodiscard]] uint64_t scheduler_count_restarts(const Scheduler *s);
/* Stops the servers that the scheduler started. */
void scheduler_free_targets(Scheduler *s);

/* dispatch.c */
typedef struct Dispatcher Dispatcher;
[[nodiscard]] Dispatcher *dispatcher_new(CampaignContext *c);
[[nodiscard]] Dispatch dispatch_step(Dispatcher *d, ScheduledServer *server, const Step *step, const Prediction *p,
                                     const Failure *step_info);
/* Like novelty_record_server_plan. */
size_t dispatch_record_plan(Dispatcher *d, const Response *plan, NewPlanShapes *shapes);
[[nodiscard]] double compute_triage_score(const Dispatcher *d, const Failure *failure);

/* store.c: maintains the findings of the summary and their files. */
typedef struct FindingStore FindingStore;
/* Loads the corpus. */
[[nodiscard]] FindingStore *store_open(CampaignContext *c, GError **error);
/* Records the errors from meta that the oracle predicts in `run`. */
void store_add_modeled_errors(FindingStore *store, const Script *script, const Execution *run);
[[nodiscard]] bool store_is_modeled_error(const FindingStore *store, const Failure *failure);
/* Returns whether `failure` matches a finding, and if so counts a hit. */
[[nodiscard]] bool store_count_match(FindingStore *store, const Failure *failure, Occurrence occurrence);
/* Like store_count_match, for a failure whose query is reduced. */
[[nodiscard]] bool store_count_reduced_match(FindingStore *store, const Failure *failure, Occurrence occurrence);
[[nodiscard]] bool store_has_match(const FindingStore *store, const Failure *failure);
/* After adding an ENTRY_NEW finding, the caller must report it. */
Finding *store_add_finding(FindingStore *store, Finding finding, EntryStatus status, Occurrence occurrence);
/* Adds a finding that is not reduced yet, which the caller must then remove or replace. */
[[nodiscard]] Finding *store_add_unreduced(FindingStore *store, Finding finding, Occurrence occurrence);
void store_report_finding(FindingStore *store, const Finding *f);
void store_remove_finding(FindingStore *store, const Finding *f);
/* Replaces `f` with `reduced` and reports it, or merges it into a finding with the same cause. */
void store_replace_finding(FindingStore *store, Finding *f, Finding reduced, Occurrence occurrence);
[[nodiscard]] Finding *store_find_unconfirmed(const FindingStore *store, const Failure *failure, EntryStatus status);

/* screening.c: separates the wrong results of known bugs from new ones. */
typedef struct Screening Screening;
[[nodiscard]] Screening *screening_new(CampaignContext *c, FindingStore *store);
/* Returns the finding whose trigger the unreduced `failure` contains, or null. */
[[nodiscard]] Finding *screening_find_suspected(const Screening *s, const Failure *failure);
/* Returns true, and counts it, if there is no time to reduce a failure that contains the trigger of `suspected`. */
[[nodiscard]] bool screening_skip_suspect(Screening *s, Finding *suspected);
/* Records that the triage of such a failure has lasted from `start` until now. */
void screening_charge_suspect(Screening *s, double start);
/* Reduces the query of a wrong result, in place. Returns true if the failure then needs no further triage. */
[[nodiscard]] bool screening_count_match(Screening *s, Arena *a, Triage triage, Reproduction *reproduction,
                                         Occurrence occurrence);
void screening_drop_database(Screening *s);

/* triage_queue.c */
typedef struct TriageQueue TriageQueue;
[[nodiscard]] TriageQueue *triage_queue_new(CampaignContext *c, Scheduler *scheduler, FindingStore *store);
void triage_enqueue_failures(TriageQueue *q, const Dispatcher *dispatcher, const Script *script, const Execution *run,
                             const ScheduledServer *server, const Strings *peers);
/* Returns whether the next queued item needs exclusive use of the server. */
[[nodiscard]] bool triage_needs_exclusive(const TriageQueue *q);
[[nodiscard]] bool triage_is_busy(const TriageQueue *q);
void triage_start_workers(TriageQueue *q);
/* Waits until the queue is empty. */
void triage_join_workers(TriageQueue *q);
void triage_free_targets(TriageQueue *q);
