/* Tracks the objects that a script creates, across renames and drops. */
#pragma once

#include "common/case.h"
#include "harness/executor/rate_limits.h"

typedef struct Object {
    StatementInfo info; /* from its CREATE, with the current schema and name */
    Step step;          /* its CREATE, with placeholders unexpanded */
    Statement statement;
    size_t record;
    size_t prior_write_count; /* writes that preceded its CREATE */
    const char *known_bug;
    Bitset known_bug_mask;
    bool dropped;           /* directly or by CASCADE */
    bool has_dependency;    /* reads another object of the script, so a CASCADE on that object drops it */
    bool has_wrong_rows;    /* a checker has reported its rows, so the others need not */
    bool has_verified_rows; /* its current rows equal those of the reference */
    bool is_query_stale;    /* its query text may now resolve differently */

    RateLimits rate_limits;

    const char *id; /* server-side ID, or null */
    Strings fragment_ids;
} Object;

typedef Vec(Object *) Objects;

/* Applies a statement that the server accepted. Returns the created object, or null. */
Object *objects_apply(Arena *a, Objects *objects, const Step *step, const Statement *statement, const Prediction *p);

/* Returns a class name such as `refresh-view`. */
[[nodiscard]] const char *object_format_class(Arena *a, const StatementInfo *info);
/* Adds the job's operators to `set`, except those common to all jobs. */
void add_operators(Arena *a, Strings *set, const StatementInfo *info);
/* Returns the FROM and WHERE clauses that select the fragments `f` of `job`. */
[[nodiscard]] const char *format_fragments_clause(Arena *a, const StatementInfo *job);
/* Returns the DROP statement for `o`. `cascade` adds IF EXISTS and CASCADE. */
[[nodiscard]] Step object_build_drop(Arena *a, const Object *o, bool cascade);
