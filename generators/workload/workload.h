/* The generator's state for a workload: jobs that backfill and refresh while other connections write and read.
 *
 * Every relation has the columns (id, k, v), so that any job can read any relation. Each writer owns a range of ids
 * and flushes before it touches a row again, so the acknowledged writes determine the rows in any interleaving. */
#pragma once

#include "generators/engine/state.h"

constexpr unsigned MAX_WORKLOAD_RELATIONS = 24;
constexpr unsigned MAX_WRITERS = 5;
/* Connection 0 runs the DDL, and the writers have the connections after these. */
constexpr unsigned READER_CONNECTION = 1;
constexpr unsigned CHURN_CONNECTION = 2;
constexpr unsigned FIRST_WRITER_CONNECTION = 3;

/* A relation's traits. Each is a set of relations in GenWorkload. */
typedef enum WorkloadTrait {
    TRAIT_INPUT,      /* a new job may read it */
    TRAIT_SCANNED,    /* a table or view of the case's database, which an order or a refresh view may name */
    TRAIT_BACKFILLED, /* a job that reads it has a backfill whose rate limit can change */
    TRAIT_READABLE,   /* the reader may select from it */
    TRAIT_TABLE,      /* a table of the case's database without a connector */
    TRAIT_KEYED,      /* `id` is its primary key */
    TRAIT_MUTABLE,    /* its rows can be updated and deleted */
    TRAIT_EVENT_TIME, /* it also has the column `ts`, with a watermark */
    TRAIT_REFRESHED,  /* a refresh view may read it; a refresh blocks the rescheduling of its other readers */
    TRAIT_JOB,        /* a materialized view, sink or index */
    TRAIT_THROTTLED,  /* a background job whose rate limit has not been reset */
    TRAIT_PAUSED,     /* a job whose rate limit is 0 */
    TRAIT_COUNT,
} WorkloadTrait;
#define TRAIT(name) (1U << TRAIT_##name)

typedef struct WorkloadRelation {
    const char *keywords; /* such as MATERIALIZED VIEW */
    const char *name;
    bool other_database;
    unsigned topic;               /* the CASE_TOPIC of a Kafka source, or 0 */
    unsigned skewed_insert_count; /* the number of further inserts whose keys fall into the hot vnodes only */
    unsigned hot_vnode, hot_vnode_count;
} WorkloadRelation;

typedef struct Writer {
    unsigned relation; /* an index into GenWorkload.relations */
    unsigned first_id, next_id;
} Writer;

/* The session variables of connection 0 that differ between jobs. */
typedef enum WorkloadVariable {
    VARIABLE_BACKGROUND,
    VARIABLE_RATE_LIMIT,
    VARIABLE_SNAPSHOT,
    VARIABLE_LOCALITY,
    VARIABLE_PARALLELISM,
    VARIABLE_COUNT,
} WorkloadVariable;

typedef struct GenWorkload {
    Gen base;
    WorkloadRelation relations[MAX_WORKLOAD_RELATIONS];
    unsigned relation_count;
    RelationSet by_trait[TRAIT_COUNT];
    Writer writers[MAX_WRITERS];
    unsigned writer_count;
    unsigned vnode_count;
    const char *variables[VARIABLE_COUNT]; /* null for the default */
    bool prefers_arrangement, prefers_locality;
    RelationSet canceled;       /* the jobs that were dropped during their backfill */
    RelationSet allowed_inputs; /* for the current query */
    bool needs_distinct_inputs; /* likewise */
    unsigned target;            /* the index of the relation that the current event applies to */
    unsigned job_count, tick_count;
    unsigned offered_phases; /* a bit for each FaultPhase that has had its chance of a failure */
} GenWorkload;

/* `g` must be the one that gen_workload_case() passes to its emitters. */
[[nodiscard]] static inline GenWorkload *get_workload(Gen *g)
{
    return (GenWorkload *)g;
}

[[nodiscard]] static inline bool has_trait(const GenWorkload *w, unsigned relation, WorkloadTrait trait)
{
    return w->by_trait[trait] >> relation & 1;
}

/* relations.c */
/* Registers a relation, named `prefix` and a number, with the TRAIT() bits `traits`. Makes it the target. */
WorkloadRelation *workload_add_relation(Gen *g, const char *keywords, char prefix, unsigned traits);
/* Emits the target's name; its keywords and name. */
Emitter workload_emit_name, workload_emit_target;

/* traffic.c */
/* Adds a writer to the target, and inserts about `row_count` rows on connection 0. */
bool workload_add_writer(Gen *g, unsigned row_count);
/* Emits about one second of concurrent writes and reads. */
Emitter workload_emit_traffic;

/* events.c */
Emitter gen_workload_case;
/* May emit a failure that lands in the next `phase`. A case offers one of its occurrences of each phase. */
void workload_offer_failure(Gen *g, FaultPhase phase);

/* jobs.c */
/* Emits a SET unless `variable` already has `value`. */
void workload_set_variable(Gen *g, WorkloadVariable variable, const char *value);
Emitter workload_emit_churn;
