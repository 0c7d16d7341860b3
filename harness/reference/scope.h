/* The names that a query level can read, and the functional dependencies among its values. */
#pragma once

#include "harness/reference/translate.h"

typedef struct Field Field;

/* One FROM item that is not a join. */
typedef struct Source {
    Vec(Field *) fields;
    bool has_key;
    bool is_dependent; /* its key identifies a row only together with those of the other sources */
} Source;

struct Field {
    OutputColumn column;
    const Source *source; /* null for the merged column of a FULL JOIN ... USING */
};

typedef struct Binding {
    const char *qualifier; /* null for a merged column */
    Field *field;
    bool needs_qualifier; /* USING has merged it */
} Binding;

/* A value of a query level: a field, or else an expression. */
typedef struct Term {
    Field *field;
    Syntax *expression;
    OutputColumn column; /* of an item of the select list */
} Term;

typedef Vec(Term) Terms;

typedef struct CommonTable {
    const char *name;
    Shape shape;
} CommonTable;

typedef struct Scope {
    const struct Scope *outer;
    Vec(CommonTable) common_tables;
    Vec(Binding) bindings;
    Vec(Source *) sources;
    const SelectSyntax *select; /* for its named windows; may be null */
    Terms group;                /* the items of a plain GROUP BY */
    bool has_aggregate, has_set_function;
    Syntaxes order_sensitive_windows; /* the calls */
    /* After grouping or DISTINCT ON, `row_key` replaces the keys of the sources, if the rows have a key at all. */
    bool is_regrouped, has_row_key;
    Terms row_key;
} Scope;

Source *scope_add_source(Translator *t, Scope *scope, const char *qualifier, const Shape *shape);
/* Resolves a column reference in `scope` or, if `searches_outer`, further out. Returns null if there is none. */
[[nodiscard]] Field *scope_find_field(const Scope *scope, const Strings *names, bool searches_outer);
[[nodiscard]] Term create_term(const Scope *scope, Syntax *expression);
[[nodiscard]] Shape get_relation_shape(Translator *t, const RelationState *relation);

/* A set of values, such as sort keys. It determines a term if any two rows that agree on the set agree on the term. */
typedef struct Determinant {
    Translator *translator;
    const Scope *scope;
    Strings fingerprints;
    bool is_unique; /* no two rows agree on the set */
} Determinant;

/* Equal for terms that always have the same value. */
[[nodiscard]] const char *format_fingerprint(Translator *t, const Scope *scope, Term term);
[[nodiscard]] Determinant build_determinant(Translator *t, const Scope *scope, const Terms *terms);
[[nodiscard]] bool is_determined(const Determinant *d, Term term);
void add_expression_terms(Translator *t, const Scope *scope, Terms *terms, const Syntaxes *expressions);
void add_sort_terms(Translator *t, const Scope *scope, Terms *terms, const SortSyntaxes *keys);

/* analyze_query.c, analyze_from.c and analyze_expression.c. `outer` may be null. */
Shape analyze_query(Translator *t, const Scope *outer, SelectSyntax *query);
void analyze_from_item(Translator *t, Scope *scope, FromSyntax *item);
/* Returns the traits of `s`, which may be null. */
unsigned analyze_expression(Translator *t, Scope *scope, Syntax *s);
/* Records that values with `traits` are ordered. */
void record_comparison(Translator *t, unsigned traits);
/* Renames the columns of `shape`. */
void apply_column_aliases(Shape *shape, const Strings *names);
