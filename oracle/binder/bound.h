/* A query whose names are resolved and whose expressions are typed: the binder's output and the planner's input. */
#pragma once

#include "oracle/catalog/view_text.h"
#include "oracle/ir/plan.h"
#include "oracle/parser/query_parser.h"

typedef struct Bound Bound;

struct Subquery {
    SyntaxKind kind;
    Bound *query;
    const Expr *in_operand; /* the left operand of IN; the server's rewrites do not visit it */
    Correlation *correlation;
    uint32_t location; /* byte offset, for diagnostics */
};

/* A CTE or a view: planned once for all of its references. */
typedef struct SharedQuery {
    Bound *query;
    Relation *changelog;                        /* set instead of `query` */
    Ints changelog_key, changelog_distribution; /* the columns of `changelog` in KEY and in DISTRIBUTED BY */
    const Relation *view;                       /* null for a CTE */
    Plan *plan;                                 /* null unless the planner has reached a reference to it */
    Relations scanned;                          /* the distinct relations that `plan` scans before any rewrite */
} SharedQuery;

typedef enum BoundFromKind {
    BOUND_RELATION,
    BOUND_SYSTEM,
    BOUND_QUERY,
    BOUND_SHARED,
    BOUND_JOIN,
    BOUND_FUNCTION,
    BOUND_TUMBLE,
    BOUND_HOP,
    BOUND_GAP_FILL,
    BOUND_MATCH
} BoundFromKind;

typedef struct BoundFrom BoundFrom;
struct BoundFrom {
    BoundFromKind kind;
    uint32_t location; /* byte offset, for diagnostics */
    Relation *relation;
    bool proctime;
    bool broadcast;   /* the right relation of BROADCAST LEFT JOIN; also has `proctime` */
    bool time_travel; /* FOR SYSTEM_TIME AS OF a time other than PROCTIME() */
    Types types;      /* of a system table or a function */
    Bound *query;
    SharedQuery *shared;
    BoundFrom *left, *right; /* a window's input is `left` */
    JoinKind join;
    const Expr *on;
    Correlation *correlation; /* of a lateral join, else null */
    const Expr *call;         /* a function, or a window's time column */
    bool ordinality;
    Exprs
        args; /* of a window, the columns that GAP_FILL fills, or the outputs of MATCH_RECOGNIZE after its partition */
    Ints partition; /* of GAP_FILL or MATCH_RECOGNIZE; -1 for an expression */
    Ints order;     /* of MATCH_RECOGNIZE; likewise */
};

typedef Vec(Exprs) ExprsList;

struct Bound {
    SelectKind kind;
    uint32_t location; /* byte offset, for diagnostics */
    Columns columns;
    Order order;             /* indexes into `items` followed by `extra_order_exprs` */
    Exprs extra_order_exprs; /* expressions that appear only in ORDER BY */
    uint64_t limit, offset;
    bool has_limit; /* LIMIT or OFFSET is present */
    bool with_ties, distinct;

    Exprs items;         /* the select list, or the concatenated rows of VALUES */
    Exprs insert_values; /* of INSERT ... VALUES; typed by the target table */
    Ints unnamed_items;  /* indexes of items with neither an alias nor a derived name */
    BoundFrom *from;
    const Expr *where, *having;
    Exprs group;
    ExprsList grouping_sets;
    Exprs distinct_on;

    Bound *left, *right;
    bool all;
    Ints left_columns, right_columns; /* selected by CORRESPONDING */

    Relations planned_relations; /* outermost query only: the relations that the planner visited */
};

typedef struct BoundQuery {
    Columns columns;        /* an unnamed column is `?column?` */
    int first_unnamed;      /* index of the first unnamed column of a plain SELECT, or -1 */
    Relations dependencies; /* distinct bound relations, including views, their inputs and those of unused CTEs */
    RelationReferences references;  /* excludes references inside expanded views */
    Vec(const SharedQuery *) views; /* the distinct bound views, including nested ones */
    bool is_deterministic;          /* see StatementInfo */
    bool is_streaming;              /* bound for a streaming job */
    Bound *bound;
} BoundQuery;

typedef enum QueryMode {
    QUERY_STREAM,
    QUERY_BATCH,
    QUERY_INSERT_SOURCE /* the batch query of an INSERT */
} QueryMode;

[[nodiscard]] const BoundQuery *bind_query(AnalysisContext *ctx, const Query *query, QueryMode mode);

/* Binds a generated column, default, watermark or DML condition over `columns`. The result must be assignable to
 * `target`, if given. The message of an error is not predicted. */
const Expr *bind_column_expr(AnalysisContext *ctx, const Syntax *expression, const Columns *columns,
                             const Type *target);
/* Returns the type of the body of the SQL function `f`, or raises the error that binding it causes. */
[[nodiscard]] const Type *infer_sql_function_type(AnalysisContext *ctx, const UserFunction *f);
/* Raises unsupported if an external system defines some columns of `query`. */
void require_known_columns(AnalysisContext *ctx, const BoundQuery *query);
/* Raises an error unless the columns of `query` are assignable to `targets`. */
void check_insertable(AnalysisContext *ctx, const BoundQuery *query, const Types *targets);
/* Raises an error unless `type`, a result of `parse_type`, exists. `offset` is its byte offset, or 0. */
void check_type(AnalysisContext *ctx, const Type *type, uint32_t offset);
/* Raises an error if `name` is a reserved column name. */
void check_column_name(AnalysisContext *ctx, const char *name);
