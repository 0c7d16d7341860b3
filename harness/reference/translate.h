/* Translates parsed queries and expressions to PostgreSQL's dialect, in two passes.
 *
 * The analysis resolves names, decides what is deterministic, and rewrites RisingWave's own syntax in the tree. The
 * printer then emits the tree. It emits only the functions of functions.c, and quotes every name and string, so no text
 * of the statement reaches PostgreSQL as syntax. */
#pragma once

#include "harness/reference/catalog.h"
#include "harness/reference/differences.h"
#include "oracle/parser/cursor.h"

typedef struct Scan {
    const FromSyntax *item;
    const RelationState *relation;
} Scan;

typedef struct Translator {
    AnalysisContext ctx; /* first, so that a callback of try_analysis_step() can recover the translator */
    Arena *arena;
    Reference *reference;
    Session *session;
    Translation out; /* accumulates the properties of everything translated */
    Vec(Scan) scans;
    unsigned alias_count;
    const Syntax *rounded_operand; /* of the call that is being analyzed or printed, or null */
} Translator;

[[nodiscard]] Translator translator_create(Reference *r, Arena *a, Session *session, const char *sql);
/* Runs `step`, and returns whether it completed. If not, `out` has a reason. */
bool translator_run(Translator *t, void step(Translator *t, void *data), void *data);
/* Each function keeps the first reason, a literal. */
void mark_skipped(Translator *t, const char *reason);
void mark_different(Translator *t, Difference difference);
void mark_nondeterministic(Translator *t, const char *reason);
/* Ends the step: the statement has no equivalent, and nothing is known about its result. */
[[noreturn]] void raise_skip(Translator *t, const char *reason);
/* Records that a value with `traits` is computed or printed. */
void record_traits(Translator *t, unsigned traits);

/* Sets `out.sql` and `out.shape`. A column that is arbitrary does not set `out.nondeterminism`. */
void translate_query(Translator *t, SelectSyntax *query);
/* Marks the translation as nondeterministic if a column of `shape` is. */
void require_deterministic_columns(Translator *t, const Shape *shape);
/* Translates `expression`, and casts it to `type` unless that is null. It can read the columns of `table`, which may be
 * null, by their names. */
[[nodiscard]] const char *translate_expression(Translator *t, const Syntax *expression, const RelationState *table,
                                               const Type *type);

/* print_query.c and print_expression.c */
[[nodiscard]] const char *print_query(Translator *t, const SelectSyntax *query);
[[nodiscard]] const char *print_expression(Translator *t, const Syntax *s);
[[nodiscard]] const char *print_expressions(Translator *t, const Syntaxes *list);
/* Returns "" or ` ORDER BY ...`. */
[[nodiscard]] const char *print_order(Translator *t, const SortSyntaxes *keys);
[[nodiscard]] const char *print_cast(Translator *t, const Syntax *operand, const Type *type);

/* Constructors for rewrites. Each list ends at the first null. */
[[nodiscard]] Syntax *create_column_syntax(Translator *t, const char *qualifier, const char *name);
[[nodiscard]] Syntax *create_operator_syntax(Translator *t, const char *name, Syntax *left, Syntax *right);
[[nodiscard]] Syntax *create_call_syntax(Translator *t, const char *name, Syntax *const arguments[]);
/* Returns `SELECT * FROM item`. */
[[nodiscard]] SelectSyntax *create_select_all(Translator *t, const FromSyntax *item);
