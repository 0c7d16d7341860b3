/* Grammar feature flags. Each case disables a random subset of the allowed ones, so that rare combinations occur. */
#pragma once

#include <stdint.h>

/* X(identifier, name, ring, description). `ring` is the query complexity level; 0 means not a query feature. */
#define FEATURE_LIST(X)                                                                                      \
    X(JOINS, "joins", 1, "inner, left and full joins on one equality")                                       \
    X(SET_OPERATIONS, "set-operations", 1, "UNION, INTERSECT and EXCEPT")                                    \
    X(AGGREGATES, "aggregates", 1, "GROUP BY, DISTINCT and aggregates in the outermost select list")         \
    X(TOP_N, "top-n", 1, "ORDER BY with LIMIT")                                                              \
    X(SUBQUERIES, "subqueries", 1, "derived tables and uncorrelated IN")                                     \
    X(CTES, "ctes", 1, "WITH, used and unused")                                                              \
    X(TIME_WINDOWS, "time-windows", 1, "TUMBLE and HOP")                                                     \
    X(VIEWS, "views", 1, "views and materialized views as upstreams")                                        \
    X(SOURCES, "sources", 1, "non-shared sources and tables with a connector")                               \
    X(SHARED_SOURCES, "shared-sources", 1, "Kafka sources, which need a broker")                             \
    X(SCHEMAS, "schemas", 1, "several schemas and qualified names")                                          \
    X(QUOTED_NAMES, "quoted-names", 1, "quoted and mixed-case names")                                        \
    X(ORDERS, "orders", 1, "backfill_order")                                                                 \
    X(REFRESH, "refresh", 1, "refresh.interval.sec")                                                         \
    X(SINKS, "sinks", 1, "sinks from a query, from a relation and into a table")                             \
    X(BAD_ORDERS, "bad-orders", 1, "orders that are malformed, cyclic, or name unknown or unused relations") \
    X(BAD_OPTIONS, "bad-options", 1, "wrong option keys and values")                                         \
    X(BAD_QUERIES, "bad-queries", 1, "queries that the binder or the streaming planner rejects")             \
    X(JOIN_REORDERING, "join-reordering", 2, "RIGHT JOIN, many inner inputs and filters on outer joins")     \
    X(DYNAMIC_FILTERS, "dynamic-filters", 2, "comparisons with a one-row subquery, and now() filters")       \
    X(SPECIAL_JOINS, "special-joins", 2, "temporal and ASOF joins")                                          \
    X(INDEXES, "indexes", 2, "indexes, and the queries that select them")                                    \
    X(SCAN_PRUNING, "vanishing", 2, "unread global aggregates, boolean literals and constant CASE")          \
    X(CORRELATION, "correlation", 2, "subqueries correlated by an equality")                                 \
    X(OVER_WINDOWS, "over-windows", 2, "window functions, group top-N and DISTINCT ON")                      \
    X(VALUES, "values", 2, "VALUES and selects with no FROM")                                                \
    X(EXPRESSIONS, "expressions", 2, "operators, functions and casts")                                       \
    X(ALL_TYPES, "all-types", 2, "all the common column types")                                              \
    X(SETTINGS, "settings", 2, "session variables that affect the planner")                                  \
    X(JOB_OPTIONS, "job-options", 2, "rate limits and the other options of a job")                           \
    X(LATERAL, "lateral", 3, "LATERAL, table functions and general correlation")                             \
    X(CONSTANTS, "constants", 3, "constant projections, constant join keys and constant predicates")         \
    X(EXPRESSION_KEYS, "expression-keys", 3, "joins and groups on expressions")                              \
    X(SPECIAL_INDEXES, "special-indexes", 3, "functional and descending indexes, and delta joins")           \
    X(WATERMARKS, "watermarks", 3, "watermarks and EMIT ON WINDOW CLOSE")                                    \
    X(DATABASES, "databases", 3, "tables of another database")                                               \
    X(DIALECT, "dialect", 3, "RisingWave's own syntax and the rarer forms of SQL")                           \
    X(CATALOG_CHANGES, "catalog-changes", 0, "ALTER, DROP and CREATE between the statements under test")     \
    X(LIFECYCLE_TESTS, "lives", 0, "lifecycle tests: rows, jobs, and then statements on them")               \
    X(BACKGROUND, "background", 0, "background DDL and throttled backfills in a lifecycle test")             \
    X(RECOVERY, "recovery", 0, "RECOVER and other cluster-wide statements")                                  \
    X(WORKLOADS, "workloads", 0, "concurrent workloads: backfills and refreshes under writes and reads")     \
    X(FAILURES, "failures", 0, "killed, paused, added and removed nodes in a concurrent workload")           \
    X(CONNECTIONS, "connections", 0, "several connections in a lifecycle test")                              \
    X(BOUNDARIES, "boundaries", 0, "values at the limits of their types")                                    \
    X(BATCH_QUERIES, "batch-queries", 0, "query tests: many batch queries on shared tables with rows")       \
    X(VIEW_QUERIES, "view-queries", 0, "query tests: many materialized views on shared tables, with rounds of writes")

typedef enum Feature {
#define X(id, ...) FEATURE_##id,
    FEATURE_LIST(X)
#undef X
        FEATURE_COUNT
} Feature;

/* Bit i represents feature i. */
typedef uint64_t Features;
#define FEATURE(id) ((Features)1 << FEATURE_##id)
constexpr Features FEATURES_ALL = ((Features)1 << FEATURE_COUNT) - 1;
/* The features that write rows and run jobs, or that affect the whole cluster. They need a disposable server. */
constexpr Features FEATURES_DISPOSABLE = FEATURE(LIFECYCLE_TESTS) | FEATURE(RECOVERY) | FEATURE(WORKLOADS)
                                         | FEATURE(FAILURES) | FEATURE(BATCH_QUERIES) | FEATURE(VIEW_QUERIES);

typedef struct FeatureInfo {
    const char *name, *description;
    unsigned ring;
} FeatureInfo;

[[nodiscard]] const FeatureInfo *feature_get_info(Feature feature);

/* Parses a list such as `ring2,-indexes,lives` from left to right. A word is a feature, `all`, or `ring1` to `ring3`
 * (each includes the lower rings); a `-` prefix removes it. A list that starts with `-` starts from `all`.
 * Returns null on success, or a pointer to the first unknown word in `list`. */
[[nodiscard]] const char *features_parse(const char *list, Features *features);
