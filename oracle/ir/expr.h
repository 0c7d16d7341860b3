/* Typed, immutable expressions. Equality is hash equality. */
#pragma once

#include "oracle/base/context.h"
#include "oracle/ir/ints.h"

typedef enum ExprKind {
    EXPR_COLUMN,  /* column `index` of the operator's input */
    EXPR_OUTER,   /* column `index` of the query that `correlation` belongs to */
    EXPR_LITERAL, /* `text`, which is null for NULL */
    EXPR_CALL,    /* `op`, or the function named `text` */
    EXPR_NOW,
    EXPR_SET,       /* a call of the table function `text` */
    EXPR_AGGREGATE, /* `text`, with three lists as args: see CallPart */
    EXPR_WINDOW,    /* likewise; `index` identifies the frame: 0 for the whole partition, negative for a session */
    EXPR_SUBQUERY,
    EXPR_LIST,   /* a part of an aggregate or window call */
    EXPR_SORT,   /* args[0] in an ORDER BY; `index` is 1 for descending plus 2 for nulls first */
    EXPR_IMPURE, /* only in `kind_mask`: a nondeterministic call */
} ExprKind;

typedef enum CallPart { PART_ARGS, PART_ORDER, PART_FILTER, PART_PARTITION = PART_FILTER } CallPart;

/* The operators that rewrite rules inspect. */
typedef enum Op {
    OP_NAMED,
    OP_EQ,
    OP_NE,
    OP_LT,
    OP_LE,
    OP_GT,
    OP_GE,
    OP_DISTINCT,
    OP_NOT_DISTINCT,
    OP_IS_NULL,
    OP_IS_NOT_NULL,
    OP_IS_TRUE,
    OP_IS_NOT_TRUE,
    OP_IS_FALSE,
    OP_IS_NOT_FALSE,
    OP_AND,
    OP_OR,
    OP_NOT,
    OP_IN,
    OP_ANY,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_MODULUS,
    OP_NEGATE,
    OP_CAST,
    OP_CASE,
    OP_COALESCE,
    OP_ROW,
    OP_ARRAY,
    OP_FIELD,
} Op;

/* Identifies the outer query whose columns a subquery references. */
typedef struct Correlation {
    struct Correlation *merged; /* shared by all subqueries of one select list */
    Ints columns;               /* referenced outer columns, ascending; a lateral join may have duplicates */
    uint64_t serial;
} Correlation;

typedef struct Subquery Subquery;
typedef struct Expr Expr;
typedef Vec(const Expr *) Exprs;

struct Expr {
    ExprKind kind;
    Op op;
    const Type *type;
    const char *text;
    int index;
    bool untyped;                      /* a string or NULL literal whose type is inferred from its context */
    bool distinct;                     /* of an aggregate */
    bool impure;                       /* of a call */
    bool user_defined;                 /* of a call: `text` describes the function as the server's messages do */
    bool may_fail;                     /* of a call: some constant arguments make it raise an error */
    bool has_preceding, has_following; /* of a window call: its frame includes earlier rows, or later rows */
    Exprs args;
    Correlation *correlation;
    const Subquery *subquery;
    /* Derived by `expr_new`: */
    uint64_t hash;
    unsigned kind_mask;         /* bit k is set if this subtree contains kind k */
    int min_column, max_column; /* referenced columns; min_column > max_column if there are none */
    int height;
    size_t size;
};

/* Adds `steps` to the statement's step count. Calls raise_unsupported if that or `height` exceeds its limit. */
void consume_budget(AnalysisContext *ctx, size_t steps, int height);
[[noreturn]] void raise_invalid_column(AnalysisContext *ctx);
[[nodiscard]] uint64_t hash_mix(uint64_t hash, uint64_t value);

[[nodiscard, gnu::returns_nonnull]] const Expr *expr_new(AnalysisContext *ctx, Expr e);
[[nodiscard]] const Expr *make_column(AnalysisContext *ctx, int index, const Type *type);
[[nodiscard]] const Expr *make_literal(AnalysisContext *ctx, const Type *type, const char *text);
[[nodiscard]] const Expr *make_bool(AnalysisContext *ctx, bool value);
[[nodiscard]] const Expr *make_integer(AnalysisContext *ctx, TypeKind kind, int64_t value);
[[nodiscard]] const Expr *make_call(AnalysisContext *ctx, Op op, const Type *type, Exprs args);
/* Returns the boolean call `op` on `x` and, unless it is null, `y`. */
[[nodiscard]] const Expr *make_predicate(AnalysisContext *ctx, Op op, const Expr *x, const Expr *y);
[[nodiscard]] const Expr *make_expr_list(AnalysisContext *ctx, Exprs items);
[[nodiscard]] const Expr *expr_replace_args(AnalysisContext *ctx, const Expr *e, Exprs args);
[[nodiscard]] const Expr *expr_replace_part(AnalysisContext *ctx, const Expr *call, CallPart part, Exprs items);
[[nodiscard]] const Expr *make_aggregate(AnalysisContext *ctx, const char *name, const Type *type, Exprs args);
[[nodiscard]] const Expr *make_field_access(AnalysisContext *ctx, const Expr *record, size_t field);
/* Returns the columns that `value` produces in FROM: its fields if it is a struct, otherwise itself. */
[[nodiscard]] Exprs flatten_struct(AnalysisContext *ctx, const Expr *value);

#define EXPRS(c, ...) exprs_copy((c), (const Expr *const[]){__VA_ARGS__}, COUNT(((const Expr *const[]){__VA_ARGS__})))
[[nodiscard]] Exprs exprs_copy(AnalysisContext *ctx, const Expr *const items[], size_t count);
#define exprs_clone(ctx, list) exprs_copy((ctx), (list).items, (list).len)
[[nodiscard]] Exprs exprs_concat(AnalysisContext *ctx, Exprs x, Exprs y);
/* Returns the index of `e` in `list`, or -1. */
[[nodiscard]] int exprs_find(Exprs list, const Expr *e);
/* Returns the index of `e` in `*list`, appending it if absent. */
int exprs_intern(AnalysisContext *ctx, Exprs *list, const Expr *e);
[[nodiscard]] bool exprs_have(Exprs list, ExprKind kind);
/* Removes from `*list`, and returns, the items that contain a kind in `kind_mask` or reference `c`, if it is set. */
Exprs exprs_extract(AnalysisContext *ctx, Exprs *list, unsigned kind_mask, const Correlation *c);

static inline bool expr_has(const Expr *e, ExprKind kind)
{
    return e->kind_mask >> kind & 1;
}

static inline bool expr_is(const Expr *e, Op op)
{
    return e->kind == EXPR_CALL && e->op == op;
}

static inline bool expr_equal(const Expr *x, const Expr *y)
{
    return x->hash == y->hash;
}

static inline bool expr_is_pure(const Expr *e)
{
    return !expr_has(e, EXPR_IMPURE) && !expr_has(e, EXPR_NOW);
}

static inline bool expr_is_null(const Expr *e)
{
    return e->kind == EXPR_LITERAL && !e->text;
}

static inline Exprs expr_get_part(const Expr *call, CallPart part)
{
    return call->args.items[part]->args;
}

[[nodiscard]] bool expr_is_bool(const Expr *e, bool value);
[[nodiscard]] bool expr_is_constant(const Expr *e);
[[nodiscard]] bool expr_is_correlated(const Expr *e, const Correlation *c);
[[nodiscard]] bool is_same_window(const Expr *x, const Expr *y);

/* Returns the replacement for `e`, or null to recurse into its arguments. */
typedef const Expr *ExprRewriter(AnalysisContext *ctx, const Expr *e, void *data);
[[nodiscard]] const Expr *expr_rewrite(AnalysisContext *ctx, const Expr *e, ExprRewriter *replace, void *data);
[[nodiscard]] Exprs exprs_rewrite(AnalysisContext *ctx, Exprs list, ExprRewriter *replace, void *data);
/* Replaces each reference to column i with `replacements[i]`. */
[[nodiscard]] Exprs exprs_substitute(AnalysisContext *ctx, Exprs list, Exprs replacements);
[[nodiscard]] Exprs exprs_map(AnalysisContext *ctx, Exprs list, Ints map);
/* Adds `delta` to every column index >= `first`. */
[[nodiscard]] Exprs exprs_shift(AnalysisContext *ctx, Exprs list, int first, int delta);
/* Returns the columns that `list` references, ascending. */
[[nodiscard]] Ints exprs_get_columns(AnalysisContext *ctx, Exprs list);
/* Returns the column index of each item, or -1 for an item that is not a column reference. */
[[nodiscard]] Ints exprs_to_indices(AnalysisContext *ctx, Exprs list);
