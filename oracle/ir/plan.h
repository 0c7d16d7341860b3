/* Logical plans. Nodes are immutable, except that a share's input can be replaced for all its parents. */
#pragma once

#include "oracle/ir/condition.h"

typedef struct Plan Plan;

typedef enum PlanKind {
    PLAN_SCAN, /* columns `out` of `relation`, filtered by `cond`, which uses the relation's column indices */
    PLAN_SOURCE,
    PLAN_SYSTEM, /* a system table */
    PLAN_VALUES, /* `limit` rows of `exprs` */
    PLAN_NOW,
    PLAN_FUNCTION, /* the table function exprs[0] */
    PLAN_PROJECT,
    PLAN_PROJECT_SET, /* a row number, then `exprs` */
    PLAN_FILTER,
    PLAN_JOIN,      /* columns `out` of the concatenated inputs, or of the left input for a semi or anti join */
    PLAN_APPLY,     /* a join whose right input references the left row through `correlation` */
    PLAN_AGGREGATE, /* `keys`, ascending, then the calls in `exprs` */
    PLAN_WINDOW,    /* the input, then the calls in `exprs` */
    PLAN_TOP_N,     /* within groups of `keys` */
    PLAN_LIMIT,
    PLAN_DEDUP,
    PLAN_HOP,    /* columns `out` of the input, window_start and window_end; exprs[0] is the time column */
    PLAN_EXPAND, /* the input twice and a flag, for each of `limit` grouping sets */
    PLAN_UNION,  /* `keys` holds the column that identifies the input, once it has been added */
    PLAN_INTERSECT,
    PLAN_EXCEPT,
    PLAN_SHARE,
    PLAN_ONE_ROW,    /* checks that a scalar subquery returns at most one row */
    PLAN_CHANGELOG,  /* the input, the operation and a row id; distributed by `keys`; `order` is its KEY */
    PLAN_LOCALITY,   /* reorders a backfill by `keys` */
    PLAN_GAP_FILL,   /* adds rows at fixed intervals of the time column exprs[0], within groups of `keys` */
    PLAN_MATCH,      /* MATCH_RECOGNIZE: the partition `keys`, then the measures and a match id in `exprs` */
    PLAN_PROCTIME,   /* only in `kind_mask`: a scan AS OF PROCTIME() */
    PLAN_CORRELATED, /* only in `kind_mask`: a reference to an outer column */
} PlanKind;

typedef enum JoinKind {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SEMI,
    JOIN_ANTI,
    JOIN_ASOF,
    JOIN_ASOF_LEFT
} JoinKind;

/* The `limit` of an OFFSET without LIMIT. */
constexpr uint64_t NO_LIMIT = UINT64_MAX / 2;

typedef struct RowBounds {
    uint64_t min, max; /* `max` is UNBOUNDED_ROWS if unbounded */
} RowBounds;

typedef Vec(Plan *) Plans;
typedef Vec(Ints) IntsList;
typedef struct Dependencies Dependencies;

struct Plan {
    PlanKind kind;
    Plans inputs;
    Exprs exprs, cond;
    Ints keys, out;
    IntsList sets; /* an aggregate's grouping sets */
    Order order;
    uint64_t limit, offset;
    JoinKind join;
    Relation *relation;
    Correlation *correlation;
    bool proctime;       /* scan */
    bool broadcast;      /* scan: the lookup side of a broadcast temporal join */
    bool no_indexes;     /* scan: index selection is disabled or already done */
    bool key_has_order;  /* scan: the stream key includes the storage key (snapshot backfill) */
    bool all;            /* set operation */
    bool with_ties;      /* top-N */
    bool scalar;         /* apply: the right input must return at most one row */
    bool translated;     /* apply: its left input is already the domain of the correlated columns */
    bool reordered;      /* join: created by join reordering */
    bool key_truncated;  /* projection: outputs only part of a very long key, treated as the full key */
    bool has_row_number; /* values: the last column is a row number; function: WITH ORDINALITY */
    bool series;         /* now: generate_series from a start time to now() */
    Types types;         /* set by the caller for values and system tables, otherwise derived */

    /* Derived by `plan_new`: */
    Ints key; /* identifies a row, if `has_key` */
    bool has_key;
    RowBounds rows;
    unsigned kind_mask; /* bit k is set if this subtree contains kind k */
    int height;

    /* Traversal state. For a share it is valid only during the traversal `traversal_id`. */
    size_t traversal_id;
    void *memo;
    int parent_count;
    const Dependencies *dependencies;
    const Ints *nullable;
};

#define KIND(k) (1U << PLAN_##k)

[[nodiscard, gnu::returns_nonnull]] Plan *plan_new(AnalysisContext *ctx, Plan p);
[[nodiscard]] Plans make_plan_list(AnalysisContext *ctx, Plan *first, Plan *second);
/* Returns a copy of `p` over `inputs`, which must have the same schemas. A share is modified in place. */
[[nodiscard]] Plan *plan_replace_inputs(AnalysisContext *ctx, Plan *p, Plans inputs);
[[nodiscard]] Plan *plan_replace_input(AnalysisContext *ctx, Plan *p, Plan *input);
/* Returns a node with the kind and fields of `p` and the single input `input`. */
[[nodiscard]] Plan *plan_new_unary(AnalysisContext *ctx, Plan *input, Plan p);

[[nodiscard]] Plan *plan_scan(AnalysisContext *ctx, Relation *relation, bool proctime);
/* Returns a VALUES node with one row and no columns. */
[[nodiscard]] Plan *plan_empty_row(AnalysisContext *ctx);
[[nodiscard]] Plan *plan_project(AnalysisContext *ctx, Plan *input, Exprs exprs);
[[nodiscard]] Plan *project_columns(AnalysisContext *ctx, Plan *input, Ints columns);
/* Returns a projection of all columns of `input`, followed by `exprs`. */
[[nodiscard]] Plan *append_columns(AnalysisContext *ctx, Plan *input, Exprs exprs);
/* Returns a projection of `input` without the `count` columns that start at `first`. */
[[nodiscard]] Plan *remove_columns(AnalysisContext *ctx, Plan *input, int first, int count);
/* Returns `input` if `cond` is empty. */
[[nodiscard]] Plan *plan_filter(AnalysisContext *ctx, Plan *input, Exprs cond);
[[nodiscard]] Plan *plan_join(AnalysisContext *ctx, Plan *left, Plan *right, JoinKind kind, Exprs cond);
[[nodiscard]] Plan *plan_projected_join(AnalysisContext *ctx, Plan *left, Plan *right, JoinKind kind, Exprs cond,
                                        Ints out);
[[nodiscard]] Plan *plan_apply(AnalysisContext *ctx, Plan *left, Plan *right, Plan apply);
[[nodiscard]] Plan *plan_aggregate(AnalysisContext *ctx, Plan *input, Ints keys, Exprs calls);
[[nodiscard]] Plan *plan_distinct(AnalysisContext *ctx, Plan *input);
[[nodiscard]] Plan *plan_share(AnalysisContext *ctx, Plan *input);
[[nodiscard]] Plan *plan_union_all(AnalysisContext *ctx, Plans inputs);

static inline int get_width(const Plan *p)
{
    return (int)p->types.len;
}

static inline Plan *get_left(const Plan *p)
{
    return p->inputs.items[0];
}

static inline Plan *get_right(const Plan *p)
{
    return p->inputs.items[1];
}

static inline Plan *get_input(const Plan *p)
{
    return p->inputs.items[0];
}

static inline bool is_semi_or_anti(JoinKind kind)
{
    return kind == JOIN_SEMI || kind == JOIN_ANTI;
}

/* Whether a join of `kind` pads the columns of that input with NULL. */
#define pads_left(kind) ((kind) == JOIN_RIGHT || (kind) == JOIN_FULL)
#define pads_right(kind) ((kind) == JOIN_LEFT || (kind) == JOIN_FULL || (kind) == JOIN_ASOF_LEFT)

[[nodiscard]] Ints get_all_columns(AnalysisContext *ctx, const Plan *p);
#define make_all_refs(ctx, p) make_column_refs((ctx), (p), get_all_columns((ctx), (p)))
[[nodiscard]] const Expr *make_column_ref(AnalysisContext *ctx, const Plan *p, int column);
[[nodiscard]] Exprs make_column_refs(AnalysisContext *ctx, const Plan *p, Ints columns);
/* Returns the column count of a join or hop before `out` is applied. */
[[nodiscard]] int get_internal_width(const Plan *p);
/* Returns the output-to-input map: for each output column, its source column in the first input, or -1. */
[[nodiscard]] Ints get_o2i_map(AnalysisContext *ctx, const Plan *p);
/* Returns the input-to-output map of the first input. */
[[nodiscard]] Ints get_i2o_map(AnalysisContext *ctx, const Plan *p);
[[nodiscard]] Ints get_partition_key(AnalysisContext *ctx, const Expr *window_call);
/* Returns `x IS NOT DISTINCT FROM y` for each x in `columns` of `left`, paired with the leading right columns. */
[[nodiscard]] Exprs make_null_safe_cond(AnalysisContext *ctx, const Plan *left, Ints columns);
[[nodiscard]] bool plan_is_correlated(AnalysisContext *ctx, const Plan *p, const Correlation *c);
[[nodiscard]] bool is_temporal_join(const Plan *p);
/* Returns the name used in server messages, such as `t.v`, or null if it depends on the server's expression ids. */
[[nodiscard]] const char *get_column_label(AnalysisContext *ctx, const Plan *p, int column);

/* Appends the hidden columns that the server computes for each row of a table, materialized view or index. */
void add_system_columns(AnalysisContext *ctx, Columns *columns);

/* Counts each share's parents, clears its `memo`, and returns a new traversal id. */
size_t begin_traversal(AnalysisContext *ctx, Plan *root);
/* Returns the number of calls of `name` in the aggregate node `p`. */
[[nodiscard]] size_t count_calls(const Plan *p, const char *name);
