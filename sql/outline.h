/* The outline of a statement: a tree of token ranges for its queries, clauses, joins and expressions. It is for tools
 * that edit or classify SQL text. It validates nothing and never fails: tokens that it does not recognize stay in the
 * range of the enclosing node. */
#pragma once

#include "sql/header.h"

typedef enum OutlineKind {
    OUTLINE_STATEMENT,     /* the root: a query, or the `set` and `where` clauses of DML */
    OUTLINE_QUERY,         /* an optional `with` clause, a body, then `order`, `limit`, `offset` and `fetch` clauses */
    OUTLINE_SELECT,        /* a body: clauses, the first of which is `select` or `values` */
    OUTLINE_SET_OPERATION, /* a body: two bodies */
    OUTLINE_NESTED,        /* a body: a query in parentheses */
    OUTLINE_CLAUSE,        /* a keyword, which is its label, and any items */
    OUTLINE_ITEM,          /* a select item, a sort key, a CTE or a named window */
    OUTLINE_RELATION,      /* `table`, `derived-table`, `table-function`, or a join in `parentheses` */
    OUTLINE_JOIN,          /* two relations or joins, then any clauses */
    OUTLINE_EXPRESSION,
} OutlineKind;

typedef struct OutlineNode OutlineNode;
typedef Vec(OutlineNode *) OutlineNodes;

struct OutlineNode {
    OutlineKind kind;
    const char *label;        /* such as `where`, `left-join`, `call` or `less`; empty if `kind` says it all */
    const Token *first, *end; /* `end` is the token after the node */
    /* The name of a column, table or function, the type of a cast or a typed literal, or null. */
    const char *name;
    /* The alias of a select item or relation, the name of a CTE, the qualifier of a column, or null. */
    const char *alias;
    const Token *infix; /* of an infix expression or a join: its first token */
    OutlineNode *parent;
    OutlineNodes children; /* in source order */
};

typedef struct Outline {
    const char *sql;
    StatementHeader header;
    OutlineNode *root;
    OutlineNode *query; /* the statement's own query, or null */
    OutlineNodes nodes; /* all nodes in preorder */
} Outline;

[[nodiscard]] Outline outline_parse(Arena *a, const char *sql);
/* Whether `node`, which may be null, has one of the space-separated `labels`. */
[[nodiscard]] bool outline_has_label(const OutlineNode *node, const char *labels);
/* Returns the first child of `node`, which may be null, that has one of `labels`, or null. */
[[nodiscard]] OutlineNode *outline_find_child(const OutlineNode *node, const char *labels);
/* Returns the nearest proper ancestor of `node` that has `kind`, or null. */
[[nodiscard]] OutlineNode *outline_find_ancestor(const OutlineNode *node, OutlineKind kind);
/* Returns the body of the OUTLINE_QUERY `query`. */
[[nodiscard]] OutlineNode *outline_get_body(const OutlineNode *query);
/* Appends `node` and its descendants in preorder. */
void outline_list_nodes(Arena *a, OutlineNode *node, OutlineNodes *nodes);
/* Returns the source text of `node`. */
[[nodiscard]] const char *outline_get_text(Arena *a, const Outline *outline, const OutlineNode *node);
/* Whether `node` is a call of an aggregate function without OVER. */
[[nodiscard]] bool outline_is_aggregate(const OutlineNode *node);
/* Returns the canonical name of the type at `*cursor`, such as `timestamptz` or `int[]`, and advances past it. */
[[nodiscard]] const char *outline_parse_type(Arena *a, const Token **cursor);
