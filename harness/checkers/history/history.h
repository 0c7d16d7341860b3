/* The history of a workload: its relations, and its writes with their outcomes and times. The checkers of this
 * directory share one History, which they derive from the observations once the steps have run. */
#pragma once

#include "harness/checkers/history/job_monitor.h"
#include "harness/reference/reference.h"

constexpr size_t MAX_HISTORY_RELATIONS = 64;
/* Bit i stands for the relation with index i. */
typedef uint64_t RelationMask;

/* A relation whose rows the history determines. A base relation gets its rows from writes, a topic or a sequence. */
typedef struct HistoryRelation {
    const char *name;  /* needs no quotes */
    const Object *job; /* the object that computes the rows: the relation itself, or the sink into it */
    RelationMask self;
    RelationMask bases;      /* the base relations that it depends on; `self` for a base relation */
    const char *skip_reason; /* a literal, if the rows are not determined */
    Strings definition;      /* the statements that create it in the reference database */
    bool is_eventual;        /* its rows arrive some time after a FLUSH */

    /* Of a base relation: */
    unsigned topic;
    bool has_primary_key;
    bool has_id_key;          /* its first column is `id`, and no other column is in its primary key */
    const char *watermark;    /* the watermark's expression, or null */
    const char *event_column; /* the column of the watermark */
    bool has_ttl;             /* rows below the watermark expire */
    double ambiguous_since;   /* from this time on, the final rows do not tell which writes took effect; or INFINITY */

    bool emits_on_window_close;
} HistoryRelation;

typedef enum WriteOutcome {
    WRITE_ACKNOWLEDGED, /* the server accepted it, and no recovery came before its FLUSH */
    WRITE_REFUSED,      /* the server rejected it */
    WRITE_IN_DOUBT,     /* it took effect wholly or not at all */
} WriteOutcome;

typedef struct Write {
    HistoryRelation *relation;
    const Observation *observation;
    const char *sql; /* for the reference database */
    unsigned connection;
    WriteOutcome outcome;
    double settled_at; /* from then on it is committed or lost: the end of the next FLUSH, or INFINITY */
    bool is_insert;
    int64_t first_id, last_id; /* the range of `id` that it can touch */

    bool is_applied;  /* it took effect; for a write in doubt, as the final rows show */
    bool is_selected; /* it is part of the state that history_evaluate() evaluates */
} Write;

typedef struct History {
    CheckContext *context; /* of the checker that is using the history */
    JobMonitor monitor;
    size_t step_count;       /* the number of steps that the fields below reflect */
    const char *skip_reason; /* a literal, if no relation can be checked */
    Vec(HistoryRelation *) relations;
    Vec(Write) writes; /* in the order in which they were sent */
    bool has_writes_in_doubt;
    Reference *reference;
    Vec(const Write *) stack; /* the writes in the reference database, each after a savepoint */
} History;

/* history.c */
/* Returns the case's history, or null if the script is not a workload. The first call starts the job monitor. */
[[nodiscard]] History *history_get(CheckContext *ctx);
/* Flushes the writes and builds the history, unless it is up to date. Returns null, after counting a skip where one is
 * due, if there is nothing to check. */
[[nodiscard]] History *history_settle(CheckContext *ctx);
/* Stops the job monitor and closes the reference database. */
void history_close(CheckContext *ctx);
/* Sends FLUSH to each of the case's databases. */
bool history_flush(CheckContext *ctx);

/* relations.c */
void history_add_relations(History *h);
[[nodiscard]] HistoryRelation *history_find_relation(const History *h, const char *name);
/* Returns the reason why `relation` or one of its bases is not determined, or null. */
[[nodiscard]] const char *history_get_skip_reason(const History *h, const HistoryRelation *relation);

/* writes.c */
/* `flushed_at` is the end of a FLUSH that followed every step. */
void history_add_writes(History *h, double flushed_at);

/* states.c */
void history_open_reference(History *h);
/* Evaluates `query`, which reads only `bases`, on the state that consists of the selected writes. A result without rows
 * is counted as a skip or as a failed query. */
[[nodiscard]] ReferenceResult history_evaluate(History *h, Arena *a, RelationMask bases, const char *query);
/* Returns the query for the rows of `relation` once its watermark has caught up: without expired rows or open windows.
 */
[[nodiscard]] const char *history_format_final_query(Arena *a, const History *h, const HistoryRelation *relation);
/* Selects the writes that took effect. */
void history_select_applied(History *h);
/* Sets `is_applied` of the writes in doubt on `table` so that they explain its rows, `observed`, as well as possible.
 */
void history_resolve_writes(History *h, HistoryRelation *table, const Response *observed);

/* difference.c */
typedef struct RowDiff {
    Strings missing, extra; /* sorted sqllogictest lines */
} RowDiff;

[[nodiscard]] RowDiff diff_rows(Arena *a, const Response *expected, const Response *observed);
/* Describes wrong rows of `relation` by their numbers and the first rows that differ. */
[[nodiscard]] Failure describe_row_diff(CheckContext *ctx, const HistoryRelation *relation, const Response *expected,
                                        const Response *observed);
