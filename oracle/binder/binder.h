/* The binder's state and internal interface. */
#pragma once

#include "oracle/base/errors.h"
#include "oracle/base/known_bugs.h"
#include "oracle/binder/bound.h"
#include "oracle/catalog/lookup.h"
#include "oracle/ir/analysis.h"
#include "oracle/ir/coerce.h"
#include "oracle/ir/functions.h"
#include "oracle/ir/literal.h"

typedef enum Clause {
    CLAUSE_NONE,
    CLAUSE_WHERE,
    CLAUSE_VALUES,
    CLAUSE_GROUP_BY,
    CLAUSE_JOIN_ON,
    CLAUSE_HAVING,
    CLAUSE_FILTER,
    CLAUSE_FROM
} Clause;

/* The column range of one FROM item. */
typedef struct Range {
    const char *schema;        /* as written, or null */
    const char *name;          /* the alias, if any; null for an unaliased subquery */
    const char *original_name; /* set only if the relation has an alias */
    int first, end;
    bool is_cte;
} Range;

/* Columns merged by USING or NATURAL. */
typedef struct MergedColumn {
    Ints members;
    int preserved_column; /* the member that is never null-padded, or -1 */
    int id;               /* sequential within its scope */
} MergedColumn;

typedef struct Cte Cte;
struct Cte {
    const Cte *previous;
    AliasSyntax alias;
    SharedQuery *shared;
};

typedef struct Scope Scope;
struct Scope {
    Scope *outer;
    bool is_join_operand;     /* `outer` holds the preceding FROM items of the same query */
    bool columns_hidden;      /* its columns are not visible to inner scopes */
    bool has_unknown_columns; /* it contains a system table, or a relation whose columns an external system defines */
    Columns columns;
    Vec(Range) ranges;
    Vec(MergedColumn) merged_columns;
    int next_merged_id;
    Correlation *correlation; /* of the subquery or lateral item being bound */
    const Cte *ctes;
    Clause clause;
    const SelectSyntax *select;
    const Scope *lambda; /* the lambda parameters, while the lambda body is bound */
};

typedef struct Binder {
    AnalysisContext *ctx;
    QueryMode mode;
    const Query *query;           /* the parsed query that contains the syntax being bound */
    const Query *statement_query; /* differs from `query` while a view is bound */
    Scope *scope;
    BoundQuery *result;
    Map views; /* SharedQuery, keyed by the view's address */
    Map reads; /* the relations in `result`, keyed by address */
    int depth;
    int values_count; /* VALUES lists bound so far; used in their column names */
    const SelectSyntax *insert_query;

    const Map *arguments; /* Expr by parameter name, while the body of a SQL function is bound; else null */
    bool allow_proctime;  /* true in a generated column, for example */
} Binder;

/* The state of a `try_analysis_step` that binds one expression. */
typedef struct ExprBinding {
    Binder *b;
    const Syntax *syntax;
    const Expr *bound;
} ExprBinding;

/* scope.c */
void enter_scope(Binder *b, Scope *scope, bool is_join_operand);
void leave_scope(Binder *b);
/* Leaves the current scope and appends its FROM items to the outer scope. */
void merge_scope(Binder *b, bool separate_context);
void add_range(Binder *b, Range range, Columns columns, const AliasSyntax *alias);
[[nodiscard]] const Range *find_range(Binder *b, const Scope *scope, const char *schema, const char *name);
/* Like `find_range`, but `schema` must be qualified exactly as the FROM item is. */
[[nodiscard]] const Range *find_exact_range(const Scope *scope, const char *schema, const char *name);
/* Resolves `name` in `scope` only, or returns null. Sets `first_index` to the first column that it refers to. */
[[nodiscard]] const Expr *find_unqualified_column(Binder *b, const Scope *scope, const char *name, int *first_index);
[[nodiscard]] const Expr *bind_column(Binder *b, const Syntax *s);
[[nodiscard]] const Expr *build_merged_expr(Binder *b, const Scope *scope, const MergedColumn *merged);
[[nodiscard]] MergedColumn *find_merged_column(const Scope *scope, int column);
void merge_columns(Binder *b, int left, int right, int preserved_column);
/* Creates a new correlation in the current scope, for the subquery that is bound next. */
Correlation *begin_correlation(Binder *b);
/* The byte offset of `token`, or 0 inside a view definition. */
[[nodiscard]] uint32_t get_token_offset(const Binder *b, uint32_t token);

/* select.c */
[[nodiscard]] Bound *bind_subquery(Binder *b, const SelectSyntax *s);
[[nodiscard]] Binder create_binder(AnalysisContext *ctx, QueryMode mode);

/* set_operation.c */
void bind_set_operation(Binder *b, const SelectSyntax *s, Bound *q);
[[nodiscard]] Bound *bind_query_body(Binder *b, const SelectSyntax *s);

/* target.c */
void expand_star(Binder *b, const Syntax *star, Bound *q);
void bind_targets(Binder *b, const SelectSyntax *s, Bound *q);

/* from.c, relation.c, from_function.c and match_recognize.c */
[[nodiscard]] Name build_name(Binder *b, Strings parts, uint32_t token);
/* Whether `f` is TUMBLE, HOP or GAP_FILL. */
[[nodiscard]] bool has_relation_argument(const FromSyntax *f);
[[nodiscard]] BoundFrom *bind_from(Binder *b, const SelectSyntax *s);
[[nodiscard]] BoundFrom *bind_from_item(Binder *b, const FromSyntax *f);
[[nodiscard]] BoundFrom *bind_match_recognize(Binder *b, const FromSyntax *f);
[[nodiscard]] BoundFrom *bind_relation_by_name(Binder *b, const FromSyntax *f);
[[nodiscard]] BoundFrom *bind_from_function(Binder *b, const FromSyntax *f);
/* Binds `CHANGELOG FROM f [KEY (...)] [DISTRIBUTED BY (...)]` into `shared`. */
void bind_changelog(Binder *b, const FromSyntax *f, SharedQuery *shared);

/* expression.c */
[[nodiscard]] const Token *get_syntax_token(const Binder *b, const Syntax *s);
/* Binds a top-level expression of a clause. Like the server, it prefixes any error with the expression's text. */
[[nodiscard]] const Expr *bind_top_level_expr(Binder *b, const Syntax *s);
/* Raises the current error again as a failure to bind `expression`, which is null if its text is not modeled. */
[[noreturn]] void raise_binding_error(AnalysisContext *ctx, const char *expression);
[[nodiscard]] const Expr *bind_expression(Binder *b, const Syntax *s);
[[nodiscard]] Exprs bind_expressions(Binder *b, Syntaxes list);
[[nodiscard]] const Expr *require_boolean(Binder *b, const Expr *e, const char *clause);

/* call.c and aggregate_call.c */
/* Whether the call `s` has a clause that only an aggregate or a window function takes. */
[[nodiscard]] bool has_call_modifiers(const Syntax *s);
[[nodiscard]] const Expr *bind_call(Binder *b, const Syntax *s);
/* `resolved` is the call of a user-defined or wrapped aggregate, or null for the built-in function `name`. */
[[nodiscard]] const Expr *bind_aggregate(Binder *b, const Syntax *s, const char *name, Exprs args,
                                         const Expr *resolved);
[[nodiscard]] const Expr *bind_window_call(Binder *b, const Syntax *s, const char *name, Exprs args,
                                           const Expr *resolved);
[[noreturn]] void raise_not_allowed_in_clause(Binder *b, const char *function_kind_name);

/* user_function.c */
/* Returns the user-defined function that the call `s` resolves to and casts `*args` to its parameters, or null. */
[[nodiscard]] const Relation *resolve_user_function(Binder *b, const Syntax *s, Exprs *args);
[[nodiscard]] const Expr *build_user_call(Binder *b, const Relation *function, Exprs args);
[[nodiscard]] const Expr *bind_function_parameter(Binder *b, const Syntax *s);
[[nodiscard]] const Expr *bind_secret(Binder *b, const Syntax *s);

/* missing_function.c */
[[noreturn]] void raise_missing_function(Binder *b, const Syntax *s, Exprs args);
