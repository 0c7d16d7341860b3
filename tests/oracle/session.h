/* Test fixture: an oracle with one session. */
#pragma once

#include "oracle/oracle.h"
#include "tests/testing.h"

typedef struct Cluster {
    Arena arena;
    Oracle *oracle;
    OracleSession *session;
} Cluster;

#define DATAGEN "WITH (connector = 'datagen')"
#define JOIN_AB " AS SELECT a.n FROM a JOIN b ON a.n = b.n"

static inline Prediction run_sql(Cluster *c, const char *sql)
{
    return oracle_run(c->session, &c->arena, sql, strlen(sql));
}

static inline Prediction expect_outcome(Cluster *c, Outcome outcome, const char *sql)
{
    Prediction p = run_sql(c, sql);
    if (p.outcome != outcome)
        fail_msg("%s\nhas outcome %d, not %d: %s", sql, p.outcome, outcome,
                 p.message  ? p.message
                 : p.reason ? p.reason
                            : "");
    return p;
}

#define expect_accepted(c, sql) expect_outcome(c, OUTCOME_ACCEPT, sql)
#define expect_rejected(c, sql) expect_outcome(c, OUTCOME_REJECT, sql)
#define expect_unknown(c, sql) expect_outcome(c, OUTCOME_UNKNOWN, sql)

static inline void assert_contains(const char *text, const char *substring)
{
    if (!text || !strstr(text, substring))
        fail_msg("`%s` does not contain `%s`", text ? text : "", substring);
}

/* Creates a cluster with tables a, b and c, each with primary key `id` and column `n`. */
static inline Cluster cluster_create(OracleConfig config)
{
    Cluster c = {.oracle = oracle_new(config)};
    c.session = oracle_connect(c.oracle, nullptr);
    for (const char *name = "abc"; *name; name++)
        expect_accepted(&c, arena_printf(&c.arena, "CREATE TABLE %c (id int PRIMARY KEY, n int)", *name));
    return c;
}

static inline void cluster_free(Cluster *c)
{
    oracle_free(c->oracle);
    arena_free(&c->arena);
}

#define CLUSTER(name, ...) \
    [[gnu::cleanup(cluster_free)]] Cluster name = cluster_create((OracleConfig){.release = __VA_ARGS__})
