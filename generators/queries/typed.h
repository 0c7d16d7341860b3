/* The typed query grammar. Its queries are valid, and the rows of their inputs determine their results.
 *
 * Its templates have one more notation, for an argument:
 *
 *   `i      an expression of the type with that letter (see TYPE_LETTERS); `e has the current type, and `* any type
 *   `{i|l}  an expression of one of these types
 *   `.i     a column of that type, which becomes the subject; `.e and `.* likewise
 *   `_      the subject again
 *   `k      a constant to compare with the subject, usually one of its stored values
 *   `K      the subject's value in the pivot row, so that a predicate can be made true for at least that row
 *   `:      the name of the current type
 *
 * A *bounded* value is small and finite, so that arithmetic on it is exact and does not overflow. */
#pragma once

#include "generators/engine/state.h"

/* Types that occur only inside an expression. */
constexpr ColumnType TY_TEXT_ARRAY = TY_COUNT;
constexpr ColumnType TY_INT256 = TY_COUNT + 1;
constexpr ColumnType TY_VECTOR = TY_COUNT + 2;
constexpr ColumnType TY_VARIANT = TY_COUNT + 3;
constexpr unsigned TYPED_TYPE_COUNT = TY_COUNT + 4;

constexpr Types T_INTEGERS = T(SMALLINT) | T(INT) | T(BIGINT);
constexpr Types T_FLOATS = T(REAL) | T(DOUBLE);
constexpr Types T_SORTABLE = T_SCALARS | T(ARRAY);
constexpr Types T_PORTABLE = T_SORTABLE | T(JSONB);

/* Estimates of a table's rows. A large table has more rows for one key than a batch chunk holds. */
constexpr unsigned SMALL_ROW_COUNT = 20;
constexpr unsigned LARGE_ROW_COUNT = 1500;

constexpr unsigned MAX_RECORDED_VALUES = 48; /* for each column, in the order of the rows */

#define SORT_DIRECTION "{||| DESC| DESC| NULLS FIRST| DESC NULLS LAST}"

typedef struct TypedQuery TypedQuery;

/* What the context of a query requires of it. */
typedef struct QueryRequest {
    const GenColumns *expected; /* the output types, or null */
    Types output_types;         /* the allowed output types if `expected` is null; 0 for all */
    TypedQuery *outer;          /* the query whose columns it may reference, or null */
    bool is_correlated;         /* its WHERE starts with a reference to `outer` */
    bool is_stored;             /* its outputs are named c1, c2, ..., and the first is an INT */
    bool is_outermost;
} QueryRequest;

typedef struct QueryResult {
    GenColumns columns;
    unsigned row_count; /* an estimate */
} QueryResult;

struct TypedQuery {
    GenQuery base; /* g->query points to it */
    QueryRequest request;
    unsigned evaluation_count; /* the estimated rows of the enclosing FROM clauses */
    unsigned row_count;        /* the estimated rows of its own FROM clause, and later of its result */
    const char *join_filter;   /* the condition of a comma join, which WHERE must have */
    const char *first_item;    /* the text of the first item of the select list */
    const GenColumn *subject;
    unsigned column_use_count; /* references to columns so far */
    bool is_computed;          /* the scope has groups or window calls, which a subquery cannot reference */
    bool needs_local;          /* an expression must not reference an outer query */
    bool needs_bounded;        /* an expression must not reference a column with COLUMN_UNBOUNDED */
    bool is_unbounded;         /* the current expression can have a value that is not bounded */
    bool has_comma;            /* its FROM clause has a comma join */
    bool is_full_join;         /* the current join condition is that of a full join */
    const char *window;        /* the partition and total order that the window calls share */
};

[[nodiscard]] static inline TypedQuery *typed_get_query(const Gen *g)
{
    return (TypedQuery *)g->query;
}

/* scope.c */
/* Runs `emitter` as a query with its own scope. `result` may be null. */
bool typed_run_query(Gen *g, QueryRequest request, Emitter *emitter, QueryResult *result);
/* Returns the output of `emitter` instead of appending it, or null if it does not apply. */
const char *typed_capture(Gen *g, Emitter *emitter);
/* Runs `emitter` without subqueries and without references to an outer query. */
bool typed_run_local(Gen *g, Emitter *emitter);
/* Replaces the scope with `columns`, whose names may be any SQL expression. */
void typed_replace_scope(Gen *g, const GenColumns *columns);
/* Returns null if none of `columns` has one of `types`. Prefers keys and indexed columns. */
const GenColumn *typed_pick_among(Gen *g, const GenColumn *columns, unsigned len, Types types);
const GenColumn *typed_pick_local(Gen *g, Types types);
const GenColumn *typed_pick_outer(Gen *g, Types types);
const GenColumn *typed_pick_column(Gen *g, Types types);
/* Emits `column` and makes it the subject. Returns false for null. */
bool typed_emit_column(Gen *g, const GenColumn *column);
/* Returns the types whose values compare exactly with those of `column`. */
Types typed_get_comparable_types(const GenColumn *column);
/* Returns one of `types`, usually that of a column in scope. */
ColumnType typed_pick_type(Gen *g, Types types);

/* expression.c */
const char *typed_get_type_name(ColumnType type);
bool typed_emit_expression(Gen *g, ColumnType type);
Emitter typed_emit_constant, typed_emit_pivot, typed_emit_literal;
/* Runs `emitter`, and returns a column whose name is its output. The name is null if it does not apply. */
GenColumn typed_capture_column(Gen *g, ColumnType type, Emitter *emitter);

/* signatures.c */
typedef enum CallKind : uint8_t {
    CALL_SCALAR,
    CALL_AGGREGATE,       /* also valid as a window function */
    CALL_GROUP_AGGREGATE, /* not valid as a window function */
    CALL_WINDOW,          /* does not accept a frame */
    CALL_FRAME,           /* a window function that depends on the order within its frame */
    CALL_TABLE,           /* returns a set */
    CALL_RECORD_TABLE,    /* returns a set of records; the result type is that of the first field */
} CallKind;

/* Emits a call of one of `kinds`, a bit set, whose result has the current type. `suffix` emits FILTER or OVER. */
bool typed_emit_call(Gen *g, unsigned kinds, Emitter *suffix);
/* Returns the result types of the calls of `kinds`. */
Types typed_get_call_types(const Gen *g, unsigned kinds);

/* casts.c */
Emitter typed_emit_cast;
/* True if the grammar has the cast from type `from` to type `to`. */
bool typed_has_cast(ColumnType from, ColumnType to);

/* predicate.c */
Emitter typed_emit_range, typed_emit_where, typed_emit_key_filter;

/* subquery.c */
Emitter typed_emit_scalar_subquery, typed_emit_array_subquery;
/* Emits a comparison of a column of `left` with one of `right`, which is an equality if `needs_equality`. */
bool typed_emit_column_comparison(Gen *g, const GenScope *left, const GenScope *right, bool needs_equality);

/* from.c */
Emitter typed_emit_from, typed_emit_relation;

/* select.c */
Emitter typed_emit_items, typed_emit_source, typed_emit_aggregate_select, typed_emit_inputless_select;

/* grouping.c: each replaces the scope. */
Emitter typed_emit_groups, typed_emit_single_group, typed_emit_windows;

/* tables.c */
Emitter typed_emit_tables, typed_emit_sink_table;

/* writes.c */
Emitter typed_emit_initial_rows, typed_emit_write_round;
