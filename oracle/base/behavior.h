/* Behavior differences between releases. docs/releases.md shows the same table.
 *
 * A row is X(name, since, summary, probe). `since` is a list for `release_match_since`, and `summary` describes the
 * releases that have the behavior. `probe` is a statement, optionally after SET statements, that changes nothing and
 * whose prediction depends on the row. It runs in its own session, after PROBE_SETUP. */
#pragma once

#include "common/bitset.h"
#include "oracle/base/frontend_behaviors.h"
#include "oracle/base/planner_behaviors.h"
#include "oracle/base/release.h"

constexpr char PROBE_SETUP[] =
    "CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE b (id int PRIMARY KEY, n int);"
    "CREATE TABLE c (id int PRIMARY KEY, n int); CREATE INDEX c_by_n ON c (n);"
    "CREATE TABLE w (id int, ts timestamp, WATERMARK FOR ts AS ts) APPEND ONLY;"
    "CREATE TABLE g (x int AS n + 1, n int) WITH (connector = 'datagen', datagen.rows.per.second = 1);"
    "CREATE MATERIALIZED VIEW total AS SELECT count(*) AS n FROM b;"
    "CREATE VIEW v AS SELECT id, n FROM a";
#define PROBE_VIEW(options) "EXPLAIN (BACKFILL, FORMAT DOT) CREATE MATERIALIZED VIEW m WITH (" options ") AS "
/* For a behavior that only a crash or a running job shows. The server's version decides such a row. */
#define NO_PROBE nullptr

#define BEHAVIORS(X) FRONTEND_BEHAVIORS(X) PLANNER_BEHAVIORS(X)

typedef struct BehaviorFlags {
#define X(name, ...) bool name;
    BEHAVIORS(X)
#undef X
} BehaviorFlags;

/* A `behavior` is an index in the table. */
[[nodiscard]] unsigned get_behavior_count(void);
[[nodiscard]] const char *get_behavior_name(unsigned behavior);
[[nodiscard]] const char *get_behavior_since(unsigned behavior);
[[nodiscard]] const char *get_behavior_summary(unsigned behavior);
[[nodiscard]] const char *get_behavior_probe(unsigned behavior);
[[nodiscard]] bool release_has_behavior(Release release, unsigned behavior);
/* Returns the behaviors of `release`, with the members of `inverted_behaviors` inverted. */
[[nodiscard]] BehaviorFlags release_get_behavior_flags(Release release, const Bitset *inverted_behaviors);
